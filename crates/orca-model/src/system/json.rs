//! Picking a few values out of JSON whose shape is not published.
//!
//! Nothing is decoded until it is asked for, so a large tool output costs only a scan. A value of an
//! unexpected type reads as absent, and costs no other value. Every string is redacted as it is
//! decoded.

use std::borrow::Cow;
use std::fmt;

use chrono::DateTime;
use serde::de::{Deserializer, Error, IgnoredAny, Visitor};

use crate::data::{Timestamp, time};
use crate::system::text::{excerpt, redact, redact_json};

/// The most characters that are kept of the name of a tool, a model or a program.
const LONGEST_NAME: usize = 100;

/// The text of a JSON value, which is empty if the value is absent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self(text.trim_start_matches('\u{feff}').trim_ascii())
    }

    /// Text that is one well-formed object and nothing else.
    pub(crate) fn object(text: &'a str) -> Option<Self> {
        let json = Self::new(text);
        let (object, rest) = first_value(json.0)?;
        (object.is_object() && rest.is_empty()).then_some(object)
    }

    /// The named members of an object, in one pass. All are absent unless it is well formed.
    pub(crate) fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        self.try_fields(names).unwrap_or([Self::default(); N])
    }

    /// As [`fields`](Self::fields), but `None` for anything other than a well-formed object.
    pub(crate) fn try_fields<const N: usize>(self, names: [&str; N]) -> Option<[Self; N]> {
        let mut found = [Self::default(); N];
        pick(self.0, (&names, &mut found), None).map(|_| found)
    }

    /// As [`fields`](Self::fields), and in the same pass the `inner` members of the first that is
    /// named.
    pub(crate) fn fields_and_inner<const N: usize, const M: usize>(
        self,
        names: [&str; N],
        inner: [&str; M],
    ) -> ([Self; N], [Self; M]) {
        let absent = ([Self::default(); N], [Self::default(); M]);
        let (mut found, mut inside) = absent;
        let picked = pick(self.0, (&names, &mut found), Some((&inner, &mut inside)));
        picked.map_or(absent, |_| (found, inside))
    }

    pub(crate) fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// The members of an object.
    pub(crate) fn members(self) -> Vec<(String, Self)> {
        let mut members = Vec::new();
        self.each_member(&mut |key, value| members.push((key.text().unwrap_or_default(), value)));
        members
    }

    /// Visits each key of an object with its value, and says whether it is well formed.
    pub(crate) fn each_member(self, visit: &mut dyn FnMut(Self, Self)) -> bool {
        let visited = each_part(self.0, *b"{}", |member| {
            let (key, rest) = key_of(member)?;
            let (value, rest) = first_value(rest)?;
            visit(key, value);
            Some(rest)
        });
        visited.is_some()
    }

    /// The items of a well-formed array.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        self.split_items().unwrap_or_default().0.into_iter()
    }

    /// The items of the array that it starts with, and the text that follows that.
    pub(crate) fn split_items(self) -> Option<(Vec<Self>, &'a str)> {
        let mut items = Vec::new();
        let after = each_part(self.0, *b"[]", |text| {
            let (item, rest) = first_value(text)?;
            items.push(item);
            Some(rest)
        })?;
        Some((items, after))
    }

    pub(crate) fn is_object(self) -> bool {
        opens_with(b'{', self.0)
    }

    pub(crate) fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub(crate) fn is_present(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    /// This value if it is present, and otherwise the other.
    pub(crate) fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    /// The value as it is spelled, to search or to hash. It is not redacted, so it is never kept.
    pub(crate) fn raw(self) -> &'a str {
        self.0
    }

    /// As [`raw`](Self::raw), for a string and without its quotes.
    pub(crate) fn word(self) -> &'a str {
        match self.0.as_bytes() {
            [b'"', .., b'"'] => &self.0[1..self.0.len() - 1],
            _ => "",
        }
    }

    /// A string that is not empty.
    pub(crate) fn text(self) -> Option<String> {
        self.borrowed_text().map(Cow::into_owned)
    }

    /// As [`text`](Self::text), without a copy of one that has no escape or secret.
    pub(crate) fn borrowed_text(self) -> Option<Cow<'a, str>> {
        let word = self.word();
        if memchr::memchr2(b'\\', b'"', word.as_bytes()).is_none() {
            return (!word.is_empty()).then(|| redact(word));
        }
        let mut deserializer = serde_json::Deserializer::from_slice(self.0.as_bytes());
        deserializer.deserialize_bytes(Lossy).ok().map(Cow::Owned)
    }

    /// The strings in an array.
    pub(crate) fn texts(self) -> Vec<String> {
        self.items().filter_map(Self::text).collect()
    }

    /// A string that names something, made fit to show.
    pub(crate) fn name(self) -> Option<String> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        let text = self.text()?;
        if text.len() <= LONGEST_NAME && text.bytes().all(is_plain) {
            return Some(text);
        }
        Some(excerpt(&text, LONGEST_NAME))
    }

    /// A string as it is, and anything else as JSON.
    pub(crate) fn display(self) -> String {
        let json = || redact_json(self.0).into_owned();
        self.text().unwrap_or_else(json)
    }

    pub(crate) fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.0.parse().ok()
    }

    /// A time in RFC 3339.
    pub(crate) fn time(self) -> Option<Timestamp> {
        time::parse(self.word())
    }

    /// A time in seconds since the epoch.
    pub(crate) fn epoch_seconds(self) -> Option<Timestamp> {
        DateTime::from_timestamp(self.number::<u32>()?.into(), 0)
    }

    /// A time in milliseconds since the epoch.
    pub(crate) fn epoch_millis(self) -> Option<Timestamp> {
        let millis = self.number::<f64>()?;
        let is_plausible = (1.0..f64::from(u32::MAX) * 1000.0).contains(&millis);
        DateTime::from_timestamp_millis(millis as i64).filter(|_| is_plausible)
    }

    /// The value of the first member at any depth whose key `key` finds, quotes included. This is
    /// many times faster than parsing. Text in a string cannot pass for a key, because its quotes
    /// are escaped.
    pub(crate) fn search(bytes: &'a [u8], key: &memchr::memmem::Finder<'_>) -> Self {
        let value = key.find_iter(bytes).find_map(|start| {
            let rest = bytes[start + key.needle().len()..].trim_ascii_start();
            let rest = rest.strip_prefix(b":")?.trim_ascii_start();
            str::from_utf8(&rest[..length_of_value(rest)?]).ok()
        });
        Self(value.unwrap_or_default())
    }
}

