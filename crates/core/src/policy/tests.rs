use std::sync::Arc;

use tempfile::TempDir;

use super::*;

fn read(folder: &TempDir, text: &str) -> Result<Arc<Policy>> {
    std::fs::write(folder.path().join(SETTINGS_FILE), text).unwrap();
    PolicyReader::new(false, "::").read(folder.path())
}

fn policy(text: &str) -> Arc<Policy> {
    read(&TempDir::new().unwrap(), text).unwrap()
}

fn judge(policy: &Policy, decks: &[(u8, &str)]) -> Verdicts {
    let decks: Vec<_> = decks.iter().map(|(id, path)| (id.to_string(), *path)).collect();
    policy.judge_decks(&decks).unwrap()
}

#[test]
fn a_rule_covers_children_in_any_spelling() {
    let policy = policy(r#"{"deck_denylist": ["Secrét ", "Vocab [v2]", "Med**", "Old :: *"]}"#);
    for path in ["secre\u{301}t", "SECRÉT::Kid", "Vocab [v2]::A", "Medicine::Heart", "Old::1"] {
        assert_eq!(policy.deck_access(path), Access::Hidden, "{path}");
    }
    for path in ["Secréts", "Open::Secrét", "Old"] {
        assert_eq!(policy.deck_access(path), Access::Editable, "{path}");
    }
}

#[test]
fn an_empty_allowlist_allows_nothing_and_one_without_a_mode_applies() {
    assert_eq!(policy(r#"{"mode": "allowlist"}"#).deck_access("A"), Access::Hidden);
    let policy = policy(r#"{"deck_allowlist": ["A"], "deck_denylist": ["A::Diary"]}"#);
    assert_eq!(policy.deck_access("A::B"), Access::Editable);
    assert_eq!(policy.deck_access("A::Diary"), Access::Hidden);
    assert_eq!(policy.deck_access("B"), Access::Hidden);
}

#[test]
fn a_file_that_is_not_understood_closes_access_and_names_the_line() {
    let folder = TempDir::new().unwrap();
    for (text, line) in [
        ("{\n\"deck_denylst\": []}", "line 2"),
        ("{\n\n\"deck_denylist\": \"Secret\"}", "line 3"),
        ("{\"global_permissions\": {\"write\": \"no\"}}", "line 1"),
        ("{\"deck_denylist\": [\"A\"],\n\"deck_denylist\": []}", "line 2"),
        ("[]", "line 1"),
        ("", "line 1"),
    ] {
        let message = read(&folder, text).unwrap_err().message;
        assert!(message.contains("closed") && message.contains(line), "{message}");
    }
}

#[test]
fn a_renamed_deck_and_its_new_children_keep_the_rule_until_it_is_removed() {
    let folder = TempDir::new().unwrap();
    let strict = read(&folder, r#"{"deck_denylist": ["Secret", "Typo"]}"#).unwrap();
    judge(&strict, &[(1, "Secret"), (2, "Open")]);

    let renamed = [(1, "Diary"), (2, "Open"), (3, "Diary::New")];
    let verdicts = judge(&strict, &renamed);
    assert_eq!(verdicts.access, [Access::Hidden, Access::Editable, Access::Hidden]);
    assert_eq!(verdicts.unmatched_rules, ["'Typo' in deck_denylist"]);
    assert_eq!(verdicts.kept_after_rename, 2);

    let open = read(&folder, "{}").unwrap();
    assert!(judge(&open, &renamed).access.iter().all(|access| *access == Access::Editable));
}
