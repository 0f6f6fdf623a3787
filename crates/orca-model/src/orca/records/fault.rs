//! What was wrong or unknown in the rows, and the notices that say so.

use std::collections::BTreeSet;

use crate::data::{Notice, NoticeKind};
use crate::system::text::excerpt;

/// How many places or values one notice names.
const NAMED: usize = 8;

/// One kind of fault, by table and column. How often it occurs is not kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DataFault {
    UnknownValue(&'static str, &'static str, String),
    UnreadableCell(&'static str, &'static str),
    /// A row was left out, because a cell that identifies it could not be read.
    UnreadableRow(&'static str, &'static str),
}

pub(crate) type DataFaults = BTreeSet<DataFault>;

/// At most one notice for each kind of fault.
pub(crate) fn notices<'a>(faults: impl IntoIterator<Item = &'a DataFault>) -> Vec<Notice> {
    let (mut values, mut cells, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for fault in faults {
        match fault {
            DataFault::UnknownValue(table, column, value) => {
                values.push(format!("“{}” in {table}.{column}", excerpt(value, 40)));
            }
            DataFault::UnreadableCell(table, column) => cells.push(format!("{table}.{column}")),
            DataFault::UnreadableRow(table, column) => rows.push(format!("{table}.{column}")),
        }
    }
    let notice = |kind, lead: &str, mut places: Vec<String>| {
        if places.len() > NAMED {
            let more = places.split_off(NAMED).len();
            places.push(format!("and {more} more"));
        }
        (!places.is_empty()).then(|| Notice::new(kind, format!("{lead}: {}.", places.join(", "))))
    };
    let (unknown, unreadable) = (NoticeKind::UnknownValue, NoticeKind::UnreadableData);
    let notices = [
        notice(
            unknown,
            "Unknown values are shown under their raw names",
            values,
        ),
        notice(unreadable, "Some cells could not be read in full", cells),
        notice(
            unreadable,
            "Some rows are left out, for want of a readable id",
            rows,
        ),
    ];
    notices.into_iter().flatten().collect()
}
