//! Inputs whose cost could grow with their square. Each is tried at a large size and at ten times
//! that, where it may cost ten times as much and little more.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use orca_fixtures::{Era, Fixture, Mail, NewTask, Start, scenarios};

use super::Checks;
use crate::drive::{Program, Server};
use crate::workspace::output;

const SCALE: usize = 10;

/// Times vary, and a larger input fits the caches less well. A square would give 100.
const MAX_TIME_GROWTH: u32 = 25;
const MAX_OUTPUT_GROWTH: usize = 12;

/// A shorter time is mostly that of starting a process, and too noisy to compare with.
const SHORTEST_TIME: Duration = Duration::from_millis(20);

const HTML_EXPORT: Request = Request::Command("export latest --out=- --format=html");

struct Case {
    name: &'static str,
    size: usize,
    make: fn(usize) -> Fixture,
    request: Request,
    /// What the output must hold, so that an empty answer does not pass as a cheap one.
    expected: &'static str,
}

enum Request {
    Command(&'static str),
    /// A page shows a window of its data, so its size may hardly grow at all.
    Page(&'static str),
}

const CASES: [Case; 8] = [
    Case {
        name: "Bytes of mis-decoded quotation marks",
        size: 100_000,
        make: mis_decoded_quotes,
        request: Request::Command("log latest"),
        expected: "The end",
    },
    Case {
        name: "Bytes of clipped tokens and unfinished escapes",
        size: 100_000,
        make: unfinished_sequences,
        request: Request::Command("log latest"),
        expected: "The end",
    },
    Case {
        name: "Bytes of the beginnings of credentials",
        size: 100_000,
        make: unfinished_credentials,
        request: Request::Command("log latest"),
        expected: "The end",
    },
    Case {
        name: "Attempts at one task",
        size: 2_000,
        make: attempts,
        request: HTML_EXPORT,
        expected: "attempt 2000 of",
    },
    Case {
        name: "Questions from one agent",
        size: 2_000,
        make: questions,
        request: HTML_EXPORT,
        expected: "Question 1999?",
    },
    Case {
        name: "Messages on one thread",
        size: 5_000,
        // The number of tasks stays, because a page has the whole graph.
        make: |count| one_thread(count, 50),
        request: Request::Page("/runs/latest"),
        expected: "Show earlier",
    },
    Case {
        name: "Messages on one thread",
        size: 5_000,
        make: |count| one_thread(count, count / 100),
        request: HTML_EXPORT,
        expected: "Update 4999",
    },
    Case {
        name: "Failed tasks, and as many that wait on them all",
        size: 300,
        make: failures_and_waiting_tasks,
        request: Request::Command("attention --json"),
        expected: "\"waiting\"",
    },
];

pub(super) fn run(program: &Program, checks: &mut Checks) -> Result<()> {
    for case in &CASES {
        eprintln!("{}", case.name);
        let (time, bytes) = measure(program, case, case.size).context(case.name)?;
        let size = case.size * SCALE;
        let (scaled_time, scaled_bytes) = measure(program, case, size).context(case.name)?;
        eprintln!("  {time:.2?} and {bytes} bytes, then {scaled_time:.2?} and {scaled_bytes}");
        let (request, max_bytes) = match case.request {
            Request::Command(args) => (args, bytes * MAX_OUTPUT_GROWTH),
            Request::Page(path) => (path, bytes * 2),
        };
        let what = format!("{}, {size}: `{request}`", case.name);
        checks.time(
            &what,
            scaled_time,
            time.max(SHORTEST_TIME) * MAX_TIME_GROWTH,
        );
        checks.size(&format!("{what}, its output"), scaled_bytes, max_bytes);
    }
    Ok(())
}

/// How long the answer takes at this size, and how many bytes it has.
fn measure(program: &Program, case: &Case, size: usize) -> Result<(Duration, usize)> {
    let orca = (case.make)(size);
    let mut command = program.on(orca.path());
    let started = Instant::now();
    let answer = match case.request {
        Request::Command(args) => output(command.args(args.split(' ')))?,
        Request::Page(path) => Server::start(&mut command)?.get(path)?,
    };
    let time = started.elapsed();
    ensure!(
        answer.contains(case.expected),
        "no {:?} at size {size}",
        case.expected
    );
    Ok((time, answer.len()))
}

/// `”` read as Latin-1 ends in U+009D, which opens a terminal's control string.
fn mis_decoded_quotes(bytes: usize) -> Fixture {
    repeated_in_a_body("â\u{80}\u{9d}", bytes)
}

fn unfinished_sequences(bytes: usize) -> Fixture {
    repeated_in_a_body("dcap_A1 \x1b]0 \u{9b}1\u{90}", bytes)
}

fn unfinished_credentials(bytes: usize) -> Fixture {
    repeated_in_a_body(
        "token=sk-eyJ://a:password:\"-----BEGIN PRIVATE KEY-----",
        bytes,
    )
}

fn repeated_in_a_body(text: &str, bytes: usize) -> Fixture {
    scenarios::build(Era::Newest, |orca| {
        let worker = orca.worker(orca.run("Growth"), "Paste the log");
        let body = format!("{}\nThe end", text.repeat(bytes / text.len()));
        orca.status(worker, "The log", &body);
    })
}

/// Each attempt has an agent of its own.
fn attempts(count: usize) -> Fixture {
    scenarios::build(Era::Newest, |orca| {
        let task = orca.task(orca.run("Growth"), "Try again");
        let mut worker = orca.start(task);
        for _ in 1..count {
            orca.pass_seconds(1);
            orca.fail(worker);
            worker = orca.start_with(task, Start::default().retry_of(worker));
        }
    })
}

fn questions(count: usize) -> Fixture {
    scenarios::build(Era::Newest, |orca| {
        let worker = orca.worker(orca.run("Growth"), "Ask a lot");
        for number in 0..count {
            orca.pass_seconds(1);
            orca.reply(orca.ask(worker, &format!("Question {number}?"), &[]), "Yes");
        }
    })
}

/// Each failure is a finding, and every waiting task waits on each of them.
fn failures_and_waiting_tasks(count: usize) -> Fixture {
    scenarios::build(Era::Newest, |orca| {
        let run = orca.run("Growth");
        let failed: Vec<_> = (0..count).map(|_| orca.task(run, "Fail")).collect();
        let gather = orca.task(run, NewTask::titled("Gather").after(&failed));
        for _ in 0..count {
            orca.task_after(run, "Wait", &[gather]);
        }
        for task in failed {
            orca.fail(orca.start(task));
        }
    })
}

/// Each task sends an equal share of the messages.
fn one_thread(count: usize, tasks: usize) -> Fixture {
    scenarios::build(Era::Newest, |orca| {
        let run = orca.run("Growth");
        let share = count / tasks;
        for first in (0..count).step_by(share) {
            let worker = orca.worker(run, "Report often");
            for number in first..first + share {
                orca.pass_seconds(1);
                let mail = Mail::from_worker(worker, "status", &format!("Update {number}"));
                orca.send(mail.thread("progress"));
            }
            orca.succeed(worker);
        }
    })
}
