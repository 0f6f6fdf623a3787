//! The tally, which must always equal a fresh count, and outlives the transcripts.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io, thread};

use chrono::TimeDelta;
use orca_fixtures::agents::{Program, Transcript};
use orca_fixtures::testing::{KillOnDrop, assert_has, files_in, lines};
use orca_model::{Options, Source, Timestamp, UsageBy, UsageQuery};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tempfile::TempDir;

use super::usage::{all_tokens, everything, report, rows};
use super::{EVERY_PROGRAM, Machine, WORKTREE, open_without_orca};

/// Tells a test that is run again that it is one of the other processes, and in which home.
const HOME_VARIABLE: &str = "ORCA_MODEL_TALLY_HOME";

/// A machine without Orca.
fn open(home: &Path, tally: Option<&Path>) -> Source {
    let options = tally
        .into_iter()
        .fold(Options::default(), Options::tally_in);
    open_without_orca(home, options)
}

fn long_ago() -> Timestamp {
    "2026-08-20T09:00:00Z".parse().unwrap()
}

/// A home with one finished session, and a directory for its tally.
struct Home {
    directory: TempDir,
    agent: Transcript,
}

impl Home {
    fn new(program: Program) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let mut agent = Transcript::start(program, directory.path(), WORKTREE, "first", long_ago());
        agent.prompt("A private prompt");
        agent.title("A private title");
        agent.run_failing("private-command && cargo test private_name", "");
        agent.finish("Private words.");
        Self { directory, agent }
    }

    fn tally_directory(&self) -> PathBuf {
        self.directory.path().join("orca-viz")
    }

    fn tally(&self) -> PathBuf {
        self.tally_directory().join("tally.db")
    }

    fn open(&self) -> Source {
        open(self.directory.path(), Some(&self.tally_directory()))
    }

    /// The tokens, and why some may be missing.
    fn total(&self) -> (u64, Vec<String>) {
        let report = everything(&self.open());
        (report.total.tokens(), report.problems)
    }

    fn tokens_without_tally(&self) -> u64 {
        all_tokens(&open(self.directory.path(), None))
    }

    fn whole(&self) -> (u64, Vec<String>) {
        (self.agent.spent().tokens(), Vec::new())
    }
}

#[derive(Clone, Debug)]
enum Change {
    Start(Program),
    Call,
    Turn,
    Subagent,
    Compact,
    Fork,
    /// The last line is half written when it is counted.
    HalfLine,
    /// The file is written anew with so many calls.
    Replace(u8),
    /// One of the other processes is killed, and another is started.
    Kill,
    Count,
}

fn change() -> impl Strategy<Value = Change> {
    use Change::*;
    prop_oneof![
        1 => select(&EVERY_PROGRAM).prop_map(Start),
        1 => (0..4_u8).prop_map(Replace),
        8 => select(vec![Call, Call, Turn, Turn, Subagent, Compact, Fork, HalfLine, Kill, Count, Count]),
    ]
}

/// Another process, which counts over and over with the same tally.
struct Counter(KillOnDrop);

impl Counter {
    /// Returns once it has begun.
    fn start(home: &Path) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact"])
            .env(HOME_VARIABLE, home)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let line = lines(child.stderr.as_mut().unwrap()).next();
        assert_eq!(line.unwrap(), "counting");
        Self(KillOnDrop(child))
    }

    fn serve(home: &Path) -> ! {
        // However the test ends, that closes the pipe.
        thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(0);
        });
        writeln!(io::stderr(), "counting").unwrap();
        loop {
            everything(&open(home, Some(&home.join("orca-viz"))));
            thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        let has_crashed = self.0.0.try_wait().unwrap().is_some();
        assert!(
            !has_crashed || thread::panicking(),
            "another process crashed while counting"
        );
    }
}

