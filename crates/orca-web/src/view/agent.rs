//! What an agent is doing, how full its context is and what it has cost.

use std::hash::Hash;

use maud::{Markup, html};
use orca_model::present::{self, AgentRow, Label, count};
use orca_model::{AgentStep, Usage};

use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::{blocks, time};

/// Names an agent among those of every run and machine.
pub(super) fn identity<'a>(row: &AgentRow<'a>) -> impl Hash + Copy + use<'a> {
    let in_run = row
        .run
        .map(|run| (&run.summary.id, row.worker.map(|worker| &worker.name)));
    let alone = row
        .session
        .filter(|_| in_run.is_none())
        .map(|session| &session.id);
    (in_run, alone, row.machine)
}

pub(super) fn doing(row: &AgentRow<'_>) -> Markup {
    let line = row.doing();
    let whole = row
        .no_activity_reason()
        .map_or_else(|| line.to_string(), str::to_owned);
    html! { span.doing title=(text(&whole)) { (blocks::words(&line)) } }
}

/// The model, with a mark for running subagents and one for compactions.
pub(super) fn model(row: &AgentRow<'_>) -> Markup {
    let subagents = row.activity().map_or(0, |activity| activity.subagents);
    let compactions = row.usage.map_or(0, |usage| usage.compactions as usize);
    let mark = |icon: Icon, number: usize, noun: &str| {
        let words = count(number, noun);
        html! {
            @if number > 0 { span role="img" title=(words) aria-label=(words) { (icon) (number) } }
        }
    };
    html! {
        span.model {
            span.label title=(parts::dotted([row.kind, row.model])) {
                (text(row.short_model().unwrap_or_default()))
            }
            (mark(Icon::BRANCH, subagents, "subagent"))
            (mark(Icon::COMPACT, compactions, "compaction"))
        }
    }
}

/// How full a context is, or its tokens where the window is not known.
pub(super) fn context_meter(usage: Option<&Usage>) -> Markup {
    html! {
        @match usage.and_then(present::context) {
            Some(context) => span.meter.(parts::text_tone(context.tone)) title={ "Context: " (context.description) } {
                @match context.percent {
                    Some(percent) => { (parts::gauge(percent, "context")) span { (percent) "%" } }
                    None => span { (context.text) },
                }
            },
            None => span.meter {},
        }
    }
}

/// `1.2M tokens · ~$14.20`, once they have been counted.
pub(super) fn spend(usage: Option<&Usage>) -> Markup {
    estimate(usage, present::spend)
}

/// `~$14.20`, once it has been counted.
pub(super) fn cost(usage: Option<&Usage>) -> Markup {
    estimate(usage, present::cost)
}

fn estimate(usage: Option<&Usage>, words: fn(&Usage) -> Option<String>) -> Markup {
    html! {
        @if let Some((usage, words)) = usage.zip(usage.and_then(words)) {
            @let unpriced = present::unpriced(usage).unwrap_or_default();
            @let note = format!("The cost {}. {}", present::cost_basis(usage), text(&unpriced));
            span.spend title=(note.trim_end()) { (words) }
        }
    }
}

/// An agent's steps, the newest first.
pub(super) fn steps(context: &Context<'_>, owner: impl Hash, steps: &[AgentStep]) -> Markup {
    // Each is named by its content, so that it keeps its element as others come.
    let step = |(place, step): (usize, &AgentStep)| {
        let twins = steps[..place]
            .iter()
            .rev()
            .take_while(|other| other.at == step.at)
            .count();
        let label = Label::from(step);
        context.fragment(("step", &owner, step.at, &step.text, twins), |id| html! {
            li id=(id) {
                b.(parts::text_tone(label.tone)) { (text(&label.text)) }
                (time::age(step.at))
                @if step.tool.is_some() { code { (text(&step.text)) } } @else { span { (text(&step.text)) } }
            }
        })
    };
    html! { ol.steps tabindex="0" { @for slot in steps.iter().enumerate().rev().map(step) { (slot) } } }
}
