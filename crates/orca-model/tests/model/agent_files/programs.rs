//! Every program whose files are read gives all that a session has.

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_model::present::cost_basis;
use orca_model::{ActivityState, AgentStepKind, PromptKind, UsageBy, UsageQuery};
use serde_json::json;

use super::usage::{all_tokens, everything, rows};
use super::{EVERY_PROGRAM, Hooks, Machine, WORKTREE, tokens};

const OPENCODE: [Program; 2] = [Program::OpenCode, Program::OldOpenCode];

/// `words` are the end of the activity's detail, if it is to have one.
#[track_caller]
fn check(state: ActivityState, words: Option<&str>, story: fn(&mut Transcript)) {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, story);
        let activity = machine.session(&agent).activity.clone().unwrap();
        assert_eq!(activity.state, state, "{program:?}");
        match (&activity.detail, words) {
            (Some(detail), Some(words)) => assert!(detail.ends_with(words), "{program:?} {detail}"),
            (detail, words) => assert_eq!(detail.as_deref(), words, "{program:?}"),
        }
    }
}

#[test]
fn each_state_is_read_from_the_programs_own_files() {
    use ActivityState::*;
    check(Thinking, None, |_| {});
    check(Tool, Some("make"), |agent| agent.call("make"));
    check(Thinking, None, |agent| agent.run("make", ""));
    check(Permission, Some("Which?"), |agent| {
        agent.ask("Which?", &["This"])
    });
    check(Idle, Some("Done."), |agent| agent.finish("Done."));
    check(Idle, None, Transcript::interrupt);
    check(ApiError, Some("Overloaded"), Transcript::fail);
    check(UsageLimit, Some(""), |agent| {
        agent.hit_limit(agent.now() + TimeDelta::hours(1))
    });
}

#[test]
fn a_session_has_its_title_its_words_and_its_steps_and_no_output() {
    use AgentStepKind::{Said, Tool};
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        assert_eq!(machine.session(&agent).title, "Fix the build");
        machine.write(&mut agent, |agent| {
            agent.title("Mend the linker flags");
            agent.run("make", "");
            agent.edit("Makefile");
            agent.finish("It builds.\n\n- One flag was missing.");
        });
        let session = machine.session(&agent);
        assert_eq!(&*session.kind, program.kind());
        assert_eq!(session.title, "Mend the linker flags");
        assert_eq!(session.project.as_deref(), Some("shop"));
        assert_eq!(session.cwd.as_deref(), Some(WORKTREE));
        let detail = machine.open().session(&session, 10).unwrap();
        assert_eq!(detail.asked.as_deref(), Some("Fix the build"));
        assert_eq!(
            detail.message.as_deref(),
            Some("It builds.\n\n- One flag was missing.")
        );
        let kinds: Vec<_> = detail.steps.iter().map(|step| step.kind).collect();
        assert_eq!(kinds, [Tool, Tool, Said], "{program:?}");
        assert_eq!(
            detail.context.last().unwrap().1,
            agent.transcript.context(),
            "{program:?}"
        );
        assert_lacks(&format!("{detail:?}"), orca_fixtures::SECRET);
    }
}

#[test]
fn forks_and_subagents_are_counted_once() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        let parent = &mut agent.transcript;
        parent.title("Parent");
        let mut subagent = parent.spawn_for("subagent", "Review the cart");
        subagent.run("make", "");
        subagent.finish("Looks right.");
        parent.join(&subagent);
        parent.finish("Done.");
        let mut fork = parent.fork("fork");
        fork.prompt("Try another way");
        fork.title("Fork");
        fork.run("make", "");
        fork.finish("Done too.");
        machine.orca.set_now(fork.now());

        let source = machine.open();
        let of_parent = agent.tokens() + subagent.spent().tokens();
        let expected = [
            ("Fork".to_owned(), fork.spent().tokens()),
            ("Parent".to_owned(), of_parent),
        ];
        assert_eq!(
            rows(&source, &UsageQuery::new(UsageBy::Session)),
            expected,
            "{program:?}"
        );
        assert_eq!(source.snapshot().sessions.len(), 2, "{program:?}");
        let detail = source.session(&machine.session(&agent), 0).unwrap();
        let subagents = detail
            .subagents
            .iter()
            .map(|own| (&*own.task, own.state, own.usage.tokens()));
        let expected = (
            "Review the cart",
            Some(ActivityState::Idle),
            subagent.spent().tokens(),
        );
        assert_eq!(Vec::from_iter(subagents), [expected], "{program:?}");
    }
}

