//! What the rows show of a worker beyond its status: whether it lives, what it claimed, and how far
//! its start got.

use chrono::TimeDelta;

use super::context::{RuleContext, quote};
use crate::data::FindingKind::FailedButAlive;
use crate::data::{
    Activity, ActivityState, AttemptStatus, MessageType, Outcome, TaskStatus, Timestamp,
    WorkerState,
};
use crate::orca::records::MessageRow;
use crate::reconstruct::{AttemptFacts, TaskFacts, failure_text, is_workers_report};

/// Mail that was on its way when an attempt ended proves nothing.
const IN_FLIGHT: TimeDelta = TimeDelta::minutes(1);

/// The stages of a start, each with what Orca was doing at it.
const START_STAGES: [(&[&str], &str); 8] = [
    (&["accepted"], "before anything had been set up"),
    (
        &["worktree_create", "worktree_creating"],
        "while its worktree was being created",
    ),
    (
        &["worktree_created", "terminal_create", "terminal_creating"],
        "while its terminal was being opened",
    ),
    (
        &["setup_start", "setup_wait"],
        "while its setup script was being run",
    ),
    (
        &[
            "agent_readiness",
            "terminal_readying",
            "agent_starting",
            "awaiting_agent",
        ],
        "while Orca waited for the agent to be ready",
    ),
    (
        &["dispatch_input", "setup_settled", "authority_attached"],
        "while the task was being typed into the agent's terminal",
    ),
    (
        &["turn_start_unobserved"],
        "after the task was typed in, with no sign that the agent took it up",
    ),
    (
        &["remote_attach", "remote_attach_requested"],
        "while the other server was being reached",
    ),
];

impl AttemptFacts<'_> {
    /// How far its start got, if it got no further, as the end of a sentence.
    pub(super) fn start_stage(&self) -> Option<&'static str> {
        let stage = self.stage()?;
        let mut stages = START_STAGES.iter();
        Some(stages.find(|(names, _)| names.contains(&stage))?.1)
    }

    pub(super) fn failed_to_start(&self) -> bool {
        self.row.status.is_failure()
            && matches!(self.worker_state(), None | Some(WorkerState::Failed))
            && (self.start_stage().is_some() || self.agent.is_none())
    }

    pub(super) fn is_setting_up(&self) -> bool {
        self.worker
            .is_some_and(|worker| worker.setup_state.as_deref() == Some("running"))
    }

    pub(super) fn is_being_stopped(&self) -> bool {
        use WorkerState::{StopUnknown, Stopping};
        matches!(self.worker_state(), Some(Stopping | StopUnknown))
    }

    pub(super) fn was_stopped(&self) -> bool {
        self.worker_state() == Some(&WorkerState::Stopped)
            || self.row.last_failure.as_deref() == Some("stopped")
    }

    pub(super) fn was_abandoned(&self) -> bool {
        self.worker_state() == Some(&WorkerState::Abandoned)
            || self.row.last_failure.as_deref() == Some("abandoned")
    }

    /// What its agent's files say that it is doing.
    pub(super) fn state(&self) -> Option<ActivityState> {
        Some(self.activity()?.state)
    }

    pub(super) fn is_in_background(&self) -> bool {
        self.state() == Some(ActivityState::Background)
    }

    /// Whether its agent's process lives, if that can be told.
    pub(super) fn has_process(&self) -> Option<bool> {
        self.session()?.alive
    }

    /// Whether its agent, after its report, is at work or at a prompt, or has been given a new turn.
    pub(super) fn has_other_work(&self) -> bool {
        self.activity().is_some_and(Activity::is_in_turn)
            || self.is_in_background()
            || self.evidence.is_some_and(|evidence| evidence.has_moved_on)
    }

    /// Whether Orca saw its terminal go. Being written off is no proof of that.
    pub(super) fn is_known_dead(&self) -> bool {
        let cause = self.row.termination_reason.as_deref();
        let release = self.terminal.map(|terminal| &*terminal.release_state);
        matches!(cause, Some("operator_close" | "signaled" | "exited"))
            || self.worker_state() == Some(&WorkerState::Stopped)
            || self.stage() == Some("terminal_missing")
            || release == Some("released")
    }
}

