//! Tokens and cost, summed by attempt, task, run, session, project, model or day.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use chrono::{Local, NaiveDate, NaiveDateTime};
use foldhash::HashMap;
use serde::Serialize;

use crate::agents::PriceTable;
use crate::data::Period;
use crate::data::order::Order;
use crate::data::{RunId, Scope, Snapshot, TaskId, Timestamp, Usage};
use crate::reconstruct::{ParticipantId, UsageEntries, UsageEntry};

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
    /// One agent, with its subagents.
    Session,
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
        Self::Session,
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
            Self::Session => "session",
            Self::Project => "project",
            Self::Model => "model",
            Self::Day => "day",
        }
    }
}

impl FromStr for UsageBy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL
            .iter()
            .copied()
            .find(|grouping| grouping.name() == text);
        found
            .ok_or_else(|| "expected attempt, task, run, session, project, model or day".to_owned())
    }
}

/// What to ask of [`Source::usage`](crate::Source::usage).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsageQuery {
    pub(super) by: UsageBy,
    pub(super) run: Option<RunId>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
    pub(crate) by_hour: bool,
    /// Where a chart of a period without an end stops.
    pub(crate) now: Option<Timestamp>,
    scope: Scope,
    model: Option<String>,
}

impl UsageQuery {
    /// Every session in the agents' homes, whether or not Orca started it.
    pub fn new(by: UsageBy) -> Self {
        Self {
            by,
            run: None,
            since: None,
            until: None,
            by_hour: false,
            now: None,
            scope: Scope::default(),
            model: None,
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

    /// Only responses in this period. An archive counts its first and last days whole.
    #[must_use]
    pub fn period(mut self, period: Period) -> Self {
        (self.since, self.until) = (period.since, period.until);
        self
    }

    /// Only this project or machine.
    #[must_use]
    pub fn scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }

    /// Only the model with exactly this name.
    #[must_use]
    pub fn model(mut self, name: impl Into<String>) -> Self {
        self.model = Some(name.into());
        self
    }

    /// Prepares the report for a chart that is drawn at this time: a period of about a day gets a
    /// [bar](UsageReport::bars) for each hour.
    #[must_use]
    pub fn charted(mut self, now: Timestamp) -> Self {
        let length = self.since.map(|since| self.until.unwrap_or(now) - since);
        self.by_hour = length.is_some_and(|length| length.num_hours() <= 25);
        self.now = Some(now);
        self
    }

    fn keeps(&self, entry: &UsageEntry) -> bool {
        let day_of = |time: Timestamp| time.with_timezone(&Local).date_naive();
        let day = entry.period.date();
        let is_in_days = self.since.is_none_or(|since| day_of(since) <= day)
            && self.until.is_none_or(|until| day <= day_of(until));
        self.scope.keeps(entry.project.as_deref())
            && self.scope.keeps_machine(entry.machine.as_deref())
            && self
                .model
                .as_ref()
                .is_none_or(|model| *model == entry.model)
            && (self.run.is_none() || self.run == entry.run_id)
            && (!entry.is_archived || is_in_days)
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
    /// For one run, whom that went to.
    pub shares: Option<RunShares>,
    /// The same tokens over time, oldest first. A period without any has no bar.
    #[serde(skip)]
    pub bars: Vec<UsageBar>,
    /// The kinds of agent that were at work, and whose tokens cannot be counted.
    pub uncounted_kinds: Vec<String>,
    /// The date of the table of prices.
    pub prices_as_of: NaiveDate,
    /// A sentence for each thing that could not be counted.
    pub problems: Vec<String>,
}

/// What one run's tokens went to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunShares {
    /// Its coordinator.
    pub coordinator: Usage,
    /// The attempts that succeeded or still go on.
    pub kept: Usage,
    /// The attempts that failed.
    pub failed: Usage,
}

/// One day or hour of a [`UsageReport`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UsageBar {
    /// When it begins, by the clock of the machine that the agent ran on.
    pub start: NaiveDateTime,
    /// The share of each row that has one, by its place among the rows.
    pub parts: BTreeMap<usize, Usage>,
}

