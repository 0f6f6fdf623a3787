//! Small pieces that many screens share.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use maud::{Markup, Render, html};
use orca_model::{
    Agent, AgentName, AgentState, AttemptStatus, LiveActivity, RunSummary, Severity, TaskStatus,
    excerpt, printable,
};

use super::icon::Icon;
use super::time;

/// How many colours agents take turns with.
const AGENT_COLOURS: usize = 8;

/// Names, paths and sentences that are longer than this are cut.
pub(super) const MAX_LINE_BYTES: usize = 8 * 1024;

/// A line of text from the database. Escaping makes markup harmless, and this removes what would
/// still mislead: terminal escapes, and marks that reorder the text around them.
pub(super) fn text(raw: &str) -> Cow<'_, str> {
    if raw.len() > MAX_LINE_BYTES {
        return excerpt(raw, MAX_LINE_BYTES / 4).into();
    }
    printable(raw)
}

/// `1 task`, `2 tasks`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The parts that are known, as `claude · opus`.
pub(super) fn dotted<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    parts
        .into_iter()
        .flatten()
        .map(text)
        .collect::<Vec<_>>()
        .join(" · ")
}

/// How a state looks: a class that sets its colour, and a glyph for those who cannot tell colours.
pub(super) trait Look {
    fn look(&self) -> (&'static str, Icon);

    fn tone(&self) -> &'static str {
        self.look().0
    }
}

impl Look for TaskStatus {
    fn look(&self) -> (&'static str, Icon) {
        match self {
            Self::Completed => ("good", Icon::CHECK),
            Self::Failed => ("bad", Icon::CROSS),
            Self::Blocked => ("warn", Icon::PAUSE),
            Self::Dispatched => ("busy", Icon::PLAY),
            Self::Ready => ("ready", Icon::RING),
            Self::Pending => ("idle", Icon::DOTTED),
            _ => ("idle", Icon::HELP),
        }
    }
}

impl Look for AttemptStatus {
    fn look(&self) -> (&'static str, Icon) {
        match self {
            Self::Completed => ("good", Icon::CHECK),
            _ if self.is_failure() => ("bad", Icon::CROSS),
            _ if self.is_active() => ("busy", Icon::PLAY),
            _ => ("idle", Icon::HELP),
        }
    }
}

impl Look for AgentState {
    fn look(&self) -> (&'static str, Icon) {
        match self {
            Self::Working => ("busy", Icon::PLAY),
            Self::Waiting => ("warn", Icon::PAUSE),
            Self::Quiet => ("idle", Icon::DOTTED),
            Self::Failed => ("bad", Icon::CROSS),
            Self::Done => ("good", Icon::CHECK),
            _ => ("idle", Icon::HELP),
        }
    }
}

impl Look for Severity {
    fn look(&self) -> (&'static str, Icon) {
        (
            if *self == Self::Blocked {
                "bad"
            } else {
                "warn"
            },
            Icon::ALERT,
        )
    }
}

/// A state as its glyph and its word.
pub(super) fn state(state: &impl Look, label: &str) -> Markup {
    let (tone, icon) = state.look();
    html! { span.state.(tone) { (icon) (text(label)) } }
}

pub(super) fn status(status: &TaskStatus) -> Markup {
    state(status, status.label())
}

/// The class that gives an agent its colour.
pub(super) fn colour(name: &AgentName) -> String {
    let number: usize = name.trim_start_matches('A').parse().unwrap_or(0);
    format!("c{}", number % AGENT_COLOURS)
}

/// An agent's name in its colour.
pub(super) fn name(name: &AgentName) -> Markup {
    html! { span.name.(colour(name)) { (name) } }
}

/// An agent's name, which selects it.
pub(super) fn agent_link(agent: &AgentName) -> Markup {
    html! { a.name.(colour(agent)) href=(crate::address::select("agent", agent)) { (agent) } }
}

