//! A device's signing and wrapping keys.

use std::fmt;
use std::sync::OnceLock;

use ed25519_dalek::{Signer, SigningKey};
use hush_proto::hash::Label;
use hush_proto::{Change, DeviceId, DeviceKeys, Digest, MemberId, Signature, Statement, VerifyKey};

use crate::secret::secret_key;
use crate::wrap::UnwrapKey;

secret_key!(
    /// The one secret from which both of a device's keys are derived.
    DeviceSeed
);

pub struct DeviceSecret {
    seed: DeviceSeed,
    signing: SigningKey,
    // Most commands unwrap nothing, and expanding this key costs more than a signature.
    unwrapping: OnceLock<UnwrapKey>,
}

impl DeviceSecret {
    pub fn new(seed: DeviceSeed) -> Self {
        let signing = SigningKey::from_bytes(seed.0.derive(Label::SigningKey, &()).get());
        Self { seed, signing, unwrapping: OnceLock::new() }
    }

    pub fn generate() -> Self {
        Self::new(DeviceSeed::generate())
    }

    pub fn seed(&self) -> &DeviceSeed {
        &self.seed
    }

    pub fn verify_key(&self) -> VerifyKey {
        VerifyKey(self.signing.verifying_key().to_bytes())
    }

    pub fn public(&self) -> DeviceKeys {
        DeviceKeys { verify: self.verify_key(), wrap: self.unwrapping().public() }
    }

    pub fn sign(&self, digest: &Digest) -> Signature {
        Signature(self.signing.sign(&digest.0).to_bytes())
    }

    /// Signs a change to `member`'s devices as `signer`, which is this device's id.
    pub fn state(&self, member: MemberId, signer: DeviceId, change: Change) -> Statement {
        let signature = self.sign(&Statement::digest(member, signer, &change));
        Statement { signer, change, signature }
    }

    pub(crate) fn unwrapping(&self) -> &UnwrapKey {
        self.unwrapping.get_or_init(|| UnwrapKey::new(&self.seed.0.derive(Label::WrappingKey, &())))
    }
}

impl fmt::Debug for DeviceSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DeviceSecret(<redacted>)")
    }
}
