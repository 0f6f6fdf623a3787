//! The state machine. Every command, and every event of a file that is loaded, goes through it.
//!
//! ```text
//!            hold              accept
//! on hold <--------  open  ------------> accepted
//!         -------->       <------------
//!    |     resume    |  ^     reopen
//!    |          drop v  | reopen
//!    +-- drop -->  dropped
//! ```

use super::event::{Action, Attestation, Check, Event};

/// Where a person has put a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Standing<'a> {
    #[default]
    Open,
    OnHold,
    Dropped,
    Accepted {
        event: &'a Event,
        /// What it rested on.
        proof: Proof<'a>,
        /// The first later event that called it into question, as a clause. Only a person can
        /// accept again, so whatever follows does not bring it back.
        undone_by: Option<&'static str>,
    },
}

pub(super) const TREE_CHANGED: &str = "the tree has changed";

/// A check, or an attestation in the place of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proof<'a> {
    Check(&'a Event, &'a Check),
    Attested(&'a Event, &'a str),
}

impl<'a> Proof<'a> {
    pub(super) fn event(self) -> &'a Event {
        match self {
            Self::Check(event, _) | Self::Attested(event, _) => event,
        }
    }

    pub(super) fn failed(self) -> bool {
        matches!(self, Self::Check(_, check) if !check.passed())
    }

    /// How `action` calls into question an acceptance that rests on this, if it does.
    fn doubt_from(self, action: &Action) -> Option<&'static str> {
        match (self, action) {
            (_, Action::AddCriterion { .. }) => Some("a criterion was added"),
            (_, Action::ResetCriterion { .. }) => Some("a criterion was reset"),
            (_, Action::Check(later)) if !later.passed() => Some("a later check failed"),
            (Self::Check(_, check), Action::Check(later)) => {
                (!check.diff.same_tree(&later.diff)).then_some(TREE_CHANGED)
            }
            (Self::Attested(_, diff), Action::Attest(later)) => {
                (diff != later.diff.as_ref()?).then_some("other work has been attested")
            }
            _ => None,
        }
    }
}

/// An acceptance criterion, and the last word on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Requirement<'a> {
    pub(super) text: &'a str,
    pub(super) decided_by: Option<&'a Event>,
}

/// What a task's events add up to.
#[derive(Clone, Debug, Default)]
pub(super) struct ReviewHistory<'a> {
    pub(super) standing: Standing<'a>,
    pub(super) criteria: Vec<Requirement<'a>>,
    /// The latest, whether or not it passed.
    pub(super) proof: Option<Proof<'a>>,
    pub(super) located: Option<&'a str>,
}

impl<'a> ReviewHistory<'a> {
    /// Adds up events that have been verified.
    pub(super) fn of(events: &'a [Event]) -> Self {
        let mut history = Self::default();
        for event in events {
            let applied = history.apply(event);
            debug_assert_eq!(applied, Ok(()));
        }
        history
    }

    /// Takes one step, or says why it cannot be taken.
    pub(super) fn apply(&mut self, event: &'a Event) -> Result<(), String> {
        self.permits(&event.action)?;
        if let Standing::Accepted {
            proof, undone_by, ..
        } = &mut self.standing
        {
            *undone_by = undone_by.or_else(|| proof.doubt_from(&event.action));
        }
        match &event.action {
            Action::AddCriterion { text } => self.criteria.push(Requirement {
                text,
                decided_by: None,
            }),
            Action::ResetCriterion { number } => self.decide(&[*number], None)?,
            Action::Check(check) => {
                self.decide(&check.criteria, Some(event))?;
                self.proof = Some(Proof::Check(event, check));
            }
            Action::Attest(Attestation { criteria, diff, .. }) => {
                self.decide(criteria, Some(event))?;
                match diff {
                    Some(diff) => self.proof = Some(Proof::Attested(event, diff)),
                    None if criteria.is_empty() => {
                        return Err("an attestation needs a criterion or a diff reference".into());
                    }
                    None => {}
                }
            }
            Action::Note { .. } => {}
            Action::Locate { path } => self.located = Some(path),
            Action::Hold { .. } => self.standing = Standing::OnHold,
            Action::Drop { .. } => self.standing = Standing::Dropped,
            Action::Resume { .. } | Action::Reopen { .. } => self.standing = Standing::Open,
            Action::Accept { .. } => {
                let proof = self.proof.filter(|proof| !proof.failed());
                let proof = proof.ok_or("no check has passed")?;
                self.standing = Standing::Accepted {
                    event,
                    proof,
                    undone_by: None,
                };
            }
        }
        Ok(())
    }

    /// Whether the task's standing allows the action, whatever the evidence.
    pub(super) fn permits(&self, action: &Action) -> Result<(), String> {
        use Standing::{Accepted, Dropped, OnHold, Open};

        let reason = match (self.standing, action) {
            (_, Action::Note { .. })
            | (OnHold, Action::Resume { .. })
            | (Accepted { .. } | Dropped, Action::Reopen { .. }) => return Ok(()),
            (Dropped, Action::Drop { .. }) => "it is already dropped",
            (Dropped, _) => "it was dropped, and must be reopened first",
            (OnHold, Action::Hold { .. }) => "it is already on hold",
            (OnHold, Action::Accept { .. }) => "it is on hold, and must be resumed first",
            (Open | Accepted { .. }, Action::Resume { .. }) => "it is not on hold",
            (Open | OnHold, Action::Reopen { .. }) => "it is neither accepted nor dropped",
            (Accepted { .. }, Action::Hold { .. } | Action::Drop { .. }) => {
                "it was accepted, and must be reopened first"
            }
            _ => return Ok(()),
        };
        Err(reason.to_owned())
    }

    fn decide(&mut self, numbers: &[usize], event: Option<&'a Event>) -> Result<(), String> {
        for &number in numbers {
            let criterion = number.checked_sub(1).and_then(|i| self.criteria.get_mut(i));
            let criterion = criterion.ok_or_else(|| format!("it has no criterion {number}"))?;
            criterion.decided_by = event;
        }
        Ok(())
    }
}
