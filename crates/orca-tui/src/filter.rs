//! The filter, kept in parts so that keys can change each of them.

use orca_model::present::{Filter, Scope, dotted};
use orca_model::{Agent, RunId, TaskStatus};

use crate::config::Config;

/// The statuses that one key steps through.
const STATUSES: [TaskStatus; 6] = [
    TaskStatus::Dispatched,
    TaskStatus::Blocked,
    TaskStatus::Ready,
    TaskStatus::Pending,
    TaskStatus::Failed,
    TaskStatus::Completed,
];

#[derive(Clone, Debug, Default)]
pub(crate) struct FilterState {
    pub(crate) pattern: String,
    pub(crate) statuses: Vec<String>,
    pub(crate) agent: Option<AgentChoice>,
    pub(crate) needs_me: bool,
    pub(crate) project: Option<String>,
    pub(crate) machine: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AgentChoice {
    pub(crate) name: String,
    /// What the filter is given.
    key: String,
}

impl AgentChoice {
    /// Every run has an `A1`, so the filter names the run too.
    pub(crate) fn of(run: &RunId, agent: &Agent) -> Self {
        Self {
            name: agent.name.to_string(),
            key: format!("{run}/{}", agent.name),
        }
    }
}

impl FilterState {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            pattern: config.pattern.clone(),
            statuses: config.statuses.clone(),
            agent: config.agent.clone().map(|name| AgentChoice {
                key: name.clone(),
                name,
            }),
            needs_me: config.needs_me,
            project: config.scope.chosen_project().map(str::to_owned),
            machine: config.scope.chosen_machine().map(str::to_owned),
        }
    }

    /// Narrows everything, the totals and Now included.
    pub(crate) fn scope(&self) -> Scope {
        Scope::new(self.project.as_deref(), self.machine.as_deref())
    }

    /// Chooses the tasks in the tree and the table.
    pub(crate) fn for_tasks(&self) -> Filter {
        let filter = self.for_conversation().pattern(&self.pattern);
        let filter = self
            .statuses
            .iter()
            .fold(filter, |filter, status| filter.status(status));
        if self.needs_me {
            filter.needs_me()
        } else {
            filter
        }
    }

    /// Only the agent narrows a conversation. The other parts are for finding a row.
    pub(crate) fn for_conversation(&self) -> Filter {
        match &self.agent {
            Some(agent) => Filter::default().agent(&agent.key),
            None => Filter::default(),
        }
    }

    /// Steps to the next status, and after the last to none.
    pub(crate) fn cycle_status(&mut self) {
        let is_current = |status: &TaskStatus| self.statuses == [status.label()];
        let next = STATUSES.iter().position(is_current).map_or(0, |at| at + 1);
        self.statuses = Vec::from_iter(STATUSES.get(next).map(|status| status.label().to_owned()));
    }

    /// What is in force, in words, unless nothing is.
    pub(crate) fn describe(&self) -> Option<String> {
        let pattern = self.pattern.trim();
        let words = dotted([
            self.machine.as_ref().map(|name| format!("machine {name}")),
            self.project.as_ref().map(|name| format!("project {name}")),
            (!pattern.is_empty()).then(|| format!("/{pattern}")),
            Some(self.statuses.join(", ")),
            self.agent
                .as_ref()
                .map(|agent| format!("agent {}", agent.name)),
            self.needs_me.then(|| "needs me".to_owned()),
        ]);
        (!words.is_empty()).then_some(words)
    }
}

/// The name after `current`, and after the last none.
pub(crate) fn next_name(names: &[&str], current: Option<&str>) -> Option<String> {
    let is_current =
        |name: &&str| current.is_some_and(|current| current.to_lowercase() == name.to_lowercase());
    let next = names.iter().position(is_current).map_or(0, |at| at + 1);
    names.get(next).map(|name| (*name).to_owned())
}
