//! The hits of a search across all runs.

use orca_model::present::count;
use orca_model::{RowId, SearchField, SearchHit};

use super::context::{Context, when_read};
use crate::document::{BlockWriter, Document, Location, Target};
use crate::selection::Tab;
use crate::text::{self, muted, plain, spaces, span};
use crate::theme::{RELATED, STRONG};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let Some(text) = &cx.tab_state.search else {
        return doc.note("Press s to search the objectives, specs, results and mail of all runs.");
    };
    let Some(results) = when_read(doc, cx.data.search.get(text)) else {
        return;
    };
    let found = format!("{} for “{text}”", count(results.total, "hit"));
    doc.note(match results.hits.len() {
        shown if shown < results.total => {
            format!("The first {shown} of {found}; `orca-viz search` prints them all")
        }
        _ => found,
    });
    for (number, hit) in results.hits.iter().enumerate() {
        doc.add(number, move |out| write_hit(out, cx, hit));
    }
}

fn write_hit(out: &mut BlockWriter, cx: Context<'_>, hit: &SearchHit) {
    let found = span(text::head(&hit.matched, 400), RELATED.bold().underlined());
    let snippet = vec![plain(&hit.before), found, plain(&hit.after)];
    let (title, snippet) = match hit.field {
        SearchField::Title => (snippet, None),
        _ => (vec![span(&hit.title, STRONG)], Some(snippet)),
    };
    let field = vec![muted(format!("{:<10}", hit.field.label()))];
    let left = [field, title, vec![muted(format!(" · {}", hit.run_label))]].concat();
    let age = muted(hit.at.map(|at| cx.clock.ago(at)).unwrap_or_default());
    out.link(Target::Go(place(hit)), |out| {
        out.spread(left, vec![spaces(2), age])
    });
    if let Some(snippet) = snippet {
        out.indented(10, |out| out.wrap(snippet));
    }
}

fn place(hit: &SearchHit) -> Location {
    let run = RowId::Run(hit.run_id.clone());
    let task = hit.task_id.clone().map_or(run.clone(), RowId::Task);
    let (row, tab) = match hit.field {
        SearchField::Objective | SearchField::Title => (task, Tab::Overview),
        SearchField::Spec => (task, Tab::Spec),
        SearchField::Result => (task, Tab::Result),
        _ => (run, Tab::Conversation),
    };
    let turn = hit.turn_id.clone().filter(|_| tab == Tab::Conversation);
    Location { row, tab, turn }
}
