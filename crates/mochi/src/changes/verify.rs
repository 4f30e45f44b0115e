//! Refusing a plan that the rules forbid, or that the account has moved on from.

use std::collections::HashSet;

use cardwright_core::names::some_of;
use cardwright_core::policy::{Access, protected};
use cardwright_core::{Error, Result};

use super::{Holdings, Plan, Step};
use crate::api::{Card, CardState, DeckState, Id};
use crate::decks::Node;
use crate::markdown::tags;
use crate::session::Session;

pub fn verify(session: &mut Session, plan: &Plan) -> Result<()> {
    session.policy.check_write()?;
    session.read_ahead(plan.steps.iter().filter_map(Step::card_id))?;
    let mut changed = Vec::new();
    for step in &plan.steps {
        if plan.steps.len() > 1 {
            session.advance("Checking the change")?;
        }
        match drift(session, step)? {
            Some(what) => changed.push(what),
            None => permit(session, step, plan)?,
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "Nothing was applied, because these changed in Mochi since the preview: {}. Preview the \
         change again.",
        some_of(&changed)
    )))
}

/// How the step's subject differs from the one that it was planned for.
pub fn drift(session: &mut Session, step: &Step) -> Result<Option<String>> {
    Ok(match step {
        Step::EditCard { id, before, .. } | Step::DestroyCard { id, before } => {
            let now = session.find_card(id)?;
            let what = now.map_or(vec!["gone"], |card| differences(before, &card.state));
            (!what.is_empty()).then(|| format!("card {id} ({})", what.join(", ")))
        }
        Step::EditDeck { id, before, .. } => {
            let node = session.every_deck()?.node(Some(id));
            let is_same = |node: &Node| node.access != Access::Hidden && node.deck.state == *before;
            (!node.is_some_and(is_same)).then(|| format!("deck {id}"))
        }
        Step::CreateCard { .. } | Step::CreateDeck { .. } => None,
    })
}

pub fn differences(one: &CardState, other: &CardState) -> Vec<&'static str> {
    let parts = [
        ("content", one.content != other.content),
        ("fields", one.fields != other.fields || one.template_id != other.template_id),
        ("tags", tags::keys(&one.manual_tags) != tags::keys(&other.manual_tags)),
        ("deck", one.deck_id != other.deck_id),
        ("archived", one.archived != other.archived),
        ("trashed", one.trashed != other.trashed),
    ];
    parts.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
}

pub fn permit(session: &mut Session, step: &Step, plan: &Plan) -> Result<()> {
    match step {
        Step::CreateCard { state, .. } => {
            if let Some(template) = session.template_of(state)? {
                session.policy.check_note_type(&template.name)?;
            }
            check_destination(session, state.deck_id.as_ref())?;
            check_new_tags(session, state)
        }
        Step::EditCard { id, before, after, .. } => {
            if after.trashed && !before.trashed {
                session.policy.check_delete()?;
            }
            let card = session.card(id)?;
            check_card(session, &card)?;
            if after.deck_id != before.deck_id {
                check_destination(session, after.deck_id.as_ref())?;
            }
            check_new_tags(session, after)
        }
        Step::DestroyCard { id, .. } => {
            session.policy.check_delete()?;
            let card = session.card(id)?;
            check_card(session, &card)
        }
        Step::CreateDeck { state, .. } => {
            check_destination(session, state.parent_id.as_ref())?;
            check_path(session, &path_of(session, state), &state.name)
        }
        Step::EditDeck { id, before, after, held } => {
            check_family(session, id)?;
            if (&after.name, &after.parent_id) != (&before.name, &before.parent_id) {
                check_new_place(session, id, before, after)?;
            }
            if after.trashed && !before.trashed {
                check_trashing(session, id, held, plan)?;
            }
            Ok(())
        }
    }
}

