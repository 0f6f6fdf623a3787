//! Data far larger or deeper than real use. Every view of it must still come, soon and cheaply.

use std::time::Duration;

use anyhow::{Context, Result};
use orca_fixtures::{Era, Fixture, Mail, NewTask, Report, scenarios};

use super::Checks;
use crate::drive::{Program, Server, time};
use crate::workspace::output;

const PAGE_LIMIT: Duration = Duration::from_secs(2);
const COMMAND_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT_MB: u64 = 250;

const DEPTH: usize = 100_000;

type Case = (&'static str, fn() -> Fixture);

const CASES: [Case; 9] = [
    ("A 10 MB body", || {
        with_body(&"Ten million bytes of *log*.\n".repeat(357_143))
    }),
    ("Quotes 100,000 deep", || with_text(&"> ".repeat(DEPTH))),
    ("Lists 100,000 deep", || {
        with_text(&format!("{}x", "- ".repeat(DEPTH)))
    }),
    ("Links and emphasis 100,000 deep", || {
        with_text(&format!("{}x{}", "[*".repeat(DEPTH), "*](y)".repeat(DEPTH)))
    }),
    ("JSON 100,000 deep", || {
        with_json(&format!(
            "{}1{}",
            r#"{"a":"#.repeat(DEPTH),
            "}".repeat(DEPTH)
        ))
    }),
    ("A cycle of 1,000 parents", cycle_of_parents),
    ("2,000 tasks", || scenarios::many_tasks(2_000)),
    ("A chain of 10,000", || scenarios::chain(10_000)),
    ("A fan of 200", || scenarios::fan(200)),
];

const COMMANDS: [&str; 8] = [
    "show latest",
    "show latest --json",
    "log latest",
    "tasks",
    "search log",
    "export latest --out=-",
    "export latest --out=- --format=markdown",
    "export latest --out=- --format=html",
];

pub(super) fn run(program: &Program, checks: &mut Checks) -> Result<()> {
    for (name, make) in CASES {
        eprintln!("{name}");
        try_case(program, name, &make(), checks).context(name)?;
    }
    Ok(())
}

fn try_case(program: &Program, name: &str, orca: &Fixture, checks: &mut Checks) -> Result<()> {
    let task = orca.value("SELECT id FROM tasks");
    let inspector = format!("/runs/latest?task={}", task.as_str().context("no task")?);
    let server = Server::start(&mut program.on(orca.path()))?;
    let paths = [
        "/runs/latest",
        &inspector,
        "/runs/latest?view=timeline",
        "/now",
        "/api/runs/latest",
    ];
    let (took, path) = slowest(&paths, |path| server.get(path))?;
    checks.time(&format!("{name}: slowest page, `{path}`"), took, PAGE_LIMIT);
    let memory = server.peak_memory()?;
    checks.memory(
        &format!("{name}: server's peak memory"),
        memory,
        MEMORY_LIMIT_MB,
    );

    let (took, args) = slowest(&COMMANDS, |args| {
        output(program.on(orca.path()).args(args.split(' ')))
    })?;
    checks.time(
        &format!("{name}: slowest command, `{args}`"),
        took,
        COMMAND_LIMIT,
    );
    Ok(())
}

fn slowest<'a>(
    requests: &[&'a str],
    ask: impl Fn(&str) -> Result<String>,
) -> Result<(Duration, &'a str)> {
    let mut slowest = (Duration::ZERO, "");
    for &request in requests {
        slowest = slowest.max((time(|| ask(request))?, request));
    }
    Ok(slowest)
}

fn with_body(body: &str) -> Fixture {
    let orca = Fixture::new(Era::Runs);
    let worker = orca.worker(orca.run("Oversized"), "Paste the log");
    orca.status(worker, "The log", body);
    orca
}

/// The text as a spec, a question, an answer and a report.
fn with_text(text: &str) -> Fixture {
    let orca = Fixture::new(Era::Runs);
    let task = orca.task(orca.run("Oversized"), NewTask::titled("Nest").spec(text));
    let worker = orca.start(task);
    orca.reply(orca.ask(worker, text, &[]), text);
    orca.report(worker, Report::succeeded(text));
    orca
}

/// The JSON in every kind of column that a reader parses.
fn with_json(json: &str) -> Fixture {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run("Oversized");
    let worker = orca.worker(run, "Nest");
    orca.gated(run, "Choose", "Which?");
    orca.send(Mail::from_worker(worker, "escalation", "Deep").payload(json));
    for update in [
        "UPDATE tasks SET deps = ?1, result = ?1",
        "UPDATE decision_gates SET options = ?1",
        "UPDATE worker_dispatches SET start_options = ?1, residual_resources = ?1",
    ] {
        orca.sql_with(update, &[json]);
    }
    orca
}

fn cycle_of_parents() -> Fixture {
    let orca = scenarios::chain(1_000);
    orca.sql(
        "UPDATE tasks SET parent_id =
         (SELECT id FROM tasks next WHERE next.rowid = tasks.rowid % 1000 + 1)",
    );
    orca
}
