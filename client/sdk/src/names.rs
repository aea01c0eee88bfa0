//! Finding the member or session that a typed name means.

use hush_board::{Addressee, Handle, Ledger, Session, Who};
use hush_proto::MemberId;

use crate::store::Board;
use crate::{Client, Error, Result, WorkError};

impl Client {
    /// A member, present or former, by handle or by fingerprint.
    pub(crate) fn find_member(&self, board: &Board, typed: &str) -> Result<MemberId> {
        let name = typed.trim().trim_start_matches('@').to_lowercase();
        let (ledger, roster) = (self.store.ledger(board.no), board.log.roster());
        let handle = name.parse::<Handle>().ok();
        let holder = match &handle {
            Some(handle) if handle.as_str() == "me" => Some(self.me.member),
            Some(handle) => match ledger.holder_of(handle)? {
                Some(holder) if ledger.first_known_holder(handle)? != Some(holder) => {
                    return Err(Error::HandleMoved(name));
                }
                holder => holder,
            },
            None => None,
        };
        // A fingerprint needs its tilde, or a member could take another's as a handle.
        let id = name.strip_prefix('~').map(|id| id.replace('-', "")).filter(|id| id.len() >= 16);
        let by_id = || {
            id.and_then(|id| {
                roster.members().map(|(member, _)| member).find(|member| member.to_string().starts_with(&id))
            })
        };
        match holder.or_else(by_id) {
            Some(member) => Ok(member),
            None if handle.map_or(Ok(Vec::new()), |handle| self.invites_for(board, &handle))?.is_empty() => {
                let handles =
                    roster.current_members().map(|(id, _)| self.member_name(board, id)).collect::<Result<Vec<_>>>()?;
                Err(Error::NoSuchMember { like: nearest(&name, &handles).cloned(), name, board: board.title() })
            }
            None => Err(Error::NotJoined(name)),
        }
    }

    pub(crate) fn current_member(&self, board: &Board, typed: &str) -> Result<MemberId> {
        let member = self.find_member(board, typed)?;
        match board.log.roster().current_member(member) {
            Some(_) => Ok(member),
            None => {
                Err(Error::NoSuchMember { like: None, name: self.member_name(board, member)?, board: board.title() })
            }
        }
    }

    /// Reads `bob`, `bob/scout`, `bob's agent`, `agents`, `all`, or the bare name of a session.
    pub(crate) fn addressee(&self, board: &Board, typed: &str) -> Result<Addressee> {
        self.read_addressee(board, typed, Self::current_member)
    }

    /// The one member or session that a list is narrowed to. It may be a former member.
    pub(crate) fn who(&self, board: &Board, typed: Option<&str>) -> Result<Option<Who>> {
        typed
            .map(|typed| Ok(self.read_addressee(board, typed, Self::find_member)?.who().ok_or(WorkError::NotOne)?))
            .transpose()
    }

    fn read_addressee(
        &self,
        board: &Board,
        typed: &str,
        member: fn(&Self, &Board, &str) -> Result<MemberId>,
    ) -> Result<Addressee> {
        let typed = typed
            .trim()
            .to_lowercase()
            .replace('’', "'")
            .replace("'s agents", "/agents")
            .replace("'s agent", "/agents");
        let (name, session) = typed.split_once('/').map_or((&*typed, None), |(name, session)| (name, Some(session)));
        let (bare, session) = (name.parse().ok().filter(|_| session.is_none()), session.map(str::parse).transpose()?);
        if let Some(everyone) = bare.as_ref().and_then(everyone) {
            return Ok(everyone);
        }
        match (member(self, board, name), bare) {
            (Err(unknown @ Error::NoSuchMember { .. }), Some(session)) => {
                Ok(Addressee { member: Some(self.runner_of(board, &session)?.ok_or(unknown)?), session: Some(session) })
            }
            (member, _) => Ok(Addressee { member: Some(member?), session }),
        }
    }

    /// The member who has a session of this name: this one, or else the only one.
    fn runner_of(&self, board: &Board, session: &Handle) -> Result<Option<MemberId>> {
        let sessions = self.store.sessions(board.no, Some(Session::of(session)))?.into_iter();
        let members: Vec<_> = sessions
            .map(|row| row.who.0)
            .filter(|member| board.log.roster().current_member(*member).is_some())
            .collect();
        match members[..] {
            _ if members.contains(&self.me.member) => Ok(Some(self.me.member)),
            [] | [_] => Ok(members.first().copied()),
            _ => {
                let names = members.iter().map(|member| Ok(format!("{}/{session}", self.member_name(board, *member)?)));
                Err(WorkError::WhichSession(names.collect::<Result<_>>()?).into())
            }
        }
    }
}

/// Whom `@all` or `@agents` means.
pub(crate) fn everyone(handle: &Handle) -> Option<Addressee> {
    let session = Some(Handle::agents()).filter(|agents| agents == handle);
    (session.is_some() || handle.as_str() == "all").then_some(Addressee { member: None, session })
}

/// The name that was likely meant, if one is close.
pub(crate) fn nearest<'a>(typed: &str, names: &'a [String]) -> Option<&'a String> {
    let distance = |name: &&String| strsim::osa_distance(&typed.trim().to_lowercase(), &name.to_lowercase());
    names
        .iter()
        .filter(|_| typed.len() <= 256)
        .min_by_key(distance)
        .filter(|name| distance(name) <= name.chars().count().div_ceil(4))
}
