//! A person's decision on a request, and the errand that follows.

use std::time::Duration;

use hush_board::{Deed, Post, Private, Ref};
use hush_proto::Seq;

use crate::select::Needs;
use crate::{AgentError, ApprovalStatus, ApprovalView, Client, Errand, Error, MadeInvite, Mailer, OnSecret, Result};

const INVITE_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Decided {
    pub approval: ApprovalView,
    /// The link of an invite that was approved, and was not mailed.
    pub invitation: Option<MadeInvite>,
}

impl Client {
    /// A request as this device reads it, for the person to see in full before they decide.
    pub fn review_approval(&mut self, id: u64) -> Result<ApprovalView> {
        self.check_person("decide an approval")?;
        Ok(self.find_approval(id)?.1)
    }

    /// Signs a decision on exactly what was reviewed. An errand that could not be done is not approved.
    pub fn decide(&mut self, reviewed: &ApprovalView, approved: bool, note: Option<String>) -> Result<Decided> {
        self.check_person("decide an approval")?;
        self.on_board(reviewed.board_id, |client| {
            let (board, me) = client.board_to_write(Needs::CONTEST)?;
            // The log would refuse the decision, but only after the errand.
            if let Some(closed) =
                Some(client.approval_at(&board, Seq(reviewed.id))?).filter(|now| now.status != ApprovalStatus::Pending)
            {
                return Err(AgentError::Decided { seq: closed.id, status: closed.status.name() }.into());
            }
            let (mut invitation, mut leaving) = (None, None);
            match reviewed.errand.clone().filter(|_| approved) {
                Some(Errand::Purge { seq }) => {
                    client.plan_purge(seq, Vec::new()).and_then(|purge| client.purge(purge)).map(drop)?
                }
                Some(Errand::Direct { with, session, text }) => {
                    client.message(with, session, text, OnSecret::Refuse).map(drop)?
                }
                Some(Errand::Invite { handle, role, email }) => {
                    // With no mail program, the person gets the link.
                    let is_mailed = |made: &MadeInvite| {
                        email.is_some_and(|address| Mailer::to(&address).and_then(|mailer| mailer.send(made)).is_ok())
                    };
                    invitation = Some(client.invite(handle, role, INVITE_LIFE)?).filter(|made| !is_mailed(made));
                }
                // Nothing can be written afterwards.
                Some(Errand::Leave) => leaving = Some(client.plan_leaving()?),
                Some(Errand::Run { .. }) | None => {}
            }

            let request = client.find_entry(&board, reviewed.id)?;
            let private = Private {
                reply: Some(Ref::Seq(request.seq)),
                to: request.standing.session.filter(|_| request.standing.author == me.member),
                deed: Some(Deed::Decide(approved, reviewed.digest)),
                ..Private::default()
            };
            let post = Post { text: note.unwrap_or_default(), ..Post::default() };
            client.send_private(&board, "your decision", private, post, vec![request.standing.device])?;
            client.store.mark_seen(board.no, client.reader(), [request.seq])?;
            leaving.map(|leaving| client.leave(&leaving)).transpose()?;
            Ok::<_, Error>(Decided { approval: client.approval_at(&board, Seq(reviewed.id))?, invitation })
        })
    }
}
