//! What finished, by project and run, and narrowing to one project.

use orca_fixtures::{Era, Fixture, Start};
use orca_model::present::{Overview, ResultLines, Scope, Totals};

use crate::support::open;

/// One run spans two projects. The only failure is the oldest ending.
fn two_projects() -> Fixture {
    let orca = Fixture::new(Era::Newest);
    let start = |run, title, project| {
        orca.pass_minutes(1);
        orca.worker_with(run, title, Start::default().worktree(project, title))
    };
    let (checkout, maps) = (orca.run("Checkout"), orca.run("Maps"));
    orca.fail(start(checkout, "Refunds", "shop"));
    orca.succeed(start(checkout, "Cards", "shop"));
    orca.succeed(start(maps, "Tiles", "atlas"));
    orca.ask(start(checkout, "Store finder", "atlas"), "Which zoom?", &[]);
    start(checkout, "Receipts", "shop");
    orca.read_mail(checkout);
    orca.read_mail(maps);
    orca.pass_minutes(3);
    orca
}

#[test]
fn failures_come_first_and_each_task_has_a_line_of_its_result() {
    let orca = two_projects();
    let source = open(&orca);
    let snapshot = source.snapshot();
    let mut overview = Overview::new(&snapshot);
    ResultLines::default().fill(&mut overview, &source);
    let mut lines = Vec::new();
    for run in overview.catch_up() {
        lines.extend(run.tasks.iter().map(|task| {
            let (name, result) = (run.project.unwrap(), task.result.as_ref().unwrap());
            format!(
                "{name} / {} / {} {}: {result}",
                run.label, task.title, task.status
            )
        }));
    }
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_project_keeps_only_its_part_of_a_run_that_spans_two() {
    let orca = two_projects();
    let snapshot = open(&orca).snapshot();
    assert_eq!(Scope::projects(&snapshot, &[]), ["atlas", "shop"]);
    for (name, totals, finished) in [
        ("SHOP", "1 run · 1 working", vec!["Cards", "Refunds"]),
        ("atlas", "2 runs · 0 working · 1 needs you", vec!["Tiles"]),
        ("none", "0 runs · 0 working", vec![]),
    ] {
        let narrowed = Scope::default().project(name).narrow(&snapshot, &[]);
        let overview = Overview::new(&narrowed);
        assert_eq!(Totals::of(&narrowed).to_string(), totals);
        assert_eq!(
            Vec::from_iter(overview.finished.iter().map(|finished| finished.title)),
            finished
        );
        for project in &overview.projects {
            assert!(project.name.unwrap().eq_ignore_ascii_case(name));
        }
    }
}

#[test]
fn a_dormant_run_stays_listed_only_if_its_project_is_known() {
    let orca = two_projects();
    orca.pass_hours(30 * 24);
    let source = open(&orca);
    let (snapshot, scope) = (source.snapshot(), Scope::default().project("shop"));
    assert_eq!(scope.narrow(&snapshot, &[]).runs, []);
    let runs = scope.narrow(&snapshot, &source.all_runs().unwrap()).runs;
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| &run.label)),
        ["Checkout"]
    );
}
