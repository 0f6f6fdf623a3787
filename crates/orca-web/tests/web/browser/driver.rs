//! The WebDriver protocol, and Chromium driven through it.

use std::process::{Command, Stdio};
use std::thread;

use orca_fixtures::Fixture;
use orca_fixtures::testing::{KillOnDrop, lines, wait_until};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::support::{Viewer, client};

/// Several browsers at once would starve a small machine.
pub(super) fn take_turn() -> MutexGuard<'static, ()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    ONE_AT_A_TIME.lock()
}

/// Scripts can use `$` for the first match of a selector, and `$$` for them all.
/// `painted` tells whether the middle of an element or a range is on screen with nothing over it,
/// and `shows` whether a painted match of a selector has some words.
pub(super) const PRELUDE: &str = "
    const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
    const painted = (target) => {
        const { x, y, width, height } = target?.getBoundingClientRect() ?? {};
        const top = width && document.elementFromPoint(x + width / 2, y + height / 2);
        return Boolean(top) && (target.commonAncestorContainer?.parentElement ?? target).contains(top);
    };
    const shows = (selector, words) =>
        $$(selector).some((match) => painted(match) && match.textContent.includes(words));";

/// Starts a program that ends with the test.
pub(super) fn start(command: &mut Command) -> KillOnDrop {
    let child = command.stderr(Stdio::null()).spawn();
    KillOnDrop(child.unwrap_or_else(|error| panic!("{command:?} is needed: {error}")))
}

/// A WebDriver session, by its URL. Dropping it closes the browser.
pub(super) struct Session(String);

impl Session {
    pub(super) fn start(port: &str, capabilities: Value) -> Self {
        let driver = format!("http://127.0.0.1:{port}/session");
        let session = post(&driver, json!({ "capabilities": capabilities }));
        Self(format!(
            "{driver}/{}",
            session["sessionId"].as_str().unwrap()
        ))
    }

    #[track_caller]
    pub(super) fn send(&self, command: &str, body: Value) -> Value {
        post(&format!("{}/{command}", self.0), body)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = client().delete(&self.0).call();
    }
}

#[track_caller]
fn post(url: &str, body: Value) -> Value {
    let mut response = client().post(url).send(body.to_string()).unwrap();
    let mut answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
    assert_eq!(response.status(), 200, "{body}: {answer}");
    answer["value"].take()
}

pub(super) struct Browser {
    session: Session,
    _driver: KillOnDrop,
    _turn: MutexGuard<'static, ()>,
}

/// Serves a fixture, and opens one of its pages.
pub(super) fn visit(orca: &Fixture, path: &str) -> (Viewer, Browser) {
    let viewer = Viewer::of(orca);
    let browser = Browser::open(&viewer.url(path));
    (viewer, browser)
}

