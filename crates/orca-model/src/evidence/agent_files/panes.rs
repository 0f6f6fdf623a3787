//! Matching participants to the entries of the hook file.

use std::collections::HashMap;

use super::attribution::TranscriptOwners;
use super::homes::{Homes, TranscriptPath};
use super::hook_file::{Entry, HookFile};
use crate::evidence::participant::{PaneId, Participant};

/// Who is in which pane, and the checked paths of their transcripts.
pub(super) struct PaneMatches<'a> {
    pub(super) panes: Vec<PaneMatch<'a>>,
    /// The transcripts that the database names.
    pub(super) recorded: Vec<(&'a Participant, TranscriptPath)>,
}

/// One entry of the hook file.
pub(super) struct PaneMatch<'a> {
    pub(super) id: &'a PaneId,
    pub(super) entry: &'a Entry,
    pub(super) transcript: Option<TranscriptPath>,
    /// The latest attempt that was given to the pane, and each Run that it coordinates.
    pub(super) participants: Vec<&'a Participant>,
}

impl<'a> PaneMatches<'a> {
    pub(super) fn new(
        hooks: &'a HookFile,
        participants: &'a [Participant],
        homes: &mut Homes,
    ) -> Self {
        let mut by_pane = HashMap::<_, Vec<&Participant>>::new();
        for participant in participants {
            if let Some(id) = participant.pane_id() {
                by_pane.entry(id).or_default().push(participant);
            }
        }
        let panes = hooks.entries.iter().map(|(id, entry)| {
            let (attempts, mut participants): (Vec<_>, Vec<_>) =
                (by_pane.remove(id).into_iter().flatten()).partition(|it| it.is_attempt());
            participants.extend(
                attempts
                    .into_iter()
                    .max_by_key(|it| (it.end.is_none(), it.begin)),
            );
            let path = entry
                .transcript
                .as_ref()
                .filter(|_| entry.connection.is_none());
            let transcript = path.and_then(|path| homes.admit(path));
            PaneMatch {
                id,
                entry,
                transcript,
                participants,
            }
        });
        let panes = panes.collect();
        let recorded = (participants
            .iter()
            .filter(|participant| participant.other_host().is_none()))
        .filter_map(|participant| {
            Some((participant, homes.admit(participant.transcript.as_ref()?)?))
        });
        Self {
            panes,
            recorded: recorded.collect(),
        }
    }

    pub(super) fn transcript_owners(&self) -> TranscriptOwners<'a> {
        let mut owners = TranscriptOwners::default();
        for pane in &self.panes {
            if let Some(TranscriptPath { path, .. }) = &pane.transcript {
                owners.pane_ids.insert(path.clone(), pane.id);
                owners
                    .participants
                    .entry(path.clone())
                    .or_default()
                    .extend(&pane.participants);
            }
        }
        for (participant, transcript) in &self.recorded {
            owners
                .participants
                .entry(transcript.path.clone())
                .or_default()
                .push(participant);
        }
        owners
    }
}
