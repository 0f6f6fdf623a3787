//! No size, date or compression changes an answer.

use std::fs;

use chrono::TimeDelta;
use orca_fixtures::agents::{Hook, Program};
use orca_fixtures::testing::assert_has;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::usage::all_tokens;
use super::{BOTH, Machine, tokens};

#[test]
fn long_transcripts_keep_their_ties_and_their_findings() {
    let mut machine = Machine::new();
    let mut agents = Vec::new();
    for program in BOTH.repeat(3) {
        let (_, mut agent) = machine.worker(program, machine.run, "Do it");
        machine.write(&mut agent, |agent| agent.output("", 3_000_000));
        machine.say(&mut agent, "All finished.");
        agents.push(agent);
    }
    machine.orca.pass_minutes(1);
    for finding in machine.check(&["blocked worker-stopped"; 6]) {
        assert_has(&finding.summary, "ended its turn without reporting");
    }
}

#[test]
fn the_tokens_after_a_huge_prompt_do_not_go_to_a_run_that_has_finished() {
    let mut machine = Machine::new();
    let mut agent = machine.coordinator();
    let worker = machine.orca.worker(machine.run, "Do it");
    machine.orca.succeed(worker);
    machine.finish(&mut agent, "It has shipped.");
    let of_run = agent.tokens();
    machine.orca.pass_minutes(5);
    machine.act(&mut agent, Hook::Thinking, |agent| {
        agent.prompt(&format!(
            "What is in this picture? {}",
            "iVBO Rw0K".repeat(600_000)
        ));
        agent.run("ls", "");
    });
    let snapshot = machine.open().count_usage(None);
    let session = &snapshot.sessions[0];
    let prompt = session.last_prompt.as_ref().unwrap();
    assert!(prompt.starts_with("What is in this picture?"));
    assert_eq!(tokens(&session.usage), agent.tokens());
    assert_eq!(tokens(&snapshot.recent[0].usage), of_run);
}

#[test]
fn an_entry_that_is_dated_ahead_changes_nothing_for_the_others() {
    let mut machine = Machine::new();
    let _agents =
        [Program::Claude, Program::Codex, Program::Pi].map(|program| machine.in_no_run(program));
    let (expected, now) = (machine.doings(), machine.orca.now());
    machine.orca.set_now(now + TimeDelta::hours(7));
    let _ahead = machine.in_no_run(Program::Claude);
    machine.orca.set_now(now);
    assert_eq!(machine.doings()[..3], expected);
    machine.check(&[]);
}

#[test]
fn a_compressed_rollout_is_counted_and_only_once() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Codex);
    machine.finish(&mut agent, "Done.");
    let total = || all_tokens(&machine.open_with_tally());
    assert_eq!(total(), agent.tokens());

    let path = agent.transcript.path();
    let compressed = compress_to_vec(&fs::read(path).unwrap()[..], CompressionLevel::Fastest);
    fs::write(path.with_extension("jsonl.zst"), compressed).unwrap();
    assert_eq!(total(), agent.tokens());
    fs::remove_file(path).unwrap();
    assert_eq!(total(), agent.tokens());
    assert_eq!(all_tokens(&machine.open()), agent.tokens());
}
