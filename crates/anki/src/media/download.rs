//! Fetches a file from the public internet, and from nowhere else.

use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use cardwright_core::{Context, Error, Result};
use ureq::Agent;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(50);

/// At most `limit` bytes of what `url` holds.
pub fn download(url: &Url, limit: u64) -> Result<Vec<u8>> {
    download_from(url, limit, |address| is_public(address.ip()))
}

fn download_from(
    url: &Url,
    limit: u64,
    admits: impl Fn(&SocketAddr) -> bool + Send + Sync + 'static,
) -> Result<Vec<u8>> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::invalid(
            "url must start with https:// or http://. For a file on this computer, use path.",
        ));
    }
    let config = Config::builder()
        // A proxy would look the name up itself, out of the guard's sight.
        .proxy(None)
        .max_redirects(5)
        .timeout_global(Some(PATIENCE))
        .user_agent(concat!("Cardwright/", env!("CARGO_PKG_VERSION")))
        .build();
    let agent = Agent::with_parts(config, DefaultConnector::default(), Guard(Box::new(admits)));
    let response = agent.get(url.as_str()).call().map_err(|error| match error {
        ureq::Error::Other(cause) if cause.is::<Error>() => Error::denied(cause),
        other => Error::unavailable(format!("Could not download {url}: {other}")),
    })?;
    let mut bytes = Vec::new();
    let mut body = response.into_body().into_reader().take(limit);
    body.read_to_end(&mut bytes).could_not(format_args!("download {url}"))?;
    Ok(bytes)
}

/// Judges the very addresses that are then connected to, for every redirect, so that neither a
/// name nor a second lookup can lead anywhere else.
struct Guard(Box<dyn Fn(&SocketAddr) -> bool + Send + Sync>);

impl std::fmt::Debug for Guard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Guard")
    }
}

impl Resolver for Guard {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        if addresses.iter().all(&self.0) {
            return Ok(addresses);
        }
        Err(ureq::Error::Other(Box::new(Error::denied(format!(
            "{} is a private or local address, and media is fetched only from the public \
             internet. Save the file and give its path.",
            uri.host().unwrap_or_default()
        )))))
    }
}

/// By IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    let embedded =
        |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(embedded(high, low))
            }
            [0x2001, 0..=0x1ff | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use cardwright_core::ErrorKind;

    use super::*;

    #[test]
    fn only_public_addresses_pass() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 \
            198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fe80::1 fd00::1 \
            ff02::1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
        let public = "1.2.3.4 100.128.0.1 172.32.0.1 ::ffff:1.2.3.4 64:ff9b::102:304 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    /// Answers one request on a port of its own.
    fn serve(response: String) -> (Url, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(response.as_bytes()).unwrap();
        });
        (format!("http://127.0.0.1:{port}/").parse().unwrap(), port)
    }

    #[test]
    fn every_redirect_is_judged() {
        let redirect = |to: &Url| {
            serve(format!("HTTP/1.1 302 Found\r\nLocation: {to}\r\nContent-Length: 0\r\n\r\n"))
        };
        let (target, target_port) =
            serve("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nsecret".to_owned());

        let (url, port) = redirect(&target);
        let refusal = download_from(&url, 99, move |address| address.port() == port).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::Denied);

        let (url, port) = redirect(&target);
        let both = move |address: &SocketAddr| [port, target_port].contains(&address.port());
        assert_eq!(download_from(&url, 3, both).unwrap(), b"sec");
    }
}
