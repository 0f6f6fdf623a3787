//! Any sequence of Orca's writes, for property tests.

use orca_fixtures::{
    Era, Fixture, Mail, Message, Presence, Question, Report, Run, Start, Task, Worker,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(4269),
        failure_persistence: None,
        max_shrink_time: 10_000,
        ..Config::default()
    }
}

/// An action, and a number that picks what it is done to.
pub(crate) type Write = (u8, usize);

pub(crate) fn history() -> impl Strategy<Value = (Era, Vec<Write>)> {
    (
        prop::sample::select(&Era::ALL[..]),
        prop::collection::vec((0..64_u8, 0..1000_usize), 1..60),
    )
}

/// A history with bursts of mail, so that most of its messages are older than the newest 64, which
/// are all that a quick read compares whether or not they are unread.
pub(crate) fn long_history() -> impl Strategy<Value = (Era, Vec<Write>)> {
    let writes = prop::collection::vec((0..76_u8, 0..1000_usize), 30..70);
    (prop::sample::select(&Era::ALL[..]), writes)
}

/// Applies writes to a fixture, and remembers what they made.
pub(crate) struct Writer<'a> {
    orca: &'a Fixture,
    pub(crate) runs: Vec<Run>,
    tasks: Vec<Task>,
    workers: Vec<Worker>,
    questions: Vec<Question>,
    reports: Vec<Message>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(orca: &'a Fixture) -> Self {
        let worker = orca.worker(orca.run("First"), "First");
        let (questions, reports) = (vec![orca.ask(worker, "Which?", &["a", "b"])], Vec::new());
        Self {
            orca,
            runs: vec![worker.task.run],
            tasks: vec![worker.task],
            workers: vec![worker],
            questions,
            reports,
        }
    }

    /// `between` is called wherever one action is several transactions.
    pub(crate) fn apply(&mut self, (action, pick): Write, between: &mut dyn FnMut()) {
        let orca = self.orca;
        let (run, task) = (
            self.runs[pick % self.runs.len()],
            self.tasks[pick % self.tasks.len()],
        );
        let worker = self.workers[pick % self.workers.len()];
        orca.pass_seconds((pick % 3 * 40) as i64);
        match action {
            0..2 => self.runs.push(orca.run(&format!("Run {pick}"))),
            2 => self.runs.push(orca.run_from(worker.terminal, "Nested")),
            3..8 => self.tasks.push(orca.task(run, format!("Task {pick}"))),
            8..11 => self
                .tasks
                .push(orca.task_after(task.run, "Dependant", &[task])),
            11..17 => self.workers.push(orca.start(task)),
            17 => self.workers.push(orca.dispatch_to(task, worker.terminal)),
            18 if orca.era() == Era::Newest => self
                .workers
                .push(orca.start_with(task, Start::default().chat().under(worker))),
            19..23 => (0..=pick % 5).for_each(|_| _ = orca.heartbeat(worker)),
            23..25 => self.questions.push(orca.ask(worker, "May I?", &[])),
            25..27 => _ = orca.reply(self.questions[pick % self.questions.len()], "Yes"),
            27..31 => _ = orca.succeed(worker),
            31 => _ = orca.fail(worker),
            32 => orca.crash(worker),
            33..35 => self
                .reports
                .push(orca.send_report(worker, &Report::succeeded("Done"))),
            35..37 => self
                .reports
                .pop()
                .into_iter()
                .for_each(|report| orca.reject(report, "stale_dispatch")),
            37 => _ = orca.gate(task, "Go?", &["yes"]),
            38 => orca.resolve(orca.gate(task, "Sure?", &[]), "yes"),
            39 => _ = orca.guide(worker, "Note", "Mind the gap"),
            40 => orca.read_guidance(worker),
            41 if orca.era() >= Era::Runs => _ = orca.check(run),
            42..44 => orca.read_mail(run),
            44 => _ = orca.escalate(worker, "Blocked", "Help"),
            45 => orca.broadcast(run, &self.workers, "All hands", "Rebase"),
            46 => orca.update_task(
                task,
                ["completed", "failed", "ready"][pick % 3],
                Some("By hand"),
            ),
            47 => orca.presence(
                worker,
                [Presence::Working, Presence::Prompt, Presence::Gone][pick % 3],
            ),
            48 => {
                _ = orca.send(Mail::new(
                    &worker.terminal.handle,
                    "term_stranger",
                    "Outside any Run",
                ))
            }
            49 => orca.sql(
                "UPDATE messages SET to_handle = 'run:moved' WHERE read = 0 AND sequence % 3 = 0",
            ),
            50 => orca.sql("UPDATE tasks SET result = 'Rewritten' WHERE result IS NOT NULL"),
            51..53 => orca.pass_hours(20),
            53 => [
                Fixture::reset_tasks,
                Fixture::reset_messages,
                Fixture::reset_all,
            ][pick % 3](orca),
            54..56 => Era::ALL
                .into_iter()
                .filter(|era| *era > orca.era())
                .take(1)
                .for_each(|era| orca.migrate(era)),
            64.. => orca.batch(|| {
                (0..pick % 20).for_each(|_| _ = orca.status(worker, "Note", "Going well"));
                (0..20).for_each(|_| _ = orca.heartbeat(worker));
            }),
            _ if orca.era() < Era::Runs => {}
            56 => orca.adopt(),
            57 => orca.unbind(run),
            58 => orca.stop(worker),
            59 => orca.release(worker, "bye"),
            60..62 => orca.prune_in_steps(run).for_each(|_| between()),
            _ => orca.pass_minutes(11),
        }
    }
}
