//! What a relay does unasked: tidying, and in a cluster, following the other relays.

use std::sync::Arc;
use std::time::Duration;

use hush_proto::Time;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};

use crate::Error;
use crate::error::Failure;
use crate::files::StoredFile;
use crate::group::{BoardWork, Work};
use crate::server::Shared;
use crate::settings::Settings;
use crate::store::{Hint, Key, Scope};
use crate::uploads::UNNAMED_LIFE;

const TIDY_EVERY: Duration = Duration::from_secs(10 * 60);
/// The most that a lost hint delays anything.
const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Shared {
    pub async fn keep_house(self: Arc<Self>) {
        loop {
            if let Err(Failure::Relay(error)) = self.tidy().await {
                self.metrics.fail(&error, "could not tidy up");
            }
            tokio::time::sleep(TIDY_EVERY).await;
        }
    }

    async fn tidy(&self) -> Result<(), Failure> {
        self.rates.retain_recent();
        block_in_place(|| self.boards.forget_idle())?;
        self.committer.submit(Work::ForgetOldLogins).await?;
        let idle_since = crate::now().minus(UNNAMED_LIFE);
        for (file, _) in
            self.of_files::<(StoredFile, Time)>(Key::Unnamed)?.into_iter().filter(|(_, grown)| *grown <= idle_since)
        {
            self.committer.submit(Work::Board(file.board, BoardWork::Abandon(file, idle_since))).await?;
        }
        self.delete_doomed_files().await
    }

    /// A file is doomed in the commit that purges or drops it, so those that a crash leaves are found again.
    pub async fn delete_doomed_files(&self) -> Result<(), Failure> {
        let _alone = self.deleting.lock().await;
        let doomed = self.of_files(Key::Doomed)?;
        for file in &doomed {
            self.files.delete(*file).await?;
        }
        if doomed.is_empty() { Ok(()) } else { self.committer.submit(Work::Deleted(doomed)).await }
    }

    pub fn is_doomed(&self, file: StoredFile) -> Result<bool, Error> {
        let _settled = self.boards.settled();
        Ok(self.boards.store.get::<StoredFile>(Key::Doomed(file))?.is_some())
    }

    fn of_files<T: serde::de::DeserializeOwned>(&self, table: fn(StoredFile) -> Key) -> Result<Vec<T>, Error> {
        let _settled = self.boards.settled();
        self.boards.store.of_files(table)
    }

    /// Wakes the connections that wait here for what another relay has committed.
    pub async fn follow_cluster(self: Arc<Self>) {
        let Some(mut hints) = self.boards.store.shared().map(|database| database.hints()) else { return };
        let mut next_look = Instant::now();
        loop {
            let mut heard = Vec::new();
            let _ = timeout_at(next_look, hints.recv_many(&mut heard, usize::MAX)).await;
            if heard.contains(&Hint::Reconnected) {
                self.boards.forget_all();
            }
            let is_due = Instant::now() >= next_look;
            let is_wanted = |scope| is_due || heard.contains(&Hint::Changed(scope));
            let mut boards = self.boards.awaited();
            boards.retain(|board| is_wanted(Scope::Board(*board)));
            let looked = self
                .boards
                .freshen(&boards)
                .await
                .and_then(|()| if is_wanted(Scope::Rest) { self.reread_rest() } else { Ok(()) });
            if is_due {
                next_look = Instant::now() + LOOK_EVERY;
                match (self.reached.send_replace(looked.is_ok().then(std::time::Instant::now)).is_some(), looked) {
                    (true, Err(error)) => self.metrics.fail(&error, "the database is not answering"),
                    (false, Ok(())) => tracing::info!("the database is answering again"),
                    _ => {}
                }
            }
        }
    }

    /// Takes up the bans, and has waiting logins look again.
    pub fn reread_rest(&self) -> Result<(), Error> {
        let banned = Settings::of(&self.boards)?.banned;
        self.banned.send_if_modified(|known| std::mem::replace(known, banned) != *known);
        self.answered.send_replace(());
        Ok(())
    }
}
