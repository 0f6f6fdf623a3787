//! Nobody is driving the run.

use foldhash::HashSet;

use super::mail;
use crate::data::FindingKind::{self, CoordinatorUnbound, OrcaStopped, RunIdle};
use crate::data::{Activity, Finding, RunKind, TaskStatus, Timestamp};
use crate::diagnose::context::{RuleContext, title};
use crate::orca::records::RunRow;
use crate::system::text::{count, excerpt};

impl RuleContext<'_> {
    /// A finding on which waits every open task that nobody has.
    pub(crate) fn about_coordinator(
        &self,
        kind: FindingKind,
        subject: &str,
        summary: String,
    ) -> Finding {
        let tasks = self.tasks.iter();
        let idle =
            tasks.filter(|task| matches!(task.row.status, TaskStatus::Ready | TaskStatus::Pending));
        self.finding(kind, subject, summary)
            .holding_up(self.waiting_among(idle))
    }

    /// A finding on which every open task waits.
    fn about_everything(&self, kind: FindingKind, subject: &str, summary: &str) -> Finding {
        let tasks = self.tasks.iter();
        let open = tasks.filter(|task| !task.row.status.is_finished());
        self.finding(kind, subject, summary.to_owned())
            .holding_up(self.waiting_among(open))
    }

    pub(super) fn where_the_coordinator_went(&self) -> Option<String> {
        let label = excerpt(self.relations.coordinator_moved_to.as_deref()?, 60);
        Some(format!("Its last coordinator now runs “{label}”."))
    }

    fn last_move(&self) -> Option<Timestamp> {
        self.records.rows.moves().max()?
    }
}

/// Every run with work in progress has this under one id, so that it is listed and alerts once.
pub(super) fn orca_stopped(cx: &RuleContext<'_>) -> Option<Finding> {
    if !cx.relations.orca.is_down {
        return None;
    }
    let in_hand = cx.active_attempts().count() + cx.hosted_at_work().count();
    let was_moving = || cx.is_open() && !cx.is_overdue(RunIdle, cx.last_move());
    if in_hand == 0 && !was_moving() {
        return None;
    }
    let list = cx.orchestration("task-list").in_run(cx);
    let finding = cx.about_everything(OrcaStopped, "orca", "Orca has stopped with work in progress")
        .detail("Start Orca again. Until then no worker can report, ask or be started, in any run.")
        .detail_if((in_hand > 0).then(|| {
            let attempts = count(in_hand, "attempt");
            format!("This run had {attempts} under way. Agents can outlive Orca, so look before you retry any.")
        }))
        .command(list.look("Once Orca runs again, shows where each task stands."));
    Some(cx.active_attempts().fold(finding, Finding::attempt_row))
}

/// The runs into which an adopted Run is split share this finding, under that Run's id.
pub(super) fn unbound(cx: &RuleContext<'_>) -> Option<Finding> {
    let head = &cx.records.head;
    let is_left = cx.is_unbound() && cx.is_open();
    let run = head.orca_run.as_deref().filter(|_| is_left)?;
    let mail: Vec<_> = mail::unseen(cx).map(|message| &*message.row).collect();
    let ready = cx.tasks_that_are(TaskStatus::Ready);
    let adopted = "An upgrade of Orca moved this work into a Run with no coordinator.";
    let summary = "Nobody coordinates this Run, and it has work left";
    let finding = cx
        .about_everything(CoordinatorUnbound, &run.id, summary)
        .began(run.updated_at)
        .detail_if(cx.where_the_coordinator_went())
        .suspect_if(ready.is_empty() && mail.is_empty())
        .detail_if((head.kind != RunKind::Run).then_some(adopted))
        .detail_if(match ready[..] {
            [] => None,
            [only] => Some(format!("Ready to start: {}.", title(only))),
            _ => Some(format!("Ready to start: {} tasks.", ready.len())),
        })
        .detail_if((!mail.is_empty()).then(|| format!("Unread: {}.", mail::describe(&mail))))
        .row::<RunRow>(&run.id, "no coordinator_handle")
        .command(mail.first().map(|oldest| cx.show_inbox(&oldest.to_handle)))
        .with_commands(cx.bind_coordinator());
    Some(ready.into_iter().fold(finding, Finding::detail_of_gate))
}

pub(super) fn run_idle(cx: &RuleContext<'_>, conditions: &mut [Finding]) -> Option<Finding> {
    let applied = conditions
        .iter()
        .filter(|other| cx.options.applies(other.kind));
    let explained: HashSet<_> = applied.flat_map(|other| &other.task_id).collect();
    let mut ready = cx.tasks_that_are(TaskStatus::Ready);
    ready.retain(|task| !cx.is_group(task) && !explained.contains(&task.row.id));
    // A Run without a coordinator says itself what is ready.
    let is_covered = cx.is_unbound() && cx.options.applies(CoordinatorUnbound);
    let first = ready.first()?;
    if cx.has_active_attempt() || is_covered {
        return None;
    }
    let last_move = cx.last_move();
    if !cx.is_overdue(RunIdle, last_move) {
        return None;
    }
    let summary = match ready.len() {
        1 => format!("{} is ready, but nothing is running", title(first)),
        number => format!("{number} tasks are ready, but nothing is running"),
    };
    let is_intended = ready.iter().all(|task| task.last_gate_answer().is_some());
    let list = cx.orchestration("task-list").in_run(cx).switch("--ready");
    let sentence = "Tasks are ready and nothing is running. See orchestration task-list --ready, and carry on.";
    let finding = cx
        .about_coordinator(RunIdle, &cx.records.head.id, summary)
        .began(last_move)
        .detail("Orca starts nothing by itself: the coordinator has to dispatch.")
        .doubted(
            cx.attempts.is_empty() && !is_intended,
            "Nothing was ever dispatched, so this may be a plan that awaits approval.",
        )
        .doubted(
            cx.coordinator_activity().is_some_and(Activity::is_busy),
            "The coordinator is at work, and may be about to dispatch.",
        )
        .doubted(
            is_intended,
            "It may be held back on purpose, because of the answer to a gate.",
        )
        .command(list.look("Lists the tasks that are ready."))
        .command(cx.nudge_coordinator(sentence))
        .with_start(cx, first);
    Some(ready.into_iter().fold(finding, Finding::task_row))
}
