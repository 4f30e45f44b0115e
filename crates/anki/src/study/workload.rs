//! `plan_workload`

use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply};
use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calendar::{date_after, present_date};
use super::long_work::{card_search, check_not_cancelled};
use super::pace::{Pace, slower_sub_decks};
use crate::Anki;
use crate::collection::mirror::CardTable;
use crate::collection::presets::{Presets, Settings, require_normal};
use crate::collection::search::{both, exact_term};
use crate::collection::{Deck, Session, card_type};
use crate::declare::Declaration;
use crate::statistics::tenths;

const MOST_DAYS: usize = 3_650;
/// The highest daily limit that Anki accepts.
const MOST_PER_DAY: usize = 9_999;
const SUSPEND_LEECHES: u8 = 0;
const STAGES: usize = 8;
const DAYS_WITHOUT_NEW_CARDS: usize = 30;

pub const PLAN_WORKLOAD: Declaration = Declaration::new(
    "plan_workload",
    Effect::Read,
    "Simulate studying a deck: how many new cards a day finish it by a date, or \
     when a given pace finishes it, and the daily reviews and minutes. Changes nothing.",
    |tool| tool.runs(plan_workload).toolset(super::TOOLSET),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: String,
    /// Anki search to narrow it
    query: Option<String>,
    /// Last day for new cards, YYYY-MM-DD
    #[schemars(extend("x-aliases" = ["date", "target_date", "deadline"]))]
    finish_by: Option<String>,
    #[schemars(range(min = 1, max = 9999))]
    new_per_day: Option<usize>,
    #[schemars(range(min = 0.7, max = 0.99))]
    desired_retention: Option<f64>,
}

#[derive(Deserialize)]
struct Simulation {
    accumulated_knowledge_acquisition: Vec<f64>,
    daily_review_count: Vec<f64>,
    daily_time_cost: Vec<f64>,
}

#[derive(Serialize)]
struct Cost {
    from: String,
    reviews_per_day: u64,
    minutes_per_day: f64,
}

fn plan_workload(anki: &Anki, call: &Call, arguments: Arguments) -> Result<Reply> {
    let session = &anki.collection.session()?;
    session.require_current_scheduler()?;
    let today = present_date(session)?;
    let deadline =
        super::named(&arguments.finish_by).map(|date| days_until(date, today)).transpose()?;
    let (decks, presets) = (session.decks()?, Presets::load(session)?);
    let deck = decks.find(&arguments.deck_name)?;
    require_normal(deck)?;
    let mut settings = presets.in_force(deck.id);
    settings.desired_retention = arguments.desired_retention.unwrap_or(settings.desired_retention);

    let in_deck = format!("{} -is:suspended", exact_term("deck", &deck.name));
    let search = both(&in_deck, arguments.query.as_deref().unwrap_or_default())?;
    let cards = session.search_cards(&search)?;
    if cards.is_empty() {
        let fault = format!("'{}' has no such cards that are not suspended.", deck.name);
        return Err(Error::invalid(fault));
    }
    let table = session.mirrored::<CardTable>()?;
    let unseen =
        cards.iter().filter_map(|id| table.by_id(id.0)).filter(|it| it.kind == card_type::NEW);
    let pace = Pace {
        unseen: unseen.clone().count(),
        started_today: session.search_cards(&both("introduced:1", &search)?)?.len(),
        per_day: arguments.new_per_day.unwrap_or(settings.new_per_day as usize),
    };
    let pace = match (deadline, arguments.new_per_day) {
        (Some(days), None) => pace.within(days),
        _ => pace,
    };
    if pace.per_day > MOST_PER_DAY {
        return Err(Error::invalid(format!(
            "That needs {} new cards a day, and Anki allows {MOST_PER_DAY}. Choose a later date.",
            pace.per_day
        )));
    }

    let days = deadline.or(pace.days_needed()).unwrap_or(DAYS_WITHOUT_NEW_CARDS).min(MOST_DAYS);
    call.progress(0.0, Some(1.0), &format!("Simulating {days} days of {} cards", cards.len()));
    check_not_cancelled(call)?;
    let suspends_leeches = presets.of(deck.id).message["config"]["leech_action"] == SUSPEND_LEECHES;
    let simulation =
        simulate(session, &card_search(&cards), &settings, suspends_leeches, &pace, days)?;
    check_not_cancelled(call)?;
    call.progress(1.0, Some(1.0), "Simulated");

    let cost = |from: usize, days: usize| {
        let mean = |daily: &[f64]| {
            let stage: Vec<_> = daily.iter().skip(from).take(days).collect();
            stage.iter().copied().sum::<f64>() / stage.len().max(1) as f64
        };
        Cost {
            from: date_after(today, from as i64).to_string(),
            reviews_per_day: mean(&simulation.daily_review_count).round() as u64,
            minutes_per_day: tenths(mean(&simulation.daily_time_cost) / 60.0),
        }
    };
    let (whole, stage_days) = (cost(0, days), days.div_ceil(STAGES));
    let peak = |daily: &[f64]| daily.iter().copied().fold(0.0, f64::max);
    let peak_reviews = peak(&simulation.daily_review_count) as usize;
    let mut plan = json!({
        "deck_name": deck.name,
        "new_cards": pace.unseen,
        "new_per_day": pace.per_day,
        "days": days,
        "reviews_per_day": whole.reviews_per_day,
        "minutes_per_day": whole.minutes_per_day,
        "peak_reviews": peak_reviews,
        "peak_minutes": tenths(peak(&simulation.daily_time_cost) / 60.0),
        "desired_retention": settings.desired_retention,
        "remembered_at_end": simulation.accumulated_knowledge_acquisition.last().map(|it| it.round() as u64),
        "stages": Vec::from_iter((0..days).step_by(stage_days).map(|from| cost(from, stage_days))),
    });
    if let Some(needed) = pace.days_needed() {
        plan["last_new_card_on"] = json!(date_after(today, needed as i64 - 1).to_string());
    }
    let mut notices = notices(&presets, &settings, &pace, deadline, peak_reviews);
    let limit_of = |deck: &Deck| presets.in_force(deck.id).new_per_day;
    notices.extend(slower_sub_decks(&decks, deck, unseen, pace.per_day, limit_of));
    if !notices.is_empty() {
        plan["notices"] = json!(notices);
    }
    Reply::json(&plan)
}

