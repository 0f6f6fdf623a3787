//! What can be wrong with any agent, by its session alone.

use std::path::Path;
use std::time::Duration;

use super::{prompts, reply, stopped};
use crate::data::FindingKind::{
    ContextHigh, PermissionPrompt, Repeating, SameFile, UsageLimit, WorkerStopped,
};
use crate::data::{
    Activity, ActivityState, Clash, Exit, ExitCause, Finding, PromptKind, SharedStop, WindowSource,
    time,
};
use crate::diagnose::context::{RuleContext, quote, quote_prose};
use crate::diagnose::subject::{Seat, Subject};
use crate::system::text::{count, excerpt, series, tokens};

/// How long two edits of one file are worth a look.
const CLASH_LASTS: Duration = Duration::from_hours(2);

type AgentRule = fn(&Subject<'_>, &Activity) -> Option<Finding>;

const RULES: &[AgentRule] = &[
    at_prompt,
    api_error,
    exited,
    usage_limit,
    context_high,
    repeating,
    reply::awaiting_reply,
    reply::agent_done,
];

pub(in crate::diagnose) fn about_agent(agent: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(activity) = &agent.session.activity {
        findings.extend(RULES.iter().filter_map(|rule| rule(agent, activity)));
    }
    let clashes = agent.session.clashes.iter();
    findings.extend(clashes.filter_map(|clash| same_file(agent, clash)));
    findings
}

pub(super) fn about_agents_of_run(cx: &RuleContext<'_>) -> Vec<Finding> {
    let active = cx.active_attempts();
    let workers =
        active.filter_map(|attempt| Some((attempt.session()?, Seat::Worker(cx, attempt))));
    // A worker that coordinates a nested Run is answered for by its own.
    let coordinator = cx.coordinator_session().filter(|own| !own.is_worker());
    let seated = workers.chain(coordinator.map(|session| (session, Seat::Coordinator(cx))));
    let about = |(session, seat)| about_agent(&Subject::in_run(cx, session, seat));
    seated.flat_map(about).collect()
}

fn at_prompt(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let prompt = activity.prompt.as_ref()?;
    let (who, text) = (agent.who(), quote_prose(&prompt.text));
    let summary = match (prompt.kind, activity.call()) {
        (PromptKind::Question, _) if text.is_empty() => format!("{who} asks a question"),
        (PromptKind::Question, _) => format!("{who} asks: {text}"),
        (PromptKind::Plan, _) if text.is_empty() => format!("{who} has a plan to approve"),
        (PromptKind::Plan, _) => format!(
            "{who} has a plan to approve: {}",
            text.trim_start_matches(['#', ' '])
        ),
        (PromptKind::Permission, Some(call)) => {
            format!("{who} waits at a prompt: {}", quote(&call))
        }
        (PromptKind::Permission, None) => format!("{who} waits at a prompt"),
    };
    let options = Vec::from_iter(prompt.options.iter().map(|option| format!("“{option}”")));
    let mut finding = agent
        .finding(PermissionPrompt, summary)
        .set_off_at(activity.since)
        .detail_if((!options.is_empty()).then(|| format!("It offers {}.", series(&options, "or"))))
        .detail(prompts::ANSWER_THERE);
    finding.prompt = Some(prompt.kind);
    if prompt.kind != PromptKind::Permission {
        finding = finding.quoting(&prompt.text);
    }
    finding = agent
        .with_way_in(finding, prompts::OPENS_TO_ANSWER)
        .seen_in(activity);
    Some(match agent.seat {
        Seat::Worker(cx, attempt) => prompts::with_orcas_record(finding, cx, attempt),
        _ => finding.command(agent.look()),
    })
}

fn api_error(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    if activity.state != ActivityState::ApiError || !stopped::is_news(agent) {
        return None;
    }
    let who = agent.who();
    let summary = format!("{who} was stopped by an API error{}", agent.on_what());
    let finding = agent
        .finding(WorkerStopped, summary)
        .set_off_at(activity.since)
        .detail_if(activity.detail.as_deref().map(quote))
        .detail("It keeps its work so far, and goes on when it is prompted.")
        .command(agent.look());
    let sentence = "An API error ended your last turn. Carry on with your task.";
    let note = format!("Tells {who} to carry on.");
    Some(agent.with_nudge(finding, sentence, &note).seen_in(activity))
}

fn exited(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let exit = activity.exit.filter(|_| stopped::is_news(agent))?;
    // Stopping a worker ends its turn on purpose.
    let was_stopped = agent.session.is_worker() && agent.session.settled_at.is_some();
    let was_cut_short = exit.cause == ExitCause::Lost && exit.in_turn && !was_stopped;
    let wakes_by_itself =
        exit.cause == ExitCause::Asleep && matches!(agent.seat, Seat::Coordinator(_));
    if !(was_cut_short || agent.is_needed()) || wakes_by_itself {
        return None;
    }
    let summary = exit_summary(agent, exit);
    let finding = match &agent.session.shared_stop {
        Some(crash) => {
            let agents = crash.agents;
            let shared = format!("{agents} agents were lost together, as in a crash or a restart");
            sharing(agent.finding(WorkerStopped, shared), crash).detail(format!("{summary}."))
        }
        None => agent
            .finding(WorkerStopped, summary)
            .set_off_at(activity.since)
            .occurring_as(Some(&activity.since.to_rfc3339())),
    };
    let doubt = "An exit is inferred where nothing records a process. Look at its terminal first.";
    let finding = finding.doubted(exit.inferred, doubt).command(agent.look());
    let is_gone_for_good = !exit.inferred && exit.cause != ExitCause::Asleep;
    let finding = match agent.seat {
        _ if !is_gone_for_good => agent.with_way_in(
            finding,
            "Opens its terminal, which also wakes one that sleeps.",
        ),
        Seat::Worker(cx, attempt) => finding
            .command(cx.stop(attempt))
            .with_start(cx, cx.task_of(attempt)),
        Seat::Coordinator(cx) if cx.is_open() => finding
            .detail("Workers go on, but nobody reads their reports or starts the next tasks.")
            .with_commands(
                cx.bind_coordinator()
                    .into_iter()
                    .filter(|_| cx.is_coordinator_dead()),
            )
            .command(agent.resume()),
        _ => finding.command(agent.resume()),
    };
    Some(finding.seen_in(activity))
}

fn exit_summary(agent: &Subject<'_>, exit: Exit) -> String {
    let ended = match exit.cause {
        ExitCause::Asleep => "was put to sleep by Orca",
        _ if exit.inferred => "seems to have exited",
        _ => "has exited",
    };
    let circumstance = match agent.seat {
        Seat::Worker(cx, attempt) => format!(" without reporting on {}", cx.what(attempt)),
        Seat::Coordinator(cx) if cx.is_open() => ", and its Run has work left".to_owned(),
        _ if exit.in_turn => " in the middle of a turn".to_owned(),
        _ => " without reporting".to_owned(),
    };
    format!("{} {ended}{circumstance}", agent.who())
}

/// Gives a finding the id and the times that the other agents' findings have.
fn sharing(mut finding: Finding, stop: &SharedStop) -> Finding {
    finding.id = format!("{}:{}", finding.kind, stop.id);
    finding.since = Some(stop.since);
    finding.occurrence.at = Some(stop.latest);
    finding.occurrence.changed_at = Some(stop.latest);
    finding.occurrence.is_shared = true;
    finding
}

fn usage_limit(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let is_at_limit = activity.state == ActivityState::UsageLimit;
    let limit = agent.session.shared_stop.as_ref().filter(|_| is_at_limit)?;
    let who = agent.who();
    let kind = &agent.session.kind;
    let (subject, is, its) = match limit.agents {
        1 => (who.clone(), "is", "its"),
        agents => (format!("{agents} {kind} agents"), "are", "their"),
    };
    let has_lifted = agent.setting.has_reached(limit.resets_at);
    let summary = match limit.resets_at.map(time::in_words) {
        Some(at) if has_lifted => {
            format!("{subject} {is} still stopped by a usage limit that lifted at {at}")
        }
        Some(at) => format!("{subject} {is} at {its} usage limit until {at}"),
        None => format!("{subject} {is} at {its} usage limit"),
    };
    let told = match &activity.detail {
        Some(words) => format!(" was told: {}", quote(words)),
        None => " is stopped.".to_owned(),
    };
    let mut finding = sharing(agent.finding(UsageLimit, summary), limit)
        .detail(
            "Wait for the limit to lift or change the account, then tell each agent to carry on. \
             A new agent would meet the same limit, without the work so far.",
        )
        .detail(agent.who_on_what() + &told)
        .command(agent.look());
    finding.occurrence.changed_at = Some(limit.latest).max(limit.resets_at.filter(|_| has_lifted));
    let note = format!("Once the limit has lifted, tells {who} to carry on.");
    let sentence = "Your usage limit has lifted. Carry on with your task.";
    Some(agent.with_nudge(finding, sentence, &note))
}

fn context_high(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let has_work_ahead = activity.exit.is_none() && agent.session.settled_at.is_none();
    let usage = agent.session.usage.as_ref().filter(|_| has_work_ahead)?;
    let percent = usage.high_context_percent()?;
    let basis = match usage.context_window_source? {
        WindowSource::Transcript => "",
        WindowSource::ModelTable => ", going by the table of models",
        WindowSource::Settings => ", going by your settings",
    };
    let who = agent.who();
    let summary = format!("{who} has used {percent}% of its context window{basis}");
    let mut finding = agent.warning(ContextHigh, summary);
    finding.needs_person = agent.setting.options.alerts_on_context;
    let advice = "When it is full, the agent compacts its context and can forget details of its instructions.";
    Some(finding.detail(advice).command(agent.look()))
}

fn repeating(agent: &Subject<'_>, activity: &Activity) -> Option<Finding> {
    let repetition = agent.session.repetition.as_ref();
    let repetition = repetition.filter(|_| activity.is_in_turn())?;
    let (who, times) = (agent.who(), repetition.count);
    let mut summary = format!("{who} has made the same failing call {times} times");
    if let Some(call) = &repetition.call {
        summary += &format!(": {}", quote(call));
    }
    let cost = repetition.cost.map(|cost| format!(", about {cost}"));
    let (used, cost) = (tokens(repetition.tokens), cost.unwrap_or_default());
    let mut finding = agent
        .warning(Repeating, summary)
        .set_off_at(repetition.since)
        .detail(format!(
            "It has edited nothing in between. The loop has used {used} tokens{cost}."
        ))
        .command(agent.look());
    // One more turn of the same loop is no news.
    finding.occurrence.changed_at = Some(repetition.since);
    Some(agent.with_way_in(finding, "Opens its terminal, to interrupt it there."))
}

fn same_file(agent: &Subject<'_>, clash: &Clash) -> Option<Finding> {
    let [first_at, at] = clash.times;
    if agent.setting.has_passed(CLASH_LASTS, Some(at)) {
        return None;
    }
    let cwd = agent.session.cwd.as_deref();
    let name = |path: &str| {
        let inside = cwd.and_then(|cwd| path.strip_prefix(cwd)?.strip_prefix(['/', '\\']));
        excerpt(inside.unwrap_or(path), 120)
    };
    let other = match &clash.other_title {
        Some(title) => format!("“{}”", excerpt(title, 60)),
        None => "another agent".to_owned(),
    };
    let (who, file) = (agent.who_on_what(), name(&clash.path));
    let gap = time::format_duration(at - first_at);
    let summary = format!("{who} edited {file} {gap} after {other} did");
    let mut finding = agent.warning(SameFile, summary);
    let (own, others) = (&agent.session.id, &clash.other);
    finding.id = format!("{SameFile}:{}:{}", own.min(others), own.max(others));
    finding.occurrence.changed_at = Some(at);
    let mut more: Vec<_> = clash.other_paths.iter().map(|path| name(path)).collect();
    more.sort();
    more.dedup();
    let (number, names) = (count(more.len(), "other file"), quote(&more.join(", ")));
    let more = (!more.is_empty()).then(|| format!("They also met in {number}: {names}."));
    let directory = Path::new(&clash.path).parent().and_then(Path::to_str);
    let diff = agent.setting.command("git", &["diff", "--", &clash.path]);
    let finding = finding
        .began(Some(at))
        .detail(format!(
            "First the {} session {others} edited it, and then the {} session {own}. They share a checkout, so the later edit may have undone the earlier.",
            clash.other_kind, agent.session.kind
        ))
        .detail_if(more)
        .command(diff.in_directory(directory).look("Shows what is left of both edits."));
    Some(finding)
}
