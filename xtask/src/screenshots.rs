//! The manual's pictures, taken of the demo as it opens.

use std::fs;

use anyhow::{Context, Result};

use crate::drive::{Browser, ProgramArgs, Server};
use crate::workspace;

const DESKTOP: (u32, u32) = (1600, 940);
const PHONE: (u32, u32) = (390, 800);

/// Settles once the page has had time to connect and to finish its transitions.
const SETTLED: &str = "new Promise((resolve) => setTimeout(resolve, 600))";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    program: ProgramArgs,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let program = args.program.build()?;
    let directory = workspace::root().join("docs/images");
    fs::create_dir_all(&directory)?;
    let browser = Browser::start()?;
    let server = Server::start(&mut program.on_demo())?;

    let featured = server.json("/api/runs/latest")?;
    let run = format!(
        "/runs/{}",
        featured["run"]["id"].as_str().context("no run")?
    );
    let mut tasks = featured["tasks"].as_array().into_iter().flatten();
    let retried = tasks.find(|task| task["attempts"][1].is_object());
    let retried = retried.and_then(|task| task["id"].as_str());
    let retried = retried.context("no task of the demo has been retried")?;

    for (name, path, scheme, (width, height)) in [
        ("run-light", run.clone(), "light", DESKTOP),
        ("run-dark", run.clone(), "dark", DESKTOP),
        ("task", format!("{run}?task={retried}"), "light", DESKTOP),
        ("timeline", format!("{run}?view=timeline"), "light", DESKTOP),
        ("now", "/now".to_owned(), "dark", DESKTOP),
        ("now-phone", "/now".to_owned(), "light", PHONE),
    ] {
        browser.resize(width, height, 2)?;
        browser.prefer(scheme)?;
        browser.open(&server.url(&path))?;
        browser.evaluate(SETTLED)?;
        let file = directory.join(format!("{name}.png"));
        fs::write(&file, browser.screenshot()?)?;
        println!("{}", file.display());
    }
    Ok(())
}
