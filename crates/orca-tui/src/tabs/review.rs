//! Whether work is really done: the agent's word beside what Git shows and what people checked.

use chrono::Utc;
use orca_model::ledger::{Entry, Place};
use orca_model::{RowId, Run, Task};

use super::{Context, Tab};
use crate::clock::Clock;
use crate::document::{Document, Page, Target};
use crate::text::{dotted, muted, plain, spaces, span};
use crate::theme::{self, BAD, PLAIN, STRONG, WARNING};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, run: &Run, task: Option<&Task>) {
    let review = cx.data.review.as_ref();
    let Some(review) = review.filter(|review| review.run_id == run.summary.id) else {
        return doc.note("Reading worktrees…");
    };
    // The ledger goes by the clock, whatever time the database is judged at.
    let clock = Clock {
        now: Utc::now(),
        ..cx.clock
    };
    if let Some(problem) = &review.problem {
        doc.add("problem", move |page| page.text(problem, BAD));
    }
    let whole_run = task.is_none();
    if whole_run {
        doc.add("summary", move |page| page.text(&review.summary(), PLAIN));
    }
    for place in review.places() {
        let shown = |entry: &&Entry| task.is_none_or(|task| task.id == entry.task_id);
        for (index, entry) in place.entries.iter().filter(shown).enumerate() {
            doc.add(&entry.task_id, move |page| {
                if index == 0 {
                    heading(page, place, whole_run);
                }
                write_entry(page, clock, entry, whole_run);
            });
        }
    }
}

fn heading(page: &mut Page, place: Place<'_>, whole_run: bool) {
    if whole_run {
        page.blank();
    }
    let branch = place.branch.map(|branch| format!("on {branch}"));
    let name = dotted([
        Some(place.host_label()),
        Some(place.worktree_label()),
        branch,
    ]);
    page.text(&name, STRONG);
}

fn write_entry(page: &mut Page, clock: Clock, entry: &Entry, whole_run: bool) {
    let (glyph, style) = theme::tone(entry.state.tone());
    let state = span(format!("{glyph} {}  ", entry.state.label()), style);
    let age = entry.last_observed_at.map(|at| clock.ago(at));
    let title = |page: &mut Page| {
        let age = vec![spaces(2), muted(age.unwrap_or_default())];
        page.spread(vec![state, plain(&entry.title)], age);
    };
    if whole_run && entry.in_orca {
        page.link(
            Target::row(RowId::Task(entry.task_id.clone()), Tab::Review),
            title,
        );
    } else {
        title(page);
    }
    if whole_run && entry.is_folded() {
        return;
    }
    page.indented(2, |page| {
        evidence(page, clock, entry);
        if !whole_run {
            history(page, clock, entry);
        }
    });
}

fn evidence(page: &mut Page, clock: Clock, entry: &Entry) {
    for fact in entry.facts() {
        let age = fact.at.map(|at| format!(" · {}", clock.ago(at)));
        let words = vec![
            span(fact.text, theme::tone(fact.tone).1),
            muted(age.unwrap_or_default()),
        ];
        page.labelled(&fact.label.to_lowercase(), |page| page.wrap(words));
    }
    page.labelled("missing", |page| {
        for sentence in &entry.missing {
            page.item(muted("•"), |page| page.text(sentence, WARNING));
        }
    });
    if let Some(line) = entry.next_command() {
        page.labelled("next", |page| page.command_line(&line));
    }
}

fn history(page: &mut Page, clock: Clock, entry: &Entry) {
    page.labelled("history", |page| {
        for event in &entry.events {
            let time = muted(format!("{}  ", clock.time(event.at)));
            page.wrap(vec![
                time,
                plain(format!("{} {}", event.actor, event.action)),
            ]);
        }
    });
}
