//! Looking for text in every run.

use orca_fixtures::{Era, Fixture, NewTask, Report, scenarios};
use orca_model::{Error, Period, Search, SearchField, Source};

use crate::support::{exported_and_replayed, new_run, open, options};

fn hits(source: &Source, text: &str) -> Vec<String> {
    let results = source.search(&Search::new(text)).unwrap();
    assert_eq!(results.total, results.hits.len());
    let worded = results.hits.iter().map(|hit| {
        let field = hit.field.label();
        format!("{field}: {}[{}]{}", hit.before, hit.matched, hit.after)
    });
    worded.collect()
}

#[test]
fn each_thing_that_a_person_would_see_is_one_hit_in_any_case() {
    for era in Era::ALL {
        let orca = Fixture::new(era);
        let run = orca.run("Ship the café");
        let first = orca.worker(run, "Café menu");
        let second = orca.worker(run, NewTask::titled("Other").spec("Paint\n\nthe CAFÉ door"));
        orca.heartbeat_in(first, "café");
        orca.broadcast(run, &[first, second], "Notice", "The café is shut");
        orca.report(first, Report::succeeded("Priced the café").subject("Done"));
        orca.gated(run, "Open", "Open the café?");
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
        let replay = exported_and_replayed(&source, &(*run.id).into());
        assert_eq!(hits(&replay, "cAFÉ"), expected, "{era:?}");
        let light = Source::open_with(orca.path(), options(&orca).without_mail()).unwrap();
        let search = Search::new("café");
        assert_eq!(
            light.search(&search).unwrap(),
            source.search(&search).unwrap(),
            "{era:?}"
        );
    }
}

#[test]
fn what_is_read_on_a_screen_is_found_however_it_is_stored() {
    let (orca, run) = new_run(Era::Runs);
    let spec = "Le Français can’t — “won’t”. Cafe\u{301} Straße…\n\n`TOKEN` is **not**\nset: see \
        [the guide](https://example.com/setup), and both `Cart`s. \x1b[31mRed\x1b[0m alert";
    let worker = orca.worker(run, NewTask::titled("Plain `title`").spec(spec));
    orca.ask(worker, "Which store?", &["say \"Valkey\"", "Postgres"]);
    orca.rejected_report(worker, "sender_not_assignee");
    orca.report(
        worker,
        Report::succeeded("It said \"no entry\" twice").subject("Done"),
    );
    orca.resolve(
        orca.gate(orca.task(run, "Gated"), "Go?", &["ship on Friday"]),
        "Next week",
    );
    let json = r#"{"notes": ["a \"na\u00efve\" fix \ud83c\udf89"]}"#;
    orca.update_task(orca.task(run, "By hand"), "completed", Some(json));

    let source = open(&orca);
    let replay = exported_and_replayed(&source, &(*run.id).into());
    for (typed, field, shown) in [
        ("francais", "spec", "Français"),
        ("can't - \"won't\"", "spec", "can’t — “won’t”"),
        ("café", "spec", "Cafe\u{301}"),
        ("STRASSE...", "spec", "Straße…"),
        ("token is not set", "spec", "TOKEN is not set"),
        ("`TOKEN` is **not**", "spec", "TOKEN is not"),
        ("see the guide, and", "spec", "see the guide, and"),
        ("carts", "spec", "Carts"),
        ("red alert", "spec", "Red alert"),
        ("example.com/setup", "spec", "example.com/setup"),
        ("plain `title`", "title", "Plain title"),
        ("plain title", "title", "Plain title"),
        ("say “valkey”", "message", "say \"Valkey\""),
        ("sender_not_assignee", "message", "sender_not_assignee"),
        ("said \"no entry\"", "result", "said \"no entry\""),
        ("\"naive\" fix", "result", "\"naïve\" fix"),
        ("🎉", "result", "🎉"),
        ("on friday", "gate", "on Friday"),
        ("next week", "gate", "Next week"),
    ] {
        for source in [&source, &replay] {
            let hits = source.search(&Search::new(typed)).unwrap().hits;
            let found = Vec::from_iter(hits.iter().map(|hit| (hit.field.label(), &*hit.matched)));
            assert_eq!(found, [(field, shown)], "{typed}");
        }
    }
}

