//! Deck options: the presets, and which deck follows which.

use cardwright_core::policy::Access;
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Deck, DeckId, Decks, Session, Today};

/// The deck and the preset that every collection has.
const DEFAULT: i64 = 1;
/// SM-2 has no desired retention; this is about what its default settings give.
const USUAL_RETENTION: f64 = 0.9;

/// What we read of Anki's `DeckConfig.Config`.
#[derive(Debug, Clone, Deserialize)]
pub struct Settings {
    pub new_per_day: u32,
    pub reviews_per_day: u32,
    pub learn_steps: Vec<f64>,
    pub relearn_steps: Vec<f64>,
    pub maximum_review_interval: u32,
    pub leech_threshold: u32,
    pub desired_retention: f64,
    pub historical_retention: f64,
    pub easy_days_percentages: Vec<f64>,
    pub review_order: i32,
    pub param_search: String,
    pub ignore_revlogs_before_date: String,
    fsrs_params_4: Vec<f64>,
    fsrs_params_5: Vec<f64>,
    #[serde(default)]
    fsrs_params_6: Vec<f64>,
}

impl Settings {
    /// Empty while the preset has FSRS's defaults.
    pub fn fsrs_parameters(&self) -> &[f64] {
        let newest_first = [&self.fsrs_params_6, &self.fsrs_params_5, &self.fsrs_params_4];
        newest_first.into_iter().find(|set| !set.is_empty()).map_or(&[], |set| set)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Preset {
    pub id: i64,
    pub name: String,
    #[serde(rename = "config")]
    pub settings: Settings,
    /// Anki's `DeckConfig`, less what changes without the options changing.
    #[serde(skip)]
    pub message: Value,
}

impl Preset {
    fn of(listed: &Value) -> Result<Self> {
        let message =
            json!({"id": listed["id"], "name": listed["name"], "config": listed["config"]});
        let preset = Self::deserialize(&message)?;
        Ok(Self { message, ..preset })
    }
}

/// A deck's own values, which take the place of its preset's.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Overrides {
    pub new_limit: Option<u32>,
    pub review_limit: Option<u32>,
    pub desired_retention: Option<f64>,
    new_limit_today: Option<DayLimit>,
    review_limit_today: Option<DayLimit>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
struct DayLimit {
    limit: u32,
    today: i64,
}

impl DayLimit {
    fn on(self, today: Today) -> Option<u32> {
        (self.today == i64::from(today.days_elapsed)).then_some(self.limit)
    }
}

impl Overrides {
    /// The limits that the person set for this day only, by their names in a preset.
    pub fn only_on(&self, today: Today) -> impl Iterator<Item = (&'static str, u32)> + use<> {
        let all =
            [("new_per_day", self.new_limit_today), ("reviews_per_day", self.review_limit_today)];
        all.into_iter().filter_map(move |(name, set)| Some((name, set?.on(today)?)))
    }
}

#[derive(Clone, Deserialize)]
struct Following {
    config_id: i64,
    #[serde(flatten)]
    overrides: Overrides,
}

pub struct Presets {
    pub fsrs: bool,
    pub new_cards_ignore_review_limit: bool,
    pub applies_all_parent_limits: bool,
    default: Preset,
    presets: FxHashMap<i64, Preset>,
    /// Filtered decks follow no preset.
    decks: FxHashMap<DeckId, Following>,
}

impl Presets {
    pub fn load(session: &Session) -> Result<Self> {
        #[derive(Clone, Deserialize)]
        struct Kind {
            normal: Option<Following>,
        }
        let all = options_screen(&session.lease)?;
        let listed = all["all_config"].as_array().into_iter().flatten();
        let listed = listed.map(|it| Preset::of(&it["config"]).map(|preset| (preset.id, preset)));
        let presets: FxHashMap<_, _> = listed.collect::<Result<_>>()?;

        let kinds = session.stored_per_deck::<Kind>("kind", "anki.decks.Deck.KindContainer")?;
        let decks = kinds.into_iter().filter_map(|(id, kind)| Some((id, kind.normal?))).collect();
        Ok(Self {
            fsrs: all["fsrs"] == true,
            new_cards_ignore_review_limit: all["new_cards_ignore_review_limit"] == true,
            applies_all_parent_limits: all["apply_all_parent_limits"] == true,
            default: presets
                .get(&DEFAULT)
                .cloned()
                .map_or_else(|| Preset::of(&all["defaults"]), Ok)?,
            presets,
            decks,
        })
    }

    /// The present form of one of Anki's `DeckConfig` messages.
    pub(super) fn now(&self, message: &Value) -> Option<&Value> {
        Some(&self.presets.get(&message["id"].as_i64()?)?.message)
    }

    /// A change to a preset reaches the cards of every deck that follows it.
    pub fn check_editable(&self, decks: &Decks, preset: i64) -> Result<()> {
        let is_held = |deck: &&Deck| !deck.in_trash && deck.access != Access::Editable;
        let mut held = decks.all().iter().filter(is_held).filter(|deck| !deck.is_filtered);
        if !held.any(|deck| self.of(deck.id).id == preset) {
            return Ok(());
        }
        Err(Error::denied(
            "This preset also governs decks that you may not change (see get_permissions), so \
             nothing was changed. Limits and desired retention can be set for one deck alone; for \
             the rest, the person can give the deck a preset of its own in Anki.",
        ))
    }

    pub fn uses_fsrs(session: &Session) -> Result<bool> {
        let sql = "select 1 from config where key = 'fsrs' and cast(val as text) = 'true'";
        Ok(!session.lease.query::<(u8,)>(sql, &[])?.is_empty())
    }

    pub fn of(&self, deck: DeckId) -> &Preset {
        let chosen = self.decks.get(&deck).and_then(|deck| self.presets.get(&deck.config_id));
        chosen.unwrap_or(&self.default)
    }

    pub fn overrides(&self, deck: DeckId) -> Overrides {
        self.decks.get(&deck).map(|deck| deck.overrides.clone()).unwrap_or_default()
    }

    /// The settings in force for a deck.
    pub fn in_force(&self, deck: DeckId) -> Settings {
        let (settings, own) = (self.of(deck).settings.clone(), self.overrides(deck));
        Settings {
            new_per_day: own.new_limit.unwrap_or(settings.new_per_day),
            reviews_per_day: own.review_limit.unwrap_or(settings.reviews_per_day),
            desired_retention: own.desired_retention.unwrap_or(settings.desired_retention),
            ..settings
        }
    }

    /// The new cards and the reviews that a deck may give on this day. One without a preset has no limits.
    pub fn limits_on(&self, deck: DeckId, today: Today) -> Option<(u32, u32)> {
        let Following { config_id, overrides: own } = self.decks.get(&deck)?;
        let settings = &self.presets.get(config_id)?.settings;
        let limit = |for_a_day: Option<DayLimit>, usual: Option<u32>| {
            for_a_day.and_then(|set| set.on(today)).or(usual)
        };
        Some((
            limit(own.new_limit_today, own.new_limit).unwrap_or(settings.new_per_day),
            limit(own.review_limit_today, own.review_limit).unwrap_or(settings.reviews_per_day),
        ))
    }

    pub fn follows(&self, deck: &Deck, preset: &Preset) -> bool {
        !deck.is_filtered && self.of(deck.id).id == preset.id
    }

    /// The retention that the scheduler aims at.
    pub fn aim(&self, deck: DeckId) -> f64 {
        if !self.fsrs {
            return USUAL_RETENTION;
        }
        self.overrides(deck).desired_retention.unwrap_or(self.of(deck).settings.desired_retention)
    }

    pub fn makes_leech(&self, deck: DeckId, lapses: u16) -> bool {
        (1..=u32::from(lapses)).contains(&self.of(deck).settings.leech_threshold)
    }
}

pub fn require_normal(deck: &Deck) -> Result<()> {
    if !deck.is_filtered {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "'{}' is a filtered deck, whose cards follow their home decks. Name one of those.",
        deck.name
    )))
}