/// Counting both today and that day.
fn days_until(date: &str, today: NaiveDate) -> Result<usize> {
    let days = date.trim().parse::<NaiveDate>().ok().map(|date| (date - today).num_days() + 1);
    let days = days.and_then(|days| usize::try_from(days).ok());
    days.filter(|days| (1..=MOST_DAYS).contains(days)).ok_or_else(|| {
        Error::invalid(format!(
            "finish_by must be a date within ten years from today, {today}, written in that form."
        ))
    })
}

/// With no limit on reviews, since a backlog would hide the true cost.
fn simulate(
    session: &Session,
    search: &str,
    settings: &Settings,
    suspends_leeches: bool,
    pace: &Pace,
    days: usize,
) -> Result<Simulation> {
    let lease = &session.lease;
    let mut request = json!({
        "search": search,
        "params": settings.fsrs_parameters(),
        "desired_retention": settings.desired_retention,
        "days_to_simulate": days,
        "new_limit": pace.per_day,
        "review_limit": i32::MAX,
        "max_interval": settings.maximum_review_interval,
        "new_cards_ignore_review_limit": true,
    });
    let newer_inputs: [(&str, Value); 6] = [
        ("suspend_after_lapse_count", json!(suspends_leeches.then_some(settings.leech_threshold))),
        ("easy_days_percentages", json!(settings.easy_days_percentages)),
        ("review_order", json!(settings.review_order)),
        ("historical_retention", json!(settings.historical_retention)),
        ("learning_step_count", json!(settings.learn_steps.len())),
        ("relearning_step_count", json!(settings.relearn_steps.len())),
    ];
    for (field, value) in newer_inputs {
        if lease.has_field("SimulateFsrsReviewRequest", field) {
            request[field] = value;
        }
    }
    // The simulator stores a memory state in each card that lacks one.
    lease.rehearse(|| lease.call("SimulateFsrsReview", request))
}

fn notices(
    presets: &Presets,
    settings: &Settings,
    pace: &Pace,
    deadline: Option<usize>,
    peak_reviews: usize,
) -> Vec<String> {
    let mut notices = Vec::new();
    if pace.days_needed().zip(deadline).is_some_and(|(needed, days)| needed > days) {
        notices.push("This pace does not finish by that date.".to_owned());
    }
    let Settings { new_per_day, reviews_per_day, .. } = *settings;
    if pace.per_day > new_per_day as usize {
        notices.push(format!("The deck allows {new_per_day} new cards a day: see deck_options."));
    }
    let counted_new = if presets.new_cards_ignore_review_limit { 0 } else { pace.per_day };
    if peak_reviews + counted_new > reviews_per_day as usize {
        notices
            .push(format!("Its limit of {reviews_per_day} reviews a day would hold cards back."));
    }
    if !presets.fsrs {
        notices.push(
            "The simulator models FSRS; this collection uses SM-2, so costs are rough.".into(),
        );
    }
    notices
}
