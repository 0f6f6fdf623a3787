//! `orca-viz service`.

use std::{env, path};

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use orca_model::{Environment, Platform};
use serde_json::json;

use crate::args::{GlobalArgs, PageArgs};
use crate::errors;
use crate::output::{self, Output};
use crate::service::Service;
use crate::settings::{Origin, Shape};

/// The variables that say how to reach the network. A service does not inherit a shell's.
const NETWORK_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "all_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// Print a systemd unit, a launchd agent or a scheduled task that keeps the page running
///
/// It starts this binary with the flags that are given here, and reads config.toml at each start.
/// Nothing is installed: how to do that is printed on standard error.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The service manager to write for [default: this system's]
    #[arg(long, value_enum)]
    format: Option<Manager>,

    #[command(flatten)]
    _page: PageArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Manager {
    /// A user unit, for Linux
    Systemd,
    /// A launch agent, for macOS
    Launchd,
    /// A PowerShell script that registers a task, for Windows
    TaskScheduler,
}

pub(super) fn run(args: &Args, global: &GlobalArgs, out: &mut Output) -> Result<()> {
    let manager = match (args.format, Platform::current()) {
        (Some(manager), _) => manager,
        (None, Platform::Linux) => Manager::Systemd,
        (None, Platform::MacOs) => Manager::Launchd,
        (None, _) => Manager::TaskScheduler,
    };
    let service = Service {
        command: command_line(global)?,
        variables: variables(),
        home: env::home_dir().unwrap_or_default(),
    };
    let definition = match manager {
        Manager::Systemd => service.systemd(),
        Manager::Launchd => service.launchd(),
        Manager::TaskScheduler => service.task_scheduler(),
    };
    if global.json {
        let body = json!({"path": definition.path, "text": definition.text, "install": definition.install});
        return out.json_without_source(body);
    }
    out.document(&definition.text)?;
    out.note(format_args!(
        "To install it, save it as {} and run:",
        definition.path
    ))?;
    definition.install.iter().copied().for_each(output::command);
    Ok(())
}

fn variables() -> Vec<(&'static str, String)> {
    // The database is passed as a flag, with its path made absolute.
    let names = Environment::VARIABLES
        .iter()
        .chain(NETWORK_VARIABLES)
        .filter(|name| **name != "ORCA_VIZ_DB");
    let set = names
        .filter_map(|&name| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?)));
    let set: Vec<_> = set.collect();
    if set
        .iter()
        .any(|(name, value)| NETWORK_VARIABLES.contains(name) && value.contains('@'))
    {
        output::warning(
            "the proxy's address holds a login, so let only yourself read the saved file",
        );
    }
    set
}

fn command_line(global: &GlobalArgs) -> Result<Vec<String>> {
    let source = &global.source;
    if source.demo || source.archive.is_some() || source.now.is_some() {
        return Err(errors::usage(
            "a service watches live work, so it takes no --demo, --archive or --now",
        ));
    }
    let program = env::current_exe().context("could not find this program's own path")?;
    let here = env::current_dir().context("could not find the current directory")?;
    let mut line = vec![program.display().to_string()];
    line.extend(["--no-open", "--wait-for-db"].map(String::from));
    if let Some(file) = &global.config {
        let file = path::absolute(file).context("could not find --config")?;
        line.push(format!("--config={}", file.display()));
    }
    let scope = [
        ("project", &global.scope.project),
        ("machine", &global.scope.machine),
    ];
    line.extend(
        scope
            .iter()
            .filter_map(|(flag, name)| Some(format!("--{flag}={}", name.as_ref()?))),
    );

    for setting in &global.settings.in_force {
        let (key, name) = (setting.key, setting.key.name);
        let advice = format!("others could read it there, so keep `{name}` in config.toml");
        match &setting.origin {
            Origin::File { .. } | Origin::Default => {}
            Origin::Flag if key.is_secret() => {
                return Err(errors::usage(&format!(
                    "a service takes no --{name}: {advice}"
                )));
            }
            Origin::Variable(variable) if key.is_secret() => {
                output::warning(format_args!(
                    "{variable} is left out of the service: {advice}"
                ));
            }
            _ if setting.shape == Shape::Switch => {
                let flag = format!("--{name}");
                line.extend(Some(flag).filter(|flag| !line.contains(flag)));
            }
            _ => line.extend(
                setting
                    .values
                    .iter()
                    .map(|value| format!("--{name}={}", key.resolve(value, &here))),
            ),
        }
    }
    Ok(line)
}
