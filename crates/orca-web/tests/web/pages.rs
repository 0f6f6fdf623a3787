//! What each page says.

use std::{env, fs};

use insta::assert_snapshot;
use orca_fixtures::testing::{assert_has, assert_lacks, files_in, wait_until};
use orca_fixtures::{Fixture, Mail, NewTask, Report, Start, scenarios};
use orca_model::Source;
use orca_model::ledger::{Action, Ledger};
use orca_web::Config;
use regex::Regex;

use crate::support::{Viewer, between, chatter, open, payments, query};

/// The words of a page, without the path of its database, which differs each time.
fn whole(viewer: &Viewer, orca: &Fixture, path: &str) -> String {
    let database = orca.path().canonicalize().unwrap();
    let text = viewer.text(path);
    text.replace(database.to_str().unwrap(), "[database]")
}

#[test]
fn a_run_in_progress() {
    let orca = scenarios::runs();
    let (viewer, run) = (Viewer::of(&orca), payments(&orca));
    assert_snapshot!("run", whole(&viewer, &orca, &run));
    let stage = |view| {
        let text = viewer.get(&format!("{run}?view={view}")).text_in("main");
        text.split_once("Graph Timeline Agents")
            .unwrap()
            .1
            .to_owned()
    };
    assert_snapshot!("timeline", stage("timeline"));
    assert_snapshot!("agents", stage("agents"));
    let task = orca.task_id("Card adapter");
    assert_snapshot!(
        "inspector",
        viewer.get(&format!("{run}?task={task}")).text_in("aside")
    );
}

#[test]
fn a_run_without_a_worker_says_so_before_the_next_run_begins() {
    let orca = Fixture::new(orca_fixtures::Era::Runs);
    let paused = orca.run("Paused");
    orca.succeed(orca.start(orca.task(paused, "Sand")));
    orca.task(paused, "Paint");
    orca.pass_minutes(1);
    orca.start(orca.task(orca.run("Under way"), "Build"));
    let text = Viewer::of(&orca).get("/now").text_in("main");
    let (_, at_work) = text.split_once("At work").unwrap();
    assert!(between(at_work, "Paused", "Under way").contains("No worker here"));
    assert_eq!(at_work.matches("No worker here").count(), 1, "{text}");
}

#[test]
fn the_first_page_is_now_unless_a_run_is_in_progress_or_the_link_selects_in_one() {
    let orca = scenarios::empty();
    let run = orca.run("Ship it");
    let worker = orca.worker(run, "Build");
    let viewer = Viewer::of(&orca);
    let shown = |path: &str| viewer.get(path).start()["state"]["lasting"].clone();
    let run_page = format!("/runs/{}", run.id);
    assert_eq!(shown("/"), run_page);

    orca.succeed(worker);
    wait_until("Now", || shown("/") == "/now");
    for path in [
        "/?view=graph",
        "/?view=timeline",
        "/?agent=A1",
        "/?run=latest",
        "/?critical=true",
    ] {
        assert_eq!(shown(path), run_page, "{path}");
    }
}

#[test]
fn one_line_texts_have_no_markdown() {
    let orca = scenarios::empty();
    let run = orca.run("# Ship **the cart**");
    let worker = orca.worker(run, NewTask::untitled("## Port `__init__.py`\n\nSoon."));
    orca.status(worker, "Half of `cart` is **done**", "");
    orca.ask(
        worker,
        "Use **Postgres**, as in [the plan](https://example.org)?",
        &[],
    );
    let done = orca.worker(run, "Lint");
    orca.report(
        done,
        Report::succeeded("## Summary\n\nAll **green** in `src`."),
    );
    let viewer = Viewer::of(&orca);
    for (path, words) in [
        ("/now", "asks: Use Postgres, as in the plan?"),
        ("/now", "All green in src."),
        ("/", "Half of cart is done"),
        ("/tasks", "Port __init__.py"),
        ("/runs", "Ship the cart"),
        ("/search?q=half", "Half of cart is done"),
    ] {
        let text = viewer.text(path);
        assert!(text.contains(words), "{path}: {text}");
        for mark in ["**", "`", "##", "]("] {
            assert!(!text.contains(mark), "{path}: {text}");
        }
    }
}

#[test]
fn a_finding_opens_to_its_details_commands_and_evidence() {
    let orca = scenarios::stuck();
    let page = Viewer::of(&orca).get("/now");
    let snapshot = open(&orca).snapshot();
    let placeholder = Regex::new("</?var[^>]*>").unwrap();
    let markup = placeholder.replace_all(page.markup(), "");
    let findings = snapshot.needs();
    assert!(findings.len() > 10);
    for finding in findings {
        let commands = finding.commands.iter().map(|command| &command.line);
        let rows = finding.evidence.iter().map(|row| &row.id);
        for words in finding.details.iter().chain(commands).chain(rows) {
            assert_has(&markup, &maud::html! { (words) }.0);
        }
    }
}

