//! The words and the JSON of an alert.

use orca_model::{Need, Snapshot, excerpt, json, present};
use serde_json::Value;

/// ntfy turns a message of over 4,096 bytes into an attachment.
const MOST_BYTES: usize = 3500;
const MOST_LINES: usize = 10;
/// How many findings the JSON of a burst lists in full.
const MOST_FINDINGS: usize = 50;

/// One thing that has come to need a person.
#[derive(Clone, Debug)]
pub(super) struct Notification {
    pub(super) id: String,
    pub(super) blocks: bool,
    /// What is wrong and where, on one line.
    line: String,
    pub(super) document: Value,
}

impl Notification {
    pub(super) fn new(snapshot: &Snapshot, need: &Need<'_>) -> Self {
        let machine = snapshot.machine_label(need.machine());
        let places = machine.into_iter().chain(need.place());
        let place = present::dotted(places.map(|name| Some(excerpt(name, 40))));
        let mut line = format!(
            "{}: {}",
            need.severity().label(),
            excerpt(need.summary(), 240)
        );
        if !place.is_empty() {
            line += &format!(" ({place})");
        }
        Self {
            id: need.id().to_owned(),
            blocks: need.blocks(),
            line,
            document: serde_json::to_value(json::document(snapshot, need)).unwrap_or_default(),
        }
    }

    pub(super) fn marked_as_test(mut self) -> Self {
        self.line = format!(
            "This is a test from orca-viz. An alert reads: {}",
            self.line
        );
        self.document["test"] = true.into();
        self
    }
}

/// A line for each of the first few.
pub(super) fn text(burst: &[Notification]) -> String {
    if let [only] = burst {
        return without_mentions(&only.line);
    }
    let mut text = format!("{} things need you", burst.len());
    for (listed, notification) in burst.iter().enumerate() {
        let line = without_mentions(&notification.line);
        if listed == MOST_LINES || text.len() + line.len() > MOST_BYTES {
            return format!("{text}\nand {} more", burst.len() - listed);
        }
        text = format!("{text}\n• {line}");
    }
    text
}

/// The first finding's document, with `text`, `count`, and the whole burst in `findings`.
pub(super) fn json(burst: &[Notification]) -> String {
    let documents = burst.iter().map(|it| it.document.clone());
    let findings: Vec<_> = documents.take(MOST_FINDINGS).collect();
    let mut body = findings.first().cloned().unwrap_or_default();
    // Slack reads these three as markup, and shows each entity as its character.
    let text = text(burst).replace('&', "&amp;");
    body["text"] = text.replace('<', "&lt;").replace('>', "&gt;").into();
    body["count"] = burst.len().into();
    body["findings"] = findings.into();
    body.to_string()
}

/// A space of no width breaks `@channel` and `<!here>`, and leaves them readable.
fn without_mentions(text: &str) -> String {
    text.replace('@', "@\u{200b}").replace("<!", "<\u{200b}!")
}
