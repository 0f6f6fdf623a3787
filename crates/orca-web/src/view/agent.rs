//! What an agent is doing, how full its context is and what it has cost.

use chrono::Utc;
use maud::{Markup, html};
use orca_model::present::{self, Field, Label, Value, count};
use orca_model::{AgentKey, AgentRow, AgentState, RunId, Timestamp, Usage};

use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::time;
use crate::address;
use crate::fragment::Slot;

/// How many of an agent's latest steps are shown.
const STEPS: usize = 15;

/// Steps are read again this often even if the agent shows no sign of life, in seconds.
const STEPS_REREAD: i64 = 10;

/// Names an agent among those of every run and machine.
pub(super) fn identity<'a>(
    row: &'a AgentRow<'_>,
) -> (Option<&'a RunId>, &'a Option<AgentKey>, Option<&'a str>) {
    (row.run_id, &row.key, row.machine)
}

/// Its state as a glyph. What was last heard from a machine that is away has no colour.
pub(super) fn state(row: &AgentRow<'_>) -> Markup {
    match row.stale {
        true => parts::state_glyph(AgentState::Unknown),
        false => parts::state_glyph(row.state),
    }
}

pub(super) fn doing(row: &AgentRow<'_>) -> Markup {
    let label = present::doing(row);
    let tool = row.activity.and_then(|it| it.tool.as_deref());
    let call = tool.and_then(|tool| Some((tool, label.text.strip_prefix(tool)?)));
    html! {
        span.doing.(parts::text_tone(label.tone))
            title=(text(row.no_activity_reason.unwrap_or(&label.text))) {
            @match call {
                Some((tool, input)) => { b { (text(tool)) } code { (text(input)) } }
                None => (text(&label.text)),
            }
            @if let Some(at) = row.activity.and_then(|it| it.resets_at) {
                " until " (time::clock(at))
            }
        }
    }
}

/// The model, with a mark for running subagents and one for compactions.
pub(super) fn model(row: &AgentRow<'_>) -> Markup {
    let subagents = row.activity.map_or(0, |it| it.subagents);
    let compactions = row.usage.map_or(0, |it| it.compactions as usize);
    let mark = |icon: Icon, number: usize, noun: &str| {
        let words = count(number, noun);
        html! {
            @if number > 0 { span role="img" title=(words) aria-label=(words) { (icon) (number) } }
        }
    };
    html! {
        span.model {
            span.label title=(parts::dotted([row.kind, row.model])) {
                (text(row.model.map(present::short_model).or(row.kind).unwrap_or_default()))
            }
            (mark(Icon::BRANCH, subagents, "subagent"))
            (mark(Icon::COMPACT, compactions, "compaction"))
        }
    }
}

/// The tokens in a context, with a bar only where the window is known.
pub(super) fn context_meter(usage: Option<&Usage>) -> Markup {
    html! {
        @match usage.and_then(present::context) {
            Some(it) => span.meter.(parts::text_tone(it.tone)) title={ "Context: " (it.description) } {
                @if let Some(percent) = it.percent {
                    svg viewBox="0 0 100 1" preserveAspectRatio="none" role="img"
                        aria-label={ "context " (percent) "% full" } {
                        rect width=(percent) height="1" {}
                    }
                }
                span { (it.text) }
            },
            None => span.meter {},
        }
    }
}

/// `1.2M tokens · ~$14.20`, once they have been counted.
pub(super) fn spend(usage: Option<&Usage>) -> Markup {
    estimate(usage, usage.and_then(present::spend))
}

/// `~$14.20`, once it has been counted.
pub(super) fn cost(usage: Option<&Usage>) -> Markup {
    estimate(
        usage,
        usage.filter(|it| !it.pending).and_then(present::cost),
    )
}

fn estimate(usage: Option<&Usage>, words: Option<String>) -> Markup {
    let unpriced = usage.and_then(present::unpriced).unwrap_or_default();
    let note = format!("An estimate at list prices. {}", text(&unpriced));
    html! {
        @if let Some(words) = words { span.spend title=(note.trim_end()) { (words) } }
    }
}

/// Named values. `name` tells their ages from any others on the page.
pub(super) fn fields(context: &Context<'_>, name: &str, fields: &[Field<'_>]) -> Markup {
    let value = |field: &Field<'_>| {
        html! {
            @match &field.value {
                Value::Time(at) => (time::clock(*at)),
                Value::Seen(seen) => {
                    (time::renewed_age(context, (name, field.name), seen.at)) " ago"
                    small.caption.origin { (seen.source) }
                }
                Value::Span(span) => {
                    (time::span(span)) small.caption.origin { (span.caption()) }
                }
                Value::Agent(name) => (parts::agent_link(name)),
                Value::Task(task) => a.link href=(address::select("task", &task.id)) {
                    (text(&task.title))
                },
                other => (text(&other.to_string())),
            }
        }
    };
    html! {
        dl.fields {
            @for it in fields { dt { (it.name) } dd.(parts::text_tone(it.tone)) { (value(it)) } }
        }
    }
}

/// An agent's latest steps, the newest first. `seen_at` is its latest sign of life: reading them
/// can mean asking another machine, so that is not done at every commit.
pub(super) fn steps(context: &Context<'_>, key: &AgentKey, seen_at: Option<Timestamp>) -> Slot {
    let period = Utc::now().timestamp() / STEPS_REREAD;
    (context.fragments).add_or_reuse(("steps", key), (seen_at, period), |id| {
        let steps = context.renderer.source.steps(key, STEPS);
        html! {
            section id=(id) {
                @if !steps.as_ref().is_ok_and(Vec::is_empty) {
                    h3 { "Latest steps" small.origin { "the agent’s transcript" } }
                }
                @match &steps {
                    Ok(steps) if steps.is_empty() => {}
                    Ok(steps) => ol.steps tabindex="0" {
                        @for (position, step) in steps.iter().enumerate().rev() {
                            // Named by its content, so that it keeps its element as others come.
                            @let repeats = steps[..position].iter().filter(|it| *it == step).count();
                            @let name = ("step", key, step.at, &step.tool, &step.text, repeats);
                            @let label = Label::from(step);
                            (context.fragment(name, |id| html! {
                                li id=(id) {
                                    b.(parts::text_tone(label.tone)) { (text(&label.text)) }
                                    (time::age(step.at))
                                    @if step.tool.is_some() { code { (text(&step.text)) } }
                                    @else { span { (text(&step.text)) } }
                                }
                            }))
                        }
                    },
                    Err(error) => p.quiet { (parts::sentence(&error.to_string())) },
                }
            }
        }
    })
}
