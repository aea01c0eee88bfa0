//! Reaching the relay: through the proxy that the environment names, and with TLS by the system's roots.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, OnceLock};

use hush_proto::link::RelayUrl;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls::{CertificateError, ClientConfig, RootCertStore};

use crate::limits::{PATIENCE, TIME_TO_CONNECT};

const PROXY_REPLY_BYTES: u64 = 16 << 10;

/// What `HTTPS_PROXY` or `ALL_PROXY` names, unless `NO_PROXY` exempts the relay. Plain loopback never leaves the machine.
pub(crate) fn proxy_for(relay: &RelayUrl) -> Option<Intercept> {
    let target = format!("https://{}", authority(relay)).parse().ok()?;
    (relay.has_tls() || relay.is_exposed()).then(|| Matcher::from_env().intercept(&target))?
}

/// Its URL may hold the end of a password that has an `@` in it.
pub(crate) fn address_of(proxy: &Intercept) -> String {
    format!("{}:{}", proxy.uri().host().unwrap_or_default(), proxy.uri().port_u16().unwrap_or(80))
}

fn authority(relay: &RelayUrl) -> String {
    let url = relay.as_url();
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0))
}

pub(crate) fn dial(relay: &RelayUrl) -> io::Result<TcpStream> {
    let Some(proxy) = proxy_for(relay) else { return connect(&authority(relay)) };
    let address = address_of(&proxy);
    tunnel(&proxy, &authority(relay)).map_err(|error| {
        io::Error::other(format!(
            "the proxy {address} failed ({error}); check HTTPS_PROXY, or exempt the relay in NO_PROXY"
        ))
    })
}

fn connect(authority: &str) -> io::Result<TcpStream> {
    let mut failure = io::Error::from(io::ErrorKind::AddrNotAvailable);
    for address in authority.to_socket_addrs()? {
        match TcpStream::connect_timeout(&address, TIME_TO_CONNECT) {
            Ok(stream) => {
                stream.set_nodelay(true)?;
                stream.set_write_timeout(Some(PATIENCE))?;
                return Ok(stream);
            }
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

fn tunnel(proxy: &Intercept, target: &str) -> io::Result<TcpStream> {
    if proxy.uri().scheme_str() != Some("http") {
        return Err(io::Error::other("only an http:// proxy can be used"));
    }
    let mut stream = connect(&address_of(proxy))?;
    let credentials = proxy
        .basic_auth()
        .and_then(|header| header.to_str().ok())
        .map(|header| format!("Proxy-Authorization: {header}\r\n"));
    stream.write_all(
        format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", credentials.unwrap_or_default()).as_bytes(),
    )?;
    stream.set_read_timeout(Some(TIME_TO_CONNECT))?;
    // The relay says nothing until it is spoken to, so the buffer can hold nothing of its.
    let head = BufReader::new((&stream).take(PROXY_REPLY_BYTES))
        .lines()
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    match head.collect::<io::Result<Vec<_>>>()?.first().and_then(|status| status.split(' ').nth(1)?.parse::<u16>().ok())
    {
        Some(200..300) => Ok(stream),
        Some(407) => Err(io::Error::other("it wants another user or password")),
        Some(status) => Err(io::Error::other(format!("HTTP {status}"))),
        None => Err(io::Error::other("it does not speak HTTP")),
    }
}

/// `SSL_CERT_FILE` and `SSL_CERT_DIR` stand in for the system's roots.
pub(crate) fn tls() -> Arc<ClientConfig> {
    static CONFIG: OnceLock<Arc<ClientConfig>> = OnceLock::new();
    let make = || {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        #[expect(deprecated, reason = "the one provider in this build is the default")]
        Arc::new(ClientConfig::builder().with_root_certificates(roots).with_no_client_auth())
    };
    CONFIG.get_or_init(make).clone()
}

/// What is wrong with the relay's TLS, and how to mend it.
pub(crate) fn explain_tls(error: &rustls::Error) -> String {
    use CertificateError::{
        BadSignature, ExpiredContext, NotValidForNameContext, NotValidYetContext, Other, UnknownIssuer,
    };
    match error {
        rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => {
            "this machine does not trust whoever issued its certificate; set SSL_CERT_FILE to that authority's certificate, or add it to the system's store".into()
        }
        rustls::Error::InvalidCertificate(NotValidForNameContext { .. }) => "its certificate is for another name; its operator must get one for this one".into(),
        rustls::Error::InvalidCertificate(ExpiredContext { .. } | NotValidYetContext { .. }) => {
            "its certificate is not valid now; check this machine's clock, or have its operator renew it".into()
        }
        rustls::Error::InvalidCertificate(Other(_)) => format!("{error}; a relay needs a certificate that is not itself an authority's"),
        rustls::Error::InvalidMessage(_) => "it does not speak TLS on that port".into(),
        other => format!("TLS failed: {other}"),
    }
}
