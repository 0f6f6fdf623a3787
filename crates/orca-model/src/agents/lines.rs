//! Reading a transcript that is a growing file of JSON lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::event::{AgentEvent, Record};
use super::program::{Cursor, Visit, WantedDetail};
use crate::system::{files, fingerprint};

/// A longer line is passed over. A prompt with several large images takes a tenth of this.
pub(super) const LONGEST_LINE: u64 = 256 << 20;

/// What a compressed transcript may expand to.
const LARGEST_EXPANSION: u64 = 8 << 30;
const BUFFER_BYTES: usize = 64 << 10;

/// How many of the first and of the last bytes read are compared to tell that a file has only grown.
const CHECKED_BYTES: u64 = 256;

/// Turns the lines of one transcript into events. It may be started at any line, and is saved
/// between reads, so it must keep nothing that an agent wrote.
pub(super) trait Parser: Default + Serialize + DeserializeOwned {
    /// Adds the line's events to `record`, and its time if it shows the agent at work.
    fn parse(&mut self, line: &[u8], file: &ParsedFile<'_>, record: &mut Record);
}

/// What a parser is told of the file that it reads.
pub(super) struct ParsedFile<'a> {
    pub(super) path: &'a Path,
    pub(super) wanted: WantedDetail,
}

/// Does what [`Program::read`](super::program::Program::read) does, for a file of lines.
pub(super) fn read<P: Parser>(
    path: &Path,
    cursor: &mut Cursor,
    wanted: WantedDetail,
    visit: &mut Visit<'_>,
) -> io::Result<()> {
    let mut parser: P = serde_json::from_str(&cursor.memory).unwrap_or_default();
    parse(&mut parser, path, cursor, wanted, visit)?;
    cursor.memory = serde_json::to_string(&parser)?;
    Ok(())
}

/// As [`read`], for a caller that keeps the parser itself.
pub(super) fn parse(
    parser: &mut impl Parser,
    path: &Path,
    cursor: &mut Cursor,
    wanted: WantedDetail,
    visit: &mut Visit<'_>,
) -> io::Result<()> {
    let (parsed, mut record) = (ParsedFile { path, wanted }, Record::default());
    each_line(path, cursor, |position, line| {
        record.events.clear();
        (record.position, record.at) = (position, None);
        match line {
            Some(line) if line.trim_ascii().is_empty() => return true,
            Some(line) => parser.parse(line, &parsed, &mut record),
            None => record.events.push(AgentEvent::TooLong),
        }
        visit(&mut record, line.unwrap_or_default()).is_continue()
    })
}

/// Gives `visit` each whole line with its position, for as long as it returns true. A line that is
/// still being written is left for next time, and one that is too long is given as `None`.
pub(super) fn each_line(
    path: &Path,
    cursor: &mut Cursor,
    mut visit: impl FnMut(u64, Option<&[u8]>) -> bool,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    if dunce::canonicalize(folder)? != folder {
        return Err(io::Error::other("its folder has become a link"));
    }
    let (file, _) = files::open(path)?;
    let is_compressed = is_compressed(path);
    if cursor.check.is_some() && cursor.check != check_before(&file, cursor.position).ok() {
        return Err(ErrorKind::InvalidInput.into());
    }

    // A position that was not reached by reading may be in the middle of a line.
    let may_be_inside = cursor.check.is_none() && cursor.position > 0;
    cursor.position -= u64::from(may_be_inside);
    let mut reader = open_at(&file, cursor.position, is_compressed)?;
    if may_be_inside {
        cursor.position += reader.skip_until(b'\n')? as u64;
    }

    let mut long_line = Vec::new();
    loop {
        let buffer = reader.fill_buf()?;
        let (length, goes_on) = if let Some(end) = memchr::memchr(b'\n', buffer) {
            let goes_on = visit(cursor.position, Some(&buffer[..end]));
            reader.consume(end + 1);
            (end + 1, goes_on)
        } else {
            long_line.clear();
            let mut limited = reader.by_ref().take(LONGEST_LINE);
            let length = limited.read_until(b'\n', &mut long_line)?;
            if long_line.ends_with(b"\n") || is_whole(&long_line) {
                (length, visit(cursor.position, Some(&long_line)))
            } else if length as u64 == LONGEST_LINE {
                let length = length + reader.skip_until(b'\n')?;
                (length, visit(cursor.position, None))
            } else {
                break;
            }
        };
        cursor.position += length as u64;
        if !goes_on {
            break;
        }
    }
    drop(reader);

    // No check fits a compressed file, so it is read afresh if it ever changes.
    cursor.check = Some(if is_compressed {
        0
    } else {
        check_before(&file, cursor.position)?
    });
    Ok(())
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

fn open_at(
    mut file: &File,
    position: u64,
    is_compressed: bool,
) -> io::Result<BufReader<Box<dyn Read + '_>>> {
    let source: Box<dyn Read> = if is_compressed {
        file.rewind()?;
        let decoder = ruzstd::decoding::StreamingDecoder::new(BufReader::new(file));
        let mut decoder = decoder.map_err(io::Error::other)?.take(LARGEST_EXPANSION);
        io::copy(&mut decoder.by_ref().take(position), &mut io::sink())?;
        Box::new(decoder)
    } else {
        file.seek(SeekFrom::Start(position))?;
        Box::new(file)
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, source))
}

fn check_before(mut file: &File, position: u64) -> io::Result<u64> {
    let length = position.min(CHECKED_BYTES);
    let mut read_at = |start| {
        let mut bytes = vec![0; length as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    Ok(fingerprint(&[read_at(0)?, read_at(position - length)?]))
}

/// Whether a last line that has no line end is complete all the same.
fn is_whole(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"}")
        && str::from_utf8(line).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}
