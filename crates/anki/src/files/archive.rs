//! Measures what a package unpacks to, before Anki writes or loads any of it.
//!
//! A package is a zip file. In the newer kind, each entry is a zstd stream as well, which need not
//! state its size. So everything is unpacked and counted, up to the limits.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use cardwright_core::{Context, Error, Result};
use zip::ZipArchive;
use zip::result::ZipError;

const MB: u64 = 1_000_000;
const MOST_FILES: usize = 500_000;
const LARGEST_PACKAGE: u64 = 30_000 * MB;
const LARGEST_FILE: u64 = 1_000 * MB;
/// Anki reads `meta` and the list of media into memory.
const LARGEST_LIST: u64 = 100 * MB;
/// Media hardly shrinks, so a small package that keeps growing is refused long before 30 GB.
const MOST_GROWTH: u64 = 20;
const NEWER_COLLECTION: &str = "collection.anki21b";

pub fn check_size(path: &Path) -> Result<()> {
    let attempt = format!("read {}", path.display());
    let file = File::open(path).could_not(&attempt)?;
    let packed = file.metadata().could_not(&attempt)?.len();
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    if archive.len() > MOST_FILES {
        return Err(too_large("The package holds over 500,000 files"));
    }
    let is_newer = archive.index_for_name(NEWER_COLLECTION).is_some();
    let most = packed.saturating_mul(MOST_GROWTH).saturating_add(LARGEST_FILE).min(LARGEST_PACKAGE);
    let mut room = most;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let name = entry.name().map_err(damaged)?.into_owned();
        let limit = if name == "meta" || name == "media" { LARGEST_LIST } else { LARGEST_FILE };
        let is_zstd = is_newer
            && (name == NEWER_COLLECTION || name == "media" || name.parse::<usize>().is_ok());
        let size = unpacked_size(entry.size(), entry, is_zstd, limit.min(room)).map_err(damaged)?;
        if size > limit {
            return Err(too_large(format!("A file in it unpacks to over {} MB", limit / MB)));
        }
        room = room.checked_sub(size).ok_or_else(|| {
            too_large(format!(
                "The package unpacks to over {} MB. The limit is 1 GB more than {MOST_GROWTH} \
                 times its size, up to 30 GB",
                most / MB
            ))
        })?;
    }
    match archive.by_name("media") {
        Ok(list) => check_listed_once(list),
        Err(ZipError::FileNotFound) => Ok(()),
        Err(error) => Err(damaged(error)),
    }
}

/// Stops counting once past `limit`. Reading fails if an entry is longer than the zip file states.
fn unpacked_size(stated: u64, mut entry: impl Read, is_zstd: bool, limit: u64) -> io::Result<u64> {
    if stated > limit {
        Ok(stated)
    } else if is_zstd {
        let decoded = io::copy(&mut zstd::Decoder::new(entry)?.take(limit + 1), &mut io::sink())?;
        Ok(decoded.max(stated))
    } else {
        io::copy(&mut entry, &mut io::sink())
    }
}

/// The older kind lists media in JSON, where `1`, `01` and `001` would each be a copy of one file.
fn check_listed_once(list: impl Read) -> Result<()> {
    let names: BTreeMap<String, serde::de::IgnoredAny> =
        serde_json::from_reader(BufReader::new(list)).unwrap_or_default();
    let numbers: BTreeSet<_> = names.keys().map(|name| name.parse::<usize>().ok()).collect();
    if numbers.len() < names.len() {
        return Err(damaged("its list of media names a file twice"));
    }
    Ok(())
}

fn too_large(fault: impl Display) -> Error {
    Error::invalid(format!(
        "{fault}, so nothing was imported. If the person trusts it, they can import it in Anki."
    ))
}

fn damaged(fault: impl Display) -> Error {
    Error::invalid(format!(
        "The file is not a whole Anki package ({fault}). Download or export it again."
    ))
}
