//! The plain data that everything else makes, passes on and shows.
//!
//! A [`Snapshot`] has every [`Run`] and [`Session`] at one moment, and their [`Finding`]s. Nothing
//! here knows how any of it was read or worked out, and nothing here imports another module.

mod activity;
mod agent;
mod candidate;
mod command;
mod diagnostic;
mod error;
mod finding;
mod id;
pub(crate) mod lookup;
mod notice;
pub(crate) mod order;
mod period;
mod place;
mod question;
mod run;
mod scope;
mod session;
mod sighting;
mod snapshot;
mod snooze;
mod source;
mod task;
pub(crate) mod time;
mod tone;
mod turn;
mod usage;
mod vocabulary;
mod work;

pub use self::activity::*;
pub use self::agent::*;
pub use self::candidate::*;
pub use self::command::*;
pub use self::diagnostic::*;
pub use self::error::*;
pub use self::finding::*;
pub use self::id::*;
pub use self::notice::*;
pub use self::period::*;
pub use self::place::*;
pub use self::question::*;
pub use self::run::*;
pub use self::scope::*;
pub use self::session::*;
pub(crate) use self::sighting::*;
pub use self::snapshot::*;
pub(crate) use self::snooze::*;
pub use self::source::*;
pub use self::task::*;
pub use self::time::Timestamp;
pub use self::tone::*;
pub use self::turn::*;
pub use self::usage::*;
pub use self::vocabulary::*;
pub use self::work::*;
