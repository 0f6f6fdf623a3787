//! Making text that agents wrote safe to keep and to show.
//!
//! Credentials are removed where text is read, so that no later step can leak one: [`redaction`]
//! has Orca's own tokens, and [`secrets`] everyone else's. [`printable`] is for the way out, and
//! removes whatever a terminal would obey.

pub(crate) mod fold;
mod hints;
mod markdown;
mod question;
#[cfg(feature = "process")]
mod raw;
mod redaction;
mod secrets;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use self::markdown::{rendered, unmarked};
pub(crate) use self::question::closing_question;
#[cfg(feature = "process")]
pub(crate) use self::raw::RawText;
pub(crate) use self::redaction::{is_redacted, redact, redact_json, redact_text_or_json};
pub use self::secrets::show_secrets;

/// Compiles a pattern that is written in this crate's source.
#[expect(
    clippy::expect_used,
    reason = "patterns are constants, and tests run each one"
)]
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Removes what a terminal would obey: escape sequences, control characters other than newline
/// and tab, and the marks that reorder text. It also masks credentials.
///
/// ```
/// assert_eq!(orca_model::printable("\x1b[31mred\x1b[0m\x07\r\n"), "red\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    // A C1 control that opens a string is removed alone. It is far more often part of a mis-decoded
    // quotation mark, and looking for the string's end from each one would take quadratic time.
    static OBEYED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (?:\x1b\[|\x9b) [0-?]* [\x20-/]* [@-~]
                | \x1b[\]PX^_] [^\x07\x1b\x9c\n]* (?:\x07|\x1b\\|\x9c)
                | \x1b [\x20-/]* [0-~]
                | [\x00-\x08\x0b-\x1f\x7f-\x9f]
                | [\u{61c}\u{200e}\u{200f}\u{2028}-\u{202e}\u{2066}-\u{2069}]",
        )
    });
    if all_bytes(text, |byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return redact(text);
    }
    let shown = OBEYED.replace_all(text, "");
    // Taking out an escape can join the halves of a token that it had split.
    match redact(&shown) {
        Cow::Owned(redacted) => Cow::Owned(redacted),
        Cow::Borrowed(_) => shown,
    }
}

/// Whether every byte passes. Unlike `all` it has no early exit, so many are tested at once.
fn all_bytes(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & test(byte))
}

/// The start of `text` as one [`printable`] line of at most `limit` characters, ending in `…` if
/// it was cut.
///
/// ```
/// assert_eq!(orca_model::excerpt("Fix the\n  flaky test", 12), "Fix the fla…");
/// ```
pub fn excerpt(text: &str, limit: usize) -> String {
    let (head, is_whole) = head_of(text, limit);
    one_line(&printable(head), limit, is_whole)
}

/// As much of a text as can reach an excerpt, and whether that is all of it.
fn head_of(text: &str, limit: usize) -> (&str, bool) {
    let text = text.trim_start();
    let end = text.floor_char_boundary(limit.saturating_mul(4).saturating_add(1024));
    (&text[..end], end == text.len())
}

fn one_line(text: &str, limit: usize, is_whole: bool) -> String {
    let text = text.trim();
    // Most text has nothing to join, and need not be taken letter by letter.
    let start = &text[..text.floor_char_boundary(limit)];
    let is_plain = all_bytes(start, |byte| matches!(byte, b' '..=b'~')) && !start.contains("  ");
    let (plain, rest) = text.split_at(if is_plain { start.len() } else { 0 });
    let (mut line, mut length) = (plain.to_owned(), plain.len());
    for letter in rest.chars() {
        if length > limit {
            break;
        } else if !letter.is_whitespace() {
            line.push(letter);
            length += 1;
        } else if line.as_bytes().last() != Some(&b' ') {
            line.push(' ');
            length += 1;
        }
    }
    if length <= limit && is_whole {
        return line;
    }
    for _ in limit.saturating_sub(1)..length {
        line.pop();
    }
    line.truncate(line.trim_end().len());
    line + "…"
}

