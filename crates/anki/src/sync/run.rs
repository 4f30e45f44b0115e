//! One ordinary sync, media included, with Anki open or closed.

use std::thread;
use std::time::Duration;

use cardwright_core::{Error, ErrorKind, Result, text};
use cardwright_engine::Engine;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::account;

const MEDIA_POLL: Duration = Duration::from_millis(50);

/// Is told how far the media sync is, and says whether to go on waiting for it.
pub type Watcher<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    SignedOut,
    FullSyncNeeded,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'static str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub server_message: String,
}

/// Anki's `SyncCollectionResponse`. The window adds how its media sync went.
#[derive(Deserialize)]
pub struct Response {
    pub required: u8,
    server_message: String,
    pub new_endpoint: Option<String>,
    #[serde(default)]
    media_synced: bool,
    media_error: Option<String>,
}

// Values of `required`.
pub const NOTHING: u8 = 0;
const FULL_DOWNLOAD: u8 = 3;
pub const FULL_UPLOAD: u8 = 4;

pub fn sync(engine: &Engine, watcher: Watcher) -> Result<Outcome> {
    let response = loop {
        if let Some(response) = engine.ask_window(&json!({"action": "sync"}))? {
            break response;
        }
        match without_window(engine, watcher) {
            Err(error) if error.kind == ErrorKind::Conflict => {}
            Err(error) if error.kind == ErrorKind::Denied => break None,
            response => break response.map_err(|error| error.about("Could not sync"))?,
        }
    };
    Ok(describe(response))
}

/// `None` if there is no account.
pub fn without_window(engine: &Engine, watcher: Watcher) -> Result<Option<Response>> {
    let lease = engine.lease()?;
    if lease.has_window() {
        return Err(Error::conflict("Anki has just opened."));
    }
    let Some(account) = account::find(lease.location())? else { return Ok(None) };
    lease.back_up_if_due()?;
    let request = json!({"auth": account::auth(&account), "sync_media": account.sync_media});
    let mut response: Response = lease.call("SyncCollection", request)?;
    let lineage = lease.lineage();
    drop(lease);
    if account.sync_media && response.required == NOTHING {
        response.media_synced = true;
        response.media_error = await_media(engine, lineage, watcher).err().map(|e| e.message);
    }
    Ok(Some(response))
}

/// Anki syncs media in the background, so other calls get their turns meanwhile.
pub fn await_media(engine: &Engine, lineage: u64, watcher: Watcher) -> Result<()> {
    #[derive(Deserialize)]
    struct MediaStatus {
        active: bool,
        progress: Option<Progress>,
    }
    #[derive(Deserialize)]
    struct Progress {
        added: String,
        checked: String,
    }

    loop {
        let lease = engine.lease()?;
        if lease.lineage() != lineage {
            return Err(Error::unavailable("Anki's engine was restarted."));
        }
        let status: MediaStatus = lease.call("MediaSyncStatus", json!({}))?;
        if !status.active {
            return Ok(());
        }
        let progress =
            status.progress.map(|so_far| format!("{}, {}", so_far.checked, so_far.added));
        if !watcher(&progress.unwrap_or_default().replace(['\u{2068}', '\u{2069}'], "")) {
            lease.call::<()>("AbortMediaSync", json!({}))?;
            return Err(Error::unavailable("It was cancelled."));
        }
        drop(lease);
        thread::sleep(MEDIA_POLL);
    }
}

pub fn describe(response: Option<Response>) -> Outcome {
    let Some(response) = response else {
        let message = "Nothing was synced. Ask the person to press Sync in Anki and sign in, or, \
                       with no desktop, to run `cardwright anki login`.";
        let (media, server_message) = (None, String::new());
        return Outcome {
            status: Status::SignedOut,
            media,
            message: Some(message),
            server_message,
        };
    };
    let message = match response.required {
        NOTHING => None,
        FULL_DOWNLOAD => Some(
            "Nothing was synced: this collection is empty and must be downloaded. Ask the person \
             to press Sync in Anki, or to run `cardwright anki download`.",
        ),
        FULL_UPLOAD => Some(
            "Nothing was synced: the server has no cards yet. Ask the person to press Sync in \
             Anki to upload the collection.",
        ),
        _ => Some(
            "Nothing was synced: one side must replace the other, losing its recent changes. Only \
             the person can choose which, by pressing Sync in Anki.",
        ),
    };
    let media = match (response.media_synced, response.media_error) {
        (_, Some(error)) => format!("Not finished; sync again. {error}"),
        (true, None) => "done".to_owned(),
        (false, None) => "turned off in Anki".to_owned(),
    };
    Outcome {
        status: if message.is_none() { Status::Done } else { Status::FullSyncNeeded },
        media: message.is_none().then_some(media),
        message,
        server_message: text::plain(&response.server_message),
    }
}