impl MessageRow {
    pub(super) fn claims_failure(&self) -> bool {
        self.details().outcome == Some(Outcome::Failed)
    }
}

impl<'a> RuleContext<'a> {
    /// What an attempt's worker sent, oldest first. Orca may have rejected a message just because
    /// it did not recognise the sender, so every rejected one counts.
    pub(super) fn sent_by(
        &self,
        attempt: &AttemptFacts<'_>,
    ) -> impl DoubleEndedIterator<Item = &MessageRow> {
        self.messages_about(attempt)
            .filter(|message| message.is_sign_of_life || message.row.rejection().is_some())
            .map(|message| &*message.row)
    }

    pub(super) fn last_sent(&self, attempt: &AttemptFacts<'_>) -> Option<&MessageRow> {
        self.sent_by(attempt).next_back()
    }

    /// Its last report, whether or not Orca accepted it.
    pub(super) fn last_report(&self, attempt: &AttemptFacts<'_>) -> Option<&MessageRow> {
        self.sent_by(attempt)
            .rfind(|message| message.kind == MessageType::WorkerDone)
    }

    /// Whether the worker itself reported, and Orca took the report.
    pub(super) fn has_reported(&self, attempt: &AttemptFacts<'_>) -> bool {
        let report = self.last_accepted(attempt, &MessageType::WorkerDone);
        let failure = attempt.row.last_failure.as_deref();
        attempt.worker_state() == Some(&WorkerState::Succeeded)
            || failure.is_some_and(is_workers_report)
            || report.is_some_and(|report| report.details().outcome.is_some())
    }

    /// Setting a gate marks the attempt as completed, whatever its worker had got done.
    pub(super) fn was_ended_by_gate(&self, attempt: &AttemptFacts<'_>) -> bool {
        let gates = self.task_of(attempt).gates.iter();
        let mut times = gates.filter_map(|gate| gate.created_at.zip(attempt.row.completed_at));
        attempt.row.status == AttemptStatus::Completed
            && !self.has_reported(attempt)
            && times.any(|(set, ended)| (set - ended).abs() < TimeDelta::seconds(1))
    }

    /// The attempt's last report, if Orca rejected it and had not accepted the same claim before.
    pub(super) fn rejected_report(&self, attempt: &AttemptFacts<'_>) -> Option<&MessageRow> {
        let last = self.last_report(attempt)?;
        let accepted = self.last_accepted(attempt, &MessageType::WorkerDone);
        let is_repeat =
            accepted.is_some_and(|accepted| accepted.claims_failure() == last.claims_failure());
        (last.rejection().is_some() && !is_repeat).then_some(last)
    }

    /// Whether the last report on a task, accepted or not, says that the work failed.
    pub(super) fn is_reported_as_failed(&self, task: &TaskFacts<'_>) -> bool {
        let latest = self.last_attempt(task);
        let report = latest.and_then(|attempt| self.last_report(attempt));
        report.is_some_and(MessageRow::claims_failure)
    }

    /// Why a task's last attempt failed, in the words of Orca, the worker or whoever marked it so.
    pub(super) fn why_it_failed(&self, task: &TaskFacts<'_>) -> Option<String> {
        let has_failed = task.row.status == TaskStatus::Failed;
        let result = task.row.result.as_deref().filter(|_| has_failed);
        let of_attempt = || self.last_attempt(task)?.failure();
        let reason = result.map(failure_text).or_else(of_attempt)?;
        Some(quote(&reason)).filter(|reason| !reason.is_empty())
    }

    /// What Orca has rejected since it last accepted a heartbeat or a report, the latest first.
    /// Ordinary mail needs no authority, so its getting through shows nothing.
    pub(super) fn rejected_lately(&self, attempt: &AttemptFacts<'_>) -> Vec<&MessageRow> {
        use MessageType::{Heartbeat, WorkerDone};
        let needed_authority = |message: &&MessageRow| {
            message.rejection().is_some() || matches!(message.kind, Heartbeat | WorkerDone)
        };
        let newest_first = self.sent_by(attempt).rev().filter(needed_authority);
        newest_first
            .take_while(|message| message.rejection().is_some())
            .collect()
    }

