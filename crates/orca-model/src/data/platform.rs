//! The operating systems.

use serde::{Deserialize, Serialize};

/// An operating system that Orca runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// Linux, WSL, and any other Unix that follows the XDG conventions.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}
