//! Orca's enumerations. Each is open: a value from a newer Orca keeps its raw name.

use std::fmt;

#[cfg(feature = "schema")]
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! open_enums {
    ($(
        $(#[$doc:meta])*
        $vis:vis enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $raw:literal,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// A value that this version does not know, as Orca wrote it.
            Other(Box<str>),
        }

        impl $name {
            /// The value as Orca spells it.
            $vis fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $raw,)*
                    Self::Other(raw) => raw,
                }
            }
        }

        impl From<&str> for $name {
            fn from(raw: &str) -> Self {
                match raw {
                    $($raw => Self::$variant,)*
                    _ => Self::Other(raw.into()),
                }
            }
        }

        /// What a missing or unreadable cell becomes.
        impl Default for $name {
            fn default() -> Self {
                Self::Other("unknown".into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(|raw| raw.as_str().into())
            }
        }

        #[cfg(feature = "schema")]
        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "examples": [$($raw),*] })
            }
        }
    )*};
}

open_enums! {
    /// Where a task stands. The order of the variants is the order of a progress bar.
    pub enum TaskStatus {
        /// Reported as done, or marked so by hand.
        Completed = "completed",
        /// Failed. This is not final: a retry reopens the task.
        Failed = "failed",
        /// Held by a gate, a stop, an unconfirmed start or by hand.
        Blocked = "blocked",
        /// Given to a worker.
        Dispatched = "dispatched",
        /// Free to start, once the coordinator dispatches it.
        Ready = "ready",
        /// Waiting for its dependencies.
        Pending = "pending",
    }

    /// Where one attempt at a task stands.
    pub enum AttemptStatus {
        /// The worker is being started.
        Pending = "pending",
        /// The worker has the task.
        Dispatched = "dispatched",
        /// Ended without failing. A gate also ends an attempt this way.
        Completed = "completed",
        /// Failed, crashed, or was stopped or abandoned.
        Failed = "failed",
        /// The third counted failure, after which Orca fails the task.
        CircuitBroken = "circuit_broken",
    }

    /// The state of a worker that Orca started and supervises.
    pub enum WorkerState {
        /// Its worktree, terminal or agent is being prepared.
        Starting = "starting",
        /// It has the task and is working.
        Ready = "ready",
        /// Orca could not tell whether it started.
        StartUnknown = "start_unknown",
        /// It reported failure, crashed or could not start.
        Failed = "failed",
        /// It reported success.
        Succeeded = "succeeded",
        /// It was asked to stop.
        Stopping = "stopping",
        /// Orca could not tell whether it stopped.
        StopUnknown = "stop_unknown",
        /// It was stopped.
        Stopped = "stopped",
        /// It was written off. Its process may still run.
        Abandoned = "abandoned",
    }

    /// The type that a sender gave a message.
    pub enum MessageType {
        /// Ordinary mail, including replies.
        Status = "status",
        /// Mail about a dispatch. Dispatching itself sends none.
        Dispatch = "dispatch",
        /// A worker's final report.
        WorkerDone = "worker_done",
        /// A branch is ready to merge.
        MergeReady = "merge_ready",
        /// A worker, or Orca in its name, asks for help.
        Escalation = "escalation",
        /// Work is passed on.
        Handoff = "handoff",
        /// A question, from before Orca had Runs.
        DecisionGate = "decision_gate",
        /// A sign of life.
        Heartbeat = "heartbeat",
        /// A question.
        Question = "question",
    }

    /// How urgent the sender thought a message.
    pub enum Priority {
        /// The default.
        Normal = "normal",
        /// Also what Orca gives to its own notices.
        High = "high",
        /// The highest.
        Urgent = "urgent",
    }

    /// What a worker says of its own work.
    pub enum Outcome {
        /// It did the task.
        Succeeded = "succeeded",
        /// It could not.
        Failed = "failed",
    }

    pub(crate) enum ThreadStatus {
        Pending = "pending",
        Answered = "answered",
        Closed = "closed",
    }

    pub(crate) enum GateStatus {
        Pending = "pending",
        Resolved = "resolved",
        Timeout = "timeout",
    }

    pub(crate) enum DeliveryStatus {
        Outstanding = "outstanding",
        Acknowledged = "acknowledged",
        Fenced = "fenced",
    }

    pub(crate) enum Contract {
        Current = "current_delivery",
        LegacyDirect = "legacy_direct",
        AuditOnly = "audit_only",
    }

    pub(crate) enum Presence {
        Working = "working",
        Resting = "resting",
        Prompt = "prompt",
        Gone = "gone",
    }
}

impl TaskStatus {
    /// Whether the task has ended, as `completed` or `failed`.
    pub fn is_finished(&self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }

    /// The word that every screen uses for the status.
    pub fn label(&self) -> &str {
        match self {
            Self::Completed => "done",
            other => other.as_str(),
        }
    }
}

impl AttemptStatus {
    /// Whether Orca still expects something of the attempt.
    pub fn is_active(&self) -> bool {
        matches!(self, Self::Pending | Self::Dispatched)
    }

    /// Whether the attempt ended badly.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed | Self::CircuitBroken)
    }
}

impl MessageType {
    pub(crate) fn is_question(&self) -> bool {
        matches!(self, Self::Question | Self::DecisionGate)
    }
}
