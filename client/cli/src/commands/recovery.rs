//! `keys recovery` and `recover`.

use clap::Args;
use hush_sdk::{Client, RelayUrl};
use serde::Serialize;
use zeroize::Zeroizing;

use super::identity::Device;
use super::{Context, devices};
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;

const WORDS_IN_A_ROW: usize = 6;

#[derive(Args)]
pub struct MakePhrase {
    /// Replace the present phrase, which is read from stdin
    #[arg(long)]
    replace: bool,
}

#[derive(Serialize)]
struct Shown<'a> {
    phrase: &'a str,
}

impl MakePhrase {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let present = self.replace.then(|| input::phrase("The present recovery phrase (hidden): ")).transpose()?;
        let phrase = client.new_phrase(present.as_deref().map(String::as_str))?;
        ui.say("Write this down, and keep it apart from your devices. It is not stored or shown again, and whoever has it can be you.");
        let shown = Zeroizing::new(match ui.is_watched() {
            true => {
                phrase
                    .words
                    .split(' ')
                    .collect::<Vec<_>>()
                    .chunks(WORDS_IN_A_ROW)
                    .map(|row| format!("\n  {}", row.join(" ")))
                    .collect::<String>()
                    + "\n\n"
            }
            false if ui.json => crate::ui::text::json(&Shown { phrase: &phrase.words }) + "\n",
            false => format!("{}\n", *phrase.words),
        });
        ui.print(&shown).map_err(|failure| failure.unheard())?;
        if ui.is_watched() {
            ui.confirm("Have you written it down?")?;
        }
        client.adopt_phrase(phrase)?;
        ui.say(
            "The phrase is in effect. `hush recover --relay URL` takes it, with the relay's URL from `hush status`.",
        );
        Ok(())
    }
}

/// On a terminal, offers a new member a phrase. Declining is no failure.
pub fn offer(client: &mut Client, ui: &Ui) -> Result {
    let wanted = ui.is_watched()
        && !ui.yes
        && client.has_phrase()? == Some(false)
        && ui.ask("Make a recovery phrase now? Without one, losing this device loses your boards.")?;
    match wanted.then(|| MakePhrase { replace: false }.run(client, ui)) {
        Some(Err(crate::failure::Failure::Declined)) => {
            ui.say("That phrase is void. `hush keys recovery` makes another.")
        }
        result => result.transpose().map(drop)?,
    }
    Ok(())
}

#[derive(Args)]
pub struct Recover {
    /// The relay's URL
    #[arg(long, value_name = "URL")]
    relay: RelayUrl,
    #[command(flatten)]
    device: Device,
}

impl Recover {
    pub fn run(self, context: &Context) -> Result {
        let (ui, phrase) = (&context.ui, input::phrase("Recovery phrase (hidden): ")?);
        let (_, recovered) = Client::recover(context.options()?, &self.relay, &phrase, &self.device.new_device()?)?;
        ui.show(&recovered, |recovered| {
            let revoked: Vec<_> = recovered.revoked.iter().map(devices::describe).collect();
            format!(
                "This is now your only device. These are out: {}.\n\n{}",
                revoked.join(", "),
                crate::ui::boards::render(ui.paint, &recovered.boards)
            )
        })?;
        ui.say(
            "If a device was stolen, `hush keys revoke NAME` lists whom it invited and which secrets it could open.",
        );
        Ok(())
    }
}
