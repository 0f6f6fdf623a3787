//! Replacing a file so that a crash or a full disk leaves the old one whole.

use std::io::{self, Write};
use std::path::Path;

/// Writes `bytes` to `path` with mode 0600. Readers see all of the old file or all of the new.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let directory = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new()
        .prefix(".orca-viz-")
        .tempfile_in(directory)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The rename itself lasts only once the directory is synced, which Windows does not offer.
    #[cfg(unix)]
    std::fs::File::open(directory)?.sync_all()?;
    Ok(())
}