fn check_tally_through(first: Program, changes: Vec<(Change, Index)>) {
    let directory = tempfile::tempdir().unwrap();
    let (home, tally) = (directory.path(), directory.path().join("orca-viz"));
    let begin = |program, number: usize, now| {
        let mut agent = Transcript::start(program, home, WORKTREE, &format!("agent {number}"), now);
        agent.prompt("Fix the build");
        agent
    };
    let mut agents = vec![(first, long_ago(), begin(first, 0, long_ago()))];
    let mut counters = [(); 2].map(|()| Counter::start(home));
    let lasting = open(home, Some(&tally));
    let check = || {
        let sums = |source: &Source| report(source, &UsageQuery::new(UsageBy::Session));
        let fresh = sums(&open(home, None));
        assert_eq!(sums(&open(home, Some(&tally))), fresh);
        lasting.refresh();
        assert_eq!(sums(&lasting), fresh);
    };

    for ((change, index), step) in changes.into_iter().zip(1..) {
        let (now, count) = (long_ago() + TimeDelta::minutes(step), agents.len());
        let number = index.index(count);
        let (program, began, agent) = &mut agents[number];
        let (program, has_own_file) = (*program, program.kind() != "opencode");
        agent.set_now(now);
        match change {
            Change::Start(program) => agents.push((program, now, begin(program, count, now))),
            Change::Call => agent.run("make", ""),
            Change::Turn => {
                agent.finish("Done.");
                agent.prompt("Go on");
            }
            Change::Subagent => {
                let mut subagent = agent.spawn(&format!("subagent {step}"));
                subagent.finish("Looks right.");
                agent.join(&subagent);
            }
            Change::Compact => agent.compact(),
            Change::Fork => {
                let mut fork = agent.fork(&format!("agent {count}"));
                fork.prompt("Try another way");
                agents.push((program, now, fork));
            }
            Change::HalfLine if has_own_file => {
                agent.run("make", "");
                let whole = fs::read(agent.path()).unwrap();
                let (written, rest) = whole.split_at(whole.len() - 40);
                let file = fs::File::options().write(true).open(agent.path()).unwrap();
                file.set_len(written.len() as u64).unwrap();
                check();
                agent.append(rest);
            }
            Change::Replace(calls) if has_own_file => {
                fs::remove_file(agent.path()).unwrap();
                *agent = begin(program, number, *began);
                agent.set_now(now);
                agent.set_context(1_000 * step.unsigned_abs());
                (0..calls).for_each(|_| agent.run("make", ""));
                agent.finish("Done.");
            }
            Change::Kill => counters[index.index(2)] = Counter::start(home),
            Change::Count | Change::HalfLine | Change::Replace(_) => check(),
        }
    }
    check();
    drop(counters);
    check();
}

#[test]
fn a_tally_equals_a_fresh_count_whatever_happens_and_whoever_else_counts() {
    if let Some(home) = env::var_os(HOME_VARIABLE) {
        Counter::serve(Path::new(&home));
    }
    let config = Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let changes = prop::collection::vec((change(), any::<Index>()), 5..20);
    let outcome =
        TestRunner::new(config).run(&(select(&EVERY_PROGRAM), changes), |(first, changes)| {
            check_tally_through(first, changes);
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn totals_outlive_the_transcripts_and_the_tally_holds_none_of_their_words() {
    for program in EVERY_PROGRAM {
        let home = Home::new(program);
        assert_eq!(home.total(), home.whole());
        let stored = String::from_utf8_lossy(&fs::read(home.tally()).unwrap()).to_lowercase();
        for words in [
            "private prompt",
            "private title",
            "private-",
            "private_",
            "private words",
            "never-show",
        ] {
            assert!(!stored.contains(words), "{program:?} {words}");
        }

        fs::remove_file(home.agent.path()).unwrap();
        assert_eq!(home.total(), home.whole(), "{program:?}");
        let by_project = rows(&home.open(), &UsageQuery::new(UsageBy::Project));
        assert_eq!(by_project, [("shop".to_owned(), home.whole().0)]);
        assert_eq!(home.tokens_without_tally(), 0);
    }
}

#[test]
fn a_fork_takes_no_tokens_from_a_parent_that_was_deleted() {
    use Program::*;
    for program in [Claude, OldCodex, Grok, Pi] {
        let home = Home::new(program);
        let mut fork = home.agent.fork("fork");
        fork.prompt("Try another way");
        fork.finish("Done.");
        let expected = ((home.agent.spent() + fork.spent()).tokens(), Vec::new());
        assert_eq!(home.total(), expected);
        fs::remove_file(home.agent.path()).unwrap();
        assert_eq!(home.total(), expected, "{program:?}");
    }
}

#[test]
fn a_response_that_grok_logs_before_its_transcript_has_it_is_not_lost() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Grok);
    let (path, prompted_at) = (agent.transcript.path().to_owned(), machine.orca.now());
    machine.call(&mut agent, "make");
    for file in [path.with_file_name("events.jsonl"), path] {
        let file = fs::File::options().write(true).open(file).unwrap();
        file.set_modified(prompted_at.into()).unwrap();
    }
    let tally = tempfile::tempdir().unwrap();
    let total = || all_tokens(&open(machine.orca.dir(), Some(tally.path())));
    total();
    machine.write(&mut agent, |agent| agent.output("", 0));
    assert_eq!(total(), agent.tokens());
}

#[test]
fn what_a_watcher_saw_is_kept_when_the_transcript_goes() {
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    let watcher = machine.open_with_tally();
    machine.finish(&mut agent, "Done.");
    watcher.refresh();
    fs::remove_file(agent.transcript.path()).unwrap();
    assert_eq!(all_tokens(&machine.open_with_tally()), agent.tokens());
}

#[test]
fn a_transcript_that_is_in_the_tally_is_not_read_again() {
    let mut home = Home::new(Program::Claude);
    home.total();
    // A change in the middle of the file would show only if that part were read.
    let text = fs::read_to_string(home.agent.path()).unwrap();
    let changed = text.replacen("\"input_tokens\"", "\"xxxxx_tokens\"", 2);
    fs::write(home.agent.path(), changed).unwrap();
    home.agent.run("make", "");
    assert_eq!(home.total(), home.whole());
    assert!(home.tokens_without_tally() < home.whole().0);
}

#[cfg(unix)]
#[test]
fn the_tally_is_private() {
    let home = Home::new(Program::Claude);
    home.total();
    assert_eq!(orca_fixtures::testing::mode(&home.tally()) & 0o077, 0);
}

#[test]
fn a_damaged_tally_is_set_aside_and_the_total_says_what_may_be_missing() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes[..16].fill(b'x'),
        |bytes| bytes.truncate(5_000),
        |bytes| {
            let model = bytes.windows(8).position(|window| window == b"opus-5-6");
            bytes[model.unwrap()] = b'X';
        },
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        let home = Home::new(Program::Claude);
        home.total();
        let mut bytes = fs::read(home.tally()).unwrap();
        damage(&mut bytes);
        fs::write(home.tally(), &bytes).unwrap();

        for _ in 0..2 {
            let (tokens, problems) = home.total();
            assert_eq!(tokens, home.whole().0, "damage {number}");
            assert_eq!(problems.len(), 1, "damage {number}");
            assert_has(&problems[0], "a damaged tally was set aside");
        }
        let kept = files_in(&home.tally_directory())
            .into_iter()
            .filter(|path| *path != home.tally())
            .map(|path| fs::read(path).unwrap());
        assert!(Vec::from_iter(kept) == [bytes], "damage {number}");
        fs::remove_file(home.agent.path()).unwrap();
        assert_eq!(home.total().0, home.whole().0);
    }
}

