//! A task's neighbourhood: what it depends on to its left, and what depends on it to its right.
//!
//! Only direct neighbours are drawn, so every line is a real dependency. Opening one moves the
//! graph to it, and the tasks further away are listed underneath.

use orca_model::present::{RowId, TaskScreen, absent_task, dotted};
use orca_model::{Run, Task, TaskId};
use ratatui_core::style::Style;

use super::context::Context;
use super::phrases;
use crate::document::{Document, Line, PassageWriter, Target};
use crate::selection::Tab;
use crate::text::{self, Spans, muted, plain, spaces, span};
use crate::theme::{self, BAD};

/// The cells between two columns of boxes.
const GAP: usize = 4;
const WIDEST_BOX: usize = 40;

/// The joints of an only box, and of the first, a middle and the last of several.
const JOINING: [&str; 4] = ["───▶", "─┬─▶", "─┤  ", "─╯  "];
const FORKING: [&str; 4] = ["───▶", "─┬─▶", " ├─▶", " ╰─▶"];

/// One box.
struct Node {
    title: Spans,
    caption: String,
    style: Style,
    target: Option<Target>,
    /// Whether it is the task at the centre, which has a heavy border.
    central: bool,
}

#[derive(Clone, Copy)]
struct Neighbourhood<'a> {
    cx: Context<'a>,
    run: &'a Run,
    task: &'a Task,
    box_width: usize,
}

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, screen: TaskScreen<'a>) {
    let TaskScreen { run, task, .. } = screen;
    let sides = usize::from(!task.deps.is_empty()) + usize::from(!task.dependants.is_empty());
    let box_width = (doc.width().saturating_sub(sides * GAP) / (sides + 1)).clamp(8, WIDEST_BOX);
    let neighbourhood = Neighbourhood {
        cx,
        run,
        task,
        box_width,
    };
    for row in 0..task.deps.len().max(task.dependants.len()).max(1) {
        doc.add(row, move |out| neighbourhood.row(out, row));
    }
    if sides == 0 {
        doc.note("It depends on nothing, and nothing depends on it.");
    }
    if task.in_cycle {
        doc.add("cycle", |out| {
            out.text("It depends on itself, through a cycle.", BAD)
        });
    }
    doc.add("lineage", move |out| {
        super::blocks::fields(out, cx, &screen.lineage())
    });
    for (title, tasks, drawn) in [
        ("Further upstream", run.upstream(&task.id), &task.deps),
        (
            "Further downstream",
            run.downstream(&task.id),
            &task.dependants,
        ),
    ] {
        let mut further = tasks
            .into_iter()
            .filter(|other| !drawn.contains(&other.id))
            .peekable();
        if further.peek().is_some() {
            doc.heading(title);
        }
        for other in further {
            doc.add((title, &other.id), move |out| {
                phrases::task_link(out, other)
            });
        }
    }
}

impl Neighbourhood<'_> {
    /// One row of boxes. The task itself is in the first, so that even a short pane shows it.
    fn row(self, out: &mut PassageWriter, row: usize) {
        let Task {
            deps, dependants, ..
        } = self.task;
        let left = deps.get(row).map(|id| self.neighbour(id));
        let centre = (row == 0).then(|| Node::of(self.run, self.task, None));
        let right = dependants.get(row).map(|id| self.neighbour(id));
        let nodes = [&left, &centre, &right].into_iter().flatten();
        let tallest = nodes
            .map(|node| node.title_lines(self.box_width).len())
            .max();
        let mut lines = vec![Line::default(); tallest.unwrap_or(1) + 2];

        if !deps.is_empty() {
            self.column(&mut lines, left.as_ref(), true);
            wires(&mut lines, row, deps.len(), JOINING);
        }
        self.column(&mut lines, centre.as_ref(), !dependants.is_empty());
        if !dependants.is_empty() {
            wires(&mut lines, row, dependants.len(), FORKING);
            self.column(&mut lines, right.as_ref(), false);
        }
        lines.into_iter().for_each(|line| out.push(line));
    }

    fn neighbour(self, id: &TaskId) -> Node {
        let target = Target::row(RowId::Task(id.clone()), Tab::Graph);
        if let Some(task) = self.cx.data.task(id, self.cx.machine) {
            return Node::of(self.run, task, Some(target));
        }
        let (missing, why) = (
            self.task.missing_deps.contains(id),
            absent_task(self.task, id),
        );
        Node {
            title: vec![plain(id.as_str())],
            caption: why.to_string(),
            style: theme::style(why.tone),
            target: (!missing).then_some(target),
            central: false,
        }
    }

    /// Adds a box, or the space of one, to the end of each line.
    fn column(self, lines: &mut [Line], node: Option<&Node>, has_exit: bool) {
        let drawn = node.map(|node| node.draw(self.box_width, lines.len(), has_exit));
        let mut drawn = drawn.into_iter().flatten();
        for (number, line) in lines.iter_mut().enumerate() {
            let start = text::width(&line.spans);
            line.spans
                .extend(drawn.next().unwrap_or_else(|| vec![spaces(self.box_width)]));
            if let Some(target) = node
                .and_then(|node| node.target.as_ref())
                .filter(|_| number == 1)
            {
                line.links
                    .push((start + 1..start + self.box_width - 1, target.clone()));
            }
        }
    }
}

