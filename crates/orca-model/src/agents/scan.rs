//! Bringing one transcript's digest up to date, from memory or from the tally.

use std::io;
use std::ops::{ControlFlow, Range};

use chrono::{TimeDelta, Utc};

use super::digest::{Digest, History};
use super::event::{LimitReading, Record};
use super::lines::LONGEST_LINE;
use super::program::{Cursor, PROGRAMS, Transcript, WantedDetail};
use super::progress::Progress;
use crate::data::Timestamp;
use crate::store::tally::{Heading, Row, Tally};
use crate::system::text::count;

/// During a turn, a followed transcript is saved when this part of it is new, and that is not a trifle.
const SAVE_SHARE: u64 = 200;
const LEAST_TO_SAVE: u64 = 256 << 10;

/// The row of a transcript this long is about a megabyte, and saving it rewrites it whole.
const HUGE: u64 = 128 << 20;
/// A transcript that was written to this recently is likely to grow again.
const IN_USE: TimeDelta = TimeDelta::hours(1);

/// After this many lines in a row that cannot be understood, what came before is no longer news.
const SENSELESS_LINES: u32 = 3;

/// File times can be coarse, and those of a shared folder come from another clock.
pub(super) const CLOCK_TOLERANCE: TimeDelta = TimeDelta::minutes(1);

/// How long a subagent can go on after its parent's last line.
const LONGEST_OUTLIVING: TimeDelta = TimeDelta::hours(24);

/// A transcript and its digest.
#[derive(Clone, Debug)]
pub(crate) struct Scan {
    pub(crate) transcript: Transcript,
    pub(super) digest: Digest,
    /// Why the transcript could not be read to its end.
    failure: Option<String>,
    /// How much of it the tally has.
    saved_bytes: u64,
    /// How often it was found replaced, so that positions in it have another meaning.
    pub(super) generation: u32,
}

impl Scan {
    /// What the tally has under each key, of a transcript that need not exist any more.
    pub(super) fn saved(keys: &[String], tally: &Tally) -> Vec<Option<Self>> {
        let rows = tally.get(keys).into_iter();
        rows.map(|row| Self::from_row(row?)).collect()
    }

    /// Reads what the tally lacks, and puts that there.
    pub(super) fn completed(saved: Option<Self>, transcript: &Transcript, tally: &Tally) -> Self {
        let mut scan = saved.unwrap_or_else(|| Self::unread(transcript.clone()));
        scan.read(transcript.clone());
        if !scan.can_be_saved_later() {
            scan.save(tally);
        }
        scan
    }

    /// A few more lines of a huge transcript wait until there are more, or it has gone quiet.
    fn can_be_saved_later(&self) -> bool {
        let stamp = self.transcript.stamp;
        self.generation == 0
            && stamp.len >= HUGE
            && stamp.len.abs_diff(self.saved_bytes) < LEAST_TO_SAVE
            && Utc::now() - stamp.modified() < IN_USE
    }

    fn from_row(
        Row {
            heading,
            mut figures,
        }: Row,
    ) -> Option<Self> {
        let program = PROGRAMS
            .iter()
            .find(|program| program.name() == heading.kind)?;
        let (path, id) = heading.key.rsplit_once('\n')?;
        let transcript = Transcript::new(*program, (id.to_owned(), path.into(), heading.stamp));
        let (mut digest, responses): (Digest, _) = postcard::take_from_bytes(&figures).ok()?;
        figures.drain(..figures.len() - responses.len());
        digest.responses.set_stored(figures);
        Some(Self {
            digest,
            saved_bytes: heading.stamp.len,
            ..Self::unread(transcript)
        })
    }

    fn unread(transcript: Transcript) -> Self {
        Self {
            transcript,
            digest: Digest::default(),
            failure: None,
            saved_bytes: 0,
            generation: 0,
        }
    }

    /// Reads what was added to a transcript that is being followed.
    pub(super) fn catch_up(&mut self, transcript: Transcript, tally: &Tally) {
        self.read(transcript);
        let length = self.transcript.stamp.len;
        let has_grown = length.abs_diff(self.saved_bytes) >= LEAST_TO_SAVE.max(length / SAVE_SHARE);
        // A turn that has ended may be the last, and the next look may come after its file has gone.
        if has_grown || !self.progress().is_in_turn() {
            self.save(tally);
        }
    }

