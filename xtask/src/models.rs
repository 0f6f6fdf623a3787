//! The table of models' prices and context windows, made from LiteLLM's list.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::{Map, Value, json};

use crate::workspace::{self, output};

const TABLE: &str = "crates/orca-model/src/evidence/agent_files/models.json";

/// The list's MIT licence asks that its notice go wherever the list does.
const NOTICE: &str = "crates/orca-model/LICENSE-LITELLM";

/// Our name for each price, and LiteLLM's.
const PRICES: [(&str, &str); 5] = [
    ("input", "input_cost_per_token"),
    ("output", "output_cost_per_token"),
    ("cache_read", "cache_read_input_token_cost"),
    ("cache_write", "cache_creation_input_token_cost"),
    (
        "cache_write_1h",
        "cache_creation_input_token_cost_above_1hr",
    ),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A directory in which the litellm package is installed [default: fetch the newest with pip]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let packages = match &args.from {
        Some(directory) => directory,
        None => fetch(scratch.path())?,
    };
    let list = packages.join("litellm/model_prices_and_context_window_backup.json");
    let list = fs::read(&list).with_context(|| format!("cannot read {}", list.display()))?;
    let list: Map<String, Value> = serde_json::from_slice(&list)?;
    let rows: Vec<_> = (list.iter().filter(|(name, model)| is_wanted(name, model)))
        .map(|(name, model)| format!("    {}: {}", json!(name), row(model)))
        .collect();
    ensure!(
        !rows.is_empty(),
        "the list has no models of Anthropic or OpenAI; has its format changed?"
    );

    let version = version(packages)?;
    let source = format!("LiteLLM {version}, copyright Berri AI, MIT licence");
    let (date, models) = (Utc::now().date_naive(), rows.join(",\n"));
    let table = format!(
        "{{\n  \"date\": \"{date}\",\n  \"source\": \"{source}\",\n  \"models\": {{\n{models}\n  }}\n}}\n"
    );
    let licence =
        fs::read_to_string(packages.join(format!("litellm-{version}.dist-info/licenses/LICENSE")))?;
    let mit = &licence[licence
        .find("MIT License")
        .context("the list's licence has changed")?..];
    let notice =
        format!("The table of models is made from LiteLLM's list, under this licence.\n\n{mit}");
    fs::write(workspace::root().join(TABLE), table)?;
    fs::write(workspace::root().join(NOTICE), notice)?;
    eprintln!("Wrote {} models from LiteLLM {version}.", rows.len());
    Ok(())
}

/// Unpacks the package's wheel. None of its code is run.
fn fetch(directory: &Path) -> Result<&Path> {
    let install = [
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--only-binary=:all:",
    ];
    output(
        Command::new("python3")
            .args(install)
            .args(["litellm", "--target"])
            .arg(directory),
    )?;
    Ok(directory)
}

fn version(packages: &Path) -> Result<String> {
    let names = fs::read_dir(packages)?
        .flatten()
        .map(|entry| entry.file_name());
    let mut names = names.filter_map(|name| name.into_string().ok());
    let version = names.find_map(|it| {
        Some(
            it.strip_prefix("litellm-")?
                .strip_suffix(".dist-info")?
                .to_owned(),
        )
    });
    version.context("the directory has no litellm-*.dist-info")
}

/// The models that Claude Code and Codex use, under the names that their makers give them.
fn is_wanted(name: &str, model: &Value) -> bool {
    matches!(
        model["litellm_provider"].as_str(),
        Some("anthropic" | "openai")
    ) && matches!(model["mode"].as_str(), Some("chat" | "responses"))
        && model["supports_function_calling"] == true
        && !name.contains(['/', ':'])
        && !name.contains("audio")
}

fn row(model: &Value) -> Value {
    let mut row =
        json!({"window": model["max_input_tokens"].as_u64(), "prices": prices(model, "")});
    let mut keys = model.as_object().into_iter().flat_map(Map::keys);
    let thousands = keys.find_map(|key| {
        let rest = key.strip_prefix("input_cost_per_token_above_")?;
        rest.strip_suffix("k_tokens")?.parse::<u64>().ok()
    });
    if let Some(thousands) = thousands {
        row["long"] = json!([
            thousands * 1000,
            prices(model, &format!("_above_{thousands}k_tokens"))
        ]);
    }
    row
}

/// Dollars for a million tokens, rounded to remove what the multiplication adds.
fn prices(model: &Value, suffix: &str) -> Map<String, Value> {
    let price = |(ours, theirs): (&str, &str)| {
        let per_token = model[format!("{theirs}{suffix}")].as_f64()?;
        Some((ours.to_owned(), json!((per_token * 1e12).round() / 1e6)))
    };
    PRICES.into_iter().filter_map(price).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_only_the_standard_prices_that_are_listed() {
        let model = json!({
            "max_input_tokens": 400_000,
            "input_cost_per_token": 3e-7,
            "input_cost_per_token_batches": 1e-7,
            "input_cost_per_token_above_200k_tokens": 6e-7,
            "input_cost_per_token_above_100k_tokens_batches": 2e-7,
        });
        let expected =
            json!({"window": 400_000, "prices": {"input": 0.3}, "long": [200_000, {"input": 0.6}]});
        assert_eq!(row(&model), expected);
    }
}
