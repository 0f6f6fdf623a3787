//! Weighing what Orca says, what Git shows and what people recorded. Nothing here does any I/O.

use super::dossier::{Dossier, Provenance};
use super::history::{Proof, Requirement, Standing, TREE_CHANGED};
use super::subject::Progress;
use super::worktrees::Reading;
use super::{
    Acceptance, Action, Check, Criterion, Entry, EntryState, Event, GitState, Verification,
};
use crate::{TaskStatus, excerpt};

/// Everything that is known about one task.
pub(super) struct Case<'a> {
    pub(super) dossier: Dossier<'a>,
    pub(super) git: Reading,
}

impl Case<'_> {
    /// The branch that Git shows, or else the one that it showed last.
    pub(super) fn branch(&self) -> Option<String> {
        match self.git.state.checkout() {
            Some(checkout) => checkout.branch.clone(),
            None => self.dossier.subject.branch.clone(),
        }
    }

    /// What stands between the task and its acceptance, a sentence each.
    pub(super) fn obstacles(&self) -> Vec<String> {
        let criteria = self.dossier.history.criteria.iter().zip(1..);
        let unmet = criteria.filter_map(|(criterion, number)| {
            let (lack, text) = (self.lack_of(criterion)?, excerpt(criterion.text, 120));
            Some(format!("Criterion {number} {lack}: {text}"))
        });
        unmet.chain(self.lack_of_proof()).collect()
    }

    /// Whether an acceptance covers the work as it is now.
    pub(super) fn is_accepted(&self) -> bool {
        (self.acceptance()).is_some_and(|acceptance| acceptance.outdated.is_none())
    }

    pub(super) fn into_entry(self) -> Entry {
        let subject = &self.dossier.subject;
        let state = self.state();
        let seen_by_person = self.dossier.events.last().map(|event| event.at);
        Entry {
            task_id: subject.task_id.clone(),
            run_id: subject.run_id.clone(),
            title: excerpt(&subject.title, 200),
            in_orca: self.dossier.provenance != Provenance::Ledger,
            expected_output: subject.expected_output.clone(),
            state,
            task_status: subject.status.clone(),
            agent_complete: subject.status == TaskStatus::Completed,
            report: subject.report.clone(),
            agent_observed_at: subject.observed_at,
            criteria: self.criteria(),
            verification: self.dossier.history.proof.map(|proof| Verification {
                attested: matches!(proof, Proof::Attested(..)),
                passed: !proof.failed(),
                current: self.is_current(proof),
                event: proof.event().clone(),
            }),
            human_accepted: state == EntryState::Accepted,
            acceptance: self.acceptance(),
            last_observed_at: subject.observed_at.max(seen_by_person),
            missing: self
                .missing(state)
                .iter()
                .map(|line| excerpt(line, 600))
                .collect(),
            events: self.dossier.events.to_vec(),
            branch: self.branch(),
            host: self.dossier.host,
            worktree: self.dossier.worktree,
            git: self.git.state,
            git_observed_at: self.git.at,
        }
    }

    fn state(&self) -> EntryState {
        let check_failed = (self.dossier.history.proof)
            .is_some_and(|proof| proof.failed() && self.is_of_latest_attempt(proof.event()));
        match (self.dossier.history.standing, self.dossier.subject.progress) {
            (Standing::Dropped, _) => EntryState::Dropped,
            (Standing::OnHold, _) => EntryState::OnHold,
            _ if self.is_accepted() => EntryState::Accepted,
            _ if check_failed => EntryState::ChecksFailed,
            (_, Progress::Finished) => EntryState::AwaitingReview,
            (_, Progress::LostContact) => EntryState::Disconnected,
            (_, Progress::Working) if self.dossier.provenance != Provenance::Ledger => {
                EntryState::Working
            }
            _ => EntryState::Unknown,
        }
    }

    fn missing(&self, state: EntryState) -> Vec<String> {
        match (state, &self.git.state) {
            (EntryState::Accepted, GitState::Unreadable(_)) => {
                return vec![format!(
                    "{}, so later changes would not show",
                    self.git.state
                )];
            }
            (EntryState::Accepted | EntryState::Dropped, _) => return Vec::new(),
            _ => {}
        }
        let report = match self.dossier.subject.progress {
            Progress::Finished => None,
            _ if self.dossier.provenance == Provenance::Ledger => {
                Some("Orca no longer has the task, and no report was seen before it went")
            }
            // The rest goes without saying.
            Progress::NotStarted if self.dossier.events.is_empty() => {
                return vec!["No agent has started on it".to_owned()];
            }
            Progress::NotStarted => Some("No agent has started on it"),
            Progress::Working => Some("The agent has not reported yet"),
            Progress::LostContact => {
                Some("The agent is silent or out of contact, so the work may or may not be done")
            }
            Progress::Interrupted => Some("The last attempt ended without a report"),
        };
        let acceptance = match self.acceptance().and_then(|acceptance| acceptance.outdated) {
            Some(change) => format!("The acceptance is outdated: {change}"),
            None => "Nobody has accepted it".to_owned(),
        };
        let report = report.map(str::to_owned).into_iter();
        report.chain(self.obstacles()).chain([acceptance]).collect()
    }

    fn criteria(&self) -> Vec<Criterion> {
        let numbered = self.dossier.history.criteria.iter().zip(1..);
        let criteria = numbered.map(|(criterion, number)| Criterion {
            number,
            text: criterion.text.to_owned(),
            met: self.lack_of(criterion).is_none(),
            decided_by: criterion.decided_by.cloned(),
        });
        criteria.collect()
    }

    /// Why a criterion is not met, as a predicate.
    fn lack_of(&self, criterion: &Requirement<'_>) -> Option<&'static str> {
        let Some(event) = criterion.decided_by else {
            return Some("is not met");
        };
        match &event.action {
            Action::Check(check) if !check.passed() => Some("failed its check"),
            Action::Check(check) if self.is_on_this_tree(check) == Some(true) => None,
            Action::Check(check) if self.is_on_this_tree(check) == Some(false) => {
                Some("was checked before the tree changed")
            }
            _ if self.is_of_latest_attempt(event) => None,
            _ => Some("was met only by an earlier attempt"),
        }
    }

    fn lack_of_proof(&self) -> Option<String> {
        let git = &self.git.state;
        let quoted = |check: &Check| format!("`{}`", excerpt(&check.command_line(), 80));
        let attestation = "an attestation with a diff reference";
        Some(match (self.dossier.history.proof, git) {
            (Some(proof), _) if !proof.failed() && self.is_current(proof) => return None,
            (_, GitState::Unreadable(_)) => {
                format!("{git}, so no check can be matched to the tree")
            }
            (Some(Proof::Check(_, check)), GitState::Read(_)) if !check.passed() => {
                format!("The latest check, {}, {}", quoted(check), check.outcome())
            }
            (Some(Proof::Check(_, check)), GitState::Read(_)) => {
                format!("The tree has changed since {} passed", quoted(check))
            }
            (_, GitState::Read(_)) => "No check has been run".to_owned(),
            (Some(Proof::Attested(..)), _) => {
                format!(
                    "The task was attempted again since it was attested; it needs {attestation}"
                )
            }
            (Some(Proof::Check(_, check)), _) if !check.passed() => format!(
                "The latest check, {}, {}, and {git}; only {attestation} can overrule it",
                quoted(check),
                check.outcome()
            ),
            (_, GitState::NoWorktree | GitState::UnknownHost) => {
                format!("No check can run, as {git}; it needs locating, or {attestation}")
            }
            _ => format!("No check can run, as {git}; it needs {attestation}"),
        })
    }

    fn acceptance(&self) -> Option<Acceptance> {
        let Standing::Accepted {
            event,
            proof,
            undone_by,
        } = self.dossier.history.standing
        else {
            return None;
        };
        Some(Acceptance {
            actor: event.actor.clone(),
            at: event.at,
            attested: matches!(proof, Proof::Attested(..)),
            outdated: undone_by
                .or_else(|| self.change_since(event, proof))
                .map(str::to_owned),
        })
    }

    /// What has changed outside the ledger since an acceptance. Removing the worktree is no change.
    fn change_since(&self, acceptance: &Event, basis: Proof<'_>) -> Option<&'static str> {
        match basis {
            _ if !self.is_of_latest_attempt(acceptance) => Some("the task was attempted again"),
            Proof::Check(_, check) if self.is_on_this_tree(check) == Some(false) => {
                Some(TREE_CHANGED)
            }
            Proof::Attested(..) if self.git.state.checkout().is_some() => {
                Some("it rests on an attestation, and the worktree can now be checked")
            }
            _ => None,
        }
    }

    fn is_current(&self, proof: Proof<'_>) -> bool {
        match proof {
            Proof::Check(_, check) => self.is_on_this_tree(check) == Some(true),
            Proof::Attested(event, _) => {
                self.git.state.is_out_of_reach() && self.is_of_latest_attempt(event)
            }
        }
    }

    /// `None` if there is no tree to compare with.
    fn is_on_this_tree(&self, check: &Check) -> Option<bool> {
        Some(self.git.state.checkout()?.diff.same_tree(&check.diff))
    }

    fn is_of_latest_attempt(&self, event: &Event) -> bool {
        event.attempt_id == self.dossier.subject.attempt_id
    }
}
