//! Looking in on the agent behind a task, a run or a session.

use std::sync::Arc;

use super::block::{Block, note, section};
use super::session::{participation_fields, session_link};
use super::{Link, SessionScreen, run_now};
use crate::data::{
    AgentStep, Error, Participation, RunId, SessionDetail, Snapshot, TaskId, Timestamp,
};
use crate::engine::Source;

/// An agent as it is now: a session, a task's latest worker, or a run's coordinator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peek {
    /// Its task's title, or its own.
    pub title: String,
    /// Its run.
    pub run_id: Option<RunId>,
    /// Its task.
    pub task_id: Option<TaskId>,
    /// Whether its task has ended, or it has exited.
    pub is_over: bool,
    /// What its transcript shows, if one is known to have served it.
    pub detail: Option<SessionDetail>,
    pub(crate) agent: Arc<Participation>,
    /// The time of its run, if it was asked for by its task or run.
    run_now: Option<Timestamp>,
}

impl Link {
    /// Finds a task, or else a run, or else an agent, by its id or the start of that.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates.
    pub fn find(source: &Source, snapshot: &Snapshot, text: &str) -> Result<Self, Error> {
        let is_unknown =
            |found: &Result<Self, Error>| matches!(found, Err(Error::UnknownId { .. }));
        // The short id of a listed agent must never lead to a task that happens to start alike.
        let mut listed = snapshot.sessions.iter();
        if let Some(session) = listed.find(|session| session.short_id == text) {
            return Ok(Self::Session(session.full_id()));
        }
        let task = source
            .find_task(text)
            .map(|(run, task)| Self::Task(run, task));
        let run = snapshot.find_run(text).map(|run| Self::Run(run.id.clone()));
        if !is_unknown(&task) || text.starts_with("task_") {
            task
        } else if !is_unknown(&run) || text.starts_with("run_") {
            run
        } else {
            Ok(Self::Session(source.find_session(text)?.full_id()))
        }
    }

    /// The run that it leads into.
    pub fn run(&self) -> Option<&RunId> {
        match self {
            Self::Run(run) | Self::Task(run, _) | Self::Agent(run, _) => Some(run),
            Self::Session(_) | Self::File(_) | Self::Url(_) => None,
        }
    }
}

impl Peek {
    /// Reads the agent that a link leads to, with its last `steps`.
    ///
    /// # Errors
    /// If there is no such session or run, or its machine cannot be reached.
    pub fn read(source: &Source, link: &Link, steps: usize) -> Result<Self, Error> {
        if let Link::Session(id) = link {
            return Self::of_session(source, id, steps);
        }
        let Some(run) = link.run() else {
            return Ok(Self::default());
        };
        let whole = source.run(run)?;
        let mut peek = Self {
            run_id: Some(run.clone()),
            run_now: Some(run_now(&source.snapshot(), &whole)),
            ..Self::default()
        };
        if let Link::Task(_, id) = link {
            let task = whole.run.task(id);
            peek.task_id = Some(id.clone());
            peek.title = task.map_or(id.to_string(), |task| task.title.clone());
            peek.is_over = task.is_none_or(|task| task.status.is_finished());
            if let Some(attempt) = task.and_then(|task| task.attempt()) {
                peek.agent = Arc::clone(&attempt.participation);
                peek.detail = source.session_of(attempt, steps)?;
            }
        } else {
            peek.title = format!("Coordinator of “{}”", whole.run.summary.label);
            peek.agent = whole.run.coordinator_agent.clone().unwrap_or_default();
            let id = peek
                .agent
                .session_id
                .as_ref()
                .map(|id| id.on(run.machine()));
            peek.detail = match id.map(|id| Self::of_session(source, &id, steps)) {
                // An archive names a session whose transcript may be gone.
                None | Some(Err(Error::UnknownId { .. })) => None,
                Some(found) => found?.detail,
            };
        }
        Ok(peek)
    }

    fn of_session(source: &Source, id: &str, steps: usize) -> Result<Self, Error> {
        let detail = source.session(&source.find_session(id)?, steps)?;
        let session = Arc::clone(&detail.session);
        Ok(Self {
            title: session.title.clone(),
            run_id: session.run_id.clone(),
            task_id: session.task_id.clone(),
            is_over: session.has_exited(),
            detail: Some(detail),
            run_now: None,
            agent: Arc::new(Participation {
                usage: session.usage.clone(),
                session: Some(session),
                ..Participation::default()
            }),
        })
    }

    /// The steps that were read, oldest first.
    pub fn steps(&self) -> &[AgentStep] {
        self.detail.as_ref().map_or(&[], |detail| &detail.steps)
    }

    /// A session's whole screen or, for a task or a run, its agent's share of the work and its steps.
    pub fn blocks<'a>(&'a self, snapshot: &'a Snapshot) -> Vec<Block<'a>> {
        let screen = self
            .detail
            .as_ref()
            .map(|detail| SessionScreen::new(snapshot, detail));
        let Some(now) = self.run_now else {
            return screen.map(SessionScreen::all).unwrap_or_default();
        };
        let machine = self.run_id.as_ref().and_then(RunId::machine);
        let fields = participation_fields(&self.agent, true, now)
            .add("Session", session_link(&self.agent, machine));
        let steps = match screen {
            Some(screen) => screen.steps(),
            None => section("Steps", [note("No transcript of this agent was found.")]),
        };
        fields.block().into_iter().chain(steps).collect()
    }
}
