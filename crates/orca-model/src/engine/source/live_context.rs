//! Asking Orca's command line about agents, once or for as long as a screen is open.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::Source;
use crate::backend::{CliAnswer, Sweep};
use crate::data::{LiveContext, LiveStatus, Snapshot};
use crate::orca::cli;
use crate::system::Environment;
use crate::system::text::excerpt;

/// The shortest pause between two rounds. Each starts Electron twice.
const INTERVAL: Duration = Duration::from_secs(5);

/// The pause is at least this many times as long as the round, so a struggling Orca is asked less.
const PAUSE_FACTOR: u32 = 2;

/// A plan's limits move slowly, and asking for them starts Electron once more.
const ROUNDS_BETWEEN_LIMITS: u64 = 12;

impl CliAnswer {
    fn of_status(status: LiveStatus) -> Self {
        let reason = None;
        Self {
            context: LiveContext { status, reason },
            ..Self::default()
        }
    }

    fn unavailable(reason: &str) -> Self {
        let mut answer = Self::of_status(LiveStatus::Unavailable);
        answer.context.reason = Some(excerpt(reason, 400));
        answer
    }
}

/// Keeps the live context fresh, and switches it off when dropped.
/// See [`Source::watch_live_context`].
#[derive(Debug)]
#[must_use = "dropping it switches the live context off"]
pub struct LiveWatcher {
    _stop: Sender<Infallible>,
}

impl Source {
    /// Asks Orca's command line once what agents are doing, and waits up to 15 seconds for it.
    ///
    /// The answer becomes part of each [`Session`](crate::Session), and [`Snapshot::live`] says
    /// why there is none. Nothing is started unless Orca is running, and an archive stays as it is.
    ///
    /// ```no_run
    /// use orca_model::{Environment, Source, discover};
    ///
    /// let environment = Environment::current();
    /// let source = Source::open(discover(&environment)?)?;
    /// for agent in &source.refresh_live_context(&environment).sessions {
    ///     println!("{} is on {:?}", agent.title, agent.branch);
    /// }
    /// # Ok::<(), orca_model::Error>(())
    /// ```
    pub fn refresh_live_context(&self, environment: &Environment) -> Arc<Snapshot> {
        self.ask_orca(environment, true);
        self.snapshot()
    }

    fn ask_orca(&self, environment: &Environment, wants_limits: bool) {
        let is_demo = self.snapshot().source().demo;
        self.set_cli_answers(|database| {
            if is_demo {
                return CliAnswer::unavailable("The demo has no Orca to ask");
            }
            // An Orca that is too old to list its accounts still lists its agents.
            thread::scope(|scope| {
                let limits =
                    wants_limits.then(|| scope.spawn(|| cli::plan_limits(database, environment)));
                match cli::agents(database, environment) {
                    Ok(reports) => CliAnswer {
                        reports,
                        limits: limits.and_then(|thread| thread.join().ok()?.ok()),
                        ..CliAnswer::of_status(LiveStatus::Available)
                    },
                    Err(reason) => CliAnswer::unavailable(&reason),
                }
            })
        });
    }

    /// Only the Orcas on this machine may be asked anything.
    fn set_cli_answers(&self, answer_for: impl Fn(&Path) -> CliAnswer) {
        for machine in &self.0.locals {
            machine.set_cli_answer(answer_for(machine.database_path()));
        }
        self.engine().update_all(Sweep::Never);
    }

    /// Does what [`refresh_live_context`](Self::refresh_live_context) does every few seconds, on a
    /// thread of its own. Changes reach [`Source::watch`] like any others.
    ///
    /// ```no_run
    /// # use orca_model::{Environment, Source};
    /// # use std::time::Duration;
    /// # fn show(source: &Source) {
    /// let _live = source.watch_live_context(&Environment::current());
    /// let _watcher = source.watch(Duration::from_millis(100), |snapshot| {
    ///     println!("{:?}", snapshot.live.status);
    /// });
    /// # }
    /// ```
    pub fn watch_live_context(&self, environment: &Environment) -> LiveWatcher {
        if self.snapshot().live.status == LiveStatus::Off {
            self.set_cli_answers(|_| CliAnswer::of_status(LiveStatus::Pending));
        }
        let (stop, stopped) = mpsc::channel();
        let (source, environment) = (self.clone(), environment.clone());
        thread::spawn(move || source.keep_refreshing(&environment, &stopped));
        LiveWatcher { _stop: stop }
    }

    fn keep_refreshing(&self, environment: &Environment, stopped: &Receiver<Infallible>) {
        for round in 0_u64.. {
            let started = Instant::now();
            self.ask_orca(environment, round % ROUNDS_BETWEEN_LIMITS == 0);
            let pause = INTERVAL.max(started.elapsed() * PAUSE_FACTOR);
            if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return self.set_cli_answers(|_| CliAnswer::default());
            }
        }
    }
}
