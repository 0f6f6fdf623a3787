//! Deciding an agent's state from what its files say, which may disagree.
//!
//! The hook file decides between working, waiting and done, and the transcript says on what and why
//! it ended. No hook fires when a person interrupts a turn or grants a permission, nor for some
//! errors, so a later word from the agent's own files overrules the hook file.

use chrono::TimeDelta;

use super::MAX_DETAIL_CHARS;
use super::claude_status::{ProcessState, Status};
use super::format::Ending;
use super::hook_file::{Entry, HookState};
use super::tail::{Latest, Turn};
use crate::data::{Activity, ActivitySource, ActivityState, Awaited};
use crate::text::excerpt;
use crate::time::Timestamp;

/// An agent writes its files and calls its hook at about the same time, in either order.
const HOOK_DELAY: TimeDelta = TimeDelta::seconds(2);

/// How long a transcript must be still before a missing entry means an exit, and not a late hook.
const EXIT_GRACE: TimeDelta = TimeDelta::seconds(10);

/// All that is known of one agent.
pub(super) struct Observations<'a> {
    pub(super) entry: Option<&'a Entry>,
    pub(super) latest: &'a Latest,
    pub(super) status: Option<&'a Status>,
    /// The latest line of any of its subagents.
    pub(super) subagents_seen_at: Option<Timestamp>,
    /// When Orca last wrote a hook file that would list this agent if it were running.
    pub(super) unlisted_at: Option<Timestamp>,
    /// When its hook last reported, if its entry has gone since.
    pub(super) last_listed_at: Option<Timestamp>,
}

