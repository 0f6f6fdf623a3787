//! What commands show from agents' own files.

use orca_fixtures::agents::{Hook, HookFile, Process, Program, Status, Transcript};
use orca_fixtures::{Era, Fixture, Start, Worker};
use serde_json::Value;

use crate::support::{User, each};

/// One worker, in a tool, with most of its context in use.
pub(crate) struct AtWork {
    orca: Fixture,
    pub(crate) user: User,
    pub(crate) worker: Worker,
    pub(crate) transcript: Transcript,
    _process: Process,
}

impl AtWork {
    pub(crate) fn new() -> Self {
        let orca = Fixture::new(Era::Runs);
        let user = User::of(&orca);
        let task = orca.task(orca.run("Ship it"), "Card form");
        let worker = orca.start_with(task, Start::agent("claude").worktree("shop", "/src/shop"));
        let (home, now) = (user.path(""), orca.now());
        let mut transcript = Transcript::start(Program::Claude, &home, "/src/shop", "cards", now);
        transcript.set_model("house-model");
        transcript.dispatch(&task.id, &worker.id);
        transcript.run("cat .env", "TOOL OUTPUT");
        transcript.set_context(170_000);
        transcript.call("npm test");
        let pane = worker.terminal.pane.unwrap();
        HookFile::new(orca.dir()).report(&pane, &transcript, Hook::InTool("npm test"));
        orca.set_now(transcript.now());
        let mut process = Process::start(&transcript);
        process.set_status(Status::Busy, transcript.now());
        Self {
            _process: process,
            orca,
            user,
            worker,
            transcript,
        }
    }
}

pub(crate) const PRICES: &str = "[models.house-model]
input = 2
output = 10
cache-read = 0.5
cache-write = 4
context-window = 200_000";

#[test]
fn activity_context_and_cost_are_in_each_command() {
    let AtWork { user, worker, .. } = &AtWork::new();
    let mut transcript = user.transcript(&["usage"]);
    user.configure(PRICES);
    let peek = format!("peek {}", worker.task.id);
    transcript += &user.transcript(&["status", "show", &peek, "usage latest", "usage --by model"]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn usage_is_what_the_transcript_records_unless_agent_files_are_off() {
    let at_work = AtWork::new();
    let (user, spent) = (&at_work.user, at_work.transcript.spent());
    let total = &user.json("usage --by day")["total"];
    assert_eq!(total["output"], spent.output);
    assert_eq!(total["cache_read"], spent.cache_read);
    assert_eq!(total["cost_usd"], Value::Null);
    let agent = &user.json("agents --no-agent-files")["agents"][0];
    assert!(agent["activity"].is_null() && agent["usage"].is_null());
}

#[test]
fn a_full_context_needs_a_person_only_if_that_is_asked_for() {
    let AtWork { user, .. } = &AtWork::new();
    user.configure(PRICES);
    for (line, counts) in [("attention", false), ("attention --alert-on-context", true)] {
        let findings = &user.json(line)["findings"];
        assert_eq!(each(findings, "kind"), ["context-high"]);
        assert_eq!(findings[0]["needs_person"], counts);
    }
}

#[test]
fn peek_follows_each_step_once_until_the_task_ends() {
    let mut at_work = AtWork::new();
    let line = format!("peek {} --follow --json -n 1", at_work.worker.task.id);
    let mut peek = at_work.user.start(&line);
    assert_eq!(peek.stdout.next_json()["text"], "npm test");
    at_work.transcript.output("TOOL OUTPUT", 0);
    at_work.transcript.finish("All finished.");
    assert_eq!(peek.stdout.next_json()["text"], "All finished.");
    at_work.orca.succeed(at_work.worker);
    assert_eq!(peek.exit_code(), Some(0));
}
