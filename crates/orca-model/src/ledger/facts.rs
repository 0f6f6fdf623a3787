//! An entry in words, so that every screen says the same.

use super::discrepancy::list;
use super::entry::{Criterion, Entry, EntryState, Verification};
use super::event::{Action, Event};
use super::git::GitState;
use crate::data::{Outcome, TaskStatus, Timestamp, Tone};
use crate::system::text::{count, excerpt};

const MAX_FACT_CHARACTERS: usize = 600;

/// One labelled line about a task.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fact {
    /// A word, such as `Agent`, `Git` or `Criterion`.
    pub label: &'static str,
    /// One printable line.
    pub text: String,
    /// When it was last observed.
    pub at: Option<Timestamp>,
    /// How to colour it.
    pub tone: Tone,
}

impl Fact {
    fn new(label: &'static str, text: &str, at: Option<Timestamp>, tone: Tone) -> Self {
        let text = excerpt(text, MAX_FACT_CHARACTERS);
        Self {
            label,
            text,
            at,
            tone,
        }
    }
}

impl Entry {
    /// The evidence that there is, in the order to show it. What there is not is in
    /// [`missing`](Self::missing).
    pub fn facts(&self) -> Vec<Fact> {
        let expected = Fact::new("Expected", &self.expected_output, None, Tone::Neutral);
        let mut facts = vec![expected, self.agent_fact(), self.git_fact()];
        facts.extend(self.transcript_facts());
        facts.extend(self.criteria.iter().map(criterion_fact));
        facts.extend(self.verification.as_ref().map(verification_fact));
        facts.extend(self.acceptance_fact());
        facts.extend(self.events.iter().filter_map(note_fact));
        facts.retain(|fact| !fact.text.is_empty());
        facts
    }

    /// The `orca-viz` command that would supply the next piece of evidence, if it is a person's
    /// turn. A word in capitals is for them to fill in.
    pub fn next_command(&self) -> Option<String> {
        use EntryState::{AwaitingReview, ChecksFailed, OnHold, Unverifiable};

        let proof = self.verification.as_ref();
        let is_verified = proof.is_some_and(|proof| proof.passed && proof.current);
        let unmet = self.criteria.iter().find(|criterion| !criterion.met);
        let (verb, rest) = match (self.state, &self.git, unmet) {
            (OnHold, ..) => ("resume", String::new()),
            (state, ..) if !matches!(state, AwaitingReview | ChecksFailed | Unverifiable) => {
                return None;
            }
            (_, GitState::Unreadable(_) | GitState::Archived | GitState::Simulated, _) => {
                return None;
            }
            (_, _, None) if is_verified => ("accept", String::new()),
            (_, _, Some(unmet)) if is_verified => {
                ("attest", format!(" --criterion {}", unmet.number))
            }
            (_, GitState::Read(_), _) => ("check", " -- COMMAND".to_owned()),
            (_, GitState::NoWorktree | GitState::UnknownHost, _) => ("locate", " PATH".to_owned()),
            _ => ("attest", " --diff COMMIT".to_owned()),
        };
        // No shell gives these a meaning, and Orca's own ids have no others.
        let id = &self.task_id;
        let is_inert = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let is_plain = id.starts_with(char::is_alphanumeric) && id.chars().all(is_inert);
        is_plain.then(|| format!("orca-viz ledger {verb} {id}{rest}"))
    }

    fn agent_fact(&self) -> Fact {
        let report = self.report.as_ref();
        let mut text = match report.and_then(|report| report.outcome.as_ref()) {
            Some(Outcome::Succeeded) => "reported success".to_owned(),
            Some(Outcome::Failed) => "reported failure".to_owned(),
            Some(other) => format!("reported {other}"),
            None if self.report.is_some() => format!("{} in Orca", self.task_status),
            None => format!("no report; the task is {} in Orca", self.task_status),
        };
        if !self.in_orca {
            text += " (as last recorded; Orca no longer has the task)";
        }
        if let Some(report) = &self.report {
            if report.file_count > 0 {
                text += &format!(", naming {}", count(report.file_count, "file"));
            }
            if !report.summary.is_empty() {
                text += &format!(": {}", report.summary);
            }
        }
        // A reported success stays neutral: it is the claim that the rest puts to the test.
        let tone = match self.task_status {
            TaskStatus::Failed if self.report.is_some() => Tone::Bad,
            _ => Tone::Neutral,
        };
        Fact::new("Agent", &text, self.agent_observed_at, tone)
    }

