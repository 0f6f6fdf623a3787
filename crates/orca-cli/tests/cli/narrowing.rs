//! Less to read: `--project`, `--since`, `mine` and `attention --brief`.

use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_fixtures::{Era, Fixture, Run, Start, scenarios};

use crate::support::{User, each};

/// An hour of work in `shop`, and then one in `atlas`.
fn two_projects() -> (Fixture, [Run; 2]) {
    let orca = Fixture::new(Era::Runs);
    let runs = ["shop", "atlas"].map(|project| {
        let run = orca.run(&format!("Release {project}"));
        let start = |title: &str| {
            let task = orca.task(run, format!("{title} {project}"));
            orca.start_with(task, Start::agent("codex").worktree(project, title))
        };
        orca.succeed(start("Build"));
        orca.ask(start("Deploy"), "Which region?", &[]);
        orca.read_mail(run);
        orca.pass_hours(1);
        run
    });
    orca.heartbeat(orca.worker(runs[1], "Announce"));
    (orca, runs)
}

#[test]
fn a_project_narrows_every_command_that_lists() {
    let (orca, [_, atlas]) = two_projects();
    let user = User::of(&orca);
    for line in [
        "runs",
        "tasks",
        "agents",
        "attention",
        "status --since 1d",
        "search Deploy",
        "wait",
        "ledger",
        "show",
    ] {
        let shown = user.json(&format!("{line} --project Shop")).to_string();
        assert_has(&shown, "shop");
        assert_lacks(&shown, atlas.id.as_str());
    }
    insta::assert_snapshot!(user.transcript(&[
        "status --short --project shop",
        "runs --project shpo",
        "runs --machine vps",
    ]));
}

#[test]
fn since_and_until_narrow_runs_hits_and_turns() {
    let (orca, _) = two_projects();
    let user = User::of(&orca);
    let listed = |line, list, key| each(&user.json(line)[list], key).join(", ");
    assert_eq!(listed("runs --until 90m", "runs", "label"), "Release shop");
    assert_eq!(
        listed("search region --since 90m", "hits", "run_label"),
        "Release atlas"
    );
    assert_eq!(
        listed("log --since 30m", "turns", "kind"),
        "dispatch, heartbeats"
    );
    assert_eq!(user.run("runs --since 1h --until 2h").code, 2);
}

#[test]
fn mine_is_the_run_of_this_terminal_even_after_its_handle_is_replaced() {
    let (orca, [shop, _]) = two_projects();
    let user = User::of(&orca);
    let (handle, pane) = (shop.coordinator.handle, shop.coordinator.pane.unwrap());
    for variables in [
        &[("ORCA_TERMINAL_HANDLE", handle.as_str())][..],
        &[
            ("ORCA_TERMINAL_HANDLE", "term_new"),
            ("ORCA_PANE_KEY", pane.as_str()),
        ],
    ] {
        let shown = user.run_in(variables, &["show", "mine"]).succeeded();
        assert!(shown.stdout.starts_with("Release shop"), "{shown}");
    }
    assert_eq!(user.run("show mine").code, 1);
}

#[test]
fn a_brief_finding_takes_two_lines_and_at_most_400_bytes() {
    let stuck = scenarios::stuck();
    for orca in [&stuck, &scenarios::hostile(), &scenarios::newest()] {
        let user = User::of(orca);
        let text = user.output("attention --brief");
        let findings = text.replace("\n  ", "\0  ");
        let json = user.json("attention --brief");
        let json = json["findings"].as_array().unwrap();
        assert_eq!(findings.lines().count(), json.len());
        for finding in findings.lines() {
            assert!(finding.len() < 400 && finding.matches('\0').count() <= 1);
        }
        assert!(json.iter().all(|finding| finding.to_string().len() <= 400));
    }
    let text = User::of(&stuck).run("attention --brief").stdout;
    let lines: Vec<_> = text.lines().collect();
    let mut rules = std::collections::HashSet::new();
    let first_of_each = lines
        .chunks(2)
        .filter(|pair| rules.insert(pair[0].split(':').next()));
    let pairs = first_of_each.map(|pair| pair.join("\n") + "\n");
    insta::assert_snapshot!(String::from_iter(pairs));
}
