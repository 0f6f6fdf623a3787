//! What is read from agents' own files only when it is asked for: steps and totals.

use std::sync::Arc;

use super::{Source, Store, lock};
use crate::data::{AgentKey, AgentStep, Snapshot};
use crate::error::Error;
use crate::evidence::{Monitor, RunAgents, UsageEntries};
use crate::id::RunId;
use crate::records::Depth;
use crate::views::{UsageQuery, UsageReport};

impl Source {
    /// An agent's last `limit` steps, oldest first: what it said, and each tool with its input.
    ///
    /// There are none if it has no transcript here. An attempt is found only while its run is
    /// recent or [followed](Self::follow), or was the last to be opened.
    ///
    /// # Errors
    /// If the agent's machine cannot be reached.
    pub fn steps(&self, agent: &AgentKey, limit: usize) -> Result<Vec<AgentStep>, Error> {
        let Store::Database(database) = &self.0.store else {
            return Ok(Vec::new());
        };
        let database = lock(database);
        if let Some(steps) = database.monitor.steps(agent, limit) {
            return Ok(steps);
        }
        let past = database
            .monitor
            .counter()
            .zip(database.monitor.run_of(agent).cloned());
        drop(database);
        Ok(past
            .and_then(|(counter, run)| counter.past_steps(&run, agent, limit))
            .unwrap_or_default())
    }

    /// Counts the tokens of the recent runs, of `run`, and of the agents in no run, and waits for
    /// that. Until then a [`Usage`](crate::Usage) has only its context. A source that is
    /// [watched](Self::watch) counts in the background instead.
    pub fn count_usage(&self, run: Option<&RunId>) -> Arc<Snapshot> {
        if let Store::Database(database) = &self.0.store {
            let mut database = lock(database);
            if let Some(id) = run {
                // A failure is in the snapshot's notices.
                let _ = self.read_in_full(&mut database, id);
            }
            if database.with_monitor(Monitor::count_now) {
                self.publish(database.snapshot());
            }
        }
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
        let (snapshot, mut counted) = (self.snapshot(), UsageEntries::default());
        match &self.0.store {
            Store::Database(database) => {
                let database = lock(database);
                let (runs, counter) = (
                    database.agents(query.run.as_ref())?,
                    database.monitor.counter(),
                );
                drop(database);
                if let Some(counter) = counter {
                    counted = counter.entries(&runs, query.run.is_none(), query.since, &progress);
                }
            }
            Store::Archives(archives) => {
                for run in &snapshot.runs {
                    if let Some(subject) =
                        archives.archive(&run.id)?.map(|it| it.subject(Depth::Mail))
                    {
                        let (usage, agents) =
                            (subject.surroundings.usage, RunAgents::of(&subject.records));
                        counted.entries.extend(usage.archived_entries(&agents));
                    }
                }
            }
        }
        Ok(UsageReport::new(counted, query, &snapshot))
    }
}
