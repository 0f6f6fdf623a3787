//! Runs for the rows that no Run describes: one for each terminal that created tasks, and one for
//! the mail that fits no other. Before Orca had Runs, that is every row.

use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use rusqlite::{ToSql, params_from_iter};

use super::held_runs::HeldRuns;
use super::load::{RunSelection, drop_repeated_ids};
use super::mail_sorter::{Envelope, MailSorter, Threads};
use crate::data::time::{self, Timestamp};
use crate::data::{RunId, RunKind};
use crate::orca::read::{Extent, IN_LIST, Reader, list};
use crate::orca::records::*;

/// The run of the mail that fits no other, and of the workers that are hosted for other Orcas.
pub(super) const UNPLACED: &str = "run_unplaced";

/// Where Orca puts whatever is written without a Run.
const PLACEHOLDER: &str = "run_legacy_local";

#[derive(Debug, Default)]
pub(super) struct RowsWithoutRun {
    /// Whether the tables have no `run_id` at all.
    pub(super) are_all_rows: bool,
    /// The Runs that only hold such rows, with their own rows.
    pub(super) containers: HashMap<RunId, Option<Arc<RunRow>>>,
    mail: HashMap<RunId, AssignedMail>,
    threads: Threads,
}

/// The messages that were assigned to one run. No index leads to them, so this is done once.
#[derive(Debug, Default)]
struct AssignedMail {
    rowids: Vec<i64>,
    last_at: Option<Timestamp>,
    has_unread: bool,
}

/// The run of a task that no Run describes.
pub(super) fn run_id_of(task: &TaskRow) -> RunId {
    match &task.created_by_terminal_handle {
        Some(creator) => format!("run_{creator}").into(),
        None => "run_unattributed".into(),
    }
}

impl RowsWithoutRun {
    /// Takes the containers out of a listing of Orca's Runs.
    pub(super) fn among(
        reader: &Reader<'_>,
        listed: &mut HashMap<RunId, RunRecords>,
    ) -> rusqlite::Result<Self> {
        let is_legacy = |run: &&RunRecords| run.head.own_row().is_some_and(|row| row.legacy);
        let adopted = reader.all::<AdoptionRow>()?;
        let ids: Vec<_> = listed
            .values()
            .filter(is_legacy)
            .map(|run| run.head.id.clone())
            .chain(
                adopted
                    .iter()
                    .map(|adoption| adoption.adopted_run_id.clone()),
            )
            .chain([PLACEHOLDER.into()])
            .collect();
        let mut containers = HashMap::default();
        for id in ids {
            let row = listed.remove(&id).and_then(|run| run.head.orca_run);
            containers.entry(id).or_insert(row);
        }
        Ok(Self {
            containers,
            ..Self::default()
        })
    }

    pub(super) fn includes(&self, run_id: &str) -> bool {
        self.are_all_rows || run_id.is_empty() || self.containers.contains_key(run_id)
    }

    /// Adds a summary of each inferred run. With odd ids, no index finds all the without_run rows.
    pub(super) fn list(
        &mut self,
        reader: &Reader<'_>,
        runs: &mut HeldRuns,
        has_odd_ids: bool,
    ) -> rusqlite::Result<()> {
        let (condition, ids) = if self.are_all_rows {
            ("1".to_owned(), None)
        } else if has_odd_ids {
            let recorded = list(runs.iter().map(|run| &run.head.id));
            (format!("(run_id {IN_LIST}) IS NOT TRUE"), Some(recorded))
        } else {
            (format!("run_id {IN_LIST}"), Some(self.run_ids()))
        };
        let of_tasks = if self.are_all_rows {
            "1".to_owned()
        } else {
            format!("task_id IN (SELECT id FROM tasks WHERE {condition})")
        };
        let parameters = ids.as_ref().map(|ids| ids as &dyn ToSql);
        let mut rows = Rows {
            tasks: reader.select(Extent::Brief, &condition, parameters.as_slice())?,
            attempts: reader.select(Extent::Brief, &of_tasks, parameters.as_slice())?,
            gates: reader.select(Extent::Brief, &of_tasks, parameters.as_slice())?,
            ..Rows::default()
        };
        drop_repeated_ids(&mut rows);
        runs.put(unplaced(reader)?, true);
        for task in rows.tasks {
            self.add_task(runs, task);
        }
        for attempt in rows.attempts {
            runs.add_attempt(attempt);
        }
        for gate in rows.gates {
            let id = runs.run_of_task(&gate.task_id).cloned();
            if let Some(run) = id.and_then(|id| runs.get_mut(&id)) {
                run.rows.insert(gate);
            }
        }
        if reader.schema.can_read::<MessageRow>() {
            self.sort_all_mail(reader, runs, &condition, ids)?;
        }
        let ids: Vec<_> = runs.iter().map(|run| run.head.id.clone()).collect();
        ids.iter().for_each(|id| self.summarise(runs, id));
        Ok(())
    }

