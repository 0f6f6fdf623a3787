//! A database that is being followed: when to read it again, and how much of it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;

use super::view::{self, Subject, View};
use super::view_cache::{ViewCache, subjects_among};
use crate::access::{self, ChangeToken};
use crate::evidence::{Monitor, RunAgents};
use crate::read::{Contents, DatabaseFile, Now, Wants};
use crate::reconstruct::OrcaInstance;
use crate::records::{Depth, OutputRow, TaskRow};
use crate::{
    Archive, AttemptId, Error, Liveness, Notice, NoticeKind, Options, Run, RunDetail, RunId,
    Snapshot, SourceInfo, TaskId, Timestamp, liveness,
};

/// Reading everything afresh may take one part in this many of the time.
const SWEEP_SHARE: u32 = 200;

/// A commit is shown before a sweep that is due, unless commits do not let up for this long.
const SWEEP_PATIENCE: Duration = Duration::from_secs(2);

/// How long a file that could not be read is left alone, unless it changes.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// How many dormant runs are held in memory at once while all of them are gone through.
const BATCH: usize = 128;

/// How much to read if the file has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// What is active or on screen, and everything else when that is due.
    Paced,
    /// What is active or on screen, because someone is waiting for it.
    Asked,
    Thorough,
}

#[derive(Debug)]
pub(super) struct Database {
    file: DatabaseFile,
    options: Options,
    contents: Contents,
    cache: ViewCache,
    pub(super) monitor: Monitor,
    liveness: Liveness,
    orca: Arc<OrcaInstance>,
    /// The runs that were last wanted with every text.
    in_full: BTreeSet<RunId>,
    /// The state of the file at the last read, and at the last read of everything.
    read_at: Option<ChangeToken>,
    swept_at: Option<ChangeToken>,
    next_sweep: Instant,
    failure: Option<Failure>,
}

#[derive(Debug)]
struct Failure {
    notice: Notice,
    token: Option<ChangeToken>,
    at: Instant,
}

impl Database {
    pub(super) fn open(path: &Path, options: Options) -> Result<Self, Error> {
        let file = DatabaseFile::locate(path)?;
        let mut database = Self {
            monitor: Monitor::new(&options, &file.path),
            file,
            options,
            contents: Contents::default(),
            cache: ViewCache::default(),
            liveness: Liveness::Unknown,
            orca: Arc::default(),
            in_full: BTreeSet::new(),
            read_at: None,
            swept_at: None,
            next_sweep: Instant::now(),
            failure: None,
        };
        database.update(BTreeSet::new(), Effort::Thorough).1?;
        Ok(database)
    }

    /// Says whether anything may have changed, and whether the file could be read. After a
    /// failure, the runs stay as they were last read.
    pub(super) fn update(
        &mut self,
        in_full: BTreeSet<RunId>,
        effort: Effort,
    ) -> (bool, Result<(), Error>) {
        let poll = if effort == Effort::Thorough {
            Monitor::refresh
        } else {
            Monitor::poll
        };
        let runtime = liveness::observe(&self.file.path);
        let before = std::mem::replace(&mut self.liveness, runtime.liveness);
        let liveness_changed = before != runtime.liveness;
        if liveness_changed || self.read_at.is_none() {
            let has_quit = self.liveness == Liveness::Stopped
                && (before == Liveness::Running || self.orca.is_down);
            self.orca = Arc::new(self.instance(&runtime, has_quit));
        }
        let wants = Wants {
            in_full,
            ..self.wants()
        };
        let token = access::change_token(&self.file.path);
        let tried = token.as_ref().ok().cloned();
        if !liveness_changed && self.has_nothing_to_do(tried.as_ref(), &wants, effort) {
            return (self.with_monitor(poll), Ok(()));
        }
        let has_just_failed = self
            .failure
            .as_ref()
            .is_some_and(|it| it.token == tried && it.at.elapsed() < RETRY_PAUSE);
        let outcome = match token {
            _ if has_just_failed && effort == Effort::Paced => Ok(false),
            Ok(token) => self.catch_up(&token, &wants, effort),
            Err(error) => Err(error),
        };
        if let Err(error) = &outcome {
            let text = format!(
                "Showing what was last read, because {error}. This mends itself once the file can be read."
            );
            let notice = Notice::new(NoticeKind::ReadFailed, text);
            (self.read_at, self.failure) = (
                None,
                Some(Failure {
                    notice,
                    token: tried,
                    at: Instant::now(),
                }),
            );
        }
        let loaded = self.contents.runs().filter(|run| run.depth >= Depth::Mail);
        let loaded: HashMap<_, _> = loaded.map(|run| (&run.head.id, run)).collect();
        self.monitor.retain_runs(|id| loaded.contains_key(id));
        loaded.values().for_each(|run| self.monitor.set_run(run));
        let changed = poll(&mut self.monitor, self.options.now.unwrap_or_else(Utc::now))
            || liveness_changed
            || !matches!(outcome, Ok(false))
            || !self.cache.holds_at(self.now());
        if changed {
            self.judge();
        }
        self.in_full = wants.in_full;
        (changed, outcome.map(drop))
    }

