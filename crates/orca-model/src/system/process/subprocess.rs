//! Running another program with no shell, and with limits on its time and output.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::children::{Child, Placement};
use crate::system::text::{RawText, excerpt};

/// Enough of standard error to quote its first sentences.
const KEPT_STDERR_BYTES: u64 = 8 * 1024;

/// A program to run in the background. If it passes a limit, it is killed with all that it started.
///
/// ```no_run
/// use std::process::Command;
/// use std::time::Duration;
///
/// use orca_model::process::Subprocess;
///
/// let subprocess = Subprocess::new(Command::new("date"), Duration::from_secs(5));
/// println!("{}", subprocess.keep_output(1).run()?.output());
/// # Ok::<(), orca_model::process::Failure>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is started until it is run"]
pub struct Subprocess {
    command: Command,
    time_limit: Duration,
    input: Option<Vec<u8>>,
    output_mebibytes: Option<u64>,
}

/// A program that ran to its end.
#[derive(Debug)]
pub struct Finished {
    /// How it exited.
    pub status: ExitStatus,
    pub(crate) stdout: RawText,
    stderr: RawText,
}

/// Why a program did not run to its end. Each message continues a sentence about the program.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// There is no such program.
    #[error("was not found")]
    NotFound,
    /// The system could not start it, or could not read from it.
    #[error("could not be run ({0})")]
    Io(#[from] io::Error),
    /// It passed this limit on its time.
    #[error("did not answer within {} seconds", .0.as_secs_f32())]
    TooSlow(Duration),
    /// It passed this limit on its output, in MiB.
    #[error("printed more than {0} MiB")]
    TooMuchOutput(u64),
}

impl Subprocess {
    /// By default it gets no input, and its output is discarded.
    pub fn new(command: Command, time_limit: Duration) -> Self {
        Self {
            command,
            time_limit,
            input: None,
            output_mebibytes: None,
        }
    }

    /// Gives it this on standard input. It need not read it.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Keeps its standard output, of which it may print this many MiB.
    pub fn keep_output(mut self, mebibytes: u64) -> Self {
        self.output_mebibytes = Some(mebibytes);
        self
    }

    /// Runs it until it has exited and nothing that it started holds its output open.
    ///
    /// # Errors
    /// If it cannot be started or passes a limit. An exit code other than 0 is not an error.
    pub fn run(mut self) -> Result<Finished, Failure> {
        let started = Instant::now();
        let time_left = || self.time_limit.saturating_sub(started.elapsed());
        let too_slow = || Failure::TooSlow(self.time_limit);

        let stdin = self
            .input
            .as_ref()
            .map_or(Stdio::null(), |_| Stdio::piped());
        let command = self.command.stdin(stdin);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawned = Child::spawn(command, Placement::Background);
        let mut child = spawned.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::NotFound,
            _ => Failure::Io(error),
        })?;

        if let Some((mut pipe, input)) = child.stdin.take().zip(self.input) {
            thread::Builder::new().spawn(move || pipe.write_all(&input))?;
        }
        let stdout = in_background(child.stdout.take(), move |pipe| {
            match self.output_mebibytes {
                Some(mebibytes) => read_all(pipe, mebibytes),
                None => read_start(pipe, 0),
            }
        })?;
        let stderr = in_background(child.stderr.take(), |pipe| {
            read_start(pipe, KEPT_STDERR_BYTES)
        })?;
        let stdout = stdout.recv_timeout(time_left()).map_err(|_| too_slow())??;
        let stderr = stderr.recv_timeout(time_left()).map_err(|_| too_slow())??;
        Ok(Finished {
            status: child.wait(time_left())?.ok_or_else(too_slow)?,
            stdout,
            stderr,
        })
    }
}

impl Finished {
    /// What was [kept](Subprocess::keep_output) of its standard output, without capability tokens.
    pub fn output(&self) -> String {
        self.stdout.text()
    }

    /// What it said on standard error as one line, or else how it ended.
    pub fn error_summary(&self) -> String {
        match excerpt(&self.stderr.text(), 200) {
            nothing if nothing.is_empty() => self.status.to_string(),
            summary => summary,
        }
    }
}

