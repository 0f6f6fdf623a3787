//! Picking a few values out of JSON whose shape is not published.
//!
//! Nothing is decoded until it is asked for, so a large tool output costs only a scan. A value of an
//! unexpected type reads as absent. Every string is redacted as it is decoded.

use std::borrow::Cow;
use std::fmt;

use chrono::DateTime;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::MAX_NAME_CHARS;
use crate::text::{excerpt, redact};
use crate::time::{self, Timestamp};

/// The text of a JSON value, which is empty if the value is absent.
#[derive(Clone, Copy, Default)]
pub(super) struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self(text.trim_ascii())
    }

    /// The named members of an object, in one pass. All are absent unless it is well formed.
    pub(super) fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let mut fields = [Self::default(); N];
        let is_whole = self.each_member(|key, value| {
            if let Some(index) = names.iter().position(|name| name.as_bytes() == key) {
                fields[index] = value;
            }
        });
        if is_whole {
            fields
        } else {
            [Self::default(); N]
        }
    }

    pub(super) fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// The members of an object.
    pub(super) fn members(self) -> Vec<(String, Self)> {
        let mut members = Vec::new();
        self.each_member(|key, value| members.push((decode(key), value)));
        members
    }

    /// The items of an array.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        let items = (self.0.starts_with('['))
            .then(|| serde_json::from_str::<Vec<&RawValue>>(self.0).ok())
            .flatten();
        items.into_iter().flatten().map(|item| Self(item.get()))
    }

    pub(super) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(super) fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub(super) fn is_present(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    /// A string as it is spelled, to compare or to hash. It is not redacted, so it is never kept.
    pub(super) fn word(self) -> &'a str {
        let inside = (self.0.strip_prefix('"')).and_then(|rest| rest.strip_suffix('"'));
        inside.unwrap_or_default()
    }

    /// A string that is not empty.
    pub(super) fn text(self) -> Option<String> {
        if self.word().is_empty() {
            return None;
        }
        let mut deserializer = serde_json::Deserializer::from_str(self.0);
        Some(decode(&Bytes.deserialize(&mut deserializer).ok()?))
    }

    /// A string that names something, made fit to show.
    pub(super) fn name(self) -> Option<String> {
        self.text().map(|text| excerpt(&text, MAX_NAME_CHARS))
    }

    /// Any value, as JSON.
    pub(super) fn source(self) -> String {
        crate::text::redact_json(self.0).into_owned()
    }

    pub(super) fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.0.parse().ok()
    }

    /// A time in RFC 3339.
    pub(super) fn time(self) -> Option<Timestamp> {
        time::parse(self.word())
    }

    /// A time in seconds since the epoch.
    pub(super) fn epoch_seconds(self) -> Option<Timestamp> {
        DateTime::from_timestamp(self.number::<u32>()?.into(), 0)
    }

    /// A time in milliseconds since the epoch.
    pub(super) fn epoch_millis(self) -> Option<Timestamp> {
        let millis = self.number::<f64>()?;
        let is_plausible = (0.0..f64::from(u32::MAX) * 1000.0).contains(&millis);
        DateTime::from_timestamp_millis(millis as i64).filter(|_| is_plausible)
    }

    fn each_member(self, visit: impl FnMut(&[u8], Self)) -> bool {
        let mut deserializer = serde_json::Deserializer::from_str(self.0);
        self.is_object() && deserializer.deserialize_map(Members(visit)).is_ok()
    }
}

/// The text of a line or a file. Checking first is much faster than converting.
pub(super) fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn decode(bytes: &[u8]) -> String {
    redact(&utf8(bytes)).into_owned()
}

struct Members<F>(F);

impl<'a, F: FnMut(&[u8], Json<'a>)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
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
