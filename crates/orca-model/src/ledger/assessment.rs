//! A task's state, from what Orca says, what Git shows and what people recorded.
//! Nothing here does any I/O.

use std::path::Path;

use super::entry::{Acceptance, Criterion, Entry, EntryState, Verification};
use super::event::{Action, Check, Event};
use super::git::{GitState, Reading};
use super::history::{Proof, Requirement, Standing, TREE_CHANGED};

use super::recorded_task::{ReadFrom, RecordedTask};
use super::task_summary::AgentProgress;
use crate::data::{Host, TaskStatus};
use crate::system::text::excerpt;

/// Everything that is known about one task.
pub(super) struct Assessment<'a> {
    pub(super) task: RecordedTask<'a>,
    pub(super) git: Reading,
}

impl Assessment<'_> {
    /// The branch that Git shows, or else the one that it showed last.
    pub(super) fn branch(&self) -> Option<String> {
        match self.git.state.checkout() {
            Some(checkout) => checkout.branch.clone(),
            None => self.task.summary.branch.clone(),
        }
    }

    /// What stands between the task and its acceptance, a sentence each.
    pub(super) fn obstacles(&self) -> Vec<String> {
        let criteria = self.task.history.criteria.iter().zip(1..);
        let unmet = criteria.filter_map(|(criterion, number)| {
            let (lack, text) = (self.lack_of(criterion)?, excerpt(criterion.text, 120));
            Some(format!("Criterion {number} {lack}: {text}"))
        });
        unmet.chain(self.lack_of_proof()).collect()
    }

    /// Whether an acceptance covers the work as it is now.
    pub(super) fn is_accepted(&self) -> bool {
        self.acceptance().is_some_and(|acceptance| {
            acceptance.outdated.is_none() && acceptance.unverifiable.is_none()
        })
    }

    pub(super) fn into_entry(self) -> Entry {
        let (summary, state) = (&self.task.summary, self.state());
        let missing = self.missing(state);
        let transcript = &summary.transcript;
        let worktree = self.task.worktree.as_deref();
        let seen_by_person = self.task.events.last().map(|event| event.at);
        Entry {
            task_id: summary.task_id.clone(),
            run_id: summary.run_id.clone(),
            machine: summary.run_id.machine().map(str::to_owned),
            title: excerpt(&summary.title, 200),
            in_orca: self.task.read_from != ReadFrom::Ledger,
            expected_output: summary.expected_output.clone(),
            state,
            task_status: summary.status.clone(),
            agent_complete: summary.status == TaskStatus::Completed,
            report: summary.report.clone(),
            agent_observed_at: summary.observed_at,
            files_edited: transcript.work.files().map(str::to_owned).collect(),
            files_edited_by_others: transcript.by_others.clone(),
            discrepancies: transcript.discrepancies(worktree, self.git.state.checkout()),
            criteria: self.criteria(),
            verification: self.task.history.proof.map(|proof| Verification {
                attested: matches!(proof, Proof::Attested(..)),
                passed: !proof.failed(),
                current: self.is_current(proof),
                event: proof.event().clone(),
            }),
            human_accepted: state == EntryState::Accepted,
            acceptance: self.acceptance(),
            last_observed_at: summary.observed_at.max(seen_by_person),
            missing: missing.iter().map(|line| excerpt(line, 600)).collect(),
            events: self.task.events.to_vec(),
            branch: self.branch(),
            host: self.task.host,
            worktree: self.task.worktree,
            git: self.git.state,
            git_observed_at: self.git.at,
        }
    }

    fn state(&self) -> EntryState {
        let (history, progress) = (&self.task.history, self.task.summary.progress);
        let has_failed =
            |proof: Proof<'_>| proof.failed() && self.is_of_latest_attempt(proof.event());
        match (history.standing, progress) {
            (Standing::Dropped, _) => EntryState::Dropped,
            (Standing::OnHold, _) => EntryState::OnHold,
            _ if self.is_accepted() => EntryState::Accepted,
            _ if self.unverifiable().is_some() => EntryState::Unverifiable,
            _ if history.proof.is_some_and(has_failed) => EntryState::ChecksFailed,
            (_, AgentProgress::Finished) => EntryState::AwaitingReview,
            (_, AgentProgress::LostContact) => EntryState::Disconnected,
            (_, AgentProgress::Working) if self.task.read_from != ReadFrom::Ledger => {
                EntryState::Working
            }
            _ => EntryState::Unknown,
        }
    }

    fn missing(&self, state: EntryState) -> Vec<String> {
        if matches!(state, EntryState::Accepted | EntryState::Dropped) {
            return Vec::new();
        }
        if let Some(reason) = self.unverifiable() {
            return vec![format!(
                "The acceptance can no longer be verified: {reason}"
            )];
        }
        let report = match self.task.summary.progress {
            AgentProgress::Finished => None,
            _ if self.task.read_from == ReadFrom::Ledger => {
                Some("Orca no longer has the task, and no report was seen before it went")
            }
            // The rest goes without saying.
            AgentProgress::NotStarted if self.task.events.is_empty() => {
                return vec!["No agent has started on it".to_owned()];
            }
            AgentProgress::NotStarted => Some("No agent has started on it"),
            AgentProgress::Working => Some("The agent has not reported yet"),
            AgentProgress::LostContact => {
                Some("The agent is silent or out of contact, so the work may or may not be done")
            }
            AgentProgress::Interrupted => Some("The last attempt ended without a report"),
        };
        let acceptance = match self.acceptance().and_then(|acceptance| acceptance.outdated) {
            Some(change) => format!("The acceptance is outdated: {change}"),
            None => "Nobody has accepted it".to_owned(),
        };
        let mut missing = Vec::from_iter(report.map(str::to_owned));
        missing.extend(self.work_done_elsewhere());
        missing.extend(self.obstacles());
        missing.push(acceptance);
        missing
    }

    /// An agent that is given an absolute path edits that, whichever worktree it was started in.
    fn work_done_elsewhere(&self) -> Option<String> {
        let (checkout, summary) = (self.git.state.checkout()?, &self.task.summary);
        let is_untouched = checkout.diff.commits_ahead.is_none_or(|ahead| ahead == 0)
            && checkout.diff.uncommitted.total() == 0
            && !checkout.merged;
        let worktree = Path::new(self.task.worktree.as_ref()?);
        let mut files = summary.transcript.reported_files.iter().map(Path::new);
        let outside = files.find(|file| file.has_root() && !file.starts_with(worktree))?;
        (is_untouched && summary.status == TaskStatus::Completed).then(|| {
            let file = outside.display();
            format!("The report names {file}, outside its worktree, which is untouched: the work may be in the wrong place")
        })
    }

    fn criteria(&self) -> Vec<Criterion> {
        let numbered = self.task.history.criteria.iter().zip(1..);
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
            Action::Check(check) => match self.is_same_work(check) {
                Some(true) => None,
                Some(false) => Some("was checked before the tree changed"),
                None => Some("was checked on a tree that cannot be compared now"),
            },
            _ if self.is_of_latest_attempt(event) => None,
            _ => Some("was met only by an earlier attempt"),
        }
    }

    fn lack_of_proof(&self) -> Option<String> {
        let git = &self.git.state;
        let quoted = |check: &Check| format!("`{}`", excerpt(&check.command_line(), 80));
        let attestation = "an attestation with a diff reference";
        Some(match (self.task.history.proof, git) {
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
            (Some(proof), _) if self.has_moved_past(proof) => {
                format!(
                    "The branch has a commit after the one that was attested; it needs {attestation}"
                )
            }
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
        } = self.task.history.standing
        else {
            return None;
        };
        let outdated = undone_by.or_else(|| self.change_since(event, proof));
        Some(Acceptance {
            actor: event.actor.clone(),
            at: event.at,
            attested: matches!(proof, Proof::Attested(..)),
            outdated: outdated.map(str::to_owned),
            unverifiable: self.why_unverifiable(proof).filter(|_| outdated.is_none()),
        })
    }

    fn unverifiable(&self) -> Option<String> {
        self.acceptance()?.unverifiable
    }

    /// What is known to have changed outside the ledger since an acceptance.
    fn change_since(&self, acceptance: &Event, basis: Proof<'_>) -> Option<&'static str> {
        match basis {
            _ if !self.is_of_latest_attempt(acceptance) => Some("the task was attempted again"),
            Proof::Check(_, check) if self.is_same_work(check) == Some(false) => {
                Some(match &self.git.survivor {
                    None => TREE_CHANGED,
                    Some(tip) if Some(&tip.commit) == check.diff.commit.as_ref() => {
                        "the uncommitted files that it covered went with the worktree"
                    }
                    Some(_) => "the branch has changed",
                })
            }
            Proof::Attested(..) if self.has_moved_past(basis) => {
                Some("the branch has gained a commit")
            }
            Proof::Attested(..) if self.git.state.checkout().is_some() => {
                Some("it rests on an attestation, and the worktree can now be checked")
            }
            _ => None,
        }
    }

    /// Why a change since an acceptance would not show, as a clause.
    fn why_unverifiable(&self, basis: Proof<'_>) -> Option<String> {
        let git = &self.git.state;
        match (basis, git) {
            (Proof::Check(_, check), _) if self.is_same_work(check).is_some() => None,
            (Proof::Check(..), GitState::Gone | GitState::NotARepository) => {
                Some(format!("{git}, and its branch cannot be found"))
            }
            // An attestation holds only while there is no worktree here, and there may be one.
            (Proof::Check(..), _) | (_, GitState::Unreadable(_)) => Some(git.to_string()),
            (_, GitState::Archived) if self.task.host == Some(Host::Local) => Some(git.to_string()),
            _ => None,
        }
    }

    fn is_current(&self, proof: Proof<'_>) -> bool {
        match proof {
            Proof::Check(_, check) => self.is_on_this_tree(check) == Some(true),
            Proof::Attested(event, _) => {
                self.git.state.is_out_of_reach()
                    && self.is_of_latest_attempt(event)
                    && !self.has_moved_past(proof)
            }
        }
    }

    fn has_moved_past(&self, proof: Proof<'_>) -> bool {
        match (proof, &self.git.survivor) {
            (Proof::Attested(event, reference), Some(tip)) => tip.is_past(reference, event.at),
            _ => false,
        }
    }

    /// Compares with the worktree or, once that is removed, with its branch. `None` if there is
    /// neither, which is not the same as no change.
    fn is_same_work(&self, check: &Check) -> Option<bool> {
        let on_branch = || Some(check.diff.is_commit(&self.git.survivor.as_ref()?.commit));
        self.is_on_this_tree(check).or_else(on_branch)
    }

    /// `None` if there is no tree to compare with.
    fn is_on_this_tree(&self, check: &Check) -> Option<bool> {
        Some(self.git.state.checkout()?.diff.same_tree(&check.diff))
    }

    fn is_of_latest_attempt(&self, event: &Event) -> bool {
        event.attempt_id == self.task.summary.attempt_id
    }
}
