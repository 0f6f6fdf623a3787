//! A finding in two short lines, for a reader who pays for every byte.

use std::fmt;

use serde::Serialize;

use crate::data::{Command, CommandPurpose, Finding, Placeholder, Risk};
use crate::system::text::{excerpt, printable};

/// The most that a brief takes, with the ends of its lines.
const MOST_BYTES: usize = 400;
/// What its keys and quotes take as JSON, with some room for escapes.
const JSON_BYTES: usize = 100;
/// A command is passed over if it would leave less than this for the summary.
const LEAST_SUMMARY: usize = 40;
/// Orca's ids are far shorter, but an agent can choose one.
const LONGEST_ID: usize = 100;

/// A finding in at most 400 bytes. It displays as a line with its state, ids and summary, and an
/// indented line with its command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Brief {
    /// `blocked`, `suspect`, `snoozed`, or `uncounted` for what needs nobody yet.
    pub state: &'static str,
    /// The finding's id, which starts with its rule.
    pub id: String,
    /// Its run, as commands take it.
    pub run_id: Option<String>,
    /// Its task.
    pub task_id: Option<String>,
    /// As much of what is wrong as there is room for. It can quote an agent.
    pub summary: String,
    /// The best command that fits whole. It is never destructive, and never chooses an answer:
    /// a `'<placeholder>'` stands for one.
    pub command: Option<String>,
    /// The remote machine that the command has to be run on.
    pub run_on: Option<String>,
}

impl Brief {
    /// Shortens a finding so that it displays in at most 400 bytes.
    pub fn new(finding: &Finding) -> Self {
        Self::within(finding, MOST_BYTES)
    }

    /// Shortens a finding so that its JSON takes about 400 bytes at most.
    pub fn for_json(finding: &Finding) -> Self {
        Self::within(finding, MOST_BYTES - JSON_BYTES)
    }

    fn within(finding: &Finding, bytes: usize) -> Self {
        let id = |id: &str| cut(id, LONGEST_ID.min(bytes / 4));
        let mut brief = Self {
            state: match (finding.needs_person, finding.snoozed) {
                (true, _) => finding.severity.label(),
                (false, true) => "snoozed",
                (false, false) => "uncounted",
            },
            id: id(&finding.id),
            run_id: finding.run_id.as_deref().map(id),
            task_id: finding.task_id.as_deref().map(id),
            summary: String::new(),
            command: None,
            run_on: None,
        };
        let room = |brief: &Self| bytes.saturating_sub(brief.to_string().len() + "\n".len());
        let for_command = room(&brief).saturating_sub(LEAST_SUMMARY + "\n  on : ".len());
        let fits = |Command { line, machine, .. }: &&Command| {
            line.len() + machine.as_ref().map_or(0, String::len) <= for_command
                && printable(line) == **line
                && !line.contains('\n')
        };
        if let Some(command) = best_first(finding).filter(|_| !finding.snoozed).find(fits) {
            (brief.command, brief.run_on) = (Some(command.line.clone()), command.machine.clone());
        }
        brief.summary = cut(&finding.summary, room(&brief));
        brief
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.state, self.id)?;
        for id in self.run_id.iter().chain(&self.task_id) {
            write!(f, " {id}")?;
        }
        write!(f, " - {}", self.summary)?;
        match (&self.command, &self.run_on) {
            (Some(line), Some(machine)) => write!(f, "\n  on {machine}: {line}"),
            (Some(line), None) => write!(f, "\n  {line}"),
            (None, _) => Ok(()),
        }
    }
}

/// A brief has no room for a warning. So a fix that has one is offered only if it cannot be run
/// before its reader has filled it in.
fn best_first(finding: &Finding) -> impl Iterator<Item = &Command> {
    let harmless = finding
        .commands
        .iter()
        .filter(|command| command.risk != Risk::Destructive);
    // Where there are other choices, as between allowing and denying, only a free answer is neutral.
    let has_choices = finding.commands.iter().any(|command| command.chooses);
    let is_neutral = move |placeholder: &Placeholder| !has_choices || placeholder.name == "answer";
    let to_fill = harmless
        .clone()
        .filter(move |command| command.placeholders.iter().any(is_neutral));
    let looks = harmless.filter(|command| command.purpose == CommandPurpose::Look);
    let quick = finding.quick_command();
    let fix = quick.filter(|command| command.purpose == CommandPurpose::Fix);
    fix.into_iter().chain(to_fill).chain(quick).chain(looks)
}

/// One printable line of at most this many bytes.
fn cut(text: &str, bytes: usize) -> String {
    let line = excerpt(text, bytes);
    if line.len() <= bytes {
        return line;
    }
    let kept = line.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", &line[..kept])
}
