//! What each action does.

use orca_model::present::{RowId, Scope, TaskSort};
use orca_model::{AgentName, RunId};
use tui_input::Input;

use super::SnoozeChange;
use super::layout::Layout;
use super::state::{App, Effect, Focus, Prompt, PromptKind};
use crate::document::{Document, Location, PassageKey, Target, Viewport};
use crate::filter::{AgentChoice, FilterState, next_name};
use crate::keys::{Action, Motion};
use crate::selection::Tab;

impl App {
    pub(super) fn act(&mut self, action: Action) -> Option<Effect> {
        match (action, self.focus) {
            (Action::Quit, _) => return Some(Effect::Quit),
            (Action::Redraw, _) => return Some(Effect::Redraw),
            (Action::Suspend, _) => return Some(Effect::Suspend),

            (Action::Move(motion), Focus::Tree) => {
                let height = Layout::of(self)?.tree.height;
                self.tree_state.navigate(motion, height.into());
            }
            (Action::Left, Focus::Tree) => self.tree_state.step_out(),
            (Action::Right, Focus::Tree) => self.tree_state.step_in(),
            (Action::ToggleFold, Focus::Tree) => self.tree_state.toggle_fold(),
            (Action::Open, Focus::Tree) => match self.tree_state.selected().id {
                RowId::Done(..) | RowId::History => self.tree_state.toggle_fold(),
                _ => self.focus = Focus::Detail,
            },
            (Action::Close, Focus::Tree) => self.clear_filter(),

            (Action::Move(motion), _) => self.navigate(motion),
            (Action::ToggleFold, _) => self.navigate(Motion::Pages(1)),
            (Action::ScrollDetail(lines), _) => {
                self.with_viewport(|viewport, document, height| {
                    viewport.scroll(document, height, lines);
                });
            }
            (Action::Close, _) | (_, Focus::Help) => self.focus = Focus::Tree,
            (Action::Left, _) => self.cycle_tab(-1),
            (Action::Right, _) => self.cycle_tab(1),
            (Action::Open, _) => {
                let chosen = self.chosen();
                return self.open(chosen?);
            }

            (Action::CycleTab(step), _) => self.cycle_tab(step),
            (Action::ShowTab(index), _) => self.preferred_tab = *self.tabs().get(index)?,
            (Action::FoldAll(folded), _) => self.tree_state.fold_all(folded),
            (Action::Back, _) => {
                let place = self.back_stack.pop()?;
                self.go(place);
            }
            (Action::Copy, _) => return self.copy(),
            (Action::Filter, _) => {
                let pattern = self.filter.pattern.clone();
                let (input, origin) = (Input::new(pattern.clone()), Box::new(self.location()));
                let kind = PromptKind::Filter { pattern, origin };
                (self.prompt, self.focus) = (Some(Prompt { input, kind }), Focus::Tree);
            }
            (Action::Search, _) => self.ask(PromptKind::Search),
            (Action::CycleStatus, _) => self.change_filter(FilterState::cycle_status),
            (Action::ToggleNeedsMe, _) => {
                self.change_filter(|filter| filter.needs_me = !filter.needs_me)
            }
            (Action::CycleProject, _) => self.cycle_project(),
            (Action::CycleMachine, _) => self.cycle_machine(),
            (Action::ToggleSnooze, _) => return self.toggle_snooze(),
            (Action::PickAgent, _) => self.toggle_agent(),
            (Action::Sort { reverse }, _) => self.sort(reverse),
            (Action::ToggleSources, _) => self.tab_state.show_sources ^= true,
            (Action::DismissNotices, _) => {
                let notices = self.notices().into_iter();
                let texts: Vec<_> = notices.map(|(_, text)| text.to_owned()).collect();
                self.dismissed.extend(texts);
            }
            (Action::Help, _) => self.focus = Focus::Help,
        }
        None
    }

