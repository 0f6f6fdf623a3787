//! Commits arriving while a page is open.

use orca_fixtures::testing::{assert_has, wait_until};
use orca_fixtures::{Fixture, Host, NewTask, Start, Worker, scenarios};
use orca_model::ledger::{Action, Attestation, Ledger};
use orca_web::Config;
use serde_json::json;

use super::{Browser, visit};
use crate::support::{Viewer, chatter, open};

/// A run with a graph and a conversation that are both too large to be seen at once.
fn busy_run(orca: &Fixture) -> Worker {
    orca.batch(|| {
        let run = orca.run("Busy");
        let worker = orca.worker(run, NewTask::titled("Talk").spec(&"A line.\n".repeat(30)));
        orca.gated(run, "Decide", "Which way?");
        for number in 0..98 {
            orca.task(run, &*format!("Task {number}"));
        }
        chatter(orca, worker, 98);
        worker
    })
}

#[test]
#[ignore = "needs Chromium"]
fn a_commit_arrives_and_takes_nothing_from_the_reader() {
    let orca = scenarios::empty();
    orca.go_live();
    let worker = busy_run(&orca);
    let (_viewer, browser) = visit(&orca, "/");

    orca.status(worker, "Note", "Followed at the bottom.");
    browser.wait_for_text("#dock", "Followed at the bottom.");
    browser.check("!$('.scroller[data-ui-away]')");

    browser.click(".finding summary");
    browser.press("++/half typed");
    browser.value("$('.viewport').scrollTo(120, 300), $('.scroller').scrollTo(0, 400)");
    let state = "[$('.viewport').scrollLeft, $('.viewport').scrollTop, $('.canvas').style.width,
        $('.scroller').scrollTop, $('.turn').textContent, $('.finding details').open,
        document.activeElement.value,
        $$('.node').map((node) => node.getAttribute('transform')).join()]";
    let before = browser.value(state);
    // Enough to move the newest forty turns far past those that are being read.
    chatter(&orca, worker, 60);
    orca.succeed(worker);
    browser.wait_for("$('.node.good') && $('#dock').textContent.includes('succeeded')");
    assert_eq!(browser.value(state), before);

    browser.value("getSelection().selectAllChildren($('.turn .text'))");
    let selected = browser.value("getSelection().toString()");
    orca.status(worker, "Note", "One more.");
    browser.wait_for_text("#dock", "One more.");
    assert!(selected.as_str().unwrap().starts_with("Number "));
    assert_eq!(browser.value("getSelection().toString()"), selected);

    browser.check("!$('#dock').textContent.includes('A line.')");
    browser.click(".earlier");
    browser.wait_for_text("#dock", "A line.");
    browser.check("$('.scroller').scrollTop > 1000");
}

#[test]
#[ignore = "needs Chromium"]
fn a_patched_page_equals_a_fresh_one() {
    let orca = scenarios::empty();
    let (_viewer, browser) = visit(&orca, "/?view=graph");
    browser.wait_for_text("main", "No runs yet");

    let run = orca.run("First");
    browser.wait_for_text("main", "No tasks yet");
    let (parse, print) = (orca.task(run, "Parse"), orca.task(run, "Print"));
    let worker = orca.start(parse);
    browser.wait_for("$('.member')");
    let question = orca.ask(worker, "Tabs?", &["yes", "no"]);
    browser.wait_for("$('.finding')");
    orca.set_deps(print, &[parse]);
    orca.reply(question, "yes");
    browser.wait_for("$('.strip').hidden && $('.edge')");
    orca.crash(worker);
    orca.succeed(orca.start(parse));
    orca.run("Second");
    browser.wait_for_text(".rail", "Second");
    browser.wait_for("$('.node.good')");

    let compare = "fetch(location.href).then((answer) => answer.text()).then((html) => {
        const shape = (page) => [...page.querySelectorAll('.app *')].map((node) => [
            node.tagName, node.id, node.getAttribute('class'), node.getAttribute('href'),
            node.getAttribute('datetime') ?? (node.childElementCount || node.textContent),
        ]).join();
        return shape(document) === shape(new DOMParser().parseFromString(html, 'text/html'));
    })";
    wait_until("the page to equal a fresh one", || {
        browser.value(compare) == true
    });
    browser.wait_for_text("h1", "First");
}

