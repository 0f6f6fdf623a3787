//! What is read from agents' own files only when it is asked for: steps and totals.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Source, on_each};
use crate::backend::{Progress, Sweep, UsageRequest};
use crate::data::{AgentKey, AgentStep, Snapshot};
use crate::engine::Feed;
use crate::error::Error;
use crate::evidence::{ForeignAgent, RunAgents, UsageEntries};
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
    /// If the query names no known run, or the database or an archive cannot be read.
    pub fn usage(
        &self,
        query: &UsageQuery,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<UsageReport, Error> {
        let (snapshot, engine) = (self.snapshot(), self.engine());
        if let Some(id) = query
            .run
            .as_ref()
            .filter(|id| snapshot.summary(id).is_none())
        {
            return Err(self.unknown_run(id));
        }
        let ids = snapshot.runs.iter().map(|run| &run.id);
        let ids = ids.filter(|id| query.run.as_ref().is_none_or(|only| only == *id));
        let feeds = engine.route_all(ids.clone());
        let known = match feeds.len() {
            1 => Vec::new(),
            _ => agents_by_feed(&feeds, query, &snapshot)?,
        };
        let parts = on_each(feeds, |feed, shown| {
            let request = UsageRequest {
                // The archive of a live run may have figures whose transcripts are gone.
                runs: if feed.is_archives {
                    ids.clone().cloned().collect()
                } else {
                    feed.inner_ids(&shown)
                },
                foreign: foreign_to(feed, &known, &snapshot),
                with_others: query.run.is_none(),
                since: query.since,
            };
            usage_of(feed, &request, &progress)
        });
        let parts = parts.into_iter().collect::<Result<_, Error>>()?;
        let runs: Vec<_> = known.into_iter().flat_map(|(_, runs)| runs).collect();
        let mut counted = UsageEntries::merged(parts, &runs, query.since.is_some());
        if !engine.options.has_agent_files() && snapshot.machines().any(|it| !it.remote) {
            counted
                .problems
                .push("Agents' own files are not read on this machine".to_owned());
        }
        Ok(UsageReport::new(counted, query, &snapshot))
    }
}

/// Reading a run from another machine is slow, so of those only the ones that are in use are read.
fn agents_by_feed<'a>(
    feeds: &[(&'a Feed, Vec<RunId>)],
    query: &UsageQuery,
    snapshot: &Snapshot,
) -> Result<Vec<(&'a Feed, Vec<RunAgents>)>, Error> {
    let recent: HashSet<_> = snapshot.recent.iter().map(|run| &run.summary.id).collect();
    let agents = on_each(feeds.to_vec(), |feed, mut ids| {
        ids.retain(|id| query.run.is_some() || recent.contains(id) || !is_remote(feed, snapshot));
        let mut runs = match feed.backend.agents(&feed.inner_ids(&ids)) {
            // Asking for its tokens will fail too, and say so.
            Err(Error::Remote { .. }) => Vec::new(),
            runs => runs?,
        };
        runs.iter_mut()
            .for_each(|run| run.id = feed.outer_id(&run.id));
        Ok(runs)
    });
    (feeds
        .iter()
        .zip(agents)
        .map(|((feed, _), runs)| Ok((*feed, runs?))))
    .collect()
}

/// Databases on this machine share its agents' homes. Another machine is told only of its own
/// archived runs, and of the workers that were placed on some server.
fn foreign_to(
    feed: &Feed,
    known: &[(&Feed, Vec<RunAgents>)],
    snapshot: &Snapshot,
) -> Vec<ForeignAgent> {
    let others = known
        .iter()
        .filter(|(other, _)| !std::ptr::eq(*other, feed) && !feed.is_archives);
    let is_remote = is_remote(feed, snapshot);
    (others.flat_map(|(_, runs)| runs))
        .flat_map(|run| run.as_foreign(is_remote && run.id.machine() != feed.machine.as_deref()))
        .collect()
}

fn is_remote(feed: &Feed, snapshot: &Snapshot) -> bool {
    (snapshot.machines()).any(|it| it.remote && it.machine == feed.machine)
}

fn usage_of(
    feed: &Feed,
    request: &UsageRequest,
    progress: Progress<'_>,
) -> Result<UsageEntries, Error> {
    if request.runs.is_empty() && request.foreign.is_empty() && !request.with_others {
        return Ok(UsageEntries::default());
    }
    let mut counted = match feed.backend.usage(request, progress) {
        Err(error @ Error::Remote { .. }) => UsageEntries {
            problems: vec![format!("Nothing is counted for {error}")],
            ..UsageEntries::default()
        },
        counted => counted?,
    };
    for entry in &mut counted.entries {
        entry.run_id = entry.run_id.as_ref().map(|id| feed.outer_id(id));
        let of_run = entry.run_id.as_ref().and_then(RunId::machine);
        entry.machine = of_run.or(feed.machine.as_deref()).map(str::to_owned);
    }
    Ok(counted)
}
