//! What Orca's command line says, joined to the agents of a run. A script stands in for it.

use std::fs;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use orca_fixtures::testing::{PATIENCE, assert_lacks};
use orca_fixtures::{Era, Fixture, Host, Start, Terminal, Worker};
use orca_model::present::Totals;
use orca_model::{ActivityState, Environment, LiveStatus, Options, Platform, Snapshot, Source};
use serde_json::{Value, json};

fn environment() -> Environment {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stand-in");
    Environment::new(Platform::Linux).with_variable("PATH", directory)
}

fn running(era: Era) -> Fixture {
    let orca = Fixture::new(era);
    orca.set_now(chrono::Utc::now());
    orca.mark_running();
    orca
}

fn start(orca: &Fixture, start: Start) -> Worker {
    orca.worker_with(orca.run("Ship it"), "Work", start)
}

/// A pane as Orca's command line describes it.
#[derive(Clone)]
struct Pane {
    handle: Option<String>,
    key: String,
    incarnation: String,
    state: &'static str,
}

impl Pane {
    fn of(terminal: Terminal) -> Self {
        Self {
            handle: Some(terminal.handle.to_string()),
            key: terminal.pane.unwrap().to_string(),
            incarnation: terminal.incarnation().unwrap(),
            state: "working",
        }
    }
}

fn in_state(state: &'static str, pane: Pane) -> Pane {
    Pane { state, ..pane }
}

/// Makes the stand-in list these panes, all in one worktree and with an agent in each.
fn list(orca: &Fixture, panes: &[Pane]) {
    let terminals = panes.iter().filter(|pane| pane.handle.is_some()).map(|pane| {
        let (tab, leaf) = pane.key.split_once(':').unwrap();
        let (pty, incarnation) = pane.incarnation.rsplit_once(':').unwrap();
        json!({"handle": pane.handle, "tabId": tab, "leafId": leaf, "ptyId": pty, "incarnationId": incarnation})
    });
    // An agent that is done last reported when the fixture was written, and any other just now.
    let updated_at = |pane: &Pane| {
        if pane.state == "done" {
            orca.now()
        } else {
            chrono::Utc::now()
        }
    };
    let agents = panes
        .iter()
        .map(|pane| json!({"paneKey": pane.key, "state": pane.state, "toolName": "Bash", "updatedAt": updated_at(pane).timestamp_millis()}));
    let worktree = json!({
        "repo": "harbor", "hostId": "local", "path": "/Users/dev/orca/workspaces/harbor/main",
        "branch": "refs/heads/main", "agents": agents.collect::<Value>(),
    });
    orca.answer_command("worktree", json!({"worktrees": [worktree]}));
    orca.answer_command(
        "terminal",
        json!({"terminals": terminals.collect::<Value>()}),
    );
}

fn look(orca: &Fixture, panes: &[Pane]) -> Arc<Snapshot> {
    list(orca, panes);
    let snapshot = Source::open(orca.path())
        .unwrap()
        .refresh_live_context(&environment());
    let live = &snapshot.live;
    assert_eq!(live.status, LiveStatus::Available, "{:?}", live.reason);
    snapshot
}

/// Whether the run's one agent has live context, and how many agents are in no run.
fn joined(orca: &Fixture, pane: Pane) -> (bool, usize) {
    let snapshot = look(orca, &[pane]);
    let mut workers = snapshot.sessions.iter().filter(|agent| agent.is_worker());
    let has_context = workers.any(|worker| worker.state() == Some(ActivityState::Tool));
    (has_context, Totals::of(&snapshot).in_no_run)
}

#[test]
fn context_is_attached_only_on_an_exact_identity() {
    let orca = running(Era::Runs);
    let worker = start(&orca, Start::default());
    let mut pane = Pane::of(worker.terminal);
    assert_eq!(joined(&orca, pane.clone()), (true, 0), "the same terminal");
    pane.handle = Some("term_new".into());
    assert_eq!(joined(&orca, pane.clone()), (true, 0), "a reissued handle");
    pane.key = format!("other-tab:{}", pane.key.split_once(':').unwrap().1);
    assert_eq!(joined(&orca, pane), (true, 0), "moved to another tab");

    let mut pane = Pane::of(worker.terminal);
    pane.incarnation = "p:2".into();
    assert_eq!(joined(&orca, pane), (false, 1), "another process in it");
    let neighbour = Pane::of(orca.terminal());
    assert_eq!(joined(&orca, neighbour), (false, 1), "in the same worktree");
}

#[test]
fn a_finished_workers_terminal_is_in_no_run_only_once_it_takes_up_other_work() {
    let orca = running(Era::Runs);
    orca.set_now(chrono::Utc::now() - chrono::TimeDelta::minutes(5));
    let worker = start(&orca, Start::default());
    orca.succeed(worker);
    let pane = Pane::of(worker.terminal);
    assert_eq!(joined(&orca, in_state("done", pane.clone())), (false, 0));
    assert_eq!(joined(&orca, pane), (false, 1));
}

