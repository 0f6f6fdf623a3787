//! Keeping a conversation when nothing has arrived but heartbeats, which most commits are.

use std::sync::Arc;

use super::{RunFacts, turns};
use crate::data::{MessageType, Run, RunDetail};
use crate::orca::records::{AttemptRow, MessageRow, OrcaTable, RunRecords};

/// The detail that was made from `earlier`, to which the records have only gained heartbeats, with
/// those counted in. `None` if a question has changed, or if a heartbeat needs a turn of its own.
pub(crate) fn detail_with_new_heartbeats(
    facts: &RunFacts<'_>,
    run: &Arc<Run>,
    earlier: &RunRecords,
    detail: &RunDetail,
) -> Option<RunDetail> {
    let questions = facts.questions.iter().map(|asked| &asked.question);
    if !questions.eq(&detail.questions) {
        return None;
    }
    let new = &facts.messages[earlier.rows.messages.len()..];
    let senders = new.iter().map(|message| message.attempt);
    let senders: foldhash::HashSet<usize> = senders.collect::<Option<_>>()?;

    let mut turns = detail.turns.to_vec();
    for attempt in senders {
        let sent = facts.attempts[attempt].messages.iter();
        let sent = sent.map(|&position| &facts.messages[position]);
        let beats: Vec<_> = sent
            .filter(|message| message.row.kind == MessageType::Heartbeat)
            .collect();
        let counted = turns::heartbeats(facts, &beats)?;
        let turn = turns.iter_mut().rfind(|turn| turn.id == counted.id)?;
        *turn = Arc::new(counted);
    }
    Some(RunDetail {
        run: Arc::clone(run),
        turns: turns.into(),
        message_count: detail.message_count
            + new.iter().map(|message| message.row.count()).sum::<usize>(),
        ..detail.clone()
    })
}

/// Also true of records that have gained nothing.
pub(crate) fn has_only_gained_heartbeats(earlier: &RunRecords, later: &RunRecords) -> bool {
    let mut new = later.rows.messages.iter().skip(earlier.rows.messages.len());
    new.all(|row| row.kind == MessageType::Heartbeat && row.flaws == 0 && row.thread_id.is_none())
        && has_only_gained_mail(earlier, later)
}

/// Orca also notes the time of a heartbeat in its attempt's row.
pub(crate) fn has_only_gained_mail(earlier: &RunRecords, later: &RunRecords) -> bool {
    let (before, after) = (&earlier.rows, &later.rows);
    let is_same_attempt = |(before, after): (&Arc<AttemptRow>, &Arc<AttemptRow>)| {
        before == after
            || **after
                == AttemptRow {
                    last_heartbeat_at: after.last_heartbeat_at,
                    version: after.version,
                    ..AttemptRow::clone(before)
                }
    };
    earlier.head == later.head
        && earlier.is_loaded == later.is_loaded
        && before.equals_except(after, &[AttemptRow::NAME, MessageRow::NAME])
        && before.attempts.len() == after.attempts.len()
        && before
            .attempts
            .iter()
            .zip(&after.attempts)
            .all(is_same_attempt)
        && after.messages.starts_with(&before.messages)
}
