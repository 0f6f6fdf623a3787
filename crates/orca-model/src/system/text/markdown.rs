//! The text that a reader sees of Markdown.

use std::borrow::Cow;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::pattern;

/// The text without its marks and the addresses of its links. Raw HTML stays, as on every screen.
pub(crate) fn rendered(markdown: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut shown = String::with_capacity(markdown.len());
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                shown += &text;
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. })
            | Event::End(
                TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link,
            ) => {}
            _ => shown.push('\n'),
        }
    }
    shown
}

/// The text without the marks that are certain to be Markdown. A title is as often plain text, in
/// which a full parser would eat parts of `__init__.py`, `src/**/*.rs` and `C:\_build`.
pub(crate) fn unmarked(text: &str) -> Cow<'_, str> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?mx) ^\x20*```[[:word:]]*$ | ^\x20*(?:\#{1,6}|>)\x20
                | ^\|.*\|$
                | `[^`\n]+`
                | (?:^|[\s(\x22“]) (?:
                    \*\*[^\s*/](?:[^*\n]*[^\s*/])?\*\*
                    | \*[[:alpha:][:^ascii:]][^*\n]*[[:alpha:][:^ascii:].!?]\*(?-u:\B)
                    | \[[^\[\]\n]+\]\([^\s()]+\)
                )",
        )
    });
    let (mut plain, mut copied) = (String::new(), 0);
    while let Some(found) = next_candidate(text, copied).and_then(|at| MARKED.find_at(text, at)) {
        plain.extend([&text[copied..found.start()], &within_marks(found.as_str())]);
        copied = found.end();
    }
    match copied {
        0 => Cow::Borrowed(text),
        _ => Cow::Owned(plain + &text[copied..]),
    }
}

/// The first place where a match could start: at the spaces, or the one character, before a mark.
/// The pattern is far slower to get there, and most titles have no mark at all.
fn next_candidate(text: &str, from: usize) -> Option<usize> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"[`*#>|\[]"));
    let mark = MARK.find_at(text, from)?.start();
    let before = text[from..mark].trim_end_matches(' ');
    Some(from + before.floor_char_boundary(before.len().saturating_sub(1)))
}

/// What is left of one match. Capturing its parts would take several times as long as finding it.
fn within_marks(marked: &str) -> String {
    if marked.starts_with('|') {
        if marked.chars().all(|letter| "-:| ".contains(letter)) {
            return String::new();
        }
        let cells = marked.split('|').map(str::trim);
        let cells = Vec::from_iter(cells.filter(|cell| !cell.is_empty()).map(unmarked));
        return cells.join(", ") + ";";
    }
    if marked.starts_with('`') && !marked.starts_with("```") {
        return marked.trim_matches('`').to_owned();
    }
    // A fence, and the mark of a heading or a quotation, hold nothing.
    let Some(start) = marked.find(['*', '[']) else {
        return String::new();
    };
    let (before, rest) = marked.split_at(start);
    let link = rest.strip_prefix('[').and_then(|link| link.split_once(']'));
    let inside = link.map_or(rest.trim_matches('*'), |(label, _)| label);
    [before, &unmarked(inside)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_removed_and_what_only_looks_like_them_is_kept() {
        for (text, expected) in [
            ("## Fix **the `cart`** *now*", "Fix the cart now"),
            ("See [the plan](https://example.org/a).", "See the plan."),
            ("Run:\n```sh\nls\n```", "Run:\n\nls\n"),
            (
                "| | Time |\n|---|--:|\n| **Pull** | 2 s |",
                "Time;\n\nPull, 2 s;",
            ),
            ("Keep `**kwargs**`", "Keep **kwargs**"),
            ("a * b\n   > “**c**” é*d* `e`", "a * b\n“c” é*d* e"),
        ] {
            assert_eq!(unmarked(text), expected);
        }
        for plain in [
            "__init__.py",
            "src/**/*.rs and **/a/**",
            "*.rs and *.ts",
            "2**8 * 3**2",
            r"C:\_build\.cache",
            "handlers[0](event)",
            "#42 is back",
            "ls | wc -l",
        ] {
            assert_eq!(unmarked(plain), plain);
        }
    }
}
