//! What each action does.

use orca_model::{AgentName, RowId, RunId, TaskSort};
use tui_input::Input;

use super::narrowing::AgentChoice;
use super::{App, Effect, Focus, Layout, Narrowing, Prompt, Purpose};
use crate::document::{Document, Key, Place, Target, Viewport};
use crate::keys::{Action, Motion};
use crate::tabs::Tab;

impl App {
    pub(super) fn act(&mut self, action: Action) -> Option<Effect> {
        match (action, self.focus) {
            (Action::Quit, _) => return Some(Effect::Quit),
            (Action::Redraw, _) => return Some(Effect::Redraw),
            (Action::Suspend, _) => return Some(Effect::Suspend),

            (Action::Move(motion), Focus::Tree) => {
                let height = Layout::of(self)?.tree.height;
                self.outline.travel(motion, height.into());
            }
            (Action::Left, Focus::Tree) => self.outline.step_out(),
            (Action::Right, Focus::Tree) => self.outline.step_in(),
            (Action::ToggleFold, Focus::Tree) => self.outline.toggle_fold(),
            (Action::Open, Focus::Tree) => match self.outline.selected().id {
                RowId::Done(..) | RowId::History => self.outline.toggle_fold(),
                _ => self.focus = Focus::Detail,
            },
            (Action::Close, Focus::Tree) => self.widen(),

            (Action::Move(motion), _) => self.travel(motion),
            (Action::ToggleFold, _) => self.travel(Motion::Pages(1)),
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
            (Action::FoldAll(folded), _) => self.outline.fold_all(folded),
            (Action::Back, _) => {
                let place = self.trail.pop()?;
                self.go(place);
            }
            (Action::Copy, _) => return self.copy(),
            (Action::Filter, _) => {
                let pattern = self.narrowing.pattern.clone();
                let (input, row) = (
                    Input::new(pattern.clone()),
                    self.outline.selected().id.clone(),
                );
                let purpose = Purpose::Filter { pattern, row };
                (self.prompt, self.focus) = (Some(Prompt { input, purpose }), Focus::Tree);
            }
            (Action::Search, _) => {
                let (input, purpose) = (Input::default(), Purpose::Search);
                self.prompt = Some(Prompt { input, purpose });
            }
            (Action::CycleStatus, _) => self.narrow(Narrowing::cycle_status),
            (Action::ToggleNeedsMe, _) => self.narrow(|it| it.needs_me = !it.needs_me),
            (Action::PickAgent, _) => self.toggle_agent(),
            (Action::Sort { reverse }, _) => self.sort(reverse),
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

    fn travel(&mut self, motion: Motion) {
        self.with_viewport(|viewport, document, height| {
            viewport.travel(document, height, motion);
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
                self.flash = Some(format!("Copied {line}"));
                return Some(Effect::Copy(line));
            }
            Target::Command(command) => return self.copy_command(command),
            Target::Go(place) => {
                self.leave_trail();
                self.go(place);
            }
            Target::PickAgent(run, name) => self.pick_agent(run, &name),
            Target::Fold(key) => {
                self.with_viewport(|viewport, document, height| {
                    viewport.hold(document, height, key);
                });
                if !self.choices.unfolded.remove(&key) {
                    self.choices.unfolded.insert(key);
                }
            }
            Target::Output(attempt) => {
                let was_open = self
                    .choices
                    .output
                    .take()
                    .is_some_and(|open| open == attempt);
                if !was_open {
                    self.with_viewport(|viewport, _, _| viewport.lift_chosen());
                    self.choices.output = Some(attempt);
                }
            }
        }
        None
    }

    fn leave_trail(&mut self) {
        let (row, tab) = (self.outline.selected().id.clone(), self.tab());
        self.trail.push(Place {
            row,
            tab,
            turn: None,
        });
    }

    fn go(&mut self, Place { row, tab, turn }: Place) {
        let is_filtered = self.narrowing.describe().is_some();
        let hides_turn = turn.is_some() && self.narrowing.agent.is_some();
        if hides_turn || (is_filtered && self.outline.tree().position(&row).is_none()) {
            self.narrow(|narrowing| *narrowing = Narrowing::default());
            self.flash = Some("Dropped the filter, which hid this".to_owned());
        }
        if let Some(key) = turn.as_ref().map(Key::of) {
            self.choices.unfolded.insert(key);
            self.viewports
                .insert(Some((row.clone(), tab)), Viewport::at(key));
        }
        self.preferred_tab = tab;
        self.outline.select(row);
    }

    pub(super) fn narrow(&mut self, change: impl FnOnce(&mut Narrowing)) {
        change(&mut self.narrowing);
        let filtered = self.narrowing.describe().is_some();
        self.outline.refilter(self.tree(), filtered);
    }

    /// Drops the agent if one is picked, and otherwise the rest of the filter.
    fn widen(&mut self) {
        self.narrow(|narrowing| {
            if narrowing.agent.take().is_none() {
                *narrowing = Narrowing::default();
            }
        });
    }

    fn toggle_agent(&mut self) {
        let task = self.subject().task();
        let agent = task.and_then(|task| Some((task.run_id.clone(), task.agent.clone()?)));
        match agent {
            _ if self.narrowing.agent.is_some() => self.widen(),
            Some((run, name)) => self.pick_agent(run, &name),
            None => {
                let hint = "Select a task that has an agent, or choose one in a run's agents tab";
                self.flash = Some(hint.to_owned());
            }
        }
    }

    /// Narrows the tree to an agent's tasks, and shows its half of the run's conversation.
    fn pick_agent(&mut self, run: RunId, name: &AgentName) {
        let agent = self.subject().run().and_then(|run| run.agent(name));
        let choice = agent.map(AgentChoice::of);
        self.leave_trail();
        self.narrow(|narrowing| narrowing.agent = choice);
        let (row, tab) = (RowId::Run(run), Tab::Conversation);
        self.viewports.remove(&Some((row.clone(), tab)));
        self.go(Place {
            row,
            tab,
            turn: None,
        });
    }

    fn sort(&mut self, reverse: bool) {
        if self.tab() != Tab::Tasks {
            self.open(Target::row(RowId::Now, Tab::Tasks));
            return;
        }
        let choices = &mut self.choices;
        choices.reverse = reverse && !choices.reverse;
        if !reverse {
            let mut later = TaskSort::ALL.iter().skip_while(|it| **it != choices.sort);
            choices.sort = later.nth(1).copied().unwrap_or_default();
        }
        self.viewports.remove(&self.viewport_key());
    }
}
