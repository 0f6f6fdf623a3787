//! Mail lies unread.

use foldhash::{HashMap, HashSet};

use super::stopped::IDLE_GRACE;
use crate::data::FindingKind::{self, *};
use crate::data::{
    ActivityState, DeliveryStatus, Finding, Handle, MessageType, QuestionState, RunKind,
};
use crate::diagnose::context::{RuleContext, quote, quote_prose};
use crate::orca::records::{DeliveryRow, Feature, MessageRow};
use crate::reconstruct::{AttemptFacts, MessageFacts};
use crate::system::text::{count, series};

/// These findings already tell a person what a message about their task says.
const PASS_MAIL_ON: &[FindingKind] = &[
    QuestionUnanswered,
    EscalationOpen,
    PermissionPrompt,
    WorkerStopped,
    UsageLimit,
    ReportRejected,
    FailedButAlive,
    AttemptDropped,
    DependencyDead,
    StateMismatch,
];

/// How many mailboxes one finding gives a command for.
const MOST_MAILBOXES: usize = 3;

const NO_TASK_WAITS: &str = "No task waits on it, but nobody has seen what it says.";

const CHECK_YOUR_MAIL: &str =
    "You have unread mail. Read it with orchestration check, and act on it.";

/// The messages that call for action and are not marked as read, oldest first. Those for a worker
/// that is still at work are its own to read.
fn awaiting_action<'c>(cx: &'c RuleContext<'_>) -> impl Iterator<Item = &'c MessageFacts> {
    let questions = cx.questions.iter();
    let answered = questions.filter(|asked| asked.question.state == QuestionState::Answered);
    let answered: HashSet<usize> = answered.filter_map(|asked| asked.message).collect();
    let calls_for_action = |message: &MessageRow| match message.kind {
        MessageType::WorkerDone | MessageType::Escalation => true,
        MessageType::Question | MessageType::DecisionGate => true,
        _ if message.is_orcas_notice() || !cx.is_coordinator(&message.to_handle) => false,
        // Progress notes can wait, unless they are all that the Run is for or will never be fetched.
        MessageType::Status => {
            message.is_pressing() || cx.tasks.is_empty() || is_misaddressed(cx, &message.to_handle)
        }
        _ => true,
    };
    let is_active = |attempt: usize| cx.attempts[attempt].is_active();
    let unread = cx
        .messages_except_heartbeats()
        .filter(move |(position, message)| {
            message.row.is_unread()
                && calls_for_action(&message.row)
                && !message.recipient.is_some_and(is_active)
                && !answered.contains(position)
        });
    unread.map(|(_, message)| message)
}

/// The same, without what has been fetched, and so seen.
pub(super) fn unseen<'c>(cx: &'c RuleContext<'_>) -> impl Iterator<Item = &'c MessageFacts> {
    awaiting_action(cx).filter(|message| message.is_unseen)
}

/// Whether the `check` of a Run's coordinator would pass this mailbox by.
fn is_misaddressed(cx: &RuleContext<'_>, mailbox: &Handle) -> bool {
    // An Orca that lists a Run's coordinators also moves their mail to the Run's mailbox.
    let mut coordinators = cx.records.rows.coordinators.iter();
    let is_forwarded = coordinators.any(|coordinator| coordinator.terminal_handle == *mailbox);
    cx.orca_run_id()
        .is_some_and(|run| mailbox.run() != Some(run))
        && !is_forwarded
}

/// The batch that Orca hands the coordinator again and again, until it is acknowledged.
fn held_batch<'a>(cx: &RuleContext<'a>) -> Option<&'a DeliveryRow> {
    let has_unread = |batch: &DeliveryRow| {
        cx.messages
            .iter()
            .any(|message| message.row.is_unread() && batch.message_ids.contains(&message.row.id))
    };
    let mut batches = cx.records.rows.deliveries.iter().map(|batch| &**batch);
    batches.find(|batch| {
        batch.status == DeliveryStatus::Outstanding
            && batch.mailbox_handle.as_ref().is_none_or(|mailbox| mailbox.run().is_some())
            // From about the time of chat agents, a batch that has all been read holds up nothing.
            && (!cx.has(Feature::Chats) || has_unread(batch))
    })
}

/// `2 reports and 1 question`.
pub(super) fn describe(mail: &[&MessageRow]) -> String {
    let noun_for = |message: &MessageRow| match message.kind {
        MessageType::WorkerDone => "report",
        MessageType::Question | MessageType::DecisionGate => "question",
        MessageType::Escalation => "escalation",
        _ => "message",
    };
    let counted = ["report", "question", "escalation", "message"].map(|noun| {
        let number = mail.iter().filter(|row| noun_for(row) == noun).count();
        (number > 0).then(|| count(number, noun))
    });
    series(&Vec::from_iter(counted.into_iter().flatten()), "and")
}

