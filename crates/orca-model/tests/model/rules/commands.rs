use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture, Run, Start, scenarios};
use orca_model::{Options, Platform, Risk, Source};

use super::{
    QUESTION, arguments, assert_says, check, command_lines, findings, findings_with, fixes, wait,
    worker,
};
use crate::support;
use crate::support::new_run;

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
    let replies = finding.commands.iter().filter(|command| command.chooses);
    let (offered, open): (Vec<_>, Vec<_>) =
        replies.partition(|command| command.placeholders.is_empty());
    assert_eq!(offered.len(), HOSTILE.len());
    assert_eq!(open[0].fill(&[" "]), None);
    let typed = HOSTILE.map(|answer| open[0].fill(&[answer]).unwrap());
    let lines = offered.iter().map(|command| &command.line).chain(&typed);
    for (line, option) in lines.zip(HOSTILE.into_iter().cycle()) {
        let script = line.replacen("orca-ide", r"printf '%s\n'", 1);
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
        assert_eq!(arguments[4..arguments.len() - 4], body);
    }
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 0);
}

#[test]
fn a_command_is_one_line_with_nothing_that_a_terminal_obeys() {
    let found = findings(Era::Runs, |orca, run| {
        let option = "one\nreboot\r\u{1b}[201~\ttwo";
        orca.gate(orca.task(run, "Deploy"), "Go?", &[option]);
    });
    let line = &found[0].commands[1].line;
    assert_has(line, "--resolution 'one reboot two' --from");
}

