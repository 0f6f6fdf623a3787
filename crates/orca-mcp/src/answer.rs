//! An answer, and its pages.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::untrusted;

/// With the protocol's envelope, an answer of this size stays under 4,000 bytes.
const USUAL_BYTES: usize = 3600;
const LEAST_BYTES: usize = 1000;
const MOST_BYTES: usize = 32_000;
/// Room for the line that says where the next page starts.
const FOOTER_BYTES: usize = 100;

/// Why a call has no answer: an error of the model's, or a sentence for the agent.
pub(crate) type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// The arguments that every tool takes.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Paging {
    /// Where to go on from, as the last page said.
    cursor: Option<usize>,
    /// The size of a page, from 1000 to 32000. The default is 3600.
    max_bytes: Option<usize>,
}

/// A few lines that open every page, and any number of items that are shared out among the pages.
#[derive(Debug, Default)]
pub(crate) struct Answer {
    head: Vec<String>,
    items: Vec<String>,
    /// The tool that has the items beyond the first page, if asking again would not give them.
    pub(crate) continued_by: Option<&'static str>,
}

impl Answer {
    pub(crate) fn head(&mut self, line: impl Into<String>) {
        self.head.push(line.into());
    }

    /// Adds items, each of which is short enough for a page.
    pub(crate) fn items(&mut self, items: impl IntoIterator<Item = String>) {
        self.items.extend(items);
    }

    /// Adds items under a heading, unless there are none.
    pub(crate) fn section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter();
        let first = items.next().map(|item| format!("{heading}:\n{item}"));
        self.items(first.into_iter().chain(items));
    }

    pub(crate) fn page(&self, paging: &Paging) -> Result<String, Refusal> {
        let (first, total) = (paging.cursor.unwrap_or(0), self.items.len());
        let rest = self
            .items
            .get(first..)
            .ok_or_else(|| format!("the cursor is past the last of {total} items; leave it out"))?;
        let bytes = paging.max_bytes.unwrap_or(USUAL_BYTES);
        let mut room = bytes.clamp(LEAST_BYTES, MOST_BYTES) - FOOTER_BYTES;
        let mut lines = vec![untrusted::WARNING];
        lines.extend(self.head.iter().map(String::as_str));
        room = room.saturating_sub(lines.iter().map(|line| size(line)).sum());
        let mut next = first;
        for item in rest {
            if size(item) > room && next > first {
                break;
            }
            room = room.saturating_sub(size(item));
            lines.push(item);
            next += 1;
        }
        let page = lines.join("\n");
        Ok(match (total - next, self.continued_by) {
            (0, _) => page,
            (more, Some(tool)) => format!("{page}\n{more} more: the `{tool}` tool lists them."),
            (more, None) => format!(
                "{page}\n{more} more: call again with the same arguments and cursor={next}."
            ),
        })
    }
}

/// The bytes of a line in a JSON string. Its two quotes stand in for the escaped end of the line.
fn size(line: &str) -> usize {
    serde_json::Value::from(line).to_string().len()
}
