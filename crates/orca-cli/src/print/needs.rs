//! Findings, and whatever else needs a person.

use std::io;

use orca_model::present::{self, Label};
use orca_model::{Command, Finding, Need, Risk, Timestamp, excerpt, format_age};

use super::words;
use crate::output::{Line, Output, Tone};

/// Enough of a title to know it by, after a summary that says the rest.
const LONGEST_NAME: usize = 36;

/// What is wrong and where, without the evidence or the cure.
pub(crate) fn need_in_brief(
    need: &Need<'_>,
    name_run: bool,
    now: Timestamp,
    out: &mut Output,
) -> io::Result<()> {
    let age = need.since().map(|since| format_age(now - since));
    let lead = Line::from("  ")
        .then(severity(need))
        .dim(format_args!(" {:>4}  ", age.unwrap_or_default()));
    let places = if name_run {
        need.place()
    } else {
        let task = need.task().map(|(_, title)| title);
        Vec::from_iter(task.filter(|title| !need.summary().contains(title)))
    };
    let places = (places.into_iter()).map(|name| Line::new().dim(excerpt(name, LONGEST_NAME)));
    out.hanging(
        lead,
        Line::join(" · ", [need.summary().into()].into_iter().chain(places)),
    )
}

pub(crate) fn need_in_full(need: &Need<'_>, now: Timestamp, out: &mut Output) -> io::Result<()> {
    out.gap()?;
    out.hanging(
        severity(need).plain("  "),
        Line::new().strong(need.summary()),
    )?;
    let finding = need.finding();
    for detail in finding.into_iter().flat_map(|finding| &finding.details) {
        out.wrapped(2, detail.as_str())?;
    }
    let uncounted = if need.needs_person() {
        ""
    } else {
        " (raises no alert)"
    };
    let mut fields = vec![
        ("Rule", Line::from(need.kind().name()).dim(uncounted)),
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
    Line::new().toned(Label::from(need).tone.into(), need.severity().label())
}

fn held_up(finding: &Finding) -> Line {
    let count = finding.waiting_count;
    (count > 0).then(|| present::count(count, "task")).into()
}
