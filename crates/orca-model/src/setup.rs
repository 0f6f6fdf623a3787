//! What a whole program needs around a [`Source`](crate::Source), and a reader of one does not.
//!
//! That is: where Orca was looked for and what was found, prices and models, times as a person
//! types them, who is calling, saving a file safely, and serving another machine.

pub use crate::agents::PriceTable;
pub use crate::archive::save_file;
pub use crate::data::{
    Candidate, Diagnostic, DiagnosticState, ModelSettings, Origin, PeriodError, When,
};
pub use crate::engine::Caller;
#[cfg(feature = "remote")]
pub use crate::engine::serve_remote;
pub use crate::orca::discovery::candidates;
pub use crate::store::json_file::StoreError;
pub use crate::system::text::show_secrets;