#[test]
fn everything_is_found_by_its_id_or_part_of_it() {
    for era in Era::ALL {
        let (orca, run) = new_run(era);
        let task = orca.task(run, "Menu");
        let worker = orca.start(task);
        let (beat, said) = (
            orca.heartbeat(worker),
            orca.status(worker, "Half way", "Fine"),
        );
        let source = open(&orca);
        let run_id = source.snapshot().runs[0].id.clone();
        for id in [&*run_id, &*task.id, &*worker.id, &*beat.id, &*said.id] {
            for typed in [id.to_owned(), id[id.len() - 9..].to_uppercase()] {
                let hits = source.search(&Search::new(&typed)).unwrap().hits;
                let hit = hits.first().unwrap_or_else(|| panic!("{era:?} {typed}"));
                let whole = format!("{}{}{}", hit.before, hit.matched, hit.after);
                assert_eq!(hit.field, SearchField::Id);
                assert_eq!(&*whole, id);
                assert_eq!(hit.run_id.as_ref(), Some(&run_id));
                assert_eq!(
                    hit.task_id.as_deref(),
                    (id != &*run_id).then_some(&*task.id)
                );
            }
        }
        assert_eq!(hits(&source, "ctx_"), [""; 0]);
    }
}

#[test]
fn a_search_can_be_narrowed_to_a_period_and_to_some_runs() {
    let orca = Fixture::new(Era::Runs);
    let runs = ["Old", "Middle", "New"].map(|name| {
        orca.pass_hours(2);
        let run = orca.run(name);
        orca.task(run, "Needle");
        run
    });
    let source = open(&orca);
    let labels = |search: Search| {
        let results = source.search(&search).unwrap();
        assert_eq!(results.total, results.hits.len());
        Vec::from_iter(results.hits.into_iter().map(|hit| hit.run_label.unwrap()))
    };
    let (since, until) = ("3h".parse().ok(), "1h".parse().ok());
    let period = Period::resolve(since, until, orca.now(), &chrono::Utc).unwrap();
    assert_eq!(labels(Search::new("needle").period(period)), ["Middle"]);
    assert_eq!(
        labels(Search::new("needle").runs([(*runs[0].id).into()])),
        ["Old"]
    );
    let summaries = &source.snapshot().runs;
    let within = summaries.iter().filter(|run| period.includes_run(run));
    assert_eq!(within.count(), 1);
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
        let results = source.search(&Search::new("e")).unwrap();
        assert!(results.total > 20);
        for hit in results.hits {
            let detail = source.run(hit.run_id.as_ref().unwrap()).unwrap();
            let has_turn = |id| detail.turns.iter().any(|turn| &turn.id == id);
            assert!(hit.turn_id.as_ref().is_none_or(has_turn), "{hit:?}");
            let has_task = |id| detail.run.task(id).is_some();
            assert!(hit.task_id.as_ref().is_none_or(has_task), "{hit:?}");
        }
    }
}

#[test]
fn a_limit_keeps_the_best_hits_and_the_whole_count() {
    let orca = scenarios::runs();
    let source = open(&orca);
    let (all, few) = (
        source.search(&Search::new("the")).unwrap(),
        source.search(&Search::new("the").limit(3)).unwrap(),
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
        source.search(&Search::new("x".repeat(501))),
        Err(Error::QueryTooLong { limit: 500, .. })
    ));
}

#[test]
fn a_task_is_found_by_a_prefix_or_the_candidates_are_listed() {
    let orca = scenarios::runs();
    let source = open(&orca);
    let runs = source.all_runs().unwrap();
    let task = runs.iter().rev().find_map(|run| run.tasks.first()).unwrap();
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
