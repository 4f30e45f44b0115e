//! Opening the HTTP port, deciding who may use it, and saying how to connect.

use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::{env, fs};

use cardwright_core::{Context, Error, Result, system};
use cardwright_server::{Access, Server};
use tempfile::NamedTempFile;
use url::Url;

use crate::cli::Product;
use crate::exit::{self, Failure};
use crate::setup::clients::claude_code_command;

const TOKEN_VARIABLE: &str = "CARDWRIGHT_TOKEN";
const GENERATED_TOKEN_LENGTH: usize = 40;
const SHORTEST_TOKEN: usize = 16;

pub fn run(
    server: Server,
    product: Product,
    address: Option<String>,
    allowed_hosts: Vec<String>,
) -> Result<(), Failure> {
    let address = resolve(address.as_deref().unwrap_or_default(), product.default_port())?;
    let mut access = Access { token: None, allowed_hosts };
    let mut token_source = None;
    if let Some(token) = env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty()) {
        access.token = Some(checked(&token).map_err(|error| error.about(TOKEN_VARIABLE))?);
        token_source = Some(TOKEN_VARIABLE.to_owned());
    } else if access.needs_token(address) {
        let (token, file) = stored_token()?;
        access.token = Some(token);
        token_source = Some(file.display().to_string());
    }
    let listener = match TcpListener::bind(address) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            return Err(Failure::BusyPort(address.port()));
        }
        bound => bound.could_not(format_args!("listen on {address}"))?,
    };
    let address = listener.local_addr().could_not("read the listening address")?;
    exit::note(greeting(product, address, token_source.as_deref()));
    Ok(server.serve_http(listener, access)?)
}

/// `HOST:PORT`, of which either part may be left out.
fn resolve(given: &str, default_port: u16) -> Result<SocketAddr> {
    let port_alone = given.strip_prefix(':').unwrap_or(given);
    if let Some(port) = port_alone.parse().ok().or(given.is_empty().then_some(default_port)) {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let host_alone = (given.trim_matches(['[', ']']), default_port);
    let is_number = given.bytes().all(|byte| byte.is_ascii_digit());
    let found = match given.to_socket_addrs() {
        Err(error) if error.kind() == ErrorKind::InvalidInput && !is_number => {
            host_alone.to_socket_addrs()
        }
        found => found,
    };
    // Every client tries IPv4 for "localhost", but not every one tries IPv6.
    found.into_iter().flatten().min_by_key(SocketAddr::is_ipv6).ok_or_else(|| {
        Error::invalid(format!("'{given}' is not an address. Write one like 127.0.0.1:4473."))
    })
}

/// The host in what a person pastes, which may be a whole URL.
pub fn host_name(given: &str) -> Result<String> {
    let url = if given.contains("://") { given.to_owned() } else { format!("http://{given}") };
    let host = Url::parse(&url).ok().and_then(|url| url.host_str().map(str::to_owned));
    host.filter(|host| !host.contains('*'))
        .ok_or_else(|| Error::invalid("write one exact name, such as anki.example.org"))
}

/// The token is kept, so that clients need not be set up again after a restart.
fn stored_token() -> Result<(String, PathBuf)> {
    let home = system::home()?;
    let file = home.join("token");
    if !file.exists() {
        system::create_private_folder(&home)?;
        let token = system::random_text(GENERATED_TOKEN_LENGTH)?;
        // A temporary file is readable by its owner alone.
        let mut draft = NamedTempFile::new_in(&home).could_not("save the token")?;
        writeln!(draft, "{token}").could_not("save the token")?;
        // If another server got there first, its token is the one to read.
        draft.persist_noclobber(&file).ok();
    }
    let token = fs::read_to_string(&file).could_not(format_args!("read {}", file.display()))?;
    Ok((checked(&token).map_err(|error| error.about(file.display()))?, file))
}

fn checked(token: &str) -> Result<String> {
    let token = token.trim();
    if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid(format!(
            "A token needs at least {SHORTEST_TOKEN} ASCII characters and no spaces. \
             Remove it to have one generated."
        )));
    }
    Ok(token.to_owned())
}

/// It never holds the token, since it ends up in logs.
fn greeting(product: Product, address: SocketAddr, token_source: Option<&str>) -> String {
    let url = format!("http://{address}");
    let command = claude_code_command(product, &format!("{url}/mcp"));
    let (header, token_help) = token_source.map_or_else(Default::default, |source| {
        let header = "Authorization: Bearer TOKEN";
        let help = format!("\nEvery client must send '{header}'. The token is in {source}.");
        (format!(" --header '{header}'"), help)
    });
    format!(
        "Cardwright is listening on {url}/mcp\n\
         \n  Claude Code    {command}{header}\
         \n  Other clients  {url}/mcp (Streamable HTTP) or {url}/sse (SSE)\
         \n  Or let clients start it themselves: cardwright setup --help\
         \n{token_help}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_part_of_an_address_may_be_left_out() {
        for (given, expected) in [
            ("", "127.0.0.1:4473"),
            ("8766", "127.0.0.1:8766"),
            (":8766", "127.0.0.1:8766"),
            ("localhost", "127.0.0.1:4473"),
            ("0.0.0.0:80", "0.0.0.0:80"),
            ("[::1]", "[::1]:4473"),
            ("[::1]:80", "[::1]:80"),
        ] {
            assert_eq!(resolve(given, 4473).unwrap().to_string(), expected);
        }
        assert!(resolve("70000", 4473).is_err());
    }

    #[test]
    fn an_allowed_host_may_be_pasted_as_a_url() {
        assert_eq!(host_name("https://Anki.example.org:8443/mcp").unwrap(), "anki.example.org");
        assert!(host_name("*.example.org").is_err());
    }
}
