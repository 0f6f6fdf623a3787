//! What Orca's database records of a worker's prompt.

use foldhash::HashMap;

use crate::data::FindingKind::PermissionPrompt;
use crate::data::{Finding, Presence};
use crate::diagnose::context::{RuleContext, quote};
use crate::orca::records::{Approval, MessageRow, PresenceRow};
use crate::reconstruct::AttemptFacts;

pub(super) const ANSWER_THERE: &str = "Answer it in that agent's own window.";
pub(super) const OPENS_TO_ANSWER: &str = "Opens the agent's terminal, to answer there.";

impl<'a> RuleContext<'a> {
    pub(crate) fn is_at_prompt(&self, attempt: &AttemptFacts<'_>) -> bool {
        let is_recorded = || {
            attempt.presence_if(&Presence::Prompt).is_some()
                || self.open_approval(attempt).is_some()
        };
        shows_prompt(attempt) || attempt.is_active() && is_recorded()
    }

    /// Orca's latest notice of a prompt that no later notice has closed.
    fn open_approval(&self, attempt: &AttemptFacts<'_>) -> Option<(&MessageRow, &Approval)> {
        let mut newest_of_each = HashMap::default();
        for message in self.messages_about(attempt).map(|message| &*message.row) {
            let approval = message.details().approval.as_ref();
            newest_of_each.extend(approval.map(|approval| (&approval.id, (message, approval))));
        }
        newest_of_each
            .into_values()
            .filter(|(message, approval)| {
                approval.open && !attempt.is_working_since(message.created_at)
            })
            .max_by_key(|(message, _)| message.rowid)
    }
}

fn shows_prompt(attempt: &AttemptFacts<'_>) -> bool {
    attempt
        .activity()
        .is_some_and(|activity| activity.prompt.is_some())
}

/// A prompt that the worker's own files do not show.
pub(super) fn recorded_prompt(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let is_dead = attempt.has_process() == Some(false);
    if shows_prompt(attempt) || is_dead || !cx.is_at_prompt(attempt) {
        return None;
    }
    let (notice, approval) = cx.open_approval(attempt).unzip();
    let request =
        approval.and_then(|approval| Some(format!(": {}", quote(approval.request.as_ref()?))));
    let (who, request) = (cx.who(attempt), request.unwrap_or_default());
    let summary = format!("{who} waits at a prompt{request}");
    let since = notice
        .and_then(|notice| notice.created_at)
        .or_else(|| attempt.presence?.updated_at);
    let finding = cx
        .about_attempt(attempt, PermissionPrompt, &attempt.row.id, summary)
        .began(since)
        .occurring_as(approval.and_then(|approval| approval.id.as_deref()))
        .detail(ANSWER_THERE)
        .command(cx.open_worker(attempt, OPENS_TO_ANSWER));
    Some(with_orcas_record(finding, cx, attempt))
}

/// Adds the rows that show a worker's prompt, and the commands that only a worker has.
pub(super) fn with_orcas_record(
    finding: Finding,
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
) -> Finding {
    let (notice, approval) = cx.open_approval(attempt).unzip();
    let deniable = approval
        .filter(|approval| approval.can_deny)
        .and_then(|approval| approval.id.as_deref());
    let deny = deniable.map(|id| {
        cx.orchestration("deny")
            .with("--dispatch", &attempt.row.id)
            .with("--prompt", id)
            .ask("--reason", "reason")
            .sent_by_coordinator(cx)
            .choosing(true)
            .fix("Or refuses it, and tells the worker what to do instead.")
    });
    let finding = finding
        .message_rows(notice)
        .command(cx.show_worker(attempt))
        .command(deny);
    match attempt.presence_if(&Presence::Prompt) {
        Some(_) => finding.row::<PresenceRow>(&attempt.row.id, "presence prompt"),
        None => finding,
    }
}
