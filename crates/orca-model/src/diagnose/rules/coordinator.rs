//! The coordinator is not listening.

use std::collections::HashSet;

use crate::FindingKind::{CoordinatorMailUnread, CoordinatorUnbound, DeliveryUnacked, RunIdle};
use crate::diagnose::case::{Case, title};
use crate::records::{DeliveryRow, Feature, MessageRow, RunRow};
use crate::text::{count, series};
use crate::{
    Command, CommandPurpose, Finding, FindingKind, MessageType, QuestionState, RunKind, TaskId,
    TaskStatus, excerpt,
};

/// The reports, questions and escalations that the coordinator has not taken in, oldest first.
fn unread_mail<'a>(case: &Case<'a>) -> Vec<&'a MessageRow> {
    let settled = case
        .questions
        .iter()
        .filter(|asked| asked.question.state != QuestionState::Open);
    let settled: HashSet<usize> = settled.filter_map(|asked| asked.letter).collect();
    let calls_for_action = |message: &MessageRow| {
        matches!(
            message.kind,
            MessageType::WorkerDone | MessageType::Escalation
        ) || message.kind.is_question()
    };
    let letters = case.letters.iter().map(|letter| letter.row).enumerate();
    letters
        .filter(|(position, it)| {
            it.is_unread() && calls_for_action(it) && !settled.contains(position)
        })
        .filter_map(|(_, message)| case.is_coordinator(&message.to_handle).then_some(message))
        .collect()
}

/// The batch that Orca hands the coordinator again and again, until it is acknowledged.
fn held_batch<'a>(case: &Case<'a>) -> Option<&'a DeliveryRow> {
    let is_unread = |id| {
        case.letters
            .iter()
            .any(|letter| letter.row.id == id && letter.row.is_unread())
    };
    let batches = case.records.rows.deliveries.iter().map(|batch| &**batch);
    let mut own = batches.filter(|batch| {
        batch.status == crate::vocabulary::DeliveryStatus::Outstanding
            && (batch.mailbox_handle.as_ref()).is_none_or(|it| it.run().is_some())
    });
    // From about the time of chat agents, a batch whose mail has all been read holds up nothing.
    own.find(|batch| {
        !case.has(Feature::Chats) || batch.message_ids.iter().any(|id| is_unread(id.clone()))
    })
}

/// `2 reports and 1 question`.
fn describe(mail: &[&MessageRow]) -> String {
    let number_of = |kind: MessageType| mail.iter().filter(|message| message.kind == kind).count();
    let (reports, escalations) = (
        number_of(MessageType::WorkerDone),
        number_of(MessageType::Escalation),
    );
    let kinds = [
        (reports, "report"),
        (mail.len() - reports - escalations, "question"),
        (escalations, "escalation"),
    ];
    let kinds = kinds.into_iter().filter(|(number, _)| *number > 0);
    series(
        &kinds
            .map(|(number, noun)| count(number, noun))
            .collect::<Vec<_>>(),
        "and",
    )
}

/// A finding on which waits every open task that nobody has.
fn about_run(case: &Case<'_>, kind: FindingKind, subject: &str, summary: String) -> Finding {
    let idle = case
        .tasks
        .iter()
        .filter(|task| matches!(task.row.status, TaskStatus::Ready | TaskStatus::Pending));
    Finding {
        waiting: idle.map(|task| task.row.id.clone()).collect(),
        ..case.finding(kind, subject, summary)
    }
}

fn show_inbox(case: &Case<'_>, message: &MessageRow) -> Command {
    let line = case
        .orchestration("inbox")
        .with("--terminal", &message.to_handle)
        .switch("--full");
    line.look("Shows the mail, and marks nothing as read.")
}

pub(super) fn mail_unread(case: &Case<'_>) -> Option<Finding> {
    let mut mail = unread_mail(case);
    mail.retain(|message| case.is_overdue(CoordinatorMailUnread, message.created_at));
    let (oldest, newest) = (*mail.first()?, *mail.last()?);
    if !case.is_open() || held_batch(case).is_some() {
        return None;
    }
    let creations = case.tasks.iter().map(|task| task.row.created_at);
    let has_acted = creations
        .chain(case.attempts.iter().map(|it| it.row.began_at()))
        .any(|at| at > newest.created_at);
    let check = match case.orca_run_id() {
        Some(_) => case.orchestration("check").in_run(),
        None => case
            .orchestration("check")
            .with("--terminal", &oldest.to_handle),
    };
    let summary = format!("The coordinator has not read {}", describe(&mail));
    let finding = (about_run(case, CoordinatorMailUnread, &oldest.id, summary)
        .began(oldest.created_at))
    .doubted(
        case.has_active_attempt(),
        "Workers are still active, and it may read its mail when they finish.",
    )
    .doubted(
        has_acted,
        "It has created work since, so it may be reading with inbox, which marks nothing as read.",
    )
    .message_rows(mail)
    .command(show_inbox(case, oldest))
    .command(check.fix_as_coordinator(
        "Hands the coordinator its mail, so let the coordinator itself run it.",
    ));
    Some(finding)
}

