//! Counting every response once, for the session and the owner that it served.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{Local, NaiveDateTime, NaiveTime, Timelike};
use foldhash::{HashMap, HashSet};

use super::digest::{Counted, History};
use super::event::ResponseKind;
use super::prices::Prices;
use super::program::ContextFacts;
use super::scan::Scan;
use crate::data::order::Order;
use crate::data::{Dollars, Timestamp, Usage, WindowSource, Work};
use crate::system::fingerprint;

/// Stands for a model that a transcript does not name.
const UNKNOWN_MODEL: &str = "unknown";

/// No real chain of forks is this long, but a file can name its own descendant as its parent.
const MOST_GENERATIONS: usize = 256;

/// Every time zone is a whole number of these from UTC.
const QUARTER_HOUR_MS: i64 = 15 * 60_000;

/// How one session stands to the others in a list, which are named by their places in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kinship<'a> {
    /// Itself or, for a subagent, the agent that started it.
    pub(crate) principal: usize,
    /// The id of its earliest ancestor, whose file may be gone.
    pub(crate) family: &'a str,
    /// How many ancestors it has. Of two copies of a line, the original has fewer.
    generation: usize,
}

/// Takes each session's id and history.
pub(crate) fn kinship<'a>(sessions: &[(&'a str, &'a History)]) -> Vec<Kinship<'a>> {
    let by_id: HashMap<_, _> = sessions.iter().map(|(id, _)| *id).zip(0..).collect();
    let origin = |index: usize| &sessions[index].1.origin;
    let of = |index: usize| {
        let parent = |&index: &usize| by_id.get(origin(index).parent.as_deref()?).copied();
        let line: Vec<_> = std::iter::successors(Some(index), parent)
            .take(MOST_GENERATIONS)
            .collect();
        let oldest = line.last().copied().unwrap_or(index);
        let principal = line
            .iter()
            .copied()
            .find(|&member| !origin(member).is_subagent);
        Kinship {
            principal: principal.unwrap_or(index),
            family: origin(oldest)
                .parent
                .as_deref()
                .unwrap_or(sessions[oldest].0),
            generation: line.len(),
        }
    };
    (0..sessions.len()).map(of).collect()
}

/// Which responses are counted, and how finely.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) times: std::ops::Range<Timestamp>,
    pub(crate) by_hour: bool,
}

impl Span {
    pub(crate) const ALWAYS: Self = Self {
        times: Timestamp::MIN_UTC..Timestamp::MAX_UTC,
        by_hour: false,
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
    span: &Span,
) -> BTreeMap<(usize, Owner), Account> {
    let histories: Vec<_> = scans
        .iter()
        .map(|scan| (scan.id(), scan.history()))
        .collect();
    let kin = kinship(&histories);
    let originals = Originals::among(scans, &kin);
    let mut accounts = BTreeMap::<_, Account>::new();
    let (mut compacted, mut edited) = (HashSet::default(), HashSet::default());
    let counted_ms = first_milli(span.times.start)..first_milli(span.times.end);

    let mut oldest_first: Vec<_> = (0..scans.len()).collect();
    oldest_first.order_by(|&index| kin[index].generation);
    for index in oldest_first {
        let (scan, family) = (&scans[index], kin[index].family);
        let (origin, owners) = (&scan.history().origin, owners_of(index));
        // There can be a million responses, so their times are compared as they are stored.
        let starts: Vec<_> = owners.iter().map(|(from, _)| first_milli(*from)).collect();
        let key_at = |at_ms: i64| {
            let begun = starts.partition_point(|&from| from <= at_ms);
            (kin[index].principal, owners[begun.saturating_sub(1)].1)
        };

        let mut responses = originals.of(index);
        responses.retain(|response| counted_ms.contains(&response.at_ms));
        let slot = |response: &Counted| {
            let quarter = response.at_ms.div_euclid(QUARTER_HOUR_MS);
            let owner = starts.partition_point(|&from| from <= response.at_ms);
            (quarter, owner, response.model)
        };
        for alike in responses.chunk_by(|one, next| slot(one) == slot(next)) {
            let account = accounts.entry(key_at(alike[0].at_ms)).or_default();
            account.add(scan, alike, prices, span.by_hour);
        }

        // A fork copies its parent's lines with their times.
        for at in &scan.digest.compactions {
            if !origin.is_subagent
                && span.times.contains(at)
                && compacted.insert((family, *at))
                && let Some(account) = accounts.get_mut(&key_at(at.timestamp_millis()))
            {
                account.context.compactions += 1;
            }
        }
        for (began, work) in &scan.digest.work {
            if span.times.contains(began) && (origin.is_subagent || edited.insert((family, *began)))
            {
                let key = key_at(first_milli(*began));
                accounts.entry(key).or_default().work.add(work);
            }
        }
    }

    for (&(principal, _), account) in &mut accounts {
        let until = account.times.map_or(Timestamp::MIN_UTC, |(_, last)| last);
        scans[principal].write_context(until, prices, &mut account.context);
    }
    accounts
}

/// The first whole millisecond that is not before a time.
fn first_milli(time: Timestamp) -> i64 {
    time.timestamp_millis() + i64::from(!time.timestamp_subsec_nanos().is_multiple_of(1_000_000))
}

/// Tells which of the copies of a response is counted: the fullest, or else the original.
struct Originals<'a> {
    scans: &'a [Arc<Scan>],
    kin: &'a [Kinship<'a>],
    /// For each response that has copies, the scan of the one that counts, and its place there.
    chosen: HashMap<u64, (usize, usize)>,
}

