//! The conversation in the dock: the run's, one agent's or one task's.

use maud::{Markup, html};
use orca_model::{Agent, AgentName, Thread, TurnId};

use super::{RunScene, Subject, turn};
use crate::address;
use crate::fragment::Slot;
use crate::view::icon::Icon;
use crate::view::parts::{self, text};
use crate::view::time;

/// Threads are sent in batches of this many, so a new one does not send the list of them all.
const BATCH: usize = 20;

/// At least this many threads are shown at first.
const FIRST_SHOWN: usize = 40;

/// The part of a conversation that is on the page: its newest threads.
pub(super) struct Window<'a> {
    pub(super) subject: Subject<'a>,
    threads: Vec<&'a Thread<'a>>,
    /// The first thread that is shown. It starts a batch.
    pub(super) first: usize,
}

impl<'a> Window<'a> {
    /// A window that starts at `from`, or earlier if it must to take in `turn`.
    pub(super) fn new(
        page: &'a RunScene<'a>,
        subject: Subject<'a>,
        from: Option<usize>,
        turn: Option<&TurnId>,
    ) -> Self {
        let threads = match subject {
            Subject::Run => page.threads.all(),
            Subject::Agent(agent) => page.threads.of_agent(agent),
            Subject::Task(task) => page.threads.of_task(task),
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
            subject,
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

pub(super) fn run_head(page: &RunScene<'_>) -> Markup {
    let turns = page.fragment(
        "turn count",
        |id| html! { small id=(id) { (parts::count(page.detail.turns.len(), "turn")) } },
    );
    html! { header { h2 { "Conversation" } (turns) } }
}

pub(super) fn agent_head(page: &RunScene<'_>, name: &AgentName) -> Markup {
    let head = page.fragment(("agent head", name), |id| {
        html! {
            header id=(id) {
                @if let Some(agent) = page.run.agent(name) {
                    h2 { (parts::name(name)) (parts::state(&agent.state, agent.state.label())) }
                    small {
                        @if let Some(seen) = agent.observed {
                            span title=(seen.source) { (time::age(seen.at)) " ago" }
                        }
                    }
                    (close())
                    p.about {
                        (about(agent))
                        @if let Some(starter) = &agent.started_by {
                            " · started by " (parts::agent_link(starter))
                        }
                    }
                    @if let Some(live) = &agent.live { (parts::activity(live)) }
                } @else {
                    h2 { "This run has no agent " (text(name)) }
                    (close())
                }
            }
        }
    });
    html! { (head) }
}

fn about(agent: &Agent) -> String {
    let host = agent.host.as_ref().map(ToString::to_string);
    let tasks = parts::count(agent.task_ids.len(), "task");
    parts::dotted([
        agent.kind.as_deref(),
        agent.requested_model.as_deref(),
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

pub(super) fn threads(page: &RunScene<'_>, window: &Window<'_>) -> Markup {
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
            (page.fragment(("batch", window.subject, number), |id| html! {
                div id=(id) { @for it in threads { (thread(page, it)) } }
            }))
        }
    }
}

fn thread(page: &RunScene<'_>, thread: &Thread<'_>) -> Slot {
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
