//! What it takes to accept a task, and what undoes an acceptance.

use orca_fixtures::CAPABILITY_TOKEN;
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_model::ledger::EntryState::{
    Accepted, AwaitingReview, ChecksFailed, Dropped, OnHold, Unverifiable,
};

use super::*;
use crate::support::run_id;

fn outdated(entry: Entry) -> Option<String> {
    assert_eq!(entry.human_accepted, entry.state == Accepted);
    entry.acceptance.unwrap().outdated
}

#[test]
#[ignore = "needs git"]
fn acceptance_is_refused_until_every_criterion_is_met_and_a_check_passed_on_this_tree() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished("Cart totals", cart.commit("cart.rs", "fn cart() {}"));
    let mut refusals = Vec::new();
    let mut try_to_accept = || refusals.push(refusal(desk.record(task, ACCEPT)));

    desk.add(task, criterion("Has a test"));
    desk.add(task, criterion("Reads well"));
    try_to_accept();
    desk.add(task, attest(&[2], None));
    desk.check(task, &[1], "test -f test.rs").unwrap();
    try_to_accept();
    cart.write("test.rs", "one");
    desk.check(task, &[1], "test -f test.rs").unwrap();
    cart.write("test.rs", "two");
    try_to_accept();
    desk.check(task, &[1], "test -f test.rs").unwrap();
    desk.add(task, Action::ResetCriterion { number: 2 });
    try_to_accept();
    insta::assert_snapshot!(refusals.join("\n"), @r#"
    Criterion 1 is not met: Has a test; Criterion 2 is not met: Reads well; No check has been run
    Criterion 1 failed its check: Has a test; The latest check, `sh -c "test -f test.rs"`, failed with exit code 1
    Criterion 1 was checked before the tree changed: Has a test; The tree has changed since `sh -c "test -f test.rs"` passed
    Criterion 2 is not met: Reads well
    "#);

    desk.add(task, attest(&[2], None));
    desk.add(task, ACCEPT);
    insta::assert_snapshot!(desk.shown(), @r#"
    local /code/cart (cart)
      Cart totals: accepted
        Expected: Spec of Cart totals.
        Agent: reported success: Finished, and the tests pass.
        Git: 1 commit ahead of main (1 file), not merged; 1 uncommitted file (1 untracked)
        Criterion: 1. Has a test (met, by `sh -c "test -f test.rs"`)
        Criterion: 2. Reads well (met, as kim attests)
        Check: kim ran `sh -c "test -f test.rs"` for criterion 1, which passed on 4bd8107928 with 1 uncommitted file
        Accepted: by kim, on a passing check
    "#);
    assert_eq!(refusal(desk.record(task, ACCEPT)), "it is already accepted");
}

#[test]
#[ignore = "needs git"]
fn any_change_to_the_content_outdates_an_acceptance() {
    let changes: [fn(&Tree) -> &Tree; 8] = [
        |tree| tree.write("draft", "same size!"),
        |tree| tree.write("README", "edited"),
        |tree| tree.write("another", ""),
        |tree| tree.git("clean --force"),
        |tree| tree.git("mv README README.md"),
        |tree| tree.git("commit --allow-empty -m More"),
        |tree| {
            tree.git("update-index --assume-unchanged README")
                .write("README", "hidden")
        },
        |tree| {
            tree.git("update-index --skip-worktree README")
                .write("README", "hidden")
        },
    ];
    let desk = Desk::new();
    for (number, change) in changes.into_iter().enumerate() {
        let tree = desk.worktree(&format!("case-{number}"));
        let task = desk.finished("Work", tree.write("draft", "first text"));
        desk.check(task, &[], "true").unwrap();
        desk.add(task, ACCEPT);
        change(&tree);
        let entry = desk.entry(task);
        assert_eq!(entry.state, AwaitingReview, "case {number}");
        assert_eq!(outdated(entry).as_deref(), Some("the tree has changed"));
    }
}

#[test]
#[ignore = "needs git"]
fn staging_ignored_files_and_a_merge_leave_an_acceptance_standing() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished(
        "Work",
        cart.commit(".gitignore", "*.log").write("draft", "text"),
    );
    desk.check(task, &[], "echo ok >check.log").unwrap();
    desk.add(task, ACCEPT);
    cart.git("add draft")
        .write("draft", "text")
        .write("other.log", "");
    desk.shop().git("merge cart").commit("later", "work");
    assert_eq!(outdated(desk.entry(task)), None);
}

