//! The words for what an agent is doing, how full it is and what it has cost.

use super::field::{Field, Value};
use super::label::{Label, Tone};
use crate::data::{
    Activity, ActivityState, AgentState, AgentStep, AgentStepKind, Awaited, Observation, Usage,
    WindowSource,
};
use crate::text::{count, dotted, series};
use crate::views::{AgentRole, AgentRow};

/// The state in a few words, without its tool or detail.
impl From<&Activity> for Label {
    fn from(activity: &Activity) -> Self {
        let tone = match activity.state {
            ActivityState::Tool | ActivityState::Thinking => Tone::Active,
            ActivityState::Idle => Tone::Muted,
            ActivityState::Permission | ActivityState::UsageLimit => Tone::Warning,
            ActivityState::ApiError | ActivityState::Exited => Tone::Bad,
        };
        match activity.waits_for {
            Some(Awaited::Answer) => Self::new("waits for an answer", Tone::Warning),
            Some(Awaited::Mail) => Self::new("waits for mail", Tone::Neutral),
            None => Self::new(activity.state.label(), tone),
        }
    }
}

/// What kind of step it is: the tool's name, or a word.
impl From<&AgentStep> for Label {
    fn from(step: &AgentStep) -> Self {
        match step.kind {
            AgentStepKind::Said => Self::new("said", Tone::Neutral),
            AgentStepKind::Tool => Self::new(step.tool.clone().unwrap_or_default(), Tone::Active),
            AgentStepKind::Compacted => Self::new("compacted", Tone::Muted),
            AgentStepKind::Error => Self::new("error", Tone::Bad),
        }
    }
}

/// What an agent is doing, in one line: `Bash npm test`, or `ended its turn: “All finished.”`.
/// A limit's end is in [`Activity::resets_at`], to be shown after it in local time.
pub fn activity_line(activity: &Activity) -> Label {
    let label = Label::from(activity);
    let text = match (activity.state, activity.call(), &activity.detail) {
        _ if activity.waits_for.is_some() => return label,
        (ActivityState::Tool, _, None) if activity.subagents > 0 => {
            format!("waits for {}", count(activity.subagents, "subagent"))
        }
        (ActivityState::Tool, Some(call), _) => call,
        (ActivityState::Permission, Some(call), _) => format!("asks permission: {call}"),
        (ActivityState::Idle, _, Some(words)) => format!("ended its turn: “{words}”"),
        (ActivityState::ApiError, _, Some(error)) => format!("stopped: {error}"),
        _ => return label,
    };
    Label::new(text, label.tone)
}

/// What the agent of a row is doing, from the best evidence that there is.
pub fn doing(row: &AgentRow<'_>) -> Label {
    let state = Label::from(row.state);
    let mut label = match (row.activity, row.live.and_then(|it| it.tool_name.as_ref())) {
        (Some(activity), _) => activity_line(activity),
        (None, Some(tool)) if row.state == AgentState::Working => {
            let input = row.live.and_then(|it| it.tool_input.as_deref());
            Label::new(format!("{tool} {}", input.unwrap_or_default()), state.tone)
        }
        _ if row.state == AgentState::Done && row.role != AgentRole::Worker => {
            Label::new("idle", Tone::Muted)
        }
        _ => state,
    };
    if row.stale {
        label.tone = Tone::Muted;
    } else if label.tone == Tone::Muted
        && matches!(row.state, AgentState::Quiet | AgentState::Waiting)
    {
        label.tone = Tone::Warning;
    }
    label
}

/// A number of tokens in three digits or fewer: `950`, `61k`, `1.2M`.
pub fn tokens(number: u64) -> String {
    let units = [(1e9, "B"), (1e6, "M"), (1e3, "k")];
    let scaled = units.map(|(size, unit)| (number as f64 / size, unit));
    match scaled.into_iter().find(|(scaled, _)| *scaled >= 0.9995) {
        Some((scaled, unit)) if scaled < 9.95 => format!("{scaled:.1}{unit}"),
        Some((scaled, unit)) => format!("{scaled:.0}{unit}"),
        None => number.to_string(),
    }
}

/// The cost, marked as an estimate: `~$14.20`, or `over ~$3.10` if some models have no price.
pub fn cost(usage: &Usage) -> Option<String> {
    let over = if usage.unpriced_models.is_empty() {
        ""
    } else {
        "over "
    };
    Some(format!("{over}~{}", usage.cost_usd?))
}

