//! Keeping a conversation when all that has arrived is heartbeats, which most commits are.

use std::sync::Arc;

use super::{RunFacts, turns};
use crate::data::{MessageType, Run, RunDetail};
use crate::orca::records::{AttemptRow, MessageRow, RunRecords, Table};

/// The detail that was made from `earlier`, with the new heartbeats counted in. `None` if anything
/// else has changed, or if an attempt has sent its first and so needs a turn of its own.
pub(crate) fn detail_with_new_heartbeats(
    facts: &RunFacts<'_>,
    run: &Arc<Run>,
    earlier: &RunRecords,
    detail: &RunDetail,
) -> Option<RunDetail> {
    let questions = facts.questions.iter().map(|asked| &asked.question);
    if !has_only_gained_mail(earlier, facts.records) || !questions.eq(&detail.questions) {
        return None;
    }
    let new = &facts.messages[earlier.rows.messages.len()..];
    let senders = new.iter().map(|message| {
        let row = message.row;
        message
            .attempt
            .filter(|_| row.kind == MessageType::Heartbeat && row.flaws == 0)
    });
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
        && before.equals_except(after, &[AttemptRow::NAME, MessageRow::NAME])
        && before.attempts.len() == after.attempts.len()
        && before
            .attempts
            .iter()
            .zip(&after.attempts)
            .all(is_same_attempt)
        && after.messages.starts_with(&before.messages)
}
