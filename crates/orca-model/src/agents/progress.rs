//! Where a transcript leaves its agent: in which turn, in which calls, with what left running.

use serde::{Deserialize, Serialize};

use super::commands::{CheckCommand, CommandLine};
use super::event::{AgentEvent, Approvals, CallOutcome, Ending, JobKind};
use crate::data::{Awaited, ReportKind, Timestamp};

/// The most open calls, jobs and failing calls that are remembered.
const MOST_OPEN: usize = 256;

/// A position is that of the record which has the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) turn: Option<AgentTurn>,
    /// Calls with no result yet, oldest first.
    pub(super) calls: Vec<OpenCall>,
    /// The last call that ran a command, which may go on after the call has returned.
    pub(super) last_command: Option<OpenCall>,
    /// The last call that needed an approval.
    needs_approval: Option<u64>,
    pub(super) jobs: Vec<Job>,
    /// A prompt that no call describes, and since when it shows.
    pub(super) asking: Option<(Timestamp, u64)>,
    /// A question that it asked in passing, and that has not been answered.
    left_open: Option<u64>,
    pub(super) failing: Vec<Streak>,
    /// The last of each kind.
    pub(super) reports: Vec<ReportCall>,
    pub(super) approvals: Option<Approvals>,
    pub(super) window: Option<u64>,
    pub(super) is_long_window: Option<bool>,
    /// When either of those was last stated.
    pub(super) window_stated_at: Option<Timestamp>,
    /// The size of the context as the program last stated it, for when no response shows it.
    pub(super) stated_context: Option<u32>,
    pub(super) title: Option<u64>,
    pub(super) first_prompt: Option<u64>,
    pub(super) last_prompt: Option<u64>,
    /// The first part of the last thing that it said since that prompt.
    pub(super) message: Option<u64>,
    /// Whether it has done nothing else since it began to say that.
    pub(super) is_speaking: bool,
    pub(super) has_quit: bool,
    /// How many lines could not be understood since the last that moved the turn on.
    pub(super) unreadable: u32,
}

/// What last changed in a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct AgentTurn {
    pub(super) state: TurnState,
    pub(super) since: Timestamp,
    pub(super) position: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum TurnState {
    Running,
    Finished,
    Interrupted,
    UsageLimit(Option<Timestamp>),
    ApiError,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OpenCall {
    pub(super) id: u64,
    /// The call at `position` whose tool and input describe it.
    pub(super) shown_as: u64,
    pub(super) since: Timestamp,
    pub(super) position: u64,
    pub(super) deed: Deed,
}

/// What a call will have done, if it succeeds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Deed {
    /// The same for calls that are the same. A call that is meant to be repeated has none.
    pub(super) signature: Option<u64>,
    /// Whether a failing call is worth another try after it.
    pub(super) may_change_things: bool,
    pub(super) edits: Vec<String>,
    pub(super) checks: Vec<CheckCommand>,
    pub(super) asks: bool,
    pub(super) is_subagent: bool,
    pub(super) binds_run: Option<bool>,
    pub(super) waits_for: Option<Awaited>,
    pub(super) report: Option<ReportKind>,
}

/// Something that a call left running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) call: u64,
    alias: u64,
    pub(super) kind: JobKind,
    /// The call that started it, if that was seen.
    pub(super) position: Option<u64>,
}

/// One call that has failed each time since anything last changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Streak {
    signature: u64,
    pub(super) count: u32,
    pub(super) since: Timestamp,
    pub(super) call: u64,
    pub(super) position: u64,
}

/// A call that sends a report or a question to Orca.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ReportCall {
    pub(super) kind: ReportKind,
    pub(super) at: Timestamp,
    pub(super) call: u64,
    pub(super) position: u64,
    pub(super) failed: Option<bool>,
}

impl OpenCall {
    pub(super) fn new(id: u64, deed: Deed, since: Timestamp, position: u64) -> Self {
        Self {
            id,
            shown_as: id,
            since,
            position,
            deed,
        }
    }
}

