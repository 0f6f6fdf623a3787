//! Finding Orca's database.

mod environment;
mod places;
mod program;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

pub use self::environment::Environment;
use self::places::places;
use crate::access::{self, ChangeToken};
use crate::data::{Candidate, Liveness, Origin};
use crate::error::Error;
use crate::liveness;
use crate::read::DatabaseFile;

/// Returns the canonical path of the database to read.
///
/// A path given to [`Environment::with_database`] or in `ORCA_VIZ_DB` is used or fails; nothing
/// stands in for it. Otherwise the database of the Orca whose terminal this is wins, then that of
/// any running Orca, then the one written last.
///
/// # Errors
///
/// Fails with the reason a named path is unusable, or with [`Error::NothingFound`].
pub fn discover(environment: &Environment) -> Result<PathBuf, Error> {
    if let Some((origin, named)) = places(environment).first()
        && origin.is_named()
    {
        let path = access::locate(named)?;
        schema_version(path.clone())?;
        return Ok(path);
    }
    let looked = candidates(environment);
    match looked.iter().find(|candidate| candidate.chosen) {
        Some(chosen) => Ok(chosen.path.clone()),
        None => Err(Error::NothingFound { looked }),
    }
}

/// Lists every place that [`discover`] considers, in its order of choice. A file that several
/// places lead to is listed once.
pub fn candidates(environment: &Environment) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut seen: Vec<ChangeToken> = Vec::new();
    for (origin, path) in places(environment) {
        let (candidate, token) = inspect(origin, &path);
        let is_repeat = candidates.iter().any(|other| other.path == candidate.path)
            || (token.iter()).any(|token| seen.iter().any(|other| other.same_file(token)));
        if !is_repeat {
            candidates.push(candidate);
            seen.extend(token);
        }
    }
    candidates.sort_by_key(|candidate| {
        (
            candidate.origin.rank(),
            candidate.refused.is_some(),
            candidate.liveness != Some(Liveness::Running),
            Reverse(candidate.last_write),
        )
    });
    let decisive = (candidates.iter_mut())
        .find(|candidate| candidate.refused.is_none() || candidate.origin.is_named());
    if let Some(candidate) = decisive {
        candidate.chosen = candidate.refused.is_none();
    }
    candidates
}

fn inspect(origin: Origin, place: &Path) -> (Candidate, Option<ChangeToken>) {
    let located = access::locate(place);
    let path = located.as_deref().unwrap_or(place).to_owned();
    let token = (located.as_ref().ok()).and_then(|path| access::change_token(path).ok());
    let liveness = located.is_ok().then(|| liveness::observe(&path).liveness);
    let version = located.and_then(schema_version);
    let candidate = Candidate {
        path,
        origin,
        chosen: false,
        exists: !matches!(version, Err(Error::Missing { .. })),
        liveness,
        schema_version: version.as_ref().ok().copied(),
        last_write: token.as_ref().and_then(ChangeToken::last_write),
        refused: version.err().map(|error| error.to_string()),
    };
    (candidate, token)
}

/// Fails unless the file opens and has a task table that can be read.
fn schema_version(path: PathBuf) -> Result<i64, Error> {
    Ok(DatabaseFile::new(&path)
        .query(|reader| Ok(reader.schema.version))?
        .0)
}
