//! The tables that hold what was said, and whether it arrived.

use crate::data::{
    AttemptId, Contract, DeliveryStatus, Handle, MessageId, MessageType, PaneKey, Priority,
    Rejection, RunId, Timestamp,
};
use crate::orca::records::{Details, Payload, Relayed, table};

table! {
    /// A message.
    MessageRow from "messages", keyed by ["rowid"], of Run(run_id) {
        id: MessageId => Messages;
        #[serde(skip)]
        run_id: RunId => Runs;
        kind as "type": MessageType => Messages;
        from_handle: Handle => Messages;
        to_handle: Handle => Messages;
        sender_pane_key: Option<PaneKey> => Panes;
        subject: String => MessageTexts;
        body: Option<String> => MessageTexts, brief "NULL";
        priority: Option<Priority> => Priorities;
        thread_id: Option<MessageId> => Replies;
        /// Usually JSON, but it can be any text.
        #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
        payload: Payload => Payloads;
        read: Option<bool> => ReadMarks;
        /// Before Runs, when Orca typed it into an idle terminal, which left it marked as unread.
        delivered_at: Option<Timestamp> => TypedMail;
        /// `current_delivery`, unless the message is from before Runs.
        delivery_contract: Option<Contract> => Adoption;
        created_at: Option<Timestamp> => MessageTimes;
    }
    plus {
        /// How many earlier heartbeats just like it were counted instead of being read.
        #[serde(skip_serializing_if = "is_zero")]
        #[cfg_attr(feature = "schema", schemars(skip))]
        repeats: u32;
    }
    // A message is kept even if its id cannot be read.
    identity |row| format!("{:?}", (&row.id, row.created_at.filter(|_| row.id.is_empty())))
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl MessageRow {
    /// How many of Orca's rows it stands for.
    pub(crate) fn count(&self) -> usize {
        (self.repeats as usize).saturating_add(1)
    }

    /// Its id or, if that could not be read, something that still tells it from the others.
    pub(crate) fn name(&self) -> String {
        match self.id.as_str() {
            "" => format!("message-{}", self.rowid),
            id => id.to_owned(),
        }
    }

    pub(crate) fn details(&self) -> &Details {
        self.payload.details()
    }

    pub(crate) fn rejection(&self) -> Option<&Rejection> {
        self.details().rejection.as_ref()
    }

    /// What the sender wrote, without the explanation that Orca puts before a rejected body.
    pub(crate) fn text(&self) -> &str {
        let body = self.body.as_deref().unwrap_or_default();
        match self.rejection() {
            Some(_) if body.starts_with("Orca rejected ") => body
                .split_once("\n\nOriginal body:\n")
                .map_or("", |(_, original)| original),
            _ => body,
        }
    }

    /// The sender's subject, without the prefix that Orca gives a rejected one.
    pub(crate) fn heading(&self) -> &str {
        let original = || self.subject.strip_prefix("Rejected ")?.split_once(": ");
        let original = self.rejection().and_then(|_| original());
        original.map_or(&self.subject, |(_, original)| original)
    }

    /// What it says: its body or, if that is blank or was not read, its subject.
    pub(crate) fn claim(&self) -> &str {
        Some(self.text())
            .filter(|text| !text.trim().is_empty())
            .unwrap_or(self.heading())
    }

    pub(crate) fn is_pressing(&self) -> bool {
        matches!(self.priority, Some(Priority::High | Priority::Urgent))
    }

    /// Whether it is of this type, and Orca did not refuse it.
    pub(crate) fn is_accepted(&self, kind: &MessageType) -> bool {
        self.kind == *kind && self.rejection().is_none()
    }

    pub(crate) fn is_question(&self) -> bool {
        self.kind.is_question() && self.rejection().is_none()
    }

    /// Whether Orca wrote it in a worker's name, so that it is no sign of that worker.
    pub(crate) fn is_orcas_notice(&self) -> bool {
        self.details().from_orca
            || self.id.starts_with("msg_rest_")
            || self.id.starts_with("msg_stop_")
    }

    /// Whether its recipient has yet to fetch it. Mail from before Runs is never fetched.
    pub(crate) fn is_unread(&self) -> bool {
        let current = matches!(self.delivery_contract, None | Some(Contract::Current));
        self.read == Some(false) && current
    }
}

table! {
    /// A batch of messages that a mailbox's owner has fetched and not acknowledged.
    DeliveryRow from "deliveries" where "status IN ('outstanding', 'fenced')",
    keyed by ["id", "run_id"], of Run(run_id) {
        id: String => Deliveries;
        #[serde(skip)]
        run_id: RunId => Deliveries;
        mailbox_handle: Option<Handle> => WorkerMailboxes;
        message_ids: Vec<MessageId> => Deliveries;
        status: DeliveryStatus => Deliveries;
        created_at: Option<Timestamp> => Deliveries;
    }
    identity |row| &row.id
}

table! {
    /// Mail queued for a worker on another server.
    RelayRow from "federation_relay_items" where "direction = 'to_worker'",
    keyed by ["dispatch_id", "message_id"], of Attempt(dispatch_id) {
        dispatch_id: AttemptId => Relay;
        message_id: MessageId => Relay;
        direction: String => Relay;
        kind: String => Relay;
        payload: Option<Relayed> => Relay;
        created_at: Option<Timestamp> => Relay;
        acked_at: Option<Timestamp> => Relay;
    }
    identity |row| format!("{:?}", (&row.dispatch_id, &row.message_id))
}
