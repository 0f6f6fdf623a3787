//! Staying connected to one machine, on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::Thread;
use std::time::{Duration, Instant};

use chrono::{SubsecRound, TimeDelta, Utc};
use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};
use serde_json::value::RawValue;

use super::connection::Connection;
use super::mirror::Mirror;
use super::protocol::{Frame, Request};
use super::ssh::{LinkFailure, Ssh};
use super::traffic::Traffic;
use crate::backend::Interest;
use crate::data::{Outage, Timestamp};

/// The pause before connecting again. It doubles up to the longest while connections fail.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A smaller difference between two clocks cannot be told from a delay on the link.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::seconds(2);

/// No clock is believed to be further off than this.
const LARGEST_SKEW: TimeDelta = TimeDelta::days(100 * 365);

#[derive(Debug)]
pub(super) struct RemoteLink {
    pub(super) machine: String,
    pub(super) ssh: Ssh,
    pub(super) state: Mutex<LinkState>,
    /// Wakes whoever waits for an answer, for the first update, or to connect again.
    pub(super) changed: Condvar,
}

#[derive(Debug, Default)]
pub(super) struct LinkState {
    /// What was last heard. It outlasts the connection.
    pub(super) mirror: Mirror,
    /// Present from a connection's first update to its end.
    pub(super) requests: Option<Sender<Request>>,
    pub(super) outage: Option<Outage>,
    /// That of the latest connection.
    pub(super) traffic: Arc<Mutex<Traffic>>,
    pub(super) clock_offset: TimeDelta,
    pub(super) interest: Interest,
    /// The questions that have been asked, each with its answer once that has come.
    pub(super) answers: HashMap<u64, Option<Result<Box<RawValue>, String>>>,
    /// Whether anything has changed since the last delta.
    pub(super) has_news: bool,
    pub(super) to_wake: Vec<Thread>,
    pub(super) is_dropped: bool,
}

impl RemoteLink {
    pub(super) fn keep_connected(&self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let (started, mut heard_at) = (Instant::now(), Utc::now());
            let Err(failure) = self.follow(&mut heard_at) else {
                return;
            };
            let mut state = self.state.lock();
            self.fail(&mut state, &failure, heard_at);
            if started.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            self.changed
                .wait_while_for(&mut state, |state| !state.is_dropped, pause);
            if state.is_dropped {
                return;
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// Records why the machine cannot be reached. An outage keeps the time at which it began.
    pub(super) fn fail(&self, state: &mut LinkState, failure: &LinkFailure, heard_at: Timestamp) {
        let began = state.outage.as_ref().map(|outage| outage.since);
        let since = began.unwrap_or(heard_at.trunc_subsecs(3));
        let outage = Some(self.ssh.explain(failure, since));
        if state.outage != outage {
            (state.outage, state.requests) = (outage, None);
            self.announce(state);
        }
    }

    /// Ends without a failure only when the backend is dropped.
    fn follow(&self, heard_at: &mut Timestamp) -> Result<(), LinkFailure> {
        let mut connection = Connection::open(&self.ssh)?;
        self.state.lock().traffic = Arc::clone(&connection.traffic);
        let (mut asked_for, mut is_listed) = (None, false);
        while !self.state.lock().is_dropped {
            let Some((frame, bytes)) = connection.receive()? else {
                if let Some(login) = connection.awaited_login() {
                    self.fail(&mut self.state.lock(), &login, *heard_at);
                }
                continue;
            };
            *heard_at = Utc::now();
            let state = &mut *self.state.lock();
            match frame {
                Frame::Clock(time) => self.set_clock(state, time - *heard_at),
                Frame::Update(update) if is_listed => {
                    state.mirror.apply(*update, bytes, &self.machine)?;
                    self.announce(state);
                }
                Frame::Update(update) => {
                    let mut mirror = Mirror::default();
                    mirror.apply(*update, bytes, &self.machine)?;
                    (state.mirror, state.outage, is_listed) = (mirror, None, true);
                    state.requests = Some(connection.requests.clone());
                    self.announce(state);
                }
                Frame::Answer(id, answer) => {
                    if let Some(slot) = state.answers.get_mut(&id) {
                        *slot = Some(answer);
                    }
                    self.changed.notify_all();
                }
            }
            if asked_for.as_ref() != Some(&state.interest) {
                let interest = asked_for.insert(state.interest.clone());
                // If `ssh` has gone, the next frame says so.
                let _ = connection.requests.send(Request::follow(interest));
            }
        }
        Ok(())
    }

    fn set_clock(&self, state: &mut LinkState, offset: TimeDelta) {
        if (offset - state.clock_offset).abs() > CLOCK_TOLERANCE {
            state.clock_offset = offset.clamp(-LARGEST_SKEW, LARGEST_SKEW);
            self.announce(state);
        }
    }

    fn announce(&self, state: &mut LinkState) {
        state.has_news = true;
        state.to_wake.iter().for_each(Thread::unpark);
        self.changed.notify_all();
    }
}
