//! HPKE in base mode, with X-Wing, HKDF-SHA256 and ChaCha20-Poly1305.

use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::XWing;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use hush_proto::{Violation, Wrap, WrapKey};
use zeroize::Zeroizing;

use crate::Unopened;
use crate::secret::KeyBytes;

pub(crate) fn wrap(to: &WrapKey, info: &[u8], message: &[u8]) -> Result<Wrap, Violation> {
    let to = <XWing as Kem>::PublicKey::from_bytes(&to.0).map_err(|_| Violation::BadKey)?;
    let (encapsulated, ciphertext) =
        hpke::single_shot_seal::<ChaCha20Poly1305, HkdfSha256, XWing>(&OpModeS::Base, &to, info, message, &[])
            .map_err(|_| Violation::BadKey)?;
    Ok(Wrap([encapsulated.to_bytes().as_slice(), &ciphertext].concat()))
}

/// The secret half of a [`WrapKey`].
pub(crate) struct UnwrapKey(<XWing as Kem>::PrivateKey);

impl UnwrapKey {
    pub fn new(seed: &KeyBytes) -> Self {
        Self(Deserializable::from_bytes(seed.get()).expect("any 32 bytes are an X-Wing secret key"))
    }

    pub fn public(&self) -> WrapKey {
        WrapKey(XWing::sk_to_pk(&self.0).to_bytes().to_vec())
    }

    pub fn unwrap(&self, info: &[u8], wrap: &Wrap) -> Result<Zeroizing<Vec<u8>>, Unopened> {
        let (encapsulated, ciphertext) = wrap.0.split_at_checked(Wrap::ENCAPSULATION_LEN).ok_or(Unopened)?;
        let encapsulated = Deserializable::from_bytes(encapsulated).map_err(|_| Unopened)?;
        hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, XWing>(
            &OpModeR::Base,
            &self.0,
            &encapsulated,
            info,
            ciphertext,
            &[],
        )
        .map(Zeroizing::new)
        .map_err(|_| Unopened)
    }
}
