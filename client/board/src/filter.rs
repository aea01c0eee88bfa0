//! Spotting credentials in text that the whole board would read. Nothing here asks a vendor.

use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};

pub const REDACTED: &str = "[redacted]";

/// The library's kinds that are credentials. Its others are personal data, which a team may share.
static KINDS: [(Kind, &str); 12] = [
    (Kind::PrivateKey, "a private key"),
    (Kind::UrlCredentials, "a password in a URL"),
    (Kind::AwsAccessKey, "an AWS access key"),
    (Kind::AzureConnectionString, "an Azure connection string"),
    (Kind::DiscordToken, "a Discord token"),
    (Kind::GitHubToken, "a GitHub token"),
    (Kind::GoogleApiKey, "a Google API key"),
    (Kind::Jwt, "a JSON Web Token"),
    (Kind::OpenAiKey, "an OpenAI or Anthropic key"),
    (Kind::SlackToken, "a Slack token"),
    (Kind::StripeKey, "a Stripe key"),
    (Kind::TelegramToken, "a Telegram token"),
];

/// What the library lacks: how each starts, and the fewest characters that follow.
const PREFIXES: [(&str, usize, &str); 16] = [
    ("AGE-SECRET-KEY-", 50, "an age secret key"),
    ("GOCSPX-", 24, "a Google client secret"),
    ("SG.", 60, "a SendGrid key"),
    ("dckr_pat_", 24, "a Docker token"),
    ("dop_v1_", 60, "a DigitalOcean token"),
    ("glpat-", 20, "a GitLab token"),
    ("hf_", 34, "a Hugging Face token"),
    ("hooks.slack.com/services/", 40, "a Slack webhook"),
    ("hvs.", 24, "a Vault token"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 60, "a PyPI token"),
    ("shpat_", 32, "a Shopify token"),
    ("tskey-", 30, "a Tailscale key"),
    ("whsec_", 30, "a Stripe webhook secret"),
    ("xapp-", 30, "a Slack token"),
    ("aws_secret_access_key", 40, "an AWS secret key"),
];

/// What people write in a URL where a password would go.
const PLACEHOLDERS: [&str; 6] = ["pass", "passwd", "password", "pw", "secret", "token"];

/// Something that looks like a secret. It holds where, never what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub what: &'static str,
    span: Range<usize>,
}

impl Finding {
    pub fn text<'a>(&self, found_in: &'a str) -> &'a str {
        &found_in[self.span.clone()]
    }

    /// Its line in the text that it was found in, from 1.
    pub fn line(&self, text: &str) -> usize {
        1 + text[..self.span.start].matches('\n').count()
    }
}

/// What looks like a secret, in order.
pub fn find(text: &str) -> Vec<Finding> {
    static LIBRARY: LazyLock<Redactor> = LazyLock::new(|| Redactor::only(&KINDS.clone().map(|(kind, _)| kind)));
    // No credential is short and has spaces all through it, and most posts are so.
    if !text.split_ascii_whitespace().any(|word| word.len() >= 10) {
        return Vec::new();
    }
    // leakguard 1.0 panics on a text that ends so.
    let known = LIBRARY
        .find(text.trim_end_matches("://"))
        .into_iter()
        .filter(|found| is_plausible(&found.kind, found.text(text)))
        .filter_map(|found| {
            let (_, what) = KINDS.iter().find(|(kind, _)| *kind == found.kind)?;
            Some(Finding { what, span: found.start..found.end })
        });
    let mut findings: Vec<_> =
        known.chain(prefixed(text)).chain(unfinished_key(text)).chain(own_links(text, 50)).collect();
    findings.sort_by_key(|finding| finding.span.start);
    findings
}

pub fn redact(text: &str) -> String {
    blank(text, find(text))
}

/// The text without hushboard's own links and tokens, or what is left of one that was cut.
pub fn without_credentials(text: &str) -> String {
    blank(text, own_links(text, 8).collect())
}

fn blank(text: &str, findings: Vec<Finding>) -> String {
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for Finding { span, .. } in findings {
        if span.start >= done {
            clean.extend([&text[done..span.start], REDACTED]);
        }
        done = done.max(span.end);
    }
    clean + &text[done..]
}

fn is_plausible(kind: &Kind, found: &str) -> bool {
    match kind {
        Kind::UrlCredentials => {
            let password = found.split_once(':').map_or("", |(_, password)| password).to_ascii_lowercase();
            let stand_in =
                password.starts_with(['$', '<', '{', '[']) || password.chars().all(|c| matches!(c, '*' | 'x' | '.'));
            !stand_in && !PLACEHOLDERS.contains(&password.as_str())
        }
        // Stripe's publishable keys go in web pages.
        Kind::StripeKey => !found.starts_with("pk_"),
        Kind::OpenAiKey => looks_random(found),
        _ => true,
    }
}

