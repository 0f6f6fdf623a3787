//! What every part of one rendering needs.

use std::hash::Hash;
use std::sync::Arc;

use maud::Markup;
use orca_model::Snapshot;

use super::renderer::{Delivery, Renderer};
use crate::fragment::{Fragments, Key, Slot};

pub(super) struct Context<'a> {
    pub(super) renderer: &'a Renderer,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) fragments: Fragments<'a>,
}

impl Context<'_> {
    /// See [`Fragments::add`].
    pub(super) fn fragment(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        self.fragments.add(name, render)
    }

    /// Whether links to other pages lead anywhere.
    pub(super) fn is_served(&self) -> bool {
        self.renderer.delivery != Delivery::File
    }
}
