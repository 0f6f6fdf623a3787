//! Counting every response once, for the attempt, coordinator or session that it served.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use chrono::TimeZone;

use super::account::Counted;
use super::attribution::Attribution;
use super::format::key_of;
use super::homes::Homes;
use super::hook_file::HookFile;
use super::index::{Budget, Index, Places, Selection};
use super::lines::MAX_LINE_BYTES;
use super::models::{Context, ModelTable};
use super::panes::PaneMatches;
use super::scan::{Response, Scan};
use crate::data::AgentKey;
use crate::data::Worktree;
use crate::discovery::Environment;
use crate::evidence::participant::Participant;
use crate::text::count;
use crate::time::Timestamp;

/// Reads whole transcripts. It keeps their figures, so a later call reads only what was added.
pub(crate) struct UsageReader {
    homes: Homes,
    hooks: HookFile,
    index: Index,
    pub(crate) models: ModelTable,
}

/// Which agents in no Run are counted as well as the participants.
///
/// Work for an attempt or a Run that is not among the participants counts as its session's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// None.
    Participants,
    /// Those that the hook file lists.
    OpenSessions,
    /// Every session in every home, whether or not Orca started it.
    Everything,
}

/// How far a call has come. It is reported after each file, and starts again from zero if those
/// files lead to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Progress {
    pub(crate) read_bytes: u64,
    pub(crate) total_bytes: u64,
}

/// The result of counting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Totals {
    /// A key for whom no response was found is absent.
    pub(crate) accounts: BTreeMap<AgentKey, Counted>,
    /// A sentence for each file that could not be read in full.
    pub(crate) problems: Vec<String>,
}

impl UsageReader {
    /// Opens nothing yet. `orca_data` is the directory of Orca's database.
    pub(crate) fn new(environment: &Environment, orca_data: &Path) -> Self {
        Self {
            homes: Homes::new(environment, orca_data),
            hooks: HookFile::new(orca_data),
            index: Index::default(),
            models: ModelTable::default(),
        }
    }

    /// Counts responses from `since` on, by their days in `zone`. `report` is called from several
    /// threads, one at a time.
    pub(crate) fn read(
        &mut self,
        participants: &[Participant],
        scope: Scope,
        since: Option<Timestamp>,
        zone: &impl TimeZone,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Totals {
        let since = since.unwrap_or(Timestamp::MIN_UTC);
        self.hooks.refresh();
        let matches = PaneMatches::new(&self.hooks, participants, &mut self.homes);
        let open = (matches.panes.iter())
            .filter(|pane| scope != Scope::Participants || !pane.participants.is_empty())
            .filter_map(|pane| pane.transcript.as_ref());
        let recorded = matches.recorded.iter().map(|(_, transcript)| transcript);
        let named: Vec<_> = open.clone().chain(recorded).cloned().collect();
        let open: HashSet<_> = open.map(|transcript| transcript.session_id()).collect();

        let mut places = Places::default();
        match scope {
            Scope::Everything => places.add(None, since, None),
            _ => places = Places::of(participants.iter().filter(|it| it.other_host().is_none())),
        }
        let selection = Selection {
            places,
            named: &named,
            excluded: &HashSet::new(),
        };
        let (scans, _) = self
            .index
            .read(&self.homes, &selection, Budget::All(report));
        let attribution = Attribution::new(&scans, participants, &matches.transcript_owners());

        let mut accounts = count_responses(&scans, &attribution, &self.models, since, zone);
        accounts.retain(|key, _| match (key, scope) {
            (AgentKey::Unmanaged(_), Scope::Participants) => false,
            (AgentKey::Unmanaged(id), Scope::OpenSessions) => open.contains(id.as_str()),
            _ => true,
        });
        let problems = scans.iter().copied().filter_map(problem).collect();
        Totals { accounts, problems }
    }
}

/// An account that is being added up.
#[derive(Default)]
struct OpenAccount<'a> {
    account: Counted,
    /// The latest response in the key's own context.
    last: Option<(&'a Scan, &'a Response)>,
    first_at: Option<Timestamp>,
    compacted_at: Option<Timestamp>,
}

