//! Setting a runtime up with an agent device of its own.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hush_board::Label;
use hush_keys::Protection;
use serde::Serialize;

use crate::home::Home;
use crate::setup::Newcomer;
use crate::store::Board;
use crate::{
    AgentError, AgentScope, Client, DeviceView, Error, NewDevice, Options, OutputFile, Result, Runtime, read_text,
};

const CONFIG_BYTES: usize = 64 << 20;

pub struct Install {
    pub runtime: Runtime,
    /// With no boards, the one that commands use.
    pub scope: AgentScope,
    /// In place of the runtime's usual file.
    pub config: Option<PathBuf>,
    /// The `hush` that the runtime starts, and what follows its `mcp`.
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Installed {
    pub config: PathBuf,
    pub home: PathBuf,
    pub device: DeviceView,
    pub boards: Vec<String>,
}

impl Client {
    /// The configuration names the device's home, and holds no key. A device from an earlier install is
    /// kept if it has just these boards, and revoked if not.
    pub fn install(&mut self, Install { runtime, scope, config, program, arguments }: Install) -> Result<Installed> {
        self.check_person("set up an agent device")?;
        self.prepare_write(true)?;
        let boards = if scope.boards.is_empty() { vec![self.choose(true)?] } else { self.scoped_boards(&scope)? };
        let path = config.clone().or_else(|| runtime.config()).ok_or(Error::NoHomeFolder)?;
        // A link into someone's dotfiles stays a link.
        let path = path.canonicalize().or_else(|_| std::path::absolute(&path)).map_err(Error::file(&path))?;
        // Each file gets a device of its own, or a second project would change the first one's boards.
        let tag = config.map(|_| {
            format!("-{:.6}", hush_proto::hash::Label::Operation.digest(&path.as_os_str().as_encoded_bytes()))
        });
        let name = format!("{}{}", runtime.name(), tag.unwrap_or_default());
        let home = self.home.inner(&format!("agents/{name}"));
        let folder = std::path::absolute(home.path()).map_err(Error::file(home.path()))?;
        let before = match std::fs::File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Default::default(),
            file => read_text(file.map_err(Error::file(&path))?, &path, CONFIG_BYTES)?,
        };
        let arguments = [vec!["--home".into(), folder.to_string_lossy().into(), "mcp".into()], arguments].concat();
        let merged = runtime
            .merge(&before, &program, &arguments)
            .map_err(|cause| AgentError::BadConfig { path: path.clone(), cause })?;
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).map_err(Error::file(&path))?;
        let mut output = OutputFile::create(&path, true)?;

        let device = self.agent_in(&home, name.parse()?, &boards, &scope)?;
        output.file().write_all(merged.as_bytes()).map_err(Error::file(&path))?;
        output.finish()?;
        Ok(Installed {
            config: path,
            home: folder,
            device: self.device_view(device)?,
            boards: boards.iter().map(Board::title).collect(),
        })
    }

    fn agent_in(
        &mut self,
        home: &Home,
        name: Label,
        boards: &[Board],
        scope: &AgentScope,
    ) -> Result<hush_proto::DeviceId> {
        if let Ok(earlier) = Self::existing(Options::in_home(home.path()))? {
            let id = earlier.me.device;
            let mut has: Vec<_> = self
                .visible_boards()?
                .iter()
                .filter(|board| board.log.roster().live_device(id).is_some())
                .map(|board| board.id)
                .collect();
            has.sort();
            let expires = boards
                .iter()
                .filter_map(|board| board.log.roster().device(id))
                .any(|(_, device)| device.kind.expires().is_some());
            if has.iter().eq(boards.iter().map(|board| &board.id))
                && scope.life.is_none()
                && !expires
                && earlier.relay == self.relay
            {
                return Ok(id);
            } else if !has.is_empty() {
                self.revoke(&self.device_view(id)?)?.check_complete()?;
            }
            drop(earlier);
            home.erase()?;
        }
        // The runtime starts it with no one there to unlock it.
        let device = NewDevice { name: Some(name.clone()), protection: Some(Protection::File) };
        let newcomer = Newcomer::new(&self.relay, Some(self.me.member), &device);
        let (id, steps) = (newcomer.me.device, self.agent_steps(&newcomer.secret.public(), &name, boards, scope.life)?);
        let list = |agent: &Client| {
            boards.iter().try_for_each(|board| agent.store.list_board(board.id, board.log.tip().position()))
        };
        newcomer.settle(Options::in_home(home.path()), |agent| list(agent).map(|()| None))?;
        self.submit("an agent device", steps).map(|()| id)
    }
}