/// One row of a [`UsageReport`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UsageRow {
    /// The id of the attempt, task, run or session, the name of the project or model, or the date. A
    /// coordinator has `coordinator`, and the row for whatever fits no other has none.
    pub key: Option<String>,
    /// What to call it.
    pub label: String,
    /// Its run, if it is an attempt, a task, a coordinator, a run, or a session that served one.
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
            .map(|run| (&run.id, run.label.as_str()))
            .collect();
        let (mut grouped, mut shares) = (BTreeMap::new(), RunShares::default());
        for entry in counted.entries.iter().filter(|entry| query.keeps(entry)) {
            let empty = UsageRow::empty_for(entry, query.by, &labels);
            let run = empty
                .run_id
                .clone()
                .filter(|_| query.by != UsageBy::Session);
            let (row, periods) = grouped
                .entry((empty.key.clone(), run))
                .or_insert((empty, BTreeMap::<_, Usage>::new()));
            row.usage.add(&entry.usage);
            periods.entry(entry.period).or_default().add(&entry.usage);
            match entry.agent {
                Some(ParticipantId::Coordinator(_)) => shares.coordinator.add(&entry.usage),
                _ if entry.has_failed => shares.failed.add(&entry.usage),
                _ => shares.kept.add(&entry.usage),
            }
        }
        let mut grouped: Vec<_> = grouped.into_values().collect();
        if query.by != UsageBy::Day {
            grouped.order_by(|(row, _)| Reverse(row.usage.tokens()));
        }
        let (mut rows, mut bars) = (Vec::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for (place, (row, periods)) in grouped.into_iter().enumerate() {
            rows.push(row);
            for (start, usage) in periods {
                bars.entry(start).or_default().insert(place, usage);
            }
        }
        let total = Usage::sum(rows.iter().map(|row| &row.usage)).unwrap_or_default();
        if matches!(query.by, UsageBy::Model | UsageBy::Day) {
            // They are counted by agent alone.
            rows.iter_mut().for_each(|row| row.usage.compactions = 0);
        }
        Self {
            by: query.by,
            rows,
            total,
            shares: query.run.is_some().then_some(shares),
            bars: bars
                .into_iter()
                .map(|(start, parts)| UsageBar { start, parts })
                .collect(),
            uncounted_kinds: counted.uncounted_kinds,
            prices_as_of: counted
                .prices_as_of
                .unwrap_or_else(|| PriceTable::current(None).date()),
            problems: counted.problems,
        }
    }
}

impl UsageRow {
    fn empty_for(entry: &UsageEntry, by: UsageBy, labels: &HashMap<&RunId, &str>) -> Self {
        let named = |name: &str| (Some(name.to_owned()), name.to_owned());
        let by_work = matches!(by, UsageBy::Attempt | UsageBy::Task | UsageBy::Session);
        let run = entry
            .run_id
            .as_ref()
            .filter(|_| by_work || by == UsageBy::Run);
        let task = entry.task.as_ref().filter(|_| by_work);
        let run_label = run.map(|id| labels.get(id).copied().unwrap_or(id));
        let (key, label) = match (by, run.zip(run_label), task, &entry.agent) {
            (UsageBy::Day, ..) => named(&entry.period.date().to_string()),
            (UsageBy::Session, ..) => match &entry.session {
                Some(id) => {
                    let title = task
                        .map(|(_, title)| title)
                        .or(entry.session_title.as_ref());
                    (
                        Some(id.to_string()),
                        title
                            .map_or("Untitled, or its transcript has gone", |title| title)
                            .to_owned(),
                    )
                }
                None => (
                    None,
                    "Sessions that an older archive does not tell apart".to_owned(),
                ),
            },
            (UsageBy::Model, ..) => named(&entry.model),
            (UsageBy::Project, ..) => entry
                .project
                .as_deref()
                .map_or((None, "No known project".to_owned()), named),
            (_, None, ..) => (None, "Agents in no run".to_owned()),
            (UsageBy::Run, Some((id, label)), ..) => {
                (Some(id.local().to_owned()), label.to_owned())
            }
            (UsageBy::Attempt, _, Some((_, title)), Some(ParticipantId::Attempt(id))) => {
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
            machine: entry
                .machine
                .clone()
                .filter(|_| run.is_some() || by == UsageBy::Session),
            task_id: task.map(|(id, _)| id.clone()),
            usage: Usage::default(),
        }
    }
}
