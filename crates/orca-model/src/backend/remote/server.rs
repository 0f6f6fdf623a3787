//! The far side: serving a database on standard input and output.

use std::io::{self, BufRead, Write};
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::protocol::*;
use crate::archive::{Archive, stand_in};
use crate::backend::{Backend, Interest, Local, RunInput, Sweep};
use crate::data::{Notice, NoticeKind, Platform, RunId, time};
use crate::system::text::RawText;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const CLOCK_INTERVAL: Duration = Duration::from_secs(3);

/// A viewer takes two seconds of silence for a frozen link, so spaces are sent between the clocks.
/// They end up in front of the next line, where JSON allows them.
const SPACE_INTERVAL: Duration = Duration::from_millis(750);

/// Far more than a list of all the runs of a long history.
const MAX_REQUEST_BYTES: u64 = 16 << 20;

const VIEWER_IS_OLD: &str =
    "It runs a newer orca-viz: upgrade the one on the machine that you view from";

struct Server {
    local: Local,
    platform: Platform,
    output: Mutex<Box<dyn Write + Send>>,
    /// Absent until the viewer has said what it wants.
    interest: Mutex<Option<Interest>>,
    sent: Mutex<Sent>,
}

/// What the viewer has, against which patches are made.
#[derive(Default)]
struct Sent {
    runs: HashMap<RunId, RunInput>,
    evidence: Value,
}

/// Returns when the input ends. Its threads end once the server is gone or the output is closed.
pub(crate) fn serve(
    local: Local,
    platform: Platform,
    mut input: &mut dyn BufRead,
    mut output: Box<dyn Write + Send>,
) -> io::Result<()> {
    // A banner from the shell may lack its own line end.
    let program = env!("CARGO_PKG_VERSION");
    writeln!(output, "\n{GREETING} {VERSION} {program}")?;
    output.flush()?;
    let server = Arc::new(Server {
        local,
        platform,
        output: Mutex::new(output),
        interest: Mutex::default(),
        sent: Mutex::default(),
    });
    server.send_clock()?;
    repeat(&server, CLOCK_INTERVAL, Server::send_clock);
    repeat(&server, SPACE_INTERVAL, |server| server.write(" "));
    let updater = repeat(&server, POLL_INTERVAL, |server| {
        server.send_update(Sweep::WhenDue)
    });

    while let Some(line) = read_line(&mut input, MAX_REQUEST_BYTES)? {
        match RawText::from(line).json()? {
            Request::Follow { version, .. } if version != VERSION => {
                let fault = format!("protocol {version} is not known here");
                return Err(io::Error::other(fault));
            }
            Request::Follow { interest, .. } => {
                *server.interest.lock() = Some(interest);
                updater.unpark();
            }
            Request::Ask { id, question } => {
                let server = Arc::clone(&server);
                thread::spawn(move || {
                    let answer = server.answer(question).map_err(|error| error.to_string());
                    // If the output is closed, nobody is waiting.
                    let _ = server.send(&Frame::Answer(id, answer));
                });
            }
        }
    }
    Ok(())
}

fn repeat(server: &Arc<Server>, interval: Duration, work: fn(&Server) -> io::Result<()>) -> Thread {
    let server = Arc::downgrade(server);
    let thread = thread::spawn(move || {
        thread::park_timeout(interval);
        while server.upgrade().is_some_and(|server| work(&server).is_ok()) {
            thread::park_timeout(interval);
        }
    });
    thread.thread().clone()
}

impl Server {
    fn send_clock(&self) -> io::Result<()> {
        self.send(&Frame::Clock(time::now()))
    }

    fn send_update(&self, sweep: Sweep) -> io::Result<()> {
        let Some(interest) = self.interest.lock().clone() else {
            return Ok(());
        };
        let mut sent = self.sent.lock();
        let mut delta = self.local.update(&interest, sweep);
        if let Some(status) = delta.status.as_mut().filter(|_| !interest.knows_sessions) {
            let text = format!("Its agents are not shown. {VIEWER_IS_OLD}.");
            status
                .notices
                .push(Notice::new(NoticeKind::ReadFailed, text));
        }
        if delta.is_empty() {
            return Ok(());
        }
        let mut update = Update {
            status: delta
                .status
                .map(|status| FarStatus::of(status, self.platform)),
            removed: delta.removed,
            ..Update::default()
        };
        sent.runs.retain(|id, _| !update.removed.contains(id));
        for run in delta.runs {
            let patch = RunPatch::between(sent.runs.get(&run.id), &run);
            update.runs.push(patch);
            sent.runs.insert(run.id.clone(), run);
        }
        if let Some(evidence) = delta.evidence.filter(|_| interest.knows_sessions) {
            // Through text, so that a session's code is not compiled a second time for a `Value`.
            let evidence = serde_json::from_str(&serde_json::to_string(&evidence)?)?;
            update.sessions = merge_patch(&sent.evidence, &evidence);
            sent.evidence = evidence;
        }
        self.send(&Frame::Update(Box::new(update)))
    }

    fn answer(&self, question: RemoteCall) -> Result<Box<RawValue>, Box<dyn std::error::Error>> {
        let local = &self.local;
        let knows_sessions = |interest: &Interest| interest.knows_sessions;
        let is_old = !self.interest.lock().as_ref().is_some_and(knows_sessions);
        let answer = match question {
            RemoteCall::Steps(..) => return Err(VIEWER_IS_OLD.into()),
            RemoteCall::Usage(_) if is_old => return Err(VIEWER_IS_OLD.into()),
            RemoteCall::Load(ids) => {
                let runs = local.load(&ids)?;
                let patches = runs.iter().map(|run| RunPatch::between(None, run));
                to_raw_value(&Vec::from_iter(patches))
            }
            RemoteCall::Export(ids) => {
                self.send_update(Sweep::Never)?;
                let archives = local.export(&ids)?;
                to_raw_value(&Vec::from_iter(archives.iter().map(Archive::as_json)))
            }
            RemoteCall::SavedOutput(run, id) => to_raw_value(&local.saved_output(&run, &id)?),
            RemoteCall::TaskTitles => to_raw_value(&local.task_titles()?),
            RemoteCall::Search(search) => to_raw_value(&local.search(&search)?),
            RemoteCall::Usage(request) => to_raw_value(&local.usage(&request, &|_, _| {})?),
            RemoteCall::Sessions(query) => to_raw_value(&local.sessions(&query)?),
            RemoteCall::Session(request) => to_raw_value(&local.session(&request)?),
            RemoteCall::CountUsage => {
                self.send_update(Sweep::Never)?;
                local.count_usage();
                self.send_update(Sweep::Never)?;
                to_raw_value(&())
            }
        };
        Ok(answer?)
    }

    fn send(&self, frame: &Frame) -> io::Result<()> {
        let line = serde_json::to_string(frame)? + "\n";
        self.write(&stand_in::mask_pane_keys(&line))
    }

    fn write(&self, text: &str) -> io::Result<()> {
        let mut output = self.output.lock();
        output.write_all(text.as_bytes())?;
        output.flush()
    }
}
