//! What one call of a tool sees.

use std::sync::Arc;

use orca_model::chrono::Local;
use orca_model::present::{self, Label, Text};
use orca_model::setup::{Caller, When};
use orca_model::{Error, Liveness, Run, RunId, RunSummary, Snapshot, Source, Timestamp};

use crate::answer::{Answer, Refusal};
use crate::untrusted::{quote, word};
use crate::{Config, blocks};

const MOST_CANDIDATES: usize = 8;
const MOST_CAVEATS: usize = 3;

/// The source as it is at the start of a call.
pub(crate) struct View {
    pub(crate) source: Source,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) config: Config,
    /// Every run, if the scope needs them to know which dormant ones are in it.
    older: Vec<Arc<Run>>,
}

impl View {
    pub(crate) fn new(source: Source, config: Config) -> Result<Self, Refusal> {
        source.wait_for_machines(config.remote_wait);
        let whole = source.refresh();
        let older = match config.scope.chosen_project() {
            Some(_) => source.all_runs()?,
            None => Vec::new(),
        };
        let snapshot = Arc::new(config.scope.narrow(&whole, &older));
        Ok(Self {
            source,
            snapshot,
            config,
            older,
        })
    }

    /// Moves on to a later snapshot of the source.
    pub(crate) fn show(&mut self, snapshot: &Snapshot) {
        self.snapshot = Arc::new(self.config.scope.narrow(snapshot, &self.older));
    }

    /// The snapshot once the tokens of the recent runs, and of this one, have been counted.
    pub(crate) fn counted(&self, run: Option<&RunId>) -> Snapshot {
        self.config
            .scope
            .narrow(&self.source.count_usage(run), &self.older)
    }

    /// The moment that a `since` names.
    pub(crate) fn time(&self, text: Option<String>) -> Result<Option<Timestamp>, Refusal> {
        let when = text.map(|text| text.parse::<When>()).transpose();
        let when = when.map_err(|error| format!("bad `since`: {error}"))?;
        Ok(when.map(|when| when.resolve(self.snapshot.now(), &Local)))
    }

    /// A run's id, label, state and progress.
    pub(crate) fn run_line(&self, run: &RunSummary) -> String {
        let labels = [Label::from(run)]
            .into_iter()
            .chain(present::run_marks(&self.snapshot, run));
        let facts = labels
            .chain(present::status_counts(run).into_iter().take(8))
            .map(Text::from);
        let needs =
            (run.attention_count > 0).then(|| Text::words(present::needs_you(run.attention_count)));
        format!(
            "{} {} {}",
            word(&run.id),
            quote(&run.label, 80),
            blocks::line(&Text::dotted(facts.chain(needs)))
        )
    }

    /// An answer that opens with whatever makes it stale.
    pub(crate) fn answer(&self) -> Answer {
        let banners = self.snapshot.sources.iter().filter_map(|source| {
            if source.liveness == Liveness::Archived && self.snapshot.sources.len() > 1 {
                return None;
            }
            let machine = self.snapshot.machine_label(source.machine.as_deref());
            let banner = source
                .outage
                .as_ref()
                .map_or_else(|| source.banner(), |_| Some(source.label().to_owned()));
            Some(present::dotted([machine.map(word), Some(banner?)]))
        });
        let warnings = self
            .snapshot
            .notices
            .iter()
            .filter(|notice| notice.is_warning());
        let caveats = warnings.map(|notice| format!("Warning: {}", quote(&notice.text, 120)));
        let mut answer = Answer::default();
        caveats
            .chain(banners)
            .take(MOST_CAVEATS)
            .for_each(|line| answer.head(line));
        answer
    }

    /// Takes `mine`, a terminal's handle, `latest`, an id or the start of one.
    pub(crate) fn find_run(&self, text: &str) -> Result<RunId, Refusal> {
        let found = match text {
            "mine" => self.config.caller.run(&self.source)?,
            _ if text.starts_with("term_") && self.snapshot.find_run(text).is_err() => {
                Caller::terminal(text).run(&self.source)?
            }
            _ => Some(self.snapshot.find_run(text)?.id.clone()),
        };
        found.ok_or_else(|| {
            if text == "mine" && self.config.caller.is_unknown() {
                "this server was not given Orca's variables, so it cannot tell which run is \
                     yours; pass the value of $ORCA_TERMINAL_HANDLE as `run`"
            } else {
                "that terminal or chat is in no run; the `status` tool lists the runs"
            }
            .into()
        })
    }
}

pub(crate) fn explain(refusal: &Refusal) -> String {
    let Some(error) = refusal.downcast_ref() else {
        return refusal.to_string();
    };
    let (noun, typed, what, candidates) = match error {
        Error::UnknownId {
            noun,
            typed,
            candidates,
        } => (noun, typed, "no", candidates),
        Error::AmbiguousId {
            noun,
            typed,
            candidates,
        } => (noun, typed, "more than one", candidates),
        _ => return orca_model::excerpt(&error.to_string(), 600),
    };
    let mut lines = vec![format!("{what} {noun} matches {}", word(typed))];
    if !candidates.is_empty() {
        lines.push(crate::untrusted::WARNING.to_owned());
    }
    let listed = candidates.iter().take(MOST_CANDIDATES);
    lines.extend(listed.map(|(id, label)| format!("{} {}", word(id), quote(label, 50))));
    lines.join("\n")
}
