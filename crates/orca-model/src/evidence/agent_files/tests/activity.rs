//! Each state, and each way in which the files disagree about one.

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::{CAPABILITY_TOKEN, SECRET};
use serde_json::{Value, json};

use super::{AgentHome, BOTH, attempt, session, start};
use crate::data::ActivityState::{
    self, ApiError, Exited, Idle, Permission, Thinking, Tool, UsageLimit,
};
use crate::data::AgentKey;
use crate::data::{ActivitySource, AgentStepKind, Awaited, Host, WindowSource};
use crate::evidence::agent_files::activity_reader::Absence;
use crate::evidence::participant::Participant;

#[track_caller]
fn check(home: &mut AgentHome, state: ActivityState, detail: Option<&str>) {
    let activity = home.activity_of(&attempt("a")).unwrap();
    assert_eq!(
        (activity.state, activity.detail.as_deref()),
        (state, detail)
    );
}

fn write_status(home: &AgentHome, agent: &Transcript, members: Value) {
    let mut status =
        json!({"sessionId": agent.session(), "statusUpdatedAt": agent.now().timestamp_millis()});
    status
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    let folder = home.home.path().join(".claude/sessions");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("7.json"), status.to_string()).unwrap();
}

#[test]
fn a_worker_goes_through_every_state() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        home.hooks.report("tab:a", &agent, Hook::Thinking);
        check(&mut home, Thinking, None);

        agent.call("npm test");
        home.hooks.report("tab:a", &agent, Hook::InTool("npm test"));
        check(&mut home, Tool, Some("npm test"));
        assert_eq!(home.activity_of(&attempt("a")).unwrap().since, agent.now());

        home.hooks
            .report("tab:a", &agent, Hook::Permission("npm test"));
        check(&mut home, Permission, Some("npm test"));

        agent.output("ok", 0);
        agent.finish("All done.");
        home.hooks
            .report("tab:a", &agent, Hook::Stopped("All done."));
        check(&mut home, Idle, Some("All done."));

        let resets_at = start() + TimeDelta::hours(5);
        agent.prompt("Go on");
        agent.hit_limit(resets_at);
        home.hooks.report("tab:a", &agent, Hook::Failed);
        let activity = home.activity_of(&attempt("a")).unwrap();
        assert_eq!(
            (activity.state, activity.resets_at),
            (UsageLimit, Some(resets_at))
        );

        agent.prompt("Go on");
        agent.fail();
        home.hooks.report("tab:a", &agent, Hook::Failed);
        let activity = home.activity_of(&attempt("a")).unwrap();
        assert_eq!(activity.state, ApiError);
        assert!(activity.detail.unwrap().contains("Overloaded"));

        home.hooks.remove("tab:a", agent.now());
        check(&mut home, Exited, None);
    }
}

#[test]
fn the_transcript_overrules_a_hook_that_did_not_fire() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        agent.call("rm -r build");
        home.hooks
            .report("tab:a", &agent, Hook::Permission("rm -r build"));
        agent.interrupt();
        check(&mut home, Idle, None);

        agent.prompt("Try again");
        home.hooks.report("tab:a", &agent, Hook::Thinking);
        agent.hit_limit(start());
        assert_eq!(home.activity_of(&attempt("a")).unwrap().state, UsageLimit);
    }
}

#[test]
fn a_status_file_tells_a_prompt_from_the_tool_after_it() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    agent.call("make");
    write_status(
        &home,
        &agent,
        json!({"status": "waiting", "waitingFor": "permission prompt"}),
    );
    check(&mut home, Permission, Some("make"));

    home.hooks.report("tab:a", &agent, Hook::Permission("make"));
    agent.set_now(agent.now() + TimeDelta::seconds(30));
    write_status(&home, &agent, json!({"status": "busy"}));
    check(&mut home, Tool, Some("make"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pid_counts_only_in_its_own_process_table() {
    let domain = crate::evidence::agent_files::claude_status::own_pid_domain();
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let began = stat
        .rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .nth(19)
        .unwrap();
    let status =
        |domain, began| json!({"pid": std::process::id(), "procStart": began, "pidDomain": domain});

    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    agent.call("make");
    home.hooks.report("tab:a", &agent, Hook::InTool("make"));
    write_status(&home, &agent, status(Some("linux:elsewhere"), "1"));
    check(&mut home, Tool, Some("make"));
    write_status(&home, &agent, status(domain.as_deref(), "99999999999999"));
    check(&mut home, Exited, None);

    home.hooks.remove("tab:a", agent.now());
    write_status(&home, &agent, status(domain.as_deref(), began));
    check(&mut home, Tool, Some("make"));
}

#[test]
fn a_missing_entry_is_no_exit_without_a_later_hook_file() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Codex, "a");
    agent.set_now(start() + TimeDelta::minutes(5));
    agent.call("make");
    check(&mut home, Tool, Some("make"));
    home.hooks.remove("tab:other", start());
    check(&mut home, Tool, Some("make"));

    agent.set_now(start() + TimeDelta::seconds(3595));
    agent.output("ok", 0);
    home.hooks.remove("tab:other", agent.now());
    check(&mut home, Thinking, None);
}

