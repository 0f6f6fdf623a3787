//! What every part of one rendering needs.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::sync::Arc;

use maud::Markup;
use orca_model::present::Scope;
use orca_model::{Error, Run, RunDetail, RunId, Session, SessionDetail, Snapshot};

use super::renderer::{Delivery, PageMemory, RecentAgent, Renderer};
use crate::address::ScopeQuery;
use crate::cache::digest;
use crate::fragment::{Fragments, Key, Slot};

pub(super) struct Context<'a> {
    pub(super) renderer: &'a Renderer,
    /// What is in scope.
    pub(super) snapshot: Arc<Snapshot>,
    /// Everything, for finding what a link names.
    pub(super) whole: Arc<Snapshot>,
    /// What the address narrows the page to.
    pub(super) asked: &'a ScopeQuery,
    /// That, within what the server is narrowed to.
    pub(super) scope: Scope,
    pub(super) fragments: Fragments<'a>,
    /// The run whose page this is. A link into it changes only the selection.
    pub(super) open_run: OnceCell<RunId>,
    pub(super) agent: RefCell<RecentAgent>,
}

impl Context<'_> {
    /// See [`Fragments::add`].
    pub(super) fn fragment(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        self.fragments.add(name, render)
    }

    /// Every run that is in scope, dormant ones too.
    pub(super) fn all_runs(&self, memory: &mut PageMemory) -> Result<Vec<Arc<Run>>, Error> {
        memory.runs = self.renderer.source.all_runs()?;
        Ok(self.scope.runs(&memory.runs))
    }

    /// The run that an address names. It is kept up to date for as long as the page is open.
    pub(super) fn follow(
        &self,
        name: &str,
        memory: &mut PageMemory,
    ) -> Result<Arc<RunDetail>, Error> {
        let snapshot = if name == "latest" {
            &self.snapshot
        } else {
            &self.whole
        };
        let (source, id) = (&self.renderer.source, &snapshot.find_run(name)?.id);
        if memory
            .followed
            .as_ref()
            .is_none_or(|(followed, _)| followed != id)
        {
            memory.followed = Some((id.clone(), source.follow(id)));
        }
        source.run(id)
    }

    /// What `read` gives of an agent's transcript. That can mean asking another machine, so the last
    /// answer to the same request serves until the agent's row changes, or for a few seconds.
    pub(super) fn read_agent(
        &self,
        request: impl Hash,
        listed: Option<&Arc<Session>>,
        read: impl FnOnce() -> Result<Option<SessionDetail>, Error>,
    ) -> Result<Option<SessionDetail>, Error> {
        self.agent
            .borrow_mut()
            .get_or_read((digest(request), listed.cloned()), read)
            .cloned()
    }

    /// Whether links to other pages lead anywhere.
    pub(super) fn is_served(&self) -> bool {
        self.renderer.delivery != Delivery::File
    }
}
