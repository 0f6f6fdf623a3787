//! What the graph paints.

use orca_fixtures::{Task, scenarios};

use super::{Browser, TAB, node, visit};
use crate::support::Viewer;

/// An expression for a point in each task's node where nothing is written.
fn fills(tasks: &[Task]) -> String {
    let nodes = Vec::from_iter(tasks.iter().map(|task| format!("{} .box", node(task.id))));
    format!(
        "{nodes:?}.map((node) => $(node).getBoundingClientRect())
            .map((box) => [box.right - 30, box.y + 42])"
    )
}

#[test]
#[ignore = "needs Chromium"]
fn a_selected_task_lights_exactly_what_it_waits_on_and_what_waits_on_it() {
    let orca = scenarios::empty();
    let run = orca.run("A diamond");
    let start = orca.task(run, "Start");
    let [left, right] = ["Left", "Right"].map(|title| orca.task_after(run, title, &[start]));
    let end = orca.task_after(run, "End", &[left, right]);
    let apart = orca.task(run, "Apart");
    orca.start(start);
    orca.fail(orca.start(apart));
    for task in [left, right, end] {
        orca.gate(task, "Go on?", &[]);
    }
    let (_viewer, browser) = visit(&orca, "/");
    let fills = fills(&[start, left, right, end, apart]);
    let undimmed = browser.colours_at(&fills);
    for (selected, expected) in [
        (start, [true, true, true, true, false]),
        (left, [true, true, false, true, false]),
        (end, [true, true, true, true, false]),
        (apart, [false, false, false, false, true]),
    ] {
        browser.click(&node(selected.id));
        browser.wait_for("$('.inspector') && !$('[data-loading]')");
        let colours = browser.colours_at(&fills);
        let lit: Vec<_> = colours.iter().zip(&undimmed).map(|(a, b)| a == b).collect();
        assert_eq!(lit, expected);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_selected_agent_does_not_change_what_lineage_and_the_critical_path_light() {
    let orca = scenarios::empty();
    let run = orca.run("A chain and one apart");
    let apart = orca.task(run, "Apart");
    orca.succeed(orca.start(apart));
    let start = orca.task(run, "Start");
    let end = orca.task_after(run, "End", &[start]);
    let worker = orca.start(start);
    orca.pass_minutes(5);
    orca.succeed(worker);
    orca.start(end);
    let (viewer, browser) = visit(&orca, "/");
    let fills = fills(&[apart, start, end]);
    let undimmed = browser.colours_at(&fills);
    let lit = || {
        browser.wait_for("!$('[data-loading]')");
        let colours = browser.colours_at(&fills).into_iter().zip(&undimmed);
        Vec::from_iter(colours.map(|(now, before)| now == *before))
    };

    browser.go(&viewer.url("/?agent=A1"));
    assert_eq!(lit(), [true, false, false]);
    browser.press("p");
    assert_eq!(lit(), [false, true, true]);
    browser.press("p");
    browser.click(&node(end.id));
    assert_eq!(lit(), [false, true, true]);
}

#[test]
#[ignore = "needs Chromium"]
fn four_columns_open_whole_on_a_laptop_and_labels_stay_in_their_pills() {
    let orca = scenarios::chain(4);
    orca.pass_seconds(60);
    orca.gated(orca.run("Asked"), "Decide", "Which?");
    let viewer = Viewer::of(&orca);
    let browser = Browser::sized(1440, 900);
    browser.go(&viewer.url("/"));
    browser.check(
        "(([pill, words]) => words.left > pill.left && words.right < pill.right)
        ($$('.flag > *').map((part) => part.getBoundingClientRect()))",
    );
    browser.press("]");
    browser.wait_for("$$('.node').length === 4");
    browser.check("$('.viewport').scrollWidth === $('.viewport').clientWidth");
    browser.check("$$('.node').every(painted) && $('.node').getScreenCTM().a * 13 >= 11");
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_graph_opens_readable_and_can_be_dragged_and_fitted() {
    let orca = scenarios::many_tasks(200);
    let (_viewer, browser) = visit(&orca, "/");
    let started = node(orca.task_id("Task 0"));
    let in_view = format!(
        "$({started:?}).getBoundingClientRect().bottom < $('.controls').getBoundingClientRect().top && painted($({started:?}))"
    );
    browser.check(&format!(
        "$({started:?}).getScreenCTM().a * 13 >= 11 && {in_view}"
    ));
    browser.wait_for("painted($('.minimap'))");

    let left = browser.value("$('.viewport').scrollLeft");
    browser.drag(&started, -100, 0);
    let moved = browser.value(&format!(
        "[$('.viewport').scrollLeft - {left}, location.search]"
    ));
    assert_eq!(moved, serde_json::json!([100, ""]));
    browser.press("f");
    browser.check("$('.viewport').scrollWidth === $('.viewport').clientWidth");
    browser.press(".");
    browser.check(&in_view);
}

#[test]
#[ignore = "needs Chromium"]
fn new_tasks_leave_the_selected_one_where_it_is_and_focus_is_never_covered() {
    let orca = scenarios::empty();
    let run = orca.run("Growing");
    let add = |count| orca.batch(|| Vec::from_iter((0..count).map(|_| orca.task(run, "Work"))));
    let tasks = add(150);
    let (_viewer, browser) = visit(&orca, &format!("/?task={}", tasks[80].id));
    let corner = "(({ x, y }) => [x, y].map(Math.round))($('.node[data-ui-selected]').getBoundingClientRect())";
    let before = browser.value(corner);
    orca.batch(|| {
        for &task in &tasks[..12] {
            orca.task_after(run, "Next", &[task]);
        }
    });
    browser.wait_for("$$('.node').length === 162");
    browser.check(&format!(
        "{corner}.every((at, axis) => Math.abs(at - {before}[axis]) <= 1)"
    ));

    browser.value("$$('.node').at(-21).focus()");
    for _ in 0..20 {
        browser.press(TAB);
        browser.check(
            "((node) => $$('.minimap, .controls').every((tool) => {
                const box = tool.getBoundingClientRect();
                return getComputedStyle(tool).opacity === '0' || box.left >= node.right ||
                    box.right <= node.left || box.top >= node.bottom;
            }))(document.activeElement.getBoundingClientRect())",
        );
    }
}
