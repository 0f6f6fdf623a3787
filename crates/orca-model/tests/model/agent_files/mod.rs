//! Agents' own files beside a database: states, findings, rows and sums.

mod context;
mod corpus;
mod damage;
mod demo;
mod edits;
mod exits;
mod findings;
mod formats;
mod homes;
mod hooks;
mod in_no_run;
mod lost_reports;
mod plan_limits;
mod programs;
mod repeating;
mod several_sources;
mod shares;
mod sizes;
mod states;
mod tally;
mod ties;
mod turns;
mod usage;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use orca_fixtures::agents::{Hook, HookFile, Process, Program, Status, Transcript};
use orca_fixtures::{Era, Fixture, Run, Start, Terminal, Worker};
use orca_model::present::AgentRow;
use orca_model::{Finding, NoticeKind, Options, Session, Snapshot, Source, Sources, Usage};
use serde_json::{Value, json};

use crate::rules::{assert_findings, assert_says, kind_in_words};
use crate::support::{environment, notices, options};

const WORKTREE: &str = "/src/shop";

/// The programs that most people use, and whose files show the most.
const BOTH: [Program; 2] = [Program::Claude, Program::Codex];

const EVERY_PROGRAM: [Program; 8] = [
    Program::Claude,
    Program::Codex,
    Program::OldCodex,
    Program::Grok,
    Program::Pi,
    Program::Omp,
    Program::OpenCode,
    Program::OldOpenCode,
];

/// Where Orca keeps its hook status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Hooks {
    Json,
    Database,
    Absent,
}

impl Hooks {
    const ALL: [Self; 3] = [Self::Json, Self::Database, Self::Absent];
    const PRESENT: [Self; 2] = [Self::Json, Self::Database];
}

/// A running Orca whose data directory is also its agents' home.
struct Machine {
    orca: Fixture,
    hooks: HookFile,
    run: Run,
}

/// A running agent in a pane. Dropping one of Codex's frees its lock, and so kills it.
struct Agent {
    pane: String,
    transcript: Transcript,
    process: Option<Process>,
}

impl Agent {
    fn tokens(&self) -> u64 {
        self.transcript.spent().tokens()
    }

    fn kill(&mut self) {
        self.process.take().unwrap().kill();
    }

    fn quit(&mut self) {
        self.transcript.quit();
        self.process.take().unwrap().quit();
    }
}

impl Machine {
    fn new() -> Self {
        Self::with(Hooks::Database)
    }

    fn with(hooks: Hooks) -> Self {
        Self::of(Era::Runs, hooks)
    }

    fn of(era: Era, hooks: Hooks) -> Self {
        let orca = Fixture::new(era);
        orca.mark_running();
        Self {
            hooks: match hooks {
                Hooks::Json => HookFile::new(orca.dir()),
                Hooks::Database => HookFile::database(orca.dir()),
                Hooks::Absent => HookFile::new(&orca.dir().join("where-nobody-looks")),
            },
            run: orca.run("Ship it"),
            orca,
        }
    }

    /// An agent that has not been prompted yet.
    fn start(&self, program: Program, terminal: Terminal, cwd: &str) -> Agent {
        let (home, now) = (self.orca.dir(), self.orca.now());
        let transcript = Transcript::start(program, home, cwd, &terminal.handle, now);
        Agent {
            pane: terminal.pane.unwrap_or(terminal.handle).to_string(),
            process: Some(Process::start(&transcript)),
            transcript,
        }
    }

    /// Orca gives a new task to an agent that is already there.
    fn hand_over(&self, title: &str, start: Start) -> Worker {
        self.orca
            .worker_with(self.run, title, start.worktree("shop", WORKTREE))
    }

    /// Orca starts a worker, whose agent has not been given its task yet.
    fn start_worker(&self, program: Program, run: Run, title: &str) -> (Worker, Agent) {
        let start = Start::agent(program.kind()).worktree("shop", WORKTREE);
        let worker = self.orca.worker_with(run, title, start);
        (worker, self.start(program, worker.terminal, WORKTREE))
    }

    /// A worker that has been handed a task and is in its first tool.
    fn worker(&mut self, program: Program, run: Run, title: &str) -> (Worker, Agent) {
        let (worker, mut agent) = self.start_worker(program, run, title);
        self.act(&mut agent, Hook::InTool("npm test"), |agent| {
            agent.dispatch_spec(&worker.task.id, &worker.id, title);
            agent.call("npm test");
        });
        (worker, agent)
    }

    /// The coordinator, waiting for mail.
    fn coordinator(&mut self) -> Agent {
        const WAIT: &str = "orca orchestration check --wait";
        let run = self.run;
        let mut agent = self.start(Program::Claude, run.coordinator, WORKTREE);
        self.act(&mut agent, Hook::InTool(WAIT), |agent| {
            agent.prompt("Ship it");
            agent.create_run(&run.id);
            agent.call(WAIT);
        });
        agent
    }

    /// An agent in no Run that has just been prompted.
    fn prompted(&mut self, program: Program) -> Agent {
        self.prompted_in(program, WORKTREE)
    }

