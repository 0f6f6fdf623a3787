//! Starting other programs, and stopping or ending this one without harming anything around it.
//!
//! This crate installs no signal handler. A program that reads a live database should call
//! [`suspend`] on `SIGTSTP`, and [`prepare_to_exit`] before it ends, whether by a signal or not.

mod children;
mod subprocess;

#[cfg(feature = "remote")]
pub(crate) use self::children::{Child, Placement};
#[cfg(feature = "ledger")]
pub(crate) use self::subprocess::run_in_foreground;
pub use self::subprocess::{Failure, Finished, Subprocess};
use crate::access;

/// Ends every program that this crate is running, and waits until no copy of a database is left in
/// the temporary directory.
///
/// The process must exit afterwards: a thread that runs a program, or tries to, is blocked from
/// here on, so that it cannot take the kill for that program's own result.
pub fn prepare_to_exit() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        children::end_all();
        access::stop_copying();
    });
}

/// Stops the process as Ctrl-Z does, but between two reads, and returns once it is continued.
///
/// A process that is stopped during a read keeps its lock. Orca then cannot checkpoint, and its log
/// grows until the process is continued.
///
/// # Errors
/// If the system refuses to change how `SIGTSTP` is handled.
#[cfg(unix)]
#[expect(unsafe_code, reason = "there is no safe way to set a handler aside")]
pub fn suspend() -> std::io::Result<()> {
    use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};

    let _no_reads = access::pause_reading();
    // Not `SIGSTOP`: the system discards `SIGTSTP` when there is no shell to continue the process,
    // as under `ssh -t HOST orca-viz top`.
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: The default action runs no code in this process.
    let previous = unsafe { sigaction(Signal::SIGTSTP, &default) }?;
    let stopped = raise(Signal::SIGTSTP);
    // SAFETY: This is the action that was installed a moment ago.
    unsafe { sigaction(Signal::SIGTSTP, &previous) }?;
    Ok(stopped?)
}

/// Does nothing: only Unix can suspend a process from its terminal.
///
/// # Errors
/// Never.
#[cfg(not(unix))]
pub fn suspend() -> std::io::Result<()> {
    Ok(())
}
