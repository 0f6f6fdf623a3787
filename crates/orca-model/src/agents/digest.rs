//! All that is kept of one transcript: figures, and the positions of its texts.
//!
//! A digest is a fold over the transcript's events, so it can be saved and taken up again when the
//! file has grown. It holds nothing that an agent wrote except paths: a text that a screen needs
//! is read again from its position.
//!
//! The tally stores a digest's fields in order and without their names. So a change to any type in
//! it needs a new version of the tally, and a way to read the rows of the old one.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::commands::CommandLine;
use super::event::{
    AgentEvent, Call, CallKind, CallOutcome, LimitReading, Record, Response, SessionOrigin,
};
use super::program::Cursor;
use super::progress::{Deed, OpenCall, Progress};
use super::responses::{CountedResponse, Responses};
use crate::data::{AttemptId, CheckRun, Dollars, RunId, Timestamp, Work};
use crate::system::fingerprint;
use crate::system::json::utf8;
use crate::system::text::pattern;

/// Enough to tell the present pace.
const MOST_READINGS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Digest {
    pub(super) cursor: Cursor,
    pub(super) history: History,
    pub(super) progress: Progress,
    pub(super) responses: Responses,
    pub(super) models: Vec<String>,
    pub(super) compactions: Vec<Timestamp>,
    /// The last readings of its plan's limits that differ from the one before.
    pub(super) limits: Vec<LimitReading>,
    /// What it edited and checked in each turn, with the time at which that began.
    pub(super) work: Vec<(Timestamp, Work)>,
    /// How many lines were too long to read.
    pub(super) long_lines: u32,
    /// The history and progress with the records that may yet change, if there are any.
    pub(super) provisional: Option<Box<(History, Progress)>>,
}

/// What ties a session to other sessions, and to Orca's attempts and Runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) origin: SessionOrigin,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) seen_at: Option<Timestamp>,
    /// When each prompt was typed.
    pub(crate) prompts: Vec<Timestamp>,
    /// The prompts that handed the agent a task.
    pub(crate) dispatches: Vec<(Timestamp, AttemptId)>,
    /// When it created a Run or bound itself to one.
    pub(crate) bindings: Vec<(Timestamp, RunId)>,
    /// When it first started a worker in each Run, which makes the Run if there is none.
    pub(crate) worker_starts: Vec<(Timestamp, RunId)>,
    /// When it first started a subagent.
    pub(crate) delegated_at: Option<Timestamp>,
}

impl Digest {
    /// `raw` is the line as it was written, which is searched and never kept.
    pub(super) fn apply(&mut self, record: &mut Record, raw: &[u8]) {
        let history = &mut self.history;
        history.started_at = history.started_at.or(record.at);
        // A line without a time still has its tokens.
        let at = record.at.or(history.seen_at).unwrap_or_default();
        history.seen_at = history.seen_at.max(record.at);

        for event in record.events.drain(..) {
            self.progress.apply(&event, at, record.position);
            if event.starts_subagent() {
                self.history.delegated_at.get_or_insert(at);
            }
            match event {
                AgentEvent::SessionOrigin(origin) => self.history.origin = origin,
                AgentEvent::Prompt(text) => self.add_prompt(at, &text),
                AgentEvent::Response(response) => self.add_response(at, response),
                AgentEvent::Compacted => self.compactions.push(at),
                AgentEvent::Limit(reading) => self.add_reading(reading),
                AgentEvent::TooLong => self.long_lines += 1,
                AgentEvent::Called(call) => self.open(call, at, record.position),
                AgentEvent::Returned { call, outcome } => {
                    if let Some(call) = self.progress.close(call) {
                        self.settle(&call, outcome, at, raw);
                    }
                }
                AgentEvent::Did {
                    call,
                    action,
                    outcome,
                } => {
                    // A call that is still open has this for its outcome, and not its return.
                    let open = self.progress.calls.iter_mut().find(|open| open.id == call);
                    open.into_iter()
                        .for_each(|open| open.deed = Deed::default());
                    let done = OpenCall::new(call, self.deed(action), at, record.position);
                    self.settle(&done, outcome, at, raw);
                }
                _ => {}
            }
        }
    }

    fn add_prompt(&mut self, at: Timestamp, text: &str) {
        static DISPATCH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"--dispatch-id[ =]+["']?([0-9A-Za-z_-]{1,100})"#));

        self.history.prompts.push(at);
        let attempt = DISPATCH.captures(text).map(|found| found[1].into());
        self.history.dispatches.extend(attempt.map(|id| (at, id)));
    }

    fn add_response(&mut self, at: Timestamp, response: Response) {
        // Some programs make up a response, or record a failed one, with no tokens.
        if response.tokens.total() == 0 {
            return;
        }
        let counted = CountedResponse {
            key: response.key.to_be_bytes(),
            at_ms: at.timestamp_millis(),
            tokens: response.tokens,
            context: response.context.unwrap_or(0),
            cost: response.cost.map_or(0, Dollars::billionths),
            model: self.model_index(response.model),
            kind: response.kind,
        };
        self.responses.add(counted);
    }

