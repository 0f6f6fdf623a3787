//! A fast test that rules out most cells as they are stored, before any is decoded.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use memchr::memmem::Finder;
use regex::{Captures, Regex};

use super::fold::fold_char;
use crate::text::pattern;

/// What Markdown and JSON can put inside a word, as in `` `Cart`s ``. They come in threes because
/// `memchr3` finds them several times faster than a loop over every byte.
const MARKS: [[u8; 3]; 2] = [*b"*_`", *br"~\["];

/// Passes a cell that has every word of a phrase, in any order. Markdown and JSON can put almost
/// anything between two words, so only the words themselves are certain to be there.
#[derive(Clone)]
pub(super) struct Prefilter {
    /// The longest first, as it is the most likely to be missing.
    words: Vec<Finder<'static>>,
}

impl Prefilter {
    pub(super) fn new(phrase: &str) -> Self {
        let bytes = simplified(phrase.as_bytes());
        let phrase = String::from_utf8_lossy(&bytes);
        let mut words: Vec<_> = match phrase.contains(char::is_alphanumeric) {
            true => phrase.split(|c: char| !c.is_alphanumeric()).collect(),
            false => phrase.split_whitespace().collect(),
        };
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let words = words.into_iter().map(|word| Finder::new(word).into_owned());
        Self {
            words: words.collect(),
        }
    }

    pub(super) fn passes(&self, cell: &[u8]) -> bool {
        self.has_words(cell) || unescaped(cell).is_some_and(|it| self.has_words(it.as_bytes()))
    }

    fn has_words(&self, cell: &[u8]) -> bool {
        let cell = simplified(cell);
        self.words.iter().all(|word| word.find(&cell).is_some())
    }
}

/// The folded text without [`MARKS`].
fn simplified(mut text: &[u8]) -> Vec<u8> {
    let mut simple = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let (ascii, rest) = text.split_at(Encoding::ascii_valid_up_to(text));
        simple.extend_from_slice(ascii);
        let other;
        (other, text) = rest.split_at(rest.iter().position(u8::is_ascii).unwrap_or(rest.len()));
        for c in String::from_utf8_lossy(other).chars() {
            fold_char(c, |c| simple.extend(c.encode_utf8(&mut [0; 4]).bytes()));
        }
    }
    simple.make_ascii_lowercase();
    for marks in MARKS {
        remove(&mut simple, marks);
    }
    simple
}

fn remove(text: &mut Vec<u8>, [a, b, c]: [u8; 3]) {
    let next = |text: &[u8]| memchr::memchr3(a, b, c, text).unwrap_or(text.len());
    let mut kept = next(text);
    let mut start = kept + 1;
    while start < text.len() {
        let length = next(&text[start..]);
        text.copy_within(start..start + length, kept);
        kept += length;
        start += length + 1;
    }
    text.truncate(kept);
}

/// The cell with JSON's `\u00e7` decoded, if it has any. Python writes every accent that way.
fn unescaped(cell: &[u8]) -> Option<String> {
    static START: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r"\u"));
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\+u[[:xdigit:]]{4})+"));
    START.find(cell)?;
    let decode = |escapes: &Captures<'_>| {
        let digits = escapes[0].split(['\\', 'u']);
        let units: Vec<_> = (digits.filter_map(|it| u16::from_str_radix(it, 16).ok())).collect();
        String::from_utf16_lossy(&units)
    };
    match ESCAPES.replace_all(&String::from_utf8_lossy(cell), decode) {
        Cow::Owned(decoded) => Some(decoded),
        Cow::Borrowed(_) => None,
    }
}