/// A task that was accepted in a worktree of this name, which has one commit of its own.
fn accepted(desk: &Desk, name: &str, prepare: fn(&Tree) -> &Tree) -> (Task, Tree) {
    let tree = desk.worktree(name);
    let task = desk.finished(name, prepare(tree.commit(name, "work")));
    desk.add(task, criterion("Works"));
    desk.check(task, &[1], "true").unwrap();
    assert!(desk.add(task, ACCEPT).is_folded());
    (task, tree)
}

#[test]
#[ignore = "needs git"]
fn once_the_worktree_is_removed_an_acceptance_is_compared_with_the_branch() {
    let desk = Desk::new();
    let (same, _) = accepted(&desk, "same", |tree| tree);
    let (grown, tree) = accepted(&desk, "grown", |tree| tree);
    tree.commit("unreviewed", "more");
    let (draft, _) = accepted(&desk, "draft", |tree| tree.write("uncommitted", "text"));
    for name in ["same", "grown", "draft"] {
        desk.shop()
            .git(&format!("merge --no-edit {name}"))
            .git(&format!("worktree remove --force ../{name}"));
    }
    assert_eq!(desk.entry(same).state, Accepted);
    let entry = desk.entry(grown);
    assert!(entry.state == AwaitingReview && !entry.is_folded() && !entry.criteria[0].met);
    assert_eq!(outdated(entry).as_deref(), Some("the branch has changed"));
    assert_eq!(
        outdated(desk.entry(draft)).as_deref(),
        Some("the uncommitted files that it covered went with the worktree")
    );
}

#[test]
#[ignore = "needs git"]
fn with_nothing_to_compare_an_acceptance_is_unverifiable_until_the_work_is_attested() {
    let desk = Desk::new();
    let (task, tree) = accepted(&desk, "cart", |tree| tree);
    tree.commit("unreviewed", "more");
    let archive = desk.source().export(&run_id(desk.run)).unwrap();
    let replay = archive.replay(orca_model::Options::default());
    let replayed = desk.ledger.review(&replay, archive.run_id());
    assert_eq!(replayed.summary(), "1 unverifiable");

    desk.shop()
        .git("merge cart")
        .git("worktree remove ../cart")
        .git("branch --delete cart");
    let entry = desk.entry(task);
    assert!(entry.state == Unverifiable && !entry.human_accepted && !entry.is_folded());
    insta::assert_snapshot!(desk.shown(), @r"
    local /code/cart (cart)
      cart: unverifiable
        Expected: Spec of cart.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is gone from this machine
        Criterion: 1. Works (not met)
        Check: kim ran `sh -c true` for criterion 1, which passed on 83d530d20d
        Accepted: can no longer be verified; was by kim, on a passing check
        ? The acceptance can no longer be verified: the worktree is gone from this machine, and its branch cannot be found
        $ orca-viz ledger attest TASK --diff COMMIT
    ");

    desk.add(task, attest(&[], Some("main")));
    assert_has(
        &refusal(desk.record(task, ACCEPT)),
        "cannot be compared now",
    );
    desk.add(task, attest(&[1], None));
    assert_eq!(desk.add(task, ACCEPT).state, Accepted);
}

#[test]
#[ignore = "needs git"]
fn a_later_criterion_failed_check_or_attempt_outdates_an_acceptance_until_it_is_earned_again() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished("Work", &cart);
    let earn = |criteria| {
        assert_eq!(
            desk.check(task, criteria, "true").unwrap().state,
            AwaitingReview
        );
        assert_eq!(desk.add(task, ACCEPT).state, Accepted);
    };
    earn(&[]);
    let entry = desk.check(task, &[], "kill -9 $$").unwrap();
    assert_eq!(entry.state, ChecksFailed);
    assert_eq!(outdated(entry).as_deref(), Some("a later check failed"));
    earn(&[]);
    let entry = desk.add(task, criterion("Is fast"));
    assert_eq!(outdated(entry).as_deref(), Some("a criterion was added"));
    earn(&[1]);
    desk.orca.start_with(
        task,
        Start::default().worktree("shop", cart.0.to_str().unwrap()),
    );
    assert_eq!(
        outdated(desk.entry(task)).as_deref(),
        Some("the task was attempted again")
    );
}

