//! Orca's hook status: the agents that only it knows, and what is said when something cannot be read.

use std::fs;

use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_model::present::{Scope, verdict};
use orca_model::setup::DiagnosticState;
use serde_json::{Value, json};

use super::usage::everything;
use super::{Hooks, Machine};
use crate::rules::fixes;

impl Machine {
    /// Reports an agent of a kind whose files are not read.
    pub(super) fn report_amp(&mut self, pane: &str, hook: Hook<'_>, mut changes: Value) {
        let (elsewhere, now) = (tempfile::tempdir().unwrap(), self.orca.now());
        let agent = Transcript::start(Program::Claude, elsewhere.path(), "/src/kiosk", pane, now);
        changes["payload"]["agentType"] = "amp".into();
        changes["payload"]["prompt"] = "Tidy the kiosk".into();
        changes["providerSession"]["transcriptPath"] = Value::Null;
        self.hooks.report_with(pane, &agent, hook, changes);
        self.orca.set_now(agent.now());
    }

    /// The notice that every screen has, in place of an all-clear.
    #[track_caller]
    fn blind_spot(&self) -> String {
        let snapshot = self.snapshot();
        let all_clear = verdict(&snapshot, &Scope::default(), &[], None);
        assert_ne!(all_clear.text, "Nothing needs you.");
        let [notice] = self.blind_spots().try_into().unwrap();
        notice
    }
}

#[track_caller]
fn check_doing(hook: Hook<'_>, changes: Value, expected: &str) {
    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        machine.report_amp("tab:leaf", hook, changes.clone());
        machine.orca.pass_minutes(2);
        assert_eq!(machine.doings(), [expected], "{hooks:?}");
        let (snapshot, is_asking) = (machine.snapshot(), expected.starts_with("asks"));
        assert_eq!(snapshot.findings().len(), usize::from(is_asking));
        let session = &snapshot.sessions[0];
        assert_eq!((&*session.kind, &*session.title), ("amp", "Tidy the kiosk"));
        assert_eq!(session.project.as_deref(), Some("kiosk"));
    }
}

#[test]
fn an_agent_known_only_from_its_hook_has_what_its_entry_says() {
    let (in_tool, permission) = (Hook::InTool("make"), Hook::Permission("make"));
    let doubt = "working, or at a prompt, which would look the same: Bash make";
    check_doing(in_tool, json!({}), doubt);
    check_doing(in_tool, json!({"agentPresence": {"ended": true}}), "exited");
    check_doing(in_tool, json!({"paneSleep": {"at": 1}}), "asleep");
    check_doing(permission, json!({}), "asks permission: Bash make");
    let kept = json!({"providerSessionOnly": true});
    check_doing(permission, kept, "seems to have exited");

    let question =
        json!({"questions": [{"question": "Which font?", "options": [{"label": "Serif"}]}]});
    let asking = json!({"payload": {"interactivePrompt": question.to_string()}});
    check_doing(Hook::Permission("{"), asking, "asks: Which font?");

    check_doing(Hook::Stopped("Tidy."), json!({}), "done: “Tidy.”");
    for from_a_tool in [
        json!({"hookEventName": "PostToolUseFailure"}),
        json!({"payload": {"lastAssistantMessageIsToolOutput": true}}),
    ] {
        check_doing(Hook::Stopped("ENOENT"), from_a_tool, "idle");
    }
    let monitoring = json!({"payload": {
        "state": "working", "workingMode": "monitoring", "backgroundCommands": ["make pages"],
    }});
    let waiting = "waits for background work: make pages";
    check_doing(Hook::Stopped("It runs."), monitoring, waiting);
}

#[test]
fn an_exit_that_orca_saw_is_certain_unless_the_pane_has_had_an_agent_since() {
    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        let worker = machine.orca.worker(machine.run, "Do it");
        let pane = worker.terminal.pane.unwrap();
        machine.report_amp(&pane, Hook::InTool("make"), json!({}));
        machine.orca.pass_seconds(5);
        machine.hooks.record_exit(&pane, machine.orca.now());
        let finding = &machine.check(&["blocked worker-stopped"])[0];
        assert_eq!(fixes(finding), ["worker-stop", "worker-start"]);

        machine.report_amp(&pane, Hook::InTool("make"), json!({}));
        machine.check(&[]);
    }
}

#[test]
fn the_process_that_orca_recorded_tells_whether_any_kind_of_agent_lives() {
    let platform = match std::env::consts::OS {
        "windows" => "win32",
        "macos" => "darwin",
        _ => "linux",
    };
    let (own, unused) = (std::process::id(), 2_000_000_000);
    for (pid, platform, alive) in [
        (own, platform, Some(true)),
        (unused, platform, Some(false)),
        (unused, "another", None),
    ] {
        let mut machine = Machine::new();
        machine.orca.set_now(chrono::Utc::now());
        let changes = json!({"agentPresence": {"process": {"pid": pid, "platform": platform}}});
        machine.report_amp("tab:leaf", Hook::InTool("make"), changes);
        machine.orca.pass_seconds(5);
        assert_eq!(machine.snapshot().sessions[0].alive, alive);
    }
}

