//! A run's progress in words, and the time that it is judged at.

use chrono::TimeDelta;

use super::label::Label;
use crate::data::{
    QuestionState, Run, RunDetail, RunState, RunSummary, Snapshot, TaskStatus, Timestamp, Tone,
    Wave,
};
use crate::present::block::{Fields, section};
use crate::present::session::{participation_fields, session_link};
use crate::present::task::question;
use crate::present::{
    Block, Link, Text, Value, Within, findings, format_duration, spend, unpriced,
};
use crate::system::text::{count, count_as, dotted};

/// The time that a run's ages are judged from: its own, if it has one, or else its machine's.
pub fn run_now(snapshot: &Snapshot, detail: &RunDetail) -> Timestamp {
    detail
        .as_of
        .unwrap_or_else(|| snapshot.now_on(detail.run.summary.machine.as_deref()))
}

/// `25/40`.
pub fn done_of_all(run: &RunSummary) -> String {
    format!("{}/{}", run.count(&TaskStatus::Completed), run.task_count)
}

/// `25 done`, `1 failed` and so on, in the order of a progress bar.
pub fn status_counts(run: &RunSummary) -> Vec<Label> {
    let label = |(status, count): (&TaskStatus, &usize)| {
        let Label { text, tone } = status.into();
        Label::new(format!("{count} {text}"), tone)
    };
    run.status_counts.iter().map(label).collect()
}

/// `1 needs you`, `2 need you`.
pub fn needs_you(count: usize) -> String {
    count_as(count, "needs you", "need you")
}

/// What sets a run apart from a live one on the only machine: its machine, `archived`, `stale`.
pub fn run_marks(snapshot: &Snapshot, run: &RunSummary) -> Vec<Label> {
    let machine = snapshot.machine_label(run.machine.as_deref());
    // In a replay every run is archived, and the header says so.
    let is_among_live = run.archived && snapshot.machines().next().is_some();
    let marks = [
        machine.map(|name| Label::new(name.to_owned(), Tone::Neutral)),
        is_among_live.then(|| Label::new("archived", Tone::Muted)),
        run.stale.then(|| Label::new("stale", Tone::Warning)),
    ];
    marks.into_iter().flatten().collect()
}

/// Where a run stands, and then its [marks](run_marks).
pub fn run_state(snapshot: &Snapshot, run: &RunSummary) -> Text {
    Text::dotted([run.into()].into_iter().chain(run_marks(snapshot, run)))
}

/// The commands that close what a run's finished workers have left open.
pub fn leftover_terminals(run: &Run) -> Vec<Block<'_>> {
    let commands = run.leftover_terminals.iter().map(Block::Command);
    section("Finished workers whose terminals are still open", commands)
}

fn wave(wave: &Wave) -> Text {
    let size = format!("{}: {}", wave.number, count(wave.task_ids.len(), "task"));
    let idle = wave.idle_seconds_before.and_then(TimeDelta::try_seconds);
    Text::dotted([
        Some(Text::words(size)),
        wave.started_at
            .map(|at| Text::words("from ").then(Value::Time(at))),
        idle.map(|idle| Text::words(format!("after {} idle", format_duration(idle)))),
    ])
}

/// The parts of a run's screen, apart from its tasks and agents.
#[derive(Clone, Copy, Debug)]
pub struct RunScreen<'a> {
    /// The snapshot that has it.
    pub snapshot: &'a Snapshot,
    /// The run.
    pub run: &'a Run,
    /// Its texts, once they have been read.
    pub detail: Option<&'a RunDetail>,
    /// The time that its ages are judged from.
    pub now: Timestamp,
}

impl<'a> RunScreen<'a> {
    /// Every part, in order.
    pub fn all(self) -> Vec<Block<'a>> {
        let objective = self.detail.and_then(|detail| detail.objective.as_deref());
        let objective = objective
            .filter(|objective| objective.trim() != self.run.summary.label)
            .map(Block::Prose);
        let questions = self
            .detail
            .iter()
            .flat_map(|detail| detail.questions.iter());
        let open = questions.filter(|asked| asked.state == QuestionState::Open);
        [
            findings(self.snapshot, &self.run.findings, Within::Run(self.now)),
            objective.into_iter().chain(self.facts().block()).collect(),
            section("Coordinator", self.coordinator().and_then(Fields::block)),
            section(
                "Open questions",
                open.flat_map(|asked| question(asked, self.now)),
            ),
            leftover_terminals(self.run),
        ]
        .concat()
    }

    fn facts(self) -> Fields {
        let (run, summary) = (self.run, &self.run.summary);
        let parent = summary.parent.as_ref().map(|parent| {
            let label = self
                .snapshot
                .summary(&parent.run_id)
                .map_or("", |run| &run.label);
            let link = Link::Task(parent.run_id.clone(), parent.task_id.clone());
            let inferred = parent
                .inferred
                .then(|| Text::muted(" (inferred from its coordinator)"));
            Text::titled(label, &parent.task_id, link).then(inferred)
        });

        let usage = run.usage.as_ref();
        let size = [
            Some(count(run.agents.len(), "agent")),
            self.detail
                .map(|detail| count(detail.message_count, "message")),
        ];
        let waves = run.waves.iter().filter(|_| run.waves.len() > 1).map(wave);
        let project = run.project.as_ref();
        let project =
            project.map(|name| Text::name(name).then(Text::muted(" (inferred from paths)")));
        let used = [
            usage.and_then(spend).map(Text::words),
            usage.and_then(unpriced).map(Text::quote),
        ];
        Fields::default()
            .add("State", run_state(self.snapshot, summary))
            .add("Tasks", Text::joined(", ", status_counts(summary)))
            .add("Grouping", summary.kind.note().map(Text::words))
            .add("Started by", parent)
            .add("Project", project)
            .name("Coordinator", run.coordinator.as_deref())
            .moment("Started", summary.started_at, self.now)
            .moment("Last active", summary.last_activity_at, self.now)
            .add("Size", Text::words(dotted(size)))
            .add("Used", Text::dotted(used))
            .list("Waves", waves)
            .add("Run", Text::name(summary.id.as_str()))
    }

    fn coordinator(self) -> Option<Fields> {
        let agent = self.run.coordinator_agent.as_ref()?;
        let link = session_link(agent, self.run.summary.machine.as_deref());
        Some(
            participation_fields(agent, self.run.summary.state == RunState::Open, self.now)
                .add("Session", link),
        )
    }
}
