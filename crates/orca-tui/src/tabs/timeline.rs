//! Where a run's time went: a lane per agent, and the critical path.

use std::collections::HashSet;
use std::rc::Rc;

use chrono::TimeDelta;
use orca_model::present::count;
use orca_model::{
    Bar, CriticalPath, Lane, MarkKind, RowId, RunDetail, Scale, Step, Task, TaskId, Timeline,
    Timestamp, format_duration,
};
use ratatui::style::Style;

use super::context::Context;
use super::phrases;
use crate::clock::Clock;
use crate::document::{BlockWriter, Document, Line, Target};
use crate::selection::Tab;
use crate::text::{self, Spans, muted, plain, spaces, span};
use crate::theme::{self, GOOD, MUTED, RELATED, STRONG, WARNING};

const LEGEND: [&str; 8] = [
    "├─┤ attempt",
    "┣━┫ critical path",
    "▶ still going",
    "✗ failed",
    "? asked",
    "· still waiting",
    "! answered",
    "┆ time squeezed",
];

/// What every lane is drawn against.
struct Axis<'a> {
    scale: Scale,
    label_width: usize,
    columns: usize,
    critical: HashSet<TaskId>,
    selected: Option<&'a TaskId>,
}

/// A row of cells that later drawing covers. A wide character leaves the cell after it empty.
type Cells = Vec<(String, Style)>;

pub(super) fn write<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    detail: &'a RunDetail,
    task: Option<&'a Task>,
) {
    let Some(timeline) = Timeline::new(detail, cx.clock.now) else {
        return doc.note("Nothing has been dispatched or asked in this run.");
    };
    let path = CriticalPath::new(detail, cx.clock.now).map(Rc::new);
    let steps = path.iter().flat_map(|path| &path.steps);
    let labels = timeline.lanes.iter().map(|lane| lane.label.len());
    let label_width = labels.max().unwrap_or(0) + 1;
    let axis = Rc::new(Axis {
        scale: timeline.scale,
        label_width,
        columns: doc.width().saturating_sub(label_width).max(1),
        critical: steps.map(|step| step.task_id.clone()).collect(),
        selected: task.map(|task| &task.id),
    });

    if let Some(path) = path.clone() {
        doc.add("total", move |out| total(out, &path));
    }
    doc.note(LEGEND.map(text::unbroken).join("  "));
    let ruler = Rc::clone(&axis);
    doc.add("ticks", move |out| ruler.ticks(out, cx.clock));
    for lane in timeline.lanes {
        let axis = Rc::clone(&axis);
        doc.add(lane.label.clone(), move |out| axis.lane(out, &lane));
    }
    for gap in &axis.scale.gaps {
        doc.note(format!(
            "┆ {} from {}",
            gap.caption(),
            cx.clock.time(gap.span.from.at)
        ));
    }
    if let untimed @ 1.. = timeline.untimed_attempts {
        doc.note(format!(
            "Not drawn: {} with no recorded start.",
            count(untimed, "attempt")
        ));
    }
    let Some(path) = path else { return };
    doc.heading("The critical path, step by step");
    for (index, step) in path.steps.iter().enumerate() {
        let path = Rc::clone(&path);
        doc.add(&step.task_id, move |out| {
            write_step(out, cx, &path.steps[index])
        });
    }
}

fn total(out: &mut BlockWriter, path: &CriticalPath) {
    let mut words = vec![span(format!("Critical path {}", path.span.label()), STRONG)];
    for (index, &(phase, seconds)) in path.seconds.iter().enumerate() {
        let time = format_duration(TimeDelta::seconds(seconds));
        words.push(muted(if index == 0 { ": " } else { " · " }));
        words.push(span(
            text::unbroken(&format!("{time} {}", phase.label())),
            theme::style_of(phase),
        ));
    }
    out.wrap(words);
}

fn write_step(out: &mut BlockWriter, cx: Context<'_>, step: &Step) {
    let agent = step.agent.as_ref().map(|name| format!("  {name}"));
    let left = vec![plain(&step.title), muted(agent.unwrap_or_default())];
    out.link(Target::task(&step.task_id), |out| {
        out.spread(left, vec![spaces(2), plain(step.span.label())]);
    });
    for segment in &step.segments {
        let words = format!("{} {}", segment.span.label(), segment.phase.label());
        let mut words = vec![span(words, theme::style_of(segment.phase))];
        words.extend(phrases::source(cx, &segment.span.caption()));
        out.item(muted("  •"), |out| out.wrap(words));
    }
}

