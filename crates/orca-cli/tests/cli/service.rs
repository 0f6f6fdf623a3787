//! Leaving the page running: the service's definition, and a token that lasts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
#[cfg(target_os = "linux")]
use std::process::Command;

use orca_fixtures::scenarios;
use orca_fixtures::testing::{KillOnDrop, assert_has, assert_lacks, mode, wait_until};

use crate::serving::get;
use crate::support::User;

const AWKWARD: &str = "my \"orca\" 100% $HOME & <co>.db";

#[test]
fn the_flags_are_kept_but_no_secret_is() {
    let user = User::new();
    let service = |format| {
        let args = [
            "service", "--format", format, "--port", "8080", "--db", AWKWARD,
        ];
        user.run_in(&[("ORCA_VIZ_TOKEN", "sesame")], &args)
            .to_string()
    };
    let transcript = ["systemd", "launchd", "task-scheduler"]
        .map(service)
        .concat()
        + &user.transcript(&["service --token t", "service --demo"]);
    insta::assert_snapshot!(transcript.replace(env!("CARGO_BIN_EXE_orca-viz"), "/bin/orca-viz"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs systemd-analyze"]
fn systemd_accepts_the_unit() {
    let user = User::new();
    let unit = user.command(["service", "--db", AWKWARD]).output().unwrap();
    user.write("orca-viz.service", unit.stdout);
    let mut verify = Command::new("systemd-analyze");
    verify
        .args(["--user", "verify"])
        .arg(user.path("orca-viz.service"));
    let verdict = verify
        .env("XDG_RUNTIME_DIR", user.path("tmp"))
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&verdict.stderr);
    assert!(
        verdict.status.success() && !complaints.contains("orca-viz"),
        "{complaints}"
    );
}

#[test]
fn a_generated_token_lasts_until_its_file_is_deleted() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let token = |flags| {
        let url = user.start(&format!("--port 0 {flags}")).url();
        url.split_once("?token=").map(|(_, token)| token.to_owned())
    };
    let file = user.path("viz/token");
    assert!(token("--allow-host proxy.test --demo").is_some() && !file.exists());

    let first = token("--allow-host proxy.test");
    assert_eq!(first.as_ref().unwrap().len(), 48);
    assert_eq!(mode(&file), 0o600);
    assert_eq!(token("--allow-host proxy.test"), first);
    assert_eq!(
        token("--allow-host proxy.test --token mine").unwrap(),
        "mine"
    );

    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    assert_ne!(token("--allow-host proxy.test"), first);
    fs::remove_file(&file).unwrap();
    assert_ne!(token("--allow-host proxy.test"), first);
}

#[test]
fn every_format_keeps_the_variables_that_alerts_and_orca_depend_on() {
    let variables = [
        ("HTTPS_PROXY", "http://proxy.test:3128"),
        ("no_proxy", "inside.test"),
        ("ORCA_USER_DATA", "/srv/orca"),
        ("ORCA_CLI_COMMAND", "/opt/orca-cli"),
        ("CODEX_HOME", "/srv/codex"),
    ];
    let user = User::new();
    for format in ["systemd", "launchd", "task-scheduler"] {
        let all = [&variables[..], &[("ANTHROPIC_API_KEY", "sesame")]].concat();
        let text = user
            .run_in(&all, &["service", "--format", format])
            .succeeded()
            .stdout;
        for (name, value) in variables {
            let is_set = |line: &str| {
                line.split_once(name)
                    .is_some_and(|(_, rest)| rest.contains(value))
            };
            assert!(text.lines().any(is_set), "{name} in {text}");
        }
        assert_lacks(&text, "sesame");
    }
    let outcome = user.run_in(&[("HTTPS_PROXY", "http://kim:pw@proxy.test")], &["service"]);
    assert_has(&outcome.stderr, "holds a login");
}

#[test]
fn url_prints_the_address_of_the_running_server_whose_log_holds_no_token() {
    let user = User::new();
    let log = fs::File::create(user.path("log")).unwrap();
    let mut command = user.command(["--port=0", "--token=sesame-sesame"]);
    command.stdout(log.try_clone().unwrap()).stderr(log);
    let _server = KillOnDrop(command.spawn().unwrap());
    wait_until("the server", || user.read("log").contains("orca-viz url"));
    assert_lacks(&user.read("log"), "sesame");

    let printed = user.output("url");
    let url = printed.strip_suffix("/?token=sesame-sesame\n").unwrap();
    // The usual port could be someone else's server, which must not be asked.
    assert!(!url.ends_with(":4269"), "{url}");
    let bearer = ("Authorization", "Bearer sesame-sesame");
    assert_eq!(get(&format!("{url}/api/runs"), &[bearer]).0, 200);
    assert_has(&user.output("url --json"), printed.trim());
    assert_eq!(mode(&user.path("viz/url")), 0o600);
}

#[test]
fn url_follows_the_settings_when_no_server_runs() {
    let user = User::new();
    user.configure("port = 8123");
    let url = user.output("url");
    let token = user.read("viz/token");
    assert!(!token.is_empty());
    assert_eq!(url, format!("http://127.0.0.1:8123/?token={token}"));

    // The Mac's app answers as a command only with this variable.
    user.install(
        "tailscale",
        r#"[ "$TAILSCALE_BE_CLI" = 1 ] && echo 100.64.0.7"#,
    );
    let url = user.output("url --tailscale");
    assert_eq!(url, format!("http://100.64.0.7:8123/?token={token}"));
}
