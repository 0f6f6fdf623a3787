//! An agent's page.

use maud::{Markup, html};
use orca_model::present::{self, AgentRow, Block, SessionScreen};
use orca_model::{Error, SessionDetail, Timestamp, excerpt};

use super::blocks::{self, blocks};
use super::content::Content;
use super::context::Context;
use super::findings::{self, Placement};
use super::parts::{self, text};
use super::{agent, time};
use crate::address::{self, SessionQuery};
use crate::fragment::Slot;

const FIRST_STEPS: usize = 40;
/// More would make the page slow to draw. `orca-viz peek --steps` has no such limit.
const MOST_STEPS: usize = 20_000;

pub(super) fn page(context: &Context<'_>, query: &SessionQuery) -> Result<Content, Error> {
    let steps = query.steps.unwrap_or(FIRST_STEPS).min(MOST_STEPS);
    let detail = read(context, &query.id, steps)?.unwrap_or_default();
    let (screen, session) = (SessionScreen::new(&context.whole, &detail), &detail.session);
    let section = |name: &'static str, body: Markup| {
        context.fragment(("agent", name), |id| html! { section id=(id) { (body) } })
    };
    let part = |name: &'static str, content: Vec<_>| section(name, blocks(context, name, &content));
    let findings = screen.findings();
    let earlier = (detail.has_earlier_steps && steps < MOST_STEPS)
        .then(|| address::select("steps", &(steps * 4).to_string()));

    let main = context.fragment(("session", session.full_id()), |id| html! {
        .sheet.full.session id=(id) data-clock=[time::agents_clock_of(context, session.machine.as_deref())] {
            (heading(context, &AgentRow::alone(&context.whole, session)))
            @if !findings.is_empty() { .card {
                @for block in &findings {
                    @if let Block::Finding(view) = block { (findings::line(context, view, Placement::Agent)) }
                }
            } }
            .columns {
                div {
                    (part("messages", screen.messages()))
                    (part("steps", screen.steps()))
                    @if let Some(link) = earlier { a.button.earlier href=(link) { "Show earlier steps" } }
                }
                div {
                    (section("context", context_chart(&detail)))
                    (part("facts", present::section("Details", screen.facts())))
                    (part("subagents", screen.subagents()))
                    (part("work", screen.work()))
                }
            }
        }
    });
    Ok(Content::new(&session.title, main))
}

fn read(context: &Context<'_>, id: &str, steps: usize) -> Result<Option<SessionDetail>, Error> {
    let source = &context.renderer.source;
    let mut listed = context.whole.sessions.iter();
    let listed =
        listed.find(|session| session.full_id().starts_with(id) || session.id.starts_with(id));
    context.read_agent((id, steps), listed, || {
        source.session(&source.find_session(id)?, steps).map(Some)
    })
}

fn heading(context: &Context<'_>, row: &AgentRow<'_>) -> Slot {
    let about = row
        .session
        .map(|session| SessionScreen::about(&context.whole, session));
    context.fragment("agent heading", |id| html! {
        header id=(id) {
            h1 { (parts::state_glyph(row.mark())) " " (excerpt(row.title, 200)) }
            p.quiet { (blocks::words(&about.unwrap_or_default())) }
            p.figures { (agent::doing(row)) (agent::context_meter(row.usage)) (agent::cost(row.usage)) }
        }
    })
}

/// The size of the context over time, against its window, with a line at each compaction.
fn context_chart(detail: &SessionDetail) -> Markup {
    let [(start, _), .., (end, _)] = detail.context[..] else {
        return html! {};
    };
    let usage = detail.session.usage.as_ref();
    let window = usage.and_then(|usage| usage.context_window);
    let sizes = detail.context.iter().map(|&(_, size)| size);
    let top = sizes.chain(window).fold(1, u64::max);
    let x = |at: Timestamp| {
        1000 * (at - start).num_milliseconds() / (end - start).num_milliseconds().max(1)
    };
    let points = detail
        .context
        .iter()
        .map(|&(at, size)| format!("{} {}", x(at), 100 - size.saturating_mul(100) / top));
    let outline = format!("M{}", points.collect::<Vec<_>>().join("L"));
    let scale = match window {
        Some(window) if window == top => format!("window {}", present::tokens(top)),
        _ => format!("peak {}", present::tokens(top)),
    };
    html! {
        h2 { "Context over time" small { (text(&scale)) } }
        svg.context-chart viewBox="0 0 1000 100" preserveAspectRatio="none" role="img"
            aria-label="The size of the context over time" {
            path.area d={ (outline) "V100H0Z" } {}
            path d=(outline) {}
            @for &at in &detail.compactions { path.compaction d={ "M" (x(at)) " 0V100" } {} }
        }
        p.ends {
            (time::clock(start))
            @if !detail.compactions.is_empty() { span { "dashed: compacted" } }
            (time::clock(end))
        }
    }
}
