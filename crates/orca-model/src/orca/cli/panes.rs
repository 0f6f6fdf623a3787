//! Putting the two lists together: `worktree ps` knows what an agent does but not its handle, and
//! `terminal list` the reverse. They share the pane key.

use chrono::{DateTime, TimeDelta};
use foldhash::HashMap;
use percent_encoding::percent_decode_str;

use super::answer::{ListedAgent, ListedTerminal, ListedWorktree, Terminals, WorktreeList};
use crate::agents::PaneReport;
use crate::data::{
    Activity, ActivitySource, ActivityState, Exit, ExitCause, Host, PaneKey, Timestamp, time,
};
use crate::system::text::excerpt;

/// Orca stops believing an agent's report after this long.
const STALE_AFTER: TimeDelta = TimeDelta::minutes(30);

/// A report for each agent.
pub(super) fn merge(
    worktrees: &WorktreeList,
    terminals: &Terminals,
    now: Timestamp,
) -> Vec<PaneReport> {
    let mut by_pane = HashMap::default();
    for terminal in &terminals.terminals {
        let Some(key) = pane_key(terminal) else {
            continue;
        };
        // A pane whose process was restarted can list both, and the one that still runs must win.
        let known = by_pane.entry(key).or_insert(terminal);
        if terminal.exit_cause.is_none() || known.exit_cause.is_some() {
            *known = terminal;
        }
    }
    let (mut reports, unlisted) = (Vec::new(), ListedTerminal::default());
    for row in &worktrees.worktrees {
        for agent in row.agents.iter().flatten() {
            if let Some(key) = &agent.pane_key {
                reports.push(report(
                    key,
                    agent,
                    row,
                    by_pane.get(key).copied().unwrap_or(&unlisted),
                    now,
                ));
            }
        }
    }
    // Another server issues its own handles, so its agents can be neither matched nor ruled out.
    reports.retain(|report| !matches!(report.host, Host::Server(_)));
    reports
}

/// Two hosts with one worktree id share a row, so the terminal's word on the place comes first.
fn report(
    pane: &str,
    agent: &ListedAgent,
    row: &ListedWorktree,
    terminal: &ListedTerminal,
    now: Timestamp,
) -> PaneReport {
    let row_host = row.host_id.as_deref();
    let host_id = terminal.execution_host_id.as_deref().or(row_host);
    let row_here = Some(row).filter(|_| row_host.is_none() || row_host == host_id);
    let path = line(&terminal.worktree_path).or_else(|| line(&row.path));
    let branch = line(&terminal.branch).or_else(|| line(&row_here?.branch));
    let updated_at = time_of(agent.updated_at).or(time_of(agent.state_started_at));

    let has_exited = terminal.exit_cause.is_some();
    let exit = Exit {
        cause: ExitCause::Quit,
        in_turn: false,
        inferred: false,
    };
    PaneReport {
        handle: terminal.handle.as_deref().map(Into::into),
        incarnation: joined(&terminal.pty_id, &terminal.incarnation_id),
        kind: line(&agent.agent_type),
        project: line(&row.repo),
        host: host_id.map_or(Host::Local, |id| host(id, path.as_deref())),
        worktree: path,
        branch: branch.map(|name| name.trim_start_matches("refs/heads/").to_owned()),
        prompted_at: updated_at,
        activity: activity(agent, row, updated_at.unwrap_or(now), now),
        exit: has_exited.then_some((exit, updated_at.unwrap_or(now))),
        is_listed_by_cli: true,
        ..PaneReport::new((&PaneKey::from(pane)).into())
    }
}

fn time_of(milliseconds: Option<f64>) -> Option<Timestamp> {
    DateTime::from_timestamp_millis(milliseconds? as i64).filter(|&at| at > DateTime::UNIX_EPOCH)
}

fn activity(
    agent: &ListedAgent,
    row: &ListedWorktree,
    updated_at: Timestamp,
    now: Timestamp,
) -> Result<Activity, String> {
    let since = time_of(agent.state_started_at).unwrap_or(updated_at);
    let mut activity = Activity::new(ActivityState::Idle, since, ActivitySource::OrcaCli);
    activity.seen_at = updated_at;
    let (tool, input) = (line(&agent.tool_name), line(&agent.tool_input));
    let is_fresh = now - updated_at <= STALE_AFTER;
    match line(&agent.state).as_deref() {
        Some("done") => {}
        // A prompt can outlast any report. While it does, Orca keeps the whole worktree marked.
        Some("blocked" | "waiting") if is_fresh || row.status.as_deref() == Some("permission") => {
            activity.ask_permission(tool.map(|tool| (tool, input.unwrap_or_default())));
        }
        Some("working") if is_fresh && tool.is_some() => {
            (activity.state, activity.tool, activity.detail) = (ActivityState::Tool, tool, input);
        }
        Some("working") if is_fresh => activity.state = ActivityState::Thinking,
        Some("working" | "blocked" | "waiting") => {
            let at = time::in_words(updated_at);
            return Err(format!("Orca last heard from it at {at}."));
        }
        state => {
            let state = state.unwrap_or("none");
            return Err(format!(
                "Orca's command line gives an unknown state: {state}."
            ));
        }
    }
    Ok(activity)
}

/// An orphaned terminal has no pane, and repeats its pty's id in both halves.
fn pane_key(terminal: &ListedTerminal) -> Option<String> {
    joined(&terminal.tab_id, &terminal.leaf_id).filter(|key| !key.starts_with("pty:"))
}

fn joined(first: &Option<String>, second: &Option<String>) -> Option<String> {
    Some(format!("{}:{}", first.as_ref()?, second.as_ref()?))
}

/// Orca writes `""` for a path or branch that it does not know.
fn line(text: &Option<String>) -> Option<String> {
    Some(excerpt(text.as_ref()?, 1000)).filter(|line| !line.is_empty())
}

fn host(id: &str, path: Option<&str>) -> Host {
    let decode = |name| excerpt(&percent_decode_str(name).decode_utf8_lossy(), 200);
    match id.split_once(':') {
        Some(("ssh", target)) => Host::Ssh(decode(target)),
        Some(("runtime", server)) => Host::Server(decode(server)),
        _ if id == "local" => path
            .and_then(wsl_distribution)
            .map_or(Host::Local, Host::Wsl),
        _ => Host::Other(excerpt(id, 200)),
    }
}

/// Orca calls WSL `local`, and only the path gives it away.
fn wsl_distribution(path: &str) -> Option<String> {
    let mut parts = path.strip_prefix(r"\\")?.split('\\');
    let server = parts.next()?.to_ascii_lowercase();
    let is_wsl = matches!(&*server, "wsl$" | "wsl.localhost");
    parts.next().filter(|_| is_wsl).map(str::to_owned)
}
