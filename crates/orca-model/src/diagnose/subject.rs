//! The agent that a rule is about, with all that depends on its place in a Run: what it is called,
//! what its finding holds up, and how it can be reached.

use super::context::{RuleContext, quote};
use super::setting::Setting;
use crate::data::{Command, Finding, FindingKind, Handle, Host, Session};
use crate::reconstruct::AttemptFacts;
use crate::system::text::excerpt;

pub(super) struct Subject<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) session: &'a Session,
    pub(super) seat: Seat<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Seat<'a> {
    /// It has this attempt in hand.
    Worker(&'a RuleContext<'a>, &'a AttemptFacts<'a>),
    Coordinator(&'a RuleContext<'a>),
    /// No run answers for it. It may be hosted for another Orca, or have finished its task.
    Alone,
}

impl<'a> Subject<'a> {
    pub(super) fn in_run(cx: &'a RuleContext<'a>, session: &'a Session, seat: Seat<'a>) -> Self {
        Self {
            setting: cx.setting,
            session,
            seat,
        }
    }
    /// Its name, for use inside a sentence.
    pub(super) fn who(&self) -> String {
        match self.seat {
            Seat::Worker(cx, attempt) => cx.who(attempt),
            Seat::Coordinator(_) => "the coordinator".to_owned(),
            Seat::Alone => format!("“{}”", excerpt(&self.session.title, 60)),
        }
    }

    /// Its name, with a worker's task.
    pub(super) fn who_on_what(&self) -> String {
        self.who() + &self.on_what()
    }

    /// ` on “Card form”` for a worker, and otherwise nothing.
    pub(super) fn on_what(&self) -> String {
        match self.seat {
            Seat::Worker(cx, attempt) => format!(" on {}", cx.what(attempt)),
            _ => String::new(),
        }
    }

    /// Whether a Run waits for it, so that even an ordinary exit is trouble.
    pub(super) fn is_needed(&self) -> bool {
        match self.seat {
            Seat::Worker(..) => true,
            Seat::Coordinator(cx) => cx.is_open(),
            Seat::Alone => self.is_hosted(),
        }
    }

    fn is_hosted(&self) -> bool {
        let session = self.session;
        session.is_worker() && session.run_id.is_none() && session.settled_at.is_none()
    }

    /// A blocked finding about it, which holds up whatever waits for it.
    pub(super) fn finding(&self, kind: FindingKind, summary: String) -> Finding {
        let session = self.session;
        let mut finding = match self.seat {
            Seat::Worker(cx, attempt) => cx
                .about_attempt(attempt, kind, &attempt.row.id, summary)
                .attempt_row(attempt),
            Seat::Coordinator(cx) => cx.about_coordinator(kind, &cx.records.head.id, summary),
            Seat::Alone => {
                let hosted = session.attempt_id.clone().filter(|_| self.is_hosted());
                let subject = match &hosted {
                    Some(id) => format!("attempt:{id}"),
                    None => format!("agent:{}", session.id),
                };
                Finding {
                    attempt_id: hosted,
                    ..Finding::new(kind, &subject, summary)
                }
            }
        };
        finding.project = finding.project.or_else(|| session.project.clone());
        finding.session_id = Some(session.id.clone());
        finding.occurrence.changed_at = session.seen_at();
        finding
    }

    /// A suspect finding that holds nothing up.
    pub(super) fn warning(&self, kind: FindingKind, summary: String) -> Finding {
        self.finding(kind, summary)
            .suspect()
            .holding_up(Default::default())
    }

    /// Its terminal in this Orca, while the agent is in it.
    fn terminal(&self) -> Option<Handle> {
        let handle = match self.seat {
            Seat::Worker(_, attempt) => attempt.local_terminal().cloned(),
            Seat::Coordinator(cx) => cx.present_coordinator(),
            Seat::Alone => self.session.handle.clone(),
        };
        handle.filter(|handle| handle.is_terminal())
    }

    /// The command that shows what it has said and done last.
    pub(super) fn look(&self) -> Option<Command> {
        if let Seat::Worker(cx, attempt) = self.seat {
            return cx.read_worker(attempt);
        }
        // An archive has no transcript, nor has an agent that only Orca knows of.
        self.session.started_at?;
        let peek = self
            .setting
            .command("orca-viz", &["peek", self.plain_id()?]);
        Some(peek.look("Shows what it has said and run."))
    }

    /// The id comes from a file's name, and must not pass for a flag.
    fn plain_id(&self) -> Option<&str> {
        Some(self.session.id.as_str()).filter(|id| id.starts_with(char::is_alphanumeric))
    }

    /// Adds the command that opens its terminal, or else says where it runs.
    pub(super) fn with_way_in(&self, finding: Finding, note: &str) -> Finding {
        match self.setting.open_terminal(self.terminal().as_ref(), note) {
            Some(open) => finding.command(open),
            None => finding.detail_if(self.whereabouts()),
        }
    }

    /// Adds the command that types a sentence into its terminal, or else says where it runs.
    pub(super) fn with_nudge(&self, finding: Finding, sentence: &str, note: &str) -> Finding {
        match self.terminal() {
            Some(terminal) => finding.command(self.setting.nudge(&terminal, sentence, note)),
            None => finding.detail_if(self.whereabouts()),
        }
    }

    fn whereabouts(&self) -> Option<String> {
        let session = self.session;
        let directory = quote(session.cwd.as_ref()?);
        let place = match &session.host {
            Some(Host::Local) => ", in one of Orca's panes".to_owned(),
            Some(host) => format!(", on {}", quote(&host.to_string())),
            None => String::new(),
        };
        let process = session.pid.map(|pid| format!(", as process {pid}"));
        let (who, kind, process) = (self.who(), &session.kind, process.unwrap_or_default());
        let runs = if session.has_exited() { "ran" } else { "runs" };
        Some(format!(
            "{who} is the {kind} session that {runs} in {directory}{place}{process}."
        ))
    }

    /// Starts its program on the same session. A second process would write over a living one, so
    /// this is only for an agent whose exit is certain.
    pub(super) fn resume(&self) -> Option<Command> {
        let session = self.session;
        session.exit().filter(|exit| !exit.inferred)?;
        self.plain_id()?;
        let (program, words) = session.resume.split_first()?;
        let note = format!("Resumes {}, with its conversation so far.", self.who());
        let line = self
            .setting
            .command(program, &Vec::from_iter(words.iter().map(String::as_str)));
        Some(line.in_directory(session.cwd.as_deref()).fix(note))
    }
}
