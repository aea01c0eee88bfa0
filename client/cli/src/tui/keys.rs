//! What each key does, and the help that says so.

use hush_sdk::{AgentScope, Client, EntryView, NewPost, NewTask, OnUnread, TaskFields, TaskUpdate};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use zeroize::Zeroizing;

use super::app::App;
use super::background::{Job, Outcome};
use super::overlay::{Draft, Overlay, Purpose};
use super::page::{ENTRIES, Item, STATUSES, View};
use super::pane::Pane;
use crate::failure::Failure;
use crate::ui::text;

pub const HELP: [(&str, &str); 15] = [
    ("1 to 5", "Conversation, tasks, documents, members, waiting"),
    ("Tab, Shift-Tab", "The next board, or the one before"),
    ("↑ ↓ j k", "Move; PgUp, PgDn, Home and End go further"),
    ("Enter, Esc", "Open a thread, task, document, request or seal; go back"),
    ("/", "Search this board"),
    ("c, r, +", "Post; reply; react"),
    ("Ctrl-J", "A new line in a post; so does Alt-Enter"),
    ("n", "Make a task"),
    ("← →", "Move a task to another status"),
    ("h", "The history of a task or a document"),
    ("y, n", "Approve or deny the request that is open"),
    ("x", "Decline an invitation"),
    ("a", "Approve a new device, by its code"),
    ("?", "This help"),
    ("q, Ctrl-C", "Quit"),
];

