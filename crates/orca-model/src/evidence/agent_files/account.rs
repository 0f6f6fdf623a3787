//! The tokens of one key, by day and model.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::format::Tokens;
use super::homes::TranscriptPath;
use super::models::{Context, ModelTable};
use super::steps;
use crate::data::{AgentStep, Usage, Worktree};
use crate::time::Timestamp;

/// Stands for a model that a transcript does not name.
const UNKNOWN_MODEL: &str = "unknown";

/// What one attempt, coordinator or session has used.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counted {
    /// The tokens and cost of each model on each day.
    pub(crate) days: BTreeMap<NaiveDate, BTreeMap<String, Usage>>,
    pub(crate) compactions: u64,
    /// As of its last response.
    pub(crate) context: Context,
    /// The transcript of its last response, and when its part of that begins and ends.
    pub(super) transcript: Option<(TranscriptPath, Timestamp, Timestamp)>,
    /// The program, such as `claude`.
    pub(crate) agent: &'static str,
    /// Where its session was started, which gives the project of an agent in no Run.
    pub(crate) worktree: Option<Worktree>,
}

impl Counted {
    /// The sum over every day and model, with the context.
    pub(crate) fn usage(&self) -> Usage {
        let mut usage = Usage {
            compactions: self.compactions,
            ..Usage::default()
        };
        (self.days.values().flat_map(BTreeMap::values)).for_each(|part| usage.add(part));
        self.context.write_into(&mut usage);
        usage
    }

    /// Reads its last `limit` steps, oldest first, from a session that may have gone on to other work.
    pub(crate) fn steps(&self, limit: usize) -> Option<Vec<AgentStep>> {
        let (transcript, first, last) = self.transcript.as_ref()?;
        steps::latest(transcript, *first..=*last, limit).ok()
    }

    pub(super) fn add(
        &mut self,
        day: NaiveDate,
        model: Option<&str>,
        tokens: Tokens,
        table: &ModelTable,
    ) {
        let model = model.unwrap_or(UNKNOWN_MODEL);
        let usage = self
            .days
            .entry(day)
            .or_default()
            .entry(model.to_owned())
            .or_default();
        usage.input += u64::from(tokens.input);
        usage.output += u64::from(tokens.output);
        usage.cache_read += u64::from(tokens.cache_read);
        usage.cache_write += u64::from(tokens.cache_write);
        usage.calls += 1;
        if usage.models.is_empty() {
            usage.models = vec![model.to_owned()];
        }
        // Each response is priced alone, because the price can depend on the size of its input.
        match table.cost(model, tokens) {
            Some(cost) => usage.cost_usd = Some(usage.cost_usd.unwrap_or_default().plus(cost)),
            None if usage.unpriced_models.is_empty() => {
                usage.unpriced_models = usage.models.clone()
            }
            None => {}
        }
    }
}
