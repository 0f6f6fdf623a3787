//! A page as a tree of keyed fragments, so that an update can send only those that changed.
//!
//! A fragment is one element whose `id` is its key. Where it holds another fragment it has a slot
//! instead, a comment `<!--key-->`, so a child can change without its parent and move without being
//! sent again. Text is always escaped, so nothing in the data can pass for a slot.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::hash::Hash;
use std::sync::Arc;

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

struct Fragment {
    html: String,
    digest: u64,
    /// The digest of all that it was rendered from, if that is known.
    inputs: Option<u64>,
    children: Vec<Key>,
}

/// Splits HTML into the text before each slot, with that slot, and then the rest.
fn pieces(html: &str) -> impl Iterator<Item = (&str, Option<Key>)> {
    html.split(SLOT_END)
        .map(|piece| match piece.rsplit_once(SLOT_START) {
            Some((before, key)) => (before, Key::parse(key)),
            None => (piece, None),
        })
}

/// Gathers fragments while a page is rendered.
pub(crate) struct Fragments<'a> {
    /// The previous rendering of the same page.
    earlier: Option<&'a Frame>,
    gathered: RefCell<BTreeMap<Key, Arc<Fragment>>>,
}

impl<'a> Fragments<'a> {
    pub(crate) fn new(earlier: Option<&'a Frame>) -> Self {
        let gathered = RefCell::default();
        Self { earlier, gathered }
    }

    /// Renders a fragment, unless one of that name exists. `render` must produce one element, with
    /// the key that it is given as its `id`.
    pub(crate) fn add(&self, name: impl Hash, render: impl FnOnce(Key) -> Markup) -> Slot {
        self.render(Key::of(name), None, render)
    }

    /// As [`add`](Self::add), for a fragment that depends on nothing but its name and `inputs`.
    /// While they stay the same, it and all inside it are taken from the previous rendering.
    pub(crate) fn add_or_reuse(
        &self,
        name: impl Hash,
        inputs: impl Hash,
        render: impl FnOnce(Key) -> Markup,
    ) -> Slot {
        let (key, inputs) = (Key::of(name), Some(digest(inputs)));
        self.reuse(key, inputs)
            .unwrap_or_else(|| self.render(key, inputs, render))
    }

    fn render(&self, key: Key, inputs: Option<u64>, render: impl FnOnce(Key) -> Markup) -> Slot {
        if !self.has(key) {
            self.keep(key, inputs, render(key).into_string());
        }
        Slot(key)
    }

    fn keep(&self, key: Key, inputs: Option<u64>, html: String) {
        let fragment = Fragment {
            digest: digest(&html),
            inputs,
            children: pieces(&html).filter_map(|(_, child)| child).collect(),
            html,
        };
        self.gathered.borrow_mut().insert(key, Arc::new(fragment));
    }

    fn has(&self, key: Key) -> bool {
        self.gathered.borrow().contains_key(&key)
    }

    /// Takes a fragment and all inside it from the previous rendering, if it had the same inputs.
    fn reuse(&self, key: Key, inputs: Option<u64>) -> Option<Slot> {
        let earlier = &self.earlier?.fragments;
        earlier
            .get(&key)
            .filter(|fragment| fragment.inputs == inputs)?;
        let (mut gathered, mut keys) = (self.gathered.borrow_mut(), vec![key]);
        while let Some(key) = keys.pop() {
            if let Some(fragment) = earlier.get(&key) {
                keys.extend(&fragment.children);
                gathered.insert(key, Arc::clone(fragment));
            }
        }
        Some(Slot(key))
    }

    pub(crate) fn finish(self, Slot(root): Slot) -> Frame {
        let fragments = self.gathered.into_inner();
        let digests = fragments
            .iter()
            .map(|(key, fragment)| (*key, fragment.digest));
        Frame {
            root,
            digests: Digests(digests.collect()),
            fragments,
        }
    }
}

/// Every fragment of a page at one moment.
pub(crate) struct Frame {
    root: Key,
    fragments: BTreeMap<Key, Arc<Fragment>>,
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

    /// The fragments that are new or different.
    pub(crate) fn changed_since(&self, earlier: &Digests) -> BTreeMap<Key, &str> {
        let fragments = self.digests.0.iter().zip(self.fragments.values());
        fragments
            .filter(|(entry, _)| earlier.0.binary_search(entry).is_err())
            .map(|((key, _), fragment)| (*key, fragment.html.as_str()))
            .collect()
    }

    /// The outermost fragment, with every slot filled.
    pub(crate) fn expand(&self) -> Markup {
        let mut html = String::new();
        self.expand_into(self.root, &mut html);
        PreEscaped(html)
    }

    fn expand_into(&self, key: Key, out: &mut String) {
        let html = self
            .fragments
            .get(&key)
            .map_or("", |fragment| &fragment.html);
        for (text, child) in pieces(html) {
            out.push_str(text);
            if let Some(child) = child {
                self.expand_into(child, out);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use maud::html;

    use super::*;

    fn list(items: &[(&str, &str)]) -> Frame {
        let fragments = Fragments::new(None);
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
    fn a_fragment_and_its_children_are_rendered_again_only_for_other_inputs() {
        let page = |earlier: Option<&Frame>, input: u8, text: &str| {
            let fragments = Fragments::new(earlier);
            let root = fragments.add_or_reuse("outer", input, |_| {
                html! { p { (fragments.add("inner", |_| html! { b { (text) } })) } }
            });
            fragments.finish(root)
        };
        let first = page(None, 1, "old");
        let second = page(Some(&first), 1, "new");
        assert_eq!(second.expand().0, "<p><b>old</b></p>");
        assert_eq!(
            page(Some(&second), 2, "new").expand().0,
            "<p><b>new</b></p>"
        );
    }

    #[test]
    fn text_cannot_pass_for_a_slot() {
        let (list_key, item_key) = (Key::of("list"), Key::of("a"));
        let page = list(&[("a", &Slot(list_key).render().0)]).expand().0;
        let item = format!(r#"<li id="{item_key}">&lt;!--{list_key}--&gt;</li>"#);
        assert_eq!(page, format!(r#"<ul id="{list_key}">{item}</ul>"#));
    }
}