#[test]
fn a_run_from_before_orca_had_runs() {
    let orca = scenarios::old();
    assert_snapshot!("old_run", whole(&Viewer::of(&orca), &orca, "/"));
}

#[test]
fn the_now_page() {
    let orca = scenarios::newest();
    assert_snapshot!("now", Viewer::of(&orca).get("/now").text_in("main"));
}

#[test]
fn the_task_table_is_filtered_sorted_and_paged() {
    let orca = scenarios::runs();
    let page = Viewer::of(&orca).get("/tasks?agent=codex&sort=duration");
    assert_snapshot!("tasks", page.text_in("main"));

    let orca = scenarios::many_tasks(120);
    let viewer = Viewer::of(&orca);
    let last = viewer.get("/tasks?page=3&status=pending").text_in("main");
    assert_has(&last, "Page 3 of 3");
    assert_has(&last, "Task 119");
    assert_lacks(&last, "Task 50 ");
    assert_has(&viewer.text("/tasks?page=99"), "Page 3 of 3");
}

#[test]
fn the_agent_filter_shows_the_attempt_that_matched_and_tells_namesakes_apart() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let run = orca.run_id("Ship the payments service");
    let failed = viewer
        .get(&format!("/tasks?agent={run}/A2&status=failed"))
        .text_in("tbody");
    assert_has(&failed, "Card adapter");
    assert_has(&failed, "A2");
    assert_lacks(&failed, "A4");

    let namesakes = viewer.get("/tasks?agent=A1");
    assert_has(&namesakes.text(), "Several runs have an agent of this name");
    assert_has(
        namesakes.markup(),
        &query(&[("agent", &format!("{run}/A1"))]),
    );
}

#[test]
fn an_open_task_table_follows_active_and_dormant_runs() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let mut updates = viewer.updates("/tasks", "");
    updates.until("update", "Audit on ARM");
    for (title, status) in [("Refunds", "paused"), ("Audit on ARM", "shelved")] {
        let change = "UPDATE tasks SET status = ?1 WHERE id = ?2";
        orca.sql_with(change, &[status, &orca.task_id(title)]);
        updates.until("update", &format!("</svg>{status}</span>"));
    }
}

