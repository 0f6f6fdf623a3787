//! A released worker's terminal tail or transcript, as plain text.

use super::{Cell, Loose, object, shape};
use crate::SavedOutput;
use crate::text::redact;

shape!(Content {
    lines,
    messages,
    truncated,
    limited,
    warnings
});
shape!(Message { role, blocks });
shape!(Block {
    r#type,
    text,
    name,
    input,
    output,
    alt
});

impl Cell for SavedOutput {
    fn parse(text: &str) -> Option<Self> {
        let content: Content<'_> = object(text)?;
        let lines = content
            .lines
            .items()
            .map(|line| line.cell().unwrap_or_default());
        let messages = content
            .messages
            .items()
            .map(|message| transcribe(&message.fields()));
        let text = lines.chain(messages).collect::<Vec<_>>().join("\n");
        let mut warnings = content.warnings.strings();
        if !content.lines.is_present() && !content.messages.is_present() {
            warnings.push("Orca kept only a reference to this chat or transcript.".to_owned());
        }
        Some(Self {
            // Orca redacts line by line, which misses a token that the terminal wrapped.
            text: redact(text.trim_end()).into_owned(),
            truncated: [content.truncated, content.limited]
                .map(Loose::parse)
                .contains(&Some(true)),
            warnings,
        })
    }
}

fn transcribe(message: &Message<'_>) -> String {
    let blocks = message.blocks.items().map(|block| {
        let block: Block<'_> = block.fields();
        match block.r#type.display().as_str() {
            "text" => block.text.display(),
            "tool-call" => format!("→ {} {}", block.name.display(), block.input.display()),
            "tool-result" => format!("← {}", block.output.display()),
            other => format!("[{other}] {}", block.alt.display()),
        }
    });
    format!(
        "[{}]\n{}\n",
        message.role.display(),
        blocks.collect::<Vec<_>>().join("\n")
    )
}
