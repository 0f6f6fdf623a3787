//! One agent's screen, and a list of agents.

use super::agent::{activity_fields, usage_fields, work_fields};
use super::block::{Fields, note, section};
use super::projects::LONGEST_ACTIVITY;
use super::{
    Block, Column, EDITS_CAVEAT, Label, Link, Table, Text, Tone, Value, Within, context, doing,
    findings, short_model, unpriced,
};
use crate::data::{
    ActivityState, Host, Participation, Role, Session, SessionDetail, Snapshot, Timestamp, Usage,
};

/// The parts of an agent's screen.
#[derive(Clone, Copy, Debug)]
pub struct SessionScreen<'a> {
    snapshot: &'a Snapshot,
    detail: &'a SessionDetail,
    /// The time that its ages are judged from.
    pub now: Timestamp,
}

impl<'a> SessionScreen<'a> {
    /// Presents an agent, which need not be listed in the snapshot.
    pub fn new(snapshot: &'a Snapshot, detail: &'a SessionDetail) -> Self {
        let now = snapshot.agents_now_on(detail.session.machine.as_deref());
        Self {
            snapshot,
            detail,
            now,
        }
    }

    /// An agent's project, program, model, permission mode and role, to stand under its title.
    pub fn about(snapshot: &Snapshot, session: &Session) -> Text {
        let usage = session.usage.as_ref();
        let model = usage.and_then(|usage| usage.model.as_deref());
        let mode = session.permission_mode.as_ref();
        Text::dotted([
            Text::machine(snapshot, session.machine.as_deref()),
            session.project.as_ref().map(Text::name).into(),
            Text::name(&session.kind),
            model.map(short_model).map(Text::name).into(),
            mode.map(|mode| Text::words("permissions: ").then(Text::name(mode)))
                .into(),
            Text::words(role(session)),
        ])
    }

    /// Every part, in order.
    pub fn all(self) -> Vec<Block<'a>> {
        [
            self.findings(),
            self.facts(),
            self.messages(),
            self.subagents(),
            self.work(),
            self.steps(),
        ]
        .concat()
    }

    /// What is wrong with it.
    pub fn findings(self) -> Vec<Block<'a>> {
        let session = &self.detail.session;
        let of_runs = self.snapshot.recent.iter().flat_map(|run| &run.findings);
        let mut seen = foldhash::HashSet::default();
        let own = self
            .snapshot
            .other_findings
            .iter()
            .chain(of_runs)
            .filter(|finding| finding.is_about(session) && seen.insert(&finding.id));
        findings(self.snapshot, own, Within::Subject(self.now))
    }

    /// What it is doing, where, and what it has used.
    pub fn facts(self) -> Vec<Block<'a>> {
        let session = &*self.detail.session;
        let run = session
            .run_id
            .as_ref()
            .and_then(|id| self.snapshot.summary(id));
        let task = session.run_id.clone().zip(session.task_id.clone());
        let life = match (session.alive, session.pid) {
            (Some(true), Some(pid)) => format!("alive, as process {pid}"),
            (Some(true), None) => "alive".to_owned(),
            (Some(false), _) => "gone".to_owned(),
            (None, _) => "unknown".to_owned(),
        };
        let host = session.host.as_ref().filter(|host| **host != Host::Local);
        let machine = self.snapshot.machine_label(session.machine.as_deref());
        let task = task.map(|(run, id)| Text::name(id.as_str()).linked(Link::Task(run, id)));
        let agent = [Text::name(&session.kind), Text::words(role(session))];
        let activity = activity_fields(
            session.activity.as_ref(),
            session.no_activity_reason.as_deref(),
            session.is_worker(),
            self.now,
        );
        let fields = activity
            .add("Agent", Text::dotted(agent))
            .add("Run", run.map(|run| Text::run(&run.label, &run.id)))
            .add("Task", task)
            .name("Machine", machine)
            .name("Host", host.map(Host::to_string))
            .name("Project", session.project.as_ref())
            .name("Directory", session.cwd.as_ref())
            .name("Branch", session.branch.as_ref())
            .name("Permissions", session.permission_mode.as_ref())
            .and(usage_fields(session.usage.as_ref()))
            .add("Process", Text::words(life))
            .name("Terminal", session.handle.as_deref())
            .moment("Started", session.started_at, self.now)
            .add("Session", Text::name(session.full_id()));
        Vec::from_iter(fields.block())
    }

    /// What it was last asked and what it last said, whole.
    pub fn messages(self) -> Vec<Block<'a>> {
        let prose = |text: &'a Option<String>| text.as_deref().map(Block::Prose);
        [
            section("Last asked", prose(&self.detail.asked)),
            section("Last message", prose(&self.detail.message)),
        ]
        .concat()
    }

    /// Each subagent with its own task, model, state and cost.
    pub fn subagents(self) -> Vec<Block<'a>> {
        let columns = [
            Column::new("state"),
            Column::new("model").optional(),
            Column::new("cost").right(),
            Column::new("task").wrapping(),
        ];
        let rows = self.detail.subagents.iter().map(|subagent| {
            let state = subagent.state.map(|state| match state {
                ActivityState::Idle => Label::new("done", Tone::Muted),
                state => state.into(),
            });
            let model = subagent.usage.model.as_deref().map(short_model);
            [
                state.into(),
                model.map(Text::name).into(),
                Text::cost(Some(&subagent.usage)),
                Text::quote(&subagent.task),
            ]
        });
        let table = Table::new(columns, rows);
        section(
            "Subagents",
            (!table.rows.is_empty()).then_some(Block::Table(table)),
        )
    }

    /// The files that it edited, and the checks that it ran.
    pub fn work(self) -> Vec<Block<'a>> {
        let session = &self.detail.session;
        match work_fields(&session.work, session.cwd.as_deref()).block() {
            Some(fields) => section("Changes", [fields, note(EDITS_CAVEAT)]),
            None => Vec::new(),
        }
    }

    /// The steps that were read.
    pub fn steps(self) -> Vec<Block<'a>> {
        let steps = &self.detail.steps;
        section("Steps", (!steps.is_empty()).then_some(Block::Steps(steps)))
    }
}

