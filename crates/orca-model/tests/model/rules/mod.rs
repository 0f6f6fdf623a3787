//! For every rule, a run that raises it and one for each case in which it must not.

mod answers;
mod commands;
mod coordinator;
mod graph;
mod mail;
mod orca;
mod reasons;
mod rejections;
mod starts;
mod workers;

use orca_fixtures::testing::assert_has;
use orca_fixtures::{Era, Fixture, Run, Worker};
use orca_model::FindingKind::{self, ContextHigh, MachineUnreachable, OrcaStopped, UsageLimit};
use orca_model::{Finding, Options};

use crate::support;
use crate::support::{kinds, new_run};

const QUESTION: &[&str] = &["blocked question-unanswered"];
const UNREAD: &[&str] = &["suspect coordinator-mail-unread"];

fn worker(orca: &Fixture, run: Run) -> Worker {
    orca.worker(run, "Do the work")
}

/// Lets time pass for a healthy coordinator, who reads its mail.
fn wait(orca: &Fixture, run: Run, minutes: i64) {
    orca.read_mail(run);
    orca.pass_minutes(minutes);
}

fn findings_with(
    era: Era,
    choose: impl FnOnce(Options) -> Options,
    story: impl FnOnce(&Fixture, Run),
) -> Vec<Finding> {
    let (orca, run) = new_run(era);
    orca.batch(|| story(&orca, run));
    let source =
        orca_model::Source::open_with(orca.path(), choose(support::options(&orca))).unwrap();
    source.run(&(*run.id).into()).unwrap().run.findings.clone()
}

fn findings(era: Era, story: impl FnOnce(&Fixture, Run)) -> Vec<Finding> {
    findings_with(era, |options| options, story)
}

/// `expected` is as for [`assert_findings`].
#[track_caller]
fn check(era: Era, expected: &[&str], story: impl FnOnce(&Fixture, Run)) -> Vec<Finding> {
    let findings = findings(era, story);
    assert_findings(&findings, expected);
    findings
}

/// `expected` has each finding as `blocked gate-pending`, in brackets if it raises no alert.
#[track_caller]
pub(crate) fn assert_findings(findings: &[Finding], expected: &[&str]) {
    let worded: Vec<_> = findings.iter().map(kind_in_words).collect();
    assert_eq!(worded, expected, "{findings:#?}");
}

pub(crate) fn kind_in_words(finding: &Finding) -> String {
    let words = format!("{} {}", finding.severity.label(), finding.kind);
    if finding.needs_person {
        words
    } else {
        format!("({words})")
    }
}

/// The line of every command that is offered.
pub(crate) fn command_lines<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let commands = findings.into_iter().flat_map(|finding| &finding.commands);
    commands
        .map(|command| command.line.clone() + "\n")
        .collect()
}

#[track_caller]
pub(crate) fn assert_says(finding: &Finding, words: &str) {
    let (details, commands) = (finding.details.join("\n"), command_lines([finding]));
    let said = format!("{}\n{details}\n{commands}", finding.summary);
    assert_has(&said, words);
}

/// The verb of each fix, in order: `worker-start`, or `terminal send`.
pub(crate) fn fixes(finding: &Finding) -> Vec<String> {
    let fixes = finding
        .commands
        .iter()
        .filter(|command| command.purpose == orca_model::CommandPurpose::Fix);
    fixes
        .map(|fix| arguments(fix)[..2].join(" ").replace("orchestration ", ""))
        .collect()
}

/// What Orca's program is given.
pub(crate) fn arguments(command: &orca_model::Command) -> Vec<String> {
    let words = shlex::split(&command.line).unwrap().into_iter();
    words
        .skip_while(|word| word.starts_with("ORCA_"))
        .skip(1)
        .collect()
}

#[test]
fn a_threshold_can_be_set_and_a_rule_switched_off() {
    use orca_model::FindingKind::WorkerSilent;
    let silent_for_five_minutes = |orca: &Fixture, run| {
        worker(orca, run);
        wait(orca, run, 5);
    };
    let strict =
        |options: Options| options.threshold(WorkerSilent, std::time::Duration::from_mins(4));
    let switched_off = |options| strict(options).without_rule(WorkerSilent);
    assert_eq!(findings(Era::Runs, silent_for_five_minutes), []);
    let found = findings_with(Era::Runs, strict, silent_for_five_minutes);
    assert_eq!(found[0].kind, WorkerSilent);
    let found = findings_with(Era::Runs, switched_off, silent_for_five_minutes);
    assert_eq!(found, []);
}

#[test]
fn a_blocked_run_counts_for_a_week_unless_a_time_is_given_and_a_suspect_one_for_a_day() {
    let gated_for = |hours| {
        move |orca: &Fixture, run| {
            orca.gated(run, "Deploy", "Now?");
            orca.pass_hours(hours);
        }
    };
    check(Era::Runs, &["blocked gate-pending"], gated_for(167));
    check(Era::Runs, &["(blocked gate-pending)"], gated_for(169));
    let a_day = |options: Options| options.dormant_after(std::time::Duration::from_hours(24));
    assert!(!findings_with(Era::Runs, a_day, gated_for(25))[0].needs_person);
    check(Era::Runs, &["(suspect worker-silent)"], |orca, run| {
        worker(orca, run);
        orca.pass_hours(25);
    });

    let orca = Fixture::new(Era::Runs);
    gated_for(72)(&orca, orca.run("Ship it"));
    let totals = orca_model::present::Totals::of(&support::open(&orca).snapshot());
    assert_eq!(totals.runs, 1);
    assert_eq!(totals.blocked, 1);
    assert_eq!(totals.dormant_runs, 0);
}

#[test]
fn findings_rank_by_severity_then_by_what_waits_then_by_age() {
    let expected = [
        "blocked gate-pending",
        "blocked gate-pending",
        "blocked gate-pending",
        "suspect worker-silent",
    ];
    let found = check(Era::Runs, &expected, |orca, run| {
        worker(orca, run);
        for title in ["Oldest", "Newer", "Holds up another"] {
            let task = orca.task(run, title);
            orca.gate(task, "Go?", &[]);
            orca.pass_minutes(5);
            if title == "Holds up another" {
                orca.task_after(run, "Another", &[task]);
            }
        }
    });
    for (finding, title) in found.iter().zip(["Holds up another", "Oldest", "Newer"]) {
        assert_says(finding, title);
    }
}

#[test]
fn each_run_of_the_stuck_scenario_raises_the_rule_that_it_is_named_after() {
    let snapshot = support::open(&orca_fixtures::scenarios::stuck()).snapshot();
    // No database can show these by itself.
    let others = [
        OrcaStopped,
        UsageLimit,
        ContextHigh,
        MachineUnreachable,
        FindingKind::AwaitingReply,
        FindingKind::AgentDone,
        FindingKind::Repeating,
        FindingKind::PlanLimit,
        FindingKind::SameFile,
        FindingKind::ReportLost,
    ];
    for kind in FindingKind::ALL
        .iter()
        .filter(|kind| !others.contains(kind))
    {
        let mut runs = snapshot.recent.iter();
        let run = runs.find(|run| run.summary.label == kind.name()).unwrap();
        assert_eq!(kinds(&run.findings), [kind.name()]);
        assert!(!run.findings[0].evidence.is_empty(), "{kind}");
        assert!(!run.findings[0].commands.is_empty(), "{kind}");
    }
}
