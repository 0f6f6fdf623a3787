//! The outline of runs and tasks.

use std::collections::HashMap;
use std::fmt::Write;

use crate::support::open;
use insta::assert_snapshot;
use orca_fixtures::{Era, Fixture, NewTask, Start, scenarios};
use orca_model::present::{Filter, Relation, RowId, Tree, TreeRow};

fn tree(orca: &Fixture, filter: &Filter) -> Tree {
    let source = open(orca);
    Tree::new(&source.snapshot(), &source.all_runs().unwrap(), filter)
}

fn name(row: &TreeRow) -> String {
    match (&row.id, &row.run, row.task()) {
        (_, _, Some(task)) => task.title.clone(),
        (RowId::Run(_), Some(run), _) => run.summary.label.clone(),
        (RowId::Done(..), ..) => format!("done ({})", row.gathered),
        (RowId::History, ..) => format!("history ({})", row.gathered),
        _ => "now".to_owned(),
    }
}

fn position(tree: &Tree, wanted: &str) -> usize {
    tree.rows()
        .iter()
        .position(|row| name(row) == wanted)
        .unwrap()
}

/// Every row after the first, with `+` after those that start folded.
fn outline(tree: &Tree) -> String {
    let mut text = String::new();
    for (position, row) in tree.rows().iter().enumerate().skip(1) {
        let indent = "  ".repeat(tree.ancestors(position).count());
        let folded = if row.folded { " +" } else { "" };
        let blockage = row.blockage.map(|kind| format!(" [{}]", kind.label()));
        let lineage = row.lineage.as_ref().map(|origin| format!(" < {origin}"));
        let notes = blockage.unwrap_or_default() + &lineage.unwrap_or_default();
        writeln!(text, "{indent}{}{folded}{notes}", name(row)).unwrap();
    }
    text
}

#[test]
fn what_needs_a_person_floats_with_its_parent_and_what_is_done_folds() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship");
    for title in ["Done 1", "Done 2"] {
        orca.succeed(orca.worker(run, title));
    }
    orca.fail(orca.worker(run, "Failed"));
    let group = orca.task(run, "Group");
    orca.task_after(run, "Pending", &[group]);
    orca.task(run, "Ready");
    orca.worker(run, "Working");
    orca.worker(run, NewTask::titled("Calm child").parent(group));
    let asker = orca.worker(run, NewTask::titled("Asking child").parent(group));
    orca.ask(asker, "Which way?", &[]);
    orca.read_mail(run);
    orca.pass_minutes(3);
    orca.worker(orca.run("Newer but calm"), "Only");
    assert_snapshot!(outline(&tree(&orca, &Filter::default())), @r"
    Ship
      Group
        Asking child [question]
        Calm child
      Working
      Ready
      Pending
      Failed
      done (2) +
        Done 1
        Done 2
    Newer but calm
      Only
    ");
}

#[test]
fn a_heartbeat_moves_nothing() {
    let orca = Fixture::new(Era::Runs);
    let older = orca.worker(orca.run("Older"), "One");
    orca.pass_minutes(1);
    orca.worker(orca.run("Newer"), "Two");
    let before = outline(&tree(&orca, &Filter::default()));
    orca.pass_minutes(1);
    orca.heartbeat(older);
    assert_eq!(outline(&tree(&orca, &Filter::default())), before);
    assert!(before.starts_with("Newer"));
}

#[test]
fn nested_runs_sub_workers_and_history() {
    assert_snapshot!(outline(&tree(&scenarios::newest(), &Filter::default())));
}

#[test]
fn lineage_that_the_place_does_not_show_is_named() {
    let orca = Fixture::new(Era::Newest);
    let run = orca.run("Ship");
    let group = orca.task(run, "Group");
    let lead = orca.worker(run, "Lead");
    let both = orca.task(run, NewTask::titled("Both").parent(group));
    orca.start_with(both, Start::default().under(lead));
    let whole = tree(&orca, &Filter::default());
    assert_eq!(outline(&whole), "Ship\n  Group\n    Both < Lead\n  Lead\n");
    let filtered = tree(&orca, &Filter::default().pattern("both"));
    assert_eq!(outline(&filtered), "Ship\n  Both < Group\n");
}

#[test]
fn with_nothing_going_on_the_latest_run_starts_open() {
    let orca = Fixture::new(Era::Runs);
    for objective in ["Earlier", "Latest"] {
        orca.pass_minutes(1);
        let run = orca.run(objective);
        orca.succeed(orca.worker(run, "Work"));
        orca.read_mail(run);
    }
    let expected = "history (2)\n  Latest\n    Work\n  Earlier +\n    Work\n";
    assert_eq!(outline(&tree(&orca, &Filter::default())), expected);
}

