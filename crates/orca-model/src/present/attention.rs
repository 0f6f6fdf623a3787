//! The sentence that sums up a list of needs, and the time that each is judged at.

use chrono::Utc;

use super::label::{Label, Tone};
use crate::data::{FindingKind, RunSummary, Snapshot};
use crate::text::count_as;
use crate::time::Timestamp;
use crate::views::Need;

/// How many of `needs` need a person, and how many of those are blocked. Give `run` if they are
/// all of one run's.
pub fn attention_verdict(needs: &[Need<'_>], run: Option<&RunSummary>) -> Label {
    let needy = needs.iter().filter(|need| need.needs_person()).count();
    let blocked = needs.iter().filter(|need| need.blocks()).count();
    let things = count_as(needy, "thing needs", "things need");
    let (text, tone) = match (blocked, needy - blocked) {
        (0, 0) if run.is_some_and(|run| run.stale) => (
            "This run's machine cannot be reached, so this may be out of date.".to_owned(),
            Tone::Warning,
        ),
        (0, 0) if run.is_some_and(|run| run.dormant) => (
            "This run is dormant, so it raises no alert.".to_owned(),
            Tone::Neutral,
        ),
        (0, 0) => ("Nothing needs you.".to_owned(), Tone::Good),
        (0, _) => (
            format!("{things} you, but nothing is blocked."),
            Tone::Warning,
        ),
        (_, 0) => (format!("{things} you."), Tone::Bad),
        (_, suspect) => (
            format!("{things} you: {blocked} blocked, {suspect} suspect."),
            Tone::Bad,
        ),
    };
    Label::new(text, tone)
}

/// The time that a need's age is judged from: its machine's, unless that is what cannot be reached.
pub fn need_now(snapshot: &Snapshot, need: &Need<'_>) -> Timestamp {
    match need.kind() {
        FindingKind::MachineUnreachable => Utc::now(),
        _ => snapshot.now_on(need.machine()),
    }
}
