//! What a review shows of the work, and what it says is missing.

use orca_fixtures::{NewTask, Report};
use orca_model::Options;
use orca_model::ledger::{EntryState, GitState};

use super::*;
use crate::support::run_id;

#[test]
#[ignore = "needs git"]
fn one_path_on_several_hosts_is_several_places_and_only_the_local_one_is_read() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    cart.commit("cart.rs", "fn cart() {}");
    for (title, host) in [
        ("Over SSH", Host::Ssh("box")),
        ("Here", Host::Local),
        ("In WSL", Host::Wsl("Ubuntu")),
        ("On a server", Host::Federated("build")),
    ] {
        desk.orca.succeed(desk.start(title, host, &cart.0));
    }
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/cart (cart)
      Here: awaiting review
        Expected: Spec of Here.
        Agent: reported success: Finished, and the tests pass.
        Git: 1 commit ahead of main (1 file), not merged; nothing uncommitted
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    wsl:Ubuntu /code/cart (no branch)
      In WSL: awaiting review
        Expected: Spec of In WSL.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is remote and cannot be inspected from here
        ? No check can run, as the worktree is remote and cannot be inspected from here; it needs an attestation with a diff reference
        ? Nobody has accepted it
        $ orca-viz ledger attest TASK --diff COMMIT
    ssh:box /code/cart (no branch)
      Over SSH: awaiting review
        Expected: Spec of Over SSH.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is remote and cannot be inspected from here
        ? No check can run, as the worktree is remote and cannot be inspected from here; it needs an attestation with a diff reference
        ? Nobody has accepted it
        $ orca-viz ledger attest TASK --diff COMMIT
    server:build /code/cart (no branch)
      On a server: awaiting review
        Expected: Spec of On a server.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is remote and cannot be inspected from here
        ? No check can run, as the worktree is remote and cannot be inspected from here; it needs an attestation with a diff reference
        ? Nobody has accepted it
        $ orca-viz ledger attest TASK --diff COMMIT
    ");
    assert!(
        !desk.ledger.path().parent().unwrap().exists(),
        "reading creates nothing"
    );
}

#[test]
#[ignore = "needs git"]
fn an_uncommitted_diff_is_counted_beside_the_agents_word() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    cart.commit("old.rs", "old").commit(".gitignore", "*.log");
    cart.write("README", "changed")
        .write("new.rs", "new")
        .git("add new.rs")
        .git("rm old.rs");
    cart.write("notes.txt", "untracked")
        .write("build.log", "ignored");
    let task =
        NewTask::titled("Cart totals").spec("# Cart totals\n\nSum the cart\nin minor units.");
    let start = Start::default().worktree("shop", cart.0.to_str().unwrap());
    let worker = desk.orca.worker_with(desk.run, task, start);
    desk.orca.report(
        worker,
        Report::succeeded("All committed.").files(&["new.rs"]),
    );
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/cart (cart)
      Cart totals: awaiting review
        Expected: Sum the cart in minor units.
        Agent: reported success, naming 1 file: All committed.
        Git: 2 commits ahead of main (2 files), not merged; 4 uncommitted files (1 modified, 1 added, 1 deleted, 1 untracked)
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    ");
}

#[test]
#[ignore = "needs git"]
fn a_failed_check_outweighs_a_reported_success() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished("Cart totals", cart.commit("cart.rs", "fn cart() {}"));
    desk.add(task, criterion("Has a test"));
    let entry = desk.check(task, &[1], "test -f cart_test.rs").unwrap();
    assert!(entry.agent_complete && !entry.human_accepted);
    insta::assert_snapshot!(desk.shown(), @r#"
    local /code/cart (cart)
      Cart totals: checks failed
        Expected: Spec of Cart totals.
        Agent: reported success: Finished, and the tests pass.
        Git: 1 commit ahead of main (1 file), not merged; nothing uncommitted
        Criterion: 1. Has a test (not met)
        Check: kim ran `sh -c "test -f cart_test.rs"` for criterion 1, which failed with exit code 1 on 4bd8107928
        ? Criterion 1 failed its check: Has a test
        ? The latest check, `sh -c "test -f cart_test.rs"`, failed with exit code 1
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    "#);
}

