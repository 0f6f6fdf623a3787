//! A set of rows from every table, and dealing such a set out among runs.

use std::sync::Arc;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::merge::merge_rows;
use super::tables::*;
use super::{DataFaults, Depth, Owned, Owner, Table};
use crate::{AttemptId, TaskId};

/// Where [`Rows::read`] gets each table from.
pub(crate) trait RowSource {
    fn rows<T: Owned>(&self) -> rusqlite::Result<Vec<Arc<T>>>;
    fn messages(&self) -> rusqlite::Result<Vec<Arc<MessageRow>>>;
}

macro_rules! row_sets {
    ($($(#[$meta:meta])* $field:ident: $row:ty, from $depth:ident by $method:ident;)*) => {
        /// Rows of every table, each in the order it was written.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(default)]
        pub(crate) struct Rows {
            $($(#[$meta])* pub(crate) $field: Vec<Arc<$row>>,)*
        }

        impl Rows {
            /// Reads the tables that one depth adds to those before it.
            pub(crate) fn read(depth: Depth, source: &impl RowSource) -> rusqlite::Result<Self> {
                Ok(Self {
                    $($field: if depth == Depth::$depth { source.$method()? } else { Vec::new() },)*
                })
            }

            /// The faults in the tables up to a depth. Long texts count only in full.
            pub(crate) fn faults(&self, depth: Depth) -> DataFaults {
                let mut found = DataFaults::new();
                $(for row in self.$field.iter().filter(|_| Depth::$depth <= depth) {
                    row.faults(&mut |column, fault| {
                        if column.brief.is_none() || depth == Depth::Full {
                            found.insert(fault);
                        }
                    });
                })*
                found
            }

            /// Every row that either set has. A row that both have is taken from `newer`.
            pub(crate) fn merged(older: &Self, newer: &Self) -> Self {
                Self {
                    $($field: merge_rows(&older.$field, &newer.$field),)*
                }
            }

            fn deal(self, hands: &mut [Self], hand_of: impl Fn(Owner, Option<&str>) -> Option<usize>) {
                $(for row in self.$field {
                    let hand = hand_of(<$row>::OWNER, row.owner_id());
                    if let Some(hand) = hand.and_then(|hand| hands.get_mut(hand)) {
                        hand.$field.push(row);
                    }
                })*
            }
        }
    };
}

row_sets! {
    /// Everyone who has coordinated the Run.
    coordinators: CoordinatorRow, from Index by rows;
    /// In the order they were created.
    tasks: TaskRow, from Index by rows;
    /// In the order they were begun.
    attempts: AttemptRow, from Index by rows;
    gates: GateRow, from Index by rows;
    question_threads: ThreadRow, from Index by rows;
    workers: WorkerRow, from Outline by rows;
    terminals: TerminalRow, from Outline by rows;
    saved_outputs: OutputRow, from Outline by rows;
    remote_workers: FederationRow, from Outline by rows;
    presence: PresenceRow, from Outline by rows;
    /// In the order they were sent, with every heartbeat.
    messages: MessageRow, from Mail by messages;
    /// The batches that were fetched and not acknowledged.
    deliveries: DeliveryRow, from Mail by rows;
    relayed: RelayRow, from Mail by rows;
    #[serde(skip)]
    hosted_workers: HostedWorkerRow, from Mail by rows;
    #[serde(skip)]
    hosted_questions: HostedQuestionRow, from Mail by rows;
    #[serde(skip)]
    hosted_relayed: HostedRelayRow, from Mail by rows;
}

impl Rows {
    /// When Orca last started and found a worker's terminal gone.
    pub(crate) fn terminals_lost_at(&self) -> Option<crate::Timestamp> {
        let lost = self
            .workers
            .iter()
            .filter(|it| it.stage.as_deref() == Some("terminal_missing"));
        lost.filter_map(|worker| worker.updated_at).max()
    }
}

/// Deals rows into hands. A row follows the task or attempt that it names, and is dropped if that
/// was dealt to nobody.
pub(crate) struct Dealer {
    pub(crate) hands: Vec<Rows>,
    tasks: HashMap<TaskId, usize>,
    attempts: HashMap<AttemptId, usize>,
}

impl Dealer {
    pub(crate) fn new(hands: usize) -> Self {
        Self {
            hands: vec![Rows::default(); hands],
            tasks: HashMap::default(),
            attempts: HashMap::default(),
        }
    }

    /// A second task with the same id is dropped: everything else assumes there is one.
    pub(crate) fn deal_task(&mut self, task: Arc<TaskRow>, hand: usize) {
        if !self.tasks.contains_key(&task.id) {
            self.tasks.insert(task.id.clone(), hand);
            self.hands[hand].tasks.push(task);
        }
    }

    /// `by_run` places the rows that name a Run, or no run of this database at all.
    pub(crate) fn deal(&mut self, mut rows: Rows, by_run: impl Fn(Option<&str>) -> Option<usize>) {
        for task in std::mem::take(&mut rows.tasks) {
            if let Some(hand) = by_run(task.owner_id()) {
                self.deal_task(task, hand);
            }
        }
        rows.attempts
            .retain(|attempt| match self.tasks.get(&attempt.task_id) {
                Some(&hand) if !self.attempts.contains_key(&attempt.id) => {
                    self.attempts.insert(attempt.id.clone(), hand);
                    true
                }
                _ => false,
            });
        rows.deal(&mut self.hands, |owner, id| match owner {
            Owner::Run => by_run(id),
            Owner::Task => self.tasks.get(id?).copied(),
            Owner::Attempt => self.attempts.get(id?).copied(),
            Owner::Elsewhere => by_run(None),
        });
    }

    pub(crate) fn hand_of_task(&self, id: &str) -> Option<usize> {
        self.tasks.get(id).copied()
    }

    pub(crate) fn hand_of_attempt(&self, id: &str) -> Option<usize> {
        self.attempts.get(id).copied()
    }
}
