//! Reading an archive of any version, or saying what is wrong with it and where.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::document::{ArchiveDocument, FORMAT, MAX_BYTES, MAX_MIB, VERSION};
use super::{Parsed, node, unknown};
use crate::data::{Error, Notice, NoticeKind};
use crate::orca::records::Rows;
use crate::system::json::Json;
use crate::system::text::{excerpt, redact_json};

/// The format itself needs 6 levels. The Node orca-viz also nests whatever a payload nests.
const MAX_NESTING: usize = 100;

pub(super) struct Fault {
    pub(super) reason: String,
    newer: bool,
}

impl Fault {
    pub(super) fn at(self, path: &Path) -> Error {
        Error::BadArchive {
            path: path.to_owned(),
            reason: excerpt(&self.reason, 400),
            newer: self.newer,
        }
    }
}

impl<T: ToString> From<T> for Fault {
    fn from(reason: T) -> Self {
        Self {
            reason: reason.to_string(),
            newer: false,
        }
    }
}

fn too_large() -> Fault {
    format!("it is larger than the limit of {MAX_MIB} MiB").into()
}

pub(super) fn read(path: &Path) -> Result<Parsed, Error> {
    if crate::system::sqlite::is_database(path) {
        return Err(Fault::from("it is a SQLite database").at(path));
    }
    let bytes = read_bytes(path)?;
    let text = decode(&bytes).map_err(|fault| fault.at(path))?;
    // The Node orca-viz left capability tokens in, and earlier releases left other credentials.
    let (json, was_masked) = match redact_json(&text) {
        Cow::Owned(masked) => (masked, true),
        Cow::Borrowed(text) => (text.to_owned(), false),
    };
    parse(json, was_masked).map_err(|fault| fault.at(path))
}

/// Whether a file that cannot be read as an archive is certainly something else, and not one that
/// is damaged, too large or from a newer orca-viz.
pub(super) fn is_no_archive(path: &Path) -> bool {
    read_bytes(path).is_ok_and(|bytes| {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        !text.contains(&format!("\"{FORMAT}\""))
    })
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = |error| Error::from_io(path, error);
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    if length > MAX_BYTES {
        return Err(too_large().at(path));
    }
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    Ok(bytes)
}

/// The text is not masked yet.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    match encoding_rs::UTF_8.decode(bytes) {
        (_, encoding, true) => {
            Err(format!("it is not valid {}; save it as UTF-8", encoding.name()).into())
        }
        (text, _, false) if text.trim().is_empty() => Err("it is empty".into()),
        (text, _, false) => Ok(text),
    }
}

pub(super) fn parse(json: String, was_masked: bool) -> Result<Parsed, Fault> {
    if json.len() as u64 > MAX_BYTES {
        return Err(too_large());
    }
    check_nesting(&json)?;
    let version = version_of(&json)?;
    let (mut document, notice) = if version == 1 {
        let text = "This archive is from the Node orca-viz, which kept no read marks and no times for gate answers.";
        let notice = Notice::new(NoticeKind::Archive, text);
        (node::convert(&json)?, Some(notice))
    } else {
        read_current(&json, version)?
    };
    check_core(&document).map_err(|reason| Fault {
        reason,
        newer: version > VERSION,
    })?;
    number_messages(&mut document.records);
    Ok(Parsed {
        json,
        run_id: document.run_id(),
        document,
        notices: notice.into_iter().collect(),
        was_masked,
    })
}

/// serde limits the depth of what it keeps, but not of what it skips.
fn check_nesting(json: &str) -> Result<(), Fault> {
    let (mut depth, mut line, mut in_string, mut escaped) = (0_usize, 1, false, false);
    for byte in json.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'\n' => line += 1,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(format!(
                "it is nested deeper than the limit of {MAX_NESTING} levels at line {line}"
            )
            .into());
        }
    }
    Ok(())
}

fn version_of(json: &str) -> Result<u64, Fault> {
    let Some([provenance]) = Json::new(json).try_fields(["provenance"]) else {
        serde_json::from_str::<serde::de::IgnoredAny>(json)?;
        return Err("it is JSON, but not one object with a `provenance`".into());
    };
    let [format, version] = provenance.fields(["format", "version"]);
    if format.text().as_deref() != Some(FORMAT) {
        return Err(format!("its `provenance.format` is not \"{FORMAT}\"").into());
    }
    let version = version.number().filter(|version| *version > 0);
    version.ok_or_else(|| "its `provenance.version` is not a whole number from 1 up".into())
}

fn read_current(json: &str, version: u64) -> Result<(ArchiveDocument, Option<Notice>), Fault> {
    let document = serde_json::from_str(json).map_err(|error| Fault {
        newer: version > VERSION,
        ..error.into()
    })?;
    let unknown = unknown::fields(json, &document);
    let mut text = match version {
        VERSION if unknown.is_empty() => return Ok((document, None)),
        VERSION => "This archive has fields that this orca-viz does not know.".to_owned(),
        _ => format!(
            "This archive has format version {version}, and this orca-viz knows {VERSION}, so some of it may not be shown."
        ),
    };
    if !unknown.is_empty() {
        text += &format!(" Not understood: {}.", unknown.join(", "));
    }
    text += " Exporting the run gives the file as it was written.";
    Ok((document, Some(Notice::new(NoticeKind::NewerArchive, text))))
}

/// Every row must say which it is, and every attempt must have its task.
fn check_core(document: &ArchiveDocument) -> Result<(), String> {
    let (attempts, tasks) = (&document.records.attempts, &document.records.tasks);
    distinct("run", vec![&document.run.id])?;
    distinct("attempts", attempts.iter().map(|row| &*row.id).collect())?;
    let tasks = distinct("tasks", tasks.iter().map(|row| &*row.id).collect())?;
    for (index, attempt) in attempts.iter().enumerate() {
        if !tasks.contains(attempt.task_id.as_str()) {
            return Err(format!(
                "entry {index} of `attempts` names no task of this archive"
            ));
        }
    }
    Ok(())
}

fn distinct<'a>(list: &str, ids: Vec<&'a str>) -> Result<HashSet<&'a str>, String> {
    let mut seen = HashSet::default();
    for (index, id) in ids.into_iter().enumerate() {
        if id.is_empty() {
            return Err(format!("entry {index} of `{list}` has no id"));
        } else if !seen.insert(id) {
            return Err(format!("entry {index} of `{list}` repeats the id {id}"));
        }
    }
    Ok(seen)
}

/// The order of the list is the order in which they were sent.
pub(super) fn number_messages(records: &mut Rows) {
    for (message, number) in records.messages.iter_mut().zip(1..) {
        if message.rowid != number {
            Arc::make_mut(message).rowid = number;
        }
    }
}
