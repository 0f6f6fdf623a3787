//! `orca-viz search`.

use anyhow::Result;
use orca_model::present::{Text, Tone};
use orca_model::{Search, SearchField, SearchHit, SearchResults, Timestamp};
use serde::Serialize;

use crate::args::PeriodArgs;
use crate::context::Context;
use crate::output::Output;

/// Find text in every run and agent
///
/// It looks in ids, objectives, titles, specs, results, failures, messages and gates, and in each
/// agent's title, last prompt and last message, ignoring case. The text is taken as it is, not as a pattern.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What to look for; several words are one phrase
    #[arg(required = true, value_parser = word)]
    text: Vec<String>,

    /// Print at most this many matches
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,

    #[command(flatten)]
    period: PeriodArgs,
}

fn word(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("there is nothing to look for")
    } else {
        Ok(text.to_owned())
    }
}

#[derive(Serialize)]
struct SearchDocument<'a> {
    query: &'a str,
    #[serde(flatten)]
    results: &'a SearchResults,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Output) -> Result<()> {
    let query = &args.text.join(" ");
    let period = args.period.period(context.snapshot.now())?;
    let search = Search::new(query)
        .limit(args.limit)
        .period(period)
        .within(&context.scope, &context.snapshot);
    let results = &context.source.search(&search)?;
    if context.json {
        return context.print_json(SearchDocument { query, results }, out);
    }
    for hits in results.hits.chunk_by(|one, next| one.run_id == next.run_id) {
        let label = hits[0].run_label.as_deref().unwrap_or("Agents");
        let id = Text::from(hits[0].run_id.as_deref()).dim();
        out.heading(Text::joined("  ", [label.into(), id]))?;
        for found in hits {
            let now = context.snapshot.now_on(found.machine.as_deref());
            hit(found, now, out)?;
        }
    }
    if let Some(warning) = results.warning() {
        out.note(warning)?;
    }
    match (results.hits.len(), results.total) {
        (_, 0) => out.note(format_args!("Nothing matches \"{query}\"."))?,
        (shown, total) if shown < total => out.note(results.count_label() + ".")?,
        _ => {}
    }
    Ok(())
}

fn hit(hit: &SearchHit, now: Timestamp, out: &mut Output) -> Result<()> {
    let lead = Text::words(format!("  {:11}", hit.field.label())).toned(Tone::Active);
    let found = Text::quote(&hit.before)
        .then(Text::quote(&hit.matched).toned(Tone::Found))
        .then(hit.after.as_str());
    let is_the_title = matches!(hit.field, SearchField::Title | SearchField::Objective);
    let place = Text::dotted([
        (!is_the_title).then(|| Text::quote(&hit.title)),
        hit.task_id
            .as_deref()
            .or(hit.session_id.as_deref())
            .map(Text::name),
        hit.at.map(|at| Text::ago(at, now)),
    ]);
    out.hanging(lead, found)?;
    out.wrapped(13, place.dim())
}
