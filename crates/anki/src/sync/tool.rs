//! The `sync` tool.

use std::time::Instant;

use cardwright_core::Result;
use cardwright_core::policy::Policy;
use cardwright_server::{Call, Effect, NoArguments, Reply};

use super::run;
use crate::Anki;
use crate::declare::Declaration;

pub const SYNC: Declaration = Declaration::new(
    "sync",
    Effect::Change,
    "Sync with AnkiWeb, media included, and wait. Status: done, signed_out or full_sync_needed \
     (which only the person can resolve).",
    |tool| tool.runs(sync).open_world(),
)
.permitted_by(Policy::check_write);

fn sync(anki: &Anki, call: &Call, _: NoArguments) -> Result<Reply> {
    let started = Instant::now();
    Reply::json(&run::sync(&anki.collection.engine, &|so_far| {
        call.progress(started.elapsed().as_secs() as f64, None, &format!("Media: {so_far}"));
        !call.is_cancelled()
    })?)
}