/// All that Anki's deck options screen shows.
fn options_screen(lease: &Lease) -> Result<Value> {
    lease.call("GetDeckConfigsForUpdate", json!({"did": DEFAULT}))
}

/// The `UpdateDeckConfigs` request that saves one preset. It names no deck, since Anki would
/// rewrite that deck's limits, and repeats the collection's switches, which Anki would reset.
pub(super) fn saving(lease: &Lease, preset: &Value) -> Result<Value> {
    const SWITCHES: [&str; 5] = [
        "card_state_customizer",
        "new_cards_ignore_review_limit",
        "apply_all_parent_limits",
        "fsrs",
        "fsrs_health_check",
    ];
    let (all, mut request) = (options_screen(lease)?, json!({"configs": [preset]}));
    for (switch, value) in SWITCHES.iter().filter_map(|switch| Some((switch, all.get(switch)?))) {
        request[switch] = value.clone();
    }
    Ok(request)
}

impl Session<'_> {
    /// Each deck's `message`, which Anki keeps in this column.
    pub fn stored_per_deck<T: Clone + DeserializeOwned>(
        &self,
        column: &'static str,
        message: &str,
    ) -> Result<FxHashMap<DeckId, T>> {
        // Most decks are alike in it, so each sort is read once.
        let sql = format!("select {column}, json_group_array(id) from decks group by {column}");
        let mut all = FxHashMap::default();
        for (stored, alike) in self.lease.query::<(Vec<u8>, String)>(&sql, &[])? {
            let value: T = self.lease.decode(message, &stored)?;
            let alike: Vec<DeckId> = serde_json::from_str(&alike)?;
            all.extend(alike.into_iter().map(|id| (id, value.clone())));
        }
        Ok(all)
    }

    /// Differs whenever something that the next intervals depend on, beside the card, has changed.
    pub fn options_fingerprint(&self) -> Result<i64> {
        let sql = "select (select group_concat(hex(config)) from deck_config),
                 (select group_concat(id || hex(kind)) from decks),
                 (select group_concat(key || hex(val)) from config where key like 'fsrs%')";
        let row: Vec<Value> = self.lease.query(sql, &[])?;
        let hasher = rustc_hash::FxBuildHasher;
        Ok(std::hash::BuildHasher::hash_one(&hasher, (row, self.today()?.days_elapsed)) as i64)
    }
}
