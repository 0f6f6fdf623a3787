//! Claude Code's `sessions/<pid>.json`: what each of its processes is doing.
//!
//! Key files lie beside these, and are never opened.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::file::{self, Stamp};
use super::homes::Homes;
use super::json::{Json, utf8};
use crate::time::Timestamp;

/// The real file is about 700 bytes.
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct StatusFiles {
    files: HashMap<PathBuf, (Stamp, Option<Status>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Status {
    session: String,
    pub(super) state: ProcessState,
    pub(super) since: Timestamp,
    /// A file outlives a process that is killed. This is `None` if the process cannot be looked up.
    pub(super) is_alive: Option<bool>,
    /// Its pid and start time, if it is in this program's process table.
    process: Option<(u32, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ProcessState {
    Busy,
    /// It shows a prompt, of the kind named.
    Waiting(Option<String>),
    Other,
}

impl StatusFiles {
    /// Reads the files that have changed, and looks up their processes.
    pub(super) fn refresh(&mut self, homes: &Homes) {
        let homes = (homes.all().into_iter()).filter(|(format, _)| format.agent() == "claude");
        let listed =
            homes.flat_map(|(_, home)| file::list(&home.join("sessions"), 0, is_status_file));
        let files = listed.map(|(path, stamp)| {
            let mut status = match self.files.get(&path) {
                Some((known, status)) if *known == stamp => status.clone(),
                _ => read(&path),
            };
            if let Some(status) = status.as_mut().filter(|it| it.is_alive != Some(false)) {
                status.is_alive =
                    (status.process.as_ref()).and_then(|(pid, start)| is_alive(*pid, start));
            }
            (path, (stamp, status))
        });
        self.files = files.collect();
    }

    /// A session that was resumed has a file for each of its processes.
    pub(super) fn of(&self, session: &str) -> Option<&Status> {
        (self
            .files
            .values()
            .filter_map(|(_, status)| status.as_ref()))
        .filter(|status| status.session == session)
        .max_by_key(|status| (status.is_alive == Some(true), status.since))
    }
}

fn is_status_file(name: &str) -> bool {
    (name.strip_suffix(".json")).is_some_and(|pid| pid.parse::<u32>().is_ok())
}

fn read(path: &Path) -> Option<Status> {
    let bytes = file::read(path, MAX_FILE_BYTES).ok()?;
    let text = utf8(&bytes);
    let [session, state, waiting_for, since, pid, start, domain] = Json::new(&text).fields([
        "sessionId",
        "status",
        "waitingFor",
        "statusUpdatedAt",
        "pid",
        "procStart",
        "pidDomain",
    ]);
    Some(Status {
        session: session.name()?,
        state: match state.word() {
            "busy" => ProcessState::Busy,
            "waiting" => ProcessState::Waiting(waiting_for.name()),
            _ => ProcessState::Other,
        },
        since: since.epoch_millis()?,
        is_alive: None,
        process: (pid.number().zip(start.name()))
            .filter(|_| own_pid_domain().as_deref() == Some(domain.word())),
    })
}

/// Claude Code's name for this process table. Only Linux has the files that it is made from.
pub(super) fn own_pid_domain() -> Option<String> {
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
    let machine = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    Some(format!("linux:{}:{}", machine.trim(), namespace.display()))
}

/// `start` is in clock ticks since boot, and tells the process from a later one with its pid.
fn is_alive(pid: u32, start: &str) -> Option<bool> {
    let stat = match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat,
        Err(error) => return (error.kind() == std::io::ErrorKind::NotFound).then_some(false),
    };
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let (state, started) = (fields.next()?, fields.nth(18)?);
    Some(started == start && !matches!(state, "Z" | "X"))
}
