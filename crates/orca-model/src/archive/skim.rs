//! Reading an archive without decoding its messages, which are most of it. Thousands of archives
//! are listed and searched this way.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::document::{Document, FORMAT, Provenance, VERSION};
use super::{Archive, parse};
use crate::error::Error;
use crate::id::RunId;
use crate::reconstruct::Surroundings;
use crate::records::*;
use crate::time::Timestamp;

pub(crate) struct Skimmed {
    pub(crate) id: RunId,
    /// Of the messages it may have only the last, and those that were asked for.
    pub(crate) records: RunRecords,
    pub(crate) surroundings: Surroundings,
    pub(crate) features: Features,
    pub(crate) exported_at: Timestamp,
    pub(crate) as_of: Timestamp,
    pub(crate) schema_version: Option<i64>,
}

#[derive(Deserialize)]
struct Outline<'a> {
    provenance: Provenance,
    run: RunHead,
    #[serde(default)]
    surroundings: Surroundings,
    #[serde(borrow)]
    records: OutlineRows<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OutlineRows<'a> {
    coordinators: Vec<Arc<CoordinatorRow>>,
    tasks: Vec<Arc<TaskRow>>,
    attempts: Vec<Arc<AttemptRow>>,
    gates: Vec<Arc<GateRow>>,
    workers: Vec<Arc<WorkerRow>>,
    remote_workers: Vec<Arc<FederationRow>>,
    relayed: Vec<Arc<RelayRow>>,
    terminals: Vec<IgnoredAny>,
    saved_outputs: Vec<IgnoredAny>,
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
}

impl Skimmed {
    pub(crate) fn of(archive: &Archive) -> Self {
        Self::new(archive.0.document.clone(), 0)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &parse::read_bytes(path)?, |_| false)
    }

    /// Keeps the messages whose JSON passes a test. It gives `None` if the file as a whole fails it.
    pub(crate) fn read_matching(
        path: &Path,
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Self>, Error> {
        let bytes = parse::read_bytes(path)?;
        // The test could not read a file that was saved as UTF-16, which begins otherwise.
        let is_utf8 = bytes.first() == Some(&b'{');
        (!is_utf8 || test(&bytes))
            .then(|| Self::parse(path, &bytes, test))
            .transpose()
    }

    /// An archive of another version, or with a fault, is read in full, which also names the fault.
    fn parse(path: &Path, bytes: &[u8], keep: impl Fn(&[u8]) -> bool) -> Result<Self, Error> {
        match parse::decode(bytes)
            .ok()
            .and_then(|json| Self::of_current(&json, keep))
        {
            Some(skimmed) => Ok(skimmed),
            None => Ok(Self::of(&Archive::read(path)?)),
        }
    }

    fn of_current(json: &str, keep: impl Fn(&[u8]) -> bool) -> Option<Self> {
        let outline: Outline<'_> = serde_json::from_str(json).ok()?;
        let (provenance, rows) = (outline.provenance, outline.records);
        if provenance.format != FORMAT || provenance.version != VERSION || outline.run.id.is_empty()
        {
            return None;
        }
        let mut messages = Vec::new();
        for (number, raw) in (1..).zip(&rows.messages) {
            if number == rows.messages.len() || keep(raw.get().as_bytes()) {
                let message: MessageRow = serde_json::from_str(raw.get()).ok()?;
                let rowid = number as i64;
                messages.push(Arc::new(MessageRow { rowid, ..message }));
            }
        }
        let passed_over =
            rows.terminals.len() + rows.saved_outputs.len() + rows.messages.len() - messages.len();
        let document = Document {
            provenance,
            run: outline.run,
            surroundings: outline.surroundings,
            records: Rows {
                coordinators: rows.coordinators,
                tasks: rows.tasks,
                attempts: rows.attempts,
                gates: rows.gates,
                workers: rows.workers,
                remote_workers: rows.remote_workers,
                relayed: rows.relayed,
                messages,
                ..Rows::default()
            },
        };
        Some(Self::new(document, passed_over))
    }

    fn new(document: Document, passed_over: usize) -> Self {
        let rows = &document.records;
        let row_count = rows.tasks.len()
            + rows.attempts.len()
            + rows.workers.len()
            + rows.terminals.len()
            + rows.saved_outputs.len()
            + rows.messages.len();
        Self {
            id: document.run_id(),
            features: document.features(),
            exported_at: document.provenance.exported_at,
            as_of: document.as_of(),
            schema_version: document.provenance.source.schema_version,
            records: RunRecords {
                row_count: Some(row_count + passed_over),
                ..RunRecords::of_rows(document.run, document.records)
            },
            surroundings: document.surroundings,
        }
    }
}
