use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::Error;

/// The smallest store there is: one number, which plans change from one value to another.
#[derive(Default)]
struct Counter {
    value: i32,
    failure: Option<Failure>,
}

#[derive(PartialEq)]
enum Failure {
    BeforeEffect,
    AfterEffect,
}

impl Store for Counter {
    type Plan = (i32, i32);
    type Record = (i32, i32);

    fn verify(&mut self, plan: &(i32, i32)) -> Result<()> {
        if self.value == plan.0 { Ok(()) } else { Err(Error::conflict("changed")) }
    }

    fn apply(&mut self, plan: &(i32, i32), log: &mut Log<'_, (i32, i32)>) -> Result<()> {
        log.save(*plan)?;
        if self.failure != Some(Failure::BeforeEffect) {
            self.value = plan.1;
        }
        self.failure.take().map_or(Ok(()), |_| Err(Error::unavailable("stopped")))
    }

    fn settle(&mut self, record: (i32, i32)) -> Result<Option<(i32, i32)>> {
        Ok((self.value == record.1).then_some(record))
    }

    fn reverse(&mut self, record: &(i32, i32)) -> Result<(i32, i32)> {
        Ok((record.1, record.0))
    }

    fn hides_anything(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn hides(&mut self, record: &(i32, i32)) -> Result<bool> {
        Ok(record.1 < 0)
    }
}

fn setup() -> (TempDir, Journal, Counter) {
    let folder = TempDir::new().unwrap();
    let journal = Journal::new(folder.path());
    (folder, journal, Counter::default())
}

fn apply(
    journal: &Journal,
    counter: &mut Counter,
    proposal: &Proposal<(i32, i32)>,
) -> Result<ChangeId> {
    let applied = journal.apply(counter, "test", proposal)?.unwrap();
    journal.finish(&applied);
    Ok(applied.change_id)
}

fn set(journal: &Journal, counter: &mut Counter, value: i32) -> Result<ChangeId> {
    let proposal = Proposal::new("set", format!("Set {value}"), (counter.value, value));
    apply(journal, counter, &proposal)
}

fn undo(journal: &Journal, counter: &mut Counter, id: ChangeId) -> Result<ChangeId> {
    let proposal = journal.reversal(counter, id)?;
    apply(journal, counter, &proposal)
}

fn summaries(journal: &Journal, counter: &mut Counter) -> Vec<String> {
    journal.list(counter, 50, None).unwrap().changes.into_iter().map(|e| e.summary).collect()
}

#[test]
fn an_interrupted_change_is_in_the_journal_exactly_when_it_took_effect() {
    let (folder, journal, mut counter) = setup();
    counter.failure = Some(Failure::BeforeEffect);
    set(&journal, &mut counter, 1).unwrap_err();
    counter.failure = Some(Failure::AfterEffect);
    set(&journal, &mut counter, 2).unwrap_err();
    assert_eq!(summaries(&Journal::new(folder.path()), &mut counter), ["Set 2"]);
}

#[test]
fn an_undo_is_an_entry_that_can_be_undone() {
    let (_folder, journal, mut counter) = setup();
    let first = set(&journal, &mut counter, 1).unwrap();
    let second = undo(&journal, &mut counter, first).unwrap();
    assert!(undo(&journal, &mut counter, first).unwrap_err().message.contains("already undone"));
    undo(&journal, &mut counter, second).unwrap();
    assert_eq!(counter.value, 1);
    assert_eq!(summaries(&journal, &mut counter), ["Redo: Set 1", "Undo: Set 1", "Set 1"]);
    undo(&journal, &mut counter, first).unwrap();
    assert_eq!(counter.value, 0);
}

#[test]
fn a_hidden_entry_reads_as_a_missing_one() {
    let (_folder, journal, mut counter) = setup();
    let missing = undo(&journal, &mut counter, 1).unwrap_err();
    let id = set(&journal, &mut counter, -1).unwrap();
    assert_eq!(undo(&journal, &mut counter, id).unwrap_err(), missing);
    assert!(summaries(&journal, &mut counter).is_empty());
}

#[test]
fn a_token_works_once_from_any_process_until_it_expires() {
    let (folder, journal, mut counter) = setup();
    let proposal = Proposal::new("set", "Set 1", (0, 1)).confirmed_by("set it");
    let expired = journal.hold(proposal.clone(), Duration::ZERO).unwrap();
    assert!(journal.held::<(i32, i32)>(&expired.token).is_err());

    let ticket = journal.hold(proposal, TOKEN_LIFETIME).unwrap();
    let other = Journal::new(folder.path());
    let held = other.held(&ticket.token).unwrap();
    held.check_confirmation(Some("yes")).unwrap_err();
    held.check_confirmation(Some(" Set it ")).unwrap();
    other.redeem(&mut counter, "test", &held).unwrap();
    let again = journal.redeem(&mut counter, "test", &held).err().unwrap();
    assert!(again.message.contains("applied as change 1"), "{again}");
}

#[test]
fn pruning_drops_the_oldest_entries_and_keeps_the_newest() {
    let (_folder, journal, mut counter) = setup();
    for value in 1..=4 {
        set(&journal, &mut counter, value).unwrap();
    }
    journal.with(|db| database::prune_to(db, 0, 3 * "[0,1]".len() as i64)).unwrap();
    assert_eq!(summaries(&journal, &mut counter), ["Set 4", "Set 3", "Set 2"]);
    journal.with(|db| db.execute("update sqlite_sequence set seq = 1002", ())).unwrap();
    set(&journal, &mut counter, 5).unwrap();
    journal.with(|db| database::prune_to(db, i64::MAX, i64::MAX)).unwrap();
    assert_eq!(summaries(&journal, &mut counter), ["Set 5", "Set 4"]);
}

#[test]
fn a_newer_or_damaged_journal_stops_writes_and_says_why() {
    let (folder, journal, mut counter) = setup();
    journal.with(|db| db.pragma_update(None, "user_version", 99)).unwrap();
    drop(journal);
    let journal = Journal::new(folder.path());
    assert!(set(&journal, &mut counter, 1).unwrap_err().message.contains("newer Cardwright"));
    std::fs::write(folder.path().join(JOURNAL_FILE), "not a database").unwrap();
    assert!(set(&journal, &mut counter, 1).unwrap_err().message.contains("Move that file away"));
    assert_eq!(counter.value, 0);
}