/// The cards and subdecks that would go to the trash with a deck, if the rules allow that.
pub fn holdings(session: &mut Session, deck: &Id) -> Result<Holdings> {
    check_family(session, deck)?;
    let family = session.decks.family(deck).filter(|node| !node.trashed);
    let family: Vec<Id> = family.map(|node| node.deck.id.clone()).collect();
    let mut cards = Vec::new();
    for member in &family {
        session.advance("Counting the deck's cards")?;
        for card in session.mochi.api.cards_in(member)?.iter().filter(|card| !card.state.trashed) {
            check_card(session, card)?;
            cards.push(card.id.clone());
        }
    }
    Ok(Holdings { cards, subdecks: family.into_iter().filter(|id| id != deck).collect() })
}

fn check_card(session: &Session, card: &Card) -> Result<()> {
    let tag_rule = || card.tags().iter().find_map(|tag| session.policy.tag_rule(&tags::key(tag)));
    let rule = match session.decks.access(card.state.deck_id.as_ref()) {
        Access::Protected(rule) => Some(rule.clone()),
        _ => tag_rule(),
    };
    rule.map_or(Ok(()), |rule| Err(protected(format!("Card {}", card.id), &rule)))
}

fn check_new_tags(session: &Session, card: &CardState) -> Result<()> {
    card.tags().iter().try_for_each(|tag| session.policy.check_tag(&tags::key(tag)))
}

fn check_destination(session: &mut Session, deck: Option<&Id>) -> Result<()> {
    deck.map_or(Ok(()), |deck| check_deck(session.deck(deck)?))
}

fn check_deck(node: &Node) -> Result<()> {
    match &node.access {
        Access::Editable => Ok(()),
        Access::Protected(rule) => Err(protected(format!("The deck '{}'", node.label), rule)),
        Access::Hidden => Err(Error::denied(
            "The person's settings do not allow changing this deck as a whole, so nothing was \
             changed.",
        )),
    }
}

fn check_family(session: &mut Session, deck: &Id) -> Result<()> {
    session.every_deck()?.family(deck).try_for_each(check_deck)
}

fn check_new_place(
    session: &mut Session,
    deck: &Id,
    before: &DeckState,
    after: &DeckState,
) -> Result<()> {
    if after.parent_id != before.parent_id {
        check_destination(session, after.parent_id.as_ref())?;
    }
    let (old, new) = (path_of(session, before), path_of(session, after));
    for member in session.decks.family(deck) {
        if after.parent_id.as_ref() == Some(&member.deck.id) {
            return Err(Error::invalid("A deck cannot move into itself or one of its subdecks."));
        }
        let below = member.path.strip_prefix(&old).unwrap_or_default();
        check_path(session, &format!("{new}{below}"), &after.name)?;
    }
    Ok(())
}

fn path_of(session: &Session, deck: &DeckState) -> String {
    match session.decks.node(deck.parent_id.as_ref()) {
        Some(parent) => format!("{}::{}", parent.path, deck.name),
        None => deck.name.clone(),
    }
}

fn check_path(session: &Session, path: &str, name: &str) -> Result<()> {
    match session.policy.deck_access(path) {
        Access::Editable => Ok(()),
        Access::Protected(rule) => Err(protected(format!("The name '{name}'"), &rule)),
        Access::Hidden => Err(Error::denied(format!(
            "A deck called '{name}' in that place would be hidden by deck_denylist or \
             deck_allowlist, so nothing was changed. See get_permissions."
        ))),
    }
}

fn check_trashing(session: &mut Session, deck: &Id, held: &Holdings, plan: &Plan) -> Result<()> {
    session.policy.check_delete()?;
    let now = holdings(session, deck)?;
    let planned = plan.steps.iter().filter_map(Step::id);
    let expected: HashSet<&Id> = held.cards.iter().chain(&held.subdecks).chain(planned).collect();
    if now.cards.iter().chain(&now.subdecks).all(|id| expected.contains(id)) {
        let takes_back_an_empty_deck =
            plan.is_undo && now.cards.is_empty() && now.subdecks.is_empty();
        return if takes_back_an_empty_deck {
            Ok(())
        } else {
            session.mochi.settings.check_deck_delete()
        };
    }
    Err(Error::conflict(format!(
        "Nothing was applied: deck {deck} now holds {}, which would go to the trash with it. If \
         that is wanted, use delete_deck.",
        now.describe()
    )))
}
