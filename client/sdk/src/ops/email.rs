//! Handing an invite link to the user's own mail program. It goes on stdin, and never in an argument.

use std::io::Write;
use std::process::{Command, Stdio};

use zeroize::Zeroizing;

use crate::view::clip;
use crate::{AgentError, MadeInvite, Result, time};

const USUAL: &str = "sendmail -t -i";

/// A program that has been found, and an address that cannot add a header.
pub struct Mailer {
    words: Vec<String>,
    address: String,
}

pub(crate) fn check_address(address: &str) -> Result<()> {
    let plain = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || ".-_+'=".contains(c));
    let valid =
        address.len() <= 254 && address.split_once('@').is_some_and(|(name, domain)| plain(name) && plain(domain));
    if valid { Ok(()) } else { Err(AgentError::BadAddress(address.into()).into()) }
}

impl Mailer {
    /// The program is `HUSH_MAILER`, or else sendmail.
    pub fn to(address: &str) -> Result<Self> {
        check_address(address)?;
        let line = std::env::var("HUSH_MAILER").ok().filter(|line| !line.trim().is_empty()).unwrap_or(USUAL.into());
        match shlex::split(&line).filter(|words| words.first().is_some_and(|program| which::which(program).is_ok())) {
            Some(words) => Ok(Self { words, address: address.into() }),
            None => {
                Err(AgentError::Mailer { program: line, cause: "was not found, so no invite was made".into() }.into())
            }
        }
    }

    pub fn send(&self, MadeInvite { invite, link, .. }: &MadeInvite) -> Result<()> {
        let head = format!(
            "To: {}\nSubject: An invitation to a hushboard\nContent-Type: text/plain; charset=utf-8\n\n\
             @{} invites you to the board \"{}\". This works once, until {}:\n\n    hush join ",
            self.address,
            invite.by,
            clip(&invite.board, 64),
            time::local(invite.expires),
        );
        let message = Zeroizing::new([&head, link.encode().as_str(), "\n"].concat());
        let hand = || {
            let mut program = Command::new(&self.words[0])
                .args(&self.words[1..])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()?;
            let written = program.stdin.take().expect("it is piped").write_all(message.as_bytes());
            program.wait().and_then(|status| {
                if status.success() { written } else { Err(std::io::Error::other(status.to_string())) }
            })
        };
        Ok(hand().map_err(|error| AgentError::Mailer {
            program: self.words[0].clone(),
            cause: format!("failed ({error}); inviting again voids that link"),
        })?)
    }
}
