//! The columns of a task's row, and how they share the width.

use orca_model::Task;
use orca_model::present::{TreeRow, doing, dotted, short_model};
use ratatui_core::style::Style;
use ratatui_core::text::Span;

use crate::clock::Clock;
use crate::tabs::phrases;
use crate::text::{self, GAP, Spans, cell, muted, plain, spaces, span};
use crate::theme;

/// A title keeps this many cells, or two fifths of the row, before anything else gets room.
const READABLE_TITLE: usize = 26;
/// A title beyond that gives way until a note has this many cells.
const READABLE_NOTE: usize = 18;
/// A note that would be cut shorter than this is left out.
const SHORTEST_NOTE: usize = 13;

/// Everything that a task's row can say.
pub(super) struct TaskLine {
    /// With the lines of the tree before it.
    title: Spans,
    status: Span<'static>,
    blockage: Option<Span<'static>>,
    agent: Span<'static>,
    kind: Span<'static>,
    kind_and_model: Span<'static>,
    /// What the agent is doing right now, as far as anything says.
    note: Option<Span<'static>>,
    /// How full its context is. It ends the row, if the note leaves room.
    context: Spans,
    /// Takes the place of all the columns after the title, which would be empty.
    waits_on: Option<Span<'static>>,
}

/// The widths of the columns, each with the gap after it. The note takes what is left.
#[derive(Clone, Copy)]
pub(super) struct TaskColumns {
    title: usize,
    state: usize,
    agent: usize,
    program: usize,
    /// Whether a blockage takes the place of the status word, rather than following it.
    terse: bool,
}

impl TaskLine {
    pub(super) fn new(
        guides: Span<'static>,
        row: &TreeRow,
        task: &Task,
        folded: bool,
        style: Style,
        clock: Clock,
    ) -> Self {
        let ((glyph, colour), word) = match row.worker() {
            Some(agent) => (theme::agent(agent.state), agent.state.label()),
            None => (theme::status(&task.status), task.status.label()),
        };
        let mut title = vec![guides];
        title.extend(folded.then(|| muted(format!("{} ", theme::fold(folded)))));
        title.extend([span(glyph, colour), spaces(1), span(&task.title, style)]);
        title.extend((task.retries() > 0).then(|| muted(format!(" ↻{}", task.retries()))));
        title.extend(lineage(row));

        let (glyph, urgency) = theme::blockage(row.attention);
        let attempt = task.attempt();
        // An attempt that reuses a terminal asks for neither a kind nor a model.
        let (kind, requested) = match attempt.filter(|attempt| attempt.agent_kind.is_some()) {
            Some(attempt) => (
                attempt.agent_kind.as_deref(),
                attempt.requested_model.as_deref(),
            ),
            None => row.agent().map_or((None, None), |agent| {
                (agent.kind.as_deref(), agent.requested_model.as_deref())
            }),
        };
        let note = row
            .worker()
            .and_then(|agent| match agent.participation.activity() {
                Some(activity) => Some(clock.words(&doing(activity, true))),
                None => attempt?.phase.clone(),
            });
        let usage = attempt.and_then(|attempt| attempt.participation.usage.as_ref());
        let model = usage.and_then(|usage| usage.model.as_deref()).or(requested);
        let awaited: Vec<_> = row.waits_on().map(|task| task.title.as_str()).collect();
        let only_waits = row.blockage.is_none() && task.agent.is_none() && !awaited.is_empty();
        Self {
            title,
            status: span(word, colour),
            blockage: row
                .blockage
                .map(|kind| span(format!("{glyph} {}", kind.label()), urgency)),
            agent: plain(task.agent.as_deref().unwrap_or_default()),
            kind: muted(kind.unwrap_or_default()),
            kind_and_model: muted(dotted([kind, model.map(short_model)])),
            note: note.map(muted),
            context: phrases::context(usage.filter(|_| row.worker().is_some()), false),
            waits_on: only_waits.then(|| muted(format!("waits on {}", awaited.join(", ")))),
        }
    }

    fn state(&self, terse: bool) -> Spans {
        match self.blockage.clone() {
            None => vec![self.status.clone()],
            Some(blockage) if terse => vec![blockage],
            Some(blockage) => vec![self.status.clone(), spaces(1), blockage],
        }
    }

    pub(super) fn line(self, columns: TaskColumns, width: usize) -> Spans {
        let state = self.state(columns.terse);
        let mut line = cell(self.title, columns.title);
        if let Some(waits_on) = self.waits_on {
            line.push(waits_on);
            return line;
        }
        let model_fits = self.kind_and_model.width() + GAP <= columns.program;
        let program = if model_fits {
            self.kind_and_model
        } else {
            self.kind
        };
        line.extend(cell(state, columns.state));
        line.extend(cell(vec![self.agent], columns.agent));
        line.extend(cell(vec![program], columns.program));
        let room = width.saturating_sub(text::width(&line));
        let note = Vec::from_iter(self.note.filter(|_| room >= SHORTEST_NOTE));
        let needed = text::width(&self.context) + 1;
        if self.context.is_empty() || room < needed {
            return [line, note].concat();
        }
        let context = [vec![spaces(1)], self.context].concat();
        [line, text::spread(note, context, room)].concat()
    }
}

impl TaskColumns {
    /// On a narrow screen the details give way, one by one, until titles can be read.
    pub(super) fn fitting(rows: &[TaskLine], width: usize) -> Self {
        let column =
            |most, cell: fn(&TaskLine) -> Spans| text::column_width(rows.iter().map(cell), most);
        let full = Self {
            title: column(width, |row| row.title.clone()),
            state: column(30, |row| row.state(false)),
            agent: column(5, |row| vec![row.agent.clone()]),
            program: column(26, |row| vec![row.kind_and_model.clone()]),
            terse: false,
        };
        let state = column(18, |row| row.state(true));
        let terse = Self {
            state,
            terse: true,
            ..full
        };
        let with_program = |program| Self { program, ..terse };
        let without_model = with_program(column(8, |row| vec![row.kind.clone()]));

        let room =
            |columns: &Self| width.saturating_sub(columns.state + columns.agent + columns.program);
        let readable = full.title.min(READABLE_TITLE.max(width * 2 / 5));
        let note = column(READABLE_NOTE, |row| Vec::from_iter(row.note.clone()));
        let note = note + column(5, |row| row.context.clone());
        let fitting = |needed| {
            [full, terse, without_model]
                .into_iter()
                .find(|columns| room(columns) >= needed)
        };
        let (mut chosen, note) = match fitting(readable + note) {
            Some(chosen) => (chosen, note),
            None => (fitting(readable).unwrap_or(with_program(0)), 0),
        };
        chosen.title = chosen.title.min(room(&chosen) - note);
        chosen
    }
}

pub(super) fn lineage(row: &TreeRow) -> Option<Span<'static>> {
    let origin = row.lineage.as_ref()?;
    Some(muted(format!("  ↖ {origin}")))
}
