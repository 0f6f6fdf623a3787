//! What a caller can choose about the server.

use std::time::Duration;

use orca_model::{Caller, Scope};

/// Who is asking, and what they are shown.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) caller: Caller,
    pub(crate) scope: Scope,
    pub(crate) poll_interval: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            caller: Caller::default(),
            scope: Scope::default(),
            poll_interval: Duration::from_millis(100),
        }
    }
}

impl Config {
    /// Names the terminal or chat whose run is called `mine`.
    #[must_use]
    pub fn caller(mut self, caller: Caller) -> Self {
        self.caller = caller;
        self
    }

    /// Narrows every answer.
    #[must_use]
    pub fn scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }

    /// Looks for a change this often during a `wait`. The default is 100 ms.
    #[must_use]
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.poll_interval = interval;
        self
    }
}
