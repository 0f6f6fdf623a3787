//! A bad line or file costs only itself, and nothing but transcripts is opened.

use std::fs;

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program, Spent, Transcript};
use orca_fixtures::fingerprint;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{AgentHome, BOTH, WORKTREE, attempt, start};
use crate::data::ActivityState;
use crate::evidence::agent_files::Scope;
use crate::evidence::agent_files::activity_reader::Absence;

fn state(home: &mut AgentHome) -> ActivityState {
    home.activity_of(&attempt("a")).unwrap().state
}

/// A worker whose hook has said nothing since it began, so that its transcript decides.
fn worker(home: &mut AgentHome, program: Program) -> Transcript {
    let agent = home.worker(program, "a");
    home.hooks.report("tab:a", &agent, Hook::Thinking);
    agent
}

#[test]
fn lines_that_make_no_sense_are_skipped() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = worker(&mut home, program);
        agent.call("make");
        agent.append(b"\n\0\xff\xfe\r\n[1]\n{\"type\":\"new\",\"payload\":7}\n{\"type\":\"assistant\",\"mess\n");
        agent.append(b"{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tokens\":-1,\"output_tokens\":\"9\"}}}\n");
        agent.append(
            format!(
                "{{\"type\":\"user\",\"message\":{}}}\n",
                "[".repeat(100_000)
            )
            .as_bytes(),
        );
        assert_eq!(state(&mut home), ActivityState::Tool);
        agent.output("ok", 0);
        agent.finish("Done.");
        assert_eq!(state(&mut home), ActivityState::Idle);
        assert_eq!(home.spent_by(&attempt("a")), agent.spent());
    }
}

#[test]
fn a_50_mb_line_costs_only_itself() {
    let mut home = AgentHome::new();
    let mut agent = worker(&mut home, Program::Claude);
    agent.call("cat huge.log");
    assert_eq!(state(&mut home), ActivityState::Tool);
    agent.output("", 25_000_000);
    assert_eq!(state(&mut home), ActivityState::Thinking);
    agent.finish("Done.");
    let totals = home.totals(Scope::Participants);
    assert_eq!(
        super::spent(&totals.accounts[&attempt("a")].usage()),
        agent.spent()
    );
    assert!(
        matches!(&totals.problems[..], [only] if only.ends_with("skipped 1 line of over 4 MiB"))
    );
}

#[test]
fn a_file_that_shrinks_is_replaced_or_vanishes_is_read_afresh() {
    for program in BOTH {
        let mut home = AgentHome::new();
        let mut agent = worker(&mut home, program);
        agent.call("make");
        let (mut earlier, earlier_bytes) = (agent.clone(), fs::read(agent.path()).unwrap());
        agent.output("ok", 0);
        agent.finish("Done.");
        let mut check = |expected, spent| {
            assert_eq!(
                (state(&mut home), home.spent_by(&attempt("a"))),
                (expected, spent)
            );
        };
        check(ActivityState::Idle, agent.spent());

        fs::write(agent.path(), &earlier_bytes).unwrap();
        earlier.output("a longer output", 9000);
        earlier.fail();
        check(ActivityState::ApiError, earlier.spent());

        fs::write(agent.path(), &earlier_bytes).unwrap();
        check(ActivityState::Tool, earlier.spent());

        fs::remove_file(agent.path()).unwrap();
        check(ActivityState::Thinking, Spent::default());
    }
}

#[test]
fn a_broken_hook_file_keeps_the_last_entries_and_proves_no_exit() {
    let mut home = AgentHome::new();
    worker(&mut home, Program::Claude).call("make");
    home.poll();
    fs::write(home.hooks.path(), "{\"version\":2,\"entries\":{\"tab:a\":{").unwrap();
    assert_eq!(state(&mut home), ActivityState::Tool);
    assert!(
        home.activity
            .problem()
            .unwrap()
            .contains("last-status.json")
    );
}

#[test]
fn a_bad_entry_or_half_a_surrogate_pair_costs_only_itself() {
    let mut home = AgentHome::new();
    let agent = home.worker(Program::Claude, "a");
    home.hooks
        .report_with("tab:b", &agent, Hook::Thinking, |entry| *entry = 7.into());
    home.hooks
        .report("tab:a", &agent, Hook::InTool("echo HALF"));
    let text = fs::read_to_string(home.hooks.path()).unwrap();
    // A development build of Orca keeps the file here.
    let moved = home.hooks.path().with_file_name("dev");
    fs::create_dir(&moved).unwrap();
    fs::write(
        moved.join("last-status.json"),
        text.replace("HALF", r"\ud83d"),
    )
    .unwrap();
    fs::remove_file(home.hooks.path()).unwrap();
    let detail = home.activity_of(&attempt("a")).unwrap().detail.unwrap();
    assert!(detail.starts_with("echo \u{fffd}"), "{detail}");
}

