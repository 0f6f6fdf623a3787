//! When to send: gathering a burst into one message, and trying again after a failure.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use orca_model::present;

use super::message::Notification;

/// The oldest unsent alerts make room for newer ones.
const MOST_UNSENT: usize = 1000;

#[derive(Clone, Debug)]
pub(super) enum Event {
    New(Notification),
    /// The need with this id is over.
    Resolved(String),
    /// It was over only for a moment.
    Returned(String),
}

/// Why a message was not delivered.
pub(super) struct Failure {
    /// It continues a sentence about the channel.
    pub(super) cause: String,
    /// The least time to wait. It is absent if another try would fail too.
    pub(super) retry_after: Option<Duration>,
}

#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// A burst is over after this long without a new alert.
    quiet: Duration,
    longest_burst: Duration,
    /// It doubles after each failure.
    first_pause: Duration,
    longest_pause: Duration,
    give_up_after: Duration,
}

impl Timing {
    pub(super) const USUAL: Self = Self {
        quiet: Duration::from_millis(1500),
        longest_burst: Duration::from_secs(10),
        first_pause: Duration::from_secs(1),
        longest_pause: Duration::from_mins(2),
        give_up_after: Duration::from_hours(1),
    };
}

/// Delivers what comes in, until the sender is dropped.
pub(super) fn run(
    events: &Receiver<Event>,
    timing: Timing,
    mut send: impl FnMut(&[Notification]) -> Result<(), Failure>,
    warn: impl Fn(String),
) {
    while let Ok(first) = events.recv() {
        let mut outbox = Outbox::default();
        outbox.take(first);
        if outbox.gather(events, timing.quiet, timing.longest_burst) {
            outbox.deliver(events, timing, &mut send, &warn);
        }
    }
}

#[derive(Default)]
struct Outbox {
    unsent: Vec<Notification>,
    /// Those that were resolved before they could be sent, and may yet return.
    withdrawn: Vec<Notification>,
}

impl Outbox {
    fn take(&mut self, event: Event) {
        match event {
            Event::New(new) => {
                self.withdrawn.retain(|it| it.id != new.id);
                self.unsent.retain(|it| it.id != new.id);
                self.unsent.push(new);
            }
            Event::Resolved(id) => {
                (self.withdrawn).extend(self.unsent.extract_if(.., |it| it.id == id))
            }
            Event::Returned(id) => {
                (self.unsent).extend(self.withdrawn.extract_if(.., |it| it.id == id))
            }
        }
        for list in [&mut self.unsent, &mut self.withdrawn] {
            list.drain(..list.len().saturating_sub(MOST_UNSENT));
        }
    }

    /// Takes events until none has come for `quiet`, or `longest` has passed. It is false if the
    /// viewer has stopped.
    fn gather(&mut self, events: &Receiver<Event>, quiet: Duration, longest: Duration) -> bool {
        let started = Instant::now();
        while let Some(left) = longest.checked_sub(started.elapsed()) {
            match events.recv_timeout(quiet.min(left)) {
                Ok(event) => self.take(event),
                Err(error) => return error == RecvTimeoutError::Timeout,
            }
        }
        true
    }

    fn deliver(
        &mut self,
        events: &Receiver<Event>,
        timing: Timing,
        mut send: impl FnMut(&[Notification]) -> Result<(), Failure>,
        warn: impl Fn(String),
    ) {
        let (started, mut pause) = (Instant::now(), timing.first_pause);
        let mut reported = None;
        while !self.unsent.is_empty() {
            self.unsent.sort_by_key(|it| !it.blocks);
            let Err(Failure { cause, retry_after }) = send(&self.unsent) else {
                return;
            };
            let Some(asked) = retry_after.filter(|_| started.elapsed() < timing.give_up_after)
            else {
                let lost = present::count_as(self.unsent.len(), "alert was", "alerts were");
                return warn(format!("{cause}; {lost} not delivered"));
            };
            if reported.as_ref() != Some(&cause) {
                warn(format!("{cause}; trying again"));
                reported = Some(cause);
            }
            let wait = pause.max(asked).min(timing.give_up_after);
            if !self.gather(events, wait, wait) {
                return;
            }
            pause = (pause * 2).min(timing.longest_pause);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::sync::mpsc;

    use orca_model::{Options, Source};

    use super::*;

    const BRISK: Timing = Timing {
        quiet: Duration::from_millis(1),
        longest_burst: Duration::from_mins(1),
        first_pause: Duration::from_millis(1),
        longest_pause: Duration::from_millis(4),
        give_up_after: Duration::from_mins(1),
    };

    fn notifications() -> Vec<Notification> {
        let orca = orca_fixtures::scenarios::stuck();
        let source = Source::open_with(orca.path(), Options::default().now(orca.now()));
        let snapshot = source.unwrap().snapshot();
        let needs = snapshot.needs();
        let blocked = needs.iter().filter(|need| need.blocks());
        blocked.map(|it| Notification::new(&snapshot, it)).collect()
    }

    fn busy() -> Failure {
        Failure {
            cause: "is busy".to_owned(),
            retry_after: Some(Duration::ZERO),
        }
    }

    #[test]
    fn a_retry_takes_in_what_is_new_and_drops_what_is_over() {
        let all = notifications();
        let (sender, events) = mpsc::channel();
        let id = |index: usize| all[index].id.clone();
        let mut outbox = Outbox::default();
        (all[..3].iter()).for_each(|it| outbox.take(Event::New(it.clone())));
        let mut meanwhile = vec![
            vec![Event::Returned(id(1)), Event::New(all[3].clone())],
            vec![Event::Resolved(id(0)), Event::Resolved(id(1))],
        ];
        let (mut sent, warnings) = (Vec::new(), RefCell::new(Vec::new()));
        let send = |burst: &[Notification]| {
            sent.push(Vec::from_iter(burst.iter().map(|it| it.id.clone())));
            let Some(events) = meanwhile.pop() else {
                return Ok(());
            };
            events.into_iter().for_each(|it| sender.send(it).unwrap());
            Err(busy())
        };
        let timing = Timing {
            first_pause: Duration::from_millis(200),
            longest_pause: Duration::from_millis(200),
            ..BRISK
        };
        outbox.deliver(&events, timing, send, |it| warnings.borrow_mut().push(it));
        let expected = [
            vec![id(0), id(1), id(2)],
            vec![id(2)],
            vec![id(2), id(1), id(3)],
        ];
        assert_eq!(sent, expected);
        assert_eq!(warnings.into_inner(), ["is busy; trying again"]);
    }

    #[test]
    fn it_gives_up_in_the_end_and_says_so() {
        let (_sender, events) = mpsc::channel();
        let mut outbox = Outbox {
            unsent: notifications()[..2].to_vec(),
            withdrawn: Vec::new(),
        };
        let timing = Timing {
            give_up_after: Duration::from_millis(20),
            ..BRISK
        };
        let last = RefCell::default();
        outbox.deliver(
            &events,
            timing,
            |_| Err(busy()),
            |it| drop(last.replace(it)),
        );
        assert_eq!(last.into_inner(), "is busy; 2 alerts were not delivered");
    }
}
