//! The readers, on files that the fixtures write and on those of the real programs.

mod activity;
mod corpus;
mod counting;
mod damage;

use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use orca_fixtures::agents::{HookFile, Program, Spent, Transcript};
use tempfile::TempDir;

use super::activity_reader::Absence;
use super::{ActivityReader, Scope, Totals, UsageReader};
use crate::data::AgentKey;
use crate::data::{Activity, Usage};
use crate::discovery::Environment;
use crate::evidence::participant::Participant;
use crate::platform::Platform;
use crate::time::Timestamp;

const WORKTREE: &str = "/work/workspaces/shop/cart";
const BOTH: [Program; 2] = [Program::Claude, Program::Codex];

/// A home directory that also serves as Orca's, with a reader of each kind that lives on.
struct AgentHome {
    home: TempDir,
    hooks: HookFile,
    participants: Vec<Participant>,
    activity: ActivityReader,
    usage: UsageReader,
}

impl AgentHome {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        Self {
            hooks: HookFile::new(home.path()),
            participants: Vec::new(),
            activity: ActivityReader::new(&environment(home.path()), home.path()),
            usage: UsageReader::new(&environment(home.path()), home.path()),
            home,
        }
    }

    fn agent(&self, program: Program, name: &str) -> Transcript {
        Transcript::start(program, self.home.path(), WORKTREE, name, start())
    }

    /// An agent in the pane `tab:<id>` that has been handed the attempt `id`.
    fn worker(&mut self, program: Program, id: &str) -> Transcript {
        let mut agent = self.agent(program, id);
        self.dispatch(&mut agent, id, &format!("tab:{id}"));
        agent
    }

    fn dispatch(&mut self, agent: &mut Transcript, id: &str, pane: &str) {
        self.participants.push(Participant {
            pane: Some(pane.into()),
            worktree: Some(PathBuf::from(WORKTREE)),
            ..Participant::new(attempt(id), agent.now())
        });
        agent.dispatch("task_1", id);
    }

    fn participant(&mut self, key: &AgentKey) -> &mut Participant {
        self.participants
            .iter_mut()
            .find(|it| it.key == *key)
            .unwrap()
    }

    /// Polls an hour after the start, and returns who changed.
    fn poll(&mut self) -> Vec<AgentKey> {
        self.activity.set_participants(self.participants.clone());
        self.activity.refresh(start() + TimeDelta::hours(1))
    }

    /// What a reader that has followed along says, which a new one has to say too.
    fn activity_of(&mut self, key: &AgentKey) -> Result<Activity, Absence> {
        self.poll();
        let mut fresh = ActivityReader::new(&environment(self.home.path()), self.home.path());
        fresh.set_participants(self.participants.clone());
        fresh.poll(start() + TimeDelta::hours(1));
        let [followed, fresh] = [&self.activity, &fresh].map(|reader| {
            let observed = reader.observed().get(key);
            observed.map_or(Err(Absence::Settled), |it| it.activity.clone())
        });
        assert_eq!(followed, fresh);
        followed
    }

    /// What a reader that has followed along counts, which a new one has to count too.
    fn totals(&mut self, scope: Scope) -> Totals {
        let mut fresh = UsageReader::new(&environment(self.home.path()), self.home.path());
        let [followed, fresh] = [&mut self.usage, &mut fresh]
            .map(|reader| reader.read(&self.participants, scope, None, &Utc, &|_| {}));
        assert_eq!(followed, fresh);
        followed
    }

    fn usage_of(&mut self, key: &AgentKey) -> Usage {
        let accounts = self.totals(Scope::Participants).accounts;
        assert_eq!(
            accounts.get(key),
            self.totals(Scope::Everything).accounts.get(key)
        );
        accounts
            .get(key)
            .map(|account| account.usage())
            .unwrap_or_default()
    }

    fn spent_by(&mut self, key: &AgentKey) -> Spent {
        spent(&self.usage_of(key))
    }
}

fn start() -> Timestamp {
    "2026-03-01T10:00:00Z".parse().unwrap()
}

fn environment(home: &Path) -> Environment {
    Environment::new(Platform::current()).with_home(home)
}

fn attempt(id: &str) -> AgentKey {
    AgentKey::Attempt(id.into())
}

fn session(agent: &Transcript) -> AgentKey {
    AgentKey::Unmanaged(agent.session().to_owned())
}

fn spent(usage: &Usage) -> Spent {
    Spent {
        input: usage.input,
        output: usage.output,
        cache_read: usage.cache_read,
        cache_write: usage.cache_write,
        calls: usage.calls,
    }
}
