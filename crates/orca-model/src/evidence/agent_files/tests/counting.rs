//! Every response is counted once, for the right key, at the right price.

use std::sync::Mutex;

use chrono::{FixedOffset, TimeDelta, Utc};
use orca_fixtures::agents::{Hook, Program, Spent, Transcript, TranscriptHistory};
use serde_json::json;

use super::{AgentHome, BOTH, WORKTREE, attempt, session, spent, start};
use crate::data::AgentKey;
use crate::data::{Dollars, Usage};
use crate::evidence::agent_files::format::Tokens;
use crate::evidence::agent_files::models::Context;
use crate::evidence::agent_files::{ModelTable, Scope};
use crate::evidence::participant::Participant;

const ALL: [Program; 3] = [Program::Claude, Program::Codex, Program::OldCodex];

fn coordinate(home: &mut AgentHome, agent: &mut Transcript, id: &str) -> AgentKey {
    let key = AgentKey::Coordinator(id.into());
    agent.create_run(id);
    home.participants
        .push(Participant::new(key.clone(), agent.now()));
    key
}

#[test]
fn a_released_worker_is_found_with_its_subagents_and_compactions() {
    for program in ALL {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        agent.run("ls", "a b");
        let mut helper = agent.spawn("helper");
        helper.set_model("a-new-model");
        helper.prompt("Now");
        helper.finish("Fine.");
        agent.join(&helper);
        agent.compact();
        assert_eq!(home.usage_of(&attempt("a")).context_tokens, None);
        agent.finish("Done.");
        home.participant(&attempt("a")).end = Some(agent.now());

        let usage = home.usage_of(&attempt("a"));
        assert_eq!(spent(&usage), agent.spent() + helper.spent(), "{program:?}");
        assert_eq!(
            (usage.compactions, usage.context_tokens),
            (1, Some(agent.context()))
        );
        assert_eq!(
            (usage.models.len(), &usage.unpriced_models[..]),
            (2, &["a-new-model".to_owned()][..])
        );
        assert!(usage.cost_usd.is_some());
    }
}

#[test]
fn a_session_that_served_two_attempts_is_split_even_if_only_one_is_asked_about() {
    for program in ALL {
        let mut home = AgentHome::new();
        let mut agent = home.agent(program, "both");
        agent.prompt("Hello");
        agent.finish("Hello.");
        let before = agent.spent();
        home.dispatch(&mut agent, "a", "tab:1");
        agent.finish("One.");
        let first = agent.spent();
        home.dispatch(&mut agent, "b", "tab:1");
        agent.compact();
        agent.finish("Two.");
        home.hooks.report("tab:1", &agent, Hook::Stopped("Two."));

        assert_eq!(home.spent_by(&attempt("b")), agent.spent() - first);
        assert_eq!(
            spent(&home.totals(Scope::OpenSessions).accounts[&session(&agent)].usage()),
            before
        );
        home.participants.pop();
        assert_eq!(home.spent_by(&attempt("a")), first - before);
    }
}

#[test]
fn what_a_fork_copies_or_inherits_is_counted_once() {
    for program in ALL {
        let mut home = AgentHome::new();
        let mut agent = home.worker(program, "a");
        agent.run("ls", "");
        agent.compact();
        agent.finish("Done.");
        let mut fork = agent.fork("fork");
        fork.prompt("Try another way");
        fork.hit_limit(start());
        fork.prompt("Again");
        fork.finish("Done again.");
        let mut second = fork.fork("second");
        second.prompt("And another");
        second.finish("Done.");
        let usage = home.usage_of(&attempt("a"));
        assert_eq!(
            spent(&usage),
            agent.spent() + fork.spent() + second.spent(),
            "{program:?}"
        );
        assert_eq!(usage.compactions, 1);
    }
}

#[test]
fn an_open_fork_is_not_charged_for_its_parent() {
    for program in ALL {
        let mut home = AgentHome::new();
        let mut parent = home.agent(program, "parent");
        parent.prompt("Hello");
        parent.finish("Hello.");
        let mut fork = parent.fork("a fork");
        fork.prompt("Go on");
        fork.finish("Done.");
        home.hooks.report("tab:1", &fork, Hook::Stopped("Done."));
        let accounts = home.totals(Scope::OpenSessions).accounts;
        let counted: Vec<_> = accounts
            .iter()
            .map(|(key, it)| (key.clone(), spent(&it.usage())))
            .collect();
        assert_eq!(counted, [(session(&fork), fork.spent())], "{program:?}");
    }
}

