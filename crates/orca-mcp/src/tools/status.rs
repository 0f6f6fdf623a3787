//! `status`.

use chrono::Local;
use orca_model::present::{self, Label};
use orca_model::{AgentRow, FinishedTask, Overview, ResultLines, Snapshot, When};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::Answer;
use crate::lines;
use crate::untrusted::{quote, word};
use crate::view::{View, explain};

pub(crate) const DESCRIPTION: &str =
    "Every recent run, what each agent is doing right now, and what finished lately.";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// How far back to list finished tasks, such as `30m` or `22:00`. The default is `1h`.
    since: Option<String>,
}

pub(crate) fn answer(view: &View, args: Args) -> Result<Answer, String> {
    let (snapshot, now) = (&view.snapshot, view.snapshot.now());
    let since = args.since.map(|text| text.parse::<When>()).transpose();
    let since = since.map_err(|error| format!("bad `since`: {error}"))?;
    let since = since.map_or(now - Overview::LATELY, |when| when.resolve(now, &Local));
    let runs = view.source.runs_active_since(since).map_err(explain)?;
    let runs = view.config.scope.runs(&runs);
    let mut overview = Overview::since(snapshot, since, runs.iter().map(AsRef::as_ref));
    ResultLines::default().fill(&mut overview, &view.source);

    let mut answer = view.answer();
    answer.head(overview.totals.to_string());
    if let Some(own) = view.own_run()? {
        answer.head(format!("Your run is {}.", word(&own)));
    }
    let recent = snapshot.recent.iter();
    answer.section("Runs", recent.map(|run| lines::run(snapshot, &run.summary)));
    let rows = overview.projects.iter().flat_map(|project| &project.rows);
    answer.section("Agents", rows.map(|row| agent(snapshot, row)));
    let projects = overview.catch_up();
    let tasks = projects
        .iter()
        .flat_map(|it| &it.runs)
        .flat_map(|it| &it.tasks);
    answer.section("Finished", tasks.map(|task| finished(task)));
    Ok(answer)
}

fn agent(snapshot: &Snapshot, row: &AgentRow<'_>) -> String {
    let id = row
        .task_id
        .map(|id| id.as_str())
        .or(row.run_id.map(|id| id.as_str()));
    present::dotted([
        id.map(word),
        Some(quote(row.title, 50)),
        Some(quote(&present::doing(row).text, 80)),
        row.since
            .map(|at| format!("since {}", lines::ago(at, snapshot.now_on(row.machine)))),
        lines::context(row.usage),
    ])
}

fn finished(task: &FinishedTask<'_>) -> String {
    present::dotted([
        Some(format!("{} {}", word(task.id), quote(task.title, 50))),
        Some(lines::label(&Label::from(task.status))),
        task.result.as_deref().map(|result| quote(result, 120)),
    ])
}
