//! Approving a device: the request, the code that names it, and the answer.

use std::fmt;

use hush_proto::codec::{self, BASE32};
use hush_proto::hash::Label;
use hush_proto::wire::Slot;
use hush_proto::{
    BoardId, DeviceId, DeviceKeys, Devices, Digest, Introduction, MemberId, Nonce, Position, Seq, Signature, Violation,
    Wrap,
};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::cipher::{Cipher, random};
use crate::secret::KeyBytes;
use crate::{DeviceSecret, Unopened, wrap};

const LOGIN_VERSION: u8 = 1;
/// Every request is padded to this, so its size tells nothing of the device's name.
const REQUEST_LEN: usize = 2048;
/// Base32 digits: 100 bits of hash, and 20 of checksum.
const HASH_DIGITS: usize = 20;
const CHECK_DIGITS: usize = 4;

/// What a new device asks for.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoginRequest {
    version: u8,
    pub member: MemberId,
    pub keys: DeviceKeys,
    pub agent: bool,
    pub name: String,
    /// Never published, so the keys on a roster don't give away the code.
    #[serde(with = "serde_bytes")]
    salt: [u8; 32],
}

impl LoginRequest {
    pub fn new(member: MemberId, keys: DeviceKeys, agent: bool, name: String) -> Self {
        Self { version: LOGIN_VERSION, member, keys, agent, name, salt: random() }
    }

    pub fn device(&self) -> DeviceId {
        self.keys.device_id(self.member)
    }

    pub fn code(&self) -> Code {
        Code(Zeroizing::new(BASE32.encode(&Label::LoginCode.hash(self))[..HASH_DIGITS].to_owned()))
    }

    /// Encrypts the request under its own code. The result is always the same, so that sending it
    /// again is harmless.
    pub fn encrypt(&self) -> Vec<u8> {
        let encoded = codec::encode(self);
        let padding = vec![0u8; REQUEST_LEN.saturating_sub(encoded.len())];
        self.code().cipher().encrypt(&Nonce::ZERO, &[], &codec::encode(&(encoded, padding)))
    }

    /// Opens a request, and checks that it is the one that `code` names.
    pub fn decrypt(code: &Code, encrypted: &[u8]) -> Result<Self, Unopened> {
        let padded = code.cipher().decrypt(&Nonce::ZERO, &[], encrypted)?;
        let (encoded, _padding): (&[u8], &[u8]) = codec::decode(&padded).map_err(|_| Unopened)?;
        let request: Self = codec::decode(encoded).map_err(|_| Unopened)?;
        if request.version == LOGIN_VERSION && request.code().0 == code.0 { Ok(request) } else { Err(Unopened) }
    }
}

/// Names one login request. It is not a credential: whoever learns it can read the request, no more.
pub struct Code(Zeroizing<String>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodeError {
    #[error("a code has 24 letters and digits, and this has {0}")]
    Length(usize),
    #[error("that code is mistyped")]
    Mistyped,
}

impl Code {
    /// Reads a code as a person typed it. Case, spaces and dashes don't matter.
    pub fn parse(text: &str) -> Result<Self, CodeError> {
        let typed: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
        if typed.chars().count() != HASH_DIGITS + CHECK_DIGITS {
            return Err(CodeError::Length(typed.chars().count()));
        }
        let digits = BASE32.encode(&BASE32.decode(typed.as_bytes()).map_err(|_| CodeError::Mistyped)?);
        let code = Self(Zeroizing::new(digits[..HASH_DIGITS].to_owned()));
        if code.digits() == digits { Ok(code) } else { Err(CodeError::Mistyped) }
    }

    /// The code as it is shown: six groups of four.
    pub fn spell(&self) -> String {
        let digits = self.digits().to_ascii_uppercase();
        (0..digits.len()).step_by(4).map(|at| &digits[at..at + 4]).collect::<Vec<_>>().join("-")
    }

    pub fn slot(&self) -> Slot {
        Slot(*KeyBytes::derive_from(self.0.as_bytes(), Label::LoginSlot, &()).get())
    }

    fn digits(&self) -> String {
        [&self.0, &BASE32.encode(&Label::Checksum.hash_bytes(self.0.as_bytes()))[..CHECK_DIGITS]].concat()
    }

    fn cipher(&self) -> Cipher {
        Cipher::new(&KeyBytes::derive_from(self.0.as_bytes(), Label::LoginKey, &()))
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code(<redacted>)")
    }
}

/// Tells a new device where it belongs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// Shows that `signer` is a device of the member.
    pub member: Introduction,
    pub signer: DeviceId,
    /// The home board. An agent device is not on it.
    pub home: Option<BoardId>,
    /// How far the signer has verified each board. The new device accepts no log without it.
    pub pins: Vec<(BoardId, Position)>,
}

