//! A released worker's terminal tail or transcript, as plain text.

use super::Cell;
use crate::data::SavedOutput;
use crate::system::json::Json;
use crate::system::text::redact;

/// From this version of its format, Orca saves a pointer to the agent's own transcript.
const POINTER_VERSION: u32 = 3;

impl Cell for SavedOutput {
    fn parse(text: &str) -> Option<Self> {
        let content = Json::object(text)?;
        let [lines, messages, version] = content.fields(["lines", "messages", "version"]);
        let [truncated, limited, warnings] = content.fields(["truncated", "limited", "warnings"]);
        let parts = lines.items().map(|line| line.text().unwrap_or_default());
        let parts: Vec<_> = parts.chain(messages.items().map(transcribe)).collect();
        let text = parts.join("\n");
        let has_content = lines.is_present() || messages.is_present();
        if !has_content || text.is_empty() && version.number() >= Some(POINTER_VERSION) {
            return Some(pointer(content));
        }
        Some(Self {
            // Orca redacts line by line, which misses a token that the terminal wrapped.
            text: redact(text.trim_end()).into_owned(),
            truncated: truncated.is_true() || limited.is_true(),
            warnings: warnings.texts(),
        })
    }
}

/// Orca pads a pointer with empty output and a warning, for older versions of itself to show.
fn pointer(content: Json<'_>) -> SavedOutput {
    let [path, reason] = content
        .fields(["transcriptPath", "fallbackReason"])
        .map(Json::text);
    let warnings = [
        Some("Orca kept only a reference to this chat or transcript.".to_owned()),
        path.map(|path| format!("The transcript is at {path}.")),
        reason.map(|reason| format!("Orca could not find the transcript: {reason}.")),
    ];
    SavedOutput {
        warnings: warnings.into_iter().flatten().collect(),
        ..SavedOutput::default()
    }
}

fn transcribe(message: Json<'_>) -> String {
    let [role, blocks] = message.fields(["role", "blocks"]);
    let blocks = blocks.items().map(|block| {
        let field = |name| block.get(name).display();
        match field("type").as_str() {
            "text" => field("text"),
            "tool-call" => format!("→ {} {}", field("name"), field("input")),
            "tool-result" => format!("← {}", field("output")),
            other => format!("[{other}] {}", field("alt")),
        }
    });
    format!(
        "[{}]\n{}\n",
        role.display(),
        blocks.collect::<Vec<_>>().join("\n")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_padded_pointer_is_not_shown_as_output_that_was_cut() {
        let padded = r#"{"version": 3, "transcriptPath": "/t.jsonl", "messages": [],
            "limited": true, "warnings": ["Update Orca to read this."]}"#;
        let output = SavedOutput::parse(padded).unwrap();
        assert!(!output.truncated && output.warnings[0].contains("only a reference"));
        assert_eq!(output.warnings[1..], ["The transcript is at /t.jsonl."]);
    }
}
