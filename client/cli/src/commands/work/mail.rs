//! `mail`.

use clap::Subcommand;
use hush_sdk::{Client, EntryView, Letter, LetterFilter, NewLetter, Priority};

use super::{Body, Limit, show_found};
use crate::commands::search::Words;
use crate::commands::writing::{Screening, Target};
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::text::{self, Ink, when};

#[derive(Subcommand)]
pub enum Command {
    /// Send mail. The whole board can read it: a secret goes by `hush seal`
    #[command(mut_group("Body", |body| body.required(true)))]
    Send {
        /// Members or sessions, with commas between; or agents, or all
        #[arg(long, required = true, value_name = "NAME", value_delimiter = ',')]
        to: Vec<String>,
        #[arg(long, allow_hyphen_values = true)]
        subject: String,
        #[command(flatten)]
        body: Body,
        /// P0, P1 (or high), P2 (or medium, the default) or P3 (or low)
        #[arg(long)]
        priority: Option<Priority>,
        #[command(flatten)]
        screening: Screening,
    },
    /// List the mail that was sent to you, newest first
    Inbox {
        /// Only what you have not read
        #[arg(long)]
        unread: bool,
        /// Only from this member or session
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
        /// From a date, a time, or an age such as 2h
        #[arg(long, value_name = "T")]
        since: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show one letter, and mark it read
    Read(Target),
    /// Answer a letter
    #[command(mut_group("Body", |body| body.required(true)))]
    Reply {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        body: Body,
        #[command(flatten)]
        screening: Screening,
    },
    /// Find mail by its words, whomever it was sent to
    Search {
        #[command(flatten)]
        words: Words,
        /// Only from this member or session
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
        /// Only to this member or session
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Print how much of your mail is unread, and how much there is, as JSON
    Count,
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Send { to, subject, body, priority, screening } => {
                let body = body.read()?.unwrap_or_default();
                sent(
                    ui,
                    &client.send_mail(NewLetter { to, subject, body, priority, on_secret: screening.on_secret() })?,
                )
            }
            Self::Reply { target, body, screening } => {
                sent(ui, &client.reply_mail(target.number, body.read()?.unwrap_or_default(), screening.on_secret())?)
            }
            Self::Inbox { unread, from, since, limit } => {
                let since = since.as_deref().map(hush_sdk::parse_since).transpose()?;
                let inbox = client.inbox(&LetterFilter { unread, from, since }, limit.limit)?;
                let headings = ["", "", "FROM", "SENT", "", "SUBJECT"];
                ui.list(&inbox, "No mail.", &headings, inbox.entries.iter().map(row))?;
                ui.remark_if_more(inbox.more);
                Ok(())
            }
            Self::Read(target) => ui.entry(&client.read_letter(target.number)?),
            Self::Search { words, from, to, limit } => {
                show_found(ui, &client.search_mail(&words.read()?, from.as_deref(), to.as_deref(), limit.limit)?)
            }
            Self::Count => ui.print(&(text::json(&client.count_mail()?) + "\n")),
        }
    }
}

fn sent(ui: &Ui, letter: &EntryView) -> Result {
    ui.entry(letter)?;
    ui.say(format!("Everyone on {} can read this mail.", letter.board));
    Ok(())
}

fn row(Letter { entry, unread }: &Letter) -> crate::ui::table::Row {
    let marks = [unread.then_some("unread"), entry.flags.contains(&"flagged").then_some("⚠ flagged")];
    vec![
        (Ink::Number, format!("#{}", entry.seq)),
        (Ink::Plain, entry.work.priority.unwrap_or_default().into()),
        (Ink::Name, format!("@{}", entry.by())),
        (Ink::Faint, when(entry.time)),
        (Ink::Warning, marks.into_iter().flatten().collect::<Vec<_>>().join(" ")),
        (Ink::Strong, entry.headline()),
    ]
}
