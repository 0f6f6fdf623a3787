//! Reading a database into records, and keeping them up to date at a cost that follows the change.
//!
//! An update reads again the runs whose pulse changed and those that are active or on screen. It
//! can miss an edit in place to any other run, so the caller also reads afresh from time to time.

mod census;
mod directory;
mod ends;
mod file;
mod heartbeats;
mod history;
mod layer;
mod load;
mod mail;
mod pulse;
mod query;
mod schema;
mod size;
mod ties;
mod wants;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use self::directory::{Directory, Part};
pub(crate) use self::file::DatabaseFile;
use self::load::Load;
use self::mail::Trust;
pub(crate) use self::query::{Extent, IN_LIST, Reader, list};
pub(crate) use self::schema::Schema;
pub(crate) use self::wants::{Now, Wants};
use crate::reconstruct::RunLinks;
use crate::records::{DataFaults, Depth, RunRecords, TaskRow, fault};
use crate::{Notice, NoticeKind, RunId, Timestamp};

/// The records of a whole database. Cloning shares them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub(crate) schema: Arc<Schema>,
    pub(crate) ties: RunLinks,
    directory: Arc<Directory>,
    parts: BTreeMap<Part, Vec<Arc<RunRecords>>>,
    skipped: DataFaults,
    history: Option<Notice>,
}

impl Contents {
    /// Reads what has changed since `self` was read, which for the default is everything.
    pub(crate) fn update(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        let now = self.listed_now(wants.now);
        let active = self.parts_where(|_, run| wants.depth(run, now) >= Depth::Mail);
        let held = self.parts_where(|_, run| run.depth > Depth::Listed);
        let directory = if reader.schema == self.schema {
            self.directory.read_again(reader, held)?
        } else {
            Directory::read(reader)?
        };
        self.read_again(reader, directory, active.collect(), wants, Trust::Stamps)
    }

    /// As [`update`](Self::update), but an active run is read only if its pulse has changed.
    pub(crate) fn deepen(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        let directory = Directory::read(reader)?;
        self.read_again(reader, directory, BTreeSet::new(), wants, Trust::Stamps)
    }

    /// Reads every row again. One that has not changed is shared rather than held twice.
    pub(crate) fn sweep(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        let forgetful = Self {
            directory: Arc::default(),
            skipped: DataFaults::new(),
            ..self.clone()
        };
        let directory = Directory::read(reader)?;
        forgetful.read_again(reader, directory, BTreeSet::new(), wants, Trust::Nothing)
    }

    /// Only brings each run to the depth that is wanted, in a file that has not changed.
    pub(crate) fn refit(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        let mut next = self.clone();
        // A run that has its mail needs only its texts added or let go, and no other is disturbed.
        for run in next
            .parts
            .values_mut()
            .flatten()
            .filter(|run| run.depth >= Depth::Mail)
        {
            let is_wanted = wants.in_full.contains(&run.head.id);
            if is_wanted != (run.depth == Depth::Full) {
                let extent = if is_wanted {
                    Extent::Whole
                } else {
                    Extent::Brief
                };
                layer::set_texts(reader, Arc::make_mut(run), extent)?;
            }
        }
        next.settle(reader, BTreeSet::new(), wants, Trust::Stamps)?;
        Ok(next)
    }

    fn read_again(
        &self,
        reader: &Reader<'_>,
        directory: Directory,
        mut stale: BTreeSet<Part>,
        wants: &Wants,
        trust: Trust,
    ) -> rusqlite::Result<Self> {
        let mut next = if reader.schema == self.schema {
            self.clone()
        } else {
            Self::default()
        };
        let earlier = std::mem::replace(&mut next.directory, Arc::new(directory));
        let directory = Arc::clone(&next.directory);
        next.parts.retain(|part, _| directory.has(part));
        stale.retain(|part| directory.has(part));
        stale.extend(directory.changed_since(&earlier));
        stale.extend(
            directory
                .parts()
                .filter(|part| !next.parts.contains_key(part)),
        );
        next.settle(reader, stale, wants, trust)?;
        if !directory.has_the_cast_of(&earlier) {
            next.ties.delegating = ties::delegating(reader, next.runs().map(Arc::as_ref))?;
        }
        next.history = history::notice(reader)?;
        next.schema = Arc::clone(&reader.schema);
        Ok(next)
    }

    /// What is read can move "now", and with it the depth that other runs need.
    fn settle(
        &mut self,
        reader: &Reader<'_>,
        mut stale: BTreeSet<Part>,
        wants: &Wants,
        trust: Trust,
    ) -> rusqlite::Result<()> {
        stale.extend(self.misfits(wants));
        while !stale.is_empty() {
            self.reload(reader, stale, wants, trust)?;
            stale = self.misfits(wants).collect();
        }
        self.ties.statuses = ties::statuses(reader, self.runs().map(Arc::as_ref))?;
        self.skipped.extend(reader.skipped.take());
        Ok(())
    }

