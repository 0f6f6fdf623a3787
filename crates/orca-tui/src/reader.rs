//! Reading what the screen wants, away from the thread that draws it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use orca_model::ledger::{Ledger, ReviewWatcher};
use orca_model::{Follow, RunId, Snapshot, Source};

use crate::data::{Request, Response};
use crate::message::Message;

/// More hits than anyone scrolls through. The screen says how many there are in all.
const MOST_HITS: usize = 500;

pub(crate) struct Reader {
    source: Source,
    ledger: Option<Ledger>,
    screen: Sender<Message>,
    served: Request,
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
            served: Request::default(),
            _following: None,
            _reviewing: None,
        }
    }

    /// Serves requests until the screen has gone. Of those that queue up, only the newest counts.
    pub(crate) fn serve_all(mut self, requests: &Receiver<Request>) {
        while let Ok(request) = requests.recv() {
            self.serve(requests.try_iter().last().unwrap_or(request));
        }
    }

    /// Reads whatever is newly wanted, or has changed since it was read.
    pub(crate) fn serve(&mut self, request: Request) {
        let served = std::mem::replace(&mut self.served, request.clone());
        let seen = std::mem::replace(&mut self.seen, self.source.snapshot());
        let changed = self.seen.changed_since(&seen);

        let moved = request.run != served.run;
        if moved {
            self._following = request.run.as_ref().map(|id| self.source.follow(id));
        }
        if moved || request.review != served.review {
            let run = request.run.as_ref().filter(|_| request.review);
            self._reviewing = run.and_then(|id| self.watch_review(id));
        }
        if let Some(id) = &request.run {
            if moved || !Arc::ptr_eq(&seen, &self.seen) {
                self.send(Response::Detail(id.clone(), self.source.run(id)));
            }
            if request.archive && (moved || !served.archive) {
                self.send(Response::Archive(id.clone(), self.source.export(id)));
            }
            if let Some(attempt) = request
                .output
                .filter(|it| served.output.as_ref() != Some(it))
            {
                let output = self.source.saved_output(id, &attempt);
                self.send(Response::Output(attempt, output));
            }
        }

        let is_dormant =
            |snapshot: &Snapshot, id| snapshot.summary(id).is_some_and(|it| it.dormant);
        let in_history = |id| is_dormant(&seen, id) || is_dormant(&self.seen, id);
        if request.history && (!served.history || changed.iter().any(in_history)) {
            self.send(Response::History(self.source.all_runs()));
        }
        if let Some(text) = request
            .search
            .filter(|it| served.search.as_ref() != Some(it))
        {
            let results = self.source.search(&text, Some(MOST_HITS));
            self.send(Response::Search(text, results));
        }
    }

    fn watch_review(&self, id: &RunId) -> Option<ReviewWatcher> {
        let screen = self.screen.clone();
        Some(
            self.ledger
                .as_ref()?
                .watch(&self.source, id, move |review| {
                    Message::Read(Response::Review(review)).send(&screen);
                }),
        )
    }

    fn send(&self, response: Response) {
        Message::Read(response).send(&self.screen);
    }
}
