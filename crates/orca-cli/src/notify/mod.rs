//! Sending alerts. Each channel has a thread, so a slow one holds up neither another nor the viewer.

mod hook;
mod message;
mod outbox;
mod webhook;

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::Result;
use orca_model::{Alert, Alerts, Need, Snapshot, Watcher};

use self::hook::Hook;
use self::message::Notification;
use self::outbox::{Event, Timing};
use self::webhook::Webhook;
use crate::args::NotifyArgs;
use crate::context::Context;

/// Everywhere that alerts go.
pub(crate) struct Channels {
    hook: Option<Hook>,
    webhooks: Vec<Webhook>,
}

/// How one channel took a test.
pub(crate) struct TestResult {
    pub(crate) channel: String,
    /// It continues a sentence about the channel.
    pub(crate) failure: Option<String>,
}

impl Channels {
    pub(crate) fn new(args: &NotifyArgs) -> Result<Self> {
        let webhooks = args.notify_url.iter().zip(1..).map(|(url, number)| {
            let number = (args.notify_url.len() > 1).then_some(number);
            Webhook::new(url.clone(), number, args.notify_format)
        });
        Ok(Self {
            hook: args.notify_command.clone().map(Hook::new).transpose()?,
            webhooks: webhooks.collect(),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hook.is_none() && self.webhooks.is_empty()
    }

    /// Sends alerts for as long as the watcher is held. `warn` is told of each failure.
    pub(crate) fn start(
        self,
        context: &Context,
        warn: impl Fn(String) + Send + Sync + 'static,
    ) -> Option<Watcher> {
        if self.is_empty() {
            return None;
        }
        let warn = Arc::new(warn);
        let hook = self.hook.map(|hook| {
            let ((sender, documents), warn) = (mpsc::channel(), Arc::clone(&warn));
            thread::spawn(move || hook.run_for_each(documents, &*warn));
            sender
        });
        let start_outbox = |webhook: Webhook| {
            let ((sender, events), warn) = (mpsc::channel(), Arc::clone(&warn));
            let warn = {
                let name = webhook.name();
                move |what| warn(format!("{name} {what}"))
            };
            thread::spawn(move || outbox::run(&events, Timing::USUAL, |it| webhook.post(it), warn));
            sender
        };
        let outboxes: Vec<_> = self.webhooks.into_iter().map(start_outbox).collect();

        let scope = context.scope.clone();
        let mut alerts = Alerts::new(&context.snapshot);
        Some(context.source.watch(context.interval, move |snapshot| {
            let snapshot = scope.narrow(&snapshot, &[]);
            for alert in alerts.changes(&snapshot) {
                let notification = |need| Notification::new(&snapshot, &need);
                let event = match alert {
                    Alert::Raised(need) | Alert::Escalated(need) => Event::New(notification(need)),
                    Alert::Returned(need) => Event::Returned(need.id().to_owned()),
                    Alert::Resolved(id) => Event::Resolved(id),
                    _ => continue,
                };
                // A receiver is gone only if its thread has panicked, which has been printed.
                if let (Some(hook), Event::New(notification)) = (&hook, &event) {
                    let _ = hook.send(notification.document.to_string());
                }
                for outbox in &outboxes {
                    let _ = outbox.send(event.clone());
                }
            }
        }))
    }

    /// Sends one need, marked as a test, through every channel once.
    pub(crate) fn test(&self, snapshot: &Snapshot, need: &Need<'_>) -> Vec<TestResult> {
        let sample = [Notification::new(snapshot, need).marked_as_test()];
        let hook = self.hook.iter().map(|hook| TestResult {
            channel: hook.name(),
            failure: hook.run(&sample[0].document.to_string()).err(),
        });
        let webhooks = self.webhooks.iter().map(|webhook| TestResult {
            channel: webhook.name(),
            failure: webhook.post(&sample).err().map(|failure| failure.cause),
        });
        hook.chain(webhooks).collect()
    }
}
