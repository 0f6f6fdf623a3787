//! Counting every response once, for the session and the owner that it served.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Local, NaiveDateTime, NaiveTime, Timelike};
use foldhash::HashSet;

use super::kinship::{Kinship, copies, kinship};
use super::prices::Prices;
use super::program::ContextFacts;
use super::responses::Sum;
use super::scan::Scan;
use crate::data::order::Order;
use crate::data::{Dollars, Timestamp, Usage, WindowSource, Work};

/// Stands for a model that a transcript does not name.
const UNKNOWN_MODEL: &str = "unknown";

/// Which responses are counted, and how finely.
#[derive(Clone, Debug)]
pub(crate) struct CountedPeriod {
    pub(crate) times: std::ops::Range<Timestamp>,
    pub(crate) by_hour: bool,
    /// Whether each account is given the context of its last response.
    pub(crate) with_context: bool,
}

impl CountedPeriod {
    pub(crate) const ALWAYS: Self = Self {
        times: Timestamp::MIN_UTC..Timestamp::MAX_UTC,
        by_hour: false,
        with_context: true,
    };
}

/// What one session, with its subagents, used and did for one owner.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Account {
    /// The tokens and cost of each model, by the local day or hour.
    pub(crate) periods: BTreeMap<(NaiveDateTime, String), Usage>,
    /// Only the context as of its last response, and how often that was compacted.
    pub(crate) context: Usage,
    pub(crate) work: Work,
    /// The times of its first and its last response.
    pub(crate) times: Option<(Timestamp, Timestamp)>,
}

impl Account {
    /// The sum over every period and model, with the context.
    pub(crate) fn usage(&self) -> Usage {
        let mut usage = self.context.clone();
        self.periods.values().for_each(|part| usage.add(part));
        usage
    }
}

/// Whom a session works for from each time on, in order. The first begins at the earliest time.
pub(crate) type Owners<Owner> = Vec<(Timestamp, Owner)>;

/// Keyed by the place of a principal's scan, and by its owner. There is no account for an owner that
/// was served nothing.
pub(super) fn count<Owner: Copy + Ord>(
    scans: &[Arc<Scan>],
    owners_of: impl Fn(usize) -> Owners<Owner>,
    prices: &Prices,
    period: &CountedPeriod,
) -> BTreeMap<(usize, Owner), Account> {
    let histories: Vec<_> = scans
        .iter()
        .map(|scan| (scan.id(), scan.history()))
        .collect();
    let kin = kinship(&histories);
    let copies = copies(scans, &kin);
    let mut accounts = BTreeMap::<_, Account>::new();
    let (mut compacted, mut edited) = (HashSet::default(), HashSet::default());

    let mut oldest_first: Vec<_> = (0..scans.len()).collect();
    oldest_first.order_by(|&index| kin[index].generation);
    for index in oldest_first {
        let (scan, owners) = (&scans[index], owners_of(index));
        let (digest, origin) = (&scan.digest, &scan.history().origin);
        let Kinship {
            principal, family, ..
        } = kin[index];
        let key_at = |time: Timestamp| {
            let begun = owners.partition_point(|(from, _)| *from <= time);
            (principal, owners[begun.saturating_sub(1)].1)
        };

        let changes = owners.iter().map(|(from, _)| *from);
        let cuts: Vec<_> = changes
            .chain([period.times.start, period.times.end])
            .collect();
        for sum in scan.sums(&cuts, &copies[index], prices) {
            let first = time_of(sum.first_ms);
            if !origin.is_counted_by_parent && period.times.contains(&first) {
                let account = accounts.entry(key_at(first)).or_default();
                account.add(scan, &sum, prices, period.by_hour);
            }
        }

        // A fork copies its parent's lines with their times.
        for &at in &digest.compactions {
            if !origin.is_subagent
                && period.times.contains(&at)
                && compacted.insert((family, at))
                && let Some(account) = accounts.get_mut(&key_at(at))
            {
                account.context.compactions += 1;
            }
        }
        for (began, work) in &digest.work {
            if period.times.contains(began)
                && (origin.is_subagent || edited.insert((family, *began)))
            {
                accounts.entry(key_at(*began)).or_default().work.add(work);
            }
        }
    }

    if period.with_context {
        for (&(principal, _), account) in &mut accounts {
            let until = account.times.map_or(Timestamp::MIN_UTC, |(_, last)| last);
            scans[principal].write_context(until, prices, &mut account.context);
        }
    }
    accounts
}

fn time_of(millis: i64) -> Timestamp {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}

impl Account {
    fn add(&mut self, scan: &Scan, sum: &Sum, prices: &Prices, by_hour: bool) {
        let (first, last) = (time_of(sum.first_ms), time_of(sum.last_ms));
        let (earliest, latest) = self.times.unwrap_or((first, last));
        self.times = Some((earliest.min(first), latest.max(last)));

        let local = first.with_timezone(&Local);
        let hour = NaiveTime::from_hms_opt(local.hour(), 0, 0).filter(|_| by_hour);
        let period = local.date_naive().and_time(hour.unwrap_or_default());
        let model = scan.model(sum.model);
        let usage = self.periods.entry((period, model.to_owned())).or_default();
        add_sum(usage, sum, model, prices);
    }
}

