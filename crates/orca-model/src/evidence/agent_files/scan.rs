//! The figures of one whole transcript, without its text, kept up to date as it grows.

use std::io;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;

use super::file::Stamp;
use super::format::{Call, Depth, Event, Origin, Parser, Tokens, holds};
use super::homes::TranscriptPath;
use super::json::{Json, utf8};
use super::lines::Cursor;
use crate::id::{AttemptId, RunId};
use crate::text::pattern;
use crate::time::Timestamp;

/// The lines of one response are close together, though not always neighbours.
const REPEAT_DISTANCE: usize = 4;

pub(super) struct Scan {
    pub(super) transcript: TranscriptPath,
    /// The file as it was last listed.
    pub(super) stamp: Stamp,
    /// The file as it was when it was last read to its end.
    finished: Option<Stamp>,
    cursor: Cursor,
    parser: Box<dyn Parser>,
    pub(super) figures: Figures,
    /// Why the file could not be read.
    pub(super) problem: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Figures {
    pub(super) origin: Origin,
    pub(super) started_at: Option<Timestamp>,
    pub(super) seen_at: Timestamp,
    /// When each prompt was typed.
    pub(super) prompts: Vec<Timestamp>,
    /// The prompts that handed the agent a task.
    pub(super) dispatches: Vec<(Timestamp, AttemptId)>,
    /// When the agent created a Run or bound itself to one.
    pub(super) runs: Vec<(Timestamp, RunId)>,
    pub(super) responses: Vec<Response>,
    pub(super) models: Vec<Option<String>>,
    pub(super) compactions: Vec<Timestamp>,
    pub(super) window: Option<u64>,
    /// Lines that were too long to read.
    pub(super) long_lines: usize,
    /// A call to `run-create` or `run-use`, whose result will name the Run.
    binding_call: Option<String>,
}

/// A [`Call`], made small because there can be a million.
#[derive(Clone, Copy, Debug)]
pub(super) struct Response {
    pub(super) key: u64,
    pub(super) at: Timestamp,
    pub(super) tokens: Tokens,
    /// An index into [`Figures::models`].
    pub(super) model: u8,
    pub(super) is_key_local: bool,
    pub(super) is_main: bool,
}

impl Scan {
    pub(super) fn new(transcript: TranscriptPath, stamp: Stamp) -> Self {
        Self {
            parser: transcript.format.parser(&transcript.path),
            transcript,
            stamp,
            finished: None,
            cursor: Cursor::default(),
            figures: Figures::default(),
            problem: None,
        }
    }

    /// The session that this one came from.
    pub(super) fn parent(&self) -> Option<&str> {
        self.figures.origin.parent.as_deref()
    }

    pub(super) fn is_finished(&self) -> bool {
        self.finished == Some(self.stamp)
    }

    pub(super) fn has_start(&self) -> bool {
        self.figures.started_at.is_some() || self.is_finished()
    }

    pub(super) fn unread_bytes(&self) -> u64 {
        let unread = self.stamp.len.saturating_sub(self.cursor.offset());
        if self.is_finished() { 0 } else { unread }
    }

    /// Reads just far enough to know when and where the session began.
    pub(super) fn read_start(&mut self, limit: u64) {
        self.read_until(limit, |figures| figures.started_at.is_some());
    }

    /// Reads on for about `limit` bytes, or to the end.
    pub(super) fn read(&mut self, limit: u64) {
        self.read_until(limit, |_| false);
        self.figures.responses.shrink_to_fit();
    }

    fn read_until(&mut self, limit: u64, is_enough: fn(&Figures) -> bool) {
        match self.try_read(limit, is_enough) {
            Ok(()) => self.problem = None,
            Err(error) => {
                *self = Self::new(self.transcript.clone(), self.stamp);
                self.finished = Some(self.stamp);
                self.problem = Some(format!("{}: {error}", self.transcript.path.display()));
            }
        }
    }

