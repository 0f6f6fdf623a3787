//! Removing the differences that a reader does not type: case, accents and typography.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

/// The form in which texts are compared. Each run of white space becomes one space.
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| push_folded(&mut folded, c));
    folded
}

/// The first part of `text` that folds to `needle`, widened to whole letters.
pub(crate) fn find(text: &str, needle: &str) -> Option<Range<usize>> {
    let start = fold(text).find(needle)?;
    let end = start + needle.len();
    let (mut folded, mut found) = (String::new(), 0..0);
    for (offset, c) in text.char_indices() {
        let before = folded.len();
        push_folded(&mut folded, c);
        if before >= end && folded.len() > before {
            break;
        }
        if before <= start {
            found.start = offset;
        }
        found.end = offset + c.len_utf8();
    }
    Some(found)
}

fn push_folded(folded: &mut String, c: char) {
    fold_char(c, |c| {
        if c != ' ' || !folded.ends_with(' ') {
            folded.push(c);
        }
    });
}

/// Passes on what one character folds to, which can be nothing or several.
pub(crate) fn fold_char(c: char, mut emit: impl FnMut(char)) {
    if c.is_whitespace() {
        return emit(' ');
    } else if c.is_ascii() {
        return emit(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase() {
            match plain_spelling(lower) {
                Some(spelling) => spelling.chars().for_each(&mut emit),
                None => emit(lower),
            }
        }
    });
}

/// What Unicode's decomposition leaves to be done.
fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        // Only the accents of alphabets. The marks of other scripts, such as Devanagari, are vowels.
        '\u{300}'..='\u{36f}' => "",
        // Soft hyphens, joiners, direction marks and variation selectors cannot be seen.
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => {
            ""
        }
        '‘' | '’' | '‚' | '‛' | 'ʼ' | '′' => "'",
        '“' | '”' | '„' | '‟' | '«' | '»' => "\"",
        '\u{2010}'..='\u{2015}' | '−' => "-",
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' => "d",
        'ı' => "i",
        'ς' => "σ",
        _ => return None,
    })
}
