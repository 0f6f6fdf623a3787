//! The global flags, resolved once into an open source.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use orca_fixtures::demo::Demo;
use orca_model::present::{self, Filter, Link, Scope};
use orca_model::setup::Caller;
use orca_model::snooze::Snoozes;
use orca_model::{
    Environment, Error, LiveWatcher, Liveness, Notice, NoticeKind, Options, Run, RunDetail, RunId,
    Snapshot, Source, Timestamp, excerpt, json,
};
use serde::Serialize;

use crate::args::GlobalArgs;
use crate::output::{self, Output};
use crate::sources::{self, Awaits};
use crate::{demo, errors, print};

/// What every command that reads starts from.
pub(crate) struct Context {
    pub(crate) source: Source,
    /// The source as it was when it was opened, within the scope.
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) scope: Scope,
    /// Every run, if the scope needs them to know which dormant ones are in it.
    older: Vec<Arc<Run>>,
    pub(crate) options: Options,
    pub(crate) interval: Duration,
    pub(crate) json: bool,
    pub(crate) environment: Environment,
    pub(crate) shows_secrets: bool,
    /// orca-viz's own directory, unless this is the demo or an archive.
    pub(crate) data_directory: Option<PathBuf>,
    enriched: bool,
    verbose: bool,
    has_history: bool,
    /// Last, so that the database outlives its readers.
    _demo: Option<Demo>,
}

impl Context {
    /// For a command that answers from what it first reads, and so waits for every machine.
    pub(crate) fn open(args: &GlobalArgs, awaits: Awaits) -> Result<Self> {
        Self::open_with(args, args.options(), awaits)
    }

    pub(crate) fn open_with(args: &GlobalArgs, options: Options, awaits: Awaits) -> Result<Self> {
        let mut context = Self::start(args, options, awaits)?;
        let whole = context.source.wait_for_machines(args.source.remote_wait);
        if let Some(project) = context.scope.chosen_project() {
            context.older = context.source.all_runs()?;
            check_project(project, &whole, &context.older);
        }
        check_machine(&context.scope, &whole)?;
        context.snapshot = context.narrow(&whole);

        Ok(context)
    }

    /// For a view, which starts at once and takes in other machines as they answer.
    pub(crate) fn open_view(args: &GlobalArgs, awaits: Awaits) -> Result<Self> {
        Self::start(args, args.options(), awaits)
    }

    fn start(args: &GlobalArgs, mut options: Options, awaits: Awaits) -> Result<Self> {
        let environment = args.source.environment();
        let demo = args.source.demo.then(demo::start).transpose()?;
        let is_live = demo.is_none() && args.source.archive.is_none();
        let data_directory = environment.data_directory().filter(|_| is_live);
        let source = match (&demo, &args.source.archive) {
            (Some(demo), _) => {
                options = options.demo();
                Source::open_with(demo.path(), options.clone().snoozes(Snoozes::in_memory()))?
            }
            (None, Some(archive)) => match Source::open_archive(archive, options.clone()) {
                Err(error @ Error::Missing { .. }) => {
                    bail!("{error}; check the path, or make an archive with `orca-viz export`")
                }
                opened => opened?,
            },
            (None, None) => {
                let mut options = options.clone();
                if let Some(directory) = &data_directory {
                    options = options
                        .snoozes(Snoozes::in_directory(directory))
                        .tally_in(directory);
                }
                sources::open(&args.source, options, awaits)?
            }
        };
        let (scope, whole) = (args.scope.scope(), source.snapshot());
        // An archive can be from a machine that no flag names.
        if args.source.history.is_empty() {
            check_machine(&scope, &whole)?;
        }
        // The source lasts until the process ends, which freeing a long run row by row would delay.
        std::mem::forget(source.clone());
        Ok(Self {
            snapshot: Arc::new(scope.narrow(&whole, &[])),
            scope,
            older: Vec::new(),
            source,
            options,
            interval: args.source.interval(),
            json: args.json,
            environment,
            shows_secrets: args.source.show_secrets,
            data_directory,
            enriched: args.source.orca_enrichment,
            verbose: args.verbose,
            has_history: !args.source.history.is_empty(),
            _demo: demo,
        })
    }

    /// History is listed without a full reading, so damage to an archive can show only once a
    /// command has read it. Call this after the command.
    pub(crate) fn warn_of_damaged_history(&self) {
        if !self.has_history {
            return;
        }
        for notice in &self.source.wait_for_machines(Duration::ZERO).notices {
            if notice.kind == NoticeKind::Archive && !self.snapshot.notices.contains(notice) {
                output::warning(&notice.text);
            }
        }
    }

    /// Waits for what Orca's command line says, if that was asked for.
    pub(crate) fn read_live_context(&mut self) {
        if self.enriched {
            self.snapshot = self.narrow(&self.source.refresh_live_context(&self.environment));
        }
    }

    /// Waits until the tokens of the recent runs have been counted.
    pub(crate) fn count_usage(&mut self) {
        self.snapshot = self.narrow(&self.source.count_usage(None));
    }

    /// Prints the fields of `body` as a document.
    pub(crate) fn print_json(&self, body: impl Serialize, out: &mut Output) -> Result<()> {
        out.json(&json::document(&self.snapshot, body))
    }

    /// A later snapshot of the source, within the scope.
    pub(crate) fn narrow(&self, snapshot: &Snapshot) -> Arc<Snapshot> {
        Arc::new(self.scope.narrow(snapshot, &self.older))
    }

