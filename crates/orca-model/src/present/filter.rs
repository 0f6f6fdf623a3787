//! Narrowing tasks and conversations, in one way for every screen and command.

use foldhash::HashSet;
use globset::{GlobBuilder, GlobSet};

use crate::data::{
    Agent, AgentName, Attempt, Run, RunDetail, Task, TaskId, TaskStatus, Thread, Turn, Usage,
};
use crate::system::text::fold::fold;

/// Chooses tasks, and the parts of a conversation that go with them. The default keeps everything,
/// and each method adds a condition that must also hold. Case and accents are ignored, as in a search.
///
/// ```
/// let filter = orca_model::present::Filter::default().pattern("checkout/*").status("failed").agent("codex");
/// assert!(!filter.is_empty());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pattern: Option<Pattern>,
    statuses: Vec<String>,
    agent: Option<AgentPattern>,
    task: Option<TaskId>,
    needs_me: bool,
}

impl Filter {
    /// Matches `RUN/TASK` against ids, labels and titles. Without a slash, either may match.
    ///
    /// Plain text matches anywhere in a name, and a glob (`*`, `?`, `[a-z]`, `{a,b}`) matches a
    /// whole one. Any text is a valid pattern, so a half-typed one can be applied as it grows.
    #[must_use]
    pub fn pattern(mut self, pattern: &str) -> Self {
        let pattern = fold(pattern.trim());
        self.pattern = (!pattern.is_empty()).then(|| Pattern::new(&pattern));
        self
    }

    /// Keeps tasks with this status, as Orca spells it or as screens label it. Given several
    /// statuses, a task may have any of them.
    #[must_use]
    pub fn status(mut self, status: &str) -> Self {
        self.statuses.push(status.trim().to_lowercase());
        self
    }

    /// Keeps what an agent took part in. Give its name (`A3`), its kind (`codex`), part of its
    /// model as it was asked for or as it answered (`opus`), or a handle.
    /// Every run has its own `A3`, so `RUN/A3` names the run too, by
    /// part of its id or label.
    ///
    /// With the status `failed`, it also keeps the tasks at which this agent failed and that
    /// have moved on since.
    #[must_use]
    pub fn agent(mut self, agent: &str) -> Self {
        self.agent = Some(AgentPattern::new(agent));
        self
    }

    /// Keeps exactly this task.
    #[must_use]
    pub fn task(mut self, task: TaskId) -> Self {
        self.task = Some(task);
        self
    }

    /// Keeps the tasks that need a person: those that such a finding is about or, when it is
    /// about the coordinator, those that wait on it.
    #[must_use]
    pub fn needs_me(mut self) -> Self {
        self.needs_me = true;
        self
    }

    /// Whether it keeps everything.
    pub fn is_empty(&self) -> bool {
        self.agent.is_none() && !self.chooses_tasks()
    }

