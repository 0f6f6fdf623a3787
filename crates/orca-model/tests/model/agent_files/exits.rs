//! Whether an agent lives, and what is offered when it does not.

use orca_fixtures::agents::Program;
use orca_model::present::{AgentRow, Tone};
use orca_model::{ExitCause, Risk};

use super::{BOTH, Hooks, Machine};
use crate::rules::fixes;

/// The programs that record their processes.
const RECORDING: [Program; 3] = [Program::Claude, Program::Codex, Program::Grok];

#[test]
fn an_agent_killed_in_a_turn_is_a_finding_and_one_that_quit_or_was_idle_is_not() {
    for hooks in Hooks::ALL {
        for program in RECORDING {
            let mut machine = Machine::with(hooks);
            let [mut killed, mut idle, mut quitter] = [(); 3].map(|()| machine.in_no_run(program));
            machine.finish(&mut idle, "Done.");
            machine.finish(&mut quitter, "Done.");
            assert_eq!(machine.session(&killed).alive, Some(true));
            killed.kill();
            idle.kill();
            quitter.quit();
            machine.orca.pass_seconds(15);

            let finding = &machine.finds(
                "blocked worker-stopped",
                "has exited in the middle of a turn",
            );
            assert!(finding.is_about(&machine.session(&killed)));
            let resume = &finding.commands.last().unwrap().line;
            assert!(resume.contains("resume") && resume.ends_with(killed.transcript.session()));
            for (agent, cause) in [
                (killed, ExitCause::Lost),
                (idle, ExitCause::Lost),
                (quitter, ExitCause::Quit),
            ] {
                let session = machine.session(&agent);
                let exit = session.activity.as_ref().unwrap().exit.unwrap();
                assert_eq!(session.alive, Some(false), "{program:?} {hooks:?}");
                assert_eq!(exit.cause, cause, "{program:?} {hooks:?}");
            }
        }
    }
}

#[test]
fn a_worker_is_stopped_and_retried_only_if_its_exit_is_certain() {
    for hooks in Hooks::ALL {
        for program in BOTH {
            let mut machine = Machine::with(hooks);
            let (_, mut agent) = machine.worker(program, machine.run, "Do it");
            agent.kill();
            machine.orca.pass_seconds(15);
            let finding = &machine.finds("blocked worker-stopped", "has exited without reporting");
            assert_eq!(fixes(finding), ["worker-stop", "worker-start"]);

            // The record of its process is gone, and its transcript has no mark of an end.
            let mut machine = Machine::with(hooks);
            let (_, mut agent) = machine.worker(program, machine.run, "Do it");
            agent.process.take().unwrap().quit();
            machine.orca.pass_seconds(15);
            let finding = &machine.finds("suspect worker-stopped", "seems to have exited");
            assert_eq!(fixes(finding), ["terminal switch"]);
            let mut risks = finding.commands.iter().map(|command| command.risk);
            assert!(risks.all(|risk| risk != Risk::Destructive));
            assert_eq!(machine.session(&agent).alive, None);
        }
    }
}

#[test]
fn a_worker_that_exits_is_marked_as_quiet_unless_it_has_reported() {
    for (has_reported, expected) in [
        (true, ("idle", Tone::Muted)),
        (false, ("quiet", Tone::Warning)),
    ] {
        let mut machine = Machine::new();
        let (worker, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
        if has_reported {
            machine.orca.succeed(worker);
        }
        machine.finish(&mut agent, "That is all.");
        agent.quit();
        machine.orca.pass_seconds(15);
        let session = machine.session(&agent);
        assert!(session.has_exited());
        let mark = AgentRow::alone(&machine.snapshot(), &session).mark();
        assert_eq!((&*mark.text, mark.tone), expected);
    }
}

#[test]
fn a_living_worker_has_not_exited_for_being_missing_from_the_hook_status() {
    for program in BOTH {
        let mut machine = Machine::new();
        let (_, agent) = machine.worker(program, machine.run, "Do it");
        let _other = machine.in_no_run(program);
        machine.orca.pass_seconds(5);
        machine.hooks.remove(&agent.pane, machine.orca.now());
        machine.orca.pass_seconds(40);
        machine.check(&[]);
        assert_eq!(machine.session(&agent).alive, Some(true));
    }
}

#[test]
fn agents_lost_in_one_crash_are_one_finding_and_their_rows_are_not_alive() {
    for hooks in Hooks::ALL {
        let mut machine = Machine::with(hooks);
        let mut agents = vec![machine.coordinator(), machine.in_no_run(Program::Codex)];
        agents.extend(BOTH.map(|program| machine.worker(program, machine.run, "Do it").1));
        agents.iter_mut().for_each(super::Agent::kill);
        machine.orca.pass_minutes(3);
        let finding = &machine.finds("blocked worker-stopped", "4 agents were lost together");
        assert!(
            fixes(finding).contains(&"run-use".to_owned()),
            "{finding:#?}"
        );
        assert_eq!(machine.doings(), ["exited"; 4]);
    }
}

#[test]
fn an_agent_that_records_no_process_only_seems_lost_in_a_crash() {
    let mut machine = Machine::new();
    machine.in_no_run(Program::Pi);
    for program in BOTH {
        machine.in_no_run(program).kill();
    }
    machine.orca.pass_minutes(3);
    assert_eq!(
        machine.doings(),
        ["seems to have exited", "exited", "exited"]
    );
}

#[test]
fn a_session_that_was_resumed_after_a_kill_lives() {
    for program in RECORDING {
        let mut machine = Machine::new();
        let mut agent = machine.in_no_run(program);
        agent.kill();
        machine.orca.pass_minutes(1);
        agent.process = Some(orca_fixtures::agents::Process::start(&agent.transcript));
        machine.prompt(&mut agent, "Go on");
        machine.check(&[]);
        assert_eq!(machine.doings(), ["thinking"]);
    }
}

#[test]
fn looking_at_codexs_lock_leaves_it_free() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Codex);
    agent.kill();
    machine.orca.pass_seconds(15);
    let source = machine.open();
    assert_eq!(source.refresh().sessions[0].alive, Some(false));
    let session = agent.transcript.session();
    let name = format!(".codex/thread-writer-locks/{session}.lock");
    let lock = std::fs::File::open(machine.orca.dir().join(name)).unwrap();
    lock.try_lock().unwrap();
    assert_eq!(source.refresh().sessions[0].alive, Some(true));
}
