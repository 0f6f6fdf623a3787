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
mod discrepancy;
mod entry;
mod error;
mod event;
mod facts;
mod git;
mod history;
mod lookup;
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

pub use self::discrepancy::{Discrepancy, DiscrepancyKind};
pub use self::entry::{Acceptance, Criterion, Entry, EntryState, Verification};
pub use self::error::LedgerError;
pub use self::event::{Action, Attestation, Check, Event};
pub use self::facts::Fact;
pub use self::git::{Checkout, DiffReference, FileCounts, GitState};
pub use self::lookup::Ledger;
pub use self::review::{Place, Review};
pub use self::task::LedgerTask;
pub use self::task_summary::AgentReport;
pub use self::transfer::Imported;
pub use self::watch::ReviewWatcher;