#[test]
#[ignore = "needs git"]
fn lost_contact_is_neither_success_nor_failure_and_the_work_is_still_shown() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    cart.commit("cart.rs", "fn cart() {}")
        .write("half.rs", "fn");
    desk.orca
        .lose_stop(desk.start("Cart totals", Host::Local, &cart.0));
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/cart (cart)
      Cart totals: disconnected
        Expected: Spec of Cart totals.
        Agent: no report; the task is blocked in Orca
        Git: 1 commit ahead of main (1 file), not merged; 1 uncommitted file (1 untracked)
        ? The agent is silent or out of contact, so the work may or may not be done
        ? No check has been run
        ? Nobody has accepted it
    ");
}

#[test]
#[ignore = "needs git"]
fn a_merged_branch_is_told_from_one_where_nothing_was_done() {
    let desk = Desk::new();
    for name in ["idle", "merged", "open", "squashed"] {
        let tree = desk.worktree(name);
        if name != "idle" {
            tree.commit(name, "work");
        }
        desk.finished(name, &tree);
    }
    let shop = desk.shop();
    shop.git("merge --no-ff -m Merge merged")
        .git("merge --squash squashed")
        .git("commit -m Squash");
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/idle (idle)
      idle: awaiting review
        Expected: Spec of idle.
        Agent: reported success: Finished, and the tests pass.
        Git: no commits ahead of main; nothing uncommitted
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    local /code/merged (merged)
      merged: awaiting review
        Expected: Spec of merged.
        Agent: reported success: Finished, and the tests pass.
        Git: merged into main; nothing uncommitted
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    local /code/open (open)
      open: awaiting review
        Expected: Spec of open.
        Agent: reported success: Finished, and the tests pass.
        Git: 1 commit ahead of main (1 file), not merged; nothing uncommitted
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    local /code/squashed (squashed)
      squashed: awaiting review
        Expected: Spec of squashed.
        Agent: reported success: Finished, and the tests pass.
        Git: merged into main as other commits; nothing uncommitted
        ? No check has been run
        ? Nobody has accepted it
        $ orca-viz ledger check TASK -- COMMAND
    ");
}

#[test]
#[ignore = "needs git"]
fn a_removed_worktree_needs_an_attestation_unless_it_was_accepted_first() {
    let desk = Desk::new();
    let [accepted, checked] = ["accepted", "checked"].map(|name| {
        let task = desk.finished(name, desk.worktree(name).commit(name, "work"));
        desk.check(task, &[], "true").unwrap();
        task
    });
    desk.add(accepted, ACCEPT);
    desk.shop()
        .git("worktree remove ../accepted")
        .git("worktree remove ../checked");
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/accepted (accepted)
      accepted: accepted
        Expected: Spec of accepted.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is gone from this machine
        Check: kim ran `sh -c true`, which passed on 65b6c3bec3
        Accepted: by kim, on a passing check
    local /code/checked (checked)
      checked: awaiting review
        Expected: Spec of checked.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is gone from this machine
        Check: kim ran `sh -c true`, which passed on 1877d00750
        ? No check can run, as the worktree is gone from this machine; it needs an attestation with a diff reference
        ? Nobody has accepted it
        $ orca-viz ledger attest TASK --diff COMMIT
    ");

    assert_eq!(
        refusal(desk.check(checked, &[], "true")),
        "the worktree is gone from this machine"
    );
    desk.add(checked, attest(&[], Some("main..checked")));
    assert!(desk.add(checked, ACCEPT).acceptance.unwrap().attested);
}