#[test]
fn a_worker_that_sleeps_or_is_kept_for_resuming_is_opened_and_not_retried() {
    let check = |changes, expected, words| {
        let mut machine = Machine::new();
        let worker = machine.orca.worker(machine.run, "Do it");
        let pane = worker.terminal.pane.unwrap();
        machine.report_amp(&pane, Hook::InTool("make"), changes);
        assert_eq!(fixes(&machine.finds(expected, words)), ["terminal switch"]);
    };
    let asleep = json!({"paneSleep": true});
    check(asleep, "blocked worker-stopped", "was put to sleep");
    let kept = json!({"providerSessionOnly": true});
    check(kept, "suspect worker-stopped", "seems to have exited");
}

#[test]
fn of_a_file_and_a_database_the_one_with_the_later_report_is_read() {
    for (earlier, later) in [
        (Hooks::Json, Hooks::Database),
        (Hooks::Database, Hooks::Json),
    ] {
        let mut machine = Machine::with(earlier);
        machine.report_amp("tab:leaf", Hook::Permission("make"), json!({}));
        machine.hooks = match later {
            Hooks::Json => orca_fixtures::agents::HookFile::new(machine.orca.dir()),
            _ => orca_fixtures::agents::HookFile::database(machine.orca.dir()),
        };
        machine.report_amp("tab:leaf", Hook::Stopped("Tidy."), json!({}));
        assert_eq!(machine.doings(), ["done: “Tidy.”"]);
    }
}

#[test]
fn reading_changes_no_file_of_orcas_or_of_an_agents() {
    let mut machine = Machine::new();
    let agents = super::EVERY_PROGRAM.map(|program| machine.in_no_run(program));
    let before = orca_fixtures::fingerprint(machine.orca.dir());
    let source = machine.open();
    let snapshot = source.count_usage(None);
    assert_eq!(snapshot.sessions.len(), agents.len());
    for session in &snapshot.sessions {
        source.session(session, 10).unwrap();
    }
    drop(source);
    assert_eq!(orca_fixtures::fingerprint(machine.orca.dir()), before);
}

#[test]
fn a_hook_status_that_is_missing_or_makes_no_sense_is_a_notice() {
    let mut machine = Machine::with(Hooks::Absent);
    machine.in_no_run(Program::Claude);
    assert_has(&machine.blind_spot(), "its hook status is not in");

    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        let agent = machine.in_no_run(Program::Claude);
        assert_eq!(machine.blind_spots(), [""; 0]);
        let changes = json!({"payload": {"state": "a new word"}});
        machine.report(&agent, Hook::Thinking, changes);
        assert_has(
            &machine.blind_spot(),
            "none of its entries can be understood",
        );
        for content in [
            "",
            "[]",
            "not a status at all, and longer than a header of SQLite's",
        ] {
            fs::write(machine.hooks.path(), content).unwrap();
            assert_has(&machine.blind_spot(), "cannot be understood");
            assert_eq!(machine.doings(), ["Bash cargo test"]);
        }
    }
}

#[test]
fn a_transcript_that_has_stopped_making_sense_is_a_notice() {
    for program in [Program::Claude, Program::Codex, Program::Grok, Program::Pi] {
        let mut machine = Machine::new();
        let agent = machine.in_no_run(program);
        agent.transcript.append(b"half a li\n");
        assert_eq!(machine.blind_spots(), [""; 0]);
        agent
            .transcript
            .append("{\"event\": \"of a new format\"}\n".repeat(3).as_bytes());
        assert_has(&machine.blind_spot(), "its last lines cannot be understood");
    }
}

#[test]
fn doctor_says_what_was_found_where_and_no_word_of_an_agents() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    machine.finish(&mut agent, "The private part is done.");
    machine.report_amp("tab:leaf", Hook::InTool("make"), json!({}));
    let diagnostics = machine.open().doctor();
    let found = |subject: &str| {
        let own = diagnostics
            .iter()
            .find(|one| one.subject == subject && one.state == DiagnosticState::Found);
        own.map(|one| one.found.as_str())
    };
    assert_eq!(found("Orca's hook status"), Some("2 entries"));
    assert_eq!(found("A home of claude"), Some("1 session, 1 running"));
    let all = format!("{diagnostics:?}");
    for kind in ["codex", "grok", "pi", "omp", "opencode"] {
        assert_has(&all, &format!("A home of {kind}"));
    }
    assert_has(&all, "amp, known only from");
    for words in [
        "Fix the build",
        "private part",
        "cargo test",
        "kiosk",
        orca_fixtures::SECRET,
    ] {
        assert_lacks(&all, words);
    }
}

#[test]
fn a_total_names_the_kinds_that_it_leaves_out() {
    let mut machine = Machine::new();
    machine.in_no_run(Program::Grok);
    machine.report_amp("tab:leaf", Hook::InTool("make"), json!({}));
    assert_eq!(everything(&machine.open()).uncounted_kinds, ["amp"]);
}
