//! What a member's devices tell each other on the home board.

use hush_proto::wire::HomePointer;
use hush_proto::{BoardId, DeviceId, MemberId, Position, Seq, VerifyKey};
use serde::{Deserialize, Serialize};

use crate::{Bytes, Handle, Label};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    /// The member's handle on the boards that they create.
    Profile {
        name: Handle,
    },
    Device {
        id: DeviceId,
        name: Label,
    },
    /// A board that the member is about to create or join. No device accepts its log without `pin`.
    Listed {
        board: BoardId,
        pin: Position,
    },
    /// The person accepts that they are not on a listed board. It is void once its author is revoked.
    Abandoned {
        board: BoardId,
    },
    /// What leads a recovery key to this board, for a relay that has lost it.
    Pointer {
        key: VerifyKey,
        pointer: HomePointer,
    },
    /// What the person has decided about someone. The last word stands.
    Contact {
        member: MemberId,
        standing: Option<Contact>,
    },
    /// Keys of seals to the member, for devices that they were not wrapped to.
    SealKeys {
        board: BoardId,
        keys: Vec<(Seq, Bytes)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contact {
    Contact,
    Blocked,
}
