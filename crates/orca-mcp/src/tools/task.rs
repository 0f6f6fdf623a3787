//! `task`.

use orca_model::present::{self, Field, Label, TaskResult};
use orca_model::{Question, Task};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::answer::Answer;
use crate::lines;
use crate::untrusted::{quote, quote_in_pieces, word};
use crate::view::{View, explain};

pub(crate) const DESCRIPTION: &str = "One task: why it is not done, its findings, result, \
    questions, attempts, dependencies and spec.";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// An id or its start.
    task: String,
}

pub(crate) fn answer(view: &View, args: Args) -> Result<Answer, String> {
    let (run_id, task_id) = view.source.find_task(&args.task).map_err(explain)?;
    let detail = view.detail(&run_id)?;
    let (run, now) = (&detail.run, present::run_now(&view.snapshot, &detail));
    let task = run.task(&task_id).ok_or("the task was deleted just now")?;

    let mut answer = view.answer();
    answer.head(format!("{} · in {}", lines::task(task), word(&run_id)));
    let mut needs = run.needs();
    needs.retain(|need| need.task().is_some_and(|(id, _)| *id == task.id));
    answer.section("Findings", needs.iter().map(lines::need));
    if let Some(result) = TaskResult::of(&detail, task) {
        let outcome = result.outcome.as_ref().map(lines::label);
        let fields = present::report_fields(result.report);
        let texts = (outcome
            .into_iter()
            .chain(quote_in_pieces(&result.report.summary)))
        .chain(fields.iter().map(field));
        answer.section(result.heading, texts);
    }
    let asked = (detail.questions.iter()).filter(|it| it.task_id.as_ref() == Some(&task.id));
    answer.section("Questions", asked.flat_map(question));
    for attempt in task.attempts.iter().rev() {
        let status = lines::label(&Label::from(&attempt.status));
        let fields = present::attempt_fields(run, task, attempt, now);
        answer.section(
            &format!("Attempt {}, {status}", attempt.number),
            fields.iter().map(field),
        );
    }
    let dependency = |id| run.task(id).map_or_else(|| absent(task, id), lines::task);
    answer.section("Depends on", task.deps.iter().map(dependency));
    let spec = detail.text(&task.id).map_or("", |text| &text.spec);
    answer.section("Spec", quote_in_pieces(spec));
    Ok(answer)
}

fn field(field: &Field<'_>) -> String {
    format!("{}: {}", field.name, quote(&field.value.to_string(), 200))
}

fn absent(task: &Task, id: &orca_model::TaskId) -> String {
    format!("{} {}", word(id), present::absent_task(task, id))
}

fn question(question: &Question) -> Vec<String> {
    let mut lines = vec![format!("{} {}", word(&question.id), Label::from(question))];
    lines.extend(quote_in_pieces(&question.text));
    lines.extend(
        question
            .options
            .iter()
            .map(|it| format!("Option: {}", quote(it, 200))),
    );
    let answer = question.answer.iter().flat_map(|it| quote_in_pieces(it));
    lines.extend(answer.map(|piece| format!("Answer: {piece}")));
    lines
}
