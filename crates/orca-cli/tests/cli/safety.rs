//! The promises that hold for every command: Orca's files stay as they are, text stays text, and
//! no secret is shown.

use std::fs;

use orca_fixtures::testing::assert_lacks;
use orca_fixtures::{CAPABILITY_TOKEN, Era, SECRET, fingerprint, scenarios};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use serde_json::Value;

use crate::support::{Outcome, User, each, every_command};

const FORMATS: [&str; 4] = ["json", "html", "markdown", "mermaid"];

fn run(user: &User, args: &[String], extra: &[&str]) -> Outcome {
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    user.run_with(&[&args, extra].concat())
}

#[track_caller]
fn assert_harmless(text: &str, origin: &dyn std::fmt::Debug) {
    let obeyed = text
        .chars()
        .find(|letter| (letter.is_control() && !"\n\t".contains(*letter)) || *letter == '\u{202e}');
    assert_eq!(obeyed, None, "{origin:?}");
    let token = CAPABILITY_TOKEN.trim_start_matches("dcap_");
    // Markdown puts a backslash before an underscore, so look for a part that has none.
    for secret in [SECRET, &token[..12]] {
        assert!(!text.contains(secret), "{secret} in {origin:?}");
    }
}

#[test]
fn no_command_changes_orcas_directory() {
    for leaves_a_wal in [false, true] {
        let orca = orca_fixtures::Fixture::new(Era::Newest);
        if leaves_a_wal {
            orca.keep_wal();
        }
        let worker = orca.worker(orca.run("Ship it"), "Build");
        orca.gated(worker.task.run, "Deploy", "On a Friday?");
        orca.mark_running();
        assert_eq!(
            orca.dir().join("orchestration.db-wal").exists(),
            leaves_a_wal
        );
        let before = fingerprint(orca.dir());

        let user = User::of(&orca);
        for args in every_command(&user) {
            let outcome = run(&user, &args, &[]);
            assert!(matches!(outcome.code, 0 | 124), "{outcome}");
        }
        user.run("--list-dbs").succeeded();
        user.start("--port 0").url();
        user.start("log --follow").stdout.until("dispatch");
        for format in FORMATS {
            user.run(&format!("export --all --out kept --format {format}"))
                .succeeded();
            for own in [
                "orchestration.db",
                "orchestration.db-wal",
                "orca-runtime.json",
            ] {
                let own = orca.dir().join(own);
                let own = own.to_str().unwrap();
                let outcome =
                    user.run_with(&["export", "latest", "--format", format, "--out", own]);
                assert_eq!(outcome.code, 1, "{outcome}");
            }
        }
        assert_eq!(fingerprint(orca.dir()), before);
    }
}

fn commands_print_hostile_text_as_text(era: Era) {
    let orca = scenarios::hostile_in(era);
    let user = User::of(&orca);
    let mut shown = 0;
    let mut commands = every_command(&user);
    commands.extend(
        [["show", "nope"], ["task", "task_"], ["tasks", "--csv"]]
            .map(|args| args.map(String::from).into()),
    );
    for args in commands {
        // Colour is forced, because without it escapes are also stripped on the way to a pipe.
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        let outcome = user.run_in(&[("CLICOLOR_FORCE", "1")], &args);
        assert!(matches!(outcome.code, 0 | 1), "{args:?}");
        let text = outcome.stdout + &outcome.stderr;
        assert_harmless(&without_colours(&text), &args);
        shown += usize::from(text.contains("<script>window.pwned"));
    }
    assert!(shown > 20, "only {shown} commands showed the text at all");
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let codes = |letter: char| letter.is_ascii_digit() || letter == ';';
        match part.trim_start_matches(codes).strip_prefix('m') {
            Some(rest) => plain += rest,
            None => plain += &format!("\x1b[{part}"),
        }
    }
    plain
}

#[test]
fn commands_print_hostile_text_as_text_in_the_newest_schema() {
    commands_print_hostile_text_as_text(Era::Newest);
}

#[test]
fn commands_print_hostile_text_as_text_in_the_old_schema() {
    commands_print_hostile_text_as_text(Era::OldWithPanes);
}

