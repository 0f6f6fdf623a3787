//! What an agent is doing, when its transcript, its process and its hook may disagree.

use orca_fixtures::agents::{Hook, Program, Status, Transcript};
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_model::PromptKind;
use serde_json::json;

use super::{Agent, BOTH, Hooks, Machine, kind_in_words};
use crate::rules::{assert_says, fixes};

const CLAUDE: &[Program] = &[Program::Claude];
const CODEX: &[Program] = &[Program::Codex];

/// Tells the story of an agent that has just been prompted. `expected` is what it is then doing,
/// followed by any findings, and is the same wherever Orca keeps its hook status or if it has none.
#[track_caller]
fn check(programs: &[Program], expected: &[&str], story: impl Fn(&mut Machine, &mut Agent)) {
    check_with(&Hooks::ALL, programs, expected, story);
}

#[track_caller]
fn check_with(
    stores: &[Hooks],
    programs: &[Program],
    expected: &[&str],
    story: impl Fn(&mut Machine, &mut Agent),
) {
    for &program in programs {
        for &hooks in stores {
            let mut machine = Machine::with(hooks);
            let mut agent = machine.prompted(program);
            story(&mut machine, &mut agent);
            let (mut told, snapshot) = (machine.doings(), machine.snapshot());
            told.extend(snapshot.findings().into_iter().map(kind_in_words));
            assert_eq!(told, expected, "{program:?} with {hooks:?}");
            assert_lacks(&format!("{snapshot:?}"), orca_fixtures::SECRET);
        }
    }
}

#[test]
fn a_turn_goes_from_thinking_through_a_tool_to_its_end() {
    check(&BOTH, &["thinking"], |_, _| {});
    check(CLAUDE, &["Bash make"], |machine, agent| {
        machine.call(agent, "make")
    });
    check(CODEX, &["exec make"], |machine, agent| {
        machine.call(agent, "make")
    });
    check(&BOTH, &["done: “It builds.”"], |machine, agent| {
        machine.call(agent, "make");
        machine.finish(agent, "It builds.");
    });
}

#[test]
fn an_edit_names_its_file_from_the_agents_directory() {
    check(CLAUDE, &["Edit src/cart.rs"], |machine, agent| {
        machine.write(agent, |agent| agent.begin_edit("src/cart.rs"));
    });
    check(CLAUDE, &["Edit /src/shop-2/cart.rs"], |machine, agent| {
        machine.write(agent, |agent| agent.begin_edit("/src/shop-2/cart.rs"));
    });
}

#[test]
fn a_patch_names_its_file_from_the_agents_directory() {
    for (path, shown) in [
        ("src/cart.rs", " src/cart.rs"),
        ("/src/shop-2/a.rs", " /src/shop-2/a.rs"),
    ] {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(Program::Codex);
        machine.write(&mut agent, |agent| agent.begin_edit(path));
        assert_has(&machine.doings()[0], shown);
    }
}

#[test]
fn an_interruption_fires_no_hook_and_still_ends_the_turn() {
    check(&BOTH, &["idle"], |machine, agent| {
        machine.call(agent, "make");
        machine.write(agent, Transcript::interrupt);
        machine.set_status(agent, Status::Idle);
    });
    // Before the first token, only the status file changes.
    check(CLAUDE, &["idle"], |machine, agent| {
        machine.orca.pass_seconds(1);
        machine.set_status(agent, Status::Idle);
        machine.orca.pass_minutes(9);
    });
}

#[test]
fn a_compaction_by_hand_starts_no_turn() {
    check(&BOTH, &["done: “It builds.”"], |machine, agent| {
        machine.say(agent, "It builds.");
        machine.orca.pass_minutes(1);
        machine.write(agent, Transcript::compact);
        machine.report(agent, Hook::Thinking, json!({}));
        machine.orca.pass_minutes(5);
    });
}

#[test]
fn the_end_of_a_subagent_is_not_the_end_of_its_parents_turn() {
    check(&BOTH, &["thinking"], |machine, agent| {
        machine.write(agent, |agent| {
            let mut subagent = agent.spawn("reviewer");
            subagent.finish("Looks right.");
            agent.join(&subagent);
        });
        let changes = json!({"hookEventName": "SubagentStop"});
        machine.report(agent, Hook::Stopped("Looks right."), changes);
    });
}

#[test]
fn an_agent_whose_subagent_works_on_after_its_turn_waits_for_it() {
    check(&BOTH, &["waits for 1 subagent"], |machine, agent| {
        machine.write(agent, |agent| agent.spawn("reviewer").call("make"));
        machine.say(agent, "A review is under way.");
    });
}

fn ask_permission(machine: &mut Machine, agent: &mut Agent) {
    machine.act(agent, Hook::Permission("make"), |agent| agent.call("make"));
}

#[test]
fn only_the_hook_shows_a_permission_prompt_of_codex() {
    let blocked = "blocked permission-prompt";
    check(
        CLAUDE,
        &["asks permission: Bash make", blocked],
        ask_permission,
    );
    check_with(
        &Hooks::PRESENT,
        CODEX,
        &["asks permission: exec make", blocked],
        ask_permission,
    );
    let doubt = "working, or at a prompt, which would look the same: exec make";
    check_with(&[Hooks::Absent], CODEX, &[doubt], |machine, agent| {
        ask_permission(machine, agent);
        machine.orca.pass_minutes(2);
    });
}