impl Browser {
    pub(super) fn open(url: &str) -> Self {
        let turn = take_turn();
        let mut command = Command::new("chromedriver");
        let mut driver = start(command.arg("--port=0").stdout(Stdio::piped()));
        let mut printed = lines(driver.0.stdout.take().unwrap());
        let port = printed
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        thread::spawn(|| printed.count());
        let arguments = [
            "--headless",
            // The sandbox cannot start as root or in most containers.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--window-size=1440,900",
            "--no-proxy-server",
            // Whatever a page tries, it can reach only the test's own server.
            "--host-resolver-rules=MAP viewer.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let capabilities = json!({
            "goog:chromeOptions": { "args": arguments },
            "goog:loggingPrefs": { "browser": "SEVERE", "performance": "ALL" },
        });
        let browser = Self {
            session: Session::start(&port.unwrap(), json!({ "alwaysMatch": capabilities })),
            _driver: driver,
            _turn: turn,
        };
        browser.go("about:blank");
        browser.requests();
        browser.go(url);
        browser
    }

    /// A browser with a screen of this size, on no page yet.
    pub(super) fn sized(width: u32, height: u32) -> Self {
        let browser = Self::open("about:blank");
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        browser.devtools("Emulation.setDeviceMetricsOverride", metrics);
        browser
    }

    /// Runs a script before those of every later page.
    pub(super) fn prepare(&self, source: &str) {
        self.devtools(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": source }),
        );
    }

    pub(super) fn go(&self, url: &str) {
        self.session.send("url", json!({ "url": url }));
        // Chromium drops the keys that come before a page's first frame.
        self.value(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
    }

    pub(super) fn back(&self) {
        self.session.send("back", json!({}));
    }

    pub(super) fn reload(&self) {
        self.session.send("refresh", json!({}));
    }

    /// The colours in a screenshot at these points, which are an expression for `[[x, y], …]`.
    pub(super) fn colours_at(&self, points: &str) -> Vec<Value> {
        let png = self.devtools("Page.captureScreenshot", json!({}))["data"].take();
        let colours = self.value(&format!(
            "(async (image) => {{
                image.src = 'data:image/png;base64,' + {png};
                await image.decode();
                const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
                pen.drawImage(image, 0, 0);
                return ({points}).map(([x, y]) => pen.getImageData(x, y, 1, 1).data.join());
            }})(new Image())"
        ));
        colours.as_array().unwrap().clone()
    }

    /// Opens a tab in front of the others or in a window of its own, and goes on in that.
    pub(super) fn new_tab(&self, url: &str, own_window: bool) {
        let kind = if own_window { "window" } else { "tab" };
        let tab = self.session.send("window/new", json!({ "type": kind }));
        self.session
            .send("window", json!({ "handle": tab["handle"] }));
        self.go(url);
    }

    /// Clicks as a person does, so the element must be visible and not covered.
    #[track_caller]
    pub(super) fn click(&self, selector: &str) {
        let search = json!({ "using": "css selector", "value": selector });
        let found = self.session.send("element", search);
        let id = found["element-6066-11e4-a52e-4f735466cecf"]
            .as_str()
            .unwrap();
        self.session.send(&format!("element/{id}/click"), json!({}));
    }

    /// Clicks whatever is at a point, which is an expression for `[x, y]`.
    pub(super) fn click_at(&self, point: &str) {
        let point = self.value(point);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({
                "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1,
            });
            self.devtools("Input.dispatchMouseEvent", event);
        }
    }

    pub(super) fn drag(&self, selector: &str, x: i32, y: i32) {
        // Moving to an element would scroll it first.
        let middle = self.value(&format!(
            "((box) => [box.x + box.width / 2, box.y + box.height / 2].map(Math.round))
            ($({selector:?}).getBoundingClientRect())"
        ));
        let step = json!({ "type": "pointerMove", "origin": "pointer", "x": x / 2, "y": y / 2 });
        let actions = json!([
            { "type": "pointerMove", "x": middle[0], "y": middle[1] },
            { "type": "pointerDown", "button": 0 },
            step,
            step,
            { "type": "pointerUp", "button": 0 },
        ]);
        self.perform("pointer", actions);
    }

    pub(super) fn press(&self, keys: &str) {
        let strokes = |key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        self.perform("key", keys.chars().flat_map(strokes).collect());
    }

    fn perform(&self, device: &str, actions: Value) {
        let source = json!({ "type": device, "id": device, "actions": actions });
        self.session.send("actions", json!({ "actions": [source] }));
    }

    pub(super) fn value(&self, expression: &str) -> Value {
        let script = format!("{PRELUDE} return ({expression});");
        self.session
            .send("execute/sync", json!({ "script": script, "args": [] }))
    }

    fn holds(&self, condition: &str) -> bool {
        self.value(&format!("Boolean({condition})")) == true
    }

    #[track_caller]
    pub(super) fn check(&self, condition: &str) {
        assert!(self.holds(condition), "{condition}");
    }

    #[track_caller]
    pub(super) fn wait_for(&self, condition: &str) {
        wait_until(condition, || self.holds(condition));
    }

    pub(super) fn wait_for_text(&self, selector: &str, text: &str) {
        self.wait_for(&format!("$({selector:?})?.textContent.includes({text:?})"));
    }

    /// Sends a command of the DevTools protocol.
    pub(super) fn devtools(&self, command: &str, parameters: Value) -> Value {
        let call = json!({ "cmd": command, "params": parameters });
        self.session.send("goog/cdp/execute", call)
    }

    /// The URLs that were requested since the last call. A `data:` URL goes nowhere.
    pub(super) fn requests(&self) -> Vec<String> {
        let url_in = |line: &String| {
            let event = &serde_json::from_str::<Value>(line).unwrap()["message"];
            let url = &event["params"]["request"]["url"];
            (event["method"] == "Network.requestWillBeSent")
                .then(|| url.as_str().unwrap().to_owned())
        };
        let log = self.log("performance");
        let urls = log.iter().filter_map(url_in);
        urls.filter(|url| !url.starts_with("data:")).collect()
    }

    /// The errors in the console since the last call, which include all that the policy refused.
    pub(super) fn errors(&self) -> Vec<String> {
        self.log("browser")
    }

    fn log(&self, kind: &str) -> Vec<String> {
        let entries = self.session.send("se/log", json!({ "type": kind }));
        let text = |entry: &Value| entry["message"].as_str().unwrap().to_owned();
        entries.as_array().unwrap().iter().map(text).collect()
    }
}

impl Drop for Browser {
    /// Every test also checks that no script failed.
    fn drop(&mut self) {
        let errors = self.errors();
        if thread::panicking() {
            let url = self.value("location.href");
            eprintln!("at {url}, with {errors:?} in the console");
        } else {
            assert_eq!(errors, [""; 0]);
        }
    }
}
