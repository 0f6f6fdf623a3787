//! Asking Orca's command line what agents are doing right now.
//!
//! Nothing here can fail a caller. Whatever goes wrong becomes the reason that the live context is
//! unavailable, and what was read from the database stays as it is.

mod answer;
mod panes;
mod program;

#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use chrono::Utc;

use self::answer::{Terminals, Worktrees};
use self::program::{Limits, Program};
use crate::data::{LiveStatus, Liveness, Snapshot};
use crate::discovery::Environment;
use crate::evidence::{CliAnswer, CliPane};
use crate::liveness;
use crate::source::Source;
use crate::text::excerpt;

/// Orca allows itself five seconds for each repository that it has to scan.
const LIMITS: Limits = Limits {
    time: Duration::from_secs(15),
    output_mebibytes: 32,
};

/// The shortest pause between two rounds. Each starts Electron twice.
const INTERVAL: Duration = Duration::from_secs(5);

/// The pause is at least this many times as long as the round, so a struggling Orca is asked less.
const PAUSE_FACTOR: u32 = 2;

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
    /// The answer, or the reason that there is none, is in [`Snapshot::live`] and
    /// [`Agent::live`](crate::Agent::live). Nothing is started unless Orca is running, and an
    /// archive stays as it is.
    ///
    /// ```no_run
    /// use orca_model::{Environment, Source, discover};
    ///
    /// let environment = Environment::current();
    /// let source = Source::open(discover(&environment)?)?;
    /// for agent in &source.refresh_live_context(&environment).live.unmanaged {
    ///     println!("{:?} is {:?}", agent.worktree, agent.state);
    /// }
    /// # Ok::<(), orca_model::Error>(())
    /// ```
    pub fn refresh_live_context(&self, environment: &Environment) -> Arc<Snapshot> {
        let is_demo = self.snapshot().source.demo;
        self.set_cli_answers(|database| {
            let seen = match is_demo {
                true => Err("The demo has no Orca to ask".to_owned()),
                false => query_orca(database, environment, LIMITS),
            };
            match seen {
                Ok(agents) => CliAnswer {
                    status: LiveStatus::Available,
                    reason: None,
                    agents,
                },
                Err(reason) => CliAnswer {
                    status: LiveStatus::Unavailable,
                    reason: Some(excerpt(&reason, 400)),
                    agents: Vec::new(),
                },
            }
        });
        self.snapshot()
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
            self.set_cli_answers(|_| CliAnswer {
                status: LiveStatus::Pending,
                ..CliAnswer::default()
            });
        }
        let (stop, stopped) = mpsc::channel();
        let (source, environment) = (self.clone(), environment.clone());
        thread::spawn(move || source.keep_refreshing(&environment, &stopped));
        LiveWatcher { _stop: stop }
    }

    fn keep_refreshing(&self, environment: &Environment, stopped: &Receiver<Infallible>) {
        loop {
            let started = Instant::now();
            self.refresh_live_context(environment);
            let pause = INTERVAL.max(started.elapsed() * PAUSE_FACTOR);
            if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return self.set_cli_answers(|_| CliAnswer::default());
            }
        }
    }
}

/// One round of both commands. The error is a sentence on why there is no live context.
fn query_orca(
    database: &Path,
    environment: &Environment,
    limits: Limits,
) -> Result<Vec<CliPane>, String> {
    let runtime = liveness::observe(database);
    let runtime_id = match (runtime.liveness, &runtime.id) {
        (Liveness::Running, Some(id)) => id,
        (Liveness::Running, None) => {
            return Err("Orca's runtime file has no id to check an answer against".to_owned());
        }
        (Liveness::Stopped, _) => return Err("Orca isn't running".to_owned()),
        _ => return Err("Can't tell whether Orca is running, so it was not asked".to_owned()),
    };
    let program = Program::find(environment, &runtime.directory)?;
    // Side by side, the two lists describe nearly the same moment.
    let (worktrees, terminals) = thread::scope(|scope| {
        let terminals = scope.spawn(|| program.ask::<Terminals>(runtime_id, limits));
        let worktrees = program.ask::<Worktrees>(runtime_id, limits);
        let terminals = terminals
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (worktrees, terminals)
    });
    Ok(panes::merge(&worktrees?, &terminals?, Utc::now()))
}
