//! What one session's own transcripts say, apart from its process and from Orca.

use std::sync::Arc;

use super::event::{CallKind, JobKind};
use super::prices::Prices;
use super::progress::{AgentTurn, OpenCall, TurnState};
use super::scan::Scan;
use super::texts::{detail, title_of, whole};
use crate::data::{
    Activity, ActivitySource, ActivityState, Prompt, PromptKind, Repetition, SentReport, Timestamp,
    Usage, Work,
};
use crate::system::text::count;

/// How often one call must fail in a row before that is worth a word. A flaky test gets a few tries.
const REPEATS: u32 = 8;

/// It is made again only when one of the transcripts has changed.
#[derive(Debug)]
pub(crate) struct Transcribed {
    pub(crate) scan: Arc<Scan>,
    pub(super) title: Option<String>,
    pub(super) last_prompt: Option<String>,
    pub(super) activity: Option<Activity>,
    /// The open call that a permission prompt would be about: the first, unless subagents work.
    pub(super) pending: Option<(String, String)>,
    /// Only the fields that describe the context.
    pub(super) context: Usage,
    pub(super) work: Arc<Work>,
    pub(super) repetition: Option<Repetition>,
    pub(super) sent_reports: Vec<SentReport>,
}

impl Transcribed {
    pub(super) fn new(
        scan: &Arc<Scan>,
        subagents: &[&Arc<Scan>],
        prices: &Prices,
        earlier: Option<&Self>,
    ) -> Self {
        let progress = scan.progress();
        // A prompt can hold megabytes of images, so it is not read for every new line.
        let earlier = earlier.filter(|earlier| {
            let before = earlier.scan.progress();
            earlier.scan.generation == scan.generation && before.last_prompt == progress.last_prompt
        });
        let last_prompt = || Some(detail(&scan.prompt_at(progress.last_prompt?)?));
        let title = match earlier {
            Some(earlier) => scan
                .own_title()
                .map(|title| title_of(&title))
                .or(earlier.title.clone()),
            None => scan.title(),
        };

        let mut context = Usage::default();
        scan.write_context(Timestamp::MAX_UTC, prices, &mut context);
        let mut work = Work::default();
        for part in std::iter::once(scan).chain(subagents.iter().copied()) {
            part.digest
                .work
                .iter()
                .for_each(|(_, of_turn)| work.add(of_turn));
        }
        let sent_reports = progress.reports.iter().map(|report| SentReport {
            kind: report.kind,
            at: report.at,
            text: scan.report_at(report.position, report.call),
            failed: report.failed,
        });

        Self {
            title,
            last_prompt: earlier.map_or_else(last_prompt, |earlier| earlier.last_prompt.clone()),
            activity: activity(scan, subagents),
            pending: pending(scan, subagents),
            context,
            work: Arc::new(work),
            repetition: repetition(scan, prices),
            sent_reports: sent_reports.collect(),
            scan: Arc::clone(scan),
        }
    }

    pub(super) fn has_workflow(&self) -> bool {
        self.scan
            .progress()
            .jobs_of(JobKind::Workflow)
            .next()
            .is_some()
    }
}

fn activity(scan: &Scan, subagents: &[&Arc<Scan>]) -> Option<Activity> {
    let progress = scan.progress();
    let turn = progress
        .turn
        .filter(|_| !scan.is_senseless() && !scan.has_failed())?;
    let mut activity = match turn.state {
        TurnState::Running => in_turn(scan, turn),
        TurnState::Finished | TurnState::Interrupted => after_turn(scan, turn, subagents),
        TurnState::UsageLimit(_) | TurnState::ApiError => stopped(scan, turn),
    };

    if let Some((since, position)) = progress.asking {
        activity.since = since;
        match scan.asking_at(position) {
            Some(prompt) => activity.show(prompt),
            None => activity.ask_permission(pending(scan, subagents)),
        }
    }
    let histories = subagents.iter().map(|subagent| subagent.history());
    let signs = histories
        .chain([scan.history()])
        .filter_map(|history| history.seen_at);
    activity.seen_at = signs.max().unwrap_or(turn.since);
    activity.subagents = progress.running_subagents();
    Some(activity)
}

fn new(state: ActivityState, since: Timestamp) -> Activity {
    Activity::new(state, since, ActivitySource::Transcript)
}

fn in_turn(scan: &Scan, turn: AgentTurn) -> Activity {
    let calls = &scan.progress().calls;
    let Some(open) = calls.iter().find(|call| call.deed.asks).or(calls.last()) else {
        return new(ActivityState::Thinking, turn.since);
    };
    let mut activity = new(ActivityState::Tool, open.since);
    activity.waits_for = open.deed.waits_for;
    if let Some(call) = scan.call_at(open.position, open.shown_as) {
        (activity.tool, activity.detail) = (Some(call.tool), Some(detail(&call.input)));
        if let CallKind::Ask(prompt) = call.action {
            activity.show(prompt);
        }
    }
    activity
}

