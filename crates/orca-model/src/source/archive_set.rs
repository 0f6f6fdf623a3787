//! Archives that are being replayed. Of a directory, only the one last opened is held in full.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::Utc;

use super::archive_nesting::{self, NestingRows};
use super::lock;
use super::view::{self, View};
use crate::records::Depth;
use crate::search::{Hits, Query};
use crate::text::count;
use crate::{
    Archive, Error, LiveContext, Liveness, Notice, NoticeKind, Options, Run, RunDetail, RunId,
    RunParent, SearchResults, Snapshot, SourceInfo, TaskId, Timestamp,
};

#[derive(Debug)]
pub(super) struct ArchiveSet {
    options: Options,
    entries: BTreeMap<RunId, Entry>,
    /// What the snapshot says, which a run need not repeat.
    notices: Vec<Notice>,
    opened: Mutex<Option<Arc<RunDetail>>>,
}

#[derive(Debug)]
struct Entry {
    stored: Stored,
    view: View,
    exported_at: Timestamp,
    as_of: Timestamp,
    schema_version: Option<i64>,
    notices: Vec<Notice>,
}

#[derive(Debug)]
enum Stored {
    Memory(Archive),
    File(PathBuf),
}

impl Entry {
    /// `listed_at` is the time that a list of several archives is judged from.
    fn new(
        archive: &Archive,
        stored: Stored,
        options: &Options,
        listed_at: Option<Timestamp>,
    ) -> Self {
        let (subject, as_of) = (archive.subject(Depth::Mail), archive.as_of());
        // Nothing is known of the run after its export, so it is judged as of then. But once that
        // is long ago, it must not be listed as if it were going on.
        let mut options = options.clone();
        let activity = subject.records.activity;
        if listed_at.is_some_and(|now| activity.is_dormant(now, options.quiet_limit(false))) {
            options = options.dormant_after(Duration::ZERO);
        }
        let mut entry = Self {
            stored,
            view: View::new(&subject, &options, options.now.unwrap_or(as_of)),
            exported_at: archive.exported_at(),
            as_of,
            schema_version: archive.schema_version(),
            notices: archive.notices().to_vec(),
        };
        if let Some(run) = entry.view.run.as_mut().filter(|_| listed_at.is_some()) {
            let tasks = Arc::make_mut(run).tasks.iter_mut();
            for attempt in tasks.flat_map(|task| &mut task.attempts) {
                attempt.known_until = Some(as_of);
            }
        }
        entry
    }
}

fn set_parent(view: &mut View, parent: Option<RunParent>) {
    if let Some(run) = &mut view.run {
        Arc::make_mut(run).summary.parent.clone_from(&parent);
    }
    Arc::make_mut(&mut view.summary).parent = parent;
}

impl ArchiveSet {
    pub(super) fn open(path: &Path, options: Options) -> Result<(Self, Snapshot), Error> {
        if !path.is_dir() {
            return Ok(Self::holding(Archive::read(path)?, Some(path), options));
        }
        let listing = std::fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut files: Vec<_> = listing
            .map_err(|error| Error::from_io(path, error))?
            .iter()
            .map(|it| it.path())
            .collect();
        files.retain(|file| {
            file.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("json"))
                && file.is_file()
        });
        files.sort();

