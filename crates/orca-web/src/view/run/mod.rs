//! A run's page: its heading and findings, a stage for one of four views, and the dock.

mod agents;
mod conversation;
mod critical_path;
mod graph;
mod heading;
mod inspector;
mod lane;
mod node;
mod review;
mod timeline;
mod turn;
mod variants;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use maud::{Markup, html};
use orca_model::{
    AgentName, Error, Need, NoticeKind, Run, RunDetail, RunKind, TaskId, ThreadIndex, Timestamp,
};

use self::conversation::Window;
use super::icon::Icon;
use super::{Content, Medium, Scene, Visit, findings, parts};
use crate::address::{self, RunQuery, View};
use crate::fragment::Slot;

/// What a run adds to the shell.
pub(super) struct Parts {
    pub(super) detail: Arc<RunDetail>,
    pub(super) dock: Slot,
    pub(super) variants: BTreeMap<String, Slot>,
}

/// What every part of a run's page needs.
struct RunScene<'a> {
    scene: &'a Scene<'a>,
    detail: &'a RunDetail,
    run: &'a Run,
    needs: Vec<Need<'a>>,
    needs_by_task: HashMap<&'a TaskId, Vec<Need<'a>>>,
    threads: ThreadIndex<'a>,
    /// The time that open bars reach to.
    now: Timestamp,
}

impl<'a> std::ops::Deref for RunScene<'a> {
    type Target = Scene<'a>;

    fn deref(&self) -> &Self::Target {
        self.scene
    }
}

/// What the dock is about.
#[derive(Clone, Copy, Hash)]
enum Subject<'a> {
    Run,
    Agent(&'a AgentName),
    Task(&'a TaskId),
}

impl Subject<'_> {
    /// What the script calls the dock that shows this, from this thread on.
    fn name(self, from: Option<usize>) -> String {
        let subject = match self {
            Self::Run => None,
            Self::Agent(agent) => Some(("agent", agent.to_string())),
            Self::Task(task) => Some(("task", task.to_string())),
        };
        let from = from.map(|from| ("from", from.to_string()));
        let pairs: Vec<_> = subject.into_iter().chain(from).collect();
        format!("dock?{}", address::query(pairs))
    }
}

pub(super) fn page(scene: &Scene<'_>, query: &RunQuery, visit: &mut Visit) -> Content {
    if query.run.is_none() && scene.snapshot.runs.is_empty() {
        return no_runs(scene);
    }
    let detail = match open(scene, query, visit) {
        Ok(detail) => detail,
        Err(error) => return Content::failure(scene, &error),
    };
    let run = &*detail.run;
    let now = detail
        .as_of
        .or(scene.snapshot.source.as_of)
        .unwrap_or_else(|| coarse_now(&detail, Utc::now()));
    let page = RunScene {
        scene,
        detail: &detail,
        run,
        needs: run.needs(),
        needs_by_task: needs_by_task(run),
        threads: ThreadIndex::new(&detail),
        now,
    };

    let shown = stage(&page, query.view, query.fold, visit);
    let main = scene.fragment("run", |id| {
        html! {
            .run-page id=(id) {
                (findings::strip(scene, &page.needs))
                (heading::heading(&page))
                #stage { (shown) }
            }
        }
    });
    let subject = match (&query.task, &query.agent) {
        (Some(task), _) => Subject::Task(task),
        (None, Some(agent)) => Subject::Agent(agent),
        (None, None) => Subject::Run,
    };
    let window = Window::new(
        &page,
        subject,
        query.from.or(visit.first_thread),
        query.turn.as_ref(),
    );
    visit.first_thread = Some(window.first);
    let dock = dock(&page, &window);

    let variants = match scene.site.medium {
        Medium::Live => BTreeMap::new(),
        Medium::Replay | Medium::File => variants::all(&page, &window, visit),
    };
    let content = Content::new(&run.summary.label, main);
    Content {
        run: Some(Parts {
            detail: Arc::clone(&detail),
            dock,
            variants,
        }),
        ..content
    }
}

fn open(scene: &Scene<'_>, query: &RunQuery, visit: &mut Visit) -> Result<Arc<RunDetail>, Error> {
    let source = &scene.site.source;
    let id = &scene
        .snapshot
        .find_run(query.run.as_deref().unwrap_or("latest"))?
        .id;
    if visit
        .followed
        .as_ref()
        .is_none_or(|(followed, _)| followed != id)
    {
        visit.followed = Some((id.clone(), source.follow(id)));
    }
    source.run(id)
}

fn needs_by_task(run: &Run) -> HashMap<&TaskId, Vec<Need<'_>>> {
    let mut by_task: HashMap<_, Vec<_>> = HashMap::new();
    for need in run.needs() {
        if let Some((task, _)) = need.task() {
            by_task.entry(task).or_default().push(need);
        }
    }
    by_task
}

