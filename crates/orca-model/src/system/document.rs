//! Reading a JSON document that holds Orca's rows: an archive, or a remote's frame.
//!
//! Each kind of deserialiser is compiled afresh for every type that it reads, and rows are the
//! largest types there are. So all that holds rows is read through this one kind.

use serde::de::DeserializeOwned;
use serde_ignored::Path;

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    parse_noting(json, &mut |_| {})
}

/// Also reports each field that `T` does not have.
pub(crate) fn parse_noting<T: DeserializeOwned>(
    json: &str,
    unknown: &mut dyn FnMut(Path<'_>),
) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let document = serde_ignored::deserialize(&mut deserializer, unknown)?;
    deserializer.end().map(|()| document)
}
