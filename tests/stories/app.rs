//! `hush tui`, in tmux.

use std::path::PathBuf;
use std::process::Command;

use hush_tests::{Device, Team, eventually};

use crate::{credential, refused};

/// A terminal of 80 by 24, with a server of its own.
struct Terminal(PathBuf);

impl Terminal {
    /// When the app ends, the terminal's modes are printed.
    fn open(team: &Team, device: &Device) -> Self {
        let (terminal, app) = (Self(team.path("tmux")), device.command(&[]));
        let script = r#"echo before; "$0" tui; echo "exit $?"; stty -a; read -r _"#;
        let mut tmux =
            terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script]);
        tmux.arg(app.get_program()).env_clear().envs(app.get_envs().filter_map(|(name, value)| Some((name, value?))));
        assert!(tmux.env("LANG", "C.UTF-8").status().unwrap().success());
        terminal.shows("● online");
        terminal
    }

    fn tmux(&self, args: &[&str]) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.arg("-u").arg("-S").arg(&self.0).args(args);
        tmux
    }

    fn run(&self, args: &[&str]) -> String {
        String::from_utf8(self.tmux(args).output().unwrap().stdout).unwrap()
    }

    fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    /// Each is a key's name, or else is typed. Then it waits for the screen to show something.
    #[track_caller]
    fn press(&self, keys: &[&str], expected: &str) -> String {
        self.run(&[&["send-keys"], keys].concat());
        self.shows(expected)
    }

    #[track_caller]
    fn shows(&self, expected: &str) -> String {
        let start = std::time::Instant::now();
        eventually(|| {
            assert!(start.elapsed().as_secs() < 40, "no {expected:?} on\n{}", self.screen());
            self.screen().contains(expected)
        });
        self.screen()
    }

    /// A `y` counts only once its question could have been read.
    #[track_caller]
    fn agree(&self, expected: &str) {
        std::thread::sleep(std::time::Duration::from_secs(1));
        self.press(&["y"], expected);
    }

    fn paste(&self, text: &str) {
        self.run(&["set-buffer", text, ";", "paste-buffer", "-p"]);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_person_sees_a_post_arrive_replies_searches_moves_a_task_and_approves_a_request() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ben.post("the cache is cold");
    let (task, terminal) = (ben.number(&["task", "create", "--title", "Warm it"]), Terminal::open(&team, &ana));
    let question = ben.number(&["post", "question", "which port?", "--to", "ana"]);
    terminal.shows("which port?");
    eventually(|| ana.json(&["boards"])["boards"][0]["unread"] == 0);

    terminal.press(&["r", "8443", "C-j"], &format!("Reply to #{question}"));
    terminal.paste("or q\n9443");
    terminal.press(&["Enter"], "Posted #");
    assert_eq!(ben.field(&["get", &question], "/replies/0/text"), "8443\nor q\n9443");
    terminal.press(&["+", "tada", "Enter"], "🎉 ana");

    terminal.press(&["/", "cach"], "the cache is cold");
    eventually(|| !terminal.screen().contains("which port?"));
    terminal.press(&["Enter", "2"], "todo (1)");
    terminal.press(&["Right"], "doing (1)");
    assert_eq!(ben.standing(&task), "doing");
    terminal.press(&["n", "Another", "Enter"], "The task is #");
    terminal.press(&["Right"], "doing (2)");

    let command = format!("make deploy {} ; make more", "❤️".repeat(30));
    let asking = ana.session("scout").start(&["approval", "request", "Deploy", "--command", &command]);
    terminal.shows("Waiting (1)");
    terminal.press(&["5", "y"], "Deploy");
    assert!(terminal.press(&["Enter", "y"], "│ make deploy").contains("more"));
    terminal.paste("y");
    terminal.press(&["?"], "This help");
    assert_eq!(ana.column(&["approval", "list"], "approvals", "status"), ["pending"]);
    terminal.press(&["Space"], "y approve");
    terminal.agree("is approved");
    asking.finish().ok();

    let after = terminal.press(&["q"], "icanon");
    assert!(after.contains("before\nexit 0") && !after.contains("-icanon") && !after.contains("Conversation"));
}

