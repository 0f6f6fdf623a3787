//! Sums of tokens, live and in archives.

use orca_fixtures::agents::{Hook, Program, Spent};
use orca_model::{ModelSettings, Options, RunId, Source, Usage, UsageBy, UsageQuery, UsageReport};

use super::{Machine, Session};

pub(super) fn tokens(session: &Session) -> u64 {
    let Spent {
        input,
        output,
        cache_read,
        cache_write,
        ..
    } = session.transcript.spent();
    input + output + cache_read + cache_write
}

fn report(source: &Source, query: &UsageQuery) -> UsageReport {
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
    let (coordinator, other) = (machine.coordinator(), machine.unmanaged(Program::Claude));
    let (_, worker) = machine.worker(Program::Codex, machine.run, "Receipts");
    let (source, run) = (machine.open(), RunId::from(&*machine.run.id));
    let in_run = tokens(&coordinator) + tokens(&worker);
    for &by in UsageBy::ALL {
        let query = UsageQuery::new(by.name().parse().unwrap());
        let sum = |query: &UsageQuery| {
            rows(&source, query)
                .iter()
                .map(|(_, tokens)| tokens)
                .sum::<u64>()
        };
        assert_eq!(sum(&query), in_run + tokens(&other), "{by:?}");
        assert_eq!(sum(&query.clone().project("Shop")), in_run + tokens(&other));
        assert_eq!(sum(&query.clone().project("atlas")), 0);
        assert_eq!(sum(&query.clone().run(run.clone())), in_run);
        assert_eq!(sum(&query.since(machine.orca.now())), tokens(&worker));
    }
    assert_eq!(
        rows(&source, &UsageQuery::new(UsageBy::Task)),
        [
            ("Agents in no run".to_owned(), tokens(&other)),
            ("Coordinator of “Ship it”".to_owned(), tokens(&coordinator)),
            ("Receipts".to_owned(), tokens(&worker)),
        ]
    );
    let counted = source.count_usage(None);
    assert_eq!(counted.recent[0].usage.as_ref().unwrap().tokens(), in_run);
    assert_eq!(
        counted.live.unmanaged[0].usage.as_ref().unwrap().tokens(),
        tokens(&other)
    );
}

#[test]
fn a_model_has_a_cost_only_if_the_table_or_the_user_gives_its_prices() {
    let mut machine = Machine::new();
    let mut agent = machine.unmanaged(Program::Claude);
    let query = UsageQuery::new(UsageBy::Model);
    let known = report(&machine.open(), &query).total.cost_usd.unwrap();
    let before = tokens(&agent);
    agent.transcript.set_model("a-new-model");
    machine.finish(&mut agent, "Done.");
    let total = report(&machine.open(), &query).total;
    assert_eq!(
        (total.cost_usd, &total.unpriced_models[..]),
        (Some(known), &["a-new-model".to_owned()][..])
    );
    assert!(
        orca_model::present::cost(&total)
            .unwrap()
            .starts_with("over ~$")
    );

    let mut model = ModelSettings::default();
    [
        model.input,
        model.output,
        model.cache_read,
        model.cache_write,
    ] = [Some(2.0); 4];
    let total = report(
        &machine.open_with(|it| it.model("a-new-model", model)),
        &query,
    )
    .total;
    let expected = known.as_f64() + (tokens(&agent) - before) as f64 * 2e-6;
    assert!((total.cost_usd.unwrap().as_f64() - expected).abs() < 1e-9);
}

#[test]
fn an_archive_keeps_the_figures_for_good_and_no_word_of_a_transcript() {
    let mut machine = Machine::new();
    let coordinator = machine.coordinator();
    let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    machine.act(&mut agent, Hook::InTool("private-command"), |it| {
        it.call("private-command")
    });
    let (run, saved) = (RunId::from(&*machine.run.id), tempfile::tempdir().unwrap());
    let archive = machine.open().export(&run).unwrap();
    assert!(
        !archive.as_json().contains("private-command") && !archive.as_json().contains(".jsonl")
    );
    archive.save_in(saved.path()).unwrap();

    std::fs::remove_file(agent.transcript.path()).unwrap();
    machine.orca.succeed(worker);
    machine
        .open()
        .export(&run)
        .unwrap()
        .save_in(saved.path())
        .unwrap();
    let replay = Source::open_archive(saved.path(), Options::default()).unwrap();
    let shown = replay.run(&run).unwrap().run.clone();
    let attempt = &shown.tasks[0].attempts[0];
    assert_eq!(
        (attempt.usage.as_ref().map(Usage::tokens), &attempt.activity),
        (Some(tokens(&agent)), &None)
    );
    let all = tokens(&agent) + tokens(&coordinator);
    assert_eq!(shown.usage.as_ref().unwrap().tokens(), all);
    assert_eq!(
        rows(&replay, &UsageQuery::new(UsageBy::Run)),
        [("Ship it".to_owned(), all)]
    );
}
