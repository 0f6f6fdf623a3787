//! The ledger, on real databases and real Git repositories.

mod acceptance;
mod discrepancies;
mod evidence;
mod git;
mod storage;
mod watching;

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use orca_fixtures::{Era, Fixture, Host, Run, Start, Task, Worker, fingerprint};
use orca_model::Source;
use orca_model::ledger::{Action, Attestation, Entry, Ledger, LedgerError, LedgerTask, Review};
use tempfile::TempDir;

use crate::support::run_id;

/// An Orca with one run, a ledger that does not exist yet, and room for repositories.
struct Desk {
    orca: Fixture,
    run: Run,
    ledger: Ledger,
    /// Holds `shop` and its worktrees.
    code: PathBuf,
    _directory: TempDir,
}

impl Desk {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        fs::create_dir(root.join("code")).unwrap();
        let orca = Fixture::new(Era::Runs);
        Self {
            run: orca.run("Rebuild checkout"),
            orca,
            ledger: Ledger::in_directory(root.join("home")),
            code: root.join("code"),
            _directory: directory,
        }
    }

    /// The main repository, made on first use with one commit on `main`.
    fn shop(&self) -> Tree {
        let shop = Tree(self.code.join("shop"));
        if !shop.0.exists() {
            shop.init().commit("README", "A shop\n");
        }
        shop
    }

    /// A new worktree of the shop, on a branch of the same name.
    fn worktree(&self, name: &str) -> Tree {
        self.shop()
            .git(&format!("worktree add -b {name} ../{name}"));
        Tree(self.code.join(name))
    }

    fn start(&self, title: &str, host: Host, path: &Path) -> Worker {
        let start = Start::default()
            .host(host)
            .worktree("shop", path.to_str().unwrap());
        self.orca.worker_with(self.run, title, start)
    }

    /// A task that its agent reports as done, in a worktree on this machine.
    fn finished(&self, title: &str, tree: &Tree) -> Task {
        let worker = self.start(title, Host::Local, &tree.0);
        self.orca.succeed(worker);
        worker.task
    }

    /// A task that its agent reports as done on another machine. It needs no Git.
    fn finished_remotely(&self, title: &str) -> Task {
        let worker = self.start(title, Host::Ssh("box"), Path::new("/srv/shop"));
        self.orca.succeed(worker);
        worker.task
    }

    fn source(&self) -> Source {
        Source::open(self.orca.path()).unwrap()
    }

    fn find(&self, task: Task) -> LedgerTask {
        self.ledger.task(Some(&self.source()), &task.id).unwrap()
    }

    fn record(&self, task: Task, action: Action) -> Result<Entry, LedgerError> {
        self.untouched(|| self.find(task).record("kim", action))
    }

    fn check(&self, task: Task, criteria: &[usize], script: &str) -> Result<Entry, LedgerError> {
        self.find(task)
            .check("kim", criteria, Command::new("sh").args(["-c", script]))
    }

    /// Records something that must not be refused.
    #[track_caller]
    fn add(&self, task: Task, action: Action) -> Entry {
        self.record(task, action).unwrap()
    }

    fn entry(&self, task: Task) -> Entry {
        self.untouched(|| self.find(task).entry().unwrap())
    }

    fn review(&self) -> Review {
        self.untouched(|| self.ledger.review(&self.source(), &run_id(self.run)))
    }

    /// Fails if `action` changes so much as a time in any repository or in Orca's directory.
    fn untouched<T>(&self, action: impl FnOnce() -> T) -> T {
        let hash = || (fingerprint(&self.code), fingerprint(self.orca.dir()));
        let before = hash();
        let outcome = action();
        assert_eq!(hash(), before);
        outcome
    }

    /// The review in the words that every screen shows.
    fn shown(&self) -> String {
        let mut text = String::new();
        for place in self.review().places() {
            let (host, worktree) = (place.host_label(), place.worktree_label());
            let branch = place.branch.unwrap_or("no branch");
            writeln!(text, "{host} {worktree} ({branch})").unwrap();
            for entry in place.entries {
                writeln!(text, "  {}: {}", entry.title, entry.state.label()).unwrap();
                for fact in entry.facts() {
                    writeln!(text, "    {}: {}", fact.label, fact.text).unwrap();
                }
                for missing in &entry.missing {
                    writeln!(text, "    ? {missing}").unwrap();
                }
                if let Some(command) = entry.next_command() {
                    writeln!(text, "    $ {}", command.replace(&*entry.task_id, "TASK")).unwrap();
                }
            }
        }
        text.replace(self.code.to_str().unwrap(), "/code")
    }
}

/// A working tree. The same steps always give the same commits.
struct Tree(PathBuf);

impl Tree {
    fn init(&self) -> &Self {
        fs::create_dir_all(&self.0).unwrap();
        self.git("init --initial-branch=main")
    }

    fn git(&self, words: &str) -> &Self {
        let output = self.try_git(words);
        assert!(output.status.success(), "git {words}: {output:?}");
        self
    }

    fn try_git(&self, words: &str) -> Output {
        let mut git = Command::new("git");
        git.current_dir(&self.0)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Agent");
            git.env(format!("GIT_{role}_EMAIL"), "agent@example.com");
            git.env(format!("GIT_{role}_DATE"), "2026-08-20T09:00:00Z");
        }
        // Housekeeping would go on in the background while the repository is being hashed.
        git.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]);
        git.args(words.split(' '))
            .output()
            .expect("git is installed")
    }

    fn write(&self, name: &str, content: &str) -> &Self {
        fs::write(self.0.join(name), content).unwrap();
        self
    }

    fn commit(&self, name: &str, content: &str) -> &Self {
        self.write(name, content)
            .git("add --all")
            .git("commit -m Work")
    }
}

fn criterion(text: &str) -> Action {
    Action::AddCriterion { text: text.into() }
}

fn note(text: &str) -> Action {
    Action::Note { text: text.into() }
}

fn attest(criteria: &[usize], diff: Option<&str>) -> Action {
    Action::Attest(Attestation::new(
        None,
        criteria.to_vec(),
        diff.map(Into::into),
    ))
}

const ACCEPT: Action = Action::Accept { note: None };

/// Why something was refused, without the task's id.
#[track_caller]
fn refusal(outcome: Result<Entry, LedgerError>) -> String {
    match outcome {
        Err(LedgerError::Refused { reason, .. }) => reason,
        Err(LedgerError::EvidenceMissing { missing, .. }) => missing.join("; "),
        other => panic!("not a refusal: {other:#?}"),
    }
}
