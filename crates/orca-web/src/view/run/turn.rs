//! One thing that was said.

use maud::{Markup, html};
use orca_model::{
    Heartbeats, Outcome, Party, Question, QuestionState, Report, Side, Turn, TurnKind, excerpt,
};

use super::RunScene;
use crate::view::icon::Icon;
use crate::view::parts::{self, text};
use crate::view::time;
use crate::{address, markdown};

/// A text that would take more lines than this is folded.
const UNFOLDED_LINES: usize = 9;
const CHARACTERS_PER_LINE: usize = 50;

/// Longer lists of files and recipients are folded or counted.
const UNFOLDED_ITEMS: usize = 5;
const MAX_ITEMS: usize = 200;

pub(super) fn turn(page: &RunScene<'_>, turn: &Turn, names_task: bool) -> Markup {
    let side = if turn.side() == Side::Coordinator {
        "coordinator"
    } else {
        "agent"
    };
    let question = turn
        .question_id
        .as_ref()
        .and_then(|id| page.detail.question(id))
        .filter(|_| turn.kind != TurnKind::Answer);
    let tone = match turn.kind {
        TurnKind::Rejected => "rejected bad",
        TurnKind::Escalation => "marked warn",
        TurnKind::Dispatch => "dispatch",
        TurnKind::Heartbeats => "beats",
        _ if question.is_some_and(|question| question.blocking) => "marked warn",
        _ => "",
    };
    let task = turn
        .task_id
        .as_ref()
        .filter(|_| names_task)
        .and_then(|id| page.run.task(id));
    let task = html! {
        @if let Some(task) = task {
            a.about href=(address::select("task", &task.id)) { (text(&task.title)) }
        }
    };
    html! {
        article.turn.(side).(tone) data-turn=(address::select("turn", &turn.id)) {
            @if let Some(beats) = &turn.heartbeats {
                header { (party(&turn.from)) (heartbeats(beats)) }
            } @else {
                header {
                    (route(turn)) span.kind { (text(turn.label())) }
                    (priority(turn))
                    @if turn.unread { span.badge.warn { "unread" } }
                    @if let Some(at) = turn.at { (time::clock(at)) }
                }
                .bubble {
                    (task) (body(page, turn))
                    @if let Some(question) = question { (choices(question)) }
                }
            }
            footer { (text(&turn.caption())) }
        }
    }
}

fn party(party: &Party) -> Markup {
    match party {
        Party::Agent(name) => parts::agent_link(name),
        other => html! { b { (text(&other.to_string())) } },
    }
}

/// Who said it and, unless that is the coordinator alone, to whom.
fn route(turn: &Turn) -> Markup {
    html! {
        (party(&turn.from))
        @if !matches!(turn.to[..], [] | [Party::Coordinator]) {
            span role="img" aria-label="to" { "→" }
            @for to in turn.to.iter().take(UNFOLDED_ITEMS) { (party(to)) }
            @if turn.to.len() > UNFOLDED_ITEMS { span { "+" (turn.to.len() - UNFOLDED_ITEMS) } }
        }
    }
}

fn priority(turn: &Turn) -> Markup {
    html! {
        @if let Some(priority) = &turn.priority { span.badge.idle { (text(priority.as_str())) } }
    }
}

fn heartbeats(beats: &Heartbeats) -> Markup {
    html! {
        (Icon::PULSE)
        span {
            (parts::count(beats.count, "heartbeat"))
            @if beats.rejected > 0 { ", " (beats.rejected) " rejected" }
            @if let Some(phase) = &beats.phase { " · " (excerpt(phase, 80)) }
        }
        @if let Some(at) = beats.last_at { (time::clock(at)) }
    }
}

fn body(page: &RunScene<'_>, turn: &Turn) -> Markup {
    // The link above it already gives the title of its task.
    let task = turn.task_id.as_ref().and_then(|id| page.run.task(id));
    let subject = turn
        .subject
        .as_ref()
        .filter(|&it| task.is_none_or(|task| task.title != *it));
    html! {
        @if let Some(rejection) = &turn.rejection {
            p.refusal {
                b { "Orca rejected this, so it changed nothing. " }
                (text(&rejection.reason)) " " code { (text(&rejection.code)) }
            }
        }
        @if let Some(subject) = subject { h3 { (excerpt(subject, 500)) } }
        @match &turn.report {
            Some(it) => (report(page, it, turn.rejection.is_some())),
            None => (prose(page, &turn.text)),
        }
    }
}

/// Markdown, folded if it is long.
pub(super) fn prose(page: &RunScene<'_>, words: &str) -> Markup {
    let (shown, _) = markdown::shown(words);
    let lines: usize = shown
        .lines()
        .map(|line| line.chars().count().div_ceil(CHARACTERS_PER_LINE))
        .sum();
    html! {
        @if lines > UNFOLDED_LINES {
            .text.long { (page.site.markdown(words)) }
            button.unfold data-action="unfold" { span { "Show all" } span { "Show less" } }
        } @else if lines > 0 {
            .text { (page.site.markdown(words)) }
        }
    }
}

pub(super) fn report(page: &RunScene<'_>, report: &Report, rejected: bool) -> Markup {
    let list = |label: &str, items: &[String], item: &dyn Fn(&str) -> Markup| {
        html! {
            @if !items.is_empty() {
                details.named open[items.len() <= UNFOLDED_ITEMS] {
                    summary { (label) " (" (items.len()) ")" }
                    ul {
                        @for it in items.iter().take(MAX_ITEMS) { li { (item(it)) } }
                        @if items.len() > MAX_ITEMS {
                            li { "and " (items.len() - MAX_ITEMS) " more" }
                        }
                    }
                }
            }
        }
    };
    let code = |name: &str| html! { code { (text(name)) } };
    let link = |address: &str| {
        let safe = markdown::is_safe_link(address).then(|| text(address));
        html! { a href=[safe] target="_blank" rel="noopener noreferrer" { (text(address)) } }
    };
    html! {
        @match &report.outcome {
            Some(outcome) if rejected => span.state.idle { "claimed: " (text(outcome.as_str())) },
            Some(Outcome::Succeeded) => span.state.good { (Icon::CHECK) "succeeded" },
            Some(Outcome::Failed) => span.state.bad { (Icon::CROSS) "failed" },
            Some(other) => span.state.idle { (text(other.as_str())) },
            None => {}
        }
        (prose(page, &report.summary))
        (list("Files", &report.files, &code))
        (list("Full report", report.report_path.as_slice(), &code))
        (list("Branches", &report.branches, &code))
        (list("Links", &report.links, &link))
    }
}

fn choices(question: &Question) -> Markup {
    html! {
        p.choices {
            @for option in question.options.iter().take(MAX_ITEMS) {
                span.option.chosen[question.answer.as_ref() == Some(option)] {
                    (excerpt(option, 300))
                }
            }
            @match question.state {
                _ if question.blocking => span.state.warn { (Icon::PAUSE) "waiting for an answer" },
                QuestionState::Answered => {}
                QuestionState::Open => span.state.idle { "open, but nobody is waiting" },
                state => span.state.idle { (state.label()) },
            }
        }
    }
}