    fn instance(&self, runtime: &liveness::Runtime, has_quit: bool) -> OrcaInstance {
        let directory = &runtime.directory;
        let environment = self.options.environment.as_ref();
        // A file under another name is a copy, and its Orca is most likely the default one.
        let is_in_place = self.file.path.ends_with(access::DATABASE_NAME) && !self.options.demo;
        let is_default = environment.is_none_or(|it| it.is_default_data_directory(directory));
        let lossy = |path: &Path| path.to_string_lossy().into_owned();
        OrcaInstance {
            program: environment.map(|it| lossy(&it.orca_program(directory))),
            data_directory: (is_in_place && !is_default).then(|| lossy(directory)),
            is_down: runtime.has_died || has_quit,
            ..OrcaInstance::default()
        }
    }

    /// Nearly every look ends here, so this must not go through the runs.
    fn has_nothing_to_do(
        &self,
        token: Option<&ChangeToken>,
        wants: &Wants,
        effort: Effort,
    ) -> bool {
        let time_has_changed_nothing = match wants.now {
            Now::At(now) => self.cache.holds_at(now),
            Now::Newest(_) => true,
        };
        token.is_some_and(|token| {
            self.read_at.as_ref() == Some(token) && !self.owes_sweep(token, effort)
        }) && self.in_full == wants.in_full
            && time_has_changed_nothing
    }

    fn owes_sweep(&self, token: &ChangeToken, effort: Effort) -> bool {
        let Some(last) = self.read_at.as_ref().filter(|last| last.same_file(token)) else {
            return true;
        };
        let is_due = match effort {
            Effort::Paced if last == token => Instant::now() >= self.next_sweep,
            Effort::Paced => Instant::now() >= self.next_sweep + SWEEP_PATIENCE,
            Effort::Asked => false,
            Effort::Thorough => true,
        };
        is_due && self.swept_at.as_ref() != Some(token)
    }

    /// Reads whatever is owed, and says whether anything was.
    fn catch_up(
        &mut self,
        token: &ChangeToken,
        wants: &Wants,
        effort: Effort,
    ) -> Result<bool, Error> {
        let sweeps = self.owes_sweep(token, effort);
        if !sweeps && self.read_at.as_ref() == Some(token) {
            return self.refit(wants);
        }
        let started = Instant::now();
        let read = if sweeps {
            Contents::sweep
        } else {
            Contents::update
        };
        let (contents, token) = self
            .file
            .query(|reader| read(&self.contents, reader, wants))?;
        if sweeps {
            self.swept_at = Some(token.clone());
            self.next_sweep = started + started.elapsed() * SWEEP_SHARE;
        }
        (self.contents, self.read_at, self.failure) = (contents, Some(token), None);
        Ok(true)
    }

    fn refit(&mut self, wants: &Wants) -> Result<bool, Error> {
        if self.contents.fits(wants) {
            return Ok(false);
        }
        let (contents, token) = self
            .file
            .query(|reader| self.contents.refit(reader, wants))?;
        // A commit can slip in before the read, and then more than depths has to be read.
        if self.read_at.as_ref() != Some(&token) {
            return self.catch_up(&token, wants, Effort::Asked);
        }
        self.contents = contents;
        Ok(true)
    }

