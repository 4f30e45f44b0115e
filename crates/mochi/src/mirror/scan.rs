//! Reading the whole account into the mirror. A scan that is cut short goes on where it stopped.

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use serde::Serialize;

use super::database::{self, Database};
use crate::api::{Api, Card, Deck, Id, LARGEST_PAGE, Object, Template};

/// More cards than this that a scan does not meet were deleted, and not just passed over.
const MOST_PASSED_OVER: usize = 25;

pub fn run(api: &Api, file: &Database) -> Result<()> {
    let status = file.write(|db| {
        database::forget_the_future(db)?;
        database::status(db)
    })?;
    let resumed = status.scan_began.zip(status.bookmark);
    copy_all::<Deck>(api, file)?;
    copy_all::<Template>(api, file)?;
    if let Some((began, bookmark)) = resumed
        && copy_cards(api, file, Some(bookmark))?
    {
        // Its first pages may be old, so it counts as no fresher than its start.
        return finish(api, file, began, began);
    }
    let began = now_millis();
    file.write(|db| db.execute("update status set scan_began = ?, bookmark = null", [began]))?;
    copy_cards(api, file, None)?;
    finish(api, file, began, now_millis())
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
fn copy_cards(api: &Api, file: &Database, bookmark: Option<String>) -> Result<bool> {
    let mut is_resuming = bookmark.is_some();
    let mut asked_at = file.read(database::status)?.revision;
    for page in api.card_pages(None, LARGEST_PAGE, bookmark) {
        let page = match page {
            Ok(page) if is_resuming && page.items.is_empty() => return Ok(false),
            Err(failure) if is_resuming && !failure.is_outage() => return Ok(false),
            outcome => outcome?,
        };
        is_resuming = false;
        asked_at = file.write(|db| {
            database::put(db, &page.items, asked_at)?;
            db.execute("update status set bookmark = ?", [&page.next])?;
            Ok(database::status(db)?.revision)
        })?;
    }
    Ok(true)
}

/// A change made during a scan can shift a card onto a page that was already read.
fn copy_passed_over(api: &Api, file: &Database, began: i64) -> Result<()> {
    let sql = "select id from objects where kind = ? and seen_at < ? and json is not null";
    let unmet: Vec<String> = file.read(|db| {
        db.prepare(sql)?.query_map((Card::COLLECTION, began), |row| row.get(0))?.collect()
    })?;
    if unmet.len() <= MOST_PASSED_OVER {
        for id in unmet.iter().filter_map(|id| Id::parse(id)) {
            let asked_at = file.read(database::status)?.revision;
            if let Ok(Some(card)) = api.get::<Card>(&id) {
                file.write(|db| database::put(db, std::slice::from_ref(&card), asked_at))?;
            }
        }
    }
    Ok(())
}

fn finish(api: &Api, file: &Database, began: i64, fresh_from: i64) -> Result<()> {
    copy_passed_over(api, file, began)?;
    file.write(|db| {
        database::sweep::<Card>(db, began)?;
        // If the file was replaced meanwhile, this one has not seen the whole scan.
        let sql = "update status set as_of = ?1, fresh_from = ?2, scan_began = null
                   where scan_began = ?1";
        db.execute(sql, (began, fresh_from)).map(drop)
    })
}
