//! `orca-viz prices update`, against a server on loopback.

use std::fs;

use orca_fixtures::agents::Program;
use orca_fixtures::testing::assert_has;
use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::support::User;

/// Someone whose agent runs a model that no release knows, and its tokens in millions.
fn with_a_new_model() -> (User, f64) {
    let user = User::new();
    let (mut agent, _) = user.agent(Program::Claude, "shop", "Add the cart");
    agent.set_model("claude-future-9");
    agent.finish("It is added.");
    (user, agent.spent().tokens() as f64 / 1e6)
}

fn genai_prices(price: f64) -> String {
    let prices = json!({"input_mtok": price, "output_mtok": price, "cache_read_mtok": price,
        "cache_write_mtok": price, "cache_write_1h_mtok": price});
    json!([{"id": "anthropic", "models": [{"id": "claude-future-9", "prices": prices}]}])
        .to_string()
}

#[track_caller]
fn assert_cost(user: &User, dollars: f64) {
    let cost = user.json("usage")["total"]["cost_usd"].as_f64().unwrap();
    assert!((cost - dollars).abs() < 0.001, "{cost} is not {dollars}");
}

#[test]
fn new_prices_apply_to_tokens_that_were_counted_before() {
    let (user, millions) = with_a_new_model();
    assert_eq!(user.json("usage")["total"]["cost_usd"], Value::Null);
    for line in ["usage", "sessions", "status"] {
        let shown = user.run(line).succeeded();
        assert_has(&shown.stdout, "`orca-viz prices update`");
    }

    let list = Endpoint::answering(&[302]);
    list.answer(200, &genai_prices(1000.0));
    assert_eq!(
        user.json(&format!("prices update --from {}", list.url))["models"],
        1
    );
    assert_cost(&user, millions * 1000.0);

    let litellm = json!({"claude-future-9": {"litellm_provider": "anthropic", "mode": "chat",
        "input_cost_per_token": 0.002, "output_cost_per_token": 0.002,
        "cache_read_input_token_cost": 0.002, "cache_creation_input_token_cost": 0.002,
        "cache_creation_input_token_cost_above_1hr": 0.002}});
    user.write("list.json", format!("\u{feff}{litellm}"));
    user.run("prices update --from list.json").succeeded();
    assert_cost(&user, millions * 2000.0);
}

#[test]
fn a_bad_list_keeps_the_old_table() {
    let (user, millions) = with_a_new_model();
    let (list, good) = (Endpoint::answering(&[]), genai_prices(1000.0));
    let update = || user.run(&format!("prices update --from {}", list.url));
    list.answer(200, &good);
    update().succeeded();
    let stored = fs::read(user.path("viz/prices.json")).unwrap();

    let mut errors = String::new();
    for (status, body) in [
        (500, good.as_str()),
        (302, ""),
        (200, ""),
        (200, "<html>Sign in to this network</html>"),
        (200, &good[..good.len() / 2]),
        (200, "[]"),
        (200, &genai_prices(-1.0)),
        (200, &genai_prices(3e6)),
    ] {
        list.answer(status, body);
        let outcome = update();
        assert_eq!((outcome.code, &*outcome.stdout), (1, ""), "{outcome}");
        assert_eq!(fs::read(user.path("viz/prices.json")).unwrap(), stored);
        errors += &outcome.stderr.replace(&list.url, "URL");
    }
    insta::assert_snapshot!(errors);
    assert_cost(&user, millions * 1000.0);
}

#[test]
fn the_stored_table_of_version_1_is_read() {
    let (user, millions) = with_a_new_model();

    user.write("viz/prices.json", include_str!("../samples/prices-v1.json"));
    assert_cost(&user, millions * 1000.0);
}
