//! Keeping finished documents harmless when they are printed to a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;

/// Spells as `\uXXXX` the characters that JSON allows in a string but a terminal obeys: DEL, the
/// C1 controls and the marks that reorder text. A JSON reader gets the same values either way.
pub(crate) fn escape_controls(json: &str) -> Cow<'_, str> {
    // Looking at bytes is several times faster than decoding megabytes of ASCII.
    let starts_control = |(at, byte): (usize, u8)| {
        !matches!(byte, b' '..=b'~' | b'\n')
            && json
                .get(at..)
                .is_some_and(|rest| rest.starts_with(is_terminal_control))
    };
    if !json.bytes().enumerate().any(starts_control) {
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
        let value: String = ('\0'..'\u{3000}').collect();
        let json = serde_json::to_string(&value).unwrap();
        let escaped = escape_controls(&json);
        assert_eq!(orca_model::printable(&escaped), escaped);
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), value);
    }
}
