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

mod agents;

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use self::agents::agent;
pub use self::agents::{need, needs, session};
use crate::alerts::Verdict;
use crate::data::order::Order;
use crate::data::{
    Command, Finding, Handle, Notice, Question, Run, RunDetail, RunId, RunSummary, Session,
    Snapshot, SourceInfo, Task, TaskText, Timestamp, Turn, Usage, Wave,
};
use crate::present::{AttemptCounts, KindStatistics, Overview, Peek, Statistics};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Document<'a, T> {
    format: u32,
    source: Option<&'a SourceInfo>,
    sources: Vec<&'a SourceInfo>,
    notices: Vec<&'a Notice>,
    #[serde(flatten)]
    body: T,
}

/// Puts the fields of any struct or map into a document.
pub fn document(snapshot: &Snapshot, body: impl Serialize) -> impl Serialize {
    with_notices(snapshot, &[], body)
}

/// The same, for a command that opens no source.
pub fn without_source(body: impl Serialize) -> impl Serialize {
    Document {
        format: FORMAT,
        source: None,
        sources: Vec::new(),
        notices: Vec::new(),
        body,
    }
}

/// A body with one field. Unlike one made by `json!`, it keeps the order of the value's own.
pub fn field(name: &'static str, value: impl Serialize) -> impl Serialize {
    struct OneField<T>(&'static str, T);
    impl<T: Serialize> Serialize for OneField<T> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.collect_map([(self.0, &self.1)])
        }
    }
    OneField(name, value)
}

fn with_notices<'a, T>(snapshot: &'a Snapshot, more: &'a [Notice], body: T) -> Document<'a, T> {
    let notices = snapshot.notices.iter().chain(more).collect();
    // Someone who only views other machines has no Orca here, and means one of those by `source`.
    let mut sources = Vec::from_iter(&snapshot.sources);
    sources.order_by(|source| source.path.is_none() && source.machine.is_none());
    Document {
        format: FORMAT,
        source: sources.first().copied(),
        sources,
        notices,
        body,
    }
}

/// Every run, the most recently active first.
pub fn runs(snapshot: &Snapshot) -> impl Serialize {
    document(snapshot, field("runs", &snapshot.runs))
}

#[derive(Serialize)]
struct WholeRun<'a> {
    #[serde(flatten)]
    summary: &'a RunSummary,
    objective: Option<&'a str>,
    coordinator: Option<&'a Handle>,
    coordinator_agent: Option<Value>,
    usage: Option<&'a Usage>,
    project: Option<&'a str>,
    message_count: usize,
    as_of: Option<Timestamp>,
}

impl<'a> WholeRun<'a> {
    fn of(snapshot: &Snapshot, detail: &'a RunDetail) -> Self {
        let run = &*detail.run;
        Self {
            summary: &run.summary,
            objective: detail.objective.as_deref(),
            coordinator: run.coordinator.as_ref(),
            coordinator_agent: run.coordinator_agent.as_deref().map(agents::coordinator),
            usage: run.usage.as_ref(),
            project: run.project.as_deref(),
            message_count: detail.message_count,
            as_of: detail.as_of.or(snapshot.source().as_of),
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
    struct Show<'a, A> {
        run: WholeRun<'a>,
        tasks: Vec<WholeTask<'a>>,
        agents: Vec<A>,
        waves: &'a [Wave],
        findings: &'a [Finding],
        leftover_terminals: &'a [Command],
        questions: &'a [Question],
        turns: &'a [Arc<Turn>],
    }
    let run = &detail.run;
    let show = Show {
        run: WholeRun::of(snapshot, detail),
        tasks: run
            .tasks
            .iter()
            .map(|task| WholeTask::of(detail, task))
            .collect(),
        agents: run.agents.iter().map(agent).collect(),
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
        turns: Vec<&'a Arc<Turn>>,
    }
    let id = Some(&task.id);
    let (questions, turns) = (detail.questions.iter(), detail.turns.iter());
    let body = OneTask {
        run: WholeRun::of(snapshot, detail),
        task: WholeTask::of(detail, task),
        findings: detail.run.findings_of(&task.id).collect(),
        questions: Vec::from_iter(questions.filter(|asked| asked.task_id.as_ref() == id)),
        turns: Vec::from_iter(turns.filter(|turn| turn.task_id.as_ref() == id)),
    };
    with_notices(snapshot, &detail.notices, body)
}

/// What is wrong in one run, dormant or not, or else in every run that is not dormant.
pub fn attention<'a>(snapshot: &'a Snapshot, run: Option<&'a Run>) -> impl Serialize {
    #[derive(Serialize)]
    struct Attention<F> {
        findings: Vec<F>,
        live: Value,
    }
    let findings = run.map_or_else(|| snapshot.findings(), |run| run.findings.iter().collect());
    let projects = Overview::new(snapshot).projects;
    let unmanaged = agents::in_no_run(projects.iter().flat_map(|project| &project.others));
    let body = Attention {
        findings: needs(snapshot, &findings),
        live: json!({ "status": snapshot.live.status, "reason": snapshot.live.reason, "unmanaged": unmanaged }),
    };
    document(snapshot, body)
}

