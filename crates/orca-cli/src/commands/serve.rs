//! `orca-viz`, with no command: the live page.

use anyhow::{Result, anyhow};
use orca_model::ledger::Ledger;
use orca_model::present::Text;
use orca_model::{Liveness, json};
use orca_web::{Config, Error, Server};

use crate::args::PageArgs;
use crate::browser::{self, BrowserChoice};
use crate::commands::url;
use crate::context::Context;
use crate::notify::Channels;
use crate::output::{self, Output};
use crate::{prices, print, signals, token};

pub(super) fn run(args: &PageArgs, context: &Context, out: &mut Output) -> Result<()> {
    let channels = Channels::new(&args.notify)?;
    let server = Server::bind(context.source.clone(), config(args, context)?).map_err(explain)?;
    let stopper = server.stopper();
    signals::stop_with(move || stopper.stop());
    let _live = context.watch_live_context();
    let _notifier = channels.start(context, Some(server.url()), output::warning);
    if let Some(directory) = &context.data_directory {
        url::remember(directory, &server);
        if args.update_prices {
            prices::update_daily(directory.clone());
        }
    }

    let is_kept_back = server.needs_token()
        && !context.json
        && context.data_directory.is_some()
        && output::is_log();
    if server.needs_token() && !is_kept_back {
        print_address(&server.url_with_token(), context, out)?;
    } else {
        print_address(&server.url(), context, out)?;
    }
    if is_kept_back {
        output::note("`orca-viz url` prints this address with its token.");
    }
    context.print_notices(&context.snapshot.notices);

    if context
        .snapshot
        .machines()
        .all(|source| !source.remote && source.schema_version.is_none())
        && context.snapshot.source().liveness != Liveness::Archived
        && !context.json
    {
        output::note(
            "Found no Orca database, so only agents are shown. Name one with --db, or look around with `orca-viz --demo`.",
        );
    }

    let address = server.address();
    let mut _redirect = None;
    match BrowserChoice::here() {
        BrowserChoice::Open if !args.no_open => _redirect = browser::open(&server),
        BrowserChoice::OverSsh if address.ip().is_loopback() => output::note(format_args!(
            "Over SSH, connect with `ssh -L {}:{address}` to see it, or run `orca-viz top`.",
            address.port()
        )),
        _ => {}
    }
    if out.is_terminal() {
        output::note("Press Ctrl-C to stop.");
    }
    server.run().map_err(explain)
}

fn config(args: &PageArgs, context: &Context) -> Result<Config> {
    let mut config = Config::default().address(args.address()?);
    if let Some(token) = &args.token {
        config = config.token(token);
    } else if !context.snapshot.source().demo {
        config = token::lasting(&context.environment)
            .into_iter()
            .fold(config, Config::lasting_token);
    }
    if let Ok(ledger) = Ledger::locate(&context.environment) {
        config = config.ledger(ledger);
    }
    let config = args.allow_host.iter().fold(config, Config::allow_host);
    Ok(config
        .scope(context.scope.clone())
        .poll_interval(context.interval))
}

fn print_address(url: &str, context: &Context, out: &mut Output) -> Result<()> {
    if context.json {
        out.json_line(&json::document(&context.snapshot, json::field("url", url)))?;
        return out.flush();
    }
    let mut line = |label, value: Text| out.line(Text::muted(format!("{label:10}")).then(value));
    for source in &context.snapshot.sources {
        let name = print::source_name(&context.snapshot, source);
        let path = source.path.as_ref().map(|path| path.display().to_string());
        match source.liveness {
            _ if source.remote => line("Remote", source.machine.as_deref().into())?,
            Liveness::Archived if name.is_some() => line("History", path.into())?,
            _ if source.path.is_none() => {}
            liveness => {
                let noun = if liveness == Liveness::Archived {
                    "Archive"
                } else {
                    "Database"
                };
                let state = source.banner_with(print::local_time_with_zone);
                line(noun, Text::dotted([name, path.as_deref()]))?;
                line("State", state.unwrap_or(source.label().to_owned()).into())?;
            }
        }
    }
    // A line would have its token masked.
    out.document(&format!("Page      {url}\n"))?;
    out.flush()
}

fn explain(error: Error) -> anyhow::Error {
    let advice = match error {
        Error::PortTaken { .. } => {
            "if that is another orca-viz, use its page, or else choose a port with --port"
        }
        Error::Listen { .. } => {
            "give --host one of this machine's addresses, or try another --port"
        }
        Error::EmptyToken => "give --token a value, or unset ORCA_VIZ_TOKEN",
        Error::InvalidHost { .. } => "give --allow-host a bare name, such as orca.example.org",
        _ => return anyhow!("{error}"),
    };
    anyhow!("{error}; {advice}")
}
