//! The current view of every run in a database. Only a run that has changed is worked out again.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::view::{Subject, View};
use crate::read::Contents;
use crate::reconstruct::{Sightings, survey};
use crate::{LiveContext, Options, RunId, Timestamp};

#[derive(Debug, Default)]
pub(super) struct Gallery {
    runs: BTreeMap<RunId, (Subject, View)>,
    pub(super) live: LiveContext,
    last_revision: u64,
}

impl Gallery {
    pub(super) fn get(&self, id: &RunId) -> Option<&(Subject, View)> {
        self.runs.get(id)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &View> {
        self.runs.values().map(|(_, view)| view)
    }

    pub(super) fn renew(
        &mut self,
        contents: &Contents,
        sightings: &Sightings,
        options: &Options,
        now: Timestamp,
    ) {
        let runs: Vec<_> = contents.runs().collect();
        let (surroundings, unmanaged) = survey(&runs, &sightings.agents);
        self.live = LiveContext {
            status: sightings.status,
            reason: sightings.reason.clone(),
            unmanaged,
        };
        let mut earlier = std::mem::take(&mut self.runs);
        for (records, surroundings) in runs.into_iter().zip(surroundings) {
            let features = Arc::clone(&contents.schema.features);
            let subject = Subject {
                records: Arc::clone(records),
                surroundings,
                features,
            };
            let view = match earlier.remove(&records.head.id) {
                Some((same, view)) if same == subject && view.holds_at(now) => view,
                earlier => self.successor(earlier, &subject, View::new(&subject, options, now)),
            };
            self.runs.insert(records.head.id.clone(), (subject, view));
        }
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
