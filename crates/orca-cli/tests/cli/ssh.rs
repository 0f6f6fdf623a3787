//! `--remote` through a real OpenSSH server on loopback, with keys and a home of its own.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use orca_fixtures::testing::{assert_lacks, eventually, free_port, wait_until};
use orca_fixtures::{Fixture, scenarios};
use serde_json::Value;

use crate::serving::get;
use crate::support::{Running, User, each, gated, signal};

/// A viewer who has no Orca, and the machine `vps` that has one.
struct TwoMachines {
    viewer: User,
    far: User,
    _sshd: Running,
}

impl TwoMachines {
    fn new(orca: &Fixture) -> Self {
        let (viewer, far) = (User::new(), User::new());
        for key in [
            viewer.path("key"),
            viewer.path("other-key"),
            far.path("host-key"),
        ] {
            let mut keygen = Command::new("ssh-keygen");
            keygen
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(key);
            assert!(keygen.status().unwrap().success());
        }
        let (here, there) = (viewer.path(""), far.path(""));
        let (here, there, database) = (here.display(), there.display(), orca.path().display());
        let port = free_port();

        let host_key = far.read("host-key.pub");
        viewer.write("known", format!("[127.0.0.1]:{port} {host_key}"));
        let client = format!(
            "Host stranger\nUserKnownHostsFile /dev/null\n\
             Host locked\nIdentityFile {here}other-key\n\
             Host !locked *\nIdentityFile {here}key\n\
             Host *\nHostName 127.0.0.1\nPort {port}\nUserKnownHostsFile {here}known\n\
             GlobalKnownHostsFile /dev/null\nIdentitiesOnly yes\nIdentityAgent none\n"
        );
        viewer.write("ssh-config", client);
        viewer.install(
            "ssh",
            &format!(
                "[ -e {here}offline ] && exit 255\n\
                 echo $$ > {here}pid; exec ssh -F {here}ssh-config \"$@\""
            ),
        );
        let program = env!("CARGO_BIN_EXE_orca-viz");
        far.install(
            "orca-viz",
            &format!("echo $$ > {there}pid; exec '{program}' \"$@\""),
        );

        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {there}host-key\nPidFile none\n\
             AuthorizedKeysFile {here}key.pub\nStrictModes no\nPermitUserRC no\n\
             PasswordAuthentication no\nKbdInteractiveAuthentication no\n\
             SetEnv HOME={there} PATH={there}tmp ORCA_VIZ_HOME={there}viz ORCA_VIZ_DB={database}\n"
        );
        far.write("sshd-config", server);
        // Only root needs this directory, and only root can make it.
        let _ = fs::create_dir("/run/sshd");
        let mut sshd = Command::new("/usr/sbin/sshd");
        sshd.args(["-D", "-e", "-f"]).arg(far.path("sshd-config"));
        let sshd = Running::start(sshd);
        sshd.stderr.until("Server listening");
        TcpStream::connect(("127.0.0.1", port)).unwrap();
        Self {
            viewer,
            far,
            _sshd: sshd,
        }
    }
}

/// The process that this user started last: `ssh` here, and orca-viz there.
fn pid(user: &User) -> String {
    eventually(|| user.read("pid").strip_suffix('\n').map(str::to_owned))
}

fn wait_for_end(pid: &str) {
    let state = || fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
    let has_ended = || state().ok().is_none_or(|state| state.contains(") Z "));
    wait_until("the process to end", has_ended);
}

#[test]
#[ignore = "needs sshd"]
fn a_remote_run_reads_as_it_does_on_its_own_machine() {
    for orca in [scenarios::newest(), scenarios::runs()] {
        let (machines, there) = (TwoMachines::new(&orca), User::of(&orca));
        let run = each(&there.json("runs")["runs"], "id")[0].to_owned();
        for (line, list, key) in [
            ("runs".to_owned(), "runs", "label"),
            ("tasks".to_owned(), "tasks", "status"),
            ("attention".to_owned(), "findings", "summary"),
            ("search the".to_owned(), "hits", "matched"),
            (format!("log {run}"), "turns", "text"),
        ] {
            let remote = machines.viewer.json(&format!("{line} --remote vps"));
            assert_eq!(
                each(&remote[list], key),
                each(&there.json(&line)[list], key),
                "{line}"
            );
            assert!(!each(&remote[list], key).is_empty(), "{line}");
        }
        wait_for_end(&pid(&machines.viewer));
    }
}

