//! What a URL asks for, and the links that ask for it.
//!
//! A link that starts with `?` names only what it changes, and the page's script merges it into
//! the current URL. That keeps fragments the same whatever is selected.

use std::num::NonZeroUsize;

use orca_model::present::{self, Link, Scope, TaskSort};
use orca_model::{
    AgentName, Finding, Period, RunId, Snapshot, TaskId, TurnId, UsageBy, UsageQuery,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

/// One page, with everything that is selected on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) route: Route,
    pub(crate) scope: ScopeQuery,
}

/// The project and the machine that any page can be narrowed to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct ScopeQuery {
    pub(crate) project: Option<String>,
    pub(crate) machine: Option<String>,
}

impl ScopeQuery {
    /// What is shown by a server that was started for `served`. A page cannot widen that.
    pub(crate) fn within(&self, served: &Scope) -> Scope {
        let project = served.chosen_project().or(self.project.as_deref());
        let machine = served.chosen_machine().or(self.machine.as_deref());
        Scope::new(project, machine)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Route {
    /// The latest run while one is in progress, and otherwise Now.
    Home,
    Run(RunQuery),
    Session(SessionQuery),
    Usage(UsageParameters),
    Changes(ChangesQuery),
    Runs(RunsQuery),
    Now(NowQuery),
    Tasks(TasksQuery),
    Search(SearchQuery),
    /// No page has this path.
    Unknown,
    /// The query cannot be read, for this reason.
    Invalid(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct RunQuery {
    /// An id, a prefix of one or `latest`. Without it, the latest.
    pub(crate) run: Option<String>,
    pub(crate) view: View,
    /// Whether the graph leaves out completed tasks.
    pub(crate) fold: bool,
    #[serde(deserialize_with = "in_capitals")]
    pub(crate) agent: Option<AgentName>,
    pub(crate) task: Option<TaskId>,
    pub(crate) turn: Option<TurnId>,
    /// The first thread of the conversation that is shown.
    pub(crate) from: Option<usize>,
}

/// People type `a1` for `A1`.
fn in_capitals<'de, D: Deserializer<'de>>(name: D) -> Result<Option<AgentName>, D::Error> {
    Ok(Some(String::deserialize(name)?.to_uppercase().into()))
}

/// What fills the middle of a run's page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum View {
    #[default]
    Graph,
    Timeline,
    Agents,
    Review,
}

impl View {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Graph => "graph",
            Self::Timeline => "timeline",
            Self::Agents => "agents",
            Self::Review => "review",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct RunsQuery {
    pub(crate) page: Option<NonZeroUsize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct NowQuery {
    /// Whether to fill a large screen that is read from afar.
    pub(crate) wall: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct SessionQuery {
    /// An id or a prefix of one.
    pub(crate) id: String,
    /// How many of its last steps are shown.
    pub(crate) steps: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct ChangesQuery {
    pub(crate) file: Option<String>,
    pub(crate) run: Option<String>,
}

/// The flags of `orca-viz usage`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct UsageParameters {
    pub(crate) run: Option<String>,
    pub(crate) by: Option<String>,
    pub(crate) since: Option<String>,
    pub(crate) until: Option<String>,
    pub(crate) model: Option<String>,
}

impl UsageParameters {
    /// What they ask of the model, or why they cannot be read.
    pub(crate) fn query(&self, snapshot: &Snapshot, scope: Scope) -> Result<UsageQuery, String> {
        let by = match &self.by {
            Some(by) => by.parse().map_err(|reason| format!("by: {reason}"))?,
            None if self.run.is_some() => UsageBy::Task,
            None => UsageBy::Run,
        };
        let period = period(self.since.as_deref(), self.until.as_deref(), snapshot)?;
        let mut query = UsageQuery::new(by).period(period).scope(scope);
        if let Some(run) = &self.run {
            let run = snapshot.find_run(run).map_err(|error| error.to_string())?;
            query = query.run(run.id.clone());
        }
        Ok(self.model.iter().fold(query, UsageQuery::model))
    }
}

/// Reads `since` and `until` as the commands do, in the server's time zone.
pub(crate) fn period(
    since: Option<&str>,
    until: Option<&str>,
    snapshot: &Snapshot,
) -> Result<Period, String> {
    let when = |text: Option<&str>| text.map(str::parse).transpose();
    let now = snapshot.agents_now_on(None);
    let resolve = || Period::resolve(when(since)?, when(until)?, now, &chrono::Local);
    resolve().map_err(|error| error.to_string())
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TasksQuery {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) pattern: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) agent: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) needs_me: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) sort: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) reverse: bool,
    pub(crate) page: Option<NonZeroUsize>,
}

impl TasksQuery {
    pub(crate) fn column(&self) -> TaskSort {
        TaskSort::from_name(&self.sort).unwrap_or_default()
    }

    /// A link to the same table with another agent filter.
    pub(crate) fn of_agent(&self, agent: &str) -> String {
        Self {
            agent: agent.to_owned(),
            page: None,
            ..self.clone()
        }
        .link()
    }

    pub(crate) fn link(&self) -> String {
        format!("/tasks?{}", query(self))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct SearchQuery {
    #[serde(rename = "q")]
    pub(crate) text: String,
    /// Differs each time that the reader asks, so that the same words are looked for afresh.
    asked: Option<String>,
}

impl Address {
    /// Whether rendering it can take as long as reading every run.
    pub(crate) fn reads_history(&self) -> bool {
        matches!(
            self.route,
            Route::Search(_) | Route::Tasks(_) | Route::Usage(_)
        )
    }

    /// Reads a path with its query. Parameters that a page does not know are ignored.
    pub(crate) fn parse(target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let address = Route::parse(path, query)
            .and_then(|route| read(query).map(|scope| Self { route, scope }));
        address.unwrap_or_else(|reason| Route::Invalid(reason).into())
    }
}

impl From<Route> for Address {
    fn from(route: Route) -> Self {
        let scope = ScopeQuery::default();
        Self { route, scope }
    }
}

impl Route {
    fn parse(path: &str, query: &str) -> Result<Self, String> {
        let path = path.trim_end_matches('/');
        let has_view = query
            .split('&')
            .any(|pair| pair == "view=graph" || pair.starts_with("critical="));
        let id_after = |start| {
            let id = path
                .strip_prefix(start)
                .filter(|id: &&str| !id.contains('/'))?;
            Some(percent_decode_str(id).decode_utf8_lossy().into_owned())
        };
        match path {
            "" => read(query).map(|query| {
                if query == RunQuery::default() && !has_view {
                    Self::Home
                } else {
                    Self::Run(query)
                }
            }),
            "/usage" => read(query).map(Self::Usage),
            "/changes" => read(query).map(Self::Changes),
            "/runs" => read(query).map(Self::Runs),
            "/now" => read(query).map(Self::Now),
            "/search" => read(query).map(Self::Search),
            "/tasks" => read(query).and_then(known_column).map(Self::Tasks),
            _ => match (id_after("/runs/"), id_after("/sessions/")) {
                (run @ Some(_), _) => read(query).map(|query| Self::Run(RunQuery { run, ..query })),
                (_, Some(id)) => {
                    read(query).map(|query| Self::Session(SessionQuery { id, ..query }))
                }
                _ => Ok(Self::Unknown),
            },
        }
    }
}

fn read<T: DeserializeOwned>(query: &str) -> Result<T, String> {
    // An empty value means the default, as it does in the links that `select` makes.
    let is_filled = |pair: &&str| !matches!(pair.split_once('='), Some((_, "")));
    let filled: Vec<_> = query.split('&').filter(is_filled).collect();
    serde_urlencoded::from_str(&filled.join("&")).map_err(|error| error.to_string())
}

fn known_column(query: TasksQuery) -> Result<TasksQuery, String> {
    if query.sort.is_empty() || TaskSort::from_name(&query.sort).is_some() {
        return Ok(query);
    }
    let names: Vec<_> = TaskSort::ALL.iter().map(|column| column.name()).collect();
    Err(format!("tasks can be sorted by {}", names.join(", ")))
}

/// Text as one segment of a path, or as the value of a cookie.
pub(crate) fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Encodes as a browser's `URLSearchParams` does, so the script can compare links as text.
pub(crate) fn query(pairs: impl Serialize) -> String {
    serde_urlencoded::to_string(pairs).unwrap_or_default()
}

/// A link that changes one parameter of the current page. An empty value removes it.
pub(crate) fn select(name: &str, value: &str) -> String {
    format!("?{}", query([(name, value)]))
}

/// A link to a run, with these parameters.
pub(crate) fn run_with(id: &RunId, selection: &[(&str, &str)]) -> String {
    match (id.as_str(), selection) {
        // A browser would resolve these as paths, however they were encoded.
        ("." | "..", _) => {
            format!("/?{}", query([&[("run", id.as_str())], selection].concat()))
        }
        (id, []) => format!("/runs/{}", encode(id)),
        (id, _) => format!("/runs/{}?{}", encode(id), query(selection)),
    }
}

pub(crate) fn run(id: &RunId) -> String {
    run_with(id, &[])
}

pub(crate) fn task(run: &RunId, task: &TaskId) -> String {
    run_with(run, &[("task", task)])
}

/// The edits of a file. `run` is counted too, although it may be dormant.
pub(crate) fn file(path: &str, run: Option<&RunId>) -> String {
    let pairs = [("file", Some(path)), ("run", run.map(RunId::as_str))];
    format!("/changes?{}", query(pairs))
}

/// The page of what a link names, from anywhere.
pub(crate) fn of(link: &Link) -> String {
    match link {
        Link::Run(id) => run(id),
        Link::Task(run, id) => task(run, id),
        Link::Agent(run, name) => run_with(run, &[("agent", name)]),
        Link::Session(id) => format!("/sessions/{}", encode(id)),
        Link::File(path) => file(path, None),
        Link::Url(url) => url.clone(),
    }
}

pub(crate) fn of_finding(finding: &Finding) -> String {
    present::link_of(finding).map_or("/now".to_owned(), |link| of(&link))
}

pub(crate) fn usage_of(run: &RunId) -> String {
    format!("/usage?{}", query([("run", run.as_str())]))
}

pub(crate) fn archive(id: &RunId) -> String {
    format!("/api/runs/{}/archive", encode(id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_survives_a_link() {
        for id in ["run_1", "a/b?c#d&e=f", "..", "100% é\n", "<a>\"", "a+b c"] {
            let expected = RunQuery {
                run: Some(id.to_owned()),
                task: Some(id.into()),
                ..RunQuery::default()
            };
            assert_eq!(
                Address::parse(&task(&id.into(), &id.into())),
                Route::Run(expected).into()
            );
        }
    }

    #[test]
    fn an_empty_value_means_the_default() {
        assert_eq!(Address::parse("/?view=&fold=&task="), Address::parse("/"));
    }

    #[test]
    fn a_query_that_cannot_be_read_says_why() {
        for (target, reason) in [
            ("/?view=chart", "expected one of `graph`, `timeline`"),
            ("/tasks?sort=size", "can be sorted by run, title"),
            ("/runs?page=0", "expected a nonzero"),
        ] {
            let address = Address::parse(target);
            assert!(
                matches!(&address.route, Route::Invalid(said) if said.contains(reason)),
                "{address:?}"
            );
        }
    }
}
