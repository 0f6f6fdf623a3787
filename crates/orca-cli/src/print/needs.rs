//! Findings, and whatever else needs a person.

use std::io;

use orca_model::present::{self, Label};
use orca_model::{Command, Finding, Need, Risk, Snapshot, Timestamp, excerpt, format_age};

use super::words;
use crate::output::{Line, Output, Tone};

/// Enough of a title to know it by, after a summary that says the rest.
const LONGEST_NAME: usize = 36;

/// What is wrong and where, without the evidence or the cure.
pub(crate) fn need_among_runs(
    need: &Need<'_>,
    snapshot: &Snapshot,
    out: &mut Output,
) -> io::Result<()> {
    let machine = snapshot.machine_label(need.machine());
    let places = machine.into_iter().chain(need.place());
    need_in_brief(need, places, present::need_now(snapshot, need), out)
}

/// As [`need_among_runs`], under its run's heading.
pub(crate) fn need_in_run(need: &Need<'_>, now: Timestamp, out: &mut Output) -> io::Result<()> {
    let task = need.task().map(|(_, title)| title);
    need_in_brief(
        need,
        task.filter(|title| !need.summary().contains(title)),
        now,
        out,
    )
}

fn need_in_brief<'a>(
    need: &Need<'_>,
    places: impl IntoIterator<Item = &'a str>,
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    let age = need.since().map(|since| format_age(now - since));
    let lead = Line::from("  ")
        .then(severity(need))
        .dim(format_args!(" {:>4}  ", age.unwrap_or_default()));
    let places = (places.into_iter()).map(|name| Line::new().dim(excerpt(name, LONGEST_NAME)));
    out.hanging(
        lead,
        Line::join(" · ", [need.summary().into()].into_iter().chain(places)),
    )
}

pub(crate) fn need_in_full(
    need: &Need<'_>,
    snapshot: &Snapshot,
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    out.gap()?;
    out.hanging(
        severity(need).plain("  "),
        Line::new().strong(need.summary()),
    )?;
    let finding = need.finding();
    if let Some(quote) = finding.and_then(|finding| finding.quote.as_deref()) {
        out.prose(4, quote)?;
    }
    for detail in finding.into_iter().flat_map(|finding| &finding.details) {
        out.wrapped(2, detail.as_str())?;
    }
    let uncounted = match need.needs_person() {
        true => String::new(),
        false if need.is_snoozed() => format!(" (snoozed {})", words::snooze_end(need)),
        false => " (raises no alert)".to_owned(),
    };
    let mut fields = vec![
        ("Finding", Line::from(need.id()).dim(uncounted)),
        ("Machine", snapshot.machine_label(need.machine()).into()),
        ("Project", need.project().into()),
        (
            "Run",
            need.run().map(|(id, label)| words::named(id, label)).into(),
        ),
        (
            "Task",
            need.task()
                .map(|(id, title)| words::named(id, title))
                .into(),
        ),
        ("Since", words::moment(need.since(), now)),
        ("Holds up", finding.map(held_up).into()),
    ];
    for (index, row) in finding
        .into_iter()
        .flat_map(|finding| &finding.evidence)
        .enumerate()
    {
        let source = Line::new().dim(format_args!("{} {}", row.table, row.id));
        let label = if index == 0 { "Evidence" } else { "" };
        fields.push((label, Line::join(" · ", [row.text.as_str().into(), source])));
    }
    out.fields(fields)?;
    (finding.into_iter().flat_map(|finding| &finding.commands)).try_for_each(|it| command(it, out))
}

/// Folds each snoozed need to its summary, its id and the end of its snooze.
pub(crate) fn snoozed(needs: &[Need<'_>], out: &mut Output) -> io::Result<()> {
    if !needs.is_empty() {
        out.heading("Snoozed")?;
    }
    needs.iter().try_for_each(|need| {
        let about = [words::snooze_end(need), need.id().to_owned()];
        let about = about.into_iter().map(|text| Line::new().dim(text));
        out.hanging(
            "  - ",
            Line::join(" · ", [need.summary().into()].into_iter().chain(about)),
        )
    })
}

/// The command has a line to itself, and is never wrapped, so that it can be copied whole.
pub(crate) fn command(command: &Command, out: &mut Output) -> io::Result<()> {
    let lead = Line::new().dim(format_args!(
        "  {:10}",
        format!("To {}", command.purpose.label())
    ));
    out.hanging(lead, command.note.as_str())?;
    if let Some(warning) = &command.warning {
        let (tone, label) = match command.risk {
            Risk::Destructive => (Tone::Bad, "Danger"),
            _ => (Tone::Warning, "Beware"),
        };
        out.hanging(
            Line::new().toned(tone, format_args!("  {label:10}")),
            warning.as_str(),
        )?;
    }
    out.line(Line::from("    ").toned(Tone::Active, &command.line))
}

fn severity(need: &Need<'_>) -> Line {
    let word = if need.is_snoozed() {
        "snoozed"
    } else {
        need.severity().label()
    };
    Line::new().toned(Label::from(need).tone.into(), word)
}

fn held_up(finding: &Finding) -> Line {
    let count = finding.waiting_count;
    (count > 0).then(|| present::count(count, "task")).into()
}
