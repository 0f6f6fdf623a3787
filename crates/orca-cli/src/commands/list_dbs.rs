//! `orca-viz --list-dbs`.

use anyhow::Result;
use orca_model::json;
use orca_model::present::{Text, Tone};
use orca_model::setup::{Candidate, candidates};

use crate::args::GlobalArgs;
use crate::output::Output;
use crate::print;

pub(super) fn run(args: &GlobalArgs, out: &mut Output) -> Result<()> {
    let candidates = &candidates(&args.source.environment());
    if args.json {
        return out.json_without_source(json::field("candidates", candidates));
    }
    for candidate in candidates {
        let path = candidate.path.display().to_string();
        out.line(if candidate.chosen {
            Text::words("* ").toned(Tone::Good).then(Text::strong(path))
        } else {
            Text::words("  ").then(path)
        })?;
        out.wrapped(4, facts(candidate))?;
    }
    out.note(if candidates.iter().any(|candidate| candidate.chosen) {
        "The one marked * is read. Name another with --db PATH."
    } else {
        "None of these would be read. Name one with --db PATH, or try --demo."
    })
}

fn facts(candidate: &Candidate) -> Text {
    let origin = Text::quote(candidate.origin.label()).dim();
    if !candidate.exists {
        return Text::dotted([origin, Text::muted("not found")]);
    }
    let written = candidate.last_write.map(print::local_time_with_zone);
    let facts = Text::dotted([
        candidate
            .liveness
            .map(|state| format!("Orca {}", state.as_str())),
        candidate
            .schema_version
            .map(|version| format!("schema {version}")),
        written.map(|time| format!("last written {time}")),
    ]);
    let refused = candidate.refused.as_ref();
    let refused = Text::from(refused.map(|reason| format!("refused: {reason}")));
    Text::dotted([origin, facts, refused.toned(Tone::Warning)])
}