#[test]
#[ignore = "needs git"]
fn a_check_that_changes_the_tree_does_not_vouch_for_the_result() {
    let desk = Desk::new();
    let task = desk.finished("Work", &desk.worktree("cart"));
    desk.check(task, &[], "echo >>README").unwrap();
    assert!(refusal(desk.record(task, ACCEPT)).starts_with("The tree has changed since"));
}

#[test]
#[ignore = "needs git"]
fn a_check_keeps_a_reference_to_the_content_and_never_the_content() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished(
        "Work",
        cart.commit("a", "PRIVATE").write("PRIVATE.env", "PRIVATE"),
    );
    let entry = desk
        .check(task, &[], &format!("exit 3 # {CAPABILITY_TOKEN}"))
        .unwrap();
    let action = &entry.verification.unwrap().event.action;
    insta::assert_snapshot!(serde_json::to_string_pretty(action).unwrap(), @r#"
    {
      "kind": "check",
      "command": [
        "sh",
        "-c",
        "exit 3 # [capability redacted]"
      ],
      "exit_code": 3,
      "criteria": [],
      "diff": {
        "base": "main",
        "base_commit": "f196c012f5c9c11da3b28e4789af926801b7b0dd",
        "commit": "5f7be5ee2c9fa827cbf45330a52364f52cead087",
        "commits_ahead": 1,
        "files_committed": 1,
        "uncommitted": {
          "modified": 0,
          "added": 0,
          "deleted": 0,
          "untracked": 1,
          "conflicted": 0
        },
        "digest": "sha256:afa9925621e351996ddd8610938d6851f0bdc917e8747bb8f1bdcbcaaca79164"
      }
    }
    "#);
    assert_lacks(&fs::read_to_string(desk.ledger.path()).unwrap(), "PRIVATE");
}

#[test]
#[ignore = "needs git"]
fn a_check_that_could_not_be_recorded_is_not_run() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let task = desk.finished("Work", &cart);
    let remote = desk.start("Same path", Host::Ssh("box"), &cart.0).task;
    let refused = |task, criteria| desk.untouched(|| refusal(desk.check(task, criteria, ">ran")));
    assert_eq!(refused(task, &[4]), "it has no criterion 4");
    assert_eq!(
        refused(remote, &[]),
        "the worktree is remote and cannot be inspected from here"
    );

    let absent = desk
        .find(task)
        .check("kim", &[], &mut Command::new("./absent"));
    assert!(refusal(absent).starts_with("`./absent` could not be started"));
    assert_has(
        &refusal(desk.record(task, attest(&[], Some("abc")))),
        "on this machine",
    );
    assert!(!desk.ledger.path().exists());
}

