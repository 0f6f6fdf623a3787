//! Deciding when to interrupt a person.

use std::collections::HashSet;

use crate::{LiveStatus, Need, RunId, Snapshot, Timestamp};

/// Picks out of each snapshot what has newly come to need a person: each thing once, and nothing
/// that already did at the start.
#[derive(Clone, Debug)]
pub struct Alerts {
    /// Never pruned, so a finding that clears and comes back does not alert again.
    seen: HashSet<String>,
    /// The runs that were dormant at the start. Their findings were there too, only unlisted.
    dormant: HashSet<RunId>,
    started_at: Timestamp,
    /// The live context arrives after the start, and its first answer is not news.
    awaits_live_context: bool,
}

impl Alerts {
    /// Starts from what a person can already see.
    pub fn new(start: &Snapshot) -> Self {
        let dormant = start.runs.iter().filter(|run| run.dormant);
        Self {
            seen: start
                .needs()
                .iter()
                .map(|need| need.id().to_owned())
                .collect(),
            dormant: dormant.map(|run| run.id.clone()).collect(),
            started_at: start.now(),
            awaits_live_context: start.live.status == LiveStatus::Pending,
        }
    }

    /// What to alert about now, the most pressing first.
    pub fn fresh<'a>(&mut self, snapshot: &'a Snapshot) -> Vec<Need<'a>> {
        let mut needs = snapshot.needs();
        needs.retain(|need| self.seen.insert(need.id().to_owned()) && !self.predates_start(need));
        self.awaits_live_context &= snapshot.live.status == LiveStatus::Pending;
        needs
    }

    fn predates_start(&self, need: &Need<'_>) -> bool {
        need.finding().map_or(self.awaits_live_context, |finding| {
            self.dormant.contains(&finding.run_id)
                && finding.since.is_some_and(|since| since < self.started_at)
        })
    }
}
