//! Counting tokens and edits for sessions and for the participants that they served.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{Local, NaiveTime, TimeDelta};
use foldhash::HashMap;

use crate::agents::{
    Account, AgentFiles, CountedPeriod, OnProgress, Scan, Selection, SessionPlace,
};
use crate::backend::UsageRequest;
use crate::data::{Error, PaneId, Timestamp, Usage, UsedToday, Worktree};
use crate::reconstruct::{
    AgentUsage, Attribution, KnownSession, Participant, ParticipantId, UsageEntries, UsageEntry,
};
use crate::system::both;

/// All that counting needs of the agents as they are now, so that it can go on without a lock.
#[derive(Clone)]
pub(super) struct UsageCounter {
    pub(super) files: Arc<AgentFiles>,
    /// The transcripts that are being followed.
    pub(super) held: Vec<Arc<Scan>>,
    /// For each followed session, its pane and whether it is alive.
    pub(super) sightings: HashMap<String, (Option<PaneId>, Option<bool>)>,
    pub(super) lists_all: bool,
}

/// What the snapshot shows.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub(super) participants: HashMap<ParticipantId, AgentUsage>,
    pub(super) sessions: HashMap<String, Usage>,
    pub(super) today: Vec<UsedToday>,
}

/// A session's own scan, whom it served, and what it used for them.
type Share<'a> = (&'a Scan, Option<&'a Participant>, Account);

impl UsageCounter {
    pub(super) fn scan(&self, selection: &Selection) -> Vec<Arc<Scan>> {
        self.files.scan(selection, &self.held, &|_, _| {})
    }

