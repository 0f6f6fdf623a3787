//! The graph of tasks, as SVG.

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};
use maud::{Markup, html};
use orca_model::present::{CriticalPath, Wave, format_age};
use orca_model::{Liveness, Task, TaskStatus};

use super::context::{RunContext, source_of};
use super::critical_path;
use super::node::Node;
use crate::address;
use crate::fragment::Slot;
use crate::layout::{Layout, Topology, WAVE_PADDING, WaveFrame};
use crate::view::icon::Icon;
use crate::view::parts::{self, tool};
use crate::view::time;

/// Edges are sent in batches of this many, so a change to one does not send them all.
const EDGE_BATCH: usize = 32;

/// The tasks that are drawn, numbered as the [`Topology`] numbers them.
struct Drawing<'a> {
    waves: Vec<&'a Wave>,
    tasks: Vec<&'a Task>,
    topology: Topology,
}

impl<'a> Drawing<'a> {
    fn new(page: &RunContext<'a>, fold: bool) -> Self {
        let (mut waves, mut tasks, mut topology) = (Vec::new(), Vec::new(), Topology::default());
        for wave in &page.run.waves {
            let members = wave.task_ids.iter().filter_map(|id| page.run.task(id));
            let before = tasks.len();
            tasks.extend(members.filter(|task| !fold || task.status != TaskStatus::Completed));
            if tasks.len() > before {
                waves.push(wave);
                topology.waves.push(tasks.len() - before);
            }
        }
        let numbers: HashMap<_, _> = tasks.iter().map(|task| &task.id).zip(0..).collect();
        for (to, task) in tasks.iter().enumerate() {
            topology.edges.extend(
                task.deps
                    .iter()
                    .filter_map(|dep| Some((*numbers.get(dep)?, to))),
            );
        }
        Self {
            waves,
            tasks,
            topology,
        }
    }
}

/// The tools for the toolbar, and the graph.
pub(super) fn graph(page: &RunContext<'_>, fold: bool) -> (Markup, Markup) {
    let path = CriticalPath::new(page.detail, page.now);
    let done = page.run.summary.count(&TaskStatus::Completed);
    let tools = html! {
        @if path.is_some() { (critical_path::toggle()) }
        @if fold {
            a.toggle.on href=(address::select("fold", "")) data-key="d" { "Show " (done) " done" }
        } @else if done > 0 {
            a.toggle href=(address::select("fold", "true")) data-key="d" { "Hide done" }
        }
    };
    let drawing = Drawing::new(page, fold);
    if drawing.tasks.is_empty() {
        let show =
            html! { p { a href=(address::select("fold", "")) { "Show the finished tasks" } } };
        return (tools, parts::empty("Everything is done", show));
    }
    let layout = page
        .renderer
        .layouts
        .get_or_make(&drawing.topology, || Layout::of(&drawing.topology));
    let body = html! {
        .graph {
            .viewport tabindex="0" aria-label="Graph of tasks" {
                (canvas(page, &drawing, &layout, path.as_ref(), fold))
                @if is_moving(page) { (flow(page, &drawing, &layout)) }
                (dimmer(page, &layout))
            }
            .controls {
                (tool("zoom-in", Icon::PLUS, "Zoom in", Some("+")))
                (tool("zoom-out", Icon::MINUS, "Zoom out", Some("-")))
                (tool("fit", Icon::FIT, "Fit the whole graph", Some("f")))
                (tool("locate", Icon::TARGET, "Go to the active work", Some(".")))
            }
            canvas.minimap aria-hidden="true" {}
            @if layout.simplified { small.aside { "Too large to untangle, so drawn simply" } }
        }
        @if let Some(path) = &path { (critical_path::summary(page, path)) }
    };
    (tools, body)
}

/// Motion says that work is going on, which only a live source can know.
pub(super) fn is_moving(page: &RunContext<'_>) -> bool {
    source_of(page, page.detail).is_some_and(|source| {
        source.reachable && (source.demo || source.liveness == Liveness::Running)
    })
}

