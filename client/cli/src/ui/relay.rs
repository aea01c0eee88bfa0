//! All that a relay knows, for its operator to read.

use hush_relay::{BoardReport, Report};

use super::table::table;
use super::text::{Ink, Paint, count, when};

pub fn render(paint: Paint, report: &Report) -> String {
    let mut out: String = report.boards.iter().map(|board| render_board(paint, board)).collect();
    for login in &report.logins {
        let state = if login.answered { "answered" } else { "waiting" };
        out += &format!(
            "An encrypted login request for member {:.12}, {state}, kept until {}\n",
            login.member,
            when(hush_sdk::timestamp(login.expires))
        );
    }
    out.extend(report.banned.iter().map(|member| format!("Member {member:.12} is banned\n")));
    if out.is_empty() { "The relay holds nothing yet.\n".into() } else { out }
}

pub fn render_board(paint: Paint, board: &BoardReport) -> String {
    let kind = if board.home { "Home board" } else { "Board" };
    let title =
        format!("{kind} {:.12}: {}, key epoch {}", board.id, count(board.seq.0, "record", "records"), board.epoch);
    let row = |cells: Vec<String>| cells.into_iter().map(|cell| (Ink::Plain, cell)).collect();

    let devices = board.members.iter().flat_map(|member| {
        member.devices.iter().map(move |device| {
            let out = member.left.into_iter().chain(device.out).min().map(|seq| format!("out since {seq}"));
            let invited_by = member.invited_by.map(|by| format!("{by:.12}"));
            let (member_id, device_id) = (format!("{:.12}", member.id), format!("{:.12}", device.id));
            row(vec![
                member_id,
                member.role.name().into(),
                invited_by.unwrap_or_default(),
                device_id,
                device.kind.clone(),
                out.unwrap_or_default(),
            ])
        })
    });
    let invites = board.invites.iter().map(|invite| {
        format!(
            "An open invite for the role {}, by {:.12}, until {}\n",
            invite.role.name(),
            invite.by,
            when(hush_sdk::timestamp(invite.expires))
        )
    });
    let records = board.records.iter().map(|record| {
        let hidden = match record.encrypted_bytes {
            0 => String::new(),
            bytes => format!("{bytes} bytes{}", if record.purged { ", purged" } else { "" }),
        };
        row(vec![
            record.seq.to_string(),
            when(hush_sdk::timestamp(record.time)),
            format!("{:.12}", record.author),
            record.action.clone(),
            hidden,
        ])
    });
    format!(
        "{}\n{}{}{}\n",
        paint.ink(Ink::Strong, &title),
        table(paint, &["MEMBER", "ROLE", "INVITED BY", "DEVICE", "KIND", ""], devices),
        invites.collect::<String>(),
        table(paint, &["SEQ", "TIME", "DEVICE", "ACTION", "CIPHERTEXT"], records),
    )
}
