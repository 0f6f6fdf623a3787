//! What is known of one machine's agents, as plain data that can be sent to another machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::data::{Activity, ActivityState, LiveActivity, LiveContext, Usage};
use crate::id::{AttemptId, RunId};
use crate::notice::{Notice, NoticeKind};
use crate::text::count;
use crate::time::{self, Timestamp};

/// Agents at one limit can be told slightly different times for its end.
const SAME_RESET: TimeDelta = TimeDelta::minutes(5);

/// Everything that is known from outside one database.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MachineEvidence {
    /// A run that has not changed keeps its `Arc`.
    pub(crate) runs: BTreeMap<RunId, Arc<RunEvidence>>,
    /// The agents in no run, with the workers that are hosted here, and the state of Orca's CLI.
    pub(crate) live: LiveContext,
    /// The usage limits that have stopped any agent.
    pub(crate) limits: Vec<SharedLimit>,
    /// A sentence for each file that could not be read in full.
    pub(crate) problems: Vec<String>,
}

/// What is known of one run's agents. A worker hosted for another Orca is in the unplaced run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunEvidence {
    pub(crate) coordinator: Option<AgentEvidence>,
    pub(crate) attempts: BTreeMap<AttemptId, AgentEvidence>,
}

/// What is known of one agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AgentEvidence {
    pub(crate) activity: Option<Activity>,
    pub(crate) no_activity_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
    /// The program, such as `claude`.
    pub(crate) kind: Option<String>,
    pub(crate) project: Option<String>,
    /// What Orca's CLI says.
    pub(crate) live: Option<Box<LiveActivity>>,
    /// Whether its work is settled, and its pane has since been used for something else.
    pub(crate) has_moved_on: bool,
    /// The usage limit that it is at.
    pub(crate) limit: Option<SharedLimit>,
}

/// One provider's usage limit, and all the agents on the machine that it has stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SharedLimit {
    pub(crate) kind: Option<String>,
    pub(crate) resets_at: Option<Timestamp>,
    /// When the first of them hit it.
    pub(crate) since: Timestamp,
    pub(crate) agents: usize,
}

impl MachineEvidence {
    pub(crate) fn of_run(&self, id: &RunId) -> Arc<RunEvidence> {
        self.runs.get(id).cloned().unwrap_or_default()
    }

    /// Whether the agent is one of this machine's.
    #[cfg(feature = "remote")]
    pub(crate) fn knows(&self, agent: &crate::data::AgentKey) -> bool {
        use crate::data::AgentKey;
        match agent {
            AgentKey::Attempt(id) => self.runs.values().any(|run| run.attempts.contains_key(id)),
            AgentKey::Coordinator(run) => self.runs.contains_key(run),
            _ => (self.live.unmanaged.iter()).any(|it| it.key().as_ref() == Some(agent)),
        }
    }

    /// The latest sign of life of any agent. While Orca is stopped, "now" is no earlier than this.
    pub(crate) fn newest(&self) -> Option<Timestamp> {
        let in_runs =
            (self.runs.values()).flat_map(|run| run.attempts.values().chain(&run.coordinator));
        let others = self.live.unmanaged.iter().map(|it| &it.activity);
        (in_runs.map(|it| &it.activity).chain(others).flatten())
            .map(|it| it.seen_at)
            .max()
    }

    /// One line for a snapshot, if any file could not be read.
    pub(crate) fn notices(&self) -> Option<Notice> {
        let (first, others) = self.problems.split_first()?;
        let others = match others.len() {
            0 => String::new(),
            more => format!(", and {}", count(more, "other file")),
        };
        let text = format!("Some of the agents' files could not be read in full: {first}{others}.");
        Some(Notice::new(NoticeKind::UnreadableData, text))
    }
}

impl SharedLimit {
    /// Groups the agents that are at a limit, each given with its program.
    pub(crate) fn among<'a>(
        agents: impl Iterator<Item = (Option<&'a str>, &'a Activity)>,
    ) -> Vec<Self> {
        let mut agents: Vec<_> = agents
            .filter(|(_, activity)| activity.state == ActivityState::UsageLimit)
            .collect();
        agents.sort_by_key(|(_, it)| (it.resets_at.is_none(), it.resets_at));
        let mut limits: Vec<Self> = Vec::new();
        for (kind, activity) in agents {
            match limits.iter_mut().rfind(|it| it.covers(kind, activity)) {
                Some(limit) => {
                    limit.agents += 1;
                    limit.since = limit.since.min(activity.since);
                }
                None => limits.push(Self {
                    kind: kind.map(str::to_owned),
                    resets_at: activity.resets_at,
                    since: activity.since,
                    agents: 1,
                }),
            }
        }
        limits
    }

    /// An agent that was not told when its limit ends is taken to share that of its program.
    pub(crate) fn covers(&self, kind: Option<&str>, activity: &Activity) -> bool {
        let resets = self.resets_at.zip(activity.resets_at);
        activity.state == ActivityState::UsageLimit
            && self.kind.as_deref() == kind
            && resets.is_none_or(|(own, other)| (own - other).abs() <= SAME_RESET)
    }

    /// The same for every agent at this limit, so that they share one finding.
    pub(crate) fn id(&self) -> String {
        let kind = self.kind.as_deref().unwrap_or("agent");
        format!("{kind}:{}", self.resets_at.map_or(0, |at| at.timestamp()))
    }

    /// One line. `who` names the agent if there is only one.
    pub(crate) fn summary(&self, who: &str, has_lifted: bool) -> String {
        let (subject, is, its) = match (self.agents, &self.kind) {
            (1, _) => (who.to_owned(), "is", "its"),
            (agents, Some(kind)) => (format!("{agents} {kind} agents"), "are", "their"),
            (agents, None) => (format!("{agents} agents"), "are", "their"),
        };
        match self.resets_at.map(time::in_words) {
            Some(at) if has_lifted => {
                format!("{subject} {is} still stopped by a usage limit that lifted at {at}")
            }
            Some(at) => format!("{subject} {is} at {its} usage limit until {at}"),
            None => format!("{subject} {is} at {its} usage limit"),
        }
    }
}
