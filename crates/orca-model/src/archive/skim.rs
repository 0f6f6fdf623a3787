//! Reading an archive without its messages and saved output, which are most of it. Thousands of
//! archives are listed and searched this way.
//!
//! Those two lists are cut out of the text first. So only what is left has to be masked and decoded,
//! and nothing is decoded that has not been masked.

use std::path::Path;
use std::sync::Arc;

use memchr::memmem;

use super::document::{ArchiveDocument, FORMAT, VERSION};
use super::parse;
use crate::data::Error;
use crate::system::json::Json;
use crate::system::text::redact_json;

pub(crate) struct Skimmed {
    pub(crate) document: ArchiveDocument,
    /// How many rows were cut out.
    pub(crate) passed_over: usize,
}

impl Skimmed {
    /// Keeps the last message, for its time.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &parse::read_bytes(path)?, &|_, is_last| is_last)
    }

    /// Keeps the messages whose JSON passes a test. It gives `None` if the file as a whole fails it.
    pub(crate) fn read_matching(
        path: &Path,
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Self>, Error> {
        let bytes = parse::read_bytes(path)?;
        // The test could not read a file that was saved as UTF-16, which begins otherwise.
        if bytes.first() == Some(&b'{') && !test(&bytes) {
            return Ok(None);
        }
        Self::parse(path, &bytes, &|message, _| test(message.as_bytes())).map(Some)
    }

    /// An archive of another version, or with a fault, is read in full, which also names the fault.
    fn parse(path: &Path, bytes: &[u8], keeps: &dyn Fn(&str, bool) -> bool) -> Result<Self, Error> {
        if let Some(skimmed) = Self::of_current(bytes, keeps) {
            return Ok(skimmed);
        }
        Ok(Self {
            document: parse::read(path)?.document,
            passed_over: 0,
        })
    }

    /// `keeps` is given the JSON of each message, and whether it is the last.
    fn of_current(bytes: &[u8], keeps: &dyn Fn(&str, bool) -> bool) -> Option<Self> {
        let json = parse::decode(bytes).ok()?;
        let (before, messages, after) = split_at_list(&json, r#""messages":"#)?;
        let numbered = messages.iter().map(|message| message.raw()).zip(1..);
        let (kept, numbers): (Vec<_>, Vec<_>) = numbered
            .filter(|&(message, number)| keeps(message, number == messages.len()))
            .unzip();
        let json = [before, "[", &kept.join(","), "]", after].concat();
        let (before, outputs, after) = split_at_list(&json, r#""saved_outputs":"#)?;
        let json = [before, "[]", after].concat();

        let mut document: ArchiveDocument = serde_json::from_str(&redact_json(&json)).ok()?;
        let (provenance, rows) = (&document.provenance, &mut document.records);
        let is_current = provenance.format == FORMAT && provenance.version == VERSION;
        if !is_current || document.run.id.is_empty() || rows.messages.len() != kept.len() {
            return None;
        }
        for (message, number) in rows.messages.iter_mut().zip(numbers) {
            Arc::make_mut(message).rowid = number as i64;
        }
        Some(Self {
            document,
            passed_over: outputs.len() + messages.len() - kept.len(),
        })
    }
}

/// The items of the list that follows `key`, with the text on either side of it. Text in a string
/// cannot pass for the key, because its quotes are escaped.
fn split_at_list<'a>(json: &'a str, key: &str) -> Option<(&'a str, Vec<Json<'a>>, &'a str)> {
    let (before, rest) = json.split_at(memmem::find(json.as_bytes(), key.as_bytes())? + key.len());
    let (items, after) = Json::new(rest).split_items()?;
    Some((before, items, after))
}
