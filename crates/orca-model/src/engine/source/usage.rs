//! Tokens and cost, which are counted only when they are asked for.

use std::sync::Arc;

use foldhash::HashSet;

use super::Source;
use crate::agents::OnProgress;
use crate::backend::{Sweep, UsageRequest};
use crate::data::{Error, RunId, Snapshot};
use crate::engine::Feed;
use crate::engine::{UsageBy, UsageQuery, UsageReport};
use crate::reconstruct::{ForeignAgent, RunAgents, UsageEntries};
use crate::system::side_by_side;

impl Source {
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
        side_by_side(&engine.feeds, |feed| feed.backend.count_usage());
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
        let parts = side_by_side(&feeds, |(feed, shown)| {
            let request = UsageRequest {
                // The archive of a live run may have figures whose transcripts are gone.
                runs: if feed.is_archives {
                    ids.clone().cloned().collect()
                } else {
                    feed.inner_ids(shown)
                },
                foreign: foreign_to(feed, &known, &snapshot),
                with_others: query.run.is_none(),
                since: query.since,
                until: query.until,
                by_hour: query.by_hour,
                with_titles: query.by == UsageBy::Session,
            };
            usage_of(feed, &request, &progress)
        });
        let parts = parts.into_iter().collect::<Result<_, Error>>()?;
        let runs: Vec<_> = known.into_iter().flat_map(|(_, runs)| runs).collect();
        let counted = UsageEntries::merged(parts, &runs, query.since.or(query.until).is_some());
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
    let agents = side_by_side(feeds, |(feed, ids)| {
        let mut ids = ids.clone();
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
    feeds
        .iter()
        .zip(agents)
        .map(|((feed, _), runs)| Ok((*feed, runs?)))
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
    others
        .flat_map(|(_, runs)| runs)
        .flat_map(|run| run.as_foreign(is_remote && run.id.machine() != feed.machine.as_deref()))
        .collect()
}

fn is_remote(feed: &Feed, snapshot: &Snapshot) -> bool {
    snapshot
        .machines()
        .any(|source| source.remote && source.machine == feed.machine)
}

fn usage_of(
    feed: &Feed,
    request: &UsageRequest,
    progress: OnProgress<'_>,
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