/// A `RawValue` would tell this too, but scans its text a second time.
fn length_of_value(bytes: &[u8]) -> Option<usize> {
    // Every key and most values are short strings without an escape.
    if let [b'"', inside @ ..] = bytes
        && let Some(end) = memchr::memchr2(b'"', b'\\', inside)
        && inside[end] == b'"'
    {
        return Some(end + 2);
    }
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// The value that a text starts with, and what follows it.
fn first_value(text: &str) -> Option<(Json<'_>, &str)> {
    let (value, rest) = text.split_at_checked(length_of_value(text.as_bytes())?)?;
    Some((Json(value), rest))
}

/// A member's key, and the text from its value on.
fn key_of(member: &str) -> Option<(Json<'_>, &str)> {
    let (key, rest) = first_value(member).filter(|_| opens_with(b'"', member))?;
    Some((key, after(b':', rest.trim_ascii_start())?))
}

/// `str::starts_with` would call `memcmp`, which takes a tenth of the time of reading a transcript.
fn opens_with(mark: u8, text: &str) -> bool {
    text.as_bytes().first() == Some(&mark)
}

/// What follows a mark that a text starts with, and any space after that.
fn after(mark: u8, text: &str) -> Option<&str> {
    let rest = text.get(1..).filter(|_| opens_with(mark, text))?;
    Some(rest.trim_ascii_start())
}

/// Goes through the object or array that a text starts with, and gives what follows it. `take` is
/// given the text from each member or item on, and likewise gives what follows that.
fn each_part<'a>(
    text: &'a str,
    [open, close]: [u8; 2],
    mut take: impl FnMut(&'a str) -> Option<&'a str>,
) -> Option<&'a str> {
    let mut rest = after(open, text)?;
    if let Some(rest) = after(close, rest) {
        return Some(rest);
    }
    loop {
        rest = take(rest)?.trim_ascii_start();
        match after(b',', rest) {
            Some(next) => rest = next,
            None => return after(close, rest),
        }
    }
}

