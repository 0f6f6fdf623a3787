//! What is wrong with a run, and what to do about it.

use std::cmp::Reverse;
use std::fmt;

use serde::Serialize;

use super::{
    AgentName, AttemptId, Command, CommandPurpose, PromptKind, RunId, Session, SessionId, TaskId,
    Timestamp,
};

/// One reason why a run is, or may be, stuck.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Stays the same for as long as the same thing is wrong.
    pub id: String,
    /// The rule that raised it.
    pub kind: FindingKind,
    /// How sure it is that nothing moves.
    pub severity: Severity,
    /// Whether it counts in totals, alerts and exit codes. It does not in a dormant run, for a
    /// question that was only just asked, for a deliberate stop that nothing waits on, or while
    /// it is snoozed.
    pub needs_person: bool,
    /// Whether a person has [set it aside](crate::snooze).
    pub snoozed: bool,
    /// When that snooze ends. One that lasts until the finding changes has no end.
    pub snoozed_until: Option<Timestamp>,
    /// Its run, unless it is about a machine or an agent that is in none.
    pub run_id: Option<RunId>,
    /// That run's label.
    pub run_label: Option<String>,
    /// The machine that it is on. The default local database has none.
    pub machine: Option<String>,
    /// The project that its worker, or else its run, is in.
    pub project: Option<String>,
    /// The task it is about. A finding about the coordinator has none.
    pub task_id: Option<TaskId>,
    /// That task's title.
    pub task_title: Option<String>,
    /// The attempt it is about.
    pub attempt_id: Option<AttemptId>,
    /// The agent of that attempt.
    pub agent: Option<AgentName>,
    /// The agent that it is about, in a Run or not.
    pub session_id: Option<SessionId>,
    /// What is wrong, in one line.
    pub summary: String,
    /// The whole question or call for help, if the summary has only part of it. It may be Markdown.
    pub quote: Option<String>,
    /// Further sentences: what else was seen, and what to beware of.
    pub details: Vec<String>,
    /// Since when.
    pub since: Option<Timestamp>,
    /// The unfinished tasks that wait on it, nearest first, up to a thousand.
    pub waiting: Vec<TaskId>,
    /// How many tasks wait on it, listed or not.
    pub waiting_count: usize,
    /// The rows that show it.
    pub evidence: Vec<Evidence>,
    /// What to run: first to look, then to fix. orca-viz never runs them.
    pub commands: Vec<Command>,
    /// What its agent asks, if it is a `permission-prompt`.
    #[serde(skip)]
    pub prompt: Option<PromptKind>,
    #[serde(skip)]
    pub(crate) occurrence: Occurrence,
}

/// Tells one prompt, stop or report from the next, where they share a finding's id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Occurrence {
    /// Orca's id for what set it off.
    pub(crate) key: Option<String>,
    /// When that happened. Two sources can differ on it by a moment.
    pub(crate) at: Option<Timestamp>,
    /// The last moment at which anything can have changed what the finding says.
    pub(crate) changed_at: Option<Timestamp>,
    /// Whether one cause has stopped several agents, whose findings are to be joined.
    pub(crate) is_shared: bool,
}

impl Finding {
    /// The id that the finding has while this machine cannot be reached.
    pub(crate) fn id_of_outage(machine: &str) -> String {
        format!("{machine}:{}:{machine}", FindingKind::MachineUnreachable)
    }

    /// A word or two for a badge or a column, such as `question`.
    pub fn label(&self) -> &'static str {
        match self.prompt {
            Some(PromptKind::Question) => "question",
            Some(PromptKind::Plan) => "plan",
            _ => self.kind.label(),
        }
    }

    /// Its agent, as commands and links take it: `MACHINE:ID` on a named machine.
    pub fn full_session_id(&self) -> Option<String> {
        Some(self.session_id.as_ref()?.on(self.machine.as_deref()))
    }

    /// Whether it is about this agent, alone or with others.
    pub fn is_about(&self, session: &Session) -> bool {
        let is_shared = session
            .shared_stop
            .as_ref()
            .is_some_and(|stop| self.id.ends_with(&stop.id));
        let is_party = self.kind == FindingKind::SameFile && self.id.contains(session.id.as_str());
        self.machine == session.machine
            && (self.session_id.as_ref() == Some(&session.id) || is_shared || is_party)
    }

    /// Whether it needs a person and nothing moves until they act.
    pub fn blocks(&self) -> bool {
        self.needs_person && self.severity == Severity::Blocked
    }

    /// The command for one click or key to copy: the fix, if there is just one and it is
    /// [safe to copy](Command::is_safe_to_copy), and otherwise a look.
    pub fn quick_command(&self) -> Option<&Command> {
        let meant_to = |purpose| {
            self.commands
                .iter()
                .filter(move |command| command.purpose == purpose)
        };
        let only_fix = meant_to(CommandPurpose::Fix)
            .filter(|fix| meant_to(CommandPurpose::Fix).count() == 1 && fix.warning.is_none());
        only_fix
            .chain(meant_to(CommandPurpose::Look))
            .find(|command| command.is_safe_to_copy())
    }

    /// Sorts the most pressing first. Findings of one run that tie keep their order in that run.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (
            !self.needs_person,
            self.severity,
            // No other advice works until Orca runs again.
            !matches!(
                self.kind,
                FindingKind::OrcaStopped | FindingKind::MachineUnreachable
            ),
            Reverse(self.waiting_count),
            self.since.is_none(),
            self.since,
            self.run_id.is_none(),
            self.run_id.clone(),
        )
    }
}

