//! The views' numbers on files that Orca wrote, against the same numbers worked out in plain SQL.

use orca_model::present::{AttemptCounts, CriticalPath, Filter, Statistics, TaskTable, Timeline};
use orca_model::{Options, Source};
use rusqlite::OptionalExtension;
use serde_json::Value;

use super::critical_path::assert_adds_up;
use super::statistics::assert_tables_agree;

const SECONDS: &str = "
    SELECT unixepoch(iif(status IN ('pending', 'dispatched'), ?1, completed_at))
           - unixepoch(dispatched_at)
    FROM dispatch_contexts WHERE id = ?2";
const RETRIES_AND_FAILURES: &str = "
    SELECT count(*) - count(DISTINCT task_id),
           count(*) FILTER (WHERE status IN ('failed', 'circuit_broken'))
    FROM dispatch_contexts";

#[test]
#[ignore = "needs ORCA_VIZ_CORPUS"]
fn sums_agree_with_sql_and_the_facts() {
    crate::corpus::every_file().iter().for_each(check);
}

fn check(facts: &Value) {
    let file = facts["file"].as_str().unwrap();
    let copy = crate::corpus::changed_copy(file, "");
    let as_of = facts["as_of"].as_str().unwrap();
    let now = as_of.parse().unwrap();

    let source = Source::open_with(&copy, Options::default().now(now)).unwrap();
    let runs = source.all_runs().unwrap();
    let mut statistics = Statistics::default();
    let mut bars = 0;
    for run in &runs {
        let detail = source.run(&run.summary.id).unwrap();
        statistics.add(&detail, &Filter::default(), now);
        let lanes = Timeline::new(&detail, now)
            .into_iter()
            .flat_map(|timeline| timeline.lanes);
        bars += lanes.map(|lane| lane.bars.len() as i64).sum::<i64>();
        CriticalPath::new(&detail, now).inspect(|path| assert_adds_up(path, &detail));
    }
    assert_tables_agree(&statistics);
    let of_each_kind = || statistics.kinds.iter().map(|kind| &kind.counts);
    let count = |of: fn(&AttemptCounts) -> usize| of_each_kind().map(of).sum::<usize>();

    #[expect(
        clippy::disallowed_methods,
        reason = "the check must not share the model's reader"
    )]
    let sql = rusqlite::Connection::open(&copy).unwrap();

    let mut seconds = 0;
    for attempt in runs
        .iter()
        .flat_map(|run| &run.tasks)
        .flat_map(|task| &task.attempts)
    {
        let length = attempt.span(now).map(|span| span.seconds);
        let row = sql.query_row(SECONDS, [as_of, &attempt.id], |row| {
            row.get::<_, Option<i64>>(0)
        });
        // An attempt on a paired server has no row here.
        if let Some(recorded) = row.optional().unwrap() {
            assert_eq!(length, recorded, "{} in {file}", attempt.id);
        }
        seconds += length.unwrap_or(0);
    }
    let counts: (i64, i64) = sql
        .query_row(RETRIES_AND_FAILURES, [], |row| row.try_into())
        .unwrap();
    let groups = facts["runs"].as_array().unwrap().iter();
    let states = groups.flat_map(|run| run["questions"].as_object().unwrap().values());
    let questions: usize = states.map(|list| list.as_array().unwrap().len()).sum();

    let retries = count(|counts| counts.retries);
    let failures =
        count(|counts| counts.failures + counts.stopped + counts.failed_starts + counts.rejected);
    assert_eq!((retries as i64, failures as i64), counts, "{file}");
    let attempts = &facts["totals"]["attempts"];
    assert_eq!(attempts, count(|counts| counts.attempts), "{file}");
    assert_eq!(attempts, bars, "{file}");
    let timed = of_each_kind().map(|counts| counts.seconds + counts.open_seconds);
    assert_eq!(timed.sum::<i64>(), seconds, "{file}");
    assert_eq!(count(|counts| counts.questions), questions, "{file}");
    assert_eq!(
        facts["totals"]["tasks"],
        TaskTable::new(&runs, &Filter::default(), now).total,
        "{file}"
    );
}