    fn model_index(&mut self, model: Option<String>) -> u8 {
        let Some(model) = model else {
            return u8::MAX;
        };
        let known = self.models.iter().position(|known| *known == model);
        let index = known.unwrap_or(self.models.len());
        if known.is_none() && index < usize::from(u8::MAX) {
            self.models.push(model);
        }
        u8::try_from(index).unwrap_or(u8::MAX)
    }

    pub(super) fn model(&self, index: u8) -> Option<&str> {
        self.models.get(usize::from(index)).map(String::as_str)
    }

    fn add_reading(&mut self, reading: LimitReading) {
        let of_window = |known: &&mut LimitReading| known.window_minutes == reading.window_minutes;
        let mut earlier = self.limits.iter_mut().rev().filter(of_window);
        let is_the_same = |known: &&mut LimitReading| known.used_percent == reading.used_percent;
        // Of a run of equal readings, the first and the last say it all.
        match (
            earlier.next().filter(is_the_same),
            earlier.next().filter(is_the_same),
        ) {
            (Some(last), Some(_)) => *last = reading,
            _ => self.limits.push(reading),
        }
        self.limits
            .drain(..self.limits.len().saturating_sub(MOST_READINGS));
    }

    fn open(&mut self, call: Call, at: Timestamp, position: u64) {
        let is_poll = matches!(call.action, CallKind::Poll);
        let is_command = matches!(&call.action, CallKind::Shell(line) | CallKind::Script(line) if !line.is_empty());
        let open = OpenCall::new(call.id, self.deed(call.action), at, position);
        if is_command {
            self.progress.last_command = Some(open.clone());
        }
        let polled = self.progress.last_command.clone().filter(|_| is_poll);
        self.progress.open(match polled {
            // It stands for the command, which may be one that waits for Orca.
            Some(command) => OpenCall {
                id: call.id,
                deed: Deed {
                    waits_for: command.deed.waits_for,
                    ..Deed::default()
                },
                ..command
            },
            None => open,
        });
    }

    fn deed(&self, action: CallKind) -> Deed {
        match action {
            CallKind::Shell(command) => {
                let line = CommandLine::parse(&command);
                Deed {
                    signature: (!line.is_polling()).then(|| fingerprint(&[&command])),
                    may_change_things: !line.only_reads(),
                    checks: line.checks().collect(),
                    ..Deed::of_orca(&line)
                }
            }
            CallKind::Script(commands) => Deed::of_orca(&CommandLine::parse(&commands)),
            CallKind::Poll => Deed::default(),
            CallKind::Edit(paths) => {
                let cwd = self.history.origin.cwd.as_deref();
                let edits: Vec<_> = paths.iter().map(|path| absolute(path, cwd)).collect();
                Deed {
                    signature: Some(fingerprint(&edits)),
                    may_change_things: true,
                    edits,
                    ..Deed::default()
                }
            }
            CallKind::Ask(_) => Deed {
                asks: true,
                ..Deed::default()
            },
            CallKind::Subagent => Deed {
                is_subagent: true,
                may_change_things: true,
                ..Deed::default()
            },
            CallKind::Other(signature) => Deed {
                signature: Some(signature),
                ..Deed::default()
            },
        }
    }

    fn settle(&mut self, call: &OpenCall, outcome: CallOutcome, at: Timestamp, raw: &[u8]) {
        static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"run_[0-9a-f]{8,64}"));

        self.progress.settle(call, outcome);
        let deed = &call.deed;
        if let Some(is_certain) = deed.binds_run
            && matches!(outcome, CallOutcome::Succeeded | CallOutcome::Unknown)
            && let Some(run) = RUN.find(&utf8(raw))
        {
            let (run, history) = (RunId::from(run.as_str()), &mut self.history);
            if is_certain {
                history.bindings.push((at, run));
            } else if history.worker_starts.iter().all(|(_, known)| *known != run) {
                history.worker_starts.push((at, run));
            }
        }

        for path in deed
            .edits
            .iter()
            .filter(|_| outcome == CallOutcome::Succeeded)
        {
            self.work_of_turn().add_edit(path, at);
        }
        for check in deed
            .checks
            .iter()
            .filter(|_| outcome != CallOutcome::NotRun)
        {
            let failed = match outcome {
                CallOutcome::Succeeded => check.shows_success.then_some(false),
                CallOutcome::Failed => check.shows_failure.then_some(true),
                _ => None,
            };
            self.work_of_turn().add_check(&CheckRun {
                command: check.name.clone(),
                kind: check.kind,
                runs: 1,
                failures: u32::from(failed == Some(true)),
                last_at: call.since,
                last_failed: failed,
            });
        }
    }

    fn work_of_turn(&mut self) -> &mut Work {
        let prompted_at = self
            .history
            .prompts
            .last()
            .or(self.history.started_at.as_ref());
        let began = prompted_at.copied().unwrap_or_default();
        if self.work.last().is_none_or(|(at, _)| *at != began) {
            self.work.push((began, Work::default()));
        }
        let last = self.work.len() - 1;
        &mut self.work[last].1
    }
}

/// A path as the agent's machine spells it, without `.` and `..`.
fn absolute(path: &str, cwd: Option<&str>) -> String {
    let mut plain = PathBuf::new();
    for component in Path::new(cwd.unwrap_or_default()).join(path).components() {
        if component != Component::ParentDir || !plain.pop() {
            plain.push(component);
        }
    }
    plain.to_string_lossy().into_owned()
}
