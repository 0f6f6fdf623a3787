use orca_fixtures::{Era, Fixture, Start};
use orca_model::present::{Filter, Thread};

use super::{latest, open};

fn shop() -> Fixture {
    let orca = Fixture::new(Era::Runs);
    orca.run("Plan the checkout");
    let search = orca.run("Search");
    orca.succeed(orca.worker_with(search, "Index the cart", Start::agent("codex")));
    orca.read_mail(search);
    orca.pass_minutes(1);

    let checkout = orca.run("Rebuild CHECKOUT");
    let cart = orca.task(checkout, "Split src/cart.rs");
    let first = orca.start_with(cart, Start::agent("codex"));
    orca.pass_seconds(1);
    orca.crash(first);
    let second = orca.start_with(cart, Start::agent("claude"));
    orca.pass_seconds(1);
    orca.reply(orca.ask(second, "Keep the old name?", &[]), "No");
    orca.fail(orca.worker_with(checkout, "Überweisung [EU]", Start::agent("gemini")));
    orca.gated(checkout, "Roll out", "Today?");
    orca.read_mail(checkout);
    orca
}

#[test]
fn each_condition_narrows_the_tasks() {
    let orca = shop();
    let runs = open(&orca).all_runs().unwrap();
    let (cart, transfer) = ("Split src/cart.rs", "Überweisung [EU]");
    let (roll_out, index) = ("Roll out", "Index the cart");
    let any = Filter::default;
    for (filter, expected) in [
        (any(), vec![cart, transfer, roll_out, index]),
        (any().pattern("  "), vec![cart, transfer, roll_out, index]),
        (any().pattern("checkout"), vec![cart, transfer, roll_out]),
        (any().pattern("CART"), vec![cart, index]),
        (any().pattern("checkout/cart"), vec![cart]),
        (any().pattern("search/"), vec![index]),
        (any().pattern("*/*cart"), vec![index]),
        (any().pattern("*/{roll,index}*"), vec![roll_out, index]),
        (any().pattern("src/cart.rs"), vec![cart]),
        (any().pattern("überw"), vec![transfer]),
        (any().pattern("[e"), vec![transfer]),
        (any().pattern(&orca.task_id(roll_out)), vec![roll_out]),
        (any().pattern("search/roll"), vec![]),
        (any().status("done"), vec![index]),
        (
            any().status("Completed").status("blocked"),
            vec![roll_out, index],
        ),
        (any().agent("CODEX"), vec![cart, index]),
        (any().agent("a2"), vec![cart]),
        (any().agent("codex").status("dispatched"), vec![cart]),
        (any().task(orca.task_id(index).as_str().into()), vec![index]),
        (any().needs_me(), vec![roll_out]),
    ] {
        let kept = runs.iter().flat_map(|run| filter.tasks(run));
        let titles: Vec<_> = kept.map(|task| task.title.as_str()).collect();
        assert_eq!(titles, expected, "{filter:?}");
    }
}

#[test]
fn a_run_without_tasks_is_kept_only_by_its_name() {
    let runs = open(&shop()).all_runs().unwrap();
    let labels = |filter: Filter| {
        let kept = runs.iter().filter(|run| filter.keeps_run(run));
        kept.map(|run| run.summary.label.as_str())
            .collect::<Vec<_>>()
    };
    let checkout = Filter::default().pattern("checkout");
    assert_eq!(
        labels(checkout.clone()),
        ["Rebuild CHECKOUT", "Plan the checkout"]
    );
    assert_eq!(labels(checkout.status("failed")), ["Rebuild CHECKOUT"]);
}

#[test]
fn an_agent_keeps_its_own_half_of_the_conversation_with_the_answers() {
    let detail = latest(&shop());
    let labels = |filter: Filter| {
        let threads = filter.threads(&detail);
        let turns = threads.iter().flat_map(Thread::turns);
        Vec::from_iter(turns.map(|turn| turn.label()))
    };
    assert_eq!(
        labels(Filter::default().agent("A2")),
        ["dispatch", "question", "answer"]
    );
    assert_eq!(
        labels(Filter::default().agent("gemini")),
        ["dispatch", "report"]
    );
    assert_eq!(labels(Filter::default().pattern("roll")), ["gate"]);
    assert_eq!(labels(Filter::default()).len(), detail.turns.len());
}
