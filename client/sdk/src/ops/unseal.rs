//! Opening a seal.
//!
//! Every way of doing so takes the same steps. All that can fail is tried first; a seal that opens
//! once is then claimed in the log; the secret goes out; and only then is its key burnt.

use std::fs::File;
use std::io::{self, Write};

use hush_board::{Entry, Kind, OpId, Payload, Seal, Sealing, State};
use hush_keys::{PayloadKey, Secret};
use zeroize::Zeroizing;

use crate::client::{derived_op, new_op};
use crate::files::Download;
use crate::home::Scratch;
use crate::limits::IN_MEMORY_BYTES;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, Notice, OutputFile, Result, time};

/// A seal whose key this device holds. Nothing has been revealed or claimed yet.
struct Unsealing {
    board: Board,
    entry: Entry,
    sealing: Sealing,
    payload: Payload,
    /// Keeps this home's other processes from a seal that opens once.
    _turn: Option<File>,
}

impl Client {
    /// The secret, exactly as it was sealed.
    ///
    /// ```no_run
    /// # let mut client = hush_sdk::Client::open(hush_sdk::Options::in_home("./bot".as_ref()))?;
    /// let token = client.unseal(9)?;
    /// println!("{} bytes", token.expose().len());
    /// # Ok::<(), hush_sdk::Error>(())
    /// ```
    pub fn unseal(&mut self, seq: u64) -> Result<Secret> {
        self.unseal_with(seq, |secret| Ok(Secret::from(secret.to_vec())), Ok)
    }

    /// Gives the secret to `prepare`, and its result to `deliver`. `prepare` must reveal nothing: if
    /// it fails, a seal that opens once stays unopened. If `deliver` does, this device may try again.
    pub fn unseal_with<P, T, E: From<Error>>(
        &mut self,
        seq: u64,
        prepare: impl FnOnce(&[u8]) -> Result<P, E>,
        deliver: impl FnOnce(P) -> Result<T, E>,
    ) -> Result<T, E> {
        let seal = self.begin_unsealing(seq)?;
        let size = match &seal.payload {
            Payload::File(file) => usize::try_from(file.size).unwrap_or(usize::MAX),
            Payload::Secret(secret) => secret.len(),
            Payload::Post(_) | Payload::Invitation(_) => 0,
        };
        if size > IN_MEMORY_BYTES {
            return Err(Error::SecretTooLarge { seq, limit: IN_MEMORY_BYTES }.into());
        }
        let mut secret = Zeroizing::new(Vec::with_capacity(size));
        let download = self.fetch_secret(&seal, &mut *secret)?;
        let prepared = prepare(&secret)?;
        self.announce_opening(&seal)?;
        let delivered = deliver(prepared).inspect_err(|_| self.tell_undelivered(&seal))?;
        self.finish_unsealing(seal, download)?;
        Ok(delivered)
    }

    /// Streams the secret. Not a byte is written until all of it has been checked.
    pub fn unseal_to(&mut self, seq: u64, to: &mut dyn Write) -> Result<()> {
        let seal = self.begin_unsealing(seq)?;
        let download = self.fetch_secret(&seal, &mut io::sink())?;
        self.announce_opening(&seal)?;
        let written = match &download {
            Some(download) => download.write_to(to),
            None => self.fetch_secret(&seal, to).map(drop),
        };
        written.and_then(|()| to.flush().map_err(Error::Output)).inspect_err(|_| self.tell_undelivered(&seal))?;
        self.finish_unsealing(seal, download)
    }

    pub fn unseal_to_file(&mut self, seq: u64, mut output: OutputFile) -> Result<()> {
        let seal = self.begin_unsealing(seq)?;
        let download = self.fetch_secret(&seal, output.file())?;
        self.announce_opening(&seal)?;
        output.finish().inspect_err(|_| self.tell_undelivered(&seal))?;
        self.finish_unsealing(seal, download)
    }

    fn begin_unsealing(&mut self, seq: u64) -> Result<Unsealing> {
        let board = self.board_to_read()?;
        let entry = self.find_entry(&board, seq)?;
        let sealing = entry.secret().ok_or(Error::WrongEntry { seq, is: "not a seal", done: "unsealed" })?;
        if sealing.recipient != self.me.member {
            return Err(Error::SealedForOther { seq, recipient: self.member_name(&board, sealing.recipient)? });
        }
        if matches!(entry.standing.state, State::Retracted | State::Purged) {
            return Err(Error::SealGone { seq, why: "it was cancelled".into() });
        }

        let turn = sealing
            .once
            .then(|| self.home.scratch(Scratch::Unsealing, board.id, entry.seq))
            .transpose()?
            .map(|(lock, _)| lock);
        let seal: Seal = self.body_of(&board, entry.seq)?.ok_or(Error::BadSeal(seq))?;
        let key = if sealing.is_short_lived() {
            self.short_lived_key(&board, &entry)?
        } else {
            self.lasting_key(&board, &entry, &seal)?
        };
        let Some(key) = key else {
            return Err(match self.own_wrap(&seal) {
                Some(_) if !sealing.is_short_lived() => Error::BadSeal(seq),
                Some(_) => Error::SealGone {
                    seq,
                    why: "this device had already destroyed the key that it was sealed to".into(),
                },
                None if !sealing.is_short_lived() && !seal.named && self.me.home.is_some() => {
                    Error::SealKeyPending(seq)
                }
                _ => Error::SealedForOtherDevice(seq),
            });
        };
        let payload = self.payload(&board, &entry, &seal, &key).ok_or(Error::BadSeal(seq))?;
        Ok(Unsealing { board, entry, sealing, payload, _turn: turn })
    }

