//! What the person has chosen to see. Drawing is in `view`.

mod actions;
mod copying;
mod input;
mod layout;
mod narrowing;
mod outline;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use orca_model::{AttemptId, Command, Liveness, RowId, Snapshot, Tree};
use ratatui::layout::Size;
use tui_input::Input;

pub(crate) use self::layout::Layout;
pub(crate) use self::narrowing::Narrowing;
pub(crate) use self::outline::Outline;
use crate::Config;
use crate::clock::{Clock, Zone};
use crate::data::{Data, Reading, Wanted};
use crate::document::{Document, Place, Viewport};
use crate::tabs::{self, Choices, Context, Subject, Tab};
use crate::theme::Capabilities;

pub(crate) struct App {
    pub(crate) data: Data,
    pub(crate) narrowing: Narrowing,
    pub(crate) outline: Outline,
    pub(crate) focus: Focus,
    pub(crate) prompt: Option<Prompt>,
    /// What the last key did, shown until the next.
    pub(crate) flash: Option<String>,
    pub(crate) capabilities: Capabilities,
    pub(crate) size: Size,
    /// The columns that each tab was last drawn in.
    pub(crate) tab_columns: Vec<(Range<usize>, Tab)>,
    /// The tab that was last asked for. It comes back whenever the selected row has it.
    preferred_tab: Tab,
    choices: Choices,
    viewports: HashMap<Option<(RowId, Tab)>, Viewport>,
    /// Where each link was followed from, the latest last.
    trail: Vec<Place>,
    dismissed: HashSet<String>,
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
    pub(crate) purpose: Purpose,
}

pub(crate) enum Purpose {
    /// A pattern, which applies as it is typed. It holds what cancelling goes back to.
    Filter {
        pattern: String,
        row: RowId,
    },
    Search,
    /// The next value that a command lacks or, once it has them all, leave to copy it.
    Command {
        command: Box<Command>,
        values: Vec<String>,
    },
}

/// What a key needs done to the terminal or the process.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Copy(String),
    Redraw,
    Suspend,
    Quit,
}

impl App {
    pub(crate) fn new(snapshot: Arc<Snapshot>, config: &Config, zone: Zone) -> Self {
        let narrowing = Narrowing::new(config);
        let tree = Tree::new(&snapshot, &[], &narrowing.of_tasks());
        Self {
            data: Data::new(snapshot),
            narrowing,
            outline: Outline::new(tree, config.all),
            focus: Focus::Tree,
            prompt: None,
            flash: None,
            capabilities: Capabilities {
                colour: config.colour,
                ascii: config.ascii,
            },
            size: Size::ZERO,
            tab_columns: Vec::new(),
            preferred_tab: Tab::default(),
            choices: Choices::default(),
            viewports: HashMap::new(),
            trail: Vec::new(),
            dismissed: HashSet::new(),
            has_ledger: config.ledger.is_some(),
            zone,
        }
    }

    pub(crate) fn accept(&mut self, reading: Reading) {
        let changes_tree = matches!(reading, Reading::Snapshot(_) | Reading::History(_));
        self.data.accept(reading);
        if changes_tree {
            self.outline.replace(self.tree());
        }
    }

    pub(crate) fn wanted(&self) -> Wanted {
        let tab = self.tab();
        let typing_search = matches!(
            self.prompt,
            Some(Prompt {
                purpose: Purpose::Search,
                ..
            })
        );
        Wanted {
            run: self.subject().run().map(|run| run.summary.id.clone()),
            // A filter reaches into history, because `orca-viz tasks` does.
            history: self.data.history.is_some()
                || self.outline.needs_history()
                || self.narrowing.describe().is_some()
                || tab == Tab::Tasks,
            review: tab == Tab::Review,
            archive: tab == Tab::Archive,
            output: self.open_output().filter(|_| tab == Tab::Attempts),
            // Letting go while one is typed means that searching for the same text reads afresh.
            search: self.choices.search.clone().filter(|_| !typing_search),
        }
    }

    fn open_output(&self) -> Option<AttemptId> {
        let attempts = &self.subject().task()?.attempts;
        let open = self.choices.output.clone();
        open.filter(|id| attempts.iter().any(|attempt| attempt.id == *id))
    }

    pub(crate) fn clock(&self) -> Clock {
        let (now, zone) = (self.data.snapshot.now(), self.zone);
        Clock { now, zone }
    }

    pub(crate) fn subject(&self) -> Subject<'_> {
        let row = self.outline.selected();
        match (&row.run, row.task()) {
            (Some(run), Some(task)) => Subject::Task(run, task),
            (Some(run), None) => Subject::Run(run),
            (None, _) => Subject::Everything,
        }
    }

    /// The tabs that the selected row has.
    pub(crate) fn tabs(&self) -> Vec<Tab> {
        let tabs = self.subject().tabs().iter().copied();
        let offered = tabs.filter(|tab| match tab {
            Tab::Review => self.has_ledger,
            Tab::Archive => self.data.snapshot.source.liveness == Liveness::Archived,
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
        let cx = Context {
            data: &self.data,
            narrowing: &self.narrowing,
            choices: &self.choices,
            clock: self.clock(),
        };
        tabs::document(cx, self.subject(), self.tab(), width)
    }

    /// Each tab of each row keeps its own place, and so does the help.
    pub(crate) fn viewport(&self) -> Viewport {
        let viewport = self.viewports.get(&self.viewport_key());
        viewport.cloned().unwrap_or_default()
    }

    fn viewport_key(&self) -> Option<(RowId, Tab)> {
        (self.focus != Focus::Help).then(|| (self.outline.selected().id.clone(), self.tab()))
    }

    /// The notices that have not been dismissed, each with whether it is a warning. Those come first.
    pub(crate) fn notices(&self) -> Vec<(bool, &str)> {
        let snapshot = &self.data.snapshot;
        let detail = (self.subject().run()).and_then(|run| self.data.detail.get(&run.summary.id));
        let of_run = detail.into_iter().flatten().flat_map(|it| &it.notices);
        let of_run = of_run.filter(|it| it.is_warning() && !snapshot.notices.contains(it));
        let notices = snapshot.notices.iter().chain(of_run);
        let notices = notices.map(|it| (it.is_warning(), &*it.text));
        let no_live_context = snapshot.live.reason.as_deref().map(|why| (false, why));
        let mut notices: Vec<_> = no_live_context.into_iter().chain(notices).collect();
        notices.retain(|(_, text)| !self.dismissed.contains(*text));
        notices.sort_by_key(|(is_warning, _)| !is_warning);
        notices
    }

    fn tree(&self) -> Tree {
        let filter = self.narrowing.of_tasks();
        Tree::new(&self.data.snapshot, self.data.all_runs(), &filter)
    }
}
