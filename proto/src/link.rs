//! The links that people pass around: `hush+wss://relay.example/invite/PAYLOAD`.
//!
//! The scheme is one that no browser or chat preview will fetch, since a payload may be a secret.

use std::fmt;

use url::{Host, Url};
use zeroize::Zeroizing;

use crate::codec::BASE32;
use crate::hash::Label;

const SCHEME_PREFIX: &str = "hush+";
const LINK_VERSION: u8 = 1;
const CHECKSUM_LEN: usize = 3;

/// A relay's `ws://` or `wss://` URL, in one spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelayUrl(Url);

impl std::str::FromStr for RelayUrl {
    type Err = LinkError;

    /// Also takes `http` and `https`, for `ws` and `wss`.
    fn from_str(text: &str) -> Result<Self, LinkError> {
        let mut url = Url::parse(text.trim()).map_err(|_| LinkError::BadUrl)?;
        let scheme = match url.scheme() {
            "ws" | "http" => "ws",
            "wss" | "https" => "wss",
            _ => return Err(LinkError::BadUrl),
        };
        url.set_scheme(scheme).map_err(|()| LinkError::BadUrl)?;
        if url.query().is_some() || url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
            return Err(LinkError::BadUrl);
        }
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(&path);
        Ok(Self(url))
    }
}

impl RelayUrl {
    pub fn as_url(&self) -> &Url {
        &self.0
    }

    pub fn has_tls(&self) -> bool {
        self.0.scheme() == "wss"
    }

    /// Whether a connection to it would cross a network without TLS.
    pub fn is_exposed(&self) -> bool {
        let is_loopback = match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        !self.has_tls() && !is_loopback
    }
}

impl fmt::Display for RelayUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Signup,
    Invite,
    /// A member's address.
    Member,
    /// An agent device's seed.
    Token,
}

impl LinkKind {
    fn word(self) -> &'static str {
        match self {
            Self::Signup => "signup",
            Self::Invite => "invite",
            Self::Member => "member",
            Self::Token => "token",
        }
    }

    pub fn encode(self, relay: &RelayUrl, payload: &[u8]) -> Zeroizing<String> {
        let bytes = Zeroizing::new([&[LINK_VERSION], payload, &self.checksum(payload)].concat());
        let text = Zeroizing::new(BASE32.encode(&bytes));
        Zeroizing::new([SCHEME_PREFIX, &relay.to_string(), "/", self.word(), "/", &text].concat())
    }

    /// Reads a link of this kind with a payload of `N` bytes.
    pub fn decode<const N: usize>(self, text: &str) -> Result<(RelayUrl, Zeroizing<[u8; N]>), LinkError> {
        let (relay, payload) = self.decode_any(text)?;
        Ok((relay, Zeroizing::new(payload[..].try_into().map_err(|_| LinkError::Damaged(self))?)))
    }

    /// Reads a link of this kind as it may come out of a chat or a mail: quoted, wrapped over lines,
    /// or ending a sentence.
    pub fn decode_any(self, text: &str) -> Result<(RelayUrl, Zeroizing<Vec<u8>>), LinkError> {
        let mut joined = Zeroizing::new(String::with_capacity(text.len()));
        joined.extend(text.split_whitespace());
        let text = joined.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let (_, text) = text
            .split_at_checked(SCHEME_PREFIX.len())
            .filter(|(prefix, _)| prefix.eq_ignore_ascii_case(SCHEME_PREFIX))
            .ok_or(LinkError::NotALink(self))?;
        let (rest, payload) = text.rsplit_once('/').ok_or(LinkError::Damaged(self))?;
        let (relay, word) = rest.rsplit_once('/').ok_or(LinkError::Damaged(self))?;
        let kinds = [Self::Signup, Self::Invite, Self::Member, Self::Token];
        let found =
            kinds.into_iter().find(|kind| word.eq_ignore_ascii_case(kind.word())).ok_or(LinkError::Damaged(self))?;
        if found != self {
            return Err(LinkError::WrongKind { wanted: self, found });
        }

        let bytes = Zeroizing::new(BASE32.decode(payload.as_bytes()).map_err(|_| LinkError::Damaged(self))?);
        let (version, rest) = bytes.split_first().ok_or(LinkError::Damaged(self))?;
        let (payload, checksum) = rest.split_last_chunk().ok_or(LinkError::Damaged(self))?;
        if *checksum != self.checksum(payload) {
            return Err(LinkError::Damaged(self));
        }
        if *version != LINK_VERSION {
            return Err(LinkError::UnknownVersion(*version));
        }
        Ok((relay.parse()?, Zeroizing::new(payload.to_vec())))
    }

    fn checksum(self, payload: &[u8]) -> [u8; CHECKSUM_LEN] {
        let [a, b, c, ..] = Label::Checksum.hash_bytes(payload);
        [a, b, c]
    }
}

impl fmt::Display for LinkKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Signup => "a signup link",
            Self::Invite => "an invite link",
            Self::Member => "a member's address",
            Self::Token => "a token",
        })
    }
}

/// No variant holds the link, which may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("that is not {0}: one starts with hush+ws:// or hush+wss://")]
    NotALink(LinkKind),
    #[error("that looks like {0}, but it is cut short or mistyped")]
    Damaged(LinkKind),
    #[error("that is {found}, and this command takes {wanted}")]
    WrongKind { wanted: LinkKind, found: LinkKind },
    #[error("the link has format version {0}, which this version of hush does not know")]
    UnknownVersion(u8),
    #[error("a relay's URL looks like wss://relay.example or ws://127.0.0.1:4874")]
    BadUrl,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link() -> (RelayUrl, String) {
        let relay: RelayUrl = "https://Relay.example:443/hush/".parse().unwrap();
        let text = LinkKind::Invite.encode(&relay, &[7; 20]).to_string();
        (relay, text)
    }

    #[test]
    fn a_link_survives_mail_and_chat() {
        let (relay, text) = link();
        assert!(text.starts_with("hush+wss://relay.example/hush/invite/"));
        let wrapped = format!("{}\r\n  {}", &text[..50], &text[50..]);
        for pasted in [text.clone(), format!("<{text}>."), format!("\u{feff}`{text}`\n"), wrapped] {
            let (found, payload) = LinkKind::Invite.decode::<20>(&pasted).unwrap();
            assert_eq!((found, *payload), (relay.clone(), [7; 20]));
        }
    }

    #[test]
    fn a_cut_link_and_a_link_of_another_kind_are_told_apart() {
        let (_, text) = link();
        for end in 0..text.len() {
            assert!(LinkKind::Invite.decode::<20>(&text[..end]).is_err());
        }
        let wrong = LinkError::WrongKind { wanted: LinkKind::Signup, found: LinkKind::Invite };
        assert_eq!(LinkKind::Signup.decode::<20>(&text).unwrap_err(), wrong);
    }
}
