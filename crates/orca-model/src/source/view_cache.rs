//! The current view of every run in a database. Only a run that has changed is worked out again.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::view::{Subject, View};
use crate::evidence::MachineEvidence;
use crate::read::Contents;
use crate::reconstruct::{OrcaInstance, survey};
use crate::{Options, RunId, Timestamp};

#[derive(Debug, Default)]
pub(super) struct ViewCache {
    runs: HashMap<RunId, (Subject, View)>,
    /// When the views were judged, and when the passing of time can next change one.
    judged_at: Timestamp,
    expires_at: Option<Timestamp>,
    last_revision: u64,
}

impl ViewCache {
    pub(super) fn get(&self, id: &RunId) -> Option<&(Subject, View)> {
        self.runs.get(id)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &View> {
        self.runs.values().map(|(_, view)| view)
    }

    pub(super) fn holds_at(&self, now: Timestamp) -> bool {
        self.judged_at <= now && self.expires_at.is_none_or(|expiry| now < expiry)
    }

    pub(super) fn renew(
        &mut self,
        contents: &Contents,
        evidence: &MachineEvidence,
        orca: &Arc<OrcaInstance>,
        options: &Options,
        now: Timestamp,
    ) {
        let subjects = subjects(contents, orca, evidence);
        let mut earlier = std::mem::take(&mut self.runs);
        let views = subjects.into_iter().map(|subject| {
            let id = subject.records.head.id.clone();
            let view = match earlier.remove(&id) {
                Some((same, view)) if same == subject && view.holds_at(now) => view,
                earlier => self.successor(earlier, &subject, View::new(&subject, options, now)),
            };
            (id, (subject, view))
        });
        self.runs = views.collect();
        (self.judged_at, self.expires_at) =
            (now, self.views().filter_map(|view| view.expires_at).min());
    }

    fn successor(
        &mut self,
        earlier: Option<(Subject, View)>,
        subject: &Subject,
        mut view: View,
    ) -> View {
        let last_message = |subject: &Subject| subject.records.activity.last_message;
        view.revision = match earlier {
            Some((before, shown))
                if last_message(&before) == last_message(subject)
                    && shown.shows_the_same_as(&view) =>
            {
                shown.revision
            }
            _ => {
                self.last_revision += 1;
                self.last_revision
            }
        };
        view
    }
}

/// Every run in its surroundings.
fn subjects(
    contents: &Contents,
    orca: &Arc<OrcaInstance>,
    evidence: &MachineEvidence,
) -> Vec<Subject> {
    let runs: Vec<_> = contents.runs().collect();
    let surroundings = survey(&runs, &contents.ties, orca, evidence);
    let subjects = runs
        .into_iter()
        .zip(surroundings)
        .map(|(records, surroundings)| Subject {
            records: Arc::clone(records),
            surroundings,
            features: Arc::clone(&contents.schema.features),
        });
    subjects.collect()
}

pub(super) fn subjects_among(
    contents: &Contents,
    orca: &Arc<OrcaInstance>,
    evidence: &MachineEvidence,
    ids: &BTreeSet<RunId>,
) -> impl Iterator<Item = Subject> {
    let subjects = subjects(contents, orca, evidence);
    subjects
        .into_iter()
        .filter(|subject| ids.contains(&subject.records.head.id))
}
