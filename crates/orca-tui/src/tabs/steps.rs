//! An agent's latest steps, from its transcript: what it said, and each tool with its input.

use orca_model::{AgentKey, AgentStep};

use super::context::{Context, when_read};
use crate::document::{BlockWriter, Document};
use crate::text::{self, label, muted, plain, spaces};

/// How many steps an overview shows.
const LATEST: usize = 5;

/// The cells for the name of a tool. A longer name pushes its input along.
const NAME_WIDTH: usize = 6;

/// Every step that was read, following new ones while the view is at the end.
pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>, agent: Option<AgentKey>) {
    let Some(steps) = when_read(doc, agent.and_then(|agent| cx.data.steps.get(&agent))) else {
        return;
    };
    if steps.is_empty() {
        return doc.note("Its transcript has no steps yet.");
    }
    doc.follow_end();
    for step in steps {
        doc.add((step.at, &step.tool, &step.text), move |out| {
            out.beside(lead(cx, step), Vec::new(), |out| {
                out.wrap(vec![plain(&step.text)])
            });
        });
    }
}

/// The last few steps, one line each. Nothing is written until they have been read.
pub(super) fn latest(out: &mut BlockWriter, cx: Context<'_>, agent: &AgentKey) {
    match cx.data.steps.get(agent) {
        Some(Ok(steps)) => {
            for step in &steps[steps.len().saturating_sub(LATEST)..] {
                out.line([lead(cx, step), vec![plain(&step.text)]].concat());
            }
        }
        Some(Err(error)) => out.note(&error.to_string()),
        None => {}
    }
}

fn lead(cx: Context<'_>, step: &AgentStep) -> text::Spans {
    let name = text::clip(vec![label(step)], 20);
    let padding = NAME_WIDTH.saturating_sub(text::width(&name)) + 1;
    let time = muted(format!("{}  ", cx.clock.time(step.at)));
    [vec![time], name, vec![spaces(padding)]].concat()
}
