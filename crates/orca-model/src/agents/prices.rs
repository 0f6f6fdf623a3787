//! The list prices and the largest inputs of models.
//!
//! A table is built in. `orca-viz prices update` lays a newer one over it, and the user's own
//! settings lie over both.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::NaiveDate;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::data::{Dollars, ModelSettings};
use crate::system::{atomic_file, files};

const FILE_NAME: &str = "prices.json";
const VERSION: u32 = 1;

/// The built-in table is a few tens of kilobytes.
const LARGEST_FILE: u64 = 16 << 20;

#[expect(
    clippy::expect_used,
    reason = "the table is part of the source, and tests read it"
)]
static BUILT_IN: LazyLock<PriceTable> =
    LazyLock::new(|| serde_json::from_str(include_str!("models.json")).expect("a valid table"));

/// The prices of models on one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PriceTable {
    pub(super) version: u32,
    pub(super) date: NaiveDate,
    pub(super) models: BTreeMap<String, Model>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Model {
    /// Its largest input.
    pub(super) window: Option<u64>,
    pub(super) prices: Rates,
    /// The prices of a response whose input is over so many tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) long: Option<(u64, Rates)>,
}

/// Dollars for a million tokens: input, output, cache reads, cache writes, and writes for an hour.
pub(super) type Rates = [Option<f64>; 5];

impl PriceTable {
    pub(super) fn new(date: NaiveDate, models: BTreeMap<String, Model>) -> Self {
        Self {
            version: VERSION,
            date,
            models,
        }
    }

    /// The table that applies to this user: the built-in one, with what they have fetched.
    pub fn current(directory: Option<&Path>) -> Self {
        match directory.and_then(|directory| Self::load(&Self::path_in(directory)).ok()) {
            Some(fetched) if fetched.date >= BUILT_IN.date => BUILT_IN.clone().under(fetched),
            Some(fetched) => fetched.under(BUILT_IN.clone()),
            None => BUILT_IN.clone(),
        }
    }

    /// Where fetched prices are kept in orca-viz's own directory.
    pub fn path_in(directory: &Path) -> PathBuf {
        directory.join(FILE_NAME)
    }

    fn load(path: &Path) -> io::Result<Self> {
        let bytes = files::read(&dunce::canonicalize(path)?, LARGEST_FILE)?;
        let table: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
        if table.version > VERSION {
            return Err(io::Error::other("it is from a newer orca-viz"));
        }
        Ok(table)
    }

    /// Why the prices that were fetched into a directory are not used, if there are any.
    pub fn problem_in(directory: &Path) -> Option<String> {
        let path = Some(Self::path_in(directory)).filter(|path| path.exists())?;
        Some(format!("{}: {}", path.display(), Self::load(&path).err()?))
    }

    /// This table with the models and the date of a newer one. No model is lost.
    #[must_use]
    pub fn under(mut self, newer: Self) -> Self {
        self.models.extend(newer.models);
        self.date = newer.date;
        self
    }

    /// Lays it over the prices that were fetched into a directory before, and stores the result.
    ///
    /// # Errors
    /// If the file cannot be written. What was there is then intact.
    pub fn save_in(self, directory: &Path) -> io::Result<()> {
        let path = Self::path_in(directory);
        let table = match Self::load(&path) {
            Ok(earlier) => earlier.under(self),
            Err(_) => self,
        };
        atomic_file::create_parent(&path)?;
        atomic_file::replace(&path, table.to_json().as_bytes())
    }

    /// The table as it is stored, with a line for each model.
    pub fn to_json(&self) -> String {
        let row = |(name, model)| {
            format!(
                "    {}: {}",
                serde_json::json!(name),
                serde_json::json!(model)
            )
        };
        let rows: Vec<_> = self.models.iter().map(row).collect();
        let (version, date, rows) = (self.version, self.date, rows.join(",\n"));
        format!(
            "{{\n  \"version\": {version},\n  \"date\": \"{date}\",\n  \"models\": {{\n{rows}\n  }}\n}}\n"
        )
    }

    /// The day on which its newest prices were taken from a public list.
    pub fn date(&self) -> NaiveDate {
        self.date
    }

    /// How many models it has.
    pub fn model_count(&self) -> usize {
        self.models.len()
    }

    /// A model goes by its maker's name, perhaps after a provider's and before a date.
    fn find(&self, name: &str) -> Option<&Model> {
        let own = name.rsplit('/').next()?;
        let is_date =
            |part: &str| part.len() == 8 && part.bytes().all(|byte| byte.is_ascii_digit());
        let undated = own.rsplit_once('-').filter(|(_, last)| is_date(last));
        let mut names = [name, own].into_iter().chain(undated.map(|(rest, _)| rest));
        names.find_map(|name| self.models.get(name))
    }
}

/// A table with the user's own prices and windows laid over it.
#[derive(Debug)]
pub(super) struct Prices {
    pub(super) table: PriceTable,
    pub(super) settings: HashMap<String, ModelSettings>,
}

/// All that is known of one model.
pub(super) struct Priced {
    /// Its listed window, with the user's own prices in place of the listed ones.
    model: Model,
    own_window: Option<u64>,
}

impl Prices {
    pub(super) fn of(&self, name: &str) -> Priced {
        let own = self.settings.get(name).copied().unwrap_or_default();
        let for_an_hour = own.cache_write_1h.or(own.cache_write);
        let own_rates = [
            own.input,
            own.output,
            own.cache_read,
            own.cache_write,
            for_an_hour,
        ];
        let overlaid = |listed: Rates| std::array::from_fn(|kind| own_rates[kind].or(listed[kind]));
        let listed = self.table.find(name).copied().unwrap_or_default();
        Priced {
            model: Model {
                window: listed.window,
                prices: overlaid(listed.prices),
                long: listed
                    .long
                    .map(|(threshold, rates)| (threshold, overlaid(rates))),
            },
            own_window: own.context_window.filter(|&window| window > 0),
        }
    }
}

impl Priced {
    pub(super) fn largest_input(&self) -> Option<u64> {
        self.model.window
    }

    pub(super) fn own_window(&self) -> Option<u64> {
        self.own_window
    }

    /// Whether calls with these tokens between them, and none with a larger input, all have a price
    /// and the same one. Without any price that is so too.
    pub(super) fn is_uniform(&self, tokens: [u64; 5], largest_input: u64) -> bool {
        let is_long = self
            .model
            .long
            .is_some_and(|(threshold, _)| largest_input > threshold);
        let is_unpriced = self.model.prices == [None; 5];
        !is_long && (is_unpriced || self.cost(tokens, largest_input).is_some())
    }

    /// `None` unless there is a price for each kind of token that was used.
    pub(super) fn cost(&self, tokens: [u64; 5], input: u64) -> Option<Dollars> {
        let rates = match self.model.long {
            Some((threshold, rates)) if input > threshold => rates,
            _ => self.model.prices,
        };
        let mut millionths = 0.0;
        for (count, rate) in tokens.into_iter().zip(rates) {
            if count > 0 {
                millionths += count as f64 * rate?;
            }
        }
        Some(Dollars::from_f64(millionths / 1e6))
    }
}