    /// Decoding whole messages would take several times as long.
    fn sort_all_mail(
        &mut self,
        reader: &Reader<'_>,
        runs: &HeldRuns,
        condition: &str,
        ids: Option<String>,
    ) -> rusqlite::Result<()> {
        let mut statement = reader.connection.prepare(&format!(
            "SELECT rowid, id, from_handle, to_handle, thread_id, payload, created_at,
                type IS 'heartbeat',
                read IS 0 AND coalesce(delivery_contract = 'current_delivery', 1)
            FROM {} WHERE {condition} ORDER BY rowid",
            reader.view::<MessageRow>()
        ))?;
        let mut rows = statement.query(params_from_iter(ids))?;
        let mut sorter = MailSorter::new(runs, &mut self.threads);
        while let Some(row) = rows.next()? {
            let text = |index: usize| row.get_ref(index).ok()?.as_str().ok();
            let (task, attempt) = Payload::ids_in(text(5).unwrap_or_default());
            let envelope = Envelope {
                rowid: row.get(0)?,
                id: text(1).unwrap_or_default(),
                from: text(2).unwrap_or_default(),
                to: text(3).unwrap_or_default(),
                thread: text(4).filter(|id| !id.is_empty()),
                task,
                attempt,
                sent_at: text(6).and_then(time::parse),
                is_heartbeat: row.get(7)?,
                is_unread: row.get(8)?,
            };
            assign(&mut self.mail, &mut sorter, &envelope);
        }
        Ok(())
    }

    /// Gives the run of each message.
    pub(super) fn sort_mail(
        &mut self,
        runs: &HeldRuns,
        messages: &[Arc<MessageRow>],
    ) -> Vec<RunId> {
        let mut sorter = MailSorter::new(runs, &mut self.threads);
        messages
            .iter()
            .map(|message| assign(&mut self.mail, &mut sorter, &Envelope::from(&**message)).clone())
            .collect()
    }

    /// Forgets that a run has a message which has changed or gone.
    pub(super) fn unassign(&mut self, run: &RunId, rowid: i64) {
        if let Some(mail) = self.mail.get_mut(run)
            && let Ok(position) = mail.rowids.binary_search(&rowid)
        {
            mail.rowids.remove(position);
        }
    }

    /// The run of every without_run message, by rowid.
    pub(super) fn runs_of_messages(&self) -> HashMap<i64, RunId> {
        self.mail
            .iter()
            .flat_map(|(id, mail)| mail.rowids.iter().map(move |rowid| (*rowid, id.clone())))
            .collect()
    }

    /// Gives the run that took it, which is made if it is the first task of its creator.
    pub(super) fn add_task(&self, runs: &mut HeldRuns, task: Arc<TaskRow>) -> RunId {
        let id = run_id_of(&task);
        if runs.get(&id).is_none() {
            let kind = match task.created_by_terminal_handle {
                Some(_) => RunKind::Creator,
                None => RunKind::Unattributed,
            };
            runs.put(empty_run(id.clone(), kind), true);
        }
        runs.add_task(&id, task);
        id
    }