/// The names of some members, and a place for the value of each.
type WantedMembers<'w, 'a> = (&'w [&'w str], &'w mut [Json<'a>]);

/// Fills in the members of the object that a text starts with, and gives what follows it.
fn pick<'a>(
    text: &'a str,
    (names, found): WantedMembers<'_, 'a>,
    mut inner: Option<WantedMembers<'_, 'a>>,
) -> Option<&'a str> {
    each_part(text, *b"{}", |member| {
        let (key, value) = key_of(member)?;
        let (key, is_object) = (key.word(), opens_with(b'{', value));
        let place = names.iter().position(|name| *name == key);
        let rest = match inner.take_if(|_| place == Some(0) && is_object) {
            Some(inner) => pick(value, inner, None)?,
            None => first_value(value)?.1,
        };
        if let Some(place) = place {
            found[place] = Json(value[..value.len() - rest.len()].trim_ascii_end());
        }
        Some(rest)
    })
}

/// A finder for a string literal, which is built once.
macro_rules! finder {
    ($needle:expr) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'_>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($needle));
        &*FINDER
    }};
}

/// [`Json::search`] for a literal key.
macro_rules! search {
    ($bytes:expr, $key:literal) => {
        $crate::system::json::Json::search(
            $bytes,
            $crate::system::json::finder!(concat!('"', $key, '"')),
        )
    };
}

pub(crate) use finder;
pub(crate) use search;

/// The text of a line or a file. Checking first is much faster than converting.
pub(crate) fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Reads a string with U+FFFD for what is no character. JavaScript clips text between the halves of
/// a surrogate pair, and such a string cannot be read as a `String`.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(redact(&utf8(bytes)).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_found_however_they_are_spaced_and_nested() {
        let text = r#" { "skipped" : [ {"a": "}"} , "\"" ] , "in" : { "a" : 1 , "b":{} } , "a" : "\ud800é" } "#;
        let ([inner, outer, absent], [a, b]) =
            Json::new(text).fields_and_inner(["in", "a", "b"], ["a", "b"]);
        assert_eq!(inner.raw(), r#"{ "a" : 1 , "b":{} }"#);
        assert!(outer.text().unwrap().ends_with("\u{fffd}é"));
        assert_eq!([absent, a, b].map(Json::raw), ["", "1", "{}"]);
        let items = Json::new(text).get("skipped").items().map(Json::raw);
        assert_eq!(Vec::from_iter(items), [r#"{"a": "}"}"#, r#""\"""#]);
    }

    #[test]
    fn nothing_is_found_in_an_object_that_is_cut_off_or_malformed() {
        let whole = r#"{"in":{"a":"é"},"a":[1,true],"b":"\\"}"#;
        let cut = (0..whole.len()).filter_map(|end| whole.get(..end));
        for text in cut.chain([
            r#"{"a":1,}"#,
            r#"{"a" 1}"#,
            r#"{"a":1 "b":2}"#,
            "{1:2}",
            "[]",
        ]) {
            let (found, inside) = Json::new(text).fields_and_inner(["in", "a"], ["a"]);
            assert!(
                !found.iter().chain(&inside).any(|value| value.is_present()),
                "{text}"
            );
            assert!(Json::object(text).is_none(), "{text}");
        }
        assert!(Json::object(whole).is_some());
    }
}