#[test]
fn a_search_result_links_to_its_turn() {
    let orca = scenarios::runs();
    let viewer = Viewer::of(&orca);
    let results = viewer.get("/search?q=IN+THE+VAULT");
    assert_has(results.markup(), "<mark>In the vault</mark>");

    let link = results.link_after(r#"class="hit""#);
    let turn = between(&link, "turn=", "&mark=In+the+vault");
    let page = viewer.get(&link);
    let start = format!(r#"data-turn="?turn={turn}""#);
    let article = between(page.markup(), &start, "</article>");
    assert_has(article, "In the vault.");
    assert_has(&viewer.text("/search?q=zzzz"), "Nothing found");
}

#[test]
fn a_long_conversation_shows_its_end_and_can_reach_its_start() {
    let orca = scenarios::empty();
    let worker = orca.worker(orca.run("Chatty"), "Talk");
    chatter(&orca, worker, 300);
    let viewer = Viewer::of(&orca);

    let mut page = viewer.get("/");
    assert!(page.text().contains("Number 299.") && !page.text().contains("Number 200."));
    while page.markup().contains("Show earlier") {
        page = viewer.get(&format!("/{}", page.link_after(r#"earlier" "#)));
    }
    assert_eq!(page.text().matches("Number ").count(), 300);
}

#[test]
fn one_long_thread_shows_its_end_and_can_reach_its_start() {
    let orca = scenarios::empty();
    let run = orca.run("Chatty");
    let workers = ["Talk", "Listen"].map(|title| orca.worker(run, title));
    orca.batch(|| {
        for number in 0..700 {
            let worker = workers[usize::from(number == 3)];
            let mail = Mail::from_worker(worker, "status", &format!("Number {number}."));
            orca.send(mail.thread("progress"));
        }
    });
    let viewer = Viewer::of(&orca);
    let shown = |path: &str| viewer.get(path).text_in("aside").matches("Number ").count();

    for path in ["/", "/?agent=A1", &format!("/?task={}", workers[0].task.id)] {
        assert!((200..=300).contains(&shown(path)), "{path}");
        assert_has(&viewer.text(path), "Number 699.");
    }
    assert_eq!(shown("/?from=0"), 700);
    assert_eq!(shown("/?agent=A2"), 5);
    assert_eq!(shown(&format!("/?task={}", workers[1].task.id)), 5);
}

#[test]
fn every_empty_state_says_what_to_do() {
    let orca = scenarios::empty();
    let viewer = Viewer::of(&orca);
    let says = |path: &str, status, words: &str| {
        let page = viewer.get(path);
        page.status == status && page.text().contains(words)
    };
    assert!(says("/", 200, "orca-viz --demo"));
    assert!(says("/now", 200, "Nothing needs you"));
    assert!(says("/runs/run_gone", 404, "Pick another"));
    assert!(says("/nowhere", 404, "Go to the first page"));
    assert!(says("/?view=chart", 400, "expected one of"));

    let run = orca.run("Not planned yet");
    let (page, advice) = (format!("/runs/{}", run.id), "Ask the run’s coordinator");
    wait_until("a run with no tasks", || says(&page, 200, advice));
    orca.task(run, "Planned");
    wait_until("a run that has not started", || {
        says("/?view=timeline", 200, "Nothing has started")
    });
    let no_task = "This run has no task task_gone";
    assert!(says("/?task=task_gone", 200, no_task));
}

#[test]
fn a_database_that_goes_away_leaves_its_last_state_and_a_warning() {
    let orca = scenarios::runs();
    let (viewer, run) = (Viewer::of(&orca), payments(&orca));
    let _open_page = viewer.updates(&run, &viewer.get(&run).version());
    let aside = orca.dir().join("aside");
    let warns = || viewer.get(&run).markup().contains(r#"class="notice warn""#);

    fs::rename(orca.path(), &aside).unwrap();
    wait_until("the warning", warns);
    assert_has(&viewer.text(&run), "Design the payment API");
    fs::rename(&aside, orca.path()).unwrap();
    wait_until("the recovery", || !warns());
}

#[test]
fn graphs_too_large_to_untangle_are_still_drawn() {
    for (orca, tasks) in [
        (scenarios::many_tasks(2000), 2000),
        (scenarios::fan(200), 202),
        (scenarios::chain(10_000), 10_000),
    ] {
        let page = Viewer::of(&orca).get("/");
        assert_eq!(page.markup().matches(r#"<a class="node "#).count(), tasks);
        assert_has(page.markup(), "drawn simply");
    }
}

#[test]
fn the_review_follows_the_ledger() {
    let orca = scenarios::empty();
    let task = orca.task(orca.run("Review me"), "Port the parser");
    let remote = Start::agent("codex")
        .worktree("shop", "parser")
        .host(orca_fixtures::Host::Ssh("build-box"));
    orca.succeed(orca.start_with(task, remote));
    let home = tempfile::tempdir().unwrap();
    let (source, ledger) = (open(&orca), Ledger::in_directory(home.path()));
    let viewer = Viewer::start(source.clone(), Config::default().ledger(ledger.clone()));

    let mut updates = viewer.updates("/?view=review", "");
    updates.until("update", "awaiting review");
    assert_eq!(
        fs::read_dir(home.path()).unwrap().count(),
        0,
        "looking creates no ledger"
    );

    let criterion = Action::AddCriterion {
        text: "Reads a BOM".to_owned(),
    };
    let in_ledger = ledger.task(Some(&source), &task.id).unwrap();
    in_ledger.record("kim", criterion).unwrap();
    updates.until("update", "Reads a BOM");
    assert_lacks(Viewer::of(&orca).get("/").markup(), "view=review");
}

/// Fetches every view of every run and task. A fragment that stood twice could not be updated.
fn visit_everything(source: Source) {
    let viewer = Viewer::over(source.clone());

    let mut paths = [
        "/",
        "/now",
        "/runs",
        "/tasks",
        "/usage",
        "/changes",
        "/search?q=the",
    ]
    .map(str::to_owned)
    .to_vec();
    for run in source.all_runs().unwrap() {
        let views = [("view", "timeline"), ("view", "agents"), ("fold", "true")];
        let tasks = run.tasks.iter().map(|task| ("task", task.id.as_str()));
        let agents = run
            .agents
            .iter()
            .take(2)
            .map(|agent| ("agent", agent.name.as_str()));
        let selections = views.into_iter().chain(tasks).chain(agents);
        paths.extend(
            selections.map(|pair| format!("/?{}", query(&[("run", &run.summary.id), pair]))),
        );
    }
    for path in paths {
        let page = viewer.get(&path);
        assert_eq!(page.status, 200, "{path}");
        let ids = page.markup().split(r#" id=""#).skip(1);
        let mut ids: Vec<_> = ids.filter_map(|rest| rest.split('"').next()).collect();
        ids.sort();
        assert_eq!(ids.array_windows().find(|[a, b]| a == b), None, "{path}");
    }
}

#[test]
fn every_page_of_every_era_renders() {
    for orca in [
        scenarios::old(),
        scenarios::upgraded(),
        scenarios::newest(),
        scenarios::stuck(),
    ] {
        visit_everything(open(&orca));
    }
}

#[test]
#[ignore = "needs ORCA_VIZ_CORPUS"]
fn every_page_of_the_corpus_renders() {
    let corpus = env::var_os("ORCA_VIZ_CORPUS").expect("ORCA_VIZ_CORPUS names the corpus");
    let mut databases = files_in(corpus.as_ref());
    databases.retain(|path| path.extension() == Some("db".as_ref()));
    assert!(!databases.is_empty());
    for database in databases {
        visit_everything(Source::open(database).unwrap());
    }
}