#[test]
fn json_keeps_hostile_text_whole_but_spells_it_out() {
    let orca = scenarios::hostile();
    let user = User::of(&orca);
    let mut kept_whole = false;
    for args in every_command(&user).iter().filter(|args| args[0] != "task") {
        let printed = run(&user, args, &["--json"]).succeeded().stdout;
        assert_harmless(&printed, args);
        serde_json::from_str::<Value>(&printed).unwrap();
        kept_whole |= printed.contains(r"\u009b31m\u202e");
    }
    assert!(kept_whole);
}

#[test]
fn a_secret_cannot_be_found_by_searching_for_it() {
    let orca = scenarios::hostile();
    let user = User::of(&orca);
    assert_ne!(user.json("search pwned")["total"], 0);
    for text in [CAPABILITY_TOKEN, &CAPABILITY_TOKEN[10..24], SECRET] {
        assert_eq!(user.json(&format!("search {text}"))["total"], 0, "{text}");
    }
}

#[test]
fn no_spreadsheet_cell_is_a_formula() {
    let orca = scenarios::hostile();
    orca.sql("UPDATE tasks SET task_title = '=1+1' || task_title");
    let text = User::of(&orca).output("tasks --csv");
    let records: Vec<_> = csv::Reader::from_reader(text.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(orca.value("SELECT count(*) FROM tasks"), records.len());
    for cell in records.iter().flatten() {
        assert!(
            !cell.trim_start().starts_with(['=', '+', '-', '@']),
            "{cell}"
        );
    }
}

#[test]
fn exports_hold_no_secret_no_path_and_no_live_markup() {
    let orca = scenarios::hostile();
    let user = User::of(&orca);
    let credentials = orca.query(
        "SELECT assignee_pane_key FROM dispatch_contexts WHERE assignee_pane_key NOT NULL
         UNION SELECT assignee_handle FROM dispatch_contexts WHERE assignee_handle LIKE 'structworker%'",
    );
    assert!(credentials.len() > 10);
    for format in FORMATS {
        let saved = user.json(&format!("export --all --out kept --format {format}"));
        let [runs, paths] = ["run_id", "path"].map(|key| each(&saved["exports"], key));
        for (run, path) in runs.into_iter().zip(paths) {
            let is_plain =
                |letter: char| letter.is_ascii_alphanumeric() || "-_./\\".contains(letter);
            assert!(path.chars().all(is_plain), "{path}");
            let text = fs::read_to_string(user.path(path)).unwrap();
            let mut private = credentials.iter().map(|row| row[0].as_str().unwrap());
            assert_eq!(private.find(|secret| text.contains(secret)), None, "{path}");
            assert!(!text.contains(orca.dir().to_str().unwrap()), "{path}");
            assert_lacks(&text, SECRET);
            assert_lacks(&text, &CAPABILITY_TOKEN[5..17]);
            match format {
                "markdown" => assert_only_our_markup(&text),
                "mermaid" => assert_only_our_syntax(&text),
                "html" => assert!(!text.contains("window.pwned=1</script>"), "{path}"),
                _ => {}
            }
            let printed = user.run_with(&["export", run, "--format", format, "--out", "-"]);
            assert_harmless(&printed.succeeded().stdout, &path);
        }
    }
}

fn assert_only_our_markup(markdown: &str) {
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                assert_eq!(kind, CodeBlockKind::Fenced("mermaid".into()))
            }
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::HtmlBlock)
            | Event::InlineHtml(_)
            | Event::InlineMath(_) => panic!("{event:?} in {markdown}"),
            _ => {}
        }
    }
}

fn assert_only_our_syntax(mermaid: &str) {
    for line in mermaid.lines() {
        let label = line
            .split_once("[\"")
            .map_or("", |(_, rest)| rest.strip_suffix("\"]").unwrap());
        let text = label.replacen("<br>", "", 1);
        assert!(!text.contains(['"', '<', '`', '%', '[', '$']), "{line}");
        assert_lacks(&line.replace(label, ""), "pwned");
    }
}