    fn reload(
        &mut self,
        reader: &Reader<'_>,
        stale: BTreeSet<Part>,
        wants: &Wants,
        trust: Trust,
    ) -> rusqlite::Result<()> {
        let parts = Vec::from_iter(stale);
        let earlier: Vec<_> = parts
            .iter()
            .filter_map(|part| self.parts.remove(part))
            .flatten()
            .collect();
        let load = Load {
            reader,
            directory: &self.directory,
            wants,
            parts: &parts,
            earlier: &earlier,
            trust,
        };
        let loaded = load.run(self.runs().filter_map(|run| run.activity.listed))?;
        let loaded = loaded
            .into_iter()
            .map(|runs| runs.into_iter().map(Arc::new).collect());
        self.parts.extend(parts.into_iter().zip(loaded));
        Ok(())
    }

    /// The same, with a run forgotten, so that it is read afresh.
    pub(crate) fn without(&self, id: &RunId) -> Self {
        let mut contents = self.clone();
        contents
            .parts
            .retain(|_, runs| runs.iter().all(|run| run.head.id != *id));
        contents
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = &Arc<RunRecords>> + Clone {
        self.parts.values().flatten()
    }

    /// The runs that were split from what no Run describes.
    pub(crate) fn loose_runs(&self) -> &[Arc<RunRecords>] {
        self.parts.get(&Part::Loose).map_or(&[], Vec::as_slice)
    }

    /// The run that is this Run, unless the Run only holds loose rows.
    pub(crate) fn run(&self, run_id: &str) -> Option<&RunRecords> {
        let part = Some(self.directory.part_of(run_id)).filter(|part| *part != Part::Loose)?;
        Some(self.parts.get(&part)?.first()?)
    }

    pub(crate) fn run_of(&self, task: &TaskRow) -> Option<&RunRecords> {
        let has_its_creator = |run: &&Arc<RunRecords>| {
            run.rows.tasks.first().is_some_and(|first| {
                first.created_by_terminal_handle == task.created_by_terminal_handle
            })
        };
        self.run(&task.run_id)
            .or_else(|| Some(self.loose_runs().iter().find(has_its_creator)?))
    }

    /// "Now" as far as it can be told without reading any run. It decides what is read.
    fn listed_now(&self, now: Now) -> Timestamp {
        now.among(self.runs().filter_map(|run| run.activity.listed))
    }

    /// The newest time in the data. Only the runs that are always read count with all their rows.
    pub(crate) fn newest(&self, clock: Timestamp, wants: &Wants) -> Option<Timestamp> {
        let now = self.listed_now(Now::Newest(clock));
        let times = self.runs().filter_map(|run| {
            run.activity
                .last_as_shown(run.activity.is_dormant(now, wants.dormant_after))
                .max(run.activity.rebound)
        });
        wants::newest(times, clock)
    }

    pub(crate) fn now(&self, wants: &Wants) -> Timestamp {
        match wants.now {
            Now::At(now) => now,
            Now::Newest(clock) => self.newest(clock, wants).unwrap_or(clock),
        }
    }

    /// Whether every run is held at the depth that is wanted.
    pub(crate) fn fits(&self, wants: &Wants) -> bool {
        self.misfits(wants).next().is_none()
    }

    pub(crate) fn notices(&self) -> Vec<Notice> {
        let hosts_workers = self
            .loose_runs()
            .iter()
            .any(|run| !run.rows.hosted_workers.is_empty());
        let host = hosts_workers.then(|| {
            let text = "This server hosts workers for Runs that another Orca keeps. Their tasks are in that Orca's database.";
            Notice::new(NoticeKind::WorkerHost, text)
        });
        let mut notices = self.schema.notices();
        notices.extend(self.history.clone().into_iter().chain(host));
        notices.extend(fault::notices(&self.skipped));
        notices
    }

    fn parts_where(&self, test: impl Fn(&Part, &RunRecords) -> bool) -> impl Iterator<Item = Part> {
        let parts = self.parts.iter();
        let matching = parts.filter(move |(part, runs)| runs.iter().any(|run| test(part, run)));
        matching.map(|(part, _)| part.clone())
    }

    fn misfits(&self, wants: &Wants) -> impl Iterator<Item = Part> {
        let now = self.listed_now(wants.now);
        self.parts_where(move |part, run| {
            let wanted = wants.depth(run, now);
            run.depth < wanted || run.depth > wanted && run.depth > self.directory.least_depth(part)
        })
    }
}