    /// The tasks of a run that it keeps, in the order they were created.
    pub fn tasks<'a>(&self, run: &'a Run) -> Vec<&'a Task> {
        let mut tasks = self.tasks_of_any_agent(run);
        if self.agent.is_some() {
            tasks.retain(|task| self.attempt(run, task).is_some());
        }
        tasks
    }

    /// The attempt that a task is kept for: the latest by the chosen agent, and a failed one if
    /// failures were asked for.
    pub(super) fn attempt<'a>(&self, run: &Run, task: &'a Task) -> Option<&'a Attempt> {
        let Some(agent) = &self.agent else {
            return task.attempt();
        };
        let failure = self.failure(run, task);
        failure.or_else(|| {
            task.attempts
                .iter()
                .rfind(|attempt| agent.matches_attempt(run, attempt))
        })
    }

    /// The chosen agent's latest failed attempt at a task, if failures were asked for.
    fn failure<'a>(&self, run: &Run, task: &'a Task) -> Option<&'a Attempt> {
        let agent = self
            .agent
            .as_ref()
            .filter(|_| self.names_status(&TaskStatus::Failed))?;
        task.attempts
            .iter()
            .rfind(|attempt| attempt.status.is_failure() && agent.matches_attempt(run, attempt))
    }

    fn names_status(&self, status: &TaskStatus) -> bool {
        let is_named =
            |word: &String| status.as_str().to_lowercase() == *word || status.label() == word;
        self.statuses.iter().any(is_named)
    }

    /// Whether the agent was chosen by a name such as `A3`.
    pub(super) fn names_agent(&self) -> bool {
        self.agent.as_ref().is_some_and(AgentPattern::has_name)
    }

    /// Whether a run is worth showing: it has a task that is kept, or it matches in its own right,
    /// as an empty run or one with a finding about its coordinator can.
    pub fn keeps_run(&self, run: &Run) -> bool {
        let in_its_own_right = self.statuses.is_empty()
            && self.agent.is_none()
            && self.task.is_none()
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.whole.matches_run(run))
            && (!self.needs_me || run.summary.attention_count > 0);
        in_its_own_right || !self.tasks(run).is_empty()
    }

    /// The names of the agents that [`agent`](Self::agent) chose, or of all if it was not called.
    pub(super) fn agents<'a>(&self, run: &'a Run) -> HashSet<&'a AgentName> {
        let chosen = run.agents.iter().filter(|agent| {
            self.agent
                .as_ref()
                .is_none_or(|pattern| pattern.matches_agent(run, agent))
        });
        chosen.map(|agent| &agent.name).collect()
    }

    /// The conversation, narrowed to what the chosen agent sent or received and to what was said
    /// about the chosen tasks. A thread is kept whole, so a question never loses its answer.
    pub fn threads<'a>(&self, detail: &'a RunDetail) -> Vec<Thread<'a>> {
        let mut threads = detail.threads();
        if self.agent.is_some() {
            let names = self.agents(&detail.run);
            let involves_agent = |turn: &Turn| turn.agents().any(|name| names.contains(name));
            threads.retain(|thread| thread.turns().any(involves_agent));
        }
        if self.chooses_tasks() {
            let tasks = self.tasks_of_any_agent(&detail.run);
            let ids: HashSet<_> = tasks.into_iter().map(|task| &task.id).collect();
            let about_task = |turn: &Turn| turn.task_id.as_ref().is_some_and(|id| ids.contains(id));
            threads.retain(|thread| thread.turns().any(about_task));
        }
        threads
    }

    fn chooses_tasks(&self) -> bool {
        self.pattern.is_some() || !self.statuses.is_empty() || self.task.is_some() || self.needs_me
    }

    fn tasks_of_any_agent<'a>(&self, run: &'a Run) -> Vec<&'a Task> {
        let mut tasks = match &self.task {
            Some(id) => Vec::from_iter(run.task(id)),
            None => Vec::from_iter(&run.tasks),
        };
        if !self.statuses.is_empty() {
            tasks.retain(|task| {
                self.names_status(&task.status) || self.failure(run, task).is_some()
            });
        }
        if self.needs_me {
            let needy = tasks_needing_a_person(run);
            tasks.retain(|task| needy.contains(&task.id));
        }
        if let Some(pattern) = self
            .pattern
            .as_ref()
            .filter(|pattern| !pattern.whole.matches_run(run))
        {
            // The slash may be part of a title, as in `Split src/cart.rs`, so both readings count.
            let halves = pattern
                .halves
                .as_ref()
                .filter(|(of_run, _)| of_run.matches_run(run));
            tasks.retain(|task| {
                pattern.whole.matches_task(task)
                    || halves.is_some_and(|(_, of_task)| of_task.matches_task(task))
            });
        }
        tasks
    }
}

fn tasks_needing_a_person(run: &Run) -> HashSet<&TaskId> {
    let findings = run.findings.iter().filter(|finding| finding.needs_person);
    let found = findings.flat_map(|finding| match &finding.task_id {
        Some(id) => std::slice::from_ref(id),
        None => &finding.waiting,
    });
    found.collect()
}

#[derive(Clone, Debug)]
struct Pattern {
    whole: NamePattern,
    halves: Option<(NamePattern, NamePattern)>,
}

impl Pattern {
    fn new(pattern: &str) -> Self {
        let halves = pattern.split_once('/');
        Self {
            whole: NamePattern::new(pattern),
            halves: halves.map(|(run, task)| (NamePattern::new(run), NamePattern::new(task))),
        }
    }
}

