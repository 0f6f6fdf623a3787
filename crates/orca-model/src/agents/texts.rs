//! Reading an agent's words again, from the positions that its digest has.

use std::collections::VecDeque;
use std::ops::{ControlFlow, RangeInclusive};

use super::commands::CommandLine;
use super::event::{AgentEvent, Call, CallKind, Ending, Record};
use super::program::{Cursor, WantedDetail};
use super::scan::Scan;
use crate::data::{AgentStep, AgentStepKind, Prompt, Timestamp};
use crate::system::text::{excerpt, printable, prose_excerpt};

/// The most characters that are kept of a tool's input, an error or a line of an agent's words.
pub(crate) const LONGEST_DETAIL: usize = 500;

/// The most bytes that are kept of a whole message, prompt or plan. No model writes this much.
const LONGEST_MESSAGE: usize = 512 << 10;

/// How far from the end the reading of steps starts. It goes further back until it has enough.
const FIRST_LOOK_BACK: u64 = 128 << 10;

impl Scan {
    /// Gives `visit` each event from a position on, with its record's position and time.
    fn read_from(
        &self,
        position: u64,
        mut visit: impl FnMut(u64, Option<Timestamp>, AgentEvent) -> ControlFlow<()>,
    ) {
        let mut each = |record: &mut Record, _: &[u8]| {
            let (position, at) = (record.position, record.at);
            record
                .events
                .drain(..)
                .try_for_each(|event| visit(position, at, self.with_short_path(event)))
        };
        let (transcript, mut cursor) = (&self.transcript, Cursor::at(position));
        // The scan has already said why a transcript cannot be read.
        let _ = transcript
            .program
            .read(transcript, &mut cursor, WantedDetail::Texts, &mut each);
    }

    /// A line has little room, and a file's name comes last in its path.
    fn with_short_path(&self, mut event: AgentEvent) -> AgentEvent {
        let (AgentEvent::Called(call), Some(cwd)) = (&mut event, &self.history().origin.cwd) else {
            return event;
        };
        let inside = call
            .input
            .strip_prefix(cwd)
            .and_then(|rest| rest.strip_prefix(['/', '\\']));
        match (&call.action, inside) {
            // Of a script, only the headings of a patch are changed, and never a command.
            (CallKind::Script(_), _) => {
                call.input = call.input.replace(&format!(" File: {cwd}/"), " File: ")
            }
            (CallKind::Shell(_), _) | (_, None) => {}
            (_, Some(inside)) => call.input = inside.to_owned(),
        }
        event
    }