/// Its transcripts have gone, so all that it has must be understood.
#[test]
fn a_tally_of_version_1_opens_whole() {
    let home = tempfile::tempdir().unwrap();
    let sample = include_bytes!("../../samples/tally-v1.db");
    fs::write(home.path().join("tally.db"), sample).unwrap();
    let source = open(home.path(), Some(home.path()));
    let report = report(&source, &UsageQuery::new(UsageBy::Session));
    assert_eq!(report.problems, [""; 0]);
    let describe = |row: &orca_model::UsageRow| {
        let (session, usage) = (
            source.find_session(row.key.as_ref().unwrap()).unwrap(),
            &row.usage,
        );
        let tokens = [
            usage.input,
            usage.output,
            usage.cache_read,
            usage.cache_write,
        ];
        let files: Vec<_> = session.work.files().collect();
        format!(
            "{} {:?} {tokens:?} in {} calls, {files:?}\n",
            session.kind, usage.models, usage.calls
        )
    };
    let sessions: String = report.rows.iter().map(describe).collect();
    insta::assert_snapshot!(sessions);
}

#[test]
fn a_tally_of_a_newer_version_is_left_alone() {
    const USER_VERSION_BYTE: usize = 63;
    let home = Home::new(Program::Claude);
    home.total();
    let mut bytes = fs::read(home.tally()).unwrap();
    bytes[USER_VERSION_BYTE] += 1;
    fs::write(home.tally(), &bytes).unwrap();
    let (tokens, problems) = home.total();
    assert_eq!(tokens, home.whole().0);
    assert_has(&problems[0], "is from a newer orca-viz");
    assert!(fs::read(home.tally()).unwrap() == bytes);
}

#[test]
fn everything_works_where_no_tally_can_be_written() {
    let mut home = Home::new(Program::Claude);
    let in_the_way = "a file, where a directory is needed";
    fs::write(home.tally_directory(), in_the_way).unwrap();
    let source = home.open();
    assert_eq!(all_tokens(&source), home.whole().0);
    home.agent.run("make", "");
    source.refresh();
    assert_eq!(all_tokens(&source), home.whole().0);
    assert_eq!(home.total(), home.whole());
}

#[test]
fn the_demo_writes_no_tally() {
    let mut machine = Machine::new();
    let agent = machine.in_no_run(Program::Claude);
    let tally = tempfile::tempdir().unwrap();
    let source = machine.open_with(|options| options.demo().tally_in(tally.path()));
    assert_eq!(all_tokens(&source), agent.tokens());
    assert_eq!(fs::read_dir(tally.path()).unwrap().count(), 0);
}
