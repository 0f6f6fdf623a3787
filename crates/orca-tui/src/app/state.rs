//! The state of the view.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use orca_model::present::{Link, RowId, Tree};
use orca_model::{AttemptId, Command, Finding, Notice, Source, SourceInfo};
use ratatui_core::layout::Size;
use tui_input::Input;

use super::SnoozeChange;
use super::tree_state::TreeState;
use crate::clock::{Clock, Zone};
use crate::config::Config;
use crate::data::{Data, Request, Response};
use crate::document::{Document, Location, Viewport};
use crate::filter::FilterState;
use crate::selection::{Selection, Tab};
use crate::tabs::{self, Context, TabState};
use crate::theme::Capabilities;

pub(crate) struct App {
    pub(crate) data: Data,
    pub(crate) filter: FilterState,
    pub(crate) tree_state: TreeState,
    pub(crate) focus: Focus,
    pub(crate) prompt: Option<Prompt>,
    /// What the last key did, shown until the next.
    pub(crate) message: Option<String>,
    pub(crate) capabilities: Capabilities,
    pub(crate) size: Size,
    /// The columns that each tab was last drawn in.
    pub(crate) tab_columns: Vec<(Range<usize>, Tab)>,
    /// The tab that was last asked for. It comes back whenever the selected row has it.
    pub(super) preferred_tab: Tab,
    pub(super) tab_state: TabState,
    pub(super) viewports: HashMap<Option<(RowId, Tab)>, Viewport>,
    /// Where each link was followed from, the latest last.
    pub(super) back_stack: Vec<Location>,
    pub(super) dismissed: HashSet<String>,
    /// The caller's latest warning.
    warning: Option<String>,
    pub(crate) can_snooze: bool,
    has_ledger: bool,
    zone: Zone,
}

/// Where keys go, unless a prompt is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Focus {
    Tree,
    Detail,
    Help,
}

/// A line of text being typed.
pub(crate) struct Prompt {
    pub(crate) input: Input,
    pub(crate) kind: PromptKind,
}

pub(crate) enum PromptKind {
    /// A pattern, which applies as it is typed. It holds what cancelling goes back to.
    Filter {
        pattern: String,
        origin: Box<Location>,
    },
    Search,
    /// The next value that a command lacks or, once it has them all, confirmation.
    Command {
        command: Box<Command>,
        values: Vec<String>,
    },
    /// How long to snooze a finding.
    Snooze {
        id: String,
        summary: String,
    },
}

/// What a key needs done to the terminal or the process.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Copy(String),
    Snooze(SnoozeChange),
    Redraw,
    Suspend,
    Quit,
}

impl App {
    pub(crate) fn new(source: &Source, config: &Config, zone: Zone) -> Self {
        let filter = FilterState::new(config);
        let data = Data::new(source.snapshot(), filter.scope());
        let tree = Tree::new(&data.snapshot, &[], &filter.for_tasks());
        Self {
            data,
            filter,
            tree_state: TreeState::new(tree, config.all),
            focus: Focus::Tree,
            prompt: None,
            message: None,
            capabilities: Capabilities {
                colour: config.colour,
                ascii: config.ascii,
            },
            size: Size::ZERO,
            tab_columns: Vec::new(),
            preferred_tab: Tab::default(),
            tab_state: TabState::default(),
            viewports: HashMap::new(),
            back_stack: Vec::new(),
            dismissed: HashSet::new(),
            warning: None,
            can_snooze: source.can_snooze(),
            has_ledger: config.ledger.is_some(),
            zone,
        }
    }

    pub(crate) fn accept(&mut self, response: Response) {
        let changes_tree = matches!(response, Response::Snapshot(_) | Response::AllRuns(_));
        self.data.accept(response);
        if changes_tree {
            self.tree_state.replace(self.tree());
        }
    }

    /// A problem that happens again is shown again, even if it was dismissed.
    pub(crate) fn warn(&mut self, warning: String) {
        self.dismissed.remove(&warning);
        self.warning = Some(warning);
    }

    /// Opens a prompt that starts empty.
    pub(super) fn ask(&mut self, kind: PromptKind) {
        let input = Input::default();
        self.prompt = Some(Prompt { input, kind });
    }

    pub(crate) fn request(&self) -> Request {
        let (selection, tab) = (self.selection(), self.tab());
        let asking = self.prompt.as_ref().map(|prompt| &prompt.kind);
        let typing_search = matches!(asking, Some(PromptKind::Search));
        Request {
            run: selection.run().map(|run| run.summary.id.clone()),
            // A filter reaches into history, because `orca-viz tasks` does.
            all_runs: self.tree_state.needs_history()
                || self.filter.describe().is_some()
                || tab == Tab::Tasks,
            agent: self.agent_in_view(),
            usage: (tab == Tab::Usage).then(|| self.tab_state.usage()),
            results: selection.run().is_none() && tab == Tab::Overview,
            scope: self.filter.scope(),
            review: tab == Tab::Review,
            archive: tab == Tab::Archive,
            output: self.open_output().filter(|_| tab == Tab::Attempts),
            // Letting go while one is typed means that searching for the same text reads afresh.
            search: self.tab_state.search.clone().filter(|_| !typing_search),
        }
    }