    fn find<T>(&self, position: u64, mut pick: impl FnMut(AgentEvent) -> Option<T>) -> Option<T> {
        let mut found = None;
        self.read_from(position, |at, _, event| {
            found = (at == position).then(|| pick(event)).flatten();
            if found.is_some() || at > position {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        found
    }

    /// Of a dispatch it is only the task, without the pages of instructions that Orca puts first.
    pub(super) fn prompt_at(&self, position: u64) -> Option<String> {
        self.find(position, |event| match event {
            AgentEvent::Prompt(text) => whole(
                text.split_once("\n=== TASK ===\n")
                    .map_or(&text, |(_, task)| task),
            ),
            _ => None,
        })
    }

    pub(super) fn call_at(&self, position: u64, id: u64) -> Option<Call> {
        self.find(position, |event| match event {
            AgentEvent::Called(call) if call.id == id => Some(call),
            AgentEvent::Did {
                call,
                action: CallKind::Shell(command),
                ..
            } if call == id => Some(Call {
                id,
                tool: String::new(),
                input: command.clone(),
                action: CallKind::Shell(command),
            }),
            AgentEvent::Did {
                call,
                action: CallKind::Edit(paths),
                ..
            } if call == id => Some(Call {
                id,
                tool: "edit".to_owned(),
                input: paths.join(", "),
                action: CallKind::Edit(paths),
            }),
            _ => None,
        })
    }

    /// What the report or question that a call sends says.
    pub(super) fn report_at(&self, position: u64, id: u64) -> Option<String> {
        let (_, text) = CommandLine::parse(&self.call_at(position, id)?.input).report()?;
        whole(&text?)
    }

    pub(super) fn asking_at(&self, position: u64) -> Option<Prompt> {
        self.find(position, |event| match event {
            AgentEvent::Asks(prompt) | AgentEvent::AsksMeanwhile(prompt) => Some(prompt),
            _ => None,
        })
    }

    pub(super) fn error_at(&self, position: u64) -> Option<String> {
        self.find(position, |event| match event {
            AgentEvent::TurnEnded(Ending::UsageLimit(text, _) | Ending::ApiError(text)) => text,
            _ => None,
        })
    }

    /// The last thing that it said since it was prompted.
    pub(super) fn message(&self) -> Option<String> {
        let mut parts = Vec::new();
        self.read_from(self.progress().message?, |_, _, event| {
            match event {
                AgentEvent::Said(text) => parts.push(text),
                AgentEvent::Called(_) | AgentEvent::Prompt(_) | AgentEvent::TurnEnded(_)
                    if !parts.is_empty() =>
                {
                    return ControlFlow::Break(());
                }
                _ => {}
            }
            ControlFlow::Continue(())
        });
        whole(&parts.join("\n\n"))
    }

    /// The title that it or its person gave it.
    pub(super) fn own_title(&self) -> Option<String> {
        let in_transcript = self.progress().title.and_then(|position| {
            self.find(position, |event| match event {
                AgentEvent::Title(title) => Some(title),
                _ => None,
            })
        });
        in_transcript.or_else(|| self.transcript.program.title(&self.transcript))
    }

    /// Its title, or else the start of its first prompt.
    pub(crate) fn title(&self) -> Option<String> {
        let first_prompt = || self.prompt_at(self.progress().first_prompt?);
        self.own_title()
            .or_else(first_prompt)
            .map(|title| title_of(&title))
    }

    /// Its last `limit` steps within `period`, oldest first, and whether there are earlier ones.
    pub(super) fn steps(
        &self,
        period: &RangeInclusive<Timestamp>,
        limit: usize,
    ) -> (Vec<AgentStep>, bool) {
        let mut look_back = FIRST_LOOK_BACK;
        loop {
            let start = self
                .transcript
                .program
                .position_before_end(&self.transcript, look_back);
            let (mut steps, mut has_more) = (VecDeque::new(), false);
            let mut is_before_period = false;
            self.read_from(start, |_, at, event| {
                is_before_period |= at.is_some_and(|at| at < *period.start());
                let at = at.filter(|at| period.contains(at));
                steps.extend(at.and_then(|at| step(at, event)));
                if steps.len() > limit {
                    has_more = steps.pop_front().is_some();
                }
                ControlFlow::Continue(())
            });
            if has_more || start == 0 || is_before_period {
                return (steps.into(), has_more);
            }
            look_back = look_back.saturating_mul(4);
        }
    }
}

fn step(at: Timestamp, event: AgentEvent) -> Option<AgentStep> {
    let (kind, tool, text) = match event {
        AgentEvent::Said(words) if !words.trim().is_empty() => (
            AgentStepKind::Said,
            None,
            prose_excerpt(&words, LONGEST_DETAIL),
        ),
        AgentEvent::Called(call) => (AgentStepKind::Tool, Some(call.tool), call.input),
        AgentEvent::Compacted => (AgentStepKind::Compacted, None, String::new()),
        AgentEvent::TurnEnded(Ending::UsageLimit(text, _) | Ending::ApiError(text)) => {
            (AgentStepKind::Error, None, text.unwrap_or_default())
        }
        _ => return None,
    };
    Some(AgentStep {
        at,
        kind,
        tool,
        text: detail(&text),
    })
}

pub(crate) fn detail(text: &str) -> String {
    excerpt(text, LONGEST_DETAIL)
}

pub(super) fn title_of(text: &str) -> String {
    const LONGEST_TITLE: usize = 80;
    prose_excerpt(text.trim_start_matches(['#', ' ', '\n']), LONGEST_TITLE)
}

/// A text with its line breaks, unless it is blank.
pub(crate) fn whole(text: &str) -> Option<String> {
    let text = text.trim();
    let kept = &text[..text.floor_char_boundary(LONGEST_MESSAGE)];
    let mark = if kept.len() < text.len() { "…" } else { "" };
    (!kept.is_empty()).then(|| format!("{}{mark}", printable(kept)))
}
