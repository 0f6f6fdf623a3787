//! The web pages of orca-viz: a live server, and one run as a self-contained HTML file.
//!
//! Everything that is shown comes from `orca-model`. This crate decides only how it looks and how
//! it travels:
//!
//! - `address` reads what a URL asks for, and `view` renders that as keyed `fragment`s.
//! - `document` joins the fragments into a page. The page then opens a stream, on which `live`
//!   sends those that change. Following a link opens another stream, so it too costs only what
//!   differs. `http` has the routes, and checks who may use them.
//! - An archived run's document embeds every fragment that it could ask for, and never connects.

mod address;
mod assets;
mod cache;
mod config;
mod document;
mod fragment;
mod http;
mod layout;
mod live;
mod markdown;
mod server;
mod view;

pub use config::Config;
pub use document::export_html;
pub use server::{Error, Server, Stopper, page_url, url_of, with_token};
