//! Reading what the screen wants, away from the thread that draws it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use orca_model::ledger::{Ledger, ReviewWatcher};
use orca_model::{Follow, RunId, Snapshot, Source};

use crate::data::{Reading, Wanted};
use crate::event_loop::Message;

/// More hits than anyone scrolls through. The screen says how many there are in all.
const MOST_HITS: usize = 500;

pub(crate) struct Reader {
    source: Source,
    ledger: Option<Ledger>,
    screen: Sender<Message>,
    served: Wanted,
    /// The snapshot that was current when the last request was served.
    seen: Arc<Snapshot>,
    _following: Option<Follow>,
    _reviewing: Option<ReviewWatcher>,
}

impl Reader {
    pub(crate) fn new(source: Source, ledger: Option<Ledger>, screen: Sender<Message>) -> Self {
        Self {
            seen: source.snapshot(),
            source,
            ledger,
            screen,
            served: Wanted::default(),
            _following: None,
            _reviewing: None,
        }
    }

    /// Serves requests until the screen has gone. Of those that queue up, only the newest counts.
    pub(crate) fn serve_all(mut self, requests: &Receiver<Wanted>) {
        while let Ok(wanted) = requests.recv() {
            self.serve(requests.try_iter().last().unwrap_or(wanted));
        }
    }

    /// Reads whatever is newly wanted, or has changed since it was read.
    pub(crate) fn serve(&mut self, wanted: Wanted) {
        let served = std::mem::replace(&mut self.served, wanted.clone());
        let seen = std::mem::replace(&mut self.seen, self.source.snapshot());
        let changed = self.seen.changed_since(&seen);

        let moved = wanted.run != served.run;
        if moved {
            self._following = wanted.run.as_ref().map(|id| self.source.follow(id));
        }
        if moved || wanted.review != served.review {
            let run = wanted.run.as_ref().filter(|_| wanted.review);
            self._reviewing = run.and_then(|id| self.watch_review(id));
        }
        if let Some(id) = &wanted.run {
            if moved || !Arc::ptr_eq(&seen, &self.seen) {
                self.send(Reading::Detail(id.clone(), self.source.run(id)));
            }
            if wanted.archive && (moved || !served.archive) {
                self.send(Reading::Archive(id.clone(), self.source.export(id)));
            }
            if let Some(attempt) = wanted
                .output
                .filter(|it| served.output.as_ref() != Some(it))
            {
                let output = self.source.saved_output(id, &attempt);
                self.send(Reading::Output(attempt, output));
            }
        }

        let is_dormant =
            |snapshot: &Snapshot, id| snapshot.summary(id).is_some_and(|it| it.dormant);
        let in_history = |id| is_dormant(&seen, id) || is_dormant(&self.seen, id);
        if wanted.history && (!served.history || changed.iter().any(in_history)) {
            self.send(Reading::History(self.source.all_runs()));
        }
        if let Some(text) = wanted
            .search
            .filter(|it| served.search.as_ref() != Some(it))
        {
            let results = self.source.search(&text, Some(MOST_HITS));
            self.send(Reading::Search(text, results));
        }
    }

    fn watch_review(&self, id: &RunId) -> Option<ReviewWatcher> {
        let screen = self.screen.clone();
        Some(
            self.ledger
                .as_ref()?
                .watch(&self.source, id, move |review| {
                    Message::Read(Reading::Review(review)).send(&screen);
                }),
        )
    }

    fn send(&self, reading: Reading) {
        Message::Read(reading).send(&self.screen);
    }
}
