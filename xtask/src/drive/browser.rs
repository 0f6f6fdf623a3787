//! Headless Chromium, through chromedriver.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use orca_fixtures::testing::KillOnDrop;
use serde_json::{Value, json};

use super::{client, start};
use crate::workspace::output;

/// Keep it from calling home, which would also disturb the timings.
const FLAGS: [&str; 8] = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

pub(crate) struct Browser {
    /// The URL of the WebDriver session.
    session: String,
    client: ureq::Agent,
    _driver: KillOnDrop,
}

impl Browser {
    pub(crate) fn start() -> Result<Self> {
        let (driver, port) = start(Command::new("chromedriver").arg("--port=0"), |line| {
            let (_, port) = line.split_once("started successfully on port ")?;
            port.trim_end_matches('.').parse::<u16>().ok()
        })?;
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            client: client().http_status_as_error(false).build().into(),
            _driver: driver,
        };
        let mut flags = FLAGS.to_vec();
        // Chromium refuses to run as root with its sandbox.
        if cfg!(unix) && output(Command::new("id").arg("-u"))? == "0" {
            flags.push("--no-sandbox");
        }
        let wanted = json!({"goog:chromeOptions": {"args": flags}});
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}))?;
        let id = session["sessionId"].as_str().context("no session id")?;
        browser.session += &format!("/{id}");
        Ok(browser)
    }

    /// Sets the size of the page in CSS pixels, and the device pixels in each.
    pub(crate) fn resize(&self, width: u32, height: u32, scale: u32) -> Result<()> {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": scale, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", metrics)
    }

    /// Makes the system seem to prefer `light` or `dark`.
    pub(crate) fn prefer(&self, scheme: &str) -> Result<()> {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}))
    }

    /// Runs `script` in every later page, before the page's own.
    pub(crate) fn preload(&self, script: &str) -> Result<()> {
        let script = json!({"source": script});
        self.devtools("Page.addScriptToEvaluateOnNewDocument", script)
    }

    /// Returns once the page has loaded.
    pub(crate) fn open(&self, url: &str) -> Result<()> {
        self.post("/url", json!({"url": url})).map(drop)
    }

    /// The value of a JavaScript expression, awaited if it is a promise.
    pub(crate) fn evaluate(&self, expression: &str) -> Result<Value> {
        let script = format!("return {expression}");
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// The page as a PNG.
    pub(crate) fn screenshot(&self) -> Result<Vec<u8>> {
        let capture = json!({"cmd": "Page.captureScreenshot", "params": {}});
        let image = self.post("/goog/cdp/execute", capture)?;
        Ok(BASE64_STANDARD.decode(image["data"].as_str().context("no image")?)?)
    }

    fn devtools(&self, method: &str, parameters: Value) -> Result<()> {
        let call = json!({"cmd": method, "params": parameters});
        self.post("/goog/cdp/execute", call).map(drop)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value> {
        let request = self.client.post(format!("{}{path}", self.session));
        let mut response = request.send(body.to_string())?;
        let mut answer: Value = serde_json::from_reader(response.body_mut().as_reader())?;
        let value = answer["value"].take();
        ensure!(
            response.status().is_success(),
            "Chromium: {}",
            value["message"]
        );
        Ok(value)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium would outlive its driver.
        let _ = self.client.delete(&self.session).call();
    }
}
