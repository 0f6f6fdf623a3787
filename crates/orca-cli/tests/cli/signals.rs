//! Being suspended or ended harms nothing around the viewer.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{io, thread};

use orca_fixtures::testing::{PATIENCE, assert_has};
use orca_fixtures::{Era, Fixture, Start, scenarios};
use rustix::process::{WaitOptions, waitpid};

use crate::support::{Running, User};

/// Installs a program that hangs in a child of its own. The channel gets a message when that child
/// has started, and another when both are gone.
fn install_hanging(user: &User, name: &str) -> Receiver<()> {
    let fifo = user.path("fifo");
    let made = Command::new("mkfifo").arg(&fifo).status();
    assert!(made.unwrap().success());
    user.install(name, "sleep 600 3>\"$HOME/fifo\" & wait");
    let (sender, events) = mpsc::channel();
    thread::spawn(move || {
        let mut held_open = File::open(fifo).unwrap();
        sender.send(()).unwrap();
        io::copy(&mut held_open, &mut io::sink()).unwrap();
        sender.send(()).unwrap();
    });
    events
}

#[test]
fn ctrl_z_never_leaves_a_lock_that_keeps_orca_from_its_checkpoint() {
    let orca = scenarios::chain(1_000);
    orca.go_live();
    orca.query("PRAGMA busy_timeout = 0");
    let user = User::of(&orca);
    let mut command = user.command(["log", "--follow", "--poll-interval=1"]);
    // As a shell does. The system discards Ctrl-Z in a group that no shell could continue.
    command.process_group(0);
    let viewer = Running::start(command);
    viewer.stdout.until("dispatch");

    for round in 0..30 {
        orca.sql(&format!(
            "UPDATE tasks SET spec = '{round}' WHERE rowid = 1"
        ));
        thread::sleep(Duration::from_millis(round % 10));
        viewer.signal("TSTP");
        let (_, status) = waitpid(Some(viewer.pid()), WaitOptions::UNTRACED)
            .unwrap()
            .unwrap();
        assert!(status.stopped());
        let busy = &orca.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0];
        assert_eq!(busy, 0, "in round {round}");
        viewer.signal("CONT");
    }
}

#[test]
fn what_a_hook_started_ends_with_the_viewer() {
    for signal in ["INT", "TERM", "HUP"] {
        let orca = Fixture::new(Era::Runs);
        let task = orca.task(orca.run("Ship it"), "Deploy");
        let user = User::of(&orca);
        let hook = install_hanging(&user, "hook");
        let mut server = user.start("--port 0 --notify-command hook");
        server.url();
        orca.gate(task, "On a Friday?", &[]);
        hook.recv_timeout(PATIENCE).unwrap();
        server.signal(signal);
        assert_eq!(server.exit_code(), Some(0), "{signal}");
        hook.recv_timeout(PATIENCE).unwrap();
    }
}

#[test]
fn what_a_command_was_waiting_for_ends_with_it() {
    let orca = Fixture::new(Era::Runs);
    let user = User::of(&orca);
    let tailscale = install_hanging(&user, "tailscale");
    let mut viewer = user.start("--port 0 --tailscale");
    tailscale.recv_timeout(PATIENCE).unwrap();
    viewer.signal("TERM");
    assert_eq!(viewer.exit_code(), None);
    tailscale.recv_timeout(PATIENCE).unwrap();
}

#[test]
#[ignore = "needs git"]
fn a_check_is_told_to_end_with_the_viewer_and_is_not_recorded() {
    let tree = crate::support::repository();
    let orca = Fixture::new(Era::Runs);
    let start = Start::default().worktree("shop", tree.path().to_str().unwrap());
    orca.succeed(orca.worker_with(orca.run("Ship it"), "Build", start));
    let user = User::of(&orca);
    let script = "trap 'kill $!; echo told; exit 1' TERM; sleep 600 & echo started; wait";
    let mut command = user.command(["ledger", "check", "task_", "--actor=kim", "--"]);
    command.args(["sh", "-c", script]);
    command.env("PATH", std::env::var_os("PATH").unwrap());

    let mut check = Running::start(command);
    check.stdout.until("started");
    check.signal("TERM");
    check.stdout.until("told");
    assert_eq!(check.exit_code(), None);
    let entry = &user.json("ledger show task_")["entries"][0];
    assert_eq!(entry["events"], serde_json::json!([]));
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Ship it"), "Build");
    let user = User::of(&orca);
    let viewer = env!("CARGO_BIN_EXE_orca-viz");
    let mut nohup = Command::new("nohup");
    nohup
        .args([viewer, "log", "--follow", "--db"])
        .arg(orca.path());
    nohup.env("HOME", user.path("")).stdin(Stdio::null());
    let log = Running::start(nohup);
    log.stdout.until("dispatch");
    log.signal("HUP");
    orca.status(worker, "Still here", "");
    log.stdout.until("Still here");
}

#[test]
fn a_log_without_an_index_is_read_with_no_temporary_file() {
    let orca = Fixture::new(Era::Runs);
    orca.keep_wal();
    orca.task(orca.run("Only in the log"), "Build");
    fs::remove_file(orca.dir().join("orchestration.db-shm")).unwrap();
    let user = User::of(&orca);
    fs::remove_dir(user.path("tmp")).unwrap();
    let runs = user.run("runs").succeeded();
    assert_has(&runs.stdout, "Only in the log");
}

#[test]
fn a_hook_that_cannot_be_run_is_an_error_at_the_start() {
    let orca = Fixture::new(Era::Runs);
    let user = User::of(&orca);
    user.install("hook", "true");
    user.write("plain", "");
    for program in ["absent", "./absent", "./plain", "./tmp", "hook --flag"] {
        for command in ["--port=0", "top"] {
            let outcome = user.run_with(&[command, "--notify-command", program]);
            let expected = format!("--notify-command {program} was not found or is not executable");
            assert_eq!(outcome.failed(1, &expected).stdout, "");
        }
    }
}