#[test]
fn work_after_clear_goes_to_the_attempt_that_is_open() {
    let mut home = AgentHome::new();
    let mut first = home.worker(Program::Claude, "a");
    first.finish("One.");
    let mut second = first.clear("second");
    second.prompt("Carry on");
    second.finish("Two.");
    let for_a = first.spent() + second.spent();
    home.participant(&attempt("a")).end = Some(second.now());
    home.dispatch(&mut second, "b", "tab:a");
    second.finish("Three.");
    let mut third = second.clear("third");
    third.prompt("Carry on");
    third.finish("Four.");
    home.participant(&attempt("b")).end = Some(third.now());
    let mut unrelated = third.clear("unrelated");
    unrelated.prompt("Something else");
    unrelated.finish("Five.");
    home.hooks
        .report("tab:a", &unrelated, Hook::Stopped("Five."));

    assert_eq!(home.spent_by(&attempt("a")), for_a);
    assert_eq!(
        home.spent_by(&attempt("b")),
        first.spent() + second.spent() + third.spent() - for_a
    );
}

#[test]
fn codex_after_clear_is_tied_to_its_attempt_by_orca() {
    let mut home = AgentHome::new();
    let mut first = home.worker(Program::Codex, "a");
    first.finish("One.");
    let mut second = first.clear("second");
    second.prompt("Carry on");
    second.finish("Two.");
    home.hooks.report("tab:a", &second, Hook::Stopped("Two."));
    assert_eq!(home.spent_by(&attempt("a")), first.spent() + second.spent());

    home.hooks.remove("tab:a", second.now());
    home.participant(&attempt("a")).transcript = Some(second.path().to_owned());
    assert_eq!(home.spent_by(&attempt("a")), first.spent() + second.spent());
}

#[test]
fn a_session_that_coordinates_several_runs_is_split_between_them() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut lead = home.agent(program, "lead");
        let mut marks = Vec::new();
        lead.prompt("What does this code do?");
        lead.finish("Not much.");
        marks.push(lead.spent());
        lead.prompt("Coordinate the first job");
        lead.run("ls", "");
        let first = coordinate(&mut home, &mut lead, "run_00000000000a");
        lead.finish("Started.");
        marks.push(lead.spent());
        lead.prompt("Now two more");
        let second = coordinate(&mut home, &mut lead, "run_00000000000b");
        let third = coordinate(&mut home, &mut lead, "run_00000000000c");
        marks.push(lead.spent());
        home.participant(&third).end = Some(lead.now());
        lead.finish("All done.");
        marks.push(lead.spent());
        lead.prompt("Tell me a joke");
        lead.finish("No.");

        for (run, share) in [first, second, third].iter().zip(marks.windows(2)) {
            assert_eq!(home.spent_by(run), share[1] - share[0], "{run:?}");
        }
        let own = home.totals(Scope::Everything).accounts[&session(&lead)].usage();
        assert_eq!(spent(&own), marks[0] + lead.spent() - marks[3]);
    }
}

#[test]
fn a_worker_that_coordinates_a_nested_run_is_counted_as_a_worker() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    let nested = coordinate(&mut home, &mut agent, "run_00000000000a");
    agent.finish("Done.");
    assert_eq!(home.spent_by(&attempt("a")), agent.spent());
    assert_eq!(home.spent_by(&nested), Spent::default());
}

#[test]
fn a_dispatch_id_in_output_or_pasted_elsewhere_claims_nothing() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut worker = home.worker(program, "a");
        worker.finish("Done.");
        let mut lead = home.agent(program, "lead");
        lead.prompt("Coordinate");
        lead.run("orca orchestration worker-start", "use --dispatch-id a");
        lead.prompt("Why did `send --dispatch-id a` fail?");
        lead.finish("It did not.");
        home.hooks
            .report("tab:lead", &lead, Hook::Stopped("It did not."));
        let mut stranger = Transcript::start(
            program,
            home.home.path(),
            &format!("{WORKTREE}-2"),
            "other",
            start(),
        );
        stranger.dispatch("task_1", "a");
        stranger.finish("Not mine.");
        assert_eq!(home.spent_by(&attempt("a")), worker.spent());
    }
}

#[test]
fn a_file_in_two_homes_is_counted_once() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Codex, "a");
    agent.finish("Done.");
    let folder = home
        .home
        .path()
        .join("codex-accounts/work/home/archived_sessions");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::hard_link(agent.path(), folder.join(agent.path().file_name().unwrap())).unwrap();
    assert_eq!(home.spent_by(&attempt("a")), agent.spent());
    std::fs::remove_file(agent.path()).unwrap();
    assert_eq!(home.spent_by(&attempt("a")), agent.spent());
}

#[test]
fn a_home_that_only_the_hook_file_names_is_searched_too() {
    let (mut home, elsewhere) = (AgentHome::new(), tempfile::tempdir().unwrap());
    let mut agents = ["released", "open"]
        .map(|name| Transcript::start(Program::Claude, elsewhere.path(), WORKTREE, name, start()));
    home.dispatch(&mut agents[0], "a", "tab:a");
    agents[0].finish("Done.");
    home.hooks.report("tab:open", &agents[1], Hook::Started);
    assert_eq!(home.spent_by(&attempt("a")), agents[0].spent());
}

