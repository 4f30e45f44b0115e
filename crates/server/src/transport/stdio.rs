//! One JSON message per line, on standard input and output.
//!
//! rmcp's own stdio leaves a malformed line unanswered, and an oversized one too if its id comes
//! last, as it does from the TypeScript client.

use std::io::{self, BufRead, Read, Write};
use std::thread;

use cardwright_core::{Context, Result};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::serve_directly;
use rmcp::transport::Transport;
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::message::{Envelope, MESSAGE_BYTES, invalid, parse, split, too_large};
use super::runtime;
use crate::Server;
use crate::protocol::Handler;

impl Server {
    /// Serves until the client closes standard input.
    pub fn serve_stdio(self) -> Result<()> {
        // Unbounded, so that a client which writes much before it reads cannot block both sides.
        let (sender, messages) = unbounded_channel();
        thread::spawn(move || read_messages(&mut io::stdin().lock(), &sender));
        let serving = async {
            serve_directly(Handler::new(self, false), Stdio { messages }, None).waiting().await
        };
        runtime()?.block_on(serving).map(drop).could_not("serve the client")
    }
}

struct Stdio {
    messages: UnboundedReceiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, it: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + 'static {
        std::future::ready(write_line(&it))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn read_messages(
    input: &mut impl BufRead,
    messages: &UnboundedSender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    loop {
        let mut line = vec![];
        if input.take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > MESSAGE_BYTES && !line.ends_with(b"\n") {
            let mut whole = io::BufReader::new(line.chain(RestOfLine { input, ended: false }));
            let Envelope { id, .. } = serde_json::from_reader(&mut whole).unwrap_or_default();
            io::copy(&mut whole, &mut io::sink())?;
            write_line(&invalid(id, too_large()))?;
        } else if !line.trim_ascii().is_empty() {
            let parts = split(&line).or_else(|refusal| write_line(&refusal).map(|()| vec![]))?;
            for part in parts {
                match parse(part) {
                    Ok(message) => messages.send(message).map_err(io::Error::other)?,
                    Err(refusal) => write_line(&refusal)?,
                }
            }
        }
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut part = vec![];
        if !self.ended {
            self.input.take(buffer.len() as u64).read_until(b'\n', &mut part)?;
            self.ended = part.ends_with(b"\n");
        }
        part.as_slice().read(buffer)
    }
}
