//! The operating system, and the safe handling of whatever belongs to another program.
//!
//! That is untrusted, and must stay as it is. So there is one way to do each thing: [`sqlite`] opens
//! a database without changing a byte, [`files`] opens a file without following links or blocking,
//! [`json`] reads JSON whose shape is not published, [`text`] masks credentials and removes what a
//! terminal would obey, [`running`] asks whether a process or a lock is there without touching it,
//! and `process` starts a program within limits. The environment and the platform are plain values,
//! so a test can give its own.

pub(crate) mod atomic_file;
mod environment;
pub(crate) mod files;
pub(crate) mod json;
mod parallel;
#[cfg(feature = "process")]
pub mod process;
pub(crate) mod running;
pub(crate) mod shell;
pub(crate) mod sqlite;
pub(crate) mod text;

use sha2::{Digest, Sha256};

pub use self::environment::Environment;
pub(crate) use self::parallel::{both, in_parallel, side_by_side};

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A number that stands for some texts. It is stored, so it must be the same in every release.
pub(crate) fn fingerprint(parts: &[impl AsRef<[u8]>]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let digest = hasher.finalize();
    digest
        .first_chunk()
        .map_or(0, |start| u64::from_be_bytes(*start))
}
