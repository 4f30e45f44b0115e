//! Which user of this machine is at the other end of a connection.

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;

#[derive(Clone, Copy)]
pub(super) struct Peer {
    /// The system attributes the connection to another user. Only Linux is asked.
    pub is_stranger: bool,
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(incoming: IncomingStream<'_, TcpListener>) -> Self {
        // Without this, the second event of a stream waits 40 ms for the client's acknowledgement.
        incoming.io().set_nodelay(true).ok();
        #[cfg(target_os = "linux")]
        let is_stranger = linux::is_stranger(incoming.io());
        #[cfg(not(target_os = "linux"))]
        let is_stranger = false;
        Self { is_stranger }
    }
}

/// Looks a socket up as `ss` does; see sock_diag(7). Reading /proc/net/tcp takes milliseconds.
#[cfg(target_os = "linux")]
mod linux {
    use std::io::Read;
    use std::net::{IpAddr, SocketAddr};

    use socket2::{Socket, Type};
    use tokio::net::TcpStream;

    const AF_INET: u8 = 2;
    const AF_INET6: u8 = 10;
    const AF_NETLINK: i32 = 16;
    const IPPROTO_TCP: u8 = 6;
    const NETLINK_SOCK_DIAG: i32 = 4;
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const NLM_F_REQUEST: u16 = 1;
    const REQUEST_BYTES: u32 = 72;
    const ROOT: u32 = 0;

    struct Owner {
        user: u32,
        /// A socket that its program has closed reads as root's.
        is_open: bool,
    }

    pub fn is_stranger(stream: &TcpStream) -> bool {
        let (Ok(ours), Ok(theirs)) = (stream.local_addr(), stream.peer_addr()) else { return true };
        match (owner(ours, theirs), owner(theirs, ours)) {
            // Root can read the collection anyway, and relays Windows' connections under WSL.
            (Some(us), Some(them)) => !them.is_open || ![us.user, ROOT].contains(&them.user),
            // Either the system does not say, or the caller hung up to avoid being seen.
            _ => stream.peer_addr().is_err(),
        }
    }

    fn owner(local: SocketAddr, remote: SocketAddr) -> Option<Owner> {
        let protocol = Some(NETLINK_SOCK_DIAG.into());
        let mut kernel =
            Socket::new(AF_NETLINK.into(), Type::DGRAM.nonblocking(), protocol).ok()?;
        kernel.send(&request(local, remote)).ok()?;
        let mut reply = [0; 512];
        let length = kernel.read(&mut reply).ok()?;
        let word = |at: usize| Some(u32::from_ne_bytes(*reply[..length].get(at..)?.first_chunk()?));
        if reply[4..6] != SOCK_DIAG_BY_FAMILY.to_ne_bytes() {
            return None;
        }
        // The last two fields of inet_diag_msg, which follows a header of 16 bytes.
        Some(Owner { user: word(80)?, is_open: word(84)? != 0 })
    }

    /// An nlmsghdr and an inet_diag_req_v2 that name one socket.
    fn request(local: SocketAddr, remote: SocketAddr) -> Vec<u8> {
        let family = if local.is_ipv4() { AF_INET } else { AF_INET6 };
        let address = |socket: SocketAddr| match socket.ip() {
            IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
            IpAddr::V6(ip) => ip.octets().to_vec(),
        };
        let (sequence_and_sender, any_interface) = ([0; 8], [0; 4]);
        let (every_state, no_cookie) = ([0xff; 4], [0xff; 8]);
        let fields: [&[u8]; 12] = [
            &REQUEST_BYTES.to_ne_bytes(),
            &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
            &NLM_F_REQUEST.to_ne_bytes(),
            &sequence_and_sender,
            &[family, IPPROTO_TCP, 0, 0],
            &every_state,
            &local.port().to_be_bytes(),
            &remote.port().to_be_bytes(),
            &address(local),
            &address(remote),
            &any_interface,
            &no_cookie,
        ];
        fields.concat()
    }
}
