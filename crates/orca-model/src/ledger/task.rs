//! Recording a person's evidence about one task.

use std::path::Path;
use std::process::Command;
use std::{iter, slice};

use super::assessment::Assessment;
use super::git::{Branch, repository_of};
use super::recorded_task::{ReadFrom, RecordedTask};
use super::store::{self, Records, TaskRecord};
use super::task_summary::TaskSummary;
use super::worktrees::Worktrees;
use super::{Action, Attestation, Check, Entry, Event, Ledger, LedgerError};
use crate::data::{TaskId, time};
use crate::system::process::run_in_foreground;
use crate::system::text::redact;

const MAX_TEXT_CHARACTERS: usize = 10_000;
const MAX_ACTOR_CHARACTERS: usize = 100;

/// A task that [`Ledger::task`] found.
///
/// ```no_run
/// # use std::process::Command;
/// # use orca_model::Source;
/// use orca_model::ledger::{Action, Ledger, LedgerError};
///
/// # fn review(ledger: &Ledger, source: &Source) -> Result<(), LedgerError> {
/// let task = ledger.task(Some(source), "task_3f9")?;
/// task.record("kim", Action::AddCriterion { text: "The tests pass".into() })?;
/// task.check("kim", &[1], Command::new("cargo").arg("test"))?;
/// match task.record("kim", Action::Accept { note: None }) {
///     Err(LedgerError::EvidenceMissing { missing, .. }) => println!("not yet: {missing:?}"),
///     accepted => assert!(accepted?.human_accepted),
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct LedgerTask {
    pub(super) ledger: Ledger,
    pub(super) summary: TaskSummary,
    pub(super) read_from: ReadFrom,
}

impl LedgerTask {
    /// The task's full id.
    pub fn id(&self) -> &TaskId {
        &self.summary.task_id
    }

    /// Reads its evidence as it is now.
    ///
    /// # Errors
    /// Fails if the ledger cannot be read.
    pub fn entry(&self) -> Result<Entry, LedgerError> {
        let records = store::load(&self.ledger.path)?;
        let assessment = Worktrees::default().assess(self.recorded(&records));
        Ok(assessment.into_entry())
    }

    /// Records an action in the name of `actor`, and returns once it is safely on disk.
    ///
    /// # Errors
    /// [`LedgerError::Refused`] if the action does not fit the task's state, or is a check, which
    /// only [`check`](Self::check) records; [`LedgerError::EvidenceMissing`] for an acceptance that
    /// is not yet earned; or any failure to read or write the ledger.
    pub fn record(&self, actor: &str, mut action: Action) -> Result<Entry, LedgerError> {
        let refuse = self.refusal(action.verb());
        match &mut action {
            Action::Check(_) => {
                return Err(refuse("a check is recorded only by running it".into()));
            }
            Action::Locate { path } => *path = self.locatable(Path::new(path)).map_err(refuse)?,
            _ => {}
        }
        self.commit(self.event(actor, action)?)
    }

    /// Runs `command` in the task's worktree and records how it exited, with a reference to the
    /// tree it started on. It decides the `criteria` with these numbers. The caller chooses where
    /// its output goes; none of it is recorded.
    ///
    /// # Errors
    /// [`LedgerError::Refused`], with nothing run or recorded, if the worktree is not on this
    /// machine, the task was dropped or the command cannot be started. A command that fails is no
    /// error: see [`Entry::verification`].
    pub fn check(
        &self,
        actor: &str,
        criteria: &[usize],
        command: &mut Command,
    ) -> Result<Entry, LedgerError> {
        let refuse = self.refusal("check");
        let records = store::load(&self.ledger.path)?;
        let recorded = self.recorded(&records);
        let inspection = recorded.inspection();
        let mut inspection = inspection.map_err(|why| refuse(why.to_string()))?;
        inspection.with_digest = true;
        let git = inspection.run();
        let Some(checkout) = git.checkout() else {
            return Err(refuse(git.to_string()));
        };
        let words = iter::once(command.get_program()).chain(command.get_args());
        let words = words.map(|word| redact(&word.to_string_lossy()).into_owned());
        let mut check = Check {
            command: words.collect(),
            exit_code: None,
            criteria: criteria.to_vec(),
            diff: checkout.diff.clone(),
        };
        // Refuse now what would be refused after a long run.
        let trial = self.event(actor, Action::Check(check.clone()))?;
        recorded.history.clone().apply(&trial).map_err(&refuse)?;

        let status = run_in_foreground(command.current_dir(&inspection.path)).map_err(|error| {
            let program = command.get_program().display();
            refuse(format!("`{program}` could not be started ({error})"))
        })?;
        check.exit_code = status.code();
        self.commit(self.event(actor, Action::Check(check))?)
    }

