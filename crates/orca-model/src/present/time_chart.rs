//! The timeline drawn in characters, and the critical path in words.

use chrono::TimeDelta;
use foldhash::HashSet;
use unicode_width::UnicodeWidthChar;

use super::block::{Block, note, section};
use super::{
    Bar, CriticalPath, Label, Lane, Link, MarkKind, Scale, Text, Timeline, Value, format_duration,
};
use crate::data::{RunDetail, RunId, TaskId, Timestamp, Tone};
use crate::system::text::{count, excerpt};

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

/// A bar shows its title only if it has this many free cells.
const ROOM_FOR_TITLE: usize = 9;

/// Where a run's time went, for a screen of characters.
#[derive(Clone, Copy)]
pub struct TimeChart<'a> {
    /// The run.
    pub detail: &'a RunDetail,
    /// The time that open bars reach to.
    pub now: Timestamp,
    /// The cells that a line may take.
    pub width: usize,
    /// The task whose bars stand out.
    pub selected: Option<&'a TaskId>,
    /// Words a moment in the reader's time zone, by a pattern of `strftime`.
    pub clock: &'a dyn Fn(Timestamp, &'static str) -> String,
}

/// What every lane is drawn against.
struct Axis<'a> {
    run: &'a RunId,
    scale: &'a Scale,
    columns: usize,
    critical: HashSet<&'a TaskId>,
    selected: Option<&'a TaskId>,
}

/// What one cell shows, and the task of its bar. A wide character leaves the next cell empty.
type ChartCell<'a> = (Option<char>, Tone, Option<&'a TaskId>);

impl TimeChart<'_> {
    /// A lane for each agent, and then the critical path step by step.
    pub fn blocks(self) -> Vec<Block<'static>> {
        let Some(timeline) = Timeline::new(self.detail, self.now) else {
            return vec![note("Nothing has been dispatched or asked in this run.")];
        };
        let run = &self.detail.run.summary.id;
        let path = CriticalPath::new(self.detail, self.now);
        let labels = timeline.lanes.iter().map(|lane| lane.label.len());
        let margin = labels.max().unwrap_or(0) + 1;
        let axis = Axis {
            run,
            scale: &timeline.scale,
            columns: self.width.saturating_sub(margin).max(1),
            critical: path.iter().flat_map(CriticalPath::task_ids).collect(),
            selected: self.selected,
        };

        let legend = LEGEND.map(|entry| entry.replace(' ', "\u{a0}")).join("  ");
        let ticks = Text::muted(format!("{:margin$}{}", "", axis.ticks(self.clock)));
        let mut blocks = vec![note(legend), Block::Drawing(ticks)];
        for lane in &timeline.lanes {
            for row in 0..lane.rows {
                let label = if row == 0 { lane.label.as_str() } else { "" };
                blocks.push(Block::Drawing(
                    Text::words(format!("{label:margin$}")).then(axis.row(lane, row)),
                ));
            }
        }
        for gap in &timeline.scale.gaps {
            let words = Text::words(format!("┆ {} from ", gap.caption()))
                .then(Value::Time(gap.span.from.at));
            blocks.push(Block::Line(words.dim()));
        }
        if let untimed @ 1.. = timeline.untimed_attempts {
            blocks.push(note(format!(
                "Not drawn: {} with no recorded start.",
                count(untimed, "attempt")
            )));
        }
        if let Some(path) = &path {
            blocks.extend(path.totals());
            blocks.extend(section(
                "Step by step",
                path.step_lines(run).into_iter().map(Block::Line),
            ));
        }
        blocks
    }
}

impl CriticalPath {
    /// Between which two moments its length lies. A run's own length ends at its last event instead.
    pub fn measure(&self) -> &'static str {
        if self.span.open {
            "from its first task’s creation until now"
        } else {
            "from its first task’s creation to its last task’s end"
        }
    }

    /// Its length, and how that was spent.
    pub fn totals(&self) -> Vec<Block<'static>> {
        let whole = Text::words(format!("{}, ", count(self.steps.len(), "task")))
            .then(Text::span(self.span))
            .then(Text::muted(format!(", {}", self.measure())));
        let phases = self.seconds.iter().map(|&(phase, seconds)| {
            let length = format_duration(TimeDelta::seconds(seconds));
            Text::words(format!("{length:>7}  ")).then(Label::from(phase))
        });
        section(
            "Critical path",
            [whole].into_iter().chain(phases).map(Block::Line),
        )
    }

    fn step_lines(&self, run: &RunId) -> Vec<Text> {
        let mut lines = Vec::new();
        for step in &self.steps {
            let title =
                Text::quote(&step.title).linked(Link::Task(run.clone(), step.task_id.clone()));
            let agent = step.agent.as_deref().map(Text::name);
            lines.push(Text::dotted([
                title,
                agent.into(),
                Value::Span(step.span).into(),
            ]));
            lines.extend(step.segments.iter().map(|segment| {
                let start = Text::words(" from ").then(Value::Time(segment.span.from.at));
                Text::words(format!("  {} ", segment.span.label()))
                    .then(Label::from(segment.phase))
                    .then(start.dim())
                    .then(Text::source(segment.span.caption()))
            }));
        }
        lines
    }
}

