//! A summary of a run, for a pull request.

use chrono::TimeDelta;
use orca_model::present::{
    self, AttemptCounts, CriticalPath, Label, Statistics, TaskResult, format_duration,
};
use orca_model::{Finding, Question, Report, Run, RunDetail, Task, Timestamp};

use super::inline::{code, inert, prose};
use super::mermaid::mermaid;

/// A larger graph is too small to read on a page.
const MOST_TASKS_DRAWN: usize = 50;

pub(crate) fn markdown(detail: &RunDetail, now: Timestamp) -> String {
    let run = &*detail.run;
    let sections = [
        ("Needs attention", findings(run)),
        ("Tasks", tasks(run, now)),
        ("Dependencies", graph(run)),
        ("Results, as the agents reported them", results(detail)),
        (
            "Questions and decisions",
            detail
                .questions
                .iter()
                .map(|asked| question(run, asked))
                .collect(),
        ),
        ("Where the time went", time_spent(detail, now)),
    ];
    let mut lines = introduction(detail);
    for (heading, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        lines.push(format!("\n### {heading}\n"));
        lines.extend(body);
    }
    let (id, time) = (code(&run.summary.id), now.format("%F %R UTC"));
    lines.push(format!(
        "\n_Orca run {id} as of {time}, summarised by orca-viz._\n"
    ));
    lines.join("\n")
}

fn introduction(detail: &RunDetail) -> Vec<String> {
    let (run, summary) = (&detail.run, &detail.run.summary);
    let mut lines = vec![format!("## {}\n", inert(&summary.label))];
    let objective = detail
        .objective
        .as_ref()
        .filter(|objective| objective.trim() != summary.label);
    lines.extend(objective.map(|objective| format!("> {}\n", prose(objective))));
    lines.extend(summary.kind.note().map(|note| format!("{note}.\n")));

    let statuses = present::status_counts(summary);
    let mut facts = Vec::from_iter(statuses.iter().map(|status| inert(&status.text)));
    facts.insert(
        0,
        format!("**{}**", present::count(summary.task_count, "task")),
    );
    facts.push(present::count(run.agents.len(), "agent"));
    lines.push(facts.join(" · "));
    lines
}

fn findings(run: &Run) -> Vec<String> {
    let line = |finding: &Finding| {
        let task = finding
            .task_id
            .as_ref()
            .and_then(|id| run.task(id))
            .filter(|task| !finding.summary.contains(&task.title));
        let task = task
            .map(|task| format!(" ({})", inert(&task.title)))
            .unwrap_or_default();
        format!(
            "- **{}**{task}: {}",
            finding.severity.label(),
            inert(&finding.summary)
        )
    };
    run.findings.iter().map(line).collect()
}

fn tasks(run: &Run, now: Timestamp) -> Vec<String> {
    let row = |task: &Task| {
        let attempt = task.attempt();
        let kind = attempt.and_then(|attempt| attempt.agent_kind.as_deref());
        let agent: Vec<_> = task.agent.as_deref().into_iter().chain(kind).collect();
        vec![
            inert(&task.title),
            inert(task.status.label()),
            inert(&agent.join(" · ")),
            task.attempts.len().to_string(),
            task.span(now).map(|span| span.label()).unwrap_or_default(),
        ]
    };
    let headings = [
        "Task",
        "Status",
        "Agent",
        "Attempts",
        "First dispatch to end",
    ];
    table(&headings, 3, run.tasks.iter().map(row))
}

fn graph(run: &Run) -> Vec<String> {
    let has_edges = run.tasks.iter().any(|task| !task.dependants.is_empty());
    let drawn = has_edges && run.tasks.len() <= MOST_TASKS_DRAWN;
    drawn
        .then(|| format!("```mermaid\n{}```", mermaid(run)))
        .into_iter()
        .collect()
}

fn results(detail: &RunDetail) -> Vec<String> {
    let result = |task: &Task| {
        let result = TaskResult::of(detail, task)?;
        let heading = match result.heading {
            "Result" => String::new(),
            other => format!(" ({})", other.to_lowercase()),
        };
        let (title, summary) = (inert(&task.title), prose(&result.report.summary));
        let named = named_in(result.report);
        Some(format!("- **{title}**{heading}: {summary}{named}"))
    };
    detail.run.tasks.iter().filter_map(result).collect()
}

fn named_in(report: &Report) -> String {
    let lists = [
        ("Files", &report.files),
        ("Branches", &report.branches),
        ("Links", &report.links),
    ];
    let line = |(label, items): (&str, &Vec<String>)| {
        let items: Vec<_> = items.iter().map(|item| code(item)).collect();
        (!items.is_empty()).then(|| format!("\n  - {label}: {}", items.join(", ")))
    };
    lists.into_iter().filter_map(line).collect()
}

fn question(run: &Run, question: &Question) -> String {
    let task = question.task_id.as_ref().and_then(|id| run.task(id));
    let task = task
        .map(|task| format!("**{}**: ", inert(&task.title)))
        .unwrap_or_default();
    let answer = match &question.answer {
        Some(answer) => format!("Answer: {}", prose(answer)),
        None => format!("_No answer ({})_", Label::from(question)),
    };
    format!("- {task}{}\n  - {answer}", prose(&question.text))
}

fn time_spent(detail: &RunDetail, now: Timestamp) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(path) = CriticalPath::new(detail, now) {
        let titles: Vec<_> = path.steps.iter().map(|step| inert(&step.title)).collect();
        let (length, caption) = (path.span.label(), path.span.caption());
        lines.push(format!(
            "Critical path, {length} (`{caption}`): {}\n",
            titles.join(" → ")
        ));
        lines.extend(path.seconds.iter().map(|&(phase, seconds)| {
            format!(
                "- {} {}",
                format_duration(TimeDelta::seconds(seconds)),
                phase.label()
            )
        }));
    }
    let kinds = Statistics::new(detail, now).kinds.into_iter().map(|group| {
        let AttemptCounts {
            tasks,
            retries,
            failures,
            questions,
            ..
        } = group.counts;
        let names = [group.kind, group.requested_model]
            .map(|name| inert(name.as_deref().unwrap_or("not recorded")));
        let counts =
            [group.agents, tasks, retries, failures, questions].map(|count| count.to_string());
        let time = group.counts.time_label().unwrap_or_default();
        names.into_iter().chain(counts).chain([time]).collect()
    });
    let headings = [
        "Kind",
        "Requested model",
        "Agents",
        "Tasks",
        "Retries",
        "Failures",
        "Questions",
        "Dispatch to end, summed",
    ];
    let kinds = table(&headings, 2, kinds);
    if !lines.is_empty() && !kinds.is_empty() {
        lines.push(String::new());
    }
    lines.extend(kinds);
    lines
}

/// A table whose columns after the first `texts` hold numbers. Without rows there is none.
fn table(headings: &[&str], texts: usize, rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let rows: Vec<_> = rows
        .map(|cells| format!("| {} |", cells.join(" | ")))
        .collect();
    if rows.is_empty() {
        return rows;
    }
    let rule = format!(
        "|{}{}",
        "---|".repeat(texts),
        "--:|".repeat(headings.len() - texts)
    );
    [format!("| {} |", headings.join(" | ")), rule]
        .into_iter()
        .chain(rows)
        .collect()
}
