//! The tables of a server that hosts workers. Their tasks are in another machine's database.

use crate::data::{AttemptId, Handle, MessageId, PaneKey, ThreadStatus, Timestamp, WorkerState};
use crate::orca::records::{Relayed, table};

table! {
    /// A worker that runs here for a Run kept elsewhere.
    HostedWorkerRow from "remote_dispatch_attachments",
    keyed by ["dispatch_id"], of Elsewhere(dispatch_id) {
        dispatch_id: AttemptId => HostedWorkers;
        state: WorkerState => HostedWorkers;
        pane_key: Option<PaneKey> => HostedWorkers;
        terminal_handle: Option<Handle> => HostedWorkers;
        worktree_id: Option<String> => HostedWorkers;
        created_at: Option<Timestamp> => HostedWorkers;
        updated_at: Option<Timestamp> => HostedWorkers;
    }
    identity |row| &row.dispatch_id
}

table! {
    /// A question that a hosted worker still waits on.
    HostedQuestionRow from "remote_questions" where "status = 'pending'",
    keyed by ["message_id", "dispatch_id"], of Elsewhere(dispatch_id) {
        message_id: MessageId => HostedWorkers;
        dispatch_id: AttemptId => HostedWorkers;
        status: ThreadStatus => HostedWorkers;
        created_at: Option<Timestamp> => HostedWorkers;
    }
    identity |row| &row.message_id
}

table! {
    /// A hosted worker's question, or mail of its that has not reached its Run.
    HostedRelayRow from "federation_relay_items"
    where "direction = 'to_home' AND (acked_at IS NULL OR kind = 'question')",
    keyed by ["dispatch_id", "message_id"], of Elsewhere(dispatch_id) {
        dispatch_id: AttemptId => Relay;
        message_id: MessageId => Relay;
        direction: String => Relay;
        kind: String => Relay;
        payload: Option<Relayed> => Relay, brief "iif(kind = 'question', payload, NULL)";
        created_at: Option<Timestamp> => Relay;
        acked_at: Option<Timestamp> => Relay;
    }
    identity |row| format!("{:?}", (&row.dispatch_id, &row.message_id))
}
