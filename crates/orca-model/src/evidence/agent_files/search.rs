//! Finding the transcripts of active participants that the hook file does not list.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::attribution::Attribution;
use super::homes::{Homes, TranscriptPath};
use super::index::{Budget, Index, Places, Selection};
use super::panes::PaneMatches;
use crate::data::AgentKey;
use crate::evidence::participant::Participant;
use crate::time::Timestamp;

/// How much one round may read, so that a command that prints once is not held up.
const ROUND_BYTES: u64 = 16 << 20;

/// The pause after a round that was cut short, and after one that had read everything.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(10));

#[derive(Default)]
pub(super) struct Search {
    index: Index,
    /// Whom the last round looked for.
    sought: Vec<AgentKey>,
    next_round: Option<Instant>,
    /// Whether the last round left files unread.
    pub(super) is_unfinished: bool,
    /// The transcript in which each last worked.
    pub(super) found: HashMap<AgentKey, TranscriptPath>,
}

impl Search {
    pub(super) fn is_due(&self) -> bool {
        self.next_round.is_some_and(|at| at <= Instant::now())
    }

    pub(super) fn hurry(&mut self) {
        self.next_round = Some(Instant::now());
    }

    /// Runs a round if one is due, or if `sought` is not what it was.
    pub(super) fn run(
        &mut self,
        sought: &[&Participant],
        participants: &[Participant],
        matches: &PaneMatches<'_>,
        homes: &Homes,
    ) {
        if sought.is_empty() {
            *self = Self::default();
            return;
        }
        if !self.is_due() && sought.iter().map(|it| &it.key).eq(&self.sought) {
            return;
        }
        self.sought = sought.iter().map(|it| it.key.clone()).collect();
        self.next_round = Some(Instant::now() + PAUSES.1);
        if homes.all().is_empty() {
            return;
        }
        let owners = matches.transcript_owners();
        let selection = Selection {
            places: Places::of(sought.iter().copied()),
            named: &[],
            // These are other agents', and the ones that grow.
            excluded: &(matches.panes.iter())
                .filter(|pane| !pane.participants.is_empty())
                .filter_map(|pane| Some(pane.transcript.as_ref()?.path.clone()))
                .collect(),
        };
        let (scans, is_complete) = self
            .index
            .read(homes, &selection, Budget::Bytes(ROUND_BYTES));
        let attribution = Attribution::new(&scans, participants, &owners);
        let mut by_age: Vec<_> = scans.iter().enumerate().collect();
        by_age.retain(|(_, scan)| scan.is_finished() && !scan.figures.origin.is_subagent);
        by_age.sort_by_key(|(_, scan)| scan.figures.seen_at);
        self.found
            .retain(|key, _| sought.iter().any(|it| it.key == *key));
        for (index, scan) in by_age {
            for participant in attribution
                .roles_at(index, Timestamp::MAX_UTC)
                .into_iter()
                .flatten()
            {
                self.found
                    .insert(participant.key.clone(), scan.transcript.clone());
            }
        }
        self.is_unfinished = !is_complete;
        if self.is_unfinished {
            self.next_round = Some(Instant::now() + PAUSES.0);
        }
    }
}
