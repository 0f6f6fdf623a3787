//! Reading every event of a transcript, from near its end onwards.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;

use super::format::{Depth, Event, Parser};
use super::homes::TranscriptPath;
use super::json::{Json, utf8};
use super::lines::Cursor;
use crate::time::Timestamp;

/// How far from the end reading starts. Each is tried in turn until enough has been found.
pub(super) const LOOK_BACK_BYTES: [u64; 4] = [64 << 10, 512 << 10, 4 << 20, 128 << 20];

pub(super) struct EventReader {
    pub(super) cursor: Cursor,
    parser: Box<dyn Parser>,
}

/// A line that shows the agent at work.
pub(super) enum Line {
    Dated(Timestamp, Vec<Event>),
    TooLong,
}

impl EventReader {
    pub(super) fn new(transcript: &TranscriptPath, offset: u64) -> Self {
        Self {
            cursor: Cursor::at(offset),
            parser: transcript.format.parser(&transcript.path),
        }
    }

    pub(super) fn read(
        &mut self,
        file: &File,
        end: u64,
        mut visit: impl FnMut(Line),
    ) -> io::Result<()> {
        self.cursor.advance(file, end, |line| {
            let mut events = Vec::new();
            let at = line.map(|line| {
                self.parser
                    .parse(Json::new(&utf8(line)), Depth::Everything, &mut events)
            });
            match at {
                Some(Some(at)) => visit(Line::Dated(at, events)),
                Some(None) => {}
                None => visit(Line::TooLong),
            }
            ControlFlow::Continue(())
        })
    }
}
