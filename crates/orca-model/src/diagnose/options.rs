//! What a caller can choose about how a source is read and judged.

use std::path::PathBuf;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use crate::data::{FindingKind, ModelSettings, Platform, Timestamp};
use crate::orca::records::QuietLimits;
use crate::store::snooze::Snoozes;
use crate::system::Environment;

const DORMANT_AFTER: Duration = Duration::from_hours(24);

/// Long enough for a long weekend away.
const BLOCKED_DORMANT_AFTER: Duration = Duration::from_hours(7 * 24);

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
    pub(crate) environment: Option<Environment>,
    pub(crate) snoozes: Option<Snoozes>,
    pub(crate) reads_agent_files: bool,
    pub(crate) skips_mail: bool,
    pub(crate) alerts_on_context: bool,
    pub(crate) alerts_on_done: bool,
    pub(crate) tally_directory: Option<PathBuf>,
    pub(crate) models: HashMap<String, ModelSettings>,
    dormant_after: Option<Duration>,
    thresholds: HashMap<FindingKind, Duration>,
    disabled: HashSet<FindingKind>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            now: None,
            platform: Platform::current(),
            demo: false,
            environment: None,
            snoozes: None,
            reads_agent_files: true,
            skips_mail: false,
            alerts_on_context: false,
            alerts_on_done: false,
            tally_directory: None,
            models: HashMap::default(),
            dormant_after: None,
            thresholds: HashMap::default(),
            disabled: HashSet::default(),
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

    /// Writes commands for a shell in this environment: they call Orca's program as it is named
    /// there, and name Orca's data directory unless it is the default. Agents' own files are looked
    /// for in this environment's homes, and are not read without one.
    #[must_use]
    pub fn environment(mut self, environment: Environment) -> Self {
        self.platform = environment.platform();
        self.environment = Some(environment);
        self
    }

    /// Labels the source as a simulation.
    #[must_use]
    pub fn demo(mut self) -> Self {
        self.demo = true;
        self
    }

    /// Applies these snoozes, and lets [`Source::snooze`](crate::Source::snooze) add to them. An
    /// archive takes no notice.
    #[must_use]
    pub fn snoozes(mut self, snoozes: Snoozes) -> Self {
        self.snoozes = Some(snoozes);
        self
    }

    /// Keeps a tally of what has been counted in this directory, so that no transcript is read twice
    /// and totals outlive the transcripts. The demo keeps none.
    #[must_use]
    pub fn tally_in(mut self, directory: impl Into<PathBuf>) -> Self {
        self.tally_directory = Some(directory.into());
        self
    }

    /// Raises `agent-done`, and so alerts, when an agent in no Run finishes without a question.
    #[must_use]
    pub fn alert_on_done(mut self) -> Self {
        self.alerts_on_done = true;
        self
    }

    /// Opens neither Orca's hook status nor any agent's transcript, on any machine.
    #[must_use]
    pub fn without_agent_files(mut self) -> Self {
        self.reads_agent_files = false;
        self
    }

    /// Opens a source without the messages and texts of its active Runs, which is most of the work.
    /// That is for a program that only sums [usage](crate::Source::usage) or
    /// [searches](crate::Source::search): the findings and conversations of such a source cannot be
    /// relied on.
    #[must_use]
    pub fn without_mail(mut self) -> Self {
        self.skips_mail = true;
        self
    }

    /// Makes `context-high` need a person, and so alert. Otherwise it is only listed.
    #[must_use]
    pub fn alert_on_context(mut self) -> Self {
        self.alerts_on_context = true;
        self
    }

    /// Gives the prices or the window of the model with exactly this name.
    #[must_use]
    pub fn model(mut self, name: impl Into<String>, settings: ModelSettings) -> Self {
        self.models.insert(name.into(), settings);
        self
    }

    /// Calls a run dormant after this long without activity. The default is 24 hours, or 7 days
    /// for a run in which something is blocked.
    #[must_use]
    pub fn dormant_after(mut self, quiet: Duration) -> Self {
        self.dormant_after = Some(quiet);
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

    pub(crate) fn quiet_limits(&self) -> QuietLimits {
        QuietLimits {
            idle: self.dormant_after.unwrap_or(DORMANT_AFTER),
            blocked: self.dormant_after.unwrap_or(BLOCKED_DORMANT_AFTER),
        }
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
            Self::ReportLost => 1,
            Self::QuestionUnanswered | Self::EscalationOpen | Self::AwaitingReply => 2,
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
            | Self::WorkerStopped
            | Self::UsageLimit
            | Self::ContextHigh
            | Self::AgentDone
            | Self::Repeating
            | Self::PlanLimit
            | Self::SameFile
            | Self::MachineUnreachable
            | Self::OrcaStopped => return None,
        };
        Some(Duration::from_mins(minutes))
    }
}
