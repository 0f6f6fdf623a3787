//! Sessions that need not be listed any more, and the details of any, read when they are asked for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Local;
use super::counting::UsageCounter;
use super::evidence::counted_with_context;
use super::seating::Seating;
use crate::agents::{Scan, Selection, SessionPlace};
use crate::backend::{SessionQuery, SessionRequest};
use crate::data::{Error, Session, SessionDetail, Timestamp};

impl Local {
    pub(super) fn find_sessions(&self, query: &SessionQuery) -> Result<Vec<Arc<Session>>, Error> {
        let state = self.state.lock();
        let (listed, counter) = (Arc::clone(&state.monitor.evidence), state.monitor.counter());
        drop(state);
        let mut sessions = BTreeMap::new();
        if let Some(counter) = counter {
            let mut selection = Selection::default();
            match query {
                SessionQuery::Since(since) => {
                    selection.places.push(SessionPlace::anywhere_since(*since))
                }
                SessionQuery::StartingWith(start) => {
                    selection.ids = counter.files.ids_starting_with(start)
                }
            }
            let found = self.sessions_in(&counter.scan(&selection), &counter)?;
            sessions.extend(
                found
                    .into_iter()
                    .map(|session| (session.id.clone(), Arc::new(session))),
            );
        }
        for (id, session) in &listed.sessions {
            let is_counted = session.usage.as_ref().is_none_or(|usage| !usage.pending);
            let mut session = Arc::clone(session);
            if let Some(read) = sessions.get(id).filter(|_| !is_counted) {
                Arc::make_mut(&mut session).usage.clone_from(&read.usage);
            }
            sessions.insert(id.clone(), session);
        }
        Ok(sessions
            .into_values()
            .filter(|session| query.includes(session))
            .collect())
    }

    pub(super) fn read_session(
        &self,
        request: &SessionRequest,
    ) -> Result<Option<SessionDetail>, Error> {
        let state = self.state.lock();
        let (listed, counter) = (
            state.monitor.evidence.sessions.get(&request.id).cloned(),
            state.monitor.counter(),
        );
        drop(state);
        let Some(counter) = counter else {
            return Ok(listed.map(SessionDetail::without_transcript));
        };
        let scans = counter.scan(&Selection {
            places: Vec::new(),
            ids: vec![request.id.to_string()],
        });
        let session = match listed {
            Some(session) => Some(session),
            None => self
                .sessions_in(&scans, &counter)?
                .into_iter()
                .find(|found| found.id == request.id)
                .map(Arc::new),
        };
        let period = period_of(request, &scans);
        Ok(session.map(|session| {
            counter
                .files
                .detail(session, &scans, &period, request.steps)
        }))
    }

    /// The sessions of some scans, with their tokens and with the roles that they had.
    fn sessions_in(
        &self,
        scans: &[Arc<Scan>],
        counter: &UsageCounter,
    ) -> Result<Vec<Session>, Error> {
        let histories = scans.iter().map(|scan| scan.history());
        let ties = histories.flat_map(|history| {
            let dispatches = history.dispatches.iter().map(|(at, _)| *at);
            dispatches.chain(
                history
                    .bindings
                    .iter()
                    .chain(&history.worker_starts)
                    .map(|(at, _)| *at),
            )
        });
        let runs = self
            .database
            .agents(&self.database.runs_at(ties.collect()))?;
        let participants = self.participants_of(&runs);
        let (observed, now) = (counter.files.observe(scans), self.state.lock().now());
        let counts = counter.counts_of(scans, &participants);
        let mut sessions = Seating::new(&observed, &participants).sessions(&observed, now);
        let served = counts
            .participants
            .values()
            .flat_map(|usage| usage.sessions.keys());
        let served: foldhash::HashSet<_> = served.collect();
        sessions.retain(|session| counter.lists_all || served.contains(&session.id));
        for session in &mut sessions {
            session.usage = Some(counted_with_context(
                counts.sessions.get(session.id.as_str()),
                session.usage.as_ref(),
            ));
        }
        Ok(sessions)
    }
}

/// One agent can be given its next task at once, and only its own prompts tell exactly when.
fn period_of(request: &SessionRequest, scans: &[Arc<Scan>]) -> RangeInclusive<Timestamp> {
    let own = scans.iter().filter(|scan| *scan.id() == *request.id);
    let mut dispatches = own.flat_map(|scan| &scan.history().dispatches);
    let is_own = |id| Some(id) == request.attempt.as_ref();
    let began = dispatches.find(|(_, id)| is_own(id)).map(|(at, _)| *at);
    let next = dispatches.find(|(_, id)| !is_own(id)).map(|(at, _)| *at);
    let until = request.until.into_iter().chain(next).min();
    began.or(request.since).unwrap_or(Timestamp::MIN_UTC)..=until.unwrap_or(Timestamp::MAX_UTC)
}
