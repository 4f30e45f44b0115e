//! Looks for the caller's socket among this user's processes, as `lsof` does. The table of all
//! sockets would be quicker, but macOS withholds it from programs that are not signed.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libproc::bsd_info::BSDInfo;
use libproc::file_info::{ListFDs, ProcFDType, pidfdinfo};
use libproc::net_info::{InSIAddr, SocketFDInfo, SocketInfoKind};
use libproc::proc_pid::{listpidinfo, pidinfo};
use libproc::processes::{ProcFilter, pids_by_type};

use super::Ends;

const INI_IPV4: u8 = 1;

/// Tried first, since a client that connects often is the one that would notice a search.
static LAST_CALLER: AtomicI32 = AtomicI32::new(0);

pub(super) fn is_this_user(ours: Ends) -> Option<bool> {
    let uid = pidinfo::<BSDInfo>(std::process::id().cast_signed(), 0).ok()?.pbi_uid;
    let is_caller = |pid: &i32| holds(*pid, uid, ours.reversed()) == Some(true);
    let caller = Some(LAST_CALLER.load(Relaxed)).filter(is_caller).or_else(|| {
        let newest_first = pids_by_type(ProcFilter::ByUID { uid }).ok()?;
        newest_first.into_iter().map(u32::cast_signed).find(is_caller)
    })?;
    LAST_CALLER.store(caller, Relaxed);
    Some(true)
}

fn holds(pid: i32, uid: u32, socket: Ends) -> Option<bool> {
    let process = pidinfo::<BSDInfo>(pid, 0).ok().filter(|process| process.pbi_uid == uid)?;
    let files = listpidinfo::<ListFDs>(pid, process.pbi_nfiles as usize).ok()?;
    let mut sockets = files.iter().filter(|it| matches!(it.proc_fdtype.into(), ProcFDType::Socket));
    Some(sockets.any(|file| ends(pid, file.proc_fd) == Some(socket)))
}

#[expect(unsafe_code, reason = "libproc hands over C unions")]
fn ends(pid: i32, file: i32) -> Option<Ends> {
    let socket = pidfdinfo::<SocketFDInfo>(pid, file).ok()?.psi;
    if !matches!(socket.soi_kind.into(), SocketInfoKind::Tcp) {
        return None;
    }
    // SAFETY: the socket's kind says that this is the member in use.
    let tcp = unsafe { socket.soi_proto.pri_tcp }.tcpsi_ini;
    let end = |address: InSIAddr, port: i32| {
        // SAFETY: both members are sixteen plain bytes, of which IPv4 takes the last four.
        let bytes = unsafe { address.ina_6 }.s6_addr;
        let [.., a, b, c, d] = bytes;
        let is_v4 = tcp.insi_vflag & INI_IPV4 != 0;
        let ip = if is_v4 { IpAddr::from([a, b, c, d]) } else { Ipv6Addr::from(bytes).into() };
        SocketAddr::new(ip, u16::from_be(port as u16))
    };
    Some(Ends::new(end(tcp.insi_laddr, tcp.insi_lport), end(tcp.insi_faddr, tcp.insi_fport)))
}
