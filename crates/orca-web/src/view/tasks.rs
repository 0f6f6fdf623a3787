//! The table of tasks across all runs.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use maud::{Markup, html};
use orca_model::present::{Filter, TaskSort, TaskTable, TaskTableRow, count};
use orca_model::{Error, TaskStatus, excerpt};

use super::content::Content;
use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::time;
use crate::address::{self, TasksQuery};
use crate::fragment::Slot;

const PAGE_SIZE: NonZeroUsize = NonZeroUsize::new(50).unwrap();

const MAX_NAMESAKES: usize = 8;

const COLUMNS: [(TaskSort, &str); 10] = [
    (TaskSort::Title, "Task"),
    (TaskSort::Status, "Status"),
    (TaskSort::Run, "Run"),
    (TaskSort::Agent, "Agent"),
    (TaskSort::Attempts, "Attempts"),
    (TaskSort::Failures, "Failures"),
    (TaskSort::Duration, "Time"),
    (TaskSort::Created, "Created"),
    (TaskSort::Dispatched, "Dispatched"),
    (TaskSort::Finished, "Finished"),
];

pub(super) fn page(
    context: &Context<'_>,
    query: &TasksQuery,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    let runs = context.all_runs(memory)?;
    let table = TaskTable::new(&runs, &filter(query), context.snapshot.now())
        .sorted(query.column(), query.reverse)
        .page_or_last(query.page.unwrap_or(NonZeroUsize::MIN), PAGE_SIZE);
    let link = |page| {
        TasksQuery {
            page: Some(page),
            ..query.clone()
        }
        .link()
    };
    let main = context.fragment("tasks", |id| {
        html! {
            .sheet.full id=(id) {
                header { h1 { "Tasks" } p.quiet { (count(table.total, "task")) } }
                (form(context, query))
                (namesakes(query, &table))
                @if table.rows.is_empty() {
                    @let everything = html! { p { a href="/tasks" { "Show every task" } } };
                    (parts::empty("No tasks here", everything))
                } @else {
                    .card.table {
                        table {
                            thead {
                                tr {
                                    @for (column, label) in COLUMNS {
                                        (heading(query, column, label))
                                    }
                                }
                            }
                            tbody { @for task in &table.rows { (row(context, query, task)) } }
                        }
                    }
                }
                (parts::pager(table.page, table.pages, link))
            }
        }
    });
    Ok(Content::new("Tasks", main))
}

fn filter(query: &TasksQuery) -> Filter {
    let mut filter = Filter::default().pattern(&query.pattern);
    if !query.status.is_empty() {
        filter = filter.status(&query.status);
    }
    if !query.agent.trim().is_empty() {
        filter = filter.agent(query.agent.trim());
    }
    if query.needs_me {
        filter.needs_me()
    } else {
        filter
    }
}

fn form(context: &Context<'_>, query: &TasksQuery) -> Slot {
    let asked = (!query.status.is_empty()).then(|| TaskStatus::from(query.status.as_str()));
    let in_use = context
        .whole
        .runs
        .iter()
        .flat_map(|run| run.status_counts.keys());
    let statuses: BTreeSet<_> = in_use.chain(&asked).collect();
    context.fragment("filters", |id| {
        html! {
            form.filters id=(id) action="/tasks" {
                input type="search" name="pattern" value=(text(&query.pattern)) autocomplete="off"
                    placeholder="Text, or a glob over run/task"
                        aria-label="Text, or a glob over run/task";
                select name="status" aria-label="Status" {
                    option value="" { "Any status" }
                    @for status in statuses {
                        option value=(text(status.as_str()))
                            selected[Some(status) == asked.as_ref()] {
                            (text(status.label()))
                        }
                    }
                }
                input type="search" name="agent" value=(text(&query.agent)) autocomplete="off"
                    placeholder="Agent: A3, codex, opus" aria-label="Agent name, kind or model";
                label {
                    input type="checkbox" name="needs_me" value="true" checked[query.needs_me];
                    "Needs me"
                }
                button.button { "Filter" }
            }
        }
    })
}

/// Every run has an `A1`, so a bare name offers each of them.
fn namesakes(query: &TasksQuery, table: &TaskTable<'_>) -> Markup {
    html! {
        @if !table.same_name_agents.is_empty() {
            p.namesakes {
                "Several runs have an agent of this name. Show only that of:"
                @for choice in table.same_name_agents.iter().take(MAX_NAMESAKES) {
                    " " a href=(query.of_agent(&choice.filter)) { (excerpt(choice.run_label, 40)) }
                }
                @if table.same_name_agents.len() > MAX_NAMESAKES { " or click a name below." }
            }
        }
    }
}

fn heading(query: &TasksQuery, column: TaskSort, label: &str) -> Markup {
    let current = query.column() == column;
    let reverse = current && !query.reverse;
    let link = TasksQuery {
        sort: column.name().to_owned(),
        reverse,
        page: None,
        ..query.clone()
    }
    .link();
    let direction = if column.descends() == query.reverse {
        "ascending"
    } else {
        "descending"
    };
    html! { th aria-sort=[current.then_some(direction)] { a href=(link) { (label) } } }
}

fn row(context: &Context<'_>, query: &TasksQuery, row: &TaskTableRow<'_>) -> Slot {
    context.fragment(("task row", row.run_id, row.id), |id| {
        html! {
            tr id=(id) data-clock=[time::clock_of(context, row.run_id.machine())] {
                td.long {
                    a href=(address::task(row.run_id, row.id)) title=[row.why.map(text)] {
                        (text(row.title))
                    }
                }
                td {
                    (parts::state(row.status))
                    @if let Some(kind) = row.finding {
                        " "
                        span.state.warn role="img" title=(kind.label()) aria-label=(kind.label()) {
                            (Icon::ALERT)
                        }
                    }
                }
                td.long {
                    @if let Some(run) = context.whole.summary(row.run_id) {
                        (parts::run_marks(&context.whole, run)) " "
                    }
                    a.quiet href=(address::run(row.run_id)) { (text(row.run_label)) }
                }
                td {
                    @if let Some((agent, filter)) = row.agent.zip(row.agent_filter()) {
                        a href=(query.of_agent(&filter)) { (parts::name(agent)) } " "
                    }
                    @if let Some(note) = row.attempt_note() { (parts::badge(&note)) " " }
                    small { (parts::dotted([row.agent_kind, row.requested_model])) }
                }
                td { (row.attempt_count) }
                td { (row.failure_count) }
                td { @if let Some(span) = &row.duration { (time::span(span)) } }
                @for at in [row.created_at, row.dispatched_at, row.finished_at] {
                    td.quiet { @if let Some(at) = at { (time::age(at)) " ago" } }
                }
            }
        }
    })
}
