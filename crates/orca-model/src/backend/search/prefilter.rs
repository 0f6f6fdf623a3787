//! A fast test that rules out most cells as they are stored, before any is decoded.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::LazyLock;

use encoding_rs::Encoding;

use memchr::memmem::Finder;
use regex::{Captures, Regex, bytes};

use crate::data::order::Order;
use crate::system::text::fold::fold_char;
use crate::system::text::pattern;

/// What Markdown and JSON can put inside a word, as in `` `Cart`s ``.
const MARKS: &[u8] = br"*_`~\[";

/// How many bytes of a word are looked for. This bounds the work for each byte of a text.
const LONGEST_WORD: usize = 32;

/// Passes a cell that has every word of a phrase, in any order. Markdown and JSON can put almost
/// anything between two words, so only the words themselves are certain to be there.
#[derive(Clone)]
pub(super) struct Prefilter {
    /// The longest first, as it is the most likely to be missing.
    words: Vec<bytes::Regex>,
}

impl Prefilter {
    /// The phrase must be folded.
    pub(super) fn new(phrase: &str) -> Self {
        let phrase = phrase.replace(
            |c| u8::try_from(c).is_ok_and(|byte| MARKS.contains(&byte)),
            "",
        );
        let mut words: Vec<_> = if phrase.contains(char::is_alphanumeric) {
            phrase.split(|c: char| !c.is_alphanumeric()).collect()
        } else {
            phrase.split_whitespace().collect()
        };
        words.retain(|word| !word.is_empty());
        words.order_by(|word| Reverse(word.len()));
        Self {
            words: words.into_iter().filter_map(pattern_of).collect(),
        }
    }

    pub(super) fn passes(&self, cell: &[u8]) -> bool {
        self.has_words(cell) || unescaped(cell).is_some_and(|text| self.has_words(text.as_bytes()))
    }

    fn has_words(&self, cell: &[u8]) -> bool {
        let cell = folded_outside_ascii(cell);
        self.words.iter().all(|word| word.is_match(&cell))
    }
}

/// Finds a folded word whatever the case of its ASCII letters, and with any [`MARKS`] inside it.
fn pattern_of(word: &str) -> Option<bytes::Regex> {
    let escaped = |byte: &u8| format!(r"\x{byte:02x}");
    let marks = format!("[{}]*", String::from_iter(MARKS.iter().map(escaped)));
    let letters = Vec::from_iter(word.as_bytes().iter().take(LONGEST_WORD).map(escaped));
    bytes::Regex::new(&format!("(?i-u){}", letters.join(&marks))).ok()
}

/// Most text is ASCII, which is left as it is.
fn folded_outside_ascii(mut text: &[u8]) -> Cow<'_, [u8]> {
    // Without an early exit, the compiler tests many bytes at once.
    if text.iter().fold(0, |all, byte| all | byte).is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut folded = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let (ascii, rest) = text.split_at(Encoding::ascii_valid_up_to(text));
        folded.extend_from_slice(ascii);
        let other;
        (other, text) = rest.split_at(rest.iter().position(u8::is_ascii).unwrap_or(rest.len()));
        for c in String::from_utf8_lossy(other).chars() {
            fold_char(c, |c| folded.extend(c.encode_utf8(&mut [0; 4]).bytes()));
        }
    }
    Cow::Owned(folded)
}

/// The cell with JSON's `\u00e7` decoded, if it has any. Python writes every accent that way.
fn unescaped(cell: &[u8]) -> Option<String> {
    static START: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r"\u"));
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\+u[[:xdigit:]]{4})+"));
    START.find(cell)?;
    let decode = |escapes: &Captures<'_>| {
        let digits = escapes[0].split(['\\', 'u']);
        let units: Vec<_> = digits
            .filter_map(|unit| u16::from_str_radix(unit, 16).ok())
            .collect();
        String::from_utf16_lossy(&units)
    };
    match ESCAPES.replace_all(&String::from_utf8_lossy(cell), decode) {
        Cow::Owned(decoded) => Some(decoded),
        Cow::Borrowed(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::text::fold::fold;

    #[test]
    fn a_cell_passes_if_it_has_every_word_whatever_is_inside_them() {
        let long = "pneumonoultramicroscopicsilicovolcanoconiosis";
        for (phrase, cell, passes) in [
            ("quiz", "QUIZ", true),
            ("quiz", "a **qu**`i`z", true),
            ("quiz", "qui", false),
            ("quiz", "uiz", false),
            ("quiz", "qu iz", false),
            ("x", "boX", true),
            ("snake_case", r"snake\_case", true),
            ("second first", "first, second", true),
            ("second first", "first, third", false),
            ("strasse", "Straße", true),
            ("ΣΟΦΌΣ", "ο σοφός", true),
            ("ça", r#"{"a": "\u00c7a"}"#, true),
            ("->", "a -> b", true),
            ("->", "a - b", false),
            (long, long, true),
        ] {
            let prefilter = Prefilter::new(&fold(phrase));
            assert_eq!(
                prefilter.passes(cell.as_bytes()),
                passes,
                "{phrase}: {cell}"
            );
        }
    }
}
