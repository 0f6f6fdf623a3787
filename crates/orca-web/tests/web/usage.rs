//! The page of usage, and plan limits.

use chrono::TimeDelta;
use orca_fixtures::agents::{Program, Status, Transcript};
use orca_fixtures::testing::{assert_has, wait_until};
use orca_model::present::tokens;
use regex::Regex;

use crate::home::{Home, page_of};

/// Agents that worked in `archive` ten days ago, in `blog` two days ago and in `shop` just now.
pub(crate) fn three_days(home: &Home) -> [Transcript; 3] {
    [
        (Program::Claude, "archive", 0),
        (Program::Codex, "blog", 8),
        (Program::Claude, "shop", 2),
    ]
    .map(|(program, project, days_later)| {
        home.orca.pass_hours(24 * days_later);
        let mut agent = home.agent(program, project, &format!("Tidy the {project}"));
        agent.set_context(40_000);
        agent.run("ls", "");
        agent.finish("Tidied.");
        agent
    })
}

fn total(agents: &[Transcript]) -> u64 {
    agents.iter().map(|agent| agent.spent().tokens()).sum()
}

#[test]
fn each_period_sums_what_the_agents_were_served_and_has_a_bar_for_each_part() {
    let home = Home::new();
    let agents = three_days(&home);
    let viewer = home.serve();
    let part = Regex::new(r#"<rect class="c\d""#).unwrap();
    for (query, counted) in [
        ("?since=today", &agents[2..]),
        ("", &agents[1..]),
        ("?since=30d", &agents[..]),
        ("?since=30d&project=archive", &agents[..1]),
    ] {
        let page = viewer.get(&format!("/usage{query}"));
        let sum = page.text_in("tfoot");
        assert_has(&sum, &format!(" {} ~$", tokens(total(counted))));
        let rows = page.text_in("tbody").lines().count();
        let bars = part.find_iter(page.markup()).count();
        assert_eq!([rows, bars], [counted.len(); 2], "{query}");
    }
    assert_has(
        &viewer.text("/usage?until=2001-01-01"),
        "Nothing was used here",
    );
    for query in ["by=colour", "since=soon"] {
        let page = viewer.get(&format!("/usage?{query}"));
        assert_eq!(page.status, 400, "{query}");
    }
}

#[test]
fn a_row_leads_to_the_sessions_behind_it() {
    let home = Home::new();
    let [.., agent] = three_days(&home);
    let viewer = home.serve();
    let link = viewer.get("/usage?since=today").link_after("<tbody");
    assert_eq!(link, "?by=session&project=shop");
    let sessions = viewer.get(&format!("/usage{link}"));
    assert_eq!(sessions.link_after("<tbody"), page_of(&agent));
}

#[test]
fn a_run_is_split_into_kept_work_and_failed_attempts() {
    let mut home = Home::new();
    let run = home.orca.run("Ship it");
    let workers = ["Card form", "Receipts"].map(|title| {
        let (worker, mut agent) = home.worker(run, title);
        agent.run("make", "");
        (worker, agent)
    });
    home.orca.pass_minutes(1);
    home.orca.succeed(workers[0].0);
    home.orca.fail(workers[1].0);
    let page = home.serve().get(&format!("/usage?run={}", run.id)).text();
    for (share, (_, agent)) in ["Kept work", "Failed attempts"].into_iter().zip(workers) {
        let words = format!("{share}\n{} tokens", tokens(total(&[agent])));
        assert_has(&page, &words);
    }
}

#[test]
fn a_missing_price_says_why_and_a_plan_stands_on_top() {
    let mut home = Home::new();
    let mut agent = home.agent(Program::Codex, "blog", "Translate");
    agent.set_model("gpt-of-tomorrow");
    agent.prompt("Go on");
    agent.set_plan_use(96.0, agent.now() + TimeDelta::hours(2));
    agent.finish("Translated.");
    home.keep_alive(&agent, Status::Idle);
    let viewer = home.serve();
    for path in ["/now", "/usage"] {
        wait_until("the count", || viewer.text(path).contains("no price"));
        let text = viewer.text(path);
        for words in [
            "codex · 5 hours 96%",
            "gpt-of-tomorrow",
            "orca-viz prices update",
        ] {
            assert_has(&text, words);
        }
    }
}