    /// Keeps asking Orca's command line, if that was asked for, while the guard is held.
    pub(crate) fn watch_live_context(&self) -> Option<LiveWatcher> {
        self.enriched
            .then(|| self.source.watch_live_context(&self.environment))
    }

    /// The run that a person named. In one of Orca's terminals, that can be `mine`.
    pub(crate) fn find_run(&self, text: &str) -> Result<RunId> {
        if text != "mine" {
            return Ok(self.snapshot.find_run(text)?.id.clone());
        }
        let run = Caller::current().run(&self.source)?;
        run.context("this is not an Orca terminal that is in a run; give a run's id, or `latest`")
    }

    /// The task, run or agent that a person named.
    pub(crate) fn find_anything(&self, text: &str) -> Result<Link> {
        if text == "mine" {
            return Ok(Link::Run(self.find_run(text)?));
        }
        Ok(Link::find(&self.source, &self.snapshot, text)?)
    }

    /// The run that a person named, in full.
    pub(crate) fn detail(&self, run: &str) -> Result<Arc<RunDetail>> {
        let detail = self.source.run(&self.find_run(run)?)?;
        // In a directory of archives each run has its own time, which the banner cannot give.
        let own_time = detail
            .as_of
            .filter(|&at| self.snapshot.source().as_of != Some(at) && detail.run.summary.archived);
        if let Some(at) = own_time.filter(|_| !self.json) {
            let at = print::local_time_with_zone(at);
            output::note(format_args!("Showing the run's state at {at}"));
        }
        Ok(detail)
    }

    /// The runs that the filter keeps: all of them, or only the one that `run` names.
    pub(crate) fn runs(&self, filter: &Filter, run: Option<&str>) -> Result<Vec<Arc<Run>>> {
        let runs = match run {
            Some(run) => vec![Arc::clone(&self.detail(run)?.run)],
            None => self.source.all_runs()?,
        };
        let mut runs = self.scope.runs(&runs);
        runs.retain(|run| filter.keeps_run(run));
        Ok(runs)
    }

    /// What to say when there is no run to show.
    pub(crate) fn no_runs(&self) -> &'static str {
        if self.scope.is_empty() {
            "There are no runs yet. Start an orchestration in Orca, or look around with --demo."
        } else {
            "No run matches."
        }
    }

    /// The time that a run's ages are judged from.
    pub(crate) fn now_of(&self, detail: &RunDetail) -> Timestamp {
        present::run_now(&self.snapshot, detail)
    }

    /// Says on standard error whatever makes an answer stale or incomplete. A JSON document holds
    /// that itself.
    pub(crate) fn print_caveats(&self) {
        if self.json {
            return;
        }
        // With nothing to show, the first question is whether this is the right database.
        let whole = self.source.snapshot();
        let name_path = self.verbose || whole.runs.is_empty() && whole.sessions.is_empty();
        if whole.sources.len() == 1 && whole.source().path.is_none() {
            output::note(
                "Found no Orca database, so only agents are shown; `orca-viz doctor` says more.",
            );
        }
        for source in &self.snapshot.sources {
            let label = print::source_name(&self.snapshot, source);
            if let Some(path) = source.path.as_ref().filter(|_| name_path) {
                let reading = format!("Reading {}", path.display());
                output::note(present::dotted([label, Some(&reading)]));
            }
            let is_history = source.liveness == Liveness::Archived && label.is_some();
            if is_history || !self.scope.keeps_machine(source.machine.as_deref()) {
                continue;
            }
            if let Some(outage) = &source.outage {
                let name = source.machine.as_deref().unwrap_or_default();
                let (reason, next_step) = (&outage.reason, &outage.next_step);
                output::warning(format_args!(
                    "{name} cannot be reached. {reason} {next_step}"
                ));
            } else if let Some(banner) = source.banner_with(print::local_time_with_zone) {
                output::note(present::dotted([label, Some(&banner)]));
            }
        }
        self.print_notices(&self.snapshot.notices);
        if let Some(reason) = &self.snapshot.live.reason {
            output::warning(format_args!("no live context: {reason}"));
        }
    }

    pub(crate) fn print_notices<'a>(&self, notices: impl IntoIterator<Item = &'a Notice>) {
        for notice in notices.into_iter().filter(|_| !self.json) {
            if notice.is_warning() {
                output::warning(&notice.text);
            } else if self.verbose || !is_routine(notice) {
                output::note(&notice.text);
            }
        }
    }
}

/// A mistyped name must not pass for an all-clear.
fn check_machine(scope: &Scope, snapshot: &Snapshot) -> Result<()> {
    let machines = snapshot.machine_names();
    if let Some(name) = scope.chosen_machine()
        && !machines.contains(name)
    {
        let known = Vec::from_iter(machines).join(", ");
        let message = format!("no machine is called {name:?}; there are: {known}");
        return Err(errors::usage(&message));
    }
    Ok(())
}

/// This is only a warning, because the project may yet appear.
fn check_project(name: &str, snapshot: &Snapshot, older: &[Arc<Run>]) {
    let known = Scope::projects(snapshot, older);
    if !known
        .iter()
        .any(|project| project.to_lowercase() == name.to_lowercase())
    {
        let known = excerpt(&known.join(", "), 400);
        let known = if known.is_empty() { "none" } else { &known };
        output::warning(format_args!(
            "no project is called {name:?}; there are: {known}"
        ));
    }
}

/// What an older Orca never recorded is missing from every answer, and makes none of them wrong.
fn is_routine(notice: &Notice) -> bool {
    notice.kind == NoticeKind::OlderSchema
}
