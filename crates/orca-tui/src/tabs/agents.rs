//! What each agent of a run, and each kind of agent, did.

use orca_model::{AgentStatistics, Run, RunDetail, Statistics, Tally};

use super::{Context, phrases};
use crate::document::{Document, Page, Target};
use crate::text::{self, Spans, count, dotted, muted, plain, spaces, span};
use crate::theme::STRONG;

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
    agents.sort_by_cached_key(|it| cast.iter().position(|agent| agent.name == it.agent.name));

    doc.add("agents", |page| heading(page, "Agent"));
    for statistics in agents {
        doc.add(statistics.agent.name.clone(), move |page| {
            agent(page, cx, &detail.run, &statistics);
        });
    }
    if let Some(tally) = no_agent {
        doc.add("no agent", move |page| {
            page.spread(vec![muted("no agent")], numbers(page, &tally));
            counted_apart(page, &tally);
        });
    }
    doc.add("kinds", move |page| {
        page.blank();
        heading(page, "Kind and requested model");
        for kind in &kinds {
            let program = Some(phrases::program(&kind.kind, &kind.requested_model));
            let program = program.filter(|it| !it.is_empty());
            let name = plain(program.as_deref().unwrap_or("not recorded"));
            let agents = muted(format!("  {}", count(kind.agents, "agent")));
            page.spread(vec![name, agents], numbers(page, &kind.tally));
            counted_apart(page, &kind.tally);
        }
        page.blank();
        page.note(&format!("Time is {}.", Tally::TIME_CAPTION));
        page.note(&format!("{}.", Tally::FAILURES_CAPTION));
    });
}

fn heading(page: &mut Page, title: &str) {
    let titles = ["tasks", "done", "retry", "fail", "asks", "time"].map(str::to_owned);
    page.spread(
        vec![span(title, STRONG)],
        vec![muted(columns(page, titles))],
    );
}

fn numbers(page: &Page, tally: &Tally) -> Spans {
    let number = |number: usize| number.to_string();
    vec![plain(columns(
        page,
        [
            number(tally.tasks),
            number(tally.completed),
            number(tally.retries),
            number(tally.failures),
            number(tally.questions),
            tally.time_label().unwrap_or_else(|| "-".to_owned()),
        ],
    ))]
}

/// The ends that are no failure of the agent's. They are rare, and there is no room for columns.
fn counted_apart(page: &mut Page, tally: &Tally) {
    if let Some(words) = tally.apart_label() {
        page.indented(6, |page| page.note(&words));
    }
}

fn columns(page: &Page, [tasks, done, retries, failures, asks, time]: [String; 6]) -> String {
    let done = if page.width() < 70 {
        String::new()
    } else {
        format!("{done:>5}")
    };
    format!("{tasks:>6}{done}{retries:>6}{failures:>5}{asks:>5}  {time:<14}")
}

fn agent(page: &mut Page, cx: Context<'_>, run: &Run, statistics: &AgentStatistics) {
    let AgentStatistics { agent, tally, .. } = statistics;
    let mut name = text::fit(phrases::agent(agent), 14);
    let program = phrases::program(&agent.kind, &agent.requested_model);
    let roomy = page.width() >= 70;
    name.extend(
        roomy
            .then(|| [spaces(1), muted(&program)])
            .into_iter()
            .flatten(),
    );
    let target = Target::PickAgent(run.summary.id.clone(), agent.name.clone());
    page.link(target, |page| page.spread(name, numbers(page, tally)));

    let task = run.task(&agent.task_id).map(|task| task.title.clone());
    let seen = agent.observed.filter(|_| agent.active);
    let words = dotted([
        (!roomy).then_some(program),
        task,
        agent
            .started_by
            .as_ref()
            .map(|name| format!("started by {name}")),
        seen.map(|seen| format!("seen {} ({})", cx.clock.ago(seen.at), seen.source)),
        agent
            .live
            .as_ref()
            .map(|live| phrases::live(live, cx.clock)),
    ]);
    page.indented(6, |page| page.note(&words));
    counted_apart(page, tally);
}
