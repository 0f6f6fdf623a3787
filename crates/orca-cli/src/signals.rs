//! Signals. Ctrl-Z waits for the read in progress, and nothing that was started outlives the program.

use std::io;
use std::sync::OnceLock;

use orca_model::process;

type Stop = Box<dyn Fn() + Send + Sync>;

static STOP: OnceLock<Stop> = OnceLock::new();

/// Ends the programs that are still running when it is dropped.
pub(crate) struct ExitGuard(());

impl Drop for ExitGuard {
    fn drop(&mut self) {
        process::prepare_to_exit();
    }
}

/// Starts handling signals. The guard must be held until the program is about to exit.
pub(crate) fn handle() -> io::Result<ExitGuard> {
    #[cfg(unix)]
    unix::listen()?;
    Ok(ExitGuard(()))
}

/// Makes a signal that would end the program call `stop` instead, for a front-end that returns.
pub(crate) fn stop_with(stop: impl Fn() + Send + Sync + 'static) {
    STOP.get_or_init(|| Box::new(stop));
}

#[cfg(unix)]
mod unix {
    use std::ffi::c_int;
    use std::{io, mem, ptr, thread};

    use orca_model::process;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    use super::STOP;

    pub(super) fn listen() -> io::Result<()> {
        // Waiting to suspend must not delay an exit, so each has a thread.
        on(&[SIGTSTP], |_| drop(process::suspend()))?;
        on(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM], |signal| {
            if let Some(stop) = STOP.get() {
                return stop();
            }
            process::prepare_to_exit();
            // A shell can tell an interrupted program only if the signal itself ends it.
            let _ = emulate_default_handler(signal);
        })
    }

    fn on(signals: &[c_int], act: fn(c_int)) -> io::Result<()> {
        // What the parent chose to ignore, as `nohup` does, stays ignored.
        let mut signals = Signals::new(signals.iter().filter(|&&signal| !is_ignored(signal)))?;
        thread::Builder::new().spawn(move || signals.forever().for_each(act))?;
        Ok(())
    }

    #[expect(unsafe_code, reason = "there is no safe way to read a signal's action")]
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: All zeros is a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}
