//! Finding a run or a task from the part of its id that a person typed.

use crate::Error;

/// Picks the one item, given as `(id, label, item)`, that `typed` names. An exact id always wins,
/// and the `run_` or `task_` in front may be left out.
pub(crate) fn by_prefix<'a, T>(
    noun: &'static str,
    typed: &str,
    items: impl Iterator<Item = (&'a str, &'a str, T)>,
) -> Result<T, Error> {
    let with_noun = format!("{noun}_{typed}");
    let (mut matching, others): (Vec<_>, Vec<_>) = items.partition(|(id, _, _)| {
        !typed.is_empty() && (id.starts_with(typed) || id.starts_with(&with_noun))
    });
    let exact = matching.iter().position(|(id, _, _)| *id == typed);
    if let Some(position) = exact.or((matching.len() == 1).then_some(0)) {
        return Ok(matching.swap_remove(position).2);
    }
    let listed = |items: &[(&str, &str, T)]| {
        items
            .iter()
            .map(|&(id, label, _)| (id.to_owned(), label.to_owned()))
            .collect()
    };
    let typed = typed.to_owned();
    Err(if matching.is_empty() {
        Error::UnknownId {
            noun,
            typed,
            candidates: listed(&others),
        }
    } else {
        Error::AmbiguousId {
            noun,
            typed,
            candidates: listed(&matching),
        }
    })
}
