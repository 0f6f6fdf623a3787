//! What was used: a stacked bar for each day or hour, over a table that sums to it.

use maud::{Markup, html};
use orca_model::present::{self, USAGE_PERIODS, UsageChart};
use orca_model::{Error, Usage, UsageBy, UsageReport, UsageRow, excerpt};

use super::blocks::{self, blocks};
use super::content::Content;
use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text};
use super::renderer::PageMemory;
use super::{agent, now};
use crate::address::{self, UsageParameters};

const GROUPINGS: [UsageBy; 5] = [
    UsageBy::Project,
    UsageBy::Model,
    UsageBy::Run,
    UsageBy::Task,
    UsageBy::Session,
];
/// The rest are summed in one row.
const MOST_ROWS: usize = 200;
/// How many bars have their time under them.
const AXIS_LABELS: usize = 6;

pub(super) fn page(
    context: &Context<'_>,
    asked: &UsageParameters,
    memory: &mut PageMemory,
) -> Result<Content, Error> {
    let mut asked = asked.clone();
    if asked.run.is_none() {
        asked
            .by
            .get_or_insert_with(|| UsageBy::Project.name().to_owned());
        if asked.until.is_none() {
            asked.since.get_or_insert_with(|| "7d".to_owned());
        }
    }
    let query = match asked.query(&context.whole, context.scope.clone()) {
        Ok(query) => query.charted(context.whole.agents_now_on(None)),
        Err(reason) => return Ok(Content::invalid(context, &reason)),
    };
    let count = || context.renderer.source.usage(&query, |_, _| {});
    let report = memory.usage.get_or_read((), count)?;
    let main = context.fragment("usage", |id| html! {
        .sheet.usage id=(id) {
            header { h1 { "Usage" } p.quiet { (agent::spend(Some(&report.total))) } }
            (now::limits(context))
            (choices(context, &asked, report.by))
            @if report.rows.is_empty() {
                (parts::empty("Nothing was used here", "No transcript has any tokens in this period."))
            } @else {
                (chart(context, &UsageChart::new(report, &query)))
                (table(context, report, &asked))
            }
            (blocks(context, "shares", &present::run_shares(report)))
            .notes { (blocks(context, "notes", &present::usage_notes(report))) }
        }
    });
    Ok(Content::new("Usage", main))
}

fn choices(context: &Context<'_>, asked: &UsageParameters, by: UsageBy) -> Markup {
    let date = |value: &Option<String>| {
        value
            .clone()
            .filter(|value| value.parse::<chrono::NaiveDate>().is_ok())
    };
    let run = asked.run.as_deref().map(|run| {
        context
            .whole
            .find_run(run)
            .map_or(run, |found| &found.label)
    });
    html! {
        form.filters action="/usage" {
            nav aria-label="Period" {
                @for (label, since) in USAGE_PERIODS {
                    @let is_chosen = asked.since.as_deref() == Some(since) && asked.until.is_none();
                    a.toggle.on[is_chosen] href={ "?until=&since=" (since) } { (label) }
                }
            }
            .dates {
                input type="date" name="since" aria-label="From" value=[date(&asked.since)];
                "to"
                input type="date" name="until" aria-label="To" value=[date(&asked.until)];
            }
            nav aria-label="Grouping" {
                @for grouping in GROUPINGS {
                    a.toggle.on[grouping == by] href=(address::select("by", grouping.name())) { (grouping.name()) }
                }
            }
            @for (parameter, name) in [("model", asked.model.as_deref()), ("run", run)] {
                @if let Some(name) = name {
                    a.badge.busy href=(address::select(parameter, "")) {
                        "only " (excerpt(name, 40)) (Icon::CROSS)
                    }
                }
            }
        }
    }
}

/// The class that colours a row of the report. Those past the chart's series share a grey.
fn colour(place: usize) -> String {
    if place < UsageChart::SERIES {
        format!("c{}", (place + 1) % 8)
    } else {
        "idle".to_owned()
    }
}

