//! For each error: a stable code, how the command ended, and what to do next.

use hush_keys::KeystoreError;
use hush_proto::Violation;
use hush_proto::link::{LinkError, LinkKind};
use hush_proto::wire::Refusal;
use rusqlite::ErrorCode;

use crate::Error;

/// How a command ended. The numbers are the exit codes of `hush`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Unreachable = 4,
    Misbehaved = 5,
    NotAllowed = 6,
    Waiting = 7,
    Saved = 8,
}

#[derive(Clone, Debug)]
pub struct Advice {
    pub code: &'static str,
    pub outcome: Outcome,
    pub hint: String,
}

impl Advice {
    pub fn new(code: &'static str, outcome: Outcome, hint: impl Into<String>) -> Self {
        Self { code, outcome, hint: hint.into() }
    }
}

impl Error {
    // With no wildcard arm, each new variant needs its own advice.
    pub fn advice(&self) -> Advice {
        use Outcome::{Failed, Misbehaved, NotAllowed, Refused, Saved, Unreachable, Waiting};
        let advice = |code, outcome, hint: &str| Advice::new(code, outcome, hint);
        match self {
            Self::NoHomeFolder => advice("no_home_folder", Failed, "name a folder with --home or HUSH_HOME"),
            Self::NotSetUp(_) => advice(
                "not_set_up",
                Failed,
                "run `hush join INVITE_LINK`, `hush init NAME --relay SIGNUP_LINK`, or `hush login ADDRESS` for a further device",
            ),
            Self::AlreadySetUp(_) => advice(
                "already_set_up",
                Failed,
                "`hush status` shows it; for another device, name another folder with --home",
            ),
            Self::OtherRelay { .. } => {
                advice("other_relay", Failed, "a home serves one relay; name another folder with --home")
            }
            Self::Keystore { source, .. } => keystore_advice(source),
            Self::OtherDevice(_) => {
                advice("other_device", Failed, "give the token an empty folder with --home, or none")
            }
            Self::Recovering => advice("recovering", Waiting, "run `hush recover` again, with the same phrase"),
            Self::NoPassphrase => advice("no_passphrase", Failed, "type one on a terminal, or set HUSH_PASSPHRASE"),
            Self::NothingToLock => advice("nothing_to_lock", Failed, "`hush keys protect passphrase` gives it one"),
            Self::Output(_) => advice("output", Failed, "check where the output goes, and the free space there"),
            Self::SourceChanged(_) => {
                advice("source_changed", Failed, "run the command again once the file is complete")
            }
            Self::CannotRun { .. } => advice(
                "cannot_run",
                Failed,
                "the secret was not given out; correct the command and run it again on this device",
            ),
            Self::File { .. } => advice("file", Failed, "check the path, its permissions and the free space"),
            Self::FileExists(_) => advice("file_exists", Failed, "name another file, or pass --yes to replace it"),
            Self::Store(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DiskFull) => advice("disk_full", Failed, "free some space and run the command again"),
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::DamagedStore.advice(),
                _ => advice("store", Failed, "check the home's permissions and free space, and run the command again"),
            },
            Self::DamagedStore => {
                advice("store_damaged", Failed, "restore the whole home from a backup, or `hush login` in a new one")
            }
            Self::NewerFormat { .. } => advice("unknown_version", Failed, "upgrade hush"),

            Self::Work(error) => error.advice(),
            Self::Agent(error) => error.advice(),
            Self::Link(error) => link_advice(error),
            Self::Code(_) => advice(
                "bad_code",
                Failed,
                "nothing was granted; type the code that `hush login` shows on the new device",
            ),
            Self::Invalid(_) => advice("invalid", Failed, "correct it and run the command again"),
            Self::Phrase(_) => {
                advice("bad_phrase", Failed, "check it against what you wrote down; case and spacing don't matter")
            }
            Self::BadPosition => {
                advice("bad_position", Failed, "give what `hush audit` prints on the other member's device: SEQ:HEAD")
            }
            Self::LooksSecret { .. } => advice(
                "looks_like_secret",
                Refused,
                "nothing was sent; pass it with `hush seal NAME`, blank it out of a text with --redact, or post it anyway with --allow-secret",
            ),
            Self::UnfitForEnvironment { .. } => {
                advice("unfit_for_environment", Failed, "the secret was not given out; use `hush unseal N --out FILE`")
            }
            Self::SecretTooLarge { .. } => {
                advice("secret_too_large", Failed, "run `hush unseal` with --out FILE, or into a pipe without --json")
            }
            Self::OwnToOthers => {
                advice("own_to_others", Failed, "leave out --to, or pass --public for the whole board to read it")
            }
            Self::NeedsScope => advice("needs_only", Outcome::Usage, "name them with --only BOARD..."),
            Self::NotAnAgentRequest => advice(
                "not_an_agent",
                Outcome::Usage,
                "nothing was granted; run `hush login ADDRESS --agent` in a new home, or leave out --only and --expires",
            ),
            Self::AgentsKeepSecrets => advice(
                "agent_cannot_burn",
                Failed,
                "it has no key that it could destroy; seal without --once and --expires, and `hush seals cancel` it later",
            ),
            Self::WhichMember { .. } => {
                advice("which_member", Failed, "say with --board on which board the handle is meant")
            }
            Self::HandleMoved(_) => advice(
                "handle_moved",
                Refused,
                "an owner hid an earlier invite; check who is who in `hush members`, and name them as ~FINGERPRINT",
            ),
            Self::BadTime(_) => advice(
                "bad_time",
                Failed,
                "give a date such as 2027-01-02, a time such as 2027-01-02T09:30:00Z, or an age such as 2h",
            ),
            Self::BadDuration(_) => {
                advice("bad_duration", Failed, "give a length above zero with its unit, such as 30m, 24h or 7d")
            }
            Self::BadPattern(_) => {
                advice("bad_pattern", Failed, "correct it, or leave out --regex to look for the text as it is")
            }
            Self::Empty(_) => {
                advice("empty", Failed, "nothing was sent; if it came through a pipe, check the command before it")
            }
            Self::TooLarge { .. } => {
                advice("too_large", Failed, "nothing was sent; split it, or attach it with --file")
            }
            Self::BadLine { .. } => advice(
                "bad_line",
                Failed,
                "nothing was imported; each line is a JSON object such as {\"text\": \"hello\"}",
            ),
            Self::NotText { .. } => advice("not_text", Failed, "nothing was sent; save it as UTF-8"),
            Self::Nameless => advice("nameless", Failed, "give one with --as HANDLE"),
            Self::AlreadyJoined(name) => {
                Advice::new("already_joined", Refused, format!("`hush remove {name}` takes them off it"))
            }
            Self::Cancelled => advice("cancelled", Failed, "run the command again"),
            Self::NoBoards => advice("no_board", Failed, "run `hush create NAME`, or `hush join LINK` with an invite"),
            Self::NoSuchBoard { boards, .. } if boards.is_empty() => {
                Advice { code: "no_such_board", ..Self::NoBoards.advice() }
            }
            Self::NoSuchBoard { name, boards } => {
                let meant = crate::names::nearest(name, boards)
                    .map(|like| format!("did you mean {like}? "))
                    .unwrap_or_default();
                Advice::new("no_such_board", Failed, format!("{meant}your boards are: {}", boards.join(", ")))
            }
            Self::WhichBoard(_) => advice(
                "which_board",
                Failed,
                "say which with --board NAME or ID; `hush use NAME` sets a folder's default for everyday commands",
            ),
            Self::BoardExists(_) => advice("board_exists", Failed, "choose another name, or `hush use` that board"),
            Self::NoSuchMember { like: Some(like), .. } => {
                Advice::new("no_such_member", Failed, format!("did you mean @{like}?"))
            }
            Self::NoSuchMember { .. } => advice("no_such_member", Failed, "`hush members` lists who is there"),
            Self::HandleTaken(_) => advice("handle_taken", Failed, "invite them under another handle"),
            Self::NoSuchInvite(_) => advice("no_such_invite", Failed, "`hush invites` lists the open ones"),
            Self::NoSuchEntry(_) => advice("no_such_entry", Failed, "`hush log` shows the numbers, which have gaps"),
            Self::WrongEntry { .. } => advice("wrong_entry", Failed, "check the number with `hush get`"),
            Self::NoSuchDevice(_) => {
                advice("no_such_device", Failed, "`hush keys list` shows yours, and `hush audit --access` a board's")
            }
            Self::WhichDevice(_) => advice("which_device", Failed, "name one by its id, from `hush keys list`"),
            Self::NoSuchJob(_) => {
                advice("no_such_job", Failed, "it may have been sent; `hush outbox` lists what waits")
            }

            Self::Out(_) => advice(
                "not_a_member",
                NotAllowed,
                "ask an owner for a new invite; `hush log` still shows what came before",
            ),
            Self::Revoked => advice(
                "revoked",
                NotAllowed,
                "run `hush login ADDRESS` in a new home, and approve it from another device",
            ),
            Self::RevokeSelf => advice("revoke_self", Refused, "`hush logout` revokes and erases it"),
            Self::NotForSessions(_) => advice(
                "not_for_sessions",
                NotAllowed,
                "this is for the person to do, without --session or HUSH_SESSION",
            ),
            Self::NotYours(_) => {
                advice("not_yours", NotAllowed, "ask its author; an owner can retract or purge any entry")
            }
            Self::SealedForOther { .. } => {
                advice("sealed_for_other", NotAllowed, "only they can open it; ask its sender to seal it for you too")
            }
            Self::SealGone { .. } => advice("seal_gone", NotAllowed, "ask its sender to seal it again"),
            Self::SealedForOtherDevice(_) => advice(
                "sealed_for_other_device",
                NotAllowed,
                "open it on a device that you had when it was sealed, or have it sealed again; an agent device must be named with --device",
            ),
            Self::HasPhrase(_) => advice(
                "has_phrase",
                Refused,
                "`hush keys recovery --replace` takes it. If a thief made it, this identity is lost: have each board's owners remove you, and invite a new one",
            ),
            Self::WrongPhrase => advice("wrong_phrase", NotAllowed, "use the phrase that was made last"),
            Self::LastDevice => advice(
                "last_device",
                Refused,
                "first run `hush keys recovery`, approve another device, or `hush leave` each board",
            ),
            Self::OutboxNotEmpty => {
                advice("outbox_not_empty", Refused, "`hush outbox` lists them, and `hush outbox cancel ID` drops one")
            }
            Self::BadSeal(_) => advice("bad_seal", Failed, "ask its sender to seal it again"),
            Self::Rule(violation) | Self::Refused(Refusal::Broken(violation)) => rule_advice(*violation),
            Self::Refused(Refusal::Denied) => {
                advice("denied", NotAllowed, "`hush status` shows where this device stands")
            }
            Self::Refused(Refusal::BadSignup) => advice(
                "bad_signup",
                NotAllowed,
                "ask the relay's operator for the link that `hush relay signup` prints",
            ),
            Self::Refused(Refusal::BadInvite) => rule_advice(Violation::InviteNotOpen),
            Self::Refused(Refusal::UnknownMember) => {
                advice("unknown_member", Failed, "use the address that `hush status` shows on an approved device")
            }
            Self::Refused(Refusal::UnknownLogin) => advice(
                "unknown_login",
                Failed,
                "nothing was granted; a request lasts an hour, so run `hush login` again on the new device, with your address",
            ),
            Self::Refused(Refusal::UnknownPhrase) => {
                advice("unknown_phrase", NotAllowed, "check the relay's URL, and that this is the right phrase")
            }
            Self::Refused(Refusal::KeysChanged) => Self::Contended.advice(),
            Self::Refused(Refusal::NoSuchChunk) | Self::BadFile(_) => advice(
                "bad_file",
                Misbehaved,
                "try again; if it stays so, ask its author to send it again, and tell the relay's operator",
            ),
            Self::Differs { .. } => advice(
                "differs",
                Misbehaved,
                "write nothing more there, and ask the relay's operator whether it was restored",
            ),
            Self::Forked { .. } => advice(
                "forked",
                Misbehaved,
                "forks are not merged: `hush export --offline` your copy, and `hush import` it to a new board",
            ),
            Self::RepairDenied(_) => advice(
                "repair_denied",
                NotAllowed,
                "have an owner run `hush repair` first; if the relay has lost everything, run `hush move SIGNUP_LINK`",
            ),
            Self::Refused(Refusal::Closed) => advice(
                "closed",
                Refused,
                "each member runs `hush repair`, and then `hush repair --reopen`, which opens the boards that they own",
            ),
            Self::Refused(Refusal::OverQuota) => {
                advice("over_quota", Failed, "purge large entries, or ask the relay's operator to raise --quota")
            }
            Self::Refused(Refusal::TooManyBoards) => {
                advice("too_many_boards", Failed, "use a board that you have, or have another member create it")
            }
            Self::TransferCut(_) => {
                advice("transfer_cut", Unreachable, "run the same command again; a file goes on from where it stopped")
            }
            Self::Plain(_) => advice(
                "plain",
                Failed,
                "ask for a wss:// link; on a network that you trust, pass --allow-plain or set HUSH_ALLOW_PLAIN=1",
            ),
            Self::Refused(Refusal::Banned) => {
                advice("banned", NotAllowed, "ask the relay's operator; --offline reads your copy")
            }
            Self::Refused(Refusal::UploadDropped) => {
                advice("upload_dropped", Failed, "drop it with `hush outbox cancel`, and send the file again")
            }
            Self::Refused(Refusal::OverLimit) => {
                advice("over_limit", Failed, "try a smaller request, or ask the relay's operator")
            }

            Self::Unreachable { .. } => advice(
                "unreachable",
                Unreachable,
                "nothing was done; check the network and that the relay is running, or run `hush doctor`",
            ),
            Self::Offline => advice("offline", Unreachable, "nothing was done; run it again without --offline"),
            Self::Garbled => advice("garbled", Misbehaved, "tell the relay's operator; --offline reads your copy"),
            Self::Stopped { .. } => advice(
                "stopped",
                Misbehaved,
                "your copy is kept, and --offline reads it. If the relay lost data, `hush repair` refills it from your copy; `hush sync` tries again",
            ),
            Self::ForgedLogin => advice("forged_login", Misbehaved, "nothing was granted; tell the relay's operator"),
            Self::Contended => advice("contended", Refused, "run `hush sync` in a moment"),
            Self::Unconfirmed(_) => advice(
                "unconfirmed",
                Waiting,
                "the device may still read there: run this again on another of your devices, or have the board's owners remove you. If you were never on it, `hush leave --board ID`",
            ),

            Self::NotApproved { code } => Advice::new(
                "not_approved",
                Waiting,
                format!("on one of your other devices, run `hush keys approve {code}`"),
            ),
            Self::NoKey(_) => {
                advice("no_key", Waiting, "the next member to run any hush command sends it; try again then")
            }
            Self::NotJoined(_) => {
                advice("not_joined", Waiting, "nothing was sent; try again once they have run `hush join`")
            }
            Self::SealKeyPending(_) => {
                advice("seal_key_pending", Waiting, "run `hush sync` on one of your older devices, then try again")
            }
            Self::CannotReceive(_) => advice(
                "cannot_receive",
                Waiting,
                "nothing was sent; try again once they have run any hush command on it",
            ),
            Self::TimedOut => advice("timed_out", Waiting, "run `hush wait` to go on waiting"),
            Self::Saved { job, cause, .. } => {
                let next = if cause.is_unreachable() {
                    "the next command that reaches the relay".into()
                } else {
                    format!("{}; a later command then", cause.advice().hint)
                };
                Advice::new(
                    "saved",
                    Saved,
                    format!("{next} sends it, exactly once; `hush outbox cancel {job}` drops it"),
                )
            }
        }
    }
}

