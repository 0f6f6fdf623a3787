//! One line of styled text that a terminal will only display.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use orca_model::present::{self, Label};
use orca_model::printable;

/// What a piece of text means. These are the terminal's own colours, so they suit its theme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Dim,
    Strong,
    Good,
    Active,
    Warning,
    Bad,
    Match,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Dim => Style::new().dimmed(),
            Self::Strong => Style::new().bold(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Active => AnsiColor::Cyan.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Match => Style::new().bold().underline(),
        }
    }
}

impl From<present::Tone> for Tone {
    fn from(tone: present::Tone) -> Self {
        match tone {
            present::Tone::Muted => Self::Dim,
            present::Tone::Active => Self::Active,
            present::Tone::Good => Self::Good,
            present::Tone::Warning => Self::Warning,
            present::Tone::Bad => Self::Bad,
            _ => Self::Plain,
        }
    }
}

/// Text loses its escapes, controls and line breaks as it is added, so any text may be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    pieces: Vec<(Tone, String)>,
}

impl Line {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    /// A state, in the words and the tone that the model gives it.
    pub(crate) fn label(state: impl Into<Label>) -> Self {
        state.into().into()
    }

    /// The parts that are not empty, with `separator` between them.
    pub(crate) fn join(separator: &str, parts: impl IntoIterator<Item: Into<Self>>) -> Self {
        let parts = parts
            .into_iter()
            .map(Into::into)
            .filter(|part| !part.is_empty());
        parts
            .reduce(|line, part| line.dim(separator).then(part))
            .unwrap_or_default()
    }

    pub(crate) fn toned(mut self, tone: Tone, text: impl Display) -> Self {
        let text = printable(&text.to_string()).replace(['\n', '\t'], " ");
        if !text.is_empty() {
            self.pieces.push((tone, text));
        }
        self
    }

    pub(crate) fn plain(self, text: impl Display) -> Self {
        self.toned(Tone::Plain, text)
    }

    pub(crate) fn dim(self, text: impl Display) -> Self {
        self.toned(Tone::Dim, text)
    }

    pub(crate) fn strong(self, text: impl Display) -> Self {
        self.toned(Tone::Strong, text)
    }

    pub(crate) fn then(mut self, rest: impl Into<Self>) -> Self {
        self.pieces.extend(rest.into().pieces);
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The text without styles, and the tone that it starts in.
    pub(super) fn flatten(self) -> (Tone, String) {
        let tone = self.pieces.first().map_or(Tone::Plain, |(tone, _)| *tone);
        (
            tone,
            self.pieces.into_iter().map(|(_, text)| text).collect(),
        )
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|(tone, text)| {
            let style = tone.style();
            write!(f, "{style}{text}{style:#}")
        })
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::new().plain(text)
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::new().plain(text)
    }
}

impl From<Label> for Line {
    fn from(label: Label) -> Self {
        Self::new().toned(label.tone.into(), label.text)
    }
}

impl From<usize> for Line {
    fn from(number: usize) -> Self {
        Self::new().plain(number)
    }
}

impl<T: Into<Line>> From<Option<T>> for Line {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}
