//! What a shell command is for, as far as its words show.

use serde::{Deserialize, Serialize};

use crate::data::{Awaited, CheckKind, ReportKind};

/// Programs that check a project by themselves.
const CHECKERS: &[(CheckKind, &[&str])] = &[
    (
        CheckKind::Test,
        &[
            "ctest", "jest", "mocha", "phpunit", "pytest", "rspec", "tox", "unittest", "vitest",
        ],
    ),
    (
        CheckKind::Build,
        &["cmake", "ninja", "webpack", "xcodebuild"],
    ),
    (
        CheckKind::Lint,
        &[
            "biome",
            "eslint",
            "flake8",
            "golangci-lint",
            "mypy",
            "pylint",
            "pyright",
            "rubocop",
            "ruff",
            "shellcheck",
            "tsc",
        ],
    ),
];

/// Programs whose next word, a subcommand or the name of a script, says what they do.
const RUNNERS: &[&str] = &[
    "bazel",
    "bun",
    "cargo",
    "composer",
    "dart",
    "deno",
    "dotnet",
    "flutter",
    "go",
    "gradle",
    "gradlew",
    "just",
    "make",
    "mix",
    "mvn",
    "mvnw",
    "node",
    "npm",
    "playwright",
    "pnpm",
    "rails",
    "rake",
    "sbt",
    "swift",
    "task",
    "turbo",
    "vite",
    "yarn",
    "zig",
];

const TARGETS: &[(CheckKind, &[&str])] = &[
    (
        CheckKind::Test,
        &["test", "tests", "nextest", "e2e", "spec", "verify"],
    ),
    (CheckKind::Build, &["build", "compile"]),
    (
        CheckKind::Lint,
        &["lint", "clippy", "check", "typecheck", "vet", "analyze"],
    ),
];

/// Words that only run the command after them.
const WRAPPERS: &[&str] = &[
    "bash", "bundle", "bunx", "command", "do", "env", "exec", "nice", "npx", "pipenv", "poetry",
    "python", "python3", "run", "sh", "sudo", "then", "time", "timeout", "uv", "uvx",
];

const READERS: &[&str] = &[
    "cat", "cd", "echo", "file", "grep", "head", "ls", "nl", "pwd", "rg", "stat", "tail", "wc",
];

/// A command line, cut into simple commands.
pub(super) struct CommandLine(Vec<Simple>);

struct Simple {
    /// From the name of the program on, without its directory.
    words: Vec<String>,
    /// Whether only `&&` lies between it and the next.
    is_chained: bool,
}

/// A test, build or lint command. Its name comes from the lists above, and not from the agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CheckCommand {
    pub(super) name: String,
    pub(super) kind: CheckKind,
    /// Whether the whole line succeeds only if it does, and whether it is the last to run.
    pub(super) shows_success: bool,
    pub(super) shows_failure: bool,
}

impl CommandLine {
    pub(super) fn parse(line: &str) -> Self {
        let simple = |(text, is_chained): (&str, bool)| {
            let text = text.trim_matches(|c: char| c.is_whitespace() || "(){}".contains(c));
            let plain = || text.split_whitespace().map(str::to_owned).collect();
            let mut words: Vec<String> = shlex::split(text).unwrap_or_else(plain);
            let is_prelude = |word: &&String| {
                WRAPPERS.contains(&program_name(word))
                    || word.contains('=')
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            };
            words.drain(..words.iter().take_while(is_prelude).count());
            *words.first_mut()? = program_name(words.first()?).to_owned();
            Some(Simple { words, is_chained })
        };
        Self(split(line).into_iter().filter_map(simple).collect())
    }

    pub(super) fn checks(&self) -> impl Iterator<Item = CheckCommand> {
        self.0.iter().enumerate().filter_map(|(index, simple)| {
            let (name, kind) = simple.check()?;
            let before_last = &self.0[index..self.0.len() - 1];
            Some(CheckCommand {
                name,
                kind,
                shows_success: before_last.iter().all(|simple| simple.is_chained),
                shows_failure: before_last.is_empty(),
            })
        })
    }

