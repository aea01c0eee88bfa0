//! A person's decision on a request, and the errand that follows.

use std::time::Duration;

use hush_board::{Deed, Post, Private, Ref};
use hush_proto::Seq;

use crate::select::Needs;
use crate::{ApprovalView, Client, Errand, Error, Invitation, Mailer, OnSecret, Result};

const INVITE_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Decided {
    pub approval: ApprovalView,
    /// The link of an invite that was approved, and was not mailed.
    pub invitation: Option<Invitation>,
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
            let errand = reviewed.errand.clone().filter(|_| approved);
            let (mut purge, mut leaving, mut mailer) = (None, None, None);
            match &errand {
                Some(Errand::Purge { seq }) => purge = Some(client.plan_purge(*seq, Vec::new())?),
                Some(Errand::Leave) => leaving = Some(client.plan_leaving()?),
                Some(Errand::Invite { .. }) if !me.governs() => return Err(hush_proto::Violation::NotAnOwner.into()),
                // With no mail program, the person gets the link.
                Some(Errand::Invite { email: Some(address), .. }) => mailer = Mailer::to(address).ok(),
                _ => {}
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

            let mut invitation = None;
            match errand {
                Some(Errand::Invite { handle, role, .. }) => {
                    invitation = Some(client.invite(handle, role, INVITE_LIFE)?)
                }
                Some(Errand::Direct { with, text }) => drop(client.message(with, None, text, OnSecret::Refuse)?),
                _ => {}
            }
            purge.map(|purge| client.purge(purge)).transpose()?;
            leaving.map(|leaving| client.leave(&leaving)).transpose()?;
            let is_mailed = mailer.zip(invitation.as_ref()).is_some_and(|(mailer, made)| mailer.send(made).is_ok());
            Ok::<_, Error>(Decided {
                approval: client.approval_at(&board, Seq(reviewed.id))?,
                invitation: invitation.filter(|_| !is_mailed),
            })
        })
    }
}
