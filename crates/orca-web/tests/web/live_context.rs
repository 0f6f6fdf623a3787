//! What Orca's command line says, on the pages. The model's stand-in plays that program.

use std::fs;

use orca_fixtures::scenarios;
use orca_fixtures::testing::assert_has;
use orca_model::{Environment, Platform, Source};
use serde_json::json;

use crate::support::{Viewer, options};

#[test]
fn agents_show_what_they_are_doing_until_that_is_unavailable() {
    let orca = scenarios::empty();
    orca.mark_running();
    let worker = orca.worker(orca.run("Ship it"), "Build the cart");
    let pane = worker.terminal.pane.unwrap();
    let (tab, leaf) = pane.split_once(':').unwrap();
    let terminal = json!({ "handle": worker.terminal.handle, "tabId": tab, "leafId": leaf });
    orca.answer_command("terminal", json!({ "terminals": [terminal] }));
    let agents = json!([
        {
            "paneKey": pane.as_str(), "state": "working",
            "toolName": "Bash", "toolInput": "npm test <cart>",
        },
        { "paneKey": "other:pane", "state": "blocked", "agentType": "gemini" },
    ]);
    let worktree = json!({
        "repo": "harbor", "hostId": "local", "path": "/work/harbor/cart",
        "branch": "refs/heads/new-cart", "agents": agents,
    });
    orca.answer_command("worktree", json!({ "worktrees": [worktree] }));

    let stand_in = concat!(env!("CARGO_MANIFEST_DIR"), "/../orca-model/tests/stand-in");
    let environment = Environment::new(Platform::Linux).with_variable("PATH", stand_in);
    // Agents in no run are listed only beside a database that is known to be the user's own.
    let options = options(&orca).environment(environment.clone());
    let source = Source::open_with(orca.path(), options).unwrap();
    let viewer = Viewer::over(source.clone());
    source.refresh_live_context(&environment);

    let doing = "Bash npm test <cart>";
    let task = format!("/?task={}", worker.task.id);
    for (path, part) in [
        ("/", "nav"),
        ("/?agent=A1", "aside"),
        (&task, "aside"),
        ("/now", "main"),
    ] {
        let text = viewer.get(path).text_in(part);
        assert!(text.contains(doing), "{path}: {text}");
    }
    let now = viewer.text("/now");
    assert_has(&now, "new-cart gemini");
    assert_has(&now, "waits at a prompt");

    fs::write(orca.dir().join("worktree.sh"), "exit 1").unwrap();
    source.refresh_live_context(&environment);
    let page = viewer.text("/");
    assert!(page.contains("Build the cart") && !page.contains(doing));
    assert_has(&page, "Live context is unavailable. ");
}
