//! The pages in real browsers.

mod agents;
mod copying;
mod driver;
mod graph;
mod history;
mod live;
mod now;
mod offline;
#[cfg(target_os = "linux")]
mod other_engines;
mod phone;
mod searching;
mod sight;
mod using;

use orca_fixtures::{Fixture, Id};

use self::driver::{Browser, visit};

const ESCAPE: &str = "\u{e00c}";
const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";

/// The selector of a task's node.
fn node(task: Id) -> String {
    format!(".node[href='?task={task}']")
}

/// Clicks an agent and a task in the run of payments, and goes through its views.
fn explore_payments(browser: &Browser, orca: &Fixture) {
    browser.wait_for_text("#dock", "Version by path or by header?");
    browser.check("$('.scroller').scrollTop > 0 && !$('.scroller[data-ui-away]')");

    browser.click(".member[href='?agent=A5']");
    browser.check("$('.stage[data-ui-dims]') && $$('.node[data-ui-lit]').length === 1");
    let dimmed = "$$('.node').filter((node) => $('.veil').isPointInFill(new DOMPoint(50, 30)
        .matrixTransform(node.transform.baseVal[0].matrix))).length";
    assert_eq!(browser.value(dimmed), 6);
    browser.wait_for("!$('#dock').textContent.includes('Version by path')");
    browser.wait_for_text("#dock", "May support refund");

    browser.press(ESCAPE);
    browser.wait_for_text("#dock", "Version by path or by header?");
    browser.press("f");
    browser.click(&node(orca.task_id("Card adapter")));
    browser.wait_for_text("#dock", "Attempt 2");
    let lit = browser.value(
        "$$('.node[data-ui-lit] > title').map((title) => title.textContent.split('\\n')[0])",
    );
    assert_eq!(
        lit,
        serde_json::json!([
            "Design the payment API",
            "Card adapter",
            "Refunds",
            "End-to-end tests"
        ])
    );

    browser.press("2");
    browser.wait_for("$$('.bar[data-ui-selected]').length === 2");
    browser.click("a[href='?view=agents']");
    browser.wait_for_text("main", "By kind and requested model");
    browser.back();
    browser.wait_for("$('.timeline')");
    browser.press("1");
    browser.wait_for("$('.node[data-ui-selected]')");
    browser.press("d");
    browser.wait_for("$('.node') && !$('.node.good')");
}
