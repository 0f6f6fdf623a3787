//! Choosing the project and the machine that every page is narrowed to.

use maud::{Markup, html};
use orca_model::present::Scope;

use super::context::Context;
use super::icon::Icon;
use super::parts::text;
use crate::address;
use crate::fragment::Slot;

/// A menu for each of the two, where there is a choice.
pub(super) fn menus(context: &Context<'_>) -> Slot {
    let (whole, served) = (&context.whole, &context.renderer.scope);
    let (projects, machines) = (Scope::projects(whole, &[]), Scope::machines(whole));
    context.fragment("scope", |id| {
        html! {
            form.scope id=(id) {
                @if served.chosen_project().is_none() {
                    (menu("project", projects, context.asked.project.as_deref()))
                }
                @if served.chosen_machine().is_none() {
                    (menu("machine", machines, context.asked.machine.as_deref()))
                }
            }
        }
    })
}

fn menu<'a>(name: &str, mut choices: Vec<&'a str>, chosen: Option<&'a str>) -> Markup {
    let is_chosen = |choice: &str| chosen.is_some_and(|chosen| chosen.eq_ignore_ascii_case(choice));
    if !choices.iter().copied().any(is_chosen) {
        choices.extend(chosen);
    }
    html! {
        @if choices.len() > 1 || chosen.is_some() {
            select name=(name) aria-label={ "Show one " (name) } {
                option value="" { "All " (name) "s" }
                @for choice in choices { option value=(text(choice)) selected[is_chosen(choice)] { (text(choice)) } }
            }
        }
    }
}

/// What the page is narrowed to, so that nobody takes a part for the whole.
pub(super) fn reminder(context: &Context<'_>) -> Markup {
    let (page, served) = (context.asked, &context.renderer.scope);
    html! {
        @for name in [served.chosen_project(), served.chosen_machine()].into_iter().flatten() {
            span.badge.busy title="orca-viz was started for this alone" { "only " (text(name)) }
        }
        @for (parameter, name) in [("project", &page.project), ("machine", &page.machine)] {
            @if let Some(name) = name {
                a.badge.busy href=(address::select(parameter, ""))
                    title={ "Show all " (parameter) "s" } {
                    "only " (text(name)) (Icon::CROSS)
                }
            }
        }
    }
}
