//! Finding a run or a task from the part of its id that a person typed.

use super::order::Order;
use super::{DEFAULT_MACHINE, Error, Finding, RunId, RunState, RunSummary, Snapshot};

impl Snapshot {
    /// Finds a run by its id, a unique prefix of it (with or without `run_`), or `latest`.
    /// `NAME:ID` looks on one machine. The id of a Run that is shown as several, as after an
    /// upgrade, finds the most pressing of them.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates.
    pub fn find_run(&self, text: &str) -> Result<&RunSummary, Error> {
        fn candidate<'a>(id: &'a RunId, run: &'a RunSummary) -> Choice<'a, &'a RunSummary> {
            Choice {
                machine: id.machine(),
                id: id.local(),
                label: &run.label,
                item: run,
            }
        }
        if let Some(run) = self.latest().filter(|_| text == "latest") {
            return Ok(run);
        }
        let runs = self.runs.iter().map(|run| candidate(&run.id, run));
        on_any_machine("run", text, runs.collect()).or_else(|error| {
            let mut shared: Vec<_> = self
                .runs
                .iter()
                .filter_map(|run| Some((run.orca_id.as_ref().filter(|id| **id != run.id)?, run)))
                .collect();
            shared
                .order_by(|(id, run)| (*id, run.attention.is_none(), run.state != RunState::Open));
            shared.dedup_by_key(|(id, _)| *id);
            let shared = shared.into_iter().map(|(id, run)| candidate(id, run));
            on_any_machine("run", text, shared.collect())
                .map_err(|_| self.unreachable_home_of(text).unwrap_or(error))
        })
    }

    /// Finds a finding by its id or a unique prefix of it, whether or not it needs a person.
    ///
    /// # Errors
    /// [`Error::UnknownId`] or [`Error::AmbiguousId`], with the candidates.
    pub fn find_finding(&self, text: &str) -> Result<&Finding, Error> {
        let findings = self.findings().into_iter();
        let named = findings.map(|finding| (&*finding.id, &*finding.summary, finding));
        by_prefix("finding", text, named)
    }

    /// Why `MACHINE:ID` cannot be looked up, if it names a machine that is not answering.
    pub(crate) fn unreachable_home_of(&self, id: &str) -> Option<Error> {
        // A name can have a colon of its own.
        let mut names = id.match_indices(':').map(|(end, _)| &id[..end]);
        let machine = names.find(|name| self.is_stale(Some(name)))?;
        let source = self.machine(Some(machine))?;
        let reason = match &source.outage {
            Some(outage) => outage.reason.trim_end_matches('.'),
            None => "It is still connecting",
        };
        let (machine, reason) = (machine.to_owned(), reason.to_owned());
        Some(Error::Remote { machine, reason })
    }
}

/// Something that could be meant.
pub(crate) struct Choice<'a, T> {
    pub(crate) machine: Option<&'a str>,
    /// Its id on that machine.
    pub(crate) id: &'a str,
    pub(crate) label: &'a str,
    pub(crate) item: T,
}

impl<T> Choice<'_, T> {
    fn full_id(&self) -> String {
        match self.machine {
            Some(machine) => format!("{machine}:{}", self.id),
            None => self.id.to_owned(),
        }
    }

    /// What was typed, without the name of this candidate's machine.
    fn without_machine<'t>(&self, typed: &'t str) -> &'t str {
        let rest = typed.strip_prefix(self.machine.unwrap_or(DEFAULT_MACHINE));
        rest.and_then(|rest| rest.strip_prefix(':'))
            .unwrap_or(typed)
    }
}

/// As [`on_any_machine`], for items on one machine that are given as `(id, label, item)`.
pub(crate) fn by_prefix<'a, T>(
    noun: &'static str,
    typed: &str,
    items: impl Iterator<Item = (&'a str, &'a str, T)>,
) -> Result<T, Error> {
    let candidates = items.map(|(id, label, item)| Choice {
        machine: None,
        id,
        label,
        item,
    });
    on_any_machine(noun, typed, candidates.collect())
}

/// Picks the one item that `typed` names. An exact id always wins, `NAME:` picks a machine, and the
/// `run_` or `task_` in front may be left out.
pub(crate) fn on_any_machine<T>(
    noun: &'static str,
    typed: &str,
    candidates: Vec<Choice<'_, T>>,
) -> Result<T, Error> {
    let with_noun = format!("{noun}_");
    let (mut matching, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|candidate| {
        let start = candidate.without_machine(typed);
        let bare = candidate.id.strip_prefix(&with_noun);
        !start.is_empty()
            && (candidate.id.starts_with(start) || bare.is_some_and(|id| id.starts_with(start)))
    });
    let is_whole = |candidate: &Choice<'_, T>| candidate.id == candidate.without_machine(typed);
    if matching.iter().any(is_whole) {
        matching.retain(is_whole);
    }
    let exact = matching
        .iter()
        .position(|candidate| candidate.full_id() == typed);
    if let Some(position) = exact.or((matching.len() == 1).then_some(0)) {
        return Ok(matching.swap_remove(position).item);
    }
    let listed = |candidates: &[Choice<'_, T>]| {
        candidates
            .iter()
            .map(|candidate| (candidate.full_id(), candidate.label.to_owned()))
            .collect()
    };
    let typed = typed.to_owned();
    Err(if matching.is_empty() {
        Error::UnknownId {
            noun,
            typed,
            candidates: listed(&others),
        }
    } else {
        Error::AmbiguousId {
            noun,
            typed,
            candidates: listed(&matching),
        }
    })
}
