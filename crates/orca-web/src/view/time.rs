//! Times and durations. The script fills in every element that has `data-show`.

use std::hash::Hash;

use chrono::SecondsFormat;
use maud::{Markup, html};
use orca_model::{Liveness, Span, Timestamp};

use super::context::Context;
use crate::fragment::Slot;

pub(super) fn stamp(at: Timestamp) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// `12s`, `5m`.
pub(super) fn age(at: Timestamp) -> Markup {
    html! { time datetime=(stamp(at)) data-show="age" {} }
}

/// Local time, with the day unless that is today.
pub(super) fn clock(at: Timestamp) -> Markup {
    html! { time datetime=(stamp(at)) data-show="clock" {} }
}

/// An age that every heartbeat renews, so that it is sent without what surrounds it.
pub(super) fn renewed_age(context: &Context<'_>, name: impl Hash, at: Timestamp) -> Slot {
    context.fragment(
        ("age", name),
        |id| html! { time id=(id) datetime=(stamp(at)) data-show="age" {} },
    )
}

/// The age of a run in the list of runs. In a directory of archives it follows the clock, although
/// the open run's own ages are judged from its export.
pub(super) fn run_age(context: &Context<'_>, name: impl Hash, at: Timestamp) -> Slot {
    let source = &context.snapshot.source;
    if source.liveness != Liveness::Archived || source.as_of.is_some() {
        return renewed_age(context, name, at);
    }
    context.fragment(
        ("age", name),
        |id| html! { time id=(id) datetime=(stamp(at)) data-show="age-by-clock" {} },
    )
}

/// A duration, which says on hover between which two times it lies.
pub(super) fn span(span: &Span) -> Markup {
    html! {
        span.span title=(ends(span)) {
            @if span.open {
                time datetime=(stamp(span.from.at)) data-show="elapsed" {} " so far"
            } @else {
                (span.label())
            }
        }
    }
}

/// The columns that a duration spans, and their values.
pub(super) fn ends(span: &Span) -> String {
    let to = if span.open {
        "now".to_owned()
    } else {
        stamp(span.to.at)
    };
    format!("{}\n{} → {to}", span.caption(), stamp(span.from.at))
}
