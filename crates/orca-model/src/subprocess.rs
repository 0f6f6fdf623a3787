//! Running another program with no shell, no input, and limits on its time and output.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::excerpt;

/// Enough of standard error to quote its first sentences.
const KEPT_STDERR_BYTES: u64 = 8 * 1024;

/// What a program may use before it is killed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) time: Duration,
    pub(crate) output_mebibytes: u64,
}

/// A program that ran to its end.
pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Finished {
    /// What it said on standard error as one line, or else how it ended.
    pub(crate) fn complaint(&self) -> String {
        match excerpt(&String::from_utf8_lossy(&self.stderr), 200) {
            nothing if nothing.is_empty() => self.status.to_string(),
            complaint => complaint,
        }
    }
}

/// Why a program did not run to its end. Each message continues a sentence about the program.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("was not found")]
    NotFound,
    #[error("could not be run ({0})")]
    Io(#[from] io::Error),
    #[error("did not answer within {} seconds", .0.as_secs_f32())]
    TooSlow(Duration),
    #[error("printed more than {0} MiB")]
    TooMuchOutput(u64),
}

/// Runs `command` to its end, or kills it and whatever it started.
pub(crate) fn capture(command: &mut Command, limits: Limits) -> Result<Finished, Failure> {
    command.stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    // A launcher script's children must die with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Failure::NotFound,
        _ => Failure::Io(error),
    })?;
    let finished = collect(&mut child, limits);
    if finished.is_err() {
        kill(&mut child);
    }
    finished
}

fn collect(child: &mut Child, limits: Limits) -> Result<Finished, Failure> {
    let deadline = Instant::now() + limits.time;
    let time_left = || deadline.saturating_duration_since(Instant::now());
    let too_slow = || Failure::TooSlow(limits.time);
    let max_bytes = limits.output_mebibytes << 20;

    let stdout = read_in_background(child.stdout.take(), max_bytes + 1)?;
    let stderr = read_in_background(child.stderr.take(), KEPT_STDERR_BYTES)?;
    let stdout = stdout.recv_timeout(time_left()).map_err(|_| too_slow())??;
    if stdout.len() as u64 > max_bytes {
        return Err(Failure::TooMuchOutput(limits.output_mebibytes));
    }
    let stderr = stderr.recv_timeout(time_left()).map_err(|_| too_slow())??;

    // With both pipes closed the exit is normally microseconds away.
    let mut pause = Duration::from_micros(100);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Finished {
                status,
                stdout,
                stderr,
            });
        }
        if time_left().is_zero() {
            return Err(too_slow());
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

/// Sends the first `keep` bytes of a pipe, and drains the rest so that the writer never blocks.
fn read_in_background(
    pipe: Option<impl Read + Send + 'static>,
    keep: u64,
) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.by_ref().take(keep).read_to_end(&mut bytes);
        // Nobody listens once the program has been given up on.
        let _ = sender.send(read.map(|_| bytes));
        let _ = io::copy(&mut pipe, &mut io::sink());
    })?;
    Ok(receiver)
}

/// Errors are ignored: they mean that the process has already gone.
fn kill(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn run(script: &str, time: Duration) -> Result<Finished, Failure> {
        let limits = Limits {
            time,
            output_mebibytes: 1,
        };
        capture(Command::new("sh").args(["-c", script]), limits)
    }

    const AMPLE: Duration = Duration::from_secs(60);

    #[test]
    fn a_flood_on_standard_error_blocks_nothing() {
        let script = "yes oops | head -c 1000000 >&2; echo done; exit 3";
        let finished = run(script, AMPLE).unwrap();
        assert_eq!(finished.stdout, b"done\n");
        assert_eq!(finished.status.code(), Some(3));
        assert!(finished.complaint().starts_with("oops oops"));
    }

    #[test]
    fn endless_output_is_cut_off() {
        assert!(matches!(run("yes", AMPLE), Err(Failure::TooMuchOutput(1))));
    }

    #[test]
    fn a_program_that_hangs_is_given_up_on_with_its_pipes_open_or_closed() {
        for script in ["sleep 600", "exec >&- 2>&-; sleep 600", "sleep 600 & exit"] {
            let outcome = run(script, Duration::from_millis(100));
            assert!(matches!(outcome, Err(Failure::TooSlow(_))), "{script}");
        }
    }
}
