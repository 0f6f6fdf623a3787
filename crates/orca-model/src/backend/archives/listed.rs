//! What is kept of an archive that is not open: enough to list it and to find its tasks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::archive::{Archive, ArchiveDocument, Skimmed};
use crate::backend::links::RunLinks;
use crate::backend::search::Query;
use crate::data::order::Order;
use crate::data::{Error, Notice, NoticeKind, RunId, RunParent, Timestamp};
use crate::orca::records::{Feature, Features, Rows, RunRecords};
use crate::reconstruct::{RunAgents, RunRelations};
use crate::system::text::count;

#[derive(Debug)]
pub(super) struct ListedArchive {
    pub(super) id: RunId,
    stored: Stored,
    /// It has every task, attempt and worker, without their long texts.
    pub(super) summary: Arc<RunRecords>,
    pub(super) relations: RunRelations,
    pub(super) features: Arc<Features>,
    pub(super) exported_at: Timestamp,
    pub(super) as_of: Timestamp,
    pub(super) schema_version: Option<i64>,
    pub(super) notices: Vec<Notice>,
}

#[derive(Debug)]
pub(super) enum Stored {
    Memory(Archive),
    File(PathBuf),
}

impl ListedArchive {
    /// Reads and checks the whole file.
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let archive = Archive::read(path)?;
        Ok(Self::of(&archive, Stored::File(path.to_owned())))
    }

    /// Passes over the messages, which is several times faster.
    pub(super) fn skim(path: &Path) -> Result<Self, Error> {
        let skimmed = Skimmed::read(path)?;
        let stored = Stored::File(path.to_owned());
        Ok(Self::new(skimmed.document, skimmed.passed_over, stored))
    }

    pub(super) fn of(archive: &Archive, stored: Stored) -> Self {
        Self {
            notices: archive.notices().to_vec(),
            ..Self::new(archive.document().clone(), 0, stored)
        }
    }

    /// `passed_over` is the number of rows that the document lacks.
    fn new(document: ArchiveDocument, passed_over: usize, stored: Stored) -> Self {
        let (id, as_of) = (document.run_id(), document.as_of());
        let records = RunRecords::of_rows(document.run, document.records);
        let provenance = document.provenance;
        Self {
            id,
            stored,
            summary: Arc::new(summary_of(records, passed_over)),
            relations: document.relations,
            features: Arc::new(Feature::named(&provenance.source.features)),
            exported_at: provenance.exported_at,
            as_of,
            schema_version: provenance.source.schema_version,
            notices: Vec::new(),
        }
    }

    fn has_the_tasks_of(&self, other: &Self) -> bool {
        let (own, tasks) = (&self.summary.rows.tasks, &other.summary.rows.tasks);
        let own: HashSet<_> = own.iter().map(|task| &task.id).collect();
        !tasks.is_empty() && tasks.iter().all(|task| own.contains(&task.id))
    }

    pub(super) fn agents(&self) -> RunAgents {
        let mut agents = RunAgents::of(&self.summary);
        agents.id = self.id.clone();
        agents
    }

    pub(super) fn archive(&self) -> Result<Archive, Error> {
        match &self.stored {
            Stored::Memory(archive) => Ok(archive.clone()),
            Stored::File(path) => Archive::read(path),
        }
    }

    /// Gives `None` if nothing in the archive can match.
    pub(super) fn records_that_may_match(
        &self,
        query: &Query,
    ) -> Result<Option<RunRecords>, Error> {
        match &self.stored {
            Stored::Memory(archive) => Ok(Some(archive.records())),
            Stored::File(path) => {
                let skimmed = Skimmed::read_matching(path, |text| query.may_match(text))?;
                let document = skimmed.map(|skimmed| skimmed.document);
                Ok(document.map(|document| RunRecords::of_rows(document.run, document.records)))
            }
        }
    }
}

fn summary_of(records: RunRecords, passed_over: usize) -> RunRecords {
    let row_count = passed_over
        + records.rows.tasks.len()
        + records.rows.attempts.len()
        + records.rows.workers.len()
        + records.rows.terminals.len()
        + records.rows.saved_outputs.len()
        + records.rows.messages.len();
    let mut rows = Rows {
        coordinators: records.rows.coordinators,
        tasks: records.rows.tasks,
        attempts: records.rows.attempts,
        workers: records.rows.workers,
        remote_workers: records.rows.remote_workers,
        ..Rows::default()
    };
    for task in rows.tasks.iter_mut().map(Arc::make_mut) {
        task.task_title = Some(task.title());
        (task.spec, task.result) = (String::new(), None);
    }
    // An archive does not store this, and nesting needs it.
    for attempt in &mut rows.attempts {
        Arc::make_mut(attempt).run_id = records.head.id.clone();
    }
    let first = rows.attempts.first();
    let starter = first.and_then(|attempt| attempt.creator_dispatch_id.clone());
    RunRecords {
        is_loaded: false,
        row_count: Some(row_count),
        starter: starter.filter(|_| records.head.own_row().is_some()),
        rows,
        ..records
    }
}

/// Of a run that was exported under two names for its machine, keeps the archive that has all of
/// the other. Copies of a database that have gone different ways both stay.
pub(super) fn drop_renamed(runs: &mut BTreeMap<RunId, Arc<ListedArchive>>) {
    let mut namesakes = HashMap::<_, Vec<_>>::default();
    for run in runs.values() {
        namesakes.entry(run.id.local()).or_default().push(run);
    }
    let mut covered = Vec::new();
    for mut archives in namesakes.into_values() {
        archives.order_by(|archive| (archive.summary.row_count, archive.exported_at));
        while let Some(fullest) = archives.pop() {
            let lesser = archives.extract_if(.., |other| fullest.has_the_tasks_of(other));
            covered.extend(lesser.map(|archive| archive.id.clone()));
        }
    }
    for id in covered {
        runs.remove(&id);
    }
}

/// The parent of each nested run. An archive names no other run, so the links are found again from
/// the rows, by the same rules as in a database.
pub(super) fn parents(runs: &BTreeMap<RunId, Arc<ListedArchive>>) -> HashMap<RunId, RunParent> {
    let mut by_machine = HashMap::<_, Vec<&RunRecords>>::default();
    for (id, run) in runs {
        let of_machine = by_machine.entry(id.machine()).or_default();
        of_machine.push(&run.summary);
    }
    let mut parents = HashMap::default();
    for (machine, runs) in by_machine {
        let attempts = runs.iter().flat_map(|run| &run.rows.attempts).cloned();
        let mut links = RunLinks::default();
        links.set_delegating(attempts.collect(), runs.iter().copied());
        for (run, relations) in runs.iter().zip(links.survey(&runs, &Arc::default())) {
            if let Some(parent) = relations.parent {
                parents.insert(run.head.id.on(machine), parent);
            }
        }
    }
    parents
}

/// The notices that hold for every archive, and a warning if some are from a newer orca-viz. The
/// rest are shown with their own runs.
pub(super) fn shared_notices(runs: &BTreeMap<RunId, Arc<ListedArchive>>) -> Vec<Notice> {
    let of_each = || runs.values().map(|run| &run.notices);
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
