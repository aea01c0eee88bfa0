//! The whole-process time of each command of shared work, on each board.

use hush_tests::Device;

use crate::commands::{Case, ana, ben, compare};
use crate::corpus::Corpus;
use crate::fixture::Fixture;

type Member = fn(&Fixture) -> &Device;

fn cy(board: &Fixture) -> &Device {
    &board.members[2]
}

/// Reads a command line. `%` is the number of the run, `_` a space, and `N` the entry that was made for it.
fn words(line: &str, run: usize, entry: &str) -> Vec<String> {
    let word =
        |word: &str| if word == "N" { entry.into() } else { word.replace('%', &run.to_string()).replace('_', " ") };
    line.split(' ').map(word).collect()
}

/// Ana runs `first`, if there is one, and then `by` runs the line that is timed, with nothing to fetch.
fn case<'a>(by: Member, first: &'a str, timed: String) -> Case<'a> {
    Box::new(move |board, run| {
        let entry = first.split("; ").filter(|line| !line.is_empty()).fold(String::new(), |entry, line| {
            ana(board).number(&Vec::from_iter(words(line, run, &entry).iter().map(String::as_str)))
        });
        ben(board).run(&["read"]).ok();
        by(board).sync();
        by(board).command(&Vec::from_iter(words(&timed, run, &entry).iter().map(String::as_str)))
    })
}

pub fn report(boards: &[Fixture], corpus: &Corpus, runs: usize) {
    for board in boards {
        std::fs::write(board.folder.path().join("plan.md"), "a line of the plan\n".repeat(100) + "last 0").unwrap();
        ana(board).run(&["doc", "write", "PLAN.md", "--file", "plan.md"]).ok();
        ana(board)
            .run(&["sop", "create", "--name", "daily", "--role", "ops", "--steps", r#"[{"title": "Look"}]"#])
            .ok();
    }
    let (common, task) = (corpus.commonest_word(), "post task -_[_]_item --ignore-unread");
    let (claim, mail) = ("post claim so --ignore-unread", "mail send --to ben --subject soon --body please");
    let lines: [(Member, &str, &str); 46] = [
        (ana, "", "task create --title new_%"),
        (ana, "", "task create --title task_100 --body again"),
        (ben, "", "task list"),
        (ben, "", "task list --mine"),
        (ben, "", "task list --status blocked --assignee cy --limit 5"),
        (ben, "", &format!("task search {common}")),
        (ben, task, "task get N"),
        (ben, task, "task edit N --old item --new other"),
        (ben, task, "task tick N item"),
        (ben, task, "task claim N"),
        (ana, &format!("{task}; task claim N"), "task release N"),
        (ben, task, "task update N --priority P0 --assignee dee"),
        (ben, task, "task done N --note finished"),
        (ben, task, "task stop N why"),
        (ben, &format!("{task}; task claim N; task tick N item"), "task history N"),
        (ben, "post question why --ignore-unread", "post note because --reply N"),
        (ben, claim, "handle N"),
        (ben, "", "doc write new-%.md --file plan.md"),
        (ben, "", "doc edit PLAN.md --old last_ --new last_%"),
        (ben, "", "doc read PLAN.md"),
        (ben, "", "doc history PLAN.md"),
        (ben, "", "doc pin PLAN.md"),
        (ben, "", "doc list"),
        (ben, "", "doc grep last_0"),
        (ben, "", "claim list"),
        (ben, claim, "claim evidence N --from N"),
        (ben, claim, "claim verify N"),
        (ben, claim, "claim dispute N why"),
        (ana, claim, "check N true"),
        (ben, "post handoff ready --ignore-unread", "post handoff --reply N --landed 0123abc"),
        (ben, "", "get handoffs"),
        (ben, "", "remember fact_%"),
        (ben, "", "memory --limit 20"),
        (ben, "", "get board"),
        (ben, "", "recap"),
        (ben, "", "publish found --claim a --task b_% --yes"),
        (ben, "", "ls log"),
        (ben, "", "cat files/PLAN.md"),
        (ana, "", mail),
        (ben, mail, "mail read N"),
        (cy, "", "mail inbox --unread"),
        (cy, "", "mail count"),
        (cy, "", &format!("mail search {common}")),
        (ben, "", "sop start daily"),
        (ben, "", "config set key %"),
        (ben, "", "config get key"),
    ];
    let names = lines.map(|(.., timed)| {
        format!("`{}`", timed.replace(['_', '%'], " ").split_whitespace().collect::<Vec<_>>().join(" "))
    });
    let cases = lines
        .iter()
        .zip(&names)
        .map(|((by, first, timed), name)| (name.as_str(), runs, case(*by, first, (*timed).into())));
    compare(boards, cases.collect());
}
