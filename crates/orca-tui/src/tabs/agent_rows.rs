//! The agents on Now, one line each: on what, doing what, for how long and how full.

use orca_model::present::{self, count, dotted};
use orca_model::{AgentRole, AgentRow};

use super::context::Context;
use super::{phrases, steps};
use crate::document::{BlockWriter, Target};
use crate::text::{self, Spans, label, muted, plain, spaces, span};
use crate::theme;

/// The cells between two columns.
const GAP: usize = 2;
/// The cells for an age, with the space before it.
const AGE: usize = 5;
/// Other columns give way until this much is left for what the agent is doing.
const READABLE_ACTIVITY: usize = 26;
/// Sub-workers are indented no further than this many levels.
const DEEPEST: usize = 4;

/// The widths of the columns, which all rows share. What the agent is doing takes the rest.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    title: usize,
    machine: usize,
    model: usize,
    context: usize,
    has_bars: bool,
}

impl Columns {
    pub(super) fn fitting<'a>(
        cx: Context<'a>,
        rows: impl Iterator<Item = &'a AgentRow<'a>> + Clone,
        width: usize,
    ) -> Self {
        let widest = |cell: &dyn Fn(&AgentRow<'a>) -> Spans| {
            let widest = rows.clone().map(|row| text::width(&cell(row))).max();
            widest.filter(|it| *it > 0).map_or(0, |it| it + GAP)
        };
        let full = Self {
            title: widest(&title).min(width * 3 / 10 + GAP),
            machine: widest(&|row| machine(cx, row)).min(12),
            model: widest(&model).min(18),
            context: widest(&|row| phrases::context(row.usage, true)),
            has_bars: true,
        };
        let without_bars = Self {
            context: widest(&|row| phrases::context(row.usage, false)),
            has_bars: false,
            ..full
        };
        let mut choices = [full, without_bars].into_iter();
        let roomy = choices.find(|it| it.taken() + READABLE_ACTIVITY <= width);
        let mut chosen = roomy.unwrap_or(Self {
            model: 0,
            ..without_bars
        });
        let spare = width.saturating_sub(chosen.taken() + widest(&|row| doing(cx, row)));
        chosen.title = widest(&title).min(chosen.title + spare);
        chosen
    }

    fn taken(self) -> usize {
        self.title + self.machine + self.model + self.context + AGE
    }
}

/// A worker leads to its task. Any other agent has no row in the tree, and opens in place.
pub(super) fn write<'a>(
    out: &mut BlockWriter,
    cx: Context<'a>,
    row: &AgentRow<'a>,
    columns: Columns,
) {
    let cx = cx.on(row.machine);
    let cell = |spans, width: usize| text::fit(text::clip(spans, width.saturating_sub(GAP)), width);
    let context = phrases::context(row.usage, columns.has_bars);
    let age = row.since.map(|at| cx.clock.age(at)).unwrap_or_default();
    let line = [
        cell(title(row), columns.title),
        cell(machine(cx, row), columns.machine),
        cell(model(row), columns.model),
        text::fit(doing(cx, row), out.width().saturating_sub(columns.taken())),
        text::spread(Vec::new(), context, columns.context),
        vec![muted(format!("{age:>AGE$}"))],
    ]
    .concat();
    match (row.run_id.zip(row.task_id), &row.key) {
        (Some((run, task)), _) => out.link(Target::task_in(run, task), |out| out.line(line)),
        (None, Some(key)) => {
            out.link(Target::Agent(key.clone()), |out| out.line(line));
            if cx.tab_state.agent.as_ref() == Some(key) {
                let margin = vec![muted("  │ ")];
                out.beside(margin.clone(), margin, |out| {
                    details(out, cx, row);
                    steps::latest(out, cx, key);
                });
            }
        }
        (None, None) => out.line(line),
    }
}

fn details(out: &mut BlockWriter, cx: Context<'_>, row: &AgentRow<'_>) {
    let fields = present::agent_fields(row.activity, row.no_activity_reason, row.usage);
    let worktree = row.live.and_then(|live| live.worktree.as_deref());
    out.field("agent", Some(dotted([row.kind, worktree])));
    phrases::fields(out, cx, fields);
}

fn title(row: &AgentRow<'_>) -> Spans {
    let (glyph, style) = theme::agent_row(row);
    let name = row.name.map(|name| muted(format!("{name:<3} ")));
    let start = [
        spaces(2 + 2 * row.depth.min(DEEPEST)),
        span(glyph, style),
        spaces(1),
    ];
    let hosted = (row.role == AgentRole::Hosted).then(|| muted(" (hosted)"));
    start
        .into_iter()
        .chain(name)
        .chain([plain(row.title)])
        .chain(hosted)
        .collect()
}

fn machine<'a>(cx: Context<'a>, row: &AgentRow<'a>) -> Spans {
    Vec::from_iter(cx.data.snapshot.machine_label(row.machine).map(muted))
}

fn model(row: &AgentRow<'_>) -> Spans {
    Vec::from_iter(row.model.map(present::short_model).or(row.kind).map(muted))
}

fn doing(cx: Context<'_>, row: &AgentRow<'_>) -> Spans {
    let mut words = Vec::from_iter(row.stale.then(|| span("stale · ", theme::WARNING)));
    words.push(label(present::doing(row)));
    let lifts = row.activity.and_then(|it| it.resets_at);
    words.extend(lifts.map(|at| plain(format!(" until {}", cx.clock.time(at)))));
    let subagents = row
        .activity
        .filter(|it| it.detail.is_some())
        .map_or(0, |it| it.subagents);
    let compactions = row.usage.map_or(0, |it| it.compactions as usize);
    let extras = [(subagents, "subagent"), (compactions, "compaction")].into_iter();
    let extras = extras.filter(|(number, _)| *number > 0);
    words.extend(extras.map(|(number, noun)| muted(format!(" · {}", count(number, noun)))));
    words
}
