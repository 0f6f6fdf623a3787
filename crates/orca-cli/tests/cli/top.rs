//! `orca-viz top` in a pseudo-terminal.

use std::io::{Read, Write};
use std::num::NonZero;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use orca_fixtures::testing::{KillOnDrop, assert_has, eventually, files_in, wait_until};
use orca_fixtures::{Era, Fixture, scenarios};
use parking_lot::Mutex;
use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use vt100::MouseProtocolMode;

use crate::support::{User, variables_of};

/// The binary in a terminal of 100×30. Dropping it kills the process.
pub(crate) struct Top {
    child: KillOnDrop,
    pty: Arc<Pty>,
    terminal: Arc<Mutex<Terminal>>,
    modes_before: LocalModes,
}

struct Terminal {
    parser: vt100::Parser,
    written: Vec<u8>,
}

impl Top {
    pub(crate) fn start(user: &User, line: &str) -> Self {
        Self::start_with(user, line, &[])
    }

    pub(crate) fn start_with(user: &User, line: &str, variables: &[(&str, &str)]) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(30, 100)).unwrap();
        let modes_before = tcgetattr(&pty).unwrap().local_modes;
        let sealed = user.command(line.split_whitespace());
        let child = Command::new(sealed.get_program())
            .args(sealed.get_args())
            .env_clear()
            .envs(variables_of(&sealed))
            .envs(variables.iter().copied())
            .current_dir(user.path(""))
            .spawn(pts)
            .unwrap();

        let (parser, written) = (vt100::Parser::new(cells(30), cells(100), 0), Vec::new());
        let terminal = Arc::new(Mutex::new(Terminal { parser, written }));
        let pty = Arc::new(pty);
        thread::spawn({
            let (pty, terminal) = (Arc::clone(&pty), Arc::clone(&terminal));
            move || {
                let mut bytes = [0; 4096];
                while let Ok(count @ 1..) = (&*pty).read(&mut bytes) {
                    let mut terminal = terminal.lock();
                    terminal.parser.process(&bytes[..count]);
                    terminal.written.extend(&bytes[..count]);
                }
            }
        });
        Self {
            child: KillOnDrop(child),
            pty,
            terminal,
            modes_before,
        }
    }

    pub(crate) fn keys(&self, keys: &str) -> &Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub(crate) fn screen(&self) -> vt100::Screen {
        self.terminal.lock().parser.screen().clone()
    }

    fn written(&self) -> String {
        String::from_utf8_lossy(&self.terminal.lock().written).into_owned()
    }

    #[track_caller]
    pub(crate) fn until(&self, text: &str) -> &Self {
        wait_until(text, || self.screen().contents().contains(text));
        self
    }

    pub(crate) fn resize(&self, rows: u16, columns: u16) -> &Self {
        let mut terminal = self.terminal.lock();
        let screen = terminal.parser.screen_mut();
        screen.set_size(cells(rows), cells(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
        self
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child.0), signal).unwrap();
    }

    #[track_caller]
    fn ends_restored(&mut self) {
        assert!(eventually(|| self.child.0.try_wait().unwrap()).success());
        let restored = |screen: &vt100::Screen| !screen.alternate_screen() && !screen.hide_cursor();
        let screen = eventually(|| Some(self.screen()).filter(restored));
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        assert!(!screen.bracketed_paste());
        assert_eq!(tcgetattr(&self.pty).unwrap().local_modes, self.modes_before);
    }
}

impl Drop for Top {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("The screen was:\n{}", self.screen().contents());
        }
    }
}

fn cells(count: u16) -> NonZero<u16> {
    NonZero::new(count).unwrap()
}

/// The command line, with ages fixed at the fixture's time.
fn top_as_of(orca: &Fixture) -> String {
    format!("top --now {}", orca.now().to_rfc3339())
}

#[test]
fn it_takes_keys_and_shows_commits_as_they_come() {
    let orca = Fixture::new(Era::Runs);
    orca.go_live();
    orca.mark_running();
    let run = orca.run("Ship the importer");
    let worker = orca.worker(run, "Parse the CSV");
    let mut top = Top::start(&User::of(&orca), &top_as_of(&orca));
    top.until("Orca running").until("Parse the CSV");

    top.keys("\x1b[B\x1b[B2").until("coordinator → A1");
    orca.ask(worker, "Which delimiter?", &["comma", "tab"]);
    top.until("Which delimiter?").until("[comma] [tab]");
    orca.task(run, "Load the rows");
    top.until("Load the rows");

    top.keys("y").until("Copied ORCA_USER_DATA_PATH=");
    // "ORC" in base64, as the start of a request to set the clipboard.
    assert_has(&top.written(), "\x1b]52;c;T1JD");
    top.keys("/load")
        .until("1 task")
        .keys("\r\r1")
        .until("has not dispatched it yet");
    top.resize(15, 60).until("q quit ─");
    top.keys("?").until("Keys").keys("q");
    top.ends_restored();
}

