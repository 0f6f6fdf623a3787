//! A set of rows from every table.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fault::DataFaults;
use super::merge::merge_rows;
#[cfg(feature = "remote")]
use super::patch::ListPatch;
use super::table::{OrcaTable, Owned};
use super::tables::*;
use crate::data::{AttemptStatus, GateStatus, TaskStatus, ThreadStatus, Timestamp, WorkerState};

/// A table that [`Rows`] has.
pub(crate) trait RunTable: Owned {
    fn of(rows: &Rows) -> &Vec<Arc<Self>>;

    fn of_mut(rows: &mut Rows) -> &mut Vec<Arc<Self>>;

    /// Whether Orca is still expected to edit the row.
    fn is_open(&self) -> bool;
}

/// Something to do for [each table](Rows::each_table), so that none can be forgotten.
pub(crate) trait TableVisitor {
    fn visit<T: RunTable>(&mut self) -> rusqlite::Result<()>;
}

macro_rules! row_sets {
    ($($(#[$meta:meta])* $field:ident: $row:ty, open |$this:pat_param| $is_open:expr;)*) => {
        /// Rows of every table, each in the order it was written.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default)]
        pub(crate) struct Rows {
            $($(#[$meta])* pub(crate) $field: Vec<Arc<$row>>,)*
        }

        /// What turns one set of [`Rows`] into another.
        #[cfg(feature = "remote")]
        #[derive(Debug, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub(crate) struct RowsPatch {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<ListPatch<$row>>,)*
        }

        $(impl RunTable for $row {
            fn of(rows: &Rows) -> &Vec<Arc<Self>> {
                &rows.$field
            }

            fn of_mut(rows: &mut Rows) -> &mut Vec<Arc<Self>> {
                &mut rows.$field
            }

            fn is_open(&self) -> bool {
                let $this = self;
                $is_open
            }
        })*

        impl Rows {
            /// Visits the tables in an order in which each follows those that its rows name.
            pub(crate) fn each_table(visitor: &mut impl TableVisitor) -> rusqlite::Result<()> {
                $(visitor.visit::<$row>()?;)*
                Ok(())
            }

            /// Adds what is wrong or unknown in the rows: in their short cells, and in their long texts.
            pub(crate) fn add_faults(&self, mut found: [DataFaults; 2]) -> [DataFaults; 2] {
                $(for row in &self.$field {
                    row.faults(&mut |column, fault| {
                        found[usize::from(column.brief.is_some())].insert(fault);
                    });
                })*
                found
            }

            /// Whether both have the same rows in every table but these.
            pub(crate) fn equals_except(&self, other: &Self, tables: &[&str]) -> bool {
                $((tables.contains(&<$row>::NAME) || self.$field == other.$field))&&*
            }

            /// Every row that either set has. A row that both have is taken from `newer`.
            pub(crate) fn merged(older: &Self, newer: &Self) -> Self {
                Self {
                    $($field: merge_rows(&older.$field, &newer.$field),)*
                }
            }

            #[cfg(feature = "remote")]
            pub(crate) fn patch_from(&self, earlier: &Self) -> RowsPatch {
                RowsPatch {
                    $($field: ListPatch::between(&earlier.$field, &self.$field),)*
                }
            }

            /// Gives `None` if the patch was not made from these rows.
            #[cfg(feature = "remote")]
            pub(crate) fn patched(mut self, patch: RowsPatch) -> Option<Self> {
                $(if let Some(patch) = patch.$field {
                    patch.apply(&mut self.$field)?;
                })*
                Some(self)
            }
        }
    };
}

row_sets! {
    /// Everyone who has coordinated the Run.
    coordinators: CoordinatorRow, open |_| false;
    /// In the order they were created.
    tasks: TaskRow, open |task| task.status != TaskStatus::Completed;
    /// In the order they were begun.
    attempts: AttemptRow, open |attempt| attempt.status != AttemptStatus::Completed;
    gates: GateRow, open |gate| gate.status == GateStatus::Pending;
    question_threads: ThreadRow, open |thread| thread.status != ThreadStatus::Answered;
    workers: WorkerRow, open |worker| worker.state != WorkerState::Succeeded;
    terminals: TerminalRow, open |terminal| terminal.release_state != "released";
    saved_outputs: OutputRow, open |_| false;
    remote_workers: FederationRow, open |_| true;
    presence: PresenceRow, open |_| true;
    /// In the order they were sent, with every heartbeat.
    messages: MessageRow, open |message| message.read == Some(false);
    /// The batches that were fetched and not acknowledged.
    deliveries: DeliveryRow, open |_| true;
    relayed: RelayRow, open |item| item.acked_at.is_none();
    #[serde(skip)]
    hosted_workers: HostedWorkerRow, open |worker| worker.state != WorkerState::Succeeded;
    #[serde(skip)]
    hosted_questions: HostedQuestionRow, open |_| true;
    #[serde(skip)]
    hosted_relayed: HostedRelayRow, open |item| item.acked_at.is_none();
}

impl Rows {
    /// When Orca last started and found a worker's terminal gone.
    pub(crate) fn terminals_lost_at(&self) -> Option<Timestamp> {
        let workers = self.workers.iter();
        let lost = workers.filter(|worker| worker.stage.as_deref() == Some("terminal_missing"));
        lost.filter_map(|worker| worker.updated_at).max()
    }

    /// Each time at which a task, an attempt or a gate moved on.
    pub(crate) fn moves(&self) -> impl Iterator<Item = Option<Timestamp>> + Clone {
        let (tasks, attempts) = (self.tasks.iter(), self.attempts.iter());
        tasks
            .flat_map(|task| [task.created_at, task.completed_at])
            .chain(
                attempts.flat_map(|row| [row.began_at(), row.completed_at, row.last_heartbeat_at]),
            )
            .chain(self.gates.iter().map(|gate| gate.resolved_at))
    }

    /// Adds a row at its place in its table's order.
    pub(crate) fn insert<T: RunTable>(&mut self, row: Arc<T>) {
        let rows = T::of_mut(self);
        rows.insert(rows.partition_point(|held| held.rowid() < row.rowid()), row);
    }
}
