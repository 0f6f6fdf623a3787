//! Text that agents wrote stays text, and its size cannot swamp a page.

use std::collections::BTreeSet;

use orca_fixtures::agents::{Program, Status};
use orca_fixtures::testing::assert_has;
use orca_fixtures::{CAPABILITY_TOKEN, Era, SECRET, scenarios};
use orca_model::ledger::Ledger;
use orca_web::{Config, export_html};

use crate::home::{Home, page_of};
use crate::support::{Viewer, between, open, options, query};

/// Checks every tag of some markup. Text cannot hold `<`, so these are all that a browser will see.
fn assert_inert(markup: &str, place: &str) {
    for rest in markup.split('<').skip(1) {
        let (tag, _) = rest.split_once('>').unwrap();
        let name = tag.split(' ').next().unwrap();
        assert!(
            !["script", "img", "iframe", "style", "template", "link"].contains(&name),
            "{tag} in {place}"
        );
        // What lies outside quotes and what lies inside them take turns.
        let parts: Vec<_> = tag.split('"').collect();
        assert!(parts.len() % 2 == 1, "{tag} in {place}");
        for [names, value] in parts.as_chunks().0 {
            let name = names.rsplit(' ').next().unwrap();
            let harmless = ["/", "?", "#", "https://", "http://", "mailto:"]
                .iter()
                .any(|scheme| value.starts_with(scheme));
            assert!(
                !name.starts_with("on") && !["src=", "style="].contains(&name),
                "{tag} in {place}"
            );
            assert!(name != "href=" || harmless, "{tag} in {place}");
        }
    }
    for forbidden in [CAPABILITY_TOKEN, SECRET, "\u{1b}", "\u{202e}", "\u{9b}"] {
        assert!(!markup.contains(forbidden), "{forbidden:?} in {place}");
    }
}

#[test]
fn hostile_text_is_inert_on_every_page() {
    for era in [Era::OldWithPanes, Era::Newest] {
        let orca = scenarios::hostile_in(era);
        let source = open(&orca);
        let viewer = Viewer::start(
            source.clone(),
            Config::default().ledger(Ledger::in_directory(orca.dir().join("none"))),
        );
        let typed = ["q", "pattern", "status", "agent", "task", "view"]
            .map(|name| query(&[(name, scenarios::HOSTILE_TEXT)]));
        let pages = ["/", "/search", "/tasks"]
            .iter()
            .flat_map(|page| typed.iter().map(move |typed| format!("{page}?{typed}")));
        let mut paths: BTreeSet<_> = pages.collect();
        paths.extend(["/now", "/runs", "/search?q=pwned", "/search?q=dcap_"].map(str::to_owned));
        for run in source.all_runs().unwrap() {
            let views = ["graph", "timeline", "agents", "review"].map(|view| ("view", view));
            let tasks = run.tasks.iter().map(|task| ("task", task.id.as_str()));
            let selections = views.into_iter().chain(tasks).chain([("agent", "A1")]);
            paths.extend(
                selections.map(|pair| format!("/?{}", query(&[("run", &run.summary.id), pair]))),
            );
        }
        let mut shown = 0;
        for path in paths {
            let page = viewer.get(&path);
            assert_inert(page.markup(), &path);
            assert_eq!(page.body.matches("</script").count(), 2, "{path}");
            shown += page.markup().matches("&lt;script&gt;").count();
        }
        assert!(shown > 100, "the text is shown, not dropped");
    }
}

#[test]
fn hostile_text_is_inert_in_every_export() {
    let orca = scenarios::hostile();
    let source = open(&orca);
    for run in &source.snapshot().runs {
        let html = export_html(&source.export(&run.id).unwrap(), options(&orca)).unwrap();
        assert_inert(between(&html, "</noscript>", "<script"), &run.label);
        assert_eq!(html.matches("</script").count(), 2);
        assert!(!html.contains("<!--") && !html.contains(&*orca.dir().to_string_lossy()));

        let start: serde_json::Value =
            serde_json::from_str(between(&html, r#"application/json">"#, "</script>")).unwrap();
        for fragment in start["embedded"]["fragments"].as_object().unwrap().values() {
            assert_inert(fragment.as_str().unwrap(), &run.label);
        }
    }
}

#[test]
fn huge_and_deeply_nested_text_leaves_a_page_small() {
    let orca = scenarios::empty();
    let worker = orca.worker(orca.run("Verbose"), "Dump everything");
    let huge = "word ".repeat(2_000_000);
    for body in [
        &huge,
        &">".repeat(100_000),
        &"[".repeat(100_000),
        &"- ".repeat(100_000),
        &"*a _".repeat(100_000),
    ] {
        orca.status(worker, body, body);
    }
    orca.ask(worker, &huge, &[&huge]);
    let report = orca_fixtures::Report::failed(&huge).subject(&huge);
    orca.report(worker, report.files(&[&huge]).path(&huge));
    let viewer = Viewer::of(&orca);
    let run = format!("/runs/{}", worker.task.run.id);
    for path in [
        run.clone(),
        format!("/?task={}", worker.task.id),
        "/now".to_owned(),
        "/search?q=word".to_owned(),
    ] {
        let page = viewer.get(&path);
        assert_eq!(page.status, 200, "{path}");
        let size = page.body.len();
        assert!(size < 2_000_000, "{size} bytes in {path}");
    }
    assert_has(viewer.get(&run).markup(), "too long to show");
}

#[test]
fn hostile_text_in_agents_files_is_inert_on_every_page() {
    let hostile = scenarios::HOSTILE_TEXT;
    let mut home = Home::new();
    let (worker, in_run) = home.worker(home.orca.run("Ship it"), "Card form");
    let mut agents = vec![in_run];
    for program in [Program::Claude, Program::Codex] {
        let prompt = format!("{hostile} {program:?}");
        agents.push(home.agent(program, "\"><img src=x>", &prompt));
    }
    let mut paths = ["/now", "/changes", "/search?q=pwned"]
        .map(str::to_owned)
        .to_vec();
    for agent in &mut agents {
        agent.set_model(hostile);
        agent.run(&format!("npm test {hostile}"), hostile);
        agent.edit(hostile);
        let mut helper = agent.spawn_for(&format!("{} helper", agent.session()), hostile);
        helper.finish(hostile);
        agent.join(&helper);
        agent.finish(&format!("{hostile}\n\nShall I {hostile}?"));
        home.keep_alive(agent, Status::Idle);
        paths.push(page_of(agent));
    }
    paths.push(format!("/?task={}", worker.task.id));
    paths.extend(["project", "model", "session"].map(|by| format!("/usage?by={by}")));
    let viewer = home.serve();
    for path in &paths {
        let page = viewer.get(path);
        assert_inert(page.markup(), path);
        assert!(
            page.markup().contains("&lt;"),
            "the text is shown in {path}"
        );
    }

    let typed = [
        "file", "run", "model", "since", "by", "project", "machine", "steps",
    ];
    for page in ["/usage", "/changes", "/now", "/sessions/%3Cimg%20src=x%3E"] {
        for name in typed {
            let path = format!("{page}?{}", query(&[(name, hostile)]));
            assert_inert(viewer.get(&path).markup(), &path);
        }
    }
}
