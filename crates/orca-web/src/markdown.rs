//! Markdown that agents wrote, as HTML that can do nothing.
//!
//! The writer knows a fixed set of tags and one attribute that comes from the text: the address of
//! a link, which must be `http`, `https` or `mailto`. Raw HTML is shown as written, and an image
//! becomes a link, so that nothing is fetched.

use std::borrow::Cow;
use std::fmt::Write;

use maud::{Markup, PreEscaped, Render, html};
use orca_model::printable;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

/// How much of one text a page shows.
const MAX_BYTES: usize = 64 * 1024;

/// How deeply elements may nest. What lies deeper keeps its text and loses its formatting.
const MAX_DEPTH: usize = 24;

/// Beyond this much HTML for one text, the rest is left out. Reference links and table cells can
/// make a short text very long.
const MAX_HTML_BYTES: usize = 8 * MAX_BYTES;

/// The part of a text that a page shows, and whether that leaves some out.
pub(crate) fn shown(text: &str) -> (&str, bool) {
    (
        &text[..text.floor_char_boundary(MAX_BYTES)],
        text.len() > MAX_BYTES,
    )
}

/// Whether following a link can do nothing but open a page or start a mail.
pub(crate) fn is_safe_link(address: &str) -> bool {
    let starts_with = |scheme: &str| {
        address
            .get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    ["https://", "http://", "mailto:"]
        .into_iter()
        .any(starts_with)
}

/// Renders Markdown.
pub(crate) fn render(text: &str) -> Markup {
    let (head, mut cut) = shown(text);
    let head = printable(head);
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut writer = Writer::default();
    for event in Parser::new_ext(&head, options).map(without_controls) {
        if writer.html.len() > MAX_HTML_BYTES {
            cut = true;
            break;
        }
        writer.write(event);
    }
    writer.html.extend(writer.closers.into_iter().rev());
    html! { (PreEscaped(writer.html)) @if cut { (cut_note()) } }
}

/// Renders text as it is, in a fixed-width block.
pub(crate) fn verbatim(text: &str) -> Markup {
    let (head, cut) = shown(text);
    html! { pre tabindex="0" { (printable(head)) } @if cut { (cut_note()) } }
}

fn cut_note() -> Markup {
    html! { p.cut { "The rest is too long to show here. The run’s archive has all of it." } }
}

/// Entities such as `&#27;` put back what was removed from the source.
fn without_controls(event: Event<'_>) -> Event<'_> {
    if let Event::Text(text) = &event
        && let Cow::Owned(clean) = printable(text)
    {
        return Event::Text(clean.into());
    }
    event
}

#[derive(Default)]
struct Writer {
    html: String,
    /// What closes each element that is open.
    closers: Vec<&'static str>,
    in_table_head: bool,
}

impl Writer {
    fn write(&mut self, event: Event<'_>) {
        match event {
            Event::Start(_) if self.closers.len() >= MAX_DEPTH => self.closers.push(" "),
            Event::Start(tag) => {
                let closer = self.open(tag);
                self.closers.push(closer);
            }
            Event::End(tag) => {
                self.in_table_head &= tag != TagEnd::TableHead;
                self.html.extend(self.closers.pop());
            }
            Event::Code(text) => html! { code { (*text) } }.render_to(&mut self.html),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => text.render_to(&mut self.html),
            // Agents write for a terminal, where a new line is a new line.
            Event::SoftBreak | Event::HardBreak => self.html.push_str("<br>"),
            Event::Rule => self.html.push_str("<hr>"),
            Event::TaskListMarker(done) => self.html.push_str(if done { "☑ " } else { "☐ " }),
        }
    }

    /// Writes the start of an element and returns its end.
    fn open(&mut self, tag: Tag<'_>) -> &'static str {
        let (start, end) = match tag {
            Tag::Link {
                link_type: LinkType::Email,
                dest_url,
                ..
            } => {
                return self.open_link(&format!("mailto:{dest_url}"));
            }
            Tag::Link { dest_url, .. } => return self.open_link(&dest_url),
            Tag::Image { dest_url, .. } => {
                let end = self.open_link(&dest_url);
                self.html.push_str("image: ");
                return end;
            }
            Tag::List(Some(first)) => {
                let _ = write!(self.html, r#"<ol start="{first}">"#);
                return "</ol>";
            }
            Tag::TableHead => {
                self.in_table_head = true;
                ("<tr>", "</tr>")
            }
            Tag::Paragraph => ("<p>", "</p>"),
            // The page's own headings come first.
            Tag::Heading {
                level: HeadingLevel::H1 | HeadingLevel::H2,
                ..
            } => ("<h4>", "</h4>"),
            Tag::Heading { .. } => ("<h5>", "</h5>"),
            Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
            Tag::CodeBlock(_) | Tag::HtmlBlock => (r#"<pre tabindex="0">"#, "</pre>"),
            Tag::List(None) => ("<ul>", "</ul>"),
            Tag::Item => ("<li>", "</li>"),
            Tag::Table(_) => ("<table><tbody>", "</tbody></table>"),
            Tag::TableRow => ("<tr>", "</tr>"),
            Tag::TableCell if self.in_table_head => ("<th>", "</th>"),
            Tag::TableCell => ("<td>", "</td>"),
            Tag::Emphasis => ("<em>", "</em>"),
            Tag::Strong => ("<strong>", "</strong>"),
            Tag::Strikethrough => ("<del>", "</del>"),
            _ => ("", ""),
        };
        self.html.push_str(start);
        end
    }

    fn open_link(&mut self, address: &str) -> &'static str {
        let (start, end) = if is_safe_link(address) && !self.closers.contains(&"</a>") {
            (
                r#"<a target="_blank" rel="noopener noreferrer" href=""#,
                "</a>",
            )
        } else {
            (r#"<span class="dead-link" title=""#, "</span>")
        };
        self.html.push_str(start);
        printable(address).render_to(&mut self.html);
        self.html.push_str(r#"">"#);
        end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_markdown_is_rendered() {
        let text = "# Plan\n\n- [x] **one**\n- `a<b`\n\n| h |\n|---|\n| ~~c~~ |";
        let expected = "<h4>Plan</h4><ul><li>☑ <strong>one</strong></li>\
            <li><code>a&lt;b</code></li></ul>\
            <table><tbody><tr><th>h</th></tr><tr><td><del>c</del></td></tr></tbody></table>";
        assert_eq!(render(text).0, expected);
    }

    #[test]
    fn markup_and_escapes_stay_text() {
        for (text, expected) in [
            (
                "<script>x</script>",
                r#"<pre tabindex="0">&lt;script&gt;x&lt;/script&gt;</pre>"#,
            ),
            (
                "a <img src=x> <!--k1-->",
                "<p>a &lt;img src=x&gt; &lt;!--k1--&gt;</p>",
            ),
            ("\x1b[31mred&#7;&#x202e;", "<p>red</p>"),
        ] {
            assert_eq!(render(text).0, expected);
        }
    }

    #[test]
    fn only_web_and_mail_links_can_be_followed() {
        for address in [
            "javascript:x",
            "JaVa&#83;cript:x",
            "data:text/html,x",
            "//host",
            "/now",
            "?task=1",
        ] {
            let html = render(&format!("[a]({address})")).0;
            assert!(
                html.contains("dead-link") && !html.contains("href"),
                "{html}"
            );
        }
        let html = render(r#"[a](https://example.org/"onclick="x)"#).0;
        assert!(
            html.contains(r#"href="https://example.org/&quot;onclick=&quot;x">a</a>"#),
            "{html}"
        );
    }

    #[test]
    fn an_image_becomes_a_link() {
        let html = render("![chart](https://example.org/a.png)").0;
        assert!(
            html.ends_with(r#"href="https://example.org/a.png">image: chart</a></p>"#),
            "{html}"
        );
    }

    #[test]
    fn deep_nesting_is_flattened() {
        let html = render(&format!("{} deep", ">".repeat(50_000))).0;
        assert_eq!(html.matches("<blockquote>").count(), MAX_DEPTH);
        assert!(html.contains("deep"));
    }

    #[test]
    fn a_huge_text_is_cut_and_says_so() {
        let [head, rule, rows] = ["|a", "|-", "\n|b"].map(|part| part.repeat(400));
        let multiplied = format!("{head}\n{rule}{rows}");
        for text in ["é".repeat(5_000_000), multiplied] {
            let html = render(&text).0;
            assert!(html.len() < MAX_HTML_BYTES + MAX_BYTES && html.contains("too long to show"));
        }
    }
}
