//! What Orca's CLI says of each pane, and whose pane that is.

use super::participant::Participant;
use crate::data::{LiveActivity, LiveStatus};
use crate::id::{Handle, PaneKey};

/// One answer from Orca's CLI.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CliAnswer {
    pub(crate) status: LiveStatus,
    pub(crate) reason: Option<String>,
    pub(crate) agents: Vec<CliPane>,
}

/// One pane, as Orca's CLI sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CliPane {
    /// The handle of the terminal in the pane, if `terminal list` has one.
    pub(crate) handle: Option<Handle>,
    pub(crate) pane_key: Option<PaneKey>,
    /// `<ptyId>:<incarnationId>` of that terminal.
    pub(crate) incarnation: Option<String>,
    /// Whether `worktree ps` reports an agent there. A bare terminal is never unmanaged.
    pub(crate) is_agent: bool,
    pub(crate) activity: LiveActivity,
}

impl CliPane {
    /// Whether its agent works for the participant now. Terminals take further tasks, so a settled
    /// attempt has no pane.
    pub(super) fn serves(&self, participant: &Participant) -> bool {
        let is_open =
            participant.end.is_none() || participant.may_go_on && !participant.is_attempt();
        is_open && self.holds(participant)
    }

    /// Whether it is accounted for by the participant, whose agent stays there after its work.
    pub(super) fn belongs_to(&self, participant: &Participant) -> bool {
        self.serves(participant)
            || self.activity.state.as_deref() == Some("done") && self.holds(participant)
    }

    fn holds(&self, participant: &Participant) -> bool {
        let chat = self.pane_key.as_ref().and_then(PaneKey::chat_session);
        let panes = self.pane_key.as_ref().zip(participant.pane.as_ref());
        let is_its_terminal = self.handle.is_some() && self.handle == participant.handle
            || panes.is_some_and(|(own, other)| own.is_same_pane(other));
        let processes = participant.incarnation.zip(self.incarnation.as_deref());
        chat.is_some() && chat == participant.chat.as_deref()
            || is_its_terminal
                && !processes.is_some_and(|(recorded, live)| recorded.differs_from(live))
    }
}
