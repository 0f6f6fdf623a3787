//! `--notify-command`: starting a program for each new thing that needs a person.

use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use orca_model::process::{Failure, Subprocess};

use crate::output::escape_controls;

/// A hook is killed after this long, so that ones that hang cannot pile up.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Further alerts wait their turn.
const MOST_AT_ONCE: usize = 32;

/// The program that is told of alerts.
pub(super) struct Hook {
    program: PathBuf,
    time_limit: Duration,
}

impl Hook {
    /// A missing program is refused now, because the first alert may come when nobody is looking.
    pub(super) fn new(program: PathBuf) -> Result<Self> {
        which::which(&program).map_err(|_| {
            anyhow!(
                "--notify-command {} was not found or is not executable; \
                 it must be one program, without arguments",
                program.display()
            )
        })?;
        Ok(Self {
            program,
            time_limit: TIME_LIMIT,
        })
    }

    pub(super) fn name(&self) -> String {
        format!("--notify-command {}", self.program.display())
    }

    pub(super) fn run_for_each(&self, documents: Receiver<String>, warn: impl Fn(String) + Sync) {
        let (finished, endings) = mpsc::channel();
        thread::scope(|scope| {
            for (started, document) in documents.into_iter().enumerate() {
                // Each run beyond the first few takes the place of one that has ended.
                if started >= MOST_AT_ONCE {
                    let _ = endings.recv();
                }
                let (warn, finished) = (&warn, finished.clone());
                scope.spawn(move || {
                    if let Err(what) = self.run(&document) {
                        warn(format!("{} {what}", self.name()));
                    }
                    finished.send(())
                });
            }
        });
    }

    /// The error continues a sentence about the program.
    pub(super) fn run(&self, document: &str) -> Result<(), String> {
        let subprocess = Subprocess::new(Command::new(&self.program), self.time_limit);
        match subprocess
            .input(format!("{}\n", escape_controls(document)))
            .run()
        {
            Ok(finished) if finished.status.success() => Ok(()),
            Ok(finished) => Err(format!("failed ({})", finished.status)),
            Err(Failure::TooSlow(limit)) => Err(format!(
                "was stopped after {}",
                humantime::format_duration(limit)
            )),
            Err(failure) => Err(failure.to_string()),
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    /// Has `sh` run each script, which reaches it as any hook's document does, on standard input.
    fn warnings(limit: Duration, scripts: impl IntoIterator<Item = String>) -> Vec<String> {
        let (sender, documents) = mpsc::channel();
        scripts.into_iter().for_each(|it| sender.send(it).unwrap());
        drop(sender);
        let warnings = Mutex::new(Vec::new());
        let mut hook = Hook::new("sh".into()).unwrap();
        hook.time_limit = limit;
        hook.run_for_each(documents, |text| warnings.lock().unwrap().push(text));
        warnings.into_inner().unwrap()
    }

    #[test]
    fn hooks_that_hang_are_stopped_and_make_room_for_more() {
        let scripts = vec!["sleep 600".to_owned(); MOST_AT_ONCE + 2];
        assert_eq!(
            warnings(Duration::from_millis(50), scripts),
            ["--notify-command sh was stopped after 50ms"; MOST_AT_ONCE + 2]
        );
    }

    #[test]
    fn a_hook_that_waits_does_not_hold_up_the_next() {
        let directory = tempfile::tempdir().unwrap();
        let flag = directory.path().join("flag").display().to_string();
        let scripts = [
            format!("until [ -e {flag} ]; do sleep 0.01; done"),
            format!("touch {flag}; exit 7"),
        ];
        assert_eq!(
            warnings(TIME_LIMIT, scripts),
            ["--notify-command sh failed (exit status: 7)"]
        );
    }
}
