//! Plans that wait for approval. They are kept in the journal, so any process can apply them.

use std::any::Any;
use std::time::Duration;

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Applied, ChangeId, Journal, Proposal, Store};
use crate::names::fold;
use crate::sync::lock;
use crate::system::{iso_time, now_millis, random_text};
use crate::{Error, Result};

pub const TOKEN_LIFETIME: Duration = Duration::from_secs(600);
const TOKEN_LENGTH: usize = 16;
/// A plan of up to this much JSON also stays in memory, until the next one comes.
const BYTES_AT_HAND: usize = 2 * 1024 * 1024;

/// The latest token with its proposal, which spares reading that back.
pub(super) type AtHand = Option<(String, Box<dyn Any + Send>)>;

#[derive(Debug, Serialize)]
pub struct Ticket {
    pub token: String,
    pub expires_at: String,
}

/// A waiting plan whose token is good and not yet spent.
pub struct Held<P> {
    token: String,
    pub proposal: Proposal<P>,
}

impl<P> Held<P> {
    pub fn check_confirmation(&self, given: Option<&str>) -> Result<()> {
        match &self.proposal.confirmation {
            Some(wanted) if given.map(fold) != Some(fold(wanted)) => Err(Error::invalid(format!(
                "Nothing was changed: this needs the confirmation \"{wanted}\", once the person \
                 has agreed. The token is still good."
            ))),
            _ => Ok(()),
        }
    }
}

impl Journal {
    /// The plan must be as it would be after being stored and read back.
    pub fn hold<P: Serialize + Send + 'static>(
        &self,
        proposal: Proposal<P>,
        lifetime: Duration,
    ) -> Result<Ticket> {
        let token = random_text(TOKEN_LENGTH)?;
        let json = serde_json::to_string(&proposal)?;
        let now = now_millis();
        let expires_at = now.saturating_add(lifetime.as_millis().try_into().unwrap_or(i64::MAX));
        self.hastily(|db| {
            db.execute("delete from tokens where expires_at < ?", [now])?;
            db.execute("insert into tokens values (?, ?, ?, null)", (&token, expires_at, &json))
        })?;
        *lock(&self.at_hand) =
            (json.len() <= BYTES_AT_HAND).then(|| (token.clone(), Box::new(proposal) as _));
        Ok(Ticket { token, expires_at: iso_time(expires_at) })
    }

    /// Finds a waiting plan without spending its token. Needs no hold on the store.
    pub fn held<P: DeserializeOwned + 'static>(&self, token: &str) -> Result<Held<P>> {
        let token = token.trim().to_owned();
        let mut at_hand = lock(&self.at_hand);
        let kept = at_hand.take_if(|(own, _)| *own == token).and_then(|it| it.1.downcast().ok());
        drop(at_hand);
        let json = self.waiting(&token, kept.is_none())?;
        let proposal = kept.map_or_else(|| serde_json::from_str(&json), |kept| Ok(*kept))?;
        Ok(Held { proposal, token })
    }

    /// Fails unless the token is good. The proposal's JSON is empty unless it is wanted.
    fn waiting(&self, token: &str, wants_json: bool) -> Result<String> {
        let found: Option<(Option<String>, Option<ChangeId>)> = self.with(|db| {
            let sql = "select iif(?3 or proposal is null, proposal, ''), change_id from tokens
                       where token = ?1 and expires_at > ?2";
            let asked = (token, now_millis(), wants_json);
            db.prepare_cached(sql)?.query_row(asked, |row| row.try_into()).optional()
        })?;
        match found {
            Some((Some(json), _)) => Ok(json),
            Some((None, change_id)) => Err(spent(change_id)),
            None => Err(Error::not_found(
                "That token is unknown or has expired. Preview the change again for a new one.",
            )),
        }
    }

    /// Applies a waiting plan, once. A plan that fails verification does not spend its token.
    pub fn redeem<S: Store>(
        &self,
        store: &mut S,
        client: &str,
        held: &Held<S::Plan>,
    ) -> Result<Option<Applied<S::Record>>> {
        // Another process may have used the token, or it may have expired, since it was looked up.
        self.waiting(&held.token, false)?;
        store.verify(&held.proposal.plan)?;
        let spend = "update tokens set proposal = null where token = ? and proposal is not null";
        if self.hastily(|db| db.execute(spend, [&held.token]))? == 0 {
            return Err(spent(None));
        }
        let applied = self.apply_verified(store, client, &held.proposal)?;
        if let Some(Applied { change_id, .. }) = &applied {
            // Only improves the message to a repeated call.
            let link = "update tokens set change_id = ? where token = ?";
            let _ = self.hastily(|db| db.execute(link, (change_id, &held.token)));
        }
        Ok(applied)
    }
}

fn spent(change_id: Option<ChangeId>) -> Error {
    Error::conflict(match change_id {
        Some(id) => format!("That token was already used: it was applied as change {id}."),
        None => "That token was already used. See list_changes for what was applied.".to_owned(),
    })
}
