//! Finds the caller's process in the table that `netstat` shows, and asks whose it is.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{ptr, slice};

use netstat2::{AddressFamilyFlags, ProtocolFlags, ProtocolSocketInfo, TcpState};
use windows_sys::Win32::Security::{
    GetLengthSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
};

use super::Ends;

pub(super) fn is_this_user(ours: Ends) -> Option<bool> {
    match find(ours.reversed())? {
        Some((process, _)) => Some(user(process)? == user(std::process::id())?),
        // The table has every user's sockets. So either the caller has hung up, or it is no Windows
        // program: WSL's mirrored networking shares the loopback address.
        None => Some(find(ours)??.1 == TcpState::Established),
    }
}

/// The socket's process and state, if it is listed. `None` if the table cannot be read.
fn find(socket: Ends) -> Option<Option<(u32, TcpState)>> {
    let search = |family| {
        let mut table = netstat2::iterate_sockets_info(family, ProtocolFlags::TCP).ok()?.flatten();
        Some(table.find_map(|row| {
            let ProtocolSocketInfo::Tcp(tcp) = row.protocol_socket_info else { return None };
            let local = (tcp.local_addr, tcp.local_port).into();
            let is_it = Ends::new(local, (tcp.remote_addr, tcp.remote_port).into()) == socket;
            is_it.then_some((*row.associated_pids.first()?, tcp.state))
        }))
    };
    if socket.local.is_ipv6() {
        return search(AddressFamilyFlags::IPV6);
    }
    // A computer with IPv6 turned off has no second table.
    Some(search(AddressFamilyFlags::IPV4)?.or_else(|| search(AddressFamilyFlags::IPV6)?))
}

/// The security identifier of the user that a process runs as.
#[expect(unsafe_code, reason = "Windows' own calls")]
fn user(process: u32) -> Option<Vec<u8>> {
    // Aligned for a TOKEN_USER, with room after it for the 68 bytes of the longest identifier.
    let mut answer = [0_u64; 16];
    let (mut token, mut length) = (ptr::null_mut(), size_of_val(&answer) as u32);
    let answer = answer.as_mut_ptr().cast();
    // SAFETY: each handle is new and is checked before use. The answer is read only once it has
    // been written, and its identifier points into it.
    unsafe {
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process);
        let process = (!process.is_null()).then(|| OwnedHandle::from_raw_handle(process))?;
        let opened = OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token);
        let token = (opened != 0).then(|| OwnedHandle::from_raw_handle(token))?;
        let told =
            GetTokenInformation(token.as_raw_handle(), TokenUser, answer, length, &mut length);
        let id = (told != 0).then(|| (*answer.cast::<TOKEN_USER>()).User.Sid)?;
        Some(slice::from_raw_parts(id.cast(), GetLengthSid(id) as usize).to_vec())
    }
}
