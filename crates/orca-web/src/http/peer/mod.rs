//! Asking the operating system whose a connection is.
//!
//! Loopback is open to every account on a machine, while the files that the pages show are private.
//! Both ends of such a connection are in the system's table of sockets, so the owner of the other
//! end can be looked up. Whatever is not found there is taken for a stranger's.

#[cfg(target_os = "linux")]
mod linux;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

/// The other end of one connection.
#[derive(Clone)]
pub(crate) struct Peer {
    /// Its address, and then the server's.
    ends: Option<(SocketAddr, SocketAddr)>,
    is_owner: Arc<OnceCell<bool>>,
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // Events are small, and Nagle's algorithm would hold them back.
        let _ = stream.io().set_nodelay(true);
        let server = stream.io().local_addr().ok();
        Self {
            ends: server.map(|server| (*stream.remote_addr(), server)),
            is_owner: Arc::default(),
        }
    }
}

impl Peer {
    /// Whether it belongs to the account that runs the server.
    pub(super) async fn is_owner(&self) -> bool {
        let ends = self.ends;
        let look = move || ends.is_some_and(|(client, server)| is_own(client, server));
        let ask = async || spawn_blocking(look).await.unwrap_or(false);
        *self.is_owner.get_or_init(ask).await
    }
}

/// Whether this system tells whose a connection to `server` is, found by making one.
pub(super) fn can_be_told(server: SocketAddr) -> bool {
    let Ok(stream) = std::net::TcpStream::connect(server) else {
        return false;
    };
    stream
        .local_addr()
        .is_ok_and(|client| is_own(client, server))
}

#[cfg(target_os = "linux")]
fn is_own(client: SocketAddr, server: SocketAddr) -> bool {
    linux::owner(client, server) == Some(rustix::process::geteuid().as_raw())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_own(client: SocketAddr, server: SocketAddr) -> bool {
    let user = rustix::process::geteuid().as_raw().to_string();
    let listed = std::process::Command::new("/usr/sbin/lsof")
        .args([
            "-nPw",
            "-Fn",
            "-a",
            "-u",
            &user,
            &format!("-iTCP:{}", client.port()),
        ])
        .output();
    let wanted = format!("n{client}->{server}");
    listed.is_ok_and(|listed| {
        String::from_utf8_lossy(&listed.stdout)
            .lines()
            .any(|line| line == wanted)
    })
}

#[cfg(windows)]
fn is_own(client: SocketAddr, server: SocketAddr) -> bool {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let same_user = || {
        let program =
            std::path::Path::new(&std::env::var_os("SystemRoot")?).join(r"System32\netstat.exe");
        let listed = std::process::Command::new(program)
            .arg("-ano")
            .output()
            .ok()?;
        let wanted = ["TCP".to_owned(), client.to_string(), server.to_string()];
        let table = String::from_utf8_lossy(&listed.stdout);
        let row = table
            .lines()
            .find(|row| row.split_whitespace().take(3).eq(&wanted))?;
        let ids = [
            row.split_whitespace().last()?.parse().ok()?,
            std::process::id(),
        ]
        .map(Pid::from_u32);

        let mut system = System::new().ok()?;
        let with_user = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, with_user);
        let [theirs, ours] = ids.map(|id| system.process(id)?.user_id());
        Some(theirs? == ours?)
    };
    same_user() == Some(true)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn only_an_open_connection_has_an_owner() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let other_listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let client = stream.local_addr().unwrap();
        assert!(is_own(client, server));
        let mapped = TcpStream::connect(("::ffff:127.0.0.1", server.port())).unwrap();
        assert!(is_own(mapped.local_addr().unwrap(), server));
        assert!(!is_own(other_listener.local_addr().unwrap(), server));
        drop(stream);
        assert!(!is_own(client, server));
    }
}