#[test]
#[ignore = "needs sshd"]
fn after_a_kill_on_either_side_it_is_stale_and_a_finding_and_then_catches_up() {
    let (orca, run) = gated("On the server");
    let machines = TwoMachines::new(&orca);
    let viewer = &machines.viewer;
    viewer.install(
        "hook",
        &format!("cat >> {}", viewer.path("alerts").display()),
    );
    let server = viewer.start("--port 0 --remote vps --notify-command hook");
    let url = server.url();
    let read = |route: &str| {
        serde_json::from_str::<Value>(&get(&format!("{url}api/{route}"), &[]).1).unwrap()
    };
    let wait_for_run = |stale: bool, tasks: usize| {
        eventually(|| {
            let run = read("runs")["runs"][0].clone();
            (run["stale"] == stale && run["task_count"] == tasks).then_some(())
        });
    };
    wait_for_run(false, 1);

    for (tasks, side) in [(1, &machines.far), (2, viewer)] {
        viewer.write("offline", "");
        signal(&pid(side), "KILL");
        wait_for_run(true, tasks);
        assert!(each(&read("attention")["findings"], "kind").contains(&"machine-unreachable"));
        assert_eq!(
            read(&format!("runs/vps:{}", run.id))["tasks"][0]["title"],
            "Deploy"
        );

        orca.task(run, "Written meanwhile");
        fs::remove_file(viewer.path("offline")).unwrap();
        wait_for_run(false, tasks + 1);
        assert_eq!(
            each(&read("attention")["findings"], "kind"),
            ["gate-pending"]
        );
    }

    orca.gated(run, "Announce", "Afterwards?");
    wait_until("the alert", || {
        viewer.read("alerts").contains("Afterwards?")
    });
    // That one was there at the start.
    assert_lacks(&viewer.read("alerts"), "On a Friday?");
}

#[test]
#[ignore = "needs sshd"]
fn nothing_outlives_the_viewer_however_it_ends() {
    let (orca, _) = gated("On the server");
    let machines = TwoMachines::new(&orca);
    for signal in ["INT", "TERM", "KILL"] {
        let log = machines.viewer.start("log --follow --remote vps");
        log.stdout.until("Friday");
        log.signal(signal);
        wait_for_end(&pid(&machines.viewer));
        wait_for_end(&pid(&machines.far));
    }
}

#[test]
#[ignore = "needs sshd"]
fn each_failure_to_connect_has_its_next_step() {
    let (orca, _) = gated("On the server");
    let TwoMachines { viewer, far, _sshd } = TwoMachines::new(&orca);
    far.install(
        "older",
        "echo \"error: unrecognized subcommand '$1'\" >&2; exit 2",
    );
    far.install("newer", "echo 'orca-viz-remote 2,3 9.0.0'; exec cat");
    let outage = |target, command| {
        let flags = ["--remote", target, "--remote-command", command];
        let outcome = viewer.run_with(&[&["runs", "--json"], &flags[..]].concat());
        let outage = &outcome.json()["source"]["outage"];
        let reason = outage["reason"].as_str().unwrap_or("It works.");
        // What is in brackets is in the words of this system's ssh or shell.
        let reason = reason.split(" (").next().unwrap();
        let next_step = outage["next_step"].as_str().unwrap_or("");
        format!("{target}, {command}: {reason} | {next_step}\n")
    };
    let transcript = [
        outage("stranger", "orca-viz"),
        outage("locked", "orca-viz"),
        outage("vps", "absent"),
        outage("vps", "older"),
        outage("vps", "newer"),
        outage("vps", "orca-viz --db absent.db"),
        outage(
            "vps",
            "echo Welcome; echo Mail >&2; printf 'no end'; orca-viz",
        ),
    ];
    insta::assert_snapshot!(transcript.concat());

    // The far side serves its own database, whatever else its settings name.
    far.configure("remote = 'absent'\nhistory = 'absent'\nnotify-command = 'absent'");
    assert_eq!(
        each(&viewer.json("runs --remote vps")["runs"], "label"),
        ["On the server"]
    );
}
