//! A finding on a screen, and the sentence that sums up a list of them.

use std::collections::HashMap;

use chrono::Utc;

use super::block::Fields;
use super::{Block, Label, Link, Text, Tone, Value};
use crate::data::{
    Finding, FindingKind, NoticeKind, Run, RunSummary, Scope, Snapshot, TaskId, Timestamp,
};
use crate::system::text::{count, count_as, excerpt, series};

/// How many of the tasks that wait on a finding are named. The rest are counted.
const NAMED_WAITERS: usize = 5;
/// Enough of a title to know it by, after a summary that says the rest.
const LONGEST_PLACE: usize = 36;

/// A finding as one line, which opens to its [explanation](Self::explanation).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FindingView<'a> {
    /// The finding.
    pub finding: &'a Finding,
    /// Its kind, in the tone of how pressing it is.
    pub label: Label,
    /// What is wrong.
    pub summary: Text,
    /// Where, as far as the screen does not say so itself.
    pub place: Text,
    /// The screen of what it is about, unless it is on that screen.
    pub link: Option<Link>,
    /// The time that its age is judged from.
    pub now: Timestamp,
    snapshot: &'a Snapshot,
}

/// The screen that a finding is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Within {
    /// One with findings from everywhere.
    Everything,
    /// Its run's, which is judged from this time.
    Run(Timestamp),
    /// Its task's or its agent's, which is judged from this time.
    Subject(Timestamp),
}

impl<'a> FindingView<'a> {
    /// Presents a finding of this snapshot, or of one of its runs.
    pub fn new(snapshot: &'a Snapshot, finding: &'a Finding, within: Within) -> Self {
        let machine = finding.machine.as_deref();
        let (names, link, now) = match within {
            Within::Everything => {
                let now = match (finding.kind, &finding.run_id) {
                    (FindingKind::MachineUnreachable, _) => Utc::now(),
                    (_, Some(_)) => snapshot.now_on(machine),
                    (_, None) => snapshot.agents_now_on(machine),
                };
                let names = snapshot
                    .machine_label(machine)
                    .into_iter()
                    .chain(place_of(finding));
                (names.collect(), link_of(finding), now)
            }
            Within::Run(now) => (
                Vec::from_iter(unnamed_task(finding)),
                link_of(finding).filter(|link| !matches!(link, Link::Run(_))),
                now,
            ),
            Within::Subject(now) => (Vec::new(), None, now),
        };
        let names = names
            .into_iter()
            .map(|name| Text::quote(excerpt(name, LONGEST_PLACE)));
        let last_heard = is_stale(snapshot, finding).then(|| Text::muted("last heard: "));
        Self {
            finding,
            label: finding.into(),
            summary: Text::from(last_heard).then(Text::sentence(&finding.summary)),
            place: Text::dotted(names).dim(),
            link,
            now,
            snapshot,
        }
    }

    /// The finding in one line of plain text, for an alert.
    pub fn line(&self) -> String {
        let line = format!(
            "{}: {}",
            self.finding.severity.label(),
            excerpt(&self.finding.summary, 240)
        );
        if self.place.is_empty() {
            line
        } else {
            format!("{line} ({})", self.place)
        }
    }

    /// `blocked`, `suspect` or `snoozed`.
    pub fn state(&self) -> Label {
        let word = if self.finding.snoozed {
            "snoozed"
        } else {
            self.finding.severity.label()
        };
        Label::new(word, self.label.tone)
    }

    /// `until 16:30` or `until it changes`, if it is snoozed.
    pub fn snooze_end(&self) -> Option<Text> {
        let end = self
            .finding
            .snoozed_until
            .map_or(Text::words("it changes"), |at| Value::Time(at).into());
        self.finding
            .snoozed
            .then(|| Text::words("until ").then(end))
    }

    /// Whether someone waits for a person's word, so that no screen may fold it away.
    pub fn waits_for_answer(&self) -> bool {
        use FindingKind::{
            AwaitingReply, EscalationOpen, GatePending, PermissionPrompt, QuestionUnanswered,
        };
        matches!(
            self.finding.kind,
            QuestionUnanswered | GatePending | EscalationOpen | PermissionPrompt | AwaitingReply
        )
    }

