//! `add_media`

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cardwright_core::media::from_base64;
use cardwright_core::text::escape;
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply};
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::download::download;
use super::kind::{self, Kind};
use crate::Anki;
use crate::declare::Declaration;
use crate::files::paths;

pub const ADD_MEDIA: Declaration = Declaration::new(
    "add_media",
    Effect::Add,
    "Store a picture, sound or video from one of path, url or data. Returns the \
     markup to put in a field.",
    |tool| tool.runs(add_media).toolset("media").open_world(),
);

/// AnkiWeb syncs nothing larger.
const LARGEST_BYTES: u64 = 100 * 1024 * 1024;
const PREFER_A_PATH: &str = "You cannot copy the bytes of a picture from the chat, and a chat \
    upload is not on the person's disk: ask them to save it and give its path.";

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// File on the person's computer; chat uploads are not
    path: Option<String>,
    url: Option<String>,
    /// Base64, or SVG source
    data: Option<String>,
    #[schemars(extend("x-aliases" = ["filename"]))]
    name: Option<String>,
}

#[derive(Deserialize)]
struct Stored {
    val: String,
}

fn add_media(anki: &Anki, call: &Call, input: Input) -> Result<Reply> {
    let given = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
    let data = given(input.data);
    let is_pasted = data.is_some();
    // Read before the collection is taken, since a download can be slow.
    let (bytes, own_name) = match (given(input.path), given(input.url), data) {
        (Some(path), None, None) => {
            from_path(call, &path, &anki.collection.engine.location()?.media_folder())?
        }
        (None, Some(url), None) => from_url(&url)?,
        (None, None, Some(data)) => (from_data(&data)?, String::new()),
        _ => return Err(Error::invalid("Give one of path, url or data.")),
    };
    if bytes.len() as u64 > LARGEST_BYTES {
        return Err(Error::invalid(
            "The file is over 100 MiB, which AnkiWeb cannot sync. Shorten or compress it.",
        ));
    }
    let kind =
        kind::identify(&bytes).map_err(|error| match is_pasted && !bytes.starts_with(b"<") {
            true => Error::invalid(format!("{error} {PREFER_A_PATH}")),
            false => error,
        })?;
    let name = file_name(&given(input.name).unwrap_or(own_name), kind, &bytes);

    let session = anki.collection.session()?;
    session.policy.check_write()?;
    // Anki keeps a file of that name that has other bytes, and gives the new one another name.
    let request = json!({"desired_name": name, "data": BASE64_STANDARD.encode(&bytes)});
    let Stored { val: name } = session.lease.call("AddMediaFile", request)?;
    let markup = if kind.is_picture() {
        format!(r#"<img src="{}">"#, escape(&name))
    } else {
        format!("[sound:{name}]")
    };
    Reply::json(&json!({"name": name, "markup": markup, "type": kind.mime, "bytes": bytes.len()}))
}

fn from_path(call: &Call, typed: &str, media_folder: &Path) -> Result<(Vec<u8>, String)> {
    let path = paths::readable(call.is_remote(), typed, &[])?;
    // A copy under another name would get round the rules that get_media keeps.
    if paths::is_inside(&path, &[media_folder.to_owned()]) {
        return Err(Error::invalid(
            "That is Anki's own media folder. Use the file by its name: <img src=\"name\"> or [sound:name].",
        ));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok((paths::read_start(&path, LARGEST_BYTES + 1)?, name))
}

fn from_url(typed: &str) -> Result<(Vec<u8>, String)> {
    let url = Url::parse(typed.trim()).map_err(|error| {
        Error::invalid(format!("url is not a whole address ({error}). Start it with https://."))
    })?;
    let name =
        percent_decode_str(url.path().rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
    Ok((download(&url, LARGEST_BYTES + 1)?, name.into_owned()))
}

fn from_data(data: &str) -> Result<Vec<u8>> {
    let data = data.trim();
    if data.starts_with('<') {
        // A browser shows an SVG file only if it names its namespace.
        let namespace = if data.contains("xmlns=") {
            "<svg"
        } else {
            r#"<svg xmlns="http://www.w3.org/2000/svg""#
        };
        return Ok(data.replacen("<svg", namespace, 1).into_bytes());
    }
    from_base64(data).map_err(|error| Error::invalid(format!("{error} {PREFER_A_PATH}")))
}

/// The ending follows the content, because Anki's players and web view go by it.
fn file_name(wanted: &str, kind: Kind, bytes: &[u8]) -> String {
    let wanted = wanted.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_ending = |(_, ending): &(&str, &str)| {
        ending.len() <= 4 && ending.starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let (stem, ending) = wanted.rsplit_once('.').filter(is_ending).unwrap_or((wanted, ""));
    let ending = kind
        .extensions
        .iter()
        .find(|known| known.eq_ignore_ascii_case(ending))
        .unwrap_or(&kind.extensions[0]);
    match paths::safe_name(stem) {
        stem if stem.is_empty() => format!("media-{:08x}.{ending}", crc32fast::hash(bytes)),
        stem => format!("{stem}.{ending}"),
    }
}
