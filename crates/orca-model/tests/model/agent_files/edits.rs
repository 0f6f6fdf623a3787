//! The files that agents changed, the checks that they ran, and two agents in one file.

use orca_fixtures::Start;
use orca_fixtures::agents::{Hook, Program, Transcript};
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_model::present::Changes;

use super::{Agent, BOTH, EVERY_PROGRAM, Machine, WORKTREE};
use crate::rules::{assert_says, fixes};

fn files(work: &orca_model::Work) -> Vec<String> {
    work.files().map(|path| path.replace('\\', "/")).collect()
}

#[test]
fn an_edit_counts_if_it_succeeded_and_so_does_a_subagents() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, |agent| {
            agent.edit("src/../cart.py");
            agent.edit("cart.py");
            agent.edit("/etc/hosts");
            agent.begin_edit("denied.py");
            agent.deny();
            agent.begin_edit("failed.py");
            agent.error("String not found");
            agent.run("sed -i s/a/b/ unseen.py", "");
            let mut subagent = agent.spawn("subagent");
            subagent.edit("delegated.py");
            agent.join(&subagent);
            agent.begin_edit("pending.py");
        });
        let session = machine.session(&agent);
        let expected = ["/etc/hosts", "/src/shop/cart.py", "/src/shop/delegated.py"];
        assert_eq!(files(&session.work), expected, "{program:?}");
        assert_lacks(&format!("{session:?}"), orca_fixtures::SECRET);
    }
}

#[test]
fn a_check_has_its_runs_and_says_whether_the_last_failed_where_that_shows() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, |agent| {
            agent.run_failing("cargo test cart", "");
            agent.run("cargo test", "");
            agent.run_failing("npm run lint", "");
            agent.run("pytest | tail", "");
            agent.run("ls", "");
        });
        let session = machine.session(&agent);
        let mut checks = Vec::new();
        for check in &session.work.checks {
            let counts = (check.runs, check.failures);
            checks.push((&*check.command, counts, check.last_failed));
        }
        checks.sort_unstable();
        let expected = [
            ("cargo test", (2, 1), Some(false)),
            ("npm lint", (1, 1), Some(true)),
            ("pytest", (1, 0), None),
        ];
        assert_eq!(checks, expected, "{program:?}");
    }
}

#[test]
fn a_check_that_was_denied_did_not_run() {
    for program in BOTH {
        let mut machine = Machine::new();
        let mut agent = machine.in_no_run(program);
        machine.write(&mut agent, Transcript::deny);
        assert_eq!(machine.session(&agent).work.checks, []);
    }
}

#[test]
fn each_attempt_of_one_agent_has_its_own_files_and_a_file_leads_to_its_task() {
    let mut machine = Machine::new();
    let (first, mut agent) = machine.worker(Program::Claude, machine.run, "Receipts");
    edit(&mut machine, &mut agent, "receipt.py");
    machine.orca.succeed(first);
    machine.say(&mut agent, "Reported.");
    machine.orca.pass_minutes(1);
    let second = machine.hand_over("Refunds", Start::default().follow_up_of(first));
    machine.act(&mut agent, Hook::Thinking, |agent| {
        agent.dispatch(&second.task.id, &second.id)
    });
    edit(&mut machine, &mut agent, "refund.py");

    let snapshot = machine.open().count_usage(None);
    let of_tasks = snapshot.recent[0]
        .tasks
        .iter()
        .map(|task| files(&task.attempts[0].participation.work()));
    assert_eq!(
        Vec::from_iter(of_tasks),
        [["/src/shop/receipt.py"], ["/src/shop/refund.py"]]
    );
    let changes = Changes::of_all(&snapshot).of_file("receipt.py");
    let shown = format!("{:?}", changes.blocks(&snapshot));
    assert_has(&shown, "Receipts");
    assert_lacks(&shown, "Refunds");
    assert_has(&shown, "at least");
}

fn edit(machine: &mut Machine, agent: &mut Agent, path: &str) {
    machine.act(agent, Hook::Thinking, |agent| agent.edit(path));
}

