//! Running `orca-viz` with no variables but ours, and a home of its own.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use std::{fmt, fs, thread};

use chrono::{TimeDelta, Utc};
use orca_fixtures::agents::{Process, Program, Status, Transcript};
use orca_fixtures::testing::{KillOnDrop, PATIENCE, assert_has, eventually, lines};
use orca_fixtures::{Era, Fixture, Run};
use serde_json::Value;
use tempfile::TempDir;

/// A run in which "Deploy" waits for an answer to "On a Friday?". The ids are the same each time,
/// as in copies of one database.
pub(crate) fn gated(objective: &str) -> (Fixture, Run) {
    let orca = Fixture::new(Era::Runs);
    let run = orca.run(objective);
    orca.gated(run, "Deploy", "On a Friday?");
    (orca, run)
}

/// A person at a shell. Their home is also the working directory, and holds `tmp`.
pub(crate) struct User {
    home: TempDir,
    database: Option<PathBuf>,
}

impl User {
    /// Someone who has no Orca.
    pub(crate) fn new() -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("tmp")).unwrap();
        Self {
            home,
            database: None,
        }
    }

    /// Someone whose `ORCA_VIZ_DB` names this fixture.
    pub(crate) fn of(orca: &Fixture) -> Self {
        Self {
            database: Some(orca.path().to_owned()),
            ..Self::new()
        }
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(relative)
    }

    /// Writes a file in the home, and the directories that lead to it.
    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The text of a file in the home, which is empty until the file exists.
    #[cfg(unix)]
    pub(crate) fn read(&self, relative: &str) -> String {
        match fs::read_to_string(self.path(relative)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            text => text.unwrap(),
        }
    }

    pub(crate) fn command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_orca-viz"));
        command
            .args(args)
            .env_clear()
            .env("TZ", "UTC")
            .stdin(Stdio::null());
        command.current_dir(self.home.path());
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.home.path())));
        command.envs(["TMPDIR", "TMP", "PATH"].map(|name| (name, self.path("tmp"))));
        command.env("ORCA_VIZ_HOME", self.path("viz"));
        command.envs(self.database.iter().map(|path| ("ORCA_VIZ_DB", path)));
        // Windows cannot open a socket without it.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        command
    }

    /// Runs a command line that is split at its spaces.
    pub(crate) fn run(&self, line: &str) -> Outcome {
        self.run_with(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub(crate) fn run_with(&self, args: &[&str]) -> Outcome {
        self.run_in(&[], args)
    }

    /// Runs a command with more variables.
    pub(crate) fn run_in(&self, variables: &[(&str, &str)], args: &[&str]) -> Outcome {
        let mut command = self.command(args);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        Outcome {
            line: self.without_paths(&args.join(" ")),
            code: output.status.code().expect("it ends by itself"),
            stdout: self.without_paths(str::from_utf8(&output.stdout).unwrap()),
            stderr: self.without_paths(str::from_utf8(&output.stderr).unwrap()),
        }
    }

    /// What a command prints, which must succeed.
    #[track_caller]
    pub(crate) fn output(&self, line: &str) -> String {
        self.run(line).succeeded().stdout
    }

    /// The document that a command prints when it is given `--json`.
    pub(crate) fn json(&self, line: &str) -> Value {
        let outcome = self.run(&format!("{line} --json")).succeeded();
        assert_eq!(outcome.stderr, "", "{line}");
        outcome.json()
    }

    /// Several commands with what they printed. What an earlier one has said about the source is
    /// not repeated.
    pub(crate) fn transcript(&self, lines: &[impl AsRef<str>]) -> String {
        let mut said = String::new();
        let mut transcript = Vec::new();
        for line in lines {
            let mut outcome = self.run(line.as_ref());
            let stderr = outcome.stderr.split_inclusive('\n');
            outcome.stderr = stderr.skip_while(|line| said.contains(line)).collect();
            said += &outcome.stderr;
            transcript.push(outcome.to_string());
        }
        transcript.join("\n")
    }

    pub(crate) fn start(&self, line: &str) -> Running {
        Running::start(self.command(line.split_whitespace()))
    }

    /// Starts an agent of this user's in `/src/PROJECT`, and prompts it five minutes ago.
    pub(crate) fn agent(
        &self,
        program: Program,
        project: &str,
        prompt: &str,
    ) -> (Transcript, Process) {
        let (directory, now) = (
            format!("/src/{project}"),
            Utc::now() - TimeDelta::minutes(5),
        );
        let mut agent = Transcript::start(program, self.home.path(), &directory, prompt, now);
        let mut process = Process::start(&agent);
        agent.prompt(prompt);
        process.set_status(Status::Busy, agent.now());
        (agent, process)
    }

    /// Makes an Orca where this user's commands discover it.
    #[cfg(unix)]
    pub(crate) fn own_orca(&self, era: Era) -> Fixture {
        fs::create_dir(self.path(".orca")).unwrap();
        Fixture::create_in(&self.path(".orca"), era, Utc::now())
    }

    /// Shell text for a stand-in for `ssh`, which runs its last argument as this user.
    #[cfg(unix)]
    pub(crate) fn as_far_side(&self) -> String {
        let program = Path::new(env!("CARGO_BIN_EXE_orca-viz"));
        let (home, programs) = (
            self.home.path().display(),
            program.parent().unwrap().display(),
        );
        format!(
            "env -i HOME='{home}' ORCA_VIZ_HOME='{home}/viz' PATH='{programs}' \
         /bin/sh -c 'for last; do :; done; exec $last' - \"$@\""
        )
    }

    /// Writes this user's `config.toml`.
    pub(crate) fn configure(&self, text: impl AsRef<[u8]>) {
        self.write("viz/config.toml", text);
    }

    /// Puts a shell script on this user's `PATH`.
    #[cfg(unix)]
    pub(crate) fn install(&self, name: &str, script: &str) {
        use std::os::unix::fs::PermissionsExt;

        let path = self.path("tmp").join(name);
        fs::write(&path, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn without_paths(&self, text: &str) -> String {
        let named = |text: &str, path: &Path, name| {
            let resolved = path.canonicalize().unwrap_or(path.to_owned());
            let text = text.replace(resolved.to_str().unwrap(), name);
            text.replace(path.to_str().unwrap(), name)
        };
        let text = named(text, self.home.path(), "~");
        match self.database.as_deref().and_then(Path::parent) {
            Some(orca) => named(&text, orca, "$ORCA"),
            None => text,
        }
    }
}

/// What a command did. It displays as a transcript, with `!` before each line of standard error.
pub(crate) struct Outcome {
    line: String,
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self}");
        self
    }

    /// It ended with this code, and its standard error has these words.
    #[track_caller]
    pub(crate) fn failed(self, code: i32, words: &str) -> Self {
        assert_eq!(self.code, code, "{self}");
        assert_has(&self.stderr, words);
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "$ orca-viz {}", self.line)?;
        for line in self.stderr.lines() {
            writeln!(f, "{}", format!("! {line}").trim_end())?;
        }
        write!(f, "{}", self.stdout)?;
        if self.code == 0 {
            Ok(())
        } else {
            writeln!(f, "[exit {}]", self.code)
        }
    }
}

