use orca_fixtures::{Era, Fixture};
use orca_model::{Filter, TaskSort, TaskTable};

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
        assert_eq!(
            (titles(&page).as_str(), page.total, page.pages),
            (expected, 3, 2)
        );
    }
}
