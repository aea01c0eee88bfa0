//! Writing a long text in the person's own editor.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::Ui;

/// Has `$VISUAL` or `$EDITOR` change a text, and gives the result to `send`. If that fails, the file stays.
pub fn edit(ui: &Ui, text: &str, send: impl FnOnce(String) -> Result) -> Result {
    if !ui.can_ask() {
        return Err(Failure::Usage("the text is missing, and there is no terminal for an editor".into()));
    }
    // It is plaintext, so it goes where only this user can look, and where there is one, in memory.
    let folder = std::env::var_os("XDG_RUNTIME_DIR")
        .filter(|folder| !folder.is_empty())
        .map_or_else(std::env::temp_dir, Into::into);
    let folder = tempfile::Builder::new()
        .prefix("hush-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir_in(folder)?;
    let path = folder.path().join("text.md");
    std::fs::File::create(&path)?.write_all(text.as_bytes())?;

    let (mut signals, (told, left)) = (Signals::new([SIGHUP, SIGINT, SIGTERM])?, (ui.clone(), path.clone()));
    std::thread::spawn(move || {
        let signal = signals.forever().next()?;
        // After Ctrl-C, someone is there to be told.
        match signal == SIGINT && left.exists() {
            true => told.say(kept(&left)),
            false => drop(std::fs::remove_dir_all(left.parent()?)),
        }
        emulate_default_handler(signal).ok()
    });

    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|line| !line.is_empty()))
        .unwrap_or("vi".into());
    let status = Command::new("/bin/sh").args(["-c", &format!("{editor} \"$0\"")]).arg(&path).status()?;
    let ended = if status.success() { Ok(()) } else { Err(Failure::Editor(status)) };
    let edited = input::file_text(&path).map(|edited| edited.to_string());
    if edited.as_ref().is_ok_and(|edited| *edited == input::unix_lines(text)) {
        return ended.map(|()| ui.say("The text is as it was, so nothing was sent."));
    }
    ended.and(edited).and_then(send).inspect_err(|failure| {
        if failure.advice().outcome != hush_sdk::Outcome::Saved {
            ui.say(kept(&folder.keep().join("text.md")));
        }
    })
}

fn kept(path: &Path) -> String {
    format!("Your text is kept in {}.", path.display())
}
