//! Setting a finding aside, for a time or until it changes.
//!
//! A snoozed finding is still listed, but [needs no person](crate::Finding::needs_person). Every
//! source that was opened with the same [`Snoozes`] sees a snooze, in whichever process it is made.
//!
//! ```no_run
//! use std::time::Duration;
//! use orca_model::snooze::Snoozes;
//! use orca_model::{Environment, Options, Source, discover};
//!
//! let environment = Environment::current();
//! let options = Options::default().snoozes(Snoozes::locate(&environment)?);
//! let source = Source::open_with(discover(&environment)?, options)?;
//! if let Some(need) = source.snapshot().needs().first() {
//!     source.snooze(need.id(), Some(Duration::from_secs(3600)))?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entry;
mod error;
mod snoozer;
mod store;

pub use self::error::SnoozeError;
pub(crate) use self::snoozer::Snoozer;
pub use self::store::Snoozes;
