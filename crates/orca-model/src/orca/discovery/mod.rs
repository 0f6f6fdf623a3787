//! Finding Orca's database.

mod places;
mod program;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use self::places::places;
use crate::data::order::Order;
use crate::data::{Candidate, Error, Liveness, Origin};
use crate::orca::liveness;
use crate::orca::read::DatabaseFile;
use crate::system::sqlite::{self, ChangeToken};
use crate::system::{Environment, files};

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
        let path = sqlite::locate(named)?;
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
            || token
                .iter()
                .any(|token| seen.iter().any(|other| other.same_file(token)));
        if !is_repeat {
            candidates.push(candidate);
            seen.extend(token);
        }
    }
    candidates.order_by(|candidate| {
        (
            candidate.origin.rank(),
            candidate.refused.is_some(),
            candidate.liveness != Some(Liveness::Running),
            Reverse(candidate.last_write),
        )
    });
    let decisive = candidates
        .iter_mut()
        .find(|candidate| candidate.refused.is_none() || candidate.origin.is_named());
    if let Some(candidate) = decisive {
        candidate.chosen = candidate.refused.is_none();
    }
    candidates
}

/// Whether a flag or a variable says which database to read.
pub(crate) fn names_database(environment: &Environment) -> bool {
    places(environment)
        .first()
        .is_some_and(|(origin, _)| origin.is_named())
}

/// Whether a database is that of one of this user's own Orcas, and no copy or colleague's file.
pub(crate) fn is_own(database: &Path, environment: &Environment) -> bool {
    let is_usual_place = places(environment).into_iter().any(|(origin, place)| {
        !origin.is_named() && dunce::canonicalize(&place).unwrap_or(place) == database
    });
    let runtime = liveness::observe(database);
    let is_in_use = runtime.liveness == Liveness::Running || runtime.has_died;
    is_usual_place
        || is_in_use && database.ends_with(sqlite::DATABASE_NAME) && files::is_own(database)
}

fn inspect(origin: Origin, place: &Path) -> (Candidate, Option<ChangeToken>) {
    let located = sqlite::locate(place);
    let path = located.as_deref().unwrap_or(place).to_owned();
    let token = located
        .is_ok()
        .then(|| sqlite::change_token(&path).ok())
        .flatten();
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
    let (version, _) = DatabaseFile::new(&path).query(|reader| Ok(reader.schema.version))?;
    Ok(version)
}