impl Deed {
    /// What a command line asks of Orca.
    pub(super) fn of_orca(line: &CommandLine) -> Self {
        Self {
            binds_run: line.binds_run(),
            waits_for: line.awaited(),
            report: line.report().map(|(kind, _)| kind),
            ..Self::default()
        }
    }
}

impl Progress {
    pub(super) fn is_in_turn(&self) -> bool {
        self.turn
            .is_some_and(|turn| turn.state == TurnState::Running)
    }

    pub(super) fn is_in_call_that_needs_approval(&self) -> bool {
        self.calls
            .iter()
            .any(|call| Some(call.id) == self.needs_approval)
    }

    pub(super) fn jobs_of(&self, kind: JobKind) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(move |job| job.kind == kind)
    }

    pub(super) fn running_subagents(&self) -> usize {
        let awaited = self.calls.iter().filter(|call| call.deed.is_subagent);
        awaited.count() + self.jobs_of(JobKind::Subagent).count()
    }

    pub(super) fn apply(&mut self, event: &AgentEvent, at: Timestamp, position: u64) {
        match event {
            AgentEvent::Title(_) => self.title = Some(position),
            AgentEvent::Approvals(approvals) => self.approvals = Some(approvals.clone()),
            AgentEvent::Prompt(_) => {
                self.first_prompt.get_or_insert(position);
                (self.last_prompt, self.message) = (Some(position), None);
                self.left_open = None;
                self.failing.clear();
                self.calls.clear();
                self.set_turn(TurnState::Running, at, position);
            }
            AgentEvent::Working if !self.is_in_turn() => {
                self.set_turn(TurnState::Running, at, position)
            }
            AgentEvent::Said(_) => {
                if !self.is_in_turn() {
                    self.set_turn(TurnState::Running, at, position);
                }
                if !std::mem::replace(&mut self.is_speaking, true) {
                    self.message = Some(position);
                }
                self.unreadable = 0;
            }
            AgentEvent::Called(_) => self.set_turn(TurnState::Running, at, position),
            // A result can be written after the turn was interrupted.
            AgentEvent::Returned { .. } if self.is_in_turn() => {
                self.set_turn(TurnState::Running, at, position);
            }
            &AgentEvent::NeedsApproval(call) => self.needs_approval = Some(call),
            AgentEvent::Asks(_) => self.asking = Some((at, position)),
            AgentEvent::AsksMeanwhile(_) => self.left_open = Some(position),
            &AgentEvent::JobStarted { call, alias, kind } => self.start_job(call, alias, kind),
            AgentEvent::JobEnded(id) => self.jobs.retain(|job| ![job.call, job.alias].contains(id)),
            &AgentEvent::JobCount(kind, count) => self.set_job_count(kind, count.min(MOST_OPEN)),
            &AgentEvent::Window(tokens) if self.window != Some(tokens) && tokens > 0 => {
                (self.window, self.window_stated_at) = (Some(tokens), Some(at));
            }
            &AgentEvent::Context(tokens) => self.stated_context = Some(tokens),
            AgentEvent::Compacted => self.stated_context = None,
            &AgentEvent::LongWindow(is_long) => {
                (self.is_long_window, self.window_stated_at) = (Some(is_long), Some(at));
            }
            // A turn's end may be recorded twice, and only the first says why.
            AgentEvent::TurnEnded(Ending::Finished)
                if self.turn.is_some() && !self.is_in_turn() => {}
            AgentEvent::TurnEnded(ending) => self.end_turn(ending, at, position),
            AgentEvent::Quit => {
                self.has_quit = true;
                self.jobs.clear();
            }
            AgentEvent::Unreadable => self.unreadable = self.unreadable.saturating_add(1),
            _ => {}
        }
    }

    fn set_turn(&mut self, state: TurnState, since: Timestamp, position: u64) {
        self.turn = Some(AgentTurn {
            state,
            since,
            position,
        });
        (self.asking, self.unreadable) = (None, 0);
        (self.is_speaking, self.has_quit) = (false, false);
    }

    fn end_turn(&mut self, ending: &Ending, at: Timestamp, position: u64) {
        let state = match ending {
            Ending::Finished => TurnState::Finished,
            Ending::Interrupted => TurnState::Interrupted,
            Ending::UsageLimit(_, resets_at) => TurnState::UsageLimit(*resets_at),
            Ending::ApiError(_) => TurnState::ApiError,
        };
        // A plan is put to the person as the turn ends.
        let asking = self
            .asking
            .or(self.left_open.take().map(|position| (at, position)));
        self.set_turn(state, at, position);
        self.asking = asking.filter(|_| state == TurnState::Finished);
        self.calls.clear();
        self.failing.clear();
    }

    fn start_job(&mut self, call: u64, alias: u64, kind: JobKind) {
        if self.jobs.iter().any(|job| job.call == call) {
            return;
        }
        let started = self.calls.iter().find(|open| open.id == call);
        let position = started.map(|open| open.position);
        let job = Job {
            call,
            alias,
            kind,
            position,
        };
        push_bounded(&mut self.jobs, job);
    }

    /// The oldest are taken to have ended.
    fn set_job_count(&mut self, kind: JobKind, count: usize) {
        let known = self.jobs_of(kind).count();
        let mut ended = known.saturating_sub(count);
        self.jobs.retain(|job| {
            let has_ended = job.kind == kind && ended > 0;
            ended -= usize::from(has_ended);
            !has_ended
        });
        let unseen = Job {
            call: 0,
            alias: 0,
            kind,
            position: None,
        };
        self.jobs
            .extend(std::iter::repeat_n(unseen, count.saturating_sub(known)));
    }

    pub(super) fn open(&mut self, call: OpenCall) {
        if let Some(kind) = call.deed.report {
            self.reports.retain(|report| report.kind != kind);
            self.reports.push(ReportCall {
                kind,
                at: call.since,
                call: call.id,
                position: call.position,
                failed: None,
            });
        }
        push_bounded(&mut self.calls, call);
    }

    pub(super) fn close(&mut self, id: u64) -> Option<OpenCall> {
        let index = self.calls.iter().position(|call| call.id == id)?;
        Some(self.calls.remove(index))
    }

    pub(super) fn settle(&mut self, call: &OpenCall, outcome: CallOutcome) {
        let deed = &call.deed;
        let is_sent = |report: &ReportCall| Some(report.kind) == deed.report;
        if outcome == CallOutcome::NotRun {
            self.reports.retain(|report| !is_sent(report));
        } else if outcome != CallOutcome::Unknown
            && let Some(report) = self.reports.iter_mut().find(|report| is_sent(report))
        {
            report.failed = Some(outcome == CallOutcome::Failed);
        }

        let has_failed = matches!(outcome, CallOutcome::Failed | CallOutcome::NotRun);
        match deed.signature {
            Some(signature) if has_failed => self.count_failure(signature, call),
            _ if deed.may_change_things => self.failing.clear(),
            signature => self
                .failing
                .retain(|streak| Some(streak.signature) != signature),
        }
    }

    fn count_failure(&mut self, signature: u64, call: &OpenCall) {
        let first = Streak {
            signature,
            count: 1,
            since: call.since,
            call: call.id,
            position: call.position,
        };
        match self
            .failing
            .iter_mut()
            .find(|streak| streak.signature == signature)
        {
            Some(streak) if streak.count == 0 => *streak = first,
            Some(streak) => streak.count = streak.count.saturating_add(1),
            None => {
                // A new command may have changed something before it failed.
                if call.deed.may_change_things {
                    self.failing.iter_mut().for_each(|streak| streak.count = 0);
                }
                push_bounded(&mut self.failing, first);
            }
        }
    }
}

fn push_bounded<T>(items: &mut Vec<T>, item: T) {
    if items.len() >= MOST_OPEN {
        items.remove(0);
    }
    items.push(item);
}
