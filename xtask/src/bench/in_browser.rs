//! The 500-task run in Chromium. The page's own clock takes the times, not the driver.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{Setup, median};
use crate::drive::Browser;

const PROBE: &str = include_str!("probe.js");

pub(super) struct Figures {
    pub(super) usable: Duration,
    pub(super) agent_click: Duration,
    pub(super) asset_bytes: f64,
}

pub(super) fn measure(setup: &Setup) -> Result<Figures> {
    let browser = Browser::start()?;
    browser.resize(1440, 900, 1)?;
    browser.preload(PROBE)?;
    let number = |expression: &str| {
        let value = browser.evaluate(expression)?.as_f64();
        value.with_context(|| format!("{expression} is not a number"))
    };
    let duration = |expression: &str| Ok(Duration::from_secs_f64(number(expression)? / 1000.0));

    // A new server each time, so that the page is never one that it has already rendered.
    let open_page = || {
        let server = setup.serve()?;
        browser.open(&server.url(&setup.page()))?;
        anyhow::Ok(server)
    };
    let usable = median(|| open_page().and_then(|_server| duration("probe.usable")))?;
    let _server = open_page()?;
    Ok(Figures {
        usable,
        agent_click: median(|| duration("probe.clickNextAgent()"))?,
        asset_bytes: number("probe.assetBytes()")?,
    })
}
