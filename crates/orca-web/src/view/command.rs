//! A command from a finding: what it does, what to beware of, and a way to copy it.

use maud::{Markup, html};
use orca_model::{Command, Platform, Risk};

use super::icon::Icon;
use super::parts::{self, MAX_LINE_BYTES, text};

pub(super) fn command(command: &Command) -> Markup {
    let is_destructive = command.risk == Risk::Destructive;
    let needs_input = is_destructive || !command.placeholders.is_empty();
    let shell = if command.platform == Platform::Windows {
        "powershell"
    } else {
        "posix"
    };
    html! {
        .advice data-shell=(shell) {
            p.note { b { (command.purpose.label()) } (text(&command.note)) }
            @if let Some(warning) = &command.warning {
                p.warning.(if is_destructive { "bad" } else { "warn" }) {
                    (Icon::ALERT) span { (text(warning)) }
                }
            }
            @if needs_input && command.line.len() <= MAX_LINE_BYTES {
                .inputs {
                    @for placeholder in &command.placeholders {
                        label {
                            (placeholder.name.replace('-', " "))
                            input type="text" required pattern=r".*\S.*" autocomplete="off"
                                data-flag=(placeholder.flag);
                        }
                    }
                    @if is_destructive {
                        label { input type="checkbox" required; "I have read the warning" }
                    }
                }
                .command {
                    code { (line(command)) }
                    (parts::tool("copy-filled", Icon::COPY, "Copy the command", None))
                }
            } @else {
                (parts::command(&command.line))
            }
        }
    }
}

/// The line, with each placeholder marked for the script to fill.
fn line(command: &Command) -> Markup {
    let line = &command.line;
    let starts = command.placeholders.iter().map(|it| it.range.end);
    let mut starts = [0].into_iter().chain(starts);
    html! {
        @for (placeholder, start) in command.placeholders.iter().zip(starts.by_ref()) {
            (line[start..placeholder.range.start]) var { (line[placeholder.range.clone()]) }
        }
        (line[starts.next().unwrap_or_default()..])
    }
}
