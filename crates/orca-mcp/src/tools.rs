//! The tools that answer at once. Each is its arguments, its description and its answer.

use orca_model::present::{self, CatchUp, Filter, Label, Link, Peek, TaskScreen, Text};
use orca_model::{Search, SearchHit, Task, TaskStatus, UsageBy, UsageQuery};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::answer::{Answer, Refusal};
use crate::blocks;
use crate::untrusted::{quote, word};
use crate::view::View;

const STEPS: usize = 20;
const MOST_HITS: usize = 1000;

/// A tool, as the arguments of one call.
pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const DESCRIPTION: &str;

    fn answer(self, view: &View) -> Result<Answer, Refusal>;
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct AttentionTool {
    /// `mine`, `latest`, an id or its start. The default is every run.
    run: Option<String>,
}

impl Tool for AttentionTool {
    const DESCRIPTION: &str = "What is stuck, the most pressing first: each finding with its ids, \
        and the best command for it. Fill in any '<placeholder>'. No command is run for you.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let id = self.run.map(|run| view.find_run(&run)).transpose()?;
        let detail = id.map(|id| view.source.run(&id)).transpose()?;
        let run = detail.as_ref().map(|detail| &*detail.run);
        let (findings, verdict) = present::attention(&view.snapshot, &view.config.scope, run);
        let mut answer = view.answer();
        answer.head(verdict.text);
        answer.items(findings.into_iter().map(blocks::finding));
        Ok(answer)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StatusTool {
    /// How far back to list finished tasks, such as `30m` or `22:00`. The default is `1h`.
    since: Option<String>,
}

impl Tool for StatusTool {
    const DESCRIPTION: &str = "Every recent run, plan limits, what each agent is doing right now, \
        and what finished lately.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let (snapshot, scope) = (&view.counted(None), &view.config.scope);
        let catch_up = CatchUp::read(&view.source, scope, view.time(self.since)?)?;
        let overview = catch_up.overview(&view.source, snapshot)?;
        let mut answer = view.answer();
        answer.head(overview.totals.to_string());
        if let Some(own) = view.config.caller.run(&view.source)? {
            answer.head(format!("Your run is {}.", word(&own)));
        }
        let recent = snapshot.recent.iter();
        answer.section("Runs", recent.map(|run| view.run_line(&run.summary)));
        answer.blocks(overview.blocks(scope));
        Ok(answer)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SessionsTool {
    /// An id or its start.
    session: Option<String>,
    /// Also list the agents that have ended since then, such as `8h`. The default is `1h`.
    since: Option<String>,
}

impl Tool for SessionsTool {
    const DESCRIPTION: &str = "Every agent, in a run or not, with its id, terminal, state and \
        context. One that is `at rest` is idle, with no prompt, subagent or background work. With \
        `session`, one agent's last message, edits and steps.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let (snapshot, mut answer) = (view.counted(None), view.answer());
        if let Some(id) = self.session {
            let peek = Peek::read(&view.source, &Link::Session(id), STEPS)?;
            answer.head(quote(&peek.title, 120));
            answer.blocks(peek.blocks(&snapshot));
        } else {
            let mut sessions = view.source.sessions(view.time(self.since)?)?;
            sessions.retain(|session| view.config.scope.keeps_session(session));
            answer.blocks(present::session_list(&snapshot, &sessions));
        }
        Ok(answer)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct UsageTool {
    /// `mine`, `latest`, an id or its start. The default is every agent.
    run: Option<String>,
    /// attempt, task, run, session, project, model or day. The default is project, or task in a run.
    by: Option<String>,
    /// Such as `7d`. The default is `today`, or all of a run.
    since: Option<String>,
}

impl Tool for UsageTool {
    const DESCRIPTION: &str =
        "What is left of each plan's limits, and the tokens and estimated cost of agents.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let (usual, start) = match self.run {
            Some(_) => (UsageBy::Task, None),
            None => (UsageBy::Project, Some("today".to_owned())),
        };
        let by = self.by.map_or(Ok(usual), |by| by.parse());
        let by = by.map_err(|error| format!("bad `by`: {error}"))?;
        let mut query = UsageQuery::new(by).scope(view.config.scope.clone());
        if let Some(run) = &self.run {
            query = query.run(view.find_run(run)?);
        }
        let mut answer = view.answer();
        if let Some(since) = view.time(self.since.or(start))? {
            answer.head(format!("Since {}.", since.format("%F %R UTC")));
            query = query.since(since);
        }
        let report = view.source.usage(&query, |_, _| {})?;
        answer.blocks(present::plan_limits(&view.snapshot));
        answer.blocks(present::usage(&view.snapshot, &report));
        Ok(answer)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct RunTool {
    /// `mine`, `latest`, an id or its start. The default is `mine`, or `latest` if you have none.
    run: Option<String>,
    /// Only tasks with this status: pending, ready, dispatched, blocked, failed or completed.
    status: Option<String>,
}

impl Tool for RunTool {
    const DESCRIPTION: &str = "One run: its progress, its findings, and its tasks with why each is \
        not done, the completed ones last. With no arguments it is your own run.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let mut answer = view.answer();
        let id = match self.run {
            Some(run) => view.find_run(&run)?,
            None if let Some(own) = view.config.caller.run(&view.source)? => own,
            None => {
                answer.head("No run is known to be yours, so this is the latest.");
                view.find_run("latest")?
            }
        };
        let run = &view.source.run(&id)?.run;
        answer.head(view.run_line(&run.summary));
        answer.section("Findings", run.findings.iter().map(blocks::finding));
        let filter = self.status.map(|status| Filter::default().status(&status));
        let mut tasks = filter.unwrap_or_default().tasks(run);
        tasks.sort_by_key(|task| task.status == TaskStatus::Completed);
        answer.section("Tasks", tasks.into_iter().map(task_line));
        Ok(answer)
    }
}

fn task_line(task: &Task) -> String {
    let attempt = task.attempt().filter(|_| !task.status.is_finished());
    let agent = attempt.map(|attempt| &attempt.participation);
    let context = agent.and_then(|agent| present::context(agent.usage.as_ref()?));
    let facts = Text::dotted([
        Some(Label::from(&task.status).into()),
        task.agent.as_deref().map(Text::name),
        task.why.as_ref().map(Text::quote),
        agent.and_then(|agent| Some(present::doing(agent.activity()?, true))),
        context.map(|context| Text::words(format!("context {}", context.description))),
    ]);
    let parts = [
        Text::name(task.id.as_str()),
        Text::quote(&task.title),
        facts,
    ];
    blocks::line(&Text::joined(" ", parts).cut(120))
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct TaskTool {
    /// An id or its start.
    task: String,
}

impl Tool for TaskTool {
    const DESCRIPTION: &str = "One task: why it is not done, its findings, result, questions, \
        attempts, cost, edits, dependencies and spec.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        let (run_id, task_id) = view.source.find_task(&self.task)?;
        let snapshot = &view.counted(Some(&run_id));
        let detail = view.source.run(&run_id)?;
        let (run, now) = (&detail.run, present::run_now(&view.snapshot, &detail));
        let task = run.task(&task_id).ok_or("the task was deleted just now")?;
        let mut answer = view.answer();
        answer.head(blocks::line(&Text::task(task)));
        answer.blocks(TaskScreen::new(snapshot, run, task, now).all(&detail));
        Ok(answer)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchTool {
    /// The text to look for. It is not a pattern.
    query: String,
    /// `mine`, `latest`, an id or its start. The default is every run.
    run: Option<String>,
}

impl Tool for SearchTool {
    const DESCRIPTION: &str = "Find a phrase in the objectives, titles, specs, results and \
        messages of every run, and in agents' titles and last words, ignoring case.";

    fn answer(self, view: &View) -> Result<Answer, Refusal> {
        if self.query.trim().is_empty() {
            return Err("`query` is empty".into());
        }
        let search = Search::new(self.query).limit(MOST_HITS);
        let mut results = view.source.search(&match self.run {
            Some(run) => search.runs([view.find_run(&run)?]),
            None => search.within(&view.config.scope, &view.snapshot),
        })?;
        let mut answer = view.answer();
        answer.head(results.count_label());
        results.unsearched = results.unsearched.iter().map(|name| word(name)).collect();
        if let Some(warning) = results.warning() {
            answer.head(warning);
        }
        answer.items(results.hits.iter().map(hit_line));
        Ok(answer)
    }
}

fn hit_line(hit: &SearchHit) -> String {
    let found = format!("{}{}{}", hit.before, hit.matched, hit.after);
    let place = hit.run_id.as_deref().or(hit.session_id.as_deref());
    present::dotted([
        place.map(word),
        hit.task_id.as_deref().map(word),
        Some(format!("{} {}", hit.field.label(), quote(&found, 200))),
    ])
}
