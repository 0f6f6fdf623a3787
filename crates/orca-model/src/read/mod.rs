//! Reading a database into records, and keeping them up to date at a cost that follows the change.
//!
//! An update reads again the runs whose pulse changed and those that are active or on screen. It
//! can miss an edit in place to any other run, so the caller also reads afresh from time to time.

mod directory;
mod file;
mod history;
mod layer;
mod query;
mod schema;
mod wants;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use self::directory::{Directory, Part};
pub(crate) use self::file::DatabaseFile;
use self::layer::Layer;
use self::query::list;
pub(crate) use self::query::{Extent, Reader};
pub(crate) use self::schema::Schema;
pub(crate) use self::wants::{Now, Wants};
use crate::records::{Activity, Blemishes, Dealer, Depth, Rows, RunHead, RunRecords, blemish};
use crate::{Notice, NoticeKind, RunId, RunKind, Timestamp, reconstruct};

/// The Run in which a newer Orca collects mail that is sent outside any Run.
const UNBOUND: &str = "run_unbound";

/// The records of a whole database. Cloning shares them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub(crate) schema: Arc<Schema>,
    directory: Arc<Directory>,
    parts: BTreeMap<Part, Vec<Arc<RunRecords>>>,
    skipped: Blemishes,
    history: Option<Notice>,
}

impl Contents {
    /// Reads what has changed since `self` was read, which for the default is everything.
    pub(crate) fn update(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        let now = self.now(wants.now);
        let active =
            self.parts_where(|_, run| wants.depth(&run.head.id, &run.activity, now) >= Depth::Mail);
        self.read_again(reader, active.collect(), wants)
    }

    /// As [`update`](Self::update), but an active run is read only if its pulse has changed.
    pub(crate) fn deepen(&self, reader: &Reader<'_>, wants: &Wants) -> rusqlite::Result<Self> {
        self.read_again(reader, BTreeSet::new(), wants)
    }

    fn read_again(
        &self,
        reader: &Reader<'_>,
        mut stale: BTreeSet<Part>,
        wants: &Wants,
    ) -> rusqlite::Result<Self> {
        let mut next = if reader.schema == self.schema {
            self.clone()
        } else {
            Self::default()
        };
        let directory = Directory::read(reader)?;
        let parts = directory.parts();
        next.parts.retain(|part, _| parts.contains(part));
        stale.retain(|part| parts.contains(part));
        stale.extend(directory.changed_since(&next.directory));
        stale.extend(
            parts
                .into_iter()
                .filter(|part| !next.parts.contains_key(part)),
        );
        stale.extend(next.misfits(wants));
        next.directory = Arc::new(directory);
        // What is read can move "now", and with it the depth that other runs need.
        while !stale.is_empty() {
            next.reload(reader, &stale, wants)?;
            stale = next.misfits(wants).collect();
        }
        next.history = history::notice(reader)?;
        next.schema = Arc::clone(&reader.schema);
        Ok(next)
    }

