//! Every attempt at a task, with the output that Orca saved.

use orca_model::SavedOutput;
use orca_model::present::TaskScreen;

use super::blocks;
use super::context::{Context, when_read};
use crate::document::{Document, PassageWriter, Target};
use crate::text::{TEXT_LIMIT, muted};
use crate::theme::{self, PLAIN, WARNING};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, screen: TaskScreen<'a>) {
    let task = screen.task;
    if task.attempts.is_empty() {
        doc.note("No agent has been given this task.");
    }
    // The latest comes first, as it is the one that is usually wanted.
    for attempt in task.attempts.iter().rev() {
        let opened = cx.tab_state.output.as_ref() == Some(&attempt.id);
        doc.add(&attempt.id, move |out| {
            blocks::write_all(out, cx, &screen.attempt(attempt))
        });
        if attempt.has_saved_output {
            doc.add((&attempt.id, "link"), move |out| {
                let label = format!("{} saved output", theme::fold(!opened));
                let target = Target::Output(attempt.id.clone());
                out.indented(2, |out| out.link(target, |out| out.text(&label, PLAIN)));
            });
        }
        if opened && let Some(output) = when_read(doc, cx.data.output.get(&attempt.id)) {
            doc.add((&attempt.id, "output"), move |out| {
                out.quoted(muted("  │ "), |out| saved(out, output.as_ref()));
            });
        }
        if attempt.number > 1 {
            doc.add((&attempt.id, "end"), PassageWriter::blank);
        }
    }
}

fn saved(out: &mut PassageWriter, output: Option<&SavedOutput>) {
    let Some(output) = output else {
        return out.note("Orca no longer has it.");
    };
    for warning in &output.warnings {
        out.text(warning, WARNING);
    }
    if output.truncated {
        out.text("Orca kept only part of it.", WARNING);
    }
    // Of output that is too long to lay out, the end says most about how the work ended.
    let text = output.text.trim_end();
    let start = text.ceil_char_boundary(text.len().saturating_sub(TEXT_LIMIT));
    if start > 0 {
        let note = format!("… the first {} KB are left out", start.div_ceil(1024));
        out.text(&note, WARNING);
    }
    out.text(&text[start..], PLAIN);
}
