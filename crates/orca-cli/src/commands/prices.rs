//! `orca-viz prices`.

use anyhow::{Context as _, Result};
use clap::Subcommand;
use orca_model::setup::PriceTable;
use serde_json::json;

use crate::args::GlobalArgs;
use crate::output::Output;
use crate::prices;

/// Keep the prices of models up to date
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: PricesCommand,
}

#[derive(Debug, Subcommand)]
enum PricesCommand {
    /// Fetch the public list of prices into orca-viz's own directory
    ///
    /// The new prices apply to past days too. If the list is bad, the old table is kept.
    Update {
        /// A list in the format of genai-prices or of LiteLLM
        #[arg(long, value_name = "URL_OR_FILE", default_value = PriceTable::LIST_URL)]
        from: String,
    },
}

pub(super) fn run(args: &Args, global: &GlobalArgs, out: &mut Output) -> Result<()> {
    let PricesCommand::Update { from } = &args.command;
    let directory = global.source.environment().data_directory();
    let directory =
        directory.context("there is no home directory to keep prices in; set ORCA_VIZ_HOME")?;
    let models = prices::update(from, &directory)?;
    let path = PriceTable::path_in(&directory).display().to_string();
    if global.json {
        return out.json_without_source(json!({ "path": path, "models": models }));
    }
    out.line(format!("Wrote the prices of {models} models to {path}"))
}
