//! Making sure that no card in an answer from the mirror has since moved to a hidden deck.
//!
//! Mochi tells of no change, so it is asked: for each card in the answer or for all that is in the
//! hidden decks, whichever takes fewer requests.

use std::collections::HashSet;

use cardwright_core::Result;

use super::{Mirror, View};
use crate::api::{Id, LARGEST_PAGE};
use crate::decks::hides_decks;
use crate::session::Session;

/// Reading the hidden decks puts the counts right too, which is worth this many requests.
const FEW_REQUESTS: usize = 4;
/// A list may end with an empty page.
const REQUESTS_A_DECK: usize = 2;

impl Mirror {
    /// The answer, made again for as long as it reveals a card that turns out to be hidden.
    pub fn disclose<'a, T>(
        &'a self,
        session: &mut Session,
        mut view: View<'a>,
        answer: impl Fn(&View) -> T,
    ) -> Result<T> {
        if !hides_decks(&session.policy) {
            return Ok(answer(&view));
        }
        let hidden_decks: Vec<Id> = view.decks.hidden_ids().cloned().collect();
        let listing = hidden_decks.len() * REQUESTS_A_DECK + view.count_hidden() / LARGEST_PAGE;
        let mut checked = HashSet::new();
        loop {
            let answered = answer(&view);
            let (mut unchecked, mut doubts) = view.close();
            unchecked.retain(|id| checked.insert(id.clone()));
            if unchecked.is_empty() {
                return Ok(answered);
            }
            if listing <= checked.len().max(FEW_REQUESTS) {
                for deck in &hidden_decks {
                    session.advance("Checking the results")?;
                    doubts.withheld.extend(self.api.cards_in(deck)?.into_iter().map(|it| it.id));
                }
                return Ok(answer(&View::new(self, session, doubts)?));
            }
            let known = doubts.withheld.len();
            for id in unchecked {
                session.advance("Checking the results")?;
                if session.find_card(&id)?.is_none() {
                    doubts.withheld.insert(id);
                }
            }
            if doubts.withheld.len() == known {
                return Ok(answered);
            }
            view = View::new(self, session, doubts)?;
        }
    }
}
