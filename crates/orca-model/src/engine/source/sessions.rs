//! Agents that need not be listed any more, and all that is known of one.

use std::sync::Arc;

use super::Source;
use crate::backend::{LISTED_FOR, SessionQuery, SessionRequest};
use crate::data::lookup::{self, Choice};
use crate::data::order::Order;
use crate::data::{
    Attempt, DEFAULT_MACHINE, Diagnostic, DiagnosticState, Error, Session, SessionDetail, Timestamp,
};
use crate::engine::{Feed, tell_apart};
use crate::system::side_by_side;

impl Source {
    /// The agents that are alive or were active at or after `since`, the oldest first. Without a
    /// time, those that have ended are given for an hour. A machine that does not answer gives what
    /// it last listed.
    ///
    /// # Errors
    /// If the database cannot be read.
    pub fn sessions(&self, since: Option<Timestamp>) -> Result<Vec<Arc<Session>>, Error> {
        let snapshot = self.snapshot();
        let mut sessions = snapshot.sessions.clone();
        sessions.retain(|session| {
            let lately = snapshot.agents_now_on(session.machine.as_deref()) - LISTED_FOR;
            !session.has_exited() || session.was_active_since(since.unwrap_or(lately))
        });
        if let Some(since) = since {
            let listed: foldhash::HashSet<_> =
                sessions.iter().map(|session| session.id.clone()).collect();
            let mut earlier = self.ask_each(&SessionQuery::Since(since))?;
            earlier.retain(|session| !listed.contains(&session.id));
            sessions.append(&mut earlier);
            sessions.order_by(|session| (session.started_at, session.id.clone()));
            sessions.dedup_by(|one, other| one.id == other.id);
            tell_apart(&mut sessions);
        }
        Ok(sessions)
    }

    fn ask_each(&self, query: &SessionQuery) -> Result<Vec<Arc<Session>>, Error> {
        let of_each = side_by_side(&self.engine().feeds, |feed| {
            match feed.backend.sessions(query) {
                // Its outage, or its age, is a finding or a notice already.
                Err(Error::Remote { .. }) => Ok(Vec::new()),
                found => Ok(found?
                    .into_iter()
                    .map(|session| placed(session, feed))
                    .collect()),
            }
        });
        Ok(of_each
            .into_iter()
            .collect::<Result<Vec<Vec<_>>, Error>>()?
            .concat())
    }

    /// Finds an agent, listed or not, by its id or a unique prefix of it. `NAME:ID` looks on one
    /// machine.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates.
    pub fn find_session(&self, text: &str) -> Result<Arc<Session>, Error> {
        let pick = |sessions: &[Arc<Session>]| {
            let candidates = sessions.iter().map(|session| Choice {
                machine: session.machine.as_deref(),
                id: &session.id,
                label: &session.title,
                item: session,
            });
            lookup::on_any_machine("session", text, candidates.collect()).cloned()
        };
        let snapshot = self.snapshot();
        match pick(&snapshot.sessions) {
            Err(unknown @ Error::UnknownId { .. }) if !text.is_empty() => {
                let machines = snapshot
                    .machines()
                    .map(|source| source.machine.as_deref().unwrap_or(DEFAULT_MACHINE));
                let start = machines
                    .into_iter()
                    .find_map(|name| text.strip_prefix(name)?.strip_prefix(':'))
                    .unwrap_or(text);
                let mut found = self.ask_each(&SessionQuery::StartingWith(start.to_owned()))?;
                found.dedup_by(|one, other| one.id == other.id);
                match pick(&found) {
                    Err(Error::UnknownId { .. }) => {
                        Err(snapshot.unreachable_home_of(text).unwrap_or(unknown))
                    }
                    picked => picked,
                }
            }
            picked => picked,
        }
    }

    /// An agent with what it was asked, its last message, its context over time, its subagents and
    /// its last `steps`. A tool's output is never among them.
    ///
    /// # Errors
    /// If its machine cannot be reached.
    pub fn session(&self, session: &Arc<Session>, steps: usize) -> Result<SessionDetail, Error> {
        let request = SessionRequest {
            id: session.id.clone(),
            steps,
            attempt: None,
            since: None,
            until: None,
        };
        let detail = self.read_session(&request, |feed| feed.machine == session.machine)?;
        let detail =
            detail.unwrap_or_else(|| SessionDetail::without_transcript(Arc::clone(session)));
        let session = Arc::clone(session);
        Ok(SessionDetail { session, ..detail })
    }

    /// As [`session`](Self::session) for an attempt's agent, with only the steps of that attempt.
    /// There is none if no transcript is known to have served it.
    ///
    /// # Errors
    /// If its machine cannot be reached.
    pub fn session_of(
        &self,
        attempt: &Attempt,
        steps: usize,
    ) -> Result<Option<SessionDetail>, Error> {
        let agent = &attempt.participation;
        let Some(id) = agent.session_id.clone() else {
            return Ok(None);
        };
        let margin = chrono::TimeDelta::minutes(1);
        let request = SessionRequest {
            id,
            steps,
            attempt: Some(attempt.id.clone()),
            since: attempt
                .dispatched_at
                .map(|at| at - chrono::TimeDelta::seconds(5)),
            until: attempt
                .ended_at
                .filter(|_| agent.session.is_none())
                .map(|at| at + margin),
        };
        // A worker's transcript need not be on the machine that keeps its run.
        self.read_session(&request, |feed| {
            agent
                .session
                .as_ref()
                .is_none_or(|session| session.machine == feed.machine)
        })
    }

    fn read_session(
        &self,
        request: &SessionRequest,
        may_have_it: impl Fn(&Feed) -> bool,
    ) -> Result<Option<SessionDetail>, Error> {
        let mut outcome = Ok(None);
        for feed in self.engine().feeds.iter().filter(|feed| may_have_it(feed)) {
            match feed.backend.session(request) {
                Ok(None) => {}
                Ok(Some(detail)) => {
                    return Ok(Some(SessionDetail {
                        session: placed(detail.session, feed),
                        ..detail
                    }));
                }
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Each thing that is read, where it was looked for, and what was found.
    pub fn doctor(&self) -> Vec<Diagnostic> {
        let (snapshot, mut all) = (self.snapshot(), Vec::new());
        for (local, feed) in self.0.locals.iter().zip(&self.engine().feeds) {
            let machine = &feed.machine;
            all.extend(local.doctor().into_iter().map(|one| Diagnostic {
                machine: machine.clone(),
                ..one
            }));
        }
        for source in snapshot.machines().filter(|source| source.remote) {
            let (state, found) = match &source.outage {
                Some(outage) => (DiagnosticState::Problem, outage.reason.as_str()),
                None => (
                    DiagnosticState::Found,
                    "it answers; run `orca-viz doctor` there for its files",
                ),
            };
            all.push(Diagnostic {
                machine: source.machine.clone(),
                ..Diagnostic::new(
                    "A remote machine",
                    None,
                    state,
                    found,
                    "All its runs and agents",
                )
            });
        }
        all
    }
}

fn placed(mut session: Arc<Session>, feed: &Feed) -> Arc<Session> {
    if let Some(machine) = &feed.machine {
        Arc::make_mut(&mut session).place_on(machine);
    }
    session
}
