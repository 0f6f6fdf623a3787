//! `run`.

use orca_model::{Filter, Task, TaskStatus, present};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::Answer;
use crate::lines;
use crate::untrusted::quote;
use crate::view::View;

pub(crate) const DESCRIPTION: &str = "One run: its progress, its findings, and its tasks with why \
    each is not done, the completed ones last. With no arguments it is your own run.";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// `mine`, `latest`, an id or its start. The default is `mine`, or `latest` if you have none.
    run: Option<String>,
    /// Only tasks with this status: pending, ready, dispatched, blocked, failed or completed.
    status: Option<String>,
}

pub(crate) fn answer(view: &View, args: Args) -> Result<Answer, String> {
    let mut answer = view.answer();
    let id = match args.run {
        Some(run) => view.find_run(&run)?,
        None if let Some(own) = view.own_run()? => own,
        None => {
            answer.head("No run is known to be yours, so this is the latest.");
            view.find_run("latest")?
        }
    };
    let detail = view.detail(&id)?;
    let run = &detail.run;
    answer.head(lines::run(&view.snapshot, &run.summary));
    answer.section("Findings", run.needs().iter().map(lines::need));

    let filter = (args.status.as_deref().into_iter()).fold(Filter::default(), Filter::status);
    let mut tasks = filter.tasks(run);
    tasks.sort_by_key(|task| task.status == TaskStatus::Completed);
    answer.section("Tasks", tasks.into_iter().map(task));
    Ok(answer)
}

fn task(task: &Task) -> String {
    let attempt = task.attempt().filter(|_| !task.status.is_finished());
    let activity = attempt.and_then(|it| it.activity.as_ref());
    present::dotted([
        Some(lines::task(task)),
        activity.map(|it| quote(&present::activity_line(it).text, 80)),
        lines::context(attempt.and_then(|it| it.usage.as_ref())),
    ])
}
