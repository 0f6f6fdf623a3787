//! Deciding whether what someone waits for has happened.

use serde::Serialize;

use crate::data::{Liveness, RunState, RunSummary, Snapshot};
use crate::id::RunId;
use crate::views::{Alerts, Need};

/// What to wait for. The default is anything that needs a person, in any run.
///
/// ```no_run
/// # use orca_model::present::{Wait, WaitError, WaitOutcome};
/// # fn example(snapshot: &orca_model::Snapshot) -> Result<(), WaitError> {
/// let mut wait = Wait::default().new_since(snapshot);
/// // Judge each later snapshot in turn.
/// assert_eq!(wait.judge(snapshot)?.outcome, WaitOutcome::TimedOut);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Wait {
    run: Option<RunId>,
    only_finished: bool,
    alerts: Option<Alerts>,
}

/// How a wait would end if it ended with one snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict<'a> {
    /// What happened.
    pub outcome: WaitOutcome,
    /// The run that is watched.
    pub run: Option<&'a RunSummary>,
    /// What needs a person, the most pressing first.
    pub findings: Vec<Need<'a>>,
}

/// What ended a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitOutcome {
    /// Something needs a person.
    Attention,
    /// Every task of the run has completed or failed.
    Finished,
    /// Nothing yet, so the wait goes on if there is time left.
    TimedOut,
}

/// Why a wait can never end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WaitError {
    /// The watched run has gone.
    #[error("{0} is no longer in the database; Orca has deleted it or was reset")]
    RunGone(RunId),
    /// An archive does not change.
    #[error("that has not happened in this archive, and it never will; wait on a database")]
    Archived,
}

impl Wait {
    /// Watches only this run, and also ends when it finishes.
    #[must_use]
    pub fn run(mut self, run: RunId) -> Self {
        self.run = Some(run);
        self
    }

    /// Waits on through whatever needs a person, until the [run](Self::run) finishes.
    #[must_use]
    pub fn until_finished(mut self) -> Self {
        self.only_finished = true;
        self
    }

    /// Passes over what already needs a person in this snapshot.
    #[must_use]
    pub fn new_since(mut self, start: &Snapshot) -> Self {
        self.alerts = Some(Alerts::new(start));
        self
    }

    /// Judges the next snapshot.
    ///
    /// # Errors
    /// If no later snapshot could end the wait either.
    pub fn judge<'a>(&mut self, snapshot: &'a Snapshot) -> Result<Verdict<'a>, WaitError> {
        let find =
            |id: &RunId| (snapshot.summary(id)).ok_or_else(|| WaitError::RunGone(id.clone()));
        let run = self.run.as_ref().map(find).transpose()?;
        let mut findings = match &mut self.alerts {
            Some(alerts) => alerts.fresh(snapshot),
            None => snapshot.needs(),
        };
        if let Some(id) = &self.run {
            // A finding that several runs share is listed under only one of them.
            let run = snapshot.recent.iter().find(|run| run.summary.id == *id);
            let own = run.map_or(&[][..], |run| &run.findings);
            findings.retain(|need| own.iter().any(|finding| finding.id == need.id()));
        }
        let outcome = if !self.only_finished && !findings.is_empty() {
            WaitOutcome::Attention
        } else if run.is_some_and(|run| run.state == RunState::Finished) {
            WaitOutcome::Finished
        } else if snapshot.source.liveness == Liveness::Archived {
            return Err(WaitError::Archived);
        } else {
            WaitOutcome::TimedOut
        };
        Ok(Verdict {
            outcome,
            run,
            findings,
        })
    }
}