impl<'a> Originals<'a> {
    fn among(scans: &'a [Arc<Scan>], kin: &'a [Kinship<'a>]) -> Self {
        let chosen = HashMap::default();
        let mut originals = Self { scans, kin, chosen };
        let total = scans.iter().map(|scan| scan.digest.responses.len()).sum();
        let mut seen = HashSet::with_capacity_and_hasher(total, Default::default());
        let keys = (0..scans.len()).flat_map(|index| originals.keyed(index).map(|(key, _)| key));
        let repeated: HashSet<u64> = keys.filter(|key| !seen.insert(*key)).collect();

        let mut best = HashMap::default();
        for index in (0..scans.len()).filter(|_| !repeated.is_empty()) {
            for (place, (key, response)) in originals.keyed(index).enumerate() {
                if repeated.contains(&key) {
                    let fullness = Reverse(response.tokens.total());
                    let rank = (fullness, kin[index].generation, (index, place));
                    let known = best.entry(key).or_insert(rank);
                    *known = rank.min(*known);
                }
            }
        }
        let chosen = best.into_iter().map(|(key, (.., place))| (key, place));
        originals.chosen.extend(chosen);
        originals
    }

    /// A scan's responses, each with a key that only its copies have too.
    fn keyed(&self, index: usize) -> impl Iterator<Item = (u64, &'a Counted)> + use<'a> {
        let (scan, family) = (&self.scans[index], fingerprint(&[self.kin[index].family]));
        let is_counted = !scan.history().origin.is_counted_by_parent;
        let responses = scan.digest.counted().take_while(move |_| is_counted);
        responses.map(move |response| {
            let is_salted = response.kind == ResponseKind::KeyedByFamily;
            let salt = if is_salted { family } else { 0 };
            (u64::from_be_bytes(response.key) ^ salt, response)
        })
    }

    /// The responses that count for a scan.
    fn of(&self, index: usize) -> Vec<&'a Counted> {
        let own = self.keyed(index).enumerate().filter(|(place, (key, _))| {
            let chosen = self.chosen.get(key);
            chosen.is_none_or(|chosen| *chosen == (index, *place))
        });
        own.map(|(_, (_, response))| response).collect()
    }
}

impl Account {
    /// The responses are of one model, and within one quarter of an hour.
    fn add(&mut self, scan: &Scan, responses: &[&Counted], prices: &Prices, by_hour: bool) {
        let Some((first, last)) = responses.first().zip(responses.last()) else {
            return;
        };
        let (earliest, latest) = self.times.unwrap_or((first.at(), last.at()));
        self.times = Some((earliest.min(first.at()), latest.max(last.at())));

        let local = first.at().with_timezone(&Local);
        let hour = NaiveTime::from_hms_opt(local.hour(), 0, 0).filter(|_| by_hour);
        let period = local.date_naive().and_time(hour.unwrap_or_default());
        let model = scan.digest.model_of(first).unwrap_or(UNKNOWN_MODEL);
        let usage = self.periods.entry((period, model.to_owned())).or_default();
        add_responses(usage, responses, model, prices);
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