#[test]
#[ignore = "needs tmux"]
fn a_secret_shows_only_on_request_and_a_device_is_approved_by_its_code() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (seal, terminal) = (ben.seal(b"hunter-two", &["ana", "--once"]), Terminal::open(&team, &ana));
    terminal.press(&["5", "Enter", "y"], "It opens only once");
    assert!(!terminal.press(&["Escape"], "Enter open").contains("hunter-two") && ben.standing(&seal) == "once");
    terminal.press(&["Enter"], "It opens only once");
    terminal.agree("hunter-two");
    terminal.shows("Opened #");
    terminal.press(&["Enter", "q"], "hunter-two");
    terminal.press(&["Escape"], "Enter open");
    assert!(!terminal.run(&["capture-pane", "-p", "-S", "-"]).contains("hunter-two"));
    assert_eq!(ana.refusal(&["unseal", &seal]).0, 6);

    let (desktop, code) = team.login(&ana, "desktop");
    terminal.press(&["a", &code, "Enter"], "asks to be you");
    terminal.agree("The device is approved");
    assert!(terminal.press(&["4"], "desktop").contains(&ben.field(&["status"], "/fingerprint")));
    desktop.sync();
}

#[test]
#[ignore = "needs tmux"]
fn the_app_outlasts_an_outage_a_resize_and_hostile_text_and_loses_no_draft() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    assert_eq!(ana.refusal(&["tui"]), refused(2, "no_terminal"));
    let lines: String = (0..150).map(|number| format!("{{\"text\": \"old {number}.\"}}\n")).collect();
    ben.pipe(lines.as_bytes(), &["import", "-"]).ok();
    ben.post(&format!("\u{1b}[2J\u{202e}שלום 再起動 {}#1 note @ana", "wide ".repeat(7)));
    ben.pipe(b"one\n", &["doc", "write", "PLAN.md"]).ok();
    ben.run(&["doc", "edit", "PLAN.md", "--old", "one", "--new", "two"]).ok();
    let terminal = Terminal::open(&team, &ana);
    let screen = terminal.shows(r"\u{1b}[2J\u{202e}שלום 再起動");
    assert!(!screen.contains("│ #1 note") && screen.matches("wide").count() == 7 && screen.contains("@ana"));
    terminal.press(&["Home"], "old 52.");
    terminal.press(&["Home"], "old 0.");
    terminal.press(&["3", "h"], "-one");

    terminal.press(&["1", "c", &credential(), "Enter"], "text is kept");
    terminal.press(&["c"], &credential());
    terminal.press(&["C-a", "C-k", "for later", "Escape"], "c post");
    for (width, height) in [("5", "2"), ("1", "1"), ("14", "30"), ("160", "50")] {
        terminal.run(&["resize-window", "-x", width, "-y", height, ";", "send-keys", "?", "Space", "Up", "End"]);
    }
    team.offline(|| {
        terminal.shows("OFFLINE");
        terminal.press(&["c", "Enter"], "OFFLINE, 1 unsent");
    });
    terminal.shows("● online\n");
    assert_eq!(ben.history().pop().unwrap(), "for later");
}

#[test]
#[ignore = "needs tmux"]
fn the_app_loads_more_documents_at_the_end_of_their_list() {
    let (team, [ana]) = Team::with(["ana"]);
    let line = |number| format!("{{\"type\": \"document\", \"title\": \"{number}.md\", \"text\": \"x\"}}\n");
    ana.pipe((100..250).map(line).collect::<String>().as_bytes(), &["import", "-"]).ok();
    let terminal = Terminal::open(&team, &ana);
    terminal.press(&["3"], "100.md");
    assert!(!terminal.press(&["End"], "199.md").contains("249.md"));
    terminal.press(&["End"], "249.md");
}
