//! A page as a tree of keyed fragments, so that an update can send only those that changed.
//!
//! A fragment is one element whose `id` is its key. Where it holds another fragment it has a slot
//! instead, a comment `<!--key-->`, so a child can change without its parent and move without being
//! sent again. Text is always escaped, so nothing in the data can pass for a slot.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::hash::Hash;

use maud::{Markup, PreEscaped, Render};
use serde::{Serialize, Serializer};

use crate::cache::digest;

const SLOT_START: &str = "<!--";
const SLOT_END: &str = "-->";

/// Names a fragment, and is the `id` of its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(u64);

impl Key {
    fn of(name: impl Hash) -> Self {
        // 56 bits make a clash among 100,000 fragments less likely than one in ten million.
        Self(digest(name) >> 8)
    }

    fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text.strip_prefix('k')?, 16)
            .ok()
            .map(Self)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k{:x}", self.0)
    }
}

impl Render for Key {
    fn render_to(&self, buffer: &mut String) {
        let _ = write!(buffer, "{self}");
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What stands for a fragment inside its parent.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Slot(Key);

impl Render for Slot {
    fn render_to(&self, buffer: &mut String) {
        let _ = write!(buffer, "{SLOT_START}{}{SLOT_END}", self.0);
    }
}

/// Gathers fragments while a page is rendered.
#[derive(Default)]
pub(crate) struct Fragments(RefCell<BTreeMap<Key, String>>);

impl Fragments {
    /// Renders a fragment, unless one of that name exists. `render` must produce one element, with
    /// the key that it is given as its `id`.
    pub(crate) fn add(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        let key = Key::of(name);
        if !self.0.borrow().contains_key(&key) {
            let html = render(key).into_string();
            self.0.borrow_mut().insert(key, html);
        }
        Slot(key)
    }

    pub(crate) fn finish(self, Slot(root): Slot) -> Frame {
        let html = self.0.into_inner();
        let digests = Digests(
            html.iter()
                .map(|(key, html)| (*key, digest(html)))
                .collect(),
        );
        Frame {
            root,
            html,
            digests,
        }
    }
}

/// Every fragment of a page at one moment.
pub(crate) struct Frame {
    root: Key,
    html: BTreeMap<Key, String>,
    digests: Digests,
}

/// All that need be remembered of a [`Frame`] to tell what has changed since. Sorted by key.
#[derive(Clone, Default, Hash)]
pub(crate) struct Digests(Vec<(Key, u64)>);

impl Digests {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}

impl Frame {
    pub(crate) fn digests(&self) -> &Digests {
        &self.digests
    }

    pub(crate) fn fragments(&self) -> &BTreeMap<Key, String> {
        &self.html
    }

    /// The fragments that are new or different.
    pub(crate) fn changed_since(&self, earlier: &Digests) -> BTreeMap<Key, &str> {
        let fragments = self.digests.0.iter().zip(self.html.values());
        fragments
            .filter(|(entry, _)| earlier.0.binary_search(entry).is_err())
            .map(|((key, _), html)| (*key, html.as_str()))
            .collect()
    }

    /// The outermost fragment, with every slot filled.
    pub(crate) fn expand(&self) -> Markup {
        let mut html = String::new();
        self.expand_into(self.root, &mut html);
        PreEscaped(html)
    }

    fn expand_into(&self, key: Key, out: &mut String) {
        let mut rest = self.html.get(&key).map_or("", String::as_str);
        while let Some((before, slot)) = rest.split_once(SLOT_START)
            && let Some((child, after)) = slot.split_once(SLOT_END)
        {
            out.push_str(before);
            if let Some(child) = Key::parse(child) {
                self.expand_into(child, out);
            }
            rest = after;
        }
        out.push_str(rest);
    }
}

#[cfg(test)]
mod tests {
    use maud::html;

    use super::*;

    fn list(items: &[(&str, &str)]) -> Frame {
        let fragments = Fragments::default();
        let root = fragments.add("list", |id| {
            html! { ul id=(id) {
                @for (name, text) in items {
                    (fragments.add(name, |id| html! { li id=(id) { (text) } }))
                }
            } }
        });
        fragments.finish(root)
    }

    fn changed(before: &[(&str, &str)], after: &[(&str, &str)]) -> Vec<Key> {
        list(after)
            .changed_since(list(before).digests())
            .into_keys()
            .collect()
    }

    #[test]
    fn a_child_changes_without_its_parent() {
        let keys = changed(&[("a", "1"), ("b", "2")], &[("a", "1"), ("b", "3")]);
        assert_eq!(keys, [Key::of("b")]);
    }

    #[test]
    fn children_move_without_being_sent_again() {
        let keys = changed(&[("a", "1"), ("b", "2")], &[("b", "2"), ("a", "1")]);
        assert_eq!(keys, [Key::of("list")]);
    }

    #[test]
    fn text_cannot_pass_for_a_slot() {
        let (list_key, item_key) = (Key::of("list"), Key::of("a"));
        let page = list(&[("a", &Slot(list_key).render().0)]).expand().0;
        let item = format!(r#"<li id="{item_key}">&lt;!--{list_key}--&gt;</li>"#);
        assert_eq!(page, format!(r#"<ul id="{list_key}">{item}</ul>"#));
    }
}
