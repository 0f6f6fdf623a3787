//! Drawing the model's blocks as lines.

use anyhow::Result;
use chrono::Local;
use orca_model::present::{Block, FindingView, Label, Project, Text, Tone, Value};
use orca_model::{AgentStep, Command, Risk};

use super::Output;

/// How much of each finding is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Findings {
    /// What is wrong, and where.
    InBrief,
    /// With its evidence and its commands.
    InFull,
}

impl Output {
    pub(crate) fn blocks(&mut self, blocks: Vec<Block<'_>>, findings: Findings) -> Result<()> {
        let (mut indent, mut follows_finding) = (0, false);
        for block in blocks {
            let is_finding = matches!(block, Block::Finding(_));
            if follows_finding && !is_finding && !matches!(block, Block::Heading(_)) {
                self.gap()?;
            }
            follows_finding = is_finding;
            match block {
                Block::Heading(text) => {
                    self.heading(text)?;
                    indent = 2;
                }
                Block::Finding(view) if findings == Findings::InFull && !view.finding.snoozed => {
                    self.finding_in_full(&view)?
                }
                block => self.block(indent, block)?,
            }
        }
        Ok(())
    }

    /// A screen under its title.
    pub(crate) fn screen(
        &mut self,
        title: &str,
        mut blocks: Vec<Block<'_>>,
        findings: Findings,
    ) -> Result<()> {
        blocks.insert(0, Block::Heading(Text::quote(title)));
        self.blocks(blocks, findings)
    }

    pub(crate) fn block(&mut self, indent: usize, block: Block<'_>) -> Result<()> {
        match block {
            Block::Heading(text) | Block::Line(text) => self.wrapped(indent, text),
            Block::Drawing(text) => self.line(text),
            Block::Prose(text) => self.prose(indent, text),
            Block::Fields(fields) => self.fields(indent, fields),
            Block::Table(table) => self.table(table),
            Block::Projects(projects) => match Project::table(&projects) {
                table if table.rows.is_empty() => {
                    self.wrapped(indent, Text::muted("No agent is at work."))
                }
                table => self.table(table),
            },
            Block::Command(command) => self.command(command),
            Block::Finding(view) => self.finding_in_brief(&view),
            Block::Steps(steps) => steps.iter().try_for_each(|step| self.step(step)),
        }
    }

    fn finding_in_brief(&mut self, view: &FindingView<'_>) -> Result<()> {
        let age = view.finding.since.map(|since| Value::Age(since, view.now));
        let age = Text::muted(format!(" {:>4}  ", Text::from(age).to_string()));
        let snooze = view
            .snooze_end()
            .map(|end| Text::dotted([end, Text::name(&view.finding.id)]).dim());
        let line = Text::dotted([view.summary.clone(), view.place.clone(), snooze.into()]);
        self.hanging(Text::words("  ").then(view.state()).then(age), line)
    }

    fn finding_in_full(&mut self, view: &FindingView<'_>) -> Result<()> {
        self.gap()?;
        let lead = Text::from(view.state()).then("  ");
        self.hanging(lead, view.summary.clone().toned(Tone::Strong))?;
        view.explanation()
            .into_iter()
            .try_for_each(|block| match block {
                Block::Prose(quote) => self.prose(4, quote),
                block => self.block(2, block),
            })
    }

    /// The command has a line to itself, and is never wrapped, so that it can be copied whole.
    fn command(&mut self, command: &Command) -> Result<()> {
        let lead = Text::muted(format!("  To {:7}", command.purpose.label()));
        self.hanging(lead, command.note.as_str())?;
        if let Some(warning) = &command.warning {
            let (tone, label) = match command.risk {
                Risk::Destructive => (Tone::Bad, "Danger"),
                _ => (Tone::Warning, "Beware"),
            };
            let lead = Text::words(format!("  {label:10}")).toned(tone);
            self.hanging(lead, warning.as_str())?;
        }
        self.line(Text::words("    ").then(Text::quote(&command.line).toned(Tone::Active)))
    }

    pub(crate) fn step(&mut self, step: &AgentStep) -> Result<()> {
        let time = step.at.with_timezone(&Local).format("  %T  ");
        let kind = Label::from(step);
        let kind = Text::quote(format!("{kind:9} ")).toned(kind.tone);
        self.hanging(Text::muted(time.to_string()).then(kind), step.text.as_str())
    }
}
