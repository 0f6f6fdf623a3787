//! `orca-viz export`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::{ValueEnum, ValueHint};
use orca_model::present::{Text, Tone};
use orca_model::setup::save_file;
use orca_model::{Archive, RunId, SaveOutcome, json};
use serde::Serialize;

use crate::context::Context;
use crate::errors::{self, Exit};
use crate::output::Output;
use crate::{directory, report};

/// Save a run as an archive, a web page, a summary or a graph
///
/// An export holds one run as it is now, and nothing is recorded afterwards. Orca's credentials
/// and the database's path are left out, but prompts and messages are not: read it before you
/// share it. Files are written atomically, and only you can read them.
///
/// An export over an earlier archive of the run merges the two, and keeps the rows that Orca has
/// since reset or pruned, so `export --all` is safe to run on a timer. It covers every database
/// and remote machine, and exits with 1 if any run could not be saved.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz export latest --out run.json && orca-viz --archive run.json
  orca-viz export --all --out ~/orca-runs
  orca-viz export latest --format markdown --out - | gh pr comment --body-file -")]
pub(super) struct Args {
    /// The run: an id, the start of one, or `latest`
    #[arg(required_unless_present = "all")]
    run: Option<String>,

    /// Write a file for every run into the directory --out, skipping those that have not changed
    #[arg(long, conflicts_with = "run", requires = "out")]
    all: bool,

    /// The file or directory to write to; - is standard output
    ///
    /// The default is a file named after the run, in the current directory.
    #[arg(long, short, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    out: Option<PathBuf>,

    /// What to write [default: json, unless --out ends in .html, .md or .mmd]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// The archive: all the run's evidence, which --archive replays
    Json,
    /// The interactive page, as one file that opens from disk
    Html,
    /// A summary for a pull request
    #[value(alias = "md")]
    Markdown,
    /// The task graph, as a Mermaid flowchart
    Mermaid,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Html => "html",
            Self::Markdown => "md",
            Self::Mermaid => "mmd",
        }
    }

    fn of_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let mut formats = Self::value_variants().iter().copied();
        formats.find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    /// Every format is made from the archive and never from the database, so none can hold what
    /// an archive leaves out.
    fn render(self, archive: &Archive, context: &Context) -> Result<String> {
        let options = context.options.clone();
        Ok(match self {
            Self::Json => archive.as_json().to_owned(),
            Self::Html => orca_web::export_html(archive, options)?,
            Self::Markdown | Self::Mermaid => {
                let replay = archive.replay(options);
                let detail = replay.run(archive.run_id())?;
                if self == Self::Mermaid {
                    report::mermaid(&detail.run)
                } else {
                    report::markdown(&detail, detail.as_of.unwrap_or(replay.snapshot().now()))
                }
            }
        })
    }
}