fn role(session: &Session) -> &'static str {
    match (session.role, &session.run_id) {
        (Some(Role::Coordinator), _) => "coordinator",
        (Some(Role::Worker), Some(_)) => "worker",
        (Some(Role::Worker), None) => "worker for another Orca",
        (None, _) => "in no run",
    }
}

/// A row for each agent, with the ids and the state that a supervisor needs.
pub fn session_list<'a>(
    snapshot: &Snapshot,
    sessions: &[std::sync::Arc<Session>],
) -> Vec<Block<'a>> {
    if sessions.is_empty() {
        return vec![note("No agent is alive, or has ended in that time.")];
    }
    let columns = [
        Column::new("id"),
        Column::new("kind"),
        Column::new("machine"),
        Column::new("project"),
        Column::new("state"),
        Column::new("for").right(),
        Column::new("context").right().optional(),
        Column::new("cost").right().optional(),
        Column::new("role").spare(),
        Column::new("terminal").spare(),
        Column::new("title").wrapping(),
        Column::new("doing").wrapping().spare(),
    ];
    let rows = sessions.iter().map(|session| {
        let (activity, usage) = (session.activity.as_ref(), session.usage.as_ref());
        let now = snapshot.agents_now_on(session.machine.as_deref());
        let state = match activity {
            _ if session.is_at_rest() => Label::new("at rest", Tone::Muted),
            Some(activity) => activity.into(),
            None => Label::new("unknown", Tone::Muted),
        };
        let role = session.role.map(|role| match role {
            Role::Worker => "worker",
            Role::Coordinator => "coordinator",
        });
        let detailed = activity.filter(|activity| {
            activity.detail.is_some() || activity.resets_at.is_some() || activity.may_be_at_prompt
        });
        [
            Text::name(&session.short_id).linked(Link::Session(session.full_id())),
            Text::name(&session.kind),
            Text::machine(snapshot, session.machine.as_deref()),
            session.project.as_ref().map(Text::name).into(),
            state.into(),
            activity
                .map(|activity| Value::Age(activity.since, now))
                .into(),
            usage.and_then(context).into(),
            Text::cost(usage),
            role.map(Text::words).into(),
            session.handle.as_deref().map(Text::name).into(),
            Text::quote(&session.title),
            detailed
                .map(|activity| doing(activity, session.is_worker()).cut(LONGEST_ACTIVITY))
                .into(),
        ]
    });
    let total = Usage::sum(sessions.iter().filter_map(|session| session.usage.as_ref()));
    let missing = total.as_ref().and_then(unpriced);
    let mut blocks = vec![Block::Table(Table::new(columns, rows))];
    blocks.extend(missing.map(|sentence| Block::Line(Text::quote(sentence).dim())));
    blocks
}

pub(super) fn participation_fields(
    agent: &Participation,
    owes_report: bool,
    now: Timestamp,
) -> Fields {
    let (activity, reason) = (agent.activity(), agent.no_activity_reason());
    let session = agent.session.as_ref();
    activity_fields(activity, reason, owes_report, now)
        .name(
            "Branch",
            session.and_then(|session| session.branch.as_ref()),
        )
        .and(usage_fields(agent.usage.as_ref()))
}

/// The id of the session that served an attempt or coordinates a run, leading to its screen.
pub(super) fn session_link(agent: &Participation, machine: Option<&str>) -> Option<Text> {
    Some(Text::session(match &agent.session {
        Some(session) => session.full_id(),
        None => agent.session_id.as_ref()?.on(machine),
    }))
}
