//! Removing Orca's capability tokens, and [other credentials](super::secrets), from text that comes from outside this program.
//!
//! Cells of the database and strings of agents' files go through [`redact`] as they are decoded.
//! What another program prints is held as a `RawText`, which can only be read with its tokens removed.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::{memchr, memchr2};
use regex::{Captures, Regex};

use super::{hints, pattern, secrets};

const REPLACEMENT: &str = "[capability redacted]";

/// Masks credentials, whole or clipped. Agents paste them into mail and commands, and Orca stores
/// those as they come.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    if !hints::has_hint(text) {
        return Cow::Borrowed(text);
    }
    let without_tokens = redact_capabilities(text);
    match secrets::mask(&without_tokens) {
        Cow::Owned(masked) => Cow::Owned(masked),
        Cow::Borrowed(_) => without_tokens,
    }
}

/// Whether a mask stands in it, so that it is no longer what was written.
pub(crate) fn is_redacted(text: &str) -> bool {
    text.contains(REPLACEMENT) || text.contains(secrets::MASK)
}

fn redact_capabilities(text: &str) -> Cow<'_, str> {
    // A token has 43 characters. A terminal may wrap it, so a shorter start takes along the
    // beginning of the next line. `grep` may colour part of it. Inside JSON the line break and the
    // colour are escaped. An agent may also escape its punctuation for Markdown.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let colour = r"(?:(?:\x1b|\\{1,2}u001[bB])\[[0-9;]*[mK])*";
        let symbol = format!(r"(?:{colour}(?:[A-Za-z0-9]|\\{{0,2}}[_-]))");
        let wrap = r"(?:\r?\n|(?:\\r)?\\n)";
        pattern(&format!(
            r"(?x) dcap {colour} \\{{0,2}} _ (?: {symbol}{{43,}}
                | {symbol}{{20,42}} (?: {wrap} {symbol}{{1,23}} )?
                | {symbol}{{0,19}} {wrap} {symbol}{{24,}}
                | (?<short> {symbol}{{1,19}} ) )"
        ))
    });
    if !text.contains("dcap") {
        return Cow::Borrowed(text);
    }
    TOKEN.replace_all(text, |found: &Captures<'_>| {
        let whole = found.get_match();
        let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
        match found.name("short") {
            Some(short) if is_ordinary_name(before, short.as_str(), after) => whole.as_str(),
            _ => REPLACEMENT,
        }
        .to_owned()
    })
}

/// Tells a name such as `dcap_prefix` or `redcap_v2` from the start of a token that was clipped.
fn is_ordinary_name(before: &str, suffix: &str, after: &str) -> bool {
    /// An escape or a colour ends in a letter, but is not part of a word.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\\[nrt]|\[[0-9;]*[mK])$"));

    let nearest = &before[before.floor_char_boundary(before.len().saturating_sub(32))..];
    let continues_word = nearest.ends_with(char::is_alphabetic) && !ESCAPE.is_match(nearest);
    let is_lowercase = suffix
        .chars()
        .all(|letter| matches!(letter, 'a'..='z' | '_' | '\\'));
    let is_cut_off = after.is_empty() || after.starts_with('…') || after.starts_with("...");
    continues_word || (is_lowercase && !is_cut_off)
}

/// Redacts text that is usually JSON, but can be anything.
pub(crate) fn redact_text_or_json(text: &str) -> Cow<'_, str> {
    if !hints::has_hint(text) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(redact_json(&redact(text)).into_owned())
}

