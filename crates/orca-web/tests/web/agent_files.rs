//! What agents' own files say, on the pages.

use orca_fixtures::SECRET;
use orca_fixtures::agents::{Program, Status};
use orca_fixtures::testing::{assert_has, assert_lacks, wait_until};
use orca_model::Sources;

use crate::home::{Home, page_of};
use crate::support::{Viewer, between, options};

#[test]
fn a_worker_shows_its_tool_context_and_cost_and_its_steps_arrive_live() {
    let mut home = Home::new();
    let (worker, mut agent) = home.worker(home.orca.run("Ship it"), "Card form");
    agent.set_model("claude-sonnet-4-5");
    agent.run("cat notes", "A TOOL'S OUTPUT");
    agent.set_context(100_000);
    agent.call("npm test <cart>");
    let viewer = home.serve();

    let inspector = format!("/?task={}", worker.task.id);
    for (path, part) in [
        ("/now", "main"),
        ("/", "nav"),
        ("/?agent=A1", "aside"),
        (&inspector, "aside"),
        (&page_of(&agent), "main"),
    ] {
        let text = viewer.get(path).text_in(part);
        assert_has(&text, "Bash npm test <cart>");
        assert_has(&text, "50%");
    }
    wait_until("the cost", || viewer.text("/now").contains("today ~$"));

    for (path, command) in [(inspector, "git commit"), (page_of(&agent), "git push")] {
        let mut updates = viewer.updates(&path, "");
        updates.until("update", "cat notes");
        agent.output("A TOOL'S OUTPUT", 0);
        agent.call(command);
        // The steps come with the row that first names the command, and not some time after it.
        let update = updates.until("update", command).pop().unwrap().to_string();
        assert_has(&update, &format!("<code>{command}</code></li>"));
        assert_lacks(&viewer.get(&path).body, "OUTPUT");
    }
}

