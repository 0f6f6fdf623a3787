//! Version 1, which the Node orca-viz wrote. Its raw evidence is turned back into records, and its
//! own turns are left aside, so that it is shown by the same rules as any other run.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::Value;

use super::document::{ArchiveDocument, Provenance};
use crate::data::{
    AttemptId, GateStatus, MessageId, QuestionId, RunId, RunKind, TaskId, TaskStatus, ThreadStatus,
    Timestamp,
};
use crate::orca::records::{
    AttemptRow, Cell, Feature, GateRow, MessageRow, Rows, RunHead, TaskRow, ThreadRow,
};
use crate::reconstruct::RunRelations;

/// The last schema whose columns the Node orca-viz read.
const NEWEST_SCHEMA: i64 = 5;

/// A value as the database had it. It can be empty, or not parse.
#[derive(Default, Deserialize)]
#[serde(transparent)]
struct Raw(Option<String>);

impl Raw {
    fn cell<T: Cell>(&self) -> Option<T> {
        T::parse(self.0.as_deref()?)
    }

    fn or_default<T: Cell + Default>(&self) -> T {
        self.cell().unwrap_or_default()
    }
}

/// Declares an object with its required fields, and then those that may be absent or null.
macro_rules! node_object {
    ($name:ident { $($required:ident: $required_type:ty),* ; $($field:ident: $type:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct $name {
            $($required: $required_type,)*
            $(#[serde(default)] $field: $type,)*
        }
    };
}

node_object!(File {
    provenance: Header, run: Run, tasks: Vec<Task>, attempts: HashMap<TaskId, Vec<Attempt>>,
    gates: Vec<Gate>, bodies: HashMap<TaskId, Body>, messages: Vec<Message>;
    linked_tasks: Vec<Task>
});
node_object!(Header { exported_at: Timestamp; tool: Raw, source: Option<Source> });
node_object!(Source { ; schema_version: Option<i64> });
node_object!(Run { id: RunId; handle: Raw });
node_object!(Task {
    id: TaskId, status: TaskStatus, deps: Vec<TaskId>;
    parent_id: Raw, title: Raw, created_at: Raw, completed_at: Raw
});
node_object!(Body { ; spec: Raw, result: Raw });
node_object!(Attempt {
    id: AttemptId;
    assignee_handle: Raw, status: Raw, failure_count: Option<i64>, last_failure: Raw,
    dispatched_at: Raw, completed_at: Raw, last_heartbeat_at: Raw
});
node_object!(Gate {
    id: QuestionId;
    message_id: Raw, task_id: Raw, question: Raw, options: Option<Vec<String>>, status: Raw,
    resolution: Raw, created_at: Raw
});
node_object!(Message {
    id: MessageId;
    r#type: Raw, from_handle: Raw, to_handle: Raw, subject: Raw, body: Raw, priority: Raw,
    thread_id: Raw, payload: Value, created_at: Raw
});

pub(super) fn convert(json: &str) -> serde_json::Result<ArchiveDocument> {
    let file: File = serde_json::from_str(json)?;
    let header = &file.provenance;
    let schema_version = header.source.as_ref().and_then(|from| from.schema_version);
    let newest = schema_version.unwrap_or(0).clamp(0, NEWEST_SCHEMA);
    let was_read = |feature: &Feature| feature.since() <= newest && *feature != Feature::ReadMarks;
    let features = Feature::ALL.iter().copied().filter(was_read).collect();

    let mut records = Rows::default();
    for task in &file.tasks {
        records.tasks.push(Arc::new(task.to_row(&file)));
        for attempt in file.attempts.get(&task.id).into_iter().flatten() {
            records.attempts.push(Arc::new(attempt.to_row(&task.id)));
        }
    }
    for message in &file.messages {
        records.messages.push(Arc::new(message.to_row()));
    }
    add_gates(&mut records, &file.gates);

    let depended_on: HashSet<_> = file.tasks.iter().flat_map(|task| &task.deps).collect();
    let outside = file
        .linked_tasks
        .iter()
        .filter(|task| depended_on.contains(&task.id));
    let kind = if file.run.handle.0.is_some() {
        RunKind::Creator
    } else {
        RunKind::Unattributed
    };
    Ok(ArchiveDocument {
        provenance: Provenance {
            version: 1,
            tool: header.tool.or_default(),
            ..Provenance::new(header.exported_at, schema_version, &features)
        },
        relations: RunRelations {
            outside_tasks: outside
                .map(|task| (task.id.clone(), task.status.clone()))
                .collect(),
            ..RunRelations::default()
        },
        run: RunHead {
            id: file.run.id,
            kind,
            orca_run: None,
        },
        records,
    })
}

/// Its "gates" are Orca's gates, its old asks, or the two merged. An ask is among the messages too.
fn add_gates(records: &mut Rows, gates: &[Gate]) {
    let answered: HashSet<_> = records
        .messages
        .iter()
        .filter_map(|message| message.thread_id.clone())
        .collect();
    for gate in gates {
        let message_id: Option<MessageId> = gate.message_id.cell();
        // The earlier of the two shapes says `open`.
        let status = match gate.status.0.as_deref() {
            Some("open") => GateStatus::Pending,
            _ => gate.status.or_default(),
        };
        let is_only_an_ask =
            message_id.as_deref() == Some(&gate.id) && gate.status.0.as_deref() != Some("pending");
        match (message_id, gate.task_id.cell()) {
            (_, Some(task_id)) if !is_only_an_ask => records.gates.push(Arc::new(GateRow {
                id: gate.id.clone(),
                task_id,
                question: gate.question.or_default(),
                options: gate.options.clone(),
                status,
                resolution: gate.resolution.cell(),
                created_at: gate.created_at.cell(),
                ..GateRow::default()
            })),
            (Some(message_id), _)
                if !answered.contains(&message_id)
                    && matches!(status, GateStatus::Resolved | GateStatus::Timeout) =>
            {
                records.question_threads.push(Arc::new(ThreadRow {
                    message_id,
                    status: if status == GateStatus::Resolved {
                        ThreadStatus::Answered
                    } else {
                        ThreadStatus::Closed
                    },
                    answer_body: gate.resolution.cell(),
                    ..ThreadRow::default()
                }));
            }
            _ => {}
        }
    }
}

impl Task {
    fn to_row(&self, file: &File) -> TaskRow {
        let body = file.bodies.get(&self.id);
        TaskRow {
            id: self.id.clone(),
            parent_id: self.parent_id.cell(),
            created_by_terminal_handle: file.run.handle.cell(),
            task_title: self.title.cell(),
            spec: body.map(|body| body.spec.or_default()).unwrap_or_default(),
            status: self.status.clone(),
            deps: Some(self.deps.clone()),
            result: body.and_then(|body| body.result.cell()),
            created_at: self.created_at.cell(),
            completed_at: self.completed_at.cell(),
            ..TaskRow::default()
        }
    }
}

impl Attempt {
    fn to_row(&self, task_id: &TaskId) -> AttemptRow {
        // It took a failure's text for a time wherever JavaScript could, and the text is then lost.
        let is_mangled = self.last_failure.cell::<Timestamp>().is_some();
        AttemptRow {
            id: self.id.clone(),
            task_id: task_id.clone(),
            status: self.status.or_default(),
            assignee_handle: self.assignee_handle.cell(),
            failure_count: self.failure_count.unwrap_or_default(),
            last_failure: self.last_failure.cell().filter(|_| !is_mangled),
            dispatched_at: self.dispatched_at.cell(),
            completed_at: self.completed_at.cell(),
            last_heartbeat_at: self.last_heartbeat_at.cell(),
            ..AttemptRow::default()
        }
    }
}

impl Message {
    fn to_row(&self) -> MessageRow {
        let payload = match &self.payload {
            Value::Null => None,
            Value::String(unparsed) => Some(unparsed.clone()),
            parsed => Some(parsed.to_string()),
        };
        MessageRow {
            id: self.id.clone(),
            kind: self.r#type.or_default(),
            from_handle: self.from_handle.or_default(),
            to_handle: self.to_handle.or_default(),
            subject: self.subject.or_default(),
            body: self.body.cell(),
            priority: self.priority.cell(),
            thread_id: self.thread_id.cell(),
            payload: payload.into(),
            created_at: self.created_at.cell(),
            ..MessageRow::default()
        }
    }
}