/// A command that is still going. Dropping it kills the process.
pub(crate) struct Running {
    child: KillOnDrop,
    pub(crate) stdout: Lines,
    pub(crate) stderr: Lines,
}

impl Running {
    pub(crate) fn start(mut command: Command) -> Self {
        #[cfg(unix)]
        restore_signals(&mut command);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Self {
            stdout: Lines::of(child.stdout.take().unwrap()),
            stderr: Lines::of(child.stderr.take().unwrap()),
            child: KillOnDrop(child),
        }
    }

    /// Types a line, if it was started with a pipe for standard input.
    #[cfg(unix)]
    pub(crate) fn send(&mut self, line: impl fmt::Display) {
        use std::io::Write;

        writeln!(self.child.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[cfg(unix)]
    pub(crate) fn close_input(&mut self) {
        self.child.0.stdin = None;
    }

    /// The address that a server has printed.
    pub(crate) fn url(&self) -> String {
        let line = self.stdout.until("http://");
        line[line.find("http://").unwrap()..].to_owned()
    }

    #[cfg(unix)]
    pub(crate) fn pid(&self) -> rustix::process::Pid {
        rustix::process::Pid::from_child(&self.child.0)
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        signal(&self.child.0.id().to_string(), name);
    }

    /// Waits for its exit code. It has none if a signal ended it.
    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.child.0.try_wait().unwrap()).code()
    }
}

