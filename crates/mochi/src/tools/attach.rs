//! Attaching a picture, a sound or a video to a card.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cardwright_core::changes::Proposal;
use cardwright_core::{Error, Result, media, names, paths};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::compose::shown_through;
use super::outcome::{apply_or_hold, single};
use crate::Mochi;
use crate::api::{CardState, Id, Template, field_text};
use crate::changes::{Exclusive, Step, Upload};
use crate::markdown::sides;
use crate::settings::fingerprint;

/// Mochi's own limit, as its clients report it.
const LARGEST_MEGABYTES: usize = 5;
const LARGEST_BYTES: usize = LARGEST_MEGABYTES << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Attach {
    card_id: Id,
    /// A file on this computer.
    path: Option<String>,
    /// Base64, in place of path.
    data: Option<String>,
    /// The side that shows it, from 1. Default: the last.
    #[schemars(range(min = 1))]
    side: Option<usize>,
    /// For a template card: the field that shows it.
    field: Option<String>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let description = "Attach a picture, sound or video of up to 5 MB, and show it on the card.";
    vec![Tool::new("attach_file", Effect::Add, description, attach_file)]
}

fn attach_file(mochi: &Mochi, call: &Call, attach: Attach) -> Result<Reply> {
    mochi.policy()?.check_write()?;
    let upload = load(call, &attach)?;
    let name = upload.name.clone();
    let markup = format!("![](@media/{name})");
    let mut session = Exclusive::writing(mochi, call)?;
    let card = session.card(&attach.card_id)?;
    let mut after = card.state.clone();
    if !after.text().contains(&markup) {
        match shown_through(&card, session.template_of(&after)?.as_ref())? {
            Some(template) => show_in_field(&mut after, template, attach.field, &markup)?,
            None => show_on_side(&mut after, attach.side, &markup)?,
        }
    }
    let upload = Some(upload).filter(|_| !card.attachments.contains(&name));
    let summary = format!("Attach {name} to card {}", card.id);
    let steps = vec![Step::EditCard { id: card.id, before: card.state, after, upload }];
    let proposal = Proposal::new("attach_file", summary, steps.into());
    Reply::json(&apply_or_hold(&mut session, &proposal, false, |report| {
        single(report, |_| json!({"name": name, "markup": markup}))
    })?)
}

/// The file is named after its bytes: Mochi is strict about names, and a repeat changes nothing.
fn load(call: &Call, attach: &Attach) -> Result<Upload> {
    let bytes = match (&attach.path, &attach.data) {
        (Some(_), None) if call.is_remote() => {
            return Err(Error::denied("A remote client cannot name local files. Give data."));
        }
        (Some(path), None) => paths::read_start(
            &paths::readable(call.is_remote(), path, &[])?,
            LARGEST_BYTES as u64 + 1,
        )?,
        (None, Some(data)) => media::from_base64(data)?,
        _ => return Err(Error::invalid("Give either path or data.")),
    };
    if bytes.len() > LARGEST_BYTES {
        return Err(Error::invalid(format!(
            "The file is larger than the {LARGEST_MEGABYTES} MB that Mochi takes."
        )));
    }
    let kind = media::identify(&bytes)?;
    let name = format!("{}.{}", fingerprint(&bytes), kind.extensions[0]);
    Ok(Upload { name, mime: kind.mime.to_owned(), base64: BASE64_STANDARD.encode(bytes) })
}

fn show_on_side(card: &mut CardState, side: Option<usize>, markup: &str) -> Result<()> {
    let sides = sides::split(&card.content);
    let index = side.unwrap_or(sides.len()).saturating_sub(1);
    let Some(text) = sides.get(index) else {
        return Err(Error::invalid(format!(
            "The card has {}.",
            names::counted(sides.len(), "side")
        )));
    };
    card.content = sides::replace(&card.content, index, &format!("{text}\n\n{markup}"))?;
    Ok(())
}

fn show_in_field(
    card: &mut CardState,
    template: &Template,
    field: Option<String>,
    markup: &str,
) -> Result<()> {
    let Some(field) = field.and_then(|name| template.field_named(&name)) else {
        let fields = names::quoted(template.fields.iter().map(|field| &field.name));
        return Err(Error::invalid(format!(
            "This is a template card. Give field: one of {fields}."
        )));
    };
    let text = card.fields.get(&field.id).map(field_text).unwrap_or_default();
    card.set_field(&field.id, format!("{text}\n{markup}").trim_start().into());
    Ok(())
}
