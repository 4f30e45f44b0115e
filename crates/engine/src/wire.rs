//! The frames that `bridge.py` speaks: a kind byte, a 32-bit length and a payload.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

pub const PROTOCOL: u32 = 2;
const CHAINED: u8 = 128;
const LONGEST_POLL: Duration = Duration::from_micros(500);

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

/// The replies to a chain. Only the last can be a failure.
pub struct Replies(std::vec::IntoIter<Reply>);

impl Replies {
    pub fn next(&mut self) -> Reply {
        self.0.next().unwrap_or_else(|| Reply::Refused("An earlier step failed.".to_owned()))
    }
}

pub struct Wire(BufReader<TcpStream>);

impl Wire {
    pub fn connect(port: u16, timeout: Duration) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), timeout)?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Sends the frames in one write. Each is answered as soon as it is done.
    pub fn send(&mut self, frames: &[Frame]) -> io::Result<()> {
        self.write(frames.iter().map(|&(kind, payload)| (kind as u8, payload)))
    }

    /// Sends frames that are answered together, and are run only until one fails.
    pub fn send_chain(&mut self, frames: &[Frame]) -> io::Result<()> {
        let link = |index: usize| if index + 1 < frames.len() { CHAINED } else { 0 };
        self.write(frames.iter().enumerate().map(|(at, frame)| (frame.0 as u8 | link(at), frame.1)))
    }

    fn write<'a>(&mut self, frames: impl Iterator<Item = (u8, &'a [u8])>) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (kind, payload) in frames {
            bytes.push(kind);
            bytes.extend(u32::try_from(payload.len()).map_err(io::Error::other)?.to_le_bytes());
            bytes.extend(payload);
        }
        self.0.get_mut().write_all(&bytes)
    }

    pub fn receive(&mut self) -> io::Result<Reply> {
        if self.0.buffer().is_empty() {
            self.await_briefly()?;
        }
        read_reply(&mut self.0)
    }

    /// Most replies come sooner than a processor that has gone to sleep would wake.
    fn await_briefly(&mut self) -> io::Result<()> {
        let give_up = Instant::now() + LONGEST_POLL;
        self.0.get_ref().set_nonblocking(true)?;
        while self.0.fill_buf().is_err() && Instant::now() < give_up {
            std::thread::yield_now();
        }
        self.0.get_ref().set_nonblocking(false)
    }

    pub fn receive_chain(&mut self, length: usize) -> io::Result<Replies> {
        let mut replies = Vec::new();
        while replies.len() < length && matches!(replies.last(), None | Some(Reply::Done(_))) {
            replies.push(self.receive()?);
        }
        Ok(Replies(replies.into_iter()))
    }

    pub fn ask_chain(&mut self, frames: &[Frame]) -> io::Result<Replies> {
        self.send_chain(frames)?;
        self.receive_chain(frames.len())
    }

    pub fn ask_within(&mut self, frame: Frame, timeout: Duration) -> io::Result<Reply> {
        self.within(timeout, |wire| wire.send(&[frame]).and_then(|()| wire.receive()))
    }

    pub fn within<T>(
        &mut self,
        timeout: Duration,
        talk: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<T> {
        self.0.get_ref().set_read_timeout(Some(timeout))?;
        let outcome = talk(self)?;
        self.0.get_ref().set_read_timeout(None)?;
        Ok(outcome)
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
