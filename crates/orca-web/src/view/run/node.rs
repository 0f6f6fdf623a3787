//! One task in the graph. SVG does not wrap text, so titles are broken here, by estimated width.

use maud::{Markup, html};
use orca_model::{Need, Task, TaskStatus, excerpt};
use unicode_width::UnicodeWidthChar;

use super::RunScene;
use crate::address;
use crate::fragment::Slot;
use crate::layout::{NODE_HEIGHT, NODE_WIDTH, Point};
use crate::view::parts::{self, Look, text};
use crate::view::{findings, time};

const LEFT: i32 = 14;
const RIGHT: i32 = NODE_WIDTH - 10;
const TITLE_SIZE: f32 = 13.0;
const SMALL_SIZE: f32 = 11.0;
/// The baseline of the line under the title.
const FOOT: i32 = NODE_HEIGHT - 11;

pub(super) struct Node<'a> {
    pub(super) task: &'a Task,
    pub(super) corner: Point,
    pub(super) need: Option<&'a Need<'a>>,
    pub(super) critical: bool,
}

impl Node<'_> {
    pub(super) fn render(&self, page: &RunScene<'_>, fold: bool) -> Slot {
        let Self { task, corner, .. } = self;
        let (tone, icon) = task.status.look();
        let mut agents: Vec<_> = task
            .attempts
            .iter()
            .filter_map(|attempt| attempt.agent.as_deref())
            .collect();
        agents.dedup();
        let room = (RIGHT - LEFT) as f32;
        let beside_agent = room
            - task
                .agent
                .as_ref()
                .map_or(0.0, |name| width(name, SMALL_SIZE) + 10.0);
        let (first, second) = wrap(&text(&task.title), beside_agent, room);
        page.fragment(("node", fold, &task.id), |id| {
            html! {
                a.node.(tone).critical[self.critical] id=(id)
                    href=(address::select("task", &task.id))
                    data-agents=(agents.join(" "))
                        transform={ "translate(" (corner.x) " " (corner.y) ")" } {
                    title { (text(&task.title)) @if let Some(why) = &task.why { "\n" (text(why)) } }
                    rect.box width=(NODE_WIDTH) height=(NODE_HEIGHT) rx="8" {}
                    @if let Some(agent) = &task.agent {
                        g.(parts::colour(agent)) {
                            rect.stripe x="4" y="9" width="3" height=(NODE_HEIGHT - 18) rx="1.5" {}
                            text.agent x=(RIGHT) y="21" { (agent) }
                        }
                    }
                    text x=(LEFT) y="21" { (first) }
                    @if !second.is_empty() { text x=(LEFT) y="38" { (second) } }
                    path.glyph d=(icon.0)
                        transform={ "translate(" (LEFT - 1) " " (FOOT - 10) ")scale(.75)" } {}
                    text.word x=(LEFT + 14) y=(FOOT) {
                        (excerpt(task.status.label(), 12)) (marks(task))
                    }
                    (self.note(page, fold))
                    @if let Some(need) = self.need { (flag(need)) }
                }
            }
        })
    }

    /// When its agent was last seen, how long it took, or what is wrong with its dependencies.
    fn note(&self, page: &RunScene<'_>, fold: bool) -> Markup {
        let task = self.task;
        let seen = task
            .attempt()
            .and_then(|attempt| attempt.last_seen)
            .filter(|_| task.status == TaskStatus::Dispatched);
        let note = if let Some(seen) = seen {
            let age = page.fragment(("seen", fold, &task.id), |id| {
                html! { tspan id=(id) datetime=(time::stamp(seen.at)) data-show="age" {} }
            });
            html! { @if task.retries() + task.failures() == 0 { "last " } "seen " (age) " ago" }
        } else if let Some(span) = task.span(page.now).filter(|_| task.status.is_finished()) {
            html! { title { (time::ends(&span)) } (span.label()) }
        } else if task.in_cycle {
            html! { "in a cycle" }
        } else if !task.missing_deps.is_empty() {
            html! { "missing dependency" }
        } else {
            return html! {};
        };
        html! { text.note x=(RIGHT) y=(FOOT) { (note) } }
    }
}

fn marks(task: &Task) -> Markup {
    html! {
        @if task.retries() > 0 {
            tspan.retries dx="6" { title { "Retries" } "↻" (task.retries()) }
        }
        @if task.failures() > 0 {
            tspan.failures.bad dx="5" { title { "Failed attempts" } "×" (task.failures()) }
        }
    }
}

/// A finding's name, on the node's top edge.
fn flag(need: &Need<'_>) -> Markup {
    let label = need.kind().label();
    let length = width(label, SMALL_SIZE) as i32 + 14;
    html! {
        g.flag.(findings::tone(need)) {
            rect x=(LEFT - 4) y="-9" width=(length) height="16" rx="8" {}
            text x=(LEFT - 4 + length / 2) y="3" { (label) }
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
