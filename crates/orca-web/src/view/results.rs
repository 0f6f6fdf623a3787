//! The result lines of Now's finished tasks. They are read on another thread, because reading them
//! can mean waiting for a slow machine, and that must not hold up the page.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use orca_model::{Overview, ResultLines, RunId, Snapshot, Source, TaskId};

use crate::cache::digest;

/// How long a page waits for another machine before it is sent without the lines, which follow.
const PATIENCE: Duration = Duration::from_millis(100);

type Lines = HashMap<(RunId, TaskId), String>;

#[derive(Default)]
pub(super) struct Results {
    lines: Lines,
    /// It is away while a thread reads with it.
    reader: ResultLines,
    reading: Option<Receiver<(ResultLines, Lines)>>,
    /// The digest of what was last asked for.
    asked: Option<u64>,
}

impl Results {
    /// Gives the finished tasks the lines that are known. `notify` is called when more are.
    pub(super) fn fill(
        &mut self,
        overview: &mut Overview<'_>,
        snapshot: &Arc<Snapshot>,
        source: &Source,
        notify: &Arc<dyn Fn() + Send + Sync>,
    ) {
        self.receive(Duration::ZERO);
        let tasks = overview
            .finished
            .iter()
            .map(|it| (it.run_id, it.id, it.finished_at));
        // A read that failed is worth another try once its machine is back.
        let reachable = snapshot.sources.iter().map(|it| it.reachable);
        let wanted = Some(digest((Vec::from_iter(tasks), Vec::from_iter(reachable))));
        if self.reading.is_none() && mem::replace(&mut self.asked, wanted) != wanted {
            self.start(Arc::clone(snapshot), source.clone(), Arc::clone(notify));
            let has_remotes = snapshot.sources.iter().any(|it| it.remote);
            self.receive(if has_remotes { PATIENCE } else { Duration::MAX });
        }
        for task in &mut overview.finished {
            task.result = self
                .lines
                .get(&(task.run_id.clone(), task.id.clone()))
                .cloned();
        }
    }

    fn start(
        &mut self,
        snapshot: Arc<Snapshot>,
        source: Source,
        notify: Arc<dyn Fn() + Send + Sync>,
    ) {
        let (sender, receiver) = mpsc::channel();
        let mut reader = mem::take(&mut self.reader);
        self.reading = Some(receiver);
        thread::spawn(move || {
            let mut overview = Overview::new(&snapshot);
            reader.fill(&mut overview, &source);
            let lines = (overview.finished.into_iter())
                .filter_map(|it| Some(((it.run_id.clone(), it.id.clone()), it.result?)));
            if sender.send((reader, lines.collect())).is_ok() {
                notify();
            }
        });
    }

    fn receive(&mut self, patience: Duration) {
        match self.reading.as_ref().map(|it| it.recv_timeout(patience)) {
            None | Some(Err(RecvTimeoutError::Timeout)) => return,
            Some(Ok(read)) => (self.reader, self.lines) = read,
            Some(Err(RecvTimeoutError::Disconnected)) => {}
        }
        self.reading = None;
    }
}
