//! Tokens and cost, summed by attempt, task, run, project, model or day.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use chrono::NaiveDate;
use serde::Serialize;

use crate::data::{AgentKey, DEFAULT_MACHINE, Snapshot, Usage};
use crate::evidence::{UsageEntries, UsageEntry, table_date};
use crate::id::{RunId, TaskId};
use crate::time::Timestamp;

/// What the rows of a [`UsageReport`] stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UsageBy {
    /// One attempt, or a Run's coordinator.
    Attempt,
    /// One task with all its attempts, or a Run's coordinator.
    Task,
    /// One run.
    Run,
    /// One [project](crate::Worktree::project).
    Project,
    /// One model.
    Model,
    /// One day, in the time zone of the machine that the agent ran on.
    Day,
}

impl UsageBy {
    /// Every grouping.
    pub const ALL: &'static [Self] = &[
        Self::Attempt,
        Self::Task,
        Self::Run,
        Self::Project,
        Self::Model,
        Self::Day,
    ];

    /// The word for it, which also parses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Attempt => "attempt",
            Self::Task => "task",
            Self::Run => "run",
            Self::Project => "project",
            Self::Model => "model",
            Self::Day => "day",
        }
    }
}

impl FromStr for UsageBy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().copied().find(|it| it.name() == text);
        found.ok_or_else(|| "expected attempt, task, run, project, model or day".to_owned())
    }
}

/// What to ask of [`Source::usage`](crate::Source::usage).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsageQuery {
    by: UsageBy,
    pub(crate) run: Option<RunId>,
    pub(crate) since: Option<Timestamp>,
    project: Option<String>,
    machine: Option<String>,
}

impl UsageQuery {
    /// Every session in the agents' homes, whether or not Orca started it.
    pub fn new(by: UsageBy) -> Self {
        Self {
            by,
            run: None,
            since: None,
            project: None,
            machine: None,
        }
    }

    /// Only this run's attempts and coordinator.
    #[must_use]
    pub fn run(mut self, id: RunId) -> Self {
        self.run = Some(id);
        self
    }

    /// Only responses from this time on. An archive has only days, and counts the first one whole.
    #[must_use]
    pub fn since(mut self, time: Timestamp) -> Self {
        self.since = Some(time);
        self
    }

    /// Only work in this project, whatever the case of its name.
    #[must_use]
    pub fn project(mut self, name: impl Into<String>) -> Self {
        self.project = Some(name.into().to_lowercase());
        self
    }

    /// Only this machine's runs, and its agents in no run. The default database is called `local`.
    #[must_use]
    pub fn machine(mut self, name: impl Into<String>) -> Self {
        self.machine = Some(name.into());
        self
    }

    fn keeps(&self, entry: &UsageEntry) -> bool {
        let first_day = self
            .since
            .map(|it| it.with_timezone(&chrono::Local).date_naive());
        (self.project.is_none()
            || self.project == entry.project.as_ref().map(|it| it.to_lowercase()))
            && (self.machine.as_deref())
                .is_none_or(|it| it == entry.machine.as_deref().unwrap_or(DEFAULT_MACHINE))
            && (self.run.is_none() || self.run == entry.run_id)
            && (!entry.is_archived || Some(entry.day) >= first_day)
    }
}

/// Sums of tokens and cost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UsageReport {
    /// What the rows stand for.
    pub by: UsageBy,
    /// Days in order. Any other rows have the most tokens first.
    pub rows: Vec<UsageRow>,
    /// The sum of the rows.
    pub total: Usage,
    /// The date of the built-in table of prices.
    pub prices_as_of: NaiveDate,
    /// A sentence for each thing that could not be counted.
    pub problems: Vec<String>,
}

/// One row of a [`UsageReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UsageRow {
    /// The id of the attempt, task or run, the name of the project or model, or the date. A
    /// coordinator has `coordinator`, and the row for whatever fits no other has none.
    pub key: Option<String>,
    /// What to call it.
    pub label: String,
    /// Its run, if it is an attempt, a task, a coordinator or a run.
    pub run_id: Option<RunId>,
    /// That run's machine. The default local database has none.
    pub machine: Option<String>,
    /// Its task, if it is an attempt or a task.
    pub task_id: Option<TaskId>,
    /// What it used.
    #[serde(flatten)]
    pub usage: Usage,
}

impl UsageReport {
    pub(crate) fn new(counted: UsageEntries, query: &UsageQuery, snapshot: &Snapshot) -> Self {
        let labels: HashMap<_, _> = snapshot
            .runs
            .iter()
            .map(|it| (&it.id, it.label.as_str()))
            .collect();
        let mut rows = BTreeMap::new();
        for entry in counted.entries.iter().filter(|it| query.keeps(it)) {
            let row = UsageRow::empty_for(entry, query.by, &labels);
            let row: &mut UsageRow = rows
                .entry((row.key.clone(), row.run_id.clone()))
                .or_insert(row);
            row.usage.add(&entry.usage);
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        let total = Usage::sum(rows.iter().map(|row| &row.usage)).unwrap_or_default();
        if matches!(query.by, UsageBy::Model | UsageBy::Day) {
            // They are counted by agent alone.
            rows.iter_mut().for_each(|row| row.usage.compactions = 0);
        }
        if query.by != UsageBy::Day {
            rows.sort_by_key(|row| Reverse(row.usage.tokens()));
        }
        Self {
            by: query.by,
            rows,
            total,
            prices_as_of: table_date(),
            problems: counted.problems,
        }
    }
}

impl UsageRow {
    fn empty_for(entry: &UsageEntry, by: UsageBy, labels: &HashMap<&RunId, &str>) -> Self {
        let named = |name: &str| (Some(name.to_owned()), name.to_owned());
        let by_work = matches!(by, UsageBy::Attempt | UsageBy::Task);
        let run = entry
            .run_id
            .as_ref()
            .filter(|_| by_work || by == UsageBy::Run);
        let task = entry.task.as_ref().filter(|_| by_work);
        let run_label = run.map(|id| labels.get(id).copied().unwrap_or(id));
        let (key, label) = match (by, run.zip(run_label), task, &entry.agent) {
            (UsageBy::Day, ..) => named(&entry.day.to_string()),
            (UsageBy::Model, ..) => named(&entry.model),
            (UsageBy::Project, ..) => entry
                .project
                .as_deref()
                .map_or((None, "No known project".to_owned()), named),
            (_, None, ..) => (None, "Agents in no run".to_owned()),
            (UsageBy::Run, Some((id, label)), ..) => {
                (Some(id.local().to_owned()), label.to_owned())
            }
            (UsageBy::Attempt, _, Some((_, title)), AgentKey::Attempt(id)) => {
                (Some(id.to_string()), title.clone())
            }
            (_, _, Some((id, title)), _) => (Some(id.to_string()), title.clone()),
            (_, Some((_, label)), None, _) => (
                Some("coordinator".to_owned()),
                format!("Coordinator of “{label}”"),
            ),
        };
        Self {
            key,
            label,
            run_id: run.cloned(),
            machine: run.and_then(RunId::machine).map(str::to_owned),
            task_id: task.map(|(id, _)| id.clone()),
            usage: Usage::default(),
        }
    }
}
