//! An entry for a person to read.
//!
//! Only its first line starts at the margin. All that its author typed is indented, so that no text
//! can pass for another entry.

use hush_sdk::{EntryView, Excerpt, Git};

use super::text::{Ink, Paint, line, when};

pub const INDENT: &str = "       ";

/// Lines of a document that are shown among other entries.
const DOCUMENT_LINES: usize = 3;

pub fn render(paint: Paint, entry: &EntryView, with_board: bool) -> String {
    render_some(paint, entry, with_board, if entry.entry_type == "document" { DOCUMENT_LINES } else { usize::MAX })
}

pub fn render_whole(paint: Paint, entry: &EntryView) -> String {
    render_some(paint, entry, false, usize::MAX)
}

pub fn render_all<'a>(paint: Paint, entries: impl IntoIterator<Item = &'a EntryView>) -> String {
    entries.into_iter().map(|entry| render(paint, entry, false)).collect()
}

/// For a command that has changed where an entry stands: its title, and none of its text.
pub fn render_standing(paint: Paint, entry: &EntryView) -> String {
    heading(paint, entry, false) + INDENT + &paint.ink(Ink::Strong, &entry.headline()) + "\n"
}

pub fn render_some(paint: Paint, entry: &EntryView, with_board: bool, most_lines: usize) -> String {
    let mut out = heading(paint, entry, with_board);
    let mut add = |rendered: &str| out.extend([INDENT, rendered, "\n"]);

    if let Some(title) = &entry.title {
        add(&paint.ink(Ink::Strong, title));
    }
    if entry.matches.is_empty() {
        let mut lines = entry.text.iter().flat_map(|text| text.lines());
        lines.by_ref().take(most_lines).for_each(|text| add(&line(text)));
        if lines.next().is_some() {
            add(&paint.ink(Ink::Faint, &format!("… `hush get {}` shows the rest", entry.seq)));
        }
        if let Some(data) = &entry.data {
            add(&paint.ink(Ink::Faint, &format!("data: {}", data.as_str())));
        }
        if let Some(Git { branch, commit, base, url }) = entry.git.as_deref() {
            let short = |id: &Option<String>, word| id.as_ref().map(|id| format!("{word} {id:.10}"));
            let parts = [branch.clone(), short(commit, "at"), short(base, "on"), url.clone()];
            add(&paint.ink(Ink::Faint, &format!("git: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" "))));
        }
    }
    entry.matches.iter().for_each(|excerpt| add(&marked(paint, excerpt)));
    if let Some(file) = &entry.file {
        let (name, size) = (file.name.as_deref().unwrap_or("a file"), indicatif::HumanBytes(file.size));
        let version = entry.document.map(|of| format!(", v{} of #{}", of.version, of.seq)).unwrap_or_default();
        add(&paint.ink(Ink::Good, &format!("📎 {name} ({size}{version}): `hush get {} --out .`", entry.seq)));
    }
    let sealed = |whom: &str| [vec![format!("🔒 sealed{whom}")], terms(entry)].concat().join(", ");
    match entry.state {
        "ok" => {}
        "sealed" if entry.flags.contains(&"invitation") => {
            add(&paint.ink(Ink::Good, "✉ an invitation: its recipient finds it in `hush boards`"))
        }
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

/// Anyone's text, away from the margin.
pub fn indented(text: &str) -> String {
    text.lines().map(|each| format!("{INDENT}{}\n", line(each))).collect()
}

/// What limits a seal.
pub fn terms(entry: &EntryView) -> Vec<String> {
    let once = entry.flags.contains(&"once").then(|| "opens once".into());
    once.into_iter().chain(entry.expires.map(|time| format!("until {}", when(time)))).collect()
}

fn heading(paint: Paint, entry: &EntryView, with_board: bool) -> String {
    let type_ink = match entry.entry_type {
        "question" | "task" | "handoff" => Ink::Warning,
        "decision" | "seal" => Ink::Good,
        _ => Ink::Plain,
    };
    let mut parts = vec![
        paint.ink(Ink::Number, &format!("#{:<4}", entry.seq)),
        paint.ink(Ink::Faint, &when(entry.time)),
        paint.ink(type_ink, &format!("{:<8}", entry.act.unwrap_or(entry.entry_type))),
        paint.ink(Ink::Name, &format!("@{}", entry.by())),
    ];
    parts.extend((!entry.to.is_empty()).then(|| paint.ink(Ink::Plain, &format!("→ @{}", entry.to.join(" @")))));
    parts.extend(entry.reply_to.map(|parent| paint.ink(Ink::Number, &format!("↩ #{parent}"))));
    let links = [
        ("resolves", Vec::from_iter(entry.resolves)),
        ("supersedes", Vec::from_iter(entry.supersedes)),
        ("rests on", entry.depends_on.clone()),
    ];
    for (link, seqs) in links.into_iter().filter(|(_, seqs)| !seqs.is_empty()) {
        parts.push(paint.ink(Ink::Number, &seqs.iter().fold(link.to_owned(), |said, seq| format!("{said} #{seq}"))));
    }
    // Where it stands goes on this line, where no text can imitate it.
    let verdicts =
        entry.work.verdicts.iter().map(|said| format!("{} @{}", if said.objects { '✗' } else { '✓' }, said.by));
    let check = entry.work.check.map(|seq| format!("check #{seq}"));
    let standing: Vec<_> = entry.status_words().into_iter().chain(verdicts).chain(check).collect();
    parts.extend((!standing.is_empty()).then(|| paint.ink(Ink::Plain, &format!("[{}]", standing.join(", ")))));
    let (warnings, flags): (Vec<&str>, Vec<&str>) =
        entry.flags.iter().partition(|flag| EntryView::WARNINGS.contains(flag));
    parts.extend((!flags.is_empty()).then(|| paint.ink(Ink::Faint, &format!("({})", flags.join(", ")))));
    parts.extend(warnings.iter().map(|warning| paint.ink(Ink::Warning, &format!("⚠ {warning}"))));
    parts.extend(with_board.then(|| paint.ink(Ink::Faint, &format!("on {}", entry.board))));
    parts.join("  ") + "\n"
}

pub fn marked(paint: Paint, excerpt: &Excerpt) -> String {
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
