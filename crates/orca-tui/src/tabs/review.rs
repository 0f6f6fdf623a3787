//! Whether work is really done: the agent's word beside what Git shows and what people checked.

use chrono::Utc;
use orca_model::ledger::{Entry, Place};
use orca_model::present::{RowId, dotted};
use orca_model::{Run, Task};

use super::context::Context;
use crate::clock::Clock;
use crate::document::{Document, PassageWriter, Target};
use crate::selection::Tab;
use crate::text::{marked_label, muted, plain, spaces, span};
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
        doc.add("problem", move |out| out.text(problem, BAD));
    }
    let whole_run = task.is_none();
    if whole_run {
        doc.add("summary", move |out| out.text(&review.summary(), PLAIN));
    }
    for place in review.places() {
        let shown = |entry: &&Entry| task.is_none_or(|task| task.id == entry.task_id);
        for (index, entry) in place.entries.iter().filter(shown).enumerate() {
            doc.add(&entry.task_id, move |out| {
                if index == 0 {
                    heading(out, place, whole_run);
                }
                write_entry(out, clock, entry, whole_run);
            });
        }
    }
}

fn heading(out: &mut PassageWriter, place: Place<'_>, whole_run: bool) {
    if whole_run {
        out.blank();
    }
    let branch = place.branch.map(|branch| format!("on {branch}"));
    let name = dotted([
        Some(place.host_label()),
        Some(place.worktree_label()),
        branch,
    ]);
    out.text(&name, STRONG);
}

fn write_entry(out: &mut PassageWriter, clock: Clock, entry: &Entry, whole_run: bool) {
    let state = marked_label(entry.label());
    let age = entry.last_observed_at.map(|at| clock.ago(at));
    let age = vec![spaces(2), muted(age.unwrap_or_default())];
    let own_review = Target::row(RowId::Task(entry.task_id.clone()), Tab::Review);
    out.link((whole_run && entry.in_orca).then_some(own_review), |out| {
        out.spread(vec![state, spaces(2), plain(&entry.title)], age);
    });
    if whole_run && entry.is_folded() {
        return;
    }
    out.indented(2, |out| {
        evidence(out, clock, entry);
        if !whole_run {
            history(out, clock, entry);
        }
    });
}

fn evidence(out: &mut PassageWriter, clock: Clock, entry: &Entry) {
    for fact in entry.facts() {
        let age = fact.at.map(|at| format!(" · {}", clock.ago(at)));
        let words = vec![
            span(fact.text, theme::style(fact.tone)),
            muted(age.unwrap_or_default()),
        ];
        out.labelled(&fact.label.to_lowercase(), |out| out.wrap(words));
    }
    out.labelled("missing", |out| {
        for sentence in &entry.missing {
            out.item(muted("•"), |out| out.text(sentence, WARNING));
        }
    });
    if let Some(line) = entry.next_command() {
        out.labelled("next", |out| out.command_line(&line));
    }
}

fn history(out: &mut PassageWriter, clock: Clock, entry: &Entry) {
    out.labelled("history", |out| {
        for event in &entry.events {
            let time = muted(format!("{}  ", clock.time(event.at)));
            out.wrap(vec![
                time,
                plain(format!("{} {}", event.actor, event.action)),
            ]);
        }
    });
}
