//! What one channel has yet to be told.

use std::path::Path;
use std::time::{Duration, Instant};

use chrono::Utc;
use foldhash::{HashMap, HashSet};

use super::{Alert, Alerts};
use crate::data::{Finding, Snapshot, Timestamp};
use crate::store::json_file::StoreError;
use crate::store::sent_alerts::{SendState, SentAlerts};

/// The alerts of one channel, from when they are raised until they are delivered.
///
/// Give it each snapshot with [`update`](Self::update), send what [`claim`](Self::claim) returns,
/// and report with [`settle`](Self::settle).
#[derive(Debug)]
pub struct Outbox {
    store: SentAlerts,
    alerts: Alerts,
    /// When each finding that may be due was raised.
    unsent: HashMap<String, Instant>,
    /// The remote machines that have answered since it was opened.
    answered: HashSet<String>,
    opened_at: Timestamp,
    /// On a channel's first start ever, what already stands is no news.
    is_first_start: bool,
}

impl Outbox {
    /// Opens the channel with this name, which may be a secret. Without a directory nothing is
    /// remembered, and every start is the first.
    pub fn open(directory: Option<&Path>, name: &str, start: &Snapshot) -> Self {
        let store = SentAlerts::new(directory, name);
        let mut outbox = Self {
            is_first_start: !store.knows_channel(),
            store,
            alerts: Alerts::new(start),
            unsent: HashMap::default(),
            answered: HashSet::default(),
            opened_at: Utc::now(),
        };
        let standing = start.findings().into_iter().filter_map(|finding| {
            if finding.snoozed {
                return Some(Alert::Resolved(finding.id.clone()));
            }
            finding.needs_person.then_some(Alert::Standing(finding))
        });
        outbox.take_in(start, standing.collect());
        outbox.end_earlier_outages(start);
        if start.machines().all(|source| source.reachable) {
            outbox
                .store
                .change(|channel| channel.end_undated_except(&start.findings()));
        }
        outbox
    }

    /// Takes in the next snapshot, and says whether that raised anything.
    pub fn update(&mut self, snapshot: &Snapshot) -> bool {
        self.end_earlier_outages(snapshot);
        let alerts = self.alerts.changes(snapshot);
        let has_news = alerts
            .iter()
            .any(|alert| !matches!(alert, Alert::Resolved(_)));
        if !alerts.is_empty() {
            self.take_in(snapshot, alerts);
        }
        has_news
    }

    /// A machine that answers has ended any outage that was told before this was opened.
    fn end_earlier_outages(&mut self, snapshot: &Snapshot) {
        let answering = snapshot
            .machines()
            .filter(|source| source.remote && source.reachable);
        for machine in answering.filter_map(|source| source.machine.as_ref()) {
            if self.answered.insert(machine.clone()) {
                let id = Finding::id_of_outage(machine);
                self.store.change(|channel| channel.set_over(&id, true));
            }
        }
    }

    fn take_in(&mut self, snapshot: &Snapshot, alerts: Vec<Alert<'_>>) {
        self.store.change(|channel| {
            for alert in alerts {
                match alert {
                    Alert::Resolved(id) => {
                        channel.set_over(&id, true);
                        self.unsent.remove(&id);
                    }
                    Alert::Standing(finding) if self.is_first_start => {
                        channel.record(finding, now_of(snapshot, finding))
                    }
                    Alert::Returned(finding) => {
                        channel.set_over(&finding.id, false);
                        self.unsent.insert(finding.id.clone(), Instant::now());
                    }
                    Alert::Raised(finding) => {
                        // It did not stand at the start, so what was told before then had ended.
                        channel.end_if_told_before(&finding.id, self.opened_at);
                        self.unsent.insert(finding.id.clone(), Instant::now());
                    }
                    Alert::Standing(finding) | Alert::Escalated(finding) => {
                        self.unsent.insert(finding.id.clone(), Instant::now());
                    }
                }
            }
        });
    }

    /// Whether nothing waits to be sent.
    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Up to `most` of these findings, from the latest snapshot, that the channel has not been told
    /// of. Nobody else is given them until they are [settled](Self::settle).
    pub fn claim<'a>(&mut self, mut findings: Vec<&'a Finding>, most: usize) -> Vec<&'a Finding> {
        let mut claimed = Vec::new();
        findings.retain(|finding| self.unsent.contains_key(&finding.id));
        if findings.is_empty() {
            return claimed;
        }
        self.store.change(|channel| {
            for finding in findings {
                if claimed.len() == most {
                    break;
                }
                match channel.send_state(finding) {
                    SendState::Told => drop(self.unsent.remove(&finding.id)),
                    SendState::BeingSent => {}
                    SendState::Due => {
                        channel.set_sending(&finding.id, true);
                        claimed.push(finding);
                    }
                }
            }
        });
        claimed
    }

    /// Ends the claim on findings of `snapshot`. Those that were not delivered stay due.
    pub fn settle(&mut self, snapshot: &Snapshot, ids: &[String], were_delivered: bool) {
        if ids.is_empty() {
            return;
        }
        let mut findings = snapshot.needs();
        findings.retain(|finding| ids.contains(&finding.id));
        self.store.change(|channel| {
            for finding in findings {
                channel.set_sending(&finding.id, false);
                if were_delivered {
                    channel.record(finding, now_of(snapshot, finding));
                    // It may have ended while it was on its way.
                    channel.set_over(&finding.id, !self.unsent.contains_key(&finding.id));
                }
            }
        });
    }

    /// Stops trying those of these findings that were raised at least `age` ago, and counts them.
    /// The next start sends any that still stand.
    pub fn give_up(&mut self, ids: &[String], age: Duration) -> usize {
        let is_hopeless =
            |id: &String, raised: &mut Instant| ids.contains(id) && raised.elapsed() >= age;
        self.unsent.extract_if(is_hopeless).count()
    }

    /// Why what is sent cannot be remembered. It is given once.
    pub fn take_problem(&mut self) -> Option<StoreError> {
        self.store.take_problem()
    }
}

fn now_of(snapshot: &Snapshot, finding: &Finding) -> Timestamp {
    snapshot.agents_now_on(finding.machine.as_deref())
}
