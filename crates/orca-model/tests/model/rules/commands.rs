use orca_fixtures::{Era, Fixture, Run};
use orca_model::Platform;

use super::{findings, findings_with, worker};
use crate::scene;

const HOSTILE: [&str; 4] = [
    "it's \"done\"; rm -rf ~ #",
    "$(touch pwned) `id` $HOME !! \\",
    "--run=other",
    "* ? ~ {a,b} > x | y & z",
];

fn hostile_question(orca: &Fixture, run: Run) {
    orca.ask(worker(orca, run), "'; reboot; '", &HOSTILE);
}

/// A real shell does the splitting.
#[cfg(unix)]
#[test]
fn a_hostile_option_stays_one_argument() {
    let directory = tempfile::tempdir().unwrap();
    let finding = &findings(Era::Runs, hostile_question)[0];
    assert_eq!(finding.commands.len(), HOSTILE.len());
    for (command, option) in finding.commands.iter().zip(HOSTILE) {
        let script = command.line.replacen("orca-ide", r"printf '%s\n'", 1);
        let output = std::process::Command::new("sh")
            .args(["-c", &script])
            .current_dir(&directory)
            .output()
            .unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        let arguments: Vec<_> = output.lines().collect();
        let joined = format!("--body={option}");
        let body = if option.starts_with('-') {
            vec![joined.as_str()]
        } else {
            vec!["--body", option]
        };
        assert_eq!(arguments[4..arguments.len() - 2], body);
    }
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn a_command_is_one_line_with_nothing_that_a_terminal_obeys() {
    let found = findings(Era::Runs, |orca, run| {
        orca.gate(
            orca.task(run, "Deploy"),
            "Go?",
            &["one\nreboot\r\u{1b}[201~\ttwo"],
        );
    });
    assert!(
        found[0].commands[1]
            .line
            .ends_with("--resolution 'one reboot two'"),
        "{found:#?}"
    );
}

#[test]
fn each_platform_gets_its_own_program_and_quoting() {
    for (platform, start, body) in [
        (
            Platform::Linux,
            "orca-ide orchestration reply",
            r#"--body "it's""#,
        ),
        (
            Platform::MacOs,
            "orca orchestration reply",
            r#"--body "it's""#,
        ),
        (
            Platform::Windows,
            "orca orchestration reply",
            "--body 'it''s'",
        ),
    ] {
        let ask = |orca: &Fixture, run| _ = orca.ask(worker(orca, run), "Whose?", &["it's"]);
        let line = &findings_with(Era::Runs, |options| options.platform(platform), ask)[0].commands
            [0]
        .line;
        assert!(line.starts_with(start) && line.contains(body), "{line}");
    }
}

#[test]
fn before_runs_no_command_names_one() {
    let snapshot = scene::open(&orca_fixtures::scenarios::old())
        .all_runs()
        .unwrap();
    let commands: Vec<_> = snapshot
        .iter()
        .flat_map(|run| &run.findings)
        .flat_map(|it| &it.commands)
        .collect();
    assert!(!commands.is_empty());
    assert!(
        commands
            .iter()
            .all(|it| !it.line.contains("--run") && !it.line.contains(" worker-")),
        "{commands:#?}"
    );
}

#[test]
fn every_finding_reads_well() {
    let snapshot = scene::open(&orca_fixtures::scenarios::stuck()).snapshot();
    let mut text = Vec::new();
    for finding in snapshot
        .recent
        .iter()
        .filter(|run| run.findings.len() == 1)
        .flat_map(|run| &run.findings)
    {
        text.push(format!(
            "\n{} {}: {}",
            finding.severity.label(),
            finding.kind,
            finding.summary
        ));
        text.extend(finding.details.iter().map(|detail| format!("  {detail}")));
        text.extend(
            finding
                .evidence
                .iter()
                .map(|row| format!("  [{}] {}", row.table, row.text)),
        );
        text.extend(
            finding
                .commands
                .iter()
                .map(|it| format!("  {}: {}\n    {}", it.purpose.label(), it.note, it.line)),
        );
    }
    insta::assert_snapshot!(text.join("\n"));
}

#[test]
fn a_terminal_that_a_finished_worker_left_open_is_counted_and_not_raised() {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Ship it");
    let [left, released, retained] = [(); 3].map(|()| worker(&orca, run));
    for worker in [left, released, retained] {
        orca.succeed(worker);
    }
    orca.release(released, "bye");
    orca.retain(retained);
    let run = &scene::detail(&orca, run).run;
    let lines: Vec<_> = run
        .leftover_terminals
        .iter()
        .map(|command| command.line.clone())
        .collect();
    assert_eq!(
        lines,
        [format!(
            "orca-ide orchestration worker-release --dispatch {}",
            left.id
        )]
    );
    assert_eq!(run.findings, []);
}
