//! What travels between two orca-viz over SSH. `docs/machines.md` describes it.
//!
//! This is a released interface: a field may be added if it has a default, and anything else needs
//! a new version.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::backend::search::Search;
use crate::backend::{Interest, RunInput, SessionQuery, SessionRequest, Status, UsageRequest};
use crate::data::{
    AttemptId, Liveness, Notice, NoticeKind, Platform, RunId, RunParent, SourceInfo, TaskStatus,
    Timestamp,
};
use crate::orca::records::{Feature, RowsPatch, RunHead, RunRecords, RunTimes};
use crate::reconstruct::{OrcaInstance, RunRelations};

/// The far side's first line is this word, the versions that it speaks, and its own version.
pub(super) const GREETING: &str = "orca-viz-remote";
pub(super) const VERSION: u32 = 1;

/// A little more than the largest archive.
pub(super) const MAX_LINE_BYTES: u64 = 320 << 20;

/// A longer line gets its room at once. Growing it in steps leaves the memory of each step with the
/// process, whereas a block this large goes back to the system, and costs only what is used of it.
const SHORT_LINE_BYTES: u64 = 64 << 10;
const LONG_LINE_ROOM: usize = 64 << 20;

/// A line from the viewer.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    /// The first, and again whenever the interest changes.
    Follow {
        version: u32,
        #[serde(rename = "demand")]
        interest: Interest,
    },
    Ask {
        id: u64,
        question: RemoteCall,
    },
}

impl Request {
    pub(super) fn follow(interest: &Interest) -> Self {
        let (version, interest) = (VERSION, interest.clone());
        Self::Follow { version, interest }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RemoteCall {
    Load(Vec<RunId>),
    Export(Vec<RunId>),
    SavedOutput(RunId, AttemptId),
    TaskTitles,
    Search(Search),
    Usage(UsageRequest),
    Sessions(SessionQuery),
    Session(SessionRequest),
    /// Only a viewer that knows no sessions asks this.
    Steps(Value, usize),
    CountUsage,
}

/// A line from the far side.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Frame {
    /// The time there. It is sent every few seconds, so that silence means a dead link.
    Clock(Timestamp),
    Update(Box<Update>),
    Answer(u64, Result<Box<RawValue>, String>),
}

/// A delta. The first on a connection has every run.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Update {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<FarStatus>,
    pub(super) runs: Vec<RunPatch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) removed: Vec<RunId>,
    /// A JSON merge patch of what is known of the agents. A far side that never sends one is too old
    /// to be asked about them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sessions: Option<Value>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FarStatus {
    path: Option<String>,
    schema_version: Option<i64>,
    liveness: Liveness,
    as_of: Option<Timestamp>,
    agents_as_of: Option<Timestamp>,
    program: Option<String>,
    data_directory: Option<String>,
    platform: Platform,
    notices: Vec<(NoticeKind, String)>,
}

impl FarStatus {
    pub(super) fn of(status: Status, platform: Platform) -> Self {
        let (info, orca, notices) = (status.info, status.orca, status.notices.into_iter());
        Self {
            path: info.path.map(|path| path.to_string_lossy().into_owned()),
            schema_version: info.schema_version,
            liveness: info.liveness,
            as_of: info.as_of,
            agents_as_of: info.agents_as_of,
            program: orca.program.clone(),
            data_directory: orca.data_directory.clone(),
            platform,
            notices: notices.map(|notice| (notice.kind, notice.text)).collect(),
        }
    }

    pub(super) fn into_status(self, machine: &str) -> Status {
        let liveness = match self.liveness {
            Liveness::Archived => Liveness::Unknown,
            liveness => liveness,
        };
        let notice = |(kind, text)| Notice { kind, text };
        Status {
            info: SourceInfo {
                schema_version: self.schema_version,
                as_of: self.as_of,
                agents_as_of: self.agents_as_of,
                ..SourceInfo::new(self.path.map(Into::into), liveness)
            },
            notices: self.notices.into_iter().map(notice).collect(),
            orca: Arc::new(OrcaInstance {
                program: self.program,
                data_directory: self.data_directory,
                machine: Some(machine.to_owned()),
                ..OrcaInstance::default()
            }),
            platform: Some(self.platform),
        }
    }
}

/// What turns one state of a run into the next. A new run is patched from nothing.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RunPatch {
    pub(super) id: RunId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    setting: Option<RunSetting>,
    is_loaded: bool,
    times: RunTimes,
    status_counts: BTreeMap<TaskStatus, usize>,
    row_count: Option<usize>,
    rows: RowsPatch,
}

/// The part of a run that most commits leave as it is.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct RunSetting {
    head: RunHead,
    /// These are as an archive has them. The rest is what an archive leaves out.
    #[serde(rename = "surroundings")]
    relations: RunRelations,
    features: Vec<String>,
    parent: Option<RunParent>,
    coordinator_moved_to: Option<String>,
    terminals_lost_at: Option<Timestamp>,
    program: Option<String>,
    data_directory: Option<String>,
    is_orca_down: bool,
    #[serde(default)]
    has_lost_mail: bool,
}

