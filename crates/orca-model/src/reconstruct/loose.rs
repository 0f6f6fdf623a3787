//! Runs for work from before Orca had them: one for each terminal that created tasks.

use std::mem::take;
use std::sync::Arc;

use foldhash::HashMap;

use super::run::WAVE_GAP;
use crate::records::{Activity, Dealer, Depth, MessageRow, Rows, RunHead, RunRecords, RunRow};
use crate::{Handle, RunKind, Timestamp};

/// Splits rows that no Run describes. The last run holds the mail that fits no other.
pub(crate) fn split_loose(
    mut rows: Rows,
    orca_run: impl Fn(&str) -> Option<Arc<RunRow>>,
) -> Vec<RunRecords> {
    let mut heads: Vec<RunHead> = Vec::new();
    let mut hand_of_creator = HashMap::default();
    let tasks = take(&mut rows.tasks);
    for task in &tasks {
        let creator = task.created_by_terminal_handle.as_ref();
        let hand = *hand_of_creator.entry(creator).or_insert_with(|| {
            heads.push(head_of(creator));
            heads.len() - 1
        });
        heads[hand].orca_run = orca_run(&task.run_id);
    }
    let unplaced = heads.len();
    heads.push(RunHead {
        id: "run_unplaced".into(),
        kind: RunKind::Unplaced,
        orca_run: None,
    });

    let mut dealer = Dealer::new(heads.len());
    for task in &tasks {
        dealer.deal_task(
            Arc::clone(task),
            hand_of_creator[&task.created_by_terminal_handle.as_ref()],
        );
    }
    let (messages, threads) = (take(&mut rows.messages), take(&mut rows.question_threads));
    let (deliveries, coordinators) = (take(&mut rows.deliveries), take(&mut rows.coordinators));
    dealer.deal(rows, |_| Some(unplaced));

    let mut sorter = Sorter::new(&dealer, &heads);
    let placed: Vec<_> = messages
        .iter()
        .map(|it| sorter.place(it).unwrap_or(unplaced))
        .collect();
    let hand_of_message = sorter.threads;
    let thread_hands: Vec<_> = (threads.iter())
        .map(|thread| {
            let by_attempt = || dealer.hand_of_attempt(thread.dispatch_id.as_deref()?);
            hand_of_message
                .get(thread.message_id.as_str())
                .copied()
                .or_else(by_attempt)
        })
        .collect();

    let mut hands = dealer.hands;
    for (thread, hand) in threads.into_iter().zip(thread_hands) {
        hands[hand.unwrap_or(unplaced)]
            .question_threads
            .push(thread);
    }
    for (hand, (rows, head)) in hands.iter_mut().zip(&heads).enumerate() {
        let holds = |id: &str| hand_of_message.get(id) == Some(&hand);
        let own = deliveries
            .iter()
            .filter(|it| it.message_ids.iter().any(|id| holds(id)));
        rows.deliveries.extend(own.cloned());
        let shared = coordinators.iter().filter(|it| {
            head.orca_run
                .as_ref()
                .is_some_and(|run| run.id == it.run_id)
        });
        rows.coordinators.extend(shared.cloned());
    }
    for (message, hand) in messages.iter().zip(placed) {
        hands[hand].messages.push(Arc::clone(message));
    }
    let runs = heads.into_iter().zip(hands);
    runs.map(|(head, rows)| RunRecords::with_mail(head, rows, Depth::Mail))
        .collect()
}

fn head_of(creator: Option<&Handle>) -> RunHead {
    let (id, kind) = match creator {
        Some(creator) => (format!("run_{creator}"), RunKind::Creator),
        None => ("run_unattributed".to_owned(), RunKind::Unattributed),
    };
    RunHead {
        id: id.into(),
        kind,
        orca_run: None,
    }
}

