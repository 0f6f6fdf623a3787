//! Starting the page. What it serves is tested in `orca-web`.

use std::net::TcpListener;

use orca_fixtures::scenarios;
#[cfg(unix)]
use orca_fixtures::testing::wait_until;
use serde_json::Value;

use crate::support::{Running, User};

pub(crate) fn get(url: &str, headers: &[(&str, &str)]) -> (u16, String) {
    let config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None);
    let mut request = config.build().new_agent().get(url);
    for &(name, value) in headers {
        request = request.header(name, value);
    }
    let mut response = request.call().unwrap();
    (
        response.status().as_u16(),
        response.body_mut().read_to_string().unwrap(),
    )
}

#[test]
fn it_prints_the_path_and_serves_the_documents_that_the_commands_print() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let server = user.start("--port 0");
    let database = server.stdout.until("Database");
    assert!(database.ends_with("orchestration.db"));
    let url = server.url();
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");

    let run = orca.run_id("Ship the payments service");
    for (route, command) in [
        ("api/runs".to_owned(), "runs".to_owned()),
        ("api/attention".to_owned(), "attention".to_owned()),
        (format!("api/runs/{run}"), format!("show {run}")),
    ] {
        let served = user.without_paths(&get(&format!("{url}{route}"), &[]).1);
        let served: Value = serde_json::from_str(&served).unwrap();
        assert_eq!(served, user.json(&command), "{route}");
    }
}

#[test]
fn the_token_and_the_allowed_hosts_reach_the_server() {
    let orca = scenarios::runs();
    let mut command =
        User::of(&orca).command(["--port", "0", "--json", "--allow-host", "proxy.test"]);
    command
        .env("ORCA_VIZ_TOKEN", "sesame")
        .current_dir(orca.dir());
    let server = Running::start(command);
    let started: Value = serde_json::from_str(&server.stdout.until("url")).unwrap();
    let url = started["url"].as_str().unwrap();
    let url = url.strip_suffix("?token=sesame").unwrap();

    let is_answered = |headers: &[(&str, &str)]| get(&format!("{url}api/runs"), headers).0 == 200;
    let bearer = ("Authorization", "Bearer sesame");
    assert!(!is_answered(&[]));
    assert!(is_answered(&[bearer]));
    assert!(is_answered(&[bearer, ("Host", "proxy.test")]));
    assert!(!is_answered(&[bearer, ("Host", "other.test")]));
}

#[test]
fn an_archive_is_served_as_one() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    user.run("export latest --out run.json").succeeded();
    let server = user.start("--port 0 --archive run.json");
    assert!(server.stdout.until("Archive").ends_with("run.json"));
    let (_, runs) = get(&format!("{}api/runs", server.url()), &[]);
    assert_eq!(
        serde_json::from_str::<Value>(&runs).unwrap()["source"]["liveness"],
        "archived"
    );
}

#[test]
fn a_taken_port_is_an_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let outcome = User::of(&scenarios::runs()).run(&format!("--port {port}"));
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""));
    insta::assert_snapshot!(
        outcome.stderr.replace(&port.to_string(), "N"),
        @"error: port N is already in use on 127.0.0.1; if that is another orca-viz, use its page, or else choose a port with --port"
    );
}

#[test]
#[cfg(unix)]
fn without_a_tailnet_address_nothing_is_served() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let mut transcript = user.transcript(&["--port 0 --tailscale"]);
    for script in ["echo 'Tailscale is stopped.' >&2; exit 1", "echo 127.0.0.1"] {
        user.install("tailscale", script);
        transcript += &user.transcript(&["--port 0 --tailscale"]);
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn the_demo_has_runs_at_once_and_leaves_nothing() {
    let user = User::new();
    let document = user.json("--demo runs");
    assert_eq!(document["source"]["demo"], true);
    assert!(document["runs"].as_array().unwrap().len() > 1);
    assert_eq!(user.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn the_demo_leaves_nothing_however_it_is_ended() {
    for (line, signal, code) in [
        ("--demo --port 0", "INT", Some(0)),
        ("--demo --port 0", "TERM", Some(0)),
        ("--demo --port 0", "HUP", None),
        ("--demo --port 0", "KILL", None),
        ("--demo log --follow", "TERM", None),
    ] {
        let user = User::new();
        let left = || user.path("tmp").read_dir().unwrap().count();
        let mut demo = user.start(line);
        if line.contains("--port") {
            assert_eq!(get(&demo.url(), &[]).0, 200);
        } else {
            demo.stdout.until("coordinator");
        }
        assert_eq!(left(), 1);
        demo.signal(signal);
        let ended_with = demo.exit_code();
        assert!(
            code.is_none() || ended_with == code,
            "{signal}: {ended_with:?}"
        );
        wait_until("its files to go", || left() == 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_browser_is_given_the_token_in_a_private_file_and_not_as_an_argument() {
    use orca_fixtures::testing::{assert_has, assert_lacks};
    let user = User::new();
    user.install(
        "xdg-open",
        r#"{ echo "$*"; stat -c %a "$1"; cat "$1"; } > draft; mv draft opened"#,
    );
    let variables = [("WAYLAND_DISPLAY", "none"), ("ORCA_VIZ_TOKEN", "sesame")];
    let _server = crate::top::Top::start_with(&user, "--port 0", &variables);
    wait_until("the browser", || user.path("opened").exists());
    let opened = user.read("opened");
    let [arguments, mode, page] = Vec::from_iter(opened.lines())[..] else {
        panic!("{opened}");
    };
    assert_lacks(arguments, "sesame");
    assert_has(page, "/?token=sesame");
    assert_eq!(mode, "600");
}