#[test]
fn a_queued_dispatch_and_an_advisors_call_are_counted() {
    let mut home = AgentHome::new();
    let agent = home.worker(Program::Claude, "earlier");
    home.participants
        .push(Participant::new(attempt("a"), start()));
    let advice = json!({"type": "advisor_message", "model": "wise", "input_tokens": 700, "output_tokens": 90});
    let usage = json!({"input_tokens": 5, "output_tokens": 1, "iterations": [{"type": "message", "input_tokens": 5}, advice]});
    let queued = json!({"type": "queued_command", "prompt": "Report with --dispatch-id a"});
    for line in [
        json!({"type": "attachment", "timestamp": "2026-03-01T10:05:00Z", "attachment": queued}),
        json!({"type": "assistant", "timestamp": "2026-03-01T10:06:00Z", "message": {"id": "m", "model": "plain", "usage": usage}}),
    ] {
        agent.append(format!("{line}\n").as_bytes());
    }
    let usage = home.usage_of(&attempt("a"));
    assert_eq!(
        (usage.input, usage.output, usage.calls, usage.context_tokens),
        (705, 91, 2, Some(5))
    );
    assert_eq!(
        (usage.models, usage.cost_usd),
        (vec!["plain".to_owned(), "wise".to_owned()], None)
    );
}

#[test]
fn days_are_local_and_since_cuts_between_responses() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    agent.finish("Morning.");
    let morning = agent.spent();
    agent.set_now(start() + TimeDelta::hours(6));
    agent.finish("Past midnight in Tokyo.");
    let tokyo = FixedOffset::east_opt(9 * 3600).unwrap();
    let mut days = |since| {
        let totals = home.usage.read(
            &home.participants,
            Scope::Participants,
            since,
            &tokyo,
            &|_| {},
        );
        let days = totals.accounts[&attempt("a")].days.iter();
        days.map(|(day, models)| (day.to_string(), spent(&models["claude-sonnet-4-5"])))
            .collect::<Vec<_>>()
    };
    let second = ("2026-03-02".to_owned(), agent.spent() - morning);
    assert_eq!(
        days(None),
        [("2026-03-01".to_owned(), morning), second.clone()]
    );
    assert_eq!(days(Some(start() + TimeDelta::hours(1))), [second]);
}

#[test]
fn everything_in_a_pile_is_counted_with_progress() {
    let mut home = AgentHome::new();
    let history = TranscriptHistory {
        files: 12,
        bytes: 3_000_000,
    }
    .write(home.home.path(), start());
    let reports = Mutex::new(Vec::new());
    let report = |progress| reports.lock().unwrap().push(progress);
    let totals = home.usage.read(&[], Scope::Everything, None, &Utc, &report);
    let mut sum = Usage::default();
    totals
        .accounts
        .values()
        .for_each(|account| sum.add(&account.usage()));
    assert_eq!((spent(&sum), totals.accounts.len()), (history.spent, 12));
    let reports = reports.into_inner().unwrap();
    assert!(reports.len() >= 12 && reports.is_sorted_by_key(|it| it.read_bytes));
    assert_eq!(
        reports.last().map(|it| it.read_bytes),
        Some(reports[0].total_bytes)
    );
}

#[test]
fn prices_and_windows_are_listed_or_absent() {
    let tokens = Tokens {
        input: 1000,
        output: 2000,
        cache_read: 10_000,
        cache_write: 4000,
        cache_write_1h: 1000,
    };
    // At $3, $15, $0.30, $3.75 and $6 a million.
    assert_eq!(
        ModelTable::default().cost("claude-sonnet-4-5", tokens),
        Some(Dollars::from_f64(0.05325))
    );
    assert_eq!(
        ModelTable::default().cost("claude-sonnet-4-5-next", tokens),
        None
    );
    // It has no price for writing to the cache, and input costs double above 272,000 tokens.
    assert_eq!(ModelTable::default().cost("gpt-5.4", tokens), None);
    let cost = |input| {
        ModelTable::default().cost(
            "gpt-5.4",
            Tokens {
                input,
                ..Tokens::default()
            },
        )
    };
    assert_eq!(
        [cost(200_000), cost(300_000)],
        [0.5, 1.5].map(|it| Some(Dollars::from_f64(it)))
    );

    let window =
        |model: &str, tokens| Context::new(Some(model.to_owned()), Some(tokens), None).window;
    assert_eq!(
        [
            window("a-new-model", 1),
            window("claude-sonnet-4-5", 300_000)
        ],
        [None, None]
    );
}

#[test]
fn usage_survives_json() {
    let mut home = AgentHome::new();
    home.worker(Program::Codex, "a").finish("Done.");
    let usage = home.usage_of(&attempt("a"));
    let written = serde_json::to_value(&usage).unwrap();
    assert!(written["cost_usd"].is_f64());
    assert_eq!(serde_json::from_value::<Usage>(written).unwrap(), usage);
}
