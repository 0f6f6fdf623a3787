//! The conversation in the dock: the run's, one agent's or one task's.

use maud::{Markup, html};
use orca_model::present::{AgentRow, Link, Thread, ThreadIndex, count};
use orca_model::{Agent, AgentName, TaskId, TurnId};

use super::context::RunContext;
use super::turn;
use crate::address;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, text};
use crate::view::{agent, blocks, time};

/// Threads are sent in batches of this many, so a new one does not send the list of them all.
const BATCH: usize = 20;

/// At least this many threads are shown at first.
const FIRST_SHOWN: usize = 40;

/// What the dock is about.
#[derive(Clone, Copy, Hash)]
pub(super) enum Selection<'a> {
    Run,
    Agent(&'a AgentName),
    Task(&'a TaskId),
}

impl Selection<'_> {
    /// What the script calls the dock that shows this, from this thread on.
    pub(super) fn name(self, from: Option<usize>) -> String {
        let selected = match self {
            Self::Run => None,
            Self::Agent(agent) => Some(("agent", agent.to_string())),
            Self::Task(task) => Some(("task", task.to_string())),
        };
        let from = from.map(|from| ("from", from.to_string()));
        let pairs: Vec<_> = selected.into_iter().chain(from).collect();
        format!("dock?{}", address::query(pairs))
    }
}

/// The part of a conversation that is on the page: its newest threads.
pub(super) struct Window<'a> {
    pub(super) selection: Selection<'a>,
    threads: Vec<&'a Thread<'a>>,
    /// The first thread that is shown. It starts a batch.
    pub(super) first: usize,
}

impl<'a> Window<'a> {
    /// A window that starts at `from`, or earlier if it must to take in `turn`.
    pub(super) fn new(
        index: &'a ThreadIndex<'a>,
        selection: Selection<'a>,
        from: Option<usize>,
        turn: Option<&TurnId>,
    ) -> Self {
        let threads = match selection {
            Selection::Run => index.all(),
            Selection::Agent(agent) => index.of_agent(agent),
            Selection::Task(task) => index.of_task(task),
        };
        let wanted = turn.and_then(|id| {
            threads
                .iter()
                .position(|thread| thread.turns().any(|turn| turn.id == *id))
        });
        let first = from
            .into_iter()
            .chain(wanted)
            .fold(threads.len().saturating_sub(FIRST_SHOWN), Ord::min);
        Self {
            selection,
            threads,
            first: first - first % BATCH,
        }
    }

    /// Where a window of twice the size starts, unless this one shows everything.
    pub(super) fn earlier(&self) -> Option<usize> {
        let first = self.first.saturating_sub(self.threads.len() - self.first);
        (self.first > 0).then_some(first - first % BATCH)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }
}

pub(super) fn run_head(page: &RunContext<'_>) -> Markup {
    let turns = page.fragment(
        "turn count",
        |id| html! { small id=(id) { (count(page.detail.turns.len(), "turn")) } },
    );
    html! { header { h2 { "Conversation" } (turns) (sources_switch()) } }
}

/// Shows or hides the captions that name the columns that everything was read from.
pub(super) fn sources_switch() -> Markup {
    parts::tool(
        "sources",
        Icon::DATABASE,
        "Show where everything was read from",
        Some("s"),
    )
}

pub(super) fn agent_head(page: &RunContext<'_>, name: &AgentName) -> Markup {
    let head = page.fragment(("agent head", name), |id| {
        html! {
            header id=(id) {
                @if let Some(agent) = page.run.agent(name) {
                    h2 { (parts::name(name)) (parts::state(agent.state)) }
                    small {
                        @if let Some(seen) = agent.observed {
                            span title=(seen.source) { (time::age(seen.at)) " ago" }
                        }
                    }
                    (sources_switch()) (close())
                    p.about {
                        (about(agent))
                        @if let Some(starter) = &agent.started_by {
                            " · started by " (parts::agent_link(starter))
                        }
                        @if let Some(href) = own_page(page, agent) {
                            " · " a href=(href) { "its page" }
                        }
                    }
                    @let row = AgentRow::worker(&page.whole, page.run, agent);
                    @if row.activity().is_some() || row.usage.is_some() {
                        p.figures {
                            @if agent.active { (agent::doing(&row)) }
                            (agent::context_meter(row.usage)) (agent::cost(row.usage))
                        }
                    }
                } @else {
                    h2 { "This run has no agent " (text(name)) }
                    (close())
                }
            }
        }
    });
    html! { (head) }
}

fn own_page(page: &RunContext<'_>, agent: &Agent) -> Option<String> {
    let id = agent.participation.session_id.as_ref()?;
    blocks::href(page, &Link::Session(id.on(page.run.summary.id.machine())))
}

fn about(agent: &Agent) -> String {
    let host = agent.host.as_ref().map(ToString::to_string);
    let tasks = count(agent.task_ids.len(), "task");
    parts::dotted([
        agent.kind.as_deref(),
        agent.model(),
        host.as_deref(),
        agent.worktree.as_ref().map(|worktree| &*worktree.name),
        Some(&tasks),
    ])
}

fn close() -> Markup {
    html! {
        a.tool href=(address::select("agent", "")) data-key="Escape" title="Show all agents"
            aria-label="Show all agents" {
            (Icon::CROSS)
        }
    }
}

pub(super) fn threads(page: &RunContext<'_>, window: &Window<'_>) -> Markup {
    let batches = window
        .threads
        .chunks(BATCH)
        .enumerate()
        .skip(window.first / BATCH);
    html! {
        @if window.is_empty() {
            (parts::empty("Nothing said yet", "Questions and reports appear here as they come."))
        }
        @if let Some(from) = window.earlier() {
            a.button.earlier href=(address::select("from", &from.to_string())) {
                "Show earlier (" (window.first) ")"
            }
        }
        @for (number, threads) in batches {
            (page.fragment(("batch", window.selection, number), |id| html! {
                div id=(id) { @for one in threads { (thread(page, one)) } }
            }))
        }
    }
}

fn thread(page: &RunContext<'_>, thread: &Thread<'_>) -> Slot {
    let is_exchange = !thread.replies.is_empty() || thread.turn.reply_to.is_some();
    page.fragment(("thread", &thread.turn.id), |id| {
        html! {
            .thread.answered[is_exchange] id=(id) {
                (turn::turn(page, thread.turn, true))
                @for reply in &thread.replies {
                    (turn::turn(page, reply, reply.task_id != thread.turn.task_id))
                }
            }
        }
    })
}