#[test]
fn any_kind_of_agent_has_its_state_from_the_hook_file() {
    let mut home = AgentHome::new();
    let agent = home.agent(Program::Claude, "unused");
    home.participants.push(Participant {
        pane: Some("old-tab:a".into()),
        ..Participant::new(attempt("a"), start())
    });
    assert_eq!(home.activity_of(&attempt("a")), Err(Absence::NotFound));
    let mut report = |hook, event: &str, state: &str| {
        home.hooks.report_with("tab:a", &agent, hook, |entry| {
            entry["providerSession"].take();
            entry["hookEventName"] = event.into();
            entry["payload"]["agentType"] = "gemini".into();
            entry["payload"]["state"] = state.into();
        });
        home.activity_of(&attempt("a"))
            .map(|it| (it.state, it.detail.unwrap_or_default()))
    };
    assert_eq!(
        report(Hook::InTool("make"), "BeforeTool", "working"),
        Ok((Tool, "make".into()))
    );
    assert_eq!(
        report(Hook::Thinking, "AfterTool", "working"),
        Ok((Thinking, String::new()))
    );
    assert_eq!(
        report(Hook::Permission("rm"), "Notification", "blocked"),
        Ok((Permission, "rm".into()))
    );
    assert_eq!(
        report(Hook::Stopped("Bye"), "AfterAgent", "done"),
        Ok((Idle, "Bye".into()))
    );
    assert_eq!(
        report(Hook::Thinking, "Nap", "asleep"),
        Err(Absence::UnknownState("asleep".into()))
    );
}

#[test]
fn an_agent_in_no_run_has_its_project_and_context() {
    for (program, window) in [
        (Program::Claude, (200_000, WindowSource::ModelTable)),
        (Program::Codex, (258_400, WindowSource::Transcript)),
    ] {
        let mut home = AgentHome::new();
        let mut agent = home.agent(program, "loose");
        agent.prompt("Fix the build");
        agent.set_context(170_000);
        agent.call("make");
        home.hooks.report("tab:loose", &agent, Hook::InTool("make"));
        assert_eq!(home.poll(), [session(&agent)]);
        let observed = &home.activity.observed()[&session(&agent)];
        assert_eq!(
            observed.worktree.as_ref().unwrap().project.as_deref(),
            Some("shop")
        );
        assert_eq!(
            (observed.context.tokens, observed.context.window),
            (Some(agent.context()), Some(window))
        );

        agent.compact();
        home.poll();
        assert_eq!(
            home.activity.observed()[&session(&agent)].context.tokens,
            None
        );

        home.hooks.remove("tab:loose", agent.now());
        assert_eq!(home.poll(), [session(&agent)]);
        assert!(home.activity.observed().is_empty());
    }
}

#[test]
fn a_poll_names_only_those_who_changed() {
    let mut home = AgentHome::new();
    let mut agents = ["a", "b"].map(|id| home.worker(Program::Claude, id));
    home.hooks.report("tab:a", &agents[0], Hook::Thinking);
    home.hooks.report("tab:b", &agents[1], Hook::Thinking);
    assert_eq!(home.poll(), [attempt("a"), attempt("b")]);
    assert_eq!(home.activity.poll(start()), []);
    agents[1].call("make");
    assert_eq!(home.activity.poll(start()), [attempt("b")]);
}

#[test]
fn a_pane_belongs_to_its_latest_attempt_until_another_session_starts_there() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "first");
    home.participant(&attempt("first")).end = Some(agent.now());
    home.dispatch(&mut agent, "a", "tab:first");
    home.participant(&attempt("a")).end = Some(agent.now());
    agent.call("make");
    home.hooks.report("tab:first", &agent, Hook::InTool("make"));
    // Orca has written it off, and it works on.
    check(&mut home, Tool, Some("make"));
    assert_eq!(home.activity_of(&attempt("first")), Err(Absence::Settled));

    let mut next = agent.clear("next");
    next.prompt("Something else");
    home.hooks.report("tab:first", &next, Hook::Thinking);
    assert_eq!(home.activity_of(&attempt("a")), Err(Absence::Settled));
    assert_eq!(home.activity_of(&session(&next)).unwrap().state, Thinking);
}