#[test]
fn a_permission_that_was_granted_is_over_while_the_hook_still_waits() {
    check(CLAUDE, &["Bash make"], |machine, agent| {
        ask_permission(machine, agent);
        machine.orca.pass_seconds(5);
        machine.set_status(agent, Status::Busy);
    });
    check(CODEX, &["exec ls"], |machine, agent| {
        ask_permission(machine, agent);
        machine.orca.pass_seconds(5);
        machine.write(agent, |agent| {
            agent.output("", 0);
            agent.call("ls");
        });
    });
}

#[test]
fn an_automatic_review_asks_no_person() {
    check(CODEX, &["exec make"], |machine, agent| {
        machine.write(agent, |agent| {
            agent.review_automatically();
            agent.prompt("Go on");
        });
        ask_permission(machine, agent);
        machine.orca.pass_minutes(2);
    });
}

#[test]
fn a_shell_that_outlasts_its_turn_is_background_work_until_it_ends() {
    let start = |machine: &mut Machine, agent: &mut Agent| {
        let shell = agent.transcript.start_shell("npm run dev");
        machine.orca.set_now(agent.transcript.now());
        machine.say(agent, "It is up.");
        machine.set_status(agent, Status::Shell);
        machine.orca.pass_minutes(40);
        shell
    };
    let leave_running = |machine: &mut Machine, agent: &mut Agent| _ = start(machine, agent);
    check(
        CLAUDE,
        &["waits for background work: npm run dev"],
        leave_running,
    );
    check(
        CODEX,
        &["waits for background work: 1 shell"],
        leave_running,
    );
    check(&BOTH, &["done: “It has stopped.”"], |machine, agent| {
        let shell = start(machine, agent);
        machine.write(agent, |agent| agent.end_shell(&shell));
        machine.say(agent, "It has stopped.");
    });
}

#[test]
fn a_workflow_that_outlasts_its_turn_is_background_work() {
    let waiting = "waits for background work: 1 workflow";
    check(CLAUDE, &[waiting], |machine, agent| {
        machine.say(agent, "It is running.");
        let end = json!({"type": "system", "subtype": "turn_duration", "pendingWorkflowCount": 1});
        machine.append(agent, end);
    });
}

#[test]
fn a_worker_in_the_background_is_only_suspect_and_only_after_ten_minutes() {
    for hooks in Hooks::ALL {
        let mut machine = Machine::with(hooks);
        let (_, mut agent) = machine.worker(Program::Claude, machine.run, "Do it");
        machine.write(&mut agent, |agent| {
            agent.output("", 0);
            agent.start_shell("npm run dev");
        });
        machine.say(&mut agent, "I will report when it ends.");
        machine.set_status(&mut agent, Status::Shell);
        machine.orca.pass_minutes(9);
        machine.check(&[]);
        machine.orca.pass_minutes(2);
        machine.finds("suspect worker-stopped", "Still running: npm run dev");
    }
}

#[test]
fn a_question_and_a_plan_are_told_apart_and_read_as_prose() {
    for (program, hooks) in BOTH
        .into_iter()
        .flat_map(|program| Hooks::ALL.map(|hooks| (program, hooks)))
    {
        let mut machine = Machine::with(hooks);
        let mut agent = machine.prompted(program);
        let clipped = Hook::Permission(r#"{"questions":[{"#);
        machine.act(&mut agent, clipped, |agent| {
            agent.ask("Which database?", &["Postgres", "SQLite"]);
        });
        let question = &machine.check(&["blocked permission-prompt"])[0];
        assert_eq!(question.prompt, Some(PromptKind::Question));
        assert_eq!(question.summary, "“Fix the build” asks: Which database?");
        assert_says(question, "It offers “Postgres” or “SQLite”.");

        machine.write(&mut agent, |agent| {
            agent.output("Postgres", 0);
            agent.propose("# Split the cart\n\nThen add tests.");
        });
        let plan = &machine.check(&["blocked permission-prompt"])[0];
        assert_eq!(plan.prompt, Some(PromptKind::Plan));
        assert_says(plan, "has a plan to approve: Split the cart");
        assert_eq!(
            plan.quote.as_deref(),
            Some("# Split the cart\n\nThen add tests.")
        );
    }
}

#[test]
fn a_task_that_was_never_submitted_gets_enter_alone() {
    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        let (_, mut agent) = machine.start_worker(Program::Claude, machine.run, "Do it");
        machine.act(&mut agent, Hook::Started, |_| {});
        machine.check(&[]);
        machine.orca.pass_minutes(1);
        let finding = &machine.finds("blocked worker-stopped", "the task was never submitted");
        assert_eq!(fixes(finding), ["terminal send"]);
        let line = &finding.commands.last().unwrap().line;
        assert_has(line, "--enter");
        assert_lacks(line, "--text");
    }
}
