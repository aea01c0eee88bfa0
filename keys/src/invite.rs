//! Invite links. A link lets its holder sign one `Join`; no board key is ever wrapped to it.

use ed25519_dalek::{Signer, SigningKey};
use hush_proto::hash::Label;
use hush_proto::link::{LinkError, LinkKind, RelayUrl};
use hush_proto::{BoardId, Digest, Link, Signature, VerifyKey};
use zeroize::Zeroizing;

use crate::secret::secret_key;

secret_key!(
    /// The one-time secret in an invite link.
    InviteSecret
);

impl InviteSecret {
    pub fn verify_key(&self) -> VerifyKey {
        VerifyKey(self.signing().verifying_key().to_bytes())
    }

    pub fn sign(&self, digest: &Digest) -> Signature {
        Signature(self.signing().sign(&digest.0).to_bytes())
    }

    fn signing(&self) -> SigningKey {
        SigningKey::from_bytes(self.0.derive(Label::InviteKey, &()).get())
    }
}

#[derive(Debug)]
pub struct InviteLink {
    pub relay: RelayUrl,
    pub board: BoardId,
    /// The `Invite` record. A newcomer joins only a log that holds it, never an older fork.
    pub invite: Link,
    pub secret: InviteSecret,
}

impl InviteLink {
    pub fn encode(&self) -> Zeroizing<String> {
        let payload = Zeroizing::new([&self.board.0[..], &self.invite.0, self.secret.expose()].concat());
        LinkKind::Invite.encode(&self.relay, &payload)
    }

    pub fn decode(text: &str) -> Result<Self, LinkError> {
        let (relay, payload) = LinkKind::Invite.decode::<96>(text)?;
        let [board, invite, secret] = payload.as_chunks::<32>().0 else { unreachable!("96 bytes are three chunks") };
        let secret = InviteSecret::restore(secret).expect("a chunk is 32 bytes");
        Ok(Self { relay, board: BoardId(*board), invite: Link(*invite), secret })
    }
}
