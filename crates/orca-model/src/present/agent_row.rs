//! One line of Now: an agent of any sort, and what it is doing.

use super::{Label, Link, Text, Tone, doing, short_model};
use crate::data::{
    Activity, ActivityState, Agent, AgentState, Attempt, Host, Run, RunState, Session, Snapshot,
    Timestamp, Usage,
};
use crate::system::text::closing_question;

/// A coordinator, a worker or an agent in no run, with the same columns for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentRow<'a> {
    /// Its session, if its files or Orca's hook status show one.
    pub session: Option<&'a Session>,
    /// The run that it is listed under.
    pub run: Option<&'a Run>,
    /// A worker, as that run knows it. A row with a run and without this is the coordinator's.
    pub worker: Option<&'a Agent>,
    /// What it is on: its task's title, `coordinator`, or its session's title.
    pub title: &'a str,
    /// Its state. An agent that owes no report is done when its turn ends without a question.
    pub state: AgentState,
    /// The program, such as `claude`.
    pub kind: Option<&'a str>,
    /// The model that answers it, or else the one that was asked for.
    pub model: Option<&'a str>,
    /// The machine that it is listed on. The default one has no name.
    pub machine: Option<&'a str>,
    /// Where Orca runs it, unless that is on that machine itself.
    pub host: Option<&'a Host>,
    /// Whether its machine cannot be reached, so that this is what was last heard of it.
    pub stale: bool,
    /// What it has used, and how full its context is.
    pub usage: Option<&'a Usage>,
    /// When its activity began, or else when it was last seen.
    pub since: Option<Timestamp>,
    /// The time that this is judged from.
    pub now: Timestamp,
    /// Whether that is its agent's clock, which goes on without Orca, and not its run's.
    pub follows_agents_clock: bool,
    /// How many workers lie between it and its coordinator.
    pub depth: usize,
    /// How many active agents it started itself, or coordinates in a nested Run.
    pub sub_workers: usize,
}

impl<'a> AgentRow<'a> {
    /// The row of an agent that no run lists.
    pub fn alone(snapshot: &Snapshot, session: &'a Session) -> Self {
        let (machine, usage) = (session.machine.as_deref(), session.usage.as_ref());
        Self {
            session: Some(session),
            run: None,
            worker: None,
            title: &session.title,
            state: state_of(session),
            kind: Some(&session.kind),
            model: usage.and_then(|usage| usage.model.as_deref()),
            machine,
            host: session.host.as_ref().filter(|host| **host != Host::Local),
            stale: snapshot.is_stale(machine),
            usage,
            since: session.activity.as_ref().map(|activity| activity.since),
            now: snapshot.agents_now_on(machine),
            follows_agents_clock: true,
            depth: 0,
            sub_workers: 0,
        }
    }

    /// The row of a run's coordinator, while its run is open or it is in a turn. A worker that
    /// coordinates a nested Run has its own row.
    pub fn coordinator(snapshot: &Snapshot, run: &'a Run) -> Option<Self> {
        let agent = run
            .coordinator_agent
            .as_ref()
            .filter(|_| run.summary.parent.is_none())?;
        let session = agent.session.as_deref()?;
        let is_in_turn = session.activity.as_ref().is_some_and(Activity::is_in_turn);
        let (now, follows_agents_clock) = clock_in(run, Some(session), snapshot);
        (run.summary.state != RunState::Finished || is_in_turn).then(|| Self {
            run: Some(run),
            title: "coordinator",
            machine: run.summary.machine.as_deref(),
            stale: run.summary.stale,
            usage: agent.usage.as_ref(),
            now,
            follows_agents_clock,
            ..Self::alone(snapshot, session)
        })
    }

    /// The row of one of a run's agents.
    pub fn worker(snapshot: &Snapshot, run: &'a Run, agent: &'a Agent) -> Self {
        let session = agent.participation.session.as_deref();
        let activity = agent.participation.activity();
        let since = activity.map(|activity| activity.since);
        let (now, follows_agents_clock) = clock_in(run, session, snapshot);
        Self {
            session,
            run: Some(run),
            worker: Some(agent),
            title: run.task(&agent.task_id).map_or("", |task| &task.title),
            state: agent.state,
            kind: agent.kind.as_deref(),
            model: agent.model(),
            machine: run.summary.machine.as_deref(),
            host: agent.host.as_ref().filter(|host| **host != Host::Local),
            stale: run.summary.stale,
            usage: agent.usage.as_ref(),
            since: since.or(agent.observed.map(|seen| seen.at)),
            now,
            follows_agents_clock,
            depth: 0,
            sub_workers: 0,
        }
    }

