//! Leaving the page running: the service's definition, and a token that lasts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
#[cfg(target_os = "linux")]
use std::process::Command;

use orca_fixtures::scenarios;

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
    let transcript = ["systemd", "launchd"].map(service).concat()
        + &user.transcript(&["service --token t", "service --demo"]);
    insta::assert_snapshot!(transcript.replace(env!("CARGO_BIN_EXE_orca-viz"), "/bin/orca-viz"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs systemd-analyze"]
fn systemd_accepts_the_unit() {
    let user = User::new();
    let unit = user.command(["service", "--db", AWKWARD]).output().unwrap();
    fs::write(user.path("orca-viz.service"), unit.stdout).unwrap();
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
    assert_eq!((token(""), file.exists()), (None, false));
    assert!(token("--host 0.0.0.0 --demo").is_some() && !file.exists());

    let first = token("--host 0.0.0.0");
    assert_eq!(first.as_ref().unwrap().len(), 48);
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(token("--host 0.0.0.0"), first);
    assert_eq!(token("--host 0.0.0.0 --token mine").unwrap(), "mine");

    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    assert_ne!(token("--host 0.0.0.0"), first);
    fs::remove_file(&file).unwrap();
    assert_ne!(token("--host 0.0.0.0"), first);
}
