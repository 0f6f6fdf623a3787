//! Whether a process still runs, and whether a lock is held, without touching either.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use chrono::{DateTime, TimeDelta};
use parking_lot::Mutex;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::data::Timestamp;

/// How much later than its own record a process may seem to have begun. Start times are whole
/// seconds, and Linux derives them from a clock that can since have been corrected.
const START_TOLERANCE: TimeDelta = TimeDelta::seconds(5);

/// A process as another program recorded it. An id is given to a new process once the old one has
/// gone, so the record needs a start too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    /// Linux's clock ticks from boot to its start, which tell it from any other.
    pub(crate) start_ticks: Option<u64>,
    /// A time at which it was already running.
    pub(crate) seen_at: Option<Timestamp>,
}

impl Process {
    /// `None` if that cannot be told.
    pub(crate) fn is_running(&self) -> Option<bool> {
        if self.pid == 0 || i32::try_from(self.pid).is_err() {
            return None;
        }
        let is_in_use = is_in_use(self.pid);
        if is_in_use == Some(false) {
            return Some(false);
        }
        if let Some(ticks) = self.start_ticks.filter(|_| cfg!(target_os = "linux")) {
            return has_start_ticks(self.pid, ticks);
        }
        match start_of(self.pid) {
            Start::At(started_at) => Some(started_at - START_TOLERANCE <= self.seen_at?),
            Start::Ended => Some(false),
            // Windows hides no process from its table, but Unix may hide another user's.
            Start::Unlisted => is_in_use.is_none().then_some(false),
            Start::Hidden => None,
        }
    }
}

/// What the process table says about an id.
#[derive(Clone, Copy)]
enum Start {
    At(Timestamp),
    /// It waits only for its parent to collect it.
    Ended,
    Unlisted,
    Hidden,
}

/// Looking costs far more than the rest of a poll, so an answer is believed for a moment.
fn start_of(pid: u32) -> Start {
    const LIFETIME: Duration = Duration::from_secs(2);
    static KNOWN: Mutex<Vec<(u32, Instant, Start)>> = Mutex::new(Vec::new());

    let mut known = KNOWN.lock();
    known.retain(|(_, at, _)| at.elapsed() < LIFETIME);
    if let Some((.., start)) = known.iter().find(|(other, ..)| *other == pid) {
        return *start;
    }
    let Ok(mut system) = System::new() else {
        return Start::Hidden;
    };
    let (id, nothing_optional) = (
        Pid::from_u32(pid),
        ProcessRefreshKind::nothing().without_tasks(),
    );
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, nothing_optional);
    let start = system
        .process(id)
        .map_or(Start::Unlisted, |process| match process.status() {
            ProcessStatus::Zombie | ProcessStatus::Dead => Start::Ended,
            _ => to_time(process.start_time()).map_or(Start::Hidden, Start::At),
        });
    known.push((pid, Instant::now(), start));
    start
}

fn has_start_ticks(pid: u32, ticks: u64) -> Option<bool> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let (state, started) = (fields.next()?, fields.nth(18)?);
    Some(started.parse() == Ok(ticks) && !matches!(state, "Z" | "X"))
}

