//! Turning one SQLite value into a typed field. A bad value costs only itself.

use std::borrow::Cow;

use rusqlite::types::ValueRef;

use crate::data::time::{self, Timestamp};
use crate::data::{
    AttemptId, AttemptStatus, Contract, DeliveryStatus, GateStatus, Handle, MessageId, MessageType,
    PaneKey, Presence, Priority, QuestionId, RunId, TaskId, TaskStatus, ThreadStatus, WorkerState,
};
use crate::system::json::utf8;
use crate::system::text::redact;

/// A type that a column can hold.
pub(crate) trait Cell: Sized {
    /// Prose is worth showing from a blob. An id is not: SQLite would match it with nothing.
    const READS_BLOBS: bool = false;

    fn parse(text: &str) -> Option<Self>;

    /// Whether it holds text from the cell, which can hold a credential.
    fn keeps_text(&self) -> bool {
        true
    }

    /// The raw name of a status or type that this version does not know.
    fn unknown(&self) -> Option<&str> {
        None
    }
}

/// A field of a row: a [`Cell`], or an optional one where NULL is allowed.
pub(crate) trait RowField: Sized {
    /// Gives the value, or what stands in for it, and whether the cell was as it should be.
    fn decode(value: ValueRef<'_>) -> (Self, bool);

    fn unknown_value(&self) -> Option<&str>;
}

impl<T: Cell> RowField for Option<T> {
    fn decode(value: ValueRef<'_>) -> (Self, bool) {
        let Some((text, intact)) = text_of(value, T::READS_BLOBS) else {
            return (None, value == ValueRef::Null);
        };
        let mut cell = T::parse(&text);
        if cell.as_ref().is_some_and(T::keeps_text)
            && let Cow::Owned(redacted) = redact(&text)
        {
            cell = T::parse(&redacted);
        }
        let sound = intact && (cell.is_some() || text.is_empty());
        (cell, sound)
    }

    fn unknown_value(&self) -> Option<&str> {
        self.as_ref()?.unknown()
    }
}

/// Gives the text, and whether it was stored as such.
pub(super) fn text_of(value: ValueRef<'_>, reads_blobs: bool) -> Option<(Cow<'_, str>, bool)> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some((number.to_string().into(), true)),
        ValueRef::Real(number) => Some((number.to_string().into(), true)),
        ValueRef::Blob(_) if !reads_blobs => None,
        ValueRef::Blob(bytes) | ValueRef::Text(bytes) => {
            let text = utf8(bytes);
            let is_intact = matches!((&text, value), (Cow::Borrowed(_), ValueRef::Text(_)));
            Some((text, is_intact))
        }
    }
}

impl<T: Cell + Default> RowField for T {
    fn decode(value: ValueRef<'_>) -> (Self, bool) {
        match Option::<T>::decode(value) {
            (Some(cell), sound) => (cell, sound),
            (None, _) => (T::default(), false),
        }
    }

    fn unknown_value(&self) -> Option<&str> {
        self.unknown()
    }
}

impl Cell for String {
    const READS_BLOBS: bool = true;

    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }
}

impl Cell for i64 {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn keeps_text(&self) -> bool {
        false
    }
}

impl Cell for bool {
    fn parse(text: &str) -> Option<Self> {
        i64::parse(text).map(|number| number != 0)
    }

    fn keeps_text(&self) -> bool {
        false
    }
}

impl Cell for Timestamp {
    fn parse(text: &str) -> Option<Self> {
        time::parse(text)
    }

    fn keeps_text(&self) -> bool {
        false
    }
}

/// A JSON array of strings.
impl<T: Cell> Cell for Vec<T> {
    fn parse(text: &str) -> Option<Self> {
        let items: Vec<String> = serde_json::from_str(text).ok()?;
        items.iter().map(|item| T::parse(&redact(item))).collect()
    }
}

macro_rules! id_cells {
    ($($id:ty),*) => {$(
        impl Cell for $id {
            fn parse(text: &str) -> Option<Self> {
                (!text.is_empty()).then(|| text.into())
            }
        }
    )*};
}

id_cells!(
    RunId, TaskId, AttemptId, QuestionId, MessageId, Handle, PaneKey
);

macro_rules! vocabulary_cells {
    ($($vocabulary:ty),*) => {$(
        impl Cell for $vocabulary {
            fn parse(text: &str) -> Option<Self> {
                (!text.is_empty()).then(|| text.into())
            }

            fn keeps_text(&self) -> bool {
                matches!(self, Self::Other(_))
            }

            fn unknown(&self) -> Option<&str> {
                (matches!(self, Self::Other(_)) && *self != Self::default()).then(|| self.as_str())
            }
        }
    )*};
}

vocabulary_cells!(
    TaskStatus,
    AttemptStatus,
    WorkerState,
    MessageType,
    Priority,
    ThreadStatus,
    GateStatus,
    DeliveryStatus,
    Presence,
    Contract
);
