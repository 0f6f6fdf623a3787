//! The tool `wait`, which alone takes time and can be cancelled.

use std::sync::Arc;
use std::time::Duration;

use orca_model::alerts::{Outbox, Verdict, Wait, WaitOutcome};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::answer::{Answer, Refusal};
use crate::view::View;

pub(crate) const DESCRIPTION: &str = "Block until something is stuck, a run finishes or an agent is at rest, and say \
    which. It returns at once if that is already so. After a time-out, call it again.";

/// Many clients give up on a tool after a minute.
const USUAL_SECONDS: f64 = 50.0;
const MOST_SECONDS: f64 = 3600.0;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// `mine`, `latest`, an id or its start. The default is every run.
    run: Option<String>,
    /// Wait on through any finding, until every task of `run` has ended, or `session` is at rest.
    #[serde(default)]
    until_finished: bool,
    /// An agent's id or its start. Wait until it is at rest, or has exited.
    session: Option<String>,
    /// Pass over the findings that were there at your first such call, or that one has given you.
    #[serde(default)]
    only_new: bool,
    /// Seconds to wait, up to 3600. The default is 50.
    timeout_seconds: Option<f64>,
}

/// A wait that is ready to start.
pub(crate) struct Waiting {
    view: View,
    wait: Wait,
    deadline: Instant,
    /// Where its outbox goes back to.
    kept: KeptOutbox,
}

/// What this client has been told, kept between its waits so that nothing falls between two.
pub(crate) type KeptOutbox = Arc<Mutex<Option<Outbox>>>;

/// A wait that is cancelled has told nobody anything, so its outbox goes back too.
impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(outbox) = self.wait.take_outbox() {
            *self.kept.lock() = Some(outbox);
        }
    }
}

impl Waiting {
    pub(crate) fn new(view: View, args: Args, kept: KeptOutbox) -> Result<Self, Refusal> {
        let seconds = args.timeout_seconds.unwrap_or(USUAL_SECONDS);
        if !(0.0..=MOST_SECONDS).contains(&seconds) {
            return Err(format!("`timeout_seconds` is from 0 to {MOST_SECONDS}").into());
        }
        let mut wait = Wait::default();
        let implied = (args.until_finished && args.session.is_none()).then_some("mine");
        if let Some(run) = args.run.as_deref().or(implied) {
            wait = wait.run(view.find_run(run)?);
        }
        if let Some(session) = &args.session {
            wait = wait.session(view.source.find_session(session)?);
        }
        if args.until_finished {
            wait = wait.until_finished();
        }
        if args.only_new {
            let earlier = kept.lock().take();
            wait =
                wait.only_new(earlier.unwrap_or_else(|| Outbox::open(None, "mcp", &view.snapshot)));
        }
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        Ok(Self {
            view,
            wait,
            deadline,
            kept,
        })
    }

    /// Dropping the future stops the watching, which is how a wait is cancelled.
    pub(crate) async fn answer(mut self) -> Result<Answer, Refusal> {
        let (sender, mut snapshots) = watch::channel(self.view.source.snapshot());
        let interval = self.view.config.poll_interval;
        let _watcher = self.view.source.watch(interval, move |snapshot| {
            drop(sender.send_replace(snapshot))
        });
        loop {
            let snapshot = Arc::clone(&self.view.snapshot);
            let verdict = self.wait.judge(&snapshot)?;
            if verdict.outcome != WaitOutcome::TimedOut
                || !matches!(
                    timeout_at(self.deadline, snapshots.changed()).await,
                    Ok(Ok(()))
                )
            {
                return Ok(describe(&self.view, &verdict));
            }
            let latest = Arc::clone(&snapshots.borrow_and_update());
            self.view.show(&latest);
        }
    }
}

fn describe(view: &View, verdict: &Verdict<'_>) -> Answer {
    let mut answer = view.answer();
    answer.continued_by = Some("attention");
    answer.head(match verdict.outcome {
        WaitOutcome::Finished => "finished: every task has completed or failed.",
        WaitOutcome::Idle => "idle: the agent is at rest.",
        WaitOutcome::Exited => "exited: the agent has gone.",
        WaitOutcome::TimedOut => "timed_out: that has not happened yet.",
        _ => "attention: something is stuck. The `attention` tool lists all of it.",
    });
    if let Some(run) = verdict.run {
        answer.head(view.run_line(run));
    }
    answer.items(verdict.findings.iter().copied().map(crate::blocks::finding));
    answer
}
