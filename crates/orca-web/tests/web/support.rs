//! A server on a free port of this machine, and ways to read what it sends.

use std::io::{BufRead, BufReader, Lines};
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use orca_fixtures::testing::{PATIENCE, assert_has};
use orca_fixtures::{Fixture, Worker, scenarios};
use orca_model::{Options, Platform, Source};
use orca_web::{Config, Server, Stopper};
use regex::Regex;
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::{Agent, BodyReader};

pub(crate) fn options(orca: &Fixture) -> Options {
    Options::default().now(orca.now()).platform(Platform::Linux)
}

pub(crate) fn open(orca: &Fixture) -> Source {
    Source::open_with(orca.path(), options(orca)).unwrap()
}

/// Has a worker send "Number 0.", "Number 1." and so on, in one commit.
pub(crate) fn chatter(orca: &Fixture, worker: Worker, count: usize) {
    orca.batch(|| {
        for number in 0..count {
            orca.status(worker, "Note", &format!("Number {number}."));
        }
    });
}

/// The page of the run of payments, in the scenario `runs`.
pub(crate) fn payments(orca: &Fixture) -> String {
    format!("/runs/{}", orca.run_id("Ship the payments service"))
}

/// A run in which "Decide" waits for an answer to "Which way?".
pub(crate) fn gated(objective: &str) -> Fixture {
    let orca = scenarios::empty();
    orca.gated(orca.run(objective), "Decide", "Which way?");
    orca
}

/// A running server, which stops when it is dropped.
pub(crate) struct Viewer {
    pub(crate) address: SocketAddr,
    /// The URL that `orca-viz url` would print.
    pub(crate) printed: String,
    stopper: Stopper,
    thread: Option<JoinHandle<()>>,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Viewer {
    pub(crate) fn of(orca: &Fixture) -> Self {
        Self::over(open(orca))
    }

    pub(crate) fn over(source: Source) -> Self {
        Self::start(source, Config::default())
    }

    pub(crate) fn start(source: Source, config: Config) -> Self {
        Self::start_at(source, config, ([127, 0, 0, 1], 0).into())
    }

    pub(crate) fn start_at(source: Source, config: Config, address: SocketAddr) -> Self {
        let config = config
            .address(address)
            .poll_interval(Duration::from_millis(20));
        let server = Server::bind(source, config).unwrap();
        Self {
            address: server.address(),
            printed: server.url_with_token(),
            stopper: server.stopper(),
            thread: Some(thread::spawn(|| server.run().unwrap())),
        }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn get(&self, path: &str) -> Answer {
        self.request("GET", path, &[])
    }

    /// The status of a `GET` with these headers.
    pub(crate) fn status(&self, path: &str, headers: &[(&str, &str)]) -> u16 {
        self.request("GET", path, headers).status
    }

    /// The words of a page.
    pub(crate) fn text(&self, path: &str) -> String {
        self.get(path).text()
    }

    pub(crate) fn request(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Answer {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(self.url(path));
        let request = headers.iter().fold(request, |request, &(name, value)| {
            request.header(name, value)
        });
        let (head, mut body) = client()
            .run(request.body(()).unwrap())
            .unwrap()
            .into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        }
    }

    pub(crate) fn events(&self, path: &str) -> Events {
        let response = client().get(self.url(path)).call().unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events(BufReader::new(response.into_body().into_reader()).lines())
    }

    /// The stream that the page at `path` opens, when it has this version.
    pub(crate) fn updates(&self, path: &str, version: &str) -> Events {
        let page = query(&[("at", path), ("have", version)]);
        self.events(&format!("/live?{page}"))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.stopper.stop();
        let stopped = self.thread.take().map(JoinHandle::join);
        assert!(thread::panicking() || stopped.is_some_and(|outcome| outcome.is_ok()));
    }
}

pub(crate) fn client() -> Agent {
    let config = Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .max_redirects(0);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}

pub(crate) fn query(pairs: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(pairs).unwrap()
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn json(&self) -> Value {
        assert_eq!(self.header("content-type"), "application/json");
        serde_json::from_str(&self.body).unwrap()
    }

    /// What the page tells its script.
    pub(crate) fn start(&self) -> Value {
        let json = between(&self.body, r#"type="application/json">"#, "</script>");
        serde_json::from_str(json).unwrap()
    }

    pub(crate) fn version(&self) -> String {
        let state = &self.start()["state"];
        state["version"].as_str().unwrap().to_owned()
    }

    /// The page without its script and styles.
    pub(crate) fn markup(&self) -> &str {
        between(&self.body, "</noscript>", "<dialog")
    }

    pub(crate) fn text(&self) -> String {
        text_of(self.markup())
    }

    /// The words of the first element with this tag.
    pub(crate) fn text_in(&self, tag: &str) -> String {
        let element = between(self.markup(), &format!("<{tag}"), &format!("</{tag}>"));
        text_of(&format!("<{element}"))
    }

    /// Where the first link leads that comes after this markup.
    pub(crate) fn link_after(&self, start: &str) -> String {
        let (_, rest) = self.markup().split_once(start).unwrap();
        between(rest, r#"href=""#, "\"").replace("&amp;", "&")
    }
}

pub(crate) fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    assert_has(text, start);
    let (_, rest) = text.split_once(start).unwrap();
    rest.split_once(end).unwrap().0
}

/// A line for each block, without what only shows on hover or when a finding is opened. A time,
/// which the script would word, stands as `[how when]`.
fn text_of(html: &str) -> String {
    const BLOCK: &str = r#"(?x)
        <(a\ class="(node|bar|mark|member|row|group|line|hit|heading|related|entry)
        |article|br|details|div|dt|footer|h[1-5]|header|li|nav|p|pre|section|summary|tr)
        ([\ "][^>]*)?>"#;
    const TIME: &str = r#"<[a-z]+ [^>]*datetime="[^"T]*T([^"]*)Z" data-show="([a-z]+)">"#;
    static RULES: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
        [
            (
                r#"(?s)<title>[^<]*</title>|<div class="explanation">.*?</details>|<span>Show all \d.*?</button>"#,
                "",
            ),
            (TIME, "[$2 $1]"),
            (BLOCK, "\n"),
            ("<[^>]*>", " "),
            (" +", " "),
            ("[ \n]*\n[ \n]*", "\n"),
        ]
        .map(|(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
    });
    let text = RULES
        .iter()
        .fold(html.to_owned(), |text, (pattern, replacement)| {
            pattern.replace_all(&text, *replacement).into_owned()
        });
    text.trim()
        .replace("&quot;", "\"")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

/// A stream of server-sent events.
pub(crate) struct Events(Lines<BufReader<BodyReader<'static>>>);

impl Events {
    /// The data of the next event with this name.
    pub(crate) fn next(&mut self, name: &str) -> Value {
        let mut lines = self.0.by_ref().map(Result::unwrap);
        lines
            .find(|line| line.strip_prefix("event: ") == Some(name))
            .unwrap();
        serde_json::from_str(lines.next().unwrap().strip_prefix("data: ").unwrap()).unwrap()
    }

    /// The events with this name, up to and with the first that contains `text`.
    pub(crate) fn until(&mut self, name: &str, text: &str) -> Vec<Value> {
        let mut events = vec![self.next(name)];
        while !events.last().unwrap().to_string().contains(text) {
            events.push(self.next(name));
        }
        events
    }

    pub(crate) fn wait_for_end(self) {
        self.0.map_while(Result::ok).for_each(drop);
    }
}
