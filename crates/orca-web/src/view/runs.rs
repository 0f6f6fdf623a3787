//! Every run, for when there are more than the rail lists.

use std::num::NonZeroUsize;

use maud::html;
use orca_model::present::count;
use orca_model::{Error, RunSummary};

use super::content::Content;
use super::context::Context;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::time;
use crate::address::{self, RunsQuery};
use crate::fragment::Slot;

const PAGE_SIZE: usize = 100;

pub(super) fn page(
    context: &Context<'_>,
    query: &RunsQuery,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    // A snapshot does not know the project of a dormant run.
    let narrowed = (!context.scope.is_empty()).then(|| context.all_runs(memory));
    let narrowed = narrowed.transpose()?;
    let runs: Vec<&RunSummary> = match &narrowed {
        Some(runs) => runs.iter().map(|run| &run.summary).collect(),
        None => context.snapshot.runs.iter().map(AsRef::as_ref).collect(),
    };
    let pages = runs.len().div_ceil(PAGE_SIZE).max(1);
    let page = query.page.map_or(1, NonZeroUsize::get).min(pages);
    let shown = runs.chunks(PAGE_SIZE).nth(page - 1).unwrap_or_default();
    let main = context.fragment(("runs", page), |id| {
        html! {
            .sheet id=(id) {
                header {
                    h1 { "Runs" }
                    p.quiet { (count(runs.len(), "run")) ", the most recently active first" }
                }
                .card { @for run in shown { (line(context, run)) } }
                (parts::pager(page, pages, |page| format!("/runs?page={page}")))
            }
        }
    });
    Ok(Content::new("Runs", main))
}

pub(super) fn line(context: &Context<'_>, run: &RunSummary) -> Slot {
    context.fragment(("line", &run.id), |id| {
        html! {
            a.line id=(id) href=(address::run(&run.id)) {
                span.label { (text(&run.label)) }
                (parts::run_marks(&context.whole, run))
                (parts::attention(run.attention, run.attention_count))
                (parts::progress(run))
                small { @if let Some(at) = run.last_activity_at { (time::age(at)) " ago" } }
            }
        }
    })
}
