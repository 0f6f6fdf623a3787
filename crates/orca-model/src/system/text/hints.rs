//! A quick test that rules out most text before it is searched for credentials.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::all_bytes;

pub(super) fn has_hint(text: &str) -> bool {
    let finds_one = |search| found_by(search, text).next().is_some();
    !is_id_or_time(text) && HINTS.iter().any(finds_one)
}

/// Most of a database's cells are one or the other.
fn is_id_or_time(text: &str) -> bool {
    const LONGEST: usize = 100;
    if text.len() > LONGEST {
        return false;
    }
    let mut start = text.bytes().take("dispatch:ctx_".len());
    let digits = match start.position(|byte| byte == b'_') {
        Some(end) if names_a_kind_of_id(&text[..end]) => &text[end + 1..],
        Some(_) => return false,
        None => text,
    };
    all_bytes(
        digits,
        |byte| matches!(byte, b'0'..=b':' | b'a'..=b'f' | b'-' | b' '),
    )
}

fn names_a_kind_of_id(word: &str) -> bool {
    matches!(
        word,
        "task" | "ctx" | "msg" | "run" | "term" | "run:run" | "dispatch:ctx"
    )
}

/// The words that every secret or capability token has in it or before it. Nearly all
/// text has none, and they are found far faster than the patterns of secrets. In JSON, `\u006_` and
/// `\u007_` can spell the letters of one.
///
/// A search compares only as many letters as its shortest word has, and stops wherever those match.
/// So the short words have a search of their own.
#[expect(clippy::expect_used, reason = "the words are constants")]
static HINTS: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
    const SHORT: &str = "://|eyJ|sk-|xox|hf_|wd=|PWD|key|Key|KEY";
    const LONG: &str = "xai-|AKIA|ASIA|ghp_|gho_|ghu_|ghs_|ghr_|_pat_|glpat-|xapp-|AIza|ya29|k_live|\
        k_test|whsec_|npm_|pypi-|dop_v1|oken|OKEN|ecret|ECRET|assw|assp|PASS|redential|REDENTIAL|\
        uthorization|earer |curl |dcap|\\u006|\\u007";
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst);
    [SHORT, LONG].map(|words| builder.build(words.split('|')).expect("few enough words"))
});

/// Where the short and the long [`HINTS`] are in a text.
pub(super) fn places(text: &str) -> [impl Iterator<Item = usize>; 2] {
    HINTS.each_ref().map(|search| found_by(search, text))
}

fn found_by(search: &AhoCorasick, text: &str) -> impl Iterator<Item = usize> {
    let found = search.find_iter(text);
    let telling = found.filter(|hint| !ends_in_ordinary_word(&text[..hint.end()]));
    telling.map(|hint| hint.start())
}

/// Orca's rows are full of `pane_key` and `task-`. Alone, `key` names no secret.
fn ends_in_ordinary_word(text: &str) -> bool {
    let is_in_name = |letter: char| letter.is_ascii_alphabetic() || "-_".contains(letter);
    match text.strip_suffix("key") {
        Some(before) => before.ends_with("pane_") || !before.ends_with(is_in_name),
        None => text.ends_with("task-"),
    }
}
