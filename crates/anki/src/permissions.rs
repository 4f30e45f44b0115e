//! Showing the assistant its permissions.

use cardwright_core::Result;
use cardwright_server::{Effect, NoArguments, Reply};

use crate::collection::Session;
use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[GET_PERMISSIONS];

const GET_PERMISSIONS: Declaration = Declaration::new(
    "get_permissions",
    Effect::Read,
    "What the person lets you read and change. Only they can change it.",
    |tool| tool.reads(get_permissions),
)
.permitted_by(|_| Ok(()));

fn get_permissions(session: &Session, _: NoArguments) -> Result<Reply> {
    Reply::json(&session.policy.report(&session.decks()?.verdicts))
}
