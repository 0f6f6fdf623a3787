//! What a caller can choose about how a source is read and judged.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::{FindingKind, Platform, Timestamp};

/// How to read and judge a source.
///
/// ```
/// use std::time::Duration;
/// use orca_model::{FindingKind, Options};
///
/// let options = Options::default()
///     .threshold(FindingKind::WorkerSilent, Duration::from_secs(30 * 60))
///     .without_rule(FindingKind::RunIdle);
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) now: Option<Timestamp>,
    pub(crate) platform: Platform,
    pub(crate) demo: bool,
    pub(crate) dormant_after: Duration,
    thresholds: HashMap<FindingKind, Duration>,
    disabled: HashSet<FindingKind>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            now: None,
            platform: Platform::current(),
            demo: false,
            dormant_after: Duration::from_hours(24),
            thresholds: HashMap::new(),
            disabled: HashSet::new(),
        }
    }
}

impl Options {
    /// Judges ages as of this time.
    #[must_use]
    pub fn now(mut self, now: Timestamp) -> Self {
        self.now = Some(now);
        self
    }

    /// Writes commands for this platform instead of the current one.
    #[must_use]
    pub fn platform(mut self, platform: Platform) -> Self {
        self.platform = platform;
        self
    }

    /// Labels the source as a simulation.
    #[must_use]
    pub fn demo(mut self) -> Self {
        self.demo = true;
        self
    }

    /// Calls a run dormant after this long without activity. The default is 24 hours.
    #[must_use]
    pub fn dormant_after(mut self, quiet: Duration) -> Self {
        self.dormant_after = quiet;
        self
    }

    /// Replaces a rule's [default threshold](FindingKind::default_threshold). A rule that has
    /// none takes no notice.
    #[must_use]
    pub fn threshold(mut self, rule: FindingKind, threshold: Duration) -> Self {
        self.thresholds.insert(rule, threshold);
        self
    }

    /// Switches a rule off.
    #[must_use]
    pub fn without_rule(mut self, rule: FindingKind) -> Self {
        self.disabled.insert(rule);
        self
    }

    pub(crate) fn threshold_of(&self, rule: FindingKind) -> Duration {
        let chosen = self.thresholds.get(&rule).copied();
        chosen.or(rule.default_threshold()).unwrap_or_default()
    }

    pub(crate) fn applies(&self, rule: FindingKind) -> bool {
        !self.disabled.contains(&rule)
    }
}

impl FindingKind {
    /// How long the rule waits before it speaks, or `None` if time plays no part in it. For
    /// `failed-but-alive` it is how recent the last sign of life must be.
    pub fn default_threshold(self) -> Option<Duration> {
        let minutes = match self {
            Self::QuestionUnanswered | Self::EscalationOpen => 2,
            Self::CoordinatorMailUnread
            | Self::WorkerLimbo
            | Self::AttemptDropped
            | Self::RelayBacklog => 5,
            Self::DeliveryUnacked
            | Self::RunIdle
            | Self::FailedButAlive
            | Self::WorkerSilent
            | Self::GuidanceUnread => 10,
            Self::GatePending
            | Self::CoordinatorUnbound
            | Self::ReportRejected
            | Self::DependencyDead
            | Self::StateMismatch
            | Self::PermissionPrompt
            | Self::WorkerStopped => return None,
        };
        Some(Duration::from_mins(minutes))
    }
}
