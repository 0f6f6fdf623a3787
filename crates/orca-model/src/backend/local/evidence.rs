//! Making one machine's evidence from all that its monitor has read.

use std::sync::Arc;

use foldhash::HashSet;

use super::monitor::Monitor;
use super::reports;
use super::seating::{Seating, has_moved_on, infer_crash, is_listed};
use crate::agents::{AgentFiles, Observed};
use crate::data::{Liveness, Notice, NoticeKind, Participation, Session, Timestamp, Usage};
use crate::orca::liveness::Runtime;
use crate::reconstruct::{
    MachineEvidence, Participant, ParticipantId, RunEvidence, find_shared_trouble, plan_limits,
};
use crate::system::text::count;

impl Monitor {
    pub(super) fn gather_evidence(&mut self, orca: &Runtime, now: Timestamp) {
        let participants = Arc::clone(&self.participants);
        let mut observed = self.observe();
        let seating = Seating::new(&observed, &participants);
        self.infer_exits(&mut observed, &seating, orca, now);
        self.seated = seating
            .current()
            .map(|(_, place)| observed[place].id.clone())
            .collect();
        let sighting =
            |agent: &Observed| (agent.id.clone(), (agent.pane().cloned(), agent.is_alive()));
        self.sightings = observed.iter().map(sighting).collect();

        let needed: HashSet<_> = seating.current().map(|(_, place)| place).collect();
        let orca_runs = orca.liveness == Liveness::Running;
        let all = seating
            .sessions(&observed, now)
            .into_iter()
            .zip(&observed)
            .enumerate();
        let listed = all.filter(|(place, (session, agent))| {
            let belongs_here = self.lists_all || session.role.is_some() || session.is_listed_by_cli;
            needed.contains(place) || belongs_here && is_listed(session, agent, orca_runs, now)
        });
        let mut sessions: Vec<_> = listed
            .map(|(_, (session, agent))| self.with_counts(session, agent))
            .collect();
        find_shared_trouble(&mut sessions);

        let mut uncounted_kinds: Vec<_> = sessions.iter().map(|one| one.kind.clone()).collect();
        uncounted_kinds.retain(|kind| !AgentFiles::reads(kind));
        uncounted_kinds.sort();
        uncounted_kinds.dedup();
        let scans = self.follower.scans();
        let readings = scans
            .iter()
            .filter(|_| self.lists_all)
            .map(|scan| (scan.transcript.kind(), scan.limit_readings()));
        let of_cli = self.cli_readings.iter();
        let of_cli = of_cli.map(|((kind, _), readings)| (kind.as_str(), readings.as_slice()));
        let mut evidence = MachineEvidence {
            uncounted_kinds,
            limits: plan_limits(readings.chain(of_cli), now),
            today: self
                .counts
                .as_ref()
                .map(|counts| counts.today.clone())
                .unwrap_or_default(),
            live: self.cli.context.clone(),
            notices: self.notices(&sessions, orca_runs),
            ..MachineEvidence::default()
        };
        for session in sessions {
            let earlier = self
                .evidence
                .sessions
                .get(&session.id)
                .filter(|earlier| ***earlier == session)
                .cloned();
            evidence.sessions.insert(
                session.id.clone(),
                earlier.unwrap_or_else(|| Arc::new(session)),
            );
        }
        let mut participants = participants.iter();
        for (id, run) in &self.runs {
            let mut agents = RunEvidence::default();
            for participant in participants.by_ref().take(run.participants.len()) {
                let agent = seating.place_of(participant).map(|place| &observed[place]);
                let participation = self
                    .participation(participant, agent, &evidence, &observed)
                    .map(Arc::new);
                match &participant.key {
                    ParticipantId::Attempt(id) => agents
                        .attempts
                        .extend(participation.map(|own| (id.clone(), own))),
                    ParticipantId::Coordinator(_) => agents.coordinator = participation,
                }
            }
            let earlier = self
                .evidence
                .runs
                .get(id)
                .filter(|earlier| ***earlier == agents)
                .cloned();
            evidence
                .runs
                .insert(id.clone(), earlier.unwrap_or_else(|| Arc::new(agents)));
        }
        if *self.evidence != evidence {
            self.evidence = Arc::new(evidence);
        }
    }

    fn observe(&mut self) -> Vec<Observed> {
        let mut observed = self
            .files
            .as_ref()
            .map(|files| self.follower.observe(files))
            .unwrap_or_default();
        let hooks = self.hooks.reports().filter(|report| {
            report
                .session
                .as_ref()
                .is_none_or(|id| !self.follower.is_subagent(id))
        });
        let reports = reports::by_pane(hooks, &self.cli.reports);
        reports::attach(
            &mut observed,
            reports,
            &mut self.remembered,
            &self.participants,
        );
        observed
    }

