//! Copying a command. One that is unfilled, destructive or a choice takes a further step.

use orca_model::{Command, Finding, Risk};

use super::state::{App, Effect, PromptKind};
use crate::document::{Document, PassageKey, Target};

impl App {
    /// Copies the chosen command, or else that of the chosen finding, the first harmless one in
    /// view, or that of the most pressing finding.
    pub(super) fn copy(&mut self) -> Option<Effect> {
        let (chosen, in_view) = self.with_viewport(|viewport, document, height| {
            let view = viewport.view(document, height);
            let mut links = view.links().into_iter().map(|(_, target)| target);
            let in_view = links.find(|target| match target {
                Target::Command(command) => command.is_safe_to_copy(),
                other => matches!(other, Target::Copy(_)),
            });
            (
                view.chosen.map(|(key, target)| (key, target.clone())),
                in_view.cloned(),
            )
        })?;
        let findings = self.findings();
        let quick = |finding: &Finding| Some(Target::copy(&finding.quick_command()?.line));
        let chosen_finding = chosen.as_ref().and_then(|(key, _)| {
            findings
                .iter()
                .find(|finding| PassageKey::of(&finding.id) == *key)
        });
        let target = match (chosen, chosen_finding) {
            (Some((_, target @ (Target::Command(_) | Target::Copy(_)))), _) => Some(target),
            (_, Some(finding)) => quick(finding),
            _ => in_view.or_else(|| quick(findings.first()?)),
        };
        if target.is_none() {
            let hint = if findings.iter().any(|finding| !finding.commands.is_empty()) {
                "These commands need a decision: open the finding and choose one"
            } else {
                "There is no command here to copy"
            };
            self.message = Some(hint.to_owned());
        }
        self.open(target?)
    }

    pub(super) fn copy_command(&mut self, command: Box<Command>) -> Option<Effect> {
        if command.is_safe_to_copy() {
            return self.open(Target::copy(&command.line));
        }
        self.ask_about(command, Vec::new());
        None
    }

    /// Takes what was typed, then asks for the next value or copies the finished line.
    pub(super) fn continue_command(
        &mut self,
        command: Box<Command>,
        mut values: Vec<String>,
        typed: &str,
    ) -> Option<Effect> {
        let was_asked_for_value = values.len() < command.placeholders.len();
        if was_asked_for_value && !typed.trim().is_empty() {
            values.push(typed.to_owned());
        }
        // Typing a value is a choice already made, but does not confirm a danger.
        let is_confirmed = !was_asked_for_value || command.risk != Risk::Destructive;
        match command.fill(&values).filter(|_| is_confirmed) {
            Some(line) => return self.open(Target::copy(&line)),
            None => self.ask_about(command, values),
        }
        None
    }

    fn ask_about(&mut self, command: Box<Command>, values: Vec<String>) {
        self.viewports.remove(&None);
        self.ask(PromptKind::Command { command, values });
    }
}

/// A command that is about to be copied, shown whole while its values and a confirmation are typed.
pub(super) fn preview<'a>(command: &Command, values: &[String], width: usize) -> Document<'a> {
    let mut command = command.clone();
    if let Some(line) = command.fill(values) {
        command.line = line;
    }
    let mut doc = Document::new(width);
    doc.heading("Copy this command?");
    doc.add("command", move |out| out.command(&command));
    doc
}
