//! The flags that several commands share, as they are typed.

mod filter;
mod rules;
mod source;
pub(crate) mod values;

use clap::Args;

pub(crate) use self::filter::{FilterArgs, ScopeArgs};
use self::rules::RuleArgs;
use self::source::SourceArgs;

// The flags that work before or after any command.
#[derive(Debug, Args)]
pub(crate) struct GlobalArgs {
    /// Print JSON instead of text
    #[arg(long, global = true, help_heading = None, display_order = 100)]
    pub(crate) json: bool,

    /// Also say what is being read, and all that is known to be missing from it
    #[arg(long, short, global = true, help_heading = None, display_order = 101)]
    pub(crate) verbose: bool,

    #[command(flatten)]
    pub(crate) source: SourceArgs,

    #[command(flatten)]
    pub(crate) rules: RuleArgs,
}
