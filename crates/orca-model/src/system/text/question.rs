//! Finding the question with which a message ends.
//!
//! People leave a tool that alerts too much, so a question counts only if it is in the last
//! paragraph, is put to the reader, and is more than a pleasantry.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::pattern;

/// What may follow a question and still leave it the point of the message, in characters.
const LONGEST_AFTERTHOUGHT: usize = 200;

/// A question that a message leaves with its reader.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ClosingQuestion<'a> {
    /// The question alone, without markup.
    pub(crate) sentence: String,
    /// The message from the start of the question's paragraph, with any options that follow.
    pub(crate) passage: &'a str,
}

/// One paragraph, heading or item of a list.
struct Passage {
    start: usize,
    text: String,
    is_item: bool,
}

pub(crate) fn closing_question(message: &str) -> Option<ClosingQuestion<'_>> {
    let blocks = blocks(message);
    // A list at the end holds the options of the question before it, or is a list of questions.
    let last_paragraph = blocks.iter().rposition(|block| !block.is_item).unwrap_or(0);
    let ending = blocks.get(last_paragraph..)?;
    let is_afterthought = matches!(ending, [only] if only.text.len() <= LONGEST_AFTERTHOUGHT && speaks_to_reader(&only.text));
    let before = blocks[..last_paragraph]
        .iter()
        .rposition(|block| !block.is_item)
        .filter(|_| is_afterthought);
    [Some(last_paragraph), before]
        .into_iter()
        .flatten()
        .find_map(|first| {
            let sentence = blocks[first..]
                .iter()
                .enumerate()
                .find_map(|(place, block)| {
                    question_in(
                        &block.text,
                        first + place + 1 == blocks.len() && !block.is_item,
                    )
                });
            Some(ClosingQuestion {
                sentence: sentence?.to_owned(),
                passage: &message[blocks[first].start..],
            })
        })
}

/// Code, quotations and tables put no question to the reader, and are left out.
fn blocks(message: &str) -> Vec<Passage> {
    let (mut blocks, mut lists, mut hidden) = (Vec::<Passage>::new(), 0_u32, 0_u32);
    for (event, range) in Parser::new_ext(message, Options::ENABLE_TABLES).into_offset_iter() {
        let text = match &event {
            Event::Text(text) => text.to_string(),
            Event::Code(code) => code.replace('?', ""),
            Event::SoftBreak | Event::HardBreak => " ".to_owned(),
            _ => String::new(),
        };
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Table(_)) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Table) => hidden -= 1,
            _ if hidden > 0 => {}
            Event::Start(Tag::List(_)) => lists += 1,
            Event::End(TagEnd::List(_)) => lists -= 1,
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::Item) => {
                blocks.push(Passage {
                    start: range.start,
                    text,
                    is_item: lists > 0,
                })
            }
            _ => blocks
                .last_mut()
                .into_iter()
                .for_each(|block| block.text += &text),
        }
    }
    blocks
}

fn question_in(text: &str, is_last_paragraph: bool) -> Option<&str> {
    static SENTENCE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\S.*?(?:[.!?]\)?(?:\s|$)|[。！？]|$)"));
    static PLEASANTRY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \b anything\ (?:else|more) \b | \b how\ (?:can|may)\ i\ (?:help|assist) \b
                  | \b what\ can\ i\ (?:help|do\ for) \b | \b on\ your\ mind \?
                  | \b what\ (?:would\ you\ like|do\ you\ (?:want|need)|should\ we|are\ we)
                    (?:\ (?:me|to|do|work|working|on|help|you|with|next|today|now))* \?",
        )
    });
    SENTENCE.find_iter(text).find_map(|found| {
        let (sentence, rest) = (found.as_str().trim(), text[found.end()..].trim());
        // An agent that asks and then goes on is mostly answering itself.
        let is_for_reader = speaks_to_reader(sentence) || is_last_paragraph && rest.is_empty();
        let is_question = sentence.trim_end_matches(')').ends_with(['?', '？']);
        let is_near_end = rest.len() <= LONGEST_AFTERTHOUGHT || rest.ends_with(['?', '？']);
        (is_question && is_for_reader && is_near_end && !PLEASANTRY.is_match(sentence))
            .then_some(sentence)
    })
}

fn speaks_to_reader(sentence: &str) -> bool {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:you|your|me|we|shall|should|want|which|prefer|ok|okay|proceed|(?:can|may|do) i)\b",
        )
    });
    ADDRESS.is_match(sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_question_that_is_left_with_the_reader_counts() {
        for (message, question) in [
            (
                "Built. Shall I **deploy** now, or wait?",
                Some("Shall I deploy now, or wait?"),
            ),
            (
                "Two ways.\n\nWhich do you want?\n\n1. Postgres\n2. SQLite",
                Some("Which do you want?"),
            ),
            (
                "Should I use v1.2 or v2? I'd take v2.",
                Some("Should I use v1.2 or v2?"),
            ),
            (
                "Open points:\n\n- Do you need Windows?\n- Is CI slow?",
                Some("Do you need Windows?"),
            ),
            (
                "Want me to push it?\n\nLet me know, and I'll go on.",
                Some("Want me to push it?"),
            ),
            (
                "完成しました。デプロイしますか？",
                Some("デプロイしますか？"),
            ),
            ("Shall I? No need.\n\nAll tests pass.", None),
            ("Why did it fail? The cache was stale.", None),
            ("Done. Is there anything else you need?", None),
            ("Hello! What would you like to work on today?", None),
            ("What would you like me to help you with?", None),
            ("What do you need help with?", None),
            ("Got it. What's on your mind?", None),
            ("It now calls `user?`", None),
            ("The dialog says “Are you sure?”", None),
            ("Added:\n\n```\nask('Do you agree?')\n```", None),
            ("## What changed?\n\n- The footer", None),
            ("", None),
        ] {
            let found = closing_question(message).map(|question| question.sentence);
            assert_eq!(found.as_deref(), question, "{message}");
        }
    }
}
