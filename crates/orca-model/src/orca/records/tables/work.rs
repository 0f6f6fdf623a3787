//! The tables that say what work there is and where it stands.

use super::Paired;
use crate::data::{
    AttemptId, AttemptStatus, GateStatus, Handle, MessageId, PaneKey, QuestionId, RunId, TaskId,
    TaskStatus, ThreadStatus, Timestamp,
};
use crate::orca::records::{HostScope, Incarnation, table};
use crate::system::text::{excerpt, prose_excerpt};

table! {
    /// A Run as Orca records it.
    RunRow from "runs", keyed by ["id"] {
        id: RunId => Objectives;
        objective: String => Objectives;
        created_at: Option<Timestamp> => Objectives;
        updated_at: Option<Timestamp> => Objectives;
        legacy: bool => Objectives;
        home_database: Option<String> => HostedWorkers;
        coordinator_handle: Option<Handle> => Coordinators;
        coordinator_pane_key: Option<PaneKey> => Coordinators;
        consumer_generation: Option<i64> => Coordinators;
        coordinator_orca_session_id: Option<String> => Chats;
        coordinator_orca_session_id_generation: Option<i64> => Chats;
    }
}

impl RunRow {
    /// The chat that coordinates it. A session id from an earlier binding no longer counts.
    pub(crate) fn session(&self) -> Option<&str> {
        let current = self.coordinator_orca_session_id_generation == self.consumer_generation;
        self.coordinator_orca_session_id
            .as_deref()
            .filter(|_| current)
    }

    /// The terminal or chat that coordinates it.
    pub(crate) fn coordinator(&self) -> Option<Handle> {
        let chat = || Some(format!("orca_session_id:{}", self.session()?).into());
        self.coordinator_handle.clone().or_else(chat)
    }
}

table! {
    /// The Run into which an upgrade moved all the work from before Runs.
    AdoptionRow from "legacy_adoptions", keyed by ["adopted_run_id"] {
        adopted_run_id: RunId => Adoption;
    }
}

table! {
    /// A terminal or chat that has coordinated the Run.
    CoordinatorRow from "run_coordinator_handles",
    keyed by ["run_id", "terminal_handle"], of Run(run_id) {
        #[serde(skip)]
        run_id: RunId => PastCoordinators;
        terminal_handle: Handle => PastCoordinators;
        first_bound_at: Option<Timestamp> => PastCoordinators;
    }
    identity |row| &row.terminal_handle
}

table! {
    /// A task.
    TaskRow from "tasks", keyed by ["rowid", "id"], of Run(run_id) {
        id: TaskId => Tasks;
        #[serde(skip)]
        run_id: RunId => Runs;
        parent_id: Option<TaskId> => Parents;
        created_by_terminal_handle: Option<Handle> => Creators;
        task_title: Option<String> => Titles;
        display_name: Option<String> => Titles;
        spec: String => Specs, brief
            "iif(trim(coalesce(task_title, '')) = '', substr(ltrim(spec, char(9, 10, 13, 32)), 1, 600), '')";
        status: TaskStatus => TaskStatuses;
        /// Null if the list could not be read, which is not the same as an empty one.
        deps: Option<Vec<TaskId>> => Dependencies;
        result: Option<String> => Results, brief "NULL";
        created_at: Option<Timestamp> => TaskTimes;
        completed_at: Option<Timestamp> => TaskTimes;
    }
    identity |row| &row.id
}

impl TaskRow {
    /// One line: the title that Orca stores or, as Orca would make it, the start of the spec.
    pub(crate) fn title(&self) -> String {
        let stored = [&self.task_title, &self.display_name].into_iter().flatten();
        let first_line = self.spec.trim_start().lines().next().unwrap_or_default();
        let title = stored
            .map(|title| prose_excerpt(title, 200))
            .find(|title| !title.is_empty())
            .unwrap_or_else(|| prose_excerpt(first_line, 80));
        match title.trim_start_matches('#') {
            "" => excerpt(&self.id, 80),
            rest => rest.strip_prefix(' ').unwrap_or(&title).to_owned(),
        }
    }
}

