//! `config.toml`, and `orca-viz config`.

use orca_fixtures::scenarios;
use orca_fixtures::testing::assert_lacks;
use serde_json::Value;

use crate::support::{User, each};

const SAMPLE: &str = include_str!("../samples/config.toml");

#[test]
#[cfg(unix)]
fn flags_beat_variables_which_beat_the_file_and_secrets_stay_hidden() {
    let user = User::new();
    user.configure(SAMPLE);
    let variables = [
        ("ORCA_VIZ_IGNORE_RULE", "gate-pending"),
        ("ORCA_VIZ_THRESHOLD", "run-idle=1m"),
    ];
    let args = ["--threshold", "worker-silent=5m", "config", "--port", "9"];
    let outcome = user.run_in(&variables, &args).succeeded();
    insta::assert_snapshot!(outcome);
    let json = user.json("config").to_string();
    assert_lacks(&json, "sesame");
    assert_lacks(&json, "secret-topic");
}

#[test]
fn the_file_changes_what_commands_do_unless_a_flag_says_otherwise() {
    let (orca, user) = (scenarios::stuck(), User::new());
    let path = orca.path().display();
    user.configure(format!(
        "db = '{path}'\nignore-rule = 'gate-pending'\nall = true"
    ));
    let has_gates = |line| each(&user.json(line)["findings"], "kind").contains(&"gate-pending");
    assert!(!has_gates("attention"));
    assert!(has_gates("attention --ignore-rule run-idle"));
    // `all` is `top`'s flag, and not `export`'s.
    let exports = &user.json("export latest")["exports"];
    assert_eq!(exports.as_array().unwrap().len(), 1);

    user.write("other.toml", format!("db = '{path}'"));
    assert!(has_gates("attention --config other.toml"));
    assert_eq!(user.run("attention --config absent.toml").code, 1);
}

#[test]
fn the_demo_and_archives_ignore_its_sources_and_alerts() {
    let user = User::of(&scenarios::runs());
    user.configure("db = 'absent.db'\nnotify-command = 'absent'\nport = 0");
    assert_eq!(user.json("--demo runs")["source"]["demo"], true);
    user.run("--demo export latest --out run.json").succeeded();
    assert_lacks(&user.start("--archive run.json").url(), ":4269/");
}

#[test]
fn a_file_that_was_saved_on_windows_means_the_same() {
    let user = User::new();
    let read = |bytes: Vec<u8>| -> Value {
        user.configure(bytes);
        user.run("config --json").json()
    };
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = read(SAMPLE.into());
    assert_eq!(clean["models"][0]["context_window"], 400_000);
    assert_eq!(read(windows.into()), clean);
    assert_eq!(read(utf_16), clean);
}

#[test]
#[cfg(unix)]
fn a_mistake_is_named_with_its_line_and_the_nearest_right_name() {
    let user = User::new();
    let mistakes: [&[u8]; 20] = [
        b"prot = 1",
        b"ignore_rules = []",
        b"json = true",
        b"port = 70000",
        b"port = [1]",
        b"port = 1\nport = 2",
        b"no-open = 'yes'",
        b"ignore-rule = [\n  'run-idle',\n  'worker-silnet',\n]",
        b"threshold.worker-silent = 'soon'",
        b"host = '0.0.0.0'\ntailscale = true",
        b"token = ''",
        b"notify-url = 'ntfy.sh/secret'",
        b"notify-url = https://ntfy.sh/secret",
        b"db = \"C:\\Users\\kim\"",
        b"# caf\xe9",
        b"[model.opus]",
        b"[models.gpt-5.5]\ninput = 1",
        b"[models.opus]\ncontext_window = 1",
        b"[models.opus]\ninput = -1",
        b"[models.opus]\ncontext-window = '200k'",
    ];
    let mut transcript = String::new();
    for mistake in mistakes {
        user.configure([b"# Mine\n", mistake].concat());
        let outcome = user.run("--demo status");
        assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""));
        transcript += &format!("{}\n  {}", String::from_utf8_lossy(mistake), outcome.stderr);
    }
    insta::assert_snapshot!(transcript);
    user.run("completions bash").succeeded();
}
