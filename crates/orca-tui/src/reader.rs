//! Reading what the screen wants, away from the thread that draws it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use chrono::Local;
use orca_model::ledger::{Ledger, ReviewWatcher};
use orca_model::present::{Overview, Peek, ResultLines, Scope};
use orca_model::setup::When;
use orca_model::{
    Error, Follow, RunId, Search, SearchResults, Snapshot, Source, UsageQuery, UsageReport,
};

use crate::data::{Request, Response, UsageChoice};
use crate::event_loop::Message;

/// More hits than anyone scrolls through. The screen says how many there are in all.
const MOST_HITS: usize = 500;

/// How many of an agent's latest steps are shown.
const MOST_STEPS: usize = 100;

/// A sum over a month is too much work to redo at every change.
const USAGE_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Reader {
    source: Source,
    ledger: Option<Ledger>,
    screen: Sender<Message>,
    served: Request,
    /// The snapshot that was current when the last request was served.
    seen: Arc<Snapshot>,
    result_lines: ResultLines,
    usage_read_at: Instant,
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
            result_lines: ResultLines::default(),
            usage_read_at: Instant::now(),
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
        let changed = !Arc::ptr_eq(&seen, &self.seen);

        let moved = request.run != served.run;
        if moved {
            self._following = request.run.as_ref().map(|id| self.source.follow(id));
        }
        if moved || request.review != served.review {
            let run = request.run.as_ref().filter(|_| request.review);
            self._reviewing = run.and_then(|id| self.watch_review(id));
        }
        if let Some(id) = &request.run {
            if moved || changed {
                self.send(Response::Detail(id.clone(), self.source.run(id)));
            }
            if request.archive && (moved || !served.archive) {
                self.send(Response::Archive(id.clone(), self.source.export(id)));
            }
            if let Some(attempt) = request
                .output
                .filter(|attempt| served.output.as_ref() != Some(attempt))
            {
                let output = self.source.saved_output(id, &attempt);
                self.send(Response::Output(attempt, output));
            }
        }

        if request.all_runs != served.all_runs || (request.all_runs && changed) {
            self.send(Response::AllRuns(
                request.all_runs.then(|| self.source.all_runs()),
            ));
        }
        if request.results && (changed || !served.results) {
            self.result_lines
                .fill(&mut Overview::new(&self.seen), &self.source);
            self.send(Response::Results(self.result_lines.clone()));
        }
        if let Some(agent) = request
            .agent
            .filter(|agent| changed || served.agent.as_ref() != Some(agent))
        {
            let peek = Peek::read(&self.source, &agent, MOST_STEPS);
            self.send(Response::Agent(agent, Box::new(peek)));
        }
        let is_old = changed && self.usage_read_at.elapsed() > USAGE_INTERVAL;
        let is_other = request.usage != served.usage || request.scope != served.scope;
        if let Some(choice) = request.usage.filter(|_| is_old || is_other) {
            let report = self.usage(choice, &request.scope);
            self.send(Response::Usage(choice, Box::new(report)));
            self.usage_read_at = Instant::now();
        }
        let is_new = request.search != served.search || request.scope != served.scope;
        if let Some(text) = request.search.filter(|_| is_new) {
            let results = self.search(&text, &request.scope);
            self.send(Response::Search(text, results));
        }
    }

    fn usage(&self, (since, by): UsageChoice, scope: &Scope) -> Result<UsageReport, Error> {
        let since = since
            .parse::<When>()
            .map(|when| when.resolve(self.seen.agents_now_on(None), &Local));
        let query = since
            .into_iter()
            .fold(UsageQuery::new(by), UsageQuery::since);
        self.source.usage(&query.scope(scope.clone()), |_, _| {})
    }

    fn search(&self, text: &str, scope: &Scope) -> Result<SearchResults, Error> {
        let older = if scope.is_empty() {
            Vec::new()
        } else {
            self.source.all_runs()?
        };
        let search = Search::new(text).limit(MOST_HITS);
        self.source
            .search(&search.within(scope, &scope.narrow(&self.seen, &older)))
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