/// An [`excerpt`] of prose, without Markdown's marks. It is not for commands or paths.
pub(crate) fn prose_excerpt(markdown: &str, limit: usize) -> String {
    let (head, is_whole) = head_of(markdown, limit);
    let shown = printable(head);
    match unmarked(&shown) {
        Cow::Borrowed(plain) => one_line(plain, limit, is_whole),
        // Taking out a mark can join the halves of a token that it had split.
        Cow::Owned(plain) => one_line(&redact(&plain), limit, is_whole),
    }
}

/// What a result or a last message comes to, in one line and without Markdown's marks.
pub(crate) fn gist(markdown: &str) -> String {
    const LONGEST: usize = 160;
    // A heading such as "Summary" says nothing, nor does a table that is run into one line.
    let says_something = |line: &&str| !line.starts_with(['#', '|']);
    let body: Vec<_> = markdown.lines().filter(says_something).take(20).collect();
    let line = excerpt(&rendered(&body.join("\n")), LONGEST);
    if line.is_empty() {
        prose_excerpt(markdown, LONGEST)
    } else {
        line
    }
}

/// Cuts each UUID to its first group. Orca's explanations are full of handles and pane keys.
pub(crate) fn shorten_uuids(text: &str) -> Cow<'_, str> {
    UUID.replace_all(text, |found: &regex::Captures<'_>| found[0][..8].to_owned())
}

pub(crate) static UUID: LazyLock<Regex> =
    LazyLock::new(|| pattern("[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"));

/// `a, b or c`, with any word in place of `or`.
pub(crate) fn series(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `1 retry`, `2 retries`.
pub fn count_as(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// A number of tokens in three digits or fewer: `950`, `61k`, `1.2M`.
pub fn tokens(number: u64) -> String {
    let units = [(1e9, "B"), (1e6, "M"), (1e3, "k")];
    let scaled = units.map(|(size, unit)| (number as f64 / size, unit));
    match scaled.into_iter().find(|(scaled, _)| *scaled >= 0.9995) {
        Some((scaled, unit)) if scaled < 9.95 => format!("{scaled:.1}{unit}"),
        Some((scaled, unit)) => format!("{scaled:.0}{unit}"),
        None => number.to_string(),
    }
}

/// The parts that are known and not empty, as `claude · opus`.
pub fn dotted(parts: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> String {
    let mut line = String::new();
    for part in parts.into_iter().flatten() {
        if !line.is_empty() && !part.as_ref().is_empty() {
            line += " · ";
        }
        line += part.as_ref();
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "0123456789abcdefghijABCDEFGHIJ_-0123456789x";

    #[test]
    fn plain_text_is_redacted_too() {
        let text = format!("use dcap_{SECRET}");
        assert_eq!(printable(&text), "use [capability redacted]");
        assert_eq!(excerpt(&text, 16), "use [capability…");
    }

    #[test]
    fn an_excerpt_is_cut_by_characters_after_its_spaces_are_joined() {
        for (text, expected) in [
            ("abcde", "abcde"),
            ("abcdef", "abcd…"),
            ("abc de", "abc…"),
            ("a  \n b c", "a b c"),
            ("abcd \u{a0} e", "abcd…"),
            ("äöüäöü", "äöüä…"),
        ] {
            assert_eq!(excerpt(text, 5), expected);
        }
    }

    #[test]
    fn text_between_mis_decoded_quotation_marks_is_kept() {
        let latin_1: String = "“a” or “b”".bytes().map(char::from).collect();
        assert_eq!(printable(&latin_1), "âaâ or âbâ");
    }

    #[test]
    fn every_mark_that_reorders_text_is_removed() {
        let is_mark = pattern(r"\p{Bidi_Control}");
        let all: String = ('\0'..='\u{ffff}').collect();
        let marks: String = is_mark.find_iter(&all).map(|mark| mark.as_str()).collect();
        assert_eq!((marks.chars().count(), &*printable(&marks)), (12, ""));
    }

    #[test]
    fn a_token_split_by_an_escape_is_not_put_back_together() {
        let text = format!("dca\x1b[0mp_{SECRET}");
        assert_eq!(printable(&text), "[capability redacted]");
    }

    #[test]
    fn nothing_that_a_terminal_obeys_survives() {
        let text = "a\x1b]52;c;ZXZpbA==\x07b\u{9b}2Jc\x1bPq\x1b\\d\u{202e}e\x08\x7f\x1b\t日本語";
        assert_eq!(printable(text), "abcde\t日本語");
    }
}
