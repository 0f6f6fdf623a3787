//! Runs, tasks and agents as tables. With `ids`, a table names the run of each row.

use chrono::TimeDelta;
use orca_model::present::{
    self, AttemptCounts, Column, Label, Statistics, Table, TaskSort, TaskTableRow, Text, Tone,
    format_duration,
};
use orca_model::{Snapshot, TaskStatus, Timestamp};

use super::ShortIds;

const COUNT_COLUMNS: [Column; 8] = [
    Column::new("done").right(),
    Column::new("time").right(),
    Column::new("retries").right().optional(),
    Column::new("failures").right().optional(),
    Column::new("stopped").right().optional(),
    Column::new("no start").right().optional(),
    Column::new("rejected").right().optional(),
    Column::new("asked").right().optional(),
];

pub(crate) fn run_table(snapshot: &Snapshot, ids: &ShortIds<'_>) -> Table {
    let columns = [
        Column::new("run"),
        Column::new("state"),
        Column::new("done").right(),
        Column::new("failed").right().spare(),
        Column::new("needs").right(),
        Column::new("active").right().optional(),
        Column::new("objective").wrapping(),
    ];
    let rows = snapshot.nested_runs().into_iter().map(|(depth, run)| {
        let now = snapshot.now_on(run.machine.as_deref());
        let attention = run.attention.map(|severity| Label::from(severity).tone);
        [
            ids.of(&run.id).into(),
            present::run_state(snapshot, run),
            (run.task_count > 0)
                .then(|| present::done_of_all(run))
                .into(),
            count(run.count(&TaskStatus::Failed)).toned(Tone::Bad),
            count(run.attention_count).toned(attention.unwrap_or(Tone::Neutral)),
            run.last_activity_at.map(|at| Text::ago(at, now)).into(),
            Text::nested(depth).then(run.label.as_str()),
        ]
    });
    Table::new(columns, rows)
}

pub(crate) fn task_table<'a>(
    rows: impl IntoIterator<Item = &'a TaskTableRow<'a>>,
    sort: TaskSort,
    ids: Option<ShortIds<'_>>,
    now_on: impl Fn(Option<&str>) -> Timestamp,
) -> Table {
    // A narrow terminal never loses the column that the rows are ordered by.
    let sortable = |heading, column| match Column::new(heading).right() {
        sorted if column == sort => sorted,
        other => other.optional(),
    };
    let columns = [
        Column::new("task"),
        Column::new("status"),
        Column::new("agent"),
        sortable("time", TaskSort::Duration),
        Column::new("finding").optional(),
        Column::new("run").optional(),
        sortable("tries", TaskSort::Attempts),
        sortable("failed", TaskSort::Failures),
        // It is empty, and so left out, unless the order is by a time.
        Column::new(sort.name()).right(),
        Column::new("kind").optional(),
        Column::new("model").optional(),
        Column::new("title").wrapping(),
    ];
    let rows = rows.into_iter().map(|row| {
        [
            row.id.as_str().into(),
            Text::dotted([Some(row.status.into()), row.attempt_note()]),
            row.agent.map(|name| name.as_str()).into(),
            row.duration.map(|span| span.short_label()).into(),
            Text::from(row.finding.map(|kind| kind.label())).toned(Tone::Warning),
            ids.as_ref().map(|ids| ids.of(row.run_id)).into(),
            count(row.attempt_count),
            count(row.failure_count).toned(Tone::Bad),
            row.time(sort)
                .map(|at| Text::ago(at, now_on(row.machine)))
                .into(),
            row.agent_kind.into(),
            row.requested_model.into(),
            row.title.into(),
        ]
    });
    Table::new(columns, rows)
}

pub(crate) fn agent_table(
    statistics: &Statistics,
    ids: Option<ShortIds<'_>>,
    now_on: impl Fn(Option<&str>) -> Timestamp,
) -> Table {
    let who = [
        Column::new("run"),
        Column::new("agent"),
        Column::new("state"),
        Column::new("seen").right(),
        Column::new("context").right().optional(),
        Column::new("cost").right().optional(),
        Column::new("kind").optional(),
        Column::new("model").optional(),
    ];
    let place = [
        Column::new("host").optional(),
        Column::new("worktree").optional(),
        Column::new("doing").wrapping(),
    ];
    let columns = [&who[..], &COUNT_COLUMNS, &place].concat();
    let mut rows = Vec::new();
    for row in &statistics.agents {
        let (agent, now) = (&row.agent, now_on(row.run_id.machine()));
        let activity = agent.participation.activity().filter(|_| agent.active);
        let who = [
            ids.as_ref().map(|ids| ids.of(&row.run_id)).into(),
            agent.name.as_str().into(),
            Label::from(agent.state).into(),
            agent.observed.map(|seen| Text::ago(seen.at, now)).into(),
            agent.usage.as_ref().and_then(present::context).into(),
            Text::cost(agent.usage.as_ref()),
            agent.kind.as_deref().into(),
            agent.model().into(),
        ];
        let place = [
            agent.host.as_ref().map(ToString::to_string).into(),
            agent.worktree.as_ref().map(|tree| &*tree.name).into(),
            Text::from(activity.map(|activity| present::doing(activity, true))).cut(80),
        ];
        rows.push([&who[..], &count_cells(&row.counts), &place].concat());
    }
    if let Some(counts) = &statistics.no_agent {
        let mut cells = vec![Text::default(); columns.len()];
        cells[1] = Text::muted("none");
        cells[who.len()..][..COUNT_COLUMNS.len()].clone_from_slice(&count_cells(counts));
        rows.push(cells);
    }
    Table { columns, rows }
}

pub(crate) fn kind_table(statistics: &Statistics) -> Table {
    let who = [
        Column::new("kind"),
        Column::new("model").wrapping(),
        Column::new("agents").right(),
    ];
    let rows = statistics.kinds.iter().map(|row| {
        let kind = row
            .kind
            .as_ref()
            .map_or(Text::muted("unrecorded"), Text::name);
        let who = [
            kind,
            row.requested_model.as_deref().into(),
            count(row.agents),
        ];
        [&who[..], &count_cells(&row.counts)].concat()
    });
    Table {
        columns: [&who[..], &COUNT_COLUMNS].concat(),
        rows: rows.collect(),
    }
}

fn count_cells(counts: &AttemptCounts) -> [Text; 8] {
    let growing = if counts.open_seconds > 0 { "+" } else { "" };
    let time = TimeDelta::try_seconds(counts.seconds + counts.open_seconds)
        .filter(|_| counts.attempts > counts.untimed_attempts);
    [
        format!("{}/{}", counts.completed, counts.tasks).into(),
        time.map(|time| format_duration(time) + growing).into(),
        count(counts.retries),
        count(counts.failures).toned(Tone::Bad),
        count(counts.stopped),
        count(counts.failed_starts),
        count(counts.rejected),
        count(counts.questions),
    ]
}

/// A zero is left out, so that the other counts stand out.
fn count(number: usize) -> Text {
    (number > 0).then(|| Text::words(number.to_string())).into()
}
