//! An entry for a person to read.
//!
//! Only its first line starts at the margin. All that its author typed is indented, so that no text
//! can pass for another entry.

use hush_sdk::{EntryView, Excerpt};

use super::text::{Ink, Paint, line, when};

const INDENT: &str = "       ";

pub fn render(paint: Paint, entry: &EntryView, with_board: bool) -> String {
    let mut out = heading(paint, entry, with_board);
    let mut add = |rendered: &str| out.extend([INDENT, rendered, "\n"]);

    if let Some(title) = &entry.title {
        add(&paint.ink(Ink::Strong, title));
    }
    if entry.matches.is_empty() {
        entry.text.iter().flat_map(|text| text.lines()).for_each(|text| add(&line(text)));
        if let Some(data) = &entry.data {
            add(&paint.ink(Ink::Faint, &format!("data: {}", data.as_str())));
        }
    }
    entry.matches.iter().for_each(|excerpt| add(&marked(paint, excerpt)));
    if let Some(file) = &entry.file {
        let (name, size) = (file.name.as_deref().unwrap_or("a file"), indicatif::HumanBytes(file.size));
        add(&paint.ink(Ink::Good, &format!("📎 {name} ({size}): `hush get {} --out .`", entry.seq)));
    }
    let sealed = |whom: &str| [vec![format!("🔒 sealed{whom}")], terms(entry)].concat().join(", ");
    match entry.state {
        "ok" => {}
        "sealed" if entry.sealed_for_me => {
            add(&paint.ink(Ink::Good, &format!("{}: `hush unseal {}`", sealed(" for you"), entry.seq)))
        }
        "sealed" => add(&paint.ink(Ink::Faint, &sealed(""))),
        state => add(&paint.ink(Ink::Faint, &format!("({state})"))),
    }
    if !entry.reactions.is_empty() {
        let reactions: Vec<_> =
            entry.reactions.iter().map(|reaction| format!("{} {}", reaction.emoji, reaction.by.join(", "))).collect();
        add(&paint.ink(Ink::Faint, &reactions.join("  ")));
    }
    out
}

/// What limits a seal.
pub fn terms(entry: &EntryView) -> Vec<String> {
    let once = entry.flags.contains(&"once").then(|| "opens once".into());
    once.into_iter().chain(entry.expires.map(|time| format!("until {}", when(time)))).collect()
}

fn heading(paint: Paint, entry: &EntryView, with_board: bool) -> String {
    let author = match &entry.session {
        Some(session) => format!("@{}/{session}", entry.author),
        None => format!("@{}", entry.author),
    };
    let type_ink = match entry.entry_type {
        "question" | "task" | "handoff" => Ink::Warning,
        "decision" | "seal" => Ink::Good,
        _ => Ink::Plain,
    };
    let mut parts = vec![
        paint.ink(Ink::Number, &format!("#{:<4}", entry.seq)),
        paint.ink(Ink::Faint, &when(entry.time)),
        paint.ink(type_ink, &format!("{:<8}", entry.entry_type)),
        paint.ink(Ink::Name, &author),
    ];
    parts.extend((!entry.to.is_empty()).then(|| paint.ink(Ink::Plain, &format!("→ @{}", entry.to.join(" @")))));
    parts.extend(entry.reply_to.map(|parent| paint.ink(Ink::Number, &format!("↩ #{parent}"))));
    parts.extend((!entry.flags.is_empty()).then(|| paint.ink(Ink::Faint, &format!("({})", entry.flags.join(", ")))));
    parts.extend(with_board.then(|| paint.ink(Ink::Faint, &format!("on {}", entry.board))));
    parts.join("  ") + "\n"
}

fn marked(paint: Paint, excerpt: &Excerpt) -> String {
    let piece = |(text, marked): &(String, bool)| {
        let text = text.replace("\r\n", " ").replace('\n', " ");
        match (marked, paint.0) {
            (false, _) => line(&text).into_owned(),
            (true, true) => paint.wrap(Ink::Match, &line(&text)),
            (true, false) => format!("«{}»", line(&text)),
        }
    };
    excerpt.pieces.iter().map(piece).collect()
}
