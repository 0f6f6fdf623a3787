//! Keeping up with the agents that may be running, at a cost that follows what changed.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::catalog::{Homes, Processes};
use super::kinship::kinship;
use super::observed::Observed;
use super::program::{ProcessPresence, Transcript};
use super::scan::Scan;
use super::selection::Selection;
use super::transcribed::Transcribed;
use super::{AgentFiles, LOST_FOR};
use crate::data::Timestamp;
use crate::system::running;

#[derive(Default)]
pub(crate) struct Follower {
    homes: Homes,
    processes: Processes,
    /// By [`Transcript::key`].
    scans: BTreeMap<String, Arc<Scan>>,
    /// By session id, with the stamps of the transcripts that each was made from.
    transcribed: HashMap<String, (Vec<i64>, Arc<Transcribed>)>,
}

impl Follower {
    /// Looks at the homes and the processes, and from now on follows the selected sessions and
    /// those that have a process.
    pub(crate) fn sweep(
        &mut self,
        files: &AgentFiles,
        selection: &Selection,
        now: Timestamp,
        thorough: bool,
    ) {
        self.homes = files.homes(thorough);
        self.processes = self.homes.processes();

        let homes = &self.homes;
        let recorded = self
            .processes
            .by_session
            .iter()
            .filter_map(|(id, (_, presence))| {
                let entry = homes.find(id)?;
                // Some programs never tidy away the record of a process that has gone.
                let is_recent = now - entry.transcript.stamp.modified() <= LOST_FOR;
                (presence.alive != Some(false) || is_recent).then_some(entry)
            });
        // A plan's limits stay worth knowing after the agent that last read them has ended.
        let with_limits = homes
            .0
            .iter()
            .filter(|home| home.program.habits().records_limits);
        let newest = with_limits.filter_map(|home| home.entries.first());
        let entries = selection
            .entries(homes)
            .into_iter()
            .chain(recorded)
            .chain(newest);
        let mut next: Vec<_> = entries.map(|entry| entry.transcript.clone()).collect();

        let mut earlier = std::mem::take(&mut self.scans);
        while !next.is_empty() {
            let mut wanted: HashMap<_, _> = next.drain(..).map(|one| (one.key(), one)).collect();
            for (key, transcript) in wanted.clone() {
                let companions = match earlier.get(&key) {
                    Some(scan) if !thorough && !may_gain_companions(scan, &transcript) => {
                        let prefix = format!("{}/", transcript.id);
                        let known = earlier
                            .values()
                            .filter(|other| other.id().starts_with(&prefix));
                        known.map(|other| other.transcript.clone()).collect()
                    }
                    _ => transcript.companions().collect::<Vec<_>>(),
                };
                wanted.extend(companions.into_iter().map(|one| (one.key(), one)));
            }
            wanted.retain(|key, _| !self.scans.contains_key(key));

            let (mut found, mut unread) = (Vec::new(), Vec::new());
            for (key, transcript) in wanted {
                match earlier.remove(&key) {
                    Some(mut scan) => {
                        // A listing can be older than what was last read.
                        if transcript.stamp.modified_ns > scan.transcript.stamp.modified_ns {
                            Arc::make_mut(&mut scan).catch_up(transcript, &files.tally);
                        }
                        found.push(scan);
                    }
                    None => unread.push(transcript),
                }
            }
            found.extend(files.scan_each(unread, &|_, _| {}));
            next.extend(found.iter().flat_map(|scan| homes.relatives(scan)));
            self.scans
                .extend(found.into_iter().map(|scan| (scan.transcript.key(), scan)));
            next.retain(|transcript| !self.scans.contains_key(&transcript.key()));
        }
    }

    /// Reads what was added to the transcripts, and says whether anything was. Companions are left
    /// to the next sweep.
    pub(crate) fn catch_up(&mut self, files: &AgentFiles) -> bool {
        let mut has_changed = false;
        for scan in self
            .scans
            .values_mut()
            .filter(|scan| !scan.id().contains('/'))
        {
            let stamp = scan.transcript.program.stamp(&scan.transcript);
            if let Some(stamp) = stamp.filter(|stamp| *stamp != scan.transcript.stamp) {
                let transcript = Transcript {
                    stamp,
                    ..scan.transcript.clone()
                };
                Arc::make_mut(scan).catch_up(transcript, &files.tally);
                has_changed = true;
            }
        }
        files.tally.flush();
        has_changed
    }

    pub(crate) fn scans(&self) -> Vec<Arc<Scan>> {
        self.scans.values().cloned().collect()
    }

