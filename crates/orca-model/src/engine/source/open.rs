//! Opening a source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Shared, Source};
use crate::backend::{Archives, Database, Local};
#[cfg(feature = "remote")]
use crate::backend::{Remote, Ssh};
use crate::data::{DEFAULT_MACHINE, Error};
use crate::diagnose::Options;
use crate::engine::{Engine, Feed, first_interest};
use crate::system::Environment;
use crate::system::sqlite::DATABASE_NAME;

const LONGEST_NAME: usize = 100;

impl Source {
    /// Opens a database, or the `orchestration.db` in a directory.
    ///
    /// # Errors
    /// If the file cannot be read, or has no task table. Anything less is a [`Notice`](crate::Notice).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, Options::default())
    }

    /// As [`open`](Self::open), with a choice of time, thresholds and rules.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Sources::new().database(None, path).open(options)
    }

    /// Replays an archive, or a directory of them. No database is opened and nothing is polled.
    ///
    /// # Errors
    /// [`Error::BadArchive`] if the file, or every file in the directory, is no readable archive.
    pub fn open_archive(path: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Ok(Self::replaying(
            Archives::open(path.as_ref(), &options)?,
            options,
        ))
    }

    pub(super) fn replaying(archives: Archives, options: Options) -> Self {
        Self::new(
            vec![Feed::of_archives(archives, &options)],
            Vec::new(),
            options,
        )
    }

    fn new(feeds: Vec<Feed>, locals: Vec<Arc<Local>>, options: Options) -> Self {
        Self(Arc::new(Shared {
            engine: Engine::new(feeds, options),
            locals,
            counted: Mutex::default(),
        }))
    }
}

/// Several databases, machines and directories of archives, to be opened as one [`Source`].
///
/// ```no_run
/// use std::time::Duration;
/// use orca_model::{Options, Sources};
///
/// let source = Sources::new()
///     .database(None, "orchestration.db")
///     .database(Some("staging"), "staging/orchestration.db")
///     .history("archives")
///     .open(Options::default())?;
/// for run in &source.wait_for_machines(Duration::from_secs(10)).runs {
///     println!("{}: {}", run.id, run.label);
/// }
/// # Ok::<(), orca_model::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sources {
    databases: Vec<(Option<String>, PathBuf)>,
    /// Each with its name and its target for `ssh`.
    #[cfg(feature = "remote")]
    remotes: Vec<(String, String)>,
    #[cfg(feature = "remote")]
    remote_command: Option<String>,
    histories: Vec<PathBuf>,
    waits_for_database: bool,
    awaits_discovery: bool,
}

impl Sources {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a database, or the `orchestration.db` in a directory. The first without a name is the
    /// default machine. Any other without one is named after its file or directory.
    #[must_use]
    pub fn database(mut self, name: Option<&str>, path: impl AsRef<Path>) -> Self {
        self.databases
            .push((name.map(str::to_owned), path.as_ref().to_owned()));
        self
    }

    /// Adds a machine that `ssh` can reach without asking anything, and that has orca-viz. Its
    /// name defaults to the target.
    #[cfg(feature = "remote")]
    #[must_use]
    pub fn remote(mut self, name: Option<&str>, target: &str) -> Self {
        self.remotes
            .push((name.unwrap_or(target).to_owned(), target.to_owned()));
        self
    }

    /// How the far side's shell starts orca-viz, with any flags. The default is `orca-viz`.
    #[cfg(feature = "remote")]
    #[must_use]
    pub fn remote_command(mut self, text: &str) -> Self {
        self.remote_command = Some(text.to_owned());
        self
    }

    /// Adds a directory of archives. A run that a database still has whole is shown once, live.
    #[must_use]
    pub fn history(mut self, directory: impl AsRef<Path>) -> Self {
        self.histories.push(directory.as_ref().to_owned());
        self
    }

    /// Lets a database be missing or empty. It is then shown as soon as Orca has made it.
    #[must_use]
    pub fn wait_for_database(mut self) -> Self {
        self.waits_for_database = true;
        self
    }

    /// Adds, as the default machine, the first database to be [discovered](crate::discover) in the
    /// [environment](Options::environment) of the options. There need not be one, now or ever: the
    /// machine's agents are shown without it.
    #[must_use]
    pub fn await_discovery(mut self) -> Self {
        self.awaits_discovery = true;
        self
    }

