//! The only code that opens Orca's database, and the reason it stays byte for byte as it was.
//!
//! `SQLITE_OPEN_READ_ONLY` is not enough: it creates `-wal` and `-shm` files, writes to the latter,
//! and can delete the former. So each read picks a [`Strategy`] from the files it finds, goes
//! through a [`vfs`] that cannot write, and closes again. A connection held between reads would
//! keep Orca from its final checkpoint, and would go on serving a file that has been replaced.

mod copy;
mod filesystem;
mod identity;
mod lock;
mod strategy;
mod token;
mod vfs;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use rusqlite::Connection;

#[cfg(feature = "process")]
pub(crate) use self::copy::stop_copying;
pub(crate) use self::lock::is_awaited;
#[cfg(all(unix, feature = "process"))]
pub(crate) use self::lock::pause_reading;
use self::lock::with_file;
#[cfg(doc)]
use self::strategy::Strategy;
use self::strategy::Transaction;
pub(crate) use self::token::ChangeToken;
use self::token::Files;
use crate::data::Error;

/// The name of the database in Orca's data directory.
pub(crate) const DATABASE_NAME: &str = "orchestration.db";

/// How often a read that a write overtook is started again.
const ATTEMPTS: u32 = 6;

/// The pause before the second attempt; later pauses grow by as much.
const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// Resolves a database file, or a directory that holds one, to the file's canonical path.
pub(crate) fn locate(path: &Path) -> Result<PathBuf, Error> {
    let file = if path.is_dir() {
        path.join(DATABASE_NAME)
    } else {
        path.to_owned()
    };
    let path = dunce::canonicalize(&file).map_err(|error| Error::from_io(&file, error))?;
    match filesystem::network_kind(&path) {
        Some(kind) => Err(Error::NetworkFilesystem {
            path,
            filesystem: kind.to_owned(),
        }),
        None => Ok(path),
    }
}

/// Takes a token that differs from an earlier one if anything was committed in between.
pub(crate) fn change_token(path: &Path) -> Result<ChangeToken, Error> {
    with_file(path, || ChangeToken::take(&Files::of(path)?))
}

/// Whether a file is a SQLite database of any kind.
pub(crate) fn is_database(path: &Path) -> bool {
    const HEADER: &[u8] = b"SQLite format 3\0";
    let first_bytes = || token::first_bytes(path, HEADER.len());
    path.is_file() && with_file(path, first_bytes).is_ok_and(|bytes| bytes == HEADER)
}

/// Runs `read` in one read transaction, and returns its result with the token taken just before.
///
/// `read` is called again if a write overtakes it, so it must keep nothing from an earlier call. It
/// must not start another read, or take a token.
pub(crate) fn read<T>(
    path: &Path,
    mut read: impl FnMut(&Connection) -> Result<T, Error>,
) -> Result<(T, ChangeToken), Error> {
    let mut value = None;
    let token = read_until_whole(path, &mut |connection| {
        value = Some(read(connection)?);
        Ok(())
    })?;
    let path = path.to_owned();
    value.zip(token).ok_or(Error::KeptChanging { path })
}

type Read<'a> = &'a mut dyn FnMut(&Connection) -> Result<(), Error>;

/// Gives `None` if a write overtook every attempt. It is not generic, so that it is compiled once.
fn read_until_whole(path: &Path, read: Read<'_>) -> Result<Option<ChangeToken>, Error> {
    for attempt in 0..ATTEMPTS {
        thread::sleep(RETRY_PAUSE * attempt);
        if let Some(token) = with_file(path, || read_once(path, read))? {
            return Ok(Some(token));
        }
    }
    Ok(None)
}

/// Gives `None` if the outcome, good or bad, may be the work of a concurrent write.
fn read_once(path: &Path, read: Read<'_>) -> Result<Option<ChangeToken>, Error> {
    let files = Files::of(path)?;
    let token = ChangeToken::take(&files)?;
    // The transaction ends, and its connection is closed, before the next token is taken.
    let is_isolated = Transaction::begin(&files, &token).and_then(|transaction| {
        let is_isolated = read(transaction.connection()).map(|()| transaction.is_isolated());
        transaction.end(&token);
        is_isolated
    });
    if !matches!(is_isolated, Ok(true)) && ChangeToken::take(&files)? != token {
        return Ok(None);
    }
    is_isolated.map(|_| Some(token))
}
