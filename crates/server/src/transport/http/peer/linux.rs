//! Looks a socket up as `ss` does; see sock_diag(7). Reading /proc/net/tcp takes milliseconds.

use std::io::Read;
use std::net::{IpAddr, SocketAddr};

use socket2::{Socket, Type};

use super::Ends;

const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const AF_NETLINK: i32 = 16;
const IPPROTO_TCP: u8 = 6;
const NETLINK_SOCK_DIAG: i32 = 4;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const REQUEST_BYTES: u32 = 72;
/// Naming it finds the sockets that are bound to it, as well as those bound to no interface.
const LOOPBACK_INTERFACE: u32 = 1;
const ROOT: u32 = 0;

pub(super) fn is_this_user(ours: Ends) -> Option<bool> {
    let protocol = Some(NETLINK_SOCK_DIAG.into());
    let mut kernel = Socket::new(AF_NETLINK.into(), Type::DGRAM.nonblocking(), protocol).ok()?;
    let (us, them) = (owner(&mut kernel, ours)?, owner(&mut kernel, ours.reversed())?);
    // Root can read the collection anyway, and relays Windows' connections under WSL.
    Some(them == us || them == ROOT)
}

fn owner(kernel: &mut Socket, socket: Ends) -> Option<u32> {
    kernel.send(&request(socket)).ok()?;
    let mut reply = [0; 512];
    let length = kernel.read(&mut reply).ok()?;
    // An nlmsghdr of 16 bytes, then an inet_diag_msg.
    let word = |at: usize| Some(u32::from_ne_bytes(*reply[..length].get(at..)?.first_chunk()?));
    let (kind, remote_port, user, inode) = (&reply[4..6], &reply[22..24], word(80)?, word(84)?);
    // For want of the connection, the kernel offers a listener on its port. A socket that its
    // program has closed has no inode, and reads as root's.
    let is_it = kind == SOCK_DIAG_BY_FAMILY.to_ne_bytes()
        && remote_port == socket.remote.port().to_be_bytes();
    (is_it && inode != 0).then_some(user)
}

/// An nlmsghdr and an inet_diag_req_v2 that name one socket.
fn request(Ends { local, remote }: Ends) -> Vec<u8> {
    let family = if local.is_ipv4() { AF_INET } else { AF_INET6 };
    let address = |socket: SocketAddr| match socket.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let (sequence_and_sender, every_state, no_cookie) = ([0; 8], [0xff; 4], [0xff; 8]);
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
        &LOOPBACK_INTERFACE.to_ne_bytes(),
        &no_cookie,
    ];
    fields.concat()
}
