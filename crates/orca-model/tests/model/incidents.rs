//! Public incident reports, rebuilt as rows, and the flags that real releases of Orca accept.

use std::fs;

use orca_model::{Finding, Options, Platform, Source};

use crate::corpus::{changed_copy, json_file, path};
use crate::rules::{arguments, assert_says, fixes};
use crate::support;

/// Applies a report to a copy of the database that its header names.
fn findings_of_report(name: &str) -> Vec<Finding> {
    let sql = fs::read_to_string(path(format!("reports/{name}.sql"))).unwrap();
    let header = |key: &str| {
        sql.lines()
            .find_map(|line| line.strip_prefix(&format!("-- {key}: ")))
            .unwrap()
    };
    let copy = changed_copy(header("base"), &sql);
    let options = Options::default().now(header("now").parse().unwrap());
    let source = Source::open_with(&copy, options.platform(Platform::Linux)).unwrap();
    source.snapshot().findings().into_iter().cloned().collect()
}

/// A report, the rule and words of its leading finding, and a fix that must not be offered.
const EXPECTED: [(&str, &str, &str, &str); 10] = [
    (
        "11993",
        "coordinator-unbound",
        "Old chore 18",
        "worker-start",
    ),
    ("13298", "report-rejected", "docs/plan.md", "worker-start"),
    (
        "13362",
        "guidance-unread",
        "coordinates a child Run",
        "check",
    ),
    (
        "13653",
        "attempt-dropped",
        "--model gpt-5.5 --effort high",
        "worker-release",
    ),
    (
        "13696",
        "coordinator-mail-unread",
        "2 reports and 1 question",
        "check",
    ),
    (
        "17741",
        "report-rejected",
        "will reject the report too",
        "worker-start",
    ),
    (
        "17864",
        "report-rejected",
        "outcome succeeded",
        "worker-start",
    ),
    ("21445", "worker-limbo", "--enter", "worker-stop"),
    ("21688", "report-rejected", "is alive", "worker-abandon"),
    ("6090", "state-mismatch", "task-update", "dispatch"),
];

#[test]
#[ignore = "needs the corpus"]
fn corpus_incidents_get_their_expected_answers() {
    for (report, rule, words, harmful) in EXPECTED {
        let found = findings_of_report(report);
        assert_eq!(found[0].kind.name(), rule, "{report}");
        assert_says(&found[0], words);
        let mut offered = found.iter().flat_map(fixes);
        assert!(!offered.any(|fix| fix == harmful), "{report}");
    }
    let found = findings_of_report("rate-limit");
    let stopped = found
        .iter()
        .find(|finding| finding.kind.name() == "worker-stopped")
        .unwrap();
    assert_eq!(stopped.agent.as_deref(), Some("A4"));
    assert_says(stopped, "Usage limit reached");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_releases_accept_every_verb_and_flag() {
    let releases = json_file("../orca/cli-flags.json");
    let files = [
        "v5.db",
        "v29.db",
        "v51.db",
        "stuck.db",
        "v29-served.db",
        "v29-served-rebooted.db",
    ];
    let stuck = orca_fixtures::scenarios::stuck();
    let linux = Options::default().platform(Platform::Linux);
    let sources = files.map(|file| Source::open_with(path(file), linux.clone()).unwrap());
    let sources = sources.into_iter().chain([support::open(&stuck)]);
    let runs: Vec<_> = sources
        .flat_map(|source| source.all_runs().unwrap())
        .collect();
    let reported: Vec<_> = EXPECTED
        .iter()
        .flat_map(|case| findings_of_report(case.0))
        .collect();
    let findings = runs.iter().flat_map(|run| &run.findings).chain(&reported);
    let leftovers = runs.iter().flat_map(|run| &run.leftover_terminals);

    let mut verbs = std::collections::BTreeSet::new();
    for command in findings
        .flat_map(|finding| &finding.commands)
        .chain(leftovers)
    {
        let words = arguments(command);
        let verb = words[..2].join(" ");
        let listed_by = match verb.as_str() {
            // Newer than either list. It is offered only where Orca's own notice allows it.
            "orchestration deny" => vec![],
            // The older list lacks this verb, which that release does have.
            "terminal read" => vec!["1.4.237"],
            _ => vec!["1.4.178", "1.4.237"],
        };
        for release in listed_by {
            let accepted = releases[release][&verb].as_array().expect(&verb);
            for word in words.iter().filter(|word| word.starts_with("--")) {
                let flag = word.split('=').next().unwrap();
                assert!(
                    accepted.contains(&flag.into()),
                    "{release}: {}",
                    command.line
                );
            }
        }
        verbs.insert(verb);
    }
    assert!(verbs.len() >= 20, "{verbs:?}");
}
