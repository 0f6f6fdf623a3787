//! Whether the Orca that owns a database is running.
//!
//! Orca writes `orca-runtime.json` when it starts and removes it when it quits. A crash leaves the
//! file behind and its pid free for another process, so the process's start time is checked too.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::data::Liveness;
use crate::platform::Platform;
use crate::text::RawText;

const RUNTIME_FILE: &str = "orca-runtime.json";

/// The real file is about 300 bytes.
const MAX_RUNTIME_FILE_BYTES: u64 = 64 * 1024;

/// How much later than `startedAt` Orca's own process may seem to have begun. Start times are
/// whole seconds, and Linux derives them from a clock that can since have been corrected.
const START_TOLERANCE_MS: i64 = 5_000;

/// How long a start time is believed while its pid stays in use. Looking one up costs far more
/// than the rest of a tick.
const START_TIME_LIFETIME: Duration = Duration::from_secs(1);

/// What is known about the Orca that owns a database.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Runtime {
    pub(crate) liveness: Liveness,
    /// Whether Orca left its runtime file behind, as it does only when it dies.
    pub(crate) has_died: bool,
    /// New at each launch. Orca's CLI repeats it, which shows that the right Orca answered.
    pub(crate) id: Option<String>,
    /// Where the runtime file is, or would be.
    pub(crate) directory: PathBuf,
}

/// Looks at the runtime file beside `database` and at the process it names.
pub(crate) fn observe(database: &Path) -> Runtime {
    let mut directory = database.parent().unwrap_or(Path::new("")).to_owned();
    let mut file = RuntimeFile::read(&directory);
    // Orca renames itself between choosing the two locations, so they can differ in case.
    if matches!(file, Ok(None)) && directory.ends_with("Orca") {
        directory.set_file_name("orca");
        file = RuntimeFile::read(&directory);
    }
    let has_file = matches!(file, Ok(Some(_)));
    let (liveness, id) = match file {
        Ok(None) => (Liveness::Stopped, None),
        Ok(Some(file)) if !file.is_foreign(Platform::current(), &directory) => {
            let liveness = judge(file.started_at, Process::find(file.pid));
            (liveness, file.runtime_id)
        }
        _ => (Liveness::Unknown, None),
    };
    Runtime {
        liveness,
        has_died: has_file && liveness == Liveness::Stopped,
        id,
        directory,
    }
}

/// The fields we need. The file also holds `authToken`, a secret, which is never deserialised.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RuntimeFile {
    pid: i32,
    /// Milliseconds since the epoch, stamped shortly after the process began.
    started_at: Option<i64>,
    runtime_id: Option<String>,
    transports: Option<Vec<Transport>>,
    /// What older versions wrote instead of `transports`.
    transport: Option<Transport>,
}

#[derive(Deserialize)]
struct Transport {
    kind: Option<String>,
}

impl RuntimeFile {
    fn read(directory: &Path) -> io::Result<Option<Self>> {
        let path = directory.join(RUNTIME_FILE);
        let bytes = fs::metadata(&path).and_then(|metadata| {
            if metadata.is_file() && metadata.len() <= MAX_RUNTIME_FILE_BYTES {
                fs::read(&path)
            } else {
                Err(io::ErrorKind::InvalidData.into())
            }
        });
        match bytes {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(RawText::from(bytes?).json()?)),
        }
    }

    /// Whether the pid belongs to a process table other than ours: that of another operating
    /// system, or of a Flatpak sandbox.
    fn is_foreign(&self, platform: Platform, directory: &Path) -> bool {
        let foreign_kind = match platform {
            Platform::Windows => "unix",
            Platform::Linux | Platform::MacOs => "named-pipe",
        };
        let mut transports = self.transports.iter().flatten().chain(&self.transport);
        transports.any(|transport| transport.kind.as_deref() == Some(foreign_kind))
            || (directory.ancestors()).any(|ancestor| ancestor.ends_with(".var/app"))
    }
}

fn judge(orca_started_at: Option<i64>, process: Process) -> Liveness {
    match (process, orca_started_at) {
        (Process::Gone, _) => Liveness::Stopped,
        (Process::Hidden, _) | (_, None) => Liveness::Unknown,
        (Process::StartedAt(process), Some(orca)) => {
            if process <= orca.saturating_add(START_TOLERANCE_MS) {
                Liveness::Running
            } else {
                Liveness::Stopped
            }
        }
    }
}

/// What the process table says about a pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Process {
    Gone,
    /// Nothing can be learnt about it.
    Hidden,
    /// Milliseconds since the epoch.
    StartedAt(i64),
}

impl Process {
    fn find(pid: i32) -> Self {
        static LATEST: Mutex<Option<(i32, Instant, Process)>> = Mutex::new(None);

        if pid <= 0 {
            return Self::Hidden;
        }
        let in_use = pid_in_use(pid);
        if in_use == Some(false) {
            return Self::Gone;
        }
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((known, at, process)) = *latest
            && known == pid
            && at.elapsed() < START_TIME_LIFETIME
        {
            return process;
        }
        let process = Self::look_up(pid).unwrap_or(match in_use {
            Some(_) => Self::Hidden,
            None => Self::Gone,
        });
        *latest = Some((pid, Instant::now(), process));
        process
    }

