//! Reading some parts of a database, each as deeply as it turns out to need.

use std::sync::Arc;

use foldhash::HashMap;

use super::directory::{Directory, Part};
use super::ends::{Ends, read_ends};
use super::layer::{self, Layer};
use super::mail::{Mailbag, Trust};
use super::query::{Extent, Reader, list};
use super::wants::Wants;
use crate::records::{Activity, Dealer, Depth, Rows, RunHead, RunRecords};
use crate::{RunKind, Timestamp, reconstruct};

/// The Run in which a newer Orca collects mail that is sent outside any Run.
const UNBOUND: &str = "run_unbound";

pub(super) struct Load<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) directory: &'a Directory,
    pub(super) wants: &'a Wants,
    pub(super) parts: &'a [Part],
    /// What was held of those parts, whose messages need not all be fetched again.
    pub(super) earlier: &'a [Arc<RunRecords>],
    pub(super) trust: Trust,
}

impl Load<'_> {
    /// Gives the runs of each part, in order. `others` is the last activity in each other run.
    pub(super) fn run(
        &self,
        others: impl Iterator<Item = Timestamp> + Clone,
    ) -> rusqlite::Result<Vec<Vec<RunRecords>>> {
        let listed = self.listed()?;
        let own = listed
            .iter()
            .flatten()
            .filter_map(|run| run.activity.listed);
        let now = self.wants.now.among(own.chain(others));
        let depth_of = |part, run: Option<&RunRecords>| {
            let least = self.directory.least_depth(part);
            run.map_or(least, |run| self.wants.depth(run, now).max(least))
        };
        let mut depths: Vec<_> = self
            .parts
            .iter()
            .zip(&listed)
            .map(|(part, run)| depth_of(part, run.as_ref()))
            .collect();

        let mut dealer = Dealer::new(self.parts.len());
        self.read_layer(&mut dealer, Depth::Index, &depths)?;
        // Only its tasks can tell whether a run is settled, and so whether its mail matters.
        let mut runs = listed;
        for (hand, run) in runs.iter_mut().enumerate() {
            if let Some(run) = run.as_mut().filter(|_| depths[hand] >= Depth::Index) {
                run.activity = run.activity.with_rows(&dealer.hands[hand]);
                depths[hand] = depth_of(&self.parts[hand], Some(run));
            }
        }
        self.read_layer(&mut dealer, Depth::Outline, &depths)?;
        self.read_layer(&mut dealer, Depth::Mail, &depths)?;

        let parts = runs.into_iter().zip(dealer.hands).zip(depths);
        parts
            .map(|((run, rows), depth)| self.finish(run, rows, depth))
            .collect()
    }

    /// Each part as its pulse alone shows it. The loose part has none.
    fn listed(&self) -> rusqlite::Result<Vec<Option<RunRecords>>> {
        let pulses = self.parts.iter().map(|part| match part {
            Part::Run(id) => Some(id).zip(self.directory.pulse(id)),
            Part::Loose => None,
        });
        let of_runs: Vec<_> = pulses.clone().flatten().map(|(_, pulse)| pulse).collect();
        let mut ends = read_ends(self.reader, &of_runs)?.into_iter();
        let listed = pulses.map(|pulse| {
            let ((id, pulse), Ends { last, starter }) = (pulse?, ends.next()?);
            let collects_mail = id.as_str() == UNBOUND && pulse.tasks.statuses.is_empty();
            let kind = if collects_mail {
                RunKind::Unplaced
            } else {
                RunKind::Run
            };
            let head = RunHead {
                id: id.clone(),
                kind,
                orca_run: pulse.row.clone(),
            };
            Some(RunRecords {
                activity: Activity::listed(&head, last, pulse.last_message),
                head,
                rows: Rows {
                    coordinators: pulse.coordinators.clone(),
                    ..Rows::default()
                },
                depth: Depth::Listed,
                status_counts: pulse.tasks.statuses.iter().cloned().collect(),
                starter,
                outside_deps: Vec::new(),
            })
        });
        Ok(listed.collect())
    }

    fn read_layer(
        &self,
        dealer: &mut Dealer,
        depth: Depth,
        depths: &[Depth],
    ) -> rusqlite::Result<()> {
        let chosen = self
            .parts
            .iter()
            .enumerate()
            .filter(|(hand, _)| depths[*hand] >= depth);
        let ids = chosen.clone().flat_map(|(hand, part)| {
            self.directory
                .ids_of(part)
                .into_iter()
                .map(move |id| (id.as_str(), hand))
        });
        let hands: HashMap<&str, usize> = ids.collect();
        let loose = chosen
            .clone()
            .find(|(_, part)| **part == Part::Loose)
            .map(|(hand, _)| hand);
        if hands.is_empty() && loose.is_none() {
            return Ok(());
        }
        // A body that was read for a screen is let go once its run is off the screen.
        let reusable = self.earlier.iter().filter(|run| {
            depth == Depth::Mail
                && (run.depth < Depth::Full || self.wants.in_full.contains(&run.head.id))
        });
        let attempts = chosen.flat_map(|(hand, _)| &dealer.hands[hand].attempts);
        let layer = Layer {
            reader: self.reader,
            run_ids: self.directory.is_addressable.then(|| list(hands.keys())),
            attempt_ids: list(attempts.clone().map(|attempt| &attempt.id)),
            includes_loose: loose.is_some(),
            mail: Mailbag {
                trust: self.trust,
                known: reusable
                    .flat_map(|run| &run.rows.messages)
                    .map(|message| (message.rowid, message))
                    .collect(),
                counted: attempts
                    .filter(|_| depth == Depth::Mail && !self.wants.every_heartbeat)
                    .map(|attempt| (&attempt.id, &attempt.run_id))
                    .collect(),
            },
        };
        let rows = layer.read(depth)?;
        dealer.deal(rows, |id| {
            let is_loose = || id.is_none_or(|id| self.directory.part_of(id) == Part::Loose);
            id.and_then(|id| hands.get(id).copied())
                .or_else(|| loose.filter(|_| is_loose()))
        });
        Ok(())
    }

    fn finish(
        &self,
        listed: Option<RunRecords>,
        rows: Rows,
        depth: Depth,
    ) -> rusqlite::Result<Vec<RunRecords>> {
        let mut runs = match listed {
            Some(run) if depth == Depth::Listed => vec![run],
            Some(run) => vec![RunRecords {
                starter: run.starter,
                ..RunRecords::new(run.head, rows, depth, run.activity)
            }],
            None => reconstruct::split_loose(rows, |id| self.directory.pulse(id)?.row.clone()),
        };
        runs.retain(|run| !is_empty_placeholder(run));
        for run in runs
            .iter_mut()
            .filter(|run| self.wants.in_full.contains(&run.head.id))
        {
            layer::set_texts(self.reader, run, Extent::Whole)?;
        }
        Ok(runs)
    }
}

/// A Run that a person made is shown even while it is empty. One that Orca made is not.
fn is_empty_placeholder(run: &RunRecords) -> bool {
    let is_a_stub = |row: &crate::records::RunRow| row.home_database.as_deref() == Some("remote");
    let made_by_a_person =
        run.head.kind == RunKind::Run && run.head.own_row().is_some_and(|row| !is_a_stub(row));
    !made_by_a_person
        && run.status_counts.is_empty()
        && run.rows.hosted_workers.is_empty()
        && run.activity.last_message.is_none()
}
