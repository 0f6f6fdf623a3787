//! Writing a finding, a part at a time.

use super::case::Case;
use crate::reconstruct::{AttemptFacts, TaskFacts};
use crate::records::{MessageRow, Table};
use crate::{Command, Evidence, Finding, FindingKind, Severity, Timestamp, excerpt};

/// How many rows of one table a finding lists.
const MOST_ROWS: usize = 8;

impl Case<'_> {
    /// A blocked finding about the run. `subject` is the id of whatever is wrong.
    pub(super) fn finding(&self, kind: FindingKind, subject: &str, summary: String) -> Finding {
        Finding {
            id: format!("{kind}:{subject}"),
            kind,
            severity: Severity::Blocked,
            needs_person: true,
            run_id: self.records.head.id.clone(),
            task_id: None,
            attempt_id: None,
            agent: None,
            summary: capitalised(summary),
            details: Vec::new(),
            since: None,
            waiting: Vec::new(),
            evidence: Vec::new(),
            commands: Vec::new(),
        }
    }

    pub(super) fn about_task(
        &self,
        task: &TaskFacts<'_>,
        kind: FindingKind,
        subject: &str,
        summary: String,
    ) -> Finding {
        Finding {
            task_id: Some(task.row.id.clone()),
            waiting: self.waiting_on(&[task.position]),
            ..self.finding(kind, subject, summary)
        }
    }

    pub(super) fn about_attempt(
        &self,
        attempt: &AttemptFacts<'_>,
        kind: FindingKind,
        subject: &str,
        summary: String,
    ) -> Finding {
        Finding {
            attempt_id: Some(attempt.row.id.clone()),
            agent: attempt.agent_name(),
            ..self.about_task(self.task_of(attempt), kind, subject, summary)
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
    pub(super) fn began(self, since: Option<Timestamp>) -> Self {
        Self { since, ..self }
    }

    pub(super) fn suspect(self) -> Self {
        Self {
            severity: Severity::Suspect,
            ..self
        }
    }

    /// Lowers it to suspect if there is a reason to think that it could be healthy.
    pub(super) fn doubted(self, is_in_doubt: bool, reason: &str) -> Self {
        if is_in_doubt {
            self.suspect().detail(reason.to_owned())
        } else {
            self
        }
    }

    pub(super) fn detail(mut self, sentence: impl Into<Option<String>>) -> Self {
        self.details.extend(sentence.into().map(capitalised));
        self
    }

    pub(super) fn command(mut self, command: impl Into<Option<Command>>) -> Self {
        self.commands.extend(command.into());
        self
    }

    pub(super) fn with_commands(mut self, commands: impl IntoIterator<Item = Command>) -> Self {
        self.commands.extend(commands);
        self
    }

    pub(super) fn row<T: Table>(mut self, id: &str, text: String) -> Self {
        if self
            .evidence
            .iter()
            .filter(|row| row.table == T::NAME)
            .count()
            < MOST_ROWS
        {
            self.evidence.push(Evidence {
                table: T::NAME,
                id: id.to_owned(),
                text: excerpt(&text, 200),
            });
        }
        self
    }

    pub(super) fn task_row(self, task: &TaskFacts<'_>) -> Self {
        self.row::<crate::records::TaskRow>(&task.row.id, format!("status {}", task.row.status))
    }

    pub(super) fn attempt_row(self, attempt: &AttemptFacts<'_>) -> Self {
        let (id, text) = (&attempt.row.id, format!("status {}", attempt.row.status));
        match attempt.row.paired {
            Some(_) => self.row::<crate::records::PairedAttemptRow>(id, text),
            None => self.row::<crate::records::AttemptRow>(id, text),
        }
    }

    pub(super) fn message_rows<'a>(
        self,
        messages: impl IntoIterator<Item = &'a MessageRow>,
    ) -> Self {
        messages
            .into_iter()
            .take(MOST_ROWS)
            .fold(self, |finding, message| {
                let unread = if message.is_unread() { ", unread" } else { "" };
                finding.row::<MessageRow>(
                    &message.id,
                    format!("{}{unread}: {}", message.kind, message.subject),
                )
            })
    }
}