/// Redacts each string of a JSON text as it reads once decoded, since an escape can hide a token.
/// Everything else stays as it was written, and the text is borrowed if nothing was masked.
pub(crate) fn redact_json(json: &str) -> Cow<'_, str> {
    // An archive is megabytes with a few hints, so only the strings that have one are looked at.
    let mut hints = hints::places(json).map(Iterator::peekable);
    let (mut redacted, mut copied, mut key) = (String::new(), 0, None::<Range<usize>>);
    for place in string_literals(json) {
        if key.is_none() && hints.iter_mut().all(|found| found.peek().is_none()) {
            break;
        }
        let literal = &json[place.clone()];
        let mut has_hint = false;
        for found in &mut hints {
            while found.next_if(|at| *at < place.end).is_some() {
                has_hint = true;
            }
        }
        let is_secret = key.take().is_some_and(|key| {
            json[key.end..place.start].trim() == ":"
                && secrets::is_secret_member(json[key].trim_matches('"'), literal.trim_matches('"'))
        });
        let replacement = if is_secret {
            Some(format!("\"{}\"", secrets::MASK))
        } else {
            has_hint.then(|| redacted_literal(literal)).flatten()
        };
        if let Some(replacement) = replacement {
            redacted.extend([&json[copied..place.start], &replacement]);
            copied = place.end;
        }
        key = has_hint.then_some(place);
    }
    match copied {
        0 => Cow::Borrowed(json),
        _ => Cow::Owned(redacted + &json[copied..]),
    }
}

/// The place of each string with its quotes. The last may be unfinished.
fn string_literals(json: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + memchr(b'"', &bytes[end..])?;
        end = start + 1;
        while let Some(at) = memchr2(b'"', b'\\', &bytes[end..]) {
            end += at + 1;
            if bytes[end - 1] == b'"' {
                return Some(start..end);
            }
            end = bytes.len().min(end + 1);
        }
        end = bytes.len();
        Some(start..end)
    })
}

/// `None` if it holds nothing to redact.
fn redacted_literal(literal: &str) -> Option<String> {
    let Ok(text) = serde_json::from_str::<String>(literal) else {
        return Some(redact(literal).into_owned()).filter(|redacted| redacted != literal);
    };
    let redacted = redact(&text);
    (redacted != text).then(|| serde_json::Value::from(redacted).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "0123456789abcdefghijABCDEFGHIJ_-0123456789x";

    #[test]
    fn a_token_is_redacted_wherever_it_is_wrapped_or_coloured() {
        for gap in ["", "\n", "\r\n", r"\n", "\x1b[m\x1b[K", r"\u001b[01;31m"] {
            for cut in 0..SECRET.len() {
                let (head, tail) = SECRET.split_at(cut);
                let text = format!("use dcap_{head}{gap}{tail} now");
                assert_eq!(redact(&text), "use [capability redacted] now", "{text}");
            }
        }
    }

    #[test]
    fn a_token_is_redacted_wherever_it_is_clipped() {
        let lowercase = "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopq";
        for (secret, endings) in [
            (SECRET, &["", "…", " [truncated]", "\"}"][..]),
            (lowercase, &["", "…", "... (9 more)"]),
        ] {
            for before in ["", "--capability=", r"one\n", "\x1b[1m"] {
                for (length, after) in
                    (1..=43).flat_map(|n| endings.iter().map(move |ending| (n, ending)))
                {
                    let text = format!("{before}dcap_{}{after}", &secret[..length]);
                    assert_eq!(redact(&text), format!("{before}{REPLACEMENT}{after}"));
                }
            }
        }
    }

    #[test]
    fn a_token_that_is_escaped_for_markdown_is_redacted() {
        let escaped = format!("dcap_{SECRET}")
            .replace('_', r"\_")
            .replace('-', r"\-");
        assert_eq!(redact(&escaped), REPLACEMENT);
    }

    #[test]
    fn talk_about_tokens_is_kept() {
        let text = "Tokens start with dcap_ and dcap_short is not one. Nor is redcap_v2";
        assert_eq!(redact(text), text);
    }

    #[test]
    fn json_is_redacted_as_it_reads_and_otherwise_kept_as_written() {
        let json = format!(
            r#"{{ "\u0061": ["\u0064cap\u005f{SECRET}", "say \"dcap_ab", 1.50, "\ud800 dcap_{SECRET}"] }}"#
        );
        assert_eq!(
            redact_json(&json),
            format!(
                r#"{{ "\u0061": ["{REPLACEMENT}", "say \"{REPLACEMENT}", 1.50, "\ud800 {REPLACEMENT}"] }}"#
            )
        );
    }
}
