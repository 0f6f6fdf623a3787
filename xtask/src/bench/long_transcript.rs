//! One live agent with a transcript of 500 MB, which is to be read only once.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use orca_fixtures::agents::{Hook, HookFile, TranscriptHistory};
use orca_fixtures::{Era, Fixture};

use super::starting::time_to_print;
use super::{Bench, Figure, median};
use crate::drive::{Program, Server, time};
use crate::workspace::output;

const BYTES: usize = 500_000_000;

/// What the agent is running, which every screen must show.
const CALL: &str = "make the-last-step";

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let orca = Fixture::new(Era::Runs);
    orca.mark_running();
    let history = TranscriptHistory {
        files: 1,
        bytes: bench.scaled(BYTES) as u64,
    };
    let mut sessions = history.write(orca.dir(), Utc::now()).sessions;
    let agent = &mut sessions[0];
    agent.set_now(Utc::now());
    agent.prompt("Carry on");
    agent.call(CALL);
    HookFile::new(orca.dir()).report("tab:leaf", agent, Hook::InTool(CALL));

    let at_home = |program: &Program, args: &[&str]| {
        let mut command = program.on(orca.path());
        command.env("HOME", orca.dir()).args(args);
        command
    };
    let firsts = bench.medians("`status`, the first time", |program| {
        program.forget()?;
        time_to_print(&mut at_home(program, &["status"]), CALL)
    })?;
    let mut firsts = firsts.into_iter();
    bench.each(|program| {
        let command = |args: &[&str]| at_home(program, args);
        // The agent has worked on by the time that someone asks again.
        agent.output("ok", 2_000);
        agent.call(CALL);
        let size = fs::metadata(agent.path())?.len();
        let share = bytes_read(&command(&["status"]))? as f64 / size as f64;
        let again = median(|| time_to_print(&mut command(&["status"]), CALL))?;
        let mut figures = vec![Figure::megabytes("Size of the transcript", size)];
        figures.extend(firsts.next());
        figures.extend([
            Figure::percent("What the second reads, of that size", share).at_most(1.0),
            Figure::time("`status`, after that", again),
        ]);
        if program.has_sessions()? {
            let page = median(|| {
                // A new server each time, so that the page is never one that it has rendered.
                let server = Server::start(&mut command(&[]))?;
                time(|| {
                    let page = server.get(&format!("/sessions/{}", agent.session()))?;
                    ensure!(page.contains(CALL), "the page lacks the last step");
                    Ok(())
                })
            })?;
            figures.push(Figure::time("The agent's page", page).at_most(200.0));
        }
        Ok(figures)
    })
}

/// All that a command reads from any file. Linux adds it to its parent's count once it has ended.
fn bytes_read(command: &Command) -> Result<u64> {
    let variables = command
        .get_envs()
        .filter_map(|(name, value)| Some((name, value?)));
    let mut shell = Command::new("sh");
    shell.env_clear().envs(variables);
    shell.args(["-c", r#""$@" >/dev/null && cat /proc/$$/io && true"#, "sh"]);
    let counts = output(shell.arg(command.get_program()).args(command.get_args()))?;
    let read = counts.lines().find_map(|line| line.strip_prefix("rchar: "));
    Ok(read.context("Linux does not count reads here")?.parse()?)
}