#[test]
fn each_platform_gets_its_own_program_and_quoting() {
    let check = |platform, program: &str, body| {
        let ask = |orca: &Fixture, run| _ = orca.ask(worker(orca, run), "Whose?", &["it's"]);
        let found = findings_with(Era::Runs, |options| options.platform(platform), ask);
        let line = &found[0].commands[1].line;
        assert_eq!(line.split_once(" orchestration reply").unwrap().0, program);
        assert_has(line, body);
    };
    check(Platform::Linux, "orca-ide", r#"--body "it's""#);
    check(Platform::MacOs, "orca", r#"--body "it's""#);
    check(Platform::Windows, "orca", "--body 'it''s'");
}

#[test]
fn before_runs_no_command_names_one() {
    let runs = support::open(&scenarios::old()).all_runs().unwrap();
    let commands = command_lines(runs.iter().flat_map(|run| &run.findings));
    assert!(!commands.is_empty());
    assert_lacks(&commands, "--run");
    assert_lacks(&commands, " worker-");
}

#[test]
fn every_finding_reads_well() {
    let snapshot = support::open(&scenarios::stuck()).snapshot();
    let mut text = Vec::new();
    for run in &snapshot.recent {
        let [finding] = &run.findings[..] else {
            continue;
        };
        let (severity, kind) = (finding.severity.label(), finding.kind);
        text.push(format!("\n{severity} {kind}: {}", finding.summary));
        text.extend(finding.details.iter().map(|detail| format!("  {detail}")));
        for row in &finding.evidence {
            text.push(format!("  [{}] {}", row.table, row.text));
        }
        for command in &finding.commands {
            let (purpose, risk) = (command.purpose.label(), command.risk);
            text.push(format!("  {purpose} ({risk:?}): {}", command.note));
            text.extend(command.warning.iter().map(|words| format!("    ! {words}")));
            text.push(format!("    {}", command.line));
        }
    }
    insta::assert_snapshot!(text.join("\n"));
}

#[test]
fn a_terminal_that_a_finished_worker_left_open_is_counted_and_not_raised() {
    let (orca, run) = new_run(Era::Newest);
    let [left, released, retained] = [(); 3].map(|()| worker(&orca, run));
    for worker in [left, released, retained] {
        orca.succeed(worker);
    }
    orca.release(released, "bye");
    orca.retain(retained);
    let written_off = orca.begin_start(orca.task(run, "Slow"), Start::default());
    orca.finish_start(written_off);
    orca.fail_start(written_off, "dispatch_input", "agent_prompt_stalled");
    orca.succeed(worker(&orca, run));
    orca.sql("UPDATE worker_terminal_resources SET auto_release_at = created_at WHERE rowid = 5");
    let run = &support::detail(&orca, run).run;
    let lines = run.leftover_terminals.iter().map(|command| &*command.line);
    let release = format!(
        "orca-ide orchestration worker-release --dispatch {}",
        left.id
    );
    assert_eq!(Vec::from_iter(lines), [release]);
    assert_eq!(run.findings, []);
}

fn gate(orca: &Fixture, run: Run) {
    orca.gate(orca.task(run, "Deploy"), "Now?", &["yes"]);
}

#[test]
fn every_command_names_its_sender_and_only_a_harmless_one_is_quick() {
    let snapshot = support::open(&scenarios::stuck()).snapshot();
    for finding in snapshot.findings() {
        for command in &finding.commands {
            let words = arguments(command);
            let has = |flag: &str| words.iter().any(|word| word == flag);
            match (words[0].as_str(), words[1].as_str()) {
                (_, "check") => assert!(has("--terminal") && has("--ack") && has("--peek")),
                ("orchestration", "reply" | "send" | "gate-resolve" | "task-update")
                | (_, "worker-start" | "run-use") => assert!(has("--from"), "{command:?}"),
                _ => {}
            }
            let is_destructive = has("completed")
                || ["run-use", "worker-abandon", "worker-stop"].contains(&words[1].as_str());
            assert!(
                !is_destructive || command.risk == Risk::Destructive,
                "{command:?}"
            );
            assert!(command.risk != Risk::Destructive || command.warning.is_some());
        }
        let quick = finding.quick_command().unwrap();
        assert!(quick.risk != Risk::Destructive && !quick.chooses && !quick.line.contains("'<"));
    }
}

#[test]
fn a_chat_coordinator_is_named_by_its_variable_too() {
    let story = |orca: &Fixture, run| gate(orca, orca.bind(run, orca.chat()));
    let line = &findings(Era::Newest, story)[0].commands[1].line;
    let variable = line.split(' ').next().unwrap();
    let session = variable.strip_prefix("ORCA_AGENT_SESSION_ID=").unwrap();
    assert!(
        line.ends_with(&format!("--from orca_session_id:{session}")),
        "{line}"
    );

    let on_windows = |options: Options| options.platform(Platform::Windows);
    let line = &findings_with(Era::Newest, on_windows, story)[0].commands[1].line;
    assert!(line.starts_with(&format!(
        "$env:ORCA_AGENT_SESSION_ID='{session}'; orca orch"
    )));
    assert!(
        line.ends_with("; $env:ORCA_AGENT_SESSION_ID=$null"),
        "{line}"
    );
}

#[cfg(unix)]
#[test]
fn a_command_reaches_the_orca_that_owns_the_database() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path().canonicalize().unwrap();
    let program = |directory, environment| {
        std::fs::create_dir_all(home.join(directory)).unwrap();
        let orca = Fixture::create_in(&home.join(directory), Era::Runs, chrono::Utc::now());
        gate(&orca, orca.run("Ship it"));
        let options = support::options(&orca).environment(environment);
        let snapshot = Source::open_with(orca.path(), options).unwrap().snapshot();
        let line = snapshot.findings()[0].commands[0]
            .line
            .replace(home.to_str().unwrap(), "~");
        line.split_once(" orchestration").unwrap().0.to_owned()
    };
    let plain = || support::environment(&home);
    assert_eq!(program(".config/orca", plain()), "orca-ide");
    assert_eq!(
        program(".config/orca-dev", plain()),
        "ORCA_USER_DATA_PATH=~/.config/orca-dev orca-dev"
    );
    assert_eq!(
        program("my data", plain().with_variable("ORCA_CLI_COMMAND", "mine")),
        "ORCA_USER_DATA_PATH='~/my data' mine"
    );
}

#[test]
fn where_the_coordinator_is_gone_the_first_step_binds_a_new_one() {
    let unbind: fn(&Fixture, Run) = Fixture::unbind;
    let reboot = |orca: &Fixture, _| {
        orca.abandon(worker(orca, orca.run("Another run")));
        orca.sql("UPDATE worker_dispatches SET stage = 'terminal_missing'");
    };
    for lose_coordinator in [unbind, reboot] {
        let found = findings(Era::Runs, |orca, run| {
            gate(orca, run);
            orca.pass_minutes(1);
            lose_coordinator(orca, run);
        });
        let gate = found.last().unwrap();
        assert_eq!(fixes(gate), ["run-use", "gate-resolve", "gate-resolve"]);
        assert_says(gate, "--resolution yes --from '<new-terminal>'");
    }
}

#[test]
fn mail_for_a_worker_comes_with_a_nudge() {
    let found = check(Era::Runs, &["blocked escalation-open"], |orca, run| {
        orca.escalate(worker(orca, run), "Blocked", "");
        wait(orca, run, 3);
    });
    assert_eq!(fixes(&found[0]), ["send", "terminal send"]);
    let found = check(Era::Runs, &["suspect worker-silent"], |orca, run| {
        let question = orca.ask(worker(orca, run), "Which?", &[]);
        wait(orca, run, 15);
        orca.reply(question, "That one");
        wait(orca, run, 11);
    });
    assert_says(&found[0], "never told of the answer");
    assert_says(&found[0], "--resume msg_");
}

#[test]
fn nothing_is_typed_at_a_prompt_which_can_be_refused_instead() {
    let found = check(Era::Newest, QUESTION, |orca, run| {
        let worker = worker(orca, run);
        orca.ask(worker, "Which?", &[]);
        orca.ask_permission(worker, "rm -r build");
        wait(orca, run, 3);
    });
    assert_eq!(fixes(&found[0]), ["reply", "terminal switch", "deny"]);
}

#[test]
fn the_list_of_waiting_tasks_is_bounded_and_the_count_is_not() {
    let found = findings(Era::Runs, |orca, run| {
        let gated: Vec<_> = (0..30)
            .map(|_| orca.gated(run, "Gated", "Go?").task)
            .collect();
        let join = orca.task_after(run, "Join", &gated);
        (0..1100).for_each(|_| _ = orca.task_after(run, "Later", &[join]));
    });
    assert!(found.iter().all(|finding| finding.waiting_count == 1101));
    assert_eq!(
        [&found[0], &found[29]].map(|finding| finding.waiting.len()),
        [1000, 10]
    );
}
