//! The frames that `bridge.py` speaks: a kind byte, a 32-bit length and a payload.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

pub const PROTOCOL: u32 = 1;

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Hello = 0,
    Describe = 1,
    Lease = 2,
    AskHost = 3,
    Quit = 5,
    Release = 6,
    Call = 7,
    Sql = 8,
    Begin = 9,
    Commit = 10,
    Rollback = 11,
    Aside = 12,
}

pub type Frame<'a> = (Kind, &'a [u8]);

#[derive(Debug, PartialEq)]
pub enum Reply {
    Done(Vec<u8>),
    /// An encoded `BackendError`.
    AnkiError(Vec<u8>),
    Refused(String),
}

pub struct Wire(BufReader<TcpStream>);

impl Wire {
    pub fn connect(port: u16, timeout: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), timeout)?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Sends the frames in one write, so that together they cost one round trip.
    pub fn send(&mut self, frames: &[Frame]) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(frames.iter().map(|frame| frame.1.len() + 5).sum());
        for &(kind, payload) in frames {
            let length = u32::try_from(payload.len()).map_err(io::Error::other)?;
            bytes.push(kind as u8);
            bytes.extend(length.to_le_bytes());
            bytes.extend(payload);
        }
        self.0.get_mut().write_all(&bytes)
    }

    pub fn receive(&mut self) -> io::Result<Reply> {
        read_reply(&mut self.0)
    }

    pub fn ask_within(&mut self, frame: Frame, timeout: Duration) -> io::Result<Reply> {
        self.0.get_ref().set_read_timeout(Some(timeout))?;
        self.send(&[frame])?;
        let reply = self.receive()?;
        self.0.get_ref().set_read_timeout(None)?;
        Ok(reply)
    }
}

pub fn timed_out(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock)
}

fn read_reply(reader: &mut impl Read) -> io::Result<Reply> {
    /// Memory is reserved on a length's word alone only up to here.
    const TRUSTED_LENGTH: usize = 64 << 20;
    let mut header = [0; 5];
    reader.read_exact(&mut header)?;
    let [status, length @ ..] = header;
    let length = u32::from_le_bytes(length) as usize;
    let mut payload = Vec::with_capacity(length.min(TRUSTED_LENGTH));
    if reader.take(length as u64).read_to_end(&mut payload)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    match status {
        0 => Ok(Reply::Done(payload)),
        1 => Ok(Reply::AnkiError(payload)),
        2 => Ok(Reply::Refused(String::from_utf8_lossy(&payload).into_owned())),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_cut_short_or_of_no_known_kind_is_an_error() {
        let whole = b"\0\x02\0\0\0ok";
        assert_eq!(read_reply(&mut &whole[..]).unwrap(), Reply::Done(b"ok".to_vec()));
        for length in 0..whole.len() {
            assert!(read_reply(&mut &whole[..length]).is_err());
        }
        assert!(read_reply(&mut &b"\x09\0\0\0\0"[..]).is_err());
        assert!(read_reply(&mut &b"\0\xff\xff\xff\xffshort"[..]).is_err());
    }
}
