//! Sending alerts. Each channel has a thread, so a slow one holds up neither another nor the viewer.
//! What is due to a channel is decided by its [`Outbox`].

mod hook;
mod message;
mod sender;
mod webhook;

use std::sync::Arc;

use anyhow::Result;
use orca_model::alerts::Outbox;
use orca_model::{Finding, Snapshot, Watcher};

use self::hook::Hook;
use self::message::Notification;
use self::sender::{Event, Failure, Sender};
use self::webhook::Webhook;
use crate::args::NotifyArgs;
use crate::context::Context;

/// Everywhere that alerts go.
pub(crate) struct Channels(Vec<Channel>);

enum Channel {
    Hook(Hook),
    Webhook(Webhook),
}

impl Channels {
    pub(crate) fn new(args: &NotifyArgs) -> Result<Self> {
        let hook = args.notify_command.clone().map(Hook::new).transpose()?;
        let webhooks = args.notify_url.iter().zip(1..).map(|(url, number)| {
            let number = (args.notify_url.len() > 1).then_some(number);
            Channel::Webhook(Webhook::new(url.clone(), number, args.notify_format))
        });
        let channels = hook.map(Channel::Hook).into_iter().chain(webhooks);
        Ok(Self(channels.collect()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sends alerts for as long as the watcher is held. They link to `page`, and `warn` is told of
    /// each failure.
    pub(crate) fn start(
        self,
        context: &Context,
        page: Option<String>,
        warn: impl Fn(String) + Send + Sync + 'static,
    ) -> Option<Watcher> {
        if self.is_empty() {
            return None;
        }
        let warn = Arc::new(warn);
        let start = |channel: Channel| {
            let directory = context.data_directory.as_deref();
            let outbox = Outbox::open(directory, &channel.identity(), &context.snapshot);
            let sender = Sender {
                channel: Arc::new(channel),
                outbox,
                snapshot: Arc::clone(&context.snapshot),
                page: page.clone(),
                warn: warn.clone(),
            };
            sender.start()
        };
        let senders: Vec<_> = self.0.into_iter().map(start).collect();
        let scope = context.scope.clone();
        Some(context.source.watch(context.interval, move |snapshot| {
            let snapshot = Arc::new(scope.narrow(&snapshot, &[]));
            for sender in &senders {
                // A sender is gone only if its thread has panicked, which has been printed.
                let _ = sender.send(Event::Changed(Arc::clone(&snapshot)));
            }
        }))
    }

    /// Sends one finding, marked as a test, through every channel once. It gives each one's name
    /// and, if it failed, the rest of a sentence about it.
    pub(crate) fn test(
        &self,
        snapshot: &Snapshot,
        finding: &Finding,
    ) -> Vec<(String, Option<String>)> {
        let sample = [Notification::new(snapshot, finding, None).marked_as_test()];
        let failure = |channel: &Channel| channel.send(&sample).err().map(|failure| failure.cause);
        Vec::from_iter(
            self.0
                .iter()
                .map(|channel| (channel.name(), failure(channel))),
        )
    }
}

impl Channel {
    fn name(&self) -> String {
        match self {
            Self::Hook(hook) => hook.name(),
            Self::Webhook(webhook) => webhook.name(),
        }
    }

    fn identity(&self) -> String {
        match self {
            Self::Hook(hook) => hook.name(),
            Self::Webhook(webhook) => webhook.identity(),
        }
    }

    /// A hook is started once for each finding, and at once.
    fn gathers_bursts(&self) -> bool {
        matches!(self, Self::Webhook(_))
    }

    fn send(&self, burst: &[Notification]) -> Result<(), Failure> {
        match self {
            Self::Webhook(webhook) => webhook.post(burst),
            Self::Hook(hook) => burst.iter().try_for_each(|notification| {
                let ran = hook.run(&notification.document.to_string());
                ran.map_err(|cause| Failure {
                    cause,
                    retry_after: None,
                })
            }),
        }
    }
}
