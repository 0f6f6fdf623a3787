//! What was found where. It holds no text of an agent's, so that it can go into a bug report.

use std::path::Path;

use super::Local;
use super::monitor::Monitor;
use crate::agents::{AgentFiles, HomeSummary};
use crate::data::{Diagnostic, DiagnosticState, LiveStatus, Liveness};
use crate::system::text::{count, count_as, series};

impl Local {
    pub(crate) fn doctor(&self) -> Vec<Diagnostic> {
        let state = self.state.lock();
        let (status, runtime, monitor) =
            (self.status(&state), self.database.runtime(), &state.monitor);
        let failure = status.notices.iter().find(|notice| notice.is_warning());
        let database = match (status.info.schema_version, failure) {
            (_, Some(notice)) => (DiagnosticState::Problem, notice.text.clone()),
            (Some(version), None) => (DiagnosticState::Found, format!("schema version {version}")),
            (None, None) => (DiagnosticState::Absent, "none".to_owned()),
        };
        let orca = match runtime.liveness {
            Liveness::Running => (DiagnosticState::Found, "running"),
            Liveness::Unknown => (
                DiagnosticState::Problem,
                "it cannot be told whether Orca runs",
            ),
            _ if runtime.has_died => (DiagnosticState::Problem, "Orca has died"),
            _ => (DiagnosticState::Absent, "not running"),
        };
        let mut checks = vec![
            check(
                "Orca's database",
                self.database.path(),
                database,
                "Runs, tasks and conversations",
            ),
            check(
                "Orca's process",
                &runtime.directory,
                orca,
                "Runs are judged as of their last change",
            ),
        ];
        match &monitor.files {
            Some(files) => {
                checks.extend(monitor.checks(files, runtime.liveness == Liveness::Running))
            }
            None => checks.push(Diagnostic::new(
                "Agents' own files",
                None,
                DiagnosticState::Absent,
                "not read",
                "Every agent's state, context and cost",
            )),
        }
        let cli = match (monitor.cli.context.status, &monitor.cli.context.reason) {
            (_, Some(reason)) => (DiagnosticState::Problem, reason.clone()),
            (LiveStatus::Available, None) => (
                DiagnosticState::Found,
                count(monitor.cli.reports.len(), "agent"),
            ),
            _ => (
                DiagnosticState::Absent,
                "not asked; see --orca-enrichment".to_owned(),
            ),
        };
        checks.push(Diagnostic::new(
            "Orca's command line",
            None,
            cli.0,
            cli.1,
            "Branches, and the plan limits of all but Codex",
        ));
        checks
    }
}

fn check(
    subject: &str,
    place: &Path,
    (state, found): (DiagnosticState, impl Into<String>),
    lost: &str,
) -> Diagnostic {
    Diagnostic::new(subject, Some(place), state, found, lost)
}

impl Monitor {
    fn checks(&self, files: &AgentFiles, orca_runs: bool) -> Vec<Diagnostic> {
        let hooks = match (&self.hooks.problem, self.hooks.path()) {
            (Some(problem), _) => (DiagnosticState::Problem, problem.clone()),
            (None, Some(_)) => (
                DiagnosticState::Found,
                count_as(self.hooks.reports().count(), "entry", "entries"),
            ),
            (None, None) if orca_runs => (
                DiagnosticState::Problem,
                "neither last-status.db nor last-status.json".to_owned(),
            ),
            (None, None) => (DiagnosticState::Absent, "none".to_owned()),
        };
        let lost = "The prompts of Codex and OpenCode, and every agent whose files are not read";
        let mut checks = vec![check(
            "Orca's hook status",
            self.hooks.path().unwrap_or(&self.hooks.folder),
            hooks,
            lost,
        )];
        let chats = self.chats.paths().iter().rfind(|path| path.exists());
        let found = match (&self.chats.problem, chats) {
            (Some(problem), _) => (DiagnosticState::Problem, problem.clone()),
            (None, Some(_)) => (
                DiagnosticState::Found,
                format!("{} in recent runs", count(self.chats.known.len(), "chat")),
            ),
            (None, None) => (DiagnosticState::Absent, "none".to_owned()),
        };
        checks.push(check(
            "Orca's chats",
            chats.unwrap_or(&self.chats.paths()[0]),
            found,
            "The tie between a chat and its Run",
        ));
        checks.extend(files.survey().into_iter().map(home_check));
        for problem in self
            .follower
            .scans()
            .iter()
            .filter_map(|scan| scan.problem())
        {
            checks.push(Diagnostic::new(
                "A transcript",
                None,
                DiagnosticState::Problem,
                problem,
                "That agent's state, and some of its tokens",
            ));
        }
        if let kinds @ [_, ..] = &self.evidence.uncounted_kinds[..] {
            let found = format!(
                "{}, known only from Orca's hook status",
                series(kinds, "and")
            );
            checks.push(Diagnostic::new(
                "Other agents",
                None,
                DiagnosticState::Absent,
                found,
                "Their context, tokens and steps",
            ));
        }
        let (path, problem) = files.fetched_prices();
        let prices = match problem {
            Some(problem) => (DiagnosticState::Problem, problem),
            None => (
                DiagnosticState::Found,
                format!("as of {}", files.prices_as_of()),
            ),
        };
        let lost = "The cost of newer models; see `orca-viz prices update`";
        checks.push(Diagnostic::new(
            "Prices",
            path.as_deref(),
            prices.0,
            prices.1,
            lost,
        ));
        if let Some(path) = files.tally_path() {
            let tally = match (files.tally_gaps().join("; "), path.metadata()) {
                (gaps, _) if !gaps.is_empty() => (DiagnosticState::Problem, gaps),
                (_, Ok(file)) => (DiagnosticState::Found, format!("{} KiB", file.len() >> 10)),
                (_, Err(_)) => (DiagnosticState::Absent, "none yet".to_owned()),
            };
            checks.push(check(
                "The usage tally",
                path,
                tally,
                "Speed, and the totals of deleted transcripts",
            ));
        }
        checks
    }
}

fn home_check(home: HomeSummary) -> Diagnostic {
    let found = match (home.sessions, home.running) {
        (None, _) => (DiagnosticState::Absent, "none".to_owned()),
        (Some(Err(failure)), _) => (DiagnosticState::Problem, failure),
        (Some(Ok(sessions)), Some(running)) => (
            DiagnosticState::Found,
            format!("{}, {running} running", count(sessions, "session")),
        ),
        (Some(Ok(sessions)), None) => (
            DiagnosticState::Found,
            format!("{}, no record of processes", count(sessions, "session")),
        ),
    };
    let lost = format!(
        "The state, context and cost of {} agents that use it",
        home.kind
    );
    check(
        &format!("A home of {}", home.kind),
        &home.path,
        found,
        &lost,
    )
}
