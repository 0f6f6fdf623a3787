//! The flags that several commands share, as they are typed.

mod filter;
mod notify;
mod page;
mod rules;
mod source;
pub(crate) mod values;

use std::path::PathBuf;

use clap::{Args, ValueHint};
use orca_model::Options;

use self::filter::ScopeArgs;
pub(crate) use self::filter::{FilterArgs, PatternArgs, PeriodArgs};
pub(crate) use self::notify::{NotifyArgs, NotifyFormat, SecretUrl};
pub(crate) use self::page::PageArgs;
use self::rules::RuleArgs;
pub(crate) use self::source::SourceArgs;
use crate::settings::Settings;

// The flags that work before or after any command.
#[derive(Debug, Args)]
pub(crate) struct GlobalArgs {
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = None, display_order = 100)]
    pub(crate) json: bool,

    /// Also say what is being read, and all that is known to be missing from it
    #[arg(long, short, global = true, help_heading = None, display_order = 101)]
    pub(crate) verbose: bool,

    /// Read settings from this file, in place of your config.toml
    #[arg(long, global = true, help_heading = None, display_order = 102)]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(crate) config: Option<PathBuf>,

    #[arg(skip)]
    pub(crate) settings: Settings,

    #[command(flatten)]
    pub(crate) source: SourceArgs,

    #[command(flatten)]
    pub(crate) scope: ScopeArgs,

    #[command(flatten)]
    rules: RuleArgs,
}

impl GlobalArgs {
    /// How any source is to be read and judged.
    pub(crate) fn options(&self) -> Options {
        let mut options = self.rules.options().environment(self.source.environment());
        if let Some(now) = self.source.now {
            options = options.now(now);
        }
        if self.source.no_agent_files {
            options = options.without_agent_files();
        }
        self.settings.models.iter().fold(options, |options, model| {
            options.model(&model.name, model.settings)
        })
    }
}
