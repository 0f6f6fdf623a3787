//! The facts that a source can supply. Later steps ask for these, never for a column or a version.

use std::collections::BTreeSet;

macro_rules! features {
    ($($variant:ident = $name:literal since $version:literal, $label:literal;)*) => {
        /// Something that is lost when a column is missing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Feature {
            $($variant,)*
        }

        impl Feature {
            pub(crate) const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its name in archives.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The first schema version that is known to have all of its columns.
            pub(crate) fn since(self) -> i64 {
                match self {
                    $(Self::$variant => $version,)*
                }
            }

            /// How a notice names it.
            pub(crate) fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }
        }
    };
}

features! {
    Tasks = "tasks" since 0, "tasks";
    TaskStatuses = "task_statuses" since 0, "task statuses";
    TaskTimes = "task_times" since 0, "task times and waves";
    Specs = "specs" since 0, "specs";
    Results = "results" since 0, "results";
    Dependencies = "dependencies" since 0, "dependencies";
    Parents = "parents" since 0, "parent tasks";
    Attempts = "attempts" since 0, "attempts";
    Assignees = "assignees" since 0, "agents";
    AttemptTimes = "attempt_times" since 0, "attempt times";
    Failures = "failures" since 0, "failure counts and reasons";
    Messages = "messages" since 0, "messages";
    MessageTexts = "message_texts" since 0, "message texts";
    MessageTimes = "message_times" since 0, "message times";
    Payloads = "payloads" since 0, "links from messages to tasks";
    Replies = "replies" since 0, "links from replies to messages";
    Priorities = "priorities" since 0, "message priorities";
    ReadMarks = "read_marks" since 0, "unread mail";
    Gates = "gates" since 0, "gates";
    Heartbeats = "heartbeats" since 3, "heartbeat times";
    TypedMail = "typed_mail" since 3, "mail typed into terminals";
    Creators = "creators" since 4, "task creators";
    Titles = "titles" since 5, "task titles";
    Panes = "panes" since 6, "agents' panes";
    Runs = "runs" since 17, "Runs";
    RunLinks = "run_links" since 17, "nested Runs";
    Objectives = "objectives" since 17, "objectives and times of Runs";
    Coordinators = "coordinators" since 17, "coordinators";
    Questions = "questions" since 17, "question states";
    Deliveries = "deliveries" since 17, "deliveries";
    Workers = "workers" since 17, "worker details";
    Processes = "processes" since 17, "process identities";
    RemoteWorkers = "remote_workers" since 17, "remote workers";
    Relay = "relay" since 17, "mail between servers";
    HostedWorkers = "hosted_workers" since 17, "workers hosted for other servers";
    Adoption = "adoption" since 21, "work adopted from before Runs";
    Terminals = "terminals" since 23, "hosts and leftover terminals";
    SavedOutput = "saved_output" since 23, "saved output";
    PastCoordinators = "past_coordinators" since 29, "earlier coordinators";
    ExitCauses = "exit_causes" since 29, "exit causes";
    Lineage = "lineage" since 31, "sub-workers";
    WorkerMailboxes = "worker_mailboxes" since 34, "deliveries to workers";
    Chats = "chats" since 42, "chat agents";
    AutoRelease = "auto_release" since 44, "terminals that close themselves";
    FollowUps = "follow_ups" since 46, "follow-up links";
    AgentSessions = "agent_sessions" since 46, "recorded transcript paths";
    Presence = "presence" since 50, "worker presence";
    QuestionTimeouts = "question_timeouts" since 50, "questions that Orca gave up on";
    PairedServers = "paired_servers" since 50, "paired servers";
}

impl Feature {
    /// Those with these names, which an archive or another machine gave. Any other name is from a
    /// newer orca-viz.
    pub(crate) fn named(names: &[String]) -> Features {
        let is_named = |feature: &Self| names.iter().any(|name| name == feature.name());
        Self::ALL.iter().copied().filter(is_named).collect()
    }

    pub(crate) fn names_of(features: &Features) -> Vec<String> {
        let names = features.iter().map(|feature| feature.name().to_owned());
        names.collect()
    }

    /// Whether a user of an older Orca would notice that it is missing.
    pub(crate) fn is_notable(self) -> bool {
        use Feature::*;
        matches!(
            self,
            Heartbeats
                | Creators
                | Titles
                | Runs
                | Workers
                | SavedOutput
                | ExitCauses
                | Lineage
                | Chats
                | FollowUps
                | Presence
        )
    }
}

/// The features that one source has.
pub(crate) type Features = BTreeSet<Feature>;
