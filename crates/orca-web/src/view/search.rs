//! Search across all runs, with results that link to the turn or task.

use maud::{Markup, html};
use orca_model::present::Link;
use orca_model::{Error, Search, SearchHit, SearchResults, SessionId};

use super::content::Content;
use super::context::Context;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::time;
use crate::address::{self, SearchQuery};

const MAX_HITS: usize = 200;

pub(super) fn page(
    context: &Context<'_>,
    query: &SearchQuery,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    let wanted = query.text.trim();
    let found = if wanted.is_empty() {
        let advice = "Type in the box above. Search covers agents’ titles, prompts and last messages, and \
                      all that was said in every run. It ignores case and accents.";
        parts::empty("Search runs and agents", advice)
    } else {
        let found = match memory.search.take() {
            Some(earlier) => earlier,
            None => search(context, wanted, memory)?,
        };
        results(context, wanted, memory.search.insert(found))
    };
    let main = context.fragment(
        ("search", wanted),
        |id| html! { .sheet id=(id) { (found) } },
    );
    let title = format!("Search: {wanted}");
    Ok(Content::new(title.trim_end_matches([':', ' ']), main))
}

fn search(
    context: &Context<'_>,
    wanted: &str,
    memory: &mut PageMemory,
) -> Result<SearchResults, Error> {
    let scope = &context.scope;
    if !scope.is_empty() {
        context.all_runs(memory)?;
    }
    let search = Search::new(wanted)
        .limit(MAX_HITS)
        .within(scope, &scope.narrow(&context.whole, &memory.runs));
    context.renderer.source.search(&search)
}

fn results(context: &Context<'_>, wanted: &str, results: &SearchResults) -> Markup {
    let hits = &results.hits;
    html! {
        header {
            h1 { "“" (text(wanted)) "”" }
            p.quiet {
                (results.count_label())
                @if results.total > hits.len() { "; type more to narrow them" }
            }
        }
        @if let Some(warning) = results.warning() {
            p.callout.warn role="alert" { (text(&warning)) " Reload to search again." }
        }
        @if hits.is_empty() {
            @let scope = &context.scope;
            @let narrowed = parts::dotted([scope.chosen_project(), scope.chosen_machine()]);
            (parts::empty("Nothing found", html! {
                p { "The words must appear together. Try fewer." }
                @if !narrowed.is_empty() {
                    p { "Only " b { (narrowed) } " was searched. " a href="?project=&machine=" { "Remove the filter" } }
                }
            }))
        }
        @for of_run in hits.chunk_by(|one, next| one.run_id == next.run_id) {
            h2 {
                @match of_run[0].run_id.as_ref().and_then(|id| context.whole.summary(id)) {
                    Some(run) => {
                        a href=(address::run(&run.id)) { (text(&run.label)) }
                        " " (parts::run_marks(&context.whole, run))
                    }
                    None => "Agents",
                }
            }
            .card { @for found in of_run { (hit(found)) } }
        }
    }
}

fn hit(hit: &SearchHit) -> Markup {
    let task = hit.task_id.as_ref().map(|id| ("task", id.as_str()));
    let turn = hit.turn_id.as_ref().map(|id| ("turn", id.as_str()));
    // The page's script finds these words and highlights them.
    let phrase = Some(("mark", hit.matched.as_str()));
    let selection: Vec<_> = [task, turn, phrase].into_iter().flatten().collect();
    let of_agent = |id: &SessionId| {
        let page = address::of(&Link::Session(id.on(hit.machine.as_deref())));
        format!("{page}?{}", address::query(&selection))
    };
    let link = hit
        .run_id
        .as_ref()
        .map(|run| address::run_with(run, &selection))
        .or(hit.session_id.as_ref().map(of_agent));
    html! {
        a.hit href=[link] {
            span.badge.idle { (hit.field.label()) }
            b.label { (text(&hit.title)) }
            small { @if let Some(at) = hit.at { (time::clock(at)) } }
            span.context { (text(&hit.before)) mark { (text(&hit.matched)) } (text(&hit.after)) }
        }
    }
}
