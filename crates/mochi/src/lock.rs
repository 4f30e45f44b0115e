//! Taking turns with other threads and processes.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Held until dropped. The system lets go of it if the process dies.
pub struct Turn {
    _locked: File,
}

impl Turn {
    pub fn wait(path: &Path, patience: Duration) -> io::Result<Self> {
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        if file.try_lock().is_ok() {
            return Ok(Self { _locked: file });
        }
        // A blocking lock is woken at once but has no time limit, so another thread waits in it.
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let _ = sender.send(file.lock().map(|()| Self { _locked: file }));
        })?;
        receiver.recv_timeout(patience).unwrap_or_else(|_| {
            Err(io::Error::new(io::ErrorKind::TimedOut, "another call is still using the account"))
        })
    }
}
