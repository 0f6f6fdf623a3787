//! What a tab is told even while it is hidden: how much needs a person, and what is new.

use std::collections::HashSet;

use axum::body::Bytes;
use orca_model::{Alerts, Snapshot, Totals, excerpt};
use serde_json::json;

use crate::view;

/// More notifications at once than this would be noise. The count still has them all.
const MAX_ALERTS: usize = 10;

pub(super) struct Pulse {
    alerts: Alerts,
    /// What has come up since the start and still stands. Each tab announces those it has not seen.
    raised: HashSet<String>,
}

impl Pulse {
    pub(super) fn new(start: &Snapshot) -> Self {
        Self {
            alerts: Alerts::new(start),
            raised: HashSet::new(),
        }
    }

    pub(super) fn event(&mut self, snapshot: &Snapshot) -> Bytes {
        let fresh = self.alerts.fresh(snapshot);
        self.raised.extend(
            fresh
                .iter()
                .take(MAX_ALERTS)
                .map(|need| need.id().to_owned()),
        );
        let mut needs = snapshot.needs();
        needs.retain(|need| self.raised.contains(need.id()));
        self.raised = needs.iter().map(|need| need.id().to_owned()).collect();

        let alerts = needs.iter().map(|need| {
            json!({
                "id": need.id(),
                "title": excerpt(need.run().map_or("orca-viz", |(_, label)| label), 80),
                "body": excerpt(need.summary(), 200),
                "link": view::link_to(need).unwrap_or_else(|| "/now".to_owned()),
            })
        });
        let totals = Totals::of(snapshot);
        let alerts: Vec<_> = alerts.collect();
        let pulse =
            json!({ "count": totals.needs_person, "blocked": totals.blocked, "alerts": alerts });
        super::event("pulse", &pulse)
    }
}