/// Who works, who waits and what finished lately.
pub fn status<'a>(overview: &Overview<'a>) -> impl Serialize + use<'a> {
    let snapshot = overview.snapshot;
    let body = json!({
    "totals": overview.totals,
    "findings": needs(snapshot, &overview.needs),
    "just_asked": needs(snapshot, &overview.just_asked),
    "snoozed": needs(snapshot, &overview.snoozed),
    "warnings": needs(snapshot, &overview.warnings),
    "limits": snapshot.limits,
    "projects": Vec::from_iter(overview.projects.iter().map(agents::project)),
    "since": overview.since,
    "finished": overview.finished,
    "finished_sessions": Vec::from_iter(overview.finished_agents.iter().map(agents::finished)),
    });
    document(snapshot, body)
}

/// A list of agents.
pub fn sessions<'a>(snapshot: &'a Snapshot, sessions: &[Arc<Session>]) -> impl Serialize + use<'a> {
    let sessions: Vec<_> = sessions.iter().map(|one| session(one)).collect();
    document(snapshot, json!({ "sessions": sessions }))
}

/// What each agent and each kind of agent did.
pub fn statistics<'a>(
    snapshot: &'a Snapshot,
    statistics: &'a Statistics,
) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct WithStatistics<'a, A> {
        #[serde(flatten)]
        agent: A,
        run_id: &'a RunId,
        machine: Option<&'a str>,
        tally: &'a AttemptCounts,
    }
    #[derive(Serialize)]
    struct Body<'a, A> {
        agents: Vec<WithStatistics<'a, A>>,
        kinds: &'a [KindStatistics],
        no_agent: &'a Option<AttemptCounts>,
    }
    let agents = statistics.agents.iter().map(|counted| WithStatistics {
        agent: agent(&counted.agent),
        run_id: &counted.run_id,
        machine: counted.run_id.machine(),
        tally: &counted.counts,
    });
    let body = Body {
        agents: agents.collect(),
        kinds: &statistics.kinds,
        no_agent: &statistics.no_agent,
    };
    document(snapshot, body)
}

/// One agent with its last steps.
pub fn peek<'a>(snapshot: &'a Snapshot, peek: &Peek) -> impl Serialize + use<'a> {
    let detail = peek.detail.as_ref();
    let body = json!({
    "run_id": peek.run_id,
    "task_id": peek.task_id,
    "title": peek.title,
    "activity": peek.agent.activity(),
    "no_activity_reason": peek.agent.no_activity_reason(),
    "usage": peek.agent.usage,
    "session": detail.map(|detail| session(&detail.session)),
    "asked": detail.map(|detail| &detail.asked),
    "message": detail.map(|detail| &detail.message),
    "subagents": detail.map_or(&[][..], |detail| &detail.subagents),
    "steps": peek.steps(),
    });
    document(snapshot, body)
}

/// How a wait ended.
pub fn wait<'a>(snapshot: &'a Snapshot, verdict: &Verdict<'_>) -> impl Serialize + use<'a> {
    let body = json!({
    "outcome": verdict.outcome,
    "run": verdict.run,
    "session": verdict.session.as_deref().map(session),
    "findings": needs(snapshot, &verdict.findings),
    });
    document(snapshot, body)
}
