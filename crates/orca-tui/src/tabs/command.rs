//! A command that is about to be copied, shown whole while its values and a confirmation are typed.

use orca_model::Command;

use crate::document::Document;

pub(crate) fn document<'a>(command: &Command, values: &[String], width: usize) -> Document<'a> {
    let mut command = command.clone();
    if let Some(line) = command.fill(values) {
        command.line = line;
    }
    let mut doc = Document::new(width);
    doc.heading("Copy this command?");
    doc.add("command", move |out| out.command(&command));
    doc
}