    fn try_read(&mut self, limit: u64, is_enough: fn(&Figures) -> bool) -> io::Result<()> {
        let (file, stamp) = self.transcript.open()?;
        self.stamp = stamp;
        if !self.cursor.fits(&file) {
            *self = Self::new(self.transcript.clone(), stamp);
        }
        let end = stamp.len.min(self.cursor.offset().saturating_add(limit));
        let mut events = Vec::new();
        self.cursor.advance(&file, end, |line| {
            let Some(line) = line else {
                self.figures.long_lines += 1;
                return ControlFlow::Continue(());
            };
            let may_bind =
                self.figures.binding_call.is_some() || holds!(line, "orchestration run-");
            if may_bind || self.parser.may_have_figures(line) {
                let depth = if may_bind {
                    Depth::Everything
                } else {
                    Depth::Figures
                };
                let at = self
                    .parser
                    .parse(Json::new(&utf8(line)), depth, &mut events);
                self.figures.apply(at, events.drain(..), line);
            }
            if is_enough(&self.figures) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        if end == stamp.len && !is_enough(&self.figures) {
            self.finished = Some(stamp);
        }
        Ok(())
    }
}

impl Figures {
    fn apply(&mut self, at: Option<Timestamp>, events: impl Iterator<Item = Event>, line: &[u8]) {
        static DISPATCH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"--dispatch-id[ =]+["']?([0-9A-Za-z_-]{1,100})"#));
        static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"run_[0-9a-f]{8,64}"));

        self.started_at = self.started_at.or(at);
        // A line without a time still has its tokens.
        let at = at.unwrap_or(self.seen_at);
        self.seen_at = self.seen_at.max(at);
        for event in events {
            match event {
                Event::Origin(origin) => self.origin = origin,
                Event::Prompt(text) => {
                    self.prompts.push(at);
                    self.binding_call = None;
                    let attempt = DISPATCH.captures(&text).map(|found| found[1].into());
                    self.dispatches.extend(attempt.map(|attempt| (at, attempt)));
                }
                Event::Call(call) => self.add(at, call),
                Event::Window(tokens) => self.window = Some(tokens),
                Event::Compacted => self.compactions.push(at),
                Event::ToolCalled { id, input, .. } if binds_run(&input) => {
                    self.binding_call = Some(id);
                }
                Event::ToolReturned { id } if self.binding_call.as_ref() == Some(&id) => {
                    self.binding_call = None;
                    let run = RUN.find(&utf8(line)).map(|found| found.as_str().into());
                    self.runs.extend(run.map(|run| (at, run)));
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, at: Timestamp, call: Call) {
        let mut recent = self.responses.iter_mut().rev().take(REPEAT_DISTANCE);
        if let Some(known) = recent.find(|known| known.key == call.key) {
            // Earlier lines of a response may have been written before its output was counted.
            if call.tokens.total() > known.tokens.total() {
                known.tokens = call.tokens;
            }
            return;
        }
        let model = self.model_index(call.model);
        self.responses.push(Response {
            key: call.key,
            at,
            tokens: call.tokens,
            model,
            is_key_local: call.is_key_local,
            is_main: call.is_main,
        });
    }

    /// The last index has no entry, and so stands for every model past the 255th.
    fn model_index(&mut self, model: Option<String>) -> u8 {
        let known = self.models.iter().position(|known| *known == model);
        let index = known.unwrap_or(self.models.len());
        if known.is_none() && index < usize::from(u8::MAX) {
            self.models.push(model);
        }
        u8::try_from(index).unwrap_or(u8::MAX)
    }

    pub(super) fn model_of(&self, response: &Response) -> Option<&str> {
        self.models.get(usize::from(response.model))?.as_deref()
    }
}

fn binds_run(command: &str) -> bool {
    command.contains("orchestration run-create") || command.contains("orchestration run-use")
}
