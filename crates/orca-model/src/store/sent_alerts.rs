//! What each channel of alerts has been told: ids and times, and no text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::json_file::{Format, Lock, StoreError};
use crate::data::{Finding, FindingKind, Sighting, Timestamp};
use crate::system::fingerprint;
use crate::system::running::Process;

const FORMAT: Format = Format {
    name: "orca-viz.sent-alerts",
    version: 1,
    noun: "record of sent alerts",
    most_mebibytes: 8,
};

/// Nothing tells when a finding has gone for good, so the oldest that are over make room.
const MOST_OVER: usize = 200;
const MOST_ENTRIES: usize = 10_000;

/// No delivery takes this long, so an older claim is that of a process that was suspended.
const LONGEST_CLAIM: TimeDelta = TimeDelta::minutes(1);

/// One channel's record. It is a file of its own, so a busy channel never waits for another.
#[derive(Debug)]
pub(crate) struct SentAlerts {
    /// Absent if nothing is stored, or the file has failed.
    path: Option<PathBuf>,
    channel: Channel,
    problem: Option<StoreError>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    format: String,
    version: u64,
    told: BTreeMap<String, Told>,
    /// The process that is sending each finding, and since when.
    sending: BTreeMap<String, (u32, Timestamp)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Told {
    finding: Sighting,
    /// By the clock of the finding's machine.
    at: Timestamp,
    is_over: bool,
}

/// Where a finding stands with a channel.
pub(crate) enum SendState {
    Due,
    BeingSent,
    Told,
}

impl SentAlerts {
    pub(crate) fn new(directory: Option<&Path>, channel: &str) -> Self {
        let name = format!("sent-alerts/{:016x}.json", fingerprint(&[channel]));
        Self {
            path: directory.map(|directory| directory.join(name)),
            channel: Channel {
                format: FORMAT.name.to_owned(),
                version: FORMAT.version,
                told: BTreeMap::new(),
                sending: BTreeMap::new(),
            },
            problem: None,
        }
    }

    pub(crate) fn knows_channel(&self) -> bool {
        self.path.as_deref().is_some_and(Path::exists)
    }

    pub(crate) fn take_problem(&mut self) -> Option<StoreError> {
        self.problem.take()
    }

    /// If the file fails, this process goes on from memory: an alert twice is better than none.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Channel)) {
        let opened = self
            .path
            .as_deref()
            .map(|path| Ok((Lock::take(path)?, FORMAT.load::<Channel>(path)?)));
        if let Some(Ok((_, Some(stored)))) = &opened {
            self.channel = stored.clone();
        }
        change(&mut self.channel);
        self.channel.prune();
        let saved = opened.map(|opened| match opened? {
            (_, Some(stored)) if stored == self.channel => Ok(()),
            (lock, _) => FORMAT.save(&lock, &self.channel),
        });
        if let Some(Err(error)) = saved {
            (self.path, self.problem) = (None, Some(error));
        }
    }
}

impl Channel {
    pub(crate) fn send_state(&self, finding: &Finding) -> SendState {
        let now = Sighting::of(finding);
        let is_told = self.told.get(&finding.id).is_some_and(|told| {
            let is_worse = now.blocked && !told.finding.blocked;
            // A plan's limit dates from its latest reading, and each process meets an outage anew.
            let began_again = now.since != told.finding.since
                && now.since > Some(told.at)
                && finding.occurrence.changed_at.is_none_or(|at| at > told.at)
                && finding.kind != FindingKind::MachineUnreachable;
            !(told.is_over || is_worse || began_again || now.is_another_than(&told.finding))
        });
        if is_told {
            SendState::Told
        } else if self.sending.get(&finding.id).is_some_and(is_live_claim) {
            SendState::BeingSent
        } else {
            SendState::Due
        }
    }

    pub(crate) fn record(&mut self, finding: &Finding, at: Timestamp) {
        let told = Told {
            finding: Sighting::of(finding),
            at,
            is_over: false,
        };
        self.told.insert(finding.id.clone(), told);
    }

    pub(crate) fn set_over(&mut self, id: &str, is_over: bool) {
        if let Some(told) = self.told.get_mut(id) {
            told.is_over = is_over;
        }
    }

    /// For a finding that does not say since when it stands.
    pub(crate) fn end_if_told_before(&mut self, id: &str, time: Timestamp) {
        if let Some(told) = self.told.get_mut(id) {
            told.is_over |= told.finding.since.is_none() && told.at < time;
        }
    }

    /// Nothing else would tell such a finding's return from its going on.
    pub(crate) fn end_undated_except(&mut self, standing: &[&Finding]) {
        for (id, told) in &mut self.told {
            told.is_over |=
                told.finding.since.is_none() && standing.iter().all(|finding| finding.id != *id);
        }
    }

    pub(crate) fn set_sending(&mut self, id: &str, is_sending: bool) {
        if is_sending {
            self.sending
                .insert(id.to_owned(), (std::process::id(), Utc::now()));
        } else {
            self.sending.remove(id);
        }
    }

    fn prune(&mut self) {
        self.sending.retain(|_, claim| is_live_claim(claim));
        for (is_over, most) in [(true, MOST_OVER), (false, MOST_ENTRIES)] {
            let those = self.told.iter().filter(|(_, told)| told.is_over == is_over);
            let mut oldest_first: Vec<_> = those.map(|(id, told)| (told.at, id.clone())).collect();
            oldest_first.sort();
            for (_, id) in &oldest_first[..oldest_first.len().saturating_sub(most)] {
                self.told.remove(id);
            }
        }
    }
}

fn is_live_claim(&(pid, since): &(u32, Timestamp)) -> bool {
    let process = Process {
        pid,
        start_ticks: None,
        seen_at: Some(since),
    };
    Utc::now() - since < LONGEST_CLAIM && process.is_running() != Some(false)
}
