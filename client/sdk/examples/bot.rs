//! Answers each question that is put to it with the board's best match for its words.
//!
//! `HUSH_TOKEN=… cargo run -p hush-sdk --example bot`, with a token from `hush keys token bot --only BOARD`.

use hush_sdk::{Client, Delivered, NewPost, OnUnread, Options, Result, Scope};

fn main() -> Result<()> {
    let token = std::env::var("HUSH_TOKEN").ok().map(Into::into);
    let mut client =
        Client::open(Options { token, session: Some("bot".parse()?), ..Options::in_home("bot-home".as_ref()) })?;
    loop {
        let (mut feed, mut delivered) = (client.wait(true, None)?, Delivered::default());
        let entries = feed.by_ref().collect::<Result<Vec<_>>>()?;
        entries.iter().for_each(|entry| delivered.add(entry));
        feed.mark_read(&delivered)?;

        let is_for_it = |entry: &&hush_sdk::EntryView| {
            entry.work.status == Some("open") && entry.to.iter().any(|to| to.ends_with("/bot"))
        };
        for question in entries.iter().filter(is_for_it) {
            let notes = Scope { entry_type: Some("note".into()), limit: 1, ..Scope::default() };
            let found = client.search(&question.headline(), &notes)?.entries;
            let text = found.first().map_or("I found nothing.".into(), |note| format!("See #{}.", note.seq));
            client.post(NewPost {
                text,
                reply: Some(question.seq),
                on_unread: OnUnread::Ignore,
                ..NewPost::default()
            })?;
        }
    }
}
