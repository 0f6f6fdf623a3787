//! What surrounds every page: the header, the notices and the three panes.

use maud::{Markup, html};
use orca_model::present::{Label, Tone};
use orca_model::{LiveStatus, Liveness, Notice, NoticeKind, SourceInfo, excerpt};

use super::content::Content;
use super::context::Context;
use super::icon::Icon;
use super::parts::{self, text, tool};
use super::renderer::Delivery;
use super::{rail, scope, time};
use crate::address::{self, NowQuery, Route};
use crate::fragment::Slot;

/// Stands for the time in the model's sentence, until it is replaced by an element.
const TIME_MARK: char = '\u{fffc}';

pub(super) fn shell(context: &Context<'_>, route: &Route, content: &Content) -> Slot {
    let wall = matches!(route, Route::Now(NowQuery { wall: true, .. }));
    let dock = content.dock;
    context.fragment("app", |id| {
        html! {
            .app.docked[dock.is_some()].wall[wall] id=(id) {
                a.skip href="#main" { "Skip to the content" }
                @if dock.is_some() { a.skip href="#dock" { "Skip to the conversation" } }
                (header(context, route))
                (notices(context, content))
                (rail::rail(context, route, content.detail.as_deref()))
                main #main tabindex="-1" { (content.main) }
                @if let Some(dock) = dock {
                    aside.side aria-label="Conversation" {
                        #grip role="separator" tabindex="0" aria-orientation="vertical"
                            aria-label="Width of the conversation" aria-valuenow="25" {}
                        #dock tabindex="-1" { (dock) }
                    }
                }
                nav.panes aria-label="Panes" {
                    button data-action="pane" value="rail" { "Runs" }
                    button data-action="pane" value="main" {
                        @if content.detail.is_some() { "This run" } @else { (excerpt(&content.title, 16)) }
                    }
                    @if dock.is_some() { button data-action="pane" value="dock" { "Conversation" } }
                }
            }
        }
    })
}

fn header(context: &Context<'_>, route: &Route) -> Slot {
    let searched = match route {
        Route::Search(query) => Some(text(&query.text)),
        _ => None,
    };
    context.fragment("header", |id| {
        html! {
            header.top id=(id) {
                a.brand href=[context.is_served().then_some("/")] { (logo()) "orca-viz" }
                (sources(context))
                span.lost.bad role="status" { "Connection lost; retrying" }
                span.refused.bad role="alert" { "Token refused; open the link that “orca-viz url” prints" }
                (scope::reminder(context))
                span.path {
                    @if let [SourceInfo { path: Some(path), .. }] = &context.whole.sources[..] {
                        (text(&path.to_string_lossy()))
                    }
                }
                @if matches!(route, Route::Now(NowQuery { wall: true, .. })) { span.turning {} }
                @if context.is_served() {
                    form.search action="/search" role="search" {
                        (Icon::SEARCH)
                        input type="search" name="q" value=[searched] placeholder="Search"
                            aria-label="Search all runs"
                            autocomplete="off" data-key="/";
                    }
                }
                @if context.renderer.delivery == Delivery::Live {
                    (tool("notify", Icon::BELL, "Notify me when something needs me", None))
                }
                (tool("theme", Icon::THEME, "Light or dark", Some("t")))
                (tool("help", Icon::HELP, "Keys", Some("?")))
            }
        }
    })
}

/// Whether Orca is running: in words for one machine, and by each one's name for several.
fn sources(context: &Context<'_>) -> Markup {
    let whole = &context.whole;
    let named = whole
        .machines()
        .filter_map(|source| Some((whole.machine_label(source.machine.as_deref())?, source)));
    let named: Vec<_> = named.collect();
    html! {
        span.sources {
            @if named.is_empty() {
                span.source.(parts::tone_of(whole.source())) { (whole.source().label()) }
            }
            @for (name, source) in named {
                @let path = source.path.as_ref().map(|path| path.to_string_lossy());
                a.source.(parts::tone_of(source)) href=(address::select("machine", name))
                    title=(parts::dotted([Some(source.label()), path.as_deref()])) {
                    (text(name))
                    @if Label::from(source).tone != Tone::Good { small { (source.label()) } }
                }
            }
        }
    }
}

fn logo() -> Markup {
    html! {
        svg viewBox="0 0 16 16" aria-hidden="true" {
            path d="M1 13.5c3-1 4.5-9 9.5-11-.8 3.5-.3 9 4.5 11Z" {}
        }
    }
}

fn notices(context: &Context<'_>, content: &Content) -> Slot {
    let live = &context.snapshot.live;
    let no_context = live
        .reason
        .as_deref()
        .filter(|_| live.status == LiveStatus::Unavailable);
    let mut notices: Vec<&Notice> = context.snapshot.notices.iter().collect();
    let of_run = content.detail.iter().flat_map(|detail| &detail.notices);
    notices.extend(of_run.filter(|notice| !context.snapshot.notices.contains(notice)));
    notices.dedup();

    let served = content.detail.as_ref().filter(|_| context.is_served());
    let as_written = served.map(|detail| address::archive(&detail.run.summary.id));
    context.fragment("notices", |id| {
        html! {
            section.notices id=(id) aria-label="Notices" {
                @if let Some(banner) = banner(context, content) { p.banner tabindex="-1" { (banner) } }
                @for notice in notices {
                    @let is_newer = notice.kind == NoticeKind::NewerArchive;
                    @let link = as_written.as_deref().filter(|_| is_newer);
                    (line(context, &notice.text, notice.is_warning(), link))
                }
                @if let Some(reason) = no_context {
                    (line(context, &format!("Live context is unavailable. {reason}"), false, None))
                }
            }
        }
    })
}

fn banner(context: &Context<'_>, content: &Content) -> Option<Markup> {
    let whole = &context.whole;
    let detail = content.detail.as_deref();
    let run = detail.map(|detail| &detail.run.summary);
    let is_history = |source: &&SourceInfo| source.liveness == Liveness::Archived;
    let source = match run {
        Some(run) if run.archived => whole.sources.iter().find(is_history),
        Some(run) => whole
            .machines()
            .find(|source| source.machine == run.machine),
        // The header has the state of each.
        None if whole.machines().count() > 1 => return None,
        None => None,
    };
    let mut source = source.unwrap_or(whole.source()).clone();
    source.as_of = detail.and_then(|detail| detail.as_of).or(source.as_of);
    if run.is_some_and(|run| run.stale) {
        let machine = text(source.machine.as_deref().unwrap_or_default());
        return Some(html! { (machine) " can’t be reached; showing what it last sent" });
    }
    let sentence = source.banner_with(|_| TIME_MARK.to_string())?;
    Some(match sentence.split_once(TIME_MARK).zip(source.as_of) {
        Some(((before, after), at)) => {
            html! { (before) time datetime=(time::stamp(at)) data-show="date" {} (after) }
        }
        None => html! { (sentence) },
    })
}

/// A notice's id follows from its words, so one that was dismissed stays so until they change.
fn line(context: &Context<'_>, words: &str, warns: bool, as_written: Option<&str>) -> Slot {
    context.fragment(("notice", words), |id| {
        html! {
            p.notice.warn[warns] id=(id) role=[warns.then_some("alert")] {
                span tabindex="-1" {
                    (text(words))
                    @if let Some(link) = as_written {
                        " " a href=(link) download { "Get the archive as it was written" }
                    }
                }
                (tool("dismiss", Icon::CROSS, "Dismiss", None))
            }
        }
    })
}
