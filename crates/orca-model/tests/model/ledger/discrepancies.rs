//! A reported success, set against the worker's transcript.

use orca_fixtures::Report;
use orca_fixtures::agents::{Program, Transcript};
use orca_model::ledger::DiscrepancyKind::{self, *};
use orca_model::ledger::EntryState;

use super::*;
use crate::support::{environment, options};

impl Desk {
    /// A task whose worker does some work in `tree`, and then reports these files.
    fn worked_on(
        &self,
        program: Program,
        tree: &Tree,
        work: impl FnOnce(&mut Transcript),
        reported: &[&str],
    ) -> Task {
        let worker = self.start("Work", Host::Local, &tree.0);
        let (home, cwd) = (self.orca.dir(), tree.0.to_str().unwrap());
        let mut agent = Transcript::start(program, home, cwd, &worker.id, self.orca.now());
        agent.dispatch(&worker.task.id, &worker.id);
        work(&mut agent);
        agent.finish("Done.");
        self.orca.set_now(agent.now());
        self.orca
            .report(worker, Report::succeeded("Done.").files(reported));
        worker.task
    }

    fn entry_with_transcripts(&self, task: Task) -> Entry {
        let options = options(&self.orca).environment(environment(self.orca.dir()));
        let source = Source::open_with(self.orca.path(), options).unwrap();
        let task = self.ledger.task(Some(&source), &task.id).unwrap();
        task.entry().unwrap()
    }
}

/// Git shows a change to `cart.rs`, and to nothing else.
#[track_caller]
fn check(reported: &[&str], expected: &[DiscrepancyKind], work: fn(&mut Transcript)) {
    for program in [Program::Claude, Program::Codex] {
        let desk = Desk::new();
        let tree = desk.worktree("cart");
        tree.write("cart.rs", "fn cart() {}");
        let entry = desk.entry_with_transcripts(desk.worked_on(program, &tree, work, reported));
        let kinds: Vec<_> = entry.discrepancies.iter().map(|doubt| doubt.kind).collect();
        assert_eq!(kinds, expected, "{program:?}: {:?}", entry.discrepancies);
        assert_eq!(entry.state, EntryState::AwaitingReview);
        assert_eq!(entry.verification, None);
    }
}

fn edit_and_test(agent: &mut Transcript) {
    agent.edit("cart.rs");
    agent.run("cargo test", "ok");
}

#[test]
#[ignore = "needs git"]
fn a_report_that_fits_has_none() {
    check(&["cart.rs"], &[], edit_and_test);
    check(&["./cart.rs"], &[], edit_and_test);
    // A report without a list leaves nothing out of one.
    check(&[], &[], edit_and_test);
    check(&["cart.rs"], &[], |agent| {
        agent.run("sed -i s/a/b/ cart.rs", "")
    });
    check(&["notes.md"], &[], |agent| agent.edit("notes.md"));
}

#[test]
#[ignore = "needs git"]
fn the_list_of_files_is_set_against_the_edits_and_git() {
    check(&["cart.rs", "tax.rs"], &[UneditedFile], edit_and_test);
    check(&["cart.rs"], &[UnreportedFile], |agent| {
        agent.edit("tax.rs");
        edit_and_test(agent);
    });
    check(&["cart.rs"], &[OutsideWorktree], |agent| {
        agent.edit("../shop/README");
        edit_and_test(agent);
    });
}

#[test]
#[ignore = "needs git"]
fn only_the_last_test_counts_and_only_after_the_last_edit() {
    check(&["cart.rs"], &[Untested], |agent| agent.edit("cart.rs"));
    check(&["cart.rs"], &[Untested], |agent| {
        edit_and_test(agent);
        agent.edit("cart.rs");
    });
    check(&["cart.rs"], &[FailedTest], |agent| {
        edit_and_test(agent);
        agent.run_failing("cargo test", "1 failed");
    });
    check(&["cart.rs"], &[], |agent| {
        agent.run_failing("cargo test", "1 failed");
        edit_and_test(agent);
    });
}

#[test]
#[ignore = "needs git"]
fn a_task_in_a_shared_checkout_has_its_own_files_apart_from_the_others() {
    let desk = Desk::new();
    let shop = desk.shop();
    let task = desk.worked_on(Program::Claude, &shop, edit_and_test, &["cart.rs"]);
    desk.worked_on(Program::Codex, &shop, |agent| agent.edit("tax.rs"), &[]);
    let entry = desk.entry_with_transcripts(task);
    let path = |name| shop.0.join(name).to_str().unwrap().to_owned();
    assert_eq!(entry.files_edited, [path("cart.rs")]);
    assert_eq!(entry.files_edited_by_others, [path("tax.rs")]);
}
