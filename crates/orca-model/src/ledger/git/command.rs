//! Starting `git` so that it writes nothing and runs nothing else.
//!
//! An agent can edit its repository's configuration, and many settings name a program. Callers keep
//! to `status` and to plumbing that produces no patch, which rules out external diffs and text
//! conversion; everything else is switched off here.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::system::process::{Finished, Subprocess};
use crate::system::text::excerpt;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const OUTPUT_LIMIT_MIB: u64 = 64;

/// The user's choice of configuration files stands. Any other `GIT_*` variable could point Git at
/// another repository, as it does inside a hook.
const KEPT_VARIABLES: [&str; 3] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
];

/// Why Git could not be read, as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct GitError(pub(super) String);

/// Runs Git in one directory.
pub(super) struct Git<'a> {
    pub(super) directory: &'a Path,
    /// The content filters to switch off, which `status` would run on any file it has to compare.
    filters: BTreeSet<String>,
}

impl<'a> Git<'a> {
    pub(super) fn new(directory: &'a Path) -> Result<Self, GitError> {
        let mut git = Self {
            directory,
            filters: BTreeSet::new(),
        };
        let keys = git.output(&["config", "--list", "--name-only", "-z"])?;
        for key in records(&keys).filter_map(|key| key.strip_prefix(b"filter.")) {
            // `-c` cannot spell such a name, so that filter could not be switched off.
            let Some(key) = str::from_utf8(key).ok().filter(|key| !key.contains('=')) else {
                let key = excerpt(&String::from_utf8_lossy(key), 60);
                return Err(GitError(format!("filter.{key} cannot be switched off")));
            };
            let name = key.rsplit_once('.').map(|(name, _setting)| name.to_owned());
            git.filters.extend(name);
        }
        Ok(git)
    }

    /// The output of a command that must succeed.
    pub(super) fn output(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        output_of(self.run(arguments)?)
    }

    /// The one-line answer of a command that exits with 1 when there is none.
    pub(super) fn answer(&self, arguments: &[&str]) -> Result<Option<String>, GitError> {
        let finished = self.run(arguments)?;
        if finished.status.code() == Some(1) {
            return Ok(None);
        }
        let output = output_of(finished)?;
        let answer = String::from_utf8_lossy(&output);
        Ok(Some(answer.trim_end_matches('\n').to_owned()))
    }

    fn run(&self, arguments: &[&str]) -> Result<Finished, GitError> {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !KEPT_VARIABLES.contains(&&*text) {
                command.env_remove(&name);
            }
        }
        // A partial clone fetches what it lacks. Git before 2.45 knows only the second switch.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.env("GIT_ALLOW_PROTOCOL", "none");
        // Not `current_dir`, which would make a relative entry of PATH search the worktree.
        command.arg("-C").arg(self.directory);
        command.args(["--no-optional-locks", "--no-pager", "--no-replace-objects"]);
        // Git before 2.36 would take `false` for the name of a monitor to run.
        command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
        for name in &self.filters {
            for setting in ["clean=", "smudge=", "process=", "required=false"] {
                command.arg("-c").arg(format!("filter.{name}.{setting}"));
            }
        }
        command.args(arguments);
        Subprocess::new(command, TIME_LIMIT)
            .keep_output(OUTPUT_LIMIT_MIB)
            .run()
            .map_err(|failure| GitError(format!("git {failure}")))
    }
}

fn output_of(finished: Finished) -> Result<Vec<u8>, GitError> {
    if !finished.status.success() {
        return Err(GitError(format!("git said: {}", finished.error_summary())));
    }
    Ok(finished.stdout.into_unredacted())
}

/// Splits the output of a command that was given `-z`.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let records = output.split(|&byte| byte == 0);
    records.filter(|record| !record.is_empty())
}
