//! orca-model.

mod access;
mod discovery;
mod error;
mod liveness;
mod platform;

pub use discovery::{Candidate, Environment, Origin, candidates, discover};
pub use error::Error;
pub use liveness::Liveness;
pub use platform::Platform;
