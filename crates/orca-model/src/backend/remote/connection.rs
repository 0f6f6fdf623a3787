//! One run of `ssh`: its pipes as frames, with limits on what the far side can make this side do.

use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::{Frame, GREETING, MAX_LINE_BYTES, Request, VERSION, read_line};
use super::ssh::{LinkFailure, Ssh};
use super::traffic::{Metered, Traffic};
use crate::system::process::Child;
use crate::system::text::{RawText, redact, redact_json};

/// The far side sends its clock at least every three seconds.
const SILENCE_LIMIT: Duration = Duration::from_secs(10);

/// Logging in can take longer, but not for ever, whatever a shell prints meanwhile.
const GREETING_LIMIT: Duration = Duration::from_secs(20);

/// An `ssh` that has named a web address waits for a person. Another would name another address.
const BROWSER_LOGIN_LIMIT: Duration = Duration::from_mins(10);
/// How much a shell may print before orca-viz starts, and how much of its errors is kept.
const MAX_BANNER_BYTES: u64 = 256 << 10;
const MAX_ERROR_BYTES: usize = 64 << 10;

/// How often a waiting connection checks whether it is still wanted.
const STEP: Duration = Duration::from_millis(200);

pub(super) struct Connection {
    child: Option<Child>,
    /// Nothing can be sent before the first frame: a shell's start-up files could read it.
    pub(super) requests: Sender<Request>,
    frames: Receiver<Result<(Frame, usize), LinkFailure>>,
    error_reader: JoinHandle<()>,
    pub(super) traffic: Arc<Mutex<Traffic>>,
    opened_at: Instant,
}

impl Connection {
    pub(super) fn open(ssh: &Ssh) -> Result<Self, LinkFailure> {
        let mut child = ssh.spawn().map_err(LinkFailure::Spawn)?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(LinkFailure::Spawn(io::ErrorKind::BrokenPipe.into()));
        };
        let (requests, to_send) = mpsc::channel::<Request>();
        thread::spawn(move || -> io::Result<()> {
            for request in to_send {
                stdin.write_all((serde_json::to_string(&request)? + "\n").as_bytes())?;
            }
            Ok(())
        });
        let traffic = Arc::<Mutex<Traffic>>::default();
        let shared = Arc::clone(&traffic);
        let error_reader = thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(count @ 1..) = stderr.read(&mut piece) {
                let errors = &mut shared.lock().errors;
                let room = MAX_ERROR_BYTES - errors.len();
                errors.extend(&piece[..count.min(room)]);
            }
        });
        let (sender, frames) = mpsc::sync_channel(0);
        let shared = Arc::clone(&traffic);
        thread::spawn(move || {
            if let Err(failure) = read_frames(stdout, &shared, &sender) {
                // If nobody listens, the connection has been given up already.
                let _ = sender.send(Err(failure));
            }
        });
        Ok(Self {
            child: Some(child),
            requests,
            frames,
            error_reader,
            traffic,
            opened_at: Instant::now(),
        })
    }

    /// The next frame with its size, or `None` if there was none for a moment.
    pub(super) fn receive(&mut self) -> Result<Option<(Frame, usize)>, LinkFailure> {
        match self.frames.recv_timeout(STEP) {
            Ok(frame) => frame.map(Some),
            Err(RecvTimeoutError::Timeout) => self.timeout().map_or(Ok(None), Err),
            Err(RecvTimeoutError::Disconnected) => Err(self.exit()),
        }
    }

    /// The login that `ssh` waits for, once it has waited too long for that to be a mere banner.
    pub(super) fn awaited_login(&self) -> Option<LinkFailure> {
        (self.opened_at.elapsed() > SILENCE_LIMIT).then(|| self.traffic.lock().browser_login())?
    }

    fn timeout(&self) -> Option<LinkFailure> {
        let (awaits_login, age) = (self.awaited_login().is_some(), self.opened_at.elapsed());
        let traffic = self.traffic.lock();
        if traffic.has_greeted {
            let seconds = SILENCE_LIMIT.as_secs();
            return (traffic.silence() > SILENCE_LIMIT).then_some(LinkFailure::Silent { seconds });
        }
        let limit = if awaits_login {
            BROWSER_LOGIN_LIMIT
        } else {
            GREETING_LIMIT
        };
        (age > limit).then(|| traffic.delay(age))
    }

    fn exit(&mut self) -> LinkFailure {
        let child = self.child.take();
        let status = child.and_then(|child| child.wait(Duration::from_secs(1)).ok()?);
        // Something that `ssh` started can hold the pipe open after it has gone.
        let started = Instant::now();
        while !self.error_reader.is_finished() && started.elapsed() < STEP {
            thread::sleep(Duration::from_millis(1));
        }
        LinkFailure::Exited(status, self.traffic.lock().error_text())
    }
}

fn read_frames(
    stdout: impl Read,
    traffic: &Arc<Mutex<Traffic>>,
    frames: &SyncSender<Result<(Frame, usize), LinkFailure>>,
) -> Result<(), LinkFailure> {
    let invalid = |error: &dyn std::error::Error| LinkFailure::Invalid(error.to_string());
    let metered = Metered {
        reader: stdout,
        traffic: Arc::clone(traffic),
    };
    let mut input = BufReader::with_capacity(64 << 10, metered);
    let mut banner = input.by_ref().take(MAX_BANNER_BYTES);
    let greeting = loop {
        let Some(line) = read_line(&mut banner, u64::MAX).map_err(|error| invalid(&error))? else {
            if banner.limit() > 0 {
                return Ok(());
            }
            let fault = "its shell prints too much before orca-viz starts";
            return Err(LinkFailure::Invalid(fault.to_owned()));
        };
        if let Some(rest) = RawText::from(line).text().strip_prefix(GREETING) {
            break rest.trim().to_owned();
        }
    };
    let (versions, program) = greeting.split_once(' ').unwrap_or((&greeting, "?"));
    let mut versions = versions.split(',');
    if !versions.any(|version| version.parse() == Ok(VERSION)) {
        return Err(LinkFailure::Version(program.to_owned()));
    }

    traffic.lock().has_greeted = true;
    while let Some(line) = read_line(&mut input, MAX_LINE_BYTES).map_err(|error| invalid(&error))? {
        let line = std::str::from_utf8(&line).map_err(|error| invalid(&error))?;
        // The far side should have done this.
        let frame = serde_json::from_str(&redact_json(line));
        let frame =
            frame.map_err(|error| LinkFailure::Invalid(redact(&error.to_string()).into_owned()))?;
        if frames.send(Ok((frame, line.len()))).is_err() {
            break;
        }
    }
    Ok(())
}