#[test]
fn before_runs_the_terminal_that_created_the_tasks_is_their_coordinator() {
    let orca = running(Era::Old);
    let coordinator = start(&orca, Start::default()).task.run.coordinator;
    assert_eq!(joined(&orca, Pane::of(coordinator)), (false, 0));
}

#[test]
fn a_coordinator_or_a_worker_without_a_terminal_belongs_to_its_run() {
    let orca = running(Era::Newest);
    let worker = start(&orca, Start::default().chat());
    assert_eq!(
        joined(&orca, Pane::of(worker.task.run.coordinator)),
        (false, 0)
    );

    let mut pane = Pane::of(worker.terminal);
    pane.handle = None;
    pane.key = format!("{}:another-leaf", pane.key.split_once(':').unwrap().0);
    assert_eq!(joined(&orca, pane).1, 0);
}

#[test]
fn a_handle_that_another_server_issued_is_not_joined_here() {
    let orca = running(Era::Runs);
    let worker = start(&orca, Start::default().host(Host::Federated("build")));
    assert!(!joined(&orca, Pane::of(worker.terminal)).0);
}

#[test]
fn an_agent_at_a_prompt_needs_a_person() {
    let orca = running(Era::Runs);
    let pane = Pane::of(start(&orca, Start::default()).terminal);
    assert_eq!(
        look(&orca, std::slice::from_ref(&pane)).runs[0].attention_count,
        0
    );
    let snapshot = look(&orca, &[in_state("blocked", pane)]);
    assert_eq!(snapshot.runs[0].attention_count, 1);
    assert_eq!(
        snapshot.recent[0].agents[0].state,
        orca_model::AgentState::Waiting
    );
}

#[test]
fn a_failure_takes_away_the_context_and_nothing_else() {
    let orca = running(Era::Runs);
    list(&orca, &[Pane::of(start(&orca, Start::default()).terminal)]);
    let source = Source::open(orca.path()).unwrap();
    let without = source.snapshot();
    assert_ne!(
        source.refresh_live_context(&environment()).recent,
        without.recent
    );

    fs::write(orca.dir().join("worktree.sh"), "echo broken >&2; exit 1").unwrap();
    let failed = source.refresh_live_context(&environment());
    assert_eq!(failed.live.status, LiveStatus::Unavailable);
    assert_eq!(
        failed.live.reason.as_deref(),
        Some("`orca-ide worktree ps` failed (broken)")
    );
    assert_eq!(failed.recent, without.recent);
    assert_eq!(failed.notices, without.notices);
}

#[test]
fn nothing_is_started_for_the_demo_or_an_archive() {
    let orca = running(Era::Runs);
    let run = start(&orca, Start::default()).task.run.id.as_str().into();
    let demo = Source::open_with(orca.path(), Options::default().demo()).unwrap();
    let archive = demo.export(&run).unwrap().replay(Options::default());
    let status = |source: Source| source.refresh_live_context(&environment()).live.status;
    assert_eq!(
        [status(demo), status(archive)],
        [LiveStatus::Unavailable, LiveStatus::Off]
    );
    assert!(!orca.dir().join("calls").exists());
}

#[test]
fn a_watcher_brings_the_context_and_takes_it_away_when_dropped() {
    let orca = running(Era::Runs);
    list(&orca, &[]);
    let source = Source::open(orca.path()).unwrap();
    let (sender, statuses) = mpsc::channel();
    let _watcher = source.watch(Duration::from_millis(10), move |snapshot| {
        _ = sender.send(snapshot.live.status)
    });
    let becomes = |status| while statuses.recv_timeout(PATIENCE).unwrap() != status {};

    let live = source.watch_live_context(&environment());
    assert_ne!(source.snapshot().live.status, LiveStatus::Off);
    becomes(LiveStatus::Available);
    drop(live);
    becomes(LiveStatus::Off);
}

#[test]
fn plan_limits_are_all_that_is_taken_from_orcas_accounts() {
    let orca = running(Era::Runs);
    list(&orca, &[]);
    let (source, now) = (Source::open(orca.path()).unwrap(), chrono::Utc::now());
    let millis = |minutes| (now + chrono::TimeDelta::minutes(minutes)).timestamp_millis();
    let mut forecasts = Vec::new();
    for (minute, percent) in [(-10, 60), (-5, 65), (0, 70)] {
        let session =
            json!({"usedPercent": percent, "windowMinutes": 300, "resetsAt": millis(120)});
        let past = json!({"usedPercent": 99, "windowMinutes": 10_080, "resetsAt": millis(-1)});
        let limits = json!({"claude": {"session": session, "weekly": past, "updatedAt": millis(minute)}, "codex": null});
        let result =
            json!({"claude": {"accounts": [{"email": "dev@example.com"}]}, "rateLimits": limits});
        orca.answer_command("account", result);
        let snapshot = source.refresh_live_context(&environment());
        assert_lacks(&format!("{snapshot:?}"), "example.com");
        let [limit] = snapshot.limits.clone().try_into().unwrap();
        assert_eq!(limit.kind, "claude");
        assert_eq!(limit.used_percent, f64::from(percent));
        forecasts.push(limit.full_at.map(|at| at.timestamp_millis()));
    }
    assert_eq!(forecasts, [None, None, Some(millis(30))]);
}
