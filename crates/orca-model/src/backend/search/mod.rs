//! Looking for text in every run.
//!
//! A search finds what a person reads on a screen, which is not quite what Orca stores. Each cell
//! first meets a fast [`prefilter`]. The few rows that pass are decoded, and their texts are
//! [folded](crate::system::text::fold) and compared, both as written and as [rendered](crate::system::text::rendered).

mod database;
mod hits;
mod prefilter;
mod query;
mod request;
mod results;

pub(crate) use self::database::{RunLookup, SearchedTable, check_tasks, in_rows, prepare};
pub(crate) use self::hits::Hits;
pub(crate) use self::query::Query;
pub use self::request::Search;
pub use self::results::{SearchField, SearchHit, SearchResults};
