//! Printing. All output passes through here, and loses what a terminal would act on.

mod blocks;
mod controls;

mod progress;
mod stderr;
mod style;
mod table;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anyhow::Result;
use orca_model::present::{Field, Table, Text, Tone};
use orca_model::{json, printable};
use serde::Serialize;

pub(crate) use self::blocks::Findings;
pub(crate) use self::controls::escape_controls;
pub(crate) use self::progress::Progress;
pub(crate) use self::stderr::{command, error, note, warning};
use self::style::{styled, wrap};
use self::table::Grid;
use crate::errors::{self, Exit};

/// Neighbouring lists of fields line up as long as their labels are no longer than this.
const LEAST_LABEL_WIDTH: usize = 8;

/// Standard output. Colour is dropped in a pipe and under `NO_COLOR`, and nothing wraps in a pipe.
pub(crate) struct Output<W: Write = BufWriter<AutoStream<io::Stdout>>> {
    sink: W,
    width: Option<usize>,
    started: bool,
    /// The headings of the columns that there was no room for.
    left_out: Vec<String>,
}

impl Output {
    pub(crate) fn stdout() -> Self {
        let size = terminal_size::terminal_size_of(io::stdout());
        let width = size.map(|(width, _)| width.0.into());
        Self::new(BufWriter::new(anstream::stdout()), width)
    }

    pub(crate) fn json(&mut self, document: &impl Serialize) -> Result<()> {
        self.json_text(&serde_json::to_string_pretty(document)?)
    }

    /// Prints the fields of `body` as a document, for a command that opens no source.
    pub(crate) fn json_without_source(&mut self, body: impl Serialize) -> Result<()> {
        self.json(&json::without_source(body))
    }

    /// Prints a document on one line, as JSON Lines wants it.
    pub(crate) fn json_line(&mut self, document: &impl Serialize) -> Result<()> {
        self.json_text(&serde_json::to_string(document)?)
    }

    /// JSON has no colour, so it goes past the sink, which would search megabytes for some.
    pub(crate) fn json_text(&mut self, json: &str) -> Result<()> {
        self.flush()?;
        self.started = true;
        Ok(writeln!(
            io::stdout(),
            "{}",
            escape_controls(json.trim_end())
        )?)
    }
}

impl<W: Write> Output<W> {
    fn new(sink: W, width: Option<usize>) -> Self {
        Self {
            sink,
            width,
            started: false,
            left_out: Vec::new(),
        }
    }

    /// Whether a person reads this in a window, rather than a program from a pipe.
    pub(crate) fn is_terminal(&self) -> bool {
        self.width.is_some()
    }

    /// The width of the terminal, if there is one.
    pub(crate) fn width(&self) -> Option<usize> {
        self.width
    }

    /// Prints a line that must stay whole, such as a command to copy.
    pub(crate) fn line(&mut self, line: impl Into<Text>) -> Result<()> {
        self.write(styled(&line.into()))
    }

    /// Leaves an empty line, except at the very top.
    pub(crate) fn gap(&mut self) -> Result<()> {
        if self.started { self.write("") } else { Ok(()) }
    }

    /// Starts a section. Those parts of its heading that have no tone are strong.
    pub(crate) fn heading(&mut self, heading: impl Into<Text>) -> Result<()> {
        let mut heading = heading.into();
        let plain = heading
            .0
            .iter_mut()
            .filter(|piece| piece.tone == Tone::Neutral);
        plain.for_each(|piece| piece.tone = Tone::Strong);
        self.gap()?;
        self.wrapped(0, heading)
    }

    /// Prints a remark on what stands above it.
    pub(crate) fn hint(&mut self, text: impl Display) -> Result<()> {
        self.wrapped(0, Text::muted(text.to_string()))
    }

    /// Prints a line, indented and wrapped to the terminal.
    pub(crate) fn wrapped(&mut self, indent: usize, line: impl Into<Text>) -> Result<()> {
        self.hanging(" ".repeat(indent), line)
    }

    /// Prints `lead`, then a line that wraps to stay clear of it.
    pub(crate) fn hanging(&mut self, lead: impl Into<Text>, line: impl Into<Text>) -> Result<()> {
        let lines = wrap(self.width, &lead.into(), &line.into());
        lines.iter().try_for_each(|line| self.write(line))
    }

    /// Prints text of several lines, such as a spec, wrapping each under its own indentation or bullet.
    pub(crate) fn prose(&mut self, indent: usize, text: &str) -> Result<()> {
        for line in printable(text).replace('\t', "    ").trim_end().lines() {
            let words = line.trim_start_matches(' ');
            let words = words
                .strip_prefix("- ")
                .or(words.strip_prefix("* "))
                .unwrap_or(words);
            let lead = &line[..line.len() - words.len()];
            self.hanging(format!("{:indent$}{lead}", ""), words)?;
        }
        Ok(())
    }