table! {
    /// An attempt at a task.
    AttemptRow from "dispatch_contexts", keyed by ["id", "task_id"], of Task(task_id) {
        id: AttemptId => Attempts;
        task_id: TaskId => Attempts;
        #[serde(skip)]
        run_id: RunId => RunLinks;
        status: AttemptStatus => Attempts;
        assignee_handle: Option<Handle> => Assignees;
        assignee_pane_key: Option<PaneKey> => Panes;
        assignee_orca_session_id: Option<String> => Chats;
        #[serde(skip)]
        process_incarnation: Option<Incarnation> => Processes, brief
            "iif(status IN ('pending', 'dispatched'), process_incarnation, NULL)";
        failure_count: i64 => Failures;
        last_failure: Option<String> => Failures;
        termination_reason: Option<String> => ExitCauses;
        contract_version: Option<i64> => Adoption;
        retry_of_dispatch_id: Option<AttemptId> => Lineage;
        creator_dispatch_id: Option<AttemptId> => Lineage;
        host_scope: Option<HostScope> => Lineage;
        follow_up_of_dispatch_id: Option<AttemptId> => FollowUps;
        created_at: Option<Timestamp> => AttemptTimes;
        dispatched_at: Option<Timestamp> => AttemptTimes;
        completed_at: Option<Timestamp> => AttemptTimes;
        last_heartbeat_at: Option<Timestamp> => Heartbeats;
    }
    plus {
        /// Set for an attempt that a paired server owns.
        paired: Option<Box<Paired>>;
    }
    identity |row| &row.id
}

impl AttemptRow {
    /// When it was dispatched or, for a start that never got that far, begun.
    pub(crate) fn began_at(&self) -> Option<Timestamp> {
        self.dispatched_at.or(self.created_at)
    }

    /// The column that [`began_at`](Self::began_at) comes from.
    pub(crate) fn beginning_column(&self) -> &'static str {
        match (&self.paired, self.dispatched_at) {
            (Some(_), _) => "remote_dispatches.created_at",
            (None, Some(_)) => "dispatch_contexts.dispatched_at",
            (None, None) => "dispatch_contexts.created_at",
        }
    }

    /// The handle, pane and session that its worker goes by.
    pub(crate) fn worker_names(&self) -> impl Iterator<Item = &str> {
        let leaf = self.assignee_pane_key.as_ref().map(PaneKey::leaf);
        [self.assignee_handle.as_deref(), leaf, self.session()]
            .into_iter()
            .flatten()
    }

    /// The chat that has it, if a chat does.
    pub(crate) fn session(&self) -> Option<&str> {
        let addressed = || self.assignee_handle.as_ref()?.session();
        self.assignee_orca_session_id.as_deref().or_else(addressed)
    }
}

table! {
    /// A decision that holds a task.
    GateRow from "decision_gates", keyed by ["id", "task_id"], of Task(task_id) {
        id: QuestionId => Gates;
        task_id: TaskId => Gates;
        #[serde(skip)]
        run_id: RunId => RunLinks;
        question: String => Gates;
        options: Option<Vec<String>> => Gates;
        status: GateStatus => Gates;
        resolution: Option<String> => Gates;
        created_at: Option<Timestamp> => Gates;
        resolved_at: Option<Timestamp> => Gates;
    }
    identity |row| &row.id
}

table! {
    /// The state of a question. Its text is in the message.
    ThreadRow from "question_threads", keyed by ["message_id", "run_id"], of Run(run_id) {
        message_id: MessageId => Questions;
        #[serde(skip)]
        run_id: RunId => Questions;
        dispatch_id: Option<AttemptId> => Questions;
        status: ThreadStatus => Questions;
        answer_message_id: Option<MessageId> => Questions;
        answer_body: Option<String> => Questions, brief "NULL";
        created_at: Option<Timestamp> => Questions;
        answered_at: Option<Timestamp> => Questions;
        closed_at: Option<Timestamp> => Questions;
        /// Set once Orca has told the worker to go on without an answer. The status stays pending.
        told: Option<String> => QuestionTimeouts;
    }
    plus {
        /// Whether a paired server owns the question.
        paired: bool;
    }
    identity |row| &row.message_id
}