#[test]
fn only_a_transcripts_own_place_and_name_are_opened() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    agent.finish("Private.");
    let (claude, contents) = (
        home.home.path().join(".claude"),
        fs::read(agent.path()).unwrap(),
    );
    fs::remove_file(agent.path()).unwrap();
    fs::create_dir(claude.join("projects/p")).unwrap();
    for name in [
        ".credentials.json",
        "history.jsonl",
        "projects/p/7.key",
        "projects/../x.jsonl",
    ] {
        fs::write(claude.join(name), &contents).unwrap();
        agent.set_now(agent.now() + TimeDelta::seconds(1));
        home.hooks
            .report_with("tab:a", &agent, Hook::Thinking, |entry| {
                entry["providerSession"]["transcriptPath"] = claude.join(name).to_str().into();
            });
        home.participant(&attempt("a")).transcript = Some(claude.join(name));
        assert_eq!(home.spent_by(&attempt("a")), Spent::default(), "{name}");
        home.poll();
        assert_eq!(home.activity.steps(&attempt("a"), 5), None, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn links_and_fifos_are_not_read() {
    use std::os::unix::fs::symlink;
    use std::path::Path;

    fn make_fifo(path: &Path) {
        assert!(
            std::process::Command::new("mkfifo")
                .arg(path)
                .status()
                .unwrap()
                .success()
        );
    }
    let spoilers: [fn(&Path, &Path); 3] = [
        |own, outside| symlink(outside, own).unwrap(),
        |own, outside| {
            fs::remove_dir(own.parent().unwrap()).unwrap();
            symlink(outside.parent().unwrap(), own.parent().unwrap()).unwrap();
        },
        |own, _| make_fifo(own),
    ];
    for spoil in spoilers {
        let (mut home, elsewhere) = (AgentHome::new(), tempfile::tempdir().unwrap());
        let agent = worker(&mut home, Program::Claude);
        let mut outside =
            Transcript::start(Program::Claude, elsewhere.path(), WORKTREE, "a", start());
        outside.dispatch("task_1", "a");
        outside.finish("Private.");
        home.poll();
        fs::remove_file(agent.path()).unwrap();
        spoil(agent.path(), outside.path());
        // Without a reason to look at the hook file again.
        home.activity.poll(start());
        assert_eq!(home.activity.steps(&attempt("a"), 5), None);
        assert_eq!(home.activity.observed()[&attempt("a")].context.tokens, None);
        assert_eq!(state(&mut home), ActivityState::Thinking);
        assert_eq!(home.spent_by(&attempt("a")), Spent::default());

        fs::remove_file(home.hooks.path()).unwrap();
        make_fifo(home.hooks.path());
        assert_eq!(home.activity_of(&attempt("a")), Err(Absence::NotFound));
    }
}

#[test]
fn reading_changes_nothing() {
    let mut home = AgentHome::new();
    let agent = worker(&mut home, Program::Codex);
    let folders = [agent.path(), home.hooks.path()].map(|path| path.parent().unwrap().to_owned());
    let before = folders.each_ref().map(|folder| fingerprint(folder));
    home.poll();
    home.totals(Scope::Everything);
    assert_eq!(folders.each_ref().map(|folder| fingerprint(folder)), before);
}

#[test]
fn a_long_search_is_spread_over_several_polls() {
    let mut home = AgentHome::new();
    let mut agent = home.worker(Program::Claude, "a");
    for _ in 0..10 {
        agent.call("cat big.log");
        agent.output("", 1_000_000);
    }
    home.poll();
    assert_eq!(
        home.activity.observed()[&attempt("a")].activity,
        Err(Absence::Searching)
    );
    home.poll();
    assert!(home.activity.observed()[&attempt("a")].activity.is_ok());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    /// `AgentHome` holds each reader that has followed along equal to a new one.
    #[test]
    fn a_file_may_be_cut_anywhere_as_it_is_written(
        program in prop::sample::select(&BOTH[..]),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 4),
    ) {
        let mut home = AgentHome::new();
        let mut agent = worker(&mut home, program);
        agent.run("ls", "£");
        agent.finish("Done.");
        let whole = fs::read(agent.path()).unwrap();
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(whole.len())).collect();
        cuts.extend([0, whole.len() - 1, whole.len()]);
        cuts.sort_unstable();
        fs::write(agent.path(), "").unwrap();
        for piece in cuts.windows(2) {
            agent.append(&whole[piece[0]..piece[1]]);
            state(&mut home);
            home.spent_by(&attempt("a"));
        }
        prop_assert_eq!((state(&mut home), home.spent_by(&attempt("a"))), (ActivityState::Idle, agent.spent()));
    }
}
