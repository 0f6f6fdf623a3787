//! Rebuilding runs from records, and deciding which session served which attempt.
//!
//! Orca stores rows, and no run, agent or conversation. [`facts`] joins one run's rows, and [`run`]
//! makes the public types of them. [`attribution`] ties sessions to the attempts and coordinators
//! in [`participant`], and [`evidence`] carries the result to the rules. Everything here is a pure
//! function of its arguments, so a database, an archive and another machine give the same answers.

mod agent_index;
mod agents;
mod archived_state;
mod attempt_facts;
mod attribution;
mod conversation;
mod evidence;
mod facts;
mod graph;
mod heartbeats;
mod mail;
mod nesting;
mod participant;
mod plan_limits;
mod questions;
mod relations;
mod report;
mod run;
mod run_usage;
mod shared_trouble;
mod tasks;
mod turns;

pub(crate) use self::archived_state::ArchivedState;
pub(crate) use self::attempt_facts::AttemptFacts;
pub(crate) use self::attribution::{Attribution, KnownSession};
pub(crate) use self::evidence::{MachineEvidence, RunEvidence};
pub(crate) use self::facts::{KeptFacts, RunFacts, TaskFacts};
pub(crate) use self::heartbeats::{
    detail_with_new_heartbeats, has_only_gained_heartbeats, has_only_gained_mail,
};
pub(crate) use self::mail::MessageFacts;
pub(crate) use self::participant::{ForeignAgent, Participant, ParticipantId, RunAgents};
pub(crate) use self::plan_limits::plan_limits;
pub(crate) use self::questions::QuestionFacts;
pub(crate) use self::relations::{OrcaInstance, RunRelations};
pub(crate) use self::report::{StoredResult, failure_text, is_workers_report, result_text};
pub(crate) use self::run::{Diagnosis, WAVE_GAP, detail, label, outline, summary};
pub(crate) use self::run_usage::{AgentUsage, RunUsage, UsageEntries, UsageEntry};
pub(crate) use self::shared_trouble::find_shared_trouble;