fn add_sum(usage: &mut Usage, sum: &Sum, model: &str, prices: &Prices) {
    let [input, output, cache_read, briefly, for_an_hour] = sum.tokens;
    usage.input += input;
    usage.output += output;
    usage.cache_read += cache_read;
    usage.cache_write += briefly + for_an_hour;
    usage.calls += sum.calls;

    let recorded = (sum.cost > 0).then_some(Dollars::from_billionths(sum.cost));
    let cost = recorded.or_else(|| prices.of(model).cost(sum.tokens, sum.largest_input));
    usage.cost_usd = Dollars::sum(usage.cost_usd, cost);
    usage.recorded_cost_usd = Dollars::sum(usage.recorded_cost_usd, recorded);
    let note = |models: &mut Vec<String>| {
        if !models.iter().any(|known| known == model) {
            models.push(model.to_owned());
        }
    };
    note(&mut usage.models);
    if cost.is_none() {
        note(&mut usage.unpriced_models);
    }
}

impl Scan {
    fn model(&self, index: u8) -> &str {
        self.digest.model(index).unwrap_or(UNKNOWN_MODEL)
    }

    /// Its responses but the `copies`, as sums that each have one price and reach across none of the
    /// `cuts`. A stored sum that is not such is given response by response.
    fn sums(
        &self,
        cuts: &[Timestamp],
        copies: &HashSet<usize>,
        prices: &Prices,
    ) -> Vec<Cow<'_, Sum>> {
        let counted = LazyCell::new(|| self.digest.responses.counted());
        let (mut sums, mut places) = (Vec::new(), 0..0);
        for sum in &self.digest.responses.sums {
            places = places.end..places.end + sum.marks.len();
            let (first, last) = (time_of(sum.first_ms), time_of(sum.last_ms));
            let is_whole = !cuts.iter().any(|&cut| first < cut && cut <= last)
                && (copies.is_empty() || !places.clone().any(|place| copies.contains(&place)))
                && prices
                    .of(self.model(sum.model))
                    .is_uniform(sum.tokens, sum.largest_input);
            if is_whole {
                sums.push(Cow::Borrowed(sum));
                continue;
            }
            let own = places.clone().filter(|place| !copies.contains(place));
            let responses = own.filter_map(|place| counted.get(place));
            sums.extend(responses.map(|response| Cow::Owned(Sum::of(&[response]))));
        }
        sums
    }

    /// What this transcript alone has used from a time on.
    pub(super) fn usage_since(&self, since: Timestamp, prices: &Prices) -> Usage {
        let mut usage = Usage::default();
        for sum in self.sums(&[since], &HashSet::default(), prices) {
            if time_of(sum.first_ms) >= since {
                add_sum(&mut usage, &sum, self.model(sum.model), prices);
            }
        }
        usage
    }

    /// Sets the fields of `usage` that describe the context, as it was at a time.
    pub(super) fn write_context(&self, at: Timestamp, prices: &Prices, usage: &mut Usage) {
        let (digest, progress) = (&self.digest, self.progress());
        let at_ms = at.timestamp_millis();
        let newest_first = digest.responses.all().iter().rev();
        let earlier = newest_first.filter(|response| response.at_ms <= at_ms);
        let mut own = earlier
            .clone()
            .filter(|response| response.context > 0)
            .peekable();
        let last = own.peek().copied();
        let Some(named) = last.or(earlier.clone().next()) else {
            usage.context_tokens = progress.stated_context.map(u64::from);
            return;
        };

        let is_latest = earlier.clone().count() == digest.responses.all().len();
        let was_compacted = digest.compactions.iter().any(|&compacted| {
            last.is_some_and(|last| last.at() <= compacted) && (is_latest || compacted <= at)
        });
        let tokens = last.map(|last| last.context).or(progress.stated_context);
        usage.context_tokens = tokens.filter(|_| !was_compacted).map(u64::from);
        usage.model = digest.model(named.model).map(str::to_owned);

        let model = self.model(named.model);
        let stated_ms = progress
            .window_stated_at
            .map_or(i64::MIN, |at| at.timestamp_millis());
        let under_this_window =
            own.take_while(|response| response.model == named.model && response.at_ms >= stated_ms);
        let peak = under_this_window.map(|response| response.context).max();
        let priced = prices.of(model);
        let window = self.transcript.program.window(&ContextFacts {
            model,
            largest_input: priced.largest_input(),
            recorded: progress.window,
            is_long: progress.is_long_window,
            peak: peak.unwrap_or(0).into(),
        });
        let own_window = priced.own_window().filter(|_| progress.window.is_none());
        let window = own_window
            .map(|size| (size, WindowSource::Settings))
            .or(window);
        (usage.context_window, usage.context_window_source) = window.unzip();
    }
}
