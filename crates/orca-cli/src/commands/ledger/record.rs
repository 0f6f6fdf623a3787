//! The commands that record something about one task. What is allowed is up to the model.

use std::ffi::OsString;
use std::{env, io, process};

use anyhow::{Context as _, Result};
use clap::{Subcommand, ValueHint};
use orca_model::ledger::{Action, Attestation, Entry, LedgerTask};

use super::context::LedgerContext;
use super::print;
use crate::errors::Exit;
use crate::output::Output;

#[derive(Debug, Subcommand)]
pub(super) enum RecordCommand {
    /// Add or reset an acceptance criterion
    #[command(subcommand)]
    Criterion(Criterion),

    /// Run a command in the task's worktree, and record how it exited
    ///
    /// The command runs as you typed it, without a shell. The ledger keeps its exit code and a
    /// reference to the tree that it started on, never its output or any content. orca-viz exits
    /// with 1 if it fails.
    Check {
        #[command(flatten)]
        target: ChosenTask,
        /// A criterion that this check decides; several may be given
        #[arg(long, value_name = "N", value_delimiter = ',')]
        criterion: Vec<usize>,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },

    /// Give your word for a criterion, or for work that no check can reach
    #[command(group = clap::ArgGroup::new("object").required(true).multiple(true))]
    Attest {
        #[command(flatten)]
        target: ChosenTask,
        /// A criterion that you found met; several may be given
        #[arg(long, value_name = "N", value_delimiter = ',', group = "object")]
        criterion: Vec<usize>,
        /// The commit, range or link that you reviewed, where the worktree is remote or gone
        #[arg(long, value_name = "REFERENCE", group = "object")]
        diff: Option<String>,
        /// What you saw
        text: Option<String>,
    },

    /// Accept a task, once every criterion is met and a check has passed on the tree as it is
    Accept {
        #[command(flatten)]
        target: ChosenTask,
        /// A remark
        note: Option<String>,
    },

    /// Add a remark to a task
    Note {
        #[command(flatten)]
        target: ChosenTask,
        /// The remark
        text: String,
    },

    /// Say where on this machine the work is, if Orca did not record it
    Locate {
        #[command(flatten)]
        target: ChosenTask,
        /// The root of the worktree
        #[arg(value_hint = ValueHint::DirPath)]
        path: String,
    },

    /// Pause the review of a task
    Hold(TransitionArgs),
    /// Take up a review that is on hold
    Resume(TransitionArgs),
    /// Give up a task's work
    Drop(TransitionArgs),
    /// Take back an acceptance or a drop
    Reopen(TransitionArgs),
}

#[derive(Debug, Subcommand)]
pub(super) enum Criterion {
    /// Add something that must be true before the task is accepted
    Add {
        #[command(flatten)]
        target: ChosenTask,
        /// What must be true
        text: String,
    },
    /// Make a criterion unmet again
    Reset {
        #[command(flatten)]
        target: ChosenTask,
        /// The criterion's number
        number: usize,
    },
}

#[derive(Debug, clap::Args)]
pub(super) struct TransitionArgs {
    #[command(flatten)]
    target: ChosenTask,
    /// Why
    reason: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct ChosenTask {
    /// The task: an id or the start of one
    task: String,

    /// Who is recording this [default: ORCA_VIZ_ACTOR, else your login name]
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
}

impl ChosenTask {
    fn resolve(&self, context: &LedgerContext) -> Result<(LedgerTask, String)> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let names = ["ORCA_VIZ_ACTOR", "USER", "LOGNAME", "USERNAME"];
        let actor = self
            .actor
            .clone()
            .or_else(|| names.into_iter().find_map(variable))
            // cron and systemd may set none of them.
            .or_else(|| whoami::username().ok());
        let actor = actor.context("can't tell who you are; give --actor NAME")?;
        Ok((context.ledger.task(context.source(), &self.task)?, actor))
    }
}

pub(super) fn run(
    command: RecordCommand,
    context: &LedgerContext,
    out: &mut Output,
) -> Result<Exit> {
    let (target, action) = match command {
        RecordCommand::Check {
            target,
            criterion,
            command,
        } => {
            let entry = check(&target, &criterion, &command, context)?;
            let exit = match &entry.verification {
                Some(check) if check.passed => Exit::Success,
                _ => Exit::Failure,
            };
            return report(&entry, exit, context, out);
        }
        RecordCommand::Criterion(Criterion::Add { target, text }) => {
            (target, Action::AddCriterion { text })
        }
        RecordCommand::Criterion(Criterion::Reset { target, number }) => {
            (target, Action::ResetCriterion { number })
        }
        RecordCommand::Attest {
            target,
            criterion,
            diff,
            text,
        } => (
            target,
            Action::Attest(Attestation::new(text, criterion, diff)),
        ),
        RecordCommand::Accept { target, note } => (target, Action::Accept { note }),
        RecordCommand::Note { target, text } => (target, Action::Note { text }),
        RecordCommand::Locate { target, path } => (target, Action::Locate { path }),
        RecordCommand::Hold(TransitionArgs { target, reason }) => (target, Action::Hold { reason }),
        RecordCommand::Resume(TransitionArgs { target, reason }) => {
            (target, Action::Resume { reason })
        }
        RecordCommand::Drop(TransitionArgs { target, reason }) => (target, Action::Drop { reason }),
        RecordCommand::Reopen(TransitionArgs { target, reason }) => {
            (target, Action::Reopen { reason })
        }
    };
    let (task, actor) = target.resolve(context)?;
    report(&task.record(&actor, action)?, Exit::Success, context, out)
}

fn check(
    target: &ChosenTask,
    criteria: &[usize],
    words: &[OsString],
    context: &LedgerContext,
) -> Result<Entry> {
    let (program, arguments) = words.split_first().context("give a command after --")?;
    // Windows finds `npm.cmd` only by its whole name. Elsewhere a relative path is the worktree's.
    let found = cfg!(windows)
        .then(|| which::which_global(program).ok())
        .flatten();
    let mut command =
        process::Command::new(found.as_deref().map_or(&**program, |path| path.as_os_str()));
    command.args(arguments);
    if context.json {
        command.stdout(io::stderr());
    }
    let (task, actor) = target.resolve(context)?;
    Ok(task.check(&actor, criteria, &mut command)?)
}

fn report(entry: &Entry, exit: Exit, context: &LedgerContext, out: &mut Output) -> Result<Exit> {
    let printed = if context.json {
        context.print_entries(&[entry], out)
    } else {
        print::entry_in_place(entry, out)
    };
    out.finish(printed, exit)
}
