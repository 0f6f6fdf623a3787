//! An agent waits at a permission prompt.

use foldhash::HashMap;

use crate::data::FindingKind::PermissionPrompt;
use crate::data::{Activity, ActivityState, Finding, LiveActivity};
use crate::diagnose::context::{RuleContext, quote};
use crate::evidence::AgentEvidence;
use crate::reconstruct::AttemptFacts;
use crate::records::{Approval, MessageRow, PresenceRow};
use crate::vocabulary::Presence;

const SEEN_LIVE: &str = "Orca's CLI shows it waiting.";

impl AgentEvidence {
    /// The prompt that its own files show.
    fn prompt(&self) -> Option<&Activity> {
        (self.activity.as_ref()).filter(|it| it.state == ActivityState::Permission)
    }

    /// The prompt that Orca's CLI shows. The files are read more often, so they decide if they can.
    fn prompt_by_cli(&self) -> Option<&LiveActivity> {
        (self.live.as_deref()).filter(|it| it.needs_person && self.activity.is_none())
    }

    pub(in crate::diagnose) fn is_at_prompt(&self) -> bool {
        self.prompt().is_some() || self.prompt_by_cli().is_some()
    }
}

impl<'a> RuleContext<'a> {
    pub(in crate::diagnose) fn is_at_prompt(&self, attempt: &AttemptFacts<'_>) -> bool {
        attempt.evidence.is_some_and(AgentEvidence::is_at_prompt)
            || attempt.is_active()
                && (attempt.presence_if(&Presence::Prompt).is_some()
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
    if !attempt.is_active() || !cx.is_at_prompt(attempt) {
        return None;
    }
    let (notice, approval) = cx.open_approval(attempt).unzip();
    let presence = attempt.presence_if(&Presence::Prompt);
    let own = attempt.evidence.and_then(AgentEvidence::prompt);
    let live = attempt.evidence.and_then(AgentEvidence::prompt_by_cli);

    let request = (approval.and_then(|it| it.request.clone()))
        .or_else(|| own?.call())
        .or_else(|| latest_tool(live?));
    let summary = format!(
        "{} waits at a prompt{}",
        cx.who(attempt),
        after_colon(request)
    );
    let since = (notice.and_then(|it| it.created_at))
        .or_else(|| presence?.updated_at)
        .or_else(|| Some(own?.since))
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
        .occurring_as(approval_id.or_else(|| input_of(own, live)))
        .message_rows(notice)
        .detail("Answer it in that agent's own window.".to_owned())
        .detail(live.map(|_| SEEN_LIVE.to_owned()))
        .command(cx.show_worker(attempt))
        .command(open)
        .command(deny);
    if presence.is_some() {
        finding = finding.row::<PresenceRow>(&attempt.row.id, "presence prompt".to_owned());
    }
    Some(own.into_iter().fold(finding, Finding::seen_in))
}

/// Orca's database records nothing of a coordinator's prompts.
pub(super) fn coordinator_at_prompt(cx: &RuleContext<'_>) -> Option<Finding> {
    let agent = cx.coordinator_evidence().filter(|it| it.is_at_prompt())?;
    let (own, live) = (agent.prompt(), agent.prompt_by_cli());
    let request = own.and_then(Activity::call).or_else(|| latest_tool(live?));
    let summary = format!("The coordinator waits at a prompt{}", after_colon(request));
    let note = "Opens the coordinator's terminal, to answer there.";
    let finding = (cx.finding(PermissionPrompt, &cx.records.head.id, summary))
        .began(own.map(|it| it.since).or_else(|| live?.since))
        .occurring_as(input_of(own, live))
        .detail(live.map(|_| SEEN_LIVE.to_owned()))
        .command(cx.open_terminal(cx.coordinator().as_ref(), note));
    Some(own.into_iter().fold(finding, Finding::seen_in))
}

fn input_of<'a>(own: Option<&'a Activity>, live: Option<&'a LiveActivity>) -> Option<&'a str> {
    (own.and_then(|it| it.detail.as_deref())).or_else(|| live?.tool_input.as_deref())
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
