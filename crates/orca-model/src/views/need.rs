//! Everything that needs a person: findings, and agents that Orca's CLI shows at a prompt.

use serde::Serialize;

use crate::{
    Agent, AgentName, Finding, FindingKind, LiveActivity, Run, RunId, Severity, Snapshot, TaskId,
    Timestamp, excerpt,
};

/// One thing for a person to look at. Both sorts serialise with a finding's `id`, `kind`,
/// `severity`, `run_id`, `task_id`, `agent`, `summary` and `since`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Need<'a> {
    /// What the database shows.
    Finding(FindingNeed<'a>),
    /// What only the live context shows.
    Prompt(PromptNeed<'a>),
}

/// A finding, with the names of what it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FindingNeed<'a> {
    /// The finding.
    #[serde(flatten)]
    pub finding: &'a Finding,
    /// The label of its run.
    pub run_label: &'a str,
    /// The title of its task.
    pub task_title: Option<&'a str>,
}

/// An agent that waits at a prompt in its own window. An unmanaged one has no run, task or name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PromptNeed<'a> {
    /// Stays the same for as long as the agent waits at this prompt.
    pub id: String,
    /// Always [`FindingKind::PermissionPrompt`], the nearest rule.
    pub kind: FindingKind,
    /// Always [`Severity::Blocked`].
    pub severity: Severity,
    /// The agent's run.
    pub run_id: Option<&'a RunId>,
    /// That run's label.
    pub run_label: Option<&'a str>,
    /// The agent's task.
    pub task_id: Option<&'a TaskId>,
    /// That task's title.
    pub task_title: Option<&'a str>,
    /// The agent's name.
    pub agent: Option<&'a AgentName>,
    /// Who waits and where, in one line.
    pub summary: String,
    /// Since when.
    pub since: Option<Timestamp>,
    /// What Orca's CLI says of the agent.
    pub live: &'a LiveActivity,
}

impl<'a> Need<'a> {
    /// A finding of `run`, with its names.
    pub fn of(run: &'a Run, finding: &'a Finding) -> Self {
        let task = finding.task_id.as_ref().and_then(|id| run.task(id));
        Self::Finding(FindingNeed {
            finding,
            run_label: &run.summary.label,
            task_title: task.map(|task| task.title.as_str()),
        })
    }

    /// Stays the same for as long as the same thing is wrong.
    pub fn id(&self) -> &str {
        match self {
            Self::Finding(need) => &need.finding.id,
            Self::Prompt(need) => &need.id,
        }
    }

    /// The rule behind it.
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::Finding(need) => need.finding.kind,
            Self::Prompt(need) => need.kind,
        }
    }

    /// How sure it is that nothing moves.
    pub fn severity(&self) -> Severity {
        match self {
            Self::Finding(need) => need.finding.severity,
            Self::Prompt(need) => need.severity,
        }
    }

    /// Whether it counts in totals and alerts: see [`Finding::needs_person`].
    pub fn needs_person(&self) -> bool {
        self.finding().is_none_or(|finding| finding.needs_person)
    }

    /// Whether it needs a person and nothing moves until they act.
    pub fn blocks(&self) -> bool {
        self.finding().is_none_or(Finding::blocks)
    }

    /// What is wrong, in one line.
    pub fn summary(&self) -> &str {
        match self {
            Self::Finding(need) => &need.finding.summary,
            Self::Prompt(need) => &need.summary,
        }
    }

    /// Since when.
    pub fn since(&self) -> Option<Timestamp> {
        match self {
            Self::Finding(need) => need.finding.since,
            Self::Prompt(need) => need.since,
        }
    }

    /// The id and label of its run.
    pub fn run(&self) -> Option<(&'a RunId, &'a str)> {
        match self {
            Self::Finding(need) => Some((&need.finding.run_id, need.run_label)),
            Self::Prompt(need) => need.run_id.zip(need.run_label),
        }
    }

    /// The id and title of its task.
    pub fn task(&self) -> Option<(&'a TaskId, &'a str)> {
        match self {
            Self::Finding(need) => need.finding.task_id.as_ref().zip(need.task_title),
            Self::Prompt(need) => need.task_id.zip(need.task_title),
        }
    }

    /// The finding, with its evidence and commands. A prompt has none.
    pub fn finding(&self) -> Option<&'a Finding> {
        match self {
            Self::Finding(need) => Some(need.finding),
            Self::Prompt(_) => None,
        }
    }
}

