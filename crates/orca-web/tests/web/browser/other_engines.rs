//! A short visit in Firefox and in WebKit, to the live page and to an export.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use orca_fixtures::scenarios;
use orca_fixtures::testing::{eventually, free_port, lines, wait_until};
use serde_json::{Value, json};

use super::driver::{PRELUDE, Session, start, take_turn};
use super::offline::export;
use crate::support::Viewer;

#[derive(Clone, Copy)]
enum Step {
    Navigate,
    Execute,
}

/// `send` gives the browser a WebDriver command and returns its value.
fn visit(mut send: impl FnMut(Step, Value) -> Value) {
    let orca = scenarios::runs();
    let run = orca.run_id("Ship the payments service");
    let viewer = Viewer::of(&orca);
    let (_directory, file) = export(&orca, &run.as_str().into());
    for url in [file, viewer.url(&format!("/runs/{run}"))] {
        send(Step::Navigate, json!({ "url": url }));
        let mut wait_for = |condition: &str| {
            let script = format!(
                "{PRELUDE} const click = (s) => $(s).dispatchEvent(
                    new MouseEvent('click', {{ bubbles: true, cancelable: true, detail: 1 }}));
                return Boolean({condition});"
            );
            let command = json!({ "script": script, "args": [] });
            wait_until(condition, || send(Step::Execute, command.clone()) == true);
        };
        wait_for("$$('.node').some(painted) && painted($$('.turn').at(-1))");
        wait_for(
            "getComputedStyle($('.node.good')).color !== getComputedStyle($('.node.busy')).color",
        );
        wait_for("$('.turn time').textContent && (click('.node.busy'), true)");
        wait_for("painted($('.inspector h3')) && painted($('.node[data-ui-selected]'))");
        wait_for("$('.veil').getTotalLength() > 0 && (click('.tabs a:nth-child(2)'), true)");
        wait_for("$$('.bar > svg:first-of-type rect').some(painted) && (history.back(), true)");
        wait_for("$$('.node').some(painted)");
        if url.starts_with("http") {
            orca.run("Started meanwhile");
            wait_for("$('.rail').innerText.includes('Started meanwhile')");
        }
    }
}

/// Debian has no geckodriver, so this speaks Firefox's own protocol, Marionette.
#[test]
#[ignore = "needs Firefox"]
fn firefox_shows_the_live_page_and_an_export() {
    let _turn = take_turn();
    let profile = tempfile::tempdir().unwrap();
    // Without names or a proxy, it can reach only the test's own server.
    let preferences = r#"user_pref("marionette.port", 0);
        user_pref("network.dns.disabled", true);
        user_pref("network.proxy.type", 0);"#;
    fs::write(profile.path().join("user.js"), preferences).unwrap();
    let _firefox = start(
        Command::new("firefox-esr")
            .args([
                "--headless",
                "--marionette",
                "--window-size=1440,900",
                "--profile",
            ])
            .arg(profile.path())
            .env("HOME", profile.path())
            .stdout(Stdio::null()),
    );
    let announced = profile.path().join("MarionetteActivePort");
    let port: u16 = eventually(|| fs::read_to_string(&announced).ok()?.trim().parse().ok());
    let mut link = BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap());

    // Each message is its length, a colon and JSON. The first is a greeting.
    let receive = |link: &mut BufReader<TcpStream>| -> Value {
        let length = link.by_ref().split(b':').next().unwrap().unwrap();
        let length = String::from_utf8(length).unwrap().parse().unwrap();
        serde_json::from_reader(link.by_ref().take(length)).unwrap()
    };
    receive(&mut link);
    let mut send = |name: &str, parameters: Value| {
        let message = json!([0, 1, name, parameters]).to_string();
        write!(link.get_mut(), "{}:{message}", message.len()).unwrap();
        let mut answer = receive(&mut link);
        assert_eq!(answer[2], Value::Null, "{message}");
        answer[3]["value"].take()
    };
    send("WebDriver:NewSession", json!({}));
    visit(|step, parameters| match step {
        Step::Navigate => send("WebDriver:Navigate", parameters),
        Step::Execute => send("WebDriver:ExecuteScript", parameters),
    });
}

#[test]
#[ignore = "needs WebKitWebDriver and Xvfb"]
fn webkit_shows_the_live_page_and_an_export() {
    let _turn = take_turn();
    let arguments = ["-displayfd", "1", "-screen", "0", "1440x900x24"];
    let mut screen = start(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()));
    let display = lines(screen.0.stdout.take().unwrap()).next().unwrap();
    let port = free_port();
    let home = tempfile::tempdir().unwrap();
    let _driver = start(
        Command::new("WebKitWebDriver")
            .arg(format!("--port={port}"))
            .env_clear()
            .env("DISPLAY", format!(":{display}"))
            .env("HOME", home.path())
            .stdout(Stdio::null()),
    );
    eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());

    let session = Session::start(&port.to_string(), json!({}));
    session.send("window/rect", json!({ "width": 1440, "height": 900 }));
    visit(|step, body| match step {
        Step::Navigate => session.send("url", body),
        Step::Execute => session.send("execute/sync", body),
    });
}
