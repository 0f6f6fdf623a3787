//! An agent's latest steps, read from the end of its transcript when someone looks.

use std::collections::VecDeque;
use std::io;
use std::ops::RangeInclusive;

use super::MAX_DETAIL_CHARS;
use super::events::{EventReader, LOOK_BACK_BYTES, Line};
use super::file::Stamp;
use super::format::{Ending, Event};
use super::homes::TranscriptPath;
use crate::data::{AgentStep, AgentStepKind};
use crate::text::excerpt;
use crate::time::Timestamp;

/// The last `limit` steps within `period`, oldest first.
pub(super) fn latest(
    transcript: &TranscriptPath,
    period: RangeInclusive<Timestamp>,
    limit: usize,
) -> io::Result<Vec<AgentStep>> {
    let (file, Stamp { len, .. }) = transcript.open()?;
    let mut steps = VecDeque::new();
    for look_back in LOOK_BACK_BYTES {
        steps.clear();
        let mut reader = EventReader::new(transcript, len.saturating_sub(look_back));
        reader.read(&file, len, |line| {
            if let Line::Dated(at, events) = line
                && period.contains(&at)
            {
                steps.extend(events.into_iter().filter_map(|event| step(at, event)));
                steps.drain(..steps.len().saturating_sub(limit));
            }
        })?;
        if look_back >= len || steps.len() == limit {
            break;
        }
    }
    Ok(steps.into())
}

fn step(at: Timestamp, event: Event) -> Option<AgentStep> {
    let (kind, tool, text) = match event {
        Event::Said(words) => (AgentStepKind::Said, None, words),
        Event::ToolCalled { name, input, .. } => (AgentStepKind::Tool, Some(name), input),
        Event::Compacted => (AgentStepKind::Compacted, None, String::new()),
        Event::TurnEnded(Ending::UsageLimit { message, .. } | Ending::ApiError { message }) => {
            (AgentStepKind::Error, None, message.unwrap_or_default())
        }
        _ => return None,
    };
    let text = excerpt(&text, MAX_DETAIL_CHARS);
    Some(AgentStep {
        at,
        kind,
        tool,
        text,
    })
}
