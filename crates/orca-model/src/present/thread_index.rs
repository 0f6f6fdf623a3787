//! A conversation in pieces of bounded size, looked up by task or by agent.

use std::cell::OnceCell;
use std::hash::Hash;

use foldhash::HashMap;

use crate::data::order::Order;
use crate::data::{AgentName, RunDetail, TaskId, Thread, Turn};

/// Any number of messages can share a thread, so a longer one is continued in another.
const MAX_TURNS: usize = 5;

/// A run's threads for a screen that shows only some of them. No thread has more than five turns,
/// and a lookup costs what it finds.
///
/// ```no_run
/// # fn show(detail: &orca_model::RunDetail) {
/// let index = orca_model::present::ThreadIndex::new(detail);
/// for task in &detail.run.tasks {
///     println!("{}: {} threads", task.title, index.of_task(&task.id).len());
/// }
/// # }
/// ```
#[derive(Debug)]
pub struct ThreadIndex<'a> {
    threads: Vec<Thread<'a>>,
    /// Most screens ask for neither of these.
    by_task: OnceCell<HashMap<TaskId, Vec<usize>>>,
    by_agent: OnceCell<HashMap<AgentName, Vec<usize>>>,
}

impl<'a> ThreadIndex<'a> {
    /// Indexes a run's conversation.
    pub fn new(detail: &'a RunDetail) -> Self {
        // A thread stands where its latest turn does, so that a late answer comes into view.
        let mut whole = detail.threads_with_ends();
        whole.order_by(|(_, end)| *end);

        let mut threads = Vec::with_capacity(whole.len());
        for (mut thread, _) in whole {
            let rest = thread
                .replies
                .split_off(thread.replies.len().min(MAX_TURNS - 1));
            threads.push(thread);
            let continuations = rest.chunks(MAX_TURNS).filter_map(<[_]>::split_first);
            threads.extend(continuations.map(|(turn, replies)| Thread {
                turn,
                replies: replies.to_vec(),
            }));
        }
        Self {
            threads,
            by_task: OnceCell::new(),
            by_agent: OnceCell::new(),
        }
    }

    /// Every thread, the one that was last added to at the end.
    pub fn all(&self) -> Vec<&Thread<'a>> {
        self.threads.iter().collect()
    }

    /// The threads in which something is said about this task.
    pub fn of_task(&self, id: &TaskId) -> Vec<&Thread<'a>> {
        let by_task = self
            .by_task
            .get_or_init(|| self.by(|turn| turn.task_id.clone()));
        self.at(by_task.get(id))
    }

    /// The threads in which this agent sent or received something.
    pub fn of_agent(&self, name: &AgentName) -> Vec<&Thread<'a>> {
        let by_agent = self
            .by_agent
            .get_or_init(|| self.by(|turn| turn.agents().cloned()));
        self.at(by_agent.get(name))
    }

    fn at(&self, positions: Option<&Vec<usize>>) -> Vec<&Thread<'a>> {
        let positions = positions.into_iter().flatten();
        positions.map(|&position| &self.threads[position]).collect()
    }
    fn by<Keys: IntoIterator<Item: Eq + Hash>>(
        &self,
        keys_of: impl Fn(&'a Turn) -> Keys,
    ) -> HashMap<Keys::Item, Vec<usize>> {
        let mut index = HashMap::<_, Vec<_>>::default();
        for (position, thread) in self.threads.iter().enumerate() {
            for key in thread.turns().flat_map(&keys_of) {
                let positions = index.entry(key).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        index
    }
}