#[derive(Clone, Debug)]
struct NamePattern {
    text: String,
    /// Absent when the text is not a valid glob, such as a `[` that is not closed yet.
    glob: Option<GlobSet>,
}

impl NamePattern {
    fn new(text: &str) -> Self {
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        // Unlike a single glob's matcher, a set reports a pattern that is too large to compile.
        let glob = glob.and_then(|glob| GlobSet::builder().add(glob).build());
        Self {
            text: text.to_owned(),
            glob: glob.ok(),
        }
    }

    fn matches_run(&self, run: &Run) -> bool {
        self.matches(&run.summary.id) || self.matches(&run.summary.label)
    }

    fn matches_task(&self, task: &Task) -> bool {
        self.matches(&task.id) || self.matches(&task.title)
    }

    fn matches(&self, name: &str) -> bool {
        let name = fold(name);
        name.contains(&self.text) || self.glob.as_ref().is_some_and(|glob| glob.is_match(&name))
    }
}

/// `A3`, `RUN/A3`, a handle, a kind, part of a model, or a kind and a model as a column shows them.
#[derive(Clone, Debug)]
struct AgentPattern {
    /// Part of the id or label of the run that the name belongs to.
    run: Option<String>,
    /// Folded. Each must match.
    words: Vec<String>,
}

impl AgentPattern {
    fn new(text: &str) -> Self {
        let text = fold(text.trim());
        // A model can have a slash too, as in `openai/gpt-5`.
        let (run, rest) = match text.rsplit_once('/') {
            Some((run, name)) if is_name(name.trim()) => (Some(run.trim().to_owned()), name),
            _ => (None, text.as_str()),
        };
        let words = rest.split_whitespace().filter(|word| *word != "·");
        Self {
            run,
            words: words.map(str::to_owned).collect(),
        }
    }

    /// Whether it has a name such as `A3`, which is another agent in each run.
    fn has_name(&self) -> bool {
        self.words.iter().any(|word| is_name(word))
    }

    fn matches_agent(&self, run: &Run, agent: &Agent) -> bool {
        let models = [
            agent.requested_model.as_deref(),
            answering_model(agent.usage.as_ref()),
        ];
        self.matches(run, Some(agent), agent.kind.as_deref(), models)
    }

    /// An attempt whose start failed has a kind and a model, but no agent.
    fn matches_attempt(&self, run: &Run, attempt: &Attempt) -> bool {
        let agent = attempt.agent.as_ref().and_then(|name| run.agent(name));
        let kind = attempt
            .agent_kind
            .as_deref()
            .or_else(|| agent?.kind.as_deref());
        let requested = attempt
            .requested_model
            .as_deref()
            .or_else(|| agent?.requested_model.as_deref());
        let answering = answering_model(attempt.participation.usage.as_ref());
        self.matches(run, agent, kind, [requested, answering])
    }

    fn matches(
        &self,
        run: &Run,
        agent: Option<&Agent>,
        kind: Option<&str>,
        models: [Option<&str>; 2],
    ) -> bool {
        let holds = |text: &str, part: &str| fold(text).contains(part);
        let matches_word = |word: &String| {
            let is_word = |text: &str| text.eq_ignore_ascii_case(word);
            if is_name(word) {
                return agent.is_some_and(|agent| is_word(&agent.name));
            }
            agent.is_some_and(|agent| agent.handles.iter().any(|handle| is_word(handle)))
                || kind.is_some_and(is_word)
                || models.into_iter().flatten().any(|model| holds(model, word))
        };
        let is_its_run =
            |part: &String| holds(&run.summary.id, part) || holds(&run.summary.label, part);
        self.words.iter().all(matches_word) && self.run.as_ref().is_none_or(is_its_run)
    }
}

fn answering_model(usage: Option<&Usage>) -> Option<&str> {
    usage?.model.as_deref()
}

fn is_name(word: &str) -> bool {
    word.strip_prefix('a')
        .is_some_and(|number| number.parse::<usize>().is_ok())
}