    /// What else was seen, and what to beware of, a sentence at a time.
    pub fn details(&self) -> impl Iterator<Item = Text> {
        let stale = is_stale(self.snapshot, self.finding)
            .then(|| Text::words("Its machine cannot be reached, so this is what was last heard."));
        let details = self.finding.details.iter();
        stale
            .into_iter()
            .chain(details.map(|sentence| Text::sentence(sentence)))
    }

    /// What else was seen, what to run, and the ids and rows behind it.
    pub fn explanation(&self) -> Vec<Block<'a>> {
        let finding = self.finding;
        let quote = finding.quote.as_deref().map(Block::Prose);
        let details = self.details().map(Block::Line);
        let commands = finding.commands.iter().map(Block::Command);
        quote
            .into_iter()
            .chain(details)
            .chain(commands)
            .chain(self.fields().block())
            .collect()
    }

    fn fields(&self) -> Fields {
        let (finding, snapshot) = (self.finding, self.snapshot);
        let uncounted = match self.snooze_end() {
            Some(end) => Text::words(" (snoozed ").then(end).then(Text::words(")")),
            None => (!finding.needs_person)
                .then(|| Text::words(" (raises no alert)"))
                .into(),
        };
        let run = finding.run_id.as_ref().zip(finding.run_label.as_ref());
        let task = run.zip(finding.task_id.as_ref().zip(finding.task_title.as_ref()));
        let recent = snapshot
            .recent
            .iter()
            .find(|run| Some(&run.summary.id) == finding.run_id.as_ref());
        let waiting = finding
            .waiting
            .iter()
            .take(NAMED_WAITERS)
            .filter_map(|id| recent?.task(id))
            .map(Text::task);
        let waiting: Vec<_> = waiting.collect();
        let more = match (
            finding.waiting_count.saturating_sub(waiting.len()),
            waiting.len(),
        ) {
            (0, _) => Text::default(),
            (all, 0) => Text::words(count(all, "task")),
            (more, _) => Text::muted(format!("and {}", count(more, "other task"))),
        };
        let evidence = finding.evidence.iter().map(|row| {
            let source = Text::words(format!("{} ", row.table)).then(Text::name(&row.id));
            Text::dotted([Text::quote(&row.text), source.dim()])
        });
        let task = task.map(|((run, _), (id, title))| {
            Text::titled(title, id, Link::Task(run.clone(), id.clone()))
        });
        Fields::default()
            .add("Finding", Text::name(&finding.id).then(uncounted.dim()))
            .name(
                "Machine",
                snapshot.machine_label(finding.machine.as_deref()),
            )
            .name("Project", finding.project.as_ref())
            .add("Run", run.map(|(id, label)| Text::run(label, id)))
            .add("Task", task)
            .add("Session", finding.full_session_id().map(Text::session))
            .moment("Since", finding.since, self.now)
            .list("Holds up", waiting.into_iter().chain([more]))
            .list("Evidence", evidence)
    }
}

fn is_stale(snapshot: &Snapshot, finding: &Finding) -> bool {
    finding.kind != FindingKind::MachineUnreachable && snapshot.is_stale(finding.machine.as_deref())
}

impl Run {
    /// The most pressing finding of each task that has one, with its place among the run's.
    pub fn worst_findings(&self) -> HashMap<&TaskId, (usize, &Finding)> {
        let least_pressing_first = self.findings.iter().enumerate().rev();
        least_pressing_first
            .filter_map(|ranked| Some((ranked.1.task_id.as_ref()?, ranked)))
            .collect()
    }
}

/// Findings as blocks.
pub fn findings<'a>(
    snapshot: &'a Snapshot,
    list: impl IntoIterator<Item = &'a Finding>,
    within: Within,
) -> Vec<Block<'a>> {
    let view = |finding| Block::Finding(Box::new(FindingView::new(snapshot, finding, within)));
    list.into_iter().map(view).collect()
}

