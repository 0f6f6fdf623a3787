//! The agents' home directories, and the rule for which paths in them may be opened.

use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use super::file::{self, Stamp};
use super::format::{FORMATS, Format};
use crate::discovery::Environment;

/// The hook file cannot make more homes than this known.
const MAX_NAMED_HOMES: usize = 64;

/// A path that has the place and name of a transcript, and leads through no link below its folder.
#[derive(Clone)]
pub(super) struct TranscriptPath {
    pub(super) path: PathBuf,
    pub(super) format: &'static dyn Format,
}

impl fmt::Debug for TranscriptPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// The path decides the format.
impl PartialEq for TranscriptPath {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for TranscriptPath {}

impl TranscriptPath {
    pub(super) fn session_id(&self) -> &str {
        self.format.session_id(&self.path)
    }

    /// Opens it, unless one of its folders has become a link since the path was checked.
    pub(super) fn open(&self) -> io::Result<(File, Stamp)> {
        let folder = self.path.parent().unwrap_or(&self.path);
        if dunce::canonicalize(folder)? != folder {
            return Err(io::Error::other("its folder is a link"));
        }
        file::open(&self.path)
    }

    /// Another file of the same format, which that format has found.
    pub(super) fn sibling(&self, path: PathBuf) -> Self {
        Self { path, ..*self }
    }
}

pub(super) struct Homes {
    environment: Environment,
    orca_data: PathBuf,
    /// Homes that a recorded path has led to.
    named: Vec<(&'static dyn Format, PathBuf)>,
}

impl Homes {
    pub(super) fn new(environment: &Environment, orca_data: &Path) -> Self {
        Self {
            environment: environment.clone(),
            orca_data: orca_data.to_owned(),
            named: Vec::new(),
        }
    }

    /// Every home that exists, once. Orca makes new ones as accounts are added.
    pub(super) fn all(&self) -> Vec<(&'static dyn Format, PathBuf)> {
        let usual = FORMATS.iter().flat_map(|&format| {
            let homes = format.homes(&self.environment, &self.orca_data);
            homes.into_iter().map(move |home| (format, home))
        });
        let mut seen = HashSet::new();
        (usual.chain(self.named.iter().cloned()))
            .filter_map(|(format, home)| Some((format, dunce::canonicalize(home).ok()?)))
            .filter(|(format, home)| seen.insert((format.agent(), home.clone())))
            .collect()
    }

    /// Every transcript in every home.
    pub(super) fn transcripts(&self) -> Vec<(TranscriptPath, Stamp)> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for (format, home) in self.all() {
            for (name, depth) in format.folders() {
                // People move these folders to other disks, and link homes to one another.
                if let Ok(folder) = dunce::canonicalize(home.join(name))
                    && seen.insert(folder.clone())
                {
                    let files = file::list(&folder, *depth, format.is_transcript()).into_iter();
                    found.extend(
                        files.map(|(path, stamp)| (TranscriptPath { path, format }, stamp)),
                    );
                }
            }
        }
        found
    }

    /// Checks a path that came from a file, and remembers its home. The transcript need not exist.
    pub(super) fn admit(&mut self, path: &Path) -> Option<TranscriptPath> {
        if !path.is_absolute() || !path.components().all(is_plain_and_local) {
            return None;
        }
        let (format, folder) = FORMATS.iter().find_map(|&format| {
            let folder = format.folders().iter().find_map(|&(name, depth)| {
                (path.ancestors().nth(depth + 1)).filter(|folder| file::name(folder) == name)
            });
            Some((format, folder?)).filter(|_| format.is_transcript()(file::name(path)))
        })?;
        let mut between = path.ancestors().skip(1).take_while(|it| *it != folder);
        if !between.all(file::is_directory) {
            return None;
        }
        let home = folder.parent()?;
        if self.named.len() < MAX_NAMED_HOMES && self.named.iter().all(|(_, it)| it != home) {
            self.named.push((format, home.to_owned()));
        }
        let below = path.strip_prefix(folder).ok()?;
        let path = dunce::canonicalize(folder).ok()?.join(below);
        Some(TranscriptPath { path, format })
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