/// How sure a [`Finding`] is. The worse sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing moves until someone acts.
    Blocked,
    /// It could be healthy.
    Suspect,
}

impl Severity {
    /// The word that every screen uses for the severity.
    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Suspect => "suspect",
        }
    }
}

/// A row that shows a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The row's table.
    pub table: &'static str,
    /// The row's id.
    pub id: String,
    /// What the row says.
    pub text: String,
}

macro_rules! finding_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $label:literal;)*) => {
        /// The rule behind a [`Finding`]. It displays and serialises as its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum FindingKind {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl FindingKind {
            /// Every rule.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The rule's name, such as `question-unanswered`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A word or two for a badge or a column, such as `question`.
            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }
        }
    };
}

finding_kinds! {
    /// A worker waits for an answer.
    QuestionUnanswered = "question-unanswered", "question";
    /// A task waits for a decision.
    GatePending = "gate-pending", "gate";
    /// A worker asked for help and got no reply.
    EscalationOpen = "escalation-open", "escalation";
    /// Nobody has read reports, questions or escalations.
    CoordinatorMailUnread = "coordinator-mail-unread", "unread mail";
    /// The coordinator fetched a batch of mail and never acknowledged it.
    DeliveryUnacked = "delivery-unacked", "mail held up";
    /// No terminal coordinates an open Run.
    CoordinatorUnbound = "coordinator-unbound", "no coordinator";
    /// Tasks are ready and nothing is running.
    RunIdle = "run-idle", "idle";
    /// Orca rejected a worker's report, or rejects whatever the worker sends.
    ReportRejected = "report-rejected", "report rejected";
    /// A worker whose attempt has ended is still at work on it.
    FailedButAlive = "failed-but-alive", "still alive";
    /// A worker has not been heard from.
    WorkerSilent = "worker-silent", "silent";
    /// Orca does not know whether a worker started or stopped.
    WorkerLimbo = "worker-limbo", "in limbo";
    /// A worker has not read new instructions.
    GuidanceUnread = "guidance-unread", "unread guidance";
    /// An attempt ended without a report and was not retried.
    AttemptDropped = "attempt-dropped", "dropped";
    /// Tasks wait on something that can never complete.
    DependencyDead = "dependency-dead", "dead dependency";
    /// A task's status contradicts its attempts or dependencies.
    StateMismatch = "state-mismatch", "wrong status";
    /// Mail for another Orca server is not getting through.
    RelayBacklog = "relay-backlog", "relay backlog";
    /// An agent waits at a prompt: for a permission, with a question, or with a plan.
    PermissionPrompt = "permission-prompt", "permission";
    /// A worker stopped without reporting, or any agent was lost or hit an API error.
    WorkerStopped = "worker-stopped", "stopped";
    /// Orca died, or quit while it was watched, with work in progress.
    OrcaStopped = "orca-stopped", "Orca stopped";
    /// Agents have hit their provider's usage limit.
    UsageLimit = "usage-limit", "limit";
    /// An agent has used 80% of a known context window.
    ContextHigh = "context-high", "context";
    /// Another machine cannot be reached.
    MachineUnreachable = "machine-unreachable", "unreachable";
/// An agent in no Run ended its turn with a question for its person.
AwaitingReply = "awaiting-reply", "reply";
/// An agent in no Run has finished. It is raised only [on request](crate::Options::alert_on_done).
AgentDone = "agent-done", "done";
/// An agent makes the same failing call over and over.
Repeating = "repeating", "repeating";
/// A window of a plan is nearly used up, or soon will be.
PlanLimit = "plan-limit", "plan limit";
/// Two live agents have edited one file, close together.
SameFile = "same-file", "same file";
/// A worker sent a report or a question that Orca never got.
ReportLost = "report-lost", "report lost";
}

impl FindingKind {
    /// The rule with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