    fn short_lived_key(&self, board: &Board, entry: &Entry) -> Result<Option<PayloadKey>> {
        let expired = entry.secret().is_some_and(|seal| seal.expired(time::now()));
        match self.store.payload_key(board.no, entry.seq)? {
            Some(Some(key)) if !expired => Ok(Some(key)),
            None if self.view(board, entry.clone())?.state != "burnt" => Ok(None),
            _ => Err(self.burnt(board, entry)?),
        }
    }

    fn burnt(&self, board: &Board, entry: &Entry) -> Result<Error> {
        let view = self.view(board, entry.clone())?;
        let why = match (view.opened.first(), view.expires) {
            (Some(first), _) if view.flags.contains(&"once") => {
                format!("it was opened on \"{}\" at {}", first.device, time::local(first.time))
            }
            (_, Some(expires)) => format!("it expired at {}", time::local(expires)),
            _ => "it was burnt".into(),
        };
        Ok(Error::SealGone { seq: entry.seq.0, why })
    }

    fn fetch_secret(&mut self, seal: &Unsealing, draft: &mut dyn Write) -> Result<Option<Download>> {
        match &seal.payload {
            Payload::Secret(secret) => draft.write_all(secret).map(|()| None).map_err(Error::Output),
            Payload::File(file) => self.download(seal.board.id, seal.entry.seq, file, draft).map(Some),
            Payload::Post(_) => Err(Error::BadSeal(seal.entry.seq.0)),
            Payload::Invitation(_) => Err(Error::WrongEntry {
                seq: seal.entry.seq.0,
                is: "an invitation",
                done: "unsealed: `hush boards` shows it",
            }),
        }
    }

    /// For a seal that opens once: succeeds only if the log shows this home's opening first.
    fn announce_opening(&mut self, Unsealing { board, entry, sealing, .. }: &Unsealing) -> Result<()> {
        if !sealing.once {
            return Ok(());
        }
        if self.store.openings(board.no, entry.seq)?.is_empty() {
            self.outage.take().map_or(Ok(()), Err)?;
            self.author_on(board).ok_or_else(|| self.out_of(board))?;
            let op = self.store.write(|| self.store.claim(board.no, entry.seq, new_op()))?;
            self.tell_opened(board, entry, op)?;
        }
        // Applying a rival's opening has burnt the key.
        match (
            self.store.openings(board.no, entry.seq)?.is_empty(),
            self.store.payload_key(board.no, entry.seq)?.flatten(),
        ) {
            (true, _) => Err(Error::Cancelled),
            (false, Some(_)) => Ok(()),
            (false, None) => Err(self.burnt(board, entry)?),
        }
    }

    fn tell_undelivered(&self, seal: &Unsealing) {
        if seal.sealing.once {
            self.notify(Notice::Claimed { seq: seal.entry.seq.0 });
        }
    }

    fn finish_unsealing(
        &mut self,
        Unsealing { board, entry, sealing, .. }: Unsealing,
        download: Option<Download>,
    ) -> Result<()> {
        download.into_iter().for_each(Download::finish);
        if sealing.once {
            self.store.burn(board.no, entry.seq)?;
            self.home.remove_scratch(Scratch::Unsealing, board.id, entry.seq)?;
            return self.store.burn_due(time::now());
        }
        let told = self.store.openings(board.no, entry.seq)?.iter().any(|opening| opening.device == self.me.device);
        if !told && self.author_on(&board).is_some() {
            // The secret is out, whether or not its sender can be told now.
            let _ = self.tell_opened(&board, &entry, derived_op(&(board.id, entry.seq, self.me.device)));
        }
        Ok(())
    }

    fn tell_opened(&mut self, board: &Board, entry: &Entry, op: OpId) -> Result<()> {
        let intent = Intent::Opened(self.event(op, Kind::Opened { target: entry.seq }, &())?);
        self.submit_once(&format!("your opening of #{}", entry.seq), (board.no, op, intent))
    }
}
