//! `get_insights`

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use serde::Serialize;

use super::log::{Log, MATURE_DAYS, MONTH};
use super::recall::{Recall, Tally, tenths};
use super::scope::{Scope, Subject};
use super::streak::streak;
use crate::collection::mirror::BriefCard;
use crate::collection::{Session, Today, card_type, queue};
use crate::declare::Declaration;
use crate::study::{days_until_due, present_date};
use crate::views;

pub const GET_INSIGHTS: Declaration = Declaration::new(
    "get_insights",
    Effect::Read,
    "How learning is going: card counts, true retention (%) against the period before, time spent \
     and streak. `forecast` is learning and review cards due on each of 30 days from `today`, \
     without the overdue. dueCount is reviews due by today, ignoring daily limits.",
    |tool| tool.reads(get_insights).view(views::CHARTS),
);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Insights {
    today: String,
    #[serde(flatten)]
    cards: CardFigures,
    #[serde(flatten)]
    reviews: ReviewFigures,
    streak_days: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct CardFigures {
    due_count: usize,
    overdue_count: usize,
    new_count: usize,
    total_notes: usize,
    mature_cards: usize,
    young_cards: usize,
    average_interval: i64,
    forecast: [usize; MONTH],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReviewFigures {
    #[serde(skip_serializing_if = "Option::is_none")]
    retention_rate: Option<u8>,
    reviews_last_30_days: usize,
    true_retention: TrueRetention,
    period: Period,
}

#[derive(Serialize)]
struct TrueRetention {
    all: Recall,
    young: Recall,
    mature: Recall,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Period {
    days: usize,
    minutes: f64,
    minutes_today: f64,
    /// The last is today.
    reviews_by_day: Vec<usize>,
}

fn get_insights(session: &Session, Subject { deck, days }: Subject) -> Result<Reply> {
    let today = session.today()?;
    let decks = session.decks()?;
    let deck = decks.find_if_given(deck.as_deref())?;
    let table = session.cards_under(deck)?;
    let scope = Scope::of(session, &table, deck)?;
    Reply::json(&Insights {
        today: present_date(session)?.to_string(),
        cards: card_figures(&scope.cards, today),
        reviews: Log::with(session, 2 * days, |log| review_figures(log, &scope, days))?,
        streak_days: streak(session, &scope)?,
    })
}

fn card_figures(cards: &[&BriefCard], today: Today) -> CardFigures {
    let mut figures = CardFigures::default();
    let mut interval_sum = 0;
    for card in cards {
        figures.new_count += usize::from(card.queue == queue::NEW);
        if card.kind == card_type::NEW || card.queue == queue::SUSPENDED {
            continue;
        }
        let days = days_until_due(card.due.into(), today);
        let is_buried_today = card.queue < 0 && days == 0;
        if let (Ok(day @ ..MONTH), false) = (usize::try_from(days), is_buried_today) {
            figures.forecast[day] += 1;
        }
        if card.queue == queue::REVIEW {
            figures.due_count += usize::from(days <= 0);
            figures.overdue_count += usize::from(days < 0);
            figures.mature_cards += usize::from(card.interval >= MATURE_DAYS);
            figures.young_cards += usize::from(card.interval < MATURE_DAYS);
            interval_sum += i64::from(card.interval);
        }
    }
    let in_review = (figures.mature_cards + figures.young_cards).max(1);
    figures.average_interval = (interval_sum as f64 / in_review as f64).round() as i64;

    // Cards are in the order of their making, so this is nearly sorted already.
    let mut notes: Vec<_> = cards.iter().map(|card| card.note_id).collect();
    notes.sort();
    notes.dedup();
    CardFigures { total_notes: notes.len(), ..figures }
}

fn review_figures(log: &Log, scope: &Scope, days: usize) -> ReviewFigures {
    let (mut young, mut mature) = (Recall::default(), Recall::default());
    let (mut regular, mut reviews_last_30_days) = (Tally::default(), 0);
    let mut by_day = vec![(0, 0); days];
    for day in 0..MONTH.max(2 * days) {
        for review in scope.answers(log.on(day)) {
            if let Some((count, millis)) = by_day.get_mut(day) {
                *count += 1;
                *millis += u64::from(review.millis);
            }
            if review.tests_memory() && day < 2 * days {
                let recall = if review.is_mature() { &mut mature } else { &mut young };
                if day < days { &mut recall.now } else { &mut recall.previous }.count(review);
            }
            reviews_last_30_days += usize::from(day < MONTH);
            if day < MONTH && review.is_regular() {
                regular.count(review);
            }
        }
    }
    let minutes = |days: &[(usize, u64)]| {
        tenths(days.iter().map(|(_, millis)| millis).sum::<u64>() as f64 / 60_000.0)
    };
    ReviewFigures {
        retention_rate: regular.retention().map(|share| (share * 100.0).round() as u8),
        reviews_last_30_days,
        true_retention: TrueRetention { all: young + mature, young, mature },
        period: Period {
            days,
            minutes: minutes(&by_day),
            minutes_today: minutes(&by_day[..1]),
            reviews_by_day: by_day.iter().rev().map(|(count, _)| *count).collect(),
        },
    }
}
