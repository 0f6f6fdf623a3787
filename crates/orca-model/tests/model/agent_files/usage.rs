//! Sums of tokens, live and in archives.

use chrono::TimeDelta;
use orca_fixtures::agents::{Program, Transcript};
use orca_fixtures::testing::assert_lacks;
use orca_model::present::Scope;
use orca_model::{Source, UsageBy, UsageQuery, UsageReport};

use super::{Machine, WORKTREE, tokens};
use crate::support::{open_archive, run_id};

pub(super) fn everything(source: &Source) -> UsageReport {
    report(source, &UsageQuery::new(UsageBy::Model))
}

pub(super) fn all_tokens(source: &Source) -> u64 {
    everything(source).total.tokens()
}

pub(super) fn report(source: &Source, query: &UsageQuery) -> UsageReport {
    source.usage(query, |_, _| {}).unwrap()
}

pub(super) fn rows(source: &Source, query: &UsageQuery) -> Vec<(String, u64)> {
    let rows = report(source, query).rows.into_iter();
    let mut rows: Vec<_> = rows.map(|row| (row.label, row.usage.tokens())).collect();
    rows.sort();
    rows
}

#[test]
fn every_grouping_has_the_same_total() {
    let mut machine = Machine::new();
    let (coordinator, other) = (machine.coordinator(), machine.in_no_run(Program::Claude));
    let (_, worker) = machine.worker(Program::Codex, machine.run, "Receipts");
    let (source, run) = (machine.open(), run_id(machine.run));
    let in_run = coordinator.tokens() + worker.tokens();
    for &by in UsageBy::ALL {
        let query = UsageQuery::new(by.name().parse().unwrap());
        let sum = |query: &UsageQuery| -> u64 {
            rows(&source, query).iter().map(|(_, tokens)| tokens).sum()
        };
        let of_project = |name| sum(&query.clone().scope(Scope::default().project(name)));
        assert_eq!(sum(&query), in_run + other.tokens(), "{by:?}");
        assert_eq!(of_project("Shop"), in_run + other.tokens());
        assert_eq!(of_project("atlas"), 0);
        assert_eq!(sum(&query.clone().run(run.clone())), in_run);
        assert_eq!(sum(&query.since(machine.orca.now())), worker.tokens());
    }
    assert_eq!(
        rows(&source, &UsageQuery::new(UsageBy::Task)),
        [
            ("Agents in no run".to_owned(), other.tokens()),
            ("Coordinator of “Ship it”".to_owned(), coordinator.tokens()),
            ("Receipts".to_owned(), worker.tokens()),
        ]
    );
    let counted = source.count_usage(None);
    assert_eq!(tokens(&counted.recent[0].usage), in_run);
    assert_eq!(tokens(&machine.session(&other).usage), other.tokens());
}

#[test]
fn a_projects_sum_for_today_stays_when_one_of_its_agents_closes() {
    let mut machine = Machine::new();
    let [mut closed, open] = [(); 2].map(|()| machine.in_no_run(Program::Claude));
    machine.finish(&mut closed, "Done.");
    closed.quit();
    let snapshot = machine.open().count_usage(None);
    let project = &orca_model::present::Overview::new(&snapshot).projects[0];
    assert_eq!(project.rows().count(), 1);
    assert_eq!(
        project.today.as_ref().unwrap().tokens(),
        closed.tokens() + open.tokens()
    );
}

#[test]
fn an_archive_keeps_the_figures_for_good_and_no_word_of_a_transcript() {
    let mut machine = Machine::new();
    let coordinator = machine.coordinator();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    machine.call(&mut agent, "private-command");
    let (run, saved) = (run_id(machine.run), tempfile::tempdir().unwrap());
    let archive = machine.open().export(&run).unwrap();
    assert_lacks(archive.as_json(), "private-command");
    assert_lacks(archive.as_json(), ".jsonl");
    archive.save_in(saved.path()).unwrap();

    std::fs::remove_file(agent.transcript.path()).unwrap();
    machine.orca.succeed(worker);
    let later = machine.open().export(&run).unwrap();
    later.save_in(saved.path()).unwrap();
    let replay = open_archive(saved.path());
    let shown = replay.run(&run).unwrap().run.clone();
    let participation = &shown.tasks[0].attempts[0].participation;
    assert_eq!(tokens(&participation.usage), agent.tokens());
    assert_eq!(participation.activity(), None);
    let all = agent.tokens() + coordinator.tokens();
    assert_eq!(tokens(&shown.usage), all);
    assert_eq!(
        rows(&replay, &UsageQuery::new(UsageBy::Run)),
        [("Ship it".to_owned(), all)]
    );
}

/// The tally sums each quarter of an hour, and neither a period nor a price may follow those sums.
#[test]
fn a_period_and_a_price_are_exact_to_the_response() {
    let machine = Machine::new();
    let (home, start) = (machine.orca.dir(), machine.orca.now());
    let mut agent = Transcript::start(Program::Claude, home, WORKTREE, "priced", start);
    agent.set_model("claude-sonnet-4-5");
    agent.prompt("Go");
    let mut calls = Vec::new();
    // The second has the higher price of a long input.
    for context in [1_000, 300_000, 2_000] {
        let (since, before) = (agent.now() + TimeDelta::seconds(1), agent.spent().tokens());
        agent.set_now(since);
        agent.set_context(context);
        agent.run("ls", "");
        calls.push((since, agent.spent().tokens() - before));
    }
    everything(&machine.open_with_tally());

    let source = machine.open_with_tally();
    let since = |time| report(&source, &UsageQuery::new(UsageBy::Model).since(time)).total;
    let mut left = agent.spent().tokens();
    for &(time, tokens) in &calls {
        assert_eq!(since(time).tokens(), left);
        left -= tokens;
    }
    let dollars = |call: usize| since(calls[call].0).cost_usd.unwrap().as_f64();
    let (first, long) = (dollars(0) - dollars(1), dollars(1) - dollars(2));
    // At the usual price it would cost ten cents to read, and the first call under three.
    assert!(first > 0.0 && first < 0.03 && long > 0.18, "{first} {long}");
    assert_eq!(
        everything(&source).total.cost_usd,
        since(calls[0].0).cost_usd
    );
}

#[test]
fn a_source_without_mail_has_the_same_sums() {
    let mut machine = Machine::new();
    let mut coordinator = machine.coordinator();
    let _worker = machine.worker(Program::Codex, machine.run, "Receipts");
    let mut ended = machine.in_no_run(Program::Claude);
    ended.quit();
    everything(&machine.open_with_tally());
    // The tally is behind on one that is followed, and on one that is not.
    machine.finish(&mut coordinator, "Done.");
    ended.transcript.prompt("Once more");
    ended.transcript.finish("Done.");
    machine.orca.pass_hours(2);

    let directory = machine.tally_directory();
    let quick = machine.open_with(|options| options.tally_in(directory).without_mail());
    for &by in UsageBy::ALL {
        let query = UsageQuery::new(by);
        assert_eq!(report(&quick, &query), report(&machine.open(), &query));
    }
}
