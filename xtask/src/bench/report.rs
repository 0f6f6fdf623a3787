//! The benchmark's table: each figure, its targets and whether they are met.

use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use super::{Figures, Size};
use crate::table;
use crate::workspace::git;

/// An allocator's noise, below which memory has not grown.
const NO_GROWTH_MB: f64 = 2.0;

struct Row {
    label: &'static str,
    unit: Unit,
    figure: fn(&Figures) -> f64,
    targets: &'static [(Size, Target)],
}

#[derive(Clone, Copy)]
enum Unit {
    Milliseconds,
    Kilobytes,
    Megabytes,
    Percent,
}

#[derive(Clone, Copy)]
enum Target {
    AtMost(f64),
    TimesScan(f64),
}

#[rustfmt::skip]
const ROWS: &[Row] = {
    use Size::*;
    use Target::*;
    use Unit::*;
    const fn row(label: &'static str, unit: Unit, figure: fn(&Figures) -> f64, targets: &'static [(Size, Target)]) -> Row {
        Row { label, unit, figure, targets }
    }
    &[
        row("Size of the file", Megabytes, |it| mb(it.file_bytes), &[]),
        row("Scan", Milliseconds, |it| ms(it.scan), &[]),
        row("Start to the run list over HTTP", Milliseconds, |it| ms(it.starting.run_list), &[(Large, TimesScan(0.3)), (Old, TimesScan(2.0))]),
        row("Start to the 500-task run's page", Milliseconds, |it| ms(it.starting.page), &[(Large, TimesScan(0.7))]),
        row("`attention --json`", Milliseconds, |it| ms(it.starting.attention), &[(Large, TimesScan(0.3))]),
        row("`status`", Milliseconds, |it| ms(it.starting.status), &[(Large, TimesScan(0.3))]),
        row("`search`", Milliseconds, |it| ms(it.starting.search), &[(Large, TimesScan(2.0))]),
        row("`agents`", Milliseconds, |it| ms(it.starting.agents), &[(Large, TimesScan(4.0))]),
        row("`ledger`", Milliseconds, |it| ms(it.starting.ledger), &[(Large, TimesScan(4.0))]),
        row("Another request while a search runs", Milliseconds, |it| ms(it.serving.beside_search), &[(Large, AtMost(30.0))]),
        row("Commit to the page's event, p95", Milliseconds, |it| ms(it.serving.commit_p95), &[(Busy, AtMost(130.0)), (Large, AtMost(130.0)), (Old, AtMost(130.0))]),
        row("CPU for one heartbeat commit", Milliseconds, |it| ms(it.serving.heartbeat_cpu), &[(Busy, TimesScan(0.1)), (Large, TimesScan(0.05)), (Old, TimesScan(0.1))]),
        row("Sent to the page for a heartbeat", Kilobytes, |it| it.serving.heartbeat_bytes as f64 / 1e3, &[(Large, AtMost(4.0))]),
        row("Peak memory, serving that page", Megabytes, |it| mb(it.serving.peak_memory), &[(Large, AtMost(80.0)), (Old, AtMost(120.0))]),
        row("Its growth on opening every run", Megabytes, |it| mb(it.serving.memory_growth), &[(Large, AtMost(NO_GROWTH_MB))]),
        row("CPU with the page open, idle", Percent, |it| it.serving.idle_cpu_percent, &[(Large, AtMost(0.5))]),
        row("Chromium: the page is usable", Milliseconds, |it| ms(it.in_browser.usable), &[(Large, AtMost(1000.0))]),
        row("Chromium: click an agent to paint", Milliseconds, |it| ms(it.in_browser.agent_click), &[(Large, AtMost(100.0))]),
        row("Script and styles", Kilobytes, |it| it.in_browser.asset_bytes / 1e3, &[(Large, AtMost(100.0))]),
    ]
};

pub(super) fn table(columns: &[(Size, Figures)]) -> String {
    // The busy history is small, so its figures are compared with the scan of the large one.
    let scan_for = |size| {
        let wanted = if size == Size::Busy {
            Size::Large
        } else {
            size
        };
        let column = columns.iter().find(|(size, _)| *size == wanted);
        column.map(|(_, figures)| ms(figures.scan))
    };
    let mut header = vec![""];
    header.extend(columns.iter().map(|(size, _)| size.name()));
    header.push("Target");
    let rows = ROWS.iter().map(|row| {
        let cells =
            (columns.iter()).map(|(size, figures)| row.cell(*size, figures, scan_for(*size)));
        let targets = row.targets.iter();
        let targets: Vec<_> = targets
            .map(|(size, target)| format!("{} {}", size.name(), target.show(row.unit)))
            .collect();
        ([row.label.to_owned()]
            .into_iter()
            .chain(cells)
            .chain([targets.join(", ")]))
        .collect()
    });
    table::markdown(&header, rows)
}

/// A line of a table with one column of figures: what was measured, the figure, the target, and
/// whether it was met.
pub(super) type Verdict = (&'static str, String, String, Option<bool>);

pub(super) fn print_verdicts(rows: Vec<Verdict>) -> Result<()> {
    let cells = rows.into_iter().map(|(name, figure, target, is_met)| {
        let verdict = is_met.map_or("", |is_met| if is_met { "met" } else { "**missed**" });
        vec![name.to_owned(), figure, target, verdict.to_owned()]
    });
    let table = table::markdown(&["", "Measured", "Target", ""], cells);
    println!("{table}\n{}", machine()?);
    Ok(())
}

/// What the figures were measured on.
pub(super) fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find(|it| it.starts_with("model name"));
    let model = model.and_then(|line| line.split(": ").nth(1));
    let load = fs::read_to_string("/proc/loadavg")?;
    Ok(format!(
        "Commit {}; {} cores of {}; load average {} over five minutes.",
        git(&["describe", "--always", "--dirty"])?,
        thread::available_parallelism()?,
        model.unwrap_or(std::env::consts::ARCH),
        load.split(' ').nth(1).unwrap_or("unknown"),
    ))
}

impl Row {
    /// A figure that misses its target is bold.
    fn cell(&self, size: Size, figures: &Figures, scan: Option<f64>) -> String {
        let figure = (self.figure)(figures);
        let shown = self.unit.show(figure);
        let target = self.targets.iter().find(|(of, _)| *of == size);
        let (shown, limit) = match (target.map(|(_, target)| *target), scan) {
            (Some(Target::TimesScan(times)), Some(scan)) => {
                (format!("{shown} ({:.2} ×)", figure / scan), times * scan)
            }
            (Some(Target::AtMost(limit)), _) => (shown, limit),
            _ => (shown, f64::INFINITY),
        };
        if figure > limit {
            format!("**{shown}**")
        } else {
            shown
        }
    }
}

impl Target {
    fn show(self, unit: Unit) -> String {
        match self {
            Self::AtMost(limit) => unit.show(limit),
            Self::TimesScan(times) => format!("{times} ×"),
        }
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Milliseconds => format!("{value:.0} ms"),
            Self::Kilobytes => format!("{value:.1} KB"),
            Self::Megabytes => format!("{value:.1} MB"),
            Self::Percent => format!("{value:.2}%"),
        }
    }
}

fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn mb(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
