//! The hits of a search across all runs.

use orca_model::present::{Link, RowId, dotted};
use orca_model::{RunId, SearchField, SearchHit};

use super::context::{Context, when_read};
use crate::document::{Document, Location, PassageWriter, Target};
use crate::selection::Tab;
use crate::text::{self, muted, plain, spaces, span};
use crate::theme::{FOUND, STRONG, WARNING};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let Some(text) = &cx.tab_state.search else {
        return doc.note("Press s to search all runs and agents for a phrase, or part of an id.");
    };
    let Some(results) = when_read(doc, cx.data.search.get(text)) else {
        return;
    };
    let mut found = format!("{} for “{text}”", results.count_label());
    if results.hits.len() < results.total {
        found += "; `orca-viz search` prints them all";
    }
    doc.note(found);
    if let Some(warning) = results.warning() {
        doc.add("unsearched", move |out| out.text(&warning, WARNING));
    }
    for (number, hit) in results.hits.iter().enumerate() {
        doc.add(number, move |out| {
            write_hit(out, cx.on(hit.machine.as_deref()), hit)
        });
    }
}

fn write_hit(out: &mut PassageWriter, cx: Context<'_>, hit: &SearchHit) {
    let found = span(text::head(&hit.matched, 400), FOUND);
    let snippet = vec![plain(&hit.before), found, plain(&hit.after)];
    let (title, snippet) = match hit.field {
        SearchField::Title => (snippet, None),
        _ => (vec![span(&hit.title, STRONG)], Some(snippet)),
    };
    let field = vec![muted(format!("{:<10}", hit.field.label()))];
    let run = dotted([hit.run_label.as_deref(), cx.machine_label()]);
    let run = (!run.is_empty()).then(|| muted(format!(" · {run}")));
    let left = [field, title, Vec::from_iter(run)].concat();
    let age = muted(hit.at.map(|at| cx.clock.ago(at)).unwrap_or_default());
    let target = match (&hit.run_id, &hit.session_id) {
        (Some(run), _) => Some(Target::Go(place(hit, run))),
        (None, session) => session
            .as_ref()
            .map(|id| Target::Agent(Link::Session(id.on(cx.machine)))),
    };
    out.link(target, |out| out.spread(left, vec![spaces(2), age]));
    if let Some(snippet) = snippet {
        out.indented(10, |out| out.wrap(snippet));
    }
}

fn place(hit: &SearchHit, run_id: &RunId) -> Location {
    let run = RowId::Run(run_id.clone());
    let task = hit.task_id.clone().map_or(run.clone(), RowId::Task);
    let (row, tab) = match hit.field {
        _ if hit.attempt_id.is_some() => (task, Tab::Attempts),
        SearchField::Objective | SearchField::Title => (task, Tab::Overview),
        SearchField::Id if hit.turn_id.is_none() => (task, Tab::Overview),
        SearchField::Spec => (task, Tab::Spec),
        SearchField::Result => (task, Tab::Result),
        _ => (run, Tab::Conversation),
    };
    let turn = hit.turn_id.clone().filter(|_| tab == Tab::Conversation);
    Location {
        row,
        tab,
        turn,
        phrase: Some(hit.matched.clone()),
        run: Some(run_id.clone()),
    }
}