fn chart(context: &Context<'_>, chart: &UsageChart) -> Markup {
    let every = chart.bars.len().div_ceil(AXIS_LABELS).max(1);
    html! {
        figure.card.chart {
            figcaption { (chart.caption) }
            svg viewBox={ "0 0 " (chart.bars.len()) " 1" } preserveAspectRatio="none" role="img" aria-label=(chart.caption) {
                @for (place, bar) in chart.bars.iter().enumerate() {
                    (context.fragment(("bar", place), |id| html! {
                        g id=(id) {
                            @for part in &bar.parts {
                                rect.(colour(part.row)) x={ (place) ".1" } width=".8"
                                    y=(format!("{:.4}", 1.0 - part.to))
                                    height=(format!("{:.4}", part.to - part.from)) {
                                    title { (bar.label) "\n" (text(&part.words)) }
                                }
                            }
                        }
                    }))
                }
            }
            svg.axis-labels height="18" {
                @for (place, bar) in chart.bars.iter().enumerate().skip(every / 2).step_by(every) {
                    @let middle = (place as f64 + 0.5) * 100.0 / chart.bars.len() as f64;
                    text x=(format!("{middle:.2}%")) y="14" { (bar.label) }
                }
            }
        }
    }
}

fn table(context: &Context<'_>, report: &UsageReport, asked: &UsageParameters) -> Markup {
    let (shown, rest) = report.rows.split_at(report.rows.len().min(MOST_ROWS));
    html! {
        .card.table {
            table {
                thead { tr {
                    th { (report.by.name()) }
                    @for name in ["input", "output", "cache read", "cache write"] { th.figure.spare { (name) } }
                    th.figure { "tokens" } th.figure { "cost" }
                } }
                tbody {
                    @for (place, row) in shown.iter().enumerate() {
                        (context.fragment(("usage row", place), |id| html! {
                            tr id=(id) {
                                td.prose {
                                    span.key.(colour(place)) {}
                                    a href=[behind(context, row, report.by, asked)] { (text(&row.label)) }
                                    @if report.by != UsageBy::Run { (run_of(context, row)) }
                                }
                                (figures(&row.usage))
                            }
                        }))
                    }
                    @if let Some(usage) = Usage::sum(rest.iter().map(|row| &row.usage)) {
                        tr { td.quiet { (rest.len()) " more" } (figures(&usage)) }
                    }
                }
                tfoot { tr { td { "Total" } (figures(&report.total)) } }
            }
        }
    }
}

fn run_of(context: &Context<'_>, row: &UsageRow) -> Markup {
    html! {
        @if let Some(run) = row.run_id.as_ref().and_then(|id| context.whole.summary(id)) {
            " " small { "in " a href=(address::run(&run.id)) { (excerpt(&run.label, 40)) } }
        }
    }
}

/// What a row leads to: its own screen, or the sessions that it sums.
fn behind(
    context: &Context<'_>,
    row: &UsageRow,
    by: UsageBy,
    asked: &UsageParameters,
) -> Option<String> {
    let sessions = |filter: &[(&str, &str)]| format!("?by=session&{}", address::query(filter));
    match (by, row.key.as_deref()) {
        (UsageBy::Project | UsageBy::Model, Some(name)) => Some(sessions(&[(by.name(), name)])),
        (UsageBy::Day, Some(day)) => Some(sessions(&[("since", day), ("until", day)])),
        (UsageBy::Run, Some(_)) if asked.run.is_none() => Some(format!(
            "?by=task&{}",
            address::query([("run", row.run_id.as_deref()?)])
        )),
        (UsageBy::Session, _) | (_, Some(_)) => {
            blocks::href(context, &present::usage_link(row, by)?)
        }
        (_, None) => Some(address::select("by", "session")),
    }
}

fn figures(usage: &Usage) -> Markup {
    let [all, parts @ ..] = present::token_counts(usage);
    html! {
        @for part in parts { td.figure.spare { (part) } }
        td.figure { (all) }
        td.figure { (present::cost(usage).unwrap_or_default()) }
    }
}
