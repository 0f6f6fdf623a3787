//! What agents' own files add.

use insta::assert_snapshot;
use orca_fixtures::agents::{Hook, HookFile, Program, Transcript};
use orca_fixtures::{Era, Fixture, Start};
use orca_model::{Environment, Platform, Source};
use tempfile::TempDir;

use super::viewer::{SMALL, USUAL, Viewer, WIDE, options};
use crate::config::Config;

/// An Orca with a hook file, and the home in which its agents keep their transcripts.
struct Machine {
    orca: Fixture,
    home: TempDir,
    hooks: HookFile,
}

impl Machine {
    fn new() -> Self {
        let orca = Fixture::new(Era::Runs);
        orca.mark_running();
        let (home, hooks) = (tempfile::tempdir().unwrap(), HookFile::new(orca.dir()));
        Self { orca, home, hooks }
    }

    fn agent(&self, program: Program, directory: &str) -> Transcript {
        Transcript::start(
            program,
            self.home.path(),
            directory,
            directory,
            self.orca.now(),
        )
    }

    /// A coordinator, and its worker in the middle of a test run.
    fn start_run(&mut self) -> Transcript {
        let run = self.orca.run("Rebuild checkout");
        let mut coordinator = self.agent(Program::Claude, "/src/shop");
        coordinator.prompt("Rebuild the checkout");
        coordinator.create_run(&run.id);
        coordinator.set_context(150_000);
        let wait = "orca orchestration check --wait";
        coordinator.call(wait);
        self.hooks.report(
            &run.coordinator.pane.unwrap(),
            &coordinator,
            Hook::InTool(wait),
        );

        let task = self.orca.task(run, "Card form");
        let worker = self.orca.start_with(
            task,
            Start::agent("claude").worktree("shop", "/src/shop/cards"),
        );
        let mut agent = self.agent(Program::Claude, "/src/shop/cards");
        agent.dispatch(&task.id, &worker.id);
        agent.run("cat form.ts", "what the tool printed");
        agent.compact();
        agent.call("npm test");
        self.hooks.report(
            &worker.terminal.pane.unwrap(),
            &agent,
            Hook::InTool("npm test"),
        );
        agent
    }

    fn start_alone(&mut self) {
        let mut agent = self.agent(Program::Codex, "/src/atlas");
        agent.prompt("Tidy the tiles");
        agent.run("ls tiles", "a b");
        agent.finish("All finished.");
        self.hooks
            .report("tab:atlas", &agent, Hook::Stopped("All finished."));
    }

    fn view(&self) -> Viewer {
        self.orca.pass_seconds(40);
        let environment = Environment::new(Platform::Linux).with_home(self.home.path());
        let source = Source::open_with(
            self.orca.path(),
            options(&self.orca).environment(environment),
        )
        .unwrap();
        source.count_usage(None);
        Viewer::over(source, Config::default())
    }
}

#[test]
fn now_has_a_line_for_each_agent() {
    let mut machine = Machine::new();
    machine.start_run();
    machine.start_alone();
    let mut viewer = machine.view();
    let screens = [SMALL, USUAL, WIDE].map(|size| viewer.resize(size).screen());
    assert_snapshot!(screens.join("\n"));
}

#[test]
fn a_task_shows_its_agents_figures_and_follows_its_steps() {
    let mut machine = Machine::new();
    let mut agent = machine.start_run();
    let mut viewer = machine.view();
    assert_snapshot!(viewer.select("Card form").keys("\n").screen());

    viewer.keys("8").shows("cat form.ts").lacks("npm run lint");
    agent.output("what the tool printed", 0);
    agent.call("npm run lint");
    viewer
        .refresh()
        .shows("npm run lint")
        .lacks("what the tool printed");
}

#[test]
fn an_agent_in_no_run_opens_on_a_screen_of_its_own_and_can_be_searched_for() {
    let mut machine = Machine::new();
    machine.start_alone();
    let mut viewer = machine.view();
    viewer
        .lacks("No runs")
        .lacks("ls tiles")
        .click("Tidy the tiles");
    assert_snapshot!(viewer.screen());
    viewer.keys("\x08").shows("At work").lacks("ls tiles");
    viewer
        .keys("sall finished\n")
        .shows("1 match")
        .keys("j\n")
        .shows("ls tiles");
}

#[test]
fn usage_is_summed_in_the_way_that_is_chosen() {
    let mut machine = Machine::new();
    machine.start_run();
    machine.start_alone();
    let mut viewer = machine.view();
    viewer.click("usage").shows("atlas").lacks("gpt-6.3-astra");
    viewer.click("model").shows("gpt-6.3-astra").lacks("atlas");
}

#[test]
fn an_edited_file_shows_its_name_in_a_narrow_window_and_leads_to_its_task() {
    let mut machine = Machine::new();
    let mut agent = machine.start_run();
    agent.output("", 0);
    agent.edit("packages/checkout/src/components/payment/form.ts");
    agent.begin_edit("card.ts");
    let mut viewer = machine.view();
    viewer.shows("Edit card.ts");
    viewer
        .click("changes")
        .resize(SMALL)
        .shows("/form.ts")
        .lacks("card.ts");
    assert_eq!(viewer.click("/form.ts").selection(), "Card form");
}