        let (mut entries, mut failures, mut superseded) =
            (BTreeMap::<RunId, Entry>::new(), Vec::new(), 0);
        let mut nesting_rows = BTreeMap::new();
        // Archives in a directory were exported at different times, so only the clock fits all.
        let listed_at = options.now.is_none().then(Utc::now);
        for file in files {
            match Archive::read(&file) {
                Ok(archive) => {
                    let earlier = entries.get(archive.run_id());
                    superseded += usize::from(earlier.is_some());
                    if earlier.is_none_or(|earlier| earlier.exported_at <= archive.exported_at()) {
                        let (id, stored) = (archive.run_id(), Stored::File(file));
                        let records = archive.subject(Depth::Index).records;
                        nesting_rows.insert(id.clone(), NestingRows::of(&records));
                        entries.insert(
                            id.clone(),
                            Entry::new(&archive, stored, &options, listed_at),
                        );
                    }
                }
                Err(error) => failures.push(error),
            }
        }
        if entries.is_empty() {
            let reason = "it holds no .json file".to_owned();
            return Err(failures.into_iter().next().unwrap_or(Error::BadArchive {
                path: path.to_owned(),
                reason,
                newer: false,
            }));
        }
        let parents = archive_nesting::parents(nesting_rows.values());
        for (entry, parent) in entries.values_mut().zip(parents) {
            set_parent(&mut entry.view, parent);
        }
        let mut notices = passed_over(&failures, superseded);
        notices.extend(shared_notices(&entries));
        let as_of = options.now;
        Ok(Self::with(entries, Some(path), options, as_of, notices))
    }

    pub(super) fn holding(
        archive: Archive,
        path: Option<&Path>,
        options: Options,
    ) -> (Self, Snapshot) {
        let entry = Entry::new(&archive, Stored::Memory(archive.clone()), &options, None);
        let (as_of, notices) = (options.now.or(Some(entry.as_of)), entry.notices.clone());
        let entries = BTreeMap::from([(archive.run_id().clone(), entry)]);
        Self::with(entries, path, options, as_of, notices)
    }

    fn with(
        entries: BTreeMap<RunId, Entry>,
        path: Option<&Path>,
        options: Options,
        as_of: Option<Timestamp>,
        notices: Vec<Notice>,
    ) -> (Self, Snapshot) {
        let latest = entries.values().max_by_key(|entry| entry.as_of);
        let source = SourceInfo {
            schema_version: latest.and_then(|entry| entry.schema_version),
            demo: options.demo,
            as_of,
            ..SourceInfo::new(path.map(Path::to_owned), Liveness::Archived)
        };
        let snapshot = view::snapshot(
            entries.values().map(|entry| &entry.view),
            source,
            notices.clone(),
            LiveContext::default(),
        );
        let archives = Self {
            options,
            entries,
            notices,
            opened: Mutex::default(),
        };
        (archives, snapshot)
    }

    pub(super) fn archive(&self, id: &RunId) -> Result<Option<Archive>, Error> {
        let read = |entry: &Entry| match &entry.stored {
            Stored::Memory(archive) => Ok(archive.clone()),
            Stored::File(path) => Archive::read(path),
        };
        Ok(self
            .entries
            .get(id)
            .map(read)
            .transpose()?
            .filter(|archive| archive.run_id() == id))
    }

    pub(super) fn detail(&self, id: &RunId) -> Result<Option<Arc<RunDetail>>, Error> {
        let mut opened = lock(&self.opened);
        if opened
            .as_ref()
            .is_none_or(|detail| detail.run.summary.id != *id)
        {
            *opened = self.archive(id)?.and_then(|it| self.detail_of(&it));
        }
        Ok(opened.clone())
    }

    fn detail_of(&self, archive: &Archive) -> Option<Arc<RunDetail>> {
        let now = self.options.now.unwrap_or(archive.as_of());
        let listed = &self.entries.get(archive.run_id())?.view.summary;
        let mut subject = archive.subject(Depth::Full);
        subject.surroundings.parent.clone_from(&listed.parent);
        let mut detail = Arc::unwrap_or_clone(View::new(&subject, &self.options, now).detail?);
        let own = archive.notices().iter();
        let own = own.filter(|notice| !self.notices.contains(notice));
        detail.notices.extend(own.cloned());
        detail.as_of = Some(now);
        Some(Arc::new(detail))
    }

    pub(super) fn runs(&self) -> Vec<Arc<Run>> {
        self.entries
            .values()
            .filter_map(|entry| entry.view.run.clone())
            .collect()
    }

    pub(super) fn task_titles(&self) -> Vec<(RunId, TaskId, String)> {
        let runs = self.runs();
        let tasks = runs.iter().flat_map(|run| &run.tasks);
        tasks
            .map(|task| (task.run_id.clone(), task.id.clone(), task.title.clone()))
            .collect()
    }

    pub(super) fn search(&self, query: &Query) -> Result<SearchResults, Error> {
        let (mut hits, mut labels) = (Hits::new(query), BTreeMap::new());
        for id in self.entries.keys() {
            if let Some(archive) = self.archive(id)? {
                let records = &archive.subject(Depth::Full).records;
                hits.in_records(records);
                labels.insert(id, crate::reconstruct::label(records));
            }
        }
        Ok(hits.finish(|id| labels.get(id).cloned().unwrap_or_default()))
    }
}

/// The notices that hold for every archive, and a warning if some are from a newer orca-viz. The
/// rest are shown with their own runs.
fn shared_notices(entries: &BTreeMap<RunId, Entry>) -> Vec<Notice> {
    let of_each = || entries.values().map(|entry| &entry.notices);
    let mut shared = of_each().next().cloned().unwrap_or_default();
    shared.retain(|notice| of_each().all(|notices| notices.contains(notice)));
    let newer = of_each()
        .flatten()
        .filter(|notice| notice.kind == NoticeKind::NewerArchive && !shared.contains(notice))
        .count();
    if newer > 0 {
        let text = format!(
            "A newer orca-viz wrote {} here. Opening such a run says what is not understood.",
            count(newer, "archive")
        );
        shared.push(Notice::new(NoticeKind::NewerArchive, text));
    }
    shared
}

fn passed_over(failures: &[Error], superseded: usize) -> Vec<Notice> {
    let unreadable = failures.first().map(|first| {
        format!(
            "Passed over {} that could not be read. The first: {first}.",
            count(failures.len(), "file")
        )
    });
    let older = (superseded > 0).then(|| {
        format!(
            "Passed over {} of runs that also have a later one here.",
            count(superseded, "archive")
        )
    });
    unreadable
        .into_iter()
        .chain(older)
        .map(|text| Notice::new(NoticeKind::Archive, text))
        .collect()
}