#[test]
fn each_way_that_an_attempt_can_stand_has_its_state() {
    use EntryState::{AwaitingReview, Disconnected, Unknown, Working};

    let desk = Desk::new();
    let orca = &desk.orca;
    let cases: [(&dyn Fn(Worker), _); 7] = [
        (&|_| (), Working),
        (&|worker| _ = orca.succeed(worker), AwaitingReview),
        (&|worker| _ = orca.fail(worker), AwaitingReview),
        (&|worker| orca.lose_stop(worker), Disconnected),
        (&|worker| orca.abandon(worker), Disconnected),
        (&|worker| orca.stop(worker), Unknown),
        (&|worker| orca.crash(worker), Unknown),
    ];
    for (number, (ending, expected)) in cases.into_iter().enumerate() {
        let worker = desk.start("Work", Host::Ssh("box"), Path::new("/srv/shop"));
        ending(worker);
        assert_eq!(desk.entry(worker.task).state, expected, "case {number}");
    }
    let waiting = orca.task(desk.run, "Not started");
    assert_eq!(desk.entry(waiting).missing, ["No agent has started on it"]);
    assert_eq!(
        desk.review().summary(),
        "2 awaiting review · 2 disconnected · 1 working · 3 unknown"
    );
}

#[test]
#[ignore = "needs git"]
fn a_person_can_say_where_the_work_is_only_if_orca_did_not() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let locate = |path: &Path| Action::Locate {
        path: path.to_str().unwrap().into(),
    };
    let worker = desk
        .orca
        .dispatch(desk.orca.task(desk.run, "Plain dispatch"));
    desk.orca.succeed(worker);
    assert_eq!(desk.entry(worker.task).git, GitState::NoWorktree);
    assert!(refusal(desk.record(worker.task, locate(&desk.code))).ends_with("of a Git worktree"));
    let entry = desk.add(worker.task, locate(&cart.0));
    assert_eq!(entry.branch.as_deref(), Some("cart"));

    let remote = desk.finished_remotely("Remote");
    assert_eq!(
        refusal(desk.record(remote, locate(&cart.0))),
        "Orca has recorded where it is"
    );
}

#[test]
#[ignore = "needs git"]
fn the_paths_of_an_archive_or_the_demo_are_not_read_and_nothing_is_recorded_for_them() {
    let desk = Desk::new();
    let task = desk.finished("Cart totals", &desk.worktree("cart"));
    let archive = desk.source().export(&run_id(desk.run)).unwrap();
    let demo = Source::open_with(desk.orca.path(), Options::default().demo()).unwrap();
    for (source, git, reason) in [
        (
            archive.replay(Options::default()),
            GitState::Archived,
            "it is read from an archive",
        ),
        (demo, GitState::Simulated, "it is only simulated"),
    ] {
        let task = desk.ledger.task(Some(&source), &task.id).unwrap();
        assert_eq!(task.entry().unwrap().git, git);
        assert_eq!(refusal(task.record("kim", note("Hello"))), reason);
    }
}

#[test]
fn no_command_is_offered_for_an_id_that_a_shell_would_act_on() {
    let desk = Desk::new();
    desk.finished_remotely("Remote");
    assert!(desk.review().entries[0].next_command().is_some());
    desk.orca.sql("UPDATE tasks SET id = 'a; echo $HOME'");
    assert_eq!(desk.review().entries[0].next_command(), None);
}

#[test]
#[ignore = "needs git"]
fn a_success_that_names_a_file_outside_its_untouched_worktree_is_flagged() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let flagged = |file: &std::path::Path| {
        let worker = desk.start("Round", Host::Local, &cart.0);
        let report = Report::succeeded("Rounded.").files(&[file.to_str().unwrap()]);
        desk.orca.report(worker, report);
        desk.entry(worker.task).missing[0].contains("outside its worktree")
    };
    let elsewhere = desk.shop().0.join("invoice.py");
    assert!(flagged(&elsewhere) && !flagged(&cart.0.join("invoice.py")));
    cart.write("invoice.py", "total = 1");
    assert!(!flagged(&elsewhere));
}