#[test]
fn two_agents_in_one_file_are_one_finding_that_names_both_and_the_order() {
    let mut machine = Machine::new();
    let (_, mut first) = machine.worker(Program::Codex, machine.run, "Receipts");
    let (_, mut second) = machine.worker(Program::Claude, machine.run, "Refunds");
    for path in ["cart.py", "README.md"] {
        edit(&mut machine, &mut first, path);
        edit(&mut machine, &mut second, path);
    }
    let finding = &machine.check(&["suspect same-file"])[0];
    assert_eq!(
        finding.summary,
        "A2 on “Refunds” edited README.md 2s after “Receipts” did"
    );
    assert_says(finding, "They also met in 1 other file: cart.py.");
    assert_eq!(fixes(finding), [""; 0]);

    edit(&mut machine, &mut first, "README.md");
    let again = &machine.finds(
        "suspect same-file",
        "A1 on “Receipts” edited README.md 2s after “Refunds” did",
    );
    assert_eq!(again.id, finding.id);
}

/// One agent in no Run edits `path`, `between` happens, and then one in `second_cwd` edits it too.
#[track_caller]
fn check(is_clash: bool, path: &str, second_cwd: &str, between: impl Fn(&mut Machine, &mut Agent)) {
    let mut machine = Machine::new();
    let mut first = machine.prompted(Program::Claude);
    let mut second = machine.prompted_in(Program::Codex, second_cwd);
    machine.write(&mut first, |agent| agent.edit(path));
    between(&mut machine, &mut first);
    machine.write(&mut second, |agent| agent.edit(path));
    machine.check(is_clash.then_some("suspect same-file").as_slice());
}

#[test]
fn a_clash_needs_one_checkout_ten_minutes_and_two_live_agents() {
    check(true, "cart.py", WORKTREE, |machine, _| {
        machine.orca.pass_minutes(9)
    });
    check(true, "cart.py", WORKTREE, |machine, first| {
        machine.say(first, "Done.")
    });
    check(true, "/src/shop/web/app.js", "/src/shop/web", |_, _| {});
    check(false, "cart.py", WORKTREE, |machine, _| {
        machine.orca.pass_minutes(11)
    });
    check(false, "cart.py", "/src/shop-refunds", |_, _| {});
    check(false, "cart.py", WORKTREE, |machine, first| {
        machine.say(first, "Done.");
        first.quit();
    });
}

#[test]
fn agents_own_plans_and_memories_are_no_clash() {
    for path in [
        "/home/dev/.claude/plans/cart.md",
        "/home/dev/.claude/projects/-src-shop/memory/MEMORY.md",
        ".claude/agent-memory/reviewer/MEMORY.md",
        ".opencode/plans/cart.md",
        "/tmp/notes.txt",
    ] {
        check(false, path, WORKTREE, |_, _| {});
    }
}

#[test]
fn an_edit_that_was_denied_is_no_clash() {
    let mut machine = Machine::new();
    let [mut first, mut second] = BOTH.map(|program| machine.prompted(program));
    machine.write(&mut first, |agent| agent.edit("cart.py"));
    machine.write(&mut second, |agent| {
        agent.begin_edit("cart.py");
        agent.deny();
    });
    machine.check(&[]);
}

#[test]
fn an_agent_clashes_neither_with_its_subagent_nor_with_what_its_fork_copied() {
    for program in EVERY_PROGRAM {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        machine.write(&mut agent, |agent| {
            agent.edit("cart.py");
            let mut subagent = agent.spawn("subagent");
            subagent.edit("cart.py");
            agent.join(&subagent);
            agent.edit("cart.py");
            agent.finish("Done.");
        });
        let mut fork = agent.transcript.fork("fork");
        let _process = orca_fixtures::agents::Process::start(&fork);
        fork.prompt("Try another way");
        machine.orca.set_now(fork.now());
        assert_eq!(machine.snapshot().sessions.len(), 2);
        machine.check(&[]);
    }
}

#[test]
fn a_task_that_follows_finished_work_is_no_clash() {
    let mut machine = Machine::new();
    let (worker, mut first) = machine.worker(Program::Codex, machine.run, "Receipts");
    edit(&mut machine, &mut first, "cart.py");
    machine.orca.succeed(worker);
    machine.orca.read_mail(machine.run);
    machine.say(&mut first, "Reported.");
    let (_, mut second) = machine.worker(Program::Claude, machine.run, "Refunds");
    edit(&mut machine, &mut second, "cart.py");
    machine.check(&[]);
}

#[test]
fn a_file_that_a_coordinator_prepared_for_its_worker_is_no_clash() {
    let mut machine = Machine::new();
    let mut coordinator = machine.coordinator();
    edit(&mut machine, &mut coordinator, "PLAN.md");
    let (_, mut worker) = machine.worker(Program::Codex, machine.run, "Receipts");
    edit(&mut machine, &mut worker, "PLAN.md");
    machine.check(&[]);
}