/// Decides which run a message belongs to.
struct Sorter<'a, 'm> {
    dealer: &'a Dealer,
    /// When each run could still have mail.
    windows: Vec<Period>,
    /// The runs that a terminal took part in, with the attempts that it had there.
    parts: HashMap<&'a str, Vec<(usize, Vec<Period>)>>,
    /// Where each message and each thread went.
    threads: HashMap<&'m str, usize>,
}

#[derive(Clone, Copy)]
struct Period(Option<Timestamp>, Option<Timestamp>);

impl Period {
    fn holds(self, at: Timestamp) -> bool {
        self.0.is_some_and(|start| start <= at) && self.1.is_none_or(|end| at <= end)
    }
}

impl<'a, 'm> Sorter<'a, 'm> {
    fn new(dealer: &'a Dealer, heads: &[RunHead]) -> Self {
        let mut parts: HashMap<&str, Vec<(usize, Vec<Period>)>> = HashMap::default();
        let mut windows = Vec::new();
        for (hand, (rows, head)) in dealer.hands.iter().zip(heads).enumerate() {
            let activity = Activity::listed(head, None, None).with_rows(rows);
            // A worker may go on for any length of time without a row of its run changing.
            let is_going = rows
                .attempts
                .iter()
                .any(|attempt| attempt.status.is_active());
            let end = activity
                .last
                .filter(|_| !is_going)
                .map(|last| last + WAVE_GAP);
            windows.push(Period(activity.first, end));
            let creator = rows
                .tasks
                .first()
                .map(|task| (&task.created_by_terminal_handle, None));
            let assignees = rows.attempts.iter().map(|attempt| {
                (
                    &attempt.assignee_handle,
                    Some(Period(attempt.began_at(), attempt.completed_at)),
                )
            });
            for (handle, attempt) in creator.into_iter().chain(assignees) {
                let Some(handle) = handle else { continue };
                let runs = parts.entry(handle).or_default();
                match runs.last_mut() {
                    Some((last, attempts)) if *last == hand => attempts.extend(attempt),
                    _ => runs.push((hand, attempt.into_iter().collect())),
                }
            }
        }
        Self {
            dealer,
            windows,
            parts,
            threads: HashMap::default(),
        }
    }

    fn place(&mut self, message: &'m MessageRow) -> Option<usize> {
        let (dealer, payload) = (self.dealer, &message.payload);
        let attempts = [
            payload.attempt_id.as_deref(),
            message.from_handle.attempt(),
            message.to_handle.attempt(),
        ];
        let thread = message.thread_id.as_deref();
        let hand = (payload
            .task_id
            .as_deref()
            .and_then(|id| dealer.hand_of_task(id)))
        .or_else(|| {
            attempts
                .into_iter()
                .find_map(|id| dealer.hand_of_attempt(id?))
        })
        .or_else(|| self.threads.get(thread?).copied())
        .or_else(|| self.place_by_parties(message))?;
        self.threads.insert(&message.id, hand);
        self.threads.extend(thread.map(|thread| (thread, hand)));
        Some(hand)
    }

    /// The one run that its sender and recipient were both in at the time, or else either of them.
    fn place_by_parties(&self, message: &MessageRow) -> Option<usize> {
        let at = message.created_at?;
        let runs_of = |handle: &Handle| -> Vec<(usize, bool)> {
            let runs = self.parts.get(handle.as_str()).into_iter().flatten();
            runs.filter(|(hand, _)| self.windows[*hand].holds(at))
                .map(|(hand, attempts)| (*hand, attempts.iter().any(|attempt| attempt.holds(at))))
                .collect()
        };
        let (senders, recipients) = (runs_of(&message.from_handle), runs_of(&message.to_handle));
        let shared = senders.iter().filter_map(|&(hand, working)| {
            let (_, other) = recipients.iter().find(|(other, _)| *other == hand)?;
            Some((hand, working || *other))
        });
        let mut runs = [shared.collect(), senders, recipients]
            .into_iter()
            .find(|runs| !runs.is_empty())?;
        if runs.len() > 1 {
            runs.retain(|(_, working)| *working);
        }
        (runs.len() == 1).then(|| runs[0].0)
    }
}
