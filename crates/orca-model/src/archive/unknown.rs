//! Finding the fields of an archive that this version does not know: they are the ones that are
//! gone once it has been decoded and written again.

use std::collections::{BTreeSet, HashMap};

use super::document::ArchiveDocument;
use crate::system::json::Json;
use crate::text::excerpt;

/// How many of them a notice names.
const NAMED: usize = 6;

/// Known fields that are not written while they hold nothing.
const LEFT_OUT_IF_EMPTY: [&str; 5] = ["machine", "repeats", "sessions", "state", "usage"];

/// The first few, each as its path: `records.tasks.progress`. `document` was decoded from `json`.
pub(super) fn fields(json: &str, document: &ArchiveDocument) -> BTreeSet<String> {
    let understood = document.to_json(usize::MAX).unwrap_or_default();
    let mut unknown = BTreeSet::new();
    compare(Json::new(json), Json::new(&understood), "", &mut unknown);
    unknown
}

fn compare(written: Json<'_>, understood: Json<'_>, path: &str, unknown: &mut BTreeSet<String>) {
    // An archive that this version wrote ends here, as does most of any other.
    if written.raw() == understood.raw() {
        return;
    }
    for (written, understood) in written.items().zip(understood.items()) {
        compare(written, understood, path, unknown);
    }
    let known: HashMap<_, _> = understood.members().into_iter().collect();
    for (name, value) in written.members() {
        if let Some(understood) = known.get(&name) {
            compare(value, *understood, &format!("{path}{name}."), unknown);
        } else if unknown.len() < NAMED && !is_left_out(&name, value) {
            unknown.insert(excerpt(&format!("{path}{name}"), 60));
        }
    }
}

fn is_left_out(name: &str, value: Json<'_>) -> bool {
    LEFT_OUT_IF_EMPTY.contains(&name) && is_empty(value)
}

fn is_empty(value: Json<'_>) -> bool {
    let mut members = value.members().into_iter();
    matches!(value.raw(), "null" | "false" | "0")
        || value.is_object() && members.all(|(_, member)| is_empty(member))
}
