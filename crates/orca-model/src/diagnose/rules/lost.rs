//! A worker's transcript shows a report or a question that Orca's database never got.

use chrono::TimeDelta;

use crate::data::FindingKind::ReportLost;
use crate::data::{Activity, ActivityState, Awaited, Finding, ReportKind, SentReport, TaskStatus};
use crate::diagnose::context::{RuleContext, quote_prose};
use crate::diagnose::subject::{Seat, Subject};
use crate::reconstruct::AttemptFacts;

/// Some programs record a command only when it has returned, and the database drops fractions.
const RECORDING_DELAY: TimeDelta = TimeDelta::seconds(5);

impl<'a> RuleContext<'a> {
    /// Whether a report is missing that is about to be called lost, or else to arrive.
    pub(super) fn awaits_report(&self, attempt: &AttemptFacts<'_>) -> bool {
        let sent = self.missing_report(attempt);
        self.setting.options.applies(ReportLost)
            && sent.is_some_and(|sent| !self.is_overdue(ReportLost, Some(sent.at)))
    }

    /// What an attempt's worker last tried to send, if Orca does not have it.
    pub(crate) fn missing_report<'b>(&self, attempt: &AttemptFacts<'b>) -> Option<&'b SentReport> {
        let (session, activity) = attempt.session().zip(attempt.activity())?;
        let last = session.sent_reports.iter().max_by_key(|sent| sent.at);
        let sent = last.filter(|sent| Some(sent.at) >= attempt.row.created_at)?;
        // A command that has not returned may be behind a prompt or another command.
        let was_run = sent.failed.is_some()
            || activity.waits_for == Some(Awaited::Answer) && !activity.may_be_at_prompt
            || matches!(activity.state, ActivityState::Idle | ActivityState::Exited);
        let has_arrived = match sent.kind {
            ReportKind::Done => self.has_reported(attempt) || self.last_report(attempt).is_some(),
            ReportKind::Question => self.questions_of(attempt).any(|question| {
                let text = sent.text.as_deref();
                let last_open = question.answered_at.or(question.closed_at);
                text.is_some_and(|text| question.text.contains(text))
                    || last_open.is_none_or(|at| at + RECORDING_DELAY >= sent.at)
            }),
        };
        // A row that Orca has deleted looks the same, unless the command is known to have failed.
        let may_be_deleted = self.setting.orca.has_lost_mail
            && sent.failed != Some(true)
            && self.messages_about(attempt).next().is_none();
        // Mail from another server takes its own time.
        let is_relayed = attempt.remote.is_some() || attempt.row.paired.is_some();
        let matters =
            self.is_latest(attempt) && self.task_of(attempt).row.status != TaskStatus::Completed;
        (was_run && matters && !has_arrived && !may_be_deleted && !is_relayed).then_some(sent)
    }
}

pub(super) fn report_lost(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let missing = cx.missing_report(attempt);
    let sent = missing.filter(|sent| cx.is_overdue(ReportLost, Some(sent.at)))?;
    let session = attempt.session()?;
    let (noun, again) = match sent.kind {
        ReportKind::Done => (
            "report",
            "Your worker_done never reached Orca. Send it again now, and do not redo the work.",
        ),
        ReportKind::Question => (
            "question",
            "Your question never reached Orca. Ask it again with orchestration ask.",
        ),
    };
    // A worker that got no answer and went on has nothing more to ask.
    let has_gone_on = attempt.activity().is_some_and(Activity::is_busy);
    if sent.kind == ReportKind::Question && (has_gone_on || !attempt.is_active()) {
        return None;
    }
    let agent = Subject::in_run(cx, session, Seat::Worker(cx, attempt));
    let (who, what) = (cx.who(attempt), cx.what(attempt));
    let outcome = match sent.failed {
        Some(true) => "The command failed, as it does while Orca cannot be reached.",
        Some(false) => "The command did not fail, yet Orca's database has no such row.",
        None => "Its transcript does not show whether the command failed.",
    };
    let summary = format!("{who}'s {noun} on {what} was lost: Orca never got it");
    let said = sent.text.as_deref().map(quote_prose);
    let nudge = cx.nudge_worker(attempt, again, &format!("Has {who} send it again."));
    let mut finding = agent
        .finding(ReportLost, summary)
        .set_off_at(sent.at)
        .detail_if(said.as_ref().map(|said| format!("It said: {said}")))
        .detail(outcome)
        .detail("Do not retry the task: the work may be done.")
        .command(agent.look())
        .command(nudge.filter(|_| attempt.is_active()))
        .command(agent.resume());
    finding.quote = sent.text.clone().filter(|_| said != sent.text);
    Some(finding)
}
