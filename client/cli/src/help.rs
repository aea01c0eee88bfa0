//! The help as it is shown: commands grouped by task, with examples. Completions, man pages and the reference come from it.

use std::path::Path;

use anstyle::Style;
use clap::{Command, CommandFactory};

use crate::args::Cli;

/// Where a word about hushboard itself should go. The program sends nothing anywhere but to its relay.
pub const FEEDBACK: &str = "Nothing was sent: hush talks to your relay and to no one else. Put it in the issue tracker of \
                            the repository that you installed hush from, or tell whoever runs your relay. Leave out \
                            links, tokens and board content.";

const GROUPS: [(&str, &str); 9] = [
    ("Start", "demo init join login status tui doctor"),
    ("Talk", "post ask read wait watch log get search grep react edit retract dm people"),
    ("Pass secrets", "seal unseal seals purge"),
    (
        "Share work",
        "task doc handle claim check verify card review hooks remember memory publish recap ls cat mail sop config team",
    ),
    ("Run agents", "mcp guide approval session mailbox trigger schedule dispatch hook agents host"),
    ("Manage boards", "create boards use invite invites members role remove leave sync outbox export import audit"),
    ("Manage devices", "keys recover unlock lock logout"),
    ("Run a relay", "relay repair move"),
    ("Other", "completions man feedback"),
];

/// Each is tried by the parser in a test.
const EXAMPLES: [&str; 34] = [
    "init alice --relay SIGNUP_LINK",
    "join - < invite.txt",
    "login ADDRESS --device laptop",
    "post note 'staging is on port 8443'",
    "post question 'which region?' --to bob",
    "post note 'eu-west-1' --reply 12",
    "ask bob 'is the migration done?' --timeout 10m",
    "read --summary",
    "wait --for me --timeout 60",
    "log --since 2h",
    "get 12 --thread",
    "search 'staging port' --author bob",
    "grep TODO --all-boards",
    "dm bob 'a word in private'",
    "seal bob --label 'prod database' < prod.env",
    "seal bob --once --expires 1h",
    "unseal 9 --out prod.env",
    "unseal 9 --dotenv -- ./deploy",
    "task create --title 'Renew the certificate' --assignee bob --due 2027-03-01",
    "task claim 12",
    "doc write PLAN.md < PLAN.md",
    "doc edit PLAN.md",
    "mcp install claude-code --only ops",
    "approval approve 41",
    "schedule add --title 'Check the backups' --cron '0 9 * * MON'",
    "dispatch --parallel 2 -- claude -p",
    "invite bob --role reader",
    "remove bob --all-boards --dry-run",
    "keys approve CODE",
    "keys token ci --only ops --expires 30d",
    "relay serve --data ./relay",
    "relay backup --data ./relay relay.backup",
    "completions zsh > ~/.zfunc/_hush",
    "man ~/.local/share/man/man1",
];

/// It takes longer to make than the parser alone, so it is made only to be shown.
pub fn command() -> Command {
    let (mut command, bold, heading) = (Cli::command(), Style::new().bold(), Style::new().bold().underline());
    let mut listing = String::new();
    for (title, names) in GROUPS {
        listing += &format!("{heading}{title}:{heading:#}\n");
        for name in names.split(' ') {
            let about =
                command.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string).unwrap_or_default();
            let about = textwrap::fill(&about, 85).replace('\n', &format!("\n{:15}", ""));
            listing += &format!("  {bold}{name:<12}{bold:#} {about}\n");
            let examples: String = EXAMPLES
                .iter()
                .filter(|line| line.split(' ').next() == Some(name))
                .map(|line| format!("\n  hush {line}"))
                .collect();
            if !examples.is_empty() {
                command = command
                    .mut_subcommand(name, |own| own.after_help(format!("{heading}Examples:{heading:#}{examples}")));
            }
        }
        listing += "\n";
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "hush", &mut script);
    String::from_utf8_lossy(&script).into()
}

/// One page for each command.
pub fn write_man_pages(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command(), folder))
}

/// The help of every command, as the Markdown of docs/commands.md.
pub fn reference() -> String {
    fn describe(command: &Command, path: &str, page: &mut String) {
        let own = command.clone().bin_name(path).term_width(100).disable_help_flag(true).disable_help_subcommand(true);
        let mut built = own.clone();
        let help = built.render_long_help().to_string();
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        page.push_str(&format!("\n## {path}\n\n```text\n{}\n```\n", lines.join("\n").trim_end()));
        // Those that have been built have the options of `hush` itself too.
        let parent = if own.has_subcommands() { own } else { built };
        parent.get_subcommands().for_each(|inner| describe(inner, &format!("{path} {}", inner.get_name()), page));
    }
    let mut page = "# Commands\n\nThis page is generated from the help text. The options of `hush` itself work with every command.\n".to_owned();
    describe(&command(), "hush", &mut page);
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group_and_every_example_parses() {
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        let parser = Cli::command();
        let mut all: Vec<_> = parser.get_subcommands().map(Command::get_name).collect();
        grouped.sort_unstable();
        all.sort_unstable();
        assert_eq!(grouped, all);
        for example in EXAMPLES {
            let words = shlex::split(&format!("hush {}", example.split(['<', '>']).next().unwrap())).unwrap();
            assert!(parser.clone().try_get_matches_from(words).is_ok(), "{example}");
        }
    }
}
