//! Putting the two lists together: `worktree ps` knows what an agent does but not its handle, and
//! `terminal list` the reverse. They share the pane key.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta};
use percent_encoding::percent_decode_str;

use super::answer::{AgentRow, TerminalRow, Terminals, WorktreeRow, Worktrees};
use crate::data::{Host, LiveActivity};
use crate::evidence::CliPane;
use crate::text::excerpt;
use crate::time::Timestamp;

/// Orca stops believing an agent's report after this long.
const STALE_AFTER: TimeDelta = TimeDelta::minutes(30);

/// One pane for each agent, and then one for each terminal that has none.
pub(super) fn merge(worktrees: &Worktrees, terminals: &Terminals, now: Timestamp) -> Vec<CliPane> {
    let mut terminals: Vec<_> = terminals.terminals.iter().collect();
    // A pane whose process was restarted can list both, and the one that still runs must win.
    terminals.sort_by_key(|terminal| terminal.exit_cause.is_none());
    let by_pane: HashMap<_, _> = (terminals.iter())
        .filter_map(|&terminal| Some((pane_key(terminal)?, terminal)))
        .collect();
    let by_id: HashMap<_, _> = (worktrees.worktrees.iter())
        .filter_map(|row| Some((row.worktree_id.as_ref()?, row)))
        .collect();

    let mut panes = Vec::new();
    let mut with_agent = HashSet::new();
    for row in &worktrees.worktrees {
        for agent in row.agents.iter().flatten() {
            let terminal = agent
                .pane_key
                .as_ref()
                .and_then(|key| by_pane.get(key).copied());
            with_agent.extend(terminal.and_then(|terminal| terminal.handle.as_ref()));
            let mut pane = pane(Some(row), terminal);
            pane.pane_key = agent.pane_key.as_deref().map(Into::into);
            pane.is_agent = true;
            let exited = terminal.is_some_and(|terminal| terminal.exit_cause.is_some());
            pane.activity = with_agent_state(pane.activity, agent, row, exited, now);
            panes.push(pane);
        }
    }
    let bare = terminals.into_iter().filter(|terminal| {
        terminal.exit_cause.is_none()
            && (terminal.handle.as_ref()).is_some_and(|handle| !with_agent.contains(handle))
    });
    panes.extend(bare.map(|terminal| {
        let row = terminal
            .worktree_id
            .as_ref()
            .and_then(|id| by_id.get(id).copied());
        pane(row, Some(terminal))
    }));
    // Another server issues its own handles, so its agents can be neither matched nor ruled out.
    panes.retain(|pane| !matches!(pane.activity.host, Some(Host::Server(_))));
    panes
}

/// Who and where. Two hosts with one worktree id share a row, so the terminal's word comes first.
fn pane(row: Option<&WorktreeRow>, terminal: Option<&TerminalRow>) -> CliPane {
    let row_host = row.and_then(|row| row.host_id.as_deref());
    let host_id = terminal
        .and_then(|it| it.execution_host_id.as_deref())
        .or(row_host);
    let row_here = row.filter(|_| row_host.is_none() || row_host == host_id);
    let path = (terminal.and_then(|it| line(&it.worktree_path))).or_else(|| line(&row?.path));
    let branch = (terminal.and_then(|it| line(&it.branch))).or_else(|| line(&row_here?.branch));
    CliPane {
        handle: terminal.and_then(|it| it.handle.as_deref()).map(Into::into),
        pane_key: terminal.and_then(pane_key).map(Into::into),
        incarnation: terminal.and_then(|it| joined(&it.pty_id, &it.incarnation_id)),
        is_agent: false,
        activity: LiveActivity {
            project: row.and_then(|row| line(&row.repo)),
            host: host_id.map(|id| host(id, path.as_deref())),
            worktree: path,
            branch: branch.map(|name| name.trim_start_matches("refs/heads/").to_owned()),
            ..LiveActivity::default()
        },
    }
}

fn with_agent_state(
    place: LiveActivity,
    agent: &AgentRow,
    row: &WorktreeRow,
    exited: bool,
    now: Timestamp,
) -> LiveActivity {
    let time = |milliseconds: Option<f64>| {
        DateTime::from_timestamp_millis(milliseconds? as i64)
            .filter(|&at| at > DateTime::UNIX_EPOCH)
    };
    let updated_at = time(agent.updated_at);
    let is_old = updated_at.is_some_and(|at| now - at > STALE_AFTER);
    let state = line(&agent.state);
    let asks = matches!(state.as_deref(), Some("blocked" | "waiting"));
    // A prompt can outlast any report. While it does, Orca keeps the whole worktree marked.
    let needs_person = asks && !exited && (!is_old || row.status.as_deref() == Some("permission"));
    let is_stale = (is_old || exited) && !needs_person && state.as_deref() != Some("done");
    LiveActivity {
        agent_kind: line(&agent.agent_type),
        state: if is_stale {
            Some("stale".to_owned())
        } else {
            state
        },
        needs_person,
        tool_name: line(&agent.tool_name),
        tool_input: line(&agent.tool_input),
        since: time(agent.state_started_at).filter(|_| !is_stale),
        updated_at,
        ..place
    }
}

/// An orphaned terminal has no pane, and repeats its pty's id in both halves.
fn pane_key(terminal: &TerminalRow) -> Option<String> {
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
    let is_wsl = matches!(
        &*parts.next()?.to_ascii_lowercase(),
        "wsl$" | "wsl.localhost"
    );
    parts.next().filter(|_| is_wsl).map(str::to_owned)
}
