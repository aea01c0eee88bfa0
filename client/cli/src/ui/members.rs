//! Members and devices.

use hush_sdk::{DeviceView, LoginReview, MemberView};

use super::text::{Ink, when};
use super::{Ui, listing};
use crate::failure::Result;

/// What a person is agreeing to.
pub fn describe_login(review: &LoginReview) -> String {
    let asks = match &review.only {
        Some(boards) => format!("to be your agent: to read and write on {}", boards.join(", ")),
        None => "to be you: to read all your boards and open your secrets".into(),
    };
    format!("The device \"{}\" ({}) asks {asks}.", review.name.as_str(), review.id)
}

impl Ui {
    pub fn members(&self, members: &[MemberView]) -> Result {
        let row = |member: &MemberView| {
            vec![
                (Ink::Name, format!("@{}", member.handle)),
                (Ink::Plain, member.role.name().into()),
                (Ink::Plain, member.devices.to_string()),
                (Ink::Faint, member.fingerprint.clone()),
                (Ink::Plain, member.title.clone().unwrap_or_default()),
                (Ink::Good, if member.me { "you" } else { "" }.into()),
            ]
        };
        self.list(
            &listing("members", members),
            "No one is left.",
            &[
                "MEMBER",
                "ROLE",
                "DEVICES",
                "FINGERPRINT",
                if members.iter().any(|member| member.title.is_some()) { "TITLE" } else { "" },
                "",
            ],
            members.iter().map(row),
        )
    }

    pub fn devices(&self, devices: &[DeviceView]) -> Result {
        let row = |device: &DeviceView| {
            let state = match (device.revoked, device.current) {
                (true, _) => (Ink::Error, "revoked"),
                (false, true) => (Ink::Good, "this device"),
                (false, false) => (Ink::Plain, ""),
            };
            let until = device.expires.map(|time| format!(", until {}", when(time))).unwrap_or_default();
            vec![
                (Ink::Number, format!("{:.12}", device.id)),
                (Ink::Name, device.name.clone().unwrap_or_else(|| "(unnamed)".into())),
                (
                    Ink::Plain,
                    if device.only.is_empty() {
                        device.kind.into()
                    } else {
                        format!("{} on {}{until}", device.kind, device.only.join(", "))
                    },
                ),
                (Ink::Plain, device.added.map(when).unwrap_or_default()),
                (state.0, state.1.into()),
            ]
        };
        self.list(
            &listing("devices", devices),
            "No board knows this device.",
            &["ID", "NAME", "KIND", "ADDED", ""],
            devices.iter().map(row),
        )
    }
}