#[derive(Clone, Copy)]
enum Destination<'a> {
    File(&'a Path),
    Directory(&'a Path),
}

impl<'a> Destination<'a> {
    /// Where to save. There is nowhere if the one run goes to standard output.
    fn of(args: &'a Args) -> Result<Option<Self>> {
        let path = args.out.as_deref().unwrap_or(Path::new("."));
        let ends_in_slash = path.to_string_lossy().ends_with(std::path::is_separator);
        match (path == Path::new("-"), args.all) {
            (true, true) => Err(errors::usage(
                "--all writes a file for each run; give --out a directory",
            )),
            (true, false) => Ok(None),
            _ if args.all || ends_in_slash || path.is_dir() => Ok(Some(Self::Directory(path))),
            _ => Ok(Some(Self::File(path))),
        }
    }
}

#[derive(Serialize)]
struct Export {
    machine: Option<String>,
    run_id: RunId,
    path: String,
    outcome: SaveOutcome,
    reason: Option<String>,
}

impl Export {
    fn refusal(&self) -> Option<String> {
        let reason = self.reason.as_deref().unwrap_or("it holds more");
        let is_refused = self.outcome == SaveOutcome::KeptEarlier;
        is_refused.then(|| format!("did not save {} to {}: {reason}", self.run_id, self.path))
    }
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<Exit> {
    let target = Destination::of(args)?;
    let named = match target {
        Some(Destination::File(path)) => Format::of_file(path),
        _ => None,
    };
    let format = args.format.or(named).unwrap_or(Format::Json);
    context.print_caveats();
    let runs = match &args.run {
        Some(run) => vec![context.find_run(run)?],
        None => Vec::from_iter(context.snapshot.runs.iter().map(|run| run.id.clone())),
    };
    let Some(target) = target else {
        let text = format.render(&context.source.export(&runs[0])?, context)?;
        let printed = if format == Format::Json {
            out.json_text(&text)
        } else {
            out.document(&text)
        };
        return out.finish(printed, Exit::Success);
    };
    if let Destination::Directory(path) = target {
        directory::create_private(path).map_err(|error| {
            let path = path.display();
            anyhow!("could not create {path} ({error}); give --out a directory")
        })?;
    }

    // One run that cannot be saved is no reason to lose the others.
    let mut exit = Exit::Success;
    let mut exports = Vec::new();
    for archive in context.source.export_each(&runs) {
        let saved = archive
            .map_err(Into::into)
            .and_then(|archive| save(&archive, format, target, context));
        match saved {
            Ok(export) => exports.push(export),
            Err(error) => exit = errors::report(&error),
        }
    }
    for refusal in exports.iter().filter_map(Export::refusal) {
        exit = errors::report(&anyhow!("{refusal}; move that file, or give another --out"));
    }
    let missed = context
        .snapshot
        .machines()
        .filter(|source| args.all && !source.reachable);
    let missed = missed.filter_map(|source| source.machine.as_deref());
    for name in missed.filter(|name| context.scope.keeps_machine(Some(name))) {
        exit = errors::report(&anyhow!(
            "did not save the runs on {name}: it cannot be reached"
        ));
    }
    let printed = if context.json {
        context.print_json(json::field("exports", exports), out)
    } else if runs.is_empty() {
        out.note(context.no_runs())
    } else {
        exports
            .iter()
            .try_for_each(|export| out.line(describe(export)))
    };
    out.finish(printed, exit)
}

fn save(
    archive: &Archive,
    format: Format,
    target: Destination<'_>,
    context: &Context,
) -> Result<Export> {
    let (path, outcome, reason) = if format == Format::Json {
        let saved = match target {
            Destination::File(path) => archive.save(path)?,
            Destination::Directory(path) => archive.save_in(path)?,
        };
        // `export latest --out run.json` finds another run's archive there once a new run begins.
        if saved.outcome == SaveOutcome::KeptEarlier
            && matches!(target, Destination::File(_))
            && !context.source.would_lose_rows(&saved.path)
        {
            save_file(&saved.path, archive.as_json().as_bytes())?;
            (saved.path, SaveOutcome::Written, None)
        } else {
            (saved.path, saved.outcome, saved.reason)
        }
    } else {
        let path = match target {
            Destination::File(path) => path.to_owned(),
            Destination::Directory(directory) => {
                directory.join(format!("{}.{}", archive.file_stem(), format.extension()))
            }
        };
        ensure!(
            !context.source.would_lose_rows(&path),
            "{} is an archive, and replacing it would lose rows; give another --out",
            path.display()
        );
        let outcome = save_text(&path, &format.render(archive, context)?)?;
        (path, outcome, None)
    };
    Ok(Export {
        machine: archive.run_id().machine().map(str::to_owned),
        run_id: archive.run_id().clone(),
        path: path.display().to_string(),
        outcome,
        reason,
    })
}

fn save_text(path: &Path, text: &str) -> Result<SaveOutcome> {
    let same_size =
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == text.len() as u64);
    if same_size && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(SaveOutcome::Unchanged);
    }
    save_file(path, text.as_bytes())?;
    Ok(SaveOutcome::Written)
}

fn describe(export: &Export) -> Text {
    let (tone, word) = match export.outcome {
        SaveOutcome::Written => (Tone::Good, "written"),
        SaveOutcome::KeptEarlier => (Tone::Warning, "kept"),
        _ => (Tone::Muted, "unchanged"),
    };
    let word = Text::words(format!("{word:11}")).toned(tone);
    word.then(export.path.as_str())
}
