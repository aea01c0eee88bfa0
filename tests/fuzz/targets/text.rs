//! What a person can type or paste. The first line is also a query over the rest.
#![no_main]

use hush_board::search::{Query, Words};
use hush_board::sop::Sop;
use hush_board::{Data, Handle, Label, Reaction, checklist, filter, instructions, mentions};
use hush_keys::{Code, InviteLink, Phrase, Token};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (InviteLink::decode(text), Token::decode(text), Code::parse(text), Phrase::parse(text));
    let _ = (text.parse::<Handle>(), text.parse::<Label>(), text.parse::<Reaction>(), text.parse::<Data>());
    let _ = (mentions(text).into_iter().count(), filter::redact(text));

    let _ = (instructions::reads_like_instructions(text), Sop::parse(text).to_markdown());
    let ticked = checklist::with_ticks(text, checklist::items(text).filter(|item| item.numbers().count() < 9), true);
    assert_eq!(ticked.len(), text.len());

    let (query, entry) = text.split_once('\n').unwrap_or((text, text));
    assert!(!Words::of(None, entry).spaced().contains('"'));
    if let Some(found) = Query::parse(query).judge(None, entry) {
        found.excerpt(None, entry).marked("[", "]");
    }
});
