//! The lines that several tools share.

use orca_model::present::{self, Label};
use orca_model::{Brief, Need, RunSummary, Snapshot, Task, Timestamp, Usage, format_age};

use crate::untrusted::{quote, word};

pub(crate) fn need(need: &Need<'_>) -> String {
    let brief = Brief::new(need);
    let ids = [&brief.id]
        .into_iter()
        .chain(&brief.run_id)
        .chain(&brief.task_id);
    let ids = ids.map(|id| word(id)).collect::<Vec<_>>().join(" ");
    let line = format!("{} {ids} {}", brief.state, quote(&brief.summary, 400));
    let Some(command) = brief.command else {
        return line;
    };
    // A command can hold an id that an agent chose, which its quoting then gives away.
    let without_placeholders = command.replace("'<", "").replace(">'", "");
    let command = match without_placeholders.contains(['\'', '"']) {
        true => quote(&command, 400),
        false => command,
    };
    let place = brief
        .run_on
        .map(|machine| format!("on {}: ", word(&machine)));
    format!("{line}\n  {}{command}", place.unwrap_or_default())
}

pub(crate) fn run(snapshot: &Snapshot, run: &RunSummary) -> String {
    let labels = [Label::from(run)]
        .into_iter()
        .chain(present::run_marks(snapshot, run));
    let counts = present::status_counts(run).into_iter().take(8);
    let facts = (labels.chain(counts).map(|it| Some(label(&it))))
        .chain([(run.attention_count > 0).then(|| present::needs_you(run.attention_count))]);
    format!(
        "{} {} {}",
        word(&run.id),
        quote(&run.label, 80),
        present::dotted(facts)
    )
}

pub(crate) fn task(task: &Task) -> String {
    let facts = [
        Some(label(&Label::from(&task.status))),
        task.agent.as_deref().map(word),
        task.why.as_deref().map(|why| quote(why, 120)),
    ];
    format!(
        "{} {} {}",
        word(&task.id),
        quote(&task.title, 80),
        present::dotted(facts)
    )
}

/// A state can be one that this version does not know, under its raw name.
pub(crate) fn label(label: &Label) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || " ,_".contains(it);
    match label.text.len() <= 30 && label.text.chars().all(is_plain) {
        true => label.text.to_string(),
        false => quote(&label.text, 40),
    }
}

pub(crate) fn context(usage: Option<&Usage>) -> Option<String> {
    Some(format!("context {}", present::context(usage?)?.description))
}

pub(crate) fn ago(at: Timestamp, now: Timestamp) -> String {
    format!("{} ago", format_age(now - at))
}
