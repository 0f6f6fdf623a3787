//! What is read of a session only when someone looks at it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::AgentFiles;
use super::follower::with_subagents;
use super::observed::Observed;
use super::progress::TurnState;
use super::scan::Scan;
use super::transcribed::Transcribed;
use crate::data::order::Order;
use crate::data::{ActivityState, Session, SessionDetail, Subagent, Timestamp};

/// More points than this cannot be told apart on a chart.
const MOST_POINTS: usize = 300;

impl AgentFiles {
    /// The sessions among some scans, as they are now.
    pub(crate) fn observe(&self, scans: &[Arc<Scan>]) -> Vec<Observed> {
        let (processes, prices) = (self.homes(false).processes(), self.prices());
        let sessions = with_subagents(scans).into_iter();
        let transcribed =
            sessions.map(|(scan, subagents)| Transcribed::new(scan, &subagents, &prices, None));
        transcribed
            .map(|one| processes.observe(Arc::new(one)))
            .collect()
    }

    /// `scans` has the session's own and its subagents'. Its last `steps` within `period` are read.
    pub(crate) fn detail(
        &self,
        session: Arc<Session>,
        scans: &[Arc<Scan>],
        period: &RangeInclusive<Timestamp>,
        steps: usize,
    ) -> SessionDetail {
        let mut sessions = with_subagents(scans).into_iter();
        let Some((scan, subagents)) = sessions.find(|(scan, _)| *session.id == *scan.id()) else {
            return SessionDetail::without_transcript(session);
        };
        let (steps, has_earlier_steps) = scan.steps(period, steps);
        // The record of the calls that compact a context has no turn, and is no subagent.
        let subagents = subagents
            .into_iter()
            .filter(|subagent| subagent.progress().turn.is_some());
        let mut subagents: Vec<_> = subagents
            .map(|one| self.subagent(one, session.has_exited()))
            .collect();
        subagents.order_by(|subagent| subagent.started_at);
        SessionDetail {
            asked: scan
                .progress()
                .last_prompt
                .and_then(|position| scan.prompt_at(position)),
            message: scan.message(),
            steps,
            has_earlier_steps,
            context: context_over_time(scan),
            compactions: scan.digest.compactions.clone(),
            subagents,
            session,
        }
    }

    fn subagent(&self, scan: &Scan, has_parent_exited: bool) -> Subagent {
        let (progress, prices) = (scan.progress(), self.prices());
        let mut usage = scan.usage_since(Timestamp::MIN_UTC, &prices);
        scan.write_context(Timestamp::MAX_UTC, &prices, &mut usage);
        Subagent {
            task: scan.title().unwrap_or_else(|| "Subagent".to_owned()),
            state: progress.turn.map(|turn| match turn.state {
                TurnState::Running if has_parent_exited => ActivityState::Exited,
                TurnState::Running if progress.calls.is_empty() => ActivityState::Thinking,
                TurnState::Running => ActivityState::Tool,
                TurnState::Finished | TurnState::Interrupted => ActivityState::Idle,
                TurnState::UsageLimit(_) => ActivityState::UsageLimit,
                TurnState::ApiError => ActivityState::ApiError,
            }),
            started_at: scan.history().started_at,
            usage,
        }
    }
}

/// Of each stretch the fullest point is kept, so that no peak is lost, and so is the very last.
fn context_over_time(scan: &Scan) -> Vec<(Timestamp, u64)> {
    let own: Vec<_> = scan
        .digest
        .responses
        .all()
        .iter()
        .filter(|response| response.context > 0)
        .collect();
    let stretches = own.chunks(own.len().div_ceil(MOST_POINTS).max(1));
    let peaks =
        stretches.filter_map(|stretch| stretch.iter().max_by_key(|response| response.context));
    let mut points: Vec<_> = peaks
        .chain(own.last())
        .map(|one| (one.at(), one.context.into()))
        .collect();
    points.dedup();
    points
}
