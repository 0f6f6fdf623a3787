//! `wait`.

use std::sync::Arc;
use std::time::Duration;

use orca_model::present::{Verdict, Wait, WaitOutcome};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::answer::Answer;
use crate::lines;
use crate::view::View;

pub(crate) const DESCRIPTION: &str = "Block until something is stuck or a run finishes, and say \
    which. It returns at once if that is already so. After a time-out, call it again.";

/// Many clients give up on a tool after a minute.
const USUAL_SECONDS: f64 = 50.0;
const MOST_SECONDS: f64 = 3600.0;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// `mine`, `latest`, an id or its start. The default is every run.
    run: Option<String>,
    /// Wait on through any finding, until every task of `run` has completed or failed.
    #[serde(default)]
    until_finished: bool,
    /// Pass over the findings that are already there.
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
}

impl Waiting {
    pub(crate) fn new(view: View, args: Args) -> Result<Self, String> {
        let seconds = args.timeout_seconds.unwrap_or(USUAL_SECONDS);
        if !(0.0..=MOST_SECONDS).contains(&seconds) {
            return Err(format!("`timeout_seconds` is from 0 to {MOST_SECONDS}"));
        }
        let mut wait = Wait::default();
        if let Some(run) = args
            .run
            .as_deref()
            .or(args.until_finished.then_some("mine"))
        {
            wait = wait.run(view.find_run(run)?);
        }
        if args.until_finished {
            wait = wait.until_finished();
        }
        if args.only_new {
            wait = wait.new_since(&view.snapshot);
        }
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        Ok(Self {
            view,
            wait,
            deadline,
        })
    }

    /// Dropping the future stops the watching, which is how a wait is cancelled.
    pub(crate) async fn answer(mut self) -> Result<Answer, String> {
        let (sender, mut snapshots) = watch::channel(self.view.source.snapshot());
        let interval = self.view.config.poll_interval;
        let _watcher = (self.view.source).watch(interval, move |it| drop(sender.send_replace(it)));
        loop {
            let snapshot = Arc::clone(&self.view.snapshot);
            let verdict = self.wait.judge(&snapshot).map_err(|it| it.to_string())?;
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
    answer.head(match verdict.outcome {
        WaitOutcome::Finished => "finished: every task has completed or failed.",
        WaitOutcome::TimedOut => "timed_out: that has not happened yet.",
        _ => "attention: something is stuck. The `attention` tool lists all of it.",
    });
    if let Some(run) = verdict.run {
        answer.head(lines::run(&view.snapshot, run));
    }
    answer.items(verdict.findings.iter().map(lines::need));
    answer
}