    fn read(&mut self, transcript: Transcript) {
        let earlier = std::mem::replace(&mut self.transcript, transcript).stamp;
        let is_rewritten = earlier.len > 0
            && earlier.len == self.transcript.stamp.len
            && earlier != self.transcript.stamp;
        let mut outcome = if is_rewritten {
            Err(io::ErrorKind::InvalidInput.into())
        } else {
            self.read_on()
        };
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::InvalidInput)
        {
            self.digest = Digest::default();
            self.generation += 1;
            outcome = self.read_on();
        }
        // A transcript that has just been deleted keeps its figures.
        let failure = outcome
            .err()
            .filter(|error| error.kind() != io::ErrorKind::NotFound);
        self.failure = failure.map(|error| error.to_string());
    }

    fn read_on(&mut self) -> io::Result<()> {
        let digest = &mut self.digest;
        let (mut cursor, mut provisional) = (digest.cursor.clone(), Vec::new());
        let mut visit = |record: &mut Record, raw: &[u8]| {
            if record.is_provisional {
                provisional.push(std::mem::take(record));
            } else {
                digest.apply(record, raw);
            }
            ControlFlow::Continue(())
        };
        let program = self.transcript.program;
        let outcome = program.read(
            &self.transcript,
            &mut cursor,
            WantedDetail::Figures,
            &mut visit,
        );
        digest.cursor = cursor;
        digest.responses.sum_up();

        digest.provisional = (!provisional.is_empty()).then(|| {
            let mut latest = Digest {
                history: digest.history.clone(),
                progress: digest.progress.clone(),
                ..Digest::default()
            };
            provisional
                .iter_mut()
                .for_each(|record| latest.apply(record, &[]));
            Box::new((latest.history, latest.progress))
        });
        outcome
    }

    fn save(&mut self, tally: &Tally) {
        let figures = postcard::to_stdvec(&self.digest);
        let figures = figures
            .and_then(|start| self.digest.responses.to_stored(start))
            .ok();
        let Some(figures) = figures.filter(|_| self.failure.is_none()) else {
            return;
        };
        let heading = Heading {
            key: self.transcript.key(),
            kind: self.transcript.kind().to_owned(),
            stamp: self.transcript.stamp,
            last_ms: self
                .history()
                .seen_at
                .unwrap_or_default()
                .timestamp_millis(),
        };
        tally.put(Row { heading, figures });
        self.saved_bytes = self.transcript.stamp.len;
    }

    pub(crate) fn id(&self) -> &str {
        &self.transcript.id
    }

    pub(crate) fn history(&self) -> &History {
        let provisional = self.digest.provisional.as_deref();
        provisional.map_or(&self.digest.history, |(history, _)| history)
    }

    pub(super) fn progress(&self) -> &Progress {
        let provisional = self.digest.provisional.as_deref();
        provisional.map_or(&self.digest.progress, |(_, progress)| progress)
    }

    /// When its subagents can last have been written to, if they must be looked for among sessions.
    pub(super) fn subagents_written(&self) -> Option<Range<Timestamp>> {
        let is_listed = self.transcript.program.habits().lists_subagents;
        let first = self.history().delegated_at.filter(|_| is_listed)?;
        let start = first.checked_sub_signed(CLOCK_TOLERANCE)?;
        Some(start..self.transcript.stamp.modified() + LONGEST_OUTLIVING)
    }

    pub(crate) fn limit_readings(&self) -> &[LimitReading] {
        &self.digest.limits
    }

    /// Whether its last lines cannot be understood, as after a change to its format.
    pub(super) fn is_senseless(&self) -> bool {
        let progress = self.progress();
        progress.unreadable >= SENSELESS_LINES || progress.unreadable > 0 && progress.turn.is_none()
    }

    /// Why its figures or its agent's state may be wrong, as the path and a clause.
    pub(crate) fn problem(&self) -> Option<String> {
        let cause = match (&self.failure, self.digest.long_lines) {
            (Some(failure), _) => failure.clone(),
            (None, 0) if self.is_senseless() => "its last lines cannot be understood".to_owned(),
            (None, 0) => return None,
            (None, lines) => {
                let lines = count(lines as usize, "line");
                format!("it has {lines} of over {} MiB", LONGEST_LINE >> 20)
            }
        };
        Some(format!("{}: {cause}", self.transcript.path.display()))
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }
}

/// Reads just far enough to know when and where a session began.
pub(super) fn read_start(transcript: &Transcript) -> History {
    let mut digest = Digest::default();
    let mut visit = |record: &mut Record, raw: &[u8]| {
        digest.apply(record, raw);
        match digest.history.started_at {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    };
    // A transcript that cannot be read has no start, and is then scanned, which says why.
    let _ = transcript.program.read(
        transcript,
        &mut Cursor::default(),
        WantedDetail::Start,
        &mut visit,
    );
    digest.history
}
