//! Where a worker runs: a host, its operating system, and a checkout on it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The machine that a worker runs on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Host {
    /// The machine that Orca runs on.
    Local,
    /// A WSL distribution on that machine.
    Wsl(String),
    /// An SSH target.
    Ssh(String),
    /// Another Orca server.
    Server(String),
    /// A kind of host that this version does not know, under its raw name.
    Other(String),
}

/// Written out because the derived form would leave out the `name` that `Local` lacks.
impl Serialize for Host {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, name) = match self {
            Self::Local => ("local", None),
            Self::Wsl(name) => ("wsl", Some(name.as_str())),
            Self::Ssh(name) => ("ssh", Some(name.as_str())),
            Self::Server(name) => ("server", Some(name.as_str())),
            Self::Other(name) => ("other", Some(name.as_str())),
        };
        serializer.collect_map([("kind", Some(kind)), ("name", name)])
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Wsl(distribution) => write!(f, "wsl:{distribution}"),
            Self::Ssh(target) => write!(f, "ssh:{target}"),
            Self::Server(name) => write!(f, "server:{name}"),
            Self::Other(kind) => f.write_str(kind),
        }
    }
}

/// An operating system that Orca runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Platform {
    /// Linux, WSL, and any other Unix that follows the XDG conventions.
    Linux,
    /// macOS.
    MacOs,
    /// Windows.
    Windows,
}

/// A checkout. The same path on two hosts is two places.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Worktree {
    /// Orca's id for it.
    pub id: String,
    /// Its path on its host, in that host's spelling. Folder workspaces have none.
    pub path: Option<String>,
    /// Its last path component, or else its id.
    pub name: String,
    /// Inferred from the path, because Orca stores no repository name: the directory under
    /// `workspaces` or beside `.worktrees`, or else the checkout's own name.
    pub project: Option<String>,
}

impl Worktree {
    /// The project that a directory is in.
    pub(crate) fn project_of(directory: &str) -> Option<String> {
        Self::from_id(&format!("::{directory}")).project
    }
    /// Reads `<repo id>::<path>`, which may end in `::workspace:<id>`.
    pub(crate) fn from_id(id: &str) -> Self {
        let path = id.split_once("::").map(|(_, rest)| {
            rest.rsplit_once("::workspace:")
                .map_or(rest, |(path, _)| path)
        });
        let components: Vec<_> = path
            .unwrap_or_default()
            .split(['/', '\\'])
            .filter(|component| !component.is_empty())
            .collect();
        let project = components
            .windows(3)
            .rev()
            .find_map(|window| match *window {
                [project, ".claude", "worktrees"] | [project, ".worktrees", _] => Some(project),
                ["workspaces" | "worktrees", project, _] => Some(project),
                _ => None,
            });
        let name = components.last().copied();
        Self {
            id: id.to_owned(),
            path: path.map(str::to_owned),
            name: name.unwrap_or(id).to_owned(),
            project: project.or(name).map(str::to_owned),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_give_a_path_and_a_project() {
        for (id, path, project) in [
            (
                "r::/o/workspaces/shop/cart",
                Some("/o/workspaces/shop/cart"),
                Some("shop"),
            ),
            ("r::/src/shop", Some("/src/shop"), Some("shop")),
            (
                "r::/shop/.worktrees/a::workspace:7",
                Some("/shop/.worktrees/a"),
                Some("shop"),
            ),
            (
                r"r::C:\workspaces\shop\a",
                Some(r"C:\workspaces\shop\a"),
                Some("shop"),
            ),
            ("folder:12", None, None),
        ] {
            let worktree = Worktree::from_id(id);
            assert_eq!(
                (worktree.path.as_deref(), worktree.project.as_deref()),
                (path, project)
            );
        }
    }
}
