//! One task in the graph. SVG does not wrap text, so titles are broken here, by estimated width.

use maud::{Markup, html};
use orca_model::present::{Label, Span, Tone};
use orca_model::{AgentName, Task, TaskId, TaskStatus, Timestamp, excerpt};
use unicode_width::UnicodeWidthChar;

use super::context::RunContext;
use crate::address;
use crate::fragment::Slot;
use crate::layout::{NODE_HEIGHT, NODE_WIDTH, Point};
use crate::view::parts::{self, text};
use crate::view::time;

const LEFT: i32 = 14;
const RIGHT: i32 = NODE_WIDTH - 10;
const TITLE_SIZE: f32 = 13.0;
const SMALL_SIZE: f32 = 11.0;
/// The baseline of the line under the title.
const FOOT: i32 = NODE_HEIGHT - 11;

/// All that a node shows, so that it is drawn again only when some of this changes.
#[derive(Hash)]
pub(super) struct Node<'a> {
    id: &'a TaskId,
    title: &'a str,
    status: &'a TaskStatus,
    why: Option<&'a str>,
    /// The agent of its latest attempt.
    agent: Option<&'a AgentName>,
    /// The agents of all its attempts.
    agents: Vec<&'a str>,
    retries: usize,
    failures: usize,
    note: Option<Note>,
    /// The name and tone of its most pressing finding.
    flag: Option<(&'static str, Tone)>,
    corner: Point,
    critical: bool,
}

