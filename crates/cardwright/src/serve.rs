//! Offering a catalogue in the way that the command line asks for.

use std::io::{self, IsTerminal};

use cardwright_core::{Context, Error, Result};
use cardwright_server::{Call, Catalogue, Server};

use crate::cli::{Action, Product, ServeOptions};
use crate::exit::{self, Failure};
use crate::listen;

pub fn run(
    catalogue: impl Catalogue,
    product: Product,
    options: ServeOptions,
    action: Option<Action>,
) -> Result<(), Failure> {
    let server = Server::new(catalogue, &options.scope.toolsets)?;
    match (action, options.http) {
        (Some(Action::Call { tool, arguments }), _) => {
            Ok(call(&server, "command line", &tool, arguments)?)
        }
        (None, Some(address)) => listen::run(server, product, address, options.allow_host),
        (None, None) => {
            if io::stdin().is_terminal() {
                exit::note(
                    "Waiting for an MCP client on stdio. To connect one, run `cardwright setup`.",
                );
            }
            Ok(server.serve_stdio()?)
        }
    }
}

/// `client` is the name under which changes are journalled.
pub fn call(server: &Server, client: &str, tool: &str, mut arguments: String) -> Result<()> {
    if arguments == "-" {
        arguments = io::read_to_string(io::stdin()).could_not("read the arguments")?;
    }
    // PowerShell starts piped text with a byte order mark.
    let arguments = serde_json::from_str(arguments.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::invalid(format!("The arguments are not valid JSON: {error}")))?;
    server.call(&Call::local(client), tool, arguments)?.lines().try_for_each(exit::print)
}
