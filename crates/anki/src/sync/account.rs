//! The sync account: Anki's own, or one signed in to from the command line where there is no Anki.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use cardwright_core::{Context, Error, Result, system};
use cardwright_engine::{Engine, Lease, Location, Source, SyncAccount};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::run::{self, FULL_UPLOAD, NOTHING, Response, Watcher};

/// The desktop's default. Its engine alone would allow half as long.
const TIMEOUT_SECONDS: u32 = 60;

/// The key that the server gave in exchange for the password, which is not kept.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    key: String,
    endpoint: Option<String>,
}

fn file(location: &Location) -> PathBuf {
    location.data_folder().join("sync-account.json")
}

pub fn find(location: &Location) -> Result<Option<SyncAccount>> {
    let path = file(location);
    let attempt = format_args!("read {}", path.display());
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => location.sync_account(),
        read => {
            let Stored { key, endpoint } =
                serde_json::from_slice(&read.could_not(attempt)?).could_not(attempt)?;
            Ok(Some(SyncAccount { key, endpoint, timeout_seconds: None, sync_media: true }))
        }
    }
}

/// Anki's `SyncAuth`.
pub fn auth(account: &SyncAccount) -> Value {
    json!({
        "hkey": account.key,
        "endpoint": account.endpoint,
        "io_timeout_secs": account.timeout_seconds.filter(|it| *it > 0).unwrap_or(TIMEOUT_SECONDS),
    })
}

/// Signs in to `endpoint`, or else to AnkiWeb. A file that does not exist yet is made, empty, once
/// the password has been accepted. Returns the collection's path.
pub fn sign_in(
    source: Source,
    user: &str,
    password: &str,
    endpoint: Option<&str>,
) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Auth {
        hkey: String,
    }

    // Anki drops the last part of a server's path unless a slash follows it.
    let endpoint = endpoint.map(|url| format!("{}/", url.trim().trim_end_matches('/')));
    let request = json!({"username": user.trim(), "password": password, "endpoint": endpoint});
    let Auth { hkey } = with_scratch_engine(|lease| lease.call("SyncLogin", request))
        .map_err(|error| error.about("Could not sign in"))?;

    let location = match source {
        Source::Collection(path) if !path.exists() => Engine::create(&path)?.location()?,
        source => Engine::new(source).location()?,
    };
    system::write_whole(&file(&location), serde_json::to_vec(&Stored { key: hkey, endpoint })?)?;
    Ok(location.collection)
}

/// Says whether there was a sign-in to forget. Anki's own is left alone.
pub fn sign_out(source: Source) -> Result<bool> {
    match fs::remove_file(file(&Engine::new(source).location()?)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.could_not("forget the sync account").map(|()| true),
    }
}

/// Fills an empty collection from the server, media included. Returns the number of notes.
pub fn download(source: Source, watcher: Watcher) -> Result<u64> {
    let engine = Engine::new(source);
    let lease = engine.lease()?;
    if lease.has_window() {
        return Err(Error::conflict("Anki is open. Press Sync there."));
    }
    if note_count(&lease)? > 0 {
        return Err(Error::conflict(
            "This collection has notes, which a download would destroy. Sign in with a new \
             --collection FILE and download into that.",
        ));
    }
    let mut account = find(lease.location())?
        .ok_or_else(|| Error::denied("Sign in first, with `cardwright anki login`."))?;
    let response: Response = lease.call("SyncCollection", json!({"auth": auth(&account)}))?;
    if response.required == FULL_UPLOAD {
        return Err(Error::not_found("The server has no cards. Upload some from Anki first."));
    }
    account.endpoint = response.new_endpoint.or(account.endpoint);
    if response.required != NOTHING {
        lease
            .call::<()>("FullUploadOrDownload", json!({"auth": auth(&account), "upload": false}))?;
    }
    drop(lease);

    let lease = engine.lease()?;
    let (notes, lineage) = (note_count(&lease)?, lease.lineage());
    lease.call::<()>("SyncMedia", auth(&account))?;
    drop(lease);
    run::await_media(&engine, lineage, watcher)
        .map_err(|error| error.about("The notes are here, but sync again for the media"))?;
    Ok(notes)
}

fn note_count(lease: &Lease) -> Result<u64> {
    Ok(lease.query::<(u64,)>("select count() from notes", &[])?.first().map_or(0, |row| row.0))
}

/// An engine needs a collection, and a wrong password must leave none behind.
fn with_scratch_engine<T>(work: impl FnOnce(&Lease) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().could_not("make a temporary folder")?;
    let engine = Engine::create(&folder.path().join("scratch.anki2"))?;
    let output = engine.lease().and_then(|lease| work(&lease));
    engine.shut_down();
    output
}