impl App {
    /// The keys that matter most just now.
    pub fn hints(&mut self) -> &'static str {
        match &self.overlay {
            Some(Overlay::Typing(Purpose::Post(_), _)) => return "Enter send · Ctrl-J new line · Esc keep it for later",
            Some(Overlay::Typing(Purpose::Search, _)) => return "Enter go to the results · Esc back",
            Some(Overlay::Typing(..)) => return "Enter done · Esc cancel",
            Some(Overlay::Question(..)) => return "y yes · any other key no",
            Some(Overlay::Secret(..)) => return "↑↓ scroll · Esc close",
            Some(Overlay::Help) => return "any key close",
            None => {}
        }
        match self.pane().view {
            View::Conversation(_) => "c post · r reply · + react · Enter open · / search · Tab board · ? help · q quit",
            View::Thread(_) | View::Search(_) => "r reply · + react · Enter open · Esc back · ? help",
            View::Tasks => "←→ move · n new · Enter open · h history · ? help · q quit",
            View::Task(_) => "←→ move · r reply · h history · Esc back · ? help",
            View::Documents(_) => "Enter read · h history · ? help · q quit",
            View::Document(_) => "↑↓ scroll · h history · Esc back · ? help",
            View::Members => "↑↓ scroll · a approve a device · ? help · q quit",
            View::Waiting => "Enter open · a approve a device · x decline an invitation · ? help · q quit",
            View::Approval(..) => "y approve exactly this · n deny · ↑↓ scroll · Esc back",
            View::TaskHistory(_) | View::DocumentHistory(_) => "↑↓ scroll · Esc back · ? help",
        }
    }

    /// Outside a text field a paste does nothing, so it can never be taken for keys.
    pub fn paste(&mut self, text: &str) {
        if let Some(Overlay::Typing(purpose, area)) = &mut self.overlay {
            area.insert_str(purpose.tame(text));
            self.follow_search();
        }
    }

    pub fn press(&mut self, key: KeyEvent) {
        let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
        let answers = self.overlay.is_some() || matches!(key.code, KeyCode::Char('y' | 'n'));
        if answers && is_plain && key.code != KeyCode::Esc && self.is_too_soon() {
            return;
        }
        match (self.overlay.take(), key.code) {
            (_, KeyCode::Char('c')) if key.modifiers == KeyModifiers::CONTROL => self.has_quit = true,
            (None, code) if is_plain => self.press_on_view(code),
            (Some(Overlay::Typing(purpose, area)), KeyCode::Enter) if is_plain => {
                self.enter(purpose, area.lines().join("\n"))
            }
            (Some(Overlay::Typing(Purpose::Post(draft), area)), KeyCode::Esc) => {
                drop(self.drafts.insert(draft, area.lines().join("\n")))
            }
            (Some(Overlay::Typing(Purpose::Search, _)), KeyCode::Esc) => self.back(),
            (Some(Overlay::Typing(purpose, mut area)), code) if code != KeyCode::Esc => {
                match code == KeyCode::Enter || code == KeyCode::Char('j') && key.modifiers == KeyModifiers::CONTROL {
                    true => area.insert_str(purpose.tame("\n")),
                    false => area.input(key),
                };
                self.overlay = Some(Overlay::Typing(purpose, area));
                self.follow_search();
            }
            (Some(Overlay::Question(_, job)), KeyCode::Char('y')) if is_plain => self.submit(job),
            (Some(Overlay::Secret(mut shown)), code) if code != KeyCode::Esc => {
                shown.top =
                    shown.top.saturating_add_signed(i16::from(code == KeyCode::Down) - i16::from(code == KeyCode::Up));
                self.overlay = Some(Overlay::Secret(shown));
            }
            _ => {}
        }
    }

    fn press_on_view(&mut self, code: KeyCode) {
        match code {
            KeyCode::Char('q') => self.has_quit = true,
            KeyCode::Char('?') => self.overlay = Some(Overlay::Help),
            KeyCode::Char(digit @ '1'..='5') => self.show_tab(digit as usize - '1' as usize),
            KeyCode::Tab | KeyCode::BackTab => self.show_next_board(if code == KeyCode::Tab { 1 } else { -1 }),
            KeyCode::Esc => self.back(),
            KeyCode::Up | KeyCode::Char('k') => self.go(|pane| pane.step(false)),
            KeyCode::Down | KeyCode::Char('j') => self.go(|pane| pane.step(true)),
            KeyCode::PageUp => self.go(|pane| pane.scroll(-1)),
            KeyCode::PageDown | KeyCode::Char(' ') => self.go(|pane| pane.scroll(1)),
            KeyCode::Home | KeyCode::Char('g') => self.go(|pane| pane.scroll(isize::MIN)),
            KeyCode::End | KeyCode::Char('G') => self.go(|pane| pane.scroll(isize::MAX)),
            KeyCode::Char('/') => {
                if !matches!(self.pane().view, View::Search(_)) {
                    self.open(View::Search(String::new()));
                }
                self.ask_for(Purpose::Search);
            }
            KeyCode::Char('c') => self.compose(None),
            KeyCode::Char('a') => self.ask_for(Purpose::DeviceCode),
            KeyCode::Char('n') if self.pane().view == View::Tasks => self.ask_for(Purpose::Task),
            KeyCode::Char('h') if let View::Document(name) = self.pane().view.clone() => {
                self.open(View::DocumentHistory(name))
            }
            code => self.press_on_item(code),
        }
    }

    fn press_on_item(&mut self, code: KeyCode) {
        let pane = self.pane();
        let is_open = matches!(pane.view, View::Approval(..));
        match (pane.item(), code) {
            (Some(Item::Entry(entry)), _) => {
                let entry = entry.clone();
                self.press_on_entry(&entry, code);
            }
            (Some(Item::Document(name)), KeyCode::Enter | KeyCode::Char('h')) => {
                let view = if code == KeyCode::Enter { View::Document } else { View::DocumentHistory }(name.clone());
                self.open(view);
            }
            (Some(Item::Approval(approval)), KeyCode::Enter) if !is_open => {
                let view = View::Approval(approval.board_id.to_string(), approval.id);
                self.open(view);
            }
            // The decision is on the text that is on the screen.
            (Some(Item::Approval(approval)), KeyCode::Char(answer @ ('y' | 'n'))) if is_open => {
                let (shown, show) = (approval.clone(), self.background.screen());
                self.submit(move |client| {
                    let decided = client.decide(&shown, answer == 'y', None)?;
                    if let Some(made) = decided.invitation {
                        show("Send them this link privately. It works once".into(), made.link.encode())?;
                    }
                    Ok(Outcome::Said(format!("#{} is {}", shown.id, decided.approval.status.name())))
                });
                self.back();
            }
            (Some(Item::Invitation(invitation)), KeyCode::Enter | KeyCode::Char('x')) => {
                let (id, joins) = (invitation.id.to_string(), code == KeyCode::Enter);
                let question = format!(
                    "{} \"{}\", from @{}?",
                    if joins { "Join" } else { "Decline" },
                    invitation.name,
                    invitation.from
                );
                let answer = move |client: &mut Client| {
                    if joins { client.accept_invitation(&id).map(drop) } else { client.decline(&id).map(drop) }?;
                    Ok(Outcome::Said(if joins { "Joined" } else { "Declined" }.into()))
                };
                self.overlay = Some(Overlay::Question(question, Box::new(answer)));
            }
            _ => {}
        }
    }

    fn press_on_entry(&mut self, entry: &EntryView, code: KeyCode) {
        let (seq, name) = (entry.seq, entry.title.clone().unwrap_or_default());
        match (entry.entry_type, code) {
            (_, KeyCode::Char('r')) => self.compose(Some(seq)),
            (_, KeyCode::Char('+')) => self.ask_for(Purpose::Reaction(seq)),
            ("seal", KeyCode::Enter)
                if entry.sealed_for_me && entry.state == "sealed" && !entry.flags.contains(&"invitation") =>
            {
                let once = if entry.flags.contains(&"once") { " It opens only once." } else { "" };
                self.overlay =
                    Some(Overlay::Question(format!("Show the secret #{seq} on this screen?{once}"), self.unseal(seq)));
            }
            ("approval", KeyCode::Enter) => self.open(View::Approval(self.board.clone(), seq)),
            ("task", KeyCode::Enter) if self.pane().view != View::Task(seq) => self.open(View::Task(seq)),
            ("task", KeyCode::Char('h')) => self.open(View::TaskHistory(seq)),
            ("task", KeyCode::Left | KeyCode::Right) => {
                self.move_task(entry, if code == KeyCode::Left { -1 } else { 1 })
            }
            ("document", KeyCode::Enter) => self.open(View::Document(name)),
            ("document", KeyCode::Char('h')) => self.open(View::DocumentHistory(name)),
            (_, KeyCode::Enter) if !matches!(self.pane().view, View::Thread(_) | View::Task(_)) => {
                self.open(View::Thread(seq))
            }
            _ => {}
        }
    }

    fn move_task(&mut self, task: &EntryView, step: isize) {
        let at = STATUSES.iter().position(|(status, _)| Some(status.name()) == task.work.status);
        if let Some((status, _)) = at.and_then(|at| STATUSES.get(at.checked_add_signed(step)?)) {
            let (seq, fields) = (task.seq, TaskFields { status: Some(*status), ..TaskFields::default() });
            self.submit(move |client| {
                Ok(client
                    .update_task(seq, TaskUpdate { fields, ..TaskUpdate::default() })
                    .map(|_| Outcome::Said(format!("#{seq} is {}", status.name())))?)
            });
        }
    }

    /// At the top of a conversation, and at the end of the documents, more are loaded.
    fn go(&mut self, go: impl FnOnce(&mut Pane)) {
        let pane = self.pane();
        go(pane);
        let (is_at_start, is_at_last, shown) = (pane.is_at_start(), pane.is_at_last(), pane.items().count());
        match &mut pane.view {
            View::Conversation(count) if is_at_start && shown >= *count => *count += ENTRIES,
            View::Documents(count) if is_at_last && shown >= *count => *count += ENTRIES,
            _ => return,
        }
        self.is_stale = true;
    }

    fn ask_for(&mut self, purpose: Purpose) {
        self.overlay = Some(Overlay::typing(purpose, ""));
    }

    fn compose(&mut self, reply: Option<u64>) {
        let draft = Draft { board: self.board.clone(), reply };
        let text = self.drafts.remove(&draft).unwrap_or_default();
        self.overlay = Some(Overlay::typing(Purpose::Post(draft), &text));
    }

    fn follow_search(&mut self) {
        if let Some(Overlay::Typing(Purpose::Search, area)) = &self.overlay {
            let view = View::Search(area.lines().concat());
            (*self.pane(), self.is_stale) = (Pane::new(view), true);
        }
    }

    fn enter(&mut self, purpose: Purpose, text: String) {
        let said = |words: &'static str| move |entry: EntryView| Outcome::Said(format!("{words} #{}", entry.seq));
        match purpose {
            Purpose::Reaction(seq) => self.submit(move |client| {
                let typed = Some(text.trim()).filter(|typed| !typed.is_empty()).unwrap_or("👍");
                Ok(client.react(seq, &typed.parse()?).map(said("Reacted to"))?)
            }),
            _ if text.trim().is_empty() => {}
            Purpose::Search => {}
            Purpose::Post(draft) => {
                // Whoever writes here has the conversation before them.
                let new = NewPost {
                    text: text.clone(),
                    reply: draft.reply,
                    on_unread: OnUnread::Ignore,
                    ..NewPost::default()
                };
                let post = move |client: &mut Client| Ok(client.post(new).map(said("Posted"))?);
                self.background.submit(draft.board.clone(), Box::new(post), Some((draft, text)));
                let pane = self.pane();
                pane.is_at_end |= matches!(pane.view, View::Conversation(_));
            }
            Purpose::Task => self.submit(move |client| {
                Ok(Outcome::Task(client.create_task(NewTask { title: text, ..NewTask::default() })?.0.seq))
            }),
            Purpose::DeviceCode => {
                // An agent's request gets the board that is shown.
                let scope = AgentScope { boards: vec![self.board.clone()], life: None };
                self.submit(move |client| {
                    let review = match client.review_login(&text, AgentScope::default()) {
                        Err(hush_sdk::Error::NeedsScope) => client.review_login(&text, scope),
                        review => review,
                    };
                    Ok(Outcome::Login(review?.into()))
                });
            }
        }
    }

    fn unseal(&self, seq: u64) -> Job {
        // A tab would not be drawn.
        let prepare = |bytes: &[u8]| {
            let secret =
                str::from_utf8(bytes).ok().filter(|secret| text::is_harmless(secret) && !secret.contains('\t'));
            secret.map(|secret| Zeroizing::new(secret.to_owned())).ok_or(Failure::BinarySecret)
        };
        let show = self.background.screen();
        Box::new(move |client| {
            client.unseal_with(seq, prepare, |secret| show(format!("Secret #{seq}"), secret))?;
            Ok(Outcome::Said(format!("Opened #{seq}")))
        })
    }
}
