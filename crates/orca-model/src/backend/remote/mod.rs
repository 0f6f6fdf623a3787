//! Orca on another machine. The system's `ssh` starts orca-viz there, which sends records and
//! evidence, and they are judged here.
//!
//! All that it sends is untrusted: it is only ever shown, and no path in it is opened.

mod connection;
mod link;
mod mirror;
mod protocol;
mod server;
mod ssh;
mod traffic;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use chrono::Utc;
use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use self::link::{LinkState, RemoteLink};
use self::protocol::{RemoteCall, Request, RunPatch};
pub(crate) use self::server::serve;

pub(crate) use self::ssh::Ssh;
use super::delta::{Delta, Reported, RunInput, Status};
use super::{Backend, Interest, Sweep, TaskTitle, UsageRequest};
use crate::archive::Archive;
use crate::backend::search::{Search, SearchResults};
use crate::backend::{OnProgress, SessionQuery, SessionRequest};
use crate::data::{
    AttemptId, Error, Liveness, Notice, NoticeKind, RunId, SavedOutput, Session, SessionDetail,
    SourceInfo,
};
use crate::reconstruct::UsageEntries;
use crate::system::text::excerpt;

/// How long to wait for an answer that other machines give too, and for one that only this can.
const SHORT_WAIT: Duration = Duration::from_secs(5);
const LONG_WAIT: Duration = Duration::from_secs(120);

/// A live view stops waiting for an answer once the far side has been silent this long. One that is
/// too old to know sessions sends no spaces between its clocks.
const FROZEN_AFTER: Duration = Duration::from_secs(2);
const OLD_FROZEN_AFTER: Duration = Duration::from_secs(4);
/// A wait that has run out goes on in steps of this length, for as long as much arrives in each.
const GRACE: Duration = Duration::from_secs(2);
const STEP: Duration = Duration::from_millis(100);

const FAR_SIDE_IS_OLD: &str = "It runs an older orca-viz: upgrade the one on that machine";

#[derive(Debug)]
pub(crate) struct Remote {
    link: Arc<RemoteLink>,
    reported: Mutex<Reported>,
}

impl Remote {
    /// Returns at once, and connects in the background.
    pub(crate) fn connect(machine: &str, ssh: Ssh, interest: Interest) -> Self {
        let state = LinkState {
            interest,
            has_news: true,
            ..LinkState::default()
        };
        let link = Arc::new(RemoteLink {
            machine: machine.to_owned(),
            ssh,
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let shared = Arc::clone(&link);
        thread::spawn(move || shared.keep_connected());
        Self {
            link,
            reported: Mutex::default(),
        }
    }

    fn ask<T: DeserializeOwned>(&self, question: RemoteCall, wait: Duration) -> Result<T, Error> {
        let answer = self.answer_to(question, wait);
        let answer = answer.map_err(|reason| self.error(&reason))?;
        serde_json::from_str(answer.get()).map_err(|error| self.error(&error.to_string()))
    }

    fn answer_to(&self, question: RemoteCall, wait: Duration) -> Result<Box<RawValue>, String> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut state = self.link.state.lock();
        if let Some(requests) = &state.requests {
            // If `ssh` has gone, the wait below is ended by that.
            let _ = requests.send(Request::Ask { id, question });
        }
        state.answers.insert(id, None);
        let is_waiting = |state: &LinkState| {
            state.requests.is_some() && state.answers[&id].is_none() && !holds_up_a_view(state)
        };
        self.wait_while(&mut state, Instant::now() + wait, is_waiting);
        state.answers.remove(&id).flatten().unwrap_or_else(|| {
            Err(match (&state.outage, &state.requests) {
                (Some(outage), _) => outage.reason.clone(),
                (None, Some(_)) if holds_up_a_view(&state) => {
                    "It has stopped answering.".to_owned()
                }
                (None, Some(_)) => format!("It did not answer within {} s.", wait.as_secs()),
                (None, None) => "It is still connecting.".to_owned(),
            })
        })
    }

    /// Waits until the deadline, and beyond it while a large frame comes in over a slow link.
    fn wait_while(
        &self,
        state: &mut MutexGuard<'_, LinkState>,
        mut deadline: Instant,
        is_waiting: impl Fn(&LinkState) -> bool,
    ) {
        let mut bytes = state.traffic.lock().bytes;
        while is_waiting(state) {
            if Instant::now() >= deadline {
                let traffic = state.traffic.lock();
                if !traffic.has_flowed_since(bytes) {
                    return;
                }
                (bytes, deadline) = (traffic.bytes, Instant::now() + GRACE);
            }
            self.link
                .changed
                .wait_until(state, deadline.min(Instant::now() + STEP));
        }
    }

    /// A far side that is too old would end the connection at a question that it does not know.
    fn ask_about_agents<T: DeserializeOwned>(
        &self,
        question: RemoteCall,
        wait: Duration,
    ) -> Result<T, Error> {
        if self.link.state.lock().mirror.lacks_sessions() {
            return Err(self.error(FAR_SIDE_IS_OLD));
        }
        self.ask(question, wait)
    }

    fn error(&self, reason: &str) -> Error {
        Error::Remote {
            machine: self.link.machine.clone(),
            reason: excerpt(reason.trim_end_matches('.'), 400),
        }
    }
}

/// A command has nothing else to do, but a page or `top` must not hang with a frozen link.
fn holds_up_a_view(state: &LinkState) -> bool {
    let limit = if state.mirror.lacks_sessions() {
        OLD_FROZEN_AFTER
    } else {
        FROZEN_AFTER
    };
    !state.to_wake.is_empty() && state.traffic.lock().silence() > limit
}

/// Time stands still for a machine that cannot be reached, so that silence raises no finding.
fn status_of(state: &LinkState) -> Status {
    let unheard = || Status::new(SourceInfo::new(None, Liveness::Unknown), Vec::new());
    let mut status = state.mirror.status.clone().unwrap_or_else(unheard);
    if state.mirror.lacks_sessions() && state.interest.reads_agent_files {
        let text = format!("Its agents are not shown. {FAR_SIDE_IS_OLD}.");
        let notice = Notice::new(NoticeKind::MissingEvidence, text);
        status.notices.push(notice);
    }
    let outage = state.mirror.status.as_ref().and(state.outage.as_ref());
    let heard_at = outage.map(|outage| outage.since + state.clock_offset);
    status.info = SourceInfo {
        remote: true,
        reachable: state.requests.is_some(),
        outage: state.outage.clone(),
        as_of: status.info.as_of.or(heard_at),
        agents_as_of: status.info.agents_as_of.or(heard_at),
        clock_offset: state.clock_offset,
        ..status.info
    };
    status
}

impl Backend for Remote {
    fn update(&self, interest: &Interest, _: Sweep) -> Delta {
        let (mut state, mut delta) = (self.link.state.lock(), Delta::default());
        if state.interest != *interest {
            state.interest = interest.clone();
            if let Some(requests) = &state.requests {
                // If `ssh` has gone, the next connection is told.
                let _ = requests.send(Request::follow(interest));
            }
        }
        if std::mem::take(&mut state.has_news) {
            let mut reported = self.reported.lock();
            reported.set_status(status_of(&state), &mut delta);
            reported.set_runs(state.mirror.runs.values().cloned(), &mut delta);
            delta.evidence = Some(Arc::clone(&state.mirror.evidence));
        }
        delta
    }

    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        let patches: Vec<RunPatch> = self.ask(RemoteCall::Load(ids.to_vec()), LONG_WAIT)?;
        let asked_for = patches.into_iter().filter(|patch| ids.contains(&patch.id));
        Ok(asked_for
            .filter_map(|patch| patch.apply(None, &self.link.machine))
            .collect())
    }

    fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        let texts: Vec<String> = self.ask(RemoteCall::Export(ids.to_vec()), LONG_WAIT)?;
        let parse = |json| Archive::parse(json).map_err(|reason| self.error(&reason));
        texts.into_iter().map(parse).collect()
    }

    fn saved_output(&self, run: &RunId, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error> {
        let question = RemoteCall::SavedOutput(run.clone(), attempt.clone());
        self.ask(question, LONG_WAIT)
    }

    fn task_titles(&self) -> Result<Vec<TaskTitle>, Error> {
        self.ask(RemoteCall::TaskTitles, SHORT_WAIT)
    }

    fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        self.ask(RemoteCall::Search(search.clone()), SHORT_WAIT)
    }

    fn usage(&self, request: &UsageRequest, _: OnProgress<'_>) -> Result<UsageEntries, Error> {
        self.ask_about_agents(RemoteCall::Usage(request.clone()), LONG_WAIT)
    }

    fn sessions(&self, query: &SessionQuery) -> Result<Vec<Arc<Session>>, Error> {
        self.ask_about_agents(RemoteCall::Sessions(query.clone()), LONG_WAIT)
    }

    fn session(&self, request: &SessionRequest) -> Result<Option<SessionDetail>, Error> {
        self.ask_about_agents(RemoteCall::Session(request.clone()), SHORT_WAIT)
    }

    fn count_usage(&self) {
        // Without an answer, its totals stay marked as not yet counted.
        let _: Result<(), _> = self.ask(RemoteCall::CountUsage, SHORT_WAIT);
    }

    fn wake_on_change(&self, thread: Thread) {
        self.link.state.lock().to_wake.push(thread);
    }

    fn wait_until_ready(&self, deadline: Instant) {
        let (started, since) = (Instant::now(), Utc::now());
        let is_connecting = |state: &LinkState| state.requests.is_none() && state.outage.is_none();
        let mut state = self.link.state.lock();
        self.wait_while(&mut state, deadline, is_connecting);
        if is_connecting(&state) {
            let failure = state.traffic.lock().delay(started.elapsed());
            self.link.fail(&mut state, &failure, since);
        }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.link.state.lock().is_dropped = true;
        self.link.changed.notify_all();
    }
}
