//! A database file, and running queries on it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Reader, Schema};
use crate::Error;
use crate::access::{self, ChangeToken};

#[derive(Clone, Debug)]
pub(crate) struct DatabaseFile {
    pub(crate) path: PathBuf,
}

impl DatabaseFile {
    pub(crate) fn locate(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            path: access::locate(path)?,
        })
    }

    /// Runs `read` in one transaction. The schema is inspected each time, because Orca can migrate
    /// the file at any moment.
    pub(crate) fn query<T>(
        &self,
        read: impl Fn(&Reader<'_>) -> rusqlite::Result<T>,
    ) -> Result<(T, ChangeToken), Error> {
        let failed = |error| Error::from_sqlite(&self.path, error);
        access::read(&self.path, |connection| {
            let schema = Schema::inspect(connection).map_err(failed)?;
            match schema.fatal_lack() {
                Some(missing) => Err(Error::NoTaskTable {
                    path: self.path.clone(),
                    missing,
                }),
                None => read(&Reader::new(connection, Arc::new(schema))).map_err(failed),
            }
        })
    }
}
