//! Between the dialog's deck tree and the lists in the settings.

use std::path::Path;

use cardwright_core::Result;
use cardwright_core::names::{self, fold};
use cardwright_core::policy::{Access, Mode, Policy, Settings, escape};
use serde::{Deserialize, Serialize};

/// Ids and full names, parents first.
pub type DeckList = Vec<(String, String)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Editable,
    ReadOnly,
    Hidden,
}

impl From<&Access> for Level {
    fn from(access: &Access) -> Self {
        match access {
            Access::Editable => Self::Editable,
            Access::Protected(_) => Self::ReadOnly,
            Access::Hidden => Self::Hidden,
        }
    }
}

#[derive(Serialize)]
pub struct DeckView {
    settings: Settings,
    /// One for each deck, in order.
    access: Vec<Level>,
    only_chosen: bool,
    remark: String,
}

#[derive(Deserialize)]
pub struct EditRequest {
    settings: Settings,
    decks: DeckList,
    change: Change,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Access { decks: Vec<String>, to: Level },
    OnlyChosen(bool),
}

/// What settings that are not saved yet would say of a deck's name.
pub fn judge(settings: &Settings) -> impl Fn(&str) -> Level + use<> {
    let policy = Policy::new(settings.clone(), Path::new(""), false, "::");
    move |deck| Level::from(&policy.deck_access(deck))
}

/// A renamed deck keeps the rule of its old name. Here it gets one under its present name.
pub fn as_in_force(policy: &Policy, decks: &DeckList) -> Result<DeckView> {
    let listed: Vec<_> = decks.iter().map(|(id, name)| (id.clone(), name.as_str())).collect();
    let verdicts = policy.judge_decks(&listed)?;
    let mut settings = policy.settings.clone();
    let mut level_of = judge(&settings);
    for ((_, deck), access) in decks.iter().zip(&verdicts.access) {
        if level_of(deck) != access.into() {
            set_level(&mut settings, deck, access.into());
            level_of = judge(&settings);
        }
    }
    Ok(view(settings, decks, String::new()))
}

pub fn edit(EditRequest { mut settings, decks, change }: EditRequest) -> Result<DeckView> {
    let mut remark = String::new();
    match change {
        Change::OnlyChosen(on) => {
            let level_of = judge(&settings);
            let tops = decks.iter().map(|(_, name)| name).filter(|name| !name.contains("::"));
            let visible = tops.filter(|name| on && level_of(name) != Level::Hidden);
            settings.deck_allowlist = visible.map(|name| escape(name)).collect();
            settings.mode = Some(if on { Mode::Allowlist } else { Mode::Denylist });
        }
        Change::Access { decks: chosen, to } => {
            chosen.iter().for_each(|deck| set_level(&mut settings, deck, to));
            let level_of = judge(&settings);
            let stuck: Vec<_> = chosen.iter().filter(|deck| level_of(deck) != to).collect();
            if !stuck.is_empty() {
                remark = format!(
                    "A stricter rule, on a parent deck or with a wildcard in config.json, still \
                     covers {}. Change that one first.",
                    names::some_of(&stuck)
                );
            }
        }
    }
    Ok(view(settings, &decks, remark))
}

fn set_level(settings: &mut Settings, deck: &str, to: Level) {
    // Emptying an allowlist must not turn it off.
    settings.mode = Some(settings.mode());
    let entry = escape(deck);
    let is_another = |listed: &String| ![fold(deck), fold(&entry)].contains(&fold(listed));
    settings.deck_denylist.retain(is_another);
    settings.protected_decks.retain(is_another);
    if to == Level::Hidden {
        settings.deck_allowlist.retain(is_another);
    } else if settings.mode() == Mode::Allowlist && judge(settings)(deck) == Level::Hidden {
        settings.deck_allowlist.retain(is_another);
        settings.deck_allowlist.push(entry.clone());
    }
    match (judge(settings)(deck), to) {
        (Level::Editable | Level::ReadOnly, Level::Hidden) => settings.deck_denylist.push(entry),
        (Level::Editable, Level::ReadOnly) => settings.protected_decks.push(entry),
        _ => {}
    }
}

fn view(settings: Settings, decks: &DeckList, remark: String) -> DeckView {
    let level_of = judge(&settings);
    let access = decks.iter().map(|(_, name)| level_of(name)).collect();
    DeckView { only_chosen: settings.mode() == Mode::Allowlist, settings, access, remark }
}

#[cfg(test)]
mod tests {
    use super::Level::*;
    use super::*;

    fn decks() -> DeckList {
        let names = ["C*", "Chemistry", "Diary", "Diary::2026"];
        names.iter().zip(1..).map(|(name, id)| (id.to_string(), name.to_string())).collect()
    }

    fn changed(settings: Settings, change: Change) -> DeckView {
        edit(EditRequest { settings, decks: decks(), change }).unwrap()
    }

    fn set(settings: Settings, deck: &str, to: Level) -> DeckView {
        changed(settings, Change::Access { decks: vec![deck.to_owned()], to })
    }

    #[test]
    fn a_deck_reaches_every_level_from_every_other_in_both_modes() {
        let levels = [Editable, ReadOnly, Hidden];
        for on in [false, true] {
            for (from, to) in levels.iter().flat_map(|from| levels.map(|to| (*from, to))) {
                let start = changed(Settings::default(), Change::OnlyChosen(on)).settings;
                let view = set(set(start, "C*", from).settings, "C*", to);
                assert_eq!(view.access, [to, Editable, Editable, Editable]);
                assert_eq!((view.only_chosen, view.remark.as_str()), (on, ""));
            }
        }
    }

    #[test]
    fn a_child_of_a_hidden_deck_stays_hidden_and_says_why() {
        let view = set(set(Settings::default(), "Diary", Hidden).settings, "Diary::2026", Editable);
        assert_eq!(view.access, [Editable, Editable, Hidden, Hidden]);
        assert!(view.remark.contains("Diary::2026"));
    }

    #[test]
    fn hiding_the_last_allowed_deck_shows_no_other() {
        let settings = Settings { deck_allowlist: vec!["diary".into()], ..Settings::default() };
        assert_eq!(set(settings, "Diary", Hidden).access, [Hidden; 4]);
    }

    #[test]
    fn a_renamed_deck_shows_the_rule_that_it_kept() {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { deck_denylist: vec!["Secret".into()], ..Settings::default() };
        let policy = Policy::new(settings, folder.path(), false, "::");
        policy.judge_decks(&[("3".to_owned(), "Secret")]).unwrap();
        let view = as_in_force(&policy, &decks()).unwrap();
        assert_eq!(view.access, [Editable, Editable, Hidden, Hidden]);
        assert_eq!(view.settings.deck_denylist, ["Secret", "Diary"]);
    }
}
