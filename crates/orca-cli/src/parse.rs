//! Reading the command line. Conflicts between flags end here.

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::commands::Cli;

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

pub(crate) fn command_line() -> Result<Cli, clap::Error> {
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(std::env::args_os())?;
    match conflict(&command, &matches) {
        Some(message) => Err(command.error(ErrorKind::ArgumentConflict, message)),
        None => Cli::from_arg_matches(&matches),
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
