//! The tabs that are screens of the model's: which of its blocks go where.

use orca_model::present::{
    self, Block, Changes, Link, Overview, RunScreen, TaskResult, TaskScreen, Text, TimeChart,
    USAGE_PERIODS, count, section,
};
use orca_model::{Run, RunDetail, Task, UsageBy};

use super::context::when_read;
use super::{Context, blocks, source};
use crate::document::{Document, Line, PassageKey, Target};
use crate::text::{spaces, span};
use crate::theme::{self, MUTED, PLAIN, STRONG};

/// How many steps an overview shows.
const LATEST_STEPS: usize = 5;

pub(super) fn now<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let mut overview = Overview::new(&cx.data.snapshot);
    cx.data.results.recall(&mut overview);
    blocks::add(doc, cx, overview.blocks(&cx.filter.scope()));
    if let dormant @ 1.. = overview.totals.dormant_runs {
        doc.note(format!(
            "{} folded away under history.",
            count(dormant, "dormant run")
        ));
    }
}

pub(super) fn run<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    run: &'a Run,
    detail: Option<&'a RunDetail>,
) {
    let screen = RunScreen {
        snapshot: &cx.data.snapshot,
        run,
        detail,
        now: cx.clock.now,
    };
    let steps = latest_steps(cx, &Link::Run(run.summary.id.clone()));
    blocks::add(doc, cx, [screen.all(), steps].concat());
    source::notices(doc, detail.map_or(&[], |detail| &detail.notices));
}

pub(super) fn task<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    screen: TaskScreen<'a>,
    detail: Option<&'a RunDetail>,
) {
    let task = screen.task;
    let agent = task
        .attempt()
        .map(|attempt| Block::Fields(screen.agent_fields(attempt)));
    let blocks = [
        screen.findings(),
        screen.facts(),
        section("Its agent", agent),
        latest_steps(cx, &Link::Task(task.run_id.clone(), task.id.clone())),
        detail
            .map(|detail| screen.result(detail))
            .unwrap_or_default(),
    ];
    blocks::add(doc, cx, blocks.concat());
}

/// Nothing is shown until they have been read.
fn latest_steps<'a>(cx: Context<'a>, agent: &Link) -> Vec<Block<'a>> {
    let Some(Ok(peek)) = cx.data.agent.get(agent) else {
        return Vec::new();
    };
    let latest = peek.steps().rchunks(LATEST_STEPS).next();
    section("Latest steps", latest.map(Block::Steps))
}

/// Every step that was read, following new ones while the view is at the end.
pub(super) fn steps<'a>(doc: &mut Document<'a>, cx: Context<'a>, agent: Option<Link>) {
    match when_read(doc, agent.and_then(|agent| cx.data.agent.get(&agent))).map(|peek| peek.steps())
    {
        Some([]) => doc.note("Its transcript has no steps yet."),
        Some(steps) => {
            doc.follow_end();
            blocks::add(doc, cx, vec![Block::Steps(steps)]);
        }
        None => {}
    }
}

pub(super) fn agent<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let agent = cx.tab_state.agent.as_ref();
    if let Some(peek) = when_read(doc, agent.and_then(|agent| cx.data.agent.get(agent))) {
        let mut screen = peek.blocks(&cx.data.snapshot);
        screen.insert(0, Block::Heading(Text::quote(&peek.title)));
        blocks::add(doc, cx, screen);
    }
}

pub(super) fn spec<'a>(doc: &mut Document<'a>, task: &Task, detail: &'a RunDetail) {
    match detail.text(&task.id).filter(|text| !text.spec.is_empty()) {
        Some(text) => doc.add("spec", |out| out.markdown(&text.spec)),
        None => doc.note("This task has no spec."),
    }
}

pub(super) fn result<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    screen: TaskScreen<'a>,
    detail: &'a RunDetail,
) {
    let Some(result) = TaskResult::of(detail, screen.task) else {
        return doc.note(if screen.task.status.is_finished() {
            "Orca recorded no result."
        } else {
            "No result yet."
        });
    };
    // One passage, because a search looks for its phrase in the first.
    let report = screen.result(detail);
    doc.add("report", move |out| blocks::write_all(out, cx, &report));

    let Some(stored) = result.stored else { return };
    let name = (screen.task.id.clone(), "stored");
    let key = PassageKey::of(&name);
    doc.add(name, move |out| {
        let is_unfolded = cx.tab_state.unfolded.contains(&key);
        let label = format!("{} as stored in tasks.result", theme::fold(!is_unfolded));
        out.link(Target::Fold(key), |out| out.note(&label));
        if is_unfolded {
            out.text(stored, PLAIN);
        }
    });
}

pub(super) fn timeline<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    detail: &RunDetail,
    task: Option<&Task>,
) {
    let chart = TimeChart {
        detail,
        now: cx.clock.now,
        width: doc.width(),
        selected: task.map(|task| &task.id),
        clock: &|at, pattern| cx.clock.format(at, pattern),
    };
    blocks::add(doc, cx, chart.blocks());
}

pub(super) fn changes<'a>(doc: &mut Document<'a>, cx: Context<'a>, run: Option<&Run>) {
    let snapshot = &cx.data.snapshot;
    let changes = match (run, &cx.tab_state.file) {
        (Some(run), _) => Changes::default().with_run(run),
        (None, None) => Changes::of_all(snapshot),
        (None, Some(path)) => {
            doc.add("all files", |out| {
                out.link(Target::File(None), |out| out.note("← all files"))
            });
            Changes::of_all(snapshot).of_file(path)
        }
    };
    blocks::add(doc, cx, changes.blocks(snapshot));
}

pub(super) fn usage<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let chosen @ (since, by) = cx.tab_state.usage();
    let periods = USAGE_PERIODS.map(|(label, since)| (label, (since, by)));
    let groupings = [
        UsageBy::Project,
        UsageBy::Model,
        UsageBy::Day,
        UsageBy::Run,
        UsageBy::Session,
    ]
    .map(|by| (by.name(), (since, by)));
    for choices in [periods.to_vec(), groupings.to_vec()] {
        doc.add(choices[0].0, move |out| {
            let mut line = Line::default();
            for &(label, choice) in &choices {
                let style = if choice == chosen {
                    STRONG.underlined()
                } else {
                    MUTED
                };
                line.push(span(label, style), Some(Target::Usage(choice)));
                line.push(spaces(2), None);
            }
            out.push_clipped(line);
        });
    }
    let snapshot = &cx.data.snapshot;
    if let Some(report) = when_read(doc, cx.data.usage.get(&chosen)) {
        let (limits, usage) = (
            present::plan_limits(snapshot),
            present::usage(snapshot, report),
        );
        blocks::add(doc, cx, [limits, usage].concat());
    }
}
