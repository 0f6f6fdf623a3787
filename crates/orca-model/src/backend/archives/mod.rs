//! Archives, replayed by themselves or shown as history beside live sources.

mod directory;
mod listed;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use parking_lot::Mutex;

use self::directory::Directory;
use self::listed::{ListedArchive, Stored};
use super::delta::{ArchiveFacts, Delta, Reported, RunInput, Status};
use super::{Backend, Interest, Sweep, TaskTitle, UsageRequest};
use crate::archive::Archive;
use crate::backend::OnProgress;
use crate::backend::search::{Hits, Query, Search, SearchResults};
use crate::data::{AttemptId, Error, Liveness, Notice, NoticeKind, RunId, SavedOutput, SourceInfo};
use crate::diagnose::Options;
use crate::reconstruct::{OrcaInstance, RunAgents, UsageEntries, label};
use crate::system::in_parallel;
use crate::system::text::count;

#[derive(Debug)]
pub(crate) struct Archives {
    path: Option<PathBuf>,
    options: Options,
    mode: Mode,
    /// It has a lock of its own, because looking through it can take seconds.
    directory: Mutex<Option<Directory>>,
    state: Mutex<ArchiveList>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    One,
    /// A directory that is read once, in which a recent run still has its findings.
    Many,
    /// A directory that is followed, in which every run is past.
    History,
}

#[derive(Debug, Default)]
struct ArchiveList {
    /// The latest archive of each run.
    runs: BTreeMap<RunId, Arc<ListedArchive>>,
    reported: Reported,
    unreported: Delta,
}

