//! Whether a source can still change.

use serde::{Deserialize, Serialize};

/// Whether the data can still change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Liveness {
    /// The Orca that owns the database is running.
    Running,
    /// Orca is not running, or this is a copy of its database. Agents can outlive it.
    Stopped,
    /// Orca's runtime file is unreadable, or names a process that cannot be seen from here.
    Unknown,
    /// The data comes from an archive.
    Archived,
}

impl Liveness {
    /// The name used in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Unknown => "unknown",
            Self::Archived => "archived",
        }
    }
}
