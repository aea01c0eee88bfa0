//! `doctor`.

use clap::Args;
use hush_sdk::{Check, RelayUrl};

use super::Context;
use crate::failure::{Failure, Result};
use crate::ui::listing;
use crate::ui::table::table;
use crate::ui::text::Ink;

#[derive(Args)]
pub struct Doctor {
    /// Check only the way to this relay, which needs no home
    #[arg(long, value_name = "URL")]
    relay: Option<RelayUrl>,
}

impl Doctor {
    pub fn run(self, context: &Context) -> Result {
        let (ui, checks) = (&context.ui, hush_sdk::doctor(context.options()?, self.relay)?);
        let rows = |Check { name, ok, found, fix }: &Check| {
            let mark = if *ok { (Ink::Good, "ok") } else { (Ink::Error, "FAIL") };
            let row = |mark: (Ink, &str), name: &str, text: String| {
                vec![(mark.0, mark.1.into()), (Ink::Strong, name.into()), (Ink::Plain, text)]
            };
            [
                Some(row(mark, name, found.clone())),
                fix.as_ref().map(|fix| row((Ink::Plain, ""), "", format!("fix: {fix}"))),
            ]
            .into_iter()
            .flatten()
        };
        ui.show(&listing("checks", &checks), |_| table(ui.paint, &[], checks.iter().flat_map(rows)))?;
        if checks.iter().all(|check| check.ok) { Ok(()) } else { Err(Failure::Unwell) }
    }
}
