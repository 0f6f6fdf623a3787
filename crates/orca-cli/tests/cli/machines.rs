//! Several sources, as the flags name them. A script stands in for `ssh`, and starts the far side
//! here.

use std::fs;

use orca_fixtures::testing::{assert_has, eventually};
use orca_fixtures::{Era, Fixture};

use crate::support::{User, each, gated};

/// Someone with a local Orca, for whom `vps` answers, `down` refuses and `asleep` hangs.
fn with_remotes(local: &Fixture, remote: &Fixture) -> User {
    let user = User::of(local);
    let (program, database) = (env!("CARGO_BIN_EXE_orca-viz"), remote.path().display());
    user.install(
        "ssh",
        &format!(
            r#"while [ "$1" != -- ]; do shift; done
case $2 in
  down) echo 'ssh: connect to host down port 22: Connection refused' >&2; exit 255 ;;
  asleep) exec sleep 600 ;;
esac
shift 2
PATH=$(dirname '{program}'):$PATH ORCA_VIZ_DB='{database}' exec sh -c "$*""#
        ),
    );
    user
}

#[test]
fn runs_with_one_id_stay_apart_and_show_their_machine() {
    let ((local, run), (remote, _)) = (gated("On the laptop"), gated("On the server"));
    let user = with_remotes(&local, &remote);
    user.configure("remote = 'vps'");
    let (show, attention) = (
        format!("show {}", run.id),
        format!("attention vps:{} --brief", run.id),
    );
    let transcript = user.transcript(&[
        "runs",
        "tasks",
        "status",
        "search Friday",
        "attention --machine vps",
        &attention,
        &show,
        "snooze vps:gate",
        "status --short",
        "runs --machine vsp",
    ]);
    insta::assert_snapshot!(transcript.replace(remote.dir().to_str().unwrap(), "$REMOTE"));
    let sources = &user.json("runs")["sources"];
    assert_eq!(sources[1]["machine"], "vps");
    assert_eq!(sources[1]["reachable"], true);
}

#[test]
fn a_path_that_exists_is_a_path_and_no_source_is_dropped_in_silence() {
    let (orca, _) = gated("Ship it");
    let user = User::new();
    orca.close();
    for name in ["a=b.db", "c.db"] {
        fs::copy(orca.path(), user.path(name)).unwrap();
    }
    let sources = user.json("runs --db a=b.db --db copy=c.db")["sources"].take();
    assert_eq!(each(&sources, "path"), ["~/a=b.db", "~/c.db"]);
    assert_eq!(sources[1]["machine"], "copy");
    let transcript = user.transcript(&[
        "--db a=b.db runs --db c.db",
        "runs --db x=c.db --db x=c.db",
        "runs --db x=absent.db",
        "runs --remote=-oProxyCommand",
        "runs --db c.db --history absent",
    ]);
    let errors = transcript.lines().filter(|line| line.contains("error"));
    insta::assert_snapshot!(Vec::from_iter(errors).join("\n"));
}

#[test]
fn a_machine_that_does_not_answer_is_never_an_all_clear() {
    let ((local, _), (remote, _)) = (gated("Here"), gated("There"));
    let user = with_remotes(&local, &remote);
    for (name, wait) in [("down", "10m"), ("asleep", "0.2")] {
        let flags = format!("--remote {name} --remote-wait {wait}");
        let findings = user.json(&format!("attention --machine {name} {flags}"))["findings"].take();
        assert_eq!(each(&findings, "kind"), ["machine-unreachable"]);
        user.run(&format!("export --all --out {name} {flags}"))
            .failed(1, "cannot be reached");
        assert_eq!(user.path(name).read_dir().unwrap().count(), 1);
    }
}

#[test]
fn an_export_of_every_source_is_history_once_orca_prunes_a_run() {
    let ((local, _), (remote, _)) = (gated("Here"), gated("There"));
    let run = local.run("Pruned");
    local.succeed(local.worker(run, "Build"));
    let user = with_remotes(&local, &remote);
    let exports = user.json("export --all --out kept --remote vps")["exports"].take();
    assert_eq!(each(&exports, "outcome"), ["written"; 3]);
    let exports = exports.as_array().unwrap();
    assert!(exports.iter().any(|export| export["machine"] == "vps"));
    local.batch(|| local.prune(run));
    insta::assert_snapshot!(user.transcript(&[
        "runs --remote vps --history kept",
        "status --short --remote vps --history kept",
        "search Pruned --history kept",
    ]));
}

#[test]
fn the_server_starts_before_orca_has_run_and_then_shows_its_database() {
    for (flags, directory) in [("", ".orca"), ("--db later --wait-for-db", "later")] {
        let user = User::new();
        let server = user.start(&format!("--port 0 {flags}"));
        let url = format!("{}api/runs", server.url());
        let runs = || crate::serving::get(&url, &[]).1;
        assert_has(&runs(), r#""runs":[]"#);
        fs::create_dir(user.path(directory)).unwrap();
        let orca = Fixture::create_in(&user.path(directory), Era::Runs, chrono::Utc::now());
        orca.task(orca.run("The first run"), "Begin");
        eventually(|| runs().contains("The first run").then_some(()));
    }
}
