//! Where the data comes from, and what a reader should know about it.

use orca_model::present::count;
use orca_model::{LiveStatus, Notice, Run};

use super::context::{Context, when_read};
use crate::document::Document;
use crate::text::span;
use crate::theme::{self, PLAIN};

pub(super) fn write<'a>(doc: &mut Document<'a>, cx: Context<'a>) {
    let snapshot = &cx.data.snapshot;
    doc.add("source", move |out| {
        let source = &snapshot.source;
        let banner = source.banner_with(|at| cx.clock.exact(at));
        out.field("state", banner.as_deref().or(Some(source.label())));
        out.field(
            "path",
            source.path.as_ref().map(|path| path.to_string_lossy()),
        );
        out.field(
            "schema",
            source.schema_version.map(|it| format!("version {it}")),
        );
        out.field("holds", Some(count(snapshot.runs.len(), "run")));
        let live = match snapshot.live.status {
            LiveStatus::Off => "off; --orca-enrichment asks Orca what agents are doing",
            LiveStatus::Pending => "asking Orca…",
            LiveStatus::Available => "from Orca's command line",
            _ => snapshot.live.reason.as_deref().unwrap_or("unavailable"),
        };
        out.field("live", Some(live));
    });
    notices(doc, &snapshot.notices);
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