impl Archives {
    /// Replays an archive, or a directory of them.
    pub(crate) fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        if !path.is_dir() {
            return Ok(Self::holding(Archive::read(path)?, Some(path), options));
        }
        let mut directory = Directory::new(path, ListedArchive::read);
        directory.scan()?;
        if directory.archives().next().is_none() {
            return Err(directory.into_failure());
        }
        let archives = Self::new(Some(path), options, Mode::Many);
        archives.list_directory(&directory);
        Ok(archives)
    }

    pub(crate) fn holding(archive: Archive, path: Option<&Path>, options: &Options) -> Self {
        let archives = Self::new(path, options, Mode::One);
        let listed = Arc::new(ListedArchive::of(&archive, Stored::Memory(archive.clone())));
        archives.list(&[&listed], None);
        archives
    }

    /// Reads nothing yet, so that live runs are shown first. The directory need not exist.
    pub(crate) fn history(path: &Path, options: &Options) -> Result<Self, Error> {
        if path.exists() && !path.is_dir() {
            return Err(Error::BadArchive {
                path: path.to_owned(),
                reason: "history must be a directory of archives".to_owned(),
                newer: false,
            });
        }
        let archives = Self::new(Some(path), options, Mode::History);
        archives.list(&[], None);
        *archives.directory.lock() = Some(Directory::new(path, ListedArchive::skim));
        Ok(archives)
    }

    fn new(path: Option<&Path>, options: &Options, mode: Mode) -> Self {
        Self {
            path: path.map(Path::to_owned),
            options: options.clone(),
            mode,
            directory: Mutex::default(),
            state: Mutex::default(),
        }
    }

    fn scan(&self, is_forced: bool) {
        let mut directory = self.directory.lock();
        let Some(directory) = directory.as_mut() else {
            return;
        };
        if !is_forced && !directory.is_due() {
            return;
        }
        match directory.scan() {
            Ok(false) => {}
            Ok(true) => self.list_directory(directory),
            Err(error) => {
                let text = format!("No history is shown, because {error}.");
                self.list(&[], Some(Notice::new(NoticeKind::Archive, text)));
            }
        }
    }

    fn list_directory(&self, directory: &Directory) {
        self.list(&Vec::from_iter(directory.archives()), directory.notice());
    }

    /// Makes the next update report these archives and no others.
    fn list(&self, archives: &[&Arc<ListedArchive>], notice: Option<Notice>) {
        let (mut runs, mut superseded) = (BTreeMap::<_, Arc<ListedArchive>>::new(), 0);
        for &archive in archives {
            let earlier = runs.get(&archive.id);
            superseded += usize::from(earlier.is_some());
            if earlier.is_none_or(|earlier| earlier.exported_at <= archive.exported_at) {
                runs.insert(archive.id.clone(), Arc::clone(archive));
            }
        }
        listed::drop_renamed(&mut runs);
        let mut notices = Vec::from_iter(notice);
        if superseded > 0 {
            let number = count(superseded, "archive");
            let text = format!("Passed over {number} of runs that also have a later one here.");
            notices.push(Notice::new(NoticeKind::Archive, text));
        }
        if self.mode != Mode::History {
            notices.extend(listed::shared_notices(&runs));
        }
        let parents = listed::parents(&runs);
        let inputs = runs.values().map(|listed| {
            let mut input = self.input_of(listed, &notices);
            input.relations.parent = parents.get(&listed.id).cloned();
            input
        });
        let inputs: Vec<_> = inputs.collect();

        let latest = runs.values().max_by_key(|archive| archive.as_of);
        let as_of = latest
            .filter(|_| self.mode == Mode::One)
            .map(|archive| archive.as_of);
        let info = SourceInfo {
            schema_version: latest.and_then(|archive| archive.schema_version),
            demo: self.options.demo,
            as_of: self.options.now.or(as_of),
            agents_as_of: self.options.now.or(as_of),
            ..SourceInfo::new(self.path.clone(), Liveness::Archived)
        };
        let status = Status::new(info, notices);
        let state = &mut *self.state.lock();
        let delta = &mut state.unreported;
        state.reported.set_status(status, delta);
        state.reported.set_runs(inputs.into_iter(), delta);
        state.runs = runs;
    }

    /// A run is judged as of its export. Archives in a directory were exported at different times,
    /// so the clock decides which of them are too old to be listed as going on.
    fn input_of(&self, listed: &ListedArchive, said: &[Notice]) -> RunInput {
        let is_one_of_many = self.mode != Mode::One && self.options.now.is_none();
        let (times, quiet) = (listed.summary.times, self.options.quiet_limits());
        let dormant_from = times.dormant_from(quiet, false);
        let is_old = dormant_from.is_some_and(|from| from <= Utc::now());
        let is_past = self.mode == Mode::History || is_one_of_many && is_old;
        let now = self.options.now.unwrap_or(listed.as_of);
        let is_active = !is_past && !times.is_surely_dormant(quiet, now);
        let loaded = is_active.then(|| listed.archive().ok()).flatten();

        let mut relations = listed.relations.clone();
        relations.orca = Arc::new(OrcaInstance {
            machine: listed.id.machine().map(str::to_owned),
            is_history: self.mode == Mode::History,
            lacks_states: !relations.usage.has_states,
            ..OrcaInstance::default()
        });
        relations.evidence = Arc::new(relations.usage.evidence(listed.id.machine()));
        let mut notices = listed.notices.clone();
        notices.retain(|notice| !said.contains(notice));
        RunInput {
            id: listed.id.clone(),
            records: loaded.map_or_else(
                || Arc::clone(&listed.summary),
                |archive| Arc::new(archive.records()),
            ),
            relations,
            features: Arc::clone(&listed.features),
            archive: Some(Arc::new(ArchiveFacts {
                as_of: listed.as_of,
                is_one_of_many,
                is_past,
                notices,
            })),
        }
    }

    fn listed(&self, ids: &[RunId]) -> Vec<Arc<ListedArchive>> {
        let runs = &self.state.lock().runs;
        ids.iter().filter_map(|id| runs.get(id).cloned()).collect()
    }

    /// Reads each archive. History is listed without a full reading, so a fault can show only now,
    /// and then costs that archive alone.
    fn read_each<T: Send>(
        &self,
        archives: &[Arc<ListedArchive>],
        read: impl Fn(&ListedArchive) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let outcomes = in_parallel(archives, |listed| read(listed));
        if self.mode != Mode::History || outcomes.iter().all(Result::is_ok) {
            return outcomes.into_iter().collect();
        }
        let mut readable = Vec::new();
        if let Some(directory) = self.directory.lock().as_mut() {
            for (listed, outcome) in archives.iter().zip(outcomes) {
                match outcome {
                    Ok(item) => readable.push(item),
                    Err(error) => directory.reject(listed, error),
                }
            }
            self.list_directory(directory);
        }
        Ok(readable)
    }

    fn all_listed(&self) -> Vec<Arc<ListedArchive>> {
        self.state.lock().runs.values().cloned().collect()
    }
}

