//! A message's payload: the text as stored, and what can be understood of it.

use std::sync::LazyLock;

use rusqlite::types::ValueRef;

use serde::{Deserialize, Serialize, Serializer};

use super::cell::text_of;
use super::{Cell, RowField};

use crate::data::{AttemptId, Outcome, Rejection, TaskId};
use crate::system::json::Json;
use crate::system::text::{redact_json, redact_text_or_json};

/// The fields that most messages have are kept apart from the rare ones, to keep rows small.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Option<String>")]
pub(crate) struct Payload {
    raw: Option<Box<str>>,
    /// Any id here may name something that is gone.
    pub(crate) task_id: Option<TaskId>,
    pub(crate) attempt_id: Option<AttemptId>,
    details: Option<Box<Details>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    pub(crate) outcome: Option<Outcome>,
    pub(crate) files: Vec<String>,
    pub(crate) report_path: Option<String>,
    pub(crate) question: Option<String>,
    pub(crate) options: Vec<String>,
    pub(crate) rejection: Option<Rejection>,
    pub(crate) approval: Option<Approval>,
    pub(crate) stop_reason: Option<String>,
    /// Whether it has a field that only Orca's own notices have.
    pub(crate) from_orca: bool,
}

static NO_DETAILS: LazyLock<Details> = LazyLock::new(Details::default);

/// A permission prompt. A later message with the same id closes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Approval {
    pub(crate) id: Option<String>,
    pub(crate) open: bool,
    /// Whether Orca can refuse it from the command line.
    pub(crate) can_deny: bool,
    /// What the agent wants to do.
    pub(crate) request: Option<String>,
}

impl Payload {
    /// Gives the payload of a redacted text, and false if that looks like JSON but is not.
    fn read(raw: Box<str>) -> (Self, bool) {
        let (mut task, mut attempt, mut has_details) = (Json::default(), Json::default(), false);
        let json = Json::new(&raw);
        let is_object = json.each_member(&mut |key, value| match key.word() {
            "taskId" => task = value,
            "dispatchId" => attempt = value,
            "phase" => {}
            _ => has_details = true,
        });
        let sound = is_object || !raw.starts_with('{');
        let details = has_details.then(|| Details::of(json));
        let [task, attempt] = [task, attempt].map(|id| id.borrowed_text().filter(|_| is_object));
        let payload = Self {
            task_id: task.as_deref().map(TaskId::from),
            attempt_id: attempt.as_deref().map(AttemptId::from),
            details: details
                .filter(|details| *details != *NO_DETAILS)
                .map(Box::new),
            raw: Some(raw),
        };
        (payload, sound)
    }

    /// The task and the attempt that a payload names, without the cost of understanding the rest.
    pub(crate) fn ids_in(raw: &str) -> (Option<&str>, Option<&str>) {
        let ids = Json::new(raw).fields(["taskId", "dispatchId"]);
        ids.map(|id| Some(id.word()).filter(|id| !id.is_empty()))
            .into()
    }

    pub(crate) fn raw(&self) -> Option<&str> {
        self.raw.as_deref()
    }

    pub(crate) fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    /// What a heartbeat says the agent is doing. Only the latest is ever asked.
    pub(crate) fn phase(&self) -> Option<String> {
        Json::new(self.raw()?).get("phase").text()
    }
}

impl Details {
    fn of(payload: Json<'_>) -> Self {
        let [
            outcome,
            files,
            report_path,
            question,
            options,
            rejection,
            only_from_orca @ ..,
        ] = payload.fields([
            "outcome",
            "filesModified",
            "reportPath",
            "question",
            "options",
            "_orcaLifecycleRejection",
            "approval",
            "stopReason",
            "exitCode",
            "exitCause",
            "setupState",
        ]);
        let [approval, stop_reason, ..] = only_from_orca;
        let [code, reason] = rejection.fields(["code", "reason"]).map(Json::text);
        Self {
            outcome: outcome.text().as_deref().map(Outcome::from),
            files: files.texts(),
            report_path: report_path.text(),
            question: question.text(),
            options: options.texts(),
            rejection: code.map(|code| Rejection {
                code,
                reason: reason.unwrap_or_default(),
            }),
            approval: Approval::of(approval),
            stop_reason: stop_reason.text(),
            from_orca: only_from_orca.iter().any(|field| field.is_present()),
        }
    }
}

impl Approval {
    fn of(approval: Json<'_>) -> Option<Self> {
        let [id, state, summary, actions] =
            approval.fields(["approvalId", "state", "summary", "allowedActions"]);
        let [title, tool, detail] = summary.fields(["title", "tool", "detail"]).map(Json::text);
        Some(Self {
            id: id.text(),
            open: state.text()? == "open",
            can_deny: actions.items().any(|action| action.word() == "deny"),
            request: match (tool, detail) {
                (Some(tool), Some(detail)) => Some(format!("{tool}: {detail}")),
                (tool, detail) => title.or(detail).or(tool),
            },
        })
    }
}

impl RowField for Payload {
    fn decode(value: ValueRef<'_>) -> (Self, bool) {
        let Some((text, intact)) = text_of(value, String::READS_BLOBS) else {
            return (Self::default(), true);
        };
        let (payload, sound) = Self::read(redact_text_or_json(&text).into());
        (payload, intact && sound)
    }

    fn unknown_value(&self) -> Option<&str> {
        None
    }
}

impl From<Option<String>> for Payload {
    fn from(raw: Option<String>) -> Self {
        raw.map(|raw| Self::read(redact_json(&raw).into()).0)
            .unwrap_or_default()
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.raw.serialize(serializer)
    }
}

/// The text of mail that travels between servers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Relayed {
    pub(crate) subject: Option<String>,
    pub(crate) body: Option<String>,
}

impl Cell for Relayed {
    fn parse(text: &str) -> Option<Self> {
        let [subject, body] = Json::new(text)
            .try_fields(["subject", "body"])?
            .map(Json::text);
        Some(Self { subject, body })
    }
}
