//! The conversation: the coordinator on the left, agents indented, replies under what they answer.

use orca_model::present::{Side, TurnView, dotted, report_fields};
use orca_model::{RunDetail, Task, Turn, TurnKind};

use super::context::Context;
use crate::document::{Document, PassageKey, PassageWriter, Target};
use crate::markdown;
use crate::text::{self, Spans, label, marked_label, muted, plain, spaces, span};
use crate::theme::{ACTIVE, BAD, MUTED, STRONG};

/// How many lines of a turn show until it is unfolded.
const FOLDED_LINES: usize = 8;
/// A dispatch repeats the task's spec, so less of it shows.
const FOLDED_DISPATCH_LINES: usize = 2;
/// Enough text to fill those lines, in bytes.
const FOLDED_BYTES: usize = 4096;
/// How far the agents' side is indented.
const AGENT_INDENT: usize = 4;

#[derive(Clone, Copy)]
struct Conversation<'a> {
    cx: Context<'a>,
    detail: &'a RunDetail,
    /// Whether turns name their task, which they need not when all are about one.
    names_tasks: bool,
}

pub(super) fn write<'a>(
    doc: &mut Document<'a>,
    cx: Context<'a>,
    detail: &'a RunDetail,
    task: Option<&Task>,
) {
    let mut filter = cx.filter.for_conversation();
    if let Some(task) = task {
        filter = filter.task(task.id.clone());
    }
    let threads = filter.threads(detail);
    if threads.is_empty() {
        return doc.note(match (&cx.filter.agent, task) {
            (Some(agent), _) => format!("Nothing here was said by or to {}.", agent.name),
            (None, Some(_)) => "Nothing has been said about this task.".to_owned(),
            (None, None) => "Nothing has been said in this run.".to_owned(),
        });
    }

    doc.follow_end();
    let names_tasks = task.is_none();
    let conversation = Conversation {
        cx,
        detail,
        names_tasks,
    };
    for (number, thread) in threads.iter().enumerate() {
        let opening = thread.turn;
        let indent = match opening.side() {
            Side::Agent => AGENT_INDENT,
            Side::Coordinator => 0,
        };
        doc.add(&opening.id, move |out| {
            if number > 0 {
                out.blank();
            }
            out.indented(indent, |out| conversation.turn(out, opening, false));
        });
        for &reply in &thread.replies {
            doc.add(&reply.id, move |out| {
                let margin = vec![spaces(indent), muted("└─ ")];
                out.after(margin, |out| conversation.turn(out, reply, true));
            });
        }
    }
}

impl Conversation<'_> {
    fn turn(self, out: &mut PassageWriter, turn: &Turn, is_reply: bool) {
        let view = TurnView::new(self.detail, turn);
        let time = turn.at.map(|at| self.cx.clock.time(at)).unwrap_or_default();
        let (mut heading, time) = (heading(turn, &view), vec![spaces(2), muted(time)]);
        let task = view.task.filter(|_| self.names_tasks && !is_reply);
        heading.extend(task.map(|task| muted(format!(" · {}", task.title))));
        let target = task.map(|task| Target::task(&task.run_id, &task.id));
        out.link(target, |out| out.spread(heading, time));

        let style = match turn.side() {
            _ if view.rejection.is_some() => BAD,
            Side::Agent => ACTIVE,
            Side::Coordinator => MUTED,
        };
        out.quoted(span("│ ", style), |out| {
            self.body(out, turn, view);
            // The notes say what was inferred, so they are never hidden.
            if self.cx.tab_state.show_sources {
                out.note(&turn.caption());
            } else if !turn.notes.is_empty() {
                out.note(&turn.notes.join(" · "));
            }
        });
    }

    fn body(self, out: &mut PassageWriter, turn: &Turn, view: TurnView<'_>) {
        if let Some(heartbeats) = view.heartbeats {
            let last_at = turn.heartbeats.as_ref().and_then(|beats| beats.last_at);
            let last = last_at.map(|at| format!("last {}", self.cx.clock.ago(at)));
            return out.wrap(vec![plain(dotted([Some(heartbeats), last]))]);
        }
        if let Some(rejection) = view.rejection {
            out.wrap(vec![marked_label(rejection)]);
        }
        let outcome = view
            .outcome
            .map(|outcome| [marked_label(outcome), spaces(2)]);
        let subject = view
            .subject
            .map(|subject| span(text::head(&subject, FOLDED_BYTES), STRONG));
        let title: Spans = outcome.into_iter().flatten().chain(subject).collect();
        if !title.is_empty() {
            out.wrap(title);
        }
        self.prose(out, turn, view.text);
        if let Some(report) = &turn.report {
            super::blocks::fields(out, self.cx, &report_fields(report));
        }
        if let Some(question) = view.question {
            let options = question
                .options
                .iter()
                .map(|option| plain(format!("[{option}] ")));
            out.wrap(options.chain([label(question)]).collect());
        }
    }

    /// Long text is folded, and only the part that shows is laid out.
    fn prose(self, out: &mut PassageWriter, turn: &Turn, text: &str) {
        let limit = match turn.kind {
            TurnKind::Dispatch => FOLDED_DISPATCH_LINES,
            _ => FOLDED_LINES,
        };
        let mut lines = markdown::render(text::head(text, FOLDED_BYTES), out.width());
        if lines.len() <= limit + 1 && text.len() <= FOLDED_BYTES {
            return out.extend(lines);
        }
        let key = PassageKey::of(&turn.id);
        let folded = !self.cx.tab_state.unfolded.contains(&key);
        let label = if folded {
            lines.retain(|line| !line.is_empty());
            out.extend(lines.into_iter().take(limit));
            muted("▶ show all")
        } else {
            out.markdown(text);
            muted("▲ show less")
        };
        out.link(Target::Fold(key), |out| out.line(vec![label]));
    }
}

fn heading(turn: &Turn, view: &TurnView<'_>) -> Spans {
    let mut heading = vec![span(turn.from.to_string(), STRONG)];
    let recipients: Vec<_> = turn.recipients().iter().map(ToString::to_string).collect();
    if !recipients.is_empty() {
        heading.push(muted(format!(" → {}", recipients.join(", "))));
    }
    let labels = [&view.kind].into_iter().chain(&view.marks);
    heading.extend(labels.flat_map(|mark| [spaces(2), label(mark.clone())]));
    heading
}
