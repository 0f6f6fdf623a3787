//! Now as blocks: plan limits, what needs a person, who is doing what, and what finished lately.

use super::block::{note, section, under};
use super::{
    Block, FinishedAgent, FinishedTask, Label, Link, Overview, Text, Tone, Value, Within, cost,
    findings, unpriced, verdict,
};
use crate::data::{PlanLimit, Scope, Snapshot, Usage};
use crate::system::text::series;

impl<'a> Overview<'a> {
    /// The whole screen.
    pub fn blocks(&self, scope: &Scope) -> Vec<Block<'a>> {
        let snapshot = self.snapshot;
        let listed = |heading, list: &[&'a _]| {
            section(
                heading,
                findings(snapshot, list.to_vec(), Within::Everything),
            )
        };
        let today = Some(self.today())
            .filter(|today| !today.is_empty())
            .map(Block::Line);
        let calm = self
            .needs
            .is_empty()
            .then(|| Block::Line(sentence(verdict(snapshot, scope, &[], None))));
        let at_work = match &self.projects[..] {
            [] => note(Self::nobody(scope)),
            projects => Block::Projects(projects.to_vec()),
        };
        let caveats = self
            .caveats()
            .into_iter()
            .map(|caveat| Block::Line(Text::quote(caveat).dim()));
        let since = Text::words("Finished since ").then(Value::Time(self.since));
        [
            plan_limits(snapshot),
            today.into_iter().chain(calm).collect(),
            listed("Needs you", &self.needs),
            listed("Just asked", &self.just_asked),
            listed("Nearly full", &self.warnings),
            listed("Snoozed", &self.snoozed),
            section("At work", [at_work].into_iter().chain(caveats)),
            under(since, self.finished_lines().into_iter().map(Block::Line)),
        ]
        .concat()
    }

    /// What to say in place of the projects, when there are none.
    pub fn nobody(scope: &Scope) -> &'static str {
        if scope.is_empty() {
            "No agent is at work. Each appears here once it starts, in Orca or outside it."
        } else {
            "No agent is at work here."
        }
    }

    /// `Today ~$41.00`, once that has been counted.
    pub fn today(&self) -> Text {
        let total = Usage::sum(self.snapshot.today.iter().map(|used| &used.usage));
        total
            .as_ref()
            .and_then(cost)
            .map(|cost| Text::words(format!("Today {cost}")))
            .into()
    }

    /// A sentence for each thing that the costs leave out.
    pub fn caveats(&self) -> Vec<String> {
        let of_rows = self
            .projects
            .iter()
            .flat_map(|project| project.rows())
            .filter_map(|row| row.usage);
        let all = Usage::sum(of_rows.chain(self.snapshot.today.iter().map(|used| &used.usage)));
        all.as_ref()
            .and_then(unpriced)
            .into_iter()
            .chain(uncounted(&self.snapshot.uncounted_kinds))
            .collect()
    }

    fn finished_lines(&self) -> Vec<Text> {
        let mut lines = Vec::new();
        for run in self.catch_up() {
            lines.push(Text::dotted([
                Text::from(run.project.map(Text::name)).toned(Tone::Strong),
                Text::run(run.label, run.id),
                Text::machine(self.snapshot, run.id.machine()),
            ]));
            lines.extend(run.tasks.iter().map(|task| self.finished_task(task)));
        }
        if !self.finished_agents.is_empty() {
            lines.push(Text::words("In no run").toned(Tone::Strong));
        }
        lines.extend(
            self.finished_agents
                .iter()
                .map(|agent| self.finished_agent(agent)),
        );
        lines
    }

    fn finished_task(&self, task: &FinishedTask<'_>) -> Text {
        let who = [task.agent.map(|name| name.as_str()), task.agent_kind];
        let facts = [
            Text::name(task.id.as_str()),
            Text::joined(" ", who.map(|name| name.map(Text::name))),
            task.duration.map(Value::Span).into(),
            Text::cost(task.usage.as_ref()),
            Text::ago(
                task.finished_at,
                self.snapshot.now_on(task.run_id.machine()),
            ),
        ];
        let title =
            Text::quote(task.title).linked(Link::Task(task.run_id.clone(), task.id.clone()));
        finished(task.status.into(), title, task.result.as_deref(), facts)
    }

    fn finished_agent(&self, agent: &FinishedAgent) -> Text {
        let session = &agent.session;
        let facts = [
            session.project.as_ref().map(Text::name).into(),
            Text::name(&session.short_id),
            Text::name(&session.kind),
            Text::cost(session.usage.as_ref()),
            Text::ago(
                agent.finished_at,
                self.snapshot.agents_now_on(session.machine.as_deref()),
            ),
        ];
        let title = Text::quote(&session.title).linked(Link::Session(session.full_id()));
        finished(
            Label::new("done", Tone::Good),
            title,
            Some(&agent.result),
            facts,
        )
    }
}

fn finished(state: Label, title: Text, result: Option<&str>, facts: [Text; 5]) -> Text {
    let about = Text::dotted([result.map(Text::quote).into(), Text::dotted(facts)]).dim();
    Text::words("  ")
        .then(state)
        .then(Text::words("  "))
        .then(Text::dotted([title, about]))
}

/// A sentence of orca-viz's own, which may name a machine.
fn sentence(label: Label) -> Text {
    Text::words(label.text).toned(label.tone)
}

/// Which kinds of agent a total leaves out, as a sentence.
pub fn uncounted(kinds: &[String]) -> Option<String> {
    // An agent whose program is not known has the kind `agent`.
    let names = kinds.iter().map(|kind| {
        if kind == "agent" {
            "unidentified"
        } else {
            kind
        }
    });
    let names = series(&Vec::from_iter(names), "and");
    (!kinds.is_empty())
        .then(|| format!("Totals leave out {names} agents, whose files are not read."))
}

/// The tone of a window of a plan, by how full it is.
pub fn limit_tone(limit: &PlanLimit) -> Tone {
    if limit.used_percent >= 90.0 || limit.full_at.is_some() {
        Tone::Warning
    } else {
        Tone::Neutral
    }
}

/// `codex · 5 hours`, with its machine where there are several.
pub fn limit_name(snapshot: &Snapshot, limit: &PlanLimit) -> Text {
    Text::dotted([
        Text::machine(snapshot, limit.machine.as_deref()),
        Text::name(&limit.kind).toned(Tone::Strong),
        Text::words(limit.window_in_words()),
    ])
}

/// `96%, full at about 14:10, resets 15:00, read 2m ago`.
pub fn limit_state(snapshot: &Snapshot, limit: &PlanLimit) -> Text {
    let now = snapshot.agents_now_on(limit.machine.as_deref());
    let at =
        |lead: &'static str, at: Option<_>| at.map(|at| Text::words(lead).then(Value::Time(at)));
    let parts = [
        Some(Text::words(format!("{:.0}%", limit.used_percent)).toned(limit_tone(limit))),
        at("at this pace full at ", limit.full_at).map(|text| text.toned(Tone::Warning)),
        at("resets ", limit.resets_at),
        Some(Text::words("read ").then(Text::ago(limit.as_of, now)).dim()),
    ];
    Text::joined(", ", parts)
}

/// A line for each window of a plan.
pub fn plan_limits<'a>(snapshot: &Snapshot) -> Vec<Block<'a>> {
    let line = |limit| {
        let parts = [limit_name(snapshot, limit), limit_state(snapshot, limit)];
        Block::Line(Text::joined(": ", parts))
    };
    snapshot.limits.iter().map(line).collect()
}
