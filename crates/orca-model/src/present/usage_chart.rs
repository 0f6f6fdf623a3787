//! A sum of usage as stacked bars over time.

use chrono::{Local, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::agent::{cost, spend};
use crate::data::{Dollars, Timestamp, Usage};
use crate::engine::{UsageBar, UsageQuery, UsageReport};
use crate::system::text::tokens;

/// About three years of days. A longer period keeps its last ones.
const MOST_BARS: usize = 1100;

/// A bar for each day or hour, with a part for each row of a report.
#[derive(Clone, Debug, PartialEq)]
pub struct UsageChart {
    /// What the heights measure, and how much the tallest bar is.
    pub caption: String,
    /// Oldest first, with an empty one for each period in which nothing was used.
    pub bars: Vec<ChartBar>,
}

/// One day or hour of a [`UsageChart`].
#[derive(Clone, Debug, PartialEq)]
pub struct ChartBar {
    /// `Dec 31`, or `14:00`.
    pub label: String,
    /// From the bottom up.
    pub parts: Vec<ChartPart>,
}

/// One row's share of a [`ChartBar`].
#[derive(Clone, Debug, PartialEq)]
pub struct ChartPart {
    /// The row's place in the report. [`UsageChart::SERIES`] stands for all later ones.
    pub row: usize,
    /// Where it starts, as a share of the tallest bar.
    pub from: f64,
    /// Where it ends.
    pub to: f64,
    /// Its row, tokens and cost.
    pub words: String,
}

impl UsageChart {
    /// How many rows have a part of their own. More colours could not be told apart.
    pub const SERIES: usize = 7;

    /// Heights are costs, unless a model has no price and would so be missing from them.
    pub fn new(report: &UsageReport, query: &UsageQuery) -> Self {
        let is_priced = report.total.unpriced_models.is_empty();
        let size = |usage: &Usage| {
            if is_priced {
                usage.cost_usd.map_or(0.0, Dollars::as_f64)
            } else {
                usage.tokens() as f64
            }
        };
        let sums = report
            .bars
            .iter()
            .filter_map(|bar| Usage::sum(bar.parts.values()));
        let tallest = sums
            .max_by(|one, other| size(one).total_cmp(&size(other)))
            .unwrap_or_default();
        let share = |usage: &Usage| size(usage) / size(&tallest).max(f64::MIN_POSITIVE);

        let (unit, pattern) = if query.by_hour {
            ("hour", "%H:00")
        } else {
            ("day", "%b %-d")
        };
        let bar = |start: NaiveDateTime| {
            let found = report.bars.binary_search_by_key(&start, |bar| bar.start);
            ChartBar {
                label: start.format(pattern).to_string(),
                parts: found.map_or(Vec::new(), |place| {
                    parts(report, &report.bars[place], share)
                }),
            }
        };
        let caption = match cost(&tallest).filter(|_| is_priced) {
            Some(most) => format!("Cost by {unit}, up to {most}"),
            None => format!("Tokens by {unit}, up to {}", tokens(tallest.tokens())),
        };
        Self {
            caption,
            bars: starts(report, query).into_iter().map(bar).collect(),
        }
    }
}

/// The start of every day or hour from the first to the last, asked for or used.
fn starts(report: &UsageReport, query: &UsageQuery) -> Vec<NaiveDateTime> {
    let step = TimeDelta::hours(if query.by_hour { 1 } else { 24 });
    let start_of = |at: Timestamp| {
        let local = at.with_timezone(&Local).naive_local();
        let hour = if query.by_hour { local.hour() } else { 0 };
        local.date().and_time(NaiveTime::MIN) + TimeDelta::hours(hour.into())
    };
    let asked = [query.since, query.until.or(query.since.and(query.now))];
    let known = report
        .bars
        .iter()
        .map(|bar| bar.start)
        .chain(asked.into_iter().flatten().map(start_of));
    let (first, last) = (known.clone().min(), known.max());
    let backwards = std::iter::successors(last, |start| start.checked_sub_signed(step));
    let mut starts: Vec<_> = backwards
        .take_while(|start| Some(*start) >= first)
        .take(MOST_BARS)
        .collect();
    starts.reverse();
    starts
}

fn parts(report: &UsageReport, bar: &UsageBar, share: impl Fn(&Usage) -> f64) -> Vec<ChartPart> {
    let own = bar
        .parts
        .range(..UsageChart::SERIES)
        .map(|(&row, usage)| (row, report.rows[row].label.as_str(), usage));
    let rest = Usage::sum(
        bar.parts
            .range(UsageChart::SERIES..)
            .map(|(_, usage)| usage),
    );
    let mut to = 0.0;
    let stacked = own
        .chain(
            rest.iter()
                .map(|usage| (UsageChart::SERIES, "The others", usage)),
        )
        .map(|(row, label, usage)| {
            let from = to;
            to += share(usage);
            ChartPart {
                row,
                from,
                to,
                words: format!("{label}: {}", spend(usage).unwrap_or_default()),
            }
        });
    stacked.collect()
}
