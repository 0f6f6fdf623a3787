//! The list prices and context windows of models, from a table that `cargo xtask models` writes.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::NaiveDate;
use serde::Deserialize;

use super::format::Tokens;
use crate::data::{Dollars, ModelSettings, Usage, WindowSource};

#[expect(
    clippy::expect_used,
    reason = "the table is part of the source, and tests read it"
)]
static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("models.json")).expect("a valid table"));

#[derive(Deserialize)]
struct Table {
    date: NaiveDate,
    models: HashMap<String, Model>,
}

#[derive(Deserialize)]
struct Model {
    window: Option<u64>,
    prices: Prices,
    /// The prices of a response whose input is over so many tokens.
    long: Option<(u64, Prices)>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Default, Deserialize)]
struct Prices {
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
}

/// How full an agent's context is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Context {
    /// The model that last answered it.
    pub(crate) model: Option<String>,
    pub(crate) tokens: Option<u64>,
    pub(crate) window: Option<(u64, WindowSource)>,
}

impl Context {
    pub(super) fn new(
        model: Option<String>,
        tokens: Option<u64>,
        recorded_window: Option<u64>,
    ) -> Self {
        // A context that is larger than the listed window shows that the agent has another.
        let listed = (model.as_ref())
            .and_then(|model| TABLE.models.get(model)?.window)
            .filter(|&window| tokens.is_none_or(|tokens| tokens <= window));
        let window = match recorded_window.filter(|&window| window > 0) {
            Some(window) => Some((window, WindowSource::Transcript)),
            None => listed.map(|window| (window, WindowSource::ModelTable)),
        };
        Self {
            model,
            tokens,
            window,
        }
    }

    /// Sets the fields of `usage` that describe the context.
    pub(crate) fn write_into(&self, usage: &mut Usage) {
        usage.model.clone_from(&self.model);
        usage.context_tokens = self.tokens;
        (usage.context_window, usage.context_window_source) = self.window.unzip();
    }
}

/// The day on which the prices were taken from the public list.
pub(crate) fn table_date() -> NaiveDate {
    TABLE.date
}

/// The built-in table, with the user's own prices and windows laid over it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelTable {
    pub(crate) settings: HashMap<String, ModelSettings>,
}

impl ModelTable {
    /// `None` unless this very model has a price for each kind of token that was used.
    pub(super) fn cost(&self, model: &str, tokens: Tokens) -> Option<Dollars> {
        let listed = TABLE.models.get(model).map(|model| match model.long {
            Some((threshold, prices)) if tokens.context() > threshold => prices,
            _ => model.prices,
        });
        let own = self.settings.get(model).copied();
        if listed.is_none() && own.is_none() {
            return None;
        }
        let (listed, own) = (listed.unwrap_or_default(), own.unwrap_or_default());
        let short_writes = tokens.cache_write.saturating_sub(tokens.cache_write_1h);
        let own_long_write = own.cache_write_1h.or(own.cache_write);
        let parts = [
            (tokens.input, own.input.or(listed.input)),
            (tokens.output, own.output.or(listed.output)),
            (tokens.cache_read, own.cache_read.or(listed.cache_read)),
            (short_writes, own.cache_write.or(listed.cache_write)),
            (
                tokens.cache_write_1h,
                own_long_write.or(listed.cache_write_1h),
            ),
        ];
        let used = parts.into_iter().filter(|(count, _)| *count > 0);
        let millionths: Option<f64> = used
            .map(|(count, price)| Some(f64::from(count) * price?))
            .sum();
        Some(Dollars::from_f64(millionths? / 1e6))
    }

    /// Gives `usage` the user's window for its model, unless the agent recorded one.
    pub(crate) fn apply_window(&self, usage: &mut Usage) {
        let own = (usage.model.as_ref()).and_then(|it| self.settings.get(it)?.context_window);
        if own > Some(0) && usage.context_window_source != Some(WindowSource::Transcript) {
            usage.context_window = own;
            usage.context_window_source = Some(WindowSource::Settings);
        }
    }
}
