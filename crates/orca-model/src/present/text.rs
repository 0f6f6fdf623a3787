//! One line of a screen: pieces with a tone and perhaps a link, which each front-end draws its way.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{Label, Span, Tone, cost};
use crate::data::time::{self, format_age};
use crate::data::{AgentName, RunId, Snapshot, Task, TaskId, Timestamp, Usage};
use crate::system::text::{excerpt, pattern};

/// A line of pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(pub Vec<Piece>);

/// Part of a [`Text`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// What it says.
    pub value: Value,
    /// How it stands out.
    pub tone: Tone,
    /// Where it leads.
    pub link: Option<Link>,
}

/// What a [`Piece`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Words of orca-viz's own.
    Words(Cow<'static, str>),
    /// Text from Orca or an agent, or a sentence that holds some.
    Quote(String),
    /// An id, a name or a path, which an agent may have chosen.
    Name(String),
    /// A moment, in the reader's time zone.
    Time(Timestamp),
    /// How long it is from the first moment to the second, which is the present.
    Age(Timestamp, Timestamp),
    /// A duration.
    Span(Span),
    /// The columns or files that something comes from. A screen may show these only on request.
    Source(String),
}

/// Something that has a screen of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// A run.
    Run(RunId),
    /// A task.
    Task(RunId, TaskId),
    /// What one of a run's agents did in it.
    Agent(RunId, AgentName),
    /// An agent, by its [full id](crate::Session::full_id).
    Session(String),
    /// The edits of a file.
    File(String),
    /// A web address that an agent gave.
    Url(String),
}

impl Value {
    /// The piece as plain text, where `clock` words a moment.
    pub fn words(&self, clock: impl FnOnce(Timestamp) -> String) -> Cow<'_, str> {
        match self {
            Self::Words(words) => Cow::Borrowed(words),
            Self::Quote(text) | Self::Name(text) => text.into(),
            Self::Time(at) => clock(*at).into(),
            Self::Age(at, now) => format_age(*now - *at).into(),
            Self::Span(span) => span.label().into(),
            Self::Source(source) => format!(" ({source})").into(),
        }
    }
}

impl Text {
    /// Words of orca-viz's own.
    pub fn words(words: impl Into<Cow<'static, str>>) -> Self {
        Value::Words(words.into()).into()
    }

    /// The same, quietly.
    pub fn muted(words: impl Into<Cow<'static, str>>) -> Self {
        Self::words(words).dim()
    }

    /// A quotation that stands out, such as a title.
    pub fn strong(text: impl Into<String>) -> Self {
        Self::quote(text).toned(Tone::Strong)
    }

    /// Text from Orca or an agent.
    pub fn quote(text: impl Into<String>) -> Self {
        Value::Quote(text.into()).into()
    }

    /// An id, a name or a path.
    pub fn name(name: impl Into<String>) -> Self {
        Value::Name(name.into()).into()
    }

    /// A machine's name, unless there is only one.
    pub fn machine(snapshot: &Snapshot, machine: Option<&str>) -> Self {
        snapshot.machine_label(machine).map(Self::name).into()
    }

    /// An estimated [`cost`], if there is one.
    pub fn cost(usage: Option<&Usage>) -> Self {
        usage.and_then(cost).map(Self::words).into()
    }

