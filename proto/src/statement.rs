//! The signed statements by which a member's devices come and go.

use serde::{Deserialize, Serialize};

use crate::hash::Label;
use crate::{BoardId, DeviceId, DeviceKeys, Digest, MemberId, Signature, Time};

/// A change to a member's devices, signed by one of them.
///
/// Statements have no order of their own. One counts on a board if its signer may make it there
/// when it arrives: see [`Devices::apply`](crate::Devices::apply).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    pub signer: DeviceId,
    pub change: Change,
    pub signature: Signature,
}

impl Statement {
    pub fn digest(member: MemberId, signer: DeviceId, change: &Change) -> Digest {
        Label::Statement.digest(&(member, signer, change))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Add {
        keys: DeviceKeys,
        kind: DeviceKind,
    },
    Revoke {
        device: DeviceId,
    },
    /// From the recovery device: these person devices remain, and every other device is out.
    Reset {
        number: u32,
        keep: Vec<DeviceKeys>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceKind {
    Person,
    /// Reads and writes on one board. An agent on several has one statement for each, so that no
    /// board's members learn of the others.
    Agent {
        board: BoardId,
        expires: Option<Time>,
    },
    Recovery,
}

impl DeviceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Agent { .. } => "agent",
            Self::Recovery => "recovery",
        }
    }

    pub fn is_agent(self) -> bool {
        matches!(self, Self::Agent { .. })
    }

    pub fn expires(self) -> Option<Time> {
        match self {
            Self::Agent { expires, .. } => expires,
            Self::Person | Self::Recovery => None,
        }
    }

    pub fn expired(self, now: Time) -> bool {
        self.expires().is_some_and(|expires| expires <= now)
    }
}

/// All that a board needs to learn of a member: the first device, and the statements since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Introduction {
    pub first: DeviceKeys,
    pub statements: Vec<Statement>,
}

impl Statement {
    /// The devices whose keys this statement carries.
    pub fn device_keys(&self) -> &[DeviceKeys] {
        match &self.change {
            Change::Add { keys, .. } => std::slice::from_ref(keys),
            Change::Reset { keep, .. } => keep,
            Change::Revoke { .. } => &[],
        }
    }
}