    fn wants(&self) -> Wants {
        let now = match (self.options.now, self.liveness) {
            (Some(now), _) => Now::At(now),
            (None, Liveness::Stopped) => Now::Newest(Utc::now()),
            (None, _) => Now::At(Utc::now()),
        };
        Wants {
            now,
            dormant_after: self.options.quiet_limit(true),
            in_full: BTreeSet::new(),
            judged: BTreeSet::new(),
            every_heartbeat: false,
        }
    }

    /// Judges the runs again if `update` changes the evidence, and says whether it did.
    pub(super) fn with_monitor(
        &mut self,
        update: impl FnOnce(&mut Monitor, Timestamp) -> bool,
    ) -> bool {
        let changed = update(&mut self.monitor, self.options.now.unwrap_or_else(Utc::now));
        if changed {
            self.judge();
        }
        changed
    }

    fn now(&self) -> Timestamp {
        let now = self.contents.now(&self.wants());
        let newest = self
            .monitor
            .evidence()
            .newest()
            .filter(|_| self.options.now.is_none());
        newest.map_or(now, |newest| now.max(newest.min(Utc::now())))
    }

    fn judge(&mut self) {
        let (evidence, now) = (self.monitor.evidence(), self.now());
        (self.cache).renew(&self.contents, evidence, &self.orca, &self.options, now);
    }

    /// The agents of one run, or of all.
    pub(super) fn agents(&self, only: Option<&RunId>) -> Result<Vec<RunAgents>, Error> {
        let ids = self.contents.runs().map(|run| run.head.id.clone());
        let ids: Vec<_> = ids
            .filter(|id| only.is_none_or(|only| only == id))
            .collect();
        let mut agents = Vec::new();
        for batch in ids.chunks(BATCH) {
            let wants = Wants {
                judged: batch.iter().cloned().collect(),
                ..self.wants()
            };
            let (contents, _) = self
                .file
                .query(|reader| self.contents.deepen(reader, &wants))?;
            let runs = contents
                .runs()
                .filter(|run| wants.judged.contains(&run.head.id));
            agents.extend(runs.map(|run| RunAgents::of(run)));
        }
        Ok(agents)
    }

    fn info(&self, contents: &Contents) -> SourceInfo {
        let newest = || {
            contents
                .newest(Utc::now(), &self.wants())
                .map(|newest| newest.max(self.now()))
                .filter(|_| self.liveness == Liveness::Stopped)
        };
        SourceInfo {
            schema_version: Some(contents.schema.version),
            demo: self.options.demo,
            as_of: self.options.now.or_else(newest),
            ..SourceInfo::new(Some(self.file.path.clone()), self.liveness)
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let failure = self.failure.iter().map(|failure| failure.notice.clone());
        let (evidence, info) = (self.monitor.evidence(), self.info(&self.contents));
        let notices = failure
            .chain(self.contents.notices())
            .chain(evidence.notices())
            .collect();
        Snapshot {
            other_findings: crate::diagnose::outside_runs(&info, evidence, &self.options),
            ..view::snapshot(self.cache.views(), info, notices, evidence.live.clone())
        }
    }

    pub(super) fn detail(&self, id: &RunId) -> Option<Arc<RunDetail>> {
        self.cache.get(id)?.1.detail.clone()
    }

    /// What a long read needs, so that it can go on without this being locked.
    pub(super) fn detach(&self) -> (DatabaseFile, Contents) {
        (self.file.clone(), self.contents.clone())
    }

    /// The newest first.
    pub(super) fn task_titles(&self) -> Result<Vec<(RunId, TaskId, String)>, Error> {
        let (tasks, _) = self.file.query(|reader| reader.all::<TaskRow>())?;
        let placed = tasks
            .iter()
            .rev()
            .filter_map(|task| Some((self.contents.run_of(task)?, task)));
        Ok(placed
            .map(|(run, task)| (run.head.id.clone(), task.id.clone(), task.title()))
            .collect())
    }

    pub(super) fn saved_outputs<'a>(
        &self,
        attempts: impl IntoIterator<Item = &'a AttemptId> + Clone,
    ) -> Result<Vec<Arc<OutputRow>>, Error> {
        Ok(self
            .file
            .query(|reader| reader.saved_outputs(attempts.clone()))?
            .0)
    }

