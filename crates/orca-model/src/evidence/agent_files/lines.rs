//! Reading the lines of a growing file, a bounded amount at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use serde::de::IgnoredAny;

/// Longer lines are skipped. Only images and tools' output come near this.
pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// How many of the last bytes read are compared to tell that a file has only grown.
const CHECKED_BYTES: u64 = 256;

/// A place in a file of JSON lines.
#[derive(Debug, Default)]
pub(super) struct Cursor {
    offset: u64,
    /// Whether `offset` is inside a line that is being passed over.
    is_skipping: bool,
    checksum: Option<u64>,
}

impl Cursor {
    /// A cursor at the first line that starts at or after `offset`.
    pub(super) fn at(offset: u64) -> Self {
        Self {
            offset: offset.saturating_sub(1),
            is_skipping: offset > 0,
            ..Self::default()
        }
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether `file` still holds what was read from it: it has not shrunk or been replaced.
    pub(super) fn fits(&self, file: &File) -> bool {
        self.checksum.is_none() || self.checksum == self.checksum_in(file).ok()
    }

    /// Gives `visit` each whole line until it breaks, or until one ends at or beyond `end`. A line
    /// that is still being written is left for next time, and one that is too long is given as `None`.
    pub(super) fn advance(
        &mut self,
        mut file: &File,
        end: u64,
        mut visit: impl FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        file.seek(SeekFrom::Start(self.offset))?;
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
        // The start of a line that did not fit in one buffer.
        let mut start = Vec::new();
        while self.offset < end {
            let buffer = reader.fill_buf()?;
            if buffer.is_empty() {
                if start.ends_with(b"}") && is_json(&start) {
                    self.offset += start.len() as u64;
                    let _ = visit(Some(&start));
                }
                break;
            }
            let newline = memchr::memchr(b'\n', buffer);
            let piece = &buffer[..newline.map_or(buffer.len(), |index| index + 1)];
            if !self.is_skipping && start.len() + piece.len() > MAX_LINE_BYTES {
                self.offset += std::mem::take(&mut start).len() as u64;
                self.is_skipping = true;
                let _ = visit(None);
            }
            let mut flow = ControlFlow::Continue(());
            if self.is_skipping {
                self.offset += piece.len() as u64;
                self.is_skipping = newline.is_none();
            } else if newline.is_none() {
                start.extend_from_slice(piece);
            } else {
                let line = if start.is_empty() {
                    piece
                } else {
                    start.extend_from_slice(piece);
                    &start
                };
                self.offset += line.len() as u64;
                flow = visit(Some(line));
                start.clear();
            }
            let used = piece.len();
            reader.consume(used);
            if flow.is_break() {
                break;
            }
        }
        self.checksum = Some(self.checksum_in(file)?);
        Ok(())
    }

    fn checksum_in(&self, mut file: &File) -> io::Result<u64> {
        let len = self.offset.min(CHECKED_BYTES);
        let mut bytes = vec![0; len as usize];
        file.seek(SeekFrom::Start(self.offset - len))?;
        file.read_exact(&mut bytes)?;
        Ok(super::format::key_of(&bytes))
    }
}

fn is_json(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}
