//! Merging two archives of one run, so that what Orca has deleted in between is kept.

use std::sync::Arc;

use chrono::Utc;
use foldhash::{HashMap, HashSet};

use super::document::{ArchiveDocument, Provenance, TOOL, VERSION};
use super::parse::number_messages;
use crate::data::DeliveryStatus;
use crate::orca::records::{OutputRow, Rows};

/// Every row that either has, in its newer version. Both must already be masked.
pub(super) fn merge(saved: &ArchiveDocument, incoming: &ArchiveDocument) -> ArchiveDocument {
    let (older, newer) = if is_older(incoming, saved) {
        (incoming, saved)
    } else {
        (saved, incoming)
    };
    let mut records = Rows::merged(&older.records, &newer.records);
    keep_saved_text(&mut records, &older.records);
    mark_ended_deliveries(&mut records, &newer.records);
    number_messages(&mut records);

    let mut relations = older.relations.clone();
    let later = newer.relations.clone();
    relations.outside_tasks.extend(later.outside_tasks);
    relations.delegated.extend(later.delegated);
    Arc::make_mut(&mut relations.usage).merge(Arc::unwrap_or_clone(later.usage));
    let mut run = newer.run.clone();
    run.orca_run = run.orca_run.or_else(|| older.run.orca_run.clone());

    let exported_at = newer.provenance.exported_at;
    // Pruning can take the newest time out of a database, but the archive still has that row.
    let as_of = older
        .last_activity()
        .map_or(newer.as_of(), |last| last.min(older.as_of()))
        .max(newer.as_of());
    ArchiveDocument {
        provenance: Provenance {
            version: VERSION,
            as_of: Some(as_of).filter(|as_of| *as_of != exported_at),
            tool: TOOL.to_owned(),
            ..newer.provenance.clone()
        },
        run,
        relations,
        records,
    }
}

/// Orca's rows have no version, so the archives are compared as a whole. The time of the export
/// alone will not do: a backup of the database can be exported today.
fn is_older(incoming: &ArchiveDocument, saved: &ArchiveDocument) -> bool {
    match (ends_before(incoming, saved), ends_before(saved, incoming)) {
        (true, false) => true,
        (false, true) => false,
        // A time in the future, from a wrong clock, must not outrank every later export.
        _ => {
            let saved_at = saved.provenance.exported_at;
            incoming.provenance.exported_at < saved_at && saved_at <= Utc::now()
        }
    }
}

/// Whether `other` records something that happened after all that `one` can know of.
fn ends_before(one: &ArchiveDocument, other: &ArchiveDocument) -> bool {
    other
        .last_activity()
        .is_some_and(|last| one.as_of() < last.min(other.as_of()))
}

/// After a day Orca shrinks a saved chat to a pointer, which has no text.
fn keep_saved_text(merged: &mut Rows, older: &Rows) {
    let has_text = |row: &OutputRow| {
        row.content
            .as_ref()
            .is_some_and(|content| !content.text.is_empty())
    };
    let with_text: HashMap<_, _> = older
        .saved_outputs
        .iter()
        .filter(|row| has_text(row))
        .map(|row| (&row.dispatch_id, row))
        .collect();
    for row in merged.saved_outputs.iter_mut().filter(|row| !has_text(row)) {
        if let Some(earlier) = with_text.get(&row.dispatch_id) {
            *row = Arc::clone(earlier);
        }
    }
}

/// A delivery is no longer read once it is acknowledged, and none is after pruning. So one that was
/// outstanding and is now missing has ended, in a way that is not known.
fn mark_ended_deliveries(merged: &mut Rows, newer: &Rows) {
    let current: HashSet<_> = newer.deliveries.iter().map(|row| &row.id).collect();
    for row in &mut merged.deliveries {
        if row.status == DeliveryStatus::Outstanding && !current.contains(&row.id) {
            Arc::make_mut(row).status = DeliveryStatus::default();
        }
    }
}
