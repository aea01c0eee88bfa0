//! Board keys: one for each epoch.

use hush_proto::hash::Label;
use hush_proto::{BackLink, BoardId, Commitment, DeviceId, Epoch, Nonce, Violation, Wrap, WrapKey};
use zeroize::Zeroizing;

use crate::cipher::{Cipher, pad};
use crate::secret::secret_key;
use crate::{DeviceSecret, Unopened, wrap};

/// A skeleton fits in one step, unless it has dozens of dependencies, so its size does not tell its kind.
const SKELETON_STEP: usize = 256;
const CONTENT_STEP: usize = 256;

secret_key!(
    /// Encrypts the records of one board for one epoch.
    EpochKey
);

impl EpochKey {
    pub fn commitment(&self, board: BoardId, epoch: Epoch) -> Commitment {
        Commitment(*self.0.derive(Label::EpochCommitment, &(board, epoch)).get())
    }

    pub fn part_keys(&self, board: BoardId, epoch: Epoch) -> PartKeys {
        let cipher = |label| Cipher::new(&self.0.derive(label, &(board, epoch)));
        PartKeys { skeleton: cipher(Label::SkeletonKey), content: cipher(Label::ContentKey) }
    }

    pub fn grant(&self, board: BoardId, epoch: Epoch, device: DeviceId, to: &WrapKey) -> Result<Wrap, Violation> {
        wrap::wrap(to, &Label::Grant.info(&(board, epoch, device)), self.expose())
    }

    /// Opens a grant to `device`, whose keys are `secret`.
    pub fn from_grant(
        wrap: &Wrap,
        (board, epoch): (BoardId, Epoch),
        commitment: Commitment,
        (device, secret): (DeviceId, &DeviceSecret),
    ) -> Result<Self, Unopened> {
        let bytes = secret.unwrapping().unwrap(&Label::Grant.info(&(board, epoch, device)), wrap)?;
        Self::committed(&bytes, board, epoch, commitment)
    }

    /// Encrypts the key of an earlier epoch under this one.
    pub fn link_back(&self, board: BoardId, epoch: Epoch, earlier: &Self) -> BackLink {
        let key = self.link_cipher(board, epoch).encrypt(&Nonce::ZERO, &[], earlier.expose());
        BackLink { epoch, key: key.try_into().expect("a key and a tag are 48 bytes") }
    }

    /// Opens an earlier key, whose commitment is given.
    pub fn follow(&self, board: BoardId, link: &BackLink, commitment: Commitment) -> Result<Self, Unopened> {
        let bytes = self.link_cipher(board, link.epoch).decrypt(&Nonce::ZERO, &[], &link.key)?;
        Self::committed(&bytes, board, link.epoch, commitment)
    }

    fn link_cipher(&self, board: BoardId, earlier: Epoch) -> Cipher {
        Cipher::new(&self.0.derive(Label::BackLinkKey, &(board, earlier)))
    }

    fn committed(bytes: &[u8], board: BoardId, epoch: Epoch, commitment: Commitment) -> Result<Self, Unopened> {
        Self::restore(bytes).filter(|key| key.commitment(board, epoch) == commitment).ok_or(Unopened)
    }
}

/// The two keys that an epoch's records are encrypted with. `header` is the associated data.
pub struct PartKeys {
    skeleton: Cipher,
    content: Cipher,
}

impl PartKeys {
    pub fn encrypt_skeleton(&self, nonce: &Nonce, header: &[u8], json: &[u8]) -> Vec<u8> {
        self.skeleton.encrypt(nonce, header, &pad(json, SKELETON_STEP))
    }

    pub fn encrypt_content(&self, nonce: &Nonce, header: &[u8], json: &[u8]) -> Vec<u8> {
        self.content.encrypt(nonce, header, &pad(json, CONTENT_STEP))
    }

    pub fn decrypt_skeleton(&self, nonce: &Nonce, header: &[u8], part: &[u8]) -> Result<Zeroizing<Vec<u8>>, Unopened> {
        self.skeleton.decrypt(nonce, header, part)
    }

    pub fn decrypt_content(&self, nonce: &Nonce, header: &[u8], part: &[u8]) -> Result<Zeroizing<Vec<u8>>, Unopened> {
        self.content.decrypt(nonce, header, part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOARD: BoardId = BoardId([1; 32]);
    const DEVICE: DeviceId = DeviceId([2; 32]);

    #[test]
    fn a_grant_opens_only_for_its_board_epoch_device_and_commitment() {
        let (key, secret) = (EpochKey::generate(), DeviceSecret::generate());
        let wrap = key.grant(BOARD, Epoch(3), DEVICE, &secret.public().wrap).unwrap();
        assert_eq!(wrap.0.len(), Wrap::KEY_LEN);
        let open = |board, epoch, device, secret: &DeviceSecret, committed: &EpochKey| {
            EpochKey::from_grant(&wrap, (board, epoch), committed.commitment(board, epoch), (device, secret))
        };

        assert_eq!(open(BOARD, Epoch(3), DEVICE, &secret, &key).unwrap().expose(), key.expose());
        assert!(open(BoardId([9; 32]), Epoch(3), DEVICE, &secret, &key).is_err());
        assert!(open(BOARD, Epoch(4), DEVICE, &secret, &key).is_err());
        assert!(open(BOARD, Epoch(3), DeviceId([9; 32]), &secret, &key).is_err());
        assert!(open(BOARD, Epoch(3), DEVICE, &DeviceSecret::generate(), &key).is_err());
        assert!(open(BOARD, Epoch(3), DEVICE, &secret, &EpochKey::generate()).is_err());
    }

    #[test]
    fn a_back_link_must_hold_the_committed_key() {
        let (old, new, fake) = (EpochKey::generate(), EpochKey::generate(), EpochKey::generate());
        let commitment = old.commitment(BOARD, Epoch(1));
        let follow = |key| new.follow(BOARD, &new.link_back(BOARD, Epoch(1), key), commitment);
        assert_eq!(follow(&old).unwrap().expose(), old.expose());
        assert!(follow(&fake).is_err());
    }

    #[test]
    fn a_part_is_bound_to_its_header_and_its_role() {
        let keys = EpochKey::generate().part_keys(BOARD, Epoch(1));
        let part = keys.encrypt_content(&Nonce::ZERO, b"header", b"{}");
        assert_eq!(keys.decrypt_content(&Nonce::ZERO, b"header", &part).unwrap().trim_ascii_end(), b"{}");
        assert!(keys.decrypt_content(&Nonce::ZERO, b"other", &part).is_err());
        assert!(keys.decrypt_skeleton(&Nonce::ZERO, b"header", &part).is_err());
    }

    #[test]
    fn keys_do_not_print() {
        let printed = format!("{:?} {:?}", EpochKey::generate(), DeviceSecret::generate());
        assert_eq!(printed, "EpochKey(<redacted>) DeviceSecret(<redacted>)");
    }
}