/// Runs a person's own command at their terminal, for as long as it takes.
#[cfg(feature = "ledger")]
pub(crate) fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    let status = Child::spawn(command, Placement::Foreground)?.wait(Duration::MAX)?;
    status.ok_or(io::ErrorKind::TimedOut.into())
}

type Output = Result<RawText, Failure>;

fn in_background<P: Send + 'static>(
    pipe: Option<P>,
    read: impl FnOnce(P) -> Output + Send + 'static,
) -> io::Result<Receiver<Output>> {
    let pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    // Sending fails, harmlessly, once the program has been given up on.
    thread::Builder::new().spawn(move || drop(sender.send(read(pipe))))?;
    Ok(receiver)
}

fn read_all(pipe: impl Read, mebibytes: u64) -> Output {
    let mut bytes = Vec::new();
    let limit = mebibytes.saturating_mul(1 << 20);
    pipe.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(Failure::TooMuchOutput(mebibytes));
    }
    Ok(bytes.into())
}

/// Keeps the first `length` bytes, and drains the rest so that the writer never blocks.
fn read_start(mut pipe: impl Read, length: u64) -> Output {
    let mut bytes = Vec::new();
    pipe.by_ref().take(length).read_to_end(&mut bytes)?;
    io::copy(&mut pipe, &mut io::sink())?;
    Ok(bytes.into())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs::File;

    use orca_fixtures::CAPABILITY_TOKEN;

    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn shell(script: &str, time: Duration) -> Subprocess {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Subprocess::new(command, time)
    }

    #[test]
    fn a_flood_on_standard_error_blocks_nothing() {
        let script = "yes oops | head -c 1000000 >&2; echo done; exit 3";
        let finished = shell(script, AMPLE).keep_output(1).run().unwrap();
        assert_eq!(finished.output(), "done\n");
        assert_eq!(finished.status.code(), Some(3));
        assert!(finished.error_summary().starts_with("oops oops"));
    }

    #[test]
    fn input_that_is_not_read_and_output_that_is_not_kept_block_nothing() {
        let subprocess = shell("head -c 3000000 /dev/zero", AMPLE).input(vec![0; 3_000_000]);
        let finished = subprocess.run().unwrap();
        assert!(finished.status.success());
        assert_eq!(finished.output(), "");
    }

    #[test]
    fn both_outputs_are_redacted() {
        let subprocess = shell("read it; echo $it; echo $it >&2", AMPLE).keep_output(1);
        let finished = subprocess.input(CAPABILITY_TOKEN).run().unwrap();
        assert_eq!(finished.output(), "[capability redacted]\n");
        assert_eq!(finished.error_summary(), "[capability redacted]");
    }

    #[test]
    fn a_program_that_hangs_is_given_up_on_with_its_pipes_open_or_closed() {
        for script in ["sleep 600", "exec >&- 2>&-; sleep 600", "sleep 600 & exit"] {
            let outcome = shell(script, Duration::from_millis(100)).run();
            assert!(matches!(outcome, Err(Failure::TooSlow(_))), "{script}");
        }
    }

    #[test]
    fn a_program_that_passes_a_limit_is_killed_with_what_it_started() {
        let directory = tempfile::tempdir().unwrap();
        let fifo = directory.path().join("fifo");
        assert!(
            Command::new("mkfifo")
                .arg(&fifo)
                .status()
                .unwrap()
                .success()
        );
        // Reading it ends only when every process that holds it open is gone.
        let script = format!("exec 3>{}; sleep 600 & yes", fifo.display());
        let (closed, wait) = mpsc::channel();
        thread::spawn(move || closed.send(io::read_to_string(File::open(fifo).unwrap()).is_ok()));

        let outcome = shell(&script, AMPLE).keep_output(1).run();
        assert!(matches!(outcome, Err(Failure::TooMuchOutput(1))));
        assert_eq!(wait.recv_timeout(AMPLE), Ok(true));
    }
}
