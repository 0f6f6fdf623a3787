//! A worker's report, set against what its transcript shows.
//!
//! Edits made through a shell are not in a transcript, so a file that is missing there proves
//! nothing until Git lacks it too. None of this accepts or blocks a task.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Checkout;
use crate::data::{
    Attempt, CheckKind, CheckRun, Outcome, Report, Run, Task, TaskStatus, Work, agents_own_folder,
};
use crate::system::text::count;

/// The files that a sentence names. The rest are counted.
const NAMED_FILES: usize = 8;

/// No test can be expected after an edit of these.
const NOT_CODE: &[&str] = &[
    "md",
    "mdx",
    "txt",
    "rst",
    "adoc",
    "png",
    "jpg",
    "svg",
    "csv",
    "log",
    "gitignore",
];

/// Where agents keep scratch files.
const TEMPORARY: &[&str] = &[
    "/tmp",
    "/private/tmp",
    "/var/tmp",
    "/var/folders",
    "/private/var/folders",
];

/// Something in a transcript that does not fit a reported success.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Discrepancy {
    /// What sort of thing it is.
    pub kind: DiscrepancyKind,
    /// One sentence, without its full stop.
    pub text: String,
}

/// The kinds of [`Discrepancy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiscrepancyKind {
    /// A file was edited, and left out of the report's list.
    UnreportedFile,
    /// A file was reported that neither the transcript nor Git shows changed.
    UneditedFile,
    /// A file outside the worktree was edited.
    OutsideWorktree,
    /// No test ran after the last edit of code.
    Untested,
    /// The last test failed.
    FailedTest,
}

/// What transcripts show of a task. It is read afresh each time, and never stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct TranscriptEvidence {
    /// That of all its attempts.
    pub(super) work: Work,
    pub(super) by_others: Vec<String>,
    pub(super) reported_files: Vec<String>,
    report_path: Option<String>,
    /// That of its latest attempt, if that reported success and has a transcript.
    reported_work: Option<Work>,
}

impl TranscriptEvidence {
    pub(super) fn of(run: &Run, task: &Task, report: Option<&Report>) -> Self {
        let mut work = Work::default();
        for attempt in &task.attempts {
            work.add(&attempt.participation.work());
        }
        let has_transcript = |attempt: &&Attempt| attempt.participation.session_id.is_some();
        let latest = task.attempt().filter(has_transcript);
        let mut by_others = BTreeSet::new();
        if let Some(own) = latest.filter(|own| own.worktree.is_some()) {
            let others = run.tasks.iter().flat_map(|other| &other.attempts);
            for other in
                others.filter(|other| (&own.host, &own.worktree) == (&other.host, &other.worktree))
            {
                let files = other
                    .participation
                    .work_by_session
                    .values()
                    .flat_map(Work::files);
                by_others.extend(files.filter(|file| !work.edits.contains_key(*file)));
            }
        }
        let is_success = task.status == TaskStatus::Completed
            && report.is_some_and(|report| report.outcome != Some(Outcome::Failed));
        Self {
            by_others: by_others.into_iter().map(str::to_owned).collect(),
            work,
            reported_files: report.map_or_else(Vec::new, |report| report.files.clone()),
            report_path: report.and_then(|report| report.report_path.clone()),
            reported_work: latest
                .filter(|_| is_success)
                .map(|attempt| attempt.participation.work()),
        }
    }

