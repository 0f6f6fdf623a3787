//! An agent that owes no report has ended its turn, with a question for its person or without.

use crate::data::FindingKind::{AgentDone, AwaitingReply};
use crate::data::{Activity, ActivityState, Finding};
use crate::diagnose::context::{quote, quote_prose};
use crate::diagnose::subject::Subject;
use crate::system::text::closing_question;

/// The message with which it has handed the turn to its person.
fn last_word<'a>(agent: &Subject<'_>, activity: &'a Activity) -> Option<&'a str> {
    let speaks_to_person = !agent.is_needed() && !agent.session.is_worker();
    let message = activity.message.as_deref();
    message.filter(|_| activity.has_ended_turn() && speaks_to_person)
}

pub(super) fn awaiting_reply(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let question = closing_question(last_word(agent, activity)?)?;
    let summary = format!("{} asks: {}", agent.who(), quote(&question.sentence));
    let mut finding = agent
        .finding(AwaitingReply, summary)
        .set_off_at(activity.since)
        .quoting(question.passage)
        .command(agent.look());
    // The person may well be reading it.
    finding.needs_person = agent
        .setting
        .is_overdue(AwaitingReply, Some(activity.since));
    Some(agent.with_way_in(finding, "Opens its terminal, to reply there."))
}

pub(super) fn agent_done(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let message = last_word(agent, activity).filter(|_| agent.setting.options.alerts_on_done)?;
    if activity.state != ActivityState::Idle || closing_question(message).is_some() {
        return None;
    }
    let summary = format!("{} is done: {}", agent.who(), quote_prose(message));
    let finding = agent
        .warning(AgentDone, summary)
        .set_off_at(activity.since)
        .command(agent.look());
    Some(agent.with_way_in(finding, "Opens its terminal."))
}
