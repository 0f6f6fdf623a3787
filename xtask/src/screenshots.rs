//! The manual's pictures, taken of the demo as it opens.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::drive::{Browser, Program, ProgramArgs, Server, Terminal};
use crate::workspace;

const DESKTOP: (u32, u32) = (1520, 900);
const TALL: (u32, u32) = (1520, 990);
const PHONE: (u32, u32) = (390, 800);

/// Long enough for a screen to fill in, and for the agents' tokens to be counted.
const SETTLE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramArgs,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let program = args.program.build()?;
    let browser = Browser::start()?;
    of_pages(&program, &browser)?;
    of_terminal(&program, &browser)
}

fn of_pages(program: &Program, browser: &Browser) -> Result<()> {
    for (name, path, scheme, size) in [
        ("run-light", "/", "light", DESKTOP),
        ("run-dark", "/", "dark", DESKTOP),
        ("task", "/?task=RETRIED", "light", DESKTOP),
        ("timeline", "/?view=timeline", "light", DESKTOP),
        ("now", "/now", "light", TALL),
        ("now-dark", "/now", "dark", TALL),
        ("now-phone", "/now", "light", PHONE),
    ] {
        // A demo of its own, so that every picture shows the same moment.
        let server = Server::start(&mut program.on_demo())?;
        let path = path.replace("RETRIED", &retried_task(&server)?);
        browser.prefer(scheme)?;
        save(browser, &server.url(&path), size, name)?;
    }
    Ok(())
}

fn retried_task(server: &Server) -> Result<String> {
    let run = server.json("/api/runs/latest")?;
    let mut tasks = run["tasks"].as_array().into_iter().flatten();
    let retried = tasks.find(|task| task["attempts"][1].is_object());
    let id = retried.and_then(|task| task["id"].as_str());
    Ok(id.context("no task of the demo was retried")?.to_owned())
}

fn of_terminal(program: &Program, browser: &Browser) -> Result<()> {
    let terminal = Terminal::start(program.on_demo().arg("top"), 120, 38)?;
    terminal.wait_for("Rebuild the checkout")?;
    thread::sleep(SETTLE);
    let page = tempfile::NamedTempFile::with_suffix(".html")?;
    fs::write(&page, terminal.html()?)?;
    let url = format!("file://{}", page.path().display());
    save(browser, &url, terminal.pixels(), "top")
}

fn save(browser: &Browser, url: &str, (width, height): (u32, u32), name: &str) -> Result<()> {
    browser.resize(width, height, 2)?;
    browser.open(url)?;
    thread::sleep(SETTLE);
    let directory = workspace::root().join("docs/images");
    let file = directory.join(format!("{name}.png"));
    fs::create_dir_all(&directory)?;
    fs::write(&file, browser.screenshot()?)?;
    println!("{}", file.display());
    Ok(())
}