    fn prompted_in(&mut self, program: Program, cwd: &str) -> Agent {
        let mut agent = self.start(program, self.orca.terminal(), cwd);
        self.prompt(&mut agent, "Fix the build");
        agent
    }

    /// An agent in no Run, in its first tool.
    fn in_no_run(&mut self, program: Program) -> Agent {
        let mut agent = self.prompted(program);
        self.call(&mut agent, "cargo test");
        agent
    }

    /// The agent acts, its process and its hook report, and the clock moves on to then.
    fn act(&mut self, agent: &mut Agent, hook: Hook<'_>, action: impl FnOnce(&mut Transcript)) {
        self.write(agent, action);
        self.set_status(agent, hook.status());
        self.report(agent, hook, json!({}));
    }

    /// Only its hook reports, with these changes to the usual entry.
    fn report(&mut self, agent: &Agent, hook: Hook<'_>, changes: Value) {
        self.hooks
            .report_with(&agent.pane, &agent.transcript, hook, changes);
    }

    /// The agent acts, and only its transcript shows that.
    fn write(&self, agent: &mut Agent, action: impl FnOnce(&mut Transcript)) {
        agent.transcript.set_now(self.orca.now());
        action(&mut agent.transcript);
        self.orca.set_now(agent.transcript.now());
    }

    /// Adds a line to a transcript, with the present time.
    fn append(&self, agent: &Agent, mut line: Value) {
        line["timestamp"] = json!(self.orca.now());
        agent.transcript.append(format!("{line}\n").as_bytes());
    }

    fn set_status(&self, agent: &mut Agent, status: Status) {
        if let Some(process) = &mut agent.process {
            process.set_status(status, self.orca.now());
        }
    }

    fn prompt(&mut self, agent: &mut Agent, text: &str) {
        self.act(agent, Hook::Thinking, |agent| agent.prompt(text));
    }

    fn call(&mut self, agent: &mut Agent, command: &str) {
        self.act(agent, Hook::InTool(command), |agent| agent.call(command));
    }

    fn say(&mut self, agent: &mut Agent, words: &str) {
        self.act(agent, Hook::Stopped(words), |agent| agent.finish(words));
    }

    /// Its tool returns, and it ends its turn.
    fn finish(&mut self, agent: &mut Agent, words: &str) {
        self.write(agent, |agent| agent.output("", 0));
        self.say(agent, words);
    }

    fn options(&self) -> Options {
        options(&self.orca).environment(environment(self.orca.dir()))
    }

    fn open(&self) -> Source {
        self.open_with(|options| options)
    }

    fn open_with(&self, choose: impl FnOnce(Options) -> Options) -> Source {
        Source::open_with(self.orca.path(), choose(self.options())).unwrap()
    }

    /// It keeps its tally in the machine's home.
    fn open_with_tally(&self) -> Source {
        self.open_with(|options| options.tally_in(self.tally_directory()))
    }

    fn tally_directory(&self) -> PathBuf {
        self.orca.dir().join(".local/share/orca-viz")
    }

    /// A transcript in any home, of which neither a process nor a hook tells.
    fn transcript_in(&self, home: &Path, program: Program, name: &str) -> Transcript {
        Transcript::start(program, home, WORKTREE, name, self.orca.now())
    }

    /// The tokens of the most recent run.
    fn tokens_of_run(&self) -> u64 {
        tokens(&self.open().count_usage(None).recent[0].usage)
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.open().snapshot()
    }

    /// The notices about what cannot be seen.
    fn blind_spots(&self) -> Vec<String> {
        notices(&self.open(), NoticeKind::MissingEvidence)
    }

    /// An agent as it is listed, with its tokens counted.
    #[track_caller]
    fn session(&self, agent: &Agent) -> Arc<Session> {
        let snapshot = self.open().count_usage(None);
        let listed = snapshot.session(None, &agent.transcript.session().into());
        Arc::clone(listed.unwrap_or_else(|| panic!("it is not among {:#?}", snapshot.sessions)))
    }

    /// What each listed agent is doing, in the words of its row.
    fn doings(&self) -> Vec<String> {
        let snapshot = self.snapshot();
        let rows = snapshot
            .sessions
            .iter()
            .map(|session| AgentRow::alone(&snapshot, session));
        rows.map(|row| row.doing().to_string()).collect()
    }

    /// `expected` is as for [`assert_findings`].
    #[track_caller]
    fn check(&self, expected: &[&str]) -> Vec<Finding> {
        let findings: Vec<_> = self.snapshot().findings().into_iter().cloned().collect();
        assert_findings(&findings, expected);
        findings
    }

    /// There is one finding, which says these words.
    #[track_caller]
    fn finds(&self, expected: &str, words: &str) -> Finding {
        let finding = self.check(&[expected]).remove(0);
        assert_says(&finding, words);
        finding
    }
}

/// A machine that has this home, and no Orca.
fn open_without_orca(home: &Path, options: Options) -> Source {
    let options = options.environment(environment(home));
    Sources::new().await_discovery().open(options).unwrap()
}

fn tokens(usage: &Option<Usage>) -> u64 {
    usage.as_ref().unwrap().tokens()
}
