//! Runs, agents, graphs and conversations, rebuilt from rows.

use std::sync::Arc;

use orca_fixtures::{Era, Fixture, Mail, NewTask, Report, Start, scenarios};
use orca_model::{RunKind, TurnKind};

use crate::support::{describe, detail, every_detail, new_run, open, run_id};

#[test]
fn before_runs() {
    insta::assert_snapshot!(describe(&open(&scenarios::old())));
}

#[test]
fn with_runs() {
    insta::assert_snapshot!(describe(&open(&scenarios::runs())));
}

#[test]
fn newest() {
    insta::assert_snapshot!(describe(&open(&scenarios::newest())));
}

#[test]
fn an_upgrade_changes_no_run_and_no_turn() {
    let orca = scenarios::old();
    let before = every_detail(&open(&orca));
    orca.migrate(Era::Runs);
    let after = every_detail(&open(&orca));
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(&after) {
        assert_eq!(before.run.summary.id, after.run.summary.id);
        assert_eq!(before.run.tasks, after.run.tasks);
        let turns = |turns: &[Arc<orca_model::Turn>]| {
            Vec::from_iter(turns.iter().map(|turn| (turn.id.clone(), turn.kind)))
        };
        assert_eq!(turns(&before.turns), turns(&after.turns));
    }
}

#[test]
fn a_new_database_has_no_runs_and_an_empty_run_is_shown() {
    let orca = scenarios::empty();
    assert_eq!(open(&orca).snapshot().runs, []);
    orca.run("To be planned");
    assert_eq!(open(&orca).snapshot().runs[0].label, "To be planned");
}

#[test]
fn mail_that_fits_no_run_or_two_stays_unplaced() {
    let orca = Fixture::new(Era::Old);
    let shared = orca.terminal();
    for objective in ["First", "Second"] {
        orca.dispatch_to(orca.task(orca.run(objective), objective), shared);
    }
    orca.send(Mail::new(
        &shared.handle,
        "term_stranger",
        "Could be either",
    ));
    orca.send(Mail::new("term_stranger", "term_other", "Neither"));
    let unplaced = open(&orca).run(&"run_unplaced".into()).unwrap();
    assert_eq!(unplaced.run.summary.kind, RunKind::Unplaced);
    assert_eq!(unplaced.message_count, 2);
}

#[test]
fn one_pane_is_one_agent_across_handles_and_tabs() {
    let orca = Fixture::new(Era::Runs);
    let (run, terminal) = (orca.run("Ship it"), orca.terminal());
    orca.succeed(orca.dispatch_to(orca.task(run, "First"), terminal));
    let second = orca.dispatch_to(orca.task(run, "Second"), orca.reissue(terminal));
    let moved = "UPDATE dispatch_contexts SET assignee_pane_key = 'moved' || substr(assignee_pane_key, instr(assignee_pane_key, ':')) WHERE id = ?";
    orca.sql_with(moved, &[&second.id]);
    let agents = &detail(&orca, run).run.agents;
    assert_eq!(agents.len(), 1);
    assert_eq!(agents[0].handles.len(), 2);
    assert_eq!(agents[0].task_ids.len(), 2);
}

#[test]
fn a_slow_starter_does_not_rename_a_quicker_one() {
    let (orca, run) = new_run(Era::Runs);
    let slow = orca.begin_start(orca.task(run, "Slow"), Start::default());
    orca.pass_seconds(1);
    orca.worker(run, "Quick");
    let names = || {
        let tasks = &detail(&orca, run).run.tasks;
        let names = tasks.iter().map(|task| task.agent.as_deref());
        Vec::from_iter(names.map(|name| name.map(str::to_owned)))
    };
    assert_eq!(names(), [None, Some("A1".to_owned())]);
    orca.pass_seconds(30);
    orca.finish_start(slow);
    assert_eq!(names(), [Some("A2".to_owned()), Some("A1".to_owned())]);
}

#[test]
fn dependencies_may_dangle_repeat_and_go_round() {
    let (orca, run) = new_run(Era::Old);
    let first = orca.task(run, "First");
    let second = NewTask::titled("Second").after(&[first, first]);
    let second = orca.task(run, second.after_id("task_gone"));
    orca.task_after(run, "Third", &[second]);
    orca.set_deps(first, &[second]);
    let tasks = &detail(&orca, run).run.tasks;
    assert_eq!(tasks[1].deps, [(*first.id).into(), "task_gone".into()]);
    assert_eq!(tasks[1].missing_deps, ["task_gone".into()]);
    assert_eq!(
        tasks.iter().map(|task| task.in_cycle).collect::<Vec<_>>(),
        [true, true, false]
    );
}

