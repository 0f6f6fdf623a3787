//! An agent waits at a permission prompt.

use foldhash::HashMap;

use crate::data::FindingKind::PermissionPrompt;
use crate::data::{Finding, LiveActivity};
use crate::diagnose::context::{RuleContext, quote};
use crate::reconstruct::AttemptFacts;
use crate::records::{Approval, MessageRow, PresenceRow};
use crate::vocabulary::Presence;

const SEEN_LIVE: &str = "Orca's CLI shows it waiting.";

impl<'a> RuleContext<'a> {
    pub(in crate::diagnose) fn is_at_prompt(&self, attempt: &AttemptFacts<'_>) -> bool {
        attempt.is_active()
            && (attempt
                .presence
                .is_some_and(|it| it.presence == Presence::Prompt)
                || attempt.live.is_some_and(|live| live.needs_person)
                || self.open_approval(attempt).is_some())
    }

    /// Orca's latest notice of a prompt that no later notice has closed.
    fn open_approval(&self, attempt: &AttemptFacts<'_>) -> Option<(&'a MessageRow, &'a Approval)> {
        let mut newest_of_each = HashMap::default();
        for message in self.messages_about(attempt).map(|message| message.row) {
            let approval = message.details().approval.as_ref();
            newest_of_each.extend(approval.map(|it| (&it.id, (message, it))));
        }
        (newest_of_each.into_values())
            .filter(|(message, it)| it.open && !attempt.is_working_since(message.created_at))
            .max_by_key(|(message, _)| message.rowid)
    }
}

pub(super) fn permission_prompt(
    cx: &RuleContext<'_>,
    attempt: &AttemptFacts<'_>,
) -> Option<Finding> {
    if !cx.is_at_prompt(attempt) {
        return None;
    }
    let (notice, approval) = cx.open_approval(attempt).unzip();
    let presence = attempt
        .presence
        .filter(|it| it.presence == Presence::Prompt);
    let live = attempt.live.filter(|live| live.needs_person);

    let request = (approval.and_then(|it| it.request.clone())).or_else(|| latest_tool(live?));
    let summary = format!(
        "{} waits at a prompt{}",
        cx.who(attempt),
        after_colon(request)
    );
    let since = (notice.and_then(|it| it.created_at))
        .or_else(|| presence?.updated_at)
        .or_else(|| live?.since);
    let approval_id = approval.and_then(|it| it.id.as_deref());
    let deny = approval_id
        .filter(|_| approval.is_some_and(|it| it.can_deny))
        .map(|id| {
            (cx.orchestration("deny").with("--dispatch", &attempt.row.id))
                .with("--prompt", id)
                .ask("--reason", "reason")
                .sent_by_coordinator()
                .choosing(true)
                .fix("Or refuses it, and tells the worker what to do instead.")
        });
    let open = cx.open_terminal(
        attempt.local_terminal(),
        "Opens the agent's terminal, to answer there.",
    );
    let mut finding = (cx.about_attempt(attempt, PermissionPrompt, &attempt.row.id, summary))
        .began(since)
        .occurring_as(approval_id.or_else(|| live?.tool_input.as_deref()))
        .message_rows(notice)
        .detail("Answer it in that agent's own window.".to_owned())
        .detail(live.map(|_| SEEN_LIVE.to_owned()))
        .command(cx.show_worker(attempt))
        .command(open)
        .command(deny);
    if presence.is_some() {
        finding = finding.row::<PresenceRow>(&attempt.row.id, "presence prompt".to_owned());
    }
    Some(finding)
}

/// Only live context can show this: Orca records nothing of a coordinator's prompts.
pub(super) fn coordinator_at_prompt(cx: &RuleContext<'_>) -> Option<Finding> {
    let live = (cx.surroundings.live_coordinator.as_ref()).filter(|live| live.needs_person)?;
    let summary = format!(
        "The coordinator waits at a prompt{}",
        after_colon(latest_tool(live))
    );
    let note = "Opens the coordinator's terminal, to answer there.";
    let finding = (cx
        .finding(PermissionPrompt, &cx.records.head.id, summary)
        .began(live.since))
    .occurring_as(live.tool_input.as_deref())
    .detail(SEEN_LIVE.to_owned())
    .command(cx.open_terminal(cx.coordinator().as_ref(), note));
    Some(finding)
}

fn after_colon(request: Option<String>) -> String {
    request.map_or_else(String::new, |request| format!(": {}", quote(&request)))
}

fn latest_tool(live: &LiveActivity) -> Option<String> {
    let (name, input) = (live.tool_name.as_ref()?, live.tool_input.as_deref());
    Some(format!(
        "its latest tool call is {name} {}",
        input.unwrap_or_default()
    ))
}