#[test]
fn it_is_silent_while_nothing_on_screen_changes() {
    let orca = Fixture::new(Era::Runs);
    orca.mark_running();
    // Ages follow the clock here, but one of hours stays the same for the length of the test.
    orca.set_now(chrono::Utc::now() - chrono::TimeDelta::minutes(130));
    let run = orca.run("Ship the importer");
    orca.succeed(orca.worker(run, "Parse the CSV"));
    orca.read_mail(run);
    let top = Top::start(&User::of(&orca), "top");
    top.until("finished or dormant").until("┘");
    let before = eventually(|| Some(top.written()).filter(|text| text.ends_with("\x1b[0m")));

    orca.sql("UPDATE tasks SET spec = 'not on screen'");
    top.keys("kzk\x1b[<35;10;10M");
    thread::sleep(Duration::from_millis(2500));
    assert_eq!(top.written(), before);
}

#[test]
fn it_restores_the_terminal_however_it_is_ended() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let endings: [fn(&Top); 5] = [
        |top| _ = top.keys("q"),
        |top| _ = top.keys("/typing\x03"),
        |top| top.signal(Signal::TERM),
        |top| top.signal(Signal::INT),
        |top| top.signal(Signal::HUP),
    ];
    for end in endings {
        let mut top = Top::start(&user, "top");
        let screen = top.until("Orca stopped").screen();
        assert!(screen.alternate_screen() && screen.hide_cursor());
        assert_ne!(tcgetattr(&top.pty).unwrap().local_modes, top.modes_before);
        end(&top);
        top.ends_restored();
    }
}

#[test]
fn ctrl_z_does_not_stop_it_for_good_where_no_shell_could_continue_it() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let mut top = Top::start(&user, "top");
    top.until("Orca stopped").keys("\x1a");
    eventually(|| (top.written().matches("\x1b[?1049h").count() == 2).then_some(()));
    top.until("Orca stopped").keys("q");
    top.ends_restored();
}

#[test]
fn it_counts_the_tasks_that_the_command_lists() {
    let orca = scenarios::newest();
    let user = User::of(&orca);
    for filter in [
        "*audit*/*",
        "--status failed",
        "--agent codex",
        "--needs-me",
        "ship --agent A1",
    ] {
        let total = &user.json(&format!("tasks {filter}"))["total"];
        Top::start(&user, &format!("top {filter}")).until(&format!("· {total} task"));
    }
}

#[test]
fn no_color_and_ascii_send_plain_bytes() {
    let orca = scenarios::stuck();
    let top = Top::start_with(&User::of(&orca), "top --ascii", &[("NO_COLOR", "1")]);
    let written = top.until("q quit").written();
    assert!(
        written.is_ascii() && !written.contains("38;"),
        "{written:?}"
    );
}

#[test]
fn escapes_in_the_data_never_reach_the_terminal() {
    let orca = scenarios::hostile();
    let user = User::of(&orca);
    let top = Top::start(&user, "top");
    top.until("=1+1")
        .keys("jj2")
        .until("coordinator")
        .keys("3")
        .until("<script>");
    let written = top.written();
    assert!(!written.contains(['\x07', '\u{9b}', '\u{202e}']) && !written.contains("\x1b]"));
    assert_eq!(
        written.matches("\x1b[2J").count(),
        1,
        "only the first frame clears"
    );
}

#[test]
fn an_archive_replays_without_its_database() {
    let orca = scenarios::runs();
    let user = User::of(&orca);
    let run = orca.run_id("Ship the payments service");
    user.run(&format!("export {run} --out run.json"))
        .succeeded();
    drop(orca);
    let top = Top::start(&user, "top --archive run.json");
    top.until("Archived").until("Refunds");
}

#[test]
fn the_demo_plays_and_leaves_nothing_behind() {
    let user = User::new();
    let mut top = Top::start(&user, "top --demo");
    top.until("This is a demo")
        .until("working")
        .signal(Signal::TERM);
    top.ends_restored();
    wait_until("its files to go", || files_in(&user.path("tmp")).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn live_context_shows_tool_calls_prompts_and_agents_in_no_run() {
    use serde_json::json;

    let orca = Fixture::new(Era::Runs);
    orca.set_now(chrono::Utc::now());
    orca.mark_running();
    let worker = orca.worker(orca.run("Ship the importer"), "Parse the CSV");
    let now = orca.now().timestamp_millis();
    let agent = |pane: &str, state: &str, input: &str| {
        json!({"paneKey": pane, "state": state, "agentType": "claude", "toolName": "Bash",
            "toolInput": input, "stateStartedAt": now, "updatedAt": now})
    };
    let pane = worker.terminal.pane.unwrap();
    let agents = [
        agent(&pane, "blocked", "rm -r build"),
        agent("t:stray", "working", "make"),
    ];
    let worktree = json!({"repo": "shop", "hostId": "local", "path": "/src/shop",
        "branch": "refs/heads/csv", "agents": agents});
    orca.answer_command(
        "worktree",
        json!({"truncated": false, "worktrees": [worktree]}),
    );
    orca.answer_command("terminal", json!({"truncated": false, "terminals": []}));

    let user = User::of(&orca);
    Top::start(&user, "top --orca-enrichment")
        .until("Parse the CSV")
        .keys("4")
        .until("orca-ide");
    user.install("orca-ide", r#". "$ORCA_USER_DATA_PATH/$1.sh""#);
    let top = Top::start(&user, "top --orca-enrichment");
    top.until("1 needs you")
        .until("⚠ permission")
        .until("A1  claude  asks permission: Bash rm -r build");
    top.until("1 in no run").until("Bash make");
}
