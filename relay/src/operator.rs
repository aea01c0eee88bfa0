//! What an operator can have done, whether or not the relay is running.

use std::io::{BufWriter, Write};

use hush_proto::link::LinkKind;
use hush_proto::{MemberId, codec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::runtime::{Handle, Runtime};
use zeroize::Zeroizing;

use crate::boards::Boards;
use crate::files::Files;
use crate::settings::Settings;
use crate::{DataFolder, Error, Place, Report, backup, control};

/// The fewest characters of an id that stand for it.
const SHORTEST_ID: usize = 12;

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    Inspect {
        records: u64,
    },
    Backup,
    Signup {
        rotate: bool,
    },
    /// The start of a member's id.
    Ban {
        member: String,
        lift: bool,
    },
}

impl Place {
    /// The link that lets a new member in without an invite. With `rotate`, the one before no longer does.
    pub fn signup_link(&self, rotate: bool) -> Result<Zeroizing<String>, Error> {
        self.ask(Task::Signup { rotate })
    }

    /// Turns all of a member's devices away, or with `lift` lets them back. They are named by address, id or fingerprint.
    pub fn ban(&self, member: &str, lift: bool) -> Result<MemberId, Error> {
        let typed = || member.trim().trim_start_matches('~').replace('-', "").to_lowercase().chars().take(64).collect();
        let member =
            LinkKind::Member.decode::<32>(member).map_or_else(|_| typed(), |(_, id)| MemberId(*id).to_string());
        self.ask::<Option<_>>(Task::Ban { member, lift })?.ok_or(Error::NoSuchMember)
    }

    /// All that the relay knows, with up to `records` of each board's latest.
    pub fn inspect(&self, records: u64) -> Result<Report, Error> {
        self.ask(Task::Inspect { records })
    }

    /// Rewrites the store without what purges have freed. An embedded one must not be running.
    pub fn compact(&self) -> Result<(), Error> {
        self.store(false)?.compact()
    }

    fn ask<T: DeserializeOwned>(&self, task: Task) -> Result<T, Error> {
        let mut answer = Zeroizing::new(Vec::new());
        self.run(task, &mut *answer)?;
        codec::decode(&answer).map_err(|_| Error::Unanswered)
    }

    /// An error in a running relay shows as output that is cut short.
    pub(crate) fn run(&self, task: Task, out: &mut dyn Write) -> Result<(), Error> {
        if let Some(folder) = self.data.as_deref().filter(|_| self.database.is_none()).and_then(DataFolder::in_use) {
            return control::send(&folder, &task, out);
        }
        let (store, runtime) = (self.store(false)?, Runtime::new()?);
        if !matches!(task, Task::Backup) {
            return task.write(&Boards::new(store), None, out);
        }
        let stores = self.stores(store)?;
        stores.check(&Settings::of(&stores.boards)?, runtime.handle())?;
        task.write(&stores.boards, Some((&stores.files, runtime.handle())), out)
    }
}

impl Task {
    /// Only a backup needs the files.
    pub fn write(self, boards: &Boards, files: Option<(&Files, &Handle)>, out: &mut dyn Write) -> Result<(), Error> {
        let (mut out, settings) = (BufWriter::new(out), Settings::of(boards)?);
        let change = |change: &dyn Fn(&mut Settings)| {
            Settings::change(boards, |settings| {
                let mut settings = settings.ok_or(Error::NoRelay)?;
                change(&mut settings);
                Ok(settings)
            })
        };
        let answer = Zeroizing::new(match self {
            Self::Inspect { records } => codec::encode(&Report::of(boards, records)?),
            Self::Backup => files
                .ok_or(Error::NoPlace)
                .and_then(|(files, runtime)| backup::write(boards, files, runtime, &mut out))
                .map(|()| Vec::new())?,
            Self::Signup { rotate: false } => codec::encode(&settings.signup_link()?),
            Self::Signup { rotate: true } => {
                tracing::info!("the signup link was rotated");
                codec::encode(
                    &change(&|settings| settings.signup_token = Zeroizing::new(crate::random()))?.signup_link()?,
                )
            }
            Self::Ban { member, lift } => {
                let found = find_member(boards, &member)?;
                if let Some(member) = found {
                    change(&|settings| {
                        _ = if lift { settings.banned.remove(&member) } else { settings.banned.insert(member) }
                    })?;
                    tracing::info!(%member, banned = !lift, "a ban was changed");
                }
                codec::encode(&found)
            }
        });
        Ok(out.write_all(&answer).and_then(|()| out.flush())?)
    }
}

/// The one member whose id starts so.
fn find_member(boards: &Boards, start: &str) -> Result<Option<MemberId>, Error> {
    let mut found = Vec::new();
    for home in boards.store.homes() {
        found
            .extend(Some(home?.0).filter(|member| start.len() >= SHORTEST_ID && member.to_string().starts_with(start)));
    }
    Ok(found.pop().filter(|_| found.is_empty()))
}
