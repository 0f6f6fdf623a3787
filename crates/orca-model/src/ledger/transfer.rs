//! Moving a ledger between machines. An export holds the same stand-ins for credentials as a run's
//! archive does.

use std::io::Read;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;
use serde_json::Value;

use super::store::{self, Records};
use super::{Event, Ledger, LedgerError};
use crate::archive::stand_in::{each_string, leaves_in, mask, without_credentials};
use crate::store::json_file::StoreError;
use crate::system::text::redact;

/// The fields that quote Orca's text. The ledger does not have the run's pane keys, so here any id
/// could be half of one. Elsewhere an id may be part of a path or a link, which must stay whole.
const EXCERPTS: [&str; 4] = ["run_label", "title", "expected_output", "summary"];

/// What an import did, in tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The ledger had nothing on them.
    pub added: usize,
    /// The import continued their history.
    pub extended: usize,
    /// The ledger already had every event.
    pub unchanged: usize,
}

impl Ledger {
    /// The whole ledger as JSON, in an envelope that names its format and version. Credentials
    /// become stand-ins, as in an [`Archive`](crate::Archive).
    ///
    /// # Errors
    /// Fails if the ledger cannot be read or is damaged.
    pub fn export(&self) -> Result<String, LedgerError> {
        let path = &self.path;
        let masked = masked(&store::encode(path, store::load(path)?)?)
            .map_err(|error| StoreError::io("export", path)(error.into()))?;
        // Decoding it puts the fields back in their order.
        store::encode(path, store::decode(path, &mut masked.as_bytes())?)
    }

    /// Takes in an export, or a copy of another ledger's file. Doing so twice changes nothing.
    /// `name` is what errors call it.
    ///
    /// # Errors
    /// Imports nothing if either file is damaged or of an unknown version, or if both have events
    /// for a task that the other lacks.
    ///
    /// ```
    /// use orca_model::ledger::Ledger;
    ///
    /// let (laptop, desktop) = (Ledger::in_directory("laptop"), Ledger::in_directory("desktop"));
    /// let imported = desktop.import(laptop.path(), laptop.export()?.as_bytes())?;
    /// assert_eq!(imported.added, 0);
    /// # Ok::<(), orca_model::ledger::LedgerError>(())
    /// ```
    pub fn import(&self, name: &Path, mut reader: impl Read) -> Result<Imported, LedgerError> {
        self.import_records(&store::decode(name, &mut reader)?)
    }

    fn import_records(&self, incoming: &Records) -> Result<Imported, LedgerError> {
        store::update(&self.path, |records| merge(records, incoming))
    }
}

fn masked(json: &str) -> serde_json::Result<String> {
    let mut value = serde_json::from_str(json)?;
    let mut leaves = HashSet::default();
    each_string(&mut value, "", &mut |_, text| {
        leaves.extend(leaves_in(text).map(str::to_owned));
    });
    each_string(&mut value, "", &mut |field, text| {
        let is_leaf = |id: &str| EXCERPTS.contains(&field) || leaves.contains(id);
        *text = mask(&redact(text), is_leaf).into_owned();
    });
    Ok(value.to_string())
}

/// Whether two events are the same, although either may have been through an export.
fn is_same_event(one: &Event, other: &Event) -> bool {
    let comparable = |event: &Event| {
        let mut value: Value =
            serde_json::from_str(&serde_json::to_string_pretty(event).ok()?).ok()?;
        each_string(&mut value, "", &mut |_, text| {
            *text = without_credentials(&redact(text)).into_owned();
        });
        Some(value)
    };
    one == other || comparable(one).is_some_and(|one| Some(one) == comparable(other))
}

/// Histories only grow, so of two that agree as far as both go, the longer is the later.
fn merge(records: &mut Records, incoming: &Records) -> Result<Imported, LedgerError> {
    let mut imported = Imported::default();
    let mut task_ids = Vec::new();
    for (id, theirs) in incoming {
        let Some(ours) = records.get_mut(id) else {
            imported.added += 1;
            records.insert(id.clone(), theirs.clone());
            continue;
        };
        let mut pairs = ours.events.iter().zip(&theirs.events);
        if !pairs.all(|(one, other)| is_same_event(one, other)) {
            task_ids.push(id.clone());
        } else if theirs.events.len() <= ours.events.len() {
            imported.unchanged += 1;
        } else {
            imported.extended += 1;
            // Our own events stay as they were typed, without stand-ins.
            let later = &theirs.events[ours.events.len()..];
            ours.events.extend_from_slice(later);
            ours.task = theirs.task.clone();
        }
    }
    if task_ids.is_empty() {
        Ok(imported)
    } else {
        Err(LedgerError::Conflict { task_ids })
    }
}
