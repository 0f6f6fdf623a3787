//! Starting the system's `ssh`, and explaining why it ended.

use std::io;
use std::process::{Command, ExitStatus, Stdio};

use crate::data::{Outage, Timestamp};
use crate::system::process::{Child, Placement};
use crate::system::text::excerpt;

/// The far side's command, which follows the program and its flags.
const SUBCOMMAND: &str = "remote-serve";

/// These come before anything in the user's own configuration.
const OPTIONS: [&str; 10] = [
    // Nobody can answer a prompt.
    "BatchMode=yes",
    "ConnectTimeout=10",
    // So that `ssh` ends by itself on a dead link, even if this process was killed.
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    // A master would outlive the viewer. One that is already running is still used.
    "ControlMaster=no",
    // The far side is not trusted with this side's keys, ports or display.
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
];

const UPDATE: &str = "Install the same version of orca-viz on both machines.";
const WAIT: &str =
    "Check that the machine is awake and on the network. It is tried again by itself.";

/// How to reach orca-viz on another machine.
#[derive(Clone, Debug)]
pub(crate) struct Ssh {
    pub(crate) target: String,
    /// Shell text that starts orca-viz there.
    pub(crate) command: String,
}

/// Why a connection ended or was never made.
#[derive(Debug)]
pub(super) enum LinkFailure {
    Spawn(io::Error),
    /// With what it wrote to standard error.
    Exited(Option<ExitStatus>, String),
    Silent {
        seconds: u64,
    },
    /// orca-viz has started there, and has not sent its runs.
    Unlisted {
        seconds: u64,
    },
    /// With what `ssh` has printed.
    BrowserLogin(String),
    /// The far side speaks only other protocols. This is its own version.
    Version(String),
    Invalid(String),
}

impl Ssh {
    pub(super) fn spawn(&self) -> io::Result<Child> {
        let mut command = Command::new("ssh");
        command.arg("-T");
        command.args(OPTIONS.iter().flat_map(|option| ["-o", option]));
        command.args(["--", &self.target]);
        command.arg(format!("{} {SUBCOMMAND}", self.command));
        // A jump host's `ssh` does not inherit the options, and would open a window to ask.
        command.env("SSH_ASKPASS_REQUIRE", "never");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Child::spawn(&mut command, Placement::Detached)
    }

    pub(super) fn explain(&self, failure: &LinkFailure, since: Timestamp) -> Outage {
        let login;
        let (reason, next_step) = match failure {
            LinkFailure::Spawn(error) => (
                format!("ssh could not be started: {error}"),
                "Install OpenSSH's client, so that `ssh` is on the PATH.",
            ),
            LinkFailure::Silent { seconds } => {
                (format!("It has sent nothing for {seconds} s"), WAIT)
            }
            LinkFailure::Unlisted { seconds } => (
                format!("It has answered, but has not listed its runs within {seconds} s"),
                "Give it longer with --remote-wait.",
            ),
            LinkFailure::BrowserLogin(printed) => {
                // A banner may come first, and a summary has no room for the address.
                let lines = Vec::from_iter(printed.lines().filter(|line| !line.trim().is_empty()));
                let address = lines.iter().rposition(|line| line.contains("https://"));
                let last = address.unwrap_or(0);
                let words = lines.iter().take(last + 1).skip(last.saturating_sub(1));
                let words = Vec::from_iter(words.map(|line| excerpt(line, 400))).join(" ");
                login = format!(
                    "If it asks for a login in a browser, open the address. ssh printed: {words}"
                );
                ("ssh is still logging in".to_owned(), login.as_str())
            }
            LinkFailure::Version(version) => {
                let version = excerpt(version, 40);
                (
                    format!("Its orca-viz {version} speaks another protocol"),
                    UPDATE,
                )
            }
            LinkFailure::Invalid(fault) => (
                format!("What it sent was refused: {}", excerpt(fault, 200)),
                UPDATE,
            ),
            LinkFailure::Exited(status, errors) => {
                let says = |text| errors.contains(text);
                let code = status.and_then(|status| status.code());
                let (reason, next_step) = if says("Host key verification failed") {
                    (
                        "Its host key is unknown or has changed",
                        "Connect once with ssh yourself, and check the key that it shows.",
                    )
                } else if code == Some(255) && says("Permission denied") {
                    (
                        "It refused the SSH key",
                        "Add your key there with ssh-copy-id, or load it with ssh-add. A password cannot be typed here.",
                    )
                } else if says("Could not resolve hostname") {
                    (
                        "Its name is unknown",
                        "Check the name, or give it a Host entry in ~/.ssh/config.",
                    )
                } else if code == Some(127) || says("is not recognized as") {
                    (
                        "orca-viz was not found there",
                        "Install it there, or give its full path with --remote-command.",
                    )
                } else if says("unrecognized subcommand") {
                    ("Its orca-viz is too old to be read over SSH", UPDATE)
                } else if says("unexpected argument '--show-secrets'") {
                    (
                        "Its orca-viz is too old for --show-secrets",
                        "Upgrade the one on that machine.",
                    )
                } else if code.is_some_and(|code| (1..128).contains(&code)) {
                    (
                        "orca-viz failed there",
                        "Put that right there. Flags such as --db can be given with --remote-command.",
                    )
                } else {
                    ("The connection failed", WAIT)
                };
                match last_words(errors) {
                    Some(words) => (format!("{reason} ({words})"), next_step),
                    None => (reason.to_owned(), next_step),
                }
            }
        };
        let version = format!("{} --version", self.command);
        Outage {
            since,
            reason: reason + ".",
            next_step: next_step.to_owned(),
            check: shlex::try_join(["ssh", "--", &self.target, &version]).unwrap_or_default(),
        }
    }
}

/// The line that names the error, or else the last. A banner may come before it.
fn last_words(errors: &str) -> Option<String> {
    let mut lines = errors
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let error = lines.clone().find_map(|line| line.strip_prefix("error: "));
    let words = error.or_else(|| lines.next_back())?;
    Some(excerpt(words.trim_end_matches(['.', ':']), 300))
}
