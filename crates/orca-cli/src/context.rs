//! The global flags, resolved once into an open source.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use orca_fixtures::demo::Demo;
use orca_model::{
    Environment, Error, Filter, LiveWatcher, Notice, NoticeKind, Options, Run, RunDetail, Snapshot,
    Source, Timestamp, discover, present,
};

use crate::args::GlobalArgs;
use crate::demo;
use crate::output;
use crate::print::words;

/// What every command that reads starts from.
pub(crate) struct Context {
    pub(crate) source: Source,
    /// The source as it was when it was opened.
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) options: Options,
    pub(crate) interval: Duration,
    pub(crate) json: bool,
    pub(crate) environment: Environment,
    enriched: bool,
    verbose: bool,
    /// Last, so that the database outlives its readers.
    _demo: Option<Demo>,
}

impl Drop for Context {
    /// The process is about to end, and freeing a long run row by row would only delay that.
    fn drop(&mut self) {
        std::mem::forget(self.source.clone());
    }
}

impl Context {
    pub(crate) fn open(args: &GlobalArgs) -> Result<Self> {
        let environment = args.source.environment();
        let mut options = args.rules.options().environment(environment.clone());
        if let Some(now) = args.source.now {
            options = options.now(now);
        }
        let demo = args.source.demo.then(demo::start).transpose()?;
        let source = match (&demo, &args.source.archive) {
            (Some(demo), _) => {
                options = options.demo();
                Source::open_with(demo.path(), options.clone())?
            }
            (None, Some(archive)) => match Source::open_archive(archive, options.clone()) {
                Err(error @ Error::Missing { .. }) => {
                    bail!("{error}; check the path, or make an archive with `orca-viz export`")
                }
                opened => opened?,
            },
            (None, None) => Source::open_with(discover(&environment)?, options.clone())?,
        };
        Ok(Self {
            snapshot: source.snapshot(),
            source,
            options,
            interval: args.source.interval(),
            json: args.json,
            environment,
            enriched: args.source.orca_enrichment,
            verbose: args.verbose,
            _demo: demo,
        })
    }

    /// Waits for what Orca's command line says, if that was asked for.
    pub(crate) fn with_live_context(mut self) -> Self {
        if self.enriched {
            self.snapshot = self.source.refresh_live_context(&self.environment);
        }
        self
    }

    /// Keeps asking Orca's command line, if that was asked for, while the guard is held.
    pub(crate) fn watch_live_context(&self) -> Option<LiveWatcher> {
        self.enriched
            .then(|| self.source.watch_live_context(&self.environment))
    }

    /// The run that a person named, in full.
    pub(crate) fn detail(&self, run: &str) -> Result<Arc<RunDetail>> {
        let detail = self.source.run(&self.snapshot.find_run(run)?.id)?;
        // In a directory of archives each run has its own time, which the banner cannot give.
        let own_time = detail
            .as_of
            .filter(|_| self.snapshot.source.as_of.is_none());
        if let Some(at) = own_time.filter(|_| !self.json) {
            let at = words::local_time_with_zone(at);
            output::note(format_args!("Showing the run's state at {at}"));
        }
        Ok(detail)
    }

    /// The runs that the filter keeps: all of them, or only the one that `run` names.
    pub(crate) fn runs(&self, filter: &Filter, run: Option<&str>) -> Result<Vec<Arc<Run>>> {
        let mut runs = match run {
            Some(run) => vec![Arc::clone(&self.detail(run)?.run)],
            None => self.source.all_runs()?,
        };
        runs.retain(|run| filter.keeps_run(run));
        Ok(runs)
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
        let source = &self.snapshot.source;
        // With no runs, the first question is whether this is the right database.
        let name_path = self.verbose || self.snapshot.runs.is_empty();
        if let Some(path) = source.path.as_ref().filter(|_| name_path) {
            output::note(format_args!("Reading {}", path.display()));
        }
        if let Some(banner) = source.banner_with(words::local_time_with_zone) {
            output::note(banner);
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

/// What an older Orca never recorded is missing from every answer, and makes none of them wrong.
fn is_routine(notice: &Notice) -> bool {
    notice.kind == NoticeKind::OlderSchema
}