    fn shares<'a>(
        &self,
        scans: &'a [Arc<Scan>],
        participants: &'a [Participant],
        period: &CountedPeriod,
    ) -> Vec<Share<'a>> {
        let candidates = scans.iter().map(|scan| {
            let sighting = self.sightings.get(scan.id());
            KnownSession {
                id: scan.id(),
                history: scan.history(),
                pane: sighting.and_then(|(pane, _)| pane.as_ref()),
                alive: sighting.and_then(|(_, alive)| *alive),
            }
        });
        let candidates: Vec<_> = candidates.collect();
        let attribution = Attribution::new(&candidates, participants);
        let by_key: HashMap<_, _> = participants
            .iter()
            .map(|participant| (&participant.key, participant))
            .collect();
        let owners_of = |scan| attribution.owners(scan);
        let accounts = self.files.count(scans, owners_of, period).into_iter();
        accounts
            .map(|((scan, owner), account)| (&*scans[scan], owner.map(|key| by_key[key]), account))
            .collect()
    }

    /// Counts these participants and every session that is followed or has worked today.
    pub(super) fn counts(&self, participants: &[Participant], now: Timestamp) -> Counts {
        let midnight = now
            .with_timezone(&Local)
            .with_time(NaiveTime::MIN)
            .earliest();
        let midnight = midnight.map_or(now - TimeDelta::days(1), |at| at.to_utc());
        let mut selection = self.selection_for(participants);
        selection.ids.extend(self.sightings.keys().cloned());
        selection
            .places
            .extend(self.lists_all.then(|| SessionPlace::between(midnight, now)));
        let scans = self.scan(&selection);
        let mut counts = self.counts_of(&scans, participants);
        let period = CountedPeriod {
            times: midnight..midnight + TimeDelta::days(1),
            by_hour: false,
            with_context: false,
        };
        let mut today = BTreeMap::<_, Usage>::new();
        for (scan, owner, account) in self.shares(&scans, participants, &period) {
            if self.lists_all || owner.is_some() {
                today
                    .entry(project_of(scan, owner))
                    .or_default()
                    .add(&account.usage());
            }
        }
        let machine = None;
        counts.today = today
            .into_iter()
            .map(|(project, usage)| UsedToday {
                machine: machine.clone(),
                project,
                usage,
            })
            .collect();
        counts
    }

    pub(super) fn counts_of(&self, scans: &[Arc<Scan>], participants: &[Participant]) -> Counts {
        let mut counts = Counts::default();
        counts.sessions.extend(
            scans
                .iter()
                .map(|scan| (scan.id().to_owned(), Usage::default())),
        );
        for (scan, owner, account) in self.shares(scans, participants, &CountedPeriod::ALWAYS) {
            counts
                .sessions
                .entry(scan.id().to_owned())
                .or_default()
                .add(&account.usage());
            if let Some(participant) = owner {
                let usage = counts
                    .participants
                    .entry(participant.key.clone())
                    .or_default();
                usage.add(scan.id(), &account);
                usage.project = project_of(scan, owner);
            }
        }
        counts
    }

    /// The transcripts that a request is about, and the participants that `read` gives.
    pub(super) fn scan_for(
        &self,
        request: &UsageRequest,
        progress: OnProgress<'_>,
        read: impl FnOnce() -> Result<Vec<Participant>, Error> + Send,
    ) -> Result<(Vec<Arc<Scan>>, Vec<Participant>), Error> {
        if !request.with_others {
            let participants = read()?;
            let foreign = request.foreign.iter().map(Participant::from);
            let all: Vec<_> = participants.iter().cloned().chain(foreign).collect();
            let scans = self
                .files
                .scan(&self.selection_for(&all), &self.held, progress);
            return Ok((scans, participants));
        }
        let from = request.since.unwrap_or(Timestamp::MIN_UTC);
        let selection = Selection {
            places: vec![SessionPlace::anywhere_since(from)],
            ids: Vec::new(),
        };
        let homes = self.files.home_count();
        let (mut scans, participants) =
            both(|| self.files.scan(&selection, &self.held, progress), read);
        // A participant can lead to a home that was not known.
        if self.files.home_count() > homes {
            scans = self.files.scan(&selection, &scans, progress);
        }
        Ok((scans, participants?))
    }

    pub(super) fn entries(
        &self,
        scans: &[Arc<Scan>],
        participants: &[Participant],
        request: &UsageRequest,
    ) -> UsageEntries {
        let from = request.since.unwrap_or(Timestamp::MIN_UTC);
        let period = CountedPeriod {
            times: from..request.until.unwrap_or(Timestamp::MAX_UTC),
            by_hour: request.by_hour,
            with_context: false,
        };
        let mut entries = Vec::new();
        for (scan, owner, account) in self.shares(scans, participants, &period) {
            if owner.is_none() && !request.with_others {
                continue;
            }
            let mut common = UsageEntry {
                session: Some(scan.id().into()),
                session_title: request.with_titles.then(|| scan.title()).flatten(),
                project: project_of(scan, None),
                ..UsageEntry::default()
            };
            owner
                .into_iter()
                .for_each(|participant| common.assign(participant));
            // Compactions are not dated, and go with the first.
            let mut compactions = account.context.compactions;
            for ((period, model), mut usage) in account.periods {
                usage.compactions = std::mem::take(&mut compactions);
                entries.push(UsageEntry {
                    period,
                    model,
                    usage,
                    ..common.clone()
                });
            }
        }
        let unread = scans.iter().filter_map(|scan| {
            Some(format!(
                "Some tokens may be missing from {}",
                scan.problem()?
            ))
        });
        UsageEntries {
            entries,
            problems: unread.chain(self.files.gaps()).collect(),
            uncounted_kinds: Vec::new(),
            prices_as_of: Some(self.files.prices_as_of()),
        }
    }

    /// The transcripts that may have served any of these. There is one place for each worktree.
    pub(super) fn selection_for(&self, participants: &[Participant]) -> Selection {
        let mut places = HashMap::<_, SessionPlace>::default();
        let mut ids = Vec::new();
        let in_panes: HashMap<_, _> = self
            .sightings
            .iter()
            .filter_map(|(id, (pane, _))| Some((pane.as_ref()?, id)))
            .collect();
        for participant in participants
            .iter()
            .filter(|participant| participant.other_host().is_none())
        {
            ids.extend(participant.sessions.iter().cloned());
            ids.extend(
                participant
                    .pane
                    .as_ref()
                    .and_then(|pane| in_panes.get(pane).copied().cloned()),
            );
            let until = participant.end.filter(|_| !participant.may_go_on);
            for place in places_of(participant, participant.begin, until) {
                let known = places
                    .entry(place.worktree.clone())
                    .or_insert(place.clone());
                known.from = known.from.min(place.from);
                known.until = known
                    .until
                    .zip(place.until)
                    .map(|(one, other)| one.max(other));
            }
        }
        let places = places.into_values().collect();
        Selection { places, ids }
    }
}

/// A time in a participant's checkout, under each path that an agent may record for it.
pub(super) fn places_of(
    participant: &Participant,
    from: Timestamp,
    until: Option<Timestamp>,
) -> impl Iterator<Item = SessionPlace> {
    let real = participant.real_worktree.clone().map(Some);
    [participant.worktree.clone()]
        .into_iter()
        .chain(real)
        .map(move |worktree| SessionPlace {
            worktree,
            from,
            until,
        })
}

fn project_of(scan: &Scan, owner: Option<&Participant>) -> Option<String> {
    let of_owner = owner.and_then(|participant| participant.project.clone());
    of_owner.or_else(|| Worktree::project_of(scan.history().origin.cwd.as_deref()?))
}