    /// Reads the databases. Remote machines and history follow in the background of
    /// [`Source::watch`], or in [`Source::wait_for_machines`].
    ///
    /// # Errors
    /// As for [`Source::open`], [`Error::BadMachineName`], or [`Error::NothingFound`] if nothing
    /// was added.
    pub fn open(self, options: Options) -> Result<Source, Error> {
        let names = self.database_names();
        let all_names = names
            .iter()
            .map(|name| name.as_deref().unwrap_or(DEFAULT_MACHINE));
        #[cfg(feature = "remote")]
        let all_names = all_names.chain(self.remotes.iter().map(|(name, _)| name.as_str()));
        let discovered = options
            .environment
            .as_ref()
            .filter(|_| self.awaits_discovery);
        check_names(
            all_names
                .chain(discovered.map(|_| DEFAULT_MACHINE))
                .collect(),
        )?;

        let awaited = discovered.map(|environment| (None, awaiting(environment, &options)));
        let named = names
            .into_iter()
            .zip(&self.databases)
            .map(|(name, (_, path))| (name, self.open_database(path, &options)));
        let (mut feeds, mut locals) = (Vec::new(), Vec::new());
        for (name, local) in awaited.into_iter().chain(named) {
            let local = Arc::new(local?);
            feeds.push(Feed::of_machine(name, local.clone(), &options));
            locals.push(local);
        }
        #[cfg(feature = "remote")]
        for (name, target) in self.remotes {
            let command = self
                .remote_command
                .as_deref()
                .unwrap_or("orca-viz")
                .to_owned();
            let remote = Remote::connect(&name, Ssh { target, command }, first_interest(&options));
            feeds.push(Feed::of_machine(Some(name), Arc::new(remote), &options));
        }
        for path in &self.histories {
            feeds.push(Feed::of_archives(
                Archives::history(path, &options)?,
                &options,
            ));
        }
        if feeds.is_empty() {
            return Err(Error::NothingFound { looked: Vec::new() });
        }
        Ok(Source::new(feeds, locals, options))
    }

    fn open_database(&self, path: &Path, options: &Options) -> Result<Local, Error> {
        let local = Database::at(path, options).map(|database| Local::new(database, options));
        match local.and_then(|local| local.listing_homes().read(&first_interest(options))) {
            Err(Error::Missing { .. } | Error::Empty { .. }) if self.waits_for_database => {
                awaiting(
                    &Environment::new(options.platform).with_database(path),
                    options,
                )
            }
            opened => opened,
        }
    }

    /// They depend only on the paths and their order, so links survive a restart.
    fn database_names(&self) -> Vec<Option<String>> {
        let given: Vec<_> = self
            .databases
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        let mut names: Vec<Option<String>> = Vec::new();
        for (name, path) in &self.databases {
            if name.is_some() || !names.contains(&None) {
                names.push(name.clone());
                continue;
            }
            let named = path.parent().filter(|_| path.ends_with(DATABASE_NAME));
            let stem = named.unwrap_or(path).file_stem().unwrap_or("db".as_ref());
            let stem = stem.to_string_lossy();
            let numbered = (2..).map(|number| format!("{stem}-{number}"));
            let mut choices = [stem.to_string()].into_iter().chain(numbered).map(Some);
            names.extend(choices.find(|name| !names.contains(name) && !given.contains(name)));
        }
        names
    }
}

fn awaiting(environment: &Environment, options: &Options) -> Result<Local, Error> {
    Ok(Local::new(Database::awaiting(environment, options)?, options).listing_homes())
}

fn check_names(names: Vec<&str>) -> Result<(), Error> {
    for (position, name) in names.iter().enumerate() {
        let reason = if name.trim().is_empty() {
            "it is empty"
        } else if name.contains(char::is_control) {
            "it has a control character"
        } else if name.chars().count() > LONGEST_NAME {
            "it is longer than 100 characters"
        } else if names[..position].contains(name) {
            "another machine has it"
        } else {
            continue;
        };
        let name = (*name).to_owned();
        return Err(Error::BadMachineName { name, reason });
    }
    Ok(())
}

/// Serves this machine's agents, and its database if it has one, to the orca-viz that [started this process over SSH](Sources::remote), until
/// the input ends.
///
/// # Errors
/// As for [`Source::open`], or [`Error::Remote`] if the other side sends what is not understood.
#[cfg(feature = "remote")]
pub fn serve_remote(
    database: Option<&Path>,
    options: Options,
    mut input: impl std::io::BufRead,
    output: impl std::io::Write + Send + 'static,
) -> Result<(), Error> {
    let local = |database| Local::new(database, &options);
    let local = match (database, &options.environment) {
        (Some(path), _) => local(Database::at(path, &options)?).read(&first_interest(&options))?,
        (None, Some(environment)) => local(Database::awaiting(environment, &options)?),
        (None, None) => return Err(Error::NothingFound { looked: Vec::new() }),
    };
    crate::backend::serve(local, options.platform, &mut input, Box::new(output)).map_err(|error| {
        Error::Remote {
            machine: "the viewer".to_owned(),
            reason: error.to_string(),
        }
    })
}
