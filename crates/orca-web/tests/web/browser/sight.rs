//! Nothing important is out of sight on a laptop's screen.

use orca_fixtures::{Era, Fixture, Presence, Start, scenarios};

use super::Browser;
use crate::home::Home;
use crate::support::{Viewer, chatter};

fn laptop(viewer: &Viewer, path: &str) -> Browser {
    let browser = Browser::sized(1280, 800);
    browser.go(&viewer.url(path));
    browser
}

#[test]
#[ignore = "needs Chromium"]
fn a_question_a_prompt_and_a_new_finding_are_never_behind_show_all() {
    let orca = Fixture::new(Era::Newest);
    let run = orca.run("Troubled");
    let start = |title: &str| orca.worker(run, title);
    let reject = |worker| orca.rejected_report(worker, "dispatch_capability_invalid");
    let [asking, prompting, late] = ["Asks", "Prompts", "Comes late"].map(start);
    // Each of these holds up a task, and so ranks above the others.
    for _ in 0..6 {
        let worker = start("Rejected");
        orca.task_after(run, "Held up", &[worker.task]);
        reject(worker);
    }
    orca.ask(asking, "Tabs or spaces?", &[]);
    orca.ask_permission(prompting, "rm -rf build");
    orca.presence(prompting, Presence::Prompt);
    orca.pass_minutes(3);
    let viewer = Viewer::of(&orca);
    let browser = laptop(&viewer, "/");
    browser.check("shows('.strip .unfold', 'Show all') && !$$('.strip .finding').every(painted)");
    browser.check("shows('.what', 'Tabs or spaces?') && shows('.what', 'rm -rf build')");

    reject(late);
    browser.wait_for("shows('.what', 'Comes late')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_rail_has_every_active_agent_and_scrolls_to_the_open_one() {
    let mut home = Home::new();
    let run = home.orca.run("Crowded");
    for number in 0..2 {
        home.orca
            .succeed(home.orca.worker(run, format!("Done {number}")));
    }
    for number in 0..16 {
        home.worker(run, &format!("Task {number}")).1.call("make");
    }
    let viewer = home.serve();
    let browser = laptop(&viewer, "/");
    // The rail scrolls as a whole, so its end is not in sight before the last agent is.
    browser.check("$$('.member[href^=\"?agent\"]').length === 16");
    browser.check("!painted($$('.member').at(-1)) && !painted($('.cast summary'))");
    browser.go(&viewer.url("/?agent=A18"));
    browser.check("shows('.member[data-ui-selected]', 'Task 15')");
}

#[test]
#[ignore = "needs Chromium"]
fn the_table_of_agents_keeps_its_last_column() {
    let mut home = Home::new();
    let run = home.orca.run("Costly");
    home.worker(run, "Card form").1.call("make");
    let start = Start::agent("claude").model("claude-sonnet-4-5-20250929");
    home.orca
        .stop(home.orca.worker_with(run, "Receipts", start));
    home.orca.pass_hours(3);
    let viewer = home.serve();
    let browser = laptop(&viewer, "/?view=agents");
    browser.wait_for("shows('th', 'Cost') && shows('td', '~$')");
    browser.check("$$('.table').every((table) => table.scrollWidth <= table.clientWidth)");
}

#[test]
#[ignore = "needs Chromium"]
fn a_title_before_its_bar_keeps_its_first_letters_and_each_duration_says_what_it_measures() {
    let orca = scenarios::empty();
    let run = orca.run("Late");
    let early = orca.worker(run, "Early");
    for _ in 0..20 {
        orca.pass_minutes(3);
        orca.heartbeat(early);
    }
    orca.worker(run, "A title that is far too long for the room. ".repeat(4));
    orca.pass_minutes(1);
    let viewer = Viewer::of(&orca);
    let browser = laptop(&viewer, "/?view=timeline");
    browser.check(
        "((title, start) => {
            start.setStart(title.firstChild, 0);
            start.setEnd(title.firstChild, 1);
            return title.scrollWidth > title.clientWidth && painted(start);
        })($('.bar .before'), new Range())",
    );
    browser.check("shows('.heading .span', 'from first to last event')");
    browser.check("shows('.path-summary span', 'creation until now')");
}

#[test]
#[ignore = "needs Chromium"]
fn a_late_answer_comes_to_a_reader_who_is_at_the_bottom() {
    let orca = scenarios::empty();
    let run = orca.run("Chatty");
    let worker = orca.worker(run, "Talk");
    let question = orca.ask(worker, "Tabs or spaces?", &[]);
    let gate = orca.gated(run, "Decide", "Which way?");
    orca.pass_minutes(1);
    chatter(&orca, worker, 100);
    orca.pass_minutes(1);
    let viewer = Viewer::of(&orca);
    let browser = laptop(&viewer, "/");
    browser.check("$('.earlier') && shows('.turn .text', 'Number 99.')");

    orca.reply(question, "Spaces, please.");
    browser.wait_for("shows('.turn .text', 'Spaces, please.') && shows('.turn .text', 'Tabs or')");
    orca.resolve(gate, "To the left.");
    browser.wait_for("shows('.turn .text', 'To the left.') && shows('.turn .text', 'Which way?')");
}

#[test]
#[ignore = "needs Chromium"]
fn heartbeats_show_both_their_times_and_a_broadcast_names_every_agent() {
    let orca = scenarios::empty();
    let strangers = orca.run("Elsewhere");
    let mut workers = Vec::from_iter((0..3).map(|_| orca.worker(strangers, "Other")));
    let run = orca.run("Many");
    workers.extend((0..7).map(|_| orca.worker(run, "Listen")));
    for _ in 0..3 {
        orca.pass_minutes(5);
        orca.heartbeat(workers[3]);
    }
    orca.broadcast(run, &workers, "Rebase", "Main has moved.");
    let viewer = Viewer::of(&orca);
    let browser = laptop(&viewer, &format!("/runs/{}", run.id));
    let times =
        "$$('.beats time').filter(painted).map((time) => time.dateTime.slice(11, 16)).join()";
    assert_eq!(browser.value(times), "09:05,09:15");
    let parties = "$$('.thread:last-child header :is(.name, b)').filter(painted)
        .map((party) => party.innerText).join()";
    assert_eq!(
        browser.value(parties),
        "coordinator,A1,A2,A3,A4,A5,A6,A7,3 other terminals"
    );
}
