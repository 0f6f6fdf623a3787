//! A finding as one sentence, which unfolds to its advice.

use orca_model::present::{Block, FindingView, Text, Tone, Value};

use super::{Context, blocks};
use crate::document::{Document, PassageKey, PassageWriter, Target};
use crate::text::{self, muted, spaces, span};
use crate::theme::{self, CODE};

/// A finding that is alone on its screen has room to start unfolded.
pub(super) fn add<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    view: FindingView<'a>,
    is_among_others: bool,
) {
    let finding = view.finding;
    let key = PassageKey::of(&finding.id);
    let starts_folded = is_among_others || !finding.needs_person;
    doc.add(&finding.id, move |out| {
        let is_folded = starts_folded != cx.tab_state.unfolded.contains(&key);
        let (glyph, style) = theme::blockage(finding.needs_person.then_some(finding.severity));
        let margin = vec![
            muted(theme::fold(is_folded)),
            spaces(1),
            span(glyph, style),
            spaces(1),
        ];
        out.after(margin, |out| {
            let age = finding.since.map(|since| Value::Age(since, view.now));
            let state = Text::dotted([Text::from(view.state()), age.into()]).to_string();
            let rest =
                Text::dotted([view.place.clone(), Text::words(text::unbroken(&state))]).dim();
            let words = view.summary.clone().then(Text::words("  ")).then(rest);
            let kind = vec![span(format!("{}: ", view.label), style.bold())];
            out.link(Target::Fold(key), |out| {
                out.wrap([kind, blocks::spans(cx, &words)].concat())
            });
            if !is_folded {
                explain(out, cx, &view);
                out.blank();
            }
        });
    });
}

fn explain(out: &mut PassageWriter, cx: Context<'_>, view: &FindingView<'_>) {
    if let Some(target) = view.link.as_ref().and_then(Target::of) {
        out.link(target, |out| out.text("→ go to it", CODE));
    }
    if let Some(end) = view.snooze_end() {
        let words = Text::words("Snoozed ")
            .then(end)
            .then(Text::words("; wake it"))
            .toned(Tone::Active);
        out.link(Target::snooze(view.finding), |out| {
            out.wrap(blocks::spans(cx, &words))
        });
    }
    for block in view.explanation() {
        match block {
            Block::Prose(quote) => out.quoted(muted("│ "), |out| out.markdown(quote)),
            block => blocks::write(out, cx, &block),
        }
    }
}
