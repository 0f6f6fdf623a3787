//! Starting and stopping the HTTP server.

use std::future::IntoFuture;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use orca_model::Source;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::Notify;

use crate::http::{self, Guard};
use crate::live::Updates;
use crate::view::Renderer;
use crate::{Config, address};

/// How many pages may be rendered at once. Some may only be waiting for a slow machine.
const RENDER_THREADS: usize = 16;

/// A server that holds its port, and answers once it is [`run`](Self::run).
///
/// It brings its own runtime, so call it from ordinary code and not from an async task.
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    address: SocketAddr,
    guard: Guard,
    renderer: Renderer,
    poll_interval: Duration,
    stop: Arc<Notify>,
}

/// Makes [`Server::run`] return, from any thread.
#[derive(Clone, Debug)]
pub struct Stopper(Arc<Notify>);

impl Stopper {
    /// Stops the server, or makes it return at once if it has not started yet.
    pub fn stop(&self) {
        self.0.notify_one();
    }
}

impl Server {
    /// Takes the port.
    ///
    /// # Errors
    /// If the port is taken, the address cannot be used, or the token or a host name is unusable.
    pub fn bind(source: Source, config: Config) -> Result<Self, Error> {
        let runtime = runtime::Builder::new_current_thread()
            .max_blocking_threads(RENDER_THREADS)
            .enable_all()
            .build()
            .map_err(Error::System)?;
        let refused = |cause: io::Error| match (cause.kind(), config.address) {
            (io::ErrorKind::AddrInUse, address) => Error::PortTaken { address },
            (_, address) => Error::Listen { address, cause },
        };
        let listener = runtime
            .block_on(TcpListener::bind(config.address))
            .map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(Self {
            runtime,
            listener,
            address,
            guard: Guard::new(address, &config)?,
            poll_interval: config.poll_interval,
            renderer: Renderer::new(source, config.ledger, config.scope),
            stop: Arc::default(),
        })
    }

    /// The address it listens on, with the port that the system chose if that was left to it.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address of its first page, without the token.
    pub fn url(&self) -> String {
        page_url(self.address)
    }

    /// The same with the token, which opens the page for anyone.
    pub fn url_with_token(&self) -> String {
        with_token(&self.url(), self.guard.token())
    }

    /// Whether even the account that runs it needs the token.
    pub fn needs_token(&self) -> bool {
        !self.guard.trusts_owner()
    }

    /// A handle that stops it without a signal.
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.stop))
    }

    /// Serves until Ctrl-C, `SIGTERM` or [`Stopper::stop`]. Open streams are cut, not
    /// waited for: a page that reconnects misses nothing.
    ///
    /// # Errors
    /// If the signals cannot be listened for.
    pub fn run(self) -> Result<(), Error> {
        let outcome = self.runtime.block_on(async {
            let interrupted = interruption()?;
            let (updates, _watcher) = Updates::start(self.renderer, self.poll_interval);
            let routes = http::router(updates, self.guard)
                .into_make_service_with_connect_info::<http::Peer>();
            let serving = axum::serve(self.listener, routes);
            tokio::select! {
                outcome = serving.into_future() => outcome,
                () = interrupted => Ok(()),
                () = self.stop.notified() => Ok(()),
            }
        });
        self.runtime.shutdown_background();
        outcome.map_err(Error::System)
    }
}

/// The address at which this machine reaches a server that listens on `address`.
pub fn page_url(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}/")
}

/// A [`page_url`] that brings a token with it.
pub fn with_token(page: &str, token: &str) -> String {
    format!("{page}?token={}", address::encode(token))
}

/// Where a finding is shown, under a [`page_url`].
pub fn url_of(page: &str, finding: &orca_model::Finding) -> String {
    format!(
        "{}{}",
        page.trim_end_matches('/'),
        address::of_finding(finding)
    )
}

#[cfg(unix)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// A failure to serve. Each message names the cause and leaves advice to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another program listens on the port.
    #[error("port {} is already in use on {}", address.port(), address.ip())]
    PortTaken {
        /// The address that was asked for.
        address: SocketAddr,
    },

    /// The address is not this machine's, or this user may not listen on the port.
    #[error("could not listen on {address} ({cause})")]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the operating system said.
        #[source]
        cause: io::Error,
    },

    /// The token is empty, and so would keep nobody out.
    #[error("the token is empty")]
    EmptyToken,

    /// A name given to [`Config::allow_host`](crate::Config::allow_host) could never match.
    #[error("{name:?} is not a host name")]
    InvalidHost {
        /// The name as it was given.
        name: String,
    },

    /// The system refused something that any server needs: threads, signals or random bytes.
    #[error("could not run the server ({0})")]
    System(io::Error),
}