    /// The same, with a run forgotten, so that it is read afresh.
    pub(crate) fn without(&self, id: &RunId) -> Self {
        let mut contents = self.clone();
        contents
            .parts
            .retain(|_, runs| runs.iter().all(|run| run.head.id != *id));
        contents
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = &Arc<RunRecords>> + Clone {
        self.parts.values().flatten()
    }

    /// The runs that a row with this `run_id` can belong to.
    pub(crate) fn runs_holding(&self, run_id: Option<&str>) -> &[Arc<RunRecords>] {
        self.parts
            .get(&self.directory.part_of(run_id))
            .map_or(&[], Vec::as_slice)
    }

    pub(crate) fn now(&self, now: Now) -> Timestamp {
        now.among(self.runs().map(|run| run.activity))
    }

    pub(crate) fn newest(&self, clock: Timestamp) -> Option<Timestamp> {
        wants::newest(self.runs().map(|run| run.activity), clock)
    }

    /// Whether every run is held at the depth that is wanted.
    pub(crate) fn fits(&self, wants: &Wants) -> bool {
        self.misfits(wants).next().is_none()
    }

    pub(crate) fn notices(&self) -> Vec<Notice> {
        let hosts_workers = self.runs().any(|run| !run.rows.hosted_workers.is_empty());
        let host = hosts_workers.then(|| {
            let text = "This server hosts workers for Runs that another Orca keeps. Their tasks are in that Orca's database.";
            Notice::new(NoticeKind::WorkerHost, text)
        });
        let mut notices = self.schema.notices();
        notices.extend(self.history.clone().into_iter().chain(host));
        notices.extend(blemish::notices(&self.skipped));
        notices
    }

    fn parts_where(&self, test: impl Fn(&Part, &RunRecords) -> bool) -> impl Iterator<Item = Part> {
        let parts = self.parts.iter();
        let matching = parts.filter(move |(part, runs)| runs.iter().any(|run| test(part, run)));
        matching.map(|(part, _)| part.clone())
    }

    fn misfits(&self, wants: &Wants) -> impl Iterator<Item = Part> {
        let now = self.now(wants.now);
        self.parts_where(move |part, run| {
            run.depth
                != wants
                    .depth(&run.head.id, &run.activity, now)
                    .max(least_depth(part))
        })
    }

    fn reload(
        &mut self,
        reader: &Reader<'_>,
        stale: &BTreeSet<Part>,
        wants: &Wants,
    ) -> rusqlite::Result<()> {
        let directory = Arc::clone(&self.directory);
        let earlier: Vec<_> = stale
            .iter()
            .filter_map(|part| self.parts.remove(part))
            .flatten()
            .collect();
        let parts: Vec<&Part> = stale.iter().collect();
        let mut dealer = Dealer::new(parts.len());
        let everything = self.parts.is_empty();

        // A body that was read for the screen is let go once its run is off the screen.
        let reusable = earlier
            .iter()
            .filter(|run| run.depth < Depth::Full || wants.in_full.contains(&run.head.id));
        let read_layer = |dealer: &mut Dealer, depth: Depth, depths: &[Depth]| {
            let chosen: Vec<usize> = (0..parts.len())
                .filter(|&hand| depths[hand] >= depth)
                .collect();
            let hands: HashMap<&Part, usize> =
                chosen.iter().map(|&hand| (parts[hand], hand)).collect();
            let run_ids = directory
                .pulses
                .keys()
                .filter(|id| hands.contains_key(&directory.part_of(Some(id))));
            let scans = !directory.addressable || everything && depth == Depth::Index;
            let attempts = chosen.iter().flat_map(|&hand| &dealer.hands[hand].attempts);
            let messages = reusable
                .clone()
                .filter(|_| depth == Depth::Mail)
                .flat_map(|run| &run.rows.messages);
            let layer = Layer {
                reader,
                run_ids: (!scans).then(|| list(run_ids)),
                attempt_ids: list(attempts.map(|attempt| &attempt.id)),
                includes_loose: hands.contains_key(&Part::Loose),
                known: messages.map(|message| (message.rowid, message)).collect(),
            };
            if !chosen.is_empty() {
                dealer.deal(layer.read(depth)?, |id| {
                    hands.get(&directory.part_of(id)).copied()
                });
            }
            Ok::<_, rusqlite::Error>(())
        };

        read_layer(&mut dealer, Depth::Index, &vec![Depth::Index; parts.len()])?;
        if everything {
            self.skipped = reader.skipped.take();
        }
        let heads: Vec<_> = (parts.iter().zip(&dealer.hands))
            .map(|(part, rows)| head_of(&directory, part, rows))
            .collect();
        let fresh = heads.iter().flatten().map(|(_, activity)| *activity);
        let now = wants
            .now
            .among(fresh.chain(self.runs().map(|run| run.activity)));
        let depths: Vec<_> = (heads.iter())
            .map(|head| {
                head.as_ref().map_or(Depth::Mail, |(head, activity)| {
                    wants.depth(&head.id, activity, now)
                })
            })
            .collect();
        read_layer(&mut dealer, Depth::Outline, &depths)?;
        read_layer(&mut dealer, Depth::Mail, &depths)?;

        for (((part, rows), head), depth) in
            parts.into_iter().zip(dealer.hands).zip(heads).zip(depths)
        {
            let mut runs = match head {
                Some((head, activity)) => vec![RunRecords::new(head, rows, depth, activity)],
                None => reconstruct::split_loose(rows, |id| directory.pulses.get(id)?.row.clone()),
            };
            runs.retain(|run| !is_empty_placeholder(run));
            for run in runs
                .iter_mut()
                .filter(|run| wants.in_full.contains(&run.head.id))
            {
                layer::fill_in_texts(reader, &mut run.rows)?;
                run.depth = Depth::Full;
            }
            self.parts
                .insert(part.clone(), runs.into_iter().map(Arc::new).collect());
        }
        Ok(())
    }
}

/// Loose messages have to be read before it is known which runs they belong to.
fn least_depth(part: &Part) -> Depth {
    match part {
        Part::Run(_) => Depth::Index,
        Part::Loose => Depth::Mail,
    }
}

fn head_of(directory: &Directory, part: &Part, rows: &Rows) -> Option<(RunHead, Activity)> {
    let Part::Run(id) = part else { return None };
    let pulse = directory.pulses.get(id)?;
    let collects_mail = id.as_str() == UNBOUND && rows.tasks.is_empty();
    let head = RunHead {
        id: RunId::clone(id),
        kind: if collects_mail {
            RunKind::Unplaced
        } else {
            RunKind::Run
        },
        orca_run: pulse.row.clone(),
    };
    let activity = Activity::of(&head, rows, pulse.last_message);
    Some((head, activity))
}

/// A Run that a person made is shown even while it is empty. One that Orca made is not.
fn is_empty_placeholder(run: &RunRecords) -> bool {
    let made_by_a_person = run.head.kind == RunKind::Run
        && run
            .head
            .own_row()
            .is_some_and(|row| row.home_database.as_deref() != Some("remote"));
    let rows = &run.rows;
    !made_by_a_person
        && rows.tasks.is_empty()
        && rows.hosted_workers.is_empty()
        && run.activity.last_message.is_none()
}
