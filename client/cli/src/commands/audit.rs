//! `audit`.

use clap::Args;
use hush_sdk::{Access, Client};

use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{Ink, when};

#[derive(Args)]
pub struct Audit {
    /// Also check that the log agrees with what another member's `hush audit` printed
    #[arg(long, value_name = "SEQ:HEAD")]
    compare: Option<String>,
    /// Show who could read what, and since when
    #[arg(long, conflicts_with = "compare")]
    access: bool,
}

impl Audit {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if self.access {
            let access = client.access()?;
            let headings = ["MEMBER", "ROLE", "DEVICE", "KIND", "SINCE", "UNTIL", "READS", "SEALS"];
            return ui.list(&listing("access", &access), "", &headings, access.iter().map(row));
        }
        let audit = client.audit(self.compare.as_deref())?;
        ui.show(&audit, |audit| format!("{}:{}\n", audit.seq, audit.head))?;
        ui.say(match self.compare {
            Some(_) => format!("Every record of {} holds, and its history is theirs.", audit.board),
            None => format!(
                "Every record of {} holds. Another member can check theirs against it with --compare.",
                audit.board
            ),
        });
        Ok(())
    }
}

fn row(access: &Access) -> Vec<(Ink, String)> {
    let ink = if access.through.is_some() { Ink::Faint } else { Ink::Plain };
    let cells = [
        format!("@{}", access.member),
        access.role.name().into(),
        format!("{:.12} {}", access.device, access.name.as_deref().unwrap_or_default()),
        access.kind.into(),
        when(access.since),
        access.until.map(when).unwrap_or_default(),
        access.through.map_or("everything".into(), |seq| format!("up to #{seq}")),
        access.seals.iter().map(|seq| format!("#{seq}")).collect::<Vec<_>>().join(" "),
    ];
    cells.into_iter().map(|cell| (ink, cell)).collect()
}
