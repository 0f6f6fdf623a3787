//! One copy of an id or a short payload for all the rows that repeat it. A message has six ids and
//! handles, and a long run has only a few hundred different ones. With a copy in each row, a viewer
//! of ten machines takes a fifth more memory.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use serde::{Deserialize, Deserializer};

/// A slot keeps the last text that hashed to it, so nothing grows and nothing needs clearing.
const SLOTS: usize = 1024;

/// Anything longer is seldom repeated, and is not worth keeping alive.
const LONGEST: usize = 128;

thread_local! {
    static RECENT: RefCell<Vec<Option<Arc<str>>>> = RefCell::new(vec![None; SLOTS]);
}

pub(crate) fn shared(text: &str) -> Arc<str> {
    if text.len() > LONGEST {
        return text.into();
    }
    RECENT.with_borrow_mut(|slots| {
        let slot = &mut slots[FixedState::default().hash_one(text) as usize % SLOTS];
        slot.take_if(|other| **other != *text);
        Arc::clone(slot.get_or_insert_with(|| text.into()))
    })
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
    String::deserialize(from).map(|text| shared(&text))
}
