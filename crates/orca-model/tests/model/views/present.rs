use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, Start};
use orca_model::alerts::{Outbox, Wait, WaitError, WaitOutcome};
use orca_model::present::{Label, RunList, TaskResult, TaskScreen, Tone, TurnView};
use orca_model::{RunId, RunSummary, TurnKind};

use super::{latest, open};

#[test]
fn a_rejected_report_only_claims_its_outcome() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Ship"), "Build");
    orca.rejected_report(worker, "sender_not_assignee");
    let detail = latest(&orca);
    let turn = detail
        .turns
        .iter()
        .find(|turn| turn.kind == TurnKind::Rejected);
    let view = TurnView::new(&detail, turn.unwrap());
    assert_eq!(view.kind, Label::new("rejected report", Tone::Bad));
    assert_eq!(
        view.outcome,
        Some(Label::new("claimed: succeeded", Tone::Muted))
    );
    assert_has(&view.rejection.unwrap().text, "sender_not_assignee");
    assert_eq!(TaskResult::of(&detail, &detail.run.tasks[0]), None);
}

#[test]
fn a_result_stands_only_while_the_task_ended_as_it_says() {
    let orca = Fixture::new(Era::Runs);
    let task = orca.task(orca.run("Ship"), "Build");
    orca.succeed(orca.start(task));
    for (status, heading, tone) in [
        ("completed", "Result", Tone::Good),
        ("ready", "Earlier result", Tone::Muted),
        ("failed", "Earlier result", Tone::Muted),
    ] {
        orca.force_status(task, status);
        let detail = latest(&orca);
        let result = TaskResult::of(&detail, &detail.run.tasks[0]).unwrap();
        assert_eq!(result.heading, heading, "{status}");
        assert_eq!(result.outcome.unwrap().tone, tone, "{status}");
    }
}

#[test]
fn an_attempt_names_what_it_retries_and_follows_in_plain_words() {
    let orca = Fixture::new(Era::Newest);
    let run = orca.run("Ship");
    let [design, build] = ["Design", "Build"].map(|title| orca.task(run, title));
    let designer = orca.start(design);
    orca.succeed(designer);
    orca.pass_minutes(1);
    let first = orca.start_with(build, Start::agent("claude").follow_up_of(designer));
    orca.crash(first);
    orca.pass_minutes(1);
    let second = orca.start_with(build, Start::agent("codex").retry_of(first));
    orca.lose_stop(second);

    let run = latest(&orca).run.clone();
    let task = &run.tasks[1];
    let snapshot = open(&orca).snapshot();
    let screen = TaskScreen {
        snapshot: &snapshot,
        run: &run,
        task,
        now: orca.now(),
    };
    let value = |number: usize, name: &str| {
        let fields = screen.attempt_fields(&task.attempts[number]);
        let field = fields.into_iter().find(|field| field.name == name);
        field.map(|field| field.values[0].to_string())
    };
    assert_eq!(value(0, "Follows"), Some(format!("Design · {}", design.id)));
    assert_eq!(value(0, "Retry of"), None);
    assert_eq!(value(1, "Retry of").as_deref(), Some("attempt 1"));
    assert_eq!(value(1, "Worker").as_deref(), Some("stop not confirmed"));
}

#[test]
fn current_runs_keep_their_order_whichever_was_active_last() {
    let orca = Fixture::new(Era::Runs);
    let [older, _, done] = ["Older", "Newer", "Done"].map(|name| {
        orca.pass_seconds(5);
        let run = orca.run(name);
        (run, orca.worker(run, "Build"))
    });
    orca.succeed(done.1);
    orca.read_mail(done.0);
    orca.pass_seconds(5);
    orca.heartbeat(older.1);
    let snapshot = open(&orca).snapshot();
    let list = RunList::new(&snapshot);
    let labels = |runs: Vec<(usize, &RunSummary)>| -> Vec<_> {
        runs.iter().map(|(_, run)| run.label.clone()).collect()
    };
    assert_eq!(labels(list.current), ["Newer", "Older"]);
    assert_eq!(labels(list.earlier), ["Done"]);
}

#[test]
fn a_wait_ends_for_what_it_was_asked_to() {
    let orca = Fixture::new(Era::Runs);
    let [stuck, calm] = ["Stuck", "Calm"].map(|name| orca.run(name));
    orca.gated(stuck, "Roll out", "Today?");
    orca.pass_minutes(5);
    let worker = orca.worker(calm, "Build");
    let on = |run: orca_fixtures::Run| Wait::default().run(RunId::from(run.id.as_str()));
    let judge = |mut wait: Wait| wait.judge(&open(&orca).snapshot()).map(|end| end.outcome);

    let start = open(&orca).snapshot();
    assert_eq!(judge(Wait::default()), Ok(WaitOutcome::Attention));
    assert_eq!(judge(on(stuck)), Ok(WaitOutcome::Attention));
    for wait in [
        Wait::default().only_new(Outbox::open(None, "test", &start)),
        on(calm),
        on(stuck).until_finished(),
    ] {
        assert_eq!(judge(wait), Ok(WaitOutcome::TimedOut));
    }
    orca.succeed(worker);
    assert_eq!(judge(on(calm)), Ok(WaitOutcome::Finished));
    orca.prune(calm);
    assert_eq!(
        judge(on(calm)),
        Err(WaitError::RunGone(calm.id.as_str().into()))
    );
}
