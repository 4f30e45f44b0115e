//! Mochi's HTTP API.

mod failure;
mod id;
mod models;
mod transport;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use failure::Failure;
pub use id::Id;
pub use models::{Card, CardState, Deck, DeckState, Field, Object, Template, field_text};
use serde_json::Value;
use transport::{Request, Transport};

use crate::settings::Settings;

pub const LARGEST_PAGE: usize = 100;

pub type Outcome<T> = Result<T, Failure>;

pub struct Api {
    transport: Transport,
    /// `limit` is documented for cards alone. It saves requests wherever else it is accepted.
    limit_refused: AtomicBool,
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// Absent once the list is known to have ended.
    pub next: Option<String>,
}

impl Api {
    pub fn new(settings: &Settings) -> Self {
        Self { transport: Transport::new(settings), limit_refused: AtomicBool::new(false) }
    }

    /// One of our times by Mochi's clock, to within a second or so. Ours may be hours out.
    pub fn their_time(&self, millis: i64) -> i64 {
        millis + self.transport.clock_lead()
    }

    pub fn get<T: Object>(&self, id: &Id) -> Outcome<Option<T>> {
        match self.transport.send(&path_of::<T>(id), &Request::Get(&[])) {
            Ok(json) => T::read(&json).map(Some).ok_or_else(unreadable),
            Err(failure) if failure.is_status(404) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// Every deck, or every template.
    pub fn all<T: Object>(&self) -> Outcome<Vec<T>> {
        if !self.limit_refused.load(Relaxed) {
            match whole(self.pages(vec![("limit", LARGEST_PAGE.to_string())], None)) {
                Err(failure) if failure.is_rejection() => self.limit_refused.store(true, Relaxed),
                outcome => return outcome,
            }
        }
        whole(self.pages(Vec::new(), None))
    }

    /// A deck's own cards, without those of its subdecks.
    pub fn cards_in(&self, deck: &Id) -> Outcome<Vec<Card>> {
        whole(self.card_pages(Some(deck), LARGEST_PAGE, None))
    }

    pub fn card_pages(
        &self,
        deck: Option<&Id>,
        size: usize,
        bookmark: Option<String>,
    ) -> impl Iterator<Item = Outcome<Page<Card>>> + use<'_> {
        let mut query = vec![("limit", size.to_string())];
        query.extend(deck.map(|deck| ("deck-id", deck.to_string())));
        self.pages(query, bookmark)
    }

    pub fn due(&self, date: Option<&str>) -> Outcome<Vec<Card>> {
        let query: Vec<_> = date.map(|date| ("date", date)).into_iter().collect();
        let json = self.transport.send("due/", &Request::Get(&query))?;
        json.get("cards").map(read_each).ok_or_else(unreadable)
    }

    /// Never repeated, unless Mochi is known not to have acted.
    pub fn create<T: Object>(&self, body: &Value) -> Outcome<T> {
        let json = self.transport.send(&format!("{}/", T::COLLECTION), &Request::Create(body))?;
        T::read(&json).ok_or_else(unreadable)
    }

    /// The object as it is afterwards.
    pub fn update<T: Object>(&self, id: &Id, body: &Value) -> Outcome<T> {
        let json = self.transport.send(&path_of::<T>(id), &Request::Update(body))?;
        T::read(&json).or_else(|| self.get(id).ok()?).ok_or_else(unreadable)
    }

    /// Destroys a card with its reviews and files. Nothing here can destroy a deck.
    pub fn destroy_card(&self, id: &Id) -> Outcome<()> {
        match self.transport.send(&path_of::<Card>(id), &Request::Delete) {
            Err(failure) if !failure.is_status(404) => Err(failure),
            _ => Ok(()),
        }
    }

    pub fn attach(&self, card: &Id, name: &str, mime: &str, bytes: &[u8]) -> Outcome<()> {
        let path = format!("{}/attachments/{name}", path_of::<Card>(card));
        let is_there = |card: Card| card.attachments.iter().any(|file| file == name);
        match self.transport.send(&path, &Request::Upload { name, mime, bytes }) {
            // An earlier attempt arrived though its answer did not, and Mochi refuses the repeat.
            Err(failure) if !failure.is_outage() && self.get(card)?.is_some_and(is_there) => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// Asks for each page only when it is wanted. No object comes twice, and a failure is the end.
    fn pages<T: Object>(
        &self,
        query: Vec<(&'static str, String)>,
        bookmark: Option<String>,
    ) -> impl Iterator<Item = Outcome<Page<T>>> + use<'_, T> {
        let (mut ids, mut followed) = (HashSet::new(), HashSet::new());
        let mut upcoming = Some(bookmark);
        std::iter::from_fn(move || {
            let bookmark = upcoming.take()?;
            followed.extend(bookmark.clone());
            Some(self.page::<T>(&query, bookmark.as_deref()).map(|mut page| {
                page.items.retain(|item| ids.insert(item.id().clone()));
                page.next.take_if(|next| followed.contains(next));
                upcoming = page.next.clone().map(Some);
                page
            }))
        })
    }

    fn page<T: Object>(
        &self,
        query: &[(&str, String)],
        bookmark: Option<&str>,
    ) -> Outcome<Page<T>> {
        let mut query: Vec<_> = query.iter().map(|(key, value)| (*key, value.as_str())).collect();
        query.extend(bookmark.map(|bookmark| ("bookmark", bookmark)));
        let json = self.transport.send(&format!("{}/", T::COLLECTION), &Request::Get(&query))?;
        // Anything but a page, such as a proxy's sign-in form, must not read as an empty account.
        let docs = json.get("docs").ok_or_else(unreadable)?;
        let goes_on = |next: &&str| !models::items(docs).is_empty() && !matches!(*next, "" | "nil");
        let next = json["bookmark"].as_str().filter(goes_on);
        Ok(Page { items: read_each(docs), next: next.map(str::to_owned) })
    }
}

fn whole<T>(pages: impl Iterator<Item = Outcome<Page<T>>>) -> Outcome<Vec<T>> {
    Ok(pages.collect::<Outcome<Vec<_>>>()?.into_iter().flat_map(|page| page.items).collect())
}

fn path_of<T: Object>(id: &Id) -> String {
    format!("{}/{id}", T::COLLECTION)
}

fn read_each<T: Object>(list: &Value) -> Vec<T> {
    models::items(list).iter().filter_map(T::read).collect()
}

fn unreadable() -> Failure {
    Failure::Unanswered("its reply was not the JSON that was expected".into())
}
