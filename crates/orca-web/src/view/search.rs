//! Search across all runs, with results that link to the turn or task.

use maud::{Markup, html};
use orca_model::present::count;
use orca_model::{Error, Search, SearchHit, SearchResults};

use super::content::Content;
use super::context::Context;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::time;
use crate::address::{self, SearchQuery};

const MAX_HITS: usize = 200;

pub(super) fn page(context: &Context<'_>, query: &SearchQuery, memory: &mut PageMemory) -> Content {
    let wanted = query.text.trim();
    let found = if wanted.is_empty() {
        let advice = "Type in the box above. Search covers objectives, titles, specs, results, \
            messages and ids in every run, and ignores case and accents.";
        parts::empty("Search all runs", advice)
    } else {
        let outcome = (memory.search.take()).map_or_else(|| search(context, wanted, memory), Ok);
        match outcome {
            Ok(found) => results(context, wanted, memory.search.insert(found)),
            Err(error) => return Content::failure(context, &error),
        }
    };
    let main = context.fragment(
        ("search", wanted),
        |id| html! { .sheet id=(id) { (found) } },
    );
    Content::new(
        format!("Search: {wanted}").trim_end_matches([':', ' ']),
        main,
    )
}

fn search(
    context: &Context<'_>,
    wanted: &str,
    memory: &mut PageMemory,
) -> Result<SearchResults, Error> {
    let mut search = Search::new(wanted).limit(MAX_HITS);
    if context.is_narrowed() {
        search = search.runs(
            context
                .all_runs(memory)?
                .iter()
                .map(|run| run.summary.id.clone()),
        );
    }
    context.renderer.source.search_with(&search)
}

fn results(
    context: &Context<'_>,
    wanted: &str,
    SearchResults {
        hits,
        total,
        unsearched,
        ..
    }: &SearchResults,
) -> Markup {
    html! {
        header {
            h1 { "“" (text(wanted)) "”" }
            p.quiet {
                (count(*total, "result"))
                @if *total > hits.len() {
                    "; these are the first " (hits.len()) ", so type more to narrow them"
                }
            }
        }
        @if !unsearched.is_empty() {
            p.callout.warn role="alert" {
                "No answer came from " (text(&unsearched.join(", ")))
                ", so there may be more. Reload to search again."
            }
        }
        @if hits.is_empty() {
            (parts::empty("Nothing found", "The words must appear together. Try fewer."))
        }
        @for of_run in hits.chunk_by(|a, b| a.run_id == b.run_id) {
            h2 {
                a href=(address::run(&of_run[0].run_id)) { (text(&of_run[0].run_label)) }
                @if let Some(run) = context.whole.summary(&of_run[0].run_id) {
                    " " (parts::run_marks(&context.whole, run))
                }
            }
            .card { @for it in of_run { (hit(it)) } }
        }
    }
}

fn hit(hit: &SearchHit) -> Markup {
    let task = hit.task_id.as_ref().map(|id| ("task", id.as_str()));
    let turn = hit.turn_id.as_ref().map(|id| ("turn", id.as_str()));
    // The page's script finds these words and highlights them.
    let phrase = Some(("mark", hit.matched.as_str()));
    let selection: Vec<_> = [task, turn, phrase].into_iter().flatten().collect();
    html! {
        a.hit href=(address::run_with(&hit.run_id, &selection)) {
            span.badge.idle { (hit.field.label()) }
            b.label { (text(&hit.title)) }
            small { @if let Some(at) = hit.at { (time::clock(at)) } }
            span.context { (text(&hit.before)) mark { (text(&hit.matched)) } (text(&hit.after)) }
        }
    }
}
