//! Archives that are being replayed. Of a directory, only the one last opened is held in full.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::lock;
use super::view::{self, View};
use crate::records::Depth;
use crate::search::{Hits, Query};
use crate::text::count;
use crate::{
    Archive, Error, LiveContext, Liveness, Notice, NoticeKind, Options, Run, RunDetail, RunId,
    SearchResults, Snapshot, SourceInfo, TaskId, Timestamp,
};

#[derive(Debug)]
pub(super) struct Shelf {
    options: Options,
    entries: BTreeMap<RunId, Entry>,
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
    fn new(archive: &Archive, stored: Stored, options: &Options) -> Self {
        let (exported_at, as_of) = (archive.exported_at(), archive.as_of());
        let view = View::new(
            &archive.subject(Depth::Mail),
            options,
            options.now.unwrap_or(as_of),
        );
        Self {
            stored,
            view,
            exported_at,
            as_of,
            schema_version: archive.schema_version(),
            notices: archive.notices().to_vec(),
        }
    }
}

impl Shelf {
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
        for file in files {
            match Archive::read(&file) {
                Ok(archive) => {
                    let earlier = entries.get(archive.run_id());
                    superseded += usize::from(earlier.is_some());
                    if earlier.is_none_or(|earlier| earlier.exported_at <= archive.exported_at()) {
                        entries.insert(
                            archive.run_id().clone(),
                            Entry::new(&archive, Stored::File(file), &options),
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
        let notices = passed_over(&failures, superseded);
        Ok(Self::with(entries, Some(path), options, notices))
    }

    pub(super) fn holding(
        archive: Archive,
        path: Option<&Path>,
        options: Options,
    ) -> (Self, Snapshot) {
        let entry = Entry::new(&archive, Stored::Memory(archive.clone()), &options);
        Self::with(
            BTreeMap::from([(archive.run_id().clone(), entry)]),
            path,
            options,
            Vec::new(),
        )
    }

    fn with(
        entries: BTreeMap<RunId, Entry>,
        path: Option<&Path>,
        options: Options,
        mut notices: Vec<Notice>,
    ) -> (Self, Snapshot) {
        for notice in entries.values().flat_map(|entry| &entry.notices) {
            if !notices.contains(notice) {
                notices.push(notice.clone());
            }
        }
        let latest = entries.values().max_by_key(|entry| entry.as_of);
        let source = SourceInfo {
            path: path.map(Path::to_owned),
            schema_version: latest.and_then(|entry| entry.schema_version),
            liveness: Liveness::Archived,
            demo: options.demo,
            as_of: options.now.or(latest.map(|entry| entry.as_of)),
        };
        let snapshot = view::snapshot(
            entries.values().map(|entry| &entry.view),
            source,
            notices,
            LiveContext::default(),
        );
        (
            Self {
                options,
                entries,
                opened: Mutex::default(),
            },
            snapshot,
        )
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
            *opened = self.archive(id)?.and_then(|archive| {
                let now = self.options.now.unwrap_or(archive.as_of());
                let mut detail =
                    View::new(&archive.subject(Depth::Full), &self.options, now).detail?;
                Arc::make_mut(&mut detail).as_of = Some(now);
                Some(detail)
            });
        }
        Ok(opened.clone())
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
        let mut hits = Hits::new(query);
        for id in self.entries.keys() {
            if let Some(archive) = self.archive(id)? {
                hits.in_records(&archive.subject(Depth::Full).records);
            }
        }
        Ok(hits.finish())
    }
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
