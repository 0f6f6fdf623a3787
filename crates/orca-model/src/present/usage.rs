//! A sum of tokens and cost as blocks.

use super::block::{Fields, note, section};
use super::{
    Block, Column, Link, Table, Text, Tone, cost_basis, spend, token_counts, uncounted, unpriced,
};
use crate::data::{Snapshot, Usage};
use crate::engine::{UsageBy, UsageReport, UsageRow};

/// The periods that a screen offers, each with its value for `--since`.
pub const USAGE_PERIODS: [(&str, &str); 3] =
    [("Today", "today"), ("7 days", "7d"), ("30 days", "30d")];

/// The screen of what a row of a report stands for, if it has one.
pub fn usage_link(row: &UsageRow, by: UsageBy) -> Option<Link> {
    match (by, row.run_id.clone(), row.task_id.clone()) {
        (UsageBy::Session, ..) => Some(Link::Session(
            crate::data::SessionId::from(row.key.as_deref()?).on(row.machine.as_deref()),
        )),
        (_, Some(run), Some(task)) => Some(Link::Task(run, task)),
        (_, run, _) => run.map(Link::Run),
    }
}

/// The rows with their total, how a run's was shared out, and what the figures leave out.
pub fn usage<'a>(snapshot: &Snapshot, report: &UsageReport) -> Vec<Block<'a>> {
    let table = if report.rows.is_empty() {
        note("No transcript has any tokens to count here.")
    } else {
        Block::Table(usage_table(snapshot, report))
    };
    [vec![table], usage_notes(report), run_shares(report)].concat()
}

fn usage_table(snapshot: &Snapshot, report: &UsageReport) -> Table {
    let has_ids = !matches!(report.by, UsageBy::Project | UsageBy::Model | UsageBy::Day);
    let figure = |name| Column::new(name).right();
    let columns = [
        Column::new(report.by.name()),
        Column::new("machine"),
        figure("tokens"),
        figure("cost"),
        figure("input").optional(),
        figure("output").optional(),
        figure("cache read").optional(),
        figure("cache write").optional(),
        figure("calls").spare(),
        Column::new("title").wrapping(),
    ];
    let cells = |key: Option<Text>, machine: Option<&str>, usage: &Usage, title: Text| {
        let [all, input, output, read, write] = token_counts(usage).map(Text::words);
        [
            key.into(),
            machine.map(Text::name).into(),
            all,
            Text::cost(Some(usage)),
            input,
            output,
            read,
            write,
            Text::words(usage.calls.to_string()),
            title,
        ]
    };
    let rows = report.rows.iter().map(|row| {
        let machine = snapshot
            .machine_label(row.machine.as_deref())
            .filter(|_| has_ids && row.key.is_some());
        let (key, title) = if has_ids {
            (row.key.as_deref(), row.label.as_str())
        } else {
            (Some(row.label.as_str()), "")
        };
        let title = Text::quote(title).linked(usage_link(row, report.by));
        cells(key.map(Text::name), machine, &row.usage, title)
    });
    let total = cells(
        Some(Text::words("total")),
        None,
        &report.total,
        Text::default(),
    );
    let total = total.map(|cell| cell.toned(Tone::Strong));
    Table::new(columns, rows.chain([total]))
}

/// What a report's costs rest on, and each thing that it leaves out.
pub fn usage_notes<'a>(report: &UsageReport) -> Vec<Block<'a>> {
    let basis = format!(
        "Costs are estimates, {}; the list is of {}.",
        cost_basis(&report.total),
        report.prices_as_of
    );
    let missing = unpriced(&report.total)
        .into_iter()
        .chain(uncounted(&report.uncounted_kinds))
        .chain(report.problems.iter().cloned());
    let missing = missing.map(|sentence| Block::Line(Text::quote(sentence).toned(Tone::Warning)));
    let basis = report.total.cost_usd.map(|_| note(basis));
    basis.into_iter().chain(missing).collect()
}

/// How much of one run's went to its coordinator, to work that was kept, and to attempts that failed.
pub fn run_shares<'a>(report: &UsageReport) -> Vec<Block<'a>> {
    let share = |usage: &Usage| {
        let percent = usage.tokens().saturating_mul(100) / report.total.tokens().max(1);
        spend(usage).map(|spend| {
            Text::words(spend).then(Text::muted(format!(" ({percent}% of the tokens)")))
        })
    };
    let fields = report.shares.as_ref().and_then(|shares| {
        let fields = Fields::default()
            .add("Coordinator", share(&shares.coordinator))
            .add("Kept work", share(&shares.kept));
        fields.add("Failed attempts", share(&shares.failed)).block()
    });
    section("Where it went", fields)
}
