//! The flags as they are typed. Conflicts between them end here.

mod filter;
mod rules;
mod source;
pub(crate) mod values;

use clap::builder::styling::{AnsiColor, Style, Styles};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

pub(crate) use self::filter::{FilterArgs, ScopeArgs};
pub(crate) use self::rules::RuleArgs;
pub(crate) use self::source::SourceArgs;
use crate::commands::{Command, ServeArgs};

const STYLES: Styles = Styles::plain()
    .header(Style::new().bold())
    .usage(Style::new().bold())
    .literal(AnsiColor::Cyan.on_default());

const EXAMPLES: &str = "\
Examples:
  orca-viz                 Open the live page in a browser
  orca-viz --demo          Look around without Orca
  orca-viz top             Watch in the terminal
  orca-viz attention       See what is stuck, and how to fix it
  orca-viz export latest   Keep the latest run as a file

Exit codes:
  0    Success
  1    Failure
  2    The command line is wrong
  3    `attention --check` found something blocked
  124  `wait` timed out";

/// See what Orca's agents are doing, and why a run has stopped
///
/// orca-viz reads Orca's orchestration database and never changes it. Without a command it finds
/// the database, serves a live page on this machine and opens it in a browser.
///
/// A RUN is an id, the start of one, or `latest`. A TASK is an id or the start of one. The `run_`
/// or `task_` in front may be left out. Results go to standard output, and everything else to
/// standard error.
#[derive(Debug, Parser)]
#[command(name = "orca-viz", version, styles = STYLES, max_term_width = 100)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,

    /// List every place a database could be, in order of choice, and exit
    ///
    /// Each is shown with whether its Orca is running, its schema version, its last write, and the
    /// reason if it cannot be used.
    #[arg(long)]
    pub(crate) list_dbs: bool,

    #[command(flatten)]
    pub(crate) serve: ServeArgs,

    #[command(flatten)]
    pub(crate) global: GlobalArgs,
}

// The flags that work before or after any command.
#[derive(Debug, Args)]
pub(crate) struct GlobalArgs {
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = None, display_order = 100)]
    pub(crate) json: bool,

    #[command(flatten)]
    pub(crate) source: SourceArgs,

    #[command(flatten)]
    pub(crate) rules: RuleArgs,
}

/// Pairs of flags that exclude each other. clap cannot check a pair that is split by a command.
const CONFLICTS: [(&str, &str); 10] = [
    ("archive", "orca_enrichment"),
    ("archive", "db"),
    ("archive", "demo"),
    ("archive", "list_dbs"),
    ("archive", "poll_interval"),
    ("archive", "watch"),
    ("archive", "notify_command"),
    ("demo", "db"),
    ("demo", "list_dbs"),
    ("demo", "now"),
];

impl Cli {
    pub(crate) fn from_process() -> Result<Self, clap::Error> {
        let mut command = Self::command();
        let matches = command.try_get_matches_from_mut(std::env::args_os())?;
        match conflict(&command, &matches) {
            Some(message) => Err(command.error(ErrorKind::ArgumentConflict, message)),
            None => Self::from_arg_matches(&matches),
        }
    }
}

fn conflict(command: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let typed = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
    let flag = |id: &str| format!("--{}", id.replace('_', "-"));
    if let Some((one, other)) = CONFLICTS.into_iter().find(|(a, b)| typed(a) && typed(b)) {
        return Some(format!("{} cannot be used with {}", flag(one), flag(other)));
    }
    let name = matches.subcommand_name()?;
    if typed("json") && matches!(name, "top" | "completions") {
        return Some(format!("`{name}` has no JSON form; try `status --json`"));
    }
    let own = command.get_arguments().filter(|it| !it.is_global_set());
    let stray = own.map(|it| it.get_id()).find(|id| typed(id.as_str()))?;
    let subcommand = command.find_subcommand(name)?;
    let stray_flag = flag(stray.as_str());
    Some(
        if subcommand.get_arguments().any(|it| it.get_id() == stray) {
            format!("put {stray_flag} after `{name}`")
        } else {
            format!("{stray_flag} cannot be used with `{name}`")
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }
}
