//! Which user of this machine is at the other end of a connection.

#[cfg(any(target_os = "linux", target_os = "macos", windows))]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod system {
    pub(super) fn is_this_user(_: super::Ends) -> Option<bool> {
        None
    }
}

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;

/// A connection as one of its two sockets sees it.
#[derive(Clone, Copy, PartialEq)]
struct Ends {
    local: SocketAddr,
    remote: SocketAddr,
}

impl Ends {
    /// An IPv6 socket can reach an IPv4 listener, and then spells both addresses its own way.
    fn new(local: SocketAddr, remote: SocketAddr) -> Self {
        let plain = |end: SocketAddr| SocketAddr::new(end.ip().to_canonical(), end.port());
        Self { local: plain(local), remote: plain(remote) }
    }

    fn reversed(self) -> Self {
        Self { local: self.remote, remote: self.local }
    }
}

#[derive(Clone)]
pub(super) struct Peer {
    ours: Option<Ends>,
    is_this_user: Arc<OnceLock<bool>>,
}

impl Peer {
    /// The system is asked once for each connection. If it cannot tell, the answer is no.
    pub fn is_this_user(&self) -> bool {
        *self.is_this_user.get_or_init(|| self.ours.and_then(system::is_this_user) == Some(true))
    }
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(incoming: IncomingStream<'_, TcpListener>) -> Self {
        // Without this, the second event of a stream waits 40 ms for the client's acknowledgement.
        incoming.io().set_nodelay(true).ok();
        let local = incoming.io().local_addr().ok();
        let ours = local.map(|local| Ends::new(local, *incoming.remote_addr()));
        Self { ours, is_this_user: Arc::default() }
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn our_own_connection_is_known_and_one_that_does_not_exist_is_not() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = listener.local_addr().unwrap();
        let _client = TcpStream::connect(local).unwrap();
        let (_accepted, remote) = listener.accept().unwrap();
        assert_eq!(system::is_this_user(Ends::new(local, remote)), Some(true));
        // A listener of ours on the caller's port must not be taken for the caller.
        let bystander = TcpListener::bind("127.0.0.1:0").unwrap();
        let absent = Ends::new(local, bystander.local_addr().unwrap());
        assert_ne!(system::is_this_user(absent), Some(true));
    }
}
