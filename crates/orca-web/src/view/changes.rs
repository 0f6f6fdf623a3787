//! Who edited a file, or every file.

use maud::html;
use orca_model::Error;
use orca_model::present::Changes;

use super::blocks::blocks;
use super::content::Content;
use super::context::Context;
use super::parts::text;
use super::renderer::PageMemory;
use crate::address::ChangesQuery;

pub(super) fn page(
    context: &Context<'_>,
    query: &ChangesQuery,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    // The run that the link came from may be dormant, and so in no snapshot.
    let detail = query.run.as_ref().map(|run| context.follow(run, memory));
    let detail = detail.transpose()?;
    let mut changes = Changes::of_all(&context.snapshot);
    if let Some(detail) = &detail {
        changes = changes.with_run(&detail.run);
    }
    if let Some(path) = &query.file {
        changes = changes.of_file(path);
    }
    let main = context.fragment("changes", |id| {
        html! {
            .sheet.full.changes id=(id) {
                header {
                    h1 { "Changes" }
                    p.quiet {
                        "at least these, by recent runs and listed agents"
                        @if let Some(path) = &query.file {
                            ", to " code { (text(path)) } " · " a href="/changes" { "Every file" }
                        }
                    }
                }
                (blocks(context, "changes", &changes.blocks(&context.whole)))
            }
        }
    });
    Ok(Content::new("Changes", main))
}
