//! `deck_options`

use cardwright_core::Result;
use cardwright_core::names::{counted, some_of};
use cardwright_core::policy::Policy;
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::optimize::better_parameters;
use super::pace::slower_sub_decks;
use super::{named, steps};
use crate::Anki;
use crate::changes::submit;
use crate::collection::mirror::CardTable;
use crate::collection::plan::{Plan, Step};
use crate::collection::presets::{Presets, Settings, require_normal};
use crate::collection::{Deck, Decks, Session, Today, queue};
use crate::declare::Declaration;

const MOST_LISTED_DECKS: usize = 3;

pub const DECK_OPTIONS: Declaration = Declaration::new(
    "deck_options",
    Effect::Change,
    "Read a deck's options, or change those given. Limits and retention change for this deck \
     alone unless whole_preset; steps and optimize (FSRS) always reach all decks sharing the preset.",
    |tool| tool.runs(deck_options).toolset(super::TOOLSET),
)
.permitted_by(Policy::check_read);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: String,
    #[schemars(range(max = 9999))]
    new_per_day: Option<u32>,
    #[schemars(range(max = 9999))]
    reviews_per_day: Option<u32>,
    #[schemars(range(min = 0.7, max = 0.99))]
    desired_retention: Option<f64>,
    /// Like "1m 10m", or "none"
    #[schemars(extend("x-aliases" = ["learn_steps"]))]
    learning_steps: Option<String>,
    #[schemars(extend("x-aliases" = ["relearn_steps"]))]
    relearning_steps: Option<String>,
    /// Only if the options show that FSRS is on
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["optimise", "optimize_fsrs"]))]
    optimize: bool,
    #[serde(default)]
    whole_preset: bool,
    preview: Option<bool>,
}

/// An option that a deck can set for itself: its name in the preset, which is ours too, its name
/// in the deck, and the value asked for.
type OwnOption = (&'static str, &'static str, Value);

impl Arguments {
    fn own_options(&self) -> Vec<OwnOption> {
        let all = [
            ("new_per_day", "new_limit", json!(self.new_per_day)),
            ("reviews_per_day", "review_limit", json!(self.reviews_per_day)),
            ("desired_retention", "desired_retention", json!(self.desired_retention)),
        ];
        all.into_iter().filter(|(.., value)| !value.is_null()).collect()
    }

    fn steps(&self) -> impl Iterator<Item = (&'static str, &'static str, &str)> {
        let all = [
            ("learning_steps", "learn_steps", &self.learning_steps),
            ("relearning_steps", "relearn_steps", &self.relearning_steps),
        ];
        all.into_iter().filter_map(|(ours, ankis, text)| Some((ours, ankis, named(text)?)))
    }
}

fn deck_options(anki: &Anki, call: &Call, arguments: Arguments) -> Result<Reply> {
    let session = &anki.collection.session()?;
    let (decks, presets) = (session.decks()?, Presets::load(session)?);
    let deck = decks.find(&arguments.deck_name)?;
    require_normal(deck)?;
    if arguments.own_options().is_empty() && arguments.steps().count() == 0 && !arguments.optimize {
        return Reply::json(&describe(&decks, &presets, deck, session.today()?));
    }
    session.policy.check_write()?;
    session.require_current_scheduler()?;
    decks.check_editable(&deck.name)?;
    let mut plan = plan_change(session, call, &presets, deck, &arguments)?;
    plan.waits |= arguments.preview == Some(true);
    Reply::json(&submit(session, call, DECK_OPTIONS.name, plan)?)
}

fn shown(settings: &Settings) -> Value {
    json!({
        "new_per_day": settings.new_per_day,
        "reviews_per_day": settings.reviews_per_day,
        "learning_steps": steps::show(&settings.learn_steps),
        "relearning_steps": steps::show(&settings.relearn_steps),
        "desired_retention": settings.desired_retention,
        "maximum_interval_days": settings.maximum_review_interval,
        "leech_threshold": settings.leech_threshold,
    })
}

fn describe(decks: &Decks, presets: &Presets, deck: &Deck, today: Today) -> Value {
    let (preset, own) = (presets.of(deck.id), presets.overrides(deck.id));
    let sharing = decks.visible().filter(|it| it.id != deck.id && presets.follows(it, preset));
    let sharing: Vec<&str> = sharing.map(|it| it.name.as_str()).collect();
    let set_for_deck = [
        own.new_limit.map(|_| "new_per_day"),
        own.review_limit.map(|_| "reviews_per_day"),
        own.desired_retention.map(|_| "desired_retention"),
    ];
    let mut options = shown(&presets.in_force(deck.id));
    options["deck_name"] = json!(deck.name);
    options["set_for_this_deck"] = json!(Vec::from_iter(set_for_deck.into_iter().flatten()));
    for (name, limit) in own.only_on(today) {
        options["today_only"][name] = json!(limit);
    }
    options["scheduler"] = json!(if presets.fsrs { "FSRS" } else { "SM-2" });
    if presets.fsrs {
        options["fsrs_parameters"] = match preset.settings.fsrs_parameters() {
            [] => json!("defaults, never optimised"),
            fitted => fitted.iter().map(|value| (value * 1e4).round() / 1e4).collect(),
        };
    }
    options["preset"] = json!(preset.name);
    options["shared_with_count"] = json!(sharing.len());
    options["shared_with"] = json!(sharing[..sharing.len().min(MOST_LISTED_DECKS)]);
    options
}

