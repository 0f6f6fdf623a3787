//! Run ids that fit a column. From before Orca had Runs, they are 45 characters long.

use orca_model::{RunId, Snapshot};

use crate::output::Output;

/// Orca's own ids are no longer than this, and so are always shown whole.
const SHORT_LENGTH: usize = 17;

/// Shortens ids in a terminal, to a start that every command accepts. A pipe gets them whole.
pub(crate) struct ShortIds<'a> {
    /// Every id in order, so that only its neighbours can share its start. Empty in a pipe.
    sorted: Vec<&'a str>,
}

impl<'a> ShortIds<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, out: &Output) -> Self {
        let runs = snapshot.runs.iter().filter(|_| out.is_terminal());
        let mut sorted: Vec<_> = runs.map(|run| run.id.as_str()).collect();
        sorted.sort_unstable();
        Self { sorted }
    }

    pub(crate) fn of<'id>(&self, id: &'id RunId) -> &'id str {
        let Ok(place) = self.sorted.binary_search(&id.as_str()) else {
            return id;
        };
        let machine = id.len() - id.local().len();
        let start = &id[..id.ceil_char_boundary(machine + SHORT_LENGTH)];
        let neighbours = [place.checked_sub(1), Some(place + 1)]
            .into_iter()
            .flatten();
        let mut neighbours = neighbours.filter_map(|place| self.sorted.get(place));
        if neighbours.any(|other| other.starts_with(start)) {
            id
        } else {
            start
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_shortened_only_to_a_start_that_is_its_own() {
        let sorted = vec![
            "run_0123456789ab",
            "run_term_1f2e3d4c-5b6a",
            "run_term_99999999-0001",
            "run_term_99999999-0002",
        ];
        let ids = ShortIds {
            sorted: sorted.clone(),
        };
        let short: Vec<_> = sorted
            .iter()
            .map(|&id| ids.of(&id.into()).to_owned())
            .collect();
        assert_eq!(
            short,
            [sorted[0], "run_term_1f2e3d4c", sorted[2], sorted[3]]
        );
    }
}
