//! Seals: a secret under a key of its own, which is wrapped to one member's devices.

use hush_proto::hash::Label;
use hush_proto::{BoardId, Commitment, DeviceId, MemberId, Nonce, Violation, Wrap, WrapKey};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::cipher::{Cipher, padded_len};
use crate::secret::secret_key;
use crate::wrap::UnwrapKey;
use crate::{DeviceSecret, Secret, Unopened, wrap};

/// Secrets are often short, and the whole board sees the size of a payload.
const PAYLOAD_STEP: usize = 256;

/// What a seal is bound to. Whoever copies one into a record of their own changes `sender`, and
/// it no longer opens.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SealContext {
    pub board: BoardId,
    pub sender: DeviceId,
    pub recipient: MemberId,
}

secret_key!(
    /// Encrypts one sealed secret.
    PayloadKey
);

secret_key!(
    /// A device's short-lived key on one board. Seals that expire or open once are wrapped to it, and
    /// it is destroyed once it has received one.
    ShortKey
);

impl ShortKey {
    pub fn public(&self) -> WrapKey {
        UnwrapKey::new(&self.0).public()
    }

    pub fn unwrap(
        &self,
        wrap: &Wrap,
        context: &SealContext,
        commitment: Commitment,
        device: DeviceId,
    ) -> Result<PayloadKey, Unopened> {
        PayloadKey::unwrapped(&UnwrapKey::new(&self.0), wrap, context, commitment, device)
    }
}

impl PayloadKey {
    pub fn commitment(&self, context: &SealContext) -> Commitment {
        Commitment(*self.0.derive(Label::SealCommitment, context).get())
    }

    /// Encrypts the secret's length, the secret, and zeros. Call it once for each key.
    pub fn seal(&self, context: &SealContext, secret: &[u8]) -> Vec<u8> {
        let length = (secret.len() as u64).to_le_bytes();
        let mut framed = Zeroizing::new(vec![0; padded_len(length.len() + secret.len(), PAYLOAD_STEP)]);
        framed[..length.len()].copy_from_slice(&length);
        framed[length.len()..][..secret.len()].copy_from_slice(secret);
        self.cipher(context).encrypt(&Nonce::ZERO, &[], &framed)
    }

    pub fn unseal(&self, context: &SealContext, payload: &[u8]) -> Result<Secret, Unopened> {
        let framed = self.cipher(context).decrypt(&Nonce::ZERO, &[], payload)?;
        let (length, rest) = framed.split_first_chunk().ok_or(Unopened)?;
        let secret = usize::try_from(u64::from_le_bytes(*length)).ok().and_then(|length| rest.get(..length));
        Ok(secret.ok_or(Unopened)?.to_vec().into())
    }

    pub fn wrap(&self, context: &SealContext, device: DeviceId, to: &WrapKey) -> Result<Wrap, Violation> {
        wrap::wrap(to, &Label::SealWrap.info(&(context, device)), self.expose())
    }

    /// Opens a wrap to `device`, whose keys are `secret`.
    pub fn from_wrap(
        wrap: &Wrap,
        context: &SealContext,
        commitment: Commitment,
        (device, secret): (DeviceId, &DeviceSecret),
    ) -> Result<Self, Unopened> {
        Self::unwrapped(secret.unwrapping(), wrap, context, commitment, device)
    }

    fn unwrapped(
        with: &UnwrapKey,
        wrap: &Wrap,
        context: &SealContext,
        commitment: Commitment,
        device: DeviceId,
    ) -> Result<Self, Unopened> {
        Self::committed(&with.unwrap(&Label::SealWrap.info(&(context, device)), wrap)?, context, commitment)
    }

    /// Accepts `bytes` only if they are the key that the seal commits to, so that every device of
    /// the recipient opens the same secret.
    pub fn committed(bytes: &[u8], context: &SealContext, commitment: Commitment) -> Result<Self, Unopened> {
        Self::restore(bytes).filter(|key| key.commitment(context) == commitment).ok_or(Unopened)
    }

    fn cipher(&self, context: &SealContext) -> Cipher {
        Cipher::new(&self.0.derive(Label::SealPayloadKey, context))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_opens_only_as_it_was_addressed() {
        let context = SealContext { board: BoardId([1; 32]), sender: DeviceId([2; 32]), recipient: MemberId([3; 32]) };
        let (key, secret, device) = (PayloadKey::generate(), DeviceSecret::generate(), DeviceId([4; 32]));
        let payload = key.seal(&context, b"hunter2\0");
        let wrap = key.wrap(&context, device, &secret.public().wrap).unwrap();
        let open = |context: SealContext| {
            PayloadKey::from_wrap(&wrap, &context, key.commitment(&context), (device, &secret))?
                .unseal(&context, &payload)
        };

        assert_eq!(open(context).unwrap().expose(), b"hunter2\0");
        assert!(open(SealContext { board: BoardId::ZERO, ..context }).is_err());
        assert!(open(SealContext { sender: DeviceId::ZERO, ..context }).is_err());
        assert!(open(SealContext { recipient: MemberId::ZERO, ..context }).is_err());
    }
}
