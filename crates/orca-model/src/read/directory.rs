//! Which Runs a database has, and which part of it each row belongs to.

use std::collections::BTreeSet;

use super::pulse::{Pulse, Pulses};
use super::query::Reader;
use crate::RunId;
use crate::records::{AdoptionRow, Depth, MessageRow, Table, TaskRow};

/// Where Orca puts whatever is written without a Run.
const PLACEHOLDER: &str = "run_legacy_local";

/// The unit that is read as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    Run(RunId),
    /// Everything from before Runs or outside them, which is split into runs by inference.
    Loose,
}

#[derive(Debug, Default)]
pub(super) struct Directory {
    pulses: Pulses,
    /// The Runs that are only containers for loose rows.
    containers: BTreeSet<RunId>,
    /// Whether SQL can find every row by its `run_id`. If not, each read covers the whole file.
    pub(super) is_addressable: bool,
}

impl Directory {
    pub(super) fn read(reader: &Reader<'_>) -> rusqlite::Result<Self> {
        let has_runs = |table| reader.schema.has_column(table, "run_id");
        if !has_runs(TaskRow::NAME)
            || reader.schema.can_read::<MessageRow>() && !has_runs(MessageRow::NAME)
        {
            return Ok(Self::default());
        }
        Self::of(reader, Pulses::take(reader)?)
    }

    /// After a commit that only added mail to these parts, or changed rows in place, no other part's
    /// pulse is taken.
    pub(super) fn read_again(
        &self,
        reader: &Reader<'_>,
        parts: impl Iterator<Item = Part>,
    ) -> rusqlite::Result<Self> {
        if !self.is_addressable {
            return Self::read(reader);
        }
        let parts: Vec<_> = parts.chain([Part::Loose]).collect();
        let ids: Vec<_> = parts.iter().flat_map(|part| self.ids_of(part)).collect();
        Self::of(reader, self.pulses.take_again(reader, &ids)?)
    }

    fn of(reader: &Reader<'_>, pulses: Pulses) -> rusqlite::Result<Self> {
        let legacy = pulses
            .by_run
            .values()
            .filter_map(|pulse| pulse.row.as_ref())
            .filter(|run| run.legacy);
        let adopted = reader
            .all::<AdoptionRow>()?
            .into_iter()
            .map(|it| it.adopted_run_id.clone());
        let containers = legacy
            .map(|run| run.id.clone())
            .chain(adopted)
            .chain([PLACEHOLDER.into()])
            .collect();
        Ok(Self {
            is_addressable: !pulses.has_odd_ids,
            pulses,
            containers,
        })
    }

    pub(super) fn pulse(&self, id: &str) -> Option<&Pulse> {
        self.pulses.by_run.get(id)
    }

    /// The part that holds the rows with this `run_id`.
    pub(super) fn part_of(&self, run_id: &str) -> Part {
        match self.pulses.by_run.get_key_value(run_id) {
            Some((id, _)) if !self.containers.contains(id) => Part::Run(id.clone()),
            _ => Part::Loose,
        }
    }

    /// The `run_id`s that a part's rows carry.
    pub(super) fn ids_of<'a>(&'a self, part: &'a Part) -> Vec<&'a RunId> {
        match part {
            Part::Run(id) => vec![id],
            Part::Loose => self.containers.iter().collect(),
        }
    }

    pub(super) fn has(&self, part: &Part) -> bool {
        matches!(part, Part::Run(id) if self.part_of(id) == *part) || *part == Part::Loose
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        let runs = self
            .pulses
            .by_run
            .keys()
            .filter(|id| !self.containers.contains(*id));
        runs.cloned().map(Part::Run).chain([Part::Loose])
    }

    /// The depth below which a part cannot even be listed.
    pub(super) fn least_depth(&self, part: &Part) -> Depth {
        let Part::Run(id) = part else {
            // Loose messages have to be read before it is known which runs they belong to.
            return Depth::Mail;
        };
        // With no objective it goes by its first task, and a worker of its may be seen live.
        let is_plain = |pulse: &Pulse| {
            pulse
                .row
                .as_ref()
                .is_some_and(|run| !run.objective.trim().is_empty())
                && !pulse.has_active_attempt()
        };
        if self.is_addressable && self.pulse(id).is_some_and(is_plain) {
            Depth::Listed
        } else {
            Depth::Index
        }
    }

    /// The parts that may have changed since an earlier directory.
    pub(super) fn changed_since(&self, earlier: &Self) -> BTreeSet<Part> {
        if !(self.is_addressable && earlier.is_addressable && self.containers == earlier.containers)
        {
            return self.parts().collect();
        }
        let ids = self.pulses.by_run.keys().chain(&self.containers);
        ids.filter(|id| self.pulse(id) != earlier.pulse(id))
            .map(|id| self.part_of(id))
            .collect()
    }

    /// Whether every Run has the coordinators and attempts that it had, so that none can have
    /// become nested or ceased to be.
    pub(super) fn has_the_cast_of(&self, earlier: &Self) -> bool {
        let is_same = |(id, own): (&RunId, &Pulse)| {
            earlier.pulse(id).is_some_and(|other| {
                (&own.row, &own.coordinators, &own.attempts)
                    == (&other.row, &other.coordinators, &other.attempts)
            })
        };
        let own = &self.pulses.by_run;
        self.is_addressable && own.len() == earlier.pulses.by_run.len() && own.iter().all(is_same)
    }
}
