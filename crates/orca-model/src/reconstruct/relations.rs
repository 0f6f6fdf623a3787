//! What a run cannot tell from its own rows: how it stands to other runs and to live agents.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::{AttemptId, RunParent, TaskId, TaskStatus, Timestamp};
use crate::reconstruct::{RunEvidence, RunUsage};

/// The little that a run needs to know of other runs. It names none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct RunRelations {
    /// The status of each dependency that is in another run.
    pub(crate) outside_tasks: BTreeMap<TaskId, TaskStatus>,
    /// For each active attempt that coordinates a Run, the last activity in that Run.
    pub(crate) delegated: BTreeMap<AttemptId, Timestamp>,
    #[serde(skip)]
    pub(crate) parent: Option<RunParent>,
    /// The label of the Run that this one's last coordinator has moved on to.
    #[serde(skip)]
    pub(crate) coordinator_moved_to: Option<String>,
    /// When Orca last started and found terminals gone, in any run.
    #[serde(skip)]
    pub(crate) terminals_lost_at: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) orca: Arc<OrcaInstance>,
    #[serde(skip)]
    pub(crate) evidence: Arc<RunEvidence>,
    /// What its agents had used when it was exported. Only an archive has it.
    #[serde(skip_serializing_if = "RunUsage::is_empty")]
    pub(crate) usage: Arc<RunUsage>,
}

/// The Orca that owns a database.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct OrcaInstance {
    /// What its command line is called, if that differs from the platform's usual name.
    pub(crate) program: Option<String>,
    /// Its data directory, if its command line would not find it unasked.
    pub(crate) data_directory: Option<String>,
    /// Whether it died, or quit while it was watched. A copy of its database shows neither.
    pub(crate) is_down: bool,
    /// Whether its runs are from an archive that did not keep what agents were doing.
    pub(crate) lacks_states: bool,
    /// Whether its database shows that mail has been deleted.
    pub(crate) has_lost_mail: bool,
    /// The name of its machine, if that is reached over SSH.
    pub(crate) machine: Option<String>,
    /// Whether its runs are archives that are shown beside a live source, and so need nobody.
    pub(crate) is_history: bool,
}
