//! Finding a task or a phrase in every run.

use foldhash::HashSet;

use super::Source;
use crate::backend::search::{Query, Search, SearchResults};
use crate::data::lookup::{self, Choice};
use crate::data::{Error, RunId, TaskId};
use crate::engine::Feed;
use crate::system::side_by_side;

impl Source {
    /// Finds a task in any run by its id or a unique prefix of it, with or without `task_`.
    /// `NAME:ID` looks on one machine.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates, or whatever kept a
    /// file from being read.
    pub fn find_task(&self, text: &str) -> Result<(RunId, TaskId), Error> {
        let snapshot = self.snapshot();
        let mut feeds = self
            .engine()
            .route_all(snapshot.runs.iter().map(|run| &run.id));
        feeds.retain(|(feed, _)| feed.is_reachable());
        let of_each = side_by_side(&feeds, |(feed, shown)| {
            let shown: HashSet<_> = shown.iter().collect();
            let mut tasks = feed.backend.task_titles()?;
            tasks
                .iter_mut()
                .for_each(|task| task.run_id = feed.outer_id(&task.run_id));
            tasks.retain(|task| shown.contains(&task.run_id));
            Ok(tasks)
        });
        let (mut tasks, mut failure) = (Vec::new(), None);
        for of_feed in of_each {
            match of_feed {
                Ok(of_feed) => tasks.extend(of_feed),
                Err(error) => failure = Some(error),
            }
        }
        let candidates = tasks.iter().map(|task| Choice {
            machine: task.run_id.machine(),
            id: &task.id,
            label: &task.title,
            item: task,
        });
        // A source that failed matters only if the task may have been in it.
        let task = lookup::on_any_machine("task", text, candidates.collect());
        let task = task.map_err(|error| failure.unwrap_or(error))?;
        Ok((task.run_id.clone(), task.id.clone()))
    }

    /// Looks for a phrase, or part of an id, in every run and agent: see [`Search`]. A machine that
    /// does not answer is named in [`SearchResults::unsearched`].
    ///
    /// # Errors
    /// [`Error::QueryTooLong`], or whatever kept a file from being read.
    pub fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        if Query::new(search)?.is_none() {
            return Ok(SearchResults::default());
        }
        let snapshot = self.snapshot();
        let ids = snapshot.runs.iter().map(|run| &run.id);
        let mut feeds = self
            .engine()
            .route_all(ids.filter(|id| search.includes(id)));
        let has_agents =
            |feed: &Feed| search.with_agents && search.scope.keeps_machine(feed.machine.as_deref());
        feeds.retain(|(feed, ids)| search.runs.is_none() || !ids.is_empty() || has_agents(feed));
        let parts = side_by_side(&feeds, |(feed, ids)| {
            let mut search = search.clone();
            search.with_agents = has_agents(feed);
            search.runs =
                (ids.len() < feed.run_count()).then(|| feed.inner_ids(ids).into_iter().collect());
            let mut found = match feed.backend.search(&search) {
                Err(Error::Remote { machine, .. }) => SearchResults {
                    unsearched: vec![machine],
                    ..SearchResults::default()
                },
                found => found?,
            };
            for hit in &mut found.hits {
                hit.run_id = hit.run_id.as_ref().map(|id| feed.outer_id(id));
                let of_run = hit.run_id.as_ref().and_then(RunId::machine);
                hit.machine = of_run.or(feed.machine.as_deref()).map(str::to_owned);
            }
            Ok(found)
        });
        let parts: Vec<_> = parts.into_iter().collect::<Result<_, Error>>()?;
        Ok(SearchResults::merged(parts, search))
    }
}