impl Backend for Archives {
    fn update(&self, _: &Interest, sweep: Sweep) -> Delta {
        if sweep != Sweep::Never {
            self.scan(sweep == Sweep::Now);
        }
        std::mem::take(&mut self.state.lock().unreported)
    }

    fn load(&self, ids: &[RunId]) -> Result<Vec<RunInput>, Error> {
        let archives = self.export(ids)?;
        let state = self.state.lock();
        let inputs = archives.iter().filter_map(|archive| {
            let mut input = state.reported.run(archive.run_id())?.clone();
            input.records = Arc::new(archive.records());
            // History is listed without the full reading that finds these.
            if let (Mode::History, Some(facts)) = (self.mode, &mut input.archive) {
                Arc::make_mut(facts).notices = archive.notices().to_vec();
            }
            Some(input)
        });
        Ok(inputs.collect())
    }

    fn export(&self, ids: &[RunId]) -> Result<Vec<Archive>, Error> {
        self.read_each(&self.listed(ids), ListedArchive::archive)
    }

    fn saved_output(&self, run: &RunId, attempt: &AttemptId) -> Result<Option<SavedOutput>, Error> {
        let archives = self.export(std::slice::from_ref(run))?;
        let documents = archives.iter().map(Archive::document);
        let mut outputs = documents.flat_map(|document| &document.records.saved_outputs);
        Ok(outputs
            .find(|output| output.dispatch_id == *attempt)
            .and_then(|output| output.content.clone()))
    }

    fn task_titles(&self) -> Result<Vec<TaskTitle>, Error> {
        let runs = self.all_listed();
        let titles = runs.iter().flat_map(|run| {
            run.summary.rows.tasks.iter().map(|task| TaskTitle {
                run_id: run.id.clone(),
                id: task.id.clone(),
                title: task.title(),
            })
        });
        Ok(titles.collect())
    }

    fn search(&self, search: &Search) -> Result<SearchResults, Error> {
        let mut runs = self.all_listed();
        runs.retain(|run| search.includes(&run.id));
        // A hit has Orca's own id at first, which the list of runs may not.
        let mut everywhere = search.clone();
        everywhere.runs = None;
        let Some(query) = Query::new(&everywhere)? else {
            return Ok(SearchResults::default());
        };
        let parts = self.read_each(&runs, |run| {
            let mut hits = Hits::new(&query);
            if let Some(records) = run.records_that_may_match(&query)? {
                hits.in_records(&records);
            }
            let mut found = hits.finish(|_| label(&run.summary));
            for hit in &mut found.hits {
                hit.run_id = Some(run.id.clone());
            }
            Ok(found)
        })?;
        Ok(SearchResults::merged(parts, search))
    }

    fn agents(&self, ids: &[RunId]) -> Result<Vec<RunAgents>, Error> {
        Ok(self.listed(ids).iter().map(|run| run.agents()).collect())
    }

    fn usage(&self, request: &UsageRequest, _: OnProgress<'_>) -> Result<UsageEntries, Error> {
        let mut counted = UsageEntries::default();
        for run in self.listed(&request.runs) {
            let entries = run.relations.usage.entries(&run.agents());
            counted.entries.extend(entries);
        }
        Ok(counted)
    }

    fn wait_until_ready(&self, _: Instant) {
        self.scan(true);
    }
}