/// Tokens and cost: `1.2M tokens · ~$14.20`. There is none until they have been counted.
pub fn spend(usage: &Usage) -> Option<String> {
    let total = format!("{} tokens", tokens(usage.tokens()));
    (usage.calls > 0 && !usage.pending).then(|| dotted([Some(total), cost(usage)]))
}

/// Which models a cost leaves out, as a sentence.
pub fn unpriced(usage: &Usage) -> Option<String> {
    let models = &usage.unpriced_models;
    (!models.is_empty()).then(|| format!("No price is known for {}.", series(models, "or")))
}

/// How full a context is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextView {
    /// The tokens in it, such as `164k`.
    pub text: String,
    /// How much of the window that is, up to 100. Draw a bar only if there is one.
    pub percent: Option<u64>,
    /// All of it in words, with where the window came from.
    pub description: String,
    /// A warning once it is high.
    pub tone: Tone,
}

/// How full an agent's context is, if that is known.
pub fn context(usage: &Usage) -> Option<ContextView> {
    let text = tokens(usage.context_tokens?);
    let basis = match usage.context_window_source {
        Some(WindowSource::ModelTable) => ", by the model table",
        Some(WindowSource::Settings) => ", by your settings",
        Some(WindowSource::Transcript) | None => "",
    };
    Some(ContextView {
        description: match usage.context_window.zip(usage.context_percent()) {
            Some((window, percent)) => format!("{text} of {} ({percent}%{basis})", tokens(window)),
            None => format!("{text}, window unknown"),
        },
        text,
        percent: usage.context_percent().map(|it| it.min(100)),
        tone: usage
            .high_context_percent()
            .map_or(Tone::Neutral, |_| Tone::Warning),
    })
}

/// What an agent's own files say of it. [`attempt_fields`](super::attempt_fields) includes these.
pub fn agent_fields(
    activity: Option<&Activity>,
    no_activity_reason: Option<&str>,
    usage: Option<&Usage>,
) -> Vec<Field<'static>> {
    let doing = (activity.map(activity_line)).or_else(|| {
        Some(Label::new(
            format!("unknown. {}", no_activity_reason?),
            Tone::Muted,
        ))
    });
    let since = activity.map(|it| Observation {
        at: it.since,
        source: it.source.label(),
    });
    let above_zero = |number: u64| (number > 0).then(|| number.to_string());
    let context = usage
        .and_then(context)
        .map(|it| Label::new(it.description, it.tone));
    let counted = usage.filter(|it| it.calls > 0 && !it.pending);
    let price = counted.map(|it| {
        dotted([
            cost(it).map(|it| format!("{it} at list prices")),
            unpriced(it),
        ])
    });
    let fields = [
        ("Doing", doing.map(labelled)),
        ("Since", since.map(|it| (Value::Seen(it), Tone::Neutral))),
        (
            "Limit lifts",
            activity.and_then(|it| Some((Value::Time(it.resets_at?), Tone::Neutral))),
        ),
        (
            "Subagents",
            activity
                .and_then(|it| above_zero(it.subagents as u64))
                .map(plain),
        ),
        ("Model", usage.and_then(|it| it.model.clone()).map(plain)),
        ("Context", context.map(labelled)),
        (
            "Compactions",
            usage.and_then(|it| above_zero(it.compactions)).map(plain),
        ),
        ("Tokens", counted.map(breakdown).map(plain)),
        ("Cost", price.map(plain)),
    ];
    let field =
        |(name, value): (_, Option<_>)| value.map(|(value, tone)| Field { name, value, tone });
    fields.into_iter().filter_map(field).collect()
}

fn breakdown(usage: &Usage) -> String {
    format!(
        "{} ({} in, {} out, {} cache read, {} cache write)",
        tokens(usage.tokens()),
        tokens(usage.input),
        tokens(usage.output),
        tokens(usage.cache_read),
        tokens(usage.cache_write),
    )
}

fn labelled(label: Label) -> (Value<'static>, Tone) {
    (Value::Text(label.text), label.tone)
}

fn plain(text: String) -> (Value<'static>, Tone) {
    (Value::Text(text.into()), Tone::Neutral)
}

#[cfg(test)]
mod tests {
    #[test]
    fn tokens_never_take_more_than_three_digits() {
        let shown = [0, 999, 1000, 9949, 9950, 999_499, 999_500, 1_234_567_890].map(super::tokens);
        assert_eq!(
            shown,
            ["0", "999", "1.0k", "9.9k", "10k", "999k", "1.0M", "1.2B"]
        );
    }
}