#[test]
fn waves_part_only_after_more_than_six_hours() {
    let (orca, run) = new_run(Era::Runs);
    for pause in [0, 6 * 3600, 6 * 3600 + 1] {
        orca.pass_seconds(pause);
        orca.task(run, "Task");
    }
    let waves = &detail(&orca, run).run.waves;
    let waves: Vec<_> = waves
        .iter()
        .map(|wave| (wave.task_ids.len(), wave.idle_seconds_before))
        .collect();
    assert_eq!(waves, [(2, None), (1, Some(6 * 3600 + 1))]);
}

#[test]
fn a_run_is_nested_only_under_an_attempt_that_was_in_hand() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Outer"), "Delegate");
    let inner = orca.run_from(worker.terminal, "Inner");
    orca.pass_minutes(1);
    orca.succeed(worker);
    orca.pass_minutes(1);
    let later = orca.run_from(worker.terminal, "Unrelated");
    let parent = detail(&orca, inner).run.summary.parent.clone().unwrap();
    assert_eq!(parent.attempt_id.as_str(), &*worker.id);
    assert!(parent.inferred);
    assert_eq!(detail(&orca, later).run.summary.parent, None);
}

#[test]
fn what_happens_within_one_second_is_still_told_in_order() {
    for era in Era::ALL {
        let (orca, run) = new_run(era);
        let first = orca.worker(run, "First");
        orca.heartbeat(first);
        orca.reply(orca.ask(first, "Which?", &[]), "That");
        orca.heartbeat(first);
        orca.report(first, Report::succeeded("Done").files(&["a.rs"]));
        orca.worker(run, "Second");
        let turns = &detail(&orca, run).turns;
        let kinds: Vec<_> = turns.iter().map(|turn| turn.kind).collect();
        use TurnKind::{Answer, Dispatch, Heartbeats, Question};
        assert_eq!(
            kinds,
            [
                Dispatch,
                Heartbeats,
                Question,
                Answer,
                TurnKind::Report,
                Dispatch
            ],
            "{era:?}"
        );
    }
}

#[test]
fn a_rejected_report_is_never_a_completion() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Ship it"), "Task");
    orca.reject(
        orca.send_report(worker, &Report::succeeded("All green")),
        "stale_dispatch",
    );
    let detail = detail(&orca, worker.task.run);
    let turn = detail.turns.last().unwrap();
    assert_eq!(turn.kind, TurnKind::Rejected);
    assert_eq!(turn.text.as_str(), "All green");
    assert_eq!(detail.text(&(*worker.task.id).into()).unwrap().report, None);
}

#[test]
fn a_run_shows_the_same_whether_or_not_its_texts_were_read() {
    for orca in [
        scenarios::runs(),
        scenarios::newest(),
        scenarios::upgraded(),
        scenarios::stuck(),
    ] {
        let source = open(&orca);
        let (snapshot, outlines) = (source.snapshot(), source.all_runs().unwrap());
        let in_full: Vec<_> = every_detail(&source)
            .iter()
            .map(|detail| detail.run.clone())
            .collect();
        assert_eq!(outlines, in_full);
        assert_eq!(source.snapshot().changed_since(&snapshot), []);
    }
}

#[test]
fn saved_output_is_read_from_a_terminal_or_a_transcript() {
    let (orca, run) = new_run(Era::Runs);
    let [tail, transcript] = ["Tail", "Transcript"].map(|title| orca.worker(run, title));
    orca.succeed(tail);
    orca.succeed(transcript);
    orca.release(tail, "$ cargo test\n\nok");
    orca.release_with_transcript(transcript, &[("user", "Fix it"), ("assistant", "Fixed")]);
    let output = |worker: orca_fixtures::Worker| {
        let saved = open(&orca).saved_output(&run_id(run), &(*worker.id).into());
        saved.unwrap().unwrap().text
    };
    assert_eq!(output(tail), "$ cargo test\n\nok");
    assert_eq!(output(transcript), "[user]\nFix it\n\n[assistant]\nFixed");
}