impl Axis<'_> {
    fn column(&self, at: Timestamp) -> usize {
        (self.scale.position(at) * (self.columns - 1) as f64).round() as usize
    }

    /// The time of each tick that there is room for.
    fn ticks(&self, clock: &dyn Fn(Timestamp, &'static str) -> String) -> String {
        let pattern = match self.scale.end - self.scale.start {
            length if length < TimeDelta::minutes(8) => "╷%H:%M:%S ",
            length if length < TimeDelta::days(1) => "╷%H:%M ",
            _ => "╷%b %-d %H:%M ",
        };
        let mut line = String::new();
        for &tick in &self.scale.ticks {
            let (column, label) = (self.column(tick), clock(tick, pattern));
            if line.chars().count() <= column && column + label.chars().count() <= self.columns {
                line = format!("{line:column$}{label}");
            }
        }
        line
    }

    fn row(&self, lane: &Lane, row: usize) -> Text {
        let mut cells: Vec<ChartCell<'_>> = vec![(Some(' '), Tone::Muted, None); self.columns];
        let marks = lane.marks.iter().filter(|_| row == 0);
        for wait in marks.clone().filter_map(|mark| mark.open_wait) {
            cells[self.column(wait.from.at)..].fill((Some('·'), Tone::Warning, None));
        }
        for gap in &self.scale.gaps {
            let (from, to) = (self.column(gap.span.from.at), self.column(gap.span.to.at));
            cells[from.midpoint(to)].0 = Some('┆');
        }
        let marked: Vec<_> = marks
            .map(|mark| (self.column(mark.at), mark.kind))
            .collect();
        for bar in lane.bars.iter().filter(|bar| bar.row == row) {
            let (from, to) = (self.column(bar.start), self.column(bar.end()));
            let columns = marked.iter().map(|&(column, _)| column);
            let free_until = columns.filter(|&column| column > from).fold(to, usize::min);
            self.bar(&mut cells[from..=to], bar, free_until - from);
        }
        for (column, kind) in marked {
            let (symbol, tone) = if kind == MarkKind::Answer {
                ('!', Tone::Good)
            } else {
                ('?', Tone::Warning)
            };
            cells[column] = (Some(symbol), tone, cells[column].2);
        }
        let runs = cells.chunk_by(|one, next| (one.1, one.2) == (next.1, next.2));
        runs.fold(Text::default(), |line, alike| {
            let link = alike[0]
                .2
                .map(|task| Link::Task(self.run.clone(), task.clone()));
            let symbols: String = alike.iter().filter_map(|cell| cell.0).collect();
            line.then(Text::quote(symbols).toned(alike[0].1).linked(link))
        })
    }

    /// Draws a bar over all of `cells`, with its title in the first `free` of them if that fits.
    fn bar<'a>(&self, cells: &mut [ChartCell<'a>], bar: &'a Bar, free: usize) {
        let tone = if self.selected == Some(&bar.task_id) {
            Tone::Found
        } else {
            Label::from(&bar.status).tone
        };
        let [start, across, end, short] = if self.critical.contains(&bar.task_id) {
            ['┣', '━', '┫', '┃']
        } else {
            ['├', '─', '┤', '│']
        };
        let last = match bar.span {
            Some(span) if span.open => '▶',
            _ if bar.status.is_failure() => '✗',
            _ if cells.len() == 1 => short,
            _ => end,
        };
        cells.fill((Some(across), tone, Some(&bar.task_id)));
        cells[0].0 = Some(start);
        cells[cells.len() - 1].0 = Some(last);

        let title = if free < ROOM_FOR_TITLE {
            String::new()
        } else {
            format!(" {} ", excerpt(&bar.title, free - 3))
        };
        let mut column = 1;
        for letter in title.chars() {
            let width = letter.width().unwrap_or(0);
            if width > 0 && column + width <= free {
                cells[column..column + width]
                    .iter_mut()
                    .for_each(|cell| cell.0 = None);
                cells[column].0 = Some(letter);
            }
            column += width;
        }
    }
}
