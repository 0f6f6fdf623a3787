use orca_fixtures::{Era, Fixture, Host, Start};
use orca_model::Timestamp;
use orca_model::present::Timeline;

use super::latest;
use crate::support::new_run;

/// Each lane, with its times in minutes from the start.
fn describe(orca: &Fixture) -> String {
    let timeline = Timeline::new(&latest(orca), orca.now()).unwrap();
    let minute = |at: Timestamp| (at - timeline.scale.start).num_minutes();
    let mut text = String::new();
    for lane in &timeline.lanes {
        let bars = lane.bars.iter().map(|bar| {
            let end = bar.span.map_or("?".into(), |span| {
                format!("{}{}", minute(span.to.at), if span.open { ">" } else { "" })
            });
            let (title, start) = (&bar.title, minute(bar.start));
            format!("{title}#{} {start}-{end} in row {}", bar.number, bar.row)
        });
        let marks = lane.marks.iter();
        let marks = marks.map(|mark| format!("{} at {}", mark.kind.label(), minute(mark.at)));
        let parts: Vec<_> = bars.chain(marks).collect();
        text += &format!("{}: {}\n", lane.label, parts.join(", "));
    }
    text.extend(timeline.scale.gaps.iter().map(|gap| gap.caption() + "\n"));
    text
}

#[test]
fn lanes_hold_attempts_and_questions_and_a_night_is_squeezed() {
    let (orca, run) = new_run(Era::Runs);
    let (build, deploy) = (orca.task(run, "Build"), orca.task(run, "Deploy"));
    let first = orca.start(build);
    orca.pass_minutes(2);
    orca.crash(first);
    let second = orca.start(build);
    orca.pass_minutes(1);
    let question = orca.ask(second, "Which target?", &[]);
    orca.pass_minutes(2);
    orca.reply(question, "Both");
    orca.succeed(second);
    orca.pass_hours(14);
    orca.resolve(orca.gate(deploy, "Today?", &[]), "Yes");
    orca.dispatch_to(deploy, second.terminal);
    orca.pass_minutes(1);
    orca.dispatch_to(orca.task(run, "Announce"), second.terminal);
    orca.pass_minutes(4);
    insta::assert_snapshot!(describe(&orca), @r"
    coordinator: gate at 845, answer at 845
    A1: Build#1 0-2 in row 0
    A2: Build#2 2-5 in row 0, Deploy#1 845-850> in row 0, Announce#1 846-850> in row 1, question at 3, answer at 5
    14h 00m idle
    ");
}

#[test]
fn a_wait_reaches_to_now_although_no_attempt_is_active() {
    let (orca, run) = new_run(Era::Runs);
    let (worker, deploy) = (orca.worker(run, "Build"), orca.task(run, "Deploy"));
    orca.pass_minutes(5);
    orca.succeed(worker);
    orca.pass_hours(2);
    assert_eq!(describe(&orca), "A1: Build#1 0-5 in row 0\n2h 00m idle\n");

    orca.gate(deploy, "Today?", &[]);
    orca.pass_hours(43);
    assert!(describe(&orca).ends_with("2h 00m idle\n1d 19h waiting\n"));
    let timeline = Timeline::new(&latest(&orca), orca.now()).unwrap();
    let wait = timeline.lanes[0].marks[0].open_wait.unwrap();
    assert_eq!(wait.label(), "1d 19h so far");
    assert_eq!(timeline.scale.end, orca.now());
}

#[test]
fn a_run_ends_with_its_work_and_not_when_its_coordinator_moves_on() {
    let (orca, run) = new_run(Era::Runs);
    let worker = orca.worker(run, "Build");
    orca.pass_minutes(18);
    orca.succeed(worker);
    orca.pass_hours(4);
    orca.unbind(run);
    for hours_later in [0, 48] {
        orca.pass_hours(hours_later);
        let summary = &latest(&orca).run.summary;
        let length = summary.last_activity_at.unwrap() - summary.started_at.unwrap();
        assert_eq!(length.num_minutes(), 18);
    }
}

#[test]
fn an_end_that_was_not_recorded_is_not_drawn() {
    let orca = Fixture::new(Era::Old);
    let worker = orca.dispatch(orca.task(orca.run("Ship it"), "Build"));
    orca.pass_minutes(4);
    orca.crash(worker);
    assert_eq!(describe(&orca), "A1: Build#1 0-? in row 0\n");
}

#[test]
fn a_span_names_the_column_that_it_starts_from() {
    let (orca, run) = new_run(Era::Newest);
    orca.dispatch(orca.task(run, "Here"));
    let elsewhere = Start::default().host(Host::Paired("build-box"));
    orca.worker_with(run, "There", elsewhere);
    let detail = latest(&orca);
    let spans = detail.run.tasks.iter().map(|task| task.span(orca.now()));
    assert_eq!(
        Vec::from_iter(spans.map(|span| span.unwrap().from.source)),
        [
            "dispatch_contexts.dispatched_at",
            "remote_dispatches.created_at"
        ]
    );
}

#[test]
fn a_run_in_which_nothing_has_happened_has_none() {
    let orca = Fixture::new(Era::Runs);
    orca.task(orca.run("Ship it"), "Build");
    assert_eq!(Timeline::new(&latest(&orca), orca.now()), None);
}
