//! What someone can open who has a device's keys and every record, and keeps to no rule.

use std::collections::HashMap;
use std::path::Path;

use hush_board::home::Note;
use hush_board::{Event, Kind, Payload, Post, Seal};
use hush_keys::{EpochKey, KeyFile, Keystore, PayloadKey, SealContext};
use hush_proto::{Action, BoardId, DeviceId, Epoch, Header, Parsed, Stamped, Wrap};

use crate::Device;

#[derive(Default)]
pub struct Loot {
    /// The texts of the posts that open.
    pub texts: Vec<String>,
    /// The seals whose record opens, and the secrets of those that open too.
    pub seals: Vec<(SealContext, Seal)>,
    pub secrets: Vec<Vec<u8>>,
    /// Keys of seals that it found on a home board.
    pub shared_keys: usize,
    pub keys: HashMap<(BoardId, Epoch), EpochKey>,
}

impl Loot {
    /// Tries the device's key on every wrap, whomever it names, and every key that it gains on
    /// every record.
    pub fn gather(device: &Device, boards: &[Vec<Stamped>]) -> Self {
        let secret = device.keys().device;
        let (mut loot, mut seals, mut offered) = (Self::default(), Vec::new(), Vec::new());
        for records in boards {
            let board = Parsed::new(records[0].record.clone()).unwrap().board();
            let headers: Vec<Header> = records.iter().map(|stamped| stamped.record.decode_header().unwrap()).collect();
            loot.open_keys(board, &headers, &secret);

            for (Stamped { record, .. }, header) in records.iter().zip(&headers) {
                let held = loot
                    .keys
                    .iter()
                    .filter(|((of, _), _)| *of == board)
                    .map(|((_, epoch), key)| key.part_keys(board, *epoch));
                let opened = held.into_iter().find_map(|keys| {
                    let skeleton =
                        keys.decrypt_skeleton(&header.nonce, record.associated_data(), &record.skeleton).ok()?;
                    let content =
                        keys.decrypt_content(&header.nonce, record.associated_data(), record.content()?).ok()?;
                    Some((Event::skeleton(&skeleton)?.kind, content))
                });
                match opened {
                    Some((Kind::Post(_) | Kind::Revise { .. }, content)) => {
                        loot.texts.push(Event::content::<Post>(&content).unwrap().1.text)
                    }
                    Some((Kind::Seal { recipient, .. }, content)) => {
                        seals.push((
                            SealContext { board, sender: header.author, recipient },
                            Event::content::<Seal>(&content).unwrap().1,
                        ));
                    }
                    Some((Kind::Home, content)) => {
                        if let Note::SealKeys { keys, .. } = Event::content(&content).unwrap().1 {
                            offered.extend(keys.into_iter().map(|(_, key)| key.0.to_vec()));
                        }
                    }
                    _ => {}
                }
            }
        }

        loot.shared_keys = offered.len();
        offered.extend(loot.keys.values().map(|key| key.expose().to_vec()));
        for (context, seal) in &seals {
            let unwrap = |(device, wrap): &(DeviceId, hush_board::Bytes)| {
                PayloadKey::from_wrap(&Wrap(wrap.0.to_vec()), context, seal.commitment, (*device, &secret)).ok()
            };
            let mut keys =
                seal.wraps.iter().filter_map(unwrap).chain(offered.iter().filter_map(|key| PayloadKey::restore(key)));
            let payload = keys.find_map(|key| key.unseal(context, &seal.payload.0).ok());
            if let Some(Payload::Secret(secret)) = payload.and_then(|payload| Payload::decode(payload.expose())) {
                loot.secrets.push(secret.to_vec());
            }
        }
        Self { seals, ..loot }
    }

    fn open_keys(&mut self, board: BoardId, headers: &[Header], secret: &hush_keys::DeviceSecret) {
        let mut commitments = HashMap::new();
        for header in headers {
            match &header.action {
                Action::Rotate { commitment, .. } => commitments.extend([(header.epoch, *commitment)]),
                Action::Grant { epoch, wraps } => {
                    let open = |(device, wrap): &(DeviceId, Wrap)| {
                        EpochKey::from_grant(wrap, (board, *epoch), commitments[epoch], (*device, secret)).ok()
                    };
                    self.keys.extend(wraps.iter().find_map(open).map(|key| ((board, *epoch), key)));
                }
                _ => {}
            }
        }
        for header in headers.iter().rev() {
            if let Action::Rotate { earlier, .. } = &header.action {
                for link in earlier {
                    let key = self.keys.values().find_map(|key| key.follow(board, link, commitments[&link.epoch]).ok());
                    self.keys.extend(key.map(|key| ((board, link.epoch), key)));
                }
            }
        }
    }
}

impl Device {
    pub fn keys(&self) -> Keystore {
        KeyFile::read(&self.home.join("device.key")).unwrap().open(|| None).unwrap()
    }
}

/// The bytes of a file, or of all the files below a folder.
pub fn files_in(path: &Path) -> Vec<u8> {
    if path.is_dir() {
        std::fs::read_dir(path).unwrap().flat_map(|entry| files_in(&entry.unwrap().path())).collect()
    } else {
        std::fs::read(path).unwrap()
    }
}

pub fn holds(bytes: &[u8], marker: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(marker)
}
