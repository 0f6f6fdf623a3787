//! The flags that narrow what is shown. They mean the same in every command, and in `top`.

use anyhow::Result;
use chrono::Local;
use clap::Args;
use orca_model::present::{Filter, Scope};
use orca_model::setup::When;
use orca_model::{Period, Snapshot, Timestamp};

use crate::errors;

#[derive(Debug, Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct FilterArgs {
    /// Keep tasks with this status; several may be given
    ///
    /// Orca's statuses are pending, ready, dispatched, blocked, failed and completed (or done).
    /// Repeat the flag, or separate several with commas.
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    pub(crate) status: Vec<String>,

    /// Keep what this agent took part in: a name (A3 or RUN/A3), a kind (codex), a model or a handle
    #[arg(long, value_name = "AGENT")]
    pub(crate) agent: Option<String>,

    /// Keep what needs a person
    #[arg(long)]
    pub(crate) needs_me: bool,
}

impl FilterArgs {
    pub(crate) fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        for status in &self.status {
            filter = filter.status(status);
        }
        if let Some(agent) = &self.agent {
            filter = filter.agent(agent);
        }
        if self.needs_me {
            filter.needs_me()
        } else {
            filter
        }
    }
}

// The filters of a command that looks across runs.
#[derive(Debug, Args)]
pub(crate) struct PatternArgs {
    /// Keep what matches RUN/TASK, or either of them
    ///
    /// Each half is compared with ids, objectives and titles, ignoring case. Plain text matches
    /// anywhere in one, and a glob (*, ?, [a-z], {a,b}) matches a whole one. `latest` stands for
    /// the most recently active run.
    pattern: Option<String>,

    #[command(flatten)]
    pub(crate) conditions: FilterArgs,
}

impl PatternArgs {
    pub(crate) fn pattern(&self, snapshot: &Snapshot) -> String {
        let pattern = self.pattern.as_deref().unwrap_or_default();
        let rest = pattern.strip_prefix("latest");
        let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with('/'));
        match rest.zip(snapshot.latest()) {
            Some((rest, latest)) => format!("{}{rest}", latest.id),
            None => pattern.to_owned(),
        }
    }

    pub(crate) fn filter(&self, snapshot: &Snapshot) -> Filter {
        self.conditions.filter().pattern(&self.pattern(snapshot))
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct ScopeArgs {
    /// Keep only this project
    ///
    /// A project is a repository's name, as `status` shows it. It narrows lists, counts, alerts and
    /// what `latest` stands for.
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) project: Option<String>,

    /// Keep only this machine; the default database is called `local`
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) machine: Option<String>,
}

impl ScopeArgs {
    pub(crate) fn scope(&self) -> Scope {
        Scope::new(self.project.as_deref(), self.machine.as_deref())
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Filters")]
pub(crate) struct PeriodArgs {
    /// Keep what is no older than this: 8h, 22:00, yesterday or 2026-08-22
    ///
    /// Dates and times are local, and a time alone is its latest occurrence. An RFC 3339 time works
    /// too.
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,

    /// Keep what is no newer than this; a date includes its whole day
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
}

impl PeriodArgs {
    pub(crate) fn period(&self, now: Timestamp) -> Result<Period> {
        Period::resolve(self.since, self.until, now, &Local)
            .map_err(|error| errors::usage(&format!("{error}; check --since and --until")))
    }

    pub(crate) fn is_given(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }
}