    fn infer_exits(
        &self,
        observed: &mut [Observed],
        seating: &Seating<'_>,
        orca: &Runtime,
        now: Timestamp,
    ) {
        if self.is_demo {
            return;
        }
        let rebooted_at = self.hooks.rebooted_at();
        for agent in observed
            .iter_mut()
            .filter(|agent| agent.history().is_none())
        {
            let is_here = agent
                .report
                .as_ref()
                .is_some_and(|report| report.host == crate::data::Host::Local);
            agent.outlived_by = rebooted_at.filter(|_| is_here).map(|at| (at, true));
        }
        let terminals_lost_at = self
            .runs
            .values()
            .filter_map(|run| run.terminals_lost_at)
            .max();
        infer_crash(observed, terminals_lost_at, orca, now);
        for (participant, place) in seating.current() {
            let agent = &mut observed[place];
            if agent.habits().always_reports && participant.chat().is_none() {
                agent.unlisted_at = self.hooks.saved_at();
            }
        }
    }

    fn with_counts(&self, mut session: Session, agent: &Observed) -> Session {
        if agent.history().is_some() {
            let counted = self
                .counts
                .as_ref()
                .and_then(|counts| counts.sessions.get(&agent.id));
            session.usage = Some(counted_with_context(counted, session.usage.as_ref()));
        }
        session
    }

    fn participation(
        &self,
        participant: &Participant,
        agent: Option<&Observed>,
        evidence: &MachineEvidence,
        observed: &[Observed],
    ) -> Option<Participation> {
        let counted = self
            .counts
            .as_ref()
            .and_then(|counts| counts.participants.get(&participant.key));
        let mut own = counted
            .map(|usage| usage.evidence(None))
            .unwrap_or_default();
        let session = agent.and_then(|agent| evidence.sessions.get(agent.id.as_str()));
        let has_successor = |other: &Observed| {
            other.pane() == participant.pane.as_ref()
                && agent.is_none_or(|agent| agent.id != other.id)
                && other.is_alive() != Some(false)
        };
        own.has_moved_on = session.is_some_and(|session| has_moved_on(session, participant))
            || !participant.is_current()
                && participant.pane.is_some()
                && observed.iter().any(has_successor);
        own.session_id = agent
            .map(|agent| agent.id.as_str().into())
            .or(own.session_id);
        if let Some(session) = session.filter(|session| !has_moved_on(session, participant)) {
            own.kind = Some(session.kind.clone());
            own.project = own.project.or_else(|| session.project.clone());
            if let Some(usage) = &session.usage {
                let nothing = Usage::default();
                let share = own.usage.as_ref().or((!usage.pending).then_some(&nothing));
                own.usage = Some(counted_with_context(share, Some(usage)));
            }
            (own.session, own.is_present) = (Some(Arc::clone(session)), true);
        } else if participant.end.is_none() && self.files.is_some() {
            own.absence = Some(match participant.other_host() {
                Some(host) => format!("It runs on {host}, and its files are not on this machine."),
                None => "Neither an agent's files nor Orca's hook status mention it.".to_owned(),
            });
        }
        (own != Participation::default()).then_some(own)
    }

    fn notices(&self, sessions: &[Session], orca_runs: bool) -> Vec<Notice> {
        const WITHOUT_HOOKS: &str = "Without it, the prompts of Codex and OpenCode are not seen, nor are agents whose files are not read.";
        let mut texts = Vec::new();
        if self.files.is_some() && orca_runs {
            match (&self.hooks.problem, self.hooks.path()) {
                (Some(problem), _) => texts.push(format!(
                    "Orca's hook status cannot be understood ({problem}). {WITHOUT_HOOKS}"
                )),
                (None, None) if !self.is_demo => {
                    let folder = self.hooks.folder.display();
                    texts.push(format!(
                        "Orca runs, but its hook status is not in {folder}. {WITHOUT_HOOKS}"
                    ));
                }
                _ => {}
            }
        }
        texts.extend(
            self.chats
                .problem
                .iter()
                .map(|problem| format!("Orca's chats cannot be followed, because {problem}.")),
        );
        let scans = self.follower.scans();
        let shown = scans
            .iter()
            .filter(|scan| sessions.iter().any(|session| *session.id == *scan.id()));
        let problems: Vec<_> = self
            .follower
            .failures()
            .cloned()
            .chain(shown.filter_map(|scan| scan.problem()))
            .collect();
        if let Some((first, others)) = problems.split_first() {
            let others = (!others.is_empty())
                .then(|| format!(", and {}", count(others.len(), "other file")));
            texts.push(format!(
                "An agent's state may be wrong or missing. See {first}{}.",
                others.unwrap_or_default()
            ));
        }
        let notice = |text| {
            Notice::new(
                NoticeKind::MissingEvidence,
                format!("{text} Run `orca-viz doctor` for more."),
            )
        };
        texts.into_iter().map(notice).collect()
    }
}

/// Counts can be seconds old, but the context is that of the last line.
pub(super) fn counted_with_context(counted: Option<&Usage>, context: Option<&Usage>) -> Usage {
    let pending = Usage {
        pending: true,
        ..Usage::default()
    };
    counted
        .cloned()
        .unwrap_or(pending)
        .with_context_of(context.unwrap_or(&Usage::default()))
}
