//! A panic gives the terminal back before its message is printed.

use std::io::Read;
use std::sync::mpsc;
use std::{env, thread};

use pty_process::blocking::{Command, open};

use crate::terminal::Terminal;

/// Tells the test that it has been started again, inside a pseudo-terminal.
const INSIDE: &str = "ORCA_TUI_TEST_IN_A_TERMINAL";

#[test]
fn a_panic_on_another_thread_restores_the_terminal_first() {
    if env::var_os(INSIDE).is_some() {
        let (panicked, told) = mpsc::channel();
        let _terminal = Terminal::take(move || panicked.send(()).unwrap()).unwrap();
        thread::spawn(|| panic!("on\npurpose")).join().unwrap_err();
        return told.try_recv().unwrap();
    }

    let (mut pty, pts) = open().unwrap();
    let mut child = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(INSIDE, "1")
        .spawn(pts)
        .unwrap();
    let mut written = Vec::new();
    // Linux reports the end of a pseudo-terminal as an error.
    let _ = pty.read_to_end(&mut written);
    let written = String::from_utf8(written).unwrap();
    assert!(child.wait().unwrap().success(), "{written:?}");

    let (_, after) = written
        .split_once("\x1b[?1049l")
        .expect("it leaves the alternate screen");
    // The terminal adds the carriage return only once it is out of raw mode.
    assert!(after.contains("on\r\npurpose"), "{written:?}");
}
