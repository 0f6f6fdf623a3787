//! Taking archives of a source, and making a source of an archive.

use std::path::Path;

use super::Source;
use crate::archive::Archive;
use crate::backend::Archives;
use crate::data::{Error, RunId};
use crate::diagnose::Options;

impl Source {
    /// Takes an archive of a run as it is now. For an archived run, that is the archive itself.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or [`Error::TooLargeToExport`].
    pub fn export(&self, id: &RunId) -> Result<Archive, Error> {
        let (feed, id) = self.route(id)?;
        let mut archives = feed.export(std::slice::from_ref(&id))?.into_iter();
        archives
            .find(|archive| *archive.run_id() == id)
            .ok_or_else(|| self.unknown_run(&id))
    }

    /// Whether writing over a file would lose archived rows for good: it is an archive, and this
    /// source has no database that still has all of it. Ask before [`save_file`](crate::setup::save_file).
    pub fn would_lose_rows(&self, path: impl AsRef<Path>) -> bool {
        Archive::is_more_than(path.as_ref(), |id| {
            let (feed, _) = self.engine().route(id)?;
            (!feed.is_archives).then(|| self.export(id).ok())?
        })
    }
}

impl Archive {
    /// A source that shows this run alone.
    pub fn replay(&self, options: Options) -> Source {
        Source::replaying(Archives::holding(self.clone(), None, &options), options)
    }
}
