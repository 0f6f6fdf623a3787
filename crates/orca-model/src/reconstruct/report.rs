//! Reports and results in parts: outcome, summary, and the files, links and branches they name.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use super::{RunFacts, TaskFacts};
use crate::data::{MessageType, Outcome, Report};
use crate::orca::records::MessageRow;
use crate::system::json::Json;
use crate::system::text::pattern;

/// How many links, and how many branches, are picked out of one report.
const MOST_NAMED: usize = 20;

/// A task's result, and the report that Orca made it from.
pub(crate) struct StoredResult {
    pub(super) report: Report,
    pub(super) message: Option<usize>,
}

impl StoredResult {
    pub(super) fn of(facts: &RunFacts<'_>, task: &TaskFacts<'_>) -> Option<Self> {
        let result = task
            .row
            .result
            .as_deref()
            .filter(|result| !result.trim().is_empty())?;
        let json = Json::object(result);
        let message = json.and_then(|json| source_of(facts, task, json));
        let report = match message {
            Some(message) => of_message(&facts.messages[message].row),
            None => of_result(result, json),
        };
        Some(Self { report, message })
    }
}

/// A result names its message, except before Runs, where it names only who sent it.
fn source_of(facts: &RunFacts<'_>, task: &TaskFacts<'_>, result: Json<'_>) -> Option<usize> {
    let [id, sender] = result.fields(["messageId", "completedBy"]).map(Json::text);
    let messages = facts
        .attempts_at(task)
        .flat_map(|attempt| attempt.messages.iter().copied());
    messages.rev().find(|&position| {
        let message = &facts.messages[position].row;
        let is_named = match &id {
            Some(id) => message.id.as_str() == id,
            None => sender.as_deref() == Some(&message.from_handle),
        };
        is_named && message.is_accepted(&MessageType::WorkerDone)
    })
}

pub(super) fn of_message(message: &MessageRow) -> Report {
    let details = message.details();
    let report = Report {
        outcome: details.outcome.clone(),
        summary: message.text().to_owned(),
        files: details.files.clone(),
        report_path: details.report_path.clone(),
        ..Report::default()
    };
    with_names(
        report,
        [message.text(), message.payload.raw().unwrap_or_default()],
    )
}

fn of_result(result: &str, json: Option<Json<'_>>) -> Report {
    let Some(json) = json else {
        return with_names(
            Report {
                summary: result.to_owned(),
                ..Report::default()
            },
            [result],
        );
    };
    let prose = json.fields(["body", "summary", "subject"]);
    let [sender, outcome, files, report_path] =
        json.fields(["completedBy", "outcome", "filesModified", "reportPath"]);
    let summary = match prose.into_iter().find_map(Json::text) {
        Some(prose) => prose,
        None if sender.is_present() => String::new(),
        None => code_block(result),
    };
    let report = Report {
        outcome: outcome.text().as_deref().map(Outcome::from),
        summary,
        files: files.texts(),
        report_path: report_path.text(),
        ..Report::default()
    };
    with_names(report, [result])
}

/// JSON of a shape that is not known, as Markdown that shows it as it is.
fn code_block(json: &str) -> String {
    let lines: Vec<_> = json.lines().map(|line| format!("    {line}")).collect();
    lines.join("\n")
}

/// Whether an attempt's failure is the worker's own report of it, which Orca stores as JSON.
pub(crate) fn is_workers_report(failure: &str) -> bool {
    Json::object(failure).is_some_and(|json| json.get("provenance").word() == "worker_report")
}

/// What a person would read in a result, and the id of the message that it was made from.
pub(crate) fn result_text(result: &str) -> (String, Option<String>) {
    let json = Json::object(result).unwrap_or_default();
    let [message_id, subject, body, files] =
        json.fields(["messageId", "subject", "body", "filesModified"]);
    let Some(message_id) = message_id.text() else {
        return (result.to_owned(), None);
    };
    let prose = [subject, body].into_iter().filter_map(Json::text);
    let lines: Vec<_> = prose.chain(files.texts()).collect();
    (lines.join("\n"), Some(message_id))
}

/// An attempt's failure as a person reads it.
pub(crate) fn failure_text(failure: &str) -> String {
    let json = Json::object(failure).unwrap_or_default();
    let prose = json.fields(["body", "subject"]);
    prose
        .into_iter()
        .find_map(Json::text)
        .unwrap_or_else(|| failure.to_owned())
}

fn with_names<const N: usize>(report: Report, texts: [&str; N]) -> Report {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(https?://[[:graph:]&&[^<>"'`\\()\[\]{}|]]*[[:alnum:]/=_#-])"#)
    });
    // Prose says "branch" often, so a name counts only if it is quoted or has a slash.
    static BRANCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x-u) \b[Bb]ranch (?:Name)? "? :? \x20*
                (?: [`"] ([\w./-]{1,120}) [`"] | \x20 ([\w.-]{1,60} / [\w./-]{0,100} \w) )"#,
        )
    });
    let named = |pattern: &Regex| {
        let mut seen = HashSet::default();
        let captures = texts.iter().flat_map(|text| pattern.captures_iter(text));
        let names =
            captures.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()));
        names
            .filter(|name| seen.insert(*name))
            .take(MOST_NAMED)
            .map(str::to_owned)
            .collect()
    };
    Report {
        links: named(&LINK),
        branches: named(&BRANCH),
        ..report
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(result: &str) -> Report {
        of_result(result, Json::object(result))
    }

    #[test]
    fn links_and_branches_are_picked_out_of_prose() {
        let report = read(
            "Pushed branch fix/login (see https://example.com/pr/7). The branch is ready; \
             branch `main` is untouched. Again: <https://example.com/pr/7>, javascript:alert(1)",
        );
        assert_eq!(report.links, ["https://example.com/pr/7"]);
        assert_eq!(report.branches, ["fix/login", "main"]);
    }

    #[test]
    fn prose_that_only_begins_with_json_is_kept_whole() {
        let text =
            r#"{"provenance": "worker_report", "messageId": "m", "body": "No"} was its answer"#;
        assert_eq!(failure_text(text), text);
        assert_eq!(result_text(text), (text.to_owned(), None));
        assert!(!is_workers_report(text));
    }

    #[test]
    fn json_of_an_unknown_shape_is_shown_as_it_is() {
        let report = read(r#"{"branch": "wip", "pr": "https://example.com/1"}"#);
        assert_eq!(
            report.summary,
            r#"    {"branch": "wip", "pr": "https://example.com/1"}"#
        );
        assert_eq!(
            (report.branches, report.links),
            (
                vec!["wip".to_owned()],
                vec!["https://example.com/1".to_owned()]
            )
        );
    }
}