    fn agent_in_view(&self) -> Option<Link> {
        match (self.selection(), self.tab()) {
            (_, Tab::Agent) => self.tab_state.agent.clone(),
            (selection, Tab::Overview | Tab::Steps) => selection.agent(),
            _ => None,
        }
    }

    /// The findings of the selected row, the most pressing first.
    pub(super) fn findings(&self) -> Vec<&Finding> {
        let snapshot = &self.data.snapshot;
        match (self.selection(), self.agent_in_view()) {
            (Selection::Task(run, task), _) => run.findings_of(&task.id).collect(),
            (Selection::Run(run), _) => run.findings.iter().collect(),
            (Selection::Everything, agent) => {
                let is_in_view = |finding: &&Finding| {
                    agent.is_none() || finding.full_session_id().map(Link::Session) == agent
                };
                snapshot.findings().into_iter().filter(is_in_view).collect()
            }
        }
    }

    fn open_output(&self) -> Option<AttemptId> {
        let attempts = &self.selection().task()?.attempts;
        let open = self.tab_state.output.clone();
        open.filter(|id| attempts.iter().any(|attempt| attempt.id == *id))
    }

    pub(crate) fn clock(&self) -> Clock {
        let (now, zone) = (self.data.snapshot.now(), self.zone);
        Clock { now, zone }
    }

    pub(crate) fn selection(&self) -> Selection<'_> {
        let row = self.tree_state.selected();
        match (&row.run, row.task()) {
            (Some(run), Some(task)) => Selection::Task(run, task),
            (Some(run), None) => Selection::Run(run),
            (None, _) => Selection::Everything,
        }
    }

    /// The tabs that the selected row has.
    pub(crate) fn tabs(&self) -> Vec<Tab> {
        let tabs = self.selection().tabs().iter().copied();
        let offered = tabs.filter(|tab| match tab {
            Tab::Review => self.has_ledger,
            Tab::Archive => self
                .selection()
                .run()
                .is_some_and(|run| run.summary.archived),
            Tab::Steps => self.selection().agent().is_some(),
            Tab::Agent => self.tab_state.agent.is_some(),
            _ => true,
        });
        offered.collect()
    }

    pub(crate) fn tab(&self) -> Tab {
        let preferred = Some(self.preferred_tab).filter(|tab| self.tabs().contains(tab));
        preferred.unwrap_or_default()
    }

    /// What the detail pane holds.
    pub(crate) fn document(&self, width: usize) -> Document<'_> {
        if self.focus == Focus::Help {
            return tabs::help::document(width);
        }
        if let Some((command, values)) = self.command_in_prompt() {
            return super::copying::preview(command, values, width);
        }
        let cx = Context {
            data: &self.data,
            filter: &self.filter,
            tab_state: &self.tab_state,
            clock: self.clock(),
            machine: None,
        };
        tabs::document(cx, self.selection(), self.tab(), width)
    }

    /// The command that is being asked about, and the values that it has so far.
    pub(super) fn command_in_prompt(&self) -> Option<(&Command, &[String])> {
        match &self.prompt.as_ref()?.kind {
            PromptKind::Command { command, values } => Some((command, values)),
            _ => None,
        }
    }

    /// Each tab of each row keeps its own place, and the help and a command share another.
    pub(crate) fn viewport(&self) -> Viewport {
        let viewport = self.viewports.get(&self.viewport_key());
        viewport.cloned().unwrap_or_default()
    }

    pub(super) fn viewport_key(&self) -> Option<(RowId, Tab)> {
        let shows_tab = self.focus != Focus::Help && self.command_in_prompt().is_none();
        shows_tab.then(|| (self.tree_state.selected().id.clone(), self.tab()))
    }

    /// The source whose state stands over everything. Several machines each have their own.
    pub(crate) fn only_source(&self) -> Option<&SourceInfo> {
        let (snapshot, scope) = (&self.data.snapshot, self.filter.scope());
        let mut machines = snapshot
            .machines()
            .filter(|source| scope.keeps_machine(source.machine.as_deref()));
        let first = machines.next().unwrap_or(snapshot.source());
        machines.next().is_none().then_some(first)
    }

    /// The notices that have not been dismissed, each with whether it is a warning. Those come first.
    pub(crate) fn notices(&self) -> Vec<(bool, &str)> {
        let snapshot = &self.data.snapshot;
        let run = self.selection().run();
        let of_run = match run.and_then(|run| self.data.detail.get(&run.summary.id)) {
            Some(Ok(detail)) => &detail.notices[..],
            _ => &[],
        };
        let is_new = |notice: &&Notice| notice.is_warning() && !snapshot.notices.contains(notice);
        let notices = snapshot.notices.iter().chain(of_run.iter().filter(is_new));
        let notices = notices.map(|notice| (notice.is_warning(), &*notice.text));
        let warning = self.warning.as_deref().map(|text| (true, text));
        let no_live_context = snapshot.live.reason.as_deref().map(|why| (false, why));
        let mut notices: Vec<_> = warning
            .into_iter()
            .chain(no_live_context)
            .chain(notices)
            .collect();
        notices.retain(|(_, text)| !self.dismissed.contains(*text));
        notices.sort_by_key(|(is_warning, _)| !is_warning);
        notices
    }

    pub(super) fn tree(&self) -> Tree {
        let filter = self.filter.for_tasks();
        Tree::new(&self.data.snapshot, self.data.runs(), &filter)
    }
}