    /// Whether Orca has accepted anything from the worker, or seen it work, since this time.
    pub(super) fn has_worked_since(
        &self,
        attempt: &AttemptFacts<'_>,
        at: Option<Timestamp>,
    ) -> bool {
        let accepted = self
            .sent_by(attempt)
            .rfind(|message| message.rejection().is_none());
        let heard = accepted.and_then(|message| message.created_at);
        heard.max(attempt.row.last_heartbeat_at) > at || attempt.is_working_since(at)
    }

    /// Whether a worker that Orca does not know to have started has been heard from all the same.
    pub(super) fn has_started_unconfirmed(&self, attempt: &AttemptFacts<'_>) -> bool {
        use WorkerState::{StartUnknown, Starting};
        matches!(attempt.worker_state(), Some(Starting | StartUnknown))
            && self.has_worked_since(attempt, None)
    }

    /// Whether an attempt is active, and its worker is past its start.
    pub(super) fn is_under_way(&self, attempt: &AttemptFacts<'_>) -> bool {
        attempt.row.status == AttemptStatus::Dispatched
            && matches!(attempt.worker_state(), None | Some(WorkerState::Ready))
            || attempt.is_active() && self.has_started_unconfirmed(attempt)
    }

    /// The last message about an ended attempt, if it shows that the worker went on with it.
    pub(super) fn sent_after_end(&self, attempt: &AttemptFacts<'_>) -> Option<&MessageRow> {
        if attempt.is_active() {
            return None;
        }
        let last = self.last_sent(attempt)?;
        let is_rejected = last.rejection().is_some();
        let names_it = last.payload.attempt_id.is_some() || last.from_handle.attempt().is_some();
        let is_late = match attempt.row.completed_at {
            // A worker that was thought never to have started can have had nothing on its way.
            Some(end) if attempt.failed_to_start() => last.created_at >= Some(end),
            Some(end) => last.created_at > end.checked_add_signed(IN_FLIGHT),
            None => is_rejected,
        };
        let has_moved_on = || {
            self.attempts_by_same_agent(attempt).any(|other| {
                other.position > attempt.position && self.has_worked_since(other, last.created_at)
            })
        };
        let is_news = is_rejected || names_it && attempt.row.status.is_failure();
        let is_progress = last.kind != MessageType::WorkerDone;
        (is_late && is_news && is_progress && !has_moved_on()).then_some(last)
    }

    /// Whether a message is recent enough to show that its sender is still at work.
    pub(super) fn shows_life(&self, attempt: &AttemptFacts<'_>, message: &MessageRow) -> bool {
        message.created_at.is_some()
            && !attempt.is_known_dead()
            && !self.is_overdue(FailedButAlive, message.created_at)
    }

    /// Whether an attempt's worker has lately been at work on it, whatever Orca says of the attempt.
    pub(super) fn is_still_working(&self, attempt: &AttemptFacts<'_>) -> bool {
        let last = if attempt.is_active() {
            let last = self.last_sent(attempt);
            last.filter(|message| {
                message.kind != MessageType::WorkerDone && self.rejected_report(attempt).is_some()
            })
        } else {
            self.sent_after_end(attempt)
        };
        last.is_some_and(|message| self.shows_life(attempt, message))
            || self.activity_after_end(attempt).is_some()
    }

    /// What the files of a worker that Orca wrote off show, if they show it still at work.
    pub(super) fn activity_after_end<'b>(
        &self,
        attempt: &AttemptFacts<'b>,
    ) -> Option<&'b Activity> {
        let row = attempt.row;
        let activity = attempt.activity().filter(|_| row.status.is_failure())?;
        let end = row
            .completed_at
            .and_then(|at| at.checked_add_signed(IN_FLIGHT));
        let has_moved_lately = || {
            end.is_some_and(|end| activity.seen_at > end)
                && !self.is_overdue(FailedButAlive, Some(activity.seen_at))
        };
        // A server that several terminals share goes on with a turn whose terminal was closed.
        let has_process = attempt.has_process() == Some(true);
        let is_alive = match activity.exit {
            // Orca no longer lists an agent whose terminal it has lost, whether or not it runs.
            Some(exit) => exit.inferred && has_moved_lately(),
            None => {
                activity.is_in_turn()
                    && (has_process || !attempt.is_known_dead() || has_moved_lately())
            }
        };
        (is_alive && !self.has_reported(attempt)).then_some(activity)
    }
}
