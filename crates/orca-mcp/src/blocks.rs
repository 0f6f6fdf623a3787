//! Drawing the model's blocks as short lines, with whatever an agent wrote marked as untrusted.

use orca_model::present::{Block, Brief, Label, Link, Project, Table, Text, Value};
use orca_model::{AgentStep, Finding};

use crate::answer::Answer;
use crate::untrusted::{quote, quote_in_pieces, word};

/// The most characters of one quotation within a line.
const LONGEST_QUOTE: usize = 200;

impl Answer {
    pub(crate) fn blocks(&mut self, blocks: Vec<Block<'_>>) {
        // A heading goes with its first item, so that no page ends in one.
        let mut heading = None;
        for block in blocks {
            if let Block::Heading(title) = &block {
                heading = Some(line(title));
            }
            let items = items(block);
            match heading.take_if(|_| !items.is_empty()) {
                Some(heading) => self.section(&heading, items),
                None => self.items(items),
            }
        }
    }
}

fn items(block: Block<'_>) -> Vec<String> {
    match block {
        Block::Heading(_) => Vec::new(),
        Block::Line(text) | Block::Drawing(text) => vec![line(&text)],
        Block::Prose(text) => quote_in_pieces(text),
        Block::Fields(fields) => {
            let values = fields
                .iter()
                .flat_map(|field| field.values.iter().map(|value| (field.name, value)));
            values
                .map(|(name, value)| format!("{name}: {}", line(value)))
                .collect()
        }
        Block::Table(table) => rows(&table),
        Block::Projects(projects) => rows(&Project::table(&projects)),
        Block::Command(command) => vec![quote(&command.line, 400)],
        Block::Finding(view) => vec![finding(view.finding)],
        Block::Steps(steps) => {
            let parts = |step: &AgentStep| [Label::from(step).into(), Text::quote(&step.text)];
            Vec::from_iter(
                steps
                    .iter()
                    .map(|step| line(&Text::joined(" ", parts(step)))),
            )
        }
    }
}

/// A page may start at any row, so each row names its own figures, and the task that it leads to.
fn rows(table: &Table) -> Vec<String> {
    let row = |cells: &Vec<Text>| {
        let task = match cells.iter().find_map(Text::link) {
            Some(Link::Task(_, task)) if cells.iter().all(|cell| line(cell) != task.as_str()) => {
                Text::name(task.as_str())
            }
            _ => Text::default(),
        };
        let cells = table.columns.iter().zip(cells);
        let named = cells
            .filter(|(_, cell)| !cell.is_empty())
            .map(|(column, cell)| {
                let name = column.is_figure.then(|| Text::words(column.name));
                Text::joined(" ", [name.into(), cell.clone()])
            });
        line(&Text::dotted([task].into_iter().chain(named)).cut(80))
    };
    table.rows.iter().map(row).collect()
}

pub(crate) fn line(text: &Text) -> String {
    let pieces = text.0.iter().map(|piece| match &piece.value {
        Value::Quote(text) => {
            // A quotation loses the spaces at its ends, which part it from a time beside it.
            let space = |is_there| if is_there { " " } else { "" };
            let (before, after) = (space(text.starts_with(' ')), space(text.ends_with(' ')));
            format!("{before}{}{after}", quote(text, LONGEST_QUOTE))
        }
        Value::Name(name) => word(name),
        Value::Source(_) => String::new(),
        own => Text::from(own.clone()).to_string(),
    });
    pieces.collect::<String>().trim().to_owned()
}

pub(crate) fn finding(finding: &Finding) -> String {
    let brief = Brief::new(finding);
    let ids = [&brief.id]
        .into_iter()
        .chain(&brief.run_id)
        .chain(&brief.task_id);
    let ids = ids.map(|id| word(id)).collect::<Vec<_>>().join(" ");
    let line = format!("{} {ids} {}", brief.state, quote(&brief.summary, 400));
    let Some(command) = brief.command else {
        return line;
    };
    // A command can hold an id that an agent chose, which its quoting then gives away.
    let without_placeholders = command.replace("'<", "").replace(">'", "");
    let command = if without_placeholders.contains(['\'', '"']) {
        quote(&command, 400)
    } else {
        command
    };
    let place = brief
        .run_on
        .map(|machine| format!("on {}: ", word(&machine)));
    format!("{line}\n  {}{command}", place.unwrap_or_default())
}
