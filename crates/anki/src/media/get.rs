//! `get_media`

use cardwright_core::{Error, Result};
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{HiddenMedia, folder, kind};
use crate::collection::Session;
use crate::content::stored::media_names;
use crate::declare::Declaration;
use crate::files::paths;
use crate::paging::{cut_to, fits};

pub const GET_MEDIA: Declaration = Declaration::new(
    "get_media",
    Effect::Read,
    "See a picture that a note shows, by its file name.",
    |tool| tool.reads(get_media).toolset("media"),
);

/// Models take at most 5 MB of base64 a picture, and only these kinds.
const LARGEST_SHOWN_BYTES: u64 = 3_750_000;
const SHOWN_KINDS: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const SVG_ROOM: usize = 45_000;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-aliases" = ["filename"]))]
    name: String,
    /// For the card view, which can show any picture.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    any_kind: bool,
}

fn get_media(session: &Session, Input { name, any_kind }: Input) -> Result<Reply> {
    let typed = media_names(&name).pop().unwrap_or(name);
    let found = folder::find(&session.lease.location().media_folder(), &typed);
    let missing = || {
        Error::not_found(format!(
            "Media not found: {typed}. Give the name as a note's field has it."
        ))
    };
    let (path, name) = found.ok_or_else(missing)?;
    if HiddenMedia::of(session)?.contains(&name) {
        return Err(missing());
    }

    let size = path.metadata().map_or(0, |file| file.len());
    let mut result = json!({"name": name, "bytes": size});
    if size > LARGEST_SHOWN_BYTES {
        result["not_shown"] = "Files over 3.75 MB cannot be sent to a model.".into();
        return Reply::json(&result);
    }
    let bytes = paths::read_start(&path, LARGEST_SHOWN_BYTES)?;
    let kind = kind::identify(&bytes)?;
    result["type"] = kind.mime.into();
    if SHOWN_KINDS.contains(&kind.mime) || (any_kind && kind.is_picture()) {
        return Ok(Reply::json(&result)?.and_image(kind.mime, &bytes));
    }
    if kind.mime == "image/svg+xml" {
        let source = String::from_utf8_lossy(&bytes);
        result["source"] = cut_to(&source, SVG_ROOM).into();
        if !fits(&source, SVG_ROOM) {
            result["not_shown"] = "The rest is too long. The person can see it in Anki.".into();
        }
    } else {
        result["not_shown"] = "Only PNG, JPEG, GIF, WebP and SVG can be shown.".into();
    }
    Reply::json(&result)
}
