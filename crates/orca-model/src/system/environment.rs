//! The parts of the user's environment that decide where things are.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::data::Platform;

/// A platform, a home directory and environment variables, as plain values.
///
/// Nothing else in this crate consults the real environment to find a file, so a program or a test
/// can substitute its own.
///
/// ```
/// use orca_model::{Environment, Platform};
///
/// let mine = Environment::current();
/// let sealed = Environment::new(Platform::Linux)
///     .with_home("/home/kim")
///     .with_variable("XDG_CONFIG_HOME", "/srv/config");
/// ```
#[derive(Debug, Clone)]
pub struct Environment {
    platform: Platform,
    home: Option<PathBuf>,
    variables: HashMap<String, OsString>,
    database: Option<PathBuf>,
    /// Absent once the home or a variable is substituted, which the system's answer would ignore.
    system_directories: Option<UserDirectories>,
}

/// Where a user's programs keep their files.
#[derive(Debug, Clone)]
struct UserDirectories {
    data: Option<PathBuf>,
    config: Option<PathBuf>,
}

impl Environment {
    /// The variables that say where things are. No other is captured, so an environment holds no secret.
    pub const VARIABLES: &[&str] = &[
        "APPDATA",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GROK_HOME",
        "LOCALAPPDATA",
        "OPENCODE_DB",
        "ORCA_CLI_COMMAND",
        "ORCA_DEV_USER_DATA_PATH",
        "ORCA_USER_DATA",
        "ORCA_USER_DATA_PATH",
        "ORCA_VIZ_DB",
        "ORCA_VIZ_HOME",
        "PATH",
        "PI_CODING_AGENT_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ];

    /// The environment of this process.
    pub fn current() -> Self {
        let variables = Self::VARIABLES
            .iter()
            .filter_map(|&name| Some((name.to_owned(), env::var_os(name)?)));
        Self {
            home: env::home_dir(),
            variables: variables.collect(),
            system_directories: Some(UserDirectories {
                data: dirs::data_local_dir(),
                config: dirs::config_dir(),
            }),
            ..Self::new(Platform::current())
        }
    }

    /// An environment with no home directory and no variables.
    pub fn new(platform: Platform) -> Self {
        Self {
            platform,
            home: None,
            variables: HashMap::default(),
            database: None,
            system_directories: None,
        }
    }

    /// Sets the user's home directory.
    #[must_use]
    pub fn with_home(mut self, home: impl Into<PathBuf>) -> Self {
        self.home = Some(home.into());
        self.system_directories = None;
        self
    }

    /// Sets a variable. An empty value counts as unset.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self.system_directories = None;
        self
    }

    /// Names the database, or the directory that holds it. This outranks `ORCA_VIZ_DB`.
    #[must_use]
    pub fn with_database(mut self, path: impl Into<PathBuf>) -> Self {
        self.database = Some(path.into());
        self
    }

    /// The platform whose conventions apply.
    pub fn platform(&self) -> Platform {
        self.platform
    }

    /// Where orca-viz keeps its ledger, snoozes and token: `ORCA_VIZ_HOME`, or else its directory
    /// among the user's data.
    pub fn data_directory(&self) -> Option<PathBuf> {
        self.own_directory(self.user_directories().data)
    }

    /// Where orca-viz looks for its settings: `ORCA_VIZ_HOME`, or else its directory among the
    /// user's configuration.
    pub fn config_directory(&self) -> Option<PathBuf> {
        self.own_directory(self.user_directories().config)
    }

    fn own_directory(&self, parent: Option<PathBuf>) -> Option<PathBuf> {
        self.path_variable("ORCA_VIZ_HOME")
            .or_else(|| Some(parent?.join("orca-viz")))
    }

    fn user_directories(&self) -> UserDirectories {
        let find = |variable, in_home| self.path_variable(variable).or(self.in_home(in_home));
        let (data, config) = match (&self.system_directories, self.platform) {
            (Some(directories), _) => return directories.clone(),
            (None, Platform::Linux) => (
                find("XDG_DATA_HOME", ".local/share"),
                find("XDG_CONFIG_HOME", ".config"),
            ),
            (None, Platform::MacOs) => {
                let support = self.in_home("Library/Application Support");
                (support.clone(), support)
            }
            (None, Platform::Windows) => (
                find("LOCALAPPDATA", "AppData/Local"),
                find("APPDATA", "AppData/Roaming"),
            ),
        };
        UserDirectories { data, config }
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    pub(crate) fn database(&self) -> Option<&Path> {
        self.database.as_deref()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(name)?;
        (!value.is_empty()).then_some(value)
    }

    pub(crate) fn path_variable(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from)
    }

    pub(crate) fn in_home(&self, relative: &str) -> Option<PathBuf> {
        let mut path = self.home.clone()?;
        path.extend(relative.split('/'));
        Some(path)
    }
}
