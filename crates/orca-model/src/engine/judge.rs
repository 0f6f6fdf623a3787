//! Working out what is shown of one run. Nothing here reads anything.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::merge::HostedWorkers;
use crate::backend::{RunInput, Status};
use crate::data::{Run, RunDetail, RunId, RunSummary, Snooze, Timestamp};
use crate::diagnose::{Options, Releases, Setting, diagnose};
use crate::orca::records::{DataFaults, RunRecords};
use crate::reconstruct::{self, KeptFacts, MachineEvidence, RunEvidence, RunFacts, RunRelations};

/// What all the runs of one feed are judged by.
pub(super) struct Judge {
    pub(super) status: Arc<Status>,
    pub(super) options: Arc<Options>,
    pub(super) evidence: Arc<MachineEvidence>,
    pub(super) hosted: Arc<HostedWorkers>,
    pub(super) snoozes: Arc<Vec<Snooze>>,
    pub(super) now: Timestamp,
}

#[derive(Debug)]
pub(super) struct Judgement {
    pub(super) summary: Arc<RunSummary>,
    /// Only a loaded run has these.
    pub(super) run: Option<Arc<Run>>,
    pub(super) detail: Option<Arc<RunDetail>>,
    pub(super) evidence: Arc<RunEvidence>,
    /// What the snapshot's notices say of it. That must not depend on whether it is on a screen.
    pub(super) faults: DataFaults,
    /// When the passing of time can next change any of this.
    pub(super) expires_at: Option<Timestamp>,
    pub(super) kept: Kept,
}

/// What a run is judged for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    List,
    /// Its texts and conversation are wanted too.
    Screen,
}

/// What still holds of a run that has gained nothing but heartbeats since it was last judged.
#[derive(Default)]
pub(super) struct Reusable {
    pub(super) kept: Kept,
    /// With the records that it was made from.
    pub(super) detail: Option<(Arc<RunDetail>, Arc<RunRecords>)>,
}

/// The work of one judgement that the next can start from.
#[derive(Clone, Debug, Default)]
pub(super) struct Kept {
    facts: KeptFacts,
    releases: Releases,
}

impl Judge {
    pub(super) fn run(&self, input: &RunInput) -> Option<Arc<Run>> {
        self.judgement(input, Purpose::List, Reusable::default())
            .run
    }

    pub(super) fn detail(&self, input: &RunInput) -> Option<Arc<RunDetail>> {
        self.judgement(input, Purpose::Screen, Reusable::default())
            .detail
    }

    pub(super) fn id_of(&self, input: &RunInput) -> RunId {
        input
            .id
            .on(self.status.info.machine.as_deref().or(input.id.machine()))
    }

    /// A worker that was placed on another machine has its evidence from there.
    pub(super) fn evidence_of(&self, input: &RunInput) -> Arc<RunEvidence> {
        if input.archive.is_some() {
            return Arc::clone(&input.relations.evidence);
        }
        let records = &input.records;
        let mut evidence = self.evidence.of_run(&records.head.id);
        let attempts = records
            .rows
            .attempts
            .iter()
            .filter(|_| !self.hosted.is_empty());
        for attempt in attempts {
            if let Some(worker) = self.hosted.get(&attempt.id) {
                let worker = worker.by_clock(self.status.info.clock_offset);
                Arc::make_mut(&mut evidence)
                    .attempts
                    .insert(attempt.id.clone(), worker);
            }
        }
        evidence
    }

