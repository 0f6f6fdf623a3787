//! What each agent of a run, and each kind of agent, did.

use orca_model::present::{self, AgentStatistics, AttemptCounts, Statistics, count, dotted};
use orca_model::{Run, RunDetail};

use super::context::Context;
use crate::document::{Document, PassageWriter, Target};
use crate::text::{self, Spans, muted, plain, spaces, span};
use crate::theme::{self, STRONG};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, detail: &'a RunDetail) {
    let Statistics {
        mut agents,
        kinds,
        no_agent,
        ..
    } = Statistics::new(detail, cx.clock.now);
    if kinds.is_empty() {
        return doc.note("No agent has been given a task in this run.");
    }
    let cast = detail.run.cast();
    agents.sort_by_cached_key(|row| cast.iter().position(|agent| agent.name == row.agent.name));

    doc.add("agents", |out| heading(out, "Agent"));
    for statistics in agents {
        doc.add(statistics.agent.name.clone(), move |out| {
            agent(out, cx, &detail.run, &statistics);
        });
    }
    if let Some(counts) = no_agent {
        doc.add("no agent", move |out| {
            out.spread(vec![muted("no agent")], numbers(out, &counts));
            counted_apart(out, &counts);
        });
    }
    doc.add("kinds", move |out| {
        out.blank();
        heading(out, "Kind and requested model");
        for kind in &kinds {
            let program = Some(dotted([kind.kind.as_ref(), kind.requested_model.as_ref()]));
            let program = program.filter(|program| !program.is_empty());
            let name = plain(program.as_deref().unwrap_or("not recorded"));
            let agents = muted(format!("  {}", count(kind.agents, "agent")));
            out.spread(vec![name, agents], numbers(out, &kind.counts));
            counted_apart(out, &kind.counts);
        }
        out.blank();
        out.note(&format!("Time is {}.", AttemptCounts::TIME_CAPTION));
        out.note(&format!("{}.", AttemptCounts::FAILURES_CAPTION));
    });
}

fn heading(out: &mut PassageWriter, title: &str) {
    let titles = ["tasks", "done", "retry", "fail", "asks", "time"].map(str::to_owned);
    out.spread(vec![span(title, STRONG)], vec![muted(columns(out, titles))]);
}

fn numbers(out: &PassageWriter, counts: &AttemptCounts) -> Spans {
    let cells = [
        counts.tasks.to_string(),
        counts.completed.to_string(),
        counts.retries.to_string(),
        counts.failures.to_string(),
        counts.questions.to_string(),
        counts.time_label().unwrap_or_else(|| "-".to_owned()),
    ];
    vec![plain(columns(out, cells))]
}

/// The ends that are no failure of the agent's. They are rare, and there is no room for columns.
fn counted_apart(out: &mut PassageWriter, counts: &AttemptCounts) {
    if let Some(words) = counts.apart_label() {
        out.indented(6, |out| out.note(&words));
    }
}

fn columns(
    out: &PassageWriter,
    [tasks, done, retries, failures, asks, time]: [String; 6],
) -> String {
    let done = if out.width() < 70 {
        String::new()
    } else {
        format!("{done:>5}")
    };
    format!("{tasks:>6}{done}{retries:>6}{failures:>5}{asks:>5}  {time:<14}")
}

fn agent(out: &mut PassageWriter, cx: Context<'_>, run: &Run, statistics: &AgentStatistics) {
    let AgentStatistics { agent, counts, .. } = statistics;
    let (glyph, style) = theme::agent(agent.state);
    let name = plain(format!(" {:<3} ", agent.name));
    let state = span(agent.state.label(), style);
    let mut name = text::fit(vec![span(glyph, style), name, state], 14);
    let program = dotted([agent.kind.as_ref(), agent.requested_model.as_ref()]);
    let roomy = out.width() >= 70;
    if roomy {
        name.extend([spaces(1), muted(&program)]);
    }
    let target = Target::PickAgent(run.summary.id.clone(), agent.name.clone());
    out.link(target, |out| out.spread(name, numbers(out, counts)));

    let task = run.task(&agent.task_id).map(|task| task.title.clone());
    let seen = agent.observed.filter(|_| agent.active);
    let (activity, usage) = (agent.participation.activity(), agent.usage.as_ref());
    let (context, starter) = (usage.and_then(present::context), agent.started_by.as_ref());
    let words = dotted([
        (!roomy).then_some(program),
        task,
        activity.map(|activity| cx.clock.words(&present::doing(activity, true))),
        context.map(|context| format!("context {}", context.text)),
        usage.and_then(present::spend),
        starter.map(|name| format!("started by {name}")),
        seen.map(|seen| format!("seen {}", cx.clock.ago(seen.at))),
        seen.filter(|_| cx.tab_state.show_sources)
            .map(|seen| seen.source.to_owned()),
    ]);
    out.indented(6, |out| out.note(&words));
    counted_apart(out, counts);
}
