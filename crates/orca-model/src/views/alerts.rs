//! Deciding when to interrupt a person.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::need::{FindingNeed, Need};
use crate::data::{FindingKind, LiveStatus, Snapshot};
use crate::id::RunId;
use crate::time::Timestamp;

/// What comes back within this time never really went away.
const FLAP: Duration = Duration::from_secs(10);

/// A change in what needs a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alert<'a> {
    /// It has come to need a person, for the first time or again.
    Raised(Need<'a>),
    /// It was suspect, and is now blocked.
    Escalated(Need<'a>),
    /// It was resolved seconds ago and is back, which is not worth a second interruption.
    Returned(Need<'a>),
    /// The need with this id is over.
    Resolved(String),
}

impl<'a> Alert<'a> {
    /// The need to interrupt a person with, if this is a reason to.
    pub fn into_news(self) -> Option<Need<'a>> {
        match self {
            Self::Raised(need) | Self::Escalated(need) => Some(need),
            Self::Returned(_) | Self::Resolved(_) => None,
        }
    }
}

/// Follows what needs a person from one snapshot to the next. What already did at the start is no
/// news.
#[derive(Clone, Debug)]
pub struct Alerts {
    known: HashMap<String, Known>,
    /// The runs that were dormant at the start. Their findings were there too, only unlisted.
    dormant: HashSet<RunId>,
    started_at: Timestamp,
    /// The live context arrives after the start, and its first answer is not news.
    awaits_live_context: bool,
    /// Nor is that of a machine that was still being connected to.
    connecting: HashSet<String>,
}

/// A need that stands, or stood a moment ago.
#[derive(Clone, Debug)]
struct Known {
    occurrence: Option<String>,
    listed: Condition,
    blocked: Condition,
}

/// Whether something holds, and if not, since when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Condition {
    Holds,
    /// By both clocks, because a snapshot's time stands still while Orca is stopped.
    Ended(Timestamp, Instant),
    NotLately,
}

impl Condition {
    fn is_recent(self, now: Timestamp) -> bool {
        match self {
            Self::Holds => true,
            Self::Ended(at, instant) => {
                instant
                    .elapsed()
                    .max((now - at).to_std().unwrap_or_default())
                    < FLAP
            }
            Self::NotLately => false,
        }
    }

    fn set(&mut self, holds: bool, now: Timestamp) {
        match (holds, *self) {
            (true, _) => *self = Self::Holds,
            (false, Self::Holds) => *self = Self::Ended(now, Instant::now()),
            (false, _) => {}
        }
    }
}

impl Alerts {
    /// Starts from what a person can already see.
    pub fn new(start: &Snapshot) -> Self {
        let dormant = start.runs.iter().filter(|run| run.dormant);
        let mut alerts = Self {
            known: HashMap::new(),
            dormant: dormant.map(|run| run.id.clone()).collect(),
            started_at: start.now(),
            awaits_live_context: start.live.status == LiveStatus::Pending,
            connecting: connecting(start).map(str::to_owned).collect(),
        };
        alerts.changes(start);
        alerts
    }

    /// What to interrupt a person with now, the most pressing first.
    pub fn fresh<'a>(&mut self, snapshot: &'a Snapshot) -> Vec<Need<'a>> {
        self.changes(snapshot)
            .into_iter()
            .filter_map(Alert::into_news)
            .collect()
    }

    /// Every change since the last snapshot: the most pressing first, and what is resolved last.
    pub fn changes<'a>(&mut self, snapshot: &'a Snapshot) -> Vec<Alert<'a>> {
        let (now, needs) = (snapshot.now(), snapshot.needs());
        self.known.retain(|_, known| known.listed.is_recent(now));
        let standing: HashSet<_> = needs.iter().map(Need::id).collect();
        let mut resolved = Vec::new();
        for (id, known) in &mut self.known {
            if known.listed == Condition::Holds && !standing.contains(id.as_str()) {
                known.listed.set(false, now);
                known.blocked.set(false, now);
                resolved.push(id.clone());
            }
        }
        resolved.sort();

        let mut alerts = Vec::from_iter(needs.into_iter().filter_map(|it| self.follow(it, now)));
        alerts.extend(resolved.into_iter().map(Alert::Resolved));
        for run in &snapshot.recent {
            self.dormant.remove(&run.summary.id);
        }
        self.awaits_live_context &= snapshot.live.status == LiveStatus::Pending;
        self.connecting
            .retain(|name| connecting(snapshot).any(|it| it == name));
        alerts
    }

    fn follow<'a>(&mut self, need: Need<'a>, now: Timestamp) -> Option<Alert<'a>> {
        let predates_start = self.predates_start(&need);
        let known = self.known.entry(need.id().to_owned()).or_insert(Known {
            occurrence: None,
            listed: Condition::NotLately,
            blocked: Condition::NotLately,
        });
        let occurrence = need.finding().and_then(|it| it.occurrence.as_ref());
        let is_another = occurrence
            .zip(known.occurrence.as_ref())
            .is_some_and(|(new, old)| new != old);
        let alert: Option<fn(Need<'a>) -> Alert<'a>> = match known.listed {
            Condition::NotLately if predates_start => None,
            Condition::NotLately => Some(Alert::Raised),
            _ if is_another => Some(Alert::Raised),
            _ if need.blocks() && !known.blocked.is_recent(now) => Some(Alert::Escalated),
            Condition::Ended(..) => Some(Alert::Returned),
            Condition::Holds => None,
        };
        // A prompt that shows by itself at first is the same one when Orca's notice of it arrives.
        if occurrence.is_some() || known.listed != Condition::Holds {
            known.occurrence = occurrence.cloned();
        }
        known.listed.set(true, now);
        known.blocked.set(need.blocks(), now);
        alert.map(|alert| alert(need))
    }

    fn predates_start(&self, need: &Need<'_>) -> bool {
        if need
            .machine()
            .is_some_and(|it| self.connecting.contains(it))
        {
            return need.kind() != FindingKind::MachineUnreachable;
        }
        match need {
            Need::Prompt(prompt) => self.awaits_live_context && prompt.live.id.is_none(),
            Need::Finding(FindingNeed { finding, .. }) => {
                self.dormant.contains(&finding.run_id)
                    && finding.since.is_some_and(|since| since < self.started_at)
            }
        }
    }
}

fn connecting(snapshot: &Snapshot) -> impl Iterator<Item = &str> {
    let sources = snapshot
        .machines()
        .filter(|it| !it.reachable && it.outage.is_none());
    sources.filter_map(|it| it.machine.as_deref())
}
