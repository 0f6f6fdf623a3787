//! Drawing the model's blocks into a document.

use orca_model::AgentStep;
use orca_model::present::{Block, Column, Field, Piece, Table, Text, Value};
use ratatui_core::text::Span;

use super::{Context, findings, projects};
use crate::document::{Document, Line, PassageWriter, Target};
use crate::selection::Tab;
use crate::text::{self, GAP, Spans, label, muted, plain, spaces, span};
use crate::theme;

/// Columns are left out before a title is made narrower than this.
const READABLE_PROSE: usize = 20;

/// The cells for the name of a tool. A longer name pushes its input along.
const TOOL_WIDTH: usize = 6;

/// Adds a screen. A block is known by its place in its section, so the view holds still while
/// other sections grow.
pub(super) fn add<'a>(doc: &mut Document<'a>, cx: Context<'a>, blocks: Vec<Block<'a>>) {
    // On Now, even one unfolded finding would push the agents out of view.
    let is_listed = |block: &&Block<'_>| matches!(block, Block::Finding(_) | Block::Projects(_));
    let is_crowded = blocks.iter().filter(is_listed).count() > 1;
    let (mut section, mut place) = (String::new(), 0);
    for block in blocks {
        place += 1;
        let key = (section.clone(), place);
        match block {
            Block::Heading(title) => {
                let name = title
                    .0
                    .first()
                    .map(|piece| piece.value.words(|_| String::new()));
                (section, place) = (name.unwrap_or_default().into_owned(), 0);
                doc.styled_heading(&section, spans(cx, &title));
            }
            Block::Finding(view) => findings::add(doc, cx, *view, is_crowded),
            Block::Projects(list) => projects::add(doc, cx, list),
            Block::Table(table) => add_table(doc, cx, table, &key),
            Block::Steps(steps) => steps.iter().for_each(|step| add_step(doc, cx, step)),
            block => doc.add(key, move |out| write(out, cx, &block)),
        }
    }
}

pub(super) fn write_all(out: &mut PassageWriter, cx: Context<'_>, blocks: &[Block<'_>]) {
    blocks.iter().for_each(|block| write(out, cx, block));
}

/// Writes a block that is small enough to be laid out whole.
pub(super) fn write(out: &mut PassageWriter, cx: Context<'_>, block: &Block<'_>) {
    match block {
        Block::Heading(title) => out.heading(&spans(cx, title)),
        Block::Line(line) => wrap(out, cx, line),
        Block::Drawing(line) => out.push_clipped(drawing(cx, line)),
        Block::Prose(markdown) => out.markdown(markdown),
        Block::Fields(list) => fields(out, cx, list),
        Block::Command(command) => out.command(command),
        // No explanation of a finding, nor any report, has one of these.
        Block::Table(_) | Block::Finding(_) | Block::Projects(_) | Block::Steps(_) => {}
    }
}

pub(super) fn spans(cx: Context<'_>, line: &Text) -> Spans {
    let is_shown =
        |piece: &&Piece| cx.tab_state.show_sources || !matches!(piece.value, Value::Source(_));
    let shown = line.0.iter().filter(is_shown);
    shown.map(|piece| span_of(cx, piece)).collect()
}

fn span_of(cx: Context<'_>, piece: &Piece) -> Span<'static> {
    let words = piece.value.words(|at| cx.clock.time(at));
    span(words, theme::style(piece.tone))
}

fn wrap(out: &mut PassageWriter, cx: Context<'_>, line: &Text) {
    // An indented line is an item of a list, whose further lines must not look like headings.
    let mut words = spans(cx, line);
    let is_item = words.first().is_some_and(|first| first.content == "  ");
    out.link(line.link().and_then(Target::of), |out| {
        if is_item {
            words.remove(0);
            out.indented(2, |out| out.wrap(words));
        } else {
            out.wrap(words);
        }
    });
}

pub(super) fn fields(out: &mut PassageWriter, cx: Context<'_>, fields: &[Field]) {
    let widths = fields.iter().map(|field| field.name.len() + 1);
    let widest = widths.max().unwrap_or(0);
    for field in fields {
        out.labelled_in(widest, &field.name.to_lowercase(), |out| {
            field.values.iter().for_each(|value| wrap(out, cx, value))
        });
    }
}

/// The only picture is the timeline, whose bars lead to their tasks in the same tab.
fn drawing(cx: Context<'_>, picture: &Text) -> Line {
    let mut line = Line::default();
    for piece in &picture.0 {
        let target = piece.link.as_ref().and_then(Target::of);
        line.push(
            span_of(cx, piece),
            target.map(|target| target.in_tab(Tab::Timeline)),
        );
    }
    line
}

fn add_table<'a>(doc: &mut Document<'a>, cx: Context<'a>, table: Table, key: &(String, usize)) {
    let Table { columns, mut rows } = table;
    rows.insert(
        0,
        Vec::from_iter(columns.iter().map(|column| Text::muted(column.name))),
    );
    let measured = columns.into_iter().enumerate().map(|(index, column)| {
        let widths = rows.iter().map(|row| text::width(&spans(cx, &row[index])));
        (index, column, widths.max().unwrap_or(0))
    });
    let mut shown: Vec<_> = measured.collect();
    let least = |&(_, column, width): &(usize, Column, usize)| {
        GAP + if column.is_prose {
            width.min(READABLE_PROSE)
        } else {
            width
        }
    };
    while shown.iter().map(least).sum::<usize>() > doc.width() + GAP
        && let Some(sparest) = (0..shown.len())
            .filter(|&place| shown[place].1.spareness > 0)
            .max_by_key(|&place| shown[place].1.spareness)
    {
        shown.remove(sparest);
    }
    let mut spare = (doc.width() + GAP).saturating_sub(shown.iter().map(least).sum());
    for entry in &mut shown {
        let narrowest = least(entry) - GAP;
        let extra = (entry.2 - narrowest).min(spare);
        (entry.2, spare) = (narrowest + extra, spare - extra);
    }

    for (number, row) in rows.into_iter().enumerate() {
        let shown = shown.clone();
        doc.add((key, number), move |out| {
            let cells = shown.iter().map(|&(index, column, width)| {
                let cell = spans(cx, &row[index]);
                if column.is_figure {
                    text::spread(Vec::new(), cell, width)
                } else if column.name == "file" {
                    text::fit(text::clip_start(cell, width), width)
                } else {
                    text::fit(cell, width)
                }
            });
            let target = row.iter().find_map(Text::link).and_then(Target::of);
            out.link(target, |out| {
                out.line(Vec::from_iter(cells).join(&spaces(GAP)))
            });
        });
    }
}

fn add_step<'a>(doc: &mut Document<'a>, cx: Context<'a>, step: &'a AgentStep) {
    doc.add((step.at, &step.tool, &step.text), move |out| {
        let name = text::clip(vec![label(step)], 20);
        let padding = TOOL_WIDTH.saturating_sub(text::width(&name)) + 1;
        let time = muted(format!("{}  ", cx.clock.time(step.at)));
        let lead = [vec![time], name, vec![spaces(padding)]].concat();
        out.after(lead, |out| out.wrap(vec![plain(&step.text)]));
    });
}