fn canvas(
    page: &RunContext<'_>,
    drawing: &Drawing<'_>,
    layout: &Layout,
    path: Option<&CriticalPath>,
    fold: bool,
) -> Slot {
    let critical: HashSet<_> = path.into_iter().flat_map(CriticalPath::task_ids).collect();
    let pairs = path.iter().flat_map(|path| path.steps.array_windows());
    let critical_edges: HashSet<_> = pairs
        .map(|[from, to]| (&from.task_id, &to.task_id))
        .collect();
    let edges: Vec<_> = drawing.topology.edges.iter().zip(&layout.edges).collect();
    let edges = edges.chunks(EDGE_BATCH).enumerate().map(|(batch, edges)| {
        let look = |&(&(from, to), line): &(&(usize, usize), _)| {
            let (source, target) = (drawing.tasks[from], drawing.tasks[to]);
            let critical = critical_edges.contains(&(&source.id, &target.id));
            let flows = target.status == TaskStatus::Dispatched;
            (from, to, line, flows, critical)
        };
        let edges: Vec<_> = edges.iter().map(look).collect();
        page.fragments
            .add_or_reuse(("edges", fold, batch), &edges, |id| {
                html! {
                    g id=(id) {
                        @for &(from, to, line, flows, critical) in &edges {
                            path.edge.flows[flows].critical[critical] data-from=(from) data-to=(to)
                                d={ (line) "m-5-3.5 5 3.5-5 3.5" } {}
                        }
                    }
                }
            })
    });
    let nodes = drawing.tasks.iter().zip(&layout.nodes);
    let nodes = nodes.map(|(task, &corner)| {
        Node::new(page, task, corner, critical.contains(&task.id)).render(page, fold)
    });

    page.fragment(("canvas", &page.run.summary.id, fold), |id| {
        html! {
            svg.canvas id=(id) width=(layout.width) height=(layout.height)
                viewBox=(view_box(layout)) {
                g {
                    @if page.run.waves.len() > 1 {
                        @for (one, frame) in drawing.waves.iter().zip(&layout.waves) {
                            (wave(one, frame))
                        }
                    }
                }
                g { @for batch in edges { (batch) } }
                g { @for node in nodes { (node) } }
            }
        }
    })
}

/// Dots that travel along the edges into dispatched tasks. They lie over the graph and not in it,
/// so that moving them does not paint every task again.
fn flow(page: &RunContext<'_>, drawing: &Drawing<'_>, layout: &Layout) -> Slot {
    let edges = drawing.topology.edges.iter().zip(&layout.edges);
    let lines = edges.filter(|((_, to), _)| drawing.tasks[*to].status == TaskStatus::Dispatched);
    let lines: String = lines.map(|(_, line)| line.as_str()).collect();
    page.fragment("flow", |id| {
        html! {
            svg.overlay.flow id=(id) viewBox=(view_box(layout)) aria-hidden="true" {
                @if !lines.is_empty() { path d=(lines) {} }
            }
        }
    })
}

/// What `selection.js` draws over the graph to dim all that is not selected.
fn dimmer(page: &RunContext<'_>, layout: &Layout) -> Slot {
    page.fragment("dimmer", |id| {
        html! {
            svg.overlay id=(id) viewBox=(view_box(layout)) aria-hidden="true" {
                path.veil {}
                path.trail {}
            }
        }
    })
}

fn view_box(layout: &Layout) -> String {
    format!("0 0 {} {}", layout.width, layout.height)
}

fn wave(wave: &Wave, frame: &WaveFrame) -> Markup {
    html! {
        g.wave {
            rect x=(frame.x + 1) y="1" width=(frame.width - 2) height=(frame.height - 2) rx="12" {}
            text x=(frame.x + WAVE_PADDING) y="26" {
                tspan.number { "Wave " (wave.number) }
                @if let Some(idle) = wave.idle_seconds_before.and_then(TimeDelta::try_seconds) {
                    " · after " (format_age(idle)) " idle"
                } @else if let Some(at) = wave.started_at {
                    " · " tspan datetime=(time::stamp(at)) data-show="clock" {}
                }
            }
        }
    }
}
