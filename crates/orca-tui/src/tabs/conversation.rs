//! The conversation: the coordinator on the left, agents indented, replies under what they answer.

use orca_model::{Heartbeats, RunDetail, Side, Task, Turn, TurnKind};

use super::{Context, findings, phrases};
use crate::document::{Document, Key, Page, Target};
use crate::markdown;
use crate::text::{self, Spans, count, dotted, muted, plain, spaces, span};
use crate::theme::{self, ACTIVE, BAD, MUTED, STRONG, WARNING};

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
    let mut filter = cx.narrowing.of_conversation();
    if let Some(task) = task {
        filter = filter.task(task.id.clone());
    }
    let threads = filter.threads(detail);
    if threads.is_empty() {
        return doc.note(match (&cx.narrowing.agent, task) {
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
        let indent = if opening.side() == Side::Agent {
            AGENT_INDENT
        } else {
            0
        };
        doc.add(&opening.id, move |page| {
            if number > 0 {
                page.blank();
            }
            page.indented(indent, |page| conversation.turn(page, opening, false));
        });
        for &reply in &thread.replies {
            doc.add(&reply.id, move |page| {
                let margin = vec![spaces(indent), muted("└─ ")];
                page.beside(margin, Vec::new(), |page| {
                    conversation.turn(page, reply, true)
                });
            });
        }
    }
}

impl Conversation<'_> {
    fn turn(self, page: &mut Page, turn: &Turn, is_reply: bool) {
        let time = turn.at.map(|at| self.cx.clock.time(at)).unwrap_or_default();
        let mut heading = self.heading(turn);
        let task = turn
            .task_id
            .as_ref()
            .and_then(|id| self.detail.run.task(id));
        let time = vec![spaces(2), muted(time)];
        match task.filter(|_| self.names_tasks && !is_reply) {
            Some(task) => {
                heading.push(muted(format!(" · {}", task.title)));
                page.link(Target::task(&task.id), |page| page.spread(heading, time));
            }
            None => page.spread(heading, time),
        }

        let style = match turn.side() {
            _ if turn.rejection.is_some() => BAD,
            Side::Agent => ACTIVE,
            Side::Coordinator => MUTED,
        };
        let margin = vec![span("│ ", style)];
        page.beside(margin.clone(), margin, |page| {
            self.body(page, turn);
            page.note(&turn.caption());
        });
    }

    fn heading(self, turn: &Turn) -> Spans {
        let mut heading = vec![span(turn.from.to_string(), STRONG)];
        let recipients: Vec<_> = turn.to.iter().map(ToString::to_string).collect();
        if !recipients.is_empty() {
            heading.push(muted(format!(" → {}", recipients.join(", "))));
        }
        heading.extend([spaces(2), span(turn.label(), theme::turn(turn.kind))]);
        if let Some(priority) = &turn.priority {
            heading.push(span(format!(" ({priority})"), WARNING));
        }
        heading.extend(turn.unread.then(|| span("  unread", WARNING)));
        heading
    }

    fn body(self, page: &mut Page, turn: &Turn) {
        if let Some(heartbeats) = &turn.heartbeats {
            return page.wrap(vec![plain(self.heartbeats(heartbeats))]);
        }
        if let Some(rejection) = &turn.rejection {
            let refusal = format!(
                "✗ Orca refused this ({}): {}",
                rejection.code, rejection.reason
            );
            page.text(&refusal, BAD);
        }
        let report = turn.report.as_ref();
        let mut title = Vec::new();
        if let Some(outcome) = report.and_then(|report| report.outcome.as_ref()) {
            let (glyph, style) = theme::outcome(outcome);
            title.push(match turn.rejection {
                Some(_) => muted(format!("claims {outcome}  ")),
                None => span(format!("{glyph} {outcome}  "), style),
            });
        }
        let subject = turn.subject.as_ref();
        title.extend(subject.map(|it| span(text::head(it, FOLDED_BYTES), STRONG)));
        if !title.is_empty() {
            page.wrap(title);
        }
        self.prose(
            page,
            turn,
            report.map_or(&turn.text, |report| &report.summary),
        );
        if let Some(report) = report {
            phrases::report_fields(page, report);
        }
        let asks = matches!(turn.kind, TurnKind::Question | TurnKind::Gate);
        let question = turn.question_id.as_ref().filter(|_| asks);
        if let Some(question) = question.and_then(|id| self.detail.question(id)) {
            let options: String = question
                .options
                .iter()
                .map(|it| format!("[{it}] "))
                .collect();
            page.wrap(vec![plain(options), findings::question_state(question)]);
        }
    }

    /// Long text is folded, and only the part that shows is laid out.
    fn prose(self, page: &mut Page, turn: &Turn, text: &str) {
        let limit = match turn.kind {
            TurnKind::Dispatch => FOLDED_DISPATCH_LINES,
            _ => FOLDED_LINES,
        };
        let mut lines = markdown::render(text::head(text, FOLDED_BYTES), page.width());
        if lines.len() <= limit + 1 && text.len() <= FOLDED_BYTES {
            return page.extend(lines);
        }
        let key = Key::of(&turn.id);
        let folded = !self.cx.choices.unfolded.contains(&key);
        let label = if folded {
            lines.retain(|line| !line.is_empty());
            page.extend(lines.into_iter().take(limit));
            "show all"
        } else {
            page.markdown(text);
            "show less"
        };
        let label = muted(format!("{} {label}", if folded { "▶" } else { "▲" }));
        page.link(Target::Fold(key), |page| page.line(vec![label]));
    }

    fn heartbeats(self, heartbeats: &Heartbeats) -> String {
        dotted([
            Some(count(heartbeats.count, "heartbeat")),
            (heartbeats.rejected > 0).then(|| format!("{} refused", heartbeats.rejected)),
            (heartbeats.last_at).map(|at| format!("last {}", self.cx.clock.ago(at))),
            heartbeats.phase.clone(),
        ])
    }
}
