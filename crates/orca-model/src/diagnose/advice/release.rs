//! Closing the terminals that finished workers have left open.

use crate::data::{Command, Platform, SharedList, WorkerState};
use crate::diagnose::context::RuleContext;
use crate::reconstruct::{AttemptFacts, OrcaInstance};

const WARNING: &str = "It ends the agent, and anything that it has been given to do since. A later \
                       Orca also closes the terminals that the agent opened.";

/// One run's `worker-release` commands. There can be hundreds, so they are kept from one heartbeat
/// to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Releases {
    /// The positions of the attempts, and the Orca and the shell, that the commands were written for.
    written_for: Option<(Vec<usize>, OrcaInstance, Platform)>,
    commands: SharedList<Command>,
}

impl Releases {
    pub(in crate::diagnose) fn update(&mut self, cx: &RuleContext<'_>) -> SharedList<Command> {
        let attempts = cx.attempts.iter();
        let attempts: Vec<_> = attempts
            .filter(|attempt| can_release(cx, attempt))
            .collect();
        let positions = attempts.iter().map(|attempt| attempt.position).collect();
        let wanted = Some((positions, cx.setting.orca.clone(), cx.options.platform));
        if self.written_for != wanted {
            let commands = attempts.iter().map(|attempt| release(cx, attempt));
            self.commands = Vec::from_iter(commands).into();
            self.written_for = wanted;
        }
        self.commands.clone()
    }
}

/// Whether a worker has reported and has done nothing since. One that Orca wrote off may still be
/// working.
fn can_release(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> bool {
    let holds_terminal = attempt.terminal.is_some_and(|terminal| {
        terminal.owner_dispatch_id == attempt.row.id
            && terminal.ownership_state == "owned"
            && terminal.release_state == "not_requested"
            && terminal.auto_release_at.is_none()
    });
    let is_settled = matches!(
        attempt.worker_state(),
        Some(WorkerState::Succeeded | WorkerState::Failed)
    );
    let is_busy = || {
        cx.is_asking(attempt)
            || attempt.has_other_work()
            || cx.sent_after_end(attempt).is_some()
            || cx
                .attempts_by_same_agent(attempt)
                .any(AttemptFacts::is_active)
    };
    holds_terminal && is_settled && cx.has_reported(attempt) && !is_busy()
}

fn release(cx: &RuleContext<'_>, attempt: &AttemptFacts<'_>) -> Command {
    let who = cx.who(attempt);
    let note = format!("Closes the terminal that {who} left open after its report.");
    cx.on_worker("worker-release", attempt)
        .destructive_fix(note, WARNING)
}