/// What stands at the bottom right.
#[derive(Hash)]
enum Note {
    Seen(Timestamp),
    Took(Span),
    Words(&'static str),
}

impl Note {
    fn of(task: &Task, now: Timestamp) -> Option<Self> {
        let seen = task.attempt().and_then(|attempt| attempt.last_seen);
        if let Some(seen) = seen.filter(|_| task.status == TaskStatus::Dispatched) {
            Some(Self::Seen(seen.at))
        } else if let Some(span) = task.span(now).filter(|_| task.status.is_finished()) {
            Some(Self::Took(span))
        } else if task.in_cycle {
            Some(Self::Words("in a cycle"))
        } else {
            (!task.missing_deps.is_empty()).then_some(Self::Words("missing dependency"))
        }
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(
        page: &RunContext<'_>,
        task: &'a Task,
        corner: Point,
        critical: bool,
    ) -> Self {
        let mut agents: Vec<_> = task
            .attempts
            .iter()
            .filter_map(|attempt| attempt.agent.as_deref())
            .collect();
        agents.dedup();
        let finding = page.worst_findings.get(&task.id).copied();
        Self {
            id: &task.id,
            title: &task.title,
            status: &task.status,
            why: task.why.as_deref(),
            agent: task.agent.as_ref(),
            agents,
            retries: task.retries(),
            failures: task.failures(),
            note: Note::of(task, page.now),
            flag: finding.map(|(_, finding)| (finding.label(), Label::from(finding).tone)),
            corner,
            critical,
        }
    }

    pub(super) fn render(&self, page: &RunContext<'_>, fold: bool) -> Slot {
        page.fragments.add_or_reuse(("node", fold, self.id), self, |id| {
            let status = Label::from(self.status);
            let room = (RIGHT - LEFT) as f32;
            let agent_width = self.agent.map_or(0.0, |name| width(name, SMALL_SIZE) + 8.0);
            let (first, second) = wrap(&text(self.title), room - agent_width, room);
            html! {
                a.node.(parts::tone(status.tone)).critical[self.critical] id=(id)
                    href=(address::select("task", self.id)) data-agents=(self.agents.join(" "))
                    transform={ "translate(" (self.corner.x) " " (self.corner.y) ")" } {
                    title { (text(self.title)) @if let Some(why) = self.why { "\n" (text(why)) } }
                    rect.box width=(NODE_WIDTH) height=(NODE_HEIGHT) rx="8" {}
                    @if let Some(agent) = self.agent {
                        g.(parts::colour(agent)) {
                            rect.stripe x="4" y="9" width="3" height=(NODE_HEIGHT - 18) rx="1.5" {}
                            text.agent x=(RIGHT) y="21" { (agent) }
                        }
                    }
                    text x=(LEFT) y="21" { (first) }
                    @if !second.is_empty() { text x=(LEFT) y="38" { (second) } }
                    path.glyph d=(parts::glyph(status.tone).0)
                        transform={ "translate(" (LEFT - 1) " " (FOOT - 10) ")scale(.75)" } {}
                    text.word x=(LEFT + 14) y=(FOOT) { (excerpt(&status.text, 12)) (self.marks()) }
                    @if let Some(note) = &self.note {
                        text.note x=(RIGHT) y=(FOOT) { (self.note(note)) }
                    }
                    @if let Some((label, tone)) = self.flag { (flag(label, tone)) }
                }
            }
        })
    }

    fn note(&self, note: &Note) -> Markup {
        html! {
            @match note {
                Note::Seen(at) => {
                    // The marks leave no room for the word.
                    @if self.retries + self.failures == 0 { "seen " }
                    tspan datetime=(time::stamp(*at)) data-show="age" {} " ago"
                }
                Note::Took(span) => { title { (time::ends(span)) } (span.label()) }
                Note::Words(words) => (words),
            }
        }
    }

    fn marks(&self) -> Markup {
        html! {
            @if self.retries > 0 { tspan.retries dx="6" { title { "Retries" } "↻" (self.retries) } }
            @if self.failures > 0 {
                tspan.failures.bad dx="5" { title { "Failed attempts" } "×" (self.failures) }
            }
        }
    }
}

/// A finding's name, on the node's top edge. The browser fits the text to the width that was
/// estimated for it, so it stays inside its pill in any font.
fn flag(label: &str, tone: Tone) -> Markup {
    let length = width(label, SMALL_SIZE) as i32;
    html! {
        g.flag.(parts::tone(tone)) {
            rect x=(LEFT - 4) y="-9" width=(length + 14) height="16" rx="8" {}
            text x=(LEFT + 3) y="3" textLength=(length) lengthAdjust="spacingAndGlyphs" { (label) }
        }
    }
}

/// Roughly the width of a character in a system font, in ems. It errs on the wide side.
fn advance(character: char) -> f32 {
    match character {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' | '-' => 0.41,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' | '—' => 0.93,
        'a'..='z' => 0.59,
        _ => [0.0, 0.69, 1.1][character.width().unwrap_or(0).min(2)],
    }
}

fn width(text: &str, size: f32) -> f32 {
    text.chars().map(advance).sum::<f32>() * size
}

/// The longest start of `text` that fits.
fn fitting(text: &str, room: f32) -> &str {
    let mut used = 0.0;
    let overflows = |&(_, character): &(usize, char)| {
        used += advance(character) * TITLE_SIZE;
        used > room
    };
    text.char_indices()
        .find(overflows)
        .map_or(text, |(end, _)| &text[..end])
}

/// Breaks a title into two lines, at a space if there is one, and cuts the second short.
fn wrap(title: &str, first_room: f32, second_room: f32) -> (String, String) {
    let mut first = fitting(title, first_room);
    if first.len() < title.len() && !title[first.len()..].starts_with(' ') {
        first = first.rsplit_once(' ').map_or(first, |(words, _)| words);
    }
    let rest = title[first.len()..].trim_start();
    let second = if fitting(rest, second_room) == rest {
        rest.to_owned()
    } else {
        format!(
            "{}…",
            fitting(rest, second_room - width("…", TITLE_SIZE)).trim_end()
        )
    };
    (first.to_owned(), second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_break_at_spaces_and_end_in_an_ellipsis() {
        for (title, expected) in [
            ("Short", ("Short", "")),
            ("Parse the CSV header", ("Parse the CSV", "header")),
            (
                "Parse the CSV header and every row",
                ("Parse the CSV", "header and e…"),
            ),
            (
                "決済フローを再構築して検証する",
                ("決済フローを", "再構築して検…"),
            ),
        ] {
            let (first, second) = wrap(title, 100.0, 100.0);
            assert_eq!((first.as_str(), second.as_str()), expected);
        }
    }
}
