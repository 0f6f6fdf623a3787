//! Making and undoing snoozes.

use std::sync::Arc;
use std::time::Duration;

use super::Source;
use crate::data::RunDetail;
use crate::snooze::SnoozeError;

impl Source {
    /// Whether it was opened with [snoozes](crate::Options::snoozes).
    pub fn can_snooze(&self) -> bool {
        self.engine().snoozer.is_available()
    }

    /// Sets aside the need with this [id](crate::Need::id), for a time or else until it changes.
    /// Either way it comes back if it gets worse. The next snapshot shows the snooze.
    ///
    /// # Errors
    /// If there is no such need, the time is not from a second to a year, or the snooze cannot be
    /// stored.
    pub fn snooze(&self, id: &str, duration: Option<Duration>) -> Result<(), SnoozeError> {
        self.engine().snoozer.add(&self.snapshot(), id, duration)?;
        self.engine().publish();
        Ok(())
    }

    /// Ends the snooze of the need with this id.
    ///
    /// # Errors
    /// If it has none, or the change cannot be stored.
    pub fn unsnooze(&self, id: &str) -> Result<(), SnoozeError> {
        self.engine().snoozer.remove(id)?;
        self.engine().publish();
        Ok(())
    }

    pub(super) fn with_snoozes(&self, mut detail: Arc<RunDetail>) -> Arc<RunDetail> {
        let mut run = Arc::clone(&detail.run);
        if self.engine().snoozer.apply_to_run(&mut run) {
            Arc::make_mut(&mut detail).run = run;
        }
        detail
    }
}
