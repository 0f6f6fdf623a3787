//! Opening fixtures, and wording what the model makes of them.

use std::fmt::Write as _;
use std::path::Path;
use std::sync::Arc;

use orca_fixtures::{Era, Fixture, Run};
use orca_model::{
    Archive, Environment, Finding, NoticeKind, Options, Platform, RunDetail, RunId, Source,
};

/// A database with one run, "Ship it", that has no tasks yet.
pub(crate) fn new_run(era: Era) -> (Fixture, Run) {
    let orca = Fixture::new(era);
    let run = orca.run("Ship it");
    (orca, run)
}

pub(crate) fn run_id(run: Run) -> RunId {
    (*run.id).into()
}

/// Linux, with this home and no variables.
pub(crate) fn environment(home: &Path) -> Environment {
    Environment::new(Platform::Linux).with_home(home)
}

/// Changes a database that is not a fixture's, as the program that owns it would.
#[expect(clippy::disallowed_methods, reason = "it is the test's own file")]
pub(crate) fn change_database(path: &Path, sql: &str) {
    let database = rusqlite::Connection::open(path).unwrap();
    database.execute_batch(sql).unwrap();
}

/// Judges ages by the fixture's clock, and writes commands the same way on every system.
pub(crate) fn options(orca: &Fixture) -> Options {
    Options::default().now(orca.now()).platform(Platform::Linux)
}

pub(crate) fn open(orca: &Fixture) -> Source {
    Source::open_with(orca.path(), options(orca)).unwrap()
}

pub(crate) fn open_archive(path: impl AsRef<Path>) -> Source {
    Source::open_archive(path, Options::default()).unwrap()
}

pub(crate) fn export(orca: &Fixture, run: Run) -> Archive {
    open(orca).export(&run_id(run)).unwrap()
}

pub(crate) fn exported_and_replayed(source: &Source, run: &RunId) -> Source {
    source.export(run).unwrap().replay(Options::default())
}

pub(crate) fn detail(orca: &Fixture, run: Run) -> Arc<RunDetail> {
    open(orca).run(&run_id(run)).unwrap()
}

pub(crate) fn every_id(source: &Source) -> Vec<RunId> {
    let snapshot = source.snapshot();
    snapshot.runs.iter().map(|run| run.id.clone()).collect()
}

pub(crate) fn every_detail(source: &Source) -> Vec<Arc<RunDetail>> {
    let ids = every_id(source);
    ids.iter().map(|id| source.run(id).unwrap()).collect()
}

/// The texts of the notices of one kind.
pub(crate) fn notices(source: &Source, kind: NoticeKind) -> Vec<String> {
    let mut notices = source.snapshot().notices.clone();
    notices.retain(|notice| notice.kind == kind);
    notices.into_iter().map(|notice| notice.text).collect()
}

/// The name of each finding's rule.
pub(crate) fn kinds<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<&'static str> {
    Vec::from_iter(findings.into_iter().map(|finding| finding.kind.name()))
}

/// Everything that a source would print, as JSON.
pub(crate) fn everything_shown(source: &Source) -> String {
    let snapshot = source.snapshot();
    let show = |detail: &Arc<RunDetail>| {
        serde_json::to_string(&orca_model::json::show(&snapshot, detail)).unwrap()
    };
    every_detail(source).iter().map(show).collect()
}

/// A source as a person would check it: runs, tasks, agents, findings and turns, a line for each.
pub(crate) fn describe(source: &Source) -> String {
    let snapshot = source.snapshot();
    let mut out = String::new();
    for notice in &snapshot.notices {
        writeln!(out, "notice {:?}: {}", notice.kind, notice.text).unwrap();
    }
    for (depth, summary) in snapshot.nested_runs() {
        let dormant = if summary.dormant { ", dormant" } else { "" };
        let (heading, label) = ("#".repeat(depth + 1), &summary.label);
        let (kind, state) = (summary.kind, summary.state);
        writeln!(out, "\n{heading} {label} ({kind:?}, {state:?}{dormant})").unwrap();
        describe_run(&source.run(&summary.id).unwrap(), &mut out).unwrap();
    }
    out
}

fn describe_run(detail: &RunDetail, out: &mut String) -> std::fmt::Result {
    let run = &detail.run;
    let or_dash = |text: Option<&str>| text.unwrap_or("-").to_owned();
    for wave in &run.waves {
        for task in wave.task_ids.iter().map(|id| run.task(id).unwrap()) {
            let attempts = task
                .attempts
                .iter()
                .map(|attempt| format!("{} {}", or_dash(attempt.agent.as_deref()), attempt.status));
            let attempts = Vec::from_iter(attempts).join(", ");
            let (wave, why) = (wave.number, or_dash(task.why.as_deref()));
            let (title, status) = (&task.title, &task.status);
            writeln!(out, "task  w{wave} {title} | {status} | {attempts} | {why}")?;
        }
    }
    for agent in &run.agents {
        let host = agent.host.as_ref().map(ToString::to_string);
        let worktree = agent
            .worktree
            .as_ref()
            .map(|worktree| worktree.name.as_str());
        let facts = [
            agent.kind.as_deref(),
            agent.requested_model.as_deref(),
            host.as_deref(),
            worktree,
            agent.started_by.as_deref(),
        ];
        let (state, facts) = (agent.state.label(), facts.map(or_dash).join(" "));
        writeln!(out, "agent {} {state} | {facts}", agent.name)?;
    }
    for finding in &run.findings {
        let severity = finding.severity.label();
        writeln!(out, "{severity} {}: {}", finding.kind, finding.summary)?;
    }
    for turn in &detail.turns {
        let to: Vec<_> = turn.to.iter().map(ToString::to_string).collect();
        let text = orca_model::excerpt(&turn.text, 50);
        let parties = format!("{}>{}", turn.from, to.join(","));
        let (label, caption) = (turn.label(), turn.caption());
        writeln!(out, "turn  {label} {parties} | {text} | {caption}")?;
    }
    Ok(())
}
