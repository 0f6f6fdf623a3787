//! Agents' own files beside a database: states, findings, rows and sums.

mod corpus;
mod findings;
mod several_sources;
mod unmanaged;
mod usage;

use orca_fixtures::agents::{Hook, HookFile, Program, Transcript};
use orca_fixtures::{Era, Fixture, Run, Start, Terminal, Worker};
use orca_model::{Environment, Finding, Options, Platform, Source};

const WORKTREE: &str = "/src/shop";

/// A running Orca whose data directory is also its agents' home.
struct Machine {
    orca: Fixture,
    hooks: HookFile,
    run: Run,
}

/// A session in a pane.
struct Session {
    pane: String,
    transcript: Transcript,
}

impl Machine {
    fn new() -> Self {
        Self::of(Era::Runs)
    }

    fn of(era: Era) -> Self {
        let orca = Fixture::new(era);
        orca.mark_running();
        Self {
            hooks: HookFile::new(orca.dir()),
            run: orca.run("Ship it"),
            orca,
        }
    }

    fn session(&self, program: Program, terminal: Terminal) -> Session {
        let (home, now) = (self.orca.dir(), self.orca.now());
        Session {
            pane: terminal.pane.unwrap().to_string(),
            transcript: Transcript::start(program, home, WORKTREE, &terminal.handle, now),
        }
    }

    /// A worker that has been handed a task and is in its first tool.
    fn worker(&mut self, program: Program, run: Run, title: &str) -> (Worker, Session) {
        let kind = if program == Program::Claude {
            "claude"
        } else {
            "codex"
        };
        let task = self.orca.task(run, title);
        let worker = (self.orca).start_with(task, Start::agent(kind).worktree("shop", WORKTREE));
        let mut session = self.session(program, worker.terminal);
        self.act(&mut session, Hook::InTool("npm test"), |it| {
            it.dispatch(&task.id, &worker.id);
            it.call("npm test");
        });
        (worker, session)
    }

    /// The coordinator, waiting for mail.
    fn coordinator(&mut self) -> Session {
        const WAIT: &str = "orca orchestration check --wait";
        let (run, mut session) = (
            self.run.id,
            self.session(Program::Claude, self.run.coordinator),
        );
        self.act(&mut session, Hook::InTool(WAIT), |it| {
            it.prompt("Ship it");
            it.create_run(&run);
            it.call(WAIT);
        });
        session
    }

    /// An agent in no Run, in its first tool.
    fn unmanaged(&mut self, program: Program) -> Session {
        let mut session = self.session(program, self.orca.terminal());
        self.act(&mut session, Hook::InTool("cargo test"), |it| {
            it.prompt("Fix the build");
            it.call("cargo test");
        });
        session
    }

    /// The agent acts, its hook reports, and the clock moves on to then.
    fn act(&mut self, session: &mut Session, hook: Hook<'_>, action: impl FnOnce(&mut Transcript)) {
        session.transcript.set_now(self.orca.now());
        action(&mut session.transcript);
        self.hooks.report(&session.pane, &session.transcript, hook);
        self.orca.set_now(session.transcript.now());
    }

    fn finish(&mut self, session: &mut Session, words: &str) {
        self.act(session, Hook::Stopped(words), |it| {
            it.output("", 0);
            it.finish(words);
        });
    }

    fn kill(&mut self, session: &Session) {
        self.hooks.remove(&session.pane, self.orca.now());
    }

    fn live_options(&self) -> Options {
        let environment = Environment::new(Platform::Linux).with_home(self.orca.dir());
        Options::default().environment(environment)
    }

    fn open(&self) -> Source {
        self.open_with(|options| options)
    }

    fn open_with(&self, choose: impl FnOnce(Options) -> Options) -> Source {
        Source::open_with(
            self.orca.path(),
            choose(self.live_options().now(self.orca.now())),
        )
        .unwrap()
    }

    /// `expected` has each finding as `blocked usage-limit`, in brackets if it raises no alert.
    #[track_caller]
    fn check(&self, expected: &[&str]) -> Vec<Finding> {
        let snapshot = self.open().snapshot();
        let findings: Vec<_> = snapshot.findings().into_iter().cloned().collect();
        let worded =
            findings
                .iter()
                .map(|it| match format!("{} {}", it.severity.label(), it.kind) {
                    words if it.needs_person => words,
                    words => format!("({words})"),
                });
        assert_eq!(worded.collect::<Vec<_>>(), expected, "{findings:#?}");
        findings
    }
}
