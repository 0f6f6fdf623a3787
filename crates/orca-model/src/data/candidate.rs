//! A place where Orca's database was looked for.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};

use super::Liveness;

/// A place where Orca's database could be, and what was found there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The database file; canonical if it exists.
    #[serde(serialize_with = "serialize_lossily")]
    pub path: PathBuf,
    /// Why this place was looked in.
    pub origin: Origin,
    /// Whether [`discover`](crate::discover) returns this one.
    pub chosen: bool,
    /// Whether there is a file at all.
    pub exists: bool,
    /// Whether its Orca is running. Absent if there is no file.
    pub liveness: Option<Liveness>,
    /// The schema version that the file claims.
    pub schema_version: Option<i64>,
    /// When it was last written.
    pub last_write: Option<DateTime<Utc>>,
    /// Why it cannot be used, if it cannot.
    pub refused: Option<String>,
}

/// Why a place was looked in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// It was given to [`Environment::with_database`](crate::Environment::with_database).
    Argument,
    /// `ORCA_VIZ_DB` names it.
    Variable,
    /// `ORCA_USER_DATA_PATH` names it, as it does in Orca's own terminals.
    OrcaTerminal,
    /// The installed app and `orca serve` keep their data there.
    App,
    /// A development build keeps its data there.
    DevBuild,
    /// `orcad`, the runtime without a window, keeps its data there.
    Daemon,
    /// The community Flatpak keeps its data there.
    Flatpak,
}

impl Origin {
    /// A word or two for a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Argument => "--db",
            Self::Variable => "ORCA_VIZ_DB",
            Self::OrcaTerminal => "ORCA_USER_DATA_PATH",
            Self::App => "app",
            Self::DevBuild => "dev build",
            Self::Daemon => "orcad",
            Self::Flatpak => "Flatpak",
        }
    }

    /// Whether the user chose the place, so that no other may stand in for it.
    pub(crate) fn is_named(self) -> bool {
        matches!(self, Self::Argument | Self::Variable)
    }

    /// Lower ranks win outright. Within a rank, the databases themselves decide.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::Argument => 0,
            Self::Variable => 1,
            Self::OrcaTerminal => 2,
            Self::App | Self::DevBuild | Self::Daemon | Self::Flatpak => 3,
        }
    }
}

/// JSON cannot hold a path that is not Unicode, and serde would fail the whole document for it.
pub(crate) fn serialize_lossily<S: Serializer>(
    path: &Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
