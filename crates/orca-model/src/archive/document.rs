//! Version 2 of the archive format. Whatever is added here must be optional, so that every archive
//! ever written still opens.

use serde::{Deserialize, Serialize};
use std::io::{self, Write};

use crate::data::{RunId, Timestamp};
use crate::orca::records::{Feature, Features, Rows, RunHead, RunTimes};
use crate::reconstruct::RunRelations;

pub(super) const FORMAT: &str = "orca-viz.run-archive";
pub(super) const VERSION: u64 = 2;
pub(super) const TOOL: &str = concat!("orca-viz ", env!("CARGO_PKG_VERSION"));

/// The benchmark's run of 500 tasks takes 9 MiB.
pub(super) const MAX_MIB: u64 = 256;
pub(super) const MAX_BYTES: u64 = MAX_MIB << 20;

/// One run of Orca's, as it stood when it was exported.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(title = "orca-viz run archive"))]
pub(crate) struct ArchiveDocument {
    pub(crate) provenance: Provenance,
    pub(crate) run: RunHead,
    #[serde(default, rename = "surroundings")]
    pub(crate) relations: RunRelations,
    pub(crate) records: Rows,
}

/// What wrote the archive, when, and from what.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Provenance {
    #[cfg_attr(feature = "schema", schemars(extend("const" = FORMAT)))]
    pub(super) format: String,
    #[cfg_attr(feature = "schema", schemars(extend("const" = VERSION)))]
    pub(super) version: u64,
    /// A replay judges ages from this time, unless `asOf` is given.
    pub(crate) exported_at: Timestamp,
    /// The newest time in the database, if Orca was not running. Nothing is known of any later.
    #[serde(default)]
    pub(super) as_of: Option<Timestamp>,
    #[serde(default)]
    pub(super) tool: String,
    #[serde(default)]
    pub(crate) source: ExportedFrom,
}

/// The database that the run was read from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ExportedFrom {
    /// The name that its machine had in the export. The default local database has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) machine: Option<String>,
    pub(crate) schema_version: Option<i64>,
    /// What that database recorded. Without a feature, the absence of a row or value means nothing.
    pub(crate) features: Vec<String>,
}

impl ArchiveDocument {
    /// Its text as a file has it, unless that takes more than `limit` bytes. Escapes can make a text
    /// six times as long, so it stops there.
    pub(super) fn to_json(&self, limit: usize) -> Option<String> {
        let bytes = Vec::new();
        let mut buffer = LimitedBuffer { bytes, limit };
        serde_json::to_writer_pretty(&mut buffer, self).ok()?;
        buffer.write_all(b"\n").ok()?;
        String::from_utf8(buffer.bytes).ok()
    }

    /// Whether both say the same of the run, whenever they were exported.
    pub(super) fn has_the_records_of(&self, other: &Self) -> bool {
        (&self.run, &self.relations, &self.records)
            == (&other.run, &other.relations, &other.records)
    }

    pub(crate) fn run_id(&self) -> RunId {
        self.run.id.on(self.provenance.source.machine.as_deref())
    }

    /// The time up to which it is known to be complete.
    pub(crate) fn as_of(&self) -> Timestamp {
        self.provenance.as_of.unwrap_or(self.provenance.exported_at)
    }

    pub(super) fn last_activity(&self) -> Option<Timestamp> {
        RunTimes::of_rows(&self.run, &self.records).last
    }
}

impl Provenance {
    pub(super) fn new(exported_at: Timestamp, schema: Option<i64>, features: &Features) -> Self {
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            exported_at,
            as_of: None,
            tool: TOOL.to_owned(),
            source: ExportedFrom {
                machine: None,
                schema_version: schema,
                features: Feature::names_of(features),
            },
        }
    }
}

struct LimitedBuffer {
    bytes: Vec<u8>,
    limit: usize,
}

impl Write for LimitedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.limit - self.bytes.len() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