    /// Whether it is its run's coordinator.
    pub fn is_coordinator(&self) -> bool {
        self.run.is_some() && self.worker.is_none()
    }

    /// What it is doing.
    pub fn activity(&self) -> Option<&'a Activity> {
        self.session?.activity.as_ref()
    }

    /// Why it has no [`activity`](Self::activity), in a sentence.
    pub fn no_activity_reason(&self) -> Option<&'a str> {
        let of_worker = self
            .worker
            .and_then(|worker| worker.participation.no_activity_reason());
        of_worker.or_else(|| self.session?.no_activity_reason.as_deref())
    }

    /// A worker's present or last attempt.
    pub fn attempt(&self) -> Option<&'a Attempt> {
        let worker = self.worker?;
        self.run?
            .task(&worker.task_id)?
            .attempts
            .iter()
            .rfind(|attempt| attempt.agent.as_ref() == Some(&worker.name))
    }

    /// Its screen: its own, or else its task's.
    pub fn link(&self) -> Option<Link> {
        self.session
            .map(|session| Link::Session(session.full_id()))
            .or_else(|| self.task_link())
    }

    /// A worker's task.
    pub fn task_link(&self) -> Option<Link> {
        Some(Link::Task(
            self.run?.summary.id.clone(),
            self.worker?.task_id.clone(),
        ))
    }

    /// Its model for a narrow column, or else its program.
    pub fn short_model(&self) -> Option<&'a str> {
        self.model.map(short_model).or(self.kind)
    }

    /// Its state, for a glyph. What was last heard from a machine that is away has no colour.
    pub fn mark(&self) -> Label {
        match self.state {
            _ if self.stale => AgentState::Unknown.into(),
            AgentState::Done if self.worker.is_none() => Label::new("idle", Tone::Muted),
            state => state.into(),
        }
    }

    /// What it is doing in one line, from the best evidence that there is.
    pub fn doing(&self) -> Text {
        let is_needed = self
            .run
            .is_some_and(|run| run.summary.state == RunState::Open);
        let owes_report =
            is_needed || self.worker.is_some() || self.session.is_some_and(Session::is_worker);
        let line = self.activity().map_or_else(
            || Label::from(self.state).into(),
            |activity| doing(activity, owes_report),
        );
        let is_muted = line.0.iter().all(|piece| piece.tone == Tone::Muted);
        match self.state {
            _ if self.stale => Text::words("last heard: ").then(line).dim(),
            AgentState::Quiet | AgentState::Waiting if is_muted => line.toned(Tone::Warning),
            _ => line,
        }
    }
}

/// The time that an agent in a run is judged from, and whether that is its own clock.
fn clock_in(run: &Run, session: Option<&Session>, snapshot: &Snapshot) -> (Timestamp, bool) {
    let machine = run.summary.machine.as_deref();
    if !run.summary.archived && session.is_some_and(|session| session.alive == Some(true)) {
        (snapshot.agents_now_on(machine), true)
    } else {
        (snapshot.now_on(machine), false)
    }
}

fn state_of(session: &Session) -> AgentState {
    let Some(activity) = &session.activity else {
        return AgentState::Unknown;
    };
    let is_needed = session.role.is_some() && session.settled_at.is_none();
    match activity.state {
        ActivityState::Tool | ActivityState::Thinking => AgentState::Working,
        ActivityState::Permission => AgentState::Waiting,
        ActivityState::Background if is_needed => AgentState::Working,
        ActivityState::Idle if is_needed && session.is_worker() => AgentState::Quiet,
        ActivityState::Idle | ActivityState::Background => {
            let question = activity.message.as_deref().and_then(closing_question);
            if !is_needed && !session.is_worker() && question.is_some() {
                AgentState::Waiting
            } else {
                AgentState::Done
            }
        }
        ActivityState::Exited if session.settled_at.is_some() => AgentState::Done,
        ActivityState::UsageLimit | ActivityState::ApiError | ActivityState::Exited => {
            AgentState::Quiet
        }
    }
}
