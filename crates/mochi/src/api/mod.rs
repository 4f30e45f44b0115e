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
            match self.pages(&[("limit", &LARGEST_PAGE.to_string())]) {
                Err(failure) if failure.is_rejection() => self.limit_refused.store(true, Relaxed),
                outcome => return outcome,
            }
        }
        self.pages(&[])
    }

    /// A deck's own cards, without those of its subdecks.
    pub fn cards_in(&self, deck: &Id) -> Outcome<Vec<Card>> {
        self.pages(&[("deck-id", deck.as_str()), ("limit", &LARGEST_PAGE.to_string())])
    }

    pub fn card_page(
        &self,
        deck: Option<&Id>,
        size: usize,
        bookmark: Option<&str>,
    ) -> Outcome<Page<Card>> {
        let size = size.to_string();
        let mut query = vec![("limit", size.as_str())];
        query.extend(deck.map(|deck| ("deck-id", deck.as_str())));
        self.page(&query, bookmark)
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
        self.transport.send(&path, &Request::Upload { name, mime, bytes }).map(drop)
    }

    fn pages<T: Object>(&self, query: &[(&str, &str)]) -> Outcome<Vec<T>> {
        let mut objects = Vec::new();
        let mut ids = HashSet::new();
        let mut bookmarks = HashSet::new();
        let mut bookmark = None;
        loop {
            let page = self.page::<T>(query, bookmark.as_deref())?;
            objects.extend(page.items.into_iter().filter(|item| ids.insert(item.id().clone())));
            bookmark = page.next.filter(|next| bookmarks.insert(next.clone()));
            if bookmark.is_none() {
                return Ok(objects);
            }
        }
    }

    fn page<T: Object>(&self, query: &[(&str, &str)], bookmark: Option<&str>) -> Outcome<Page<T>> {
        let mut query = query.to_vec();
        query.extend(bookmark.map(|bookmark| ("bookmark", bookmark)));
        let json = self.transport.send(&format!("{}/", T::COLLECTION), &Request::Get(&query))?;
        // Anything but a page, such as a proxy's sign-in form, must not read as an empty account.
        let docs = json.get("docs").ok_or_else(unreadable)?;
        let next = json["bookmark"].as_str().filter(|next| {
            !models::items(docs).is_empty()
                && !matches!(*next, "" | "nil")
                && Some(*next) != bookmark
        });
        Ok(Page { items: read_each(docs), next: next.map(str::to_owned) })
    }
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
