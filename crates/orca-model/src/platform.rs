//! The operating system as a value, so that each platform's rules can be tested on any of them.

/// An operating system that Orca runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// Linux, WSL, and any other Unix that follows the XDG conventions.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

impl Platform {
    /// The platform this program was built for.
    pub const fn current() -> Self {
        if cfg!(windows) {
            Self::Windows
        } else if cfg!(target_os = "macos") {
            Self::MacOs
        } else {
            Self::Linux
        }
    }

    /// What a person types to start Orca's command line. On Linux, plain `orca` is GNOME's screen
    /// reader.
    pub(crate) fn orca_program(self) -> &'static str {
        match self {
            Self::Linux => "orca-ide",
            Self::MacOs | Self::Windows => "orca",
        }
    }
}