impl Axis<'_> {
    fn column(&self, at: Timestamp) -> usize {
        (self.scale.position(at) * (self.columns - 1) as f64).round() as usize
    }

    fn ticks(&self, out: &mut BlockWriter, clock: Clock) {
        let Scale {
            start, end, ticks, ..
        } = &self.scale;
        let pattern = match *end - *start {
            length if length < TimeDelta::minutes(8) => "╷%H:%M:%S",
            length if length < TimeDelta::days(1) => "╷%H:%M",
            _ => "╷%b %-d %H:%M",
        };
        let (mut line, mut used) = (vec![spaces(self.label_width)], 0);
        for &tick in ticks {
            let (column, label) = (self.column(tick), clock.format(tick, pattern) + " ");
            let end = column + label.chars().count();
            if column >= used && end <= self.columns {
                line.extend([spaces(column - used), muted(label)]);
                used = end;
            }
        }
        out.line(line);
    }

    fn lane(&self, out: &mut BlockWriter, lane: &Lane) {
        for row in 0..lane.rows {
            let mut cells: Cells = vec![(" ".to_owned(), MUTED); self.columns];
            let marks = lane.marks.iter().filter(|_| row == 0);
            for wait in marks.clone().filter_map(|mark| mark.open_wait) {
                cells[self.column(wait.from.at)..].fill(("·".to_owned(), WARNING));
            }
            for gap in &self.scale.gaps {
                let middle = self
                    .column(gap.span.from.at)
                    .midpoint(self.column(gap.span.to.at));
                cells[middle].0 = "┆".to_owned();
            }
            let marked: Vec<_> = marks.map(|mark| (self.column(mark.at), mark)).collect();
            let mut links = Vec::new();
            for bar in lane.bars.iter().filter(|bar| bar.row == row) {
                let (from, to) = (self.column(bar.start), self.column(bar.end()));
                let marks = marked.iter().map(|&(column, _)| column);
                let free = marks
                    .filter(|&column| column > from)
                    .min()
                    .unwrap_or(to)
                    .min(to);
                self.bar(&mut cells[from..=to], bar, free - from);
                let target = Target::row(RowId::Task(bar.task_id.clone()), Tab::Timeline);
                links.push((self.label_width + from..self.label_width + to + 1, target));
            }
            for (column, mark) in marked {
                cells[column] = match mark.kind {
                    MarkKind::Answer => ("!".to_owned(), GOOD.bold()),
                    _ => ("?".to_owned(), WARNING.bold()),
                };
            }
            let label = if row == 0 { lane.label.as_str() } else { "" };
            let mut spans: Spans = text::fit(vec![plain(label)], self.label_width);
            spans.extend(cells.into_iter().map(|(symbol, style)| span(symbol, style)));
            out.push(Line { spans, links });
        }
    }

    /// Draws a bar over all of `cells`, with its title in the first `free` of them if that fits.
    fn bar(&self, cells: &mut [(String, Style)], bar: &Bar, free: usize) {
        let style = match self.selected {
            Some(id) if *id == bar.task_id => RELATED.bold().underlined(),
            _ => theme::attempt(&bar.status).1,
        };
        let [start, across, end, short] = match self.critical.contains(&bar.task_id) {
            true => ["┣", "━", "┫", "┃"],
            false => ["├", "─", "┤", "│"],
        };
        let last = match bar.span {
            Some(span) if span.open => "▶",
            _ if bar.status.is_failure() => "✗",
            _ if cells.len() == 1 => short,
            _ => end,
        };
        cells.fill((across.to_owned(), style));
        cells[0].0 = start.to_owned();
        cells[cells.len() - 1].0 = last.to_owned();
        if free >= 9 {
            let title = text::clip(
                vec![spaces(1), span(&bar.title, style), spaces(1)],
                free - 1,
            );
            let width = text::width(&title);
            cells[1..=width].fill((String::new(), style));
            if width > 0 {
                cells[1].0 = title.iter().map(|span| span.content.as_ref()).collect();
            }
        }
    }
}
