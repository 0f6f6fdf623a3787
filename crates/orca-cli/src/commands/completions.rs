//! `orca-viz completions`.

use anyhow::Result;
use clap_complete::Shell;

use crate::output::Output;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  orca-viz completions bash > ~/.local/share/bash-completion/completions/orca-viz
  orca-viz completions zsh > \"${fpath[1]}/_orca-viz\"
  orca-viz completions fish > ~/.config/fish/completions/orca-viz.fish
  orca-viz completions powershell >> $PROFILE")]
pub(super) struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub(super) fn run(args: &Args, mut program: clap::Command, out: &mut Output) -> Result<()> {
    // The generator panics if it cannot write, as it could not to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "orca-viz", &mut script);
    out.document(&String::from_utf8_lossy(&script))
}
