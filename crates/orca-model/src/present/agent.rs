//! The words for what an agent is doing, how full it is and what it has cost.

use super::block::Fields;
use super::{Label, Link, Text, Tone, Value};
use crate::data::{
    Activity, ActivityState, AgentStep, AgentStepKind, Awaited, CheckRun, ExitCause, PromptKind,
    Task, Timestamp, Usage, WindowSource, Work,
};
use crate::system::text::{closing_question, count, dotted, gist, series, tokens};

/// How many edited files a list of fields names. `orca-viz changes` has them all.
const NAMED_FILES: usize = 30;
/// What every list of edits has to say of itself.
pub const EDITS_CAVEAT: &str = "Read from transcripts. Edits made through a shell cannot be seen, so these are at least what changed.";

impl Task {
    /// What all its attempts have used.
    pub(super) fn usage(&self) -> Option<Usage> {
        let attempts = self.attempts.iter();
        Usage::sum(attempts.filter_map(|attempt| attempt.participation.usage.as_ref()))
    }
}

/// The state in a few words, without its tool or detail.
impl From<&Activity> for Label {
    fn from(activity: &Activity) -> Self {
        let (words, tone) = match (activity.waits_for, activity.exit) {
            (Some(Awaited::Answer), _) => ("waits for an answer", Tone::Warning),
            (Some(Awaited::Mail), _) => ("waits for mail", Tone::Neutral),
            (_, Some(exit)) if exit.cause == ExitCause::Asleep => ("asleep", Tone::Muted),
            (_, Some(exit)) if exit.inferred => ("seems to have exited", Tone::Warning),
            (_, Some(exit)) if exit.cause == ExitCause::Quit && !exit.in_turn => {
                ("exited", Tone::Muted)
            }
            _ => return activity.state.into(),
        };
        Self::new(words, tone)
    }
}

impl From<ActivityState> for Label {
    fn from(state: ActivityState) -> Self {
        let tone = match state {
            ActivityState::Tool | ActivityState::Thinking => Tone::Active,
            ActivityState::Background => Tone::Neutral,
            ActivityState::Idle => Tone::Muted,
            ActivityState::Permission | ActivityState::UsageLimit => Tone::Warning,
            ActivityState::ApiError | ActivityState::Exited => Tone::Bad,
        };
        Self::new(state.label(), tone)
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

/// What an agent is doing, in one line: `Bash npm test`, or `done: “All finished.”`. One that
/// `owes_report` is not done when its turn ends.
pub fn doing(activity: &Activity, owes_report: bool) -> Text {
    let Label {
        text: state,
        mut tone,
    } = activity.into();
    let after = |lead: &'static str, text: &str| Text::words(lead).then(Text::quote(text));
    let prompt = activity.prompt.as_ref().map(|prompt| prompt.kind);
    let detail = activity.detail.as_deref();
    let question = activity
        .message
        .as_deref()
        .filter(|_| !owes_report)
        .and_then(closing_question);
    let line = match (activity.state, activity.call(), detail) {
        _ if activity.waits_for.is_some() => Text::words(state),
        (ActivityState::Tool, _, None) if activity.subagents > 0 => Text::words(format!(
            "waits for {}",
            count(activity.subagents, "subagent")
        )),
        (ActivityState::Tool, Some(call), _) => Text::quote(call),
        (ActivityState::Permission, _, question) if prompt == Some(PromptKind::Question) => {
            question.map_or(Text::words("asks a question"), |question| {
                after("asks: ", &gist(question))
            })
        }
        (ActivityState::Permission, ..) if prompt == Some(PromptKind::Plan) => {
            Text::words("has a plan to approve")
        }
        (ActivityState::Permission, Some(call), _) => after("asks permission: ", &call),
        (ActivityState::Idle | ActivityState::Background, ..) if let Some(question) = question => {
            tone = Tone::Warning;
            after("asks: ", &question.sentence)
        }
        (ActivityState::Idle, _, Some(words)) => {
            let lead = if owes_report {
                "ended its turn: "
            } else {
                "done: "
            };
            after(
                lead,
                &format!("“{}”", gist(activity.message.as_deref().unwrap_or(words))),
            )
        }
        (ActivityState::Background, _, Some(running)) => {
            after("waits for background work: ", running)
        }
        (ActivityState::ApiError, _, Some(error)) => after("stopped: ", error),
        _ => Text::words(state),
    };
    let until = activity
        .resets_at
        .map(|at| Text::words(" until ").then(Value::Time(at)));
    let doubt = activity
        .may_be_at_prompt
        .then(|| Text::words("working, or at a prompt, which would look the same: "));
    Text::from(doubt).then(line).then(until).toned(tone)
}

/// The cost, marked as an estimate: `~$14.20`, or `over ~$3.10` if some models have no price. There
/// is none until it has been counted, and `no price` stands for one that is missing.
pub fn cost(usage: &Usage) -> Option<String> {
    let is_whole = usage.unpriced_models.is_empty();
    let over = if is_whole { "" } else { "over " };
    let is_recorded = usage.recorded_cost_usd == usage.cost_usd;
    let about = if is_recorded { "" } else { "~" };
    match usage.cost_usd {
        _ if usage.pending => None,
        Some(cost) if is_whole && (1..5_000_000).contains(&cost.billionths()) => {
            Some("<$0.01".to_owned())
        }
        Some(cost) => Some(format!("{over}{about}{cost}")),
        None => (!is_whole).then(|| "no price".to_owned()),
    }
}

/// The tokens in all, and then those of input, output, cache reads and cache writes.
pub fn token_counts(usage: &Usage) -> [String; 5] {
    [
        usage.tokens(),
        usage.input,
        usage.output,
        usage.cache_read,
        usage.cache_write,
    ]
    .map(tokens)
}

/// Tokens and cost: `1.2M tokens · ~$14.20`. There is none until they have been counted.
pub fn spend(usage: &Usage) -> Option<String> {
    let total = format!("{} tokens", tokens(usage.tokens()));
    (usage.calls > 0 && !usage.pending).then(|| dotted([Some(total), cost(usage)]))
}

/// Which models a cost leaves out and what to do about that, in two sentences.
pub fn unpriced(usage: &Usage) -> Option<String> {
    let models = series(&usage.unpriced_models, "or");
    (!models.is_empty()).then(|| {
        format!("No price is known for {models}. `orca-viz prices update` fetches the latest list.")
    })
}

/// Where a cost comes from, in a few words.
pub fn cost_basis(usage: &Usage) -> &'static str {
    match usage.recorded_cost_usd {
        None => "at list prices",
        recorded if recorded == usage.cost_usd => "as the agent recorded it",
        Some(_) => "at list prices, or as the agent recorded it where it does",
    }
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
        percent: usage.context_percent().map(|percent| percent.min(100)),
        tone: usage
            .high_context_percent()
            .map_or(Tone::Neutral, |_| Tone::Warning),
    })
}

