//! Everything that an archived run's stage and dock can show, rendered ahead so that its page need
//! ask for nothing. `page.js` looks each up by the parameters that would have asked for it.

use std::collections::BTreeMap;

use orca_model::present::ThreadIndex;

use super::context::RunContext;
use super::conversation::{Selection, Window};
use super::dock::dock;
use super::stage::{stage, views};
use crate::address::View;
use crate::fragment::Slot;
use crate::view::renderer::PageMemory;

type Variants = BTreeMap<String, Slot>;

/// `opening` is the window that the page opens with, which a link to a turn may have widened.
pub(super) fn all(
    page: &RunContext<'_>,
    threads: &ThreadIndex<'_>,
    opening: &Window<'_>,
    memory: &mut PageMemory,
) -> Variants {
    let mut variants = Variants::new();
    for view in views(page) {
        let name = format!("stage?view={}", view.name());
        variants.insert(name, stage(page, view, false, memory));
    }
    let folded = stage(page, View::Graph, true, memory);
    variants.insert("stage?view=graph&fold=true".to_owned(), folded);

    add_earlier(page, threads, opening, &mut variants);
    let agents = page
        .run
        .agents
        .iter()
        .map(|agent| Selection::Agent(&agent.name));
    let tasks = page.run.tasks.iter().map(|task| Selection::Task(&task.id));
    for selection in [Selection::Run].into_iter().chain(agents).chain(tasks) {
        let window = Window::new(threads, selection, None, None);
        variants.insert(selection.name(None), dock(page, &window));
        add_earlier(page, threads, &window, &mut variants);
    }
    variants
}

/// Adds what each further click on "Show earlier" would ask for.
fn add_earlier(
    page: &RunContext<'_>,
    threads: &ThreadIndex<'_>,
    window: &Window<'_>,
    variants: &mut Variants,
) {
    let (selection, mut earlier) = (window.selection, window.earlier());
    while earlier.is_some() {
        let window = Window::new(threads, selection, earlier, None);
        variants.insert(selection.name(earlier), dock(page, &window));
        earlier = window.earlier();
    }
}
