//! This side's copy of what another machine holds.

use std::sync::Arc;

use foldhash::HashMap;

use serde_json::Value;

use super::protocol::{Update, apply_merge_patch};
use super::ssh::LinkFailure;
use crate::backend::{RunInput, Status};
use crate::data::RunId;
use crate::reconstruct::MachineEvidence;

/// A hundred times a long history.
const MAX_RUNS: usize = 100_000;

/// How much a machine may send as updates before it has to connect again and start afresh.
const MAX_MIB: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Mirror {
    pub(super) status: Option<Status>,
    pub(super) runs: HashMap<RunId, RunInput>,
    pub(super) evidence: Arc<MachineEvidence>,
    evidence_json: Value,
    received_bytes: usize,
}

impl Mirror {
    pub(super) fn apply(
        &mut self,
        update: Update,
        bytes: usize,
        machine: &str,
    ) -> Result<(), LinkFailure> {
        let refuse = |fault: String| Err(LinkFailure::Invalid(fault));
        self.received_bytes += bytes;
        if self.received_bytes > MAX_MIB << 20 {
            return refuse(format!("it is more than the limit of {MAX_MIB} MiB"));
        }
        for id in &update.removed {
            self.runs.remove(id);
        }
        for patch in update.runs {
            let earlier = self.runs.get(&patch.id);
            let Some(run) = patch.apply(earlier, machine) else {
                return refuse("a change does not fit its run".to_owned());
            };
            self.runs.insert(run.id.clone(), run);
            if self.runs.len() > MAX_RUNS {
                return refuse(format!("it has more than the limit of {MAX_RUNS} runs"));
            }
        }
        if let Some(patch) = update.sessions {
            apply_merge_patch(&mut self.evidence_json, patch);
            match serde_json::from_str::<MachineEvidence>(&self.evidence_json.to_string()) {
                Ok(evidence) => self.evidence = Arc::new(evidence.linked()),
                Err(error) => return refuse(error.to_string()),
            }
        }
        if let Some(status) = update.status {
            self.status = Some(status.into_status(machine));
        }
        Ok(())
    }

    /// Whether the far side is too old to say anything of agents' sessions.
    pub(super) fn lacks_sessions(&self) -> bool {
        self.status.is_some() && self.evidence_json.is_null()
    }
}