/// The clock in steps too small to see on a timeline of the run. With the exact time, every bar
/// would shift by a hair at each heartbeat, and all would be sent again.
fn coarse_now(detail: &RunDetail, now: Timestamp) -> Timestamp {
    let elapsed = detail
        .run
        .summary
        .started_at
        .map_or(0, |start| (now - start).num_seconds());
    let step = 1 << (elapsed / 200).clamp(8, 256).ilog2();
    let stepped = DateTime::from_timestamp(now.timestamp() / step * step, 0).unwrap_or(now);
    let attempts = detail.run.tasks.iter().flat_map(|task| &task.attempts);
    let events = attempts.flat_map(|attempt| [attempt.dispatched_at, attempt.ended_at]);
    let questions = detail
        .questions
        .iter()
        .flat_map(|question| [question.asked_at, question.answered_at]);
    events
        .chain(questions)
        .flatten()
        .filter(|at| *at <= now)
        .fold(stepped, Ord::max)
}

fn views(page: &RunScene<'_>) -> impl Iterator<Item = (View, &'static str)> {
    let review = page.site.ledger.as_ref().map(|_| (View::Review, "Review"));
    [
        (View::Graph, "Graph"),
        (View::Timeline, "Timeline"),
        (View::Agents, "Agents"),
    ]
    .into_iter()
    .chain(review)
}

fn stage(page: &RunScene<'_>, view: View, fold: bool, visit: &mut Visit) -> Slot {
    let fold = fold && view == View::Graph;
    page.fragment(("stage", &page.run.summary.id, view, fold), |id| {
        let (tools, body) = match view {
            _ if page.run.tasks.is_empty() && view != View::Review => {
                (html! {}, no_tasks(page.run))
            }
            View::Graph => graph::graph(page, fold),
            View::Timeline => timeline::timeline(page),
            View::Agents => (html! {}, agents::agents(page)),
            View::Review => (html! {}, review::review(page, visit)),
        };
        html! {
            .stage id=(id) {
                .toolbar {
                    nav.tabs aria-label="Views" {
                        @for (key, (it, label)) in (1..).zip(views(page)) {
                            @let name = if it == View::default() { "" } else { it.name() };
                            a href=(address::select("view", name)) data-key=(key)
                                aria-current=[(it == view).then_some("page")] {
                                (label)
                            }
                        }
                    }
                    (tools)
                }
                (body)
            }
        }
    })
}

fn dock(page: &RunScene<'_>, window: &Window<'_>) -> Slot {
    let subject = window.subject;
    page.fragment(
        ("dock", &page.run.summary.id, subject, window.first),
        |id| {
            let (head, body, follows) = match subject {
                Subject::Task(task) => (
                    inspector::head(page, task),
                    inspector::body(page, task, window),
                    false,
                ),
                Subject::Agent(agent) => (
                    conversation::agent_head(page, agent),
                    conversation::threads(page, window),
                    true,
                ),
                Subject::Run => (
                    conversation::run_head(page),
                    conversation::threads(page, window),
                    true,
                ),
            };
            html! {
                .dock id=(id) {
                    (head)
                    .scroller.follows[follows].inspector[!follows] tabindex="0"
                        data-subject=(subject.name(None)) data-from=(window.first) { (body) }
                    @if follows {
                        (parts::tool("newest", Icon::DOWN, "Go to the newest turn", Some("G")))
                    }
                }
            }
        },
    )
}

fn no_runs(scene: &Scene<'_>) -> Content {
    let has = |kind| {
        scene
            .snapshot
            .notices
            .iter()
            .any(|notice| notice.kind == kind)
    };
    let (title, advice) = if has(NoticeKind::ReadFailed) {
        let advice = html! {
            p {
                "Start Orca, or start orca-viz again with " code { "--db PATH" }
                ". This page fills in by itself once the file can be read."
            }
        };
        ("The database can’t be read", advice)
    } else {
        let advice = html! {
            p {
                "Ask an agent in Orca to coordinate some work, and its run will appear here."
            }
            p { "To look around meanwhile:" }
            (parts::command("orca-viz --demo --port 0"))
        };
        ("No runs yet", advice)
    };
    Content::message(scene, StatusCode::OK, title, advice)
}

fn no_tasks(run: &Run) -> Markup {
    if run.summary.kind == RunKind::Unplaced {
        return parts::empty(
            "Only mail",
            "These messages belong to no task that Orca still has. Read them in the conversation.",
        );
    }
    parts::empty(
        "No tasks yet",
        "Ask the run’s coordinator to break the work down. Its tasks will appear here.",
    )
}
