//! A user's home, with agents' own files and a running Orca in it.

use orca_fixtures::agents::{Process, Program, Status, Transcript};
use orca_fixtures::{Fixture, Run, Start, Worker, scenarios};
use orca_model::{Environment, Platform, Source};

use crate::support::{Viewer, options};

pub(crate) struct Home {
    /// Its data directory is also the agents' home.
    pub(crate) orca: Fixture,
    processes: Vec<Process>,
}

impl Home {
    pub(crate) fn new() -> Self {
        let orca = scenarios::empty();
        orca.mark_running();
        let processes = Vec::new();
        Self { orca, processes }
    }

    /// An agent in `/src/PROJECT` that has been asked this, and of which no process is known.
    pub(crate) fn agent(&self, program: Program, project: &str, prompt: &str) -> Transcript {
        let (directory, now) = (format!("/src/{project}"), self.orca.now());
        let mut agent = Transcript::start(program, self.orca.dir(), &directory, prompt, now);
        agent.prompt(prompt);
        agent
    }

    /// A live Claude Code in `/src/shop` that has been handed a new task.
    pub(crate) fn worker(&mut self, run: Run, title: &str) -> (Worker, Transcript) {
        let task = self.orca.task(run, title);
        let start = Start::agent("claude").worktree("shop", "/src/shop");
        let worker = self.orca.start_with(task, start);
        let (home, now) = (self.orca.dir(), self.orca.now());
        let mut agent = Transcript::start(Program::Claude, home, "/src/shop", title, now);
        agent.dispatch(&task.id, &worker.id);
        self.keep_alive(&agent, Status::Busy);
        (worker, agent)
    }

    pub(crate) fn keep_alive(&mut self, agent: &Transcript, status: Status) {
        let mut process = Process::start(agent);
        process.set_status(status, agent.now());
        self.processes.push(process);
    }

    pub(crate) fn environment(&self) -> Environment {
        Environment::new(Platform::Linux).with_home(self.orca.dir())
    }

    /// Its clock stands five minutes on, after all that the agents have written.
    pub(crate) fn open(&self) -> Source {
        let later = self.orca.now() + chrono::TimeDelta::minutes(5);
        let options = options(&self.orca)
            .now(later)
            .environment(self.environment());
        Source::open_with(self.orca.path(), options).unwrap()
    }

    pub(crate) fn serve(&self) -> Viewer {
        Viewer::over(self.open())
    }
}

pub(crate) fn page_of(agent: &Transcript) -> String {
    format!("/sessions/{}", agent.session())
}
