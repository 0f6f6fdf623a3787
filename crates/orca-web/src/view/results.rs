//! The result lines of Now's finished tasks. They are read on another thread, because reading them
//! can mean waiting for a slow machine, and that must not hold up the page.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{mem, thread};

use orca_model::Snapshot;
use orca_model::present::{Overview, ResultLines};

use super::context::Context;
use super::renderer::Renderer;
use crate::cache::digest;

/// How long a page waits for another machine before it is sent without the lines, which follow.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Results {
    lines: ResultLines,
    reading: Option<Receiver<ResultLines>>,
    /// The digest of what was last asked for.
    asked: Option<u64>,
}

impl Results {
    /// Gives the finished tasks the lines that are known. The page is rendered again when more are.
    pub(super) fn fill(&mut self, overview: &mut Overview<'_>, context: &Context<'_>) {
        let snapshot = &context.snapshot;
        self.receive(Duration::ZERO);
        let tasks = overview
            .finished
            .iter()
            .map(|task| (task.run_id, task.id, task.finished_at));
        // A read that failed is worth another try once its machine is back.
        let reachable = snapshot.sources.iter().map(|source| source.reachable);
        let wanted = Some(digest((Vec::from_iter(tasks), Vec::from_iter(reachable))));
        if self.reading.is_none() && mem::replace(&mut self.asked, wanted) != wanted {
            self.start(Arc::clone(snapshot), context.renderer);
            let has_remotes = snapshot.sources.iter().any(|source| source.remote);
            self.receive(if has_remotes { PATIENCE } else { Duration::MAX });
        }
        self.lines.recall(overview);
    }

    fn start(&mut self, snapshot: Arc<Snapshot>, renderer: &Renderer) {
        let (source, notify) = (renderer.source.clone(), Arc::clone(&renderer.on_change));
        let (sender, receiver) = mpsc::channel();
        let mut lines = self.lines.clone();
        self.reading = Some(receiver);
        thread::spawn(move || {
            lines.fill(&mut Overview::new(&snapshot), &source);
            if sender.send(lines).is_ok() {
                notify();
            }
        });
    }

    fn receive(&mut self, patience: Duration) {
        let Some(reading) = &self.reading else { return };
        match reading.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => return,
            Err(RecvTimeoutError::Disconnected) => {}
            Ok(lines) => self.lines = lines,
        }
        self.reading = None;
    }
}