/// Only `ESRCH` proves an id free; `EPERM` means that another user has it.
#[cfg(unix)]
fn is_in_use(pid: u32) -> Option<bool> {
    let pid = rustix::process::Pid::from_raw(pid.cast_signed())?;
    Some(rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(windows)]
fn is_in_use(_pid: u32) -> Option<bool> {
    None
}

/// When this machine was last started, if `path` was on it by then. No process that wrote there
/// earlier is left. A copy that was made since says nothing of this machine's processes.
pub(crate) fn rebooted_at(path: &Path) -> Option<Timestamp> {
    static BOOT: LazyLock<Option<Timestamp>> = LazyLock::new(|| to_time(System::boot_time().ok()?));
    let created = path.metadata().ok()?.created().ok()?;
    BOOT.filter(|&boot| created < SystemTime::from(boot))
}

fn to_time(epoch_seconds: u64) -> Option<Timestamp> {
    DateTime::from_timestamp(epoch_seconds.try_into().ok()?, 0).filter(|_| epoch_seconds > 0)
}

/// Whether some process holds a lock on each of these files, where that can be told. Taking a lock
/// to find out, even for a moment, could make its owner fail.
#[cfg(target_os = "linux")]
pub(crate) fn are_locked(paths: &[&Path]) -> Vec<Option<bool>> {
    use std::os::unix::fs::MetadataExt;

    /// A table that is too long for one read can still skip a lock, so a missing one is looked for again.
    const LOOKS: usize = 3;

    // On Btrfs and overlays the table and a file's metadata name different devices, so only the number
    // of the file is compared. A chance match makes a dead agent seem alive, which does no harm.
    let number_of = |path: &&Path| Some(path.metadata().ok()?.ino());
    let numbers: Vec<_> = paths.iter().map(number_of).collect();
    let mut unseen: foldhash::HashSet<_> = numbers.iter().flatten().copied().collect();
    for _ in 0..LOOKS {
        if unseen.is_empty() {
            break;
        }
        let Ok(table) = table_of_locks() else {
            return vec![None; paths.len()];
        };
        let files = table
            .split_whitespace()
            .filter_map(|word| word.splitn(3, ':').nth(2));
        for number in files.filter_map(|number| number.parse().ok()) {
            unseen.remove(&number);
        }
    }
    let is_locked = |number: Option<u64>| Some(!unseen.contains(&number?));
    numbers.into_iter().map(is_locked).collect()
}

/// Linux skips a line if an earlier lock is freed between two reads, so this asks for a whole page
/// at once. `fs::read_to_string` would begin with a few bytes.
#[cfg(target_os = "linux")]
fn table_of_locks() -> std::io::Result<String> {
    use std::io::Read;

    let mut table = String::with_capacity(64 << 10);
    std::fs::File::open("/proc/locks")?.read_to_string(&mut table)?;
    Ok(table)
}

/// The BSDs keep `flock` and record locks in one table, which `F_GETLK` only reads.
#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) fn are_locked(paths: &[&Path]) -> Vec<Option<bool>> {
    use rustix::process::{Flock, FlockType, fcntl_getlk};

    let is_locked = |path: &&Path| {
        let (file, _) = super::files::open(path).ok()?;
        let holder = fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).ok()?;
        Some(holder.is_some())
    };
    paths.iter().map(is_locked).collect()
}

/// Windows refuses to read what is locked. A read that succeeds proves nothing, since the lock may
/// cover other bytes.
#[cfg(windows)]
pub(crate) fn are_locked(paths: &[&Path]) -> Vec<Option<bool>> {
    use std::io::Read;

    const ERROR_LOCK_VIOLATION: i32 = 33;
    let is_locked = |path: &&Path| {
        let (mut file, _) = super::files::open(path).ok()?;
        let error = file.read(&mut [0]).err()?;
        (error.raw_os_error() == Some(ERROR_LOCK_VIOLATION)).then_some(true)
    };
    paths.iter().map(is_locked).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs::File;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn a_lock_is_seen_while_others_come_and_go() {
        let directory = tempfile::tempdir().unwrap();
        let paths = Vec::from_iter((0..8).map(|name| directory.path().join(name.to_string())));
        let files = Vec::from_iter(paths.iter().map(|path| File::create(path).unwrap()));
        let (held, changing) = files.split_at(4);
        held.iter().for_each(|file| file.lock().unwrap());
        let paths = Vec::from_iter(paths[..4].iter().map(|path| path.as_path()));

        let has_ended = AtomicBool::new(false);
        let misses = thread::scope(|scope| {
            scope.spawn(|| {
                while !has_ended.load(Ordering::Relaxed) {
                    changing.iter().for_each(|file| file.lock().unwrap());
                    changing.iter().for_each(|file| file.unlock().unwrap());
                }
            });
            let answers = (0..2_000).map(|_| are_locked(&paths));
            let misses = answers.filter(|answer| *answer != [Some(true); 4]).count();
            has_ended.store(true, Ordering::Relaxed);
            misses
        });
        assert_eq!(misses, 0);
    }
}