    fn commit(&self, mut event: Event) -> Result<Entry, LedgerError> {
        // Git is read before the lock is taken, so that a large repository holds nobody up.
        let mut worktrees = Worktrees::default();
        let before = store::load(&self.ledger.path)?;
        let inspection = self.recorded(&before).inspection().ok();
        let repository =
            inspection.and_then(|inspection| repository_of(Path::new(&inspection.path)));
        worktrees.read(&[self.recorded(&before)]);
        // A person who attests a commit is usually in its repository.
        let attested = match &event.action {
            Action::Attest(Attestation {
                diff: Some(diff), ..
            }) => Branch::ending_in(diff, Path::new(".")),
            _ => None,
        };

        let own = store::update(&self.ledger.path, |records| {
            let assessment = worktrees.assess(self.recorded(records));
            event.at = time::now();
            event.attempt_id = assessment.task.summary.attempt_id.clone();
            self.admit(&assessment, &event)?;
            let events = [assessment.task.events, slice::from_ref(&event)].concat();
            let branch = assessment.branch();
            let mut task = TaskSummary {
                branch,
                ..assessment.task.summary
            };
            if assessment.git.state.checkout().is_some() {
                task.repository = repository.clone().or(task.repository);
            }
            if let (None, Some(branch)) = (&task.repository, attested.clone()) {
                (task.repository, task.branch) = (Some(branch.repository), Some(branch.name));
            }
            let record = TaskRecord { task, events };
            records.insert(self.id().clone(), record.clone());
            Ok(Records::from([(self.id().clone(), record)]))
        })?;
        Ok(worktrees.assess(self.recorded(&own)).into_entry())
    }

    /// Puts an event to the state machine, and to the rules that depend on the tree as it is now.
    fn admit(&self, assessment: &Assessment<'_>, event: &Event) -> Result<(), LedgerError> {
        let refuse = self.refusal(event.action.verb());
        let mut history = assessment.task.history.clone();
        history.permits(&event.action).map_err(&refuse)?;
        match &event.action {
            Action::Accept { .. } if assessment.is_accepted() => {
                return Err(refuse("it is already accepted".into()));
            }
            Action::Accept { .. } => {
                let missing = assessment.obstacles();
                if !missing.is_empty() {
                    let task_id = self.id().clone();
                    return Err(LedgerError::EvidenceMissing { task_id, missing });
                }
            }
            Action::Attest(Attestation { diff: Some(_), .. })
                if !assessment.git.state.is_out_of_reach() =>
            {
                let reason = "its worktree is on this machine, so nothing can stand in for a check";
                return Err(refuse(reason.into()));
            }
            _ => {}
        }
        history.apply(event).map_err(refuse)
    }

    fn event(&self, actor: &str, mut action: Action) -> Result<Event, LedgerError> {
        let refuse = self.refusal(action.verb());
        match self.read_from {
            ReadFrom::Archive => return Err(refuse("it is read from an archive".into())),
            ReadFrom::Demo => return Err(refuse("it is only simulated".into())),
            ReadFrom::Database | ReadFrom::Ledger => {}
        }
        for text in action.texts_mut() {
            *text = tidy("text", text, MAX_TEXT_CHARACTERS).map_err(&refuse)?;
        }
        // `commit` fills in the attempt, and the time once it has the lock. That is always by the
        // clock: a check is run now, whatever time a source is judged at.
        Ok(Event {
            at: time::now(),
            actor: tidy("actor's name", actor, MAX_ACTOR_CHARACTERS).map_err(refuse)?,
            attempt_id: None,
            action,
        })
    }

    /// The canonical form of a path that a person gave for the work.
    fn locatable(&self, path: &Path) -> Result<String, String> {
        if !self.summary.can_be_located() {
            return Err("Orca has recorded where it is".to_owned());
        }
        let shown = path.display();
        let root = dunce::canonicalize(path).map_err(|error| format!("{shown}: {error}"))?;
        if !root.join(".git").exists() {
            return Err(format!("{shown} is not the root of a Git worktree"));
        }
        root.into_os_string()
            .into_string()
            .map_err(|_| format!("{shown} is not Unicode"))
    }

    fn recorded<'a>(&self, records: &'a Records) -> RecordedTask<'a> {
        RecordedTask::new(self.summary.clone(), self.read_from, records)
    }

    fn refusal(&self, verb: &'static str) -> impl Fn(String) -> LedgerError {
        move |reason| LedgerError::Refused {
            verb,
            task_id: self.id().clone(),
            reason,
        }
    }
}

fn tidy(noun: &str, text: &str, limit: usize) -> Result<String, String> {
    match text.trim() {
        "" => Err(format!("the {noun} is empty")),
        long if long.chars().count() > limit => {
            Err(format!("the {noun} is longer than {limit} characters"))
        }
        text => Ok(redact(text).into_owned()),
    }
}
