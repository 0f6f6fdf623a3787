//! A run's evidence in one file, which outlives Orca's deletion of the Run.
//!
//! An archive holds Orca's rows and each agent's state and tokens, not what was made of them, so a
//! later version judges an old run by its own rules. Handles that act as credentials get a
//! [`stand_in`]. A [`save`] over an earlier archive is a [`merge`], because Orca deletes a Run in
//! steps and a later export can have less.

mod document;
mod merge;
mod node;
mod parse;
mod save;
mod skim;
pub(crate) mod stand_in;
mod unknown;

use std::path::Path;
use std::sync::Arc;

use chrono::SubsecRound;
use sha2::{Digest, Sha256};

pub(crate) use self::document::ArchiveDocument;
use self::document::{MAX_BYTES, MAX_MIB, Provenance};
pub use self::save::{SaveOutcome, Saved, save_file};
pub(crate) use self::skim::Skimmed;
use crate::data::{DeliveryStatus, Error, Notice, RunId, SourceInfo, Timestamp};
use crate::orca::records::{Features, RunRecords};
use crate::reconstruct::RunRelations;
use crate::system::hex;

/// One run as it stood at one moment: its tasks, attempts, questions and messages.
///
/// It holds no other run, no database path and no credential, but it does hold every prompt and
/// message. Take one with [`Source::export`](crate::Source::export), and open a file with
/// [`Source::open_archive`](crate::Source::open_archive).
///
/// ```no_run
/// # fn keep(source: &orca_model::Source) -> Result<(), orca_model::Error> {
/// for run in &source.snapshot().runs {
///     source.export(&run.id)?.save_in("archives")?;
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Archive(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    json: String,
    run_id: RunId,
    document: ArchiveDocument,
    notices: Vec<Notice>,
    /// Whether its file has credentials that were masked as it was read.
    was_masked: bool,
}

impl Archive {
    pub(crate) fn take(
        records: &RunRecords,
        relations: &RunRelations,
        features: &Features,
        source: &SourceInfo,
        exported_at: Timestamp,
    ) -> Result<Self, Error> {
        let to_millis = exported_at.trunc_subsecs(3);
        let document = ArchiveDocument {
            provenance: Provenance {
                as_of: source.as_of.filter(|as_of| *as_of != exported_at),
                ..Provenance::new(to_millis, source.schema_version, features)
            },
            run: records.head.clone(),
            relations: relations.clone(),
            records: records.rows.clone(),
        };
        Self::of_masked(&mask(&document)?)
    }

    /// Refuses a run whose texts alone take this many bytes, so that they need not be read.
    pub(crate) fn check_size(id: &RunId, bytes: u64) -> Result<(), Error> {
        if bytes > MAX_BYTES {
            return Err(too_large(id));
        }
        Ok(())
    }

    fn of_masked(document: &ArchiveDocument) -> Result<Self, Error> {
        // Reading it back means that nothing is ever saved that would not open.
        let parsed = parse::parse(json_of(document)?, false);
        let parsed = parsed.map_err(|fault| invalid(&document.run.id, fault))?;
        Ok(Self(Arc::new(parsed)))
    }

    /// The same archive, marked as being of a run on a named machine.
    pub(crate) fn of_machine(&self, name: &str) -> Result<Self, Error> {
        let mut document = self.0.document.clone();
        document.provenance.source.machine = Some(name.to_owned());
        Self::of_masked(&document)
    }

    #[cfg(feature = "remote")]
    pub(crate) fn parse(json: String) -> Result<Self, String> {
        let parsed = parse::parse(json, false).map_err(|fault| fault.reason)?;
        Ok(Self(Arc::new(parsed)))
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        parse::read(path).map(|parsed| Self(Arc::new(parsed)))
    }

    /// The archive's text. For one that was read from a file, that is the file as it was written,
    /// with whatever this version does not understand.
    pub fn as_json(&self) -> &str {
        &self.0.json
    }

    /// The run that it holds, with the machine that it was exported from if that had a name.
    pub fn run_id(&self) -> &RunId {
        &self.0.run_id
    }

    /// A name for its file, without an extension, that is safe on any system and the same at every
    /// export of the run.
    pub fn file_stem(&self) -> String {
        let id = self.run_id();
        let is_safe = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(*c);
        let joined = match id.machine() {
            Some(_) => id.replace(':', "-"),
            None => id.to_string(),
        };
        let safe: String = joined.chars().filter(is_safe).take(80).collect();
        if safe == id.as_str() {
            return format!("orca-viz-{safe}");
        }
        format!("orca-viz-{safe}-{}", &hex_digest(id)[..12])
    }

    /// The JSON Schema of the format that this version writes.
    #[cfg(feature = "schema")]
    pub fn json_schema() -> String {
        format!("{:#}\n", schemars::schema_for!(ArchiveDocument).as_value())
    }

    pub(crate) fn notices(&self) -> &[Notice] {
        &self.0.notices
    }

    pub(crate) fn document(&self) -> &ArchiveDocument {
        &self.0.document
    }

    pub(crate) fn records(&self) -> RunRecords {
        let document = &self.0.document;
        let mut rows = document.records.clone();
        // A merged archive also has deliveries that have ended, which are not read from a database.
        rows.deliveries
            .retain(|row| row.status != DeliveryStatus::default());
        RunRecords::of_rows(document.run.clone(), rows)
    }
}

fn json_of(document: &ArchiveDocument) -> Result<String, Error> {
    let json = document.to_json(MAX_BYTES as usize);
    json.ok_or_else(|| too_large(&document.run.id))
}

/// The same with stand-ins for its credentials. Doing this twice would change the stand-ins.
fn mask(document: &ArchiveDocument) -> Result<ArchiveDocument, Error> {
    let failed = |error| invalid(&document.run.id, error);
    // Through text both ways, so that no row's code is compiled a second time for a `Value`.
    let mut value = serde_json::from_str(&json_of(document)?).map_err(failed)?;
    stand_in::replace_credentials(&mut value);
    Ok(ArchiveDocument {
        provenance: document.provenance.clone(),
        ..serde_json::from_str(&value.to_string()).map_err(failed)?
    })
}

fn invalid(id: &RunId, fault: impl Into<parse::Fault>) -> Error {
    fault.into().at(Path::new(id.as_str()))
}

fn too_large(id: &RunId) -> Error {
    Error::TooLargeToExport {
        run_id: id.clone(),
        limit_mib: MAX_MIB,
    }
}

fn hex_digest(text: &str) -> String {
    hex(&Sha256::digest(text))
}
