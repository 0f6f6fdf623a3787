use orca_fixtures::{Era, Fixture, Start};
use orca_model::present::{Filter, TaskSort, TaskTable};

use super::open;

/// `b` takes 5 minutes, `A` fails once and is still going after 9, and `c` never starts.
fn three_tasks() -> Fixture {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Sort");
    let [b, a, _] = ["b", "A", "c"].map(|title| {
        orca.pass_minutes(1);
        orca.task(run, title)
    });
    let worker = orca.start(b);
    orca.pass_minutes(5);
    orca.succeed(worker);
    let worker = orca.start(a);
    orca.pass_minutes(2);
    orca.crash(worker);
    orca.start(a);
    orca.pass_minutes(7);
    orca
}

fn titles(table: &TaskTable<'_>) -> String {
    table.rows.iter().map(|row| row.title).collect()
}

#[test]
fn every_column_sorts_both_ways_with_blanks_last() {
    let orca = three_tasks();
    let runs = open(&orca).all_runs().unwrap();
    let table = TaskTable::new(&runs, &Filter::default(), orca.now());
    let orders = TaskSort::ALL.iter().map(|&column| {
        let [usual, reversed] =
            [false, true].map(|reverse| titles(&table.clone().sorted(column, reverse)));
        format!("{} {usual} {reversed}\n", column.name())
    });
    insta::assert_snapshot!(orders.collect::<String>(), @r"
    run bAc cAb
    title Abc cbA
    status bAc cAb
    agent bAc Abc
    created cAb bAc
    dispatched Abc bAc
    finished bAc bAc
    duration Abc bAc
    attempts Abc cbA
    failures Abc bcA
    ");
    let durations: Vec<_> = table
        .rows
        .iter()
        .map(|row| row.duration.map(|span| span.label()))
        .collect();
    assert_eq!(
        durations,
        [Some("5m 00s".into()), Some("9m 00s so far".into()), None]
    );
}

#[test]
fn pages_cover_the_rows_once() {
    let orca = three_tasks();
    let runs = open(&orca).all_runs().unwrap();
    for (number, expected) in [(1, "bA"), (2, "c"), (3, ""), (usize::MAX, "")] {
        let table = TaskTable::new(&runs, &Filter::default(), orca.now());
        let page = table.page(number.try_into().unwrap(), 2.try_into().unwrap());
        assert_eq!(titles(&page).as_str(), expected);
        assert_eq!(page.total, 3);
        assert_eq!(page.pages, 2);
    }
}

#[test]
fn a_page_past_the_end_can_give_the_last() {
    let orca = three_tasks();
    let runs = open(&orca).all_runs().unwrap();
    let table = TaskTable::new(&runs, &Filter::default(), orca.now());
    let page = table.page_or_last(9.try_into().unwrap(), 2.try_into().unwrap());
    assert_eq!((titles(&page).as_str(), page.page, page.pages), ("c", 2, 2));
}

#[test]
fn the_agent_filter_shows_the_attempt_that_it_matched() {
    let orca = Fixture::new(Era::Runs);
    let retried = orca.task(orca.run("Shop"), "Retried");
    orca.crash(orca.start_with(retried, Start::agent("claude").model("claude-opus-4")));
    orca.succeed(orca.start_with(retried, Start::agent("codex").model("meta/llama1")));
    orca.pass_minutes(1);
    orca.worker(orca.run("Atlas"), "Other");
    let runs = open(&orca).all_runs().unwrap();
    let table = |filter: Filter| TaskTable::new(&runs, &filter, orca.now());
    let rows = |filter| {
        let row = |row: &orca_model::present::TaskTableRow<'_>| {
            let note = row.attempt_note().map(|note| format!(" ({note})"));
            let (agent, note) = (row.agent.unwrap(), note.unwrap_or_default());
            format!("{} {agent}{note}", row.title)
        };
        Vec::from_iter(table(filter).rows.iter().map(row)).join(", ")
    };
    let agent = |text: &str| Filter::default().agent(text);

    let first = "Retried A1 (attempt 1 of 2 failed)";
    for text in ["shop/a1", "OPUS", "claude · claude-opus-4", "A1 opus"] {
        assert_eq!(rows(agent(text)), first, "{text}");
    }
    assert_eq!(rows(agent("meta/llama1")), "Retried A2");
    assert_eq!(rows(agent("A1").status("failed")), first);
    assert_eq!(rows(agent("A2").status("failed")), "");
    assert_eq!(rows(Filter::default().status("failed")), "");

    let choices = table(agent("a1")).same_name_agents;
    let mut chosen: Vec<_> = choices
        .iter()
        .map(|choice| rows(agent(&choice.filter)))
        .collect();
    chosen.sort();
    assert_eq!(chosen, ["Other A1", first]);
    assert_eq!(table(agent("A2")).same_name_agents, []);
}
