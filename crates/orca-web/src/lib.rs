//! The web pages of orca-viz: a live server, and one run as a self-contained HTML file.

#![allow(dead_code)]

mod config;
mod error;
mod server;

pub use config::Config;
pub use error::Error;
pub use server::{Server, Stopper};

/// An archived run as one HTML file, which opens from disk and makes no request.
///
/// # Errors
/// If the archive does not hold its run.
pub fn export_html(
    archive: &orca_model::Archive,
    options: orca_model::Options,
) -> Result<String, orca_model::Error> {
    let detail = archive.replay(options).run(archive.run_id())?;
    Ok(maud::html! { (maud::DOCTYPE) title { (detail.run.summary.label) } }.0)
}