    /// Works out an inferred run's figures again from its rows and mail.
    pub(super) fn summarise(&mut self, runs: &mut HeldRuns, id: &RunId) {
        let Some(run) = runs
            .inferred(id)
            .is_some()
            .then(|| runs.get_mut(id))
            .flatten()
        else {
            return;
        };
        let mail = self.mail.entry(id.clone()).or_default();
        if run.is_loaded {
            mail.has_unread = run.rows.messages.iter().any(|message| message.is_unread());
            mail.last_at = run
                .rows
                .messages
                .last()
                .and_then(|message| message.created_at);
        }
        let container = run.rows.tasks.last().map(|task| &task.run_id);
        run.head.orca_run = container.and_then(|id| self.containers.get(id)?.clone());
        run.times = RunTimes::listed(&run.head, mail.last_at);
        let (rows, is_loaded) = (std::mem::take(&mut run.rows), run.is_loaded);
        *run = run.loaded_with(rows);
        run.is_loaded = is_loaded;
        run.times.listed = run.times.last;
        run.times.last_message = mail.rowids.last().copied();
        run.times.has_unread_mail = mail.has_unread;
    }

    pub(super) fn selection(&self, run: &RunRecords) -> RunSelection<'_> {
        RunSelection::Inferred {
            tasks: run.rows.tasks.iter().map(|task| task.rowid).collect(),
            messages: self.mail.get(&run.head.id).map_or(&[], |mail| &mail.rowids),
            run_ids: self.run_ids(),
            is_unplaced: run.head.kind == RunKind::Unplaced,
        }
    }

    fn run_ids(&self) -> String {
        list(self.containers.keys())
    }
}

/// Of the rows that an inferred run shares its container with, keeps those that concern it.
pub(super) fn keep_own_rows(head: &RunHead, rows: &mut Rows) {
    let messages: HashSet<_> = rows.messages.iter().map(|message| &message.id).collect();
    let attempts: HashSet<_> = rows.attempts.iter().map(|attempt| &attempt.id).collect();
    rows.question_threads.retain(|thread| {
        messages.contains(&thread.message_id)
            || thread
                .dispatch_id
                .as_ref()
                .is_some_and(|id| attempts.contains(id))
    });
    rows.deliveries
        .retain(|delivery| delivery.message_ids.iter().any(|id| messages.contains(id)));
    let container = head.orca_run.as_ref().map(|run| &run.id);
    rows.coordinators
        .retain(|coordinator| Some(&coordinator.run_id) == container);
}

/// An inferred run without its texts and mail.
pub(super) fn unloaded(reader: &Reader<'_>, run: &RunRecords) -> rusqlite::Result<RunRecords> {
    let tasks: Vec<_> = run.rows.tasks.iter().map(|task| task.rowid).collect();
    let rows = Rows {
        tasks: reader.by_rowid(Extent::Brief, &tasks)?,
        attempts: run.rows.attempts.clone(),
        gates: run.rows.gates.clone(),
        hosted_workers: run.rows.hosted_workers.clone(),
        hosted_relayed: run.rows.hosted_relayed.clone(),
        ..Rows::default()
    };
    Ok(RunRecords {
        is_loaded: false,
        ..run.loaded_with(rows)
    })
}

fn assign<'a>(
    mail: &mut HashMap<RunId, AssignedMail>,
    sorter: &mut MailSorter<'a>,
    message: &Envelope<'_>,
) -> &'a RunId {
    static UNPLACED_ID: LazyLock<RunId> = LazyLock::new(|| UNPLACED.into());
    let id = sorter.place(message).unwrap_or(&UNPLACED_ID);
    let mail = match mail.get_mut(id) {
        Some(mail) => mail,
        None => mail.entry(id.clone()).or_default(),
    };
    if mail.rowids.last().is_none_or(|last| *last < message.rowid) {
        mail.last_at = message.sent_at;
        mail.rowids.push(message.rowid);
    } else if let Err(position) = mail.rowids.binary_search(&message.rowid) {
        mail.rowids.insert(position, message.rowid);
    }
    mail.has_unread |= message.is_unread;
    id
}

fn unplaced(reader: &Reader<'_>) -> rusqlite::Result<RunRecords> {
    let mut run = empty_run(UNPLACED.into(), RunKind::Unplaced);
    run.rows.hosted_workers = reader.all()?;
    run.rows.hosted_relayed = reader.all()?;
    Ok(run)
}

fn empty_run(id: RunId, kind: RunKind) -> RunRecords {
    let orca_run = None;
    RunRecords {
        head: RunHead { id, kind, orca_run },
        ..RunRecords::default()
    }
}
