//! Everything that needs a person: findings, and agents outside any run that wait at a prompt.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::json;

use crate::data::{Activity, Finding, FindingKind, LiveActivity, Run, Severity, Snapshot};
use crate::id::{RunId, TaskId};
use crate::text::excerpt;
use crate::time::Timestamp;

/// One thing for a person to look at. Both sorts serialise with the same keys: a finding's, and
/// `run_label`, `task_title` and `live`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Need<'a> {
    /// Something in a run, or one of a snapshot's [other findings](Snapshot::other_findings).
    Finding(FindingNeed<'a>),
    /// A prompt outside any run.
    Prompt(PromptNeed<'a>),
}

/// A finding, with the names of what it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FindingNeed<'a> {
    /// The finding.
    #[serde(flatten)]
    pub finding: &'a Finding,
    /// The label of its run. It is empty, and null in JSON, outside any run.
    #[serde(serialize_with = "null_if_empty")]
    pub run_label: &'a str,
    /// The title of its task.
    pub task_title: Option<&'a str>,
    /// Always absent. It is here so that both sorts serialise with the same keys.
    live: Option<&'a LiveActivity>,
}

fn null_if_empty<S: serde::Serializer>(label: &&str, out: S) -> Result<S::Ok, S::Error> {
    (!label.is_empty()).then_some(label).serialize(out)
}

/// An agent that belongs to no run and waits at a prompt in its own window.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PromptNeed<'a> {
    /// The agent.
    pub live: &'a LiveActivity,
    id: String,
    summary: String,
    snoozed: bool,
    snoozed_until: Option<Timestamp>,
}

impl<'a> PromptNeed<'a> {
    const KIND: FindingKind = FindingKind::PermissionPrompt;
    const SEVERITY: Severity = Severity::Blocked;

    fn new(live: &'a LiveActivity) -> Self {
        let kind = live.agent_kind.as_deref().unwrap_or_default();
        let host = live
            .host
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        // A request would be pushed off the line by a whole path.
        let name = live.checkout_name().filter(|_| live.activity.is_some());
        let place = name
            .or(live.worktree.as_deref())
            .or(live.project.as_deref());
        let place = place.map(|it| format!(" in {it}")).unwrap_or_default();
        let machine = live
            .machine
            .as_ref()
            .map(|it| format!("{it}:"))
            .unwrap_or_default();
        let request = live.activity.as_ref().and_then(Activity::call);
        let request = request.map(|it| format!(": {it}")).unwrap_or_default();
        let who = match live.hosted_attempt_id {
            Some(_) => format!("A hosted {kind} worker"),
            None => format!("An unmanaged {kind} agent"),
        };
        let worktree = live.worktree.as_deref().unwrap_or_default();
        let since = live.since.map_or(0, |since| since.timestamp_millis());
        Self {
            live,
            id: format!("{machine}live-prompt:{host}:{worktree}:{kind}:{since}"),
            summary: excerpt(&format!("{who} waits at a prompt{place}{request}"), 300),
            snoozed: false,
            snoozed_until: None,
        }
    }

    fn with_snooze(mut self, snapshot: &Snapshot) -> Self {
        if let Some(&until) = snapshot.live.snoozed.get(&self.id) {
            (self.snoozed, self.snoozed_until) = (true, until);
        }
        self
    }
}

impl Serialize for PromptNeed<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let as_a_finding = json!({
            "id": self.id, "kind": Self::KIND, "severity": Self::SEVERITY,
            "needs_person": !self.snoozed, "snoozed": self.snoozed, "snoozed_until": self.snoozed_until,
            "summary": self.summary, "since": self.live.since, "live": self.live,
            "run_id": null, "run_label": null, "task_id": null, "task_title": null,
            "attempt_id": null, "agent": null, "project": self.live.project, "waiting_count": 0,
            "machine": self.live.machine, "quote": null,
            "details": [], "waiting": [], "evidence": [], "commands": [],
        });
        as_a_finding.serialize(serializer)
    }
}