#[test]
fn a_coordinator_is_watched_like_a_worker() {
    let run = AgentKey::Coordinator("run_0123456789ab".into());
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = home.agent(program, "lead");
        agent.prompt("Ship it");
        home.participants.push(Participant {
            pane: Some("tab:lead".into()),
            ..Participant::new(run.clone(), agent.now())
        });
        agent.create_run("run_0123456789ab");
        agent.call("orca orchestration check --ack d1 --wait --json");
        home.hooks
            .report("tab:lead", &agent, Hook::InTool("orca orchestration check"));
        assert_eq!(
            home.activity_of(&run).unwrap().waits_for,
            Some(Awaited::Mail)
        );
        home.hooks.remove("tab:lead", agent.now());
        assert_eq!(home.activity_of(&run).unwrap().state, Exited);
    }
}

#[test]
fn a_chat_is_matched_by_its_session_and_never_said_to_have_exited() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Codex, "a");
    home.participant(&attempt("a")).chat = Some("s1".to_owned());
    agent.call("make");
    home.hooks.report(
        "structured-agent-session-s1:any",
        &agent,
        Hook::Permission("make"),
    );
    check(&mut home, Permission, Some("make"));
    home.hooks
        .remove("structured-agent-session-s1:any", agent.now());
    check(&mut home, Tool, Some("make"));
}

#[test]
fn a_worker_on_another_host_says_why_it_has_no_activity() {
    let mut home = AgentHome::new();
    let agent = home.worker(Program::Claude, "a");
    let elsewhere = Err(Absence::OtherHost(Host::Ssh("box".to_owned())));
    home.hooks
        .report_with("tab:a", &agent, Hook::Thinking, |entry| {
            entry["connectionId"] = "box".into()
        });
    assert_eq!(home.activity_of(&attempt("a")), elsewhere);
    assert_eq!(home.activity.steps(&attempt("a"), 5), None);

    home.hooks.remove("tab:a", agent.now());
    home.participant(&attempt("a")).host = Some(Host::Ssh("box".to_owned()));
    assert_eq!(home.activity_of(&attempt("a")), elsewhere);
}

#[test]
fn an_agent_whose_subagent_works_is_neither_idle_nor_silent() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        let mut helper = agent.spawn("helper");
        agent.finish("Waiting for the review.");
        home.hooks
            .report("tab:a", &agent, Hook::Stopped("Waiting for the review."));
        helper.set_now(start() + TimeDelta::minutes(20));
        helper.call("git diff");
        let activity = home.activity_of(&attempt("a")).unwrap();
        assert_eq!(
            (activity.state, activity.subagents, activity.seen_at),
            (Tool, 1, helper.now())
        );

        agent.join(&helper);
        agent.finish("Reviewed.");
        home.hooks
            .report("tab:a", &agent, Hook::Stopped("Reviewed."));
        let activity = home.activity_of(&attempt("a")).unwrap();
        assert_eq!(
            (activity.state, activity.subagents, activity.source),
            (Idle, 0, ActivitySource::HookFile)
        );
    }
}

#[test]
fn steps_have_words_and_inputs_and_no_output_or_token() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        agent.run("ls", "");
        agent.call(&format!(
            "orca send --dispatch-capability {CAPABILITY_TOKEN}"
        ));
        agent.output("", 600_000);
        agent.finish("\x1b[31mSent\n<b>it</b>");
        home.hooks.report("tab:a", &agent, Hook::Stopped("Sent"));
        home.poll();
        let steps = home.activity.steps(&attempt("a"), 2).unwrap();
        let steps: Vec<_> = steps
            .iter()
            .map(|step| (step.kind, step.text.as_str()))
            .collect();
        let call = (
            AgentStepKind::Tool,
            "orca send --dispatch-capability [capability redacted]",
        );
        assert_eq!(steps, [call, (AgentStepKind::Said, "Sent <b>it</b>")]);
    }
}

#[test]
fn nothing_secret_comes_out_of_the_hook_file() {
    let mut home = AgentHome::new();
    let mut agent = home.agent(Program::Claude, "loose");
    for kept in 9..CAPABILITY_TOKEN.len() {
        let command = format!("{} {CAPABILITY_TOKEN}", "x".repeat(159 - kept));
        for hook in [Hook::InTool(&command), Hook::Thinking, Hook::Failed] {
            agent.set_now(agent.now() + TimeDelta::seconds(1));
            home.hooks
                .report_with("tab:secret-leaf", &agent, hook, |entry| {
                    drop(entry["providerSession"].take())
                });
            assert_eq!(home.poll().len(), 1);
            let shown = format!("{:?}", home.activity.observed());
            assert!(
                ["dcap_", SECRET, "secret-leaf"]
                    .iter()
                    .all(|it| !shown.contains(it)),
                "{shown}"
            );
        }
    }
}