/// For each task that has one, the position of the finding that passes its mail on.
fn passed_on(cx: &RuleContext<'_>, conditions: &[Finding]) -> HashMap<usize, usize> {
    let mut positions = HashMap::default();
    for (position, condition) in conditions.iter().enumerate() {
        if PASS_MAIL_ON.contains(&condition.kind)
            && cx.options.applies(condition.kind)
            && let Some(task) = condition.task_id.as_ref().and_then(|id| cx.task(id))
        {
            positions.entry(task.position).or_insert(position);
        }
    }
    positions
}

pub(super) fn mail_unread(cx: &RuleContext<'_>, conditions: &mut [Finding]) -> Option<Finding> {
    if held_batch(cx).is_some() {
        return None;
    }
    let passed_on = passed_on(cx, conditions);
    let activity = cx.coordinator_activity().filter(|_| !cx.is_unbound());
    // Nothing will make a stopped coordinator look, so there is less reason to wait.
    let stopped = activity
        .filter(|activity| !activity.is_in_turn() && activity.state != ActivityState::Background);
    let overdue = unseen(cx).filter(|message| {
        let sent_at = message.row.created_at;
        cx.is_overdue(CoordinatorMailUnread, sent_at)
            || stopped.is_some_and(|stop| cx.has_passed(IDLE_GRACE, sent_at.max(Some(stop.since))))
    });
    let (mut mail, mut noted) = (Vec::new(), HashSet::default());
    for message in overdue {
        match message.task.and_then(|task| passed_on.get(&task)) {
            None => mail.push(&*message.row),
            Some(&position) if noted.insert(position) => {
                let Finding {
                    details, commands, ..
                } = &mut conditions[position];
                details.push("The coordinator has not read the mail about this.".to_owned());
                commands.extend(cx.nudge_coordinator(CHECK_YOUR_MAIL));
            }
            Some(_) => {}
        }
    }
    let (oldest, newest) = (*mail.first()?, *mail.last()?);
    let mut seen = HashSet::default();
    let mailboxes = mail
        .iter()
        .map(|message| &message.to_handle)
        .filter(|mailbox| seen.insert(*mailbox));
    let mailboxes: Vec<_> = mailboxes.take(MOST_MAILBOXES).collect();
    let astray = mailboxes
        .iter()
        .find(|mailbox| is_misaddressed(cx, mailbox));
    let summary = match describe(&mail) {
        mail if cx.is_unbound() => {
            format!("Nobody has read {mail} in a Run that its coordinator has left")
        }
        mail if cx.records.head.kind == RunKind::Unplaced => {
            format!("Nobody has read {mail} sent outside any run")
        }
        mail => match activity.map(|activity| activity.state) {
            Some(ActivityState::Exited) => {
                format!("The coordinator has exited, and has not read {mail}")
            }
            Some(state) if state.is_working() => {
                format!("The coordinator is busy, and has not read {mail}")
            }
            Some(ActivityState::Background) => {
                format!("The coordinator waits for background work, and has not read {mail}")
            }
            Some(state) => format!(
                "The coordinator is {}, and has not read {mail}",
                state.label()
            ),
            None => format!("The coordinator has not read {mail}"),
        },
    };
    let sentence = match astray {
        Some(mailbox) => format!(
            "You have mail that your check does not show. Read it with orchestration inbox --terminal {mailbox} --full"
        ),
        None => CHECK_YOUR_MAIL.to_owned(),
    };
    let began = cx.attempts.iter().map(|attempt| attempt.row.began_at());
    let created = cx.tasks.iter().map(|task| task.row.created_at);
    let has_acted = created.chain(began).any(|at| at > newest.created_at);
    let is_chat = cx.coordinator().is_some_and(|own| own.session().is_some());
    let finding = cx.about_coordinator(CoordinatorMailUnread, &oldest.id, summary)
        .began(oldest.created_at)
        .detail_if(cx.where_the_coordinator_went().filter(|_| cx.is_unbound()))
        .detail_if(astray.map(|mailbox| {
            format!("Mail to {} is in a mailbox that the coordinator's check does not read.", quote(mailbox))
        }))
        .detail_if(is_chat.then_some("Ask the coordinating chat to check its mail."))
        .doubted(!cx.is_open(), NO_TASK_WAITS)
        .doubted(
            cx.has_active_attempt() && activity.is_none(),
            "Workers are still active, and it may read its mail when they finish.",
        )
        .doubted(
            activity.is_some_and(|activity| activity.state.is_working()),
            "It is in the middle of a turn, and may read its mail at any moment.",
        )
        .doubted(
            has_acted && !cx.is_unbound(),
            "It has created work since, so it may be reading with inbox, which marks nothing as read.",
        )
        .with_commands(mailboxes.iter().map(|mailbox| cx.show_inbox(mailbox)))
        .command(cx.nudge_coordinator(&sentence))
        .message_rows(mail);
    Some(finding)
}