    /// In no order. The records of dormant runs are read in batches and not kept.
    pub(super) fn all_runs(&self) -> Result<Vec<Arc<Run>>, Error> {
        let mut runs: Vec<_> = self
            .cache
            .views()
            .filter_map(|view| view.run.clone())
            .collect();
        let unjudged = self.cache.views().filter(|view| view.run.is_none());
        let unjudged: Vec<_> = unjudged.map(|view| view.summary.id.clone()).collect();
        for batch in unjudged.chunks(BATCH) {
            let wants = Wants {
                judged: batch.iter().cloned().collect(),
                ..self.wants()
            };
            let (contents, _) = self
                .file
                .query(|reader| self.contents.deepen(reader, &wants))?;
            let now = contents.now(&wants);
            let subjects = subjects_among(
                &contents,
                &self.orca,
                self.monitor.evidence(),
                &wants.judged,
            );
            runs.extend(subjects.filter_map(|subject| View::new(&subject, &self.options, now).run));
        }
        Ok(runs)
    }

    /// Reads the runs in full, without keeping them.
    pub(super) fn details(&self, ids: &[RunId]) -> Result<HashMap<RunId, Arc<RunDetail>>, Error> {
        let wants = self.wants_in_full(ids);
        let (contents, _) = (self.file).query(|reader| self.contents.deepen(reader, &wants))?;
        let now = contents.now(&wants);
        let subjects = subjects_among(
            &contents,
            &self.orca,
            self.monitor.evidence(),
            &wants.in_full,
        );
        let details = subjects.filter_map(|it| View::new(&it, &self.options, now).detail);
        Ok(details.map(|it| (it.run.summary.id.clone(), it)).collect())
    }

    /// Reads the runs afresh, in one transaction, whatever is held of them already.
    pub(super) fn export(&self, ids: &[RunId]) -> Result<HashMap<RunId, Archive>, Error> {
        let (sizes, _) = self.file.query(|reader| {
            let sizes = ids.iter().map(|id| self.contents.text_bytes(reader, id));
            sizes.collect::<rusqlite::Result<Vec<_>>>()
        })?;
        for (id, bytes) in ids.iter().zip(sizes) {
            Archive::check_size(id, bytes)?;
        }
        let wants = Wants {
            every_heartbeat: true,
            ..self.wants_in_full(ids)
        };
        let ((mut subjects, source), _) = self.file.query(|reader| {
            let others = ids
                .iter()
                .fold(self.contents.clone(), |it, id| it.without(id));
            let contents = others.deepen(reader, &wants)?;
            let mut subjects: Vec<_> = subjects_among(
                &contents,
                &self.orca,
                self.monitor.evidence(),
                &wants.in_full,
            )
            .collect();
            for subject in &mut subjects {
                let rows = &mut Arc::make_mut(&mut subject.records).rows;
                rows.saved_outputs =
                    reader.saved_outputs(rows.attempts.iter().map(|attempt| &attempt.id))?;
            }
            Ok((subjects, self.info(&contents)))
        })?;
        if let Some(counter) = self.monitor.counter() {
            let agents: Vec<_> = subjects
                .iter()
                .map(|it| RunAgents::of(&it.records))
                .collect();
            for (subject, usage) in subjects.iter_mut().zip(counter.of_runs(&agents)) {
                subject.surroundings.usage = usage;
            }
        }
        let exported_at = self.options.now.unwrap_or_else(Utc::now);
        let take = |subject: &Subject| {
            let archive = Archive::take(subject, &source, exported_at)?;
            Ok((subject.records.head.id.clone(), archive))
        };
        subjects.iter().map(take).collect()
    }

    fn wants_in_full(&self, ids: &[RunId]) -> Wants {
        Wants {
            in_full: ids.iter().cloned().collect(),
            ..self.wants()
        }
    }
}
