//! Output and exit codes.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use cardwright_core::{Context, Error, Result};

/// Clap exits with 2 for a wrong command line.
pub enum Failure {
    Error(Error),
    /// It has an exit code of its own, so that a script can try another port.
    BusyPort(u16),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        match self {
            Self::Error(error) => {
                note(error);
                ExitCode::FAILURE
            }
            Self::BusyPort(port) => {
                note(format_args!(
                    "Port {port} is in use, perhaps by another Cardwright or an older MCP add-on. \
                     Stop that program, or choose another port."
                ));
                ExitCode::from(3)
            }
        }
    }
}

/// A line of the result. Unlike `println!`, it lets a reader such as `head` leave early.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.could_not("write the output"),
    }
}

/// A line for the person, beside the result.
pub fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}