impl<'a> Need<'a> {
    fn of(run: &'a Run, finding: &'a Finding) -> Self {
        let task = finding.task_id.as_ref().and_then(|id| run.task(id));
        Self::Finding(FindingNeed {
            finding,
            run_label: &run.summary.label,
            task_title: task.map(|task| task.title.as_str()),
            live: None,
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
            Self::Prompt(_) => PromptNeed::KIND,
        }
    }

    /// How sure it is that nothing moves.
    pub fn severity(&self) -> Severity {
        match self {
            Self::Finding(need) => need.finding.severity,
            Self::Prompt(_) => PromptNeed::SEVERITY,
        }
    }

    /// Whether it counts in totals and alerts: see [`Finding::needs_person`].
    pub fn needs_person(&self) -> bool {
        !self.is_snoozed() && self.finding().is_none_or(|finding| finding.needs_person)
    }

    /// Whether a person has [set it aside](crate::snooze).
    pub fn is_snoozed(&self) -> bool {
        match self {
            Self::Finding(need) => need.finding.snoozed,
            Self::Prompt(need) => need.snoozed,
        }
    }

    /// When its snooze ends. One that lasts until the finding changes has no end.
    pub fn snoozed_until(&self) -> Option<Timestamp> {
        match self {
            Self::Finding(need) => need.finding.snoozed_until,
            Self::Prompt(need) => need.snoozed_until,
        }
    }

    /// Whether it needs a person and nothing moves until they act.
    pub fn blocks(&self) -> bool {
        self.needs_person() && self.severity() == Severity::Blocked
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
            Self::Prompt(need) => need.live.since,
        }
    }

    /// The id and label of its run.
    pub fn run(&self) -> Option<(&'a RunId, &'a str)> {
        match self {
            Self::Finding(need) => Some((need.finding.run()?, need.run_label)),
            Self::Prompt(_) => None,
        }
    }

    /// The id and title of its task.
    pub fn task(&self) -> Option<(&'a TaskId, &'a str)> {
        match self {
            Self::Finding(need) => need.finding.task_id.as_ref().zip(need.task_title),
            Self::Prompt(_) => None,
        }
    }

    /// The machine that it is on. The default local database has none.
    pub fn machine(&self) -> Option<&'a str> {
        match self {
            Self::Finding(need) => need.finding.machine.as_deref(),
            Self::Prompt(need) => need.live.machine.as_deref(),
        }
    }

    /// The project that it is in, where that is known.
    pub fn project(&self) -> Option<&'a str> {
        match self {
            Self::Finding(need) => need.finding.project.as_deref(),
            Self::Prompt(need) => need.live.project.as_deref(),
        }
    }

    /// Its project, task and run, for showing it outside its run's page. A task that the
    /// [summary](Self::summary) names is left out.
    pub fn place(&self) -> Vec<&'a str> {
        let task = self.task().map(|(_, title)| title);
        let run = self
            .run()
            .map(|(_, label)| label)
            .filter(|label| Some(*label) != task);
        let task = task.filter(|title| !self.summary().contains(&format!("“{title}”")));
        [self.project(), task, run].into_iter().flatten().collect()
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
        let mut needs = self.every_need();
        needs.retain(Need::needs_person);
        needs
    }

    /// What [needs](Self::needs) a person, and then the findings that do not yet. A finding that
    /// several runs share is given once.
    pub fn every_need(&self) -> Vec<Need<'_>> {
        let of_runs = self.current_runs().flat_map(Run::needs);
        let in_runs: HashSet<_> = (self.current_runs().flat_map(|run| &run.findings))
            .map(|it| &it.id)
            .collect();
        let others = self
            .other_findings
            .iter()
            .filter(|it| !in_runs.contains(&it.id));
        let of_runs = of_runs.chain(others.map(|finding| {
            Need::Finding(FindingNeed {
                finding,
                run_label: "",
                task_title: None,
                live: None,
            })
        }));
        let unmanaged = self.live.unmanaged.iter().filter(|live| live.needs_person);
        let unmanaged = unmanaged.map(|live| Need::Prompt(PromptNeed::new(live).with_snooze(self)));
        let mut needs: Vec<_> = of_runs.chain(unmanaged).collect();
        // A prompt holds up no task that is known of, so it follows the blocked findings.
        needs.sort_by_cached_key(|need| {
            let rank = need.finding().map(Finding::rank);
            (
                !need.needs_person(),
                need.severity(),
                rank.is_none(),
                rank,
                need.since(),
            )
        });
        let mut seen = HashSet::new();
        needs.retain(|need| {
            need.finding()
                .is_none_or(|finding| !self.is_known_at_home(finding) && seen.insert(&finding.id))
        });
        needs
    }
}

impl Run {
    /// All its findings, the most pressing first, whether or not they
    /// [need a person](Need::needs_person).
    pub fn needs(&self) -> Vec<Need<'_>> {
        self.findings.iter().map(|it| Need::of(self, it)).collect()
    }
}
