//! The client against Anki's real engine, from `CARDWRIGHT_PYTHON` or installed on first need.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cardwright_core::{Error, ErrorKind, Result};
use cardwright_engine::{Engine, Lease, Source, Transaction};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Scratch {
    engine: Engine,
    folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Engine::create(&folder.path().join("collection.anki2")).unwrap();
        Self { engine: Engine::new(Source::Collection(folder.path().to_owned())), folder }
    }

    fn second_engine(&self) -> Engine {
        Engine::new(Source::Collection(self.folder.path().to_owned()))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.engine.shut_down();
    }
}

fn transact(lease: &Lease, name: &str, work: impl Fn(&Transaction) -> Result<()>) -> Result<()> {
    let transaction = lease.begin(name)?;
    work(&transaction)?;
    transaction.commit(None, || ())
}

fn add_note(tx: &Transaction, front: &str) -> Result<()> {
    let [(basic,)]: [(i64,); 1] =
        tx.query("select min(id) from notetypes", &[])?.try_into().unwrap();
    let note = json!({"notetype_id": basic, "fields": [front, "back"]});
    tx.write("AddNote", json!({"note": note, "deck_id": 1}))
}

fn note_count(lease: &Lease) -> i64 {
    lease.query::<(i64,)>("select count() from notes", &[]).unwrap()[0].0
}

fn undo_and_redo(lease: &Lease) -> [Value; 2] {
    let status: Value = lease.call("GetUndoStatus", json!({})).unwrap();
    [status["undo"].clone(), status["redo"].clone()]
}

#[test]
fn many_writes_are_one_undo_step() {
    let scratch = Scratch::new();
    let lease = scratch.engine.lease().unwrap();
    transact(&lease, "Add 40", |tx| (0..40).try_for_each(|n| add_note(tx, &n.to_string())))
        .unwrap();
    assert_eq!(note_count(&lease), 40);
    assert_eq!(undo_and_redo(&lease), ["Add 40", ""]);
    lease.call::<()>("Undo", json!({})).unwrap();
    assert_eq!(note_count(&lease), 0);
}

#[test]
fn a_failed_panicking_or_empty_transaction_leaves_no_trace() {
    let scratch = Scratch::new();
    let lease = scratch.engine.lease().unwrap();
    transact(&lease, "Kept", |tx| add_note(tx, "kept")).unwrap();

    let failed =
        transact(&lease, "Failed", |tx| add_note(tx, "a").and(Err::<(), _>(Error::invalid("no"))));
    assert_eq!(failed, Err(Error::invalid("no")));
    let panicking =
        || transact(&lease, "Panicked", |tx| add_note(tx, "b").map(|()| panic!("on purpose")));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    transact(&lease, "Empty", |_| Ok(())).unwrap();

    assert_eq!(note_count(&lease), 1);
    assert_eq!(undo_and_redo(&lease), ["Kept", ""]);
    assert_eq!(lease.query::<(i64,)>("select count() from graves", &[]).unwrap(), [(0,)]);
}

#[test]
fn a_write_that_anki_refuses_takes_the_earlier_ones_with_it() {
    let scratch = Scratch::new();
    let lease = scratch.engine.lease().unwrap();
    let result = transact(&lease, "Refused", |tx| {
        add_note(tx, "first")?;
        tx.write::<()>("UpdateNotes", json!({"notes": [{"id": 5}]}))
    });
    assert_eq!(result, Err(Error::not_found("No such note: '5'")));
    assert_eq!(note_count(&lease), 0);
    assert_eq!(undo_and_redo(&lease), ["", ""]);
}

#[test]
fn mistakes_are_refused_before_they_cost_the_undo_history() {
    let scratch = Scratch::new();
    let lease = scratch.engine.lease().unwrap();
    transact(&lease, "Kept", |tx| add_note(tx, "kept")).unwrap();
    assert!(lease.query::<(i64,)>("with a as (select 1) select * from a", &[]).is_err());
    assert!(lease.call::<()>("NoSuchCall", json!({})).is_err());
    assert!(lease.call::<()>("GetCard", json!({"no_such_field": 1})).is_err());
    assert!(scratch.engine.lease().is_err(), "a second lease would wait for ever");
    let search = lease.call::<()>("SearchNotes", json!({"search": "(\"open"})).unwrap_err();
    assert_eq!(search.kind, ErrorKind::Invalid);
    assert!(!search.message.contains('\u{2068}'));
    assert_eq!(undo_and_redo(&lease), ["Kept", ""]);
    assert!(lease.supports("GetCard") && lease.has_field("Card", "due"));
    assert!(!lease.supports("NoSuchCall") && !lease.has_field("Card", "no_such_field"));
}

#[test]
fn only_the_first_write_of_a_day_makes_a_backup() {
    let scratch = Scratch::new();
    let backups = scratch.folder.path().join("backups");
    transact(&scratch.engine.lease().unwrap(), "One", |tx| add_note(tx, "one")).unwrap();
    assert_eq!(backups.read_dir().unwrap().count(), 1);

    std::fs::remove_dir_all(&backups).unwrap();
    transact(&scratch.second_engine().lease().unwrap(), "Two", |tx| add_note(tx, "two")).unwrap();
    assert!(!backups.exists());

    std::fs::write(scratch.folder.path().join("collection.cardwright/last-backup"), "1").unwrap();
    let next_day = scratch.second_engine();
    let lease = next_day.lease().unwrap();
    transact(&lease, "Mine", |tx| add_note(tx, "three")).unwrap();
    assert_eq!(backups.read_dir().unwrap().count(), 1);
}

#[test]
fn engines_take_turns_on_one_bridge_and_survive_its_leaving() {
    let scratch = Scratch::new();
    let lineage = scratch.engine.lease().unwrap().lineage();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let engine = scratch.second_engine();
                for _ in 0..10 {
                    let lease = engine.lease().unwrap();
                    let before = note_count(&lease);
                    transact(&lease, "Add", |tx| add_note(tx, "x")).unwrap();
                    assert_eq!((note_count(&lease), lease.lineage()), (before + 1, lineage));
                }
            });
        }
    });
    let other = scratch.second_engine();
    drop(other.lease().unwrap());
    other.shut_down();
    let lease = scratch.engine.lease().unwrap();
    assert_eq!(note_count(&lease), 40);
    assert_ne!(lease.lineage(), lineage);
}

#[test]
fn nothing_is_made_at_a_mistyped_path_nor_over_a_collection() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("colection.anki2");
    let error = Engine::new(Source::Collection(path.clone())).lease().err().unwrap();
    assert!(error.message.contains("no Anki collection at"), "{error}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    std::fs::write(&path, "precious").unwrap();
    assert_eq!(Engine::create(&path).err().unwrap().kind, ErrorKind::Conflict);
}
