//! A bad line or file costs only itself, and nothing but transcripts is opened.

use std::fs;

use orca_fixtures::agents::{Hook, Program};
use orca_fixtures::testing::assert_lacks;
use orca_model::{ActivityState, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::usage::all_tokens;
use super::{BOTH, Hooks, Machine, WORKTREE};

const WITH_LINES: [Program; 4] = [Program::Claude, Program::Codex, Program::Grok, Program::Pi];

/// The state of the one agent, and all the tokens, as a source that stays open has them.
fn follow(source: &Source) -> (Option<ActivityState>, u64) {
    let snapshot = source.refresh();
    let session = snapshot.sessions.first();
    let state = session.and_then(|session| session.state());
    (state, all_tokens(source))
}

#[test]
fn lines_that_make_no_sense_are_skipped() {
    let deep = format!(
        "{{\"type\":\"user\",\"message\":{}}}\n",
        "[".repeat(100_000)
    );
    let bad_lines: [&[u8]; 6] = [
        b"\n\0\xff\xfe\r\n",
        b"[1]\n",
        b"{\"type\":\"new\",\"payload\":7}\n",
        b"{\"type\":\"assistant\",\"mess\n",
        b"{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tokens\":-1,\"output_tokens\":\"x\"}}}\n",
        deep.as_bytes(),
    ];
    for program in WITH_LINES {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        let source = machine.open();
        for line in bad_lines {
            machine.write(&mut agent, |agent| {
                agent.call("make");
                agent.append(line);
            });
            assert_eq!(
                follow(&source),
                (Some(ActivityState::Tool), agent.tokens()),
                "{program:?}"
            );
            machine.write(&mut agent, |agent| agent.output("", 0));
        }
    }
}

#[test]
fn a_file_that_shrinks_or_is_rewritten_is_read_afresh() {
    for program in BOTH {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.in_no_run(program);
        let (mut earlier, path) = (agent.transcript.clone(), agent.transcript.path().to_owned());
        let (earlier_bytes, source) = (fs::read(&path).unwrap(), machine.open());
        machine.write(&mut agent, |agent| {
            agent.run("make", "");
            agent.finish("Done.");
        });
        assert_eq!(follow(&source), (Some(ActivityState::Idle), agent.tokens()));

        fs::write(&path, &earlier_bytes).unwrap();
        earlier.output("a longer output", 9_000);
        earlier.fail();
        assert_eq!(
            follow(&source),
            (Some(ActivityState::ApiError), earlier.spent().tokens())
        );
        fs::write(&path, &earlier_bytes).unwrap();
        assert_eq!(
            follow(&source),
            (Some(ActivityState::Tool), earlier.spent().tokens())
        );
    }
}

#[test]
fn a_hook_status_that_breaks_keeps_its_last_entries() {
    for hooks in Hooks::PRESENT {
        let mut machine = Machine::with(hooks);
        let mut agent = machine.in_no_run(Program::Codex);
        machine.act(&mut agent, Hook::Permission("cargo test"), |_| {});
        let source = machine.open();
        fs::write(machine.hooks.path(), r#"{"version":2,"entries":{"tab:a":{"#).unwrap();
        assert_eq!(follow(&source).0, Some(ActivityState::Permission));
    }
}

#[test]
fn a_bad_entry_or_half_a_surrogate_pair_costs_only_itself() {
    let mut machine = Machine::with(Hooks::Json);
    let agent = machine.in_no_run(Program::Claude);
    let hooks = &mut machine.hooks;
    hooks.report_with("tab:bad", &agent.transcript, Hook::Thinking, json!(7));
    machine.report_amp("tab:leaf", Hook::InTool("echo HALF"), json!({}));
    let text = fs::read_to_string(machine.hooks.path()).unwrap();
    fs::remove_file(machine.hooks.path()).unwrap();
    // A development build of Orca keeps the file here.
    let folder = machine.hooks.path().with_file_name("dev");
    fs::create_dir(&folder).unwrap();
    fs::write(
        folder.join("last-status.json"),
        text.replace("HALF", r"\ud83d"),
    )
    .unwrap();
    let doings = machine.doings();
    let is_mended = |doing: &String| doing.starts_with("Bash echo \u{fffd}");
    assert!(doings.iter().any(is_mended), "{doings:?}");
    assert!(doings.contains(&"Bash cargo test".to_owned()));
}

#[test]
fn a_path_from_orca_opens_only_what_has_a_transcripts_place_and_name() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Claude);
    machine.write(&mut agent, |agent| agent.finish("Private."));
    let (home, contents) = (
        machine.orca.dir().join(".claude"),
        fs::read(agent.transcript.path()).unwrap(),
    );
    fs::remove_file(agent.transcript.path()).unwrap();
    fs::create_dir(home.join("projects/p")).unwrap();
    for name in [
        ".credentials.json",
        "history.jsonl",
        "projects/p/7.key",
        "projects/../x.jsonl",
    ] {
        fs::write(home.join(name), &contents).unwrap();
        let changes = json!({"providerSession": {"transcriptPath": home.join(name)}});
        machine.report(&agent, Hook::Thinking, changes);
        assert_nothing_was_read(&machine.open());
    }
}

#[track_caller]
fn assert_nothing_was_read(source: &Source) {
    for session in &source.refresh().sessions {
        let detail = source.session(session, 5).unwrap();
        assert_lacks(&format!("{detail:?}"), "Private.");
    }
    assert_eq!(all_tokens(source), 0);
}

#[cfg(unix)]
#[test]
fn links_and_fifos_are_not_read() {
    use std::os::unix::fs::symlink;
    use std::path::Path;

    fn make_fifo(path: &Path) {
        let status = std::process::Command::new("mkfifo").arg(path).status();
        assert!(status.unwrap().success());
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
        let (mut machine, elsewhere) = (Machine::with(Hooks::Json), tempfile::tempdir().unwrap());
        let terminal = machine.orca.terminal();
        let mut agent = machine.start(Program::Claude, terminal, WORKTREE);
        machine.prompt(&mut agent, "Fix the build");
        let mut outside =
            machine.transcript_in(elsewhere.path(), Program::Claude, &terminal.handle);
        outside.prompt("Private.");
        outside.finish("Private.");
        let source = machine.open();
        fs::remove_file(agent.transcript.path()).unwrap();
        spoil(agent.transcript.path(), outside.path());
        assert_nothing_was_read(&source);

        fs::remove_file(machine.hooks.path()).unwrap();
        make_fifo(machine.hooks.path());
        assert_nothing_was_read(&machine.open());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_may_be_cut_anywhere_as_it_is_written(
        program in prop::sample::select(&WITH_LINES),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 4),
    ) {
        let mut machine = Machine::with(Hooks::Absent);
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, |agent| {
            agent.run("ls", "£");
            agent.finish("Done.");
        });
        let whole = fs::read(agent.transcript.path()).unwrap();
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(whole.len())).collect();
        cuts.extend([0, whole.len() - 1, whole.len()]);
        cuts.sort_unstable();
        fs::write(agent.transcript.path(), "").unwrap();
        let source = machine.open();
        for piece in cuts.windows(2) {
            agent.transcript.append(&whole[piece[0]..piece[1]]);
            prop_assert_eq!(follow(&source), follow(&machine.open()));
        }
        prop_assert_eq!(follow(&source), (Some(ActivityState::Idle), agent.tokens()));
    }
}