    pub(super) fn discrepancies(
        &self,
        worktree: Option<&str>,
        checkout: Option<&Checkout>,
    ) -> Vec<Discrepancy> {
        use DiscrepancyKind::{OutsideWorktree, UneditedFile, UnreportedFile};

        let Some(work) = &self.reported_work else {
            return Vec::new();
        };
        let root = worktree.map(Path::new);
        // A report names a file from the worktree or from a directory within it, or names a directory.
        let names = |reported: &str, file: &Path| {
            let reported =
                PathBuf::from_iter(Path::new(reported.trim_start_matches("./")).components());
            file.ends_with(&reported)
                || root.is_some_and(|root| file.starts_with(root.join(&reported)))
        };
        let is_among = |reported: &[String], file: &str| {
            reported.iter().any(|path| names(path, Path::new(file)))
        };
        let mut edited = Vec::from_iter(work.files());
        edited.retain(|file| !is_among(self.report_path.as_slice(), file));
        let is_inside = |file: &&str| root.is_none_or(|root| Path::new(file).starts_with(root));
        let (inside, mut astray): (Vec<_>, Vec<_>) = edited.into_iter().partition(is_inside);

        let reported = &self.reported_files;
        let mut unreported = inside.clone();
        unreported.retain(|file| !reported.is_empty() && !is_among(reported, file));

        let mut unedited = Vec::new();
        // Once a branch is merged, Git no longer shows what it changed.
        if let Some((checkout, root)) = checkout.filter(|checkout| !checkout.merged).zip(root) {
            unedited.extend(reported.iter().map(String::as_str).filter(|reported| {
                let mut in_git = checkout.changed.iter().map(|file| root.join(file));
                root.join(reported).starts_with(root)
                    && !self
                        .work
                        .files()
                        .any(|file| names(reported, Path::new(file)))
                    && !in_git.any(|file| names(reported, &file))
            }));
        }

        // The scratch directory can hold the worktree itself, and then its neighbours are no scratch.
        let is_scratch = |file: &str| {
            TEMPORARY.iter().any(|place| {
                Path::new(file).starts_with(place)
                    && root.is_none_or(|root| !root.starts_with(place))
            })
        };
        astray.retain(|file| !is_scratch(file) && agents_own_folder(file).is_none());

        let about = |kind, lead: &str, files: Vec<&str>| {
            let text = (!files.is_empty()).then(|| format!("{lead}: {}", list(files, worktree)))?;
            Some(Discrepancy { kind, text })
        };
        let unchanged = "Reported, but neither the transcript nor Git shows a change";
        let found = [
            about(
                UnreportedFile,
                "Edited, and not in the report's list",
                unreported,
            ),
            about(UneditedFile, unchanged, unedited),
            about(OutsideWorktree, "Edited outside the worktree", astray),
            failed_test(work),
            untested(work, &inside, worktree),
        ];
        found.into_iter().flatten().collect()
    }
}

fn last_test(work: &Work) -> Option<&CheckRun> {
    work.checks
        .iter()
        .rfind(|check| check.kind == CheckKind::Test)
}

fn failed_test(work: &Work) -> Option<Discrepancy> {
    let test = last_test(work).filter(|test| test.last_failed == Some(true))?;
    let text = format!("The last test, `{}`, failed", test.command);
    Some(Discrepancy {
        kind: DiscrepancyKind::FailedTest,
        text,
    })
}

fn untested(work: &Work, files: &[&str], worktree: Option<&str>) -> Option<Discrepancy> {
    let is_code = |file: &&&str| {
        file.rsplit_once('.')
            .is_none_or(|(_, extension)| !NOT_CODE.contains(&extension.to_lowercase().as_str()))
    };
    let (edited_at, file) = files
        .iter()
        .filter(is_code)
        .filter_map(|file| Some((*work.edits.get(*file)?.last()?, *file)))
        .max()?;
    let file = list([file], worktree);
    let is_untested = last_test(work).is_none_or(|test| test.last_at < edited_at);
    is_untested.then(|| Discrepancy {
        kind: DiscrepancyKind::Untested,
        text: format!("No test was seen after the last edit of code, to {file}"),
    })
}

/// The first few of some paths, from the worktree on where they are in it.
pub(super) fn list<'a>(files: impl IntoIterator<Item = &'a str>, worktree: Option<&str>) -> String {
    let short = |file: &'a str| {
        worktree
            .and_then(|root| file.strip_prefix(root)?.strip_prefix(['/', '\\']))
            .unwrap_or(file)
    };
    let mut files = files.into_iter().map(short);
    let named = Vec::from_iter(files.by_ref().take(NAMED_FILES)).join(", ");
    match files.count() {
        0 => named,
        more => format!("{named} and {}", count(more, "other file")),
    }
}
