//! Snoozing a finding, which is the only thing that the view stores.

use std::time::Duration;

use orca_model::Source;
use tui_input::Input;

use super::state::{App, Effect, Prompt, PromptKind};
use crate::document::{PassageKey, Target};

impl App {
    /// Snoozes or wakes the chosen finding, or else the most pressing one of the selected row.
    pub(super) fn toggle_snooze(&mut self) -> Option<Effect> {
        let chosen = self.with_viewport(|viewport, document, height| {
            Some(viewport.view(document, height).chosen?.0)
        })?;
        let findings = self.findings();
        let finding = findings
            .iter()
            .find(|finding| Some(PassageKey::of(&finding.id)) == chosen);
        let finding = finding.or_else(|| findings.iter().min_by_key(|finding| finding.snoozed));
        let target = finding.map(|finding| Target::snooze(finding));
        if target.is_none() {
            self.message = Some("There is no finding here to snooze".to_owned());
        }
        self.open(target?)
    }

    /// Text that is no duration leaves the prompt open, to be corrected.
    pub(super) fn submit_snooze(
        &mut self,
        id: String,
        summary: String,
        input: Input,
    ) -> Option<Effect> {
        let typed = Some(input.value().trim()).filter(|typed| !typed.is_empty());
        if let Ok(duration) = typed.map(humantime::parse_duration).transpose() {
            return Some(Effect::Snooze(SnoozeChange::Begin(id, duration)));
        }
        self.message = Some("Type a duration such as 30m, 2h or 1d".to_owned());
        let kind = PromptKind::Snooze { id, summary };
        self.prompt = Some(Prompt { input, kind });
        None
    }
}

/// A snooze to begin or to end.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SnoozeChange {
    /// Without a duration, it lasts until the finding changes.
    Begin(String, Option<Duration>),
    End(String),
}

impl SnoozeChange {
    /// Stores it, which can wait for a lock, and says how that went.
    pub(crate) fn apply(&self, source: &Source) -> String {
        let (outcome, done) = match self {
            Self::Begin(id, duration) => {
                let length = match duration {
                    Some(duration) => format!("for {}", humantime::format_duration(*duration)),
                    None => "until it changes".to_owned(),
                };
                (source.snooze(id, *duration), format!("Snoozed {length}"))
            }
            Self::End(id) => (source.unsnooze(id), "No longer snoozed".to_owned()),
        };
        outcome.map_or_else(|error| format!("Nothing changed: {error}"), |()| done)
    }
}
