//! What every part of a run's page needs.

use std::collections::HashMap;
use std::ops::Deref;

use chrono::DateTime;
use orca_model::present::{self, FindingView, Within};
use orca_model::{Finding, Run, RunDetail, SourceInfo, TaskId, Timestamp};

use crate::view::context::Context;

pub(super) struct RunContext<'a> {
    context: &'a Context<'a>,
    pub(super) detail: &'a RunDetail,
    /// Differs from the previous rendering's whenever `detail` does.
    pub(super) version: u64,
    pub(super) run: &'a Run,
    /// The most pressing first.
    pub(super) findings: Vec<FindingView<'a>>,
    /// The most pressing finding of each task that has one.
    pub(super) worst_findings: HashMap<&'a TaskId, (usize, &'a Finding)>,
    /// The time that open bars reach to.
    pub(super) now: Timestamp,
}

impl<'a> RunContext<'a> {
    pub(super) fn new(context: &'a Context<'a>, detail: &'a RunDetail, version: u64) -> Self {
        let now = present::run_now(&context.whole, detail);
        let findings = detail.run.findings.iter();
        let view = |finding| FindingView::new(&context.whole, finding, Within::Run(now));
        let source = source_of(context, detail);
        let follows_clock =
            detail.as_of.is_none() && source.is_none_or(|source| source.as_of.is_none());
        Self {
            context,
            detail,
            version,
            run: &detail.run,
            findings: findings.map(view).collect(),
            worst_findings: detail.run.worst_findings(),
            now: if follows_clock {
                coarse_now(detail, now)
            } else {
                now
            },
        }
    }
}

/// The machine that a run is on. An archived one is on none.
pub(super) fn source_of<'a>(
    context: &'a Context<'_>,
    detail: &RunDetail,
) -> Option<&'a SourceInfo> {
    let run = &detail.run.summary;
    context
        .whole
        .machines()
        .find(|source| source.machine == run.machine && !run.archived)
}

impl<'a> Deref for RunContext<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Self::Target {
        self.context
    }
}

/// The clock in steps too small to see on a timeline of the run. With the exact time, every bar
/// would shift by a hair at each heartbeat, and all would be sent again.
fn coarse_now(detail: &RunDetail, now: Timestamp) -> Timestamp {
    let elapsed = detail
        .run
        .summary
        .started_at
        .map_or(0, |start| (now - start).num_seconds());
    let step = 1 << (elapsed / 200).clamp(8, 256).ilog2();
    let stepped = DateTime::from_timestamp(now.timestamp() / step * step, 0).unwrap_or(now);
    let attempts = detail.run.tasks.iter().flat_map(|task| &task.attempts);
    let events = attempts.flat_map(|attempt| [attempt.dispatched_at, attempt.ended_at]);
    let questions = detail
        .questions
        .iter()
        .flat_map(|question| [question.asked_at, question.answered_at]);
    events
        .chain(questions)
        .flatten()
        .filter(|at| *at <= now)
        .fold(stepped, Ord::max)
}
