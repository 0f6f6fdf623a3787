//! Where agents' files are looked for.

use std::fs;

use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::assert_has;

use super::usage::{all_tokens, everything};
use super::{Hooks, Machine};
use crate::support::environment;

#[test]
fn a_home_is_found_wherever_its_program_or_orca_may_put_it() {
    use Program::*;
    for (program, usual, moved) in [
        (Claude, ".claude", ".config/claude"),
        (Claude, ".claude", "claude-profiles/work/home"),
        (Codex, ".codex", "codex-runtime-home/home"),
        (Codex, ".codex", "codex-accounts/work/home"),
    ] {
        check_moved(program, usual, moved, None);
    }
    let database = ".local/share/opencode/opencode.db";
    for (program, usual, variable) in [
        (Claude, ".claude", "CLAUDE_CONFIG_DIR"),
        (Codex, ".codex", "CODEX_HOME"),
        (Grok, ".grok", "GROK_HOME"),
        (Pi, ".pi/agent", "PI_CODING_AGENT_DIR"),
        (Pi, ".pi/agent/sessions", "PI_CODING_AGENT_SESSION_DIR"),
        (OpenCode, ".local/share", "XDG_DATA_HOME"),
    ] {
        check_moved(program, usual, "moved", Some((variable, "moved")));
    }
    let data = Some(("XDG_DATA_HOME", "data"));
    check_moved(Omp, ".omp/agent", "data/omp", data);
    let own = Some(("OPENCODE_DB", "own.db"));
    check_moved(OpenCode, database, "own.db", own);
}

/// Moves a program's usual folder, and has a variable name some place in the home.
fn check_moved(program: Program, usual: &str, moved: &str, variable: Option<(&str, &str)>) {
    let machine = Machine::new();
    let home = machine.orca.dir();
    let agent = finished(program, home, "first", &machine);
    fs::create_dir_all(home.join(moved).parent().unwrap()).unwrap();
    fs::rename(home.join(usual), home.join(moved)).unwrap();
    let mut environment = environment(home);
    if let Some((name, value)) = variable {
        environment = environment.with_variable(name, home.join(value));
    }
    let total = all_tokens(&machine.open_with(|options| options.environment(environment)));
    assert_eq!(total, agent.spent().tokens(), "{program:?} in {moved}");
}

fn finished(program: Program, home: &std::path::Path, name: &str, machine: &Machine) -> Transcript {
    let mut agent = machine.transcript_in(home, program, name);
    agent.prompt("Fix the build");
    agent.finish("Done.");
    agent
}

#[test]
fn a_home_that_only_the_hook_status_names_is_read_whole() {
    use Program::*;
    for program in [Claude, Codex, Grok, Pi, Omp] {
        let (mut machine, elsewhere) = (Machine::new(), tempfile::tempdir().unwrap());
        let agents =
            ["closed", "open"].map(|name| finished(program, elsewhere.path(), name, &machine));
        machine
            .hooks
            .report("tab:leaf", &agents[1], Hook::Stopped("Done."));
        let expected = (agents[0].spent() + agents[1].spent()).tokens();
        assert_eq!(all_tokens(&machine.open()), expected, "{program:?}");
    }
}

#[test]
fn past_64_homes_that_orca_names_the_total_says_that_the_rest_are_not_read() {
    let (mut machine, elsewhere) = (Machine::with(Hooks::Json), tempfile::tempdir().unwrap());
    for number in 1..=65 {
        if number == 65 {
            assert_eq!(everything(&machine.open()).problems, [""; 0]);
        }
        let name = format!("tab:{number}");
        let home = elsewhere.path().join(number.to_string());
        let agent = finished(Program::Claude, &home, &name, &machine);
        machine.hooks.report(&name, &agent, Hook::Stopped("Done."));
    }
    let report = everything(&machine.open());
    assert_eq!(report.total.calls, 64);
    assert_has(&report.problems.concat(), "more than 64 agents' homes");
}

#[test]
fn a_file_that_is_linked_into_two_homes_or_moved_is_one_session() {
    let mut machine = Machine::new();
    let agent = machine.in_no_run(Program::Codex);
    let path = agent.transcript.path();
    let check = || {
        let source = machine.open_with_tally();
        assert_eq!(source.snapshot().sessions.len(), 1);
        assert_eq!(all_tokens(&source), agent.tokens());
    };
    check();
    let home = machine.orca.dir();
    let folder = home.join("codex-accounts/work/home/archived_sessions");
    fs::create_dir_all(&folder).unwrap();
    fs::hard_link(path, folder.join(path.file_name().unwrap())).unwrap();
    check();
    fs::remove_file(path).unwrap();
    check();
}