/// Takes the console's errors, which must all be about the connection.
fn expect_connection_errors(browser: &Browser) {
    for error in browser.errors() {
        let causes = ["Failed to load resource", "WebSocket connection"];
        assert!(causes.iter().any(|cause| error.contains(cause)), "{error}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_whose_token_is_refused_says_so() {
    let orca = scenarios::empty();
    let viewer = Viewer::start(open(&orca), Config::default().token("old"));
    let (browser, address) = (Browser::open(&viewer.printed), viewer.address);
    drop(viewer);
    let _viewer = Viewer::start_at(open(&orca), Config::default().token("new"), address);
    browser.wait_for("painted($('.refused')) && !painted($('.lost'))");
    browser.go("about:blank");
    expect_connection_errors(&browser);
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_stays_live_where_no_websocket_gets_through() {
    let orca = scenarios::empty();
    let run = orca.run("Behind a proxy");
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    // This route answers the handshake as such a proxy does: with an ordinary response.
    let source = "WebSocket = class extends WebSocket {
        constructor(url) { super(url.replace('/live', '/now')) }
    }";
    browser.prepare(source);
    browser.go(&viewer.url(&format!("/runs/{}", run.id)));
    orca.task(run, "Added later");
    browser.wait_for("painted($('.node')) && !painted($('.lost'))");
    expect_connection_errors(&browser);
}

#[test]
#[ignore = "needs Chromium"]
fn a_finding_that_is_being_read_stays_in_sight() {
    let orca = scenarios::empty();
    let run = orca.run("Decisions");
    orca.gated(run, "First", "Being read?");
    let viewer = Viewer::of(&orca);
    let browser = Browser::open("about:blank");
    for (page, total) in [("/", 11), ("/now", 21)] {
        browser.go(&viewer.url(page));
        browser.value("$$('#main .finding').at(-1).querySelector('summary').click()");
        // Each of these holds up more, so it ranks higher.
        orca.batch(|| {
            for _ in 0..10 {
                let task = orca.task(run, "Urgent");
                orca.task_after(run, "Held up", &[task]);
                orca.gate(task, "More pressing?", &[]);
            }
        });
        browser.wait_for(&format!("$$('#main .finding').length === {total}"));
        browser.check("painted($('.finding > [open] .what'))");
        browser.check("$('.finding > [open]').textContent.includes('Being read?')");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_lost_connection_is_shown_and_mends_itself() {
    let orca = scenarios::empty();
    let run = orca.run("Interrupted");
    let (viewer, browser) = visit(&orca, &format!("/runs/{}", run.id));
    let address = viewer.address;

    drop(viewer);
    browser.wait_for("$('.lost').checkVisibility()");
    orca.task(run, "Added meanwhile");
    let _viewer = Viewer::start_at(open(&orca), Config::default(), address);
    browser.wait_for_text("main", "Added meanwhile");
    browser.check("!$('.lost').checkVisibility()");
    expect_connection_errors(&browser);
    drop(browser);
}

#[test]
#[ignore = "needs Chromium"]
fn notifications_are_opt_in_and_only_for_what_is_new() {
    let orca = scenarios::empty();
    let run = orca.run("Decisions");
    let gate = |question: &str| orca.batch(|| orca.gated(run, question, question));
    gate("There at the start?");
    let (_viewer, browser) = visit(&orca, "/");
    browser.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["notifications"] }),
    );
    browser.value(
        "window.shown = [], window.Notification = new Proxy(Notification, \
        { construct: (real, given) => (shown.push(given[1].body), new real(...given)) }), 0",
    );
    gate("Before opting in?");
    browser.wait_for("document.title.startsWith('(2)')");

    browser.click("[data-action=notify]");
    browser.wait_for("$('[data-action=notify]').ariaPressed === 'true'");
    for (question, count) in [("New?", 3), ("Newer?", 4)] {
        gate(question);
        browser.wait_for(&format!("document.title.startsWith('({count})')"));
    }
    browser.check("shown.length === 2 && shown[0].includes('New?') && shown[1].includes('Newer?')");
}

#[test]
#[ignore = "needs Chromium"]
fn twelve_windows_and_tabs_over_plain_http_all_keep_their_count() {
    const TABS: usize = 12;
    let orca = scenarios::empty();
    let task = orca.task(orca.run("Many tabs"), "Decide");
    let config = Config::default().token("secret").allow_host("viewer.test");
    let viewer = Viewer::start(open(&orca), config);
    let url = viewer.printed.replace("127.0.0.1", "viewer.test");
    let browser = Browser::open(&url);
    for number in 1..TABS {
        browser.new_tab(&url, number % 3 != 0);
    }
    browser.check("!isSecureContext");
    orca.gate(task, "Which way?", &[]);
    wait_until("the count in every tab", || {
        let targets = browser.devtools("Target.getTargets", json!({}));
        let tabs = targets["targetInfos"].as_array().unwrap().iter();
        let titles = tabs.filter_map(|tab| tab["title"].as_str());
        let counting = titles.filter(|title| title.starts_with("(1) Many tabs"));
        counting.count() == TABS
    });
    browser.wait_for("painted($('.node .flag'))");
    // Over plain HTTP, the browser only notes that it ignores this header.
    for error in browser.errors() {
        assert_has(&error, "Cross-Origin-Opener-Policy");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn an_acceptance_that_goes_outdated_unfolds() {
    let (orca, home) = (scenarios::empty(), tempfile::tempdir().unwrap());
    let task = orca.task(orca.run("Review me"), "Port the parser");
    orca.succeed(orca.start_with(task, Start::default().host(Host::Ssh("box"))));
    let (source, ledger) = (open(&orca), Ledger::in_directory(home.path()));
    let task = ledger.task(Some(&source), &task.id).unwrap();
    let attest = |diff: &str| Action::Attest(Attestation::new(None, vec![], Some(diff.into())));
    task.record("kim", attest("4f2a9c1")).unwrap();
    task.record("kim", Action::Accept { note: None }).unwrap();
    let viewer = Viewer::start(source, Config::default().ledger(ledger));
    let browser = Browser::open(&viewer.url("/?view=review"));

    browser.wait_for("$('.evidence-of')?.open === false");
    task.record("kim", attest("77e0b3d")).unwrap();
    browser.wait_for("$('.evidence-of').open");
}
