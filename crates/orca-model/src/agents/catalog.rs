//! Every transcript in every home, listed again only when a file has come or gone.

use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::digest::History;
use super::program::{PROGRAMS, ProcessPresence, Program, Transcript};
use super::scan::{Scan, read_start};
use crate::data::order::Order;
use crate::system::Environment;
use crate::system::files::{self, Watched};

/// A path from a file cannot make more homes than this known.
const MOST_NAMED_HOMES: usize = 64;

/// Listing may take one part in this many of the time: when a directory has changed, and otherwise.
/// The latter finds an old transcript that has begun to grow, if nothing else names it.
const CHANGED_SHARE: u32 = 20;
const UNCHANGED_SHARE: u32 = 2000;
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Catalog {
    environment: Environment,
    orca_data: PathBuf,
    /// Homes that a recorded path has led to.
    named: Vec<(&'static dyn Program, PathBuf)>,
    has_too_many_homes: bool,
    homes: Vec<Arc<Home>>,
}

/// One program's directory, as it was last listed.
pub(super) struct Home {
    pub(super) program: &'static dyn Program,
    pub(super) path: PathBuf,
    /// The one that was written last comes first.
    pub(super) entries: Vec<CatalogEntry>,
    by_id: HashMap<String, usize>,
    /// Why it could not be listed.
    pub(super) failure: Option<String>,
    watched: Watched,
    listed_at: Instant,
    took: Duration,
}

pub(super) struct CatalogEntry {
    pub(super) transcript: Transcript,
    start: OnceLock<Arc<History>>,
}

impl CatalogEntry {
    /// When and where its session began, which is read the first time that it is needed.
    pub(super) fn start(&self) -> &History {
        self.start
            .get_or_init(|| Arc::new(read_start(&self.transcript)))
    }
}

impl Catalog {
    pub(super) fn new(environment: &Environment, orca_data: &Path) -> Self {
        Self {
            environment: environment.clone(),
            orca_data: orca_data.to_owned(),
            named: Vec::new(),
            has_too_many_homes: false,
            homes: Vec::new(),
        }
    }

    /// Every place where a program may have a home, whether or not it has.
    pub(super) fn places(&self) -> impl Iterator<Item = (&'static dyn Program, PathBuf)> {
        let usual = PROGRAMS.iter().flat_map(|&program| {
            let homes = program.homes(&self.environment, &self.orca_data);
            homes.into_iter().map(move |home| (program, home))
        });
        usual.chain(self.named.iter().cloned())
    }

    /// Lists the homes that need it or, if it is `thorough`, all of them.
    pub(super) fn refresh(&mut self, thorough: bool) -> Homes {
        let mut seen = HashSet::default();
        let existing = self.places().filter_map(|(program, path)| {
            let path = dunce::canonicalize(path).ok()?;
            seen.insert((program.name(), path.clone()))
                .then_some((program, path))
        });
        let homes = existing.map(|(program, path)| {
            let mut known = self.homes.iter();
            match known.find(|home| home.path == path && home.program.name() == program.name()) {
                Some(home) if !thorough && !home.is_due() => Arc::clone(home),
                earlier => Arc::new(Home::list(program, path, earlier.map(Arc::as_ref))),
            }
        });
        self.homes = homes.collect();
        Homes(self.homes.clone())
    }

    /// Takes in the home of a transcript whose path came from a file, if the path is one that its
    /// program could have written. Only what a listing of that home finds is ever opened.
    pub(super) fn admit(&mut self, path: &Path) {
        let found = PROGRAMS
            .iter()
            .find_map(|program| Some((program, program.home_of(path)?)));
        if let Some((program, home)) = found {
            self.admit_home(program.name(), home);
        }
    }

    /// As [`admit`](Self::admit), for a home that is named with its program.
    pub(super) fn admit_home(&mut self, kind: &str, home: &Path) {
        let program = PROGRAMS.iter().find(|program| program.name() == kind);
        if let Some(&program) = program
            && home.is_absolute()
            && home.components().all(is_plain_and_local)
            && self.named.iter().all(|(_, known)| known != home)
        {
            self.has_too_many_homes |= self.named.len() == MOST_NAMED_HOMES;
            if !self.has_too_many_homes {
                self.named.push((program, home.to_owned()));
            }
        }
    }

    /// Says so if a home has been passed over.
    pub(super) fn gap(&self) -> Option<String> {
        self.has_too_many_homes.then(|| {
            format!(
                "Orca names more than {MOST_NAMED_HOMES} agents' homes, and the rest are not read"
            )
        })
    }
}

/// Windows signs in to whichever server a path names.
fn is_plain_and_local(component: Component<'_>) -> bool {
    match component {
        Component::Prefix(prefix) => {
            matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
        }
        Component::RootDir | Component::Normal(_) => true,
        Component::CurDir | Component::ParentDir => false,
    }
}

impl Home {
    fn list(program: &'static dyn Program, path: PathBuf, earlier: Option<&Self>) -> Self {
        let (started, mut watched) = (Instant::now(), Watched::default());
        let (mut listed, failure) = match program.list(&path, &mut watched) {
            Ok(listed) => (listed, None),
            // A read can fail for a moment, and the sessions have not gone for that.
            Err(error) => {
                let known = earlier.into_iter().flat_map(|home| &home.entries);
                let known = known.map(|entry| entry.transcript.clone());
                let known = known.map(
                    |Transcript {
                         id, path, stamp, ..
                     }| (id, path, stamp),
                );
                (
                    known.collect(),
                    Some(format!("{}: {error}", path.display())),
                )
            }
        };
        listed.order_by(|(.., stamp)| std::cmp::Reverse(stamp.modified_ns));

        let entries = listed.into_iter().map(|listed| {
            let transcript = Transcript::new(program, listed);
            let known = earlier.and_then(|home| home.get(&transcript.id));
            let known = known.filter(|known| known.transcript.path == transcript.path);
            let start = known.and_then(|known| known.start.get());
            let start = start.filter(|start| start.started_at.is_some()).cloned();
            CatalogEntry {
                transcript,
                start: start.map_or_else(OnceLock::new, OnceLock::from),
            }
        });
        let entries: Vec<_> = entries.collect();
        let ids = entries.iter().map(|entry| entry.transcript.id.clone());
        Self {
            by_id: ids
                .enumerate()
                .rev()
                .map(|(index, id)| (id, index))
                .collect(),
            program,
            path,
            entries,
            failure,
            watched,
            listed_at: Instant::now(),
            took: started.elapsed(),
        }
    }

    fn is_due(&self) -> bool {
        let waited = self.listed_at.elapsed();
        waited >= SHORTEST_PAUSE.max(self.took * UNCHANGED_SHARE)
            || waited >= self.took * CHANGED_SHARE && self.watched.has_changed()
    }

    fn get(&self, id: &str) -> Option<&CatalogEntry> {
        self.entries.get(*self.by_id.get(id)?)
    }
}

/// The homes at one moment.
#[derive(Clone, Default)]
pub(super) struct Homes(pub(super) Vec<Arc<Home>>);

impl Homes {
    /// The transcript that a session was last written to.
    pub(super) fn find(&self, id: &str) -> Option<&CatalogEntry> {
        let found = self.0.iter().filter_map(|home| home.get(id));
        found.max_by_key(|entry| {
            (
                entry.transcript.stamp.modified_ns,
                entry.transcript.stamp.len,
            )
        })
    }

    /// The sessions without which one is not whole. A parent tells what a fork copied, and whose
    /// work goes on after `/clear`. Subagents are part of its tokens and its edits.
    pub(super) fn relatives(&self, scan: &Scan) -> Vec<Transcript> {
        let (history, own) = (scan.history(), &scan.transcript);
        let parent = history
            .origin
            .parent
            .as_deref()
            .and_then(|id| self.find(id));
        let mut relatives = Vec::from_iter(parent);
        if let Some(written) = scan.subagents_written() {
            let homes = self
                .0
                .iter()
                .filter(|home| own.path.starts_with(&home.path));
            let recent = homes.flat_map(|home| {
                let entries = home.entries.iter();
                entries.take_while(|entry| entry.transcript.stamp.modified() >= written.start)
            });
            let candidates =
                recent.filter(|entry| written.contains(&entry.transcript.stamp.modified()));
            relatives
                .extend(candidates.filter(|entry| entry.start().origin.is_subagent_of(&own.id)));
        }
        relatives
            .into_iter()
            .map(|entry| entry.transcript.clone())
            .collect()
    }

    /// The transcripts that were written to at or after a time. A file that is linked into two
    /// homes is given once.
    pub(super) fn written_since(&self, since_ns: i64) -> impl Iterator<Item = &CatalogEntry> {
        let mut seen = HashSet::default();
        let recent = self.0.iter().flat_map(move |home| {
            let entries = home.entries.iter();
            entries.take_while(move |entry| entry.transcript.stamp.modified_ns >= since_ns)
        });
        recent.filter(move |entry| {
            let Transcript {
                id, path, stamp, ..
            } = &entry.transcript;
            self.0.len() == 1 || seen.insert((id, files::name(path), stamp.len, stamp.modified_ns))
        })
    }

    /// What every home records of its processes, and the programs that keep such a record.
    pub(super) fn processes(&self) -> Processes {
        let mut processes = Processes::default();
        for home in &self.0 {
            let Some(presences) = home.program.processes(&home.path) else {
                continue;
            };
            processes.recorded_in.push(home.path.clone());
            for presence in presences {
                // A session that was resumed has a record for each of its processes.
                let rank = |presence: &ProcessPresence| {
                    let since = presence.status.map(|(_, since)| since);
                    (presence.alive != Some(false), presence.alive, since)
                };
                let known = processes.by_session.get(&presence.session);
                if known.is_none_or(|(_, known)| rank(known) < rank(&presence)) {
                    let id = presence.session.clone();
                    processes.by_session.insert(id, (home.program, presence));
                }
            }
        }
        processes
    }
}

#[derive(Default)]
pub(super) struct Processes {
    pub(super) by_session: HashMap<String, (&'static dyn Program, ProcessPresence)>,
    /// The homes in which every running session has a record.
    recorded_in: Vec<PathBuf>,
}

impl Processes {
    /// Whether this transcript's session would have a record if it ran.
    pub(super) fn would_record(&self, transcript: &Transcript) -> bool {
        self.recorded_in
            .iter()
            .any(|home| transcript.path.starts_with(home))
    }
}
