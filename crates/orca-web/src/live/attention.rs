//! What a tab is told even while it is hidden: how much needs a person, and what is new.

use std::collections::BTreeMap;

use axum::body::Bytes;
use chrono::Utc;
use orca_model::alerts::{Alert, Alerts};
use orca_model::present::{self, Totals};
use orca_model::{Snapshot, excerpt};
use serde_json::{Value, json};

use super::event;

/// More notifications at once than this would be noise. The count still has them all.
const MAX_ALERTS: usize = 10;

pub(super) struct AttentionEvents {
    alerts: Alerts,
    /// The latest alert for each need that still stands. A tab announces those it has not seen.
    raised: BTreeMap<String, Value>,
}

impl AttentionEvents {
    pub(super) fn new(start: &Snapshot) -> Self {
        Self {
            alerts: Alerts::new(start),
            raised: BTreeMap::new(),
        }
    }

    pub(super) fn event(&mut self, snapshot: &Snapshot) -> Bytes {
        let mut news = Vec::new();
        for alert in self.alerts.changes(snapshot) {
            match alert {
                Alert::Resolved(id) => _ = self.raised.remove(&id),
                alert => news.extend(alert.into_news()),
            }
        }
        for finding in news.into_iter().take(MAX_ALERTS) {
            let place = present::place_of(finding).join(" · ");
            let alert = json!({
                "id": finding.id,
                "raised_at": Utc::now(),
                "title": excerpt(if place.is_empty() { "orca-viz" } else { &place }, 120),
                "body": excerpt(&finding.summary, 200),
                "link": crate::address::of_finding(finding),
            });
            self.raised.insert(finding.id.clone(), alert);
        }

        let totals = Totals::of(snapshot);
        let alerts = Vec::from_iter(self.raised.values());
        let attention =
            json!({ "count": totals.needs_person, "blocked": totals.blocked, "alerts": alerts });
        event("attention", &attention)
    }
}