pub(super) fn delivery_unacked(
    cx: &RuleContext<'_>,
    conditions: &mut [Finding],
) -> Option<Finding> {
    let batch = held_batch(cx).filter(|batch| cx.is_overdue(DeliveryUnacked, batch.created_at))?;
    let passed_on = passed_on(cx, conditions);
    let behind: Vec<_> = unseen(cx).map(|message| &*message.row).collect();
    let is_open = cx.is_open();
    let inside = awaiting_action(cx).filter(|message| {
        let is_passed_on = message
            .task
            .is_some_and(|task| passed_on.contains_key(&task));
        batch.message_ids.contains(&message.row.id) && !is_passed_on && is_open
    });
    let inside: Vec<_> = inside.map(|message| &*message.row).collect();
    let first = *behind.first().or(inside.first())?;
    let summary = if behind.is_empty() {
        let mail = describe(&inside);
        format!("The coordinator fetched {mail} and has not acknowledged the batch")
    } else {
        let mail = describe(&behind);
        format!("The coordinator never acknowledged a batch of mail, which holds up {mail}")
    };
    let sentence = format!(
        "You never acknowledged a batch of mail. Run orchestration check --ack {} and act on what it returns.",
        batch.id
    );
    // Without `--peek` it would fetch the next batch, which would then need acknowledging too.
    let acknowledge = cx
        .orchestration("check")
        .in_run(cx)
        .with("--ack", &batch.id)
        .switch("--peek")
        .sent_by_coordinator_as(cx, "--terminal")
        .choosing(true)
        .warning(
            "It marks the whole batch as read, whether or not the coordinator has acted on it.",
        )
        .fix("Acknowledges the batch yourself, which lets the mail behind it through.");
    let held = count(batch.message_ids.len(), "message");
    let finding = cx
        .about_coordinator(DeliveryUnacked, &batch.id, summary)
        .began(batch.created_at)
        .detail("Until it does, Orca repeats that batch and stops prompting it.")
        .doubted(
            behind.is_empty(),
            "No newer mail waits, and it may still be working through the batch.",
        )
        .doubted(!is_open, NO_TASK_WAITS)
        .row::<DeliveryRow>(&batch.id, &format!("outstanding, with {held}"))
        .message_rows(behind.into_iter().chain(inside))
        .command(cx.show_inbox(&first.to_handle))
        .command(cx.nudge_coordinator(&sentence))
        .command(acknowledge);
    Some(finding)
}

pub(super) fn guidance_unread(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Option<Finding> {
    let received = cx.messages_to(attempt).filter(|_| attempt.is_active());
    let unread = received
        .filter(|message| message.is_unseen)
        .map(|message| &*message.row)
        .filter(|message| {
            message.kind != MessageType::Heartbeat
            // Before Runs, an `ask` collected its answer without marking it as read.
            && (cx.orca_run_id().is_some() || message.thread_id.is_none())
            && cx.is_overdue(GuidanceUnread, message.created_at)
        });
    let unread: Vec<_> = unread.collect();
    let oldest = *unread.first()?;
    let who = cx.who(attempt);
    let summary = match unread.len() {
        1 => format!(
            "{who} has not read a message sent to it: {}",
            quote_prose(&oldest.subject)
        ),
        number => format!("{who} has not read {} sent to it", count(number, "message")),
    };
    let reads_elsewhere = cx.coordinates_a_run(attempt).then(|| {
        format!(
            "{who} coordinates a child Run, so its plain check reads that Run and not this mail."
        )
    });
    let note = format!("Wakes {who}: mail alone does not wake an idle agent.");
    let finding = cx
        .about_attempt(attempt, GuidanceUnread, &oldest.id, summary)
        .suspect()
        .began(oldest.created_at)
        .detail("It may be following its old instructions.")
        .detail_if(reads_elsewhere)
        .message_rows(unread)
        .command(cx.show_inbox(&oldest.to_handle))
        .command(cx.nudge_worker(attempt, &cx.check_your_mail(attempt), &note));
    Some(finding)
}
