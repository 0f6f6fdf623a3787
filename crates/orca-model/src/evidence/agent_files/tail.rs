//! Following the end of one transcript, to know what its agent is doing.

use std::io;

use super::MAX_DETAIL_CHARS;
use super::events::{EventReader, LOOK_BACK_BYTES, Line};
use super::file::Stamp;
use super::format::{Ending, Event};
use super::homes::TranscriptPath;
use super::models::Context;
use crate::text::excerpt;
use crate::time::Timestamp;

/// A file that has grown by more than this is read from near its end again.
const MAX_GROWTH_BYTES: u64 = 8 << 20;

/// The most open calls, and the most running subagents, that are remembered.
const MAX_OPEN: usize = 256;

pub(super) struct Tail {
    pub(super) transcript: TranscriptPath,
    stamp: Option<Stamp>,
    reader: Option<EventReader>,
    pub(super) latest: Latest,
}

/// The state that a transcript's last lines leave its agent in.
#[derive(Debug, Default)]
pub(super) struct Latest {
    /// What last changed in the turn, and when.
    pub(super) turn: Option<(Turn, Timestamp)>,
    /// Calls with no result yet, oldest first.
    pub(super) open_calls: Vec<OpenCall>,
    pub(super) last_words: Option<String>,
    pub(super) seen_at: Option<Timestamp>,
    /// The subagents that were seen to start and not to end.
    pub(super) subagents: Vec<String>,
    /// Those that were started before the lines that were read.
    earlier_subagents: usize,
    model: Option<String>,
    context_tokens: Option<u64>,
    window: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Running,
    Ended(Ending),
}

#[derive(Debug)]
pub(super) struct OpenCall {
    id: String,
    pub(super) name: String,
    pub(super) input: String,
    pub(super) since: Timestamp,
}

impl Tail {
    pub(super) fn new(transcript: TranscriptPath) -> Self {
        Self {
            transcript,
            stamp: None,
            reader: None,
            latest: Latest::default(),
        }
    }

    /// Reads what was added, and says whether the file had changed.
    pub(super) fn refresh(&mut self) -> bool {
        let stamp = Stamp::of(&self.transcript.path);
        if stamp == self.stamp {
            return false;
        }
        self.stamp = stamp;
        if self.read().is_err() {
            (self.reader, self.latest) = (None, Latest::default());
        }
        true
    }

    fn read(&mut self) -> io::Result<()> {
        let (file, Stamp { len, .. }) = self.transcript.open()?;
        if let Some(reader) = &mut self.reader
            && reader.cursor.fits(&file)
            && len.saturating_sub(reader.cursor.offset()) <= MAX_GROWTH_BYTES
        {
            return reader.read(&file, len, |line| self.latest.note(line));
        }
        for look_back in LOOK_BACK_BYTES {
            self.latest = Latest::default();
            let reader = EventReader::new(&self.transcript, len.saturating_sub(look_back));
            let reader = self.reader.insert(reader);
            reader.read(&file, len, |line| self.latest.note(line))?;
            if look_back >= len || self.latest.turn.is_some() && self.latest.model.is_some() {
                break;
            }
        }
        Ok(())
    }
}

impl Latest {
    pub(super) fn running_subagents(&self) -> usize {
        self.subagents.len().saturating_add(self.earlier_subagents)
    }

    pub(super) fn context(&self) -> Context {
        Context::new(self.model.clone(), self.context_tokens, self.window)
    }

    fn note(&mut self, line: Line) {
        match line {
            Line::Dated(at, events) => {
                self.seen_at = self.seen_at.max(Some(at));
                events.into_iter().for_each(|event| self.apply(at, event));
            }
            // Only a tool's result is that long.
            Line::TooLong if !self.open_calls.is_empty() => drop(self.open_calls.remove(0)),
            Line::TooLong => {}
        }
    }

    fn apply(&mut self, at: Timestamp, event: Event) {
        match event {
            Event::Origin(_) => {}
            Event::Call(call) if call.is_main => {
                self.context_tokens = Some(call.tokens.context());
                self.model = call.model.or(self.model.take());
            }
            Event::Call(_) => {}
            Event::Window(tokens) => self.window = Some(tokens),
            Event::Compacted => self.context_tokens = None,
            Event::Prompt(_) => {
                self.open_calls.clear();
                self.last_words = None;
                self.turn = Some((Turn::Running, at));
            }
            Event::Working => self.keep_running(at),
            Event::Said(words) => {
                self.last_words = Some(excerpt(&words, MAX_DETAIL_CHARS));
                self.keep_running(at);
            }
            Event::ToolCalled { id, name, input } => {
                let input = excerpt(&input, MAX_DETAIL_CHARS);
                push_bounded(
                    &mut self.open_calls,
                    OpenCall {
                        id,
                        name,
                        input,
                        since: at,
                    },
                );
                self.turn = Some((Turn::Running, at));
            }
            Event::ToolReturned { id } => {
                self.open_calls.retain(|call| call.id != id);
                self.turn = Some((Turn::Running, at));
            }
            Event::SubagentStarted(id) if self.subagents.contains(&id) => {}
            Event::SubagentStarted(id) => push_bounded(&mut self.subagents, id),
            Event::SubagentEnded(id) => self.subagents.retain(|running| *running != id),
            Event::BackgroundSubagents(count) => {
                self.subagents
                    .drain(..self.subagents.len().saturating_sub(count));
                self.earlier_subagents = (count - self.subagents.len()).min(MAX_OPEN);
            }
            // A turn's end may be recorded twice, and only the first says why.
            Event::TurnEnded(Ending::Finished)
                if matches!(self.turn, Some((Turn::Ended(_), _))) => {}
            Event::TurnEnded(ending) => {
                self.open_calls.clear();
                self.turn = Some((Turn::Ended(ending), at));
            }
        }
    }

    fn keep_running(&mut self, at: Timestamp) {
        if !matches!(self.turn, Some((Turn::Running, _))) {
            self.turn = Some((Turn::Running, at));
        }
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T) {
    if items.len() == MAX_OPEN {
        items.remove(0);
    }
    items.push(item);
}
