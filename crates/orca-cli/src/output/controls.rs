//! Keeping finished documents harmless when they are printed to a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;

use memchr::{memchr2_iter, memchr3_iter};

/// Spells as `\uXXXX` the characters that JSON allows in a string but a terminal obeys: DEL, the
/// C1 controls and the marks that reorder text. A JSON reader gets the same values either way.
pub(crate) fn escape_controls(json: &str) -> Cow<'_, str> {
    // Every such character starts with one of these bytes, which are found without decoding the text.
    let ascii = memchr2_iter(b'\r', 0x7f, json.as_bytes());
    let mut starts = ascii.chain(memchr3_iter(0xc2, 0xd8, 0xe2, json.as_bytes()));
    if !starts.any(|at| json[at..].starts_with(is_terminal_control)) {
        return Cow::Borrowed(json);
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '\r' {
            // Inside a string it is already escaped, so this one ends a line of a re-saved archive.
            continue;
        }
        if is_terminal_control(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Whether a terminal would act on it, other than by starting a line or moving to a tab stop.
pub(super) fn is_terminal_control(character: char) -> bool {
    matches!(
        character,
        '\0'..='\x08' | '\x0b'..='\x1f' |
        '\u{7f}'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_and_nothing_obeyed_is_printed() {
        for value in ('\0'..'\u{3000}').map(String::from) {
            let json = serde_json::to_string(&value).unwrap();
            let escaped = escape_controls(&json);
            assert_eq!(orca_model::printable(&escaped), escaped);
            assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), value);
        }
    }
}
