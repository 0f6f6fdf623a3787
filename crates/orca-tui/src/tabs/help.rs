//! The keys, and what the marks in the tree mean.

use orca_model::present::Relation;
use orca_model::{AgentState, Severity, TaskStatus};
use ratatui_core::style::Style;

use crate::document::{Document, PassageWriter};
use crate::keys::BINDINGS;
use crate::text::{self, span};
use crate::theme::{self, MUTED, PLAIN, RELATED, STRONG};

pub(crate) fn document(width: usize) -> Document<'static> {
    let mut doc = Document::new(width);
    doc.heading("Keys");
    for binding in BINDINGS {
        doc.add(binding.label, |out| {
            entry(out, (binding.label, STRONG), binding.help)
        });
    }
    doc.add("mouse", |out| {
        let effects = "the wheel scrolls; a click selects, folds or opens\n\
            hold Shift to select text in most terminals";
        entry(out, ("mouse", STRONG), effects);
    });
    doc.heading("Marks");
    doc.add("marks", marks);
    doc
}

fn marks(out: &mut PassageWriter) {
    let related = |relation| (theme::relation(relation), RELATED);
    for (mark, meaning) in [
        (theme::blockage(Some(Severity::Blocked)), "needs you"),
        (theme::blockage(None), "a finding that needs nobody yet"),
        (theme::agent(AgentState::Working), "working"),
        (
            theme::agent(AgentState::Waiting),
            "waiting for an answer, or blocked",
        ),
        (
            theme::agent(AgentState::Quiet),
            "quiet: not heard from, or stopped without a report",
        ),
        (
            theme::agent(AgentState::Unknown),
            "unknown: neither success nor failure",
        ),
        (theme::status(&TaskStatus::Ready), "ready to be dispatched"),
        (
            theme::status(&TaskStatus::Pending),
            "pending: waits on other tasks",
        ),
        (theme::status(&TaskStatus::Failed), "failed"),
        (
            theme::status(&TaskStatus::Completed),
            "done, by the agent's word",
        ),
        (("◆", MUTED), "on Now, a run's coordinator"),
        (("▓▓░░ 61k", MUTED), "how full an agent's context is"),
        (("↻", MUTED), "retried this many times"),
        (
            ("↖", MUTED),
            "where it comes from, if its place does not show that",
        ),
        (
            related(Relation::Upstream),
            "the selected task waits on this",
        ),
        (
            related(Relation::Downstream),
            "this waits on the selected task",
        ),
        (related(Relation::Parent), "its parent"),
        (related(Relation::Child), "its child"),
    ] {
        entry(out, mark, meaning);
    }
}

fn entry(out: &mut PassageWriter, (label, style): (&str, Style), meaning: &str) {
    let label = text::fit(vec![span(label, style)], 11);
    out.after(label, |out| out.text(meaning, PLAIN));
}