    /// Looks at or moves the viewport of the detail pane, given its document and height.
    pub(super) fn with_viewport<T>(
        &mut self,
        act: impl FnOnce(&mut Viewport, &Document<'_>, usize) -> T,
    ) -> Option<T> {
        let area = Layout::of(self)?.detail;
        let mut viewport = self.viewport();
        let outcome = act(
            &mut viewport,
            &self.document(area.width.into()),
            area.height.into(),
        );
        self.viewports.insert(self.viewport_key(), viewport);
        Some(outcome)
    }

    fn navigate(&mut self, motion: Motion) {
        self.with_viewport(|viewport, document, height| {
            viewport.navigate(document, height, motion);
        });
    }

    fn chosen(&mut self) -> Option<Target> {
        self.with_viewport(|viewport, document, height| {
            let (_, target) = viewport.view(document, height).chosen?;
            Some(target.clone())
        })?
    }

    fn cycle_tab(&mut self, step: isize) {
        let (tabs, current) = (self.tabs(), self.tab());
        let index = tabs.iter().position(|tab| *tab == current).unwrap_or(0);
        self.preferred_tab = tabs[(index + tabs.len()).saturating_add_signed(step) % tabs.len()];
    }

    pub(super) fn open(&mut self, target: Target) -> Option<Effect> {
        match target {
            Target::Copy(line) => {
                self.message = Some(format!("Copied {line}"));
                return Some(Effect::Copy(line));
            }
            Target::Command(command) => return self.copy_command(command),
            Target::Go(place) => {
                self.back_stack.push(self.location());
                self.go(place);
            }
            Target::PickAgent(run, name) => self.pick_agent(run, &name),
            Target::Fold(key) => {
                self.with_viewport(|viewport, document, height| {
                    viewport.hold(document, height, key);
                });
                if !self.tab_state.unfolded.remove(&key) {
                    self.tab_state.unfolded.insert(key);
                }
            }
            Target::Snooze { .. } if !self.can_snooze => {
                self.message = Some("Nothing can be snoozed in this source".to_owned());
            }
            Target::Snooze { id, summary } => self.ask(PromptKind::Snooze { id, summary }),
            Target::Wake(id) => return Some(Effect::Snooze(SnoozeChange::End(id))),
            Target::Agent(agent) => {
                self.tab_state.agent = Some(agent);
                return self.open_on_now(Tab::Agent);
            }
            Target::File(path) => {
                self.tab_state.file = path;
                return self.open_on_now(Tab::Changes);
            }
            Target::Usage(choice) => self.tab_state.usage = Some(choice),
            Target::Output(attempt) => {
                if self.tab_state.output.take().as_ref() != Some(&attempt) {
                    self.with_viewport(|viewport, _, _| viewport.lift_chosen());
                    self.tab_state.output = Some(attempt);
                }
            }
        }
        None
    }

    /// Opens one of Now's tabs at its start, because it is about something else than before.
    pub(super) fn open_on_now(&mut self, tab: Tab) -> Option<Effect> {
        self.viewports.remove(&Some((RowId::Now, tab)));
        self.open(Target::row(RowId::Now, tab))
    }

    fn location(&self) -> Location {
        Location {
            run: self.selection().run().map(|run| run.summary.id.clone()),
            ..Location::new(self.tree_state.selected().id.clone(), self.tab())
        }
    }

    pub(super) fn select(&mut self, Location { row, run, .. }: Location) {
        let selected = self.tree_state.selected().machine();
        let machine = run.as_ref().map_or(selected, RunId::machine);
        self.tree_state.select(row, machine.map(str::to_owned));
    }

    fn go(&mut self, location: Location) {
        let Location { row, tab, turn, .. } = &location;
        let is_filtered = self.filter.describe().is_some();
        let hides_turn = turn.is_some() && self.filter.agent.is_some();
        if hides_turn || (is_filtered && self.tree_state.tree().position(row).is_none()) {
            self.change_filter(|filter| *filter = FilterState::default());
            self.message = Some("Dropped the filter, which hid this".to_owned());
        }
        if let Some(phrase) = &location.phrase {
            let key = turn.as_ref().map(PassageKey::of);
            self.tab_state.unfolded.extend(key);
            self.viewports
                .insert(Some((row.clone(), *tab)), Viewport::at_phrase(key, phrase));
        }
        self.preferred_tab = *tab;
        self.select(location);
    }

    pub(super) fn change_filter(&mut self, change: impl FnOnce(&mut FilterState)) {
        change(&mut self.filter);
        self.data.set_scope(self.filter.scope());
        let chooses_tasks = !self.filter.for_tasks().is_empty();
        self.tree_state.refilter(self.tree(), chooses_tasks);
    }

    fn cycle_project(&mut self) {
        let names = Scope::projects(&self.data.whole_snapshot, &[]);
        if names.is_empty() {
            self.message = Some("No project is recorded".to_owned());
        }
        let next = next_name(&names, self.filter.project.as_deref());
        self.change_filter(|filter| filter.project = next);
    }

    fn cycle_machine(&mut self) {
        let names = Scope::machines(&self.data.whole_snapshot);
        if names.is_empty() {
            self.message = Some("There is only one machine; --remote adds another".to_owned());
        }
        let next = next_name(&names, self.filter.machine.as_deref());
        self.change_filter(|filter| filter.machine = next);
    }

    /// Drops the agent if one is picked, and otherwise the rest of the filter.
    fn clear_filter(&mut self) {
        self.change_filter(|filter| {
            if filter.agent.take().is_none() {
                *filter = FilterState::default();
            }
        });
    }

    fn toggle_agent(&mut self) {
        let task = self.selection().task();
        let agent = task.and_then(|task| Some((task.run_id.clone(), task.agent.clone()?)));
        match agent {
            _ if self.filter.agent.is_some() => self.clear_filter(),
            Some((run, name)) => self.pick_agent(run, &name),
            None => {
                let hint = "Select a task that has an agent, or choose one in a run's agents tab";
                self.message = Some(hint.to_owned());
            }
        }
    }

    /// Narrows the tree to an agent's tasks, and shows its half of the run's conversation.
    fn pick_agent(&mut self, run: RunId, name: &AgentName) {
        let agent = self.selection().run().and_then(|run| run.agent(name));
        let choice = agent.map(|agent| AgentChoice::of(&run, agent));
        self.back_stack.push(self.location());
        self.change_filter(|filter| filter.agent = choice);
        let (row, tab) = (RowId::Run(run), Tab::Conversation);
        self.viewports.remove(&Some((row.clone(), tab)));
        self.go(Location::new(row, tab));
    }

    fn sort(&mut self, reverse: bool) {
        if self.tab() != Tab::Tasks {
            self.open(Target::row(RowId::Now, Tab::Tasks));
            return;
        }
        let tab_state = &mut self.tab_state;
        tab_state.reverse = reverse && !tab_state.reverse;
        if !reverse {
            let mut later = TaskSort::ALL
                .iter()
                .skip_while(|sort| **sort != tab_state.sort);
            tab_state.sort = later.nth(1).copied().unwrap_or_default();
        }
        self.viewports.remove(&self.viewport_key());
    }
}