impl RunSetting {
    fn of(run: &RunInput) -> Self {
        let (relations, orca) = (&run.relations, &run.relations.orca);
        Self {
            head: run.records.head.clone(),
            relations: relations.clone(),
            features: Feature::names_of(&run.features),
            parent: relations.parent.clone(),
            coordinator_moved_to: relations.coordinator_moved_to.clone(),
            terminals_lost_at: relations.terminals_lost_at,
            program: orca.program.clone(),
            data_directory: orca.data_directory.clone(),
            is_orca_down: orca.is_down,
            has_lost_mail: orca.has_lost_mail,
        }
    }

    fn into_run(self, id: RunId, machine: &str) -> RunInput {
        let orca = OrcaInstance {
            program: self.program,
            data_directory: self.data_directory,
            is_down: self.is_orca_down,
            has_lost_mail: self.has_lost_mail,
            machine: Some(machine.to_owned()),
            ..OrcaInstance::default()
        };
        RunInput {
            records: Arc::new(RunRecords {
                head: RunHead {
                    id: id.clone(),
                    ..self.head
                },
                ..RunRecords::default()
            }),
            id,
            features: Arc::new(Feature::named(&self.features)),
            relations: RunRelations {
                parent: self.parent,
                coordinator_moved_to: self.coordinator_moved_to,
                terminals_lost_at: self.terminals_lost_at,
                orca: Arc::new(orca),
                ..self.relations
            },
            archive: None,
        }
    }
}

impl RunPatch {
    pub(super) fn between(earlier: Option<&RunInput>, run: &RunInput) -> Self {
        let (records, setting) = (&run.records, RunSetting::of(run));
        let nothing = Arc::default();
        let earlier_records = earlier.map_or(&nothing, |earlier| &earlier.records);
        Self {
            id: run.id.clone(),
            is_loaded: records.is_loaded,
            times: records.times,
            status_counts: records.status_counts.clone(),
            row_count: records.row_count,
            rows: records.rows.patch_from(&earlier_records.rows),
            setting: Some(setting)
                .filter(|setting| earlier.map(RunSetting::of).as_ref() != Some(setting)),
        }
    }

    /// Gives `None` if the patch was not made from this run.
    pub(super) fn apply(self, earlier: Option<&RunInput>, machine: &str) -> Option<RunInput> {
        let rows = earlier
            .map(|earlier| earlier.records.rows.clone())
            .unwrap_or_default();
        let run = match self.setting {
            Some(setting) => setting.into_run(self.id, machine),
            None => earlier?.clone(),
        };
        // The counts are added up, which must not overflow.
        let counts = self.status_counts.into_iter();
        let records = RunRecords {
            head: run.records.head.clone(),
            is_loaded: self.is_loaded,
            rows: rows.patched(self.rows)?,
            times: self.times,
            status_counts: counts
                .map(|(status, count)| (status, count.min(1 << 30)))
                .collect(),
            starter: None,
            row_count: self.row_count,
        };
        Some(RunInput {
            records: Arc::new(records),
            ..run
        })
    }
}

/// The next line without its end, or `None` if the input ends first.
pub(super) fn read_line(input: &mut impl BufRead, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let mut input = input.take(limit);
    input
        .by_ref()
        .take(SHORT_LINE_BYTES)
        .read_until(b'\n', &mut line)?;
    if line.len() as u64 == SHORT_LINE_BYTES && !line.ends_with(b"\n") {
        line.reserve(LONG_LINE_ROOM);
        input.read_until(b'\n', &mut line)?;
    }
    match line.pop() {
        Some(b'\n') => Ok(Some(line)),
        _ if line.len() as u64 + 1 < limit => Ok(None),
        _ => Err(io::Error::other(format!(
            "a line is longer than the limit of {limit} bytes"
        ))),
    }
}

/// The JSON merge patch (RFC 7386) that turns one value into another, unless they are equal.
pub(super) fn merge_patch(earlier: &Value, later: &Value) -> Option<Value> {
    let (Value::Object(earlier), Value::Object(later)) = (earlier, later) else {
        return (earlier != later).then(|| later.clone());
    };
    let mut patch = serde_json::Map::new();
    for key in earlier.keys().filter(|key| !later.contains_key(*key)) {
        patch.insert(key.clone(), Value::Null);
    }
    for (key, value) in later {
        if let Some(change) = merge_patch(earlier.get(key).unwrap_or(&Value::Null), value) {
            patch.insert(key.clone(), change);
        }
    }
    (!patch.is_empty()).then_some(Value::Object(patch))
}

pub(super) fn apply_merge_patch(value: &mut Value, patch: Value) {
    match (value, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            for (key, patch) in patch {
                match patch {
                    Value::Null => drop(fields.remove(&key)),
                    patch => apply_merge_patch(fields.entry(key).or_insert(Value::Null), patch),
                }
            }
        }
        (value, patch) => *value = patch,
    }
}
