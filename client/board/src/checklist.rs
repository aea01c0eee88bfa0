//! The checklist in a task's Markdown.

use hush_proto::Seq;
use pulldown_cmark::{Event, Options, Parser};

use crate::fold_name;

#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// The rest of its line.
    pub text: &'a str,
    pub ticked: bool,
    /// Where the character between its brackets is.
    at: usize,
}

impl Item<'_> {
    /// The entries that it names as `#N`.
    pub fn numbers(&self) -> impl Iterator<Item = Seq> {
        let free = |(at, _): &(usize, _)| !self.text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '/');
        self.text.match_indices('#').filter(free).filter_map(|(at, _)| {
            self.text[at + 1..].split(|c: char| !c.is_ascii_alphanumeric()).next()?.parse().ok().map(Seq)
        })
    }
}

/// The items of a body, in order. What stands in a code block is none.
pub fn items(body: &str) -> impl Iterator<Item = Item<'_>> {
    Parser::new_ext(body, Options::ENABLE_TASKLISTS).into_offset_iter().filter_map(|(event, span)| {
        let Event::TaskListMarker(ticked) = event else { return None };
        let at = span.start + body[span].find('[')? + 1;
        Some(Item { text: body.get(at + 2..)?.lines().next().unwrap_or_default().trim(), ticked, at })
    })
}

/// The items that `typed` could mean: those that it is, or else those that hold it.
pub fn find<'a>(body: &'a str, typed: &str) -> Vec<Item<'a>> {
    let typed = fold_name(typed);
    let holding = items(body).filter(|item| fold_name(item.text).contains(&typed));
    let (exact, partial): (Vec<_>, Vec<_>) = holding.partition(|item| fold_name(item.text) == typed);
    if exact.is_empty() { partial } else { exact }
}

/// The body with these of its items ticked, or not.
pub fn with_ticks<'a>(body: &str, items: impl IntoIterator<Item = Item<'a>>, ticked: bool) -> String {
    let mut body = body.to_owned();
    items.into_iter().for_each(|item| body.replace_range(item.at..=item.at, if ticked { "x" } else { " " }));
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_found_in_any_list_and_in_no_code() {
        let body = "- [ ] Ship #12, not repo#3 or #4a\r\n  * [X] ship\n\n1. [ ] café\n\n```\n- [ ] code\n```\n[ ] bare";
        let found: Vec<_> = items(body).map(|item| (item.text, item.ticked, item.numbers().collect())).collect();
        assert_eq!(
            found,
            [("Ship #12, not repo#3 or #4a", false, vec![Seq(12)]), ("ship", true, vec![]), ("café", false, vec![])]
        );
        assert_eq!([find(body, "SHIP").len(), find(body, "shi").len(), find(body, "code").len()], [1, 2, 0]);
        assert_eq!(with_ticks(body, find(body, "cafe\u{301}"), true), body.replace("[ ] café", "[x] café"));
    }
}
