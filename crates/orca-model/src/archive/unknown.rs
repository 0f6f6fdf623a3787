//! Naming the fields of an archive that this version does not know: those that are gone once it has
//! been read and written again.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::document::ArchiveDocument;
use crate::system::json::Json;
use crate::system::text::excerpt;

/// How many are named.
const MOST: usize = 6;

/// Paths such as `records.tasks.due`, in the text that a document was read from.
pub(super) fn fields(json: &str, document: &ArchiveDocument) -> Vec<String> {
    let mut found = BTreeSet::new();
    let written = document.to_json(usize::MAX).unwrap_or_default();
    compare(Json::new(json), Json::new(&written), "", &mut found);
    found.into_iter().collect()
}

fn compare(read: Json<'_>, written: Json<'_>, prefix: &str, found: &mut BTreeSet<String>) {
    if read.raw() == written.raw() {
        return;
    }
    if !written.is_object() {
        for (read, written) in read.items().zip(written.items()) {
            compare(read, written, prefix, found);
        }
        return;
    }
    let written = HashMap::from_iter(written.members());
    for (name, value) in read.members() {
        match written.get(&name) {
            _ if found.len() == MOST => return,
            Some(written) if written.raw() == value.raw() => {}
            Some(written) => compare(value, *written, &format!("{prefix}{name}."), found),
            None if is_optional(prefix, &name) && is_empty(value) => {}
            None => _ = found.insert(excerpt(&format!("{prefix}{name}"), 60)),
        }
    }
}

/// Whether a field is known, but is not written while it is empty.
fn is_optional(prefix: &str, name: &str) -> bool {
    match name {
        "machine" => prefix == "provenance.source.",
        "repeats" => prefix == "records.messages.",
        "usage" => prefix == "surroundings.",
        "sessions" | "state" => prefix.starts_with("surroundings.usage."),
        _ => false,
    }
}

fn is_empty(value: Json<'_>) -> bool {
    matches!(value.raw(), "null" | "0" | "false")
        || value.is_object() && value.members().iter().all(|(_, inner)| is_empty(*inner))
}