    /// Prints names and their values in two columns.
    pub(crate) fn fields(&mut self, indent: usize, fields: Vec<Field>) -> Result<()> {
        let names = fields.iter().map(|field| field.name.len());
        let width = names.fold(LEAST_LABEL_WIDTH, usize::max);
        for Field { mut name, values } in fields {
            for value in values {
                self.hanging(Text::muted(format!("{:indent$}{name:width$}  ", "")), value)?;
                name = "";
            }
        }
        Ok(())
    }

    pub(crate) fn table(&mut self, table: Table) -> Result<()> {
        let (lines, left_out) = Grid::new(table).render(self.width);
        for heading in left_out {
            if !self.left_out.contains(&heading) {
                self.left_out.push(heading);
            }
        }
        lines
            .iter()
            .try_for_each(|line| self.write(line.trim_end()))
    }

    /// Prints a finished document, such as CSV or HTML, without laying it out.
    pub(crate) fn document(&mut self, text: &str) -> Result<()> {
        let text = text.trim_end_matches('\n');
        self.write(text.replace(controls::is_terminal_control, ""))
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        Ok(self.sink.flush()?)
    }

    /// Ends a command. A reader that has left does not change its exit code.
    pub(crate) fn finish(&mut self, printed: Result<()>, exit: Exit) -> Result<Exit> {
        let left_out = self.left_out.join(", ");
        let flushed = printed.and_then(|()| match left_out.as_str() {
            "" => self.flush(),
            _ => self.note(format_args!(
                "Widen the window, or pipe this, to see {left_out}."
            )),
        });
        match flushed {
            Err(error) if !errors::is_broken_pipe(&error) => Err(error),
            _ => Ok(exit),
        }
    }

    /// Says something beside the result, on standard error, after all that was printed so far.
    pub(crate) fn note(&mut self, text: impl Display) -> Result<()> {
        self.flush()?;
        note(text);
        Ok(())
    }

    fn write(&mut self, line: impl Display) -> Result<()> {
        self.started = true;
        Ok(writeln!(self.sink, "{line}")?)
    }
}

/// Whether standard output is kept in a file or in systemd's journal, where no token belongs.
pub(crate) fn is_log() -> bool {
    let is_file = std::fs::metadata("/dev/stdout").is_ok_and(|file| file.is_file());
    is_file
        || std::env::var_os("JOURNAL_STREAM").is_some()
            && !std::io::IsTerminal::is_terminal(&std::io::stdout())
}

#[cfg(test)]
mod tests {
    use orca_model::present::Column;
    use textwrap::core::display_width;

    use super::*;

    fn printed(width: Option<usize>, print: impl Fn(&mut Output<Vec<u8>>) -> Result<()>) -> String {
        let mut out = Output::new(Vec::new(), width);
        print(&mut out).unwrap();
        anstream::adapter::strip_str(str::from_utf8(&out.sink).unwrap()).to_string()
    }

    fn sample(out: &mut Output<Vec<u8>>) -> Result<()> {
        let columns = vec![
            Column::new("task"),
            Column::new("tries").right(),
            Column::new("model").optional(),
            Column::new("unused"),
            Column::new("title").wrapping(),
        ];
        let long = "Move the refund flow to the new payment client";
        let rows = [
            ["task_1", "12", "claude-opus-large", "", long],
            ["task_22", "1", "", "", "決済ページを日本語に翻訳する作業"],
        ];
        let rows = rows.map(|row| row.map(Text::from).to_vec()).to_vec();
        out.table(Table { columns, rows })
    }

    #[test]
    fn a_table_in_a_pipe_has_a_line_per_row() {
        insta::assert_snapshot!(printed(None, sample), @r"
        TASK     TRIES  MODEL              TITLE
        task_1      12  claude-opus-large  Move the refund flow to the new payment client
        task_22      1  -                  決済ページを日本語に翻訳する作業
        ");
    }

    #[test]
    fn a_table_gives_up_columns_and_then_puts_titles_underneath() {
        let at_width = |width| {
            let text = printed(Some(width), |out| {
                sample(out)?;
                out.line(format!("({width} columns, without {:?})", out.left_out))
            });
            assert!(
                text.lines()
                    .all(|line| line.starts_with('(') || display_width(line) <= width),
                "{text}"
            );
            text
        };
        insta::assert_snapshot!([70, 44, 30].map(at_width).join("\n"));
    }

    #[test]
    fn prose_wraps_under_its_own_indentation() {
        let text = "Steps:\n\n\t- keep the old flag-name working for a release\r\n";
        assert_eq!(
            printed(Some(32), |out| out.prose(2, text)),
            "  Steps:\n\n      - keep the old flag-name\n        working for a release\n"
        );
    }
}
