//! Orca accepts a pane key or a `structworker_` handle as a mailbox credential, so an archive holds
//! stand-ins. Each is a hash of the same shape: equal values stay equal, in every export.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::{Captures, Regex};
use serde_json::Value;

use super::hex_digest;
use crate::data::order::Order;
use crate::system::text::{UUID, pattern};

/// A chat worker's handle, or one id or two joined by a colon.
static SUSPECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) structworker_ (?<worker> [[:alnum:]-]+ )
            | (?<first> [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12} )
              (?: : (?<second> [[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12} ) )?",
    )
});

/// A pane key shorter than this would match ordinary words.
const SHORTEST_KEY: usize = 8;

pub(super) fn replace_credentials(document: &mut Value) {
    let mut keys = HashSet::default();
    each_string(document, "", &mut |name, text| {
        if is_pane_key(name) {
            keys.insert(text.clone());
        }
    });
    let leaves: HashSet<&str> = keys
        .iter()
        .map(|key| key.split_once(':').map_or(&**key, |(_, leaf)| leaf))
        .collect();
    let mut odd_keys: Vec<_> = keys
        .iter()
        .filter(|key| key.len() >= SHORTEST_KEY && !UUID.is_match(key))
        .collect();
    odd_keys.order_by(|key| (std::cmp::Reverse(key.len()), *key));

    each_string(document, "", &mut |name, text| {
        if is_pane_key(name) {
            *text = pane_stand_in(text);
            return;
        }
        // Agents paste these into their mail, and Orca's notices repeat them.
        *text = mask(text, |id| leaves.contains(id)).into_owned();
        for key in &odd_keys {
            *text = text.replace(*key, &pane_stand_in(key));
        }
    });
}

/// Replaces every chat worker's handle and pane key. An id by itself is replaced if `is_leaf` says
/// that it is the second half of a pane key, which is enough to name the pane.
pub(crate) fn mask(text: &str, is_leaf: impl Fn(&str) -> bool) -> Cow<'_, str> {
    SUSPECT.replace_all(text, |found: &Captures<'_>| replacement(found, &is_leaf))
}

/// Replaces the pane keys in a line of JSON. Handles stay, because commands must name them.
#[cfg(feature = "remote")]
pub(crate) fn mask_pane_keys(json: &str) -> String {
    const FIELD: &str = r#"pane_key":""#;
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
        pattern(&format!(r#"{FIELD}(?:[^"\\]|\\.)*|{uuid}:{uuid}"#))
    });
    // A long run repeats a few keys thousands of times.
    let mut stand_ins = foldhash::HashMap::default();
    let (mut masked, mut end) = (String::with_capacity(json.len()), 0);
    for found in KEY.find_iter(json) {
        let key = found.as_str().strip_prefix(FIELD).unwrap_or(found.as_str());
        masked.push_str(&json[end..found.end() - key.len()]);
        masked.push_str(stand_ins.entry(key).or_insert_with(|| pane_stand_in(key)));
        end = found.end();
    }
    masked + &json[end..]
}

/// The second half of each pane key in the text.
#[cfg(feature = "ledger")]
pub(crate) fn leaves_in(text: &str) -> impl Iterator<Item = &str> {
    SUSPECT
        .captures_iter(text)
        .filter_map(|found| Some(found.name("second")?.as_str()))
}

/// The text without whatever [`mask`] could replace, and so the same before and after that.
#[cfg(feature = "ledger")]
pub(crate) fn without_credentials(text: &str) -> Cow<'_, str> {
    SUSPECT.replace_all(text, "")
}

fn is_pane_key(field: &str) -> bool {
    field.ends_with("_pane_key")
}

fn replacement(found: &Captures<'_>, is_leaf: impl Fn(&str) -> bool) -> String {
    let whole = &found[0];
    match found.name("worker") {
        Some(worker) => format!("structworker_{}", stand_in(worker.as_str())),
        None if found.name("second").is_some() || is_leaf(whole) => pane_stand_in(whole),
        None => whole.to_owned(),
    }
}

/// Each half is replaced by itself, so a pane that moved to another tab is still the same pane.
fn pane_stand_in(key: &str) -> String {
    Vec::from_iter(key.splitn(2, ':').map(stand_in)).join(":")
}

fn stand_in(secret: &str) -> String {
    let digest = |text: &str| hex_digest(&format!("orca-viz stand-in {text}"));
    if !UUID.is_match(secret) {
        return digest(secret)[..16].to_owned();
    }
    let uuid = |found: &Captures<'_>| {
        let hex = digest(&found[0]);
        format!(
            "{}-{}-4{}-8{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[12..15],
            &hex[15..18],
            &hex[18..30]
        )
    };
    UUID.replace_all(secret, uuid).into_owned()
}

/// Visits each string with the name of the field that holds it.
pub(crate) fn each_string(value: &mut Value, name: &str, visit: &mut dyn FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(name, text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| each_string(item, name, visit)),
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(name, field)| each_string(field, name, visit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