fn keystore_advice(error: &KeystoreError) -> Advice {
    use Outcome::{Failed, NotAllowed};
    let (code, outcome, hint) = match error {
        KeystoreError::Locked => ("locked", NotAllowed, "run `hush unlock`, or set HUSH_PASSPHRASE"),
        KeystoreError::WrongPassphrase => {
            ("wrong_passphrase", NotAllowed, "try again; if it is lost, `hush login` or `hush recover` in a new home")
        }
        KeystoreError::NeedsToken => ("needs_token", NotAllowed, "set HUSH_TOKEN"),
        KeystoreError::Keychain(_) => (
            "keychain",
            Failed,
            "use a session where the keychain is running and unlocked; a new home can take --protect passphrase",
        ),
        KeystoreError::NoCache => ("no_cache", Failed, "set HUSH_PASSPHRASE, or run `hush keys protect keychain`"),
        KeystoreError::UnknownVersion(_) => ("unknown_version", Failed, "upgrade hush"),
        KeystoreError::Io(_) | KeystoreError::Damaged => {
            ("keystore", Failed, "check device.key and its mode, or restore the whole home from a backup")
        }
    };
    Advice::new(code, outcome, hint)
}

fn link_advice(error: &LinkError) -> Advice {
    let hint = match error {
        LinkError::WrongKind { found: LinkKind::Signup, .. } => "use it with `hush init NAME --relay LINK`",
        LinkError::WrongKind { found: LinkKind::Invite, .. } => "use it with `hush join LINK`",
        LinkError::WrongKind { found: LinkKind::Member, .. } => "use it with `hush login ADDRESS`",
        LinkError::WrongKind { found: LinkKind::Token, .. } => "put it in HUSH_TOKEN",
        LinkError::NotALink(LinkKind::Token) => "set HUSH_TOKEN to what `hush keys token` printed, or unset it",
        LinkError::NotALink(LinkKind::Signup) => "the relay's operator gets one from `hush relay signup --data DIR`",
        LinkError::NotALink(LinkKind::Invite) => "a board's owner gets one from `hush invite HANDLE`",
        LinkError::NotALink(LinkKind::Member) => "`hush status` shows yours, on an approved device",
        LinkError::Damaged(_) | LinkError::BadUrl => "copy the whole of it again",
        LinkError::UnknownVersion(_) => "upgrade hush",
    };
    Advice::new("bad_link", Outcome::Failed, hint)
}

