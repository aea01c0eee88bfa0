//! Running a command with a secret in its environment, so that its caller never sees the secret.

mod child;
mod mask;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use dotenv_ng_core::{EnvLoader, EnvSequence};
use zeroize::Zeroizing;

pub use child::RunningCommand;

use crate::limits::VARIABLE_BYTES;
use crate::text::fill;
use crate::{Client, Error, Result, read_text};

/// Shorter values of a .env file, such as `1` or `off`, are settings, and masking them would garble output.
const SHORTEST_MASKED: usize = 4;

/// How the command gets the secret.
#[derive(Clone, Debug)]
pub enum Delivery {
    /// All of it, byte for byte, in this variable.
    Variable(String),
    /// As the variables of a .env file, with no expansion.
    Dotenv,
}

type Variables = Vec<(String, Zeroizing<Vec<u8>>)>;

impl Client {
    /// Starts a command with a seal's secret. Wherever its output is not a terminal, the secret is masked.
    pub fn unseal_into(
        &mut self,
        seq: u64,
        delivery: &Delivery,
        program: &OsStr,
        args: &[OsString],
    ) -> Result<RunningCommand> {
        let cannot_start = |cause: String| Error::CannotRun { program: program.to_string_lossy().into(), cause };
        let path = which::which(program)
            .map_err(|_| cannot_start("there is no such program, or it is not executable".into()))?;
        if let Some(interpreter) = missing_interpreter(&path) {
            return Err(cannot_start(format!("its first line names {interpreter:?}, which does not exist")));
        }
        let prepare = |secret: &[u8]| {
            let variables = delivery.variables(seq, secret)?;
            let mut command = Command::new(&path);
            command.arg0(program).args(args).env_remove("HUSH_PASSPHRASE");
            command.envs(variables.iter().map(|(name, value)| (name, OsStr::from_bytes(value))));
            let shortest = if matches!(delivery, Delivery::Dotenv) { SHORTEST_MASKED } else { 1 };
            Ok((command, mask::Patterns::of(variables.iter().map(|(_, value)| value.as_slice()), shortest)))
        };
        self.unseal_with(seq, prepare, |(command, patterns)| {
            RunningCommand::start(command, patterns).map_err(|error| cannot_start(error.to_string()))
        })
    }
}

/// The commonest reason for an executable file not to start, such as a script saved with CRLF.
fn missing_interpreter(program: &Path) -> Option<String> {
    let mut head = [0; 256];
    let length = fill(&mut File::open(program).ok()?, &mut head).ok()?;
    let line = head[..length].strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    let interpreter =
        Path::new(OsStr::from_bytes(line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty())?));
    (!interpreter.exists()).then(|| interpreter.to_string_lossy().into())
}

impl Delivery {
    fn variables(&self, seq: u64, secret: &[u8]) -> Result<Variables> {
        let unfit = |cause: String| Error::UnfitForEnvironment { seq, cause };
        let variables: Variables = match self {
            Self::Variable(name) => vec![(name.clone(), Zeroizing::new(secret.to_vec()))],
            Self::Dotenv => read_dotenv(secret).map_err(unfit)?,
        };
        for (name, value) in &variables {
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(unfit("a variable's name is empty, or holds `=`".into()));
            } else if value.contains(&0) {
                return Err(unfit("it holds a NUL byte".into()));
            } else if name.len() + value.len() > VARIABLE_BYTES {
                return Err(unfit(format!("a variable holds at most {VARIABLE_BYTES} bytes")));
            }
        }
        Ok(variables)
    }
}

/// An error names the line, and never quotes it.
fn read_dotenv(secret: &[u8]) -> Result<Variables, String> {
    let text = read_text(secret, "it".as_ref(), 2 * secret.len()).map_err(|error| error.to_string())?;
    let text = Zeroizing::new(text.replace("\r\n", "\n"));
    let loaded = EnvLoader::with_reader(text.as_bytes()).sequence(EnvSequence::InputOnly).substitution(false).load();
    let variables: Variables = match loaded {
        Ok(variables) => {
            variables.into_iter().map(|(name, value)| (name, Zeroizing::new(value.into_bytes()))).collect()
        }
        Err(dotenv_ng_core::Error::Parse(error, _)) => {
            return Err(format!("line {} is not NAME=value, or leaves a quote open", error.line()));
        }
        Err(_) => return Err("it is not a .env file".into()),
    };
    // Whoever sealed the file chose the names, and these would have the command run code of their choice.
    let steers = |name: &str| {
        name.starts_with("DYLD_") || matches!(name, "PATH" | "BASH_ENV" | "LD_PRELOAD" | "LD_AUDIT" | "LD_LIBRARY_PATH")
    };
    match variables.iter().find(|(name, _)| steers(name)) {
        Some((name, _)) => Err(format!("it sets {name}, which decides what code runs")),
        None if variables.is_empty() => Err("it sets no variable".into()),
        None => Ok(variables),
    }
}
