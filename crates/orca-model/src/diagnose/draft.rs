//! Writing a finding, a part at a time.

use super::context::{RuleContext, Waiting};
use crate::data::{
    Activity, Command, Evidence, Finding, FindingKind, Occurrence, Severity, Timestamp,
};
use crate::orca::records::{AttemptRow, MessageRow, OrcaTable, PairedAttemptRow, TaskRow};
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::system::text::excerpt;

/// How many rows of one table a finding lists.
const MOST_ROWS: usize = 8;

impl RuleContext<'_> {
    /// A blocked finding about the run. `subject` is the id of whatever is wrong.
    pub(super) fn finding(&self, kind: FindingKind, subject: &str, summary: String) -> Finding {
        Finding {
            run_id: Some(self.records.head.id.clone()),
            run_label: Some(self.label.clone()),
            project: self.project.clone(),
            ..Finding::new(kind, subject, summary)
        }
    }

    pub(super) fn about_task(
        &self,
        task: &TaskFacts<'_>,
        kind: FindingKind,
        subject: &str,
        summary: String,
    ) -> Finding {
        let finding = Finding {
            task_id: Some(task.row.id.clone()),
            task_title: Some(task.title.clone()),
            ..self.finding(kind, subject, summary)
        };
        finding.holding_up(self.waiting_from(&self.graph.dependants[task.position]))
    }

    pub(super) fn about_attempt(
        &self,
        attempt: &AttemptFacts<'_>,
        kind: FindingKind,
        subject: &str,
        summary: String,
    ) -> Finding {
        let finding = self.about_task(self.task_of(attempt), kind, subject, summary);
        Finding {
            attempt_id: Some(attempt.row.id.clone()),
            agent: attempt.agent_name.clone(),
            session_id: attempt.evidence.and_then(|agent| agent.session_id.clone()),
            project: attempt.project().or(finding.project),
            ..finding
        }
    }
}

fn capitalised(mut sentence: String) -> String {
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

impl Finding {
    /// A blocked finding in no run.
    pub(super) fn new(kind: FindingKind, subject: &str, summary: String) -> Self {
        Self {
            id: format!("{kind}:{subject}"),
            kind,
            severity: Severity::Blocked,
            needs_person: true,
            snoozed: false,
            snoozed_until: None,
            machine: None,
            run_id: None,
            run_label: None,
            task_title: None,
            session_id: None,
            prompt: None,
            project: None,
            task_id: None,
            attempt_id: None,
            agent: None,
            summary: capitalised(summary),
            quote: None,
            details: Vec::new(),
            since: None,
            waiting: Vec::new(),
            waiting_count: 0,
            evidence: Vec::new(),
            commands: Vec::new(),
            occurrence: Occurrence::default(),
        }
    }

    /// Keeps the whole of a text that the summary has shortened or put on one line.
    pub(super) fn quoting(self, text: &str) -> Self {
        let text = text.trim();
        let quote = (!self.summary.contains(text)).then(|| text.to_owned());
        Self { quote, ..self }
    }

    /// Names the file that an agent's state was read from.
    pub(super) fn seen_in(self, activity: &Activity) -> Self {
        self.detail(format!("Seen in {}.", activity.source.label()))
    }

    pub(super) fn began(self, since: Option<Timestamp>) -> Self {
        Self { since, ..self }
    }

    pub(super) fn holding_up(self, waiting: Waiting) -> Self {
        Self {
            waiting: waiting.listed,
            waiting_count: waiting.count,
            ..self
        }
    }

    /// Names what set it off, so that the next such thing alerts again.
    pub(super) fn occurring_as(mut self, key: Option<&str>) -> Self {
        self.occurrence.key = key.map(str::to_owned);
        self
    }

    /// Dates it by the one event that set it off, so that the next such event alerts again.
    pub(super) fn set_off_at(mut self, at: Timestamp) -> Self {
        self.occurrence.at = Some(at);
        self.began(Some(at))
    }

    pub(super) fn suspect(self) -> Self {
        self.suspect_if(true)
    }

    pub(super) fn suspect_if(mut self, could_be_healthy: bool) -> Self {
        if could_be_healthy {
            self.severity = Severity::Suspect;
        }
        self
    }

    /// Lowers it to suspect if there is a reason to think that it could be healthy.
    pub(super) fn doubted(self, is_in_doubt: bool, reason: &str) -> Self {
        self.suspect_if(is_in_doubt)
            .detail_if(is_in_doubt.then_some(reason))
    }

    pub(super) fn detail(mut self, sentence: impl Into<String>) -> Self {
        self.details.push(capitalised(sentence.into()));
        self
    }

    pub(super) fn detail_if(self, sentence: Option<impl Into<String>>) -> Self {
        sentence.into_iter().fold(self, Self::detail)
    }

    pub(super) fn command(mut self, command: impl Into<Option<Command>>) -> Self {
        self.commands.extend(command.into());
        self
    }

    pub(super) fn with_commands(mut self, commands: impl IntoIterator<Item = Command>) -> Self {
        self.commands.extend(commands);
        self
    }

    pub(super) fn row<T: OrcaTable>(mut self, id: &str, text: &str) -> Self {
        self.add_evidence(Evidence {
            table: T::NAME,
            id: id.to_owned(),
            text: excerpt(text, 200),
        });
        self
    }

    pub(super) fn add_evidence(&mut self, row: Evidence) {
        let mut of_table = self
            .evidence
            .iter()
            .filter(|known| known.table == row.table);
        if of_table.clone().count() < MOST_ROWS && of_table.all(|known| known.id != row.id) {
            self.evidence.push(row);
        }
    }

    pub(super) fn task_row(self, task: &TaskFacts<'_>) -> Self {
        self.row::<TaskRow>(&task.row.id, &format!("status {}", task.row.status))
    }

    pub(super) fn attempt_row(self, attempt: &AttemptFacts<'_>) -> Self {
        let (id, text) = (&attempt.row.id, &format!("status {}", attempt.row.status));
        match attempt.row.paired {
            Some(_) => self.row::<PairedAttemptRow>(id, text),
            None => self.row::<AttemptRow>(id, text),
        }
    }

    pub(super) fn message_row(self, message: &MessageRow) -> Self {
        let unread = if message.is_unread() { ", unread" } else { "" };
        let text = format!("{}{unread}: {}", message.kind, message.subject);
        self.row::<MessageRow>(&message.id, &text)
    }

    pub(super) fn message_rows<'a>(self, rows: impl IntoIterator<Item = &'a MessageRow>) -> Self {
        rows.into_iter()
            .take(MOST_ROWS)
            .fold(self, Self::message_row)
    }
}