/// `claude · opus`.
pub(super) fn kind_and_model(agent: &Agent) -> String {
    dotted([agent.kind.as_deref(), agent.requested_model.as_deref()])
}

/// What Orca's CLI says an agent is doing.
pub(super) fn activity(live: &LiveActivity) -> Markup {
    html! {
        span.activity.warn[live.needs_person] title="Live, from Orca’s command line" {
            span {
                (Icon::PULSE)
                (dotted([live.state.as_deref(), live.branch.as_deref()]))
                @if let Some(since) = live.since { " · " (time::age(since)) }
            }
            @if let Some(worktree) = &live.worktree { span.path { (text(worktree)) } }
            @if let Some(tool) = &live.tool_name {
                code {
                    b { (text(tool)) } " " (text(live.tool_input.as_deref().unwrap_or_default()))
                }
            }
        }
    }
}

/// A bar with a share for each status, and `25/40`.
pub(super) fn progress(run: &RunSummary) -> Markup {
    let shares = run.status_counts.iter().scan(0, |start, (status, &count)| {
        *start += count;
        Some((status, *start - count, count))
    });
    let words = run
        .status_counts
        .iter()
        .map(|(status, count)| format!("{count} {}", text(status.label())));
    html! {
        @if run.task_count == 0 {
            span.progress { "no tasks" }
        } @else {
            span.progress title=(words.collect::<Vec<_>>().join(", ")) {
                svg viewBox={ "0 0 " (run.task_count) " 1" } preserveAspectRatio="none"
                    aria-hidden="true" {
                    @for (status, start, count) in shares {
                        rect.(status.tone()) x=(start) width=(count) height="1" {}
                    }
                }
                (run.count(&TaskStatus::Completed)) "/" (run.task_count)
            }
        }
    }
}

/// How much in a run needs a person. It is nothing if nothing does.
pub(super) fn attention(severity: Option<Severity>, count: usize) -> Markup {
    html! {
        @if let Some(severity) = severity {
            span.count.(severity.tone())
                title={ (count) @if count == 1 { " needs you" } @else { " need you" } } {
                (Icon::ALERT) (count)
            }
        }
    }
}

/// A button that copies `line`. A line that had to be cut gets none, as it would do something else.
pub(super) fn copy(line: &str, label: &str) -> Markup {
    let label = text(label);
    html! {
        @if line.len() <= MAX_LINE_BYTES {
            button.tool data-action="copy" data-text=(text(line)) title=(label) aria-label=(label) {
                (Icon::COPY)
            }
        }
    }
}

/// An id, ready to be copied.
pub(super) fn id(id: &str) -> Markup {
    html! { span.id { code { (text(id)) } (copy(id, "Copy the id")) } }
}

/// A command, ready to be copied.
pub(super) fn command(line: &str) -> Markup {
    html! { .command { code { (text(line)) } (copy(line, "Copy the command")) } }
}

/// A button that is only a glyph. Pressing `key` presses it.
pub(super) fn tool(action: &str, icon: Icon, label: &str, key: Option<&str>) -> Markup {
    html! {
        button.tool data-action=(action) data-key=[key] title=(label) aria-label=(label) { (icon) }
    }
}

/// Says that there is nothing here, and what to do next.
pub(super) fn empty(title: &str, advice: impl Render) -> Markup {
    html! { .empty { h2 { (title) } (advice) } }
}

/// Links to the pages before and after one. It is nothing if there is only that one.
pub(super) fn pager(page: usize, pages: usize, link: impl Fn(NonZeroUsize) -> String) -> Markup {
    let previous = NonZeroUsize::new(page.saturating_sub(1).min(pages));
    let next = NonZeroUsize::new(page.saturating_add(1)).filter(|_| page < pages);
    html! {
        @if pages > 1 || page > 1 {
            nav.pager aria-label="Pages" {
                a.button href=[previous.map(&link)] rel="prev" { "Previous" }
                span { "Page " (page) " of " (pages) }
                a.button href=[next.map(&link)] rel="next" { "Next" }
            }
        }
    }
}
