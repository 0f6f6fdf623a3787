//! What the two commands print. Only the fields that are shown are read: prompts, previews and
//! messages can hold secrets.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::data::{PlanLimit, Timestamp};
use crate::system::json::Json;
use crate::system::process::Finished;
use crate::system::text::excerpt;

/// Orca stops at 200 rows unless it is asked for more, and has no paging.
pub(super) const MAX_ROWS: usize = 5000;

/// The result of one command.
pub(super) trait CommandResult: DeserializeOwned {
    const COMMAND: [&str; 2];

    /// Whether it lists rows, and so takes a limit.
    const HAS_ROWS: bool = true;

    fn is_truncated(&self) -> bool {
        false
    }
}

/// The rest of this answer has e-mail addresses.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accounts {
    rate_limits: Option<Box<RawValue>>,
}

impl CommandResult for Accounts {
    const COMMAND: [&str; 2] = ["account", "list"];
    const HAS_ROWS: bool = false;
}

impl Accounts {
    pub(super) fn limits(&self, now: Timestamp) -> Vec<PlanLimit> {
        let programs = Json::new(self.rate_limits.as_deref().map_or("", RawValue::get)).members();
        let mut known = Vec::new();
        for (kind, limits) in programs {
            let [session, weekly, updated_at] = limits.fields(["session", "weekly", "updatedAt"]);
            known.extend([session, weekly].into_iter().filter_map(|window| {
                let [used, minutes, resets_at] =
                    window.fields(["usedPercent", "windowMinutes", "resetsAt"]);
                Some(PlanLimit {
                    machine: None,
                    kind: excerpt(&kind, 40),
                    window_minutes: minutes.number()?,
                    used_percent: used.number()?,
                    resets_at: resets_at.epoch_millis().or(resets_at.time()),
                    as_of: updated_at.epoch_millis().unwrap_or(now),
                    full_at: None,
                })
            }));
        }
        known
    }
}

#[derive(Deserialize)]
pub(super) struct WorktreeList {
    pub(super) worktrees: Vec<ListedWorktree>,
    truncated: Option<bool>,
}

impl CommandResult for WorktreeList {
    const COMMAND: [&str; 2] = ["worktree", "ps"];

    fn is_truncated(&self) -> bool {
        self.truncated == Some(true)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedWorktree {
    pub(super) repo: Option<String>,
    pub(super) host_id: Option<String>,
    pub(super) path: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) status: Option<String>,
    pub(super) agents: Option<Vec<ListedAgent>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedAgent {
    pub(super) pane_key: Option<String>,
    pub(super) state: Option<String>,
    pub(super) agent_type: Option<String>,
    pub(super) tool_name: Option<String>,
    pub(super) tool_input: Option<String>,
    /// Milliseconds since the epoch, as a JavaScript number.
    pub(super) state_started_at: Option<f64>,
    pub(super) updated_at: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Terminals {
    pub(super) terminals: Vec<ListedTerminal>,
    truncated: Option<bool>,
}

impl CommandResult for Terminals {
    const COMMAND: [&str; 2] = ["terminal", "list"];

    fn is_truncated(&self) -> bool {
        self.truncated == Some(true)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListedTerminal {
    pub(super) handle: Option<String>,
    pub(super) pty_id: Option<String>,
    pub(super) incarnation_id: Option<String>,
    pub(super) tab_id: Option<String>,
    pub(super) leaf_id: Option<String>,
    pub(super) worktree_path: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) execution_host_id: Option<String>,
    pub(super) exit_cause: Option<IgnoredAny>,
}

/// Success and failure both come as this, on standard output.
#[derive(Deserialize)]
struct Reply<T> {
    ok: bool,
    result: Option<T>,
    error: Option<Refusal>,
    #[serde(rename = "_meta")]
    meta: Option<Meta>,
}

#[derive(Deserialize)]
struct Refusal {
    code: String,
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    runtime_id: Option<String>,
}

/// Reads what a command printed. The error continues a sentence about the command.
pub(super) fn read<T: CommandResult>(finished: &Finished, runtime_id: &str) -> Result<T, String> {
    let reply: Reply<T> = match finished.stdout.json() {
        Ok(reply) => reply,
        Err(_) if !finished.status.success() => {
            return Err(format!("failed ({})", finished.error_summary()));
        }
        Err(error) => return Err(format!("printed something unreadable ({error})")),
    };
    let answered_by = reply.meta.and_then(|meta| meta.runtime_id);
    match (reply.result.filter(|_| reply.ok), reply.error) {
        (None, Some(Refusal { code, message })) => Err(format!("failed ({code}: {message})")),
        (None, None) => Err("printed no result".to_owned()),
        _ if answered_by.as_deref() != Some(runtime_id) => {
            Err("was not answered by the Orca that owns this database".to_owned())
        }
        // With rows missing, a worker could pass for an agent that belongs to no run.
        (Some(listing), _) if listing.is_truncated() => {
            Err(format!("cut its list short; the limit is {MAX_ROWS} rows"))
        }
        (Some(listing), _) => Ok(listing),
    }
}
