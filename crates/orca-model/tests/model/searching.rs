//! Looking for text in every run.

use orca_fixtures::{Era, Fixture, NewTask, Report, scenarios};
use orca_model::{Error, Options, Source};

use crate::scene::open;

fn hits(source: &Source, text: &str) -> Vec<String> {
    let results = source.search(text, None).unwrap();
    assert_eq!(results.total, results.hits.len());
    let worded = results.hits.iter().map(|hit| {
        format!(
            "{}: {}[{}]{}",
            hit.field.label(),
            hit.before,
            hit.matched,
            hit.after
        )
    });
    worded.collect()
}

#[test]
fn each_thing_that_a_person_would_see_is_one_hit_in_any_case() {
    for era in Era::ALL {
        let orca = Fixture::new(era);
        let run = orca.run("Ship the café");
        let first = orca.start(orca.task(run, "Café menu"));
        let second =
            orca.start(orca.task(run, NewTask::titled("Other").spec("Paint\n\nthe CAFÉ door")));
        orca.heartbeat_in(first, "café");
        orca.broadcast(run, &[first, second], "Notice", "The café is shut");
        orca.report(first, Report::succeeded("Priced the café").subject("Done"));
        orca.gate(orca.task(run, "Open"), "Open the café?", &[]);
        let mut expected = vec![
            "title: [Café] menu",
            "spec: Paint the [CAFÉ] door",
            "gate: Open the [café]?",
            "message: The [café] is shut",
        ];
        if era < Era::Runs {
            expected.insert(3, "message: Priced the [café]");
        } else {
            expected.insert(2, "result: Done Priced the [café]");
            expected.insert(0, "objective: Ship the [café]");
        }
        let source = open(&orca);
        assert_eq!(hits(&source, "cAFÉ"), expected, "{era:?}");
        let replay = source
            .export(&(*run.id).into())
            .unwrap()
            .replay(Options::default());
        assert_eq!(hits(&replay, "cAFÉ"), expected, "{era:?}");
    }
}

#[test]
fn every_hit_leads_to_a_turn_or_a_task_of_its_run() {
    for orca in [
        scenarios::old(),
        scenarios::upgraded(),
        scenarios::runs(),
        scenarios::newest(),
    ] {
        let source = open(&orca);
        let results = source.search("e", None).unwrap();
        assert!(results.total > 20);
        for hit in results.hits {
            let detail = source.run(&hit.run_id).unwrap();
            assert!(
                hit.turn_id
                    .as_ref()
                    .is_none_or(|id| detail.turns.iter().any(|turn| turn.id == *id)),
                "{hit:?}"
            );
            assert!(
                hit.task_id
                    .as_ref()
                    .is_none_or(|id| detail.run.task(id).is_some()),
                "{hit:?}"
            );
        }
    }
}

#[test]
fn a_limit_keeps_the_best_hits_and_the_whole_count() {
    let orca = scenarios::runs();
    let source = open(&orca);
    let (all, few) = (
        source.search("the", None).unwrap(),
        source.search("the", Some(3)).unwrap(),
    );
    assert_eq!((few.total, &few.hits[..]), (all.total, &all.hits[..3]));
}

#[test]
fn the_text_is_only_ever_text() {
    let orca = Fixture::new(Era::Runs);
    orca.task(
        orca.run("Ship it"),
        NewTask::titled("Odd").spec("100% of a_b.*') --"),
    );
    let source = open(&orca);
    assert_eq!(
        hits(&source, "% of a_b.*') --"),
        ["spec: 100[% of a_b.*') --]"]
    );
    for nothing in ["", "  ", "1_0", "O.d"] {
        assert_eq!(hits(&source, nothing), [""; 0]);
    }
    assert!(matches!(
        source.search(&"x".repeat(501), None),
        Err(Error::QueryTooLong { limit: 500, .. })
    ));
}

#[test]
fn a_task_is_found_by_a_prefix_or_the_candidates_are_listed() {
    let orca = scenarios::runs();
    let source = open(&orca);
    let run = source
        .all_runs()
        .unwrap()
        .into_iter()
        .rfind(|run| !run.tasks.is_empty())
        .unwrap();
    let task = &run.tasks[0];
    assert_eq!(
        source.find_task(&task.id["task_".len()..][..8]).unwrap(),
        (task.run_id.clone(), task.id.clone())
    );
    assert!(
        matches!(source.find_task("task_"), Err(Error::AmbiguousId { candidates, .. }) if candidates.len() > 5)
    );
    assert!(matches!(
        source.find_task("zzz"),
        Err(Error::UnknownId { .. })
    ));
}
