//! One run, worked out at each level of detail that its records allow.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::diagnose::diagnose;
use crate::reconstruct::{self, RunFacts, Surroundings};
use crate::records::{DataFaults, Depth, Features, RunRecords, fault};
use crate::{
    LiveContext, Notice, Options, Run, RunDetail, RunSummary, Snapshot, SourceInfo, Timestamp,
};

/// Everything that a [`View`] is made from, apart from the time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subject {
    pub(crate) records: Arc<RunRecords>,
    pub(crate) surroundings: Surroundings,
    pub(crate) features: Arc<Features>,
}

#[derive(Debug)]
pub(super) struct View {
    pub(super) summary: Arc<RunSummary>,
    pub(super) run: Option<Arc<Run>>,
    pub(super) detail: Option<Arc<RunDetail>>,
    /// Differs between two views of a run that show something different.
    pub(super) revision: u64,
    faults: DataFaults,
    judged_at: Timestamp,
    pub(super) expires_at: Option<Timestamp>,
}

impl View {
    pub(super) fn new(subject: &Subject, options: &Options, now: Timestamp) -> Self {
        let Subject {
            records,
            surroundings,
            features,
        } = subject;
        let dormant = records.activity.is_dormant(now, options.quiet_limit(true));
        let summary = reconstruct::summary(records, surroundings, dormant);
        // What a snapshot says must not depend on which runs happen to be on a screen.
        let reported = if dormant {
            Depth::Listed
        } else {
            records.activity.depth_to_judge()
        };
        let mut view = Self {
            summary: Arc::new(summary.clone()),
            run: None,
            detail: None,
            revision: 0,
            faults: records.faults(reported),
            judged_at: now,
            expires_at: None,
        };
        if records.depth >= records.activity.depth_to_judge() {
            let facts = RunFacts::new(records, surroundings, features);
            let diagnosis = diagnose(&facts, options, now);
            let dormant_from = records.activity.dormant_from(options.quiet_limit(true));
            view.expires_at = (dormant_from
                .filter(|_| !dormant)
                .into_iter()
                .chain(diagnosis.expires_at))
            .min();
            let summary = RunSummary {
                dormant: diagnosis.dormant,
                ..summary
            };
            let run = Arc::new(reconstruct::outline(&facts, summary, diagnosis));
            view.summary = Arc::new(run.summary.clone());
            if records.depth == Depth::Full {
                view.detail = Some(Arc::new(reconstruct::detail(
                    &facts,
                    Arc::clone(&run),
                    &view.faults,
                )));
            }
            view.run = Some(run);
        }
        view
    }

    /// Whether the passing of time has changed nothing. Time goes back when Orca stops.
    pub(super) fn holds_at(&self, now: Timestamp) -> bool {
        self.judged_at <= now && self.expires_at.is_none_or(|expiry| now < expiry)
    }

    /// Compares only the levels that both have: opening a run is no change to it.
    pub(super) fn shows_the_same_as(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: Option<&T>, other: Option<&T>) -> bool {
            one.zip(other).is_none_or(|(one, other)| one == other)
        }
        self.summary == other.summary
            && agree(self.run.as_ref(), other.run.as_ref())
            && agree(self.detail.as_ref(), other.detail.as_ref())
    }
}

pub(super) fn snapshot<'a>(
    views: impl Iterator<Item = &'a View>,
    source: SourceInfo,
    mut notices: Vec<Notice>,
    live: LiveContext,
) -> Snapshot {
    let mut views: Vec<_> = views.collect();
    views.sort_by_cached_key(|view| {
        (
            Reverse((view.summary.last_activity_at, view.summary.started_at)),
            &view.summary.id,
        )
    });
    let faults: DataFaults = views
        .iter()
        .flat_map(|view| &view.faults)
        .cloned()
        .collect();
    notices.extend(fault::notices(&faults));
    let recent = views.iter().filter(|view| !view.summary.dormant);
    Snapshot {
        sources: vec![source.clone()],
        has_several_machines: false,
        source,
        notices,
        runs: views.iter().map(|view| Arc::clone(&view.summary)).collect(),
        recent: recent.filter_map(|view| view.run.clone()).collect(),
        live,
        other_findings: Vec::new(),
        revisions: views
            .iter()
            .map(|view| (view.summary.id.clone(), view.revision))
            .collect(),
    }
}
