//! The text to look for, and the part of a longer text to show around it.

use regex::bytes::{Regex, RegexBuilder};

use crate::{Error, printable};

const MAX_LENGTH: usize = 500;

/// How many bytes are shown on either side of a match.
const BEFORE: usize = 60;
const AFTER: usize = 140;

#[derive(Clone)]
pub(crate) struct Query {
    pattern: Regex,
    pub(super) limit: Option<usize>,
}

pub(super) struct Snippet {
    pub(super) before: String,
    pub(super) matched: String,
    pub(super) after: String,
}

impl Query {
    /// Gives nothing for blank text. A space matches any run of white space, line breaks too.
    pub(crate) fn new(text: &str, limit: Option<usize>) -> Result<Option<Self>, Error> {
        let too_long = || Error::QueryTooLong { limit: MAX_LENGTH };
        if text.chars().count() > MAX_LENGTH {
            return Err(too_long());
        }
        let words: Vec<_> = text.split_whitespace().map(regex::escape).collect();
        let pattern = RegexBuilder::new(&words.join(r"\s+"))
            .case_insensitive(true)
            .build()
            .map_err(|_| too_long())?;
        Ok((!words.is_empty()).then_some(Self { pattern, limit }))
    }

    /// For a cell as it is stored. What matches there can still be redacted away.
    pub(super) fn may_match(&self, cell: &[u8]) -> bool {
        self.pattern.is_match(cell)
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        self.may_match(text.as_bytes())
    }

    pub(super) fn snippet(&self, text: &str) -> Snippet {
        let text = printable(text);
        // The match can have been inside an escape sequence, and so be gone.
        let found = self
            .pattern
            .find(text.as_bytes())
            .map_or(0..0, |found| found.range());
        let start = text.ceil_char_boundary(found.start.saturating_sub(BEFORE));
        let end = text.floor_char_boundary(found.end + AFTER);
        let cut = |is_cut: bool| if is_cut { "…" } else { "" };
        Snippet {
            before: format!(
                "{}{}",
                cut(start > 0),
                one_line(&text[start..found.start]).trim_start()
            ),
            matched: one_line(&text[found.clone()]),
            after: format!(
                "{}{}",
                one_line(&text[found.end..end]).trim_end(),
                cut(end < text.len())
            ),
        }
    }
}

/// Keeps a space at either end, where it parts this from the match.
fn one_line(text: &str) -> String {
    let mut chars: Vec<char> = text
        .chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .collect();
    chars.dedup_by(|next, previous| *next == ' ' && *previous == ' ');
    chars.into_iter().collect()
}