fn plan_change(
    session: &Session,
    call: &Call,
    presets: &Presets,
    deck: &Deck,
    arguments: &Arguments,
) -> Result<Plan> {
    let (decks, preset) = (session.decks()?, presets.of(deck.id));
    let mut plan = Plan::new("");
    let deck_before = plan.touch_deck(session, deck)?;
    let (mut deck_after, mut preset_after) = (deck_before.clone(), preset.message.clone());
    let (before, mut changes) = (shown(&presets.in_force(deck.id)), Vec::new());
    let mut answer = json!({"deck_name": deck.name});
    let mut note = |name: &str, value: Value| {
        changes.push(format!("{name} {} → {value}", before[name]));
        answer[name] = value;
    };

    let has_own_retention = session.lease.has_field("Normal", "desired_retention");
    for (name, in_deck, value) in arguments.own_options() {
        if arguments.whole_preset || (name == "desired_retention" && !has_own_retention) {
            preset_after["config"][name] = value.clone();
            // The deck's own value would otherwise hide the change.
            deck_after["normal"].as_object_mut().and_then(|own| own.shift_remove(in_deck));
        } else if before[name] != value {
            deck_after["normal"][in_deck] = value.clone();
        }
        note(name, value);
    }
    for (name, in_preset, text) in arguments.steps() {
        let minutes = steps::parse(text).map_err(|error| error.about(name))?;
        let text = json!(steps::show(&minutes));
        if shown(&preset.settings)[name] != text {
            preset_after["config"][in_preset] = json!(minutes);
        }
        note(name, text);
    }
    if arguments.optimize {
        // Before the long work rather than after it.
        presets.check_editable(&decks, preset.id)?;
        if let Some(parameters) = better_parameters(session, call, presets, preset, &mut plan)? {
            let newest = session.lease.has_field("Config", "fsrs_params_6");
            preset_after["config"][if newest { "fsrs_params_6" } else { "fsrs_params_5" }] =
                json!(parameters);
            changes.push("optimised FSRS parameters".to_owned());
        }
    }

    if preset_after != preset.message {
        let outside =
            decks.visible().filter(|it| presets.follows(it, preset) && !deck.contains(it));
        let outside: Vec<&str> = outside.map(|it| it.name.as_str()).collect();
        if !outside.is_empty() {
            plan.waits = true;
            let (count, names) = (counted(outside.len(), "other deck"), some_of(&outside));
            plan.notice(format!("The preset '{}' changes for {count} too: {names}.", preset.name));
        }
        plan.put_preset(&preset.message, preset_after);
    }
    if deck_after != deck_before {
        plan.step(Step::PutDeck(deck_after));
    }
    for (name, limit) in presets.overrides(deck.id).only_on(session.today()?) {
        if !answer[name].is_null() {
            plan.notice(format!(
                "The person set {name} to {limit} for today only, so this holds from tomorrow."
            ));
        }
    }
    advise(session, &mut plan, presets, deck, arguments)?;
    plan.summary = format!("Options of '{}': {}", deck.name, changes.join(", "));
    plan.answer(answer);
    plan.answer(json!({"changed": !plan.changes_nothing()}));
    Ok(plan)
}

/// Says where a change will not do what it seems to.
fn advise(
    session: &Session,
    plan: &mut Plan,
    presets: &Presets,
    deck: &Deck,
    arguments: &Arguments,
) -> Result<()> {
    if arguments.desired_retention.is_some() && !presets.fsrs {
        plan.notice("Desired retention has no effect until the person turns FSRS on in Anki.");
    }
    let decks = session.decks()?;
    if !decks.subtree(deck).any(|it| it.id != deck.id && it.is_visible()) {
        return Ok(());
    }
    let mut slower = None;
    if let Some(per_day) = arguments.new_per_day {
        let (cards, visibility) = (session.mirrored::<CardTable>()?, session.visibility()?);
        let is_within = |home| decks.get(home).is_some_and(|home| deck.contains(home));
        let unseen =
            visibility.among(&cards).filter(|it| it.queue == queue::NEW && is_within(it.home));
        let limit_of = |sub: &Deck| {
            let is_changed = arguments.whole_preset && presets.follows(sub, presets.of(deck.id));
            let usual = if is_changed { per_day } else { presets.of(sub.id).settings.new_per_day };
            presets.overrides(sub.id).new_limit.unwrap_or(usual)
        };
        slower = slower_sub_decks(&decks, deck, unseen, per_day as usize, limit_of);
    }
    if let Some(notice) = slower {
        plan.notice(notice);
    } else if !arguments.whole_preset && !arguments.own_options().is_empty() {
        plan.notice("Sub-decks keep their own limits and desired retention, which also apply.");
    }
    Ok(())
}
