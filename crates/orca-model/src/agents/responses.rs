//! The responses in one transcript, and their sums.
//!
//! Nearly every question about usage is answered by the sums, of which there are a hundred times
//! fewer. So the responses themselves stay as the tally stored them until one is needed.

use std::sync::OnceLock;

use chrono::DateTime;
use serde::{Deserialize, Serialize};

use super::event::{ResponseKind, Tokens};
use crate::data::Timestamp;

/// The lines of one response are close together, though not always neighbours.
const REPEAT_DISTANCE: usize = 4;

/// Every time zone is a whole number of these from UTC.
const QUARTER_HOUR_MS: i64 = 15 * 60_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Responses {
    /// They take up the [counted](Self::counted) responses one after another.
    pub(super) sums: Vec<Sum>,
    #[serde(skip)]
    stored: Vec<u8>,
    #[serde(skip)]
    decoded: OnceLock<Vec<CountedResponse>>,
}

/// A [`Response`](super::event::Response), made small because there can be a million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CountedResponse {
    pub(super) key: [u8; 8],
    pub(super) at_ms: i64,
    pub(super) tokens: Tokens,
    /// Zero for a call on the side.
    pub(super) context: u32,
    /// What the program says that it cost, in billionths of a dollar, or zero.
    pub(super) cost: u64,
    /// An index into its digest's models, or past their end if the model is not named.
    pub(super) model: u8,
    pub(super) kind: ResponseKind,
}

impl CountedResponse {
    pub(super) fn at(&self) -> Timestamp {
        DateTime::from_timestamp_millis(self.at_ms).unwrap_or_default()
    }

    pub(super) fn mark(&self) -> [u8; 4] {
        std::array::from_fn(|index| self.key[4 + index])
    }
}

/// Responses that follow each other within a quarter of an hour, and are of one model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sum {
    pub(super) first_ms: i64,
    pub(super) last_ms: i64,
    pub(super) model: u8,
    /// As a price has them: input, output, cache reads, cache writes, and writes for an hour.
    pub(super) tokens: [u64; 5],
    pub(super) calls: u64,
    /// The input of its largest call, on which a price can depend.
    pub(super) largest_input: u64,
    /// The sum of their costs, if the program recorded those.
    pub(super) cost: u64,
    /// The end of each one's key, which is enough to rule out that it has a copy.
    pub(super) marks: Vec<[u8; 4]>,
}

impl Sum {
    pub(super) fn of(responses: &[&CountedResponse]) -> Self {
        let mut sum = Self {
            first_ms: responses.first().map_or(0, |first| first.at_ms),
            last_ms: responses.last().map_or(0, |last| last.at_ms),
            model: responses.first().map_or(0, |first| first.model),
            tokens: [0; 5],
            calls: 0,
            largest_input: 0,
            cost: 0,
            marks: responses.iter().map(|response| response.mark()).collect(),
        };
        for CountedResponse {
            tokens, kind, cost, ..
        } in responses
        {
            let briefly = tokens.cache_write.saturating_sub(tokens.cache_write_1h);
            let counts = [
                tokens.input,
                tokens.output,
                tokens.cache_read,
                briefly,
                tokens.cache_write - briefly,
            ];
            for (total, count) in sum.tokens.iter_mut().zip(counts) {
                *total += u64::from(count);
            }
            let calls = match kind {
                ResponseKind::TurnSum { calls, .. } => u64::from(*calls),
                _ => 1,
            };
            sum.calls += calls;
            sum.largest_input = sum.largest_input.max(tokens.prompt() / calls.max(1));
            sum.cost = sum.cost.saturating_add(*cost);
        }
        sum
    }
}

impl Responses {
    /// Takes what [`to_stored`](Self::to_stored) gave.
    pub(super) fn set_stored(&mut self, bytes: Vec<u8>) {
        self.stored = bytes;
    }

    /// Adds the responses to some bytes. Serialising gives only their sums.
    pub(super) fn to_stored(&self, bytes: Vec<u8>) -> postcard::Result<Vec<u8>> {
        postcard::to_extend(self.all(), bytes)
    }

    pub(super) fn all(&self) -> &[CountedResponse] {
        let decode = || postcard::from_bytes(&self.stored).unwrap_or_default();
        self.decoded.get_or_init(decode)
    }

    /// The sums lack it until they are [made again](Self::sum_up).
    pub(super) fn add(&mut self, response: CountedResponse) {
        self.all();
        let Some(all) = self.decoded.get_mut() else {
            return;
        };
        let mut recent = all.iter_mut().rev().take(REPEAT_DISTANCE);
        match recent.find(|known| known.key == response.key) {
            // Earlier lines of a response may have been written before its output was counted.
            Some(known) if response.tokens.total() > known.tokens.total() => {
                (known.tokens, known.context) = (response.tokens, response.context);
            }
            Some(_) => {}
            None => all.push(response),
        }
    }

    pub(super) fn sum_up(&mut self) {
        let kind = |one: &CountedResponse| {
            (
                one.at_ms.div_euclid(QUARTER_HOUR_MS),
                one.model,
                one.cost > 0,
            )
        };
        let is_alike = |one: &&CountedResponse, next: &&CountedResponse| {
            one.at_ms <= next.at_ms && kind(one) == kind(next)
        };
        self.sums = self.counted().chunk_by(is_alike).map(Sum::of).collect();
        self.stored = Vec::new();
        if let Some(all) = self.decoded.get_mut() {
            all.shrink_to_fit();
        }
    }

    /// All but the interim ones whose turn has been summed since.
    pub(super) fn counted(&self) -> Vec<&CountedResponse> {
        let summed = self.all().iter().filter_map(|sum| match sum.kind {
            ResponseKind::TurnSum { lasted_ms, .. } => {
                Some((sum.at_ms - i64::from(lasted_ms), sum.at_ms))
            }
            _ => None,
        });
        let summed: Vec<_> = summed.collect();
        let mut counted = Vec::from_iter(self.all());
        counted.retain(|response| {
            let is_summed = || {
                let turn = summed.get(summed.partition_point(|(_, end)| *end < response.at_ms));
                turn.is_some_and(|(start, _)| *start <= response.at_ms)
            };
            response.kind != ResponseKind::Interim || !is_summed()
        });
        counted
    }
}
