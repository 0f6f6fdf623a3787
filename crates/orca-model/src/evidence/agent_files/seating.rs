//! Matching subjects to the entries of the hook file.

use std::collections::HashMap;

use super::attribution::Ties;
use super::homes::{Homes, TranscriptPath};
use super::hook_file::{Entry, HookFile};
use super::subject::{Seat, Subject};

/// Who is in which pane, and the checked paths of their transcripts.
pub(super) struct Seating<'a> {
    pub(super) occupants: Vec<Occupant<'a>>,
    /// The transcripts that the database names.
    pub(super) recorded: Vec<(&'a Subject, TranscriptPath)>,
}

/// One entry of the hook file.
pub(super) struct Occupant<'a> {
    pub(super) seat: &'a Seat,
    pub(super) entry: &'a Entry,
    pub(super) transcript: Option<TranscriptPath>,
    /// The latest attempt that was given to the pane, and each Run that it coordinates.
    pub(super) subjects: Vec<&'a Subject>,
}

impl<'a> Seating<'a> {
    pub(super) fn new(hooks: &'a HookFile, subjects: &'a [Subject], homes: &mut Homes) -> Self {
        let mut by_seat = HashMap::<_, Vec<&Subject>>::new();
        for subject in subjects {
            if let Some(seat) = subject.seat() {
                by_seat.entry(seat).or_default().push(subject);
            }
        }
        let occupants = hooks.entries.iter().map(|(seat, entry)| {
            let (attempts, mut subjects): (Vec<_>, Vec<_>) =
                (by_seat.remove(seat).into_iter().flatten()).partition(|it| it.is_attempt());
            subjects.extend(
                attempts
                    .into_iter()
                    .max_by_key(|it| (it.end.is_none(), it.begin)),
            );
            let path = entry
                .transcript
                .as_ref()
                .filter(|_| entry.connection.is_none());
            let transcript = path.and_then(|path| homes.admit(path));
            Occupant {
                seat,
                entry,
                transcript,
                subjects,
            }
        });
        let occupants = occupants.collect();
        let recorded = (subjects
            .iter()
            .filter(|subject| subject.other_host().is_none()))
        .filter_map(|subject| Some((subject, homes.admit(subject.transcript.as_ref()?)?)));
        Self {
            occupants,
            recorded: recorded.collect(),
        }
    }

    pub(super) fn ties(&self) -> Ties<'a> {
        let mut ties = Ties::default();
        for occupant in &self.occupants {
            if let Some(TranscriptPath { path, .. }) = &occupant.transcript {
                ties.seats.insert(path.clone(), occupant.seat);
                ties.subjects
                    .entry(path.clone())
                    .or_default()
                    .extend(&occupant.subjects);
            }
        }
        for (subject, transcript) in &self.recorded {
            ties.subjects
                .entry(transcript.path.clone())
                .or_default()
                .push(subject);
        }
        ties
    }
}
