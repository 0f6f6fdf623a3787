//! The benchmark's table: each figure, its target and the verdict on the large history.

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
    target: Target,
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
    None,
    AtMost(f64),
    TimesScan(f64),
    TimesUsual(f64),
}

#[rustfmt::skip]
const ROWS: [Row; 17] = {
    use Target::*;
    use Unit::*;
    const fn row(label: &'static str, unit: Unit, figure: fn(&Figures) -> f64, target: Target) -> Row {
        Row { label, unit, figure, target }
    }
    [
        row("Size of the file", Megabytes, |it| mb(it.file_bytes), None),
        row("Scan", Milliseconds, |it| ms(it.scan), None),
        row("Start to the run list over HTTP", Milliseconds, |it| ms(it.starting.run_list), TimesScan(0.5)),
        row("Start to the 500-task run's page", Milliseconds, |it| ms(it.starting.page), TimesScan(1.0)),
        row("`attention --json`", Milliseconds, |it| ms(it.starting.attention), TimesScan(0.5)),
        row("`status`", Milliseconds, |it| ms(it.starting.status), TimesScan(0.5)),
        row("`search`", Milliseconds, |it| ms(it.starting.search), TimesScan(2.0)),
        row("Commit to the page's event, p95", Milliseconds, |it| ms(it.serving.commit_p95), AtMost(200.0)),
        row("The same, against usual", Milliseconds, |it| ms(it.serving.commit_p95), TimesUsual(1.5)),
        row("Sent to the page for a heartbeat", Kilobytes, |it| it.serving.heartbeat_bytes as f64 / 1e3, AtMost(4.0)),
        row("Peak memory, serving that page", Megabytes, |it| mb(it.serving.peak_memory), AtMost(80.0)),
        row("Its growth on opening every run", Megabytes, |it| mb(it.serving.memory_growth), AtMost(NO_GROWTH_MB)),
        row("CPU with the page open, idle", Percent, |it| it.serving.idle_cpu_percent, AtMost(0.5)),
        row("CPU at one commit a second", Percent, |it| it.serving.busy_cpu_percent, AtMost(5.0)),
        row("Chromium: the page is usable", Milliseconds, |it| ms(it.in_browser.usable), AtMost(1000.0)),
        row("Chromium: click an agent to paint", Milliseconds, |it| ms(it.in_browser.agent_click), AtMost(100.0)),
        row("Script and styles", Kilobytes, |it| it.in_browser.asset_bytes / 1e3, AtMost(100.0)),
    ]
};

pub(super) fn table(columns: &[(Size, Figures)]) -> String {
    let figures_of = |wanted| {
        let column = columns.iter().find(|(size, _)| *size == wanted);
        column.map(|(_, figures)| figures)
    };
    let mut header = vec![""];
    header.extend(columns.iter().map(|(size, _)| size.name()));
    header.extend(["Target on large", "Result"]);
    let rows = ROWS.iter().map(|row| {
        let mut cells = vec![row.label.to_owned()];
        cells.extend(columns.iter().map(|(_, figures)| row.cell(figures)));
        let verdict =
            figures_of(Size::Large).and_then(|it| row.verdict(it, figures_of(Size::Usual)));
        cells.extend([row.target(), verdict.unwrap_or_default()]);
        cells
    });
    table::markdown(&header, rows)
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
    fn cell(&self, figures: &Figures) -> String {
        let figure = (self.figure)(figures);
        let shown = self.unit.show(figure);
        match self.target {
            Target::TimesScan(_) => format!("{shown} ({:.2} ×)", figure / ms(figures.scan)),
            _ => shown,
        }
    }

    fn target(&self) -> String {
        match self.target {
            Target::None => String::new(),
            Target::AtMost(limit) => self.unit.show(limit),
            Target::TimesScan(times) => format!("{times} × scan"),
            Target::TimesUsual(times) => format!("{times} × usual"),
        }
    }

    fn verdict(&self, large: &Figures, usual: Option<&Figures>) -> Option<String> {
        let limit = match self.target {
            Target::None => return None,
            Target::AtMost(limit) => limit,
            Target::TimesScan(times) => times * ms(large.scan),
            Target::TimesUsual(times) => times * (self.figure)(usual?),
        };
        let excess = (self.figure)(large) - limit;
        Some(if excess > 0.0 {
            format!("**missed by {}**", self.unit.show(excess))
        } else {
            "met".to_owned()
        })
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