#[test]
fn an_agents_page_is_linked_from_its_row_and_finding_and_has_all_but_tools_output() {
    let mut home = Home::new();
    let mut agent = home.agent(Program::Claude, "blog", "Build the landing page");
    agent.run("git status", "clean");
    let mut helper = agent.spawn_for("helper", "Check the contrast");
    helper.finish("It passes.");
    agent.join(&helper);
    agent.compact();
    agent.edit("src/landing.css");
    agent.finish("It is **ready**.\n\n- fast\n- small\n\nShall I deploy to production?");
    home.keep_alive(&agent, Status::Idle);
    let viewer = home.serve();

    let (now, link) = (viewer.get("/"), format!(r#"href="{}""#, page_of(&agent)));
    assert_has(
        between(now.markup(), r#"class="finding"#, "</section>"),
        &link,
    );
    assert_has(between(now.markup(), r#"class="row"#, ">"), &link);

    let page = viewer.get(&page_of(&agent)[..18]);
    let text = page.text_in("main");
    for words in [
        "blog · claude",
        "asks: Shall I deploy to production?",
        "Last asked\nBuild the landing page",
        "git status",
        "Context over time",
        "dashed: compacted",
        "Check the contrast",
        "at least 1 file\nsrc/landing.css",
    ] {
        assert_has(&text, words);
    }
    assert_has(
        page.markup(),
        "<strong>ready</strong>.</p><ul><li>fast</li>",
    );
    assert_has(
        page.markup(),
        "<details open><summary><span class=\"badge\"",
    );
    assert_lacks(&page.body, SECRET);
}

#[test]
fn an_agent_that_ended_long_ago_can_be_read_back_to_its_first_step() {
    let home = Home::new();
    let mut agent = home.agent(Program::Codex, "blog", "Count to a hundred");
    for number in 0..100 {
        agent.run(&format!("echo number-{number}"), "");
    }
    agent.finish("Counted.");
    home.orca.pass_hours(72);
    let viewer = home.serve();
    assert_lacks(&viewer.text("/now"), "Count to a hundred");

    let page = viewer.get(&page_of(&agent));
    assert!(page.text().contains("number-99") && !page.text().contains("number-0"));
    let earlier = between(page.markup(), r#"earlier" href=""#, "\"");
    let whole = viewer.get(&format!("{}{earlier}", page_of(&agent))).text();
    assert_eq!(whole.matches("echo number-").count(), 100);
    assert_lacks(&whole, "Show earlier steps");

    let missing = viewer.get("/sessions/ffffffff");
    assert!(missing.status == 404 && missing.text().contains("No such agent"));
}

#[test]
fn search_finds_an_agent_by_its_title_prompt_and_message() {
    let mut home = Home::new();
    let mut agent = home.agent(Program::Claude, "blog", "Mend the gutter");
    agent.title("Roof work");
    agent.finish("The drainpipe was blocked.");
    home.keep_alive(&agent, Status::Idle);
    let viewer = home.serve();
    for word in ["roof", "gutter", "drainpipe"] {
        let results = viewer.get(&format!("/search?q={word}"));
        let link = between(results.markup(), r#"class="hit" href=""#, "?");
        assert_eq!(link, page_of(&agent), "{word}");
    }
}

#[test]
fn a_file_leads_to_the_tasks_that_edited_it() {
    let mut home = Home::new();
    let run = home.orca.run("Ship it");
    let (first, mut one) = home.worker(run, "Card form");
    let (second, mut other) = home.worker(run, "Receipts");
    one.edit("src/cart.ts");
    other.set_now(one.now());
    other.edit("src/cart.ts");
    other.edit("src/mail.ts");
    let viewer = home.serve();

    let inspector = format!("/?task={}", first.task.id);
    wait_until("the edits", || {
        viewer.text(&inspector).contains("at least 1 file")
    });
    let all = viewer.get("/changes").text_in("main");
    assert_has(&all, "mail.ts");
    assert_has(&all, "At least 2 files");

    let inspector = viewer.get(&inspector);
    let link = between(inspector.markup(), r#"href="/changes?"#, "\"").replace("&amp;", "&");
    let page = viewer.get(&format!("/changes?{link}"));
    assert_lacks(&page.text_in("main"), "mail.ts");
    for worker in [first, second] {
        let task = format!("/runs/{}?task={}", run.id, worker.task.id);
        assert_has(between(page.markup(), "<tbody", "</tbody>"), &task);
    }
    assert_has(&viewer.text("/changes?file=nothing.ts"), "No edit was seen");
    assert_eq!(viewer.get("/changes?run=nothing").status, 404);
}

#[test]
fn every_page_works_without_any_database() {
    let mut home = Home::new();
    let mut agent = home.agent(Program::Claude, "blog", "Fix the footer");
    agent.edit("footer.css");
    agent.call("npm test");
    home.keep_alive(&agent, Status::Busy);
    // Nothing looks for a database directly in a home, which is where the fixture's is.
    let options = options(&home.orca)
        .now(agent.now())
        .environment(home.environment());
    let source = Sources::new().await_discovery().open(options).unwrap();
    assert_eq!(source.snapshot().source().schema_version, None);
    let viewer = Viewer::over(source);

    for (path, words) in [
        ("/", "Fix the footer"),
        (&page_of(&agent), "Bash npm test"),
        ("/usage", "blog"),
        ("/changes", "footer.css"),
        ("/search?q=footer", "Fix the footer"),
        ("/tasks", "No tasks here"),
        ("/runs", "0 runs"),
        ("/?view=graph", "See them on Now"),
    ] {
        let page = viewer.get(path);
        let text = page.text_in("main");
        assert!(page.status == 200 && text.contains(words), "{path}: {text}");
        assert_lacks(page.markup(), "notice warn");
    }
    assert_eq!(
        viewer.get("/api/sessions").json()["sessions"][0]["id"],
        agent.session()
    );
    assert_eq!(
        viewer.get("/api/attention").json()["findings"],
        serde_json::json!([])
    );
}