    fn transcript_facts(&self) -> Vec<Fact> {
        let listed = |label, whose, files: &[String], tone| {
            let names = list(files.iter().map(String::as_str), self.worktree.as_deref());
            let number = count(files.len(), "file");
            let text = format!("{whose} at least {number}, as read from transcripts: {names}");
            (!files.is_empty()).then(|| Fact::new(label, &text, None, tone))
        };
        let (own, others) = (&self.files_edited, &self.files_edited_by_others);
        let mut facts = Vec::from_iter(listed("Edited", "this task edited", own, Tone::Neutral));
        let whose = "in this checkout, other tasks edited";
        facts.extend(listed("Others", whose, others, Tone::Muted));
        for doubt in &self.discrepancies {
            let text = format!("{} (read from the transcript)", doubt.text);
            facts.push(Fact::new("Mismatch", &text, None, Tone::Warning));
        }
        facts
    }

    fn git_fact(&self) -> Fact {
        let tone = match &self.git {
            GitState::Read(checkout) if checkout.diff.uncommitted.total() > 0 => Tone::Warning,
            GitState::Read(checkout) if checkout.merged => Tone::Good,
            GitState::Unreadable(_) => Tone::Warning,
            _ => Tone::Neutral,
        };
        Fact::new("Git", &self.git.to_string(), self.git_observed_at, tone)
    }

    fn acceptance_fact(&self) -> Option<Fact> {
        let acceptance = self.acceptance.as_ref()?;
        let basis = if acceptance.attested {
            "an attestation, not a check"
        } else {
            "a passing check"
        };
        let text = format!("by {}, on {basis}", acceptance.actor);
        let (text, tone) = match &acceptance.outdated {
            Some(change) => (format!("outdated, as {change}; was {text}"), Tone::Warning),
            None if acceptance.unverifiable.is_some() => (
                format!("can no longer be verified; was {text}"),
                Tone::Warning,
            ),
            None => (text, Tone::Good),
        };
        Some(Fact::new("Accepted", &text, Some(acceptance.at), tone))
    }
}

fn criterion_fact(criterion: &Criterion) -> Fact {
    let decided_by = criterion.decided_by.as_ref();
    let (verdict, tone) = match decided_by.filter(|_| criterion.met) {
        Some(Event {
            action: Action::Check(check),
            ..
        }) => (format!("met, by `{}`", check.command_line()), Tone::Good),
        Some(event) => (format!("met, as {} attests", event.actor), Tone::Good),
        None => ("not met".to_owned(), Tone::Warning),
    };
    let (number, words) = (criterion.number, excerpt(&criterion.text, 400));
    let text = format!("{number}. {words} ({verdict})");
    Fact::new("Criterion", &text, decided_by.map(|event| event.at), tone)
}

fn verification_fact(verification: &Verification) -> Fact {
    let event = &verification.event;
    let label = if verification.attested {
        "Attested"
    } else {
        "Check"
    };
    let tone = match (verification.passed, verification.current) {
        (false, _) => Tone::Bad,
        (true, false) => Tone::Neutral,
        (true, true) => Tone::Good,
    };
    let text = format!("{} {}", event.actor, event.action);
    Fact::new(label, &text, Some(event.at), tone)
}

fn note_fact(event: &Event) -> Option<Fact> {
    let (actor, action) = (&event.actor, &event.action);
    let text = match action {
        Action::Note { text } | Action::Accept { note: Some(text) } => format!("{actor}: {text}"),
        Action::Locate { .. }
        | Action::Hold { .. }
        | Action::Resume { .. }
        | Action::Drop { .. }
        | Action::Reopen { .. } => format!("{actor} {action}"),
        _ => return None,
    };
    Some(Fact::new("Note", &text, Some(event.at), Tone::Neutral))
}