#[cfg(unix)]
pub(crate) fn signal(pid: &str, name: &str) {
    let kill = format!("kill -{name} {pid}");
    let status = Command::new("sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success(), "{kill}");
}

/// A new Git repository with nothing in it.
#[cfg(unix)]
pub(crate) fn repository() -> TempDir {
    let (tree, mut git) = (TempDir::new().unwrap(), Command::new("git"));
    git.arg("init").arg(tree.path()).env_remove("GIT_DIR");
    assert!(git.output().unwrap().status.success());
    tree
}

/// The variables that a command is given.
#[cfg(unix)]
pub(crate) fn variables_of(command: &Command) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    let variables = command.get_envs();
    variables.filter_map(|(name, value)| Some((name, value?)))
}

/// Under `nohup`, or in a script's background, the tests inherit ignored signals. The program would
/// inherit them in turn, and rightly go on ignoring them.
#[cfg(unix)]
#[expect(unsafe_code, reason = "there is no safe way to set a child's signals")]
fn restore_signals(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    // SAFETY: `signal` may be called between `fork` and `exec`, and these are valid arguments.
    unsafe {
        command.pre_exec(|| {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP] {
                libc::signal(signal, libc::SIG_DFL);
            }
            Ok(())
        });
    }
}

pub(crate) struct Lines(Receiver<String>);

impl Lines {
    fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || lines(stream).try_for_each(|line| sender.send(line)));
        Self(receiver)
    }

    /// Waits for the next line that holds `text`.
    #[track_caller]
    pub(crate) fn until(&self, text: &str) -> String {
        let mut passed = Vec::new();
        while let Ok(line) = self.0.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            passed.push(line);
        }
        panic!("{text:?} never came, only {passed:#?}");
    }

    pub(crate) fn next_json(&self) -> Value {
        serde_json::from_str(&self.until("")).unwrap()
    }
}

/// One field of each object in a JSON array, as text.
#[track_caller]
pub(crate) fn each<'a>(array: &'a Value, key: &str) -> Vec<&'a str> {
    let objects = array.as_array().expect("an array");
    objects
        .iter()
        .map(|object| object[key].as_str().expect("a string"))
        .collect()
}

/// Every command that prints, over every run and task that the user can see.
pub(crate) fn every_command(user: &User) -> Vec<Vec<String>> {
    let mut commands: Vec<Vec<&str>> = vec![
        vec!["runs"],
        vec!["tasks"],
        vec!["agents"],
        vec!["status", "--since", "10d"],
        vec!["status", "--short"],
        vec!["attention"],
        vec!["usage"],
        vec!["sessions", "--since", "10d"],
        vec!["changes"],
        vec!["doctor"],
        vec!["snooze"],
        vec!["wait", "--timeout", "0"],
        vec!["search", "e"],
    ];
    let (runs, tasks) = (user.json("runs"), user.json("tasks"));
    for id in each(&runs["runs"], "id") {
        commands.extend(["show", "log", "timeline", "attention"].map(|name| vec![name, id]));
    }
    for id in each(&tasks["tasks"], "id") {
        commands.push(vec!["task", id, "--output"]);
    }
    let owned = |args: Vec<&str>| args.into_iter().map(str::to_owned).collect();
    commands.into_iter().map(owned).collect()
}