#[test]
fn remote_work_is_accepted_on_an_attestation_that_is_labelled_as_one() {
    let desk = Desk::new();
    let task = desk.finished_remotely("Receipts");
    desk.add(task, criterion("Prints"));
    desk.add(task, attest(&[1], None));
    assert!(refusal(desk.record(task, ACCEPT)).ends_with("an attestation with a diff reference"));
    desk.add(task, attest(&[], Some("main..4f2a9c1")));
    desk.add(task, ACCEPT);
    insta::assert_snapshot!(desk.shown(), @r"
    ssh:box /srv/shop (no branch)
      Receipts: accepted
        Expected: Spec of Receipts.
        Agent: reported success: Finished, and the tests pass.
        Git: the worktree is remote and cannot be inspected from here
        Criterion: 1. Prints (met, as kim attests)
        Attested: kim attested main..4f2a9c1 in place of a check
        Accepted: by kim, on an attestation, not a check
    ");

    let entry = desk.add(task, attest(&[], Some("main..77e0b3d")));
    assert_eq!(
        outdated(entry).as_deref(),
        Some("other work has been attested")
    );
}

#[test]
fn hold_resume_drop_and_reopen_follow_the_state_machine() {
    const HOLD: Action = Action::Hold { reason: None };
    const RESUME: Action = Action::Resume { reason: None };
    const DROP: Action = Action::Drop { reason: None };
    const REOPEN: Action = Action::Reopen { reason: None };

    let desk = Desk::new();
    let task = desk.finished_remotely("Receipts");
    let (too_long, bare) = (note(&"x".repeat(10_001)), attest(&[], None));
    let reset = Action::ResetCriterion { number: 0 };
    let mut recorded = 0;
    for (action, expected) in [
        (RESUME, Err("it is not on hold")),
        (REOPEN, Err("it is neither accepted nor dropped")),
        (attest(&[], Some("4f2a9c1")), Ok(AwaitingReview)),
        (HOLD, Ok(OnHold)),
        (HOLD, Err("it is already on hold")),
        (ACCEPT, Err("it is on hold, and must be resumed first")),
        (RESUME, Ok(AwaitingReview)),
        (DROP, Ok(Dropped)),
        (DROP, Err("it is already dropped")),
        (ACCEPT, Err("it was dropped, and must be reopened first")),
        (note("Superseded"), Ok(Dropped)),
        (REOPEN, Ok(AwaitingReview)),
        (ACCEPT, Ok(Accepted)),
        (DROP, Err("it was accepted, and must be reopened first")),
        (REOPEN, Ok(AwaitingReview)),
        (note(" \n"), Err("the text is empty")),
        (too_long, Err("the text is longer than 10000 characters")),
        (
            bare,
            Err("an attestation needs a criterion or a diff reference"),
        ),
        (reset, Err("it has no criterion 0")),
    ] {
        let outcome = desk.record(task, action);
        match expected {
            Ok(state) => assert_eq!(outcome.unwrap().state, state),
            Err(reason) => assert_eq!(refusal(outcome), reason),
        }
        recorded += usize::from(expected.is_ok());
        assert_eq!(desk.entry(task).events.len(), recorded);
    }
}

#[test]
#[ignore = "needs git"]
fn an_attested_acceptance_says_so_and_ends_when_its_branch_gains_a_commit() {
    let desk = Desk::new();
    let task = desk.finished("cart", desk.worktree("cart").commit("cart", "work"));
    desk.add(task, note("Seen while it had a worktree"));
    let head = Tree(desk.code.join("cart")).try_git("rev-parse HEAD");
    let commit = String::from_utf8(head.stdout).unwrap();
    desk.shop().git("worktree remove ../cart");
    desk.record(task, attest(&[], Some(commit.trim()))).unwrap();
    let entry = desk.add(task, ACCEPT);
    assert!(entry.is_folded());
    assert_eq!(entry.label().text, "accepted on an attestation");

    desk.shop()
        .git("switch cart")
        .commit("unreviewed", "more")
        .git("switch main");
    let entry = desk.entry(task);
    assert!(!entry.human_accepted && !entry.is_folded());
    assert_has(&outdated(entry).unwrap(), "commit");
    assert_has(&refusal(desk.record(task, ACCEPT)), "a commit after");
}