    /// Whether it waits for something outside, so that failing again and again is its way to work.
    pub(super) fn is_polling(&self) -> bool {
        self.0.iter().any(|simple| {
            let words: Vec<_> = simple.words.iter().map(String::as_str).collect();
            matches!(
                words[..],
                [
                    "sleep" | "wait" | "watch" | "until" | "while" | "pgrep" | "pg_isready",
                    ..
                ] | ["gh", "pr" | "run", ..]
                    | ["kubectl", "wait" | "rollout" | "get", ..]
                    | [_, "orchestration", "check" | "ask", ..]
                    | [_, "terminal", "wait" | "read", ..]
            )
        })
    }

    /// Whether it surely changes nothing.
    pub(super) fn only_reads(&self) -> bool {
        self.0.iter().all(|simple| {
            let words: Vec<_> = simple.words.iter().map(String::as_str).collect();
            let is_reader = READERS.contains(&words[0])
                || matches!(words[..], ["git", "status" | "diff" | "log" | "show", ..]);
            is_reader
                && !words
                    .iter()
                    .any(|word| word.contains('>') && *word != "2>&1")
        })
    }

    /// Whether it binds its agent to a Run: for certain, or else if there was no Run before.
    pub(super) fn binds_run(&self) -> Option<bool> {
        let verbs = self.orchestration().filter_map(|(verb, _)| match verb {
            "run-create" | "run-use" => Some(true),
            "worker-start" => Some(false),
            _ => None,
        });
        verbs.max()
    }

    pub(super) fn awaited(&self) -> Option<Awaited> {
        self.orchestration().find_map(|(verb, flags)| match verb {
            "ask" => Some(Awaited::Answer),
            "check" => flags
                .iter()
                .any(|flag| flag == "--wait")
                .then_some(Awaited::Mail),
            _ => None,
        })
    }

    /// The report or the question that it sends, with what that says.
    pub(super) fn report(&self) -> Option<(ReportKind, Option<String>)> {
        self.orchestration().find_map(|(verb, flags)| {
            let value = |name: &str| value_of(flags, name).map(str::to_owned);
            match verb {
                "ask" => Some((ReportKind::Question, Some(value("--question")?))),
                "send" if value_of(flags, "--type") == Some("worker_done") => {
                    let texts: Vec<_> = ["--subject", "--body"]
                        .into_iter()
                        .filter_map(value)
                        .collect();
                    Some((
                        ReportKind::Done,
                        (!texts.is_empty()).then(|| texts.join("\n")),
                    ))
                }
                _ => None,
            }
        })
    }

    /// The verb and the flags of each call to Orca's orchestration.
    fn orchestration(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().filter_map(|simple| match &simple.words[..] {
            [program, group, verb, flags @ ..]
                if group == "orchestration"
                    && !READERS.contains(&program.as_str())
                    && !flags.iter().any(|flag| flag == "--help") =>
            {
                Some((verb.as_str(), flags))
            }
            _ => None,
        })
    }
}

