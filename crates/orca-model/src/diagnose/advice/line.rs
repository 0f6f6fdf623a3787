//! Writing one command line.

use std::fmt::Write as _;

use crate::data::{Command, CommandPurpose, Placeholder, Platform, Risk};
use crate::diagnose::Setting;
use crate::diagnose::context::RuleContext;
use crate::reconstruct::AttemptFacts;
use crate::system::shell::powershell_string;
use crate::system::text::printable;

/// A command that is being written.
pub(in crate::diagnose) struct CommandDraft<'a> {
    platform: Platform,
    /// The directory to run it in.
    directory: Option<&'a str>,
    variables: Vec<(&'static str, String)>,
    /// The program, which may not be the one on this machine.
    program: &'a str,
    machine: Option<&'a str>,
    verb: String,
    arguments: Vec<Argument>,
    warnings: Vec<String>,
    chooses: bool,
}

enum Argument {
    Switch(&'static str),
    Value(&'static str, String),
    Placeholder(&'static str, &'static str),
}

impl RuleContext<'_> {
    pub(crate) fn orchestration(&self, verb: &str) -> CommandDraft<'_> {
        self.setting.orca_command(format!("orchestration {verb}"))
    }

    pub(super) fn on_worker(&self, verb: &str, attempt: &AttemptFacts<'_>) -> CommandDraft<'_> {
        self.orchestration(verb).with("--dispatch", &attempt.row.id)
    }
}

impl Setting<'_> {
    pub(in crate::diagnose) fn terminal(&self, verb: &str) -> CommandDraft<'_> {
        self.orca_command(format!("terminal {verb}"))
    }

    pub(super) fn on_terminal(&self, verb: &str, handle: &str) -> CommandDraft<'_> {
        self.terminal(verb).with("--terminal", handle)
    }

    fn orca_command(&self, verb: String) -> CommandDraft<'_> {
        let usual = self.options.platform.orca_program();
        let program = self.orca.program.as_deref().unwrap_or(usual);
        let directory = self.orca.data_directory.clone();
        CommandDraft {
            variables: Vec::from_iter(directory.map(|path| ("ORCA_USER_DATA_PATH", path))),
            verb,
            ..self.command(program, &[])
        }
    }

    /// A command of any program on the agents' machine, with words that are quoted as they need.
    pub(in crate::diagnose) fn command<'a>(
        &'a self,
        program: &'a str,
        words: &[&str],
    ) -> CommandDraft<'a> {
        let platform = self.options.platform;
        let words: Vec<_> = words.iter().map(|word| platform.quote(word)).collect();
        CommandDraft {
            platform,
            directory: None,
            variables: Vec::new(),
            program,
            machine: self.orca.machine.as_deref(),
            verb: words.join(" "),
            arguments: Vec::new(),
            warnings: Vec::new(),
            chooses: false,
        }
    }
}

impl<'a> CommandDraft<'a> {
    pub(crate) fn in_directory(self, directory: Option<&'a str>) -> Self {
        Self { directory, ..self }
    }
    pub(crate) fn with(mut self, flag: &'static str, value: &str) -> Self {
        self.arguments.push(Argument::Value(flag, value.to_owned()));
        self
    }

    pub(crate) fn with_any(self, flag: &'static str, value: Option<&str>) -> Self {
        value
            .into_iter()
            .fold(self, |line, value| line.with(flag, value))
    }

    /// Adds a flag whose value, if it is not known, the person has to supply.
    pub(crate) fn with_or_ask(
        self,
        flag: &'static str,
        value: Option<&str>,
        name: &'static str,
    ) -> Self {
        match value {
            Some(value) => self.with(flag, value),
            None => self.ask(flag, name),
        }
    }

    pub(crate) fn ask(mut self, flag: &'static str, name: &'static str) -> Self {
        self.arguments.push(Argument::Placeholder(flag, name));
        self
    }

    pub(crate) fn switch(mut self, flag: &'static str) -> Self {
        self.arguments.push(Argument::Switch(flag));
        self
    }

    pub(super) fn variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    /// Leaves out what aims it at the Orca on this machine.
    pub(crate) fn on_another_server(mut self) -> Self {
        self.variables.clear();
        self.machine = None;
        self.program = self.platform.orca_program();
        self
    }

    pub(crate) fn warning(self, sentence: &str) -> Self {
        self.warning_if(Some(sentence))
    }

    pub(crate) fn warning_if(mut self, sentence: Option<&str>) -> Self {
        self.warnings.extend(sentence.map(str::to_owned));
        self
    }

    /// Marks it as deciding something that is the person's to decide.
    pub(crate) fn choosing(mut self, chooses: bool) -> Self {
        self.chooses |= chooses;
        self
    }

    pub(crate) fn look(self, note: impl Into<String>) -> Command {
        self.finish(CommandPurpose::Look, Risk::None, note.into())
    }

    pub(crate) fn fix(self, note: impl Into<String>) -> Command {
        self.finish(CommandPurpose::Fix, Risk::Changes, note.into())
    }

    pub(super) fn destructive_fix(mut self, note: impl Into<String>, warning: &str) -> Command {
        self.warnings.insert(0, warning.to_owned());
        self.finish(CommandPurpose::Fix, Risk::Destructive, note.into())
    }

    fn finish(self, purpose: CommandPurpose, risk: Risk, note: String) -> Command {
        let platform = self.platform;
        let (mut line, mut cleanup) = (String::new(), String::new());
        if let Some(directory) = self.directory.map(|path| platform.quote(path)) {
            line = match platform {
                Platform::Windows => format!("Set-Location -LiteralPath {directory}; "),
                _ => format!("cd {directory} && "),
            };
        }
        for (name, value) in &self.variables {
            // PowerShell has no variables for one command, so they are unset again after it.
            if platform == Platform::Windows {
                let value = powershell_string(&printable(value).replace('\n', " "));
                let _ = write!(line, "$env:{name}={value}; ");
                let _ = write!(cleanup, "; $env:{name}=$null");
            } else {
                let _ = write!(line, "{name}={} ", platform.quote(value));
            }
        }
        let program = platform.quote(self.program);
        // PowerShell would print a quoted name, not run it.
        if platform == Platform::Windows && program != self.program {
            line += "& ";
        }
        let _ = write!(line, "{program} {}", self.verb);

        let mut placeholders = Vec::new();
        for argument in self.arguments {
            line.push(' ');
            match argument {
                Argument::Switch(flag) => line += flag,
                Argument::Value(flag, value) => line += &platform.flag_with_value(flag, &value),
                Argument::Placeholder(flag, name) => {
                    let start = line.len();
                    let _ = write!(line, "{flag} '<{name}>'");
                    let range = start..line.len();
                    placeholders.push(Placeholder { name, flag, range });
                }
            }
        }
        Command {
            purpose,
            risk,
            line: line + &cleanup,
            machine: self.machine.map(str::to_owned),
            note: match self.machine {
                Some(machine) => format!("{note} Run it on {machine}."),
                None => note,
            },
            warning: (!self.warnings.is_empty()).then(|| self.warnings.join(" ")),
            chooses: self.chooses,
            placeholders,
            platform,
        }
    }
}
