//! `orca-viz ledger export` and `import`. Neither needs Orca.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueHint;
use orca_model::setup::save_file;
use serde_json::json;

use super::context::LedgerContext;
use crate::output::Output;

/// Write the whole ledger as JSON, to keep or to import elsewhere
#[derive(Debug, clap::Args)]
pub(super) struct ExportArgs {
    /// The file to write; - is standard output
    #[arg(long, short, value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
    out: PathBuf,
}

/// Take in an exported ledger
///
/// Importing the same state twice changes nothing. If the file and this ledger each have events
/// for a task that the other lacks, nothing at all is imported.
#[derive(Debug, clap::Args)]
pub(super) struct ImportArgs {
    /// The export, or a copy of another ledger.json; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

pub(super) fn export(args: &ExportArgs, context: &LedgerContext, out: &mut Output) -> Result<()> {
    let (text, path) = (context.ledger.export()?, &args.out);
    if path == Path::new("-") {
        return out.json_text(&text);
    }
    let own = fs::canonicalize(context.ledger.path()).ok();
    ensure!(
        own.is_none() || own != fs::canonicalize(path).ok(),
        "{} is the ledger itself; give --out another name",
        path.display()
    );
    save_file(path, text.as_bytes())?;
    if context.json {
        return out.json_without_source(json!({"path": path.to_string_lossy()}));
    }
    out.line(format!("Wrote {}", path.display()))
}

pub(super) fn import(args: &ImportArgs, context: &LedgerContext, out: &mut Output) -> Result<()> {
    let path = &args.file;
    let imported = if path == Path::new("-") {
        context
            .ledger
            .import(Path::new("standard input"), io::stdin())?
    } else {
        let file =
            File::open(path).with_context(|| format!("could not read {}", path.display()))?;
        context.ledger.import(path, file)?
    };
    if context.json {
        return out.json_without_source(json!({"imported": imported}));
    }
    out.line(format!(
        "Tasks: {} added, {} extended, {} unchanged",
        imported.added, imported.extended, imported.unchanged
    ))
}
