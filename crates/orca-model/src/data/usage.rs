//! The tokens that agents have used, and what they cost.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What one agent has used, or a sum over several.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Input tokens that were neither read from the cache nor written to it.
    pub input: u64,
    /// Output tokens, including reasoning.
    pub output: u64,
    /// Input tokens that were read from the cache.
    pub cache_read: u64,
    /// Input tokens that were written to the cache.
    pub cache_write: u64,
    /// Responses from a model, including those to subagents and compactions.
    pub calls: u64,
    /// Every model that answered, sorted by name.
    pub models: Vec<String>,
    /// An estimate at list prices, without `unpriced_models`. It is absent if no model has a price.
    pub cost_usd: Option<Dollars>,
    /// The part of `cost_usd` that the agents' programs recorded themselves, in place of an estimate.
    pub recorded_cost_usd: Option<Dollars>,
    /// Those of `models` that have no known price.
    pub unpriced_models: Vec<String>,
    /// The model of the agent's own latest response. A sum has none.
    pub model: Option<String>,
    /// The input of that response, with the cache. It is unknown just after a compaction.
    pub context_tokens: Option<u64>,
    /// How many tokens the context can hold.
    pub context_window: Option<u64>,
    /// Where `context_window` came from.
    pub context_window_source: Option<WindowSource>,
    /// How often the context was compacted.
    pub compactions: u64,
    /// Whether nothing has been counted yet, so that the counts are not to be shown.
    /// See [`Source::count_usage`](crate::Source::count_usage).
    pub pending: bool,
}

impl Usage {
    /// How full a context is when `context-high` is listed.
    pub const HIGH_CONTEXT_PERCENT: u64 = 80;

    /// The sum of some usages, if there are any. It has no context.
    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        parts.into_iter().fold(None, |sum, part| {
            let mut sum: Self = sum.unwrap_or_default();
            sum.add(part);
            Some(sum)
        })
    }

    /// How full the context is, if that is [high](Self::HIGH_CONTEXT_PERCENT).
    pub(crate) fn high_context_percent(&self) -> Option<u64> {
        self.context_percent()
            .filter(|&percent| percent >= Self::HIGH_CONTEXT_PERCENT)
    }

    /// Only what describes the context.
    pub(crate) fn context_only(&self) -> Self {
        Self {
            compactions: self.compactions,
            ..Self::default().with_context_of(self)
        }
    }

    /// The same counts, with another's model, context and window.
    pub(crate) fn with_context_of(self, other: &Self) -> Self {
        Self {
            model: other.model.clone(),
            context_tokens: other.context_tokens,
            context_window: other.context_window,
            context_window_source: other.context_window_source,
            ..self
        }
    }

    /// Tokens of all four kinds.
    pub fn tokens(&self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(0, u64::saturating_add)
    }

    /// How full the context is, rounded down.
    pub fn context_percent(&self) -> Option<u64> {
        self.context_tokens?
            .saturating_mul(100)
            .checked_div(self.context_window?)
    }

    /// Adds the counts, models and cost of `other`. The context stays as it is.
    pub fn add(&mut self, other: &Self) {
        for (own, other) in [
            (&mut self.input, other.input),
            (&mut self.output, other.output),
            (&mut self.cache_read, other.cache_read),
            (&mut self.cache_write, other.cache_write),
            (&mut self.calls, other.calls),
            (&mut self.compactions, other.compactions),
        ] {
            *own = own.saturating_add(other);
        }
        for (own, other) in [
            (&mut self.models, &other.models),
            (&mut self.unpriced_models, &other.unpriced_models),
        ] {
            own.extend_from_slice(other);
            own.sort_unstable();
            own.dedup();
        }
        // A sum that lacks only an agent that has just started is no more behind than any other.
        self.pending = self.calls == 0 && (self.pending || other.pending);
        self.cost_usd = Dollars::sum(self.cost_usd, other.cost_usd);
        self.recorded_cost_usd = Dollars::sum(self.recorded_cost_usd, other.recorded_cost_usd);
    }
}

/// Where the size of a context window came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WindowSource {
    /// The agent's transcript shows it.
    Transcript,
    /// It is what the agent's program uses for that model, unless it is told otherwise.
    ModelTable,
    /// It was given to [`Options::model`](crate::Options::model).
    Settings,
}

/// A model's prices, in dollars for a million tokens, and its window. Each value that is given
/// replaces the one in the built-in table. See [`Options::model`](crate::Options::model).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelSettings {
    /// The price of input that is not cached.
    pub input: Option<f64>,
    /// The price of output.
    pub output: Option<f64>,
    /// The price of reading the cache.
    pub cache_read: Option<f64>,
    /// The price of writing to the cache.
    pub cache_write: Option<f64>,
    /// The price of writing to the one-hour cache. Without it, `cache_write` applies there too.
    pub cache_write_1h: Option<f64>,
    /// How many tokens the context holds. A window that the agent records outranks it.
    pub context_window: Option<u64>,
}

/// US dollars, held in billionths so that a sum does not depend on its order. It serialises as a
/// number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "f64", description = ""))]
pub struct Dollars(u64);

const BILLION: f64 = 1e9;

impl Dollars {
    /// The amount in dollars.
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / BILLION
    }

    pub(crate) fn from_f64(dollars: f64) -> Self {
        Self((dollars * BILLION).round() as u64)
    }

    pub(crate) fn from_billionths(billionths: u64) -> Self {
        Self(billionths)
    }

    pub(crate) fn billionths(self) -> u64 {
        self.0
    }

    /// The sum of those that are known, if either is.
    pub(crate) fn sum(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (one, other) {
            (Some(one), Some(other)) => Some(Self(one.0.saturating_add(other.0))),
            _ => one.or(other),
        }
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("${:.2}", self.as_f64()))
    }
}

impl Serialize for Dollars {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.as_f64())
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f64::deserialize(deserializer).map(Self::from_f64)
    }
}
