//! The JSON columns that say how and where a worker was started.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};

use super::Cell;
use crate::data::Host;
use crate::system::json::Json;

/// What a coordinator asked of `worker-start`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct StartOptions {
    pub(crate) agent: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) effort: Option<String>,
    /// The terminal that was reused, in place of a new agent.
    pub(crate) terminal: Option<String>,
    /// `current`, `new-child`, `new-top-level` or a selector.
    pub(crate) worktree: Option<String>,
    pub(crate) resolved_worktree_id: Option<String>,
    /// The name of a new worktree.
    pub(crate) name: Option<String>,
    pub(crate) repo: Option<String>,
    pub(crate) base_branch: Option<String>,
    /// Whether a new worktree's setup script is run.
    pub(crate) setup: Option<String>,
    /// The other server, as the coordinator named it.
    pub(crate) on: Option<String>,
    pub(crate) server_name: Option<String>,
    pub(crate) timeout_ms: Option<u32>,
}

impl Cell for StartOptions {
    fn parse(text: &str) -> Option<Self> {
        let fields = Json::new(text).try_fields([
            "agent",
            "launch",
            "terminal",
            "on",
            "serverName",
            "timeoutMs",
            "worktree",
            "resolvedWorktreeId",
            "name",
            "repo",
            "baseBranch",
            "setup",
        ])?;
        let [agent, launch, terminal, on, server_name, timeout, ..] = fields;
        let [.., worktree, resolved, name, repo, base_branch, setup] = fields;
        let [requested_agent, model, effort] =
            launch.get("requested").fields(["agent", "model", "effort"]);
        Some(Self {
            agent: agent.text().or_else(|| requested_agent.text()),
            model: model.text(),
            effort: effort.text(),
            terminal: terminal.text(),
            worktree: worktree.text(),
            resolved_worktree_id: resolved.text(),
            name: name.text(),
            repo: repo.text(),
            base_branch: base_branch.text(),
            setup: setup.text(),
            on: on.text(),
            server_name: server_name.text(),
            timeout_ms: timeout.number(),
        })
    }
}

/// The machine that a terminal is on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct HostScope(pub(crate) Host);

impl Cell for HostScope {
    fn parse(text: &str) -> Option<Self> {
        let [kind, distro, target] = Json::new(text).fields(["kind", "distro", "targetId"]);
        let kind = kind.text()?;
        Some(Self(match kind.as_str() {
            "local" => Host::Local,
            "wsl" => Host::Wsl(distro.text()?),
            "ssh" => Host::Ssh(target.text()?),
            _ => Host::Other(kind),
        }))
    }
}

/// The session of a terminal's agent. Its path is untrusted, and is never written to an archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ResumeSession {
    pub(crate) id: Option<String>,
    pub(crate) transcript: Option<String>,
}

impl Cell for ResumeSession {
    fn parse(text: &str) -> Option<Self> {
        let [session] = Json::new(text).try_fields(["providerSession"])?;
        let [id, transcript] = session.fields(["id", "transcriptPath"]).map(Json::text);
        Some(Self { id, transcript })
    }
}

/// What a start created, each as its kind and id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct Residue(pub(crate) Vec<String>);

impl Cell for Residue {
    fn parse(text: &str) -> Option<Self> {
        let (resources, _) = Json::new(text).split_items()?;
        let named = resources.iter().map(|resource| {
            let fields = resource.fields(["kind", "id"]);
            fields.map(Json::display).join(" ").trim().to_owned()
        });
        Some(Self(named.collect()))
    }
}

/// Which process has a pane. Orca's value is an input to its authority checks, so only a digest is
/// kept, and only in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Incarnation(Option<u64>);

impl Incarnation {
    /// Whether it is certain that the process is not the one that Orca's CLI names.
    pub(crate) fn differs_from(self, live: &str) -> bool {
        self.0.is_some_and(|own| own != digest(live))
    }
}

impl Cell for Incarnation {
    fn parse(text: &str) -> Option<Self> {
        // The older form, `<runtime>:<pty>:<counter>`, has no counterpart in the CLI's output.
        let older = text
            .rsplit_once(':')
            .is_some_and(|(start, counter)| start.contains(':') && counter.parse::<u32>().is_ok());
        Some(Self((!older && !text.is_empty()).then(|| digest(text))))
    }
}

fn digest(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}
