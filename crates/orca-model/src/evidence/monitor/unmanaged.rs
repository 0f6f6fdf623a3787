//! The agents that belong to no run here, from the hook file, Orca's CLI and the hosted workers.

use super::Monitor;
use crate::data::{Activity, ActivityState, AgentKey, LiveActivity};
use crate::evidence::cli::CliPane;
use crate::evidence::machine::AgentEvidence;
use crate::evidence::participant::{PaneId, Participant};

impl Monitor {
    pub(super) fn unmanaged(&self) -> Vec<LiveActivity> {
        let is_in_a_run = |pane: &CliPane| self.participants().any(|it| pane.belongs_to(it));
        let (in_runs, mut others): (Vec<_>, Vec<_>) =
            self.cli.agents.iter().partition(|pane| is_in_a_run(pane));
        others.retain(|pane| pane.is_agent);

        let hosted = self
            .participants()
            .filter(|it| it.is_hosted() && it.end.is_none());
        let mut agents: Vec<_> = hosted.map(|it| self.hosted(it)).collect();
        if let Some(files) = &self.files {
            for (key, observed) in files.observed() {
                let AgentKey::Unmanaged(id) = key else {
                    continue;
                };
                let is_its_pane =
                    |pane: &&CliPane| pane.pane_key.as_ref().map(PaneId::of) == observed.pane;
                let has_exited =
                    (observed.activity.as_ref()).is_ok_and(|it| it.state == ActivityState::Exited);
                let is_at_work = |pane: &&CliPane| self.participants().any(|it| pane.serves(it));
                if has_exited
                    || in_runs
                        .iter()
                        .any(|pane| is_its_pane(pane) && is_at_work(pane))
                {
                    continue;
                }
                let from_cli = (others.iter().position(is_its_pane)).map(|at| others.remove(at));
                let place = from_cli.map_or_else(
                    || LiveActivity {
                        host: observed.host.clone(),
                        worktree: observed.worktree.as_ref().and_then(|it| it.path.clone()),
                        ..LiveActivity::default()
                    },
                    |pane| pane.activity.clone(),
                );
                let place = observed.remote_report.iter().fold(place, with_state);
                agents.push(LiveActivity {
                    id: Some(id.clone()),
                    ..with_evidence(place, files.evidence(key))
                });
            }
        }
        agents.extend(others.into_iter().map(|pane| pane.activity.clone()));
        agents
    }

    fn hosted(&self, worker: &Participant) -> LiveActivity {
        let mut evidence = self.evidence_of(worker);
        let place = evidence.live.take().map_or_else(
            || LiveActivity {
                project: worker.project.clone(),
                worktree: worker.worktree.as_ref().map(|it| it.display().to_string()),
                since: Some(worker.begin),
                ..LiveActivity::default()
            },
            |live| *live,
        );
        LiveActivity {
            hosted_attempt_id: match &worker.key {
                AgentKey::Attempt(id) => Some(id.clone()),
                _ => None,
            },
            ..with_evidence(place, evidence)
        }
    }
}

/// The agent's files are read more often than Orca's CLI is asked, so they decide its state.
fn with_state(live: LiveActivity, activity: &Activity) -> LiveActivity {
    let state = match activity.state {
        ActivityState::Permission => "waiting",
        state if state.is_working() => "working",
        _ => "done",
    };
    LiveActivity {
        state: Some(state.to_owned()),
        needs_person: activity.state == ActivityState::Permission,
        tool_name: activity.tool.clone(),
        tool_input: activity.tool.as_ref().and(activity.detail.clone()),
        since: Some(activity.since),
        updated_at: Some(activity.seen_at),
        ..live
    }
}

fn with_evidence(live: LiveActivity, evidence: AgentEvidence) -> LiveActivity {
    let live = evidence.activity.iter().fold(live, with_state);
    LiveActivity {
        project: live.project.or(evidence.project),
        agent_kind: live.agent_kind.or(evidence.kind),
        activity: evidence.activity,
        no_activity_reason: evidence.no_activity_reason,
        usage: evidence.usage,
        ..live
    }
}