impl Simple {
    fn check(&self) -> Option<(String, CheckKind)> {
        let find = |table: &[(CheckKind, &[&'static str])], word: &str| {
            table
                .iter()
                .find_map(|(kind, names)| Some((*names.iter().find(|name| **name == word)?, *kind)))
        };
        let (program, arguments) = self.words.split_first()?;
        if arguments
            .iter()
            .any(|word| word == "--help" || word == "--version")
        {
            return None;
        }
        if let Some((name, kind)) = find(CHECKERS, program) {
            return Some((name.to_owned(), kind));
        }
        if RUNNERS.contains(&program.as_str()) {
            let is_filler = |word: &&String| {
                word.starts_with(['-', '+']) && *word != "--test"
                    || matches!(word.as_str(), "run" | "exec" | "x")
            };
            let target = arguments.iter().find(|word| !is_filler(word));
            let Some(target) = target else {
                return (program == "make").then(|| (program.clone(), CheckKind::Build));
            };
            let stem = target
                .trim_start_matches('-')
                .split([':', '-', '_'])
                .next()?;
            let (name, kind) = find(TARGETS, stem).or(find(CHECKERS, target))?;
            return Some((format!("{program} {name}"), kind));
        }
        let (stem, _extension) = program.split_once('.')?;
        let (name, kind) = stem
            .split(['-', '_'])
            .find_map(|part| find(TARGETS, part))?;
        Some((format!("{name} script"), kind))
    }
}

fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

fn value_of<'a>(flags: &'a [String], name: &str) -> Option<&'a str> {
    flags
        .iter()
        .enumerate()
        .find_map(|(index, flag)| match flag.strip_prefix(name)? {
            "" => flags.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
}

/// Cuts at each operator outside quotes, and says of each piece whether `&&` follows it. The lines
/// of a here-document are text, so nothing after its first line is looked at.
fn split(line: &str) -> Vec<(&str, bool)> {
    let (bytes, mut pieces) = (line.as_bytes(), Vec::new());
    let (mut start, mut index, mut quote, mut has_document) = (0, 0, None, false);
    while let Some(&byte) = bytes.get(index) {
        let is_doubled = bytes.get(index + 1) == Some(&byte);
        match (quote, byte) {
            (None | Some(b'"'), b'\\') => index += 1,
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'<') => has_document |= is_doubled,
            (None, b'&') if !is_doubled => {}
            (None, b'\n') if has_document => break,
            (None, b';' | b'\n' | b'|' | b'&') => {
                pieces.push((&line[start..index], byte == b'&'));
                index += usize::from(is_doubled);
                start = index + 1;
            }
            _ => {}
        }
        index += 1;
    }
    pieces.push((&line[start..index.min(line.len())], false));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_named_and_say_what_their_exit_code_shows() {
        for (line, expected) in [
            ("cargo test --workspace", "cargo test ok fail"),
            (
                "cd web && CI=1 npm run test:unit -- -t cart",
                "npm test ok fail",
            ),
            (
                "cargo +nightly clippy && cargo test",
                "cargo clippy ok, cargo test ok fail",
            ),
            ("timeout 60 python3 -m pytest -x 2>&1 | tail -5", "pytest"),
            ("npx tsc --noEmit; echo done", "tsc"),
            ("./run-tests.sh", "tests script ok fail"),
            ("make", "make ok fail"),
            ("echo 'cargo test' && git commit -m \"npm test; make\"", ""),
            ("cat > notes <<EOF\ncargo test\nEOF", ""),
            ("test -f x && npm install && cargo test --help", ""),
            ("grep é\\é", ""),
        ] {
            let line = CommandLine::parse(line);
            let checks = line.checks().map(|check| {
                let success = if check.shows_success { " ok" } else { "" };
                let failure = if check.shows_failure { " fail" } else { "" };
                format!("{}{success}{failure}", check.name)
            });
            assert_eq!(checks.collect::<Vec<_>>().join(", "), expected);
        }
    }

    #[test]
    fn only_a_real_call_is_a_report() {
        let report = |line| CommandLine::parse(line).report();
        let done =
            "orca orchestration send \\\n  --type=worker_done --subject Done --body 'All; good'";
        let said = Some("Done\nAll; good".to_owned());
        assert_eq!(report(done), Some((ReportKind::Done, said)));
        for line in [
            "echo orchestration send --type worker_done",
            "grep 'orca orchestration send --type worker_done' notes",
            "orca orchestration send --type heartbeat",
            "orca orchestration ask --help",
            "orca orchestration ask --resume msg_1",
        ] {
            assert_eq!(report(line), None, "{line}");
        }
    }
}