    pub(super) fn judgement(
        &self,
        input: &RunInput,
        purpose: Purpose,
        reusable: Reusable,
    ) -> Judgement {
        let (records, archive) = (&*input.records, input.archive.as_deref());
        let now = archive.map_or(self.now, |archive| {
            self.options.now.unwrap_or(archive.as_of)
        });
        let options = self.options_for(input, purpose);
        let quiet = options.quiet_limits();
        let dormant = !records.is_loaded || records.times.is_surely_dormant(quiet, now);
        let relations = RunRelations {
            evidence: self.evidence_of(input),
            ..input.relations.clone()
        };
        let summary = self.summary(input, &relations, dormant);
        let mut judgement = Judgement {
            summary: Arc::new(summary.clone()),
            run: None,
            detail: None,
            evidence: Arc::clone(&relations.evidence),
            faults: records.summary_faults(),
            expires_at: None,
            kept: Kept::default(),
        };
        if !records.is_loaded {
            return judgement;
        }

        let Kept {
            facts,
            mut releases,
        } = reusable.kept;
        let facts = RunFacts::new(records, &relations, &input.features, facts);
        let snoozes = if archive.is_some() {
            &[][..]
        } else {
            &self.snoozes
        };
        let setting = Setting {
            options: &options,
            orca: &relations.orca,
            machine: summary.machine.as_deref(),
            snoozes,
            now,
            ..self.setting()
        };
        let diagnosis = diagnose(&facts, &setting, &mut releases);
        let [in_cells, in_texts] = &facts.faults;
        if !dormant {
            judgement.faults.extend(in_cells.iter().cloned());
        }
        let dormant_from = records.times.dormant_from(quiet, true).filter(|_| !dormant);
        let expiries = dormant_from.into_iter().chain(setting.next_deadline.get());
        judgement.expires_at = expiries.min().filter(|_| archive.is_none());
        let summary = RunSummary {
            dormant: diagnosis.dormant,
            ..summary
        };
        let mut run = reconstruct::outline(&facts, summary, diagnosis);
        run.tasks
            .iter_mut()
            .for_each(|task| task.run_id = run.summary.id.clone());
        if let Some(archive) =
            archive.filter(|archive| archive.is_one_of_many && purpose == Purpose::List)
        {
            let attempts = run.tasks.iter_mut().flat_map(|task| &mut task.attempts);
            attempts.for_each(|attempt| attempt.known_until = Some(archive.as_of));
        }
        let run = Arc::new(run);

        if purpose == Purpose::Screen {
            let kept = reusable
                .detail
                .filter(|(detail, _)| detail.run.summary.dormant == run.summary.dormant)
                .and_then(|(detail, earlier)| {
                    reconstruct::detail_with_new_heartbeats(&facts, &run, &earlier, &detail)
                });
            let mut detail = kept.unwrap_or_else(|| {
                let unsaid = &(in_cells | in_texts) - &judgement.faults;
                reconstruct::detail(&facts, Arc::clone(&run), &unsaid)
            });
            if let Some(archive) = archive {
                detail.notices.extend(archive.notices.iter().cloned());
                detail.as_of = Some(now);
            }
            judgement.detail = Some(Arc::new(detail));
        }
        judgement.kept = Kept {
            facts: facts.into_kept(),
            releases,
        };
        judgement.summary = Arc::new(run.summary.clone());
        judgement.run = Some(run);
        judgement
    }

    /// What is judged outside any run is judged by the agents' own clock.
    pub(super) fn setting(&self) -> Setting<'_> {
        let info = &self.status.info;
        Setting {
            options: &self.options,
            orca: &self.status.orca,
            machine: info.machine.as_deref(),
            snoozes: &self.snoozes,
            clock_offset: info.clock_offset,
            now: info.agents_now(),
            next_deadline: Cell::default(),
        }
    }

    /// A past archive needs nobody. Opened in a replay, it still shows what was needed at the time.
    fn options_for(&self, input: &RunInput, purpose: Purpose) -> Cow<'_, Options> {
        let is_past = input
            .archive
            .as_ref()
            .is_some_and(|archive| archive.is_past);
        if is_past && (purpose == Purpose::List || input.relations.orca.is_history) {
            Cow::Owned(Options::clone(&self.options).dormant_after(Duration::ZERO))
        } else {
            Cow::Borrowed(&self.options)
        }
    }

    fn summary(&self, input: &RunInput, relations: &RunRelations, dormant: bool) -> RunSummary {
        let (id, info) = (self.id_of(input), &self.status.info);
        let machine = id.machine();
        let mut summary = reconstruct::summary(&input.records, relations, dormant);
        summary.orca_id = summary.orca_id.map(|id| id.on(machine));
        if let Some(parent) = &mut summary.parent {
            parent.run_id = parent.run_id.on(machine);
        }
        let archived = input.archive.is_some();
        RunSummary {
            machine: machine.map(str::to_owned),
            archived,
            stale: !info.reachable,
            is_remote: info.remote || archived && machine.is_some(),
            id,
            ..summary
        }
    }
}
