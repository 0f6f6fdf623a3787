//! Everything that an archived run's stage and dock can show, rendered ahead so that its page need
//! ask for nothing. `page.js` looks each up by the parameters that would have asked for it.

use std::collections::BTreeMap;

use super::conversation::Window;
use super::{RunScene, Subject, dock, stage, views};
use crate::address::View;
use crate::fragment::Slot;
use crate::view::Visit;

type Variants = BTreeMap<String, Slot>;

/// `opening` is the window that the page opens with, which a link to a turn may have widened.
pub(super) fn all(page: &RunScene<'_>, opening: &Window<'_>, visit: &mut Visit) -> Variants {
    let mut variants = Variants::new();
    for (view, _) in views(page) {
        variants.insert(
            format!("stage?view={}", view.name()),
            stage(page, view, false, visit),
        );
    }
    let folded = stage(page, View::Graph, true, visit);
    variants.insert("stage?view=graph&fold=true".to_owned(), folded);

    add_earlier(page, opening, &mut variants);
    let agents = page
        .run
        .agents
        .iter()
        .map(|agent| Subject::Agent(&agent.name));
    let tasks = page.run.tasks.iter().map(|task| Subject::Task(&task.id));
    for subject in [Subject::Run].into_iter().chain(agents).chain(tasks) {
        let window = Window::new(page, subject, None, None);
        variants.insert(subject.name(None), dock(page, &window));
        add_earlier(page, &window, &mut variants);
    }
    variants
}

/// Adds what each further click on "Show earlier" would ask for.
fn add_earlier(page: &RunScene<'_>, window: &Window<'_>, variants: &mut Variants) {
    let (subject, mut earlier) = (window.subject, window.earlier());
    while earlier.is_some() {
        let window = Window::new(page, subject, earlier, None);
        variants.insert(subject.name(earlier), dock(page, &window));
        earlier = window.earlier();
    }
}
