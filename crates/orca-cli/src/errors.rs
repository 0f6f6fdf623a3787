//! How the program ends: exit codes, and errors as one sentence with the cause and the next step.

use std::fmt::Write as _;
use std::io;

use orca_model::{Error, excerpt};

use crate::output;

/// How many candidates for a mistyped id are listed before the rest are only counted.
const MOST_CANDIDATES: usize = 20;

/// The exit codes, which scripts depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Blocked = 3,
    TimedOut = 124,
}

/// Tells the person what went wrong. Only printing passes up a bare [`io::Error`].
pub(crate) fn report(error: &anyhow::Error) -> Exit {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        return report_usage(usage);
    }
    if is_broken_pipe(error) {
        return Exit::Success;
    }
    let message = match (error.downcast_ref::<io::Error>(), error.downcast_ref()) {
        (Some(error), _) => format!("could not print: {error}"),
        (_, Some(error)) => explain(error),
        _ => with_causes(error),
    };
    output::error(&message);
    Exit::Failure
}

/// Whether the reader has seen enough, as `head` soon has.
pub(crate) fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
}

/// A mistake in the command line that only a command can see.
pub(crate) fn usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).into()
}

fn report_usage(error: &clap::Error) -> Exit {
    if !error.use_stderr() {
        // This is `--help` or `--version`, and there is nowhere to say that printing it failed.
        let _ = error.print();
        return Exit::Success;
    }
    // clap repeats what was typed, which may have been pasted from an agent's output.
    let message = error.to_string();
    let message = message.strip_prefix("error: ").unwrap_or(&message);
    output::error(message.trim_end());
    Exit::Usage
}

/// Joins the model's cause to what a user of this program can do about it.
fn explain(error: &Error) -> String {
    let advice = match error {
        Error::Missing { .. } => "check the path, or run `orca-viz --list-dbs` to find a database",
        Error::Empty { .. } => "try again once Orca has started a run, or check the path",
        Error::NotADatabase { .. } => {
            "give --db Orca's orchestration.db, or open an exported run with --archive"
        }
        Error::NoTaskTable { .. } => "run `orca-viz --list-dbs` to see where Orca keeps its own",
        Error::Corrupt { .. } => {
            "if it is a copy, copy it again together with its -wal file while Orca is closed"
        }
        Error::PermissionDenied { .. } => "run orca-viz as the user who owns it",
        Error::NetworkFilesystem { .. } => {
            "run orca-viz on the machine that runs Orca, or read a local copy"
        }
        Error::Read { .. } | Error::KeptChanging { .. } => "check the path and try again",
        Error::BadArchive { newer: true, .. } => "a newer orca-viz may be able to read it",
        Error::BadArchive { .. } => {
            "give --archive a file that `orca-viz export` wrote, or a database to --db"
        }
        Error::Write { .. } => "what was there is intact, so try another place",
        Error::TooLargeToExport { .. } => {
            "`orca-viz log` and `orca-viz task` still print all of it"
        }
        Error::BadMachineName { .. } => "give it another with NAME= in --db or --remote",
        Error::NothingFound { .. } => {
            return format!(
                "{error}\nName one with --db PATH, or look around with `orca-viz --demo`."
            );
        }
        Error::UnknownId {
            noun,
            typed,
            candidates,
        } => {
            let known = if candidates.is_empty() {
                format!(" no {noun}s yet")
            } else {
                format!(":{}", list(noun, candidates))
            };
            return format!("no {noun} matches \"{typed}\"; there are{known}");
        }
        Error::AmbiguousId {
            noun,
            typed,
            candidates,
        } => {
            let (count, list) = (candidates.len(), list(noun, candidates));
            return format!("\"{typed}\" matches {count} {noun}s; type more of one:{list}");
        }
        _ => return error.to_string(),
    };
    format!("{error}; {advice}")
}

fn list(noun: &str, candidates: &[(String, String)]) -> String {
    let listed = candidates.iter().take(MOST_CANDIDATES);
    let listed: Vec<_> = listed
        .map(|(id, label)| (excerpt(id, 200), excerpt(label, 56)))
        .collect();
    let width = listed.iter().map(|(id, _)| id.len()).max().unwrap_or(0);
    let mut list = String::new();
    for (id, label) in listed {
        let _ = write!(list, "\n  {id:width$}  {label}");
    }
    if let more @ 1.. = candidates.len().saturating_sub(MOST_CANDIDATES) {
        let command = match noun {
            "finding" => "attention".to_owned(),
            _ => format!("{noun}s"),
        };
        let _ = write!(
            list,
            "\n  and {more} more, which `orca-viz {command}` lists"
        );
    }
    list
}

/// The message and its causes, without any that it has already quoted.
fn with_causes(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
