//! What every part of one rendering needs.

use std::hash::Hash;
use std::sync::Arc;

use maud::Markup;
use orca_model::{Error, Run, Snapshot};

use super::renderer::{Delivery, PageMemory, Renderer};
use crate::address::ScopeQuery;
use crate::fragment::{Fragments, Key, Slot};

pub(super) struct Context<'a> {
    pub(super) renderer: &'a Renderer,
    /// What is in scope.
    pub(super) snapshot: Arc<Snapshot>,
    /// Everything, for finding what a link names.
    pub(super) whole: Arc<Snapshot>,
    pub(super) scope: &'a ScopeQuery,
    pub(super) fragments: Fragments<'a>,
}

impl Context<'_> {
    /// See [`Fragments::add`].
    pub(super) fn fragment(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        self.fragments.add(name, render)
    }

    /// Whether the server or the page leaves out some project or machine.
    pub(super) fn is_narrowed(&self) -> bool {
        !(self.renderer.scope.is_empty() && self.scope.scope().is_empty())
    }

    /// Every run that is in scope, dormant ones too.
    pub(super) fn all_runs(&self, memory: &mut PageMemory) -> Result<Vec<Arc<Run>>, Error> {
        memory.runs = self.renderer.source.all_runs()?;
        Ok(self
            .scope
            .scope()
            .runs(&self.renderer.scope.runs(&memory.runs)))
    }

    /// Whether links to other pages lead anywhere.
    pub(super) fn is_served(&self) -> bool {
        self.renderer.delivery != Delivery::File
    }
}
