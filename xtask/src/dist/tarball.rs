//! A `.tar.gz` whose bytes depend only on its files: order, times, owners and modes are fixed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

pub(super) struct Tarball {
    directory: String,
    modified: u64,
    files: BTreeMap<String, Entry>,
}

struct Entry {
    mode: u32,
    bytes: Vec<u8>,
}

impl Tarball {
    /// Every file will be under `directory`, and dated `modified`, in seconds since the epoch.
    pub(super) fn new(directory: &str, modified: u64) -> Self {
        Self {
            directory: directory.to_owned(),
            modified,
            files: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.files.insert(name.into(), Entry { mode: 0o644, bytes });
    }

    pub(super) fn add_program(&mut self, name: &str, bytes: Vec<u8>) {
        self.files.insert(name.into(), Entry { mode: 0o755, bytes });
    }

    pub(super) fn add_files_of(&mut self, source: &Path, directory: &str) -> Result<()> {
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            let name = format!("{directory}/{}", entry.file_name().display());
            self.add(&name, fs::read(entry.path())?);
        }
        Ok(())
    }

    /// Adds `SHA256SUMS`, which lists every other file, and compresses the whole.
    pub(super) fn finish(mut self) -> Result<Vec<u8>> {
        let files = self.files.iter();
        let sums = files.map(|(name, entry)| checksum_line(name, &entry.bytes));
        self.add("SHA256SUMS", sums.collect::<String>());

        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
        for (name, Entry { mode, bytes }) in self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(mode);
            header.set_mtime(self.modified);
            header.set_uid(0);
            header.set_gid(0);
            let path = format!("{}/{name}", self.directory);
            tar.append_data(&mut header, path, bytes.as_slice())?;
        }
        Ok(tar.into_inner()?.finish()?)
    }
}

/// A line that `sha256sum --check` reads.
pub(super) fn checksum_line(name: &str, bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{hex}  {name}\n")
}

pub(crate) fn unpack(tarball: &Path, destination: &Path) -> Result<()> {
    File::open(tarball)
        .and_then(|file| tar::Archive::new(GzDecoder::new(file)).unpack(destination))
        .with_context(|| format!("cannot unpack {}", tarball.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tarball(names: [&str; 2]) -> Vec<u8> {
        let mut tarball = Tarball::new("top", 1_700_000_000);
        names.iter().for_each(|name| tarball.add(name, "abc"));
        tarball.add_program("run", Vec::new());
        tarball.finish().unwrap()
    }

    #[test]
    fn order_times_owners_and_modes_are_fixed() {
        let bytes = tarball(["b", "a"]);
        assert_eq!(bytes, tarball(["a", "b"]));
        let mut archive = tar::Archive::new(GzDecoder::new(bytes.as_slice()));
        let listing = archive.entries().unwrap().map(|entry| {
            let header = entry.unwrap().header().clone();
            assert_eq!(header.mtime().unwrap(), 1_700_000_000);
            assert_eq!((header.uid().unwrap(), header.gid().unwrap()), (0, 0));
            format!(
                "{:o} {}",
                header.mode().unwrap(),
                header.path().unwrap().display()
            )
        });
        assert_eq!(
            listing.collect::<Vec<_>>(),
            [
                "644 top/SHA256SUMS",
                "644 top/a",
                "644 top/b",
                "755 top/run"
            ]
        );
    }

    #[test]
    fn a_checksum_is_written_as_sha256sum_writes_it() {
        assert_eq!(
            checksum_line("a", b"abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a\n"
        );
    }
}
