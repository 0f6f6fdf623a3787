//! What a backend tells the engine.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::data::{Notice, Platform, RunId, SourceInfo, Timestamp};
use crate::orca::records::{Features, RunRecords};
use crate::reconstruct::{MachineEvidence, OrcaInstance, RunRelations};

/// What has changed in a backend. The default is that nothing has.
#[derive(Debug, Default)]
pub(crate) struct Delta {
    pub(crate) status: Option<Status>,
    /// The runs that are new or different.
    pub(crate) runs: Vec<RunInput>,
    pub(crate) removed: Vec<RunId>,
    pub(crate) evidence: Option<Arc<MachineEvidence>>,
}

impl Delta {
    pub(crate) fn is_empty(&self) -> bool {
        self.status.is_none()
            && self.runs.is_empty()
            && self.removed.is_empty()
            && self.evidence.is_none()
    }
}

/// How a backend is as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) info: SourceInfo,
    pub(crate) notices: Vec<Notice>,
    /// What commands for its agents have to know of its Orca.
    pub(crate) orca: Arc<OrcaInstance>,
    /// Whose shell its commands are written for, if not this machine's.
    pub(crate) platform: Option<Platform>,
}

impl Status {
    /// That of a backend whose Orca is not known.
    pub(super) fn new(info: SourceInfo, notices: Vec<Notice>) -> Self {
        Self {
            info,
            notices,
            orca: Arc::default(),
            platform: None,
        }
    }
}

/// Everything that a run is judged from, apart from evidence and the time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunInput {
    /// Orca's id. One from an archive also has the machine that it was exported from.
    pub(crate) id: RunId,
    pub(crate) records: Arc<RunRecords>,
    pub(crate) relations: RunRelations,
    pub(crate) features: Arc<Features>,
    pub(crate) archive: Option<Arc<ArchiveFacts>>,
}

/// What there is to know of a run that comes from an archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ArchiveFacts {
    /// Nothing is known of the run after this time.
    pub(crate) as_of: Timestamp,
    /// Whether it is listed among runs of other times.
    pub(crate) is_one_of_many: bool,
    /// Whether it was so long ago that the run must not be listed as if it were going on.
    pub(crate) is_past: bool,
    /// What is said of this archive alone.
    pub(crate) notices: Vec<Notice>,
}

/// What a backend has reported so far, against which the next delta is made.
#[derive(Debug, Default)]
pub(super) struct Reported {
    status: Option<Status>,
    runs: HashMap<RunId, RunInput>,
}

impl Reported {
    pub(super) fn run(&self, id: &RunId) -> Option<&RunInput> {
        self.runs.get(id)
    }

    pub(super) fn set_status(&mut self, status: Status, delta: &mut Delta) {
        if self.status.as_ref() != Some(&status) {
            delta.status = Some(self.status.insert(status).clone());
        }
    }

    pub(super) fn set_runs(&mut self, runs: impl Iterator<Item = RunInput>, delta: &mut Delta) {
        let mut ids = Vec::with_capacity(self.runs.len());
        for run in runs {
            ids.push(run.id.clone());
            if self.runs.get(&run.id) != Some(&run) {
                delta.runs.push(run.clone());
                self.runs.insert(run.id.clone(), run);
            }
        }
        if ids.len() != self.runs.len() {
            let ids = HashSet::from_iter(ids);
            let gone = self.runs.extract_if(|id, _| !ids.contains(id));
            delta.removed.extend(gone.map(|(id, _)| id));
        }
    }
}
