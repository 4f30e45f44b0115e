//! Reading the whole account into the mirror. A scan that is cut short goes on where it stopped.

use std::collections::HashSet;

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use serde::Serialize;

use super::database::{self, Database};
use crate::api::{Api, Card, Deck, LARGEST_PAGE, Object, Template};

pub fn run(api: &Api, file: &Database) -> Result<()> {
    let status = file.read(database::status)?;
    let resumed = status.scan_began.zip(status.bookmark);
    copy_all::<Deck>(api, file)?;
    copy_all::<Template>(api, file)?;
    if let Some((began, bookmark)) = resumed
        && copy_cards(api, file, Some(bookmark))?
    {
        // Its first pages may be old, so it counts as no fresher than its start.
        return finish(file, began, began);
    }
    let began = now_millis();
    file.write(|db| db.execute("update status set scan_began = ?, bookmark = null", [began]))?;
    copy_cards(api, file, None)?;
    finish(file, began, now_millis())
}

fn copy_all<T: Object + Serialize>(api: &Api, file: &Database) -> Result<()> {
    let (began, asked_at) = (now_millis(), file.read(database::status)?.revision);
    let objects = api.all::<T>()?;
    file.write(|db| {
        database::put(db, &objects, asked_at)?;
        database::sweep::<T>(db, began.min(now_millis()))
    })
}

/// False if Mochi no longer honours the bookmark to start from.
fn copy_cards(api: &Api, file: &Database, mut bookmark: Option<String>) -> Result<bool> {
    let mut followed = HashSet::new();
    loop {
        let is_resuming = followed.is_empty() && bookmark.is_some();
        let asked_at = file.read(database::status)?.revision;
        let page = match api.card_page(None, LARGEST_PAGE, bookmark.as_deref()) {
            Ok(page) if is_resuming && page.items.is_empty() => return Ok(false),
            Err(failure) if is_resuming && !failure.is_outage() => return Ok(false),
            outcome => outcome?,
        };
        bookmark = page.next.filter(|next| followed.insert(next.clone()));
        file.write(|db| {
            database::put(db, &page.items, asked_at)?;
            db.execute("update status set bookmark = ?", [&bookmark])
        })?;
        if bookmark.is_none() {
            return Ok(true);
        }
    }
}

fn finish(file: &Database, began: i64, fresh_from: i64) -> Result<()> {
    file.write(|db| {
        database::sweep::<Card>(db, began)?;
        // If the file was replaced meanwhile, this one has not seen the whole scan.
        let sql = "update status set as_of = ?1, fresh_from = ?2, scan_began = null
                   where scan_began = ?1";
        db.execute(sql, (began, fresh_from)).map(drop)
    })
}
