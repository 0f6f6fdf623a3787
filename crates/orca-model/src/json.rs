//! The JSON documents that the commands print and the web server returns.
//!
//! Each has `format`, `source`, `sources` and `notices`. Within a format, fields are only ever added.
//!
//! ```no_run
//! # fn print(source: &orca_model::Source) -> serde_json::Result<()> {
//! println!("{}", serde_json::to_string(&orca_model::json::runs(&source.snapshot()))?);
//! # Ok(())
//! # }
//! ```

use std::sync::Arc;

use serde::Serialize;

use crate::data::{
    Agent, Command, Coordinator, Finding, LiveContext, Question, Run, RunDetail, RunSummary,
    Snapshot, SourceInfo, Task, TaskText, Turn, Usage, Wave,
};
use crate::id::Handle;
use crate::notice::Notice;
use crate::time::Timestamp;
use crate::views::Need;

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Document<'a, T> {
    format: u32,
    source: &'a SourceInfo,
    sources: &'a [SourceInfo],
    notices: Vec<&'a Notice>,
    #[serde(flatten)]
    body: T,
}

/// Puts the fields of any struct or map into a document.
pub fn document(snapshot: &Snapshot, body: impl Serialize) -> impl Serialize {
    with_notices(snapshot, &[], body)
}

fn with_notices<'a, T>(snapshot: &'a Snapshot, more: &'a [Notice], body: T) -> Document<'a, T> {
    let notices = snapshot.notices.iter().chain(more).collect();
    Document {
        format: FORMAT,
        source: &snapshot.source,
        sources: &snapshot.sources,
        notices,
        body,
    }
}

/// Every run, the most recently active first.
pub fn runs(snapshot: &Snapshot) -> impl Serialize {
    #[derive(Serialize)]
    struct Runs<'a> {
        runs: &'a [Arc<RunSummary>],
    }
    document(
        snapshot,
        Runs {
            runs: &snapshot.runs,
        },
    )
}

#[derive(Serialize)]
struct WholeRun<'a> {
    #[serde(flatten)]
    summary: &'a RunSummary,
    objective: Option<&'a str>,
    coordinator: Option<&'a Handle>,
    coordinator_agent: Option<&'a Coordinator>,
    usage: Option<&'a Usage>,
    project: Option<&'a str>,
    message_count: usize,
    as_of: Option<Timestamp>,
}

impl<'a> WholeRun<'a> {
    fn of(snapshot: &Snapshot, detail: &'a RunDetail) -> Self {
        Self {
            summary: &detail.run.summary,
            objective: detail.objective.as_deref(),
            coordinator: detail.run.coordinator.as_ref(),
            coordinator_agent: detail.run.coordinator_agent.as_ref(),
            usage: detail.run.usage.as_ref(),
            project: detail.run.project.as_deref(),
            message_count: detail.message_count,
            as_of: detail.as_of.or(snapshot.source.as_of),
        }
    }
}

#[derive(Serialize)]
struct WholeTask<'a> {
    #[serde(flatten)]
    task: &'a Task,
    #[serde(flatten)]
    text: Option<&'a TaskText>,
}

impl<'a> WholeTask<'a> {
    fn of(detail: &'a RunDetail, task: &'a Task) -> Self {
        Self {
            task,
            text: detail.text(&task.id),
        }
    }
}

/// One run, with everything that was said in it.
pub fn show<'a>(snapshot: &'a Snapshot, detail: &'a RunDetail) -> impl Serialize {
    #[derive(Serialize)]
    struct Show<'a> {
        run: WholeRun<'a>,
        tasks: Vec<WholeTask<'a>>,
        agents: &'a [Agent],
        waves: &'a [Wave],
        findings: &'a [Finding],
        leftover_terminals: &'a [Command],
        questions: &'a [Question],
        turns: &'a [Turn],
    }
    let run = &detail.run;
    let show = Show {
        run: WholeRun::of(snapshot, detail),
        tasks: run
            .tasks
            .iter()
            .map(|task| WholeTask::of(detail, task))
            .collect(),
        agents: &run.agents,
        waves: &run.waves,
        findings: &run.findings,
        leftover_terminals: &run.leftover_terminals,
        questions: &detail.questions,
        turns: &detail.turns,
    };
    with_notices(snapshot, &detail.notices, show)
}

/// One task of a run, with its findings, its questions and its part of the conversation.
pub fn task<'a>(snapshot: &'a Snapshot, detail: &'a RunDetail, task: &'a Task) -> impl Serialize {
    #[derive(Serialize)]
    struct OneTask<'a> {
        run: WholeRun<'a>,
        task: WholeTask<'a>,
        findings: Vec<&'a Finding>,
        questions: Vec<&'a Question>,
        turns: Vec<&'a Turn>,
    }
    let id = Some(&task.id);
    let body = OneTask {
        run: WholeRun::of(snapshot, detail),
        task: WholeTask::of(detail, task),
        findings: detail.run.findings_of(&task.id).collect(),
        questions: detail
            .questions
            .iter()
            .filter(|question| question.task_id.as_ref() == id)
            .collect(),
        turns: detail
            .turns
            .iter()
            .filter(|turn| turn.task_id.as_ref() == id)
            .collect(),
    };
    with_notices(snapshot, &detail.notices, body)
}

/// What is wrong in one run, dormant or not, or else in every run that is not dormant.
pub fn attention<'a>(snapshot: &'a Snapshot, run: Option<&'a Run>) -> impl Serialize {
    #[derive(Serialize)]
    struct Attention<'a> {
        findings: Vec<Need<'a>>,
        live: &'a LiveContext,
    }
    let findings = run.map_or_else(|| snapshot.every_need(), Run::needs);
    document(
        snapshot,
        Attention {
            findings,
            live: &snapshot.live,
        },
    )
}
