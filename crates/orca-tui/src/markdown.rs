//! Markdown as styled lines. HTML and link targets are shown as the text they are.

use orca_model::printable;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use ratatui_core::style::Style;

use crate::text::{self, Spans, muted, spaces, span};
use crate::theme::{CODE, PLAIN};

/// Lays out Markdown in lines of at most `width` cells.
pub(crate) fn render(source: &str, width: usize) -> Vec<Spans> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer {
        width,
        ..Writer::default()
    };
    for event in TextMergeStream::new(Parser::new_ext(&printable(source), options)) {
        writer.event(event);
    }
    writer.end_block();
    writer.lines
}

/// What a quotation or a list item puts at the start of its lines.
struct Margin {
    first: Option<String>,
    rest: String,
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<Spans>,
    inline: Spans,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, or none for bullets.
    lists: Vec<Option<u64>>,
    link_targets: Vec<String>,
    table: Vec<Vec<Spans>>,
}

impl Writer {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.inline.push(span(text, self.style())),
            Event::Code(code) => self.inline.push(span(code, self.style().patch(CODE))),
            // Agents write for a terminal, where a new line is meant as one.
            Event::SoftBreak | Event::HardBreak => self.inline.push(span("\n", PLAIN)),
            Event::TaskListMarker(done) => {
                self.inline.push(muted(if done { "[x] " } else { "[ ] " }));
            }
            Event::Rule => {
                self.start_block();
                self.inline.push(muted("────────"));
                self.end_block();
            }
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn start(&mut self, tag: Tag<'_>) {
        let style = self.style();
        self.styles.push(match tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => style.bold(),
            Tag::Emphasis => style.italic(),
            Tag::Strikethrough => style.crossed_out(),
            Tag::Link { .. } | Tag::Image { .. } => style.underlined(),
            Tag::CodeBlock(_) => CODE,
            _ => style,
        });
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::Table(_) => {
                self.start_block();
            }
            Tag::BlockQuote(_) => self.indent("│ "),
            Tag::CodeBlock(_) => self.indent("  "),
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
                self.margins.push(Margin {
                    rest: " ".repeat(marker.chars().count()),
                    first: Some(marker),
                });
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link_targets.push(dest_url.into_string());
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Link | TagEnd::Image => {
                let target = self.link_targets.pop().unwrap_or_default();
                if self.inline.last().is_none_or(|text| text.content != target) {
                    self.inline.push(muted(format!(" ({target})")));
                }
            }
            TagEnd::TableCell => {
                if let Some(row) = self.table.last_mut() {
                    row.push(std::mem::take(&mut self.inline));
                }
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn indent(&mut self, margin: &str) {
        self.start_block();
        self.margins.push(Margin {
            first: None,
            rest: margin.to_owned(),
        });
    }

    /// Blocks at the top level have a blank line between them.
    fn start_block(&mut self) {
        self.end_block();
        if self.margins.is_empty() && self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(Vec::new());
        }
    }

    fn end_block(&mut self) {
        if self.inline.is_empty() {
            return;
        }
        // However deep the nesting goes, half of the line is left for the text.
        let mut used = 0;
        let fitting = self.margins.iter().take_while(|margin| {
            used += margin.rest.chars().count();
            used <= self.width / 2
        });
        let fitting = fitting.count();
        let margins = &mut self.margins[..fitting];
        let indent: usize = margins.iter().map(|m| m.rest.chars().count()).sum();
        let mut lines = text::wrap(&std::mem::take(&mut self.inline), self.width - indent);
        lines.pop_if(|line| line.is_empty());
        for line in lines {
            let margin = margins
                .iter_mut()
                .map(|margin| margin.first.take().unwrap_or_else(|| margin.rest.clone()));
            let margin = muted(margin.collect::<String>());
            self.lines.push([margin].into_iter().chain(line).collect());
        }
    }

    /// Columns are aligned if the table fits. Otherwise each row wraps like a paragraph.
    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
        for row in &rows {
            for (widest, cell) in widths.iter_mut().zip(row) {
                *widest = text::width(cell).max(*widest);
            }
        }
        let fits = widths.iter().map(|width| width + 3).sum::<usize>() <= self.width + 3;
        for row in rows {
            for (cell, widest) in row.into_iter().zip(&widths) {
                let padding = if fits { widest - text::width(&cell) } else { 0 };
                self.inline.extend(cell);
                self.inline.extend([spaces(padding), muted(" │ ")]);
            }
            self.inline.pop();
            self.end_block();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flat(source: &str, width: usize) -> String {
        let lines = render(source, width).into_iter().map(|line| {
            let text: String = line.iter().map(|span| span.content.as_ref()).collect();
            format!("{}\n", text.trim_end())
        });
        lines.collect()
    }

    #[test]
    fn every_kind_of_block_is_laid_out() {
        let source = "# Plan\nDo **this** and [that](https://example.com/a).\n\n\
            1. first, which is long enough to wrap round\n   - [x] inner\n2. second\n\n\
            > quoted\n> twice\n\n```rust\nfn main() {\n\tgo();\n}\n```\n\n\
            | File | Lines |\n|-|-|\n| 決済.rs | 4 |\n\n---\n<b onclick=x>raw</b>";
        insta::assert_snapshot!(flat(source, 36));
    }

    #[test]
    fn emphasis_becomes_style() {
        let line = render("a **b** `c`", 20).remove(0);
        let style_of = |text| line.iter().find(|span| span.content == text).unwrap().style;
        assert_eq!((style_of("b"), style_of("c")), (PLAIN.bold(), CODE));
    }

    #[test]
    fn an_entity_cannot_spell_an_escape() {
        assert_eq!(flat("a&#27;[2Jb&#7;", 20), "ab\n");
    }

    #[test]
    fn deep_nesting_keeps_its_text_and_the_width() {
        for opener in [">", "- ", "1. ", "*a ", "["] {
            let lines = render(&format!("{}needle", opener.repeat(20_000)), 40);
            assert!(lines.iter().all(|line| text::width(line) <= 40), "{opener}");
            let spans = lines.iter().flatten();
            let text: String = spans.map(|span| span.content.as_ref()).collect();
            assert!(text.ends_with("needle"), "{opener}");
        }
    }
}
