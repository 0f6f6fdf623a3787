//! Asking Linux about one socket, as `sock_diag(7)` describes. The table in `/proc` would take
//! milliseconds to read for each connection, and can skip a row while it changes.

use std::net::{IpAddr, SocketAddr};

use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

/// The type of both the request and its answer. An error has another.
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;

/// Where the fields are in an answer, which is an `nlmsghdr` and then an `inet_diag_msg`.
const TYPE_AT: usize = 4;
const REMOTE_PORT_AT: usize = 22;
const USER_AT: usize = 80;
const INODE_AT: usize = 84;

/// The user who has the client's end of a connection.
pub(super) fn owner(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let (family, protocol) = (AddressFamily::NETLINK, Some(netlink::SOCK_DIAG));
    let kernel =
        net::socket_with(family, SocketType::DGRAM, SocketFlags::CLOEXEC, protocol).ok()?;
    net::send(&kernel, &request(client, server), SendFlags::empty()).ok()?;
    let mut answer = [0; 256];
    net::recv(&kernel, &mut answer, RecvFlags::DONTWAIT).ok()?;

    let is_socket = answer[TYPE_AT..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    // Without such a connection, the answer is about any socket that listens on the client's port.
    let is_connected = answer[REMOTE_PORT_AT..].starts_with(&server.port().to_be_bytes());
    // A socket that has been closed has no inode, and is said to be root's.
    let is_open = !answer[INODE_AT..].starts_with(&[0; 4]);
    let user = u32::from_ne_bytes(*answer[USER_AT..].first_chunk()?);
    (is_socket && is_connected && is_open).then_some(user)
}

/// An `nlmsghdr`, and then an `inet_diag_req_v2`.
fn request(client: SocketAddr, server: SocketAddr) -> Vec<u8> {
    const LENGTH: u32 = 72;
    let family = match client.ip().to_canonical() {
        IpAddr::V4(_) => AddressFamily::INET,
        IpAddr::V6(_) => AddressFamily::INET6,
    };
    let address = |end: SocketAddr| match end.ip().to_canonical() {
        IpAddr::V4(ip) => (u128::from(ip.to_bits()) << 96).to_be_bytes(),
        IpAddr::V6(ip) => ip.octets(),
    };
    let (sequence_and_sender, any_state) = ([0; 8], [u8::MAX; 4]);
    let (any_interface, no_cookie) = ([0; 4], [u8::MAX; 8]);
    [
        &LENGTH.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &sequence_and_sender,
        &[family.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &any_state,
        &client.port().to_be_bytes(),
        &server.port().to_be_bytes(),
        &address(client),
        &address(server),
        &any_interface,
        &no_cookie,
    ]
    .concat()
}
