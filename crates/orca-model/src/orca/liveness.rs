//! Whether the Orca that owns a database is running.
//!
//! Orca writes `orca-runtime.json` when it starts and removes it when it quits. A crash leaves the
//! file behind and its pid free for another process, so the process's start time is checked too.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::DateTime;

use crate::data::{Liveness, Platform, Timestamp};
use crate::system::json::{Json, utf8};
use crate::system::running::Process;

const RUNTIME_FILE: &str = "orca-runtime.json";

/// The real file is about 300 bytes.
const MAX_RUNTIME_FILE_BYTES: u64 = 64 * 1024;

/// What is known about the Orca that owns a database.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Runtime {
    pub(crate) liveness: Liveness,
    /// Whether Orca left its runtime file behind, as it does only when it dies.
    pub(crate) has_died: bool,
    /// New at each launch. Orca's CLI repeats it, which shows that the right Orca answered.
    pub(crate) id: Option<String>,
    pub(crate) started_at: Option<Timestamp>,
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
    let (liveness, id, started_at) = match file {
        Ok(None) => (Liveness::Stopped, None, None),
        Ok(Some(file)) if !file.is_foreign(Platform::current(), &directory) => {
            let process = Process {
                pid: file.pid.try_into().unwrap_or(0),
                start_ticks: None,
                seen_at: file.started_at.and_then(DateTime::from_timestamp_millis),
            };
            let liveness = match process.is_running() {
                Some(true) => Liveness::Running,
                Some(false) => Liveness::Stopped,
                None => Liveness::Unknown,
            };
            (liveness, file.runtime_id, process.seen_at)
        }
        _ => (Liveness::Unknown, None, None),
    };
    Runtime {
        liveness,
        has_died: has_file && liveness == Liveness::Stopped,
        id,
        started_at,
        directory,
    }
}

/// The fields we need. The file also holds `authToken`, a secret, which is never decoded.
struct RuntimeFile {
    pid: i32,
    /// Milliseconds since the epoch, stamped shortly after the process began.
    started_at: Option<i64>,
    runtime_id: Option<String>,
    /// The kind of each way to reach it.
    transports: Vec<String>,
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
            bytes => Ok(Some(
                Self::parse(&utf8(&bytes?)).ok_or(io::ErrorKind::InvalidData)?,
            )),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        // Older versions wrote one `transport`.
        let names = ["pid", "startedAt", "runtimeId", "transports", "transport"];
        let [pid, started_at, id, transports, transport] = Json::object(text)?.fields(names);
        let transports = transports.items().chain([transport]);
        Some(Self {
            pid: pid.number()?,
            started_at: started_at.number(),
            runtime_id: id.text(),
            transports: transports
                .filter_map(|way| way.get("kind").text())
                .collect(),
        })
    }

    /// Whether the pid belongs to a process table other than ours: that of another operating
    /// system, or of a Flatpak sandbox.
    fn is_foreign(&self, platform: Platform, directory: &Path) -> bool {
        let foreign_kind = match platform {
            Platform::Windows => "unix",
            Platform::Linux | Platform::MacOs => "named-pipe",
        };
        self.transports.iter().any(|kind| kind == foreign_kind)
            || directory.ancestors().any(|path| path.ends_with(".var/app"))
    }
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
                let file = RuntimeFile::parse(&content.to_string()).unwrap();
                let foreign = file.is_foreign(platform, Path::new(directory));
                assert_eq!(foreign, expected, "{kind} on {platform:?} in {directory}");
            }
        }
    }
}
