use std::collections::BTreeMap;

use orca_fixtures::{Era, Fixture, Start, scenarios};
use orca_model::present::{AttemptCounts, Filter, Statistics};
use orca_model::{Archive, Error};

use super::{latest, open};
use crate::support::{every_id, new_run};

fn line(counts: &AttemptCounts) -> String {
    let AttemptCounts {
        tasks,
        completed,
        attempts,
        retries,
        failures,
        questions,
        ..
    } = counts;
    let time = counts.time_label().unwrap_or("untimed".into());
    format!(
        "{completed}/{tasks} done, {attempts} attempts, {retries} retries, {failures} failed, {questions} asked, {time}"
    )
}

fn describe(statistics: &Statistics) -> String {
    let agents = statistics
        .agents
        .iter()
        .map(|row| format!("{}: {}\n", row.agent.name, line(&row.counts)));
    let kinds = statistics.kinds.iter().map(|kind| {
        let name = [&kind.kind, &kind.requested_model]
            .map(|part| part.as_deref().unwrap_or("-"))
            .join("/");
        format!("{name} x{}: {}\n", kind.agents, line(&kind.counts))
    });
    agents.chain(kinds).collect()
}

fn a_retry_and_a_question() -> Fixture {
    let (orca, run) = new_run(Era::Runs);
    let (build, test) = (orca.task(run, "Build"), orca.task(run, "Test"));
    let opus = || Start::agent("claude").model("opus");
    let first = orca.start_with(build, Start::agent("codex"));
    orca.pass_minutes(4);
    orca.crash(first);
    let second = orca.start_with(build, opus());
    orca.reply(orca.ask(second, "Which target?", &[]), "Both");
    orca.pass_minutes(10);
    orca.succeed(second);
    orca.resolve(orca.gate(test, "Run the slow ones?", &[]), "Yes");
    orca.start_with(test, opus());
    orca.pass_minutes(3);
    orca
}

#[test]
fn attempts_count_for_the_agent_and_the_model_that_made_them() {
    let orca = a_retry_and_a_question();
    insta::assert_snapshot!(describe(&Statistics::new(&latest(&orca), orca.now())), @r"
    A1: 0/1 done, 1 attempts, 0 retries, 1 failed, 0 asked, 4m 00s
    A2: 1/1 done, 1 attempts, 1 retries, 0 failed, 1 asked, 10m 00s
    A3: 0/1 done, 1 attempts, 0 retries, 0 failed, 0 asked, 3m 00s so far
    claude/opus x2: 1/2 done, 2 attempts, 1 retries, 0 failed, 1 asked, 13m 00s so far
    codex/- x1: 0/1 done, 1 attempts, 0 retries, 1 failed, 0 asked, 4m 00s
    ");
}

/// In every count, the table by kind has the same total as the table by agent.
pub(super) fn assert_tables_agree(statistics: &Statistics) {
    fn totals<'a>(rows: impl Iterator<Item = &'a AttemptCounts>) -> BTreeMap<String, i64> {
        let mut totals = BTreeMap::new();
        for counts in rows {
            for (name, count) in serde_json::json!(counts).as_object().unwrap() {
                *totals.entry(name.clone()).or_default() += count.as_i64().unwrap();
            }
        }
        totals
    }
    let (agents, kinds) = (&statistics.agents, &statistics.kinds);
    assert_eq!(
        totals(kinds.iter().map(|kind| &kind.counts)),
        totals(
            agents
                .iter()
                .map(|row| &row.counts)
                .chain(&statistics.no_agent)
        )
    );
    assert_eq!(
        kinds.iter().map(|kind| kind.agents).sum::<usize>(),
        agents.len()
    );
}

#[test]
fn what_was_not_the_agents_doing_is_counted_apart() {
    let (orca, run) = new_run(Era::Runs);
    let opus = || Start::agent("claude").model("opus");
    let task = orca.task(run, "Build");
    let start = || orca.start_with(task, opus());
    orca.fail_start(orca.begin_start(task, opus()), "worktree_create", "No room");
    orca.stop(start());
    orca.abandon(start());
    orca.close_terminal(start());
    let unheard = start();
    orca.rejected_report(unheard, "dispatch_capability_invalid");
    orca.abandon(unheard);
    orca.crash(start());
    let last = start();
    orca.fail(last);
    // A terminal that is used again is asked for no model, and keeps the one that it had.
    orca.dispatch_to(orca.task(run, "Test"), last.terminal);

    let statistics = Statistics::new(&latest(&orca), orca.now());
    let [kind] = &statistics.kinds[..] else {
        panic!("{:?}", statistics.kinds);
    };
    let counts = kind.counts;
    assert_eq!((counts.failures, counts.stopped), (2, 3));
    assert_eq!((counts.failed_starts, counts.rejected), (1, 1));
    assert_eq!(
        counts.apart_label().unwrap(),
        "3 stopped, 1 failed start, 1 rejected report"
    );
    assert_eq!(statistics.no_agent.unwrap().failed_starts, 1);
    assert_tables_agree(&statistics);
}

#[test]
fn runs_add_up_and_a_filter_leaves_out_other_agents_attempts() {
    let orca = a_retry_and_a_question();
    let (detail, codex) = (latest(&orca), Filter::default().agent("codex"));
    let mut statistics = Statistics::default();
    statistics.add(&detail, &codex, orca.now());
    statistics.add(&detail, &codex, orca.now());
    insta::assert_snapshot!(describe(&statistics), @r"
    A1: 0/1 done, 1 attempts, 0 retries, 1 failed, 0 asked, 4m 00s
    A1: 0/1 done, 1 attempts, 0 retries, 1 failed, 0 asked, 4m 00s
    codex/- x2: 0/2 done, 2 attempts, 0 retries, 2 failed, 0 asked, 8m 00s
    ");
}

#[test]
fn runs_that_are_read_together_are_the_same_as_when_read_alone() {
    let orca = scenarios::newest();
    for number in 0..40 {
        orca.task(orca.run(&format!("Run {number}")), "Work");
    }
    let source = open(&orca);
    let mut ids = every_id(&source);
    ids.insert(1, "run_gone".into());

    let details: Vec<_> = source.each_run(&ids).map(Result::ok).collect();
    let json = |archive: Result<Archive, Error>| Some(archive.ok()?.as_json().to_owned());
    let archives: Vec<_> = source.export_each(&ids).map(json).collect();
    assert_eq!(details.iter().flatten().count(), ids.len() - 1);
    assert_eq!(
        details,
        Vec::from_iter(ids.iter().map(|id| source.run(id).ok()))
    );
    assert_eq!(
        archives,
        Vec::from_iter(ids.iter().map(|id| json(source.export(id))))
    );
}

#[test]
fn an_attempt_with_no_recorded_end_is_given_no_time() {
    let orca = Fixture::new(Era::Old);
    let worker = orca.dispatch(orca.task(orca.run("Ship it"), "Build"));
    orca.pass_minutes(4);
    orca.crash(worker);
    let counts = Statistics::new(&latest(&orca), orca.now()).agents[0].counts;
    assert_eq!((counts.time_label(), counts.untimed_attempts), (None, 1));
}