impl Answer {
    pub fn seal(&self, request: &LoginRequest, signer: &DeviceSecret) -> Result<Vec<u8>, Violation> {
        let signed = codec::encode(&(self, signer.sign(&self.digest(request))));
        Ok(wrap::wrap(&request.keys.wrap, &Label::LoginWrap.info(&request.device()), &signed)?.0)
    }

    /// Opens the answer to `request`, and checks that a device of the member that it named signed it.
    pub fn open(sealed: Vec<u8>, request: &LoginRequest, device: &DeviceSecret) -> Result<Self, Unopened> {
        let signed = device.unwrapping().unwrap(&Label::LoginWrap.info(&request.device()), &Wrap(sealed))?;
        let (answer, signature): (Self, Signature) = codec::decode(&signed).map_err(|_| Unopened)?;
        answer.verify(request, &signature).map_err(|_| Unopened)?;
        Ok(answer)
    }

    fn verify(&self, request: &LoginRequest, signature: &Signature) -> Result<(), Violation> {
        let mut devices = Devices::new(&self.member.first, Seq(0))?;
        for statement in &self.member.statements {
            devices.apply(statement, BoardId::ZERO, Seq(0))?;
        }
        let signer = devices.live().find(|(id, _)| *id == self.signer && devices.member() == request.member);
        signer.ok_or(Violation::NotOnRoster)?.1.key.verify(&self.digest(request), signature)
    }

    /// Covers the request's salt, so only a device that was given the code can answer.
    fn digest(&self, request: &LoginRequest) -> Digest {
        Label::LoginAnswer.digest(&(request, self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request_for(member: &DeviceSecret, new: &DeviceSecret, name: &str) -> LoginRequest {
        LoginRequest::new(member.public().member_id(), new.public(), false, name.into())
    }

    fn answer_from(first: &DeviceSecret) -> Answer {
        let first = first.public();
        let signer = first.device_id(first.member_id());
        Answer {
            member: Introduction { first, statements: vec![] },
            signer,
            home: Some(BoardId([1; 32])),
            pins: vec![],
        }
    }

    #[test]
    fn a_code_opens_its_own_request_alone() {
        let (member, new) = (DeviceSecret::generate(), DeviceSecret::generate());
        let (request, other) = (request_for(&member, &new, "a"), request_for(&member, &new, "a longer name"));
        let typed = request.code().spell().to_lowercase().replace('-', " ").replace('0', "O");
        let code = Code::parse(&typed).unwrap();
        assert_eq!(LoginRequest::decrypt(&code, &request.encrypt()).unwrap().name, "a");
        assert_eq!(request.encrypt().len(), other.encrypt().len());

        // Someone who saw the code can encrypt under it, but cannot match its hash.
        let forged = codec::encode(&(codec::encode(&other), Vec::<u8>::new()));
        assert!(LoginRequest::decrypt(&code, &code.cipher().encrypt(&Nonce::ZERO, &[], &forged)).is_err());
    }

    #[test]
    fn any_one_wrong_digit_is_called_a_typo() {
        let spelled = Code(Zeroizing::new("0123456789abcdefghjk".into())).spell().replace('-', "");
        assert!(Code::parse(&spelled).is_ok());
        for at in 0..spelled.len() {
            let mut typo = spelled.clone();
            typo.replace_range(at..=at, if &spelled[at..=at] == "Z" { "Y" } else { "Z" });
            assert_eq!(Code::parse(&typo).unwrap_err(), CodeError::Mistyped);
        }
        assert_eq!(Code::parse(&spelled[1..]).unwrap_err(), CodeError::Length(23));
    }

    #[test]
    fn only_the_named_member_can_answer_and_only_with_the_code() {
        let [member, stranger, new] = [(); 3].map(|()| DeviceSecret::generate());
        let request = request_for(&member, &new, "laptop");
        let open =
            |answer: Answer, answered, signer| Answer::open(answer.seal(answered, signer).unwrap(), &request, &new);

        assert_eq!(open(answer_from(&member), &request, &member).unwrap().home, Some(BoardId([1; 32])));
        assert!(open(answer_from(&stranger), &request, &stranger).is_err());
        assert!(open(answer_from(&member), &request, &stranger).is_err());
        assert!(open(answer_from(&member), &request_for(&member, &new, "laptop"), &member).is_err());
    }
}