impl Snapshot {
    /// Everything that needs a person, across all runs, the most pressing first.
    pub fn needs(&self) -> Vec<Need<'_>> {
        let of_runs = self.recent.iter().flat_map(|run| run.needs());
        let unmanaged = self.live.unmanaged.iter().filter(|live| live.needs_person);
        let unmanaged = unmanaged.map(|live| prompt(live, None));
        ranked(of_runs.filter(Need::needs_person).chain(unmanaged))
    }

    /// What [needs](Self::needs) a person, and then the findings that do not yet.
    pub fn every_need(&self) -> Vec<Need<'_>> {
        let others = self.recent.iter().flat_map(|run| run.needs());
        let mut needs = self.needs();
        needs.extend(others.filter(|need| !need.needs_person()));
        needs
    }
}

impl Run {
    /// Its agents that wait at a prompt and all its findings, the most pressing first. Unlike
    /// [`Snapshot::needs`], this has the findings that do not [need a person](Need::needs_person).
    pub fn needs(&self) -> Vec<Need<'_>> {
        let findings = self.findings.iter().map(|finding| Need::of(self, finding));
        let prompts = agents_at_a_prompt(self);
        ranked(findings.chain(prompts.map(|(agent, live)| prompt(live, Some((self, agent))))))
    }
}

fn ranked<'a>(needs: impl Iterator<Item = Need<'a>>) -> Vec<Need<'a>> {
    let mut needs: Vec<_> = needs.collect();
    // A prompt holds up no task that is known of, so it follows the blocked findings.
    needs.sort_by_key(|need| {
        let rank = need.finding().map(Finding::rank);
        (
            need.severity(),
            !need.needs_person(),
            rank.is_none(),
            rank,
            need.since(),
        )
    });
    needs
}

/// The agents that the live context shows at a prompt, unless a finding already blocks on them.
pub(super) fn agents_at_a_prompt(run: &Run) -> impl Iterator<Item = (&Agent, &LiveActivity)> {
    let live = run
        .agents
        .iter()
        .filter_map(|agent| Some((agent, agent.live.as_ref()?)));
    live.filter(|(agent, live)| {
        let blocks_on_it = |it: &Finding| it.blocks() && it.agent.as_ref() == Some(&agent.name);
        live.needs_person && !run.findings.iter().any(blocks_on_it)
    })
}

fn prompt<'a>(live: &'a LiveActivity, managed: Option<(&'a Run, &'a Agent)>) -> Need<'a> {
    let (run, agent) = managed.unzip();
    let task = managed.and_then(|(run, agent)| run.task(&agent.task_id));
    let kind = live.agent_kind.as_deref().unwrap_or_default();
    let (who, identity) = match managed {
        Some((run, agent)) => (
            agent.name.to_string(),
            format!("{}:{}", run.summary.id, agent.name),
        ),
        None => {
            let host = live
                .host
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let worktree = live.worktree.as_deref().unwrap_or_default();
            (
                format!("An unmanaged {kind} agent"),
                format!("{host}:{worktree}:{kind}"),
            )
        }
    };
    let place = live.worktree.as_ref().or(live.project.as_ref());
    let place = place
        .map(|place| format!(" in {place}"))
        .unwrap_or_default();
    let since = live.since.map_or(0, |since| since.timestamp_millis());
    Need::Prompt(PromptNeed {
        id: format!("live-prompt:{identity}:{since}"),
        kind: FindingKind::PermissionPrompt,
        severity: Severity::Blocked,
        run_id: run.map(|run| &run.summary.id),
        run_label: run.map(|run| run.summary.label.as_str()),
        task_id: task.map(|task| &task.id),
        task_title: task.map(|task| task.title.as_str()),
        agent: agent.map(|agent| &agent.name),
        summary: excerpt(&format!("{who} waits at a prompt{place}"), 200),
        since: live.since,
        live,
    })
}
