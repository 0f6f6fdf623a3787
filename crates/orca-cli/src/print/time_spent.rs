//! The timeline drawn in characters, and the sums of the critical path.

use std::collections::HashSet;
use std::io;

use chrono::{Local, TimeDelta};
use orca_model::{
    Bar, CriticalPath, Lane, MarkKind, Scale, TaskId, Timeline, Timestamp, format_duration, present,
};

use super::words;
use crate::output::{Line, Output, Tone};

const WIDTH_IN_A_PIPE: usize = 100;
const NARROWEST_AXIS: usize = 20;

/// One character of the drawing. Each differs in shape as well as in colour.
type Glyph = (char, Tone);

const EMPTY: Glyph = (' ', Tone::Plain);
const GAP: Glyph = ('┆', Tone::Dim);
const CRITICAL: Glyph = ('█', Tone::Active);
const ATTEMPT: Glyph = ('▒', Tone::Good);
const FAILED: Glyph = ('x', Tone::Bad);
const OPEN: Glyph = ('>', Tone::Active);
const UNENDED: Glyph = ('|', Tone::Plain);
const QUESTION: Glyph = ('?', Tone::Warning);
const WAITING: Glyph = ('·', Tone::Warning);
const ANSWER: Glyph = ('!', Tone::Strong);

const LEGEND: [(Glyph, &str); 8] = [
    (CRITICAL, "on the critical path"),
    (ATTEMPT, "other attempt"),
    (FAILED, "failed"),
    (OPEN, "still going"),
    (UNENDED, "end not recorded"),
    (QUESTION, "question or gate"),
    (WAITING, "still waiting"),
    (ANSWER, "answer"),
];

pub(crate) fn critical_path_totals(path: &CriticalPath, out: &mut Output) -> io::Result<()> {
    out.heading("Critical path")?;
    let tasks = present::count(path.steps.len(), "task");
    out.wrapped(
        2,
        Line::from(format!("{tasks}, ")).then(words::captioned_span(path.span)),
    )?;
    for &(phase, seconds) in &path.seconds {
        let time = format_duration(TimeDelta::seconds(seconds));
        out.hanging(format!("  {time:>7}  "), Line::label(phase))?;
    }
    Ok(())
}

pub(crate) fn lanes(
    timeline: &Timeline,
    path: Option<&CriticalPath>,
    out: &mut Output,
) -> io::Result<()> {
    let margin = timeline
        .lanes
        .iter()
        .map(|lane| lane.label.len())
        .max()
        .unwrap_or(0)
        + 2;
    let width = out
        .width()
        .unwrap_or(WIDTH_IN_A_PIPE)
        .saturating_sub(margin);
    let axis = Axis {
        scale: &timeline.scale,
        width: width.max(NARROWEST_AXIS),
    };
    let steps = path.into_iter().flat_map(|path| &path.steps);
    let critical: HashSet<_> = steps.map(|step| &step.task_id).collect();

    let (start, end) = (
        words::local_time(axis.scale.start),
        words::local_time(axis.scale.end),
    );
    out.wrapped(0, Line::new().dim(format_args!("{start} to {end}")))?;
    out.gap()?;
    out.line(Line::new().dim(format!("{:margin$}{}", "", axis.labels()).trim_end()))?;
    let mut used = HashSet::new();
    for lane in &timeline.lanes {
        for (number, row) in axis.draw(lane, &critical).iter().enumerate() {
            let label = if number == 0 { lane.label.as_str() } else { "" };
            out.line(paint(Line::from(format!("{label:margin$}")), row))?;
            used.extend(row.iter().map(|(shape, _)| *shape));
        }
    }

    let legend = LEGEND
        .into_iter()
        .filter(|((shape, _), _)| used.contains(shape));
    let legend = legend.map(|((shape, tone), meaning)| {
        Line::new()
            .toned(tone, shape)
            .dim(format_args!("\u{a0}{}", meaning.replace(' ', "\u{a0}")))
    });
    out.gap()?;
    out.wrapped(0, Line::join("  ", legend))?;
    for gap in &axis.scale.gaps {
        out.hint(format_args!(
            "{} squeezed: {} from {}",
            GAP.0,
            gap.caption(),
            words::local_time(gap.span.from.at)
        ))?;
    }
    if timeline.untimed_attempts > 0 {
        let attempts = present::count(timeline.untimed_attempts, "attempt");
        out.hint(format_args!(
            "Not drawn: {attempts} with no recorded start."
        ))?;
    }
    Ok(())
}

fn paint(label: Line, row: &[Glyph]) -> Line {
    let end = row
        .iter()
        .rposition(|glyph| *glyph != EMPTY)
        .map_or(0, |last| last + 1);
    row[..end]
        .chunk_by(|one, next| one.1 == next.1)
        .fold(label, |line, glyphs| {
            line.toned(
                glyphs[0].1,
                glyphs.iter().map(|(shape, _)| shape).collect::<String>(),
            )
        })
}

/// A scale that is cut into columns.
struct Axis<'a> {
    scale: &'a Scale,
    width: usize,
}

impl Axis<'_> {
    fn column(&self, at: Timestamp) -> usize {
        (self.scale.position(at) * (self.width - 1) as f64).round() as usize
    }

    /// The time of each tick that there is room for.
    fn labels(&self) -> String {
        let format = if self
            .scale
            .ticks
            .iter()
            .all(|tick| tick.timestamp() % 60 == 0)
        {
            "%R"
        } else {
            "%T"
        };
        let mut labels = String::new();
        for &tick in &self.scale.ticks {
            let (column, label) = (
                self.column(tick),
                tick.with_timezone(&Local).format(format).to_string(),
            );
            if (labels.is_empty() || labels.len() + 2 <= column)
                && column + label.len() <= self.width
            {
                labels = format!("{labels:column$}{label}");
            }
        }
        labels
    }

    fn draw(&self, lane: &Lane, critical: &HashSet<&TaskId>) -> Vec<Vec<Glyph>> {
        let mut background = vec![EMPTY; self.width];
        for gap in &self.scale.gaps {
            background[self
                .column(gap.span.from.at)
                .midpoint(self.column(gap.span.to.at))] = GAP;
        }
        let mut rows = vec![background; lane.rows];
        for bar in &lane.bars {
            let (from, to) = (self.column(bar.start), self.column(bar.end()));
            let body = if critical.contains(&bar.task_id) {
                CRITICAL
            } else {
                ATTEMPT
            };
            rows[bar.row][from..=to].fill(body);
            rows[bar.row][to] = ending(bar).unwrap_or(body);
        }
        for wait in lane.marks.iter().filter_map(|mark| mark.open_wait) {
            let cells = rows[0].iter_mut().skip(self.column(wait.from.at));
            cells
                .filter(|cell| **cell == EMPTY)
                .for_each(|cell| *cell = WAITING);
        }
        // Backwards, so that a question shows where its answer falls in the same column.
        for mark in lane.marks.iter().rev() {
            rows[0][self.column(mark.at)] = if mark.kind == MarkKind::Answer {
                ANSWER
            } else {
                QUESTION
            };
        }
        rows
    }
}

fn ending(bar: &Bar) -> Option<Glyph> {
    match bar.span {
        None => Some(UNENDED),
        Some(span) if span.open => Some(OPEN),
        Some(_) => bar.status.is_failure().then_some(FAILED),
    }
}