/// The screen of what a finding is about: its task, or else its agent, or else its run.
pub fn link_of(finding: &Finding) -> Option<Link> {
    match (finding.run_id.clone(), finding.task_id.clone()) {
        (Some(run), Some(task)) => Some(Link::Task(run, task)),
        (run, _) => finding
            .full_session_id()
            .map(Link::Session)
            .or(run.map(Link::Run)),
    }
}

/// A finding's project, task and run. A task that its summary names is left out.
pub fn place_of(finding: &Finding) -> Vec<&str> {
    let run = finding.run_label.as_deref();
    let run = run.filter(|_| finding.run_label != finding.task_title);
    let names = [finding.project.as_deref(), unnamed_task(finding), run];
    names.into_iter().flatten().collect()
}

fn unnamed_task(finding: &Finding) -> Option<&str> {
    let title = finding.task_title.as_deref()?;
    let quoted = format!("“{}”", excerpt(title, 60));
    (!finding.summary.contains(&quoted)).then_some(title)
}

/// The findings of one run, dormant or not, or else of all that are not; and their [`verdict`].
pub fn attention<'a>(
    snapshot: &'a Snapshot,
    scope: &Scope,
    run: Option<&'a Run>,
) -> (Vec<&'a Finding>, Label) {
    let findings = run.map_or_else(|| snapshot.findings(), |run| run.findings.iter().collect());
    let verdict = verdict(snapshot, scope, &findings, run.map(|run| &run.summary));
    (findings, verdict)
}

/// How many of `findings` need a person, and how many of those are blocked. Give `run` if they are
/// all of one run's. It is no all-clear while anything in scope cannot be seen.
pub fn verdict(
    snapshot: &Snapshot,
    scope: &Scope,
    findings: &[&Finding],
    run: Option<&RunSummary>,
) -> Label {
    let needy = findings
        .iter()
        .filter(|finding| finding.needs_person)
        .count();
    let blocked = findings.iter().filter(|finding| finding.blocks()).count();
    let things = count_as(needy, "thing needs", "things need");
    let (text, tone) = match (blocked, needy - blocked) {
        (0, 0) if run.is_some_and(|run| run.stale) => (
            "This run's machine cannot be reached, so this may be out of date.".to_owned(),
            Tone::Warning,
        ),
        (0, 0) if run.is_some_and(|run| run.dormant) => (
            "This run is dormant, so it raises no alert.".to_owned(),
            Tone::Neutral,
        ),
        (0, 0) => match blind_spot(snapshot, scope, run) {
            Some(sentence) => (sentence, Tone::Warning),
            None => ("Nothing needs you.".to_owned(), Tone::Good),
        },
        (0, _) => (
            format!("{things} you, but nothing is blocked."),
            Tone::Warning,
        ),
        (_, 0) => (format!("{things} you."), Tone::Bad),
        (_, suspect) => (
            format!("{things} you: {blocked} blocked, {suspect} suspect."),
            Tone::Bad,
        ),
    };
    Label::new(text, tone)
}

fn blind_spot(snapshot: &Snapshot, scope: &Scope, run: Option<&RunSummary>) -> Option<String> {
    if let Some(name) = scope
        .chosen_machine()
        .filter(|name| !snapshot.machine_names().contains(name))
    {
        return Some(format!(
            "No machine is called “{}”, so nothing is shown.",
            excerpt(name, 60)
        ));
    }
    let silent = snapshot
        .machines()
        .filter(|source| !source.reachable && run.is_none());
    let silent: Vec<_> = silent
        .filter_map(|source| source.machine.as_deref())
        .filter(|name| scope.keeps_machine(Some(name)))
        .collect();
    let has = |kind| snapshot.notices.iter().any(|notice| notice.kind == kind);
    if !silent.is_empty() {
        let verb = if silent.len() == 1 { "has" } else { "have" };
        Some(format!(
            "No finding so far, but {} {verb} not answered.",
            series(&silent, "and")
        ))
    } else if has(NoticeKind::ReadFailed) {
        Some("No finding so far, but Orca's database cannot be read.".to_owned())
    } else {
        has(NoticeKind::MissingEvidence)
            .then(|| "No finding so far, but some agents cannot be seen.".to_owned())
    }
}
