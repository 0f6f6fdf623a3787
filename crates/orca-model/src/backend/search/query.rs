//! Whether a text holds the phrase, and the part of it to show around the match.

use std::borrow::Cow;
use std::ops::Range;

use super::prefilter::Prefilter;
use super::{Search, SearchField, SearchHit};
use crate::data::Error;
use crate::system::text::fold::{find, fold};
use crate::system::text::{printable, rendered, unmarked};

const MAX_LENGTH: usize = 500;

/// Shorter text is in too many ids by chance.
const SHORTEST_ID_PART: usize = 3;

/// How many bytes are shown on either side of a match.
const BEFORE: usize = 60;
const AFTER: usize = 140;

/// A [`Search`], prepared for matching.
#[derive(Clone)]
pub(crate) struct Query {
    pub(super) search: Search,
    /// The folded text.
    phrase: String,
    prefilter: Prefilter,
}

/// How a screen shows a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Markup {
    Plain,
    /// A subject or an objective, which is shown without its marks.
    Line,
    Markdown,
}

impl Query {
    /// Gives nothing for blank text.
    pub(crate) fn new(search: &Search) -> Result<Option<Self>, Error> {
        if search.text.chars().count() > MAX_LENGTH {
            return Err(Error::QueryTooLong { limit: MAX_LENGTH });
        }
        let phrase = fold(&search.text).trim().to_owned();
        Ok((!phrase.is_empty()).then(|| Self {
            search: search.clone(),
            prefilter: Prefilter::new(&phrase),
            phrase,
        }))
    }

    /// False if nothing in these stored bytes can match, whether they are prose or JSON.
    pub(crate) fn may_match(&self, stored: &[u8]) -> bool {
        self.prefilter.passes(stored)
    }

    pub(super) fn matches(&self, text: &str, markup: Markup) -> bool {
        let is_in = |text: &str| fold(text).contains(&self.phrase);
        self.may_match(text.as_bytes()) && (is_in(text) || is_in(&as_shown(text, markup)))
    }

    /// Any part of an id matches, except that `task` or `msg_` alone would match them all.
    pub(super) fn matches_id(&self, id: &str) -> bool {
        let phrase = self.phrase.as_bytes();
        let prefix = id.find('_').map_or(0, |underscore| underscore + 1);
        let start = (prefix + 1).saturating_sub(phrase.len());
        let rest = id.as_bytes().get(start..).unwrap_or_default();
        let mut parts = rest.windows(phrase.len());
        phrase.len() >= SHORTEST_ID_PART && parts.any(|part| part.eq_ignore_ascii_case(phrase))
    }

    /// A hit that has the match with a little on either side, and does not yet say where it is.
    pub(super) fn hit(&self, field: SearchField, text: &str, markup: Markup) -> SearchHit {
        let shown = as_shown(text, markup);
        // The phrase can have been pasted from the source, with its marks.
        let bare = rendered(&self.phrase);
        let phrases = [&self.phrase, bare.trim()].into_iter();
        let mut found = phrases
            .filter(|phrase| !phrase.is_empty())
            .filter_map(|phrase| find(&shown, phrase));
        if let Some(found) = found.next() {
            return hit_around(field, &shown, found);
        }
        // The match is in a link's address or, if it is gone here too, in an escape sequence.
        let source = printable(text);
        let found = find(&source, &self.phrase).unwrap_or_default();
        hit_around(field, &source, found)
    }
}

fn as_shown(text: &str, markup: Markup) -> Cow<'_, str> {
    match markup {
        Markup::Plain => printable(text),
        Markup::Line => Cow::Owned(printable(&unmarked(&printable(text))).into_owned()),
        // An entity such as `&#27;` puts back what was removed from the source.
        Markup::Markdown => Cow::Owned(printable(&rendered(&printable(text))).into_owned()),
    }
}

fn hit_around(field: SearchField, text: &str, found: Range<usize>) -> SearchHit {
    let start = text.ceil_char_boundary(found.start.saturating_sub(BEFORE));
    let end = text.floor_char_boundary(found.end + AFTER);
    let (before, after) = (&text[start..found.start], &text[found.end..end]);
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    SearchHit {
        run_id: None,
        session_id: None,
        machine: None,
        run_label: None,
        field,
        task_id: None,
        attempt_id: None,
        title: String::new(),
        turn_id: None,
        at: None,
        before: cut(start > 0).to_owned() + one_line(before).trim_start(),
        matched: one_line(&text[found]),
        after: one_line(after).trim_end().to_owned() + cut(end < text.trim_end().len()),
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
