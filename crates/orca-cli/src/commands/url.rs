//! `orca-viz url`.

use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use orca_web::{Config, Server};

use crate::args::{GlobalArgs, PageArgs};
use crate::output::{self, Output};
use crate::{directory, token};

/// In orca-viz's own directory. It holds the address of the server that was started last.
const FILE_NAME: &str = "url";

/// Print the page's address with its token
///
/// That is the address of the server that is running or, if none is, the one that the settings give.
/// Whoever has it can read everything that the page shows.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    page: PageArgs,
}

pub(super) fn run(Args { page }: &Args, global: &GlobalArgs, out: &mut Output) -> Result<()> {
    let environment = global.source.environment();
    let is_meant =
        |address: &SocketAddr| [Config::DEFAULT_PORT, address.port()].contains(&page.port);
    let running = environment
        .data_directory()
        .and_then(|directory| running(&directory));
    let url = match running.filter(|(address, _)| is_meant(address)) {
        Some((_, url)) => url,
        None => {
            let token = page.token.clone().or_else(|| token::lasting(&environment));
            let token =
                token.context("no token can be kept; set ORCA_VIZ_HOME to a directory for it")?;
            orca_web::with_token(&orca_web::page_url(page.address()?), &token)
        }
    };
    if global.json {
        return out.json_without_source(serde_json::json!({ "url": url }));
    }
    // A line would have its token masked.
    out.document(&url)
}

/// Leaves a server's address for `orca-viz url`, which cannot know the flags that it was started with.
pub(super) fn remember(directory: &Path, server: &Server) {
    let url = server.url_with_token();
    let saved = directory::create_private(directory).map_err(anyhow::Error::from);
    let saved = saved.and_then(|()| {
        Ok(orca_model::setup::save_file(
            directory.join(FILE_NAME),
            url.as_bytes(),
        )?)
    });
    if let Err(error) = saved {
        output::warning(format_args!(
            "`orca-viz url` will not know this address: {error}"
        ));
    }
}

/// The address that was left, if something still listens there.
fn running(directory: &Path) -> Option<(SocketAddr, String)> {
    let url = fs::read_to_string(directory.join(FILE_NAME)).ok()?;
    let address = url
        .strip_prefix("http://")?
        .split('/')
        .next()?
        .parse()
        .ok()?;
    TcpStream::connect_timeout(&address, Duration::from_secs(1)).ok()?;
    Some((address, url))
}