/// Tells a token from a long name such as `npm_config_foreground_scripts_enabled`.
fn looks_random(text: &str) -> bool {
    text.split(['-', '_', '.']).any(|part| part.len() >= 12 && !part.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn in_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | '/' | '+')
}

fn prefixed(text: &str) -> Vec<Finding> {
    let (mut findings, lower) = (Vec::new(), text.to_ascii_lowercase());
    for (prefix, least, what) in PREFIXES {
        // The last is a setting's name, in either case, and its value follows a separator.
        let is_name = prefix.starts_with("aws_");
        let mut scanned = 0;
        for (start, _) in if is_name { &lower } else { text }.match_indices(prefix) {
            if start < scanned || text[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
                continue;
            }
            let rest = &text[start + prefix.len()..];
            let rest = if is_name { rest.trim_start_matches([' ', '=', ':', '"', '\'']) } else { rest };
            let body = rest[..rest.find(|c| !in_token(c)).unwrap_or(rest.len())].trim_end_matches('.');
            scanned = text.len() - rest.len() + body.len();
            if body.len() >= least && looks_random(body) {
                findings.push(Finding { what, span: if is_name { scanned - body.len() } else { start }..scanned });
            }
        }
    }
    findings
}

/// A private key whose last line was not pasted, which the library passes over.
fn unfinished_key(text: &str) -> Option<Finding> {
    let start = text.rfind("-----BEGIN ")?;
    let (label, rest) = text[start + "-----".len()..].split_once("-----")?;
    let has_body = rest.split(|c: char| !in_token(c)).any(|word| word.len() >= 40);
    (label.contains("PRIVATE KEY") && has_body && !rest.contains("-----END "))
        .then_some(Finding { what: "a private key", span: start..text.len() })
}

/// Each of hush's own links but an address lets its holder in somewhere.
fn own_links(text: &str, least: usize) -> impl Iterator<Item = Finding> {
    let words = text
        .split_inclusive(|c: char| c.is_whitespace() || c == '"')
        .scan(0, |at, word| Some((std::mem::replace(at, *at + word.len()), word)));
    words.filter_map(move |(at, word)| {
        let (start, word) = (word.find("hush+ws")?, word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()));
        let (before, payload) = word.rsplit_once('/')?;
        let secret =
            payload.len() >= least && ["/invite", "/signup", "/token"].iter().any(|kind| before.ends_with(kind));
        secret.then_some(Finding { what: "a hush link or token", span: at + start..at + word.len() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made up here, so that no scanner takes this file for a leak.
    fn random(length: usize) -> String {
        "a1B2c3D4e5F6g7H8i9J0kLmN".chars().cycle().take(length).collect()
    }

    #[test]
    fn credentials_are_found_on_their_line_and_redacted_whole() {
        let key = format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n{}", random(64), random(64));
        let mut secrets = vec![
            format!("ghp_{}", random(36)),
            format!("AKIA{}", random(16).to_uppercase()),
            format!("xoxb-{}", random(40)),
            format!("sk-ant-api03-{}", random(80)),
            format!("sk_live_{}", random(24)),
            format!("postgres://app:{}@db.internal/app", random(12)),
            format!("AWS_SECRET_ACCESS_KEY = \"{}\"", random(40)),
            format!("hush+wss://relay.example/token/{}", random(200)),
            format!("{key}\n-----END OPENSSH PRIVATE KEY-----"),
            key,
        ];
        secrets.extend(PREFIXES.map(|(prefix, least, _)| format!("{prefix}{}", random(least))));
        for secret in secrets {
            let text = format!("first line\nuse {secret}");
            assert_eq!(find(&text).first().map(|finding| finding.line(&text)), Some(2), "{secret}");
            let clean = redact(&text);
            assert!(
                clean.starts_with("first line\nuse ")
                    && !clean.to_lowercase().contains("a1b2")
                    && find(&clean).is_empty(),
                "{clean}"
            );
        }
    }

    #[test]
    fn what_only_resembles_one_passes() {
        for text in [
            "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8 and 123e4567-e89b-12d3-a456-426614174000",
            "postgres://user:password@localhost/db or https://ci:${TOKEN}@git.example/repo, ssh://git@host:22/x",
            "set npm_config_foreground_scripts_enabled_for_all_packages, pip install sk-learn-contrib-extensions",
            "the file starts with -----BEGIN RSA PRIVATE KEY----- as usual",
            "it starts with postgres://",
            "mail ana@example.org from 192.0.2.1",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
        assert_eq!(find(&format!("hush+wss://relay.example/member/{}", random(58))), []);
    }
}