#[test]
fn a_subagent_of_days_ago_is_still_part_of_its_parent() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        let mut subagent = agent.transcript.spawn("subagent");
        subagent.edit("cart.py");
        subagent.finish("Done.");
        agent.transcript.join(&subagent);
        agent.transcript.finish("Done.");
        machine.orca.pass_hours(72);
        machine.write(&mut agent, |agent| agent.prompt("Go on"));
        let session = machine.session(&agent);
        let both = agent.tokens() + subagent.spent().tokens();
        assert_eq!(tokens(&session.usage), both, "{program:?}");
        assert_eq!(session.work.files().count(), 1, "{program:?}");
    }
}

#[test]
fn groks_total_grows_during_a_turn_and_is_not_doubled_at_its_end() {
    let mut machine = Machine::new();
    let (_, mut agent) = machine.worker(Program::Grok, machine.run, "Do it");
    let total = |machine: &Machine| all_tokens(&machine.open());
    assert_eq!(total(&machine), agent.tokens());
    machine.finish(&mut agent, "Done.");
    assert_eq!(total(&machine), agent.tokens());
    std::fs::remove_file(machine.orca.dir().join(".grok/logs/unified.jsonl")).unwrap();
    assert_eq!(total(&machine), agent.tokens());
}

#[test]
fn dollars_that_a_program_recorded_are_used_and_said_to_be() {
    for program in [Program::Grok, Program::Pi, Program::Omp]
        .into_iter()
        .chain(OPENCODE)
    {
        let mut machine = Machine::new();
        let mut agent = machine.in_no_run(program);
        machine.finish(&mut agent, "Done.");
        let total = everything(&machine.open()).total;
        let recorded = agent.transcript.spent().recorded_dollars();
        assert!(
            (total.cost_usd.unwrap().as_f64() - recorded).abs() < 1e-8,
            "{program:?}"
        );
        assert_eq!(cost_basis(&total), "as the agent recorded it");
    }
}

#[test]
fn grok_at_a_prompt_is_that_whatever_its_hook_says() {
    for hooks in Hooks::ALL {
        let mut machine = Machine::with(hooks);
        let mut agent = machine.in_no_run(Program::Grok);
        machine.write(&mut agent, Transcript::await_permission);
        // It runs Claude's hooks too.
        let as_claude = json!({"payload": {"agentType": "claude"}});
        machine.report(&agent, Hook::InTool("cargo test"), as_claude);
        let finding = &machine.finds(
            "blocked permission-prompt",
            "run_terminal_command cargo test",
        );
        assert_eq!(finding.prompt, Some(PromptKind::Permission));
        assert_eq!(machine.session(&agent).kind, "grok");
        machine.write(&mut agent, |agent| agent.output("", 0));
        machine.check(&[]);
    }
}

#[test]
fn a_prompt_of_opencode_is_known_only_from_the_hook() {
    for program in OPENCODE {
        for hooks in Hooks::ALL {
            let mut machine = Machine::with(hooks);
            let mut agent = machine.in_no_run(program);
            machine.act(&mut agent, Hook::Permission("cargo test"), |_| {});
            machine.orca.pass_minutes(2);
            let activity = machine.session(&agent).activity.clone().unwrap();
            let expected = match hooks {
                Hooks::Absent => (ActivityState::Tool, true),
                _ => (ActivityState::Permission, false),
            };
            assert_eq!((activity.state, activity.may_be_at_prompt), expected);
        }
    }
}

#[test]
fn pi_and_opencode_are_not_said_to_live_or_to_have_exited_unless_orca_knows() {
    for program in [Program::Pi].into_iter().chain(OPENCODE) {
        let mut machine = Machine::new();
        let mut agent = machine.in_no_run(program);
        agent.kill();
        machine.orca.pass_seconds(30);
        assert_eq!(machine.session(&agent).alive, None);
        machine.check(&[]);
        machine.hooks.record_exit(&agent.pane, machine.orca.now());
        assert_eq!(machine.session(&agent).alive, Some(false));
    }
}

#[test]
fn an_open_source_follows_each_program() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.in_no_run(program);
        let source =
            machine.open_with(|options| options.now(machine.orca.now() + TimeDelta::seconds(5)));
        assert_eq!(
            source.snapshot().sessions[0].state(),
            Some(ActivityState::Tool)
        );
        machine.finish(&mut agent, "Done.");
        source.refresh();
        let session = &source.count_usage(None).sessions[0];
        assert!(session.is_at_rest(), "{program:?}");
        assert_eq!(tokens(&session.usage), agent.tokens(), "{program:?}");
    }
}

#[test]
fn a_database_of_opencode_that_cannot_be_read_is_a_notice_and_a_gap_in_the_total() {
    let mut machine = Machine::new();
    let agent = machine.in_no_run(Program::OpenCode);
    std::fs::write(agent.transcript.path(), "not a database ".repeat(100)).unwrap();
    let source = machine.open();
    assert_has(&machine.blind_spots()[0], "opencode");
    assert!(everything(&source).problems[0].starts_with("Nothing is counted in"));
}
