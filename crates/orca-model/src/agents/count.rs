//! Counting every response once, for the session and the owner that it served.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{Local, NaiveDateTime, NaiveTime, Timelike};
use foldhash::HashSet;

use super::digest::Counted;
use super::kinship::{Kinship, Originals, kinship};
use super::prices::Prices;
use super::program::ContextFacts;
use super::scan::Scan;
use crate::data::order::Order;
use crate::data::{Dollars, Timestamp, Usage, WindowSource, Work};
use crate::system::in_parallel;

/// Stands for a model that a transcript does not name.
const UNKNOWN_MODEL: &str = "unknown";

/// Every time zone is a whole number of these from UTC.
const QUARTER_HOUR_MS: i64 = 15 * 60_000;

/// Which responses are counted, and how finely.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) times: std::ops::Range<Timestamp>,
    pub(crate) by_hour: bool,
    /// Whether each account is given the context of its last response.
    pub(crate) with_context: bool,
}

impl Span {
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
pub(super) fn count<Owner: Copy + Ord + Sync>(
    scans: &[Arc<Scan>],
    owners_of: impl Fn(usize) -> Owners<Owner>,
    prices: &Prices,
    span: &Span,
) -> BTreeMap<(usize, Owner), Account> {
    let histories: Vec<_> = scans
        .iter()
        .map(|scan| (scan.id(), scan.history()))
        .collect();
    let kin = kinship(&histories);
    let originals = Originals::among(scans, &kin);
    let mut oldest_first: Vec<_> = (0..scans.len())
        .map(|index| (index, owners_of(index)))
        .collect();
    oldest_first.order_by(|(index, _)| kin[*index].generation);
    let stretches = in_parallel(&oldest_first, |(index, owners)| {
        let changes: Vec<_> = owners.iter().map(|(from, _)| first_milli(*from)).collect();
        Stretch::all(
            &scans[*index],
            &originals.of(*index),
            &changes,
            prices,
            span,
        )
    });

    let mut accounts = BTreeMap::<_, Account>::new();
    let (mut compacted, mut edited) = (HashSet::default(), HashSet::default());
    for ((index, owners), stretches) in oldest_first.into_iter().zip(stretches) {
        let (digest, origin) = (&scans[index].digest, &scans[index].history().origin);
        let Kinship {
            principal, family, ..
        } = kin[index];
        let key_at = |time: Timestamp| {
            let begun = owners.partition_point(|(from, _)| *from <= time);
            (principal, owners[begun.saturating_sub(1)].1)
        };
        for stretch in stretches {
            accounts
                .entry(key_at(stretch.first))
                .or_default()
                .add(stretch);
        }
        // A fork copies its parent's lines with their times.
        for &at in &digest.compactions {
            if !origin.is_subagent
                && span.times.contains(&at)
                && compacted.insert((family, at))
                && let Some(account) = accounts.get_mut(&key_at(at))
            {
                account.context.compactions += 1;
            }
        }
        for (began, work) in &digest.work {
            if span.times.contains(began) && (origin.is_subagent || edited.insert((family, *began)))
            {
                accounts.entry(key_at(*began)).or_default().work.add(work);
            }
        }
    }

    if span.with_context {
        for (&(principal, _), account) in &mut accounts {
            let until = account.times.map_or(Timestamp::MIN_UTC, |(_, last)| last);
            scans[principal].write_context(until, prices, &mut account.context);
        }
    }
    accounts
}

/// The first whole millisecond that is not before a time. There can be a million responses, so
/// their times are compared as they are stored.
fn first_milli(time: Timestamp) -> i64 {
    time.timestamp_millis() + i64::from(!time.timestamp_subsec_nanos().is_multiple_of(1_000_000))
}

/// The sum of responses in a row that are of one model and one owner, within a quarter of an hour.
struct Stretch {
    first: Timestamp,
    last: Timestamp,
    /// The local day or hour.
    period: NaiveDateTime,
    model: String,
    usage: Usage,
}

impl Stretch {
    /// `changes` are the milliseconds at which the owner can change, in order.
    fn all(
        scan: &Scan,
        mut responses: &[&Counted],
        changes: &[i64],
        prices: &Prices,
        span: &Span,
    ) -> Vec<Self> {
        let counted = first_milli(span.times.start)..first_milli(span.times.end);
        let mut stretches = Vec::new();
        while let [first, rest @ ..] = responses {
            if !counted.contains(&first.at_ms) {
                responses = rest;
                continue;
            }
            let quarter = first.at_ms - first.at_ms.rem_euclid(QUARTER_HOUR_MS);
            let (before, after) =
                changes.split_at(changes.partition_point(|&at| at <= first.at_ms));
            let from = quarter
                .max(counted.start)
                .max(before.last().copied().unwrap_or(i64::MIN));
            let until = (quarter + QUARTER_HOUR_MS)
                .min(counted.end)
                .min(after.first().copied().unwrap_or(i64::MAX));
            let is_alike =
                |next: &&&Counted| next.model == first.model && (from..until).contains(&next.at_ms);
            let (alike, later) = responses.split_at(1 + rest.iter().take_while(is_alike).count());

            let local = first.at().with_timezone(&Local);
            let hour = NaiveTime::from_hms_opt(local.hour(), 0, 0).filter(|_| span.by_hour);
            let (model, mut usage) = (
                scan.digest.model_of(first).unwrap_or(UNKNOWN_MODEL),
                Usage::default(),
            );
            add_responses(&mut usage, alike, model, prices);
            stretches.push(Self {
                first: first.at(),
                last: alike[alike.len() - 1].at(),
                period: local.date_naive().and_time(hour.unwrap_or_default()),
                model: model.to_owned(),
                usage,
            });
            responses = later;
        }
        stretches
    }
}

impl Account {
    fn add(&mut self, stretch: Stretch) {
        let (earliest, latest) = self.times.unwrap_or((stretch.first, stretch.last));
        self.times = Some((earliest.min(stretch.first), latest.max(stretch.last)));
        let sum = self.periods.entry((stretch.period, stretch.model));
        sum.and_modify(|sum| sum.add(&stretch.usage))
            .or_insert(stretch.usage);
    }
}

/// Each response is priced alone, because the price can depend on the size of its input.
fn add_responses(usage: &mut Usage, responses: &[&Counted], model: &str, prices: &Prices) {
    let (priced, mut lacks_price) = (prices.of(model), false);
    for response in responses {
        let tokens = response.tokens;
        usage.input += u64::from(tokens.input);
        usage.output += u64::from(tokens.output);
        usage.cache_read += u64::from(tokens.cache_read);
        usage.cache_write += u64::from(tokens.cache_write);
        usage.calls += u64::from(response.calls());

        let recorded = response.recorded_cost();
        let cost = recorded.or_else(|| priced.cost(tokens, response.calls()));
        usage.cost_usd = Dollars::sum(usage.cost_usd, cost);
        usage.recorded_cost_usd = Dollars::sum(usage.recorded_cost_usd, recorded);
        lacks_price |= cost.is_none();
    }
    let note = |models: &mut Vec<String>| {
        if !models.iter().any(|known| known == model) {
            models.push(model.to_owned());
        }
    };
    note(&mut usage.models);
    if lacks_price {
        note(&mut usage.unpriced_models);
    }
}

impl Scan {
    /// What this transcript alone has used from a time on.
    pub(super) fn usage_since(&self, since: Timestamp, prices: &Prices) -> Usage {
        let mut usage = Usage::default();
        let mut responses: Vec<_> = self.digest.counted().collect();
        responses.retain(|response| response.at_ms >= first_milli(since));
        for alike in responses.chunk_by(|one, next| one.model == next.model) {
            let model = self.digest.model_of(alike[0]).unwrap_or(UNKNOWN_MODEL);
            add_responses(&mut usage, alike, model, prices);
        }
        usage
    }

    /// Sets the fields of `usage` that describe the context, as it was at a time.
    pub(super) fn write_context(&self, at: Timestamp, prices: &Prices, usage: &mut Usage) {
        let (digest, progress) = (&self.digest, self.progress());
        let at_ms = at.timestamp_millis();
        let newest_first = digest.responses.iter().rev();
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

        let is_latest = earlier.clone().count() == digest.responses.len();
        let was_compacted = digest.compactions.iter().any(|&compacted| {
            last.is_some_and(|last| last.at() <= compacted) && (is_latest || compacted <= at)
        });
        let tokens = last.map(|last| last.context).or(progress.stated_context);
        usage.context_tokens = tokens.filter(|_| !was_compacted).map(u64::from);
        usage.model = digest.model_of(named).map(str::to_owned);

        let model = digest.model_of(named).unwrap_or(UNKNOWN_MODEL);
        let stated_ms = progress.window_stated_at.map_or(i64::MIN, first_milli);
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
