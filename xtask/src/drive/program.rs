//! The `orca-viz` under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::workspace::{self, cargo};

#[derive(clap::Args)]
pub(crate) struct ProgramArgs {
    /// Use this orca-viz instead of making a release build
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

impl ProgramArgs {
    pub(crate) fn build(&self) -> Result<Program> {
        let build = ["build", "--release", "--package=orca-cli"];
        Ok(Program(match &self.program {
            Some(path) => path.clone(),
            None => workspace::build(cargo().args(build))?,
        }))
    }
}

pub(crate) struct Program(PathBuf);

impl Program {
    /// A command that reads this database.
    pub(crate) fn on(&self, database: &Path) -> Command {
        let mut command = self.command();
        command.arg("--db").arg(database);
        command
    }

    /// A command that reads the demo.
    pub(crate) fn on_demo(&self) -> Command {
        let mut command = self.command();
        command.arg("--demo");
        command
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// A command with no source yet.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command
            .env_remove("ORCA_VIZ_DB")
            .env_remove("ORCA_VIZ_TOKEN");
        // So that the settings, ledger and snoozes of whoever runs this play no part.
        command.env("ORCA_VIZ_HOME", workspace::root().join("target/xtask-home"));
        command.stdin(Stdio::null());
        command
    }
}
