//! How much of a plan is left, from the readings in Codex's transcripts.

use chrono::TimeDelta;
use orca_fixtures::agents::Program;
use orca_model::alerts::Alerts;
use orca_model::{PlanLimit, Timestamp};

use super::{Agent, Machine};

/// The agent gets a response every five minutes, each with the next of these percentages.
fn read(machine: &Machine, agent: &mut Agent, percentages: &[f64], resets_at: Timestamp) {
    for &percent in percentages {
        machine.orca.pass_seconds(5 * 60 - 2);
        machine.write(agent, |agent| {
            agent.set_plan_use(percent, resets_at);
            agent.run("make", "");
        });
    }
}

fn of_five_hours(machine: &Machine) -> Vec<PlanLimit> {
    let mut limits = machine.snapshot().limits.clone();
    limits.retain(|limit| limit.window_minutes == 300);
    limits
}

#[test]
fn a_forecast_needs_a_pace_and_a_finding_needs_that_to_matter() {
    // The readings, the minutes until the plan is full, and whether that is a finding.
    let cases: [(&[f64], Option<i64>, bool); 7] = [
        (&[60.0, 65.0, 70.0], Some(30), true),
        (&[10.0, 15.0, 20.0], Some(80), false),
        (&[65.0, 70.0], None, false),
        (&[70.0, 70.0, 70.0], None, false),
        (&[69.0, 69.0, 70.0], None, false),
        (&[20.0, 70.0, 25.0, 75.0], None, false),
        (&[96.0], None, true),
    ];
    for (percentages, minutes, is_finding) in cases {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(Program::Codex);
        let resets_at = machine.orca.now() + TimeDelta::hours(3);
        read(&machine, &mut agent, percentages, resets_at);
        let now = machine.orca.now();
        let [limit, week] = &machine.snapshot().limits[..] else {
            panic!("there are two windows");
        };
        assert_eq!(Some(&limit.used_percent), percentages.last());
        assert_eq!(limit.as_of, now);
        assert_eq!(limit.resets_at, Some(resets_at));
        assert_eq!(week.used_percent, 41.0);
        assert_eq!(
            limit.full_at.map(|at| (at - now).num_minutes()),
            minutes,
            "{percentages:?}"
        );
        machine.check(is_finding.then_some("suspect plan-limit").as_slice());
    }
}

#[test]
fn a_window_is_one_finding_and_one_alert_however_many_agents_draw_on_it() {
    let mut machine = Machine::new();
    let mut agents = [(); 3].map(|()| machine.prompted(Program::Codex));
    let mut alerts = Alerts::new(&machine.snapshot());
    let resets_at = machine.orca.now() + TimeDelta::hours(3);
    let mut alerted = 0;
    for (agent, step) in agents.iter_mut().zip(0_i32..) {
        // Each is told a slightly different time.
        let resets_at = resets_at + TimeDelta::seconds(i64::from(step) * 20);
        read(&machine, agent, &[92.0 + f64::from(step)], resets_at);
        alerted += alerts.fresh(&machine.snapshot()).len();
    }
    machine.finds(
        "suspect plan-limit",
        "has used 94% of its limit for 5 hours",
    );
    assert_eq!(alerted, 1);
}

#[test]
fn a_reading_outlasts_its_agent_but_not_its_window() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Codex);
    let resets_at = machine.orca.now() + TimeDelta::hours(3);
    read(&machine, &mut agent, &[86.0, 91.0, 96.0], resets_at);
    machine.say(&mut agent, "Done.");
    agent.quit();
    machine.orca.pass_hours(2);
    let limit = &of_five_hours(&machine)[0];
    assert_eq!((limit.used_percent, limit.full_at), (96.0, None));

    // A session that has had no response yet has no reading to replace it with.
    let _next = machine.prompted(Program::Codex);
    assert_eq!(of_five_hours(&machine).len(), 1);
    machine.orca.set_now(resets_at);
    assert_eq!(of_five_hours(&machine), []);
    machine.check(&[]);
}

#[test]
fn two_accounts_are_not_mixed_into_one_forecast() {
    let mut machine = Machine::new();
    let [mut one, mut other] = [(); 2].map(|()| machine.prompted(Program::Codex));
    let resets_at = machine.orca.now() + TimeDelta::hours(3);
    read(&machine, &mut one, &[10.0, 10.0], resets_at);
    let an_hour_later = resets_at + TimeDelta::hours(1);
    read(&machine, &mut other, &[70.0, 70.0], an_hour_later);
    let shown = |machine| {
        let limits = of_five_hours(machine).into_iter();
        Vec::from_iter(limits.map(|limit| (limit.used_percent, limit.full_at)))
    };
    assert_eq!(shown(&machine), [(10.0, None), (70.0, None)]);

    // An agent whose account is changed takes nothing of the old one with it.
    read(&machine, &mut one, &[70.0], an_hour_later);
    assert_eq!(shown(&machine), [(70.0, None)]);
}

#[test]
fn a_limit_that_has_stopped_an_agent_is_one_finding() {
    let mut machine = Machine::new();
    let mut agent = machine.prompted(Program::Codex);
    let resets_at = machine.orca.now() + TimeDelta::hours(3);
    read(&machine, &mut agent, &[96.0], resets_at);
    machine.write(&mut agent, |agent| agent.hit_limit(resets_at));
    machine.check(&["blocked usage-limit"]);
}
