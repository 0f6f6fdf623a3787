//! Where the data comes from, and what a reader should know about it.

use orca_model::present::count;
use orca_model::{LiveStatus, Liveness, Notice, Run, SourceInfo};

use super::context::{Context, when_read};
use crate::document::{Document, PassageWriter};
use crate::text::span;
use crate::theme::{self, PLAIN};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let snapshot = &cx.data.snapshot;
    for source in &snapshot.sources {
        doc.add((&source.machine, &source.path), move |out| {
            write_source(out, cx, source);
            if snapshot.sources.len() > 1 {
                out.blank();
            }
        });
    }
    doc.add("totals", move |out| {
        out.field("holds", Some(count(snapshot.runs.len(), "run")));
        let live = match snapshot.live.status {
            LiveStatus::Off => "not asked; --orca-enrichment adds what only it knows",
            LiveStatus::Pending => "asking Orca…",
            LiveStatus::Available => "answering",
            _ => snapshot.live.reason.as_deref().unwrap_or("unavailable"),
        };
        out.field("Orca's CLI", Some(live));
    });
    notices(doc, &snapshot.notices);
}

fn write_source(out: &mut PassageWriter, cx: Context<'_>, source: &SourceInfo) {
    let is_machine = source.liveness != Liveness::Archived;
    let machine = cx.data.snapshot.machine_label(source.machine.as_deref());
    out.field("machine", machine.filter(|_| is_machine));
    let banner = source
        .banner_with(|at| cx.clock.exact(at))
        .filter(|_| source.reachable);
    out.field("state", banner.as_deref().or(Some(source.label())));
    if let Some(outage) = &source.outage {
        let (time, age) = (cx.clock.exact(outage.since), cx.clock.ago(outage.since));
        out.field("since", Some(format!("{time} ({age})")));
        out.field("reason", Some(&outage.reason));
        out.field("next", Some(&outage.next_step));
        out.labelled("", |out| out.command_line(&outage.check));
    }
    let (path, schema) = (source.path.as_ref(), source.schema_version);
    out.field("path", path.map(|path| path.to_string_lossy()));
    out.field("schema", schema.map(|version| format!("version {version}")));
}

pub(super) fn notices<'a>(doc: &mut Document<'a>, notices: &'a [Notice]) {
    if !notices.is_empty() {
        doc.heading("Notices");
    }
    for notice in notices {
        let (glyph, style) = theme::notice(notice.is_warning());
        doc.add(&notice.text, move |out| {
            out.item(span(glyph, style), |out| out.text(&notice.text, PLAIN));
        });
    }
}

/// The file that a run is replayed from, so that what is not understood can still be read.
pub(super) fn archive<'a>(doc: &mut Document<'a>, cx: Context<'a>, run: &Run) {
    if let Some(archive) = when_read(doc, cx.data.archive.get(&run.summary.id)) {
        doc.add("archive", move |out| out.text(archive.as_json(), PLAIN));
    }
}
