//! Reading repositories as agents leave them, without changing them or obeying them.

use std::os::unix::fs::{PermissionsExt, symlink};

use orca_fixtures::testing::assert_has;
use orca_model::ledger::GitState;

use super::*;

fn git_of(desk: &Desk, tree: &Tree) -> String {
    desk.entry(desk.finished("Work", tree)).git.to_string()
}

#[test]
#[ignore = "needs git"]
fn the_base_is_the_workers_then_the_remotes_then_main_or_master() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    cart.commit("a", "").git("branch release").commit("b", "");
    let task = desk.finished("Work", &cart);
    let base_given = |asked: &str| {
        let change = "UPDATE worker_dispatches SET start_options = json_set(start_options, '$.baseBranch', ?)";
        desk.orca.sql_with(change, &[asked]);
        let diff = desk.entry(task).git.checkout().unwrap().diff.clone();
        let ahead = diff.commits_ahead.unwrap_or(0);
        format!("{ahead} {}", diff.base.unwrap_or_default())
    };
    assert_eq!(base_given("release"), "1 release");
    for unusable in [
        "deleted",
        "HEAD",
        "--output=written",
        "release~1",
        "main..release",
        ":/Work",
    ] {
        assert_eq!(base_given(unusable), "2 main", "{unusable}");
    }
    cart.git("branch -m main master");
    assert_eq!(base_given(""), "2 master");
    cart.git("branch -m master trunk");
    assert_eq!(base_given(""), "0 ");
    cart.git("update-ref refs/remotes/origin/trunk trunk")
        .git("branch main release");
    cart.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk");
    assert_eq!(base_given(""), "2 origin/HEAD");
}

#[test]
#[ignore = "needs git"]
fn a_stale_index_is_not_refreshed() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let readme = fs::File::open(cart.0.join("README")).unwrap();
    readme.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(
        git_of(&desk, &cart),
        "no commits ahead of main; nothing uncommitted"
    );

    let before = fingerprint(&desk.code);
    cart.git("status");
    assert_ne!(
        fingerprint(&desk.code),
        before,
        "plain Git would have changed it"
    );
}

#[test]
#[ignore = "needs git"]
fn no_program_that_a_repository_or_its_submodule_names_is_run() {
    let desk = Desk::new();
    let (cart, inner) = (desk.worktree("cart"), Tree(desk.code.join("cart/inner")));
    inner.init().commit("README", "A part\n");
    let attributes = "README filter=a.b diff=x\n*.bin filter=long\n";
    for tree in [&inner, &cart] {
        tree.write("data.bin", "one")
            .commit(".gitattributes", attributes);
    }
    desk.shop().git("merge cart");

    // It lies outside `code`, so that a run is reported as one rather than as a changed file.
    let program = desk.code.with_file_name("program");
    let witness = program.with_extension("ran");
    fs::write(&program, "#!/bin/sh\n: >\"$0.ran\"\nexit 1\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    for (tree, git_directory) in [(&inner, "cart/inner/.git"), (&cart, "shop/.git")] {
        let hooks = desk.code.join(git_directory).join("hooks");
        fs::create_dir_all(&hooks).unwrap();
        for hook in ["post-index-change", "reference-transaction"] {
            symlink(&program, hooks.join(hook)).unwrap();
        }
        for setting in [
            "core.fsmonitor",
            "core.pager",
            "pager.status",
            "core.sshCommand",
            "gpg.program",
            "filter.a.b.clean",
            "filter.a.b.smudge",
            "filter.long.process",
            "diff.external",
            "diff.x.command",
            "diff.x.textconv",
        ] {
            tree.git(&format!("config {setting} {}", program.display()));
        }
        for setting in [
            "filter.a.b.required",
            "log.showSignature",
            "status.submoduleSummary",
        ] {
            tree.git(&format!("config {setting} true"));
        }
        // The sizes stay the same, so Git has to compare the content, through the filters.
        tree.write("README", "A edit\n").write("data.bin", "two");
    }

    let task = desk.finished("Work", &cart);
    desk.untouched(|| desk.check(task, &[], "true").unwrap());
    let git = desk.entry(task).git.to_string();
    assert_eq!(git, "merged into main; 3 uncommitted files (3 modified)");
    assert!(!witness.exists());

    cart.try_git("status");
    assert!(witness.exists(), "plain Git would have run it");
}

#[test]
#[ignore = "needs git"]
fn a_filter_that_cannot_be_switched_off_stops_the_reading_and_the_acceptance() {
    let desk = Desk::new();
    let task = desk.finished(
        "Work",
        desk.worktree("cart").git("config filter.a=b.clean cat"),
    );
    let reason = "filter.a=b.clean cannot be switched off";
    assert_eq!(desk.entry(task).git, GitState::Unreadable(reason.into()));
    assert_has(&refusal(desk.record(task, ACCEPT)), reason);
}

#[test]
#[ignore = "needs git"]
fn a_change_inside_a_submodule_or_a_nested_repository_counts() {
    let desk = Desk::new();
    let cart = desk.worktree("cart");
    let [submodule, nested] = ["submodule", "nested"].map(|name| Tree(cart.0.join(name)));
    submodule.init().commit("a", "one");
    cart.commit("b", "");
    nested.init().commit("a", "one");
    let task = desk.finished("Work", &cart);
    for (tree, content) in [(&submodule, "two"), (&submodule, "six"), (&nested, "two")] {
        let checked = desk.check(task, &[], "true").unwrap();
        assert!(checked.verification.unwrap().current);
        tree.write("a", content);
        assert!(!desk.entry(task).verification.unwrap().current);
    }
}

#[test]
#[ignore = "needs git"]
fn unusual_trees_are_described_for_what_they_are() {
    let desk = Desk::new();
    let unborn = Tree(desk.code.join("unborn"));
    unborn.init().write("a \"name\"\nwith 日本語", "");
    let conflicted = desk.worktree("conflicted");
    conflicted.commit("README", "theirs");
    desk.shop().commit("README", "ours");
    conflicted.try_git("merge main");
    let detached = desk.worktree("detached");
    detached.git("checkout --detach").commit("a", "");
    let broken = desk.worktree("broken");
    fs::remove_dir_all(desk.code.join("shop/.git/worktrees/broken")).unwrap();
    let within = Tree(desk.code.join("shop/plain"));
    fs::create_dir_all(within.0.join(".git")).unwrap();

    let trees = [
        unborn,
        conflicted,
        detached,
        within,
        Tree(desk.code.clone()),
    ];
    insta::assert_snapshot!(trees.map(|tree| git_of(&desk, &tree)).join("\n"), @r"
    no commits yet; 1 uncommitted file (1 untracked)
    1 commit ahead of main (1 file), not merged; 1 uncommitted file (1 in conflict)
    1 commit ahead of main (1 file), not merged; nothing uncommitted
    the directory is not a Git worktree
    the directory is not a Git worktree
    ");
    assert!(git_of(&desk, &broken).starts_with("Git could not be read (git said: "));
}
