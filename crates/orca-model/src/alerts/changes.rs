//! Deciding when to interrupt a person.

use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use crate::data::{Finding, FindingKind, LiveStatus, RunId, Sighting, Snapshot, Timestamp};

/// What comes back within this time never really went away.
const FLAP: Duration = Duration::from_secs(10);

/// A change in what needs a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alert<'a> {
    /// It has come to need a person, for the first time or again.
    Raised(&'a Finding),
    /// It stood before the start, and has only now come into view.
    Standing(&'a Finding),
    /// It was suspect, and is now blocked.
    Escalated(&'a Finding),
    /// It was resolved seconds ago and is back, which is not worth a second interruption.
    Returned(&'a Finding),
    /// The finding with this id is over, or has been snoozed.
    Resolved(String),
}

impl<'a> Alert<'a> {
    /// The finding to interrupt a person with, if this is a reason to.
    pub fn into_news(self) -> Option<&'a Finding> {
        match self {
            Self::Raised(finding) | Self::Escalated(finding) => Some(finding),
            Self::Standing(_) | Self::Returned(_) | Self::Resolved(_) => None,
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
    /// The first answer of Orca's command line arrives after the start, and is not news.
    awaits_live_context: bool,
    /// Nor is that of a machine that was still being connected to.
    connecting: HashSet<String>,
}

/// A finding that stands, or stood a moment ago.
#[derive(Clone, Debug)]
struct Known {
    sighting: Sighting,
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
                let by_snapshots = (now - at).to_std().unwrap_or_default();
                instant.elapsed().max(by_snapshots) < FLAP
            }
            Self::NotLately => false,
        }
    }

    fn set(&mut self, holds: bool, now: Timestamp) {
        if holds {
            *self = Self::Holds;
        } else if *self == Self::Holds {
            *self = Self::Ended(now, Instant::now());
        }
    }
}

impl Alerts {
    /// Starts from what a person can already see.
    pub fn new(start: &Snapshot) -> Self {
        let dormant = start.runs.iter().filter(|run| run.dormant);
        let mut alerts = Self {
            dormant: dormant.map(|run| run.id.clone()).collect(),
            awaits_live_context: start.live.status == LiveStatus::Pending,
            connecting: connecting(start).map(str::to_owned).collect(),
            known: HashMap::default(),
            started_at: start.now(),
        };
        alerts.changes(start);
        alerts
    }

    /// What to interrupt a person with now, the most pressing first.
    pub fn fresh<'a>(&mut self, snapshot: &'a Snapshot) -> Vec<&'a Finding> {
        self.changes(snapshot)
            .into_iter()
            .filter_map(Alert::into_news)
            .collect()
    }

    /// Every change since the last snapshot: the most pressing first, and what is resolved last.
    pub fn changes<'a>(&mut self, snapshot: &'a Snapshot) -> Vec<Alert<'a>> {
        let (now, findings) = (snapshot.now(), snapshot.findings());
        self.known.retain(|_, known| known.listed.is_recent(now));
        let by_id: HashMap<_, _> = findings
            .iter()
            .map(|finding| (&finding.id, *finding))
            .collect();
        let mut resolved = Vec::new();
        for (id, known) in &mut self.known {
            let needs_person = by_id.get(id).is_some_and(|finding| finding.needs_person);
            if known.listed == Condition::Holds && !needs_person {
                known.listed.set(false, now);
                known.blocked.set(false, now);
                resolved.push(id.clone());
            }
        }
        // However short a snooze is, its end is news.
        self.known
            .retain(|id, _| !by_id.get(id).is_some_and(|finding| finding.snoozed));
        resolved.sort();
        let needs = findings.into_iter().filter(|finding| finding.needs_person);
        let mut alerts: Vec<_> = needs
            .filter_map(|finding| self.follow(finding, now))
            .collect();
        alerts.extend(resolved.into_iter().map(Alert::Resolved));
        for run in &snapshot.recent {
            self.dormant.remove(&run.summary.id);
        }
        self.awaits_live_context &= snapshot.live.status == LiveStatus::Pending;
        self.connecting
            .retain(|name| connecting(snapshot).any(|other| other == name));
        alerts
    }

    fn follow<'a>(&mut self, finding: &'a Finding, now: Timestamp) -> Option<Alert<'a>> {
        let (predates_start, sighting) = (self.predates_start(finding), Sighting::of(finding));
        let known = self
            .known
            .entry(finding.id.clone())
            .or_insert_with(|| Known {
                sighting: sighting.clone(),
                listed: Condition::NotLately,
                blocked: Condition::NotLately,
            });
        let alert = match known.listed {
            Condition::NotLately if predates_start => Some(Alert::Standing(finding)),
            Condition::NotLately => Some(Alert::Raised(finding)),
            _ if sighting.is_another_than(&known.sighting) => Some(Alert::Raised(finding)),
            _ if finding.blocks() && !known.blocked.is_recent(now) => {
                Some(Alert::Escalated(finding))
            }
            Condition::Ended(..) => Some(Alert::Returned(finding)),
            Condition::Holds => None,
        };
        known.sighting = sighting;
        known.listed.set(true, now);
        known.blocked.set(finding.blocks(), now);
        alert
    }

    fn predates_start(&self, finding: &Finding) -> bool {
        if let Some(machine) = &finding.machine
            && self.connecting.contains(machine)
        {
            return finding.kind != FindingKind::MachineUnreachable;
        }
        let run = finding.run_id.as_ref();
        let was_unlisted = self.awaits_live_context && finding.session_id.is_some()
            || run.is_some_and(|run| self.dormant.contains(run));
        was_unlisted && finding.since.is_some_and(|since| since < self.started_at)
    }
}

fn connecting(snapshot: &Snapshot) -> impl Iterator<Item = &str> {
    snapshot
        .machines()
        .filter(|source| source.is_connecting())
        .filter_map(|source| source.machine.as_deref())
}