    /// A number that changes whenever any of the transcripts does.
    pub(crate) fn revision(&self) -> u64 {
        let stamps = self.scans.iter().map(|(key, scan)| {
            (
                key,
                scan.transcript.stamp.len,
                scan.transcript.stamp.modified_ns,
            )
        });
        foldhash::fast::FixedState::default().hash_one(Vec::from_iter(stamps))
    }

    pub(crate) fn is_subagent(&self, id: &str) -> bool {
        self.scans
            .values()
            .any(|scan| scan.id() == id && scan.history().origin.is_subagent)
    }

    /// The path and a clause for each home that cannot be listed.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &String> {
        self.homes.0.iter().filter_map(|home| home.failure.as_ref())
    }

    /// Every session that is followed, and every process that has no transcript yet.
    pub(crate) fn observe(&mut self, files: &AgentFiles) -> Vec<Observed> {
        let (scans, mut earlier) = (self.scans(), std::mem::take(&mut self.transcribed));
        let prices = files.prices();
        let mut observed = Vec::new();
        for (scan, subagents) in with_subagents(&scans) {
            let parts = subagents.iter().copied().chain([scan]);
            let stamps = parts.map(|part| part.transcript.stamp);
            let stamps = stamps.flat_map(|stamp| [stamp.modified_ns, stamp.len.cast_signed()]);
            let stamps: Vec<_> = stamps.collect();
            let transcribed = match earlier.remove(scan.id()) {
                Some((known, transcribed)) if known == stamps => transcribed,
                before => {
                    let before = before.as_ref().map(|(_, transcribed)| &**transcribed);
                    Arc::new(Transcribed::new(scan, &subagents, &prices, before))
                }
            };
            self.transcribed
                .insert(scan.id().to_owned(), (stamps, Arc::clone(&transcribed)));
            observed.push(self.processes.observe(transcribed));
        }

        let known: HashSet<_> = scans.iter().map(|scan| scan.id()).collect();
        let is_new = |presence: &ProcessPresence| {
            presence.alive != Some(false)
                && presence.status.is_some()
                && !known.contains(presence.session.as_str())
        };
        let unwritten = self
            .processes
            .by_session
            .values()
            .filter(|(_, presence)| is_new(presence));
        observed.extend(unwritten.map(|(program, presence)| Observed {
            id: presence.session.clone(),
            program: Some(*program),
            presence: Some(presence.clone()),
            ..Observed::default()
        }));
        observed
    }
}

fn may_gain_companions(scan: &Scan, listed: &Transcript) -> bool {
    let progress = scan.progress();
    let is_busy = progress.is_in_turn() || !progress.jobs.is_empty();
    is_busy || listed.stamp != scan.transcript.stamp
}

/// Each session that is no subagent, with its subagents. Of two transcripts of one session, the
/// one that was written last is taken.
pub(super) fn with_subagents(scans: &[Arc<Scan>]) -> Vec<(&Arc<Scan>, Vec<&Arc<Scan>>)> {
    let histories: Vec<_> = scans
        .iter()
        .map(|scan| (scan.id(), scan.history()))
        .collect();
    let mut subagents = HashMap::<_, Vec<_>>::default();
    let mut sessions = BTreeMap::<_, &Arc<Scan>>::new();
    for (scan, kin) in scans.iter().zip(kinship(&histories)) {
        if scan.history().origin.is_subagent || scan.id().contains('/') {
            subagents
                .entry(scans[kin.principal].id())
                .or_default()
                .push(scan);
        } else if sessions
            .get(scan.id())
            .is_none_or(|known| known.history().seen_at < scan.history().seen_at)
        {
            sessions.insert(scan.id(), scan);
        }
    }
    let sessions = sessions.into_iter();
    sessions
        .map(|(id, scan)| (scan, subagents.remove(id).unwrap_or_default()))
        .collect()
}

impl Processes {
    pub(super) fn observe(&self, transcribed: Arc<Transcribed>) -> Observed {
        let transcript = &transcribed.scan.transcript;
        let presence = self
            .by_session
            .get(&transcript.id)
            .map(|(_, presence)| presence.clone());
        let is_known = presence
            .as_ref()
            .is_some_and(|presence| presence.alive.is_some());
        let rebooted_at: Option<Timestamp> = (!is_known)
            .then(|| running::rebooted_at(&transcript.path))
            .flatten();
        Observed {
            id: transcript.id.clone(),
            program: Some(transcript.program),
            presence,
            would_be_recorded: self.would_record(transcript),
            outlived_by: rebooted_at.map(|at| (at, true)),
            transcribed: Some(transcribed),
            ..Observed::default()
        }
    }
}