pub(super) fn delivery_unacked(case: &Case<'_>) -> Option<Finding> {
    let batch = held_batch(case)
        .filter(|batch| case.is_open() && case.is_overdue(DeliveryUnacked, batch.created_at))?;
    let (inside, behind): (Vec<_>, Vec<_>) = unread_mail(case)
        .into_iter()
        .partition(|it| batch.message_ids.contains(&it.id));
    let summary = if behind.is_empty() {
        format!(
            "The coordinator fetched {} and has not acknowledged the batch",
            describe(&inside)
        )
    } else {
        format!(
            "The coordinator never acknowledged a batch of mail, which holds up {}",
            describe(&behind)
        )
    };
    let first = *behind.first().or(inside.first())?;
    let acknowledge = case
        .orchestration("check")
        .in_run()
        .with("--ack", &batch.id);
    let finding = (about_run(case, DeliveryUnacked, &batch.id, summary).began(batch.created_at))
        .detail("Until it does, Orca repeats that batch and stops prompting it.".to_owned())
        .doubted(
            behind.is_empty(),
            "No newer mail waits, and it may still be working through the batch.",
        )
        .row::<DeliveryRow>(
            &batch.id,
            format!(
                "outstanding, with {}",
                count(batch.message_ids.len(), "message")
            ),
        )
        .message_rows(behind.into_iter().chain(inside))
        .command(show_inbox(case, first))
        .command(
            acknowledge.fix_as_coordinator("Marks the whole batch as read, so look at it first."),
        );
    Some(finding)
}

pub(super) fn unbound(case: &Case<'_>) -> Option<Finding> {
    let head = &case.records.head;
    let run = head
        .orca_run
        .as_deref()
        .filter(|run| !run.legacy && run.coordinator().is_none() && case.is_open())?;
    // A chat has no handle, so without the columns for chats its Run would only look unbound.
    if !case.has(Feature::Chats)
        && case
            .records
            .rows
            .coordinators
            .iter()
            .any(|it| it.terminal_handle.session().is_some())
    {
        return None;
    }
    let mail = unread_mail(case);
    let ready = case
        .tasks
        .iter()
        .filter(|task| task.row.status == TaskStatus::Ready)
        .count();
    let is_adopted = head.kind != RunKind::Run;
    let has_old_workers = case
        .attempts
        .iter()
        .any(|it| it.is_active() && it.row.contract_version == Some(0));
    let mut take_over = case.orchestration("run-use").with("--id", &run.id);
    if is_adopted && has_old_workers {
        take_over = take_over.switch("--takeover-legacy");
    }
    let moved_to = case.surroundings.coordinator_moved_to.as_deref();
    let finding =
        about_run(
            case,
            CoordinatorUnbound,
            &head.id,
            "Nobody coordinates this Run, and it has work left".to_owned(),
        )
        .began(run.updated_at)
        .detail(moved_to.map(|label| {
            format!(
                "Its last coordinator has moved to “{}”.",
                excerpt(label, 60)
            )
        }))
        .detail(is_adopted.then(|| {
            "An upgrade of Orca moved this work into a Run with no coordinator.".to_owned()
        }))
        .detail((ready > 0).then(|| format!("Ready to start: {}.", count(ready, "task"))))
        .detail((!mail.is_empty()).then(|| format!("Unread: {}.", describe(&mail))))
        .doubted(
            ready == 0 && mail.is_empty(),
            "Nothing needs a coordinator just yet.",
        )
        .row::<RunRow>(&run.id, "no coordinator_handle".to_owned())
        .command(take_over.finish(
            CommandPurpose::Fix,
            "Takes the Run over, and leaves the Run that the terminal has now.",
            "Paste it in the terminal that should coordinate.",
        ));
    Some(finding)
}

pub(super) fn run_idle(case: &Case<'_>) -> Option<Finding> {
    let groups: HashSet<&TaskId> = case
        .tasks
        .iter()
        .filter_map(|task| task.row.parent_id.as_ref())
        .collect();
    let ready = case
        .tasks
        .iter()
        .filter(|task| task.row.status == TaskStatus::Ready && !groups.contains(&task.row.id));
    let ready: Vec<_> = ready.collect();
    let first = ready.first().filter(|_| !case.has_active_attempt())?;
    let rows = &case.records.rows;
    let last_move = (rows
        .tasks
        .iter()
        .flat_map(|task| [task.created_at, task.completed_at]))
    .chain(
        rows.attempts
            .iter()
            .flat_map(|it| [it.began_at(), it.completed_at, it.last_heartbeat_at]),
    )
    .chain(rows.gates.iter().map(|gate| gate.resolved_at))
    .max()?;
    if !case.is_overdue(RunIdle, last_move) {
        return None;
    }
    let summary = match ready.len() {
        1 => format!("{} is ready, but nothing is running", title(first)),
        number => format!("{number} tasks are ready, but nothing is running"),
    };
    let list = case.orchestration("task-list").in_run().switch("--ready");
    let finding = (about_run(case, RunIdle, &case.records.head.id, summary).began(last_move))
        .detail("Orca starts nothing by itself: the coordinator has to dispatch.".to_owned())
        .doubted(
            case.attempts.is_empty(),
            "Nothing was ever dispatched, so this may be a plan that awaits approval.",
        )
        .command(list.look("Lists the tasks that are ready."))
        .with_commands(case.start(first));
    Some(
        ready
            .iter()
            .fold(finding, |finding, task| finding.task_row(task)),
    )
}
