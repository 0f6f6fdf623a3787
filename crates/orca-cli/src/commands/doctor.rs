//! `orca-viz doctor`.

use anyhow::Result;
use orca_model::present::{Text, Tone};
use orca_model::setup::DiagnosticState;

use crate::args::GlobalArgs;
use crate::context::Context;
use crate::output::Output;
use crate::sources::Awaits;

/// Say what is read, where it was looked for, and what was found
///
/// It prints nothing that an agent wrote, so it can be pasted into a bug report.
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(global: &GlobalArgs, out: &mut Output) -> Result<()> {
    let mut context = Context::open(global, Awaits::Anything)?;
    context.read_live_context();
    let (version, checks) = (env!("CARGO_PKG_VERSION"), context.source.doctor());
    if context.json {
        let body = serde_json::json!({ "version": version, "checks": checks });
        return context.print_json(body, out);
    }
    out.line(format!("orca-viz {version} on {}", std::env::consts::OS))?;
    for check in &checks {
        let (word, tone) = match check.state {
            DiagnosticState::Found => ("found", Tone::Good),
            DiagnosticState::Absent => ("absent", Tone::Muted),
            _ => ("problem", Tone::Bad),
        };
        let machine = Text::machine(&context.snapshot, check.machine.as_deref());
        let subject = Text::dotted([Text::strong(&check.subject), machine]);
        out.gap()?;
        out.line(Text::words(format!("{word:9}")).toned(tone).then(subject))?;
        if let Some(place) = &check.place {
            out.line(Text::muted(format!("{:9}{place}", "")))?;
        }
        out.wrapped(9, check.found.as_str())?;
        if check.state != DiagnosticState::Found {
            let lost = format!("Lost without it: {}", check.lost_without);
            out.wrapped(9, Text::muted(lost))?;
        }
    }
    Ok(())
}