fn after_turn(scan: &Scan, turn: AgentTurn, subagents: &[&Arc<Scan>]) -> Activity {
    let progress = scan.progress();
    let mut activity = new(ActivityState::Idle, turn.since);
    activity.message = (turn.state == TurnState::Finished)
        .then(|| scan.message())
        .flatten();
    activity.detail = activity.message.as_deref().map(detail);

    let workflows = progress.jobs_of(JobKind::Workflow).count();
    let shells: Vec<_> = progress.jobs_of(JobKind::Shell).collect();
    if workflows > 0 {
        // A limit that a workflow's agent meets is written only in that agent's transcript.
        let turns = subagents
            .iter()
            .filter_map(|agent| Some((agent, agent.progress().turn?)));
        if let Some((agent, latest)) = turns.max_by_key(|(_, turn)| turn.since)
            && matches!(latest.state, TurnState::UsageLimit(_))
            && latest.since > turn.since
        {
            return stopped(agent, latest);
        }
    }
    if progress.running_subagents() > 0 {
        // It will be woken when they finish.
        activity.state = ActivityState::Tool;
        (activity.tool, activity.detail) = (Some("subagents".to_owned()), None);
    } else if workflows > 0 {
        activity.state = ActivityState::Background;
        activity.detail = Some(count(workflows, "workflow"));
    } else if !shells.is_empty() {
        let commands = shells
            .iter()
            .map(|shell| Some(scan.call_at(shell.position?, shell.call)?.input));
        let commands: Option<Vec<_>> = commands.collect();
        activity.state = ActivityState::Background;
        activity.detail = Some(match commands {
            Some(commands) => detail(&commands.join("; ")),
            None => count(shells.len(), "shell"),
        });
    }
    activity
}

fn stopped(scan: &Scan, turn: AgentTurn) -> Activity {
    let (state, resets_at) = match turn.state {
        TurnState::UsageLimit(resets_at) => (ActivityState::UsageLimit, resets_at),
        _ => (ActivityState::ApiError, None),
    };
    Activity {
        detail: scan.error_at(turn.position).map(|error| detail(&error)),
        resets_at,
        ..new(state, turn.since)
    }
}

/// Calls are allowed one at a time, in order. A subagent's are put to the person too.
fn pending(scan: &Scan, subagents: &[&Arc<Scan>]) -> Option<(String, String)> {
    fn first_open(scan: &Scan) -> Option<(&Scan, &OpenCall)> {
        let mut calls = scan.progress().calls.iter();
        Some((scan, calls.find(|call| !call.deed.is_subagent)?))
    }
    let working = subagents
        .iter()
        .filter(|_| scan.progress().running_subagents() > 0);
    let of_subagent = || {
        working
            .filter_map(|agent| first_open(agent))
            .max_by_key(|(_, call)| call.since)
    };
    let (scan, open) = first_open(scan).or_else(of_subagent)?;
    let call = scan.call_at(open.position, open.shown_as)?;
    Some((call.tool, call.input))
}

fn repetition(scan: &Scan, prices: &Prices) -> Option<Repetition> {
    let streaks = scan.progress().failing.iter();
    let streak = streaks
        .filter(|streak| streak.count >= REPEATS)
        .max_by_key(|streak| streak.count)?;
    let call = scan.call_at(streak.position, streak.call)?;
    let usage = scan.usage_since(streak.since, prices);
    Some(Repetition {
        call: Some(detail(&format!("{} {}", call.tool, call.input))),
        count: streak.count,
        since: streak.since,
        tokens: usage.tokens(),
        cost: usage.cost_usd,
    })
}

impl Activity {
    /// Puts it at a prompt.
    pub(crate) fn show(&mut self, mut prompt: Prompt) {
        prompt.text = whole(&prompt.text).unwrap_or_default();
        self.detail = Some(detail(&prompt.text)).filter(|text| !text.is_empty());
        self.state = ActivityState::Permission;
        (self.prompt, self.message, self.waits_for) = (Some(prompt), None, None);
    }

    /// Puts it at a prompt for a tool and its input, if those are known.
    pub(crate) fn ask_permission(&mut self, call: Option<(String, String)>) {
        let (tool, input) = call.unzip();
        self.tool = tool;
        self.show(Prompt {
            kind: PromptKind::Permission,
            text: input.unwrap_or_default(),
            options: Vec::new(),
        });
    }
}
