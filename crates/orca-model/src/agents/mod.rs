//! Agents, as their own files show them.
//!
//! A folder for each program holds all that is known of it: where its transcripts are, how their
//! lines become [events](event), and how it records its processes. Everything after that is the
//! same for all of them:
//!
//! 1. The [catalog] lists every transcript in every home.
//! 2. A [scan] folds a transcript's events into a [digest] of figures and positions, which the tally
//!    keeps. So no line is read twice, and no limit has to cut a transcript short.
//! 3. The [follower] keeps the scans of the agents that may be running up to date, and reads the
//!    few [texts] that a screen needs.
//! 4. [`state`] weighs that against the agent's process and Orca's report, and gives a session.
//! 5. [`count`] prices each of the [responses] once, for whoever the caller says that it served.
//!
//! Every file is private and untrusted. No credential is opened, and a tool's output is never kept.

mod catalog;
mod claude;
mod codex;
mod commands;
mod count;
mod detail;
mod digest;
mod event;
mod exit;
mod follower;
mod grok;
mod kinship;
mod lines;
mod observed;
mod opencode;
mod pi;
mod price_lists;
mod prices;
mod program;
mod progress;
mod report;
mod responses;
mod scan;
mod selection;
mod state;
mod texts;
mod transcribed;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};
use foldhash::HashMap;
use parking_lot::Mutex;

use self::catalog::{Catalog, Homes};
pub(crate) use self::count::{Account, CountedPeriod, Owners};
pub(crate) use self::digest::History;
pub(crate) use self::event::{LimitReading, questions};
pub(crate) use self::follower::Follower;
pub(crate) use self::kinship::{Kinship, kinship};
pub(crate) use self::observed::Observed;
pub use self::prices::PriceTable;
use self::prices::Prices;
pub(crate) use self::report::PaneReport;
pub(crate) use self::scan::Scan;
pub(crate) use self::selection::{OnProgress, Selection, SessionPlace};
pub(crate) use self::texts::{detail, whole};
use crate::data::ModelSettings;
use crate::store::tally::Tally;
use crate::system::Environment;
use crate::system::files::Stamp;

/// How long an agent that was lost in the middle of a turn is remembered: long enough for a night.
pub(crate) const LOST_FOR: TimeDelta = TimeDelta::hours(24);

/// One user's agents' files. It can be shared between threads, and none waits for another's reading.
pub(crate) struct AgentFiles {
    catalog: Mutex<Catalog>,
    tally: Tally,
    /// What has been [preloaded](Self::preload) for the first scan, which takes it.
    preloaded: Mutex<Option<Vec<Scan>>>,
    /// Where fetched prices are, and the user's own.
    price_directory: Option<PathBuf>,
    model_settings: HashMap<String, ModelSettings>,
    prices: Mutex<Option<(Option<Stamp>, Arc<Prices>)>>,
}

/// Where a program may keep its sessions, and what is there.
pub(crate) struct HomeSummary {
    pub(crate) kind: &'static str,
    pub(crate) path: PathBuf,
    /// How many sessions it has, if it exists, or why they cannot be listed.
    pub(crate) sessions: Option<Result<usize, String>>,
    /// How many running processes it records, if it records any.
    pub(crate) running: Option<usize>,
}

impl AgentFiles {
    /// Opens nothing yet. Without a `tally_directory`, what is counted lasts only in memory.
    pub(crate) fn new(
        environment: &Environment,
        orca_data: &Path,
        tally_directory: Option<&Path>,
        model_settings: HashMap<String, ModelSettings>,
    ) -> Self {
        Self {
            catalog: Mutex::new(Catalog::new(environment, orca_data)),
            tally: Tally::new(tally_directory),
            preloaded: Mutex::new(Some(Vec::new())),
            price_directory: environment.data_directory(),
            model_settings,
            prices: Mutex::default(),
        }
    }

    /// Whether the files of this kind of agent are read.
    pub(crate) fn reads(kind: &str) -> bool {
        program::PROGRAMS
            .iter()
            .any(|program| program.name() == kind)
    }

