//! Who a command speaks as. Without a sender, Orca refuses a command from a plain shell or, worse,
//! sends it in the name of whichever terminal comes first.

use super::line::CommandDraft;
use crate::data::order::Order;
use crate::data::{Command, ExitCause, Handle, RunKind, Session};
use crate::diagnose::context::RuleContext;
use crate::orca::records::Feature;

/// The placeholder for the terminal that is to take over.
const NEW_COORDINATOR: &str = "new-terminal";

impl RuleContext<'_> {
    /// The Run that Orca knows the tasks by.
    pub(crate) fn orca_run_id(&self) -> Option<&str> {
        let head = &self.records.head;
        let own = (head.kind == RunKind::Run).then_some(&head.id);
        let kept_in = head.orca_run.as_ref().map(|run| &run.id);
        kept_in.or(own).map(|id| id.as_str())
    }

    /// Whether Orca records that nobody coordinates the Run.
    pub(crate) fn is_unbound(&self) -> bool {
        // A chat has no handle, so without the columns for chats its Run would only look unbound.
        let mut coordinators = self.records.rows.coordinators.iter();
        let may_be_a_chat = !self.has(Feature::Chats)
            && coordinators.any(|coordinator| coordinator.terminal_handle.session().is_some());
        let run = self.records.head.orca_run.as_ref();
        run.is_some_and(|run| !run.legacy && run.coordinator().is_none())
            && self.has(Feature::Coordinators)
            && !may_be_a_chat
    }

    /// Whether the coordinator's terminal seems to have gone in a reboot: Orca has found terminals
    /// missing since it was bound, and it has done nothing since. Orca leaves such a Run bound.
    pub(crate) fn has_lost_coordinator(&self) -> bool {
        let run = self.records.head.orca_run.as_ref();
        let Some((run, lost_at)) = run.zip(self.terminals_lost_at) else {
            return false;
        };
        let messages = self.messages.iter().map(|message| &*message.row);
        let sent = messages.filter(|message| self.is_coordinator(&message.from_handle));
        let tasks = self.tasks.iter().map(|task| task.row.created_at);
        let mut acts = tasks
            .chain(self.attempts.iter().map(|attempt| attempt.row.created_at))
            .chain(sent.map(|message| message.created_at))
            .chain([run.updated_at]);
        // An Orca that records presence unbinds a coordinator as soon as its terminal ends.
        run.coordinator_handle.is_some()
            && self.coordinator_session().and_then(|session| session.alive) != Some(true)
            && !self.records_presence()
            && acts.all(|at| at <= Some(lost_at))
    }

    /// Whether the coordinator's process is known to be gone, and Orca will not bring it back.
    pub(crate) fn is_coordinator_dead(&self) -> bool {
        let exit = self.coordinator_session().and_then(Session::exit);
        self.orca_run_id().is_some()
            && exit.is_some_and(|exit| !exit.inferred && exit.cause != ExitCause::Asleep)
    }

    /// The coordinator, unless it is gone.
    pub(crate) fn present_coordinator(&self) -> Option<Handle> {
        self.coordinator().filter(|_| !self.needs_new_coordinator())
    }

    fn needs_new_coordinator(&self) -> bool {
        *self.coordinator_is_gone.get_or_init(|| {
            self.is_unbound() || self.is_coordinator_dead() || self.has_lost_coordinator()
        })
    }

    /// The steps that give the Run a new coordinator.
    pub(crate) fn bind_coordinator(&self) -> [Command; 2] {
        let mut take_over = self
            .orchestration("run-use")
            .with_any("--id", self.orca_run_id())
            .ask("--from", NEW_COORDINATOR);
        let mut active = self.active_attempts();
        if active.any(|attempt| attempt.row.contract_version == Some(0)) {
            take_over = take_over.switch("--takeover-legacy");
        }
        let why = if self.is_unbound() {
            "Nobody coordinates this Run"
        } else if self.is_coordinator_dead() {
            "The coordinator has exited"
        } else {
            "Orca found terminals gone when it restarted, so the coordinator's has probably gone too"
        };
        [
            self.setting
                .terminal("list")
                .look("Gives the handle of the terminal that you open in Orca."),
            take_over.destructive_fix(
                format!("{why}. Open a new terminal in Orca, and make it the coordinator first."),
                "A terminal that coordinates another Run abandons that one, so use a new terminal.",
            ),
        ]
    }

    /// Puts looks before fixes, and binding a coordinator before any fix that needs one.
    pub(crate) fn put_in_order(&self, commands: &mut Vec<Command>) {
        let mut placeholders = commands.iter().flat_map(|command| &command.placeholders);
        if placeholders.any(|placeholder| placeholder.name == NEW_COORDINATOR) {
            let [list, take_over] = self.bind_coordinator();
            commands.insert(0, take_over);
            commands.push(list);
        }
        commands.order_by(|command| command.purpose);
        let mut seen = foldhash::HashSet::default();
        commands.retain(|command| seen.insert(command.line.clone()));
    }
}

impl CommandDraft<'_> {
    /// Names the Run, if this Orca has them.
    pub(crate) fn in_run(self, cx: &RuleContext<'_>) -> Self {
        self.with_any("--run", cx.orca_run_id())
    }

    /// Names the coordinator as the sender, with `flag`.
    pub(crate) fn sent_by_coordinator_as(self, cx: &RuleContext<'_>, flag: &'static str) -> Self {
        if cx.needs_new_coordinator() {
            return self.ask(flag, NEW_COORDINATOR);
        }
        let Some(coordinator) = cx.coordinator() else {
            return self.ask(flag, "coordinator");
        };
        match coordinator.session() {
            // Orca refuses a chat's address as a sender unless this variable names the same chat.
            Some(session) => self.variable("ORCA_AGENT_SESSION_ID", session)
                .with(flag, &coordinator)
                .warning("Orca accepts it only while the coordinating chat is running. A message to that chat wakes it."),
            None => self.with(flag, &coordinator),
        }
    }

    pub(crate) fn sent_by_coordinator(self, cx: &RuleContext<'_>) -> Self {
        self.sent_by_coordinator_as(cx, "--from")
    }

    /// For a verb that took no sender before Orca had Runs, and would refuse the flag.
    pub(crate) fn sent_by_coordinator_of_run(self, cx: &RuleContext<'_>) -> Self {
        match cx.orca_run_id() {
            Some(_) => self.sent_by_coordinator(cx),
            None => self,
        }
    }
}
