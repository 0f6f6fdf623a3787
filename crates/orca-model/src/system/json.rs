//! Picking a few values out of JSON whose shape is not published.
//!
//! Nothing is decoded until it is asked for, so a large tool output costs only a scan. A value of an
//! unexpected type reads as absent, and costs no other value. Every string is redacted as it is
//! decoded.

use std::borrow::Cow;
use std::fmt;

use chrono::DateTime;
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor,
};
use serde_json::value::RawValue;

use crate::data::{Timestamp, time};
use crate::text::{excerpt, redact, redact_json};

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
        (json.is_object() && serde_json::from_str::<IgnoredAny>(json.0).is_ok()).then_some(json)
    }

    /// The named members of an object, in one pass. All are absent unless it is well formed.
    pub(crate) fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        self.try_fields(names).unwrap_or([Self::default(); N])
    }

    /// As [`fields`](Self::fields), but `None` for anything other than a well-formed object.
    pub(crate) fn try_fields<const N: usize>(self, names: [&str; N]) -> Option<[Self; N]> {
        let mut found = [Self::default(); N];
        self.pick(Picker::new(&names, &mut found)).then_some(found)
    }

    /// As [`fields`](Self::fields), and in the same pass the `inner` members of the first that is
    /// named. If that one is an object, it reads as an empty one.
    pub(crate) fn fields_and_inner<const N: usize, const M: usize>(
        self,
        names: [&str; N],
        inner: [&str; M],
    ) -> ([Self; N], [Self; M]) {
        let (mut found, mut found_inside) = ([Self::default(); N], [Self::default(); M]);
        let picker = Picker {
            inner: Some((&inner, &mut found_inside)),
            ..Picker::new(&names, &mut found)
        };
        if self.pick(picker) {
            return (found, found_inside);
        }
        (self.fields(names), [Self::default(); M])
    }

    fn pick(self, picker: Picker<'_, 'a>) -> bool {
        let mut deserializer = serde_json::Deserializer::from_str(self.0);
        self.is_object() && picker.deserialize(&mut deserializer).is_ok()
    }

    pub(crate) fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// The members of an object.
    pub(crate) fn members(self) -> Vec<(String, Self)> {
        let mut members = Vec::new();
        self.each_member(&mut |key, value| members.push((decode(key), value)));
        members
    }

    /// The items of an array.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let is_array = self.0.starts_with('[') && self.0 != "[]";
        let items = is_array.then(|| serde_json::from_str::<Vec<&RawValue>>(self.0).ok());
        let items = items.flatten().into_iter().flatten();
        items.map(|item| Self(item.get()))
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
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
        let rest = self.0.strip_prefix('"');
        rest.and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or_default()
    }

    /// A string that is not empty.
    pub(crate) fn text(self) -> Option<String> {
        let word = self.word();
        if !word.contains('\\') {
            return (!word.is_empty()).then(|| redact(word).into_owned());
        }
        let mut deserializer = serde_json::Deserializer::from_str(self.0);
        Some(decode(&Bytes.deserialize(&mut deserializer).ok()?))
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

    /// Visits each member of an object, and says whether it is well formed.
    pub(crate) fn each_member(self, visit: &mut dyn FnMut(&[u8], Self)) -> bool {
        let mut deserializer = serde_json::Deserializer::from_str(self.0);
        self.is_object() && deserializer.deserialize_map(Members(visit)).is_ok()
    }

    /// The value of the first member at any depth whose key `key` finds, quotes included. This is
    /// many times faster than parsing. Text in a string cannot pass for a key, because its quotes
    /// are escaped.
    pub(crate) fn search(bytes: &'a [u8], key: &memchr::memmem::Finder<'_>) -> Self {
        let value = key.find_iter(bytes).find_map(|start| {
            let rest = bytes[start + key.needle().len()..].trim_ascii_start();
            let mut deserializer = serde_json::Deserializer::from_slice(rest.strip_prefix(b":")?);
            <&RawValue>::deserialize(&mut deserializer).ok()
        });
        Self(value.map_or("", RawValue::get))
    }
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

fn decode(bytes: &[u8]) -> String {
    redact(&utf8(bytes)).into_owned()
}

/// Puts each member of an object that has one of the names at that name's place.
struct Picker<'p, 'a> {
    names: &'p [&'p str],
    found: &'p mut [Json<'a>],
    /// The same for the members of the first that is named.
    inner: Option<(&'p [&'p str], &'p mut [Json<'a>])>,
}

impl<'p, 'a> Picker<'p, 'a> {
    fn new(names: &'p [&'p str], found: &'p mut [Json<'a>]) -> Self {
        let inner = None;
        Self {
            names,
            found,
            inner,
        }
    }
}

impl<'a> DeserializeSeed<'a> for Picker<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Picker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Bytes)? {
            let place = self.names.iter().position(|name| *name.as_bytes() == *key);
            match (place, &mut self.inner) {
                (Some(0), Some((names, found))) => {
                    map.next_value_seed(Picker::new(names, found))?;
                    self.found[0] = Json("{}");
                }
                (Some(place), _) => self.found[place] = Json(map.next_value::<&RawValue>()?.get()),
                (None, _) => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

struct Members<'v, 'a>(&'v mut dyn FnMut(&[u8], Json<'a>));

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Bytes)? {
            self.0(&key, Json(map.next_value::<&RawValue>()?.get()));
        }
        Ok(())
    }
}

/// Reads a string as bytes. JavaScript clips text between the halves of a surrogate pair, and such
/// a string cannot be read as a `String`.
struct Bytes;

impl<'a> DeserializeSeed<'a> for Bytes {
    type Value = Cow<'a, [u8]>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<'a> Visitor<'a> for Bytes {
    type Value = Cow<'a, [u8]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E: Error>(self, bytes: &'a [u8]) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(bytes))
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Cow::Owned(bytes.to_owned()))
    }
}
