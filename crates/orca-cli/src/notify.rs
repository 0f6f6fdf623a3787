//! `--notify-command`: starting a program for each new thing that needs a person.

use std::collections::VecDeque;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use orca_model::{Alerts, Watcher, json};

use crate::context::Context;

/// A hook is killed after this long, so that ones that hang cannot pile up.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Further alerts wait their turn.
const MOST_AT_ONCE: usize = 32;
const REAP_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
pub(crate) struct NotifyArgs {
    /// Start this program for each new thing that needs a person
    ///
    /// It is started without a shell and without arguments, and gets the finding as one line of
    /// JSON on standard input. That happens once for each finding, and never for those that were
    /// there at the start. Its output is discarded, and it is stopped after 30 seconds.
    #[arg(long, value_name = "PROGRAM", value_hint = clap::ValueHint::CommandName)]
    notify_command: Option<PathBuf>,
}

/// Runs the hook for as long as it is held.
pub(crate) struct Notifier {
    watcher: Option<Watcher>,
    supervisor: Option<JoinHandle<()>>,
}

impl NotifyArgs {
    /// `complain` is told of each hook that cannot start, fails or hangs.
    pub(crate) fn start(
        &self,
        context: &Context,
        complain: impl Fn(String) + Send + 'static,
    ) -> Option<Notifier> {
        let program = self.notify_command.clone()?;
        let (sender, documents) = mpsc::channel();
        let mut alerts = Alerts::new(&context.source.snapshot());
        let watcher = context.source.watch(context.interval, move |snapshot| {
            for need in alerts.fresh(&snapshot) {
                if let Ok(document) = serde_json::to_string(&json::document(&snapshot, need)) {
                    let _ = sender.send(document);
                }
            }
        });
        let supervisor =
            thread::spawn(move || supervise(&program, TIME_LIMIT, &documents, complain));
        Some(Notifier {
            watcher: Some(watcher),
            supervisor: Some(supervisor),
        })
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        // The watcher holds the sender, so stopping it is what ends the supervisor.
        self.watcher = None;
        let _ = self.supervisor.take().map(JoinHandle::join);
    }
}

fn supervise(
    program: &Path,
    limit: Duration,
    documents: &Receiver<String>,
    complain: impl Fn(String),
) {
    let complain =
        |what: String| complain(format!("--notify-command {} {what}", program.display()));
    let mut queue = VecDeque::new();
    let mut running: Vec<Hook> = Vec::new();
    loop {
        let idle = running.is_empty() && queue.is_empty();
        match documents.recv_timeout(if idle { Duration::MAX } else { REAP_INTERVAL }) {
            Ok(document) => queue.push_back(document),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        running.retain_mut(|hook| match hook.child.try_wait() {
            Ok(None) if hook.started.elapsed() < limit => true,
            Ok(Some(status)) if status.success() => false,
            Ok(Some(status)) => {
                complain(format!("failed ({status})"));
                false
            }
            Ok(None) | Err(_) => {
                complain(format!(
                    "was stopped after {}",
                    humantime::format_duration(limit)
                ));
                false
            }
        });
        while running.len() < MOST_AT_ONCE
            && let Some(document) = queue.pop_front()
        {
            match Hook::start(program, &document) {
                Ok(hook) => running.push(hook),
                Err(error) => complain(format!(
                    "could not start ({error}); it must be one program, without arguments"
                )),
            }
        }
    }
}

/// One run of the program. Dropping it kills the process.
struct Hook {
    child: Child,
    started: Instant,
}

impl Hook {
    fn start(program: &Path, document: &str) -> io::Result<Self> {
        // A pipe would hold us up whenever the hook does not read. An unnamed file cannot.
        let mut input = tempfile::tempfile()?;
        writeln!(input, "{}", crate::output::escape_controls(document))?;
        input.rewind()?;
        let mut command = Command::new(program);
        let child = command
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            child,
            started: Instant::now(),
        })
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        // Both do nothing to a process that has already been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    /// Has `sh` run each script, which reaches it as any hook's document does, on standard input.
    fn first_complaint(program: &'static str, limit: Duration, scripts: &[&str]) -> String {
        let (sender, documents) = mpsc::channel();
        let (complain, complaints) = mpsc::channel();
        let supervisor = thread::spawn(move || {
            supervise(Path::new(program), limit, &documents, |text| {
                drop(complain.send(text))
            });
        });
        scripts
            .iter()
            .for_each(|script| sender.send((*script).to_owned()).unwrap());
        let complaint = complaints.recv_timeout(Duration::from_secs(60)).unwrap();
        drop(sender);
        supervisor.join().unwrap();
        complaint
    }

    #[test]
    fn a_hook_that_hangs_is_stopped() {
        let complaint = first_complaint("sh", Duration::from_millis(50), &["exec sleep 600"]);
        assert_eq!(complaint, "--notify-command sh was stopped after 50ms");
    }

    #[test]
    fn a_hook_that_hangs_does_not_hold_up_the_next() {
        let scripts = ["exec sleep 600", "exit 7"];
        let complaint = first_complaint("sh", Duration::from_secs(600), &scripts);
        assert_eq!(complaint, "--notify-command sh failed (exit status: 7)");
    }

    #[test]
    fn the_program_is_not_given_to_a_shell() {
        let complaint = first_complaint("sh -c true", TIME_LIMIT, &[""]);
        assert!(complaint.contains("could not start"), "{complaint}");
    }
}
