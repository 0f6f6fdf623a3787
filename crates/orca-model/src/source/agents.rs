//! What is read from agents' own files only when it is asked for: steps and totals.

use std::sync::Arc;

use super::{Source, on_each};
use crate::backend::{Sweep, UsageRequest};
use crate::data::{AgentKey, AgentStep, Snapshot};
use crate::error::Error;
use crate::evidence::UsageEntries;
use crate::id::RunId;
use crate::views::{UsageQuery, UsageReport};

impl Source {
    /// An agent's last `limit` steps, oldest first: what it said, and each tool with its input.
    ///
    /// There are none if it has no transcript here. An attempt is found only while its run is
    /// recent or [followed](Self::follow).
    ///
    /// # Errors
    /// If the agent's machine cannot be reached.
    pub fn steps(&self, agent: &AgentKey, limit: usize) -> Result<Vec<AgentStep>, Error> {
        if let AgentKey::Coordinator(run) = agent {
            let Some((feed, run)) = self.engine().route(run) else {
                return Ok(Vec::new());
            };
            return (feed.backend).steps(&AgentKey::Coordinator(feed.inner_id(&run)), limit);
        }
        // A worker's transcript need not be on the machine that keeps its run.
        let mut outcome = Ok(Vec::new());
        for feed in &self.engine().feeds {
            match feed.backend.steps(agent, limit) {
                Ok(steps) if steps.is_empty() => {}
                Ok(steps) => return Ok(steps),
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    /// Counts the tokens of the recent runs, of `run`, and of the agents in no run, and waits for
    /// that. Until then a [`Usage`](crate::Usage) has only its context. A source that is
    /// [watched](Self::watch) counts in the background instead.
    pub fn count_usage(&self, run: Option<&RunId>) -> Arc<Snapshot> {
        let engine = self.engine();
        if let Some(id) = run {
            engine.follow(id);
            if let Some(earlier) = self.0.counted.lock().replace(id.clone()) {
                engine.unfollow(&earlier);
            }
            engine.update_all(Sweep::Never);
        }
        let feeds = engine.feeds.iter().map(|feed| (feed, ()));
        on_each(feeds.collect(), |feed, ()| feed.backend.count_usage());
        engine.update_all(Sweep::Never);
        self.snapshot()
    }

    /// Sums tokens and cost. `progress` is given the bytes that have been read and the bytes that
    /// there are to read, from any thread.
    ///
    /// ```no_run
    /// use orca_model::{Environment, Options, Source, UsageBy, UsageQuery};
    ///
    /// let options = Options::default().environment(Environment::current());
    /// let source = Source::open_with("orchestration.db", options)?;
    /// for row in source.usage(&UsageQuery::new(UsageBy::Model), |_, _| {})?.rows {
    ///     println!("{}: {}", row.label, row.usage.tokens());
    /// }
    /// # Ok::<(), orca_model::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the database or an archive cannot be read.
    pub fn usage(
        &self,
        query: &UsageQuery,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<UsageReport, Error> {
        let snapshot = self.snapshot();
        let ids = snapshot.runs.iter().map(|run| &run.id);
        let ids = ids.filter(|id| query.run.as_ref().is_none_or(|only| only == *id));
        let mut feeds = self.engine().route_all(ids);
        feeds.retain(|(_, ids)| query.run.is_none() || !ids.is_empty());
        let parts = on_each(feeds, |feed, ids| {
            let request = UsageRequest {
                runs: feed.inner_ids(&ids),
                with_others: query.run.is_none(),
                since: query.since,
            };
            let mut counted = feed.backend.usage(&request, &progress)?;
            for id in counted
                .entries
                .iter_mut()
                .filter_map(|it| it.run_id.as_mut())
            {
                *id = feed.outer_id(id);
            }
            Ok(counted)
        });
        let mut counted = UsageEntries::default();
        for part in parts {
            match part {
                Ok(part) => {
                    counted.entries.extend(part.entries);
                    counted.problems.extend(part.problems);
                }
                Err(error @ Error::Remote { .. }) => {
                    counted
                        .problems
                        .push(format!("Nothing is counted for {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(UsageReport::new(counted, query, &snapshot))
    }
}