/// `164k 82%`, or the tokens alone if the window is not known.
impl From<ContextView> for Text {
    fn from(context: ContextView) -> Self {
        let percent = context.percent.map(|percent| format!(" {percent:>2}%"));
        Self::words(context.text + &percent.unwrap_or_default()).toned(context.tone)
    }
}

pub(super) fn activity_fields(
    activity: Option<&Activity>,
    reason: Option<&str>,
    owes_report: bool,
    now: Timestamp,
) -> Fields {
    let unknown = reason.map(|reason| Text::words("unknown. ").then(Text::sentence(reason)).dim());
    let since = activity
        .map(|activity| Text::ago(activity.since, now).then(Text::source(activity.source.label())));
    let prompt = activity.and_then(|activity| activity.prompt.as_ref());
    let options = prompt.into_iter().flat_map(|prompt| &prompt.options);
    let known = activity.map(|activity| doing(activity, owes_report));
    let subagents = activity.map_or(0, |activity| activity.subagents as u64);
    Fields::default()
        .add("Doing", known.or(unknown))
        .add("Options", Text::dotted(options.map(Text::quote)))
        .add("Since", since)
        .add("Subagents", above_zero(subagents))
}

pub(super) fn usage_fields(usage: Option<&Usage>) -> Fields {
    let Some(usage) = usage else {
        return Fields::default();
    };
    let fullness = context(usage).map(|full| Text::words(full.description).toned(full.tone));
    let fields = Fields::default()
        .name("Model", usage.model.as_ref())
        .add("Context", fullness)
        .add("Compactions", above_zero(usage.compactions));
    if usage.calls == 0 || usage.pending {
        return fields;
    }
    let [all, input, output, read, write] = token_counts(usage);
    let counts =
        format!("{all} ({input} in, {output} out, {read} cache read, {write} cache write)");
    let known = cost(usage).filter(|_| usage.cost_usd.is_some());
    let price = known.map(|cost| Text::words(format!("{cost} {}", cost_basis(usage))));
    fields.add("Tokens", Text::words(counts)).add(
        "Cost",
        Text::dotted([price, unpriced(usage).map(Text::quote)]),
    )
}

/// Paths are shown from `directory` on, where they are in it.
pub(super) fn work_fields(work: &Work, directory: Option<&str>) -> Fields {
    let mut edited = Vec::new();
    if !work.edits.is_empty() {
        let lead = format!("at least {}", count(work.edits.len(), "file"));
        edited.push(Text::muted(lead));
    }
    edited.extend(
        work.files()
            .take(NAMED_FILES)
            .map(|path| file(path, directory)),
    );
    if let more @ 1.. = work.edits.len().saturating_sub(NAMED_FILES) {
        let rest = format!("and {more} more; `orca-viz changes` lists them");
        edited.push(Text::muted(rest));
    }
    Fields::default()
        .list("Edited", edited)
        .list("Checks", work.checks.iter().map(check))
}

fn file(path: &str, directory: Option<&str>) -> Text {
    let inside =
        directory.and_then(|directory| path.strip_prefix(directory)?.strip_prefix(['/', '\\']));
    Text::name(inside.unwrap_or(path)).linked(Link::File(path.to_owned()))
}

fn check(check: &CheckRun) -> Text {
    let outcome = match check.last_failed {
        Some(true) => Text::words("failed").toned(Tone::Bad),
        Some(false) => Text::words("passed").toned(Tone::Good),
        None => Text::muted("outcome unknown"),
    };
    let runs = (check.runs > 1).then(|| {
        Text::muted(format!(
            "the last of {} runs, of which {} failed",
            check.runs, check.failures
        ))
    });
    Text::dotted([Some(Text::quote(&check.command)), Some(outcome), runs])
}

fn above_zero(number: u64) -> Option<Text> {
    (number > 0).then(|| Text::words(number.to_string()))
}