fn rule_advice(violation: Violation) -> Advice {
    use Outcome::{Failed, NotAllowed, Refused};
    let (code, outcome, hint) = match violation {
        Violation::NotAnOwner => ("not_an_owner", NotAllowed, "ask an owner; `hush members` shows who they are"),
        Violation::ReadOnly => ("read_only", NotAllowed, "ask an owner to run `hush role YOUR_HANDLE member`"),
        Violation::NotOnRoster => ("not_a_member", NotAllowed, "ask an owner for a new invite"),
        Violation::WrongDeviceKind => ("wrong_device_kind", NotAllowed, "do it on one of the member's person devices"),
        Violation::LastOwner => ("last_owner", Refused, "first make another member an owner: `hush role HANDLE owner`"),
        Violation::InviteNotOpen => {
            ("invite_not_open", NotAllowed, "ask an owner for a new link; if you never used this one, tell them so")
        }
        Violation::NoSuchMember => ("no_such_member", Failed, "`hush members` lists who is there"),
        Violation::StatementDoesNotCount => {
            ("statement_refused", NotAllowed, "a revoked device cannot come back; run `hush login` in a new home")
        }
        Violation::TooManyDevices => ("too_many_devices", Failed, "revoke devices that are no longer used"),
        Violation::TooManyInvites => ("too_many_invites", Failed, "cancel invites that are no longer needed"),
        Violation::TooLarge => ("too_large", Failed, "split it into smaller parts"),
        _ => ("record_refused", Failed, "run `hush sync`, then try again"),
    };
    Advice::new(code, outcome, hint)
}