#[test]
fn history_is_counted_before_it_is_read() {
    let orca = scenarios::runs();
    let unread = Tree::new(&open(&orca).snapshot(), &[], &Filter::default());
    let read = tree(&orca, &Filter::default());
    let history = |tree: &Tree| tree.rows()[tree.position(&RowId::History).unwrap()].clone();
    assert_eq!(history(&unread).gathered, history(&read).gathered);
    assert!(history(&unread).descendants < history(&read).descendants);
}

#[test]
fn the_tasks_are_those_of_the_filter_each_once() {
    let any = Filter::default;
    for orca in [
        scenarios::upgraded(),
        scenarios::newest(),
        scenarios::stuck(),
    ] {
        let source = open(&orca);
        let runs = source.all_runs().unwrap();
        for filter in [
            any(),
            any().pattern("*e*/*a*"),
            any().status("done"),
            any().needs_me(),
        ] {
            let tree = Tree::new(&source.snapshot(), &runs, &filter);
            let visible = tree.visible(0, |row| row.folded && !filter.is_empty());
            let rows = visible.into_iter().map(|at| &tree.rows()[at]);
            let mut shown: Vec<_> = rows.filter_map(TreeRow::task).collect();
            let mut kept: Vec<_> = runs.iter().flat_map(|run| filter.tasks(run)).collect();
            shown.sort_by_key(|task| &task.id);
            kept.sort_by_key(|task| &task.id);
            assert_eq!(shown, kept, "{filter:?}");
        }
    }
}

#[test]
fn a_cycle_of_parents_and_a_deep_line_lose_no_task() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Odd");
    orca.batch(|| {
        let first = orca.task(run, "0");
        let last = (1..500).fold(first, |parent, number| {
            orca.task(run, NewTask::titled(&number.to_string()).parent(parent))
        });
        orca.sql_with(
            "UPDATE tasks SET parent_id = ? WHERE id = ?",
            &[&last.id, &first.id],
        );
    });
    let tree = tree(&orca, &Filter::default());
    assert_eq!(tree.rows().iter().filter_map(TreeRow::task).count(), 500);
    let deepest = position(&tree, "499");
    assert_eq!(tree.ancestors(deepest).count(), 5);
    assert_eq!(tree.rows()[deepest].lineage.as_deref(), Some("498"));
    assert_eq!(
        tree.rows()[position(&tree, "0")].lineage.as_deref(),
        Some("499")
    );
}

#[test]
fn the_kept_row_shows_through_a_fold_without_its_siblings() {
    let tree = tree(&scenarios::runs(), &Filter::default());
    let visible = tree.visible(position(&tree, "Audit on Linux"), |row| row.folded);
    let history = tree.position(&RowId::History).unwrap();
    let under = visible.into_iter().filter(|&at| at > history);
    let names: Vec<_> = under.map(|at| name(&tree.rows()[at])).collect();
    assert_eq!(
        names,
        [
            "Audit the dependencies",
            "Audit each platform",
            "Audit on Linux"
        ]
    );
}

#[test]
fn relations_reach_through_dependencies_and_into_nested_runs() {
    use Relation::{Child, Downstream, Parent, Upstream};

    let tree = tree(&scenarios::runs(), &Filter::default());
    let check = |selected, expected: &[(&str, Relation)]| {
        let found = tree.relations(position(&tree, selected));
        let expected = expected
            .iter()
            .map(|&(name, relation)| (position(&tree, name), relation));
        assert_eq!(found, expected.collect::<HashMap<_, _>>(), "{selected}");
    };
    let (design, tests) = (
        ("Design the payment API", Upstream),
        ("End-to-end tests", Downstream),
    );
    check("Refunds", &[design, ("Card adapter", Upstream), tests]);
    check(
        "Webhooks",
        &[design, tests, ("Split the webhook work", Child)],
    );
    check("Split the webhook work", &[("Webhooks", Parent)]);
    check("Warm the cache", &[("Pick the sizes", Upstream)]);
}

#[test]
fn the_tree_leads_with_what_is_most_pressing() {
    let snapshot = open(&scenarios::stuck()).snapshot();
    let tree = Tree::new(&snapshot, &[], &Filter::default());
    let mut runs_by_need = Vec::new();
    let needs = snapshot.needs();
    for id in needs.iter().filter_map(|need| need.run_id.as_ref()) {
        if !runs_by_need.contains(&id) {
            runs_by_need.push(id);
        }
    }
    let runs_in_tree = tree.rows().iter().filter_map(|row| match &row.id {
        RowId::Run(id) if row.attention.is_some() => Some(id),
        _ => None,
    });
    assert_eq!(runs_in_tree.collect::<Vec<_>>(), runs_by_need);
}
