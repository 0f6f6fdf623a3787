//! What every ledger command starts from.

use anyhow::Result;
use orca_model::ledger::{Entry, Ledger};
use orca_model::{Error, RunId, Source, json};

use crate::args::GlobalArgs;
use crate::context::Context;
use crate::output::{self, Output};
use crate::sources::Awaits;

/// The ledger, beside Orca's database if there is one.
pub(super) struct LedgerContext {
    pub(super) ledger: Ledger,
    pub(super) orca: Option<Context>,
    pub(super) json: bool,
}

impl LedgerContext {
    /// Opens the source too if it is wanted. A ledger can be read without one, unless it was named.
    pub(super) fn open(global: &GlobalArgs, wants_orca: bool) -> Result<Self> {
        let (ledger, json) = (Ledger::locate(&global.source.environment())?, global.json);
        let orca = match wants_orca.then(|| Context::open(global, Awaits::Nothing)) {
            Some(Err(error))
                if matches!(error.downcast_ref(), Some(Error::NothingFound { .. }))
                    && ledger.path().exists() =>
            {
                if !json {
                    output::note("Found no Orca database; showing only what the ledger has kept");
                }
                None
            }
            opened => opened.transpose()?.inspect(Context::print_caveats),
        };
        Ok(Self { ledger, orca, json })
    }

    pub(super) fn source(&self) -> Option<&Source> {
        self.orca.as_ref().map(|context| &context.source)
    }

    /// The ledger finds ids itself, also of runs that Orca has deleted, but knows no scope or caller.
    pub(super) fn run_name(&self, typed: &str) -> Result<String> {
        match &self.orca {
            Some(orca) if typed == "mine" || typed == "latest" && !orca.scope.is_empty() => {
                Ok(orca.find_run(typed)?.to_string())
            }
            _ => Ok(typed.to_owned()),
        }
    }

    pub(super) fn is_in_scope(&self, run: &RunId) -> bool {
        self.orca
            .as_ref()
            .is_none_or(|orca| orca.scope.is_empty() || orca.snapshot.summary(run).is_some())
    }

    pub(super) fn print_entries(&self, entries: &[&Entry], out: &mut Output) -> Result<()> {
        let body = json::field("entries", entries);
        match &self.orca {
            Some(context) => context.print_json(body, out),
            None => out.json_without_source(body),
        }
    }
}