impl Observations<'_> {
    pub(super) fn activity(&self, now: Timestamp) -> Option<Activity> {
        let received_at = self.entry.map(|entry| entry.received_at);
        let times = [
            received_at,
            self.last_listed_at,
            self.latest.seen_at,
            self.subagents_seen_at,
        ];
        let seen_at = times.into_iter().flatten().max()?;
        if let Some(source) = self.exit(seen_at, now) {
            return Some(activity(ActivityState::Exited, seen_at, source));
        }
        let mut activity = match self.entry {
            Some(entry) => self.with_entry(entry),
            None => self.by_transcript(),
        }?;
        activity = self.with_status(activity);
        activity.seen_at = seen_at;
        activity.subagents = self.latest.running_subagents();
        if activity.state == ActivityState::Idle && activity.subagents > 0 {
            // It will be woken when they finish.
            activity.state = ActivityState::Tool;
            (activity.tool, activity.detail) = (Some("subagents".to_owned()), None);
        }
        if activity.state == ActivityState::Tool {
            activity.waits_for = activity.detail.as_deref().and_then(awaited);
        }
        Some(activity)
    }

    fn exit(&self, seen_at: Timestamp, now: Timestamp) -> Option<ActivitySource> {
        match self.status.and_then(|status| status.is_alive) {
            Some(true) => None,
            // A session can be resumed by a process whose status file has not been read yet.
            Some(false) if now - seen_at >= HOOK_DELAY => Some(ActivitySource::StatusFile),
            _ => {
                let is_unlisted = self
                    .unlisted_at
                    .is_some_and(|at| at + HOOK_DELAY >= seen_at);
                (is_unlisted && now - seen_at >= EXIT_GRACE).then_some(ActivitySource::HookFile)
            }
        }
    }

    fn with_entry(&self, entry: &Entry) -> Option<Activity> {
        let by_hook = |state, since| activity(state, since, ActivitySource::HookFile);
        let with_hooks_tool = |state, since| Activity {
            tool: entry.tool.clone(),
            detail: entry.tool_input.clone(),
            ..by_hook(state, since)
        };
        let own = self.by_transcript();
        let own_state = own.as_ref().map(|own| own.state);
        let changed_at = self.latest.turn.as_ref().map(|(_, at)| *at);
        let is_later = |by: TimeDelta| changed_at > Some(entry.received_at + by);
        let is_in_tool = own_state == Some(ActivityState::Tool);
        let has_failed = matches!(
            own_state,
            Some(ActivityState::UsageLimit | ActivityState::ApiError)
        );
        Some(match &entry.state {
            HookState::Other(_) => own?,
            HookState::InTool | HookState::Working if is_in_tool || is_later(TimeDelta::zero()) => {
                own?
            }
            HookState::InTool => with_hooks_tool(ActivityState::Tool, entry.received_at),
            HookState::Working => by_hook(ActivityState::Thinking, entry.received_at),
            // Other calls of the same response go on while one of them waits.
            HookState::Waiting if !is_in_tool && is_later(TimeDelta::zero()) => own?,
            HookState::Waiting => {
                let mut prompt = with_hooks_tool(ActivityState::Permission, entry.since);
                // The transcript has the whole input, under the agent's own name for the tool.
                if let [call] = &self.latest.open_calls[..]
                    && self.latest.running_subagents() == 0
                {
                    (prompt.tool, prompt.detail) =
                        (Some(call.name.clone()), Some(call.input.clone()));
                }
                prompt
            }
            HookState::Done | HookState::Failed if is_later(HOOK_DELAY) => own?,
            HookState::Failed if has_failed => own?,
            HookState::Done if has_failed && is_later(-HOOK_DELAY) => own?,
            HookState::Failed => Activity {
                detail: Some("An API error or a usage limit; no transcript says which".to_owned()),
                ..by_hook(ActivityState::ApiError, entry.since)
            },
            HookState::Done => Activity {
                detail: self
                    .latest
                    .last_words
                    .clone()
                    .filter(|_| own_state == Some(ActivityState::Idle))
                    .or_else(|| entry.last_words.clone()),
                ..by_hook(ActivityState::Idle, entry.since)
            },
        })
    }

    fn by_transcript(&self) -> Option<Activity> {
        let (turn, since) = self.latest.turn.as_ref()?;
        let new = |state, detail: &Option<String>| Activity {
            detail: detail.as_ref().map(|text| excerpt(text, MAX_DETAIL_CHARS)),
            ..activity(state, *since, ActivitySource::Transcript)
        };
        Some(match (turn, self.latest.open_calls.last()) {
            (Turn::Running, Some(call)) => Activity {
                since: call.since,
                tool: Some(call.name.clone()),
                ..new(ActivityState::Tool, &Some(call.input.clone()))
            },
            (Turn::Running, None) => new(ActivityState::Thinking, &None),
            (Turn::Ended(Ending::Finished | Ending::Interrupted), _) => {
                new(ActivityState::Idle, &self.latest.last_words)
            }
            (Turn::Ended(Ending::UsageLimit { message, resets_at }), _) => Activity {
                resets_at: *resets_at,
                ..new(ActivityState::UsageLimit, message)
            },
            (Turn::Ended(Ending::ApiError { message }), _) => new(ActivityState::ApiError, message),
        })
    }

    /// A transcript looks the same in a tool and at the prompt before it.
    fn with_status(&self, known: Activity) -> Activity {
        let Some(status) = self.status else {
            return known;
        };
        let overruled = |state, known| Activity {
            state,
            since: status.since,
            source: ActivitySource::StatusFile,
            ..known
        };
        match (&status.state, known.state) {
            (ProcessState::Busy, ActivityState::Permission) if status.since > known.since => {
                overruled(ActivityState::Tool, known)
            }
            (ProcessState::Waiting(kind), ActivityState::Tool | ActivityState::Thinking)
                if status.since + HOOK_DELAY >= known.since =>
            {
                let detail = known.detail.clone().or_else(|| kind.clone());
                overruled(ActivityState::Permission, Activity { detail, ..known })
            }
            _ => known,
        }
    }
}

fn activity(state: ActivityState, since: Timestamp, source: ActivitySource) -> Activity {
    Activity {
        state,
        since,
        tool: None,
        detail: None,
        resets_at: None,
        source,
        seen_at: since,
        subagents: 0,
        waits_for: None,
    }
}

fn awaited(command: &str) -> Option<Awaited> {
    command.split("orchestration ").skip(1).find_map(|rest| {
        let mut words = rest.split_whitespace();
        match words.next()? {
            "ask" => Some(Awaited::Answer),
            "check" => words.any(|word| word == "--wait").then_some(Awaited::Mail),
            _ => None,
        }
    })
}
