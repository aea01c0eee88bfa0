//! The pre-push hook, which posts a change card for what is pushed.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::select::Needs;
use crate::{Client, Error, Result, WorkError};

/// The second line of the hook, by which it is known again.
const MARK: &str = "# Written by `hush hooks install`. `hush hooks remove` takes it away.";
const KEPT: &str = "pre-push.before-hush";

#[derive(Debug, Serialize)]
pub struct Hook {
    pub path: PathBuf,
    /// Where the hook that was there before is. It still runs first, and can still stop a push.
    pub kept: Option<PathBuf>,
}

impl Client {
    /// `program` is the `hush` that the hook runs, for this home and board.
    pub fn install_hook(&mut self, program: &Path, diff: bool) -> Result<Hook> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let (home, board) =
            (std::path::absolute(self.home.path()).map_err(Error::file(self.home.path()))?, board.id.to_string());
        let words =
            [&*program.to_string_lossy(), "--home", &home.to_string_lossy(), "--board", &board, "hooks", "pre-push"]
                .map(String::from);
        let line = shlex::try_join(words.iter().map(String::as_str).chain(diff.then_some("--diff")))
            .expect("a path holds no NUL");

        let (path, kept, own) = self.hook_paths()?;
        let refuse = |cause| Err(WorkError::HookPlace { path: path.clone(), cause, line: line.clone() }.into());
        let is_other = path.symlink_metadata().is_ok() && !is_ours(&path);
        if !own {
            return refuse("core.hooksPath makes that a folder which others may share");
        } else if is_other && kept.symlink_metadata().is_ok() {
            return refuse("a hook is there, and an earlier one has been kept beside it already");
        }
        let earlier = runner(if is_other { &path } else { &kept });
        let script = format!(
            "#!/bin/sh\n{MARK}\nrefs=$(cat)\nkept=\"$(dirname \"$0\")/{KEPT}\"\n\
             if [ -x \"$kept\" ]; then {{ [ -z \"$refs\" ] || printf '%s\\n' \"$refs\"; }} | {earlier} || exit; fi\n\
             # No trouble with the board stops a push.\nprintf '%s\\n' \"$refs\" | {line} || true\n"
        );
        let folder = path.parent().expect("a hook is in a folder");
        let write = || {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(script.as_bytes())?;
            file.as_file().set_permissions(fs::Permissions::from_mode(0o755))?;
            if is_other {
                fs::rename(&path, &kept)?;
            }
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write().map_err(Error::file(&path))?;
        Ok(Hook { kept: kept.symlink_metadata().is_ok().then_some(kept), path })
    }

    /// Takes the hook away, if it is there, and puts back the one that it kept.
    pub fn remove_hook(&self) -> Result<Option<PathBuf>> {
        let (path, kept, _) = self.hook_paths()?;
        if !is_ours(&path) {
            return Ok(None);
        }
        if kept.symlink_metadata().is_ok() { fs::rename(kept, &path) } else { fs::remove_file(&path) }
            .map_err(Error::file(&path))?;
        Ok(Some(path))
    }

    /// The hook, the place for the one before it, and whether their folder is the repository's own.
    fn hook_paths(&self) -> Result<(PathBuf, PathBuf, bool)> {
        let repository = self.repository()?;
        let path = |options: &[&str]| {
            repository.ask(&[&["rev-parse", "--path-format=absolute"], options].concat()).map(PathBuf::from)
        };
        let folder = path(&["--git-path", "hooks"])?;
        Ok((folder.join("pre-push"), folder.join(KEPT), folder.starts_with(path(&["--git-common-dir"])?)))
    }
}

/// How to run the hook that was kept. A shell script may go by its own name, so it is given its old one.
fn runner(hook: &Path) -> String {
    let script = fs::read_to_string(hook).unwrap_or_default();
    let interpreter: Vec<_> =
        script.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default().split_whitespace().collect();
    let is_shell = interpreter.iter().any(|word| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash")));
    match shlex::try_join(interpreter).ok().filter(|_| is_shell) {
        Some(shell) => format!(r#"HUSH_KEPT_HOOK="$kept" {shell} -c '. "$HUSH_KEPT_HOOK"' "$0" "$@""#),
        None => r#""$kept" "$@""#.into(),
    }
}

fn is_ours(hook: &Path) -> bool {
    fs::read_to_string(hook).is_ok_and(|script| script.lines().nth(1) == Some(MARK))
}
