//! Why a server could not start.

use std::io;
use std::net::SocketAddr;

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
