//! Holds the library's API to that of the last release.

use std::env;

use anyhow::{Result, ensure};

use crate::workspace::{self, cargo};

/// The last commit that was released.
const BASELINE: &str = "c301903";

/// It reads rustdoc's JSON, whose format follows the toolchain.
const TOOL: &str = "cargo-semver-checks@0.51.0";

pub(crate) fn run() -> Result<()> {
    let tools = workspace::target_dir()?.join("tools");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain([tools.join("bin")]))?;
    let tool = |args: &[&str]| {
        let mut command = cargo();
        command.env("PATH", &path).arg("semver-checks").args(args);
        command.status().map(|status| status.success())
    };
    if !tool(&["--version"])? {
        let install = ["install", "--locked", "--debug", TOOL, "--root"];
        workspace::output(cargo().args(install).arg(&tools))?;
    }
    // Before 1.0 a new minor version may break its callers. This project's may not.
    let scope = [
        "--package=orca-model",
        "--all-features",
        "--release-type=minor",
    ];
    let is_clean = tool(&[&scope[..], &["--baseline-rev", BASELINE]].concat())?;
    ensure!(
        is_clean,
        "the API differs from {BASELINE}'s in a way that can break a caller"
    );
    Ok(())
}
