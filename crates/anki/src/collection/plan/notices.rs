//! What the model should know of a plan, said once and briefly.

use cardwright_core::names::some_of;
use rustc_hash::FxHashMap;

use super::{NewDeck, Plan};
use crate::collection::Decks;
use crate::paging::{cut_to, weight};

/// What the notices of a batch may weigh together.
pub const NOTICE_ROOM: usize = 12_000;

impl Plan {
    pub fn notice(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// A mistyped name makes a deck like any other, so the real one is pointed out.
    pub fn notice_new_decks(&mut self, decks: &Decks) {
        const MOST: usize = 10;
        for NewDeck { name, .. } in self.new_decks.iter().take(MOST) {
            let twin = decks.misspelt_as(name);
            self.notices.extend(
                twin.map(|twin| format!("'{name}' is a new deck, though '{}' exists.", twin.name)),
            );
        }
    }

    /// Says once what many notes of a batch share, and cuts the rest to `most`, or to as many as fit.
    pub fn shorten_notices(&mut self, most: usize) {
        const REPEATS: usize = 3;
        fn parts(notice: &str) -> Option<(&str, &str, &str)> {
            let (subject, text) = notice.split_once(": ")?;
            let (noun, number) = subject.split_once(' ')?;
            number.parse::<u64>().is_ok().then_some((noun, number, text))
        }
        let all = std::mem::take(&mut self.notices);
        let mut sharing = FxHashMap::<_, Vec<&str>>::default();
        for (noun, number, text) in all.iter().filter_map(|notice| parts(notice)) {
            sharing.entry((noun, text)).or_default().push(number);
        }
        for notice in &all {
            match parts(notice)
                .map(|(noun, number, text)| (noun, number, text, &sharing[&(noun, text)]))
            {
                Some((noun, number, text, numbers)) if numbers.len() > REPEATS => {
                    let is_first = numbers[0] == number;
                    self.notices
                        .extend(is_first.then(|| format!("{noun}s {}: {text}", some_of(numbers))));
                }
                _ => self.notices.push(notice.clone()),
            }
        }
        let mut room = NOTICE_ROOM;
        let mut kept = 0;
        for notice in self.notices.iter_mut().take(most) {
            *notice = cut_to(notice, NOTICE_ROOM / 4).into_owned();
            let Some(left) = room.checked_sub(weight(notice)) else { break };
            (room, kept) = (left, kept + 1);
        }
        if self.notices.len() > kept {
            let more = self.notices.drain(kept..).count();
            self.notices.push(format!("And {more} more notices like these."));
        }
    }
}