    /// Also reads the home of a transcript that Orca names.
    pub(crate) fn admit(&self, transcript: &Path) {
        self.catalog.lock().admit(transcript);
    }

    pub(crate) fn admit_home(&self, kind: &str, home: &Path) {
        self.catalog.lock().admit_home(kind, home);
    }

    /// How many homes there are. It lists any that has not been listed.
    pub(crate) fn home_count(&self) -> usize {
        self.homes(false).0.len()
    }

    fn homes(&self, thorough: bool) -> Homes {
        self.catalog.lock().refresh(thorough)
    }

    /// A running program picks up the prices that another has fetched.
    fn prices(&self) -> Arc<Prices> {
        let directory = self.price_directory.as_deref();
        let stamp = directory.and_then(|folder| Stamp::of_target(&PriceTable::path_in(folder)));
        let mut known = self.prices.lock();
        known.take_if(|(read_at, _)| *read_at != stamp);
        let (_, prices) = known.get_or_insert_with(|| {
            let prices = Prices {
                table: PriceTable::current(directory),
                settings: self.model_settings.clone(),
            };
            (stamp, Arc::new(prices))
        });
        Arc::clone(prices)
    }

    /// Changes when newer prices are fetched.
    pub(crate) fn prices_stamp(&self) -> Option<i64> {
        Some(Stamp::of_target(&PriceTable::path_in(self.price_directory.as_ref()?))?.modified_ns)
    }

    /// The file of fetched prices, if there is one, and why it is not used.
    pub(crate) fn fetched_prices(&self) -> (Option<PathBuf>, Option<String>) {
        let directory = self.price_directory.as_deref();
        let path = directory
            .map(PriceTable::path_in)
            .filter(|path| path.exists());
        (path, directory.and_then(PriceTable::problem_in))
    }

    pub(crate) fn prices_as_of(&self) -> NaiveDate {
        self.prices().table.date()
    }

    /// Keyed by the place of a session's own scan, and by whoever it worked for.
    pub(crate) fn count<Owner: Copy + Ord>(
        &self,
        scans: &[Arc<Scan>],
        owners_of: impl Fn(usize) -> Owners<Owner>,
        period: &CountedPeriod,
    ) -> BTreeMap<(usize, Owner), Account> {
        count::count(scans, owners_of, &self.prices(), period)
    }

    /// A sentence for each reason why a sum over every session may lack some.
    pub(crate) fn gaps(&self) -> Vec<String> {
        let homes = self.homes(false);
        let failures = homes.0.iter().filter_map(|home| home.failure.as_ref());
        let failures = failures.map(|failure| format!("Nothing is counted in {failure}"));
        let passed_over = self.catalog.lock().gap();
        failures
            .chain(passed_over)
            .chain(self.tally.gaps())
            .collect()
    }

    pub(crate) fn tally_gaps(&self) -> Vec<String> {
        self.tally.gaps()
    }

    pub(crate) fn tally_path(&self) -> Option<&Path> {
        self.tally.path()
    }

    /// Every place that is looked in.
    pub(crate) fn survey(&self) -> Vec<HomeSummary> {
        let homes = self.homes(true);
        let summary = |(program, path): (&'static dyn program::Program, PathBuf)| {
            let real = dunce::canonicalize(&path).ok();
            let mut homes = homes
                .0
                .iter()
                .filter(|home| home.program.name() == program.name());
            let home = homes.find(|home| Some(&home.path) == real.as_ref());
            let processes = home.and_then(|home| program.processes(&home.path));
            HomeSummary {
                kind: program.name(),
                sessions: home.map(|home| home.failure.clone().map_or(Ok(home.entries.len()), Err)),
                running: processes
                    .map(|all| all.iter().filter(|one| one.alive == Some(true)).count()),
                path,
            }
        };
        let mut summaries: Vec<_> = self.catalog.lock().places().map(summary).collect();
        let mut seen = foldhash::HashSet::default();
        summaries.retain(|summary| seen.insert((summary.kind, summary.path.clone())));
        summaries
    }
}

impl fmt::Debug for AgentFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentFiles").finish_non_exhaustive()
    }
}
