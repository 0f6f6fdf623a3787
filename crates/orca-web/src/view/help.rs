//! The list of keys.

use maud::{Markup, html};

use super::icon::Icon;
use super::parts::tool;

const KEYS: [(&[&str], &str); 16] = [
    (&["j", "k"], "Next or previous task"),
    (&["a", "A"], "Next or previous agent"),
    (&["]", "["], "Next or previous run"),
    (&["Esc"], "Close the task, then show all agents"),
    (&["1", "2", "3", "4"], "Graph, Timeline, Agents, Review"),
    (&["+", "-"], "Zoom in or out"),
    (&["f"], "Fit the whole graph"),
    (&["."], "Go to the active work"),
    (&["p"], "Highlight the critical path"),
    (&["d"], "Hide or show what is done"),
    (&["G"], "Go to the newest turn"),
    (&["n"], "Now: all runs at a glance"),
    (&["l"], "The table of all tasks"),
    (&["/"], "Search"),
    (&["t"], "Light or dark"),
    (&["?"], "This list"),
];

pub(crate) fn help() -> Markup {
    html! {
        dialog #help aria-label="Keys" closedby="any" {
            header { h2 { "Keys" } (tool("help", Icon::CROSS, "Close", None)) }
            dl {
                @for (keys, meaning) in KEYS {
                    dt { @for key in keys { kbd { (key) } } }
                    dd { (meaning) }
                }
            }
            p.quiet {
                "Drag or use the arrow keys to move the graph. "
                "Pinch, or scroll with Ctrl held, to zoom."
            }
        }
    }
}