/// Adds the wires between two columns.
fn wires(lines: &mut [Line], row: usize, boxes: usize, joints: [&str; 4]) {
    let [only, first, middle, last] = joints;
    let (above, below) = (row > 0 && row < boxes, row + 1 < boxes);
    let joint = match (above, below) {
        _ if row >= boxes => "    ",
        (false, false) => only,
        (false, true) => first,
        (true, true) => middle,
        (true, false) => last,
    };
    for (number, line) in lines.iter_mut().enumerate() {
        line.spans.push(muted(match number {
            1 => joint,
            0 if above => " │  ",
            2.. if below => " │  ",
            _ => "    ",
        }));
    }
}

impl Node {
    fn of(run: &Run, task: &Task, target: Option<Target>) -> Self {
        let mut findings = run.findings_of(&task.id);
        let (state, style) = match findings.find(|finding| finding.needs_person) {
            Some(finding) => {
                let (glyph, style) = theme::blockage(Some(finding.severity));
                (format!("{glyph} {}", finding.label()), style)
            }
            None => (task.status.label().into(), theme::style_of(&task.status)),
        };
        Self {
            title: phrases::titled(&task.status, &task.title),
            caption: dotted([Some(&*state), task.agent.as_deref()]),
            style,
            central: target.is_none(),
            target,
        }
    }

    /// The title on at most two lines.
    fn title_lines(&self, width: usize) -> Vec<Spans> {
        let mut lines = text::wrap(&self.title, width - 4).into_iter();
        let mut title = Vec::from_iter(lines.next());
        if lines.len() > 0 {
            title.push([spaces(2)].into_iter().chain(lines.flatten()).collect());
        }
        title
    }

    fn draw(&self, width: usize, height: usize, has_exit: bool) -> Vec<Spans> {
        let (top, bottom, [across, down, exit]) = if self.central {
            (["┏", "┓"], ["┗", "┛"], ["━", "┃", "┠"])
        } else {
            (["╭", "╮"], ["╰", "╯"], ["─", "│", "├"])
        };
        let border = |text: &str| span(text, self.style);
        let rule = |cells: usize| border(&across.repeat(cells));
        let mut lines = vec![vec![border(top[0]), rule(width - 2), border(top[1])]];
        let mut title = self.title_lines(width).into_iter();
        for number in 1..height - 1 {
            let mut line = vec![border(down), spaces(1)];
            line.extend(text::fit(title.next().unwrap_or_default(), width - 4));
            line.extend([
                spaces(1),
                border(if has_exit && number == 1 { exit } else { down }),
            ]);
            lines.push(line);
        }
        let caption = text::clip(vec![border(&self.caption)], width - 4);
        let rest = rule(width - 4 - text::width(&caption));
        let start = [border(bottom[0]), spaces(1)];
        let end = [spaces(1), rest, border(bottom[1])];
        lines.push(start.into_iter().chain(caption).chain(end).collect());
        lines
    }
}