    /// A sentence of a finding's. The rules give times in UTC, and a screen gives every time alike.
    pub fn sentence(sentence: &str) -> Self {
        static TIME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"([0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}) UTC"));
        let (mut text, mut start) = (Self::default(), 0);
        for found in TIME.captures_iter(sentence) {
            if let Some(at) = time::parse(&found[1]) {
                text = text
                    .then(Self::quote(&sentence[start..found.get_match().start()]))
                    .then(Value::Time(at));
                start = found.get_match().end();
            }
        }
        text.then(Self::quote(&sentence[start..]))
    }

    /// What goes in front of something that is nested this deep. A long chain must leave room.
    pub fn nested(depth: usize) -> Self {
        Self::words("↳ ".repeat(depth.min(4)))
    }

    /// The same with each quotation as one line of at most `limit` characters.
    #[must_use]
    pub fn cut(mut self, limit: usize) -> Self {
        for piece in &mut self.0 {
            if let Value::Quote(quote) = &mut piece.value
                && quote.len() > limit
            {
                *quote = excerpt(quote, limit);
            }
        }
        self
    }

    /// `5m ago`.
    pub fn ago(at: Timestamp, now: Timestamp) -> Self {
        Self::from(Value::Age(at, now)).then(Self::words(" ago"))
    }

    /// `14:30 (5m ago)`.
    pub(super) fn moment(at: Timestamp, now: Timestamp) -> Self {
        let age = Self::words(" (")
            .then(Self::ago(at, now))
            .then(Self::words(")"));
        Self::from(Value::Time(at)).then(age.dim())
    }

    /// A duration, with the columns that it lies between.
    pub fn span(span: Span) -> Self {
        Self::from(Value::Span(span)).then(Self::source(span.caption()))
    }

    pub(super) fn source(source: impl Into<String>) -> Self {
        Self::from(Value::Source(source.into())).dim()
    }

    /// A title that leads to what it names, with that thing's id.
    pub fn titled(title: &str, id: &str, link: Link) -> Self {
        Self::dotted([Self::quote(title).linked(link), Self::name(id).dim()])
    }

    /// A run's label and id.
    pub(super) fn run(label: &str, id: &RunId) -> Self {
        Self::titled(label, id, Link::Run(id.clone()))
    }

    /// An agent's full id, which leads to its screen.
    pub(super) fn session(id: String) -> Self {
        Self::name(&id).linked(Link::Session(id))
    }

    /// A task's title and id.
    pub fn task(task: &Task) -> Self {
        Self::titled(
            &task.title,
            &task.id,
            Link::Task(task.run_id.clone(), task.id.clone()),
        )
    }

    /// The parts that are not empty, as `claude · opus`.
    pub fn dotted(parts: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::joined(" · ", parts)
    }

    /// The parts that are not empty, with a separator between them.
    pub fn joined(separator: &'static str, parts: impl IntoIterator<Item: Into<Self>>) -> Self {
        let parts = parts
            .into_iter()
            .map(Into::into)
            .filter(|part| !part.is_empty());
        parts
            .reduce(|text, part| text.then(Self::muted(separator)).then(part))
            .unwrap_or_default()
    }

    /// The same with more at its end.
    #[must_use]
    pub fn then(mut self, rest: impl Into<Self>) -> Self {
        self.0.extend(rest.into().0);
        self
    }

    /// The same in one tone.
    #[must_use]
    pub fn toned(mut self, tone: Tone) -> Self {
        self.0.iter_mut().for_each(|piece| piece.tone = tone);
        self
    }

    /// The same, quietly.
    #[must_use]
    pub fn dim(self) -> Self {
        self.toned(Tone::Muted)
    }

    /// The same, leading somewhere.
    #[must_use]
    pub fn linked(mut self, link: impl Into<Option<Link>>) -> Self {
        let link = link.into();
        self.0
            .iter_mut()
            .for_each(|piece| piece.link.clone_from(&link));
        self
    }

    /// Its words without their tones, where `clock` words a moment.
    pub fn plain(&self, clock: impl Fn(Timestamp) -> String) -> String {
        self.0
            .iter()
            .map(|piece| piece.value.words(&clock))
            .collect()
    }

    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where its first link leads.
    pub fn link(&self) -> Option<&Link> {
        self.0.iter().find_map(|piece| piece.link.as_ref())
    }
}

/// It displays without tones, and with its times in UTC.
impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.plain(|at| time::in_words(at).to_string()))
    }
}

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        let is_empty = value.words(|_| "0".to_owned()).is_empty();
        let piece = Piece {
            value,
            tone: Tone::Neutral,
            link: None,
        };
        Self(Vec::from_iter((!is_empty).then_some(piece)))
    }
}

/// A state can be one that this version does not know, under the name that Orca gave it.
impl From<Label> for Text {
    fn from(label: Label) -> Self {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " ,_".contains(letter);
        let text = if label.text.len() <= 32 && label.text.chars().all(is_plain) {
            Self::words(label.text)
        } else {
            Self::quote(label.text)
        };
        text.toned(label.tone)
    }
}

/// Text of unknown origin counts as a quotation.
impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::quote(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self::quote(text)
    }
}

impl<T: Into<Text>> From<Option<T>> for Text {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}