fn count_responses(
    scans: &[&Scan],
    attribution: &Attribution<'_>,
    models: &ModelTable,
    since: Timestamp,
    zone: &impl TimeZone,
) -> BTreeMap<AgentKey, Counted> {
    let mut accounts = BTreeMap::<AgentKey, OpenAccount<'_>>::new();
    let key_at = |index: usize, time| match attribution.participant_at(index, time) {
        Some(participant) => participant.key.clone(),
        None => AgentKey::Unmanaged(
            scans[attribution.principal(index)]
                .transcript
                .session_id()
                .to_owned(),
        ),
    };
    for (index, response) in distinct_responses(scans, attribution) {
        if response.at < since {
            continue;
        }
        let scan = scans[index];
        let open = accounts.entry(key_at(index, response.at)).or_default();
        let day = response.at.with_timezone(zone).date_naive();
        open.account.add(
            day,
            scan.figures.model_of(response),
            response.tokens,
            models,
        );
        if open.account.agent.is_empty() {
            open.account.agent = scan.transcript.format.agent();
            let cwd = scans[attribution.principal(index)]
                .figures
                .origin
                .cwd
                .as_ref();
            open.account.worktree =
                cwd.map(|cwd| Worktree::from_id(&format!("::{}", cwd.display())));
        }
        open.first_at = Some(open.first_at.map_or(response.at, |at| at.min(response.at)));
        let is_own = response.is_main && !scan.figures.origin.is_subagent;
        if is_own && open.last.is_none_or(|(_, last)| last.at <= response.at) {
            open.last = Some((scan, response));
        }
    }

    let mut oldest_first: Vec<_> = (0..scans.len()).collect();
    oldest_first.retain(|&index| !scans[index].figures.origin.is_subagent);
    oldest_first.sort_by_key(|&index| attribution.generation(index));
    let mut seen = HashSet::new();
    for index in oldest_first {
        for &at in scans[index]
            .figures
            .compactions
            .iter()
            .filter(|&&at| at >= since)
        {
            if seen.insert((attribution.family(index), at))
                && let Some(open) = accounts.get_mut(&key_at(index, at))
            {
                open.account.compactions += 1;
                open.compacted_at = open.compacted_at.max(Some(at));
            }
        }
    }
    (accounts.into_iter().map(|(key, open)| (key, open.close()))).collect()
}

impl OpenAccount<'_> {
    fn close(mut self) -> Counted {
        if let Some((scan, last)) = self.last {
            let model = scan.figures.model_of(last).map(str::to_owned);
            let tokens = (self.compacted_at < Some(last.at)).then(|| last.tokens.context());
            self.account.context = Context::new(model, tokens, scan.figures.window);
            // A response's words and its count are on different lines, so its whole turn is taken.
            let (prompts, first_at) = (&scan.figures.prompts, self.first_at.unwrap_or(last.at));
            let begin = prompts.iter().rfind(|at| **at <= first_at);
            let end = prompts.iter().find(|at| **at > last.at);
            self.account.transcript = Some((
                scan.transcript.clone(),
                begin.copied().unwrap_or(Timestamp::MIN_UTC),
                end.copied().unwrap_or(Timestamp::MAX_UTC),
            ));
        }
        self.account
    }
}

/// One copy of each response, in the order of the files: the fullest, and of those the original.
fn distinct_responses<'a>(
    scans: &[&'a Scan],
    attribution: &Attribution<'_>,
) -> impl Iterator<Item = (usize, &'a Response)> {
    let response = |scan: u32, place: u32| &scans[scan as usize].figures.responses[place as usize];
    let mut copies = Vec::with_capacity(scans.iter().map(|it| it.figures.responses.len()).sum());
    for (index, scan) in (0_u32..).zip(scans) {
        let family = attribution.family(index as usize);
        copies.extend((0_u32..).zip(&scan.figures.responses).map(|(place, it)| {
            let key = if it.is_key_local {
                key_of((family, it.key))
            } else {
                it.key
            };
            (key, index, place)
        }));
    }
    let rank = |&(_, scan, place): &(u64, u32, u32)| {
        let tokens = response(scan, place).tokens.total();
        (
            Reverse(tokens),
            attribution.generation(scan as usize),
            scan,
            place,
        )
    };
    copies.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| rank(a).cmp(&rank(b))));
    copies.dedup_by_key(|(key, ..)| *key);
    copies.sort_unstable_by_key(|&(_, scan, place)| (scan, place));
    (copies.into_iter()).map(move |(_, scan, place)| (scan as usize, response(scan, place)))
}

fn problem(scan: &Scan) -> Option<String> {
    let skipped = (scan.figures.long_lines > 0).then(|| {
        let (path, lines) = (
            scan.transcript.path.display(),
            count(scan.figures.long_lines, "line"),
        );
        format!(
            "{path}: skipped {lines} of over {} MiB",
            MAX_LINE_BYTES >> 20
        )
    });
    scan.problem.clone().or(skipped)
}