    fn look_up(pid: i32) -> Option<Self> {
        let pid = Pid::from_u32(pid.unsigned_abs());
        let Ok(mut system) = System::new() else {
            return Some(Self::Hidden);
        };
        let nothing_optional = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, nothing_optional);
        let process = system.process(pid)?;
        Some(match (process.status(), process.start_time()) {
            (ProcessStatus::Zombie | ProcessStatus::Dead, _) => Self::Gone,
            (_, 0) => Self::Hidden,
            (_, seconds) => Self::StartedAt(i64::try_from(seconds).ok()?.saturating_mul(1000)),
        })
    }
}

/// Only `ESRCH` proves a pid free; `EPERM` means that another user has it.
#[cfg(unix)]
fn pid_in_use(pid: i32) -> Option<bool> {
    let pid = rustix::process::Pid::from_raw(pid)?;
    Some(rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Windows has no cheap test, but hides no process from its table.
#[cfg(windows)]
fn pid_in_use(_pid: i32) -> Option<bool> {
    None
}

#[cfg(test)]
mod tests {
    use chrono::Utc;
    use serde_json::json;

    use super::*;

    fn observe_with(content: &str) -> Runtime {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join(RUNTIME_FILE), content).unwrap();
        observe(&directory.path().join("orchestration.db"))
    }

    fn runtime_file(pid: u32, started_at: i64) -> String {
        json!({"runtimeId": "r-1", "pid": pid, "startedAt": started_at, "authToken": "5ec2e7"})
            .to_string()
    }

    fn own_runtime_file() -> String {
        runtime_file(std::process::id(), Utc::now().timestamp_millis())
    }

    #[test]
    fn a_live_process_that_began_before_the_stamp_is_orca() {
        let runtime = observe_with(&own_runtime_file());
        assert_eq!(runtime.liveness, Liveness::Running);
        assert_eq!(runtime.id.as_deref(), Some("r-1"));
        assert!(!format!("{runtime:?}").contains("5ec2e7"));
    }

    #[test]
    fn a_process_younger_than_the_stamp_has_only_inherited_the_pid() {
        let yesterday = Utc::now().timestamp_millis() - 86_400_000;
        let runtime = observe_with(&runtime_file(std::process::id(), yesterday));
        assert_eq!(runtime.liveness, Liveness::Stopped);
    }

    #[test]
    fn a_file_left_by_a_crash_or_no_file_means_stopped() {
        let left_behind = runtime_file(i32::MAX as u32, Utc::now().timestamp_millis());
        assert_eq!(observe_with(&left_behind).liveness, Liveness::Stopped);

        let directory = tempfile::tempdir().unwrap();
        let runtime = observe(&directory.path().join("orchestration.db"));
        assert_eq!(runtime.liveness, Liveness::Stopped);
    }

    #[test]
    fn a_file_that_proves_nothing_means_unknown() {
        let without_stamp = json!({"pid": std::process::id()}).to_string();
        let oversized = own_runtime_file() + &" ".repeat(70_000);
        for content in [
            "",
            "{\"pid\": 12",
            "{\"pid\": \"12\"}",
            "{\"pid\": 0, \"startedAt\": 1}",
            "{\"pid\": -1, \"startedAt\": 1}",
            &without_stamp,
            &oversized,
        ] {
            let liveness = observe_with(content).liveness;
            assert_eq!(liveness, Liveness::Unknown, "{content:.40}");
        }
    }

    #[test]
    fn the_runtime_file_of_a_capitalised_directory_is_found_in_the_lower_case_one() {
        let config = tempfile::tempdir().unwrap();
        fs::create_dir(config.path().join("orca")).unwrap();
        let file = config.path().join("orca").join(RUNTIME_FILE);
        fs::write(file, own_runtime_file()).unwrap();
        let runtime = observe(&config.path().join("Orca/orchestration.db"));
        assert_eq!(runtime.liveness, Liveness::Running);
    }

    #[test]
    fn pids_of_other_process_tables_are_not_looked_up() {
        let flatpak = "/home/kim/.var/app/com.stablyai.orca/config/orca";
        for (kind, platform, directory, expected) in [
            ("unix", Platform::Linux, "/home/kim/.config/orca", false),
            ("unix", Platform::Linux, flatpak, true),
            ("unix", Platform::MacOs, "/Users/kim/orca", false),
            ("unix", Platform::Windows, "C:/copy", true),
            ("named-pipe", Platform::Windows, "C:/orca", false),
            ("named-pipe", Platform::Linux, "/home/kim/copy", true),
        ] {
            for content in [
                json!({"pid": 4, "transports": [{"kind": "websocket"}, {"kind": kind}]}),
                json!({"pid": 4, "transport": {"kind": kind}}),
            ] {
                let file: RuntimeFile = serde_json::from_value(content).unwrap();
                let foreign = file.is_foreign(platform, Path::new(directory));
                assert_eq!(foreign, expected, "{kind} on {platform:?} in {directory}");
            }
        }
    }

    #[test]
    fn start_times_are_compared_with_a_tolerance() {
        let judge_start = |start| judge(Some(100_000), Process::StartedAt(start));
        assert_eq!(judge_start(40_000), Liveness::Running);
        assert_eq!(judge_start(105_000), Liveness::Running);
        assert_eq!(judge_start(106_000), Liveness::Stopped);
        assert_eq!(judge(Some(100_000), Process::Hidden), Liveness::Unknown);
    }
}
