//! TLS from certificate files, which may be replaced while the relay runs.

use std::path::PathBuf;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::Error;

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// In PEM.
#[derive(Clone)]
pub struct Certificate {
    pub chain: PathBuf,
    pub key: PathBuf,
}

pub(crate) struct Tls {
    files: Certificate,
    acceptor: RwLock<TlsAcceptor>,
}

impl Certificate {
    /// It fails unless the key is the certificate's.
    fn load(&self) -> Result<TlsAcceptor, Error> {
        let unusable =
            |path: &PathBuf, cause: &dyn std::fmt::Display| Error::Certificate(path.clone(), cause.to_string());
        let chain = CertificateDer::pem_file_iter(&self.chain)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(&self.chain, &error))?;
        // The parser's own message could quote the key.
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .map_err(|_| unusable(&self.key, &"it cannot be read, or holds no private key"))?;
        #[expect(deprecated, reason = "the one provider in this build is the default")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key);
        let mut config = config.map_err(|error| unusable(&self.chain, &error))?;
        // A device is a new process each time, and keeps no ticket.
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config).into())
    }

    fn digest(&self) -> [Option<blake3::Hash>; 2] {
        [&self.chain, &self.key].map(|path| Some(blake3::hash(&zeroize::Zeroizing::new(std::fs::read(path).ok()?))))
    }
}

impl Tls {
    pub fn new(files: Certificate) -> Result<Self, Error> {
        Ok(Self { acceptor: files.load()?.into(), files })
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.acceptor.read().expect("nothing panics while holding it").clone()
    }

    /// Gives new connections the files as they are now. A pair that is unusable, or half replaced, changes nothing.
    pub async fn keep_loaded(&self) {
        let mut seen = None;
        loop {
            let before = seen.replace(self.files.digest());
            match (before != seen).then(|| self.files.load()) {
                Some(Ok(acceptor)) => {
                    *self.acceptor.write().expect("nothing panics while holding it") = acceptor;
                    tracing::info!("loaded the certificate");
                }
                Some(Err(error)) => tracing::warn!(%error, "keeping the certificate from before"),
                None => {}
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
