//! How full a context is, and what its tokens cost.

use orca_fixtures::agents::{Hook, Program, Spent};
use orca_model::Usage;
use orca_model::present::{cost, unpriced};
use orca_model::setup::{ModelSettings, PriceTable};
use serde_json::json;

use super::usage::everything;
use super::{Agent, Machine};

fn usage(machine: &Machine, agent: &Agent) -> Usage {
    machine.session(agent).usage.clone().unwrap()
}

#[test]
fn the_window_is_the_one_that_claude_compacts_against() {
    let (opus, sonnet) = ("claude-opus-5-6", "claude-sonnet-4-6");
    let chosen = |id: &str| {
        let attachment = json!({"type": "model", "identity": {"modelId": id}});
        Some(json!({"type": "attachment", "attachment": attachment}))
    };
    let raised =
        json!({"type": "system", "commandRun": {"command": "autocompact", "args": "600k"}});
    let long = chosen("claude-sonnet-4-6[1m]");
    for (model, line, context, window) in [
        (opus, None, 372_000, Some(400_000)),
        (opus, Some(raised), 372_000, Some(600_000)),
        (opus, None, 450_000, Some(1_000_000)),
        ("claude-sonnet-5-6", None, 372_000, Some(1_000_000)),
        (sonnet, chosen(sonnet), 186_000, Some(200_000)),
        (sonnet, long, 186_000, Some(1_000_000)),
        (sonnet, None, 186_000, None),
        (sonnet, None, 250_000, Some(1_000_000)),
        ("claude-of-next-year", None, 186_000, None),
    ] {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(Program::Claude);
        line.into_iter()
            .for_each(|line| machine.append(&agent, line));
        agent.transcript.set_model(model);
        agent.transcript.set_context(context);
        machine.call(&mut agent, "make");
        let usage = usage(&machine, &agent);
        assert_eq!(usage.context_tokens, Some(agent.transcript.context()));
        assert_eq!(usage.context_window, window, "{model} at {context}");
        let is_high = window.is_some_and(|window| context * 10 > window * 8);
        machine.check(is_high.then_some("(suspect context-high)").as_slice());
    }
}

#[test]
fn an_advisor_adds_to_the_tokens_and_not_to_the_context() {
    let mut machine = Machine::new();
    let agent = machine.prompted(Program::Claude);
    let pass = |kind: &str, input: u64| json!({"type": kind, "model": "claude-opus-5-6", "input_tokens": input});
    let passes = [
        pass("message", 200_000),
        pass("advisor_message", 205_000),
        pass("message", 203_000),
    ];
    let message = json!({
        "id": "msg_1", "model": "claude-opus-5-6", "content": [],
        "usage": {"input_tokens": 403_000, "iterations": passes},
    });
    machine.append(&agent, json!({"type": "assistant", "message": message}));
    let usage = usage(&machine, &agent);
    assert_eq!(usage.context_tokens, Some(203_000));
    assert_eq!(usage.input, 608_000);
    machine.check(&[]);
}

#[test]
fn a_context_is_unknown_between_a_compaction_and_the_next_response() {
    for program in super::EVERY_PROGRAM {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        agent.transcript.set_context(100_000);
        machine.write(&mut agent, |agent| {
            agent.run("make", "");
            agent.compact();
        });
        let compacted = usage(&machine, &agent);
        assert_eq!(compacted.context_tokens, None, "{program:?}");
        assert_eq!(compacted.compactions, 1, "{program:?}");
        machine.write(&mut agent, |agent| agent.run("make", ""));
        let later = usage(&machine, &agent);
        assert_eq!(
            later.context_tokens,
            Some(agent.transcript.context()),
            "{program:?}"
        );
        assert_eq!(later.tokens(), agent.tokens(), "{program:?}");
    }
}

#[track_caller]
fn assert_costs(usage: &Usage, spent: Spent, prices: [f64; 4]) {
    let tokens = [
        spent.input,
        spent.output,
        spent.cache_read,
        spent.cache_write,
    ];
    let parts = tokens
        .into_iter()
        .zip(prices)
        .map(|(tokens, price)| tokens as f64 * price / 1e6);
    let (cost, expected) = (usage.cost_usd.unwrap().as_f64(), parts.sum::<f64>());
    assert!((cost - expected).abs() < 1e-5, "{cost} is not {expected}");
}

#[test]
fn the_default_models_have_their_list_prices() {
    use Program::{Claude, Codex};
    // Half of Claude's cache writes here are for an hour, which costs more.
    for (program, model, context, prices) in [
        (Claude, "claude-opus-5-6", 100_000, [4.0, 20.0, 0.2, 6.5]),
        (Claude, "claude-sonnet-5-6", 100_000, [2.0, 10.0, 0.1, 3.25]),
        (Codex, "gpt-6.3-astra", 100_000, [8.0, 40.0, 0.4, 10.0]),
        (Codex, "gpt-6.3-astra", 280_000, [16.0, 60.0, 0.8, 20.0]),
    ] {
        let mut machine = Machine::new();
        let mut agent = machine.prompted(program);
        agent.transcript.set_model(model);
        agent.transcript.set_context(context);
        machine.call(&mut agent, "make");
        assert_costs(&usage(&machine, &agent), agent.transcript.spent(), prices);
    }
}

#[test]
fn a_new_model_has_no_cost_until_a_list_or_the_user_gives_its_prices() {
    const MODEL: &str = "claude-of-next-year";
    let mut machine = Machine::new();
    let mut agent = machine.in_no_run(Program::Claude);
    let (known, before) = (usage(&machine, &agent).cost_usd, agent.transcript.spent());
    agent.transcript.set_model(MODEL);
    machine.act(&mut agent, Hook::Thinking, |agent| agent.run("make", ""));
    let total = everything(&machine.open()).total;
    assert_eq!(total.cost_usd, known);
    assert!(cost(&total).unwrap().starts_with("over ~$"));
    let advice = unpriced(&total).unwrap();
    assert!(advice.contains(MODEL) && advice.contains("orca-viz prices update"));

    let of_new_model = |source| {
        let query = orca_model::UsageQuery::new(orca_model::UsageBy::Model).model(MODEL);
        super::usage::report(&source, &query).total
    };
    let spent = agent.transcript.spent() - before;
    let mut settings = ModelSettings::default();
    (settings.input, settings.output) = (Some(2.0), Some(2.0));
    (settings.cache_read, settings.cache_write) = (Some(2.0), Some(2.0));
    let with_settings = machine.open_with(|options| options.model(MODEL, settings));
    assert_costs(&of_new_model(with_settings), spent, [2.0; 4]);

    // The tally holds tokens, so a later list applies to what it has counted.

    assert_eq!(of_new_model(machine.open_with_tally()).cost_usd, None);
    std::fs::remove_file(agent.transcript.path()).unwrap();
    let prices = json!({"input_mtok": 3, "output_mtok": 3, "cache_read_mtok": 3, "cache_write_mtok": 3, "cache_write_1h_mtok": 3});
    let list = json!([{"id": "anthropic", "models": [{"id": MODEL, "prices": prices}]}]);
    let table = PriceTable::from_list(&list.to_string(), machine.orca.now().date_naive());
    table.unwrap().save_in(&machine.tally_directory()).unwrap();
    assert_costs(&of_new_model(machine.open_with_tally()), spent, [3.0; 4]);
}
