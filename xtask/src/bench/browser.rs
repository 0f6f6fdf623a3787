//! The 500-task run in Chromium. The page's own clock takes the times, not the driver.

use std::time::Duration;

use anyhow::{Context, Result};

use super::database::{Orca, Size};
use super::{Bench, Figure, median};
use crate::drive::{Browser, Program};

const PROBE: &str = include_str!("probe.js");

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let orca = Orca::write(Size::Usual);
    let browser = Browser::start()?;
    browser.resize(1440, 900, 1)?;
    browser.preload(PROBE)?;
    let number = |expression: &str| {
        let value = browser.evaluate(expression)?.as_f64();
        value.with_context(|| format!("{expression} is not a number"))
    };
    let duration = |expression: &str| Ok(Duration::from_secs_f64(number(expression)? / 1000.0));

    // A new server each time, so that the page is never one that it has already rendered.
    let open_page = |program: &Program| {
        let server = orca.serve(program)?;
        browser.open(&server.url(&orca.page()))?;
        anyhow::Ok(server)
    };
    let usable = bench.medians("The page is usable", |program| {
        open_page(program).and_then(|_server| duration("probe.usable"))
    })?;
    let mut usable = usable.into_iter();
    bench.each(|program| {
        let _server = open_page(program)?;
        let click = median(|| duration("probe.clickNextAgent()"))?;
        let mut figures = Vec::from_iter(usable.next());
        figures.extend([
            Figure::time("A click on an agent to its paint", click),
            Figure::kilobytes("Script and styles", number("probe.assetBytes()")? as u64),
        ]);
        Ok(figures)
    })
}
