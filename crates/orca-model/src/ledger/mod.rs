//! Whether work is really done: the agent's word beside what Git shows and what people checked.
//!
//! A [`Review`] has an [`Entry`] for each task of a run. Making one reads Git and the ledger and
//! changes neither. The ledger is a file of orca-viz's own, written only through a [`LedgerTask`]
//! or by an import.
//!
//! ```no_run
//! use orca_model::ledger::Ledger;
//! use orca_model::{Environment, Source, discover};
//!
//! let environment = Environment::current();
//! let source = Source::open(discover(&environment)?)?;
//! let review = Ledger::locate(&environment)?.review_run(Some(&source), "latest")?;
//! for entry in &review.entries {
//!     println!("{}: {} {:?}", entry.title, entry.state.label(), entry.missing);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assessment;
mod entry;
mod error;
mod event;
mod facts;
mod git;
mod history;
mod lookup;
mod masking;
mod recorded_task;
mod repositories;
mod review;
mod reviewer;
mod store;
mod task;
mod task_summary;
mod transfer;
mod watch;
mod worktrees;

use std::path::{Path, PathBuf};

use chrono::{SubsecRound, Utc};

pub use self::entry::{Acceptance, Criterion, Entry, EntryState, Tone, Verification};
pub use self::error::LedgerError;
pub use self::event::{Action, Attestation, Check, Event};
pub use self::facts::Fact;
pub use self::git::{Checkout, DiffReference, FileCounts, GitState};
pub use self::review::{Place, Review};
pub use self::task::LedgerTask;
pub use self::task_summary::AgentReport;
pub use self::transfer::Imported;
pub use self::watch::ReviewWatcher;
use crate::{Environment, Timestamp};

/// Where a ledger is, or will be once something is recorded. Making one touches no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ledger {
    path: PathBuf,
}

impl Ledger {
    /// The user's ledger: in `ORCA_VIZ_HOME`, or else in the platform's data directory.
    ///
    /// # Errors
    /// [`LedgerError::NoDirectory`] if the environment names neither.
    pub fn locate(environment: &Environment) -> Result<Self, LedgerError> {
        environment
            .data_directory()
            .map(Self::in_directory)
            .ok_or(LedgerError::NoDirectory)
    }

    /// The ledger in this directory.
    pub fn in_directory(directory: impl AsRef<Path>) -> Self {
        let path = directory.as_ref().join("ledger.json");
        Self { path }
    }

    /// The ledger's file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// The ledger always goes by the clock: a check is run now, whatever time a source is judged at.
fn now() -> Timestamp {
    Utc::now().trunc_subsecs(3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_its_data_directory() {
        use crate::Platform::{Linux, MacOs, Windows};

        for (platform, variable, expected) in [
            (Linux, "UNRELATED", "/kim/.local/share/orca-viz"),
            (Linux, "XDG_DATA_HOME", "/set/orca-viz"),
            (
                MacOs,
                "XDG_DATA_HOME",
                "/kim/Library/Application Support/orca-viz",
            ),
            (Windows, "UNRELATED", "/kim/AppData/Local/orca-viz"),
            (Windows, "LOCALAPPDATA", "/set/orca-viz"),
            (MacOs, "ORCA_VIZ_HOME", "/set"),
        ] {
            let environment = Environment::new(platform).with_home("/kim");
            let ledger = Ledger::locate(&environment.with_variable(variable, "/set")).unwrap();
            assert_eq!(ledger, Ledger::in_directory(expected));
        }
        let homeless = Ledger::locate(&Environment::new(Linux));
        assert!(matches!(homeless, Err(LedgerError::NoDirectory)));
    }
}
