//! Planning the import of a CSV or TSV file.

use std::collections::{BTreeMap, BTreeSet};

use cardwright_core::names::{counted, quoted, some_of};
use cardwright_core::text::{escape, shorten};
use cardwright_core::{Error, ErrorKind, Result};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::columns::{Columns, Role, fills};
use super::import::Input;
use super::table::{Row, Table};
use crate::collection::plan::{NewNote, Plan, Step};
use crate::collection::{Content, DeckId, NoteType, NoteTypeId, NoteTypes, Session};
use crate::content::comparable;
use crate::content::stored::Layouts;
use crate::notes::{Draft, Duplicates, Likeness};

const MOST_REPORTED: usize = 20;

struct Reader<'a> {
    session: &'a Session<'a>,
    types: &'a NoteTypes,
    table: &'a Table,
    input: &'a Input,
    columns: Columns,
    note_type_column: Option<usize>,
    mapping: Vec<(String, String)>,
    /// By the name that the caller or the file gave, which is empty if neither did.
    readings: FxHashMap<&'a str, Reading<'a>>,
}

/// What each column is to a note type.
struct Reading<'a> {
    note_type: &'a NoteType,
    roles: Vec<Option<Role>>,
    /// False for clozes, and for a list of words whose backs are yet to be written.
    expects_answers: bool,
}

struct Line<'a> {
    number: usize,
    draft: Draft<'a>,
    deck: Option<&'a str>,
}

pub fn plan(session: &Session, table: &Table, file_name: &str, input: &Input) -> Result<Plan> {
    let types = session.note_types()?;
    let mapping: Vec<_> = input.columns.clone().into_iter().flatten().collect();
    let all_fields: Vec<&str> = types.0.iter().flat_map(field_names).collect();
    let columns = Columns::find(table, input.header, &all_fields, &mapping);
    let (above, rows) = table.rows.split_at(columns.first_note);
    let Some(first) = rows.first() else {
        return Err(Error::invalid("The file has no rows of notes."));
    };
    let mut plan = Plan::new("");
    if !columns.has_header && input.header.is_none() && !table.directives.are_ankis {
        let row = shorten(&first.cells.join(" | "), 80).into_owned();
        plan.notice(format!(
            "The first row was taken for a note: {row}. If it is a header, pass header: true."
        ));
    } else if above.len() > 1 {
        plan.notice(format!("Skipped {} above the header.", counted(above.len() - 1, "row")));
    }

    if !table.comments.is_empty() {
        let lines = some_of(&table.comments);
        plan.notice(format!("As in Anki, lines that start with # were skipped: {lines}."));
    }

    let mut reader = Reader {
        note_type_column: columns.note_type_column(),
        session,
        types: &types,
        table,
        input,
        columns,
        mapping,
        readings: FxHashMap::default(),
    };
    let (mut lines, mut errors) = (Vec::new(), Vec::new());
    for row in rows.iter().filter(|row| !repeats(above.last(), row)) {
        let name = reader.prepare(row)?;
        match reader.read(name, row) {
            Ok(line) => lines.push(line),
            Err(error) if error.kind == ErrorKind::Invalid => {
                errors.push(format!("Line {}: {error}", row.line))
            }
            Err(error) => {
                return Err(error.about(format_args!("Nothing was imported. Line {}", row.line)));
            }
        }
    }
    plan.answer(reader.describe());
    note_blank_backs(session, &mut plan, &lines)?;
    let (usual_deck, decks) = (table.directives.get("deck"), session.decks()?);
    add(session, &mut plan, lines, |deck| match (&input.deck_name, deck.or(usual_deck)) {
        (Some(wanted), _) => wanted,
        (None, Some(given)) => {
            let by_id = anki_id(table, given).and_then(|id| decks.get(DeckId(id)));
            by_id.filter(|deck| deck.is_visible()).map_or(given, |deck| &deck.name)
        }
        (None, None) => file_name,
    })?;
    if errors.len() > MOST_REPORTED {
        let more = errors.drain(MOST_REPORTED..).count();
        errors.push(format!("And {} more.", counted(more, "line")));
    }
    plan.answer(json!({"errors": errors}));
    plan.shorten_notices(MOST_REPORTED);
    Ok(plan)
}

fn note_blank_backs(session: &Session, plan: &mut Plan, lines: &[Line]) -> Result<()> {
    let layouts = session.mirrored::<Layouts>()?;
    let has_blank_back = |line: &&Line| {
        let Content { note_type, fields, .. } = &line.draft.content;
        layouts
            .of(*note_type)
            .has_blank_back(&fields.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let numbers: Vec<usize> = lines.iter().filter(has_blank_back).map(|line| line.number).collect();
    if !numbers.is_empty() {
        plan.notice(format!("The back is blank on these lines: {}.", some_of(&numbers)));
    }
    Ok(())
}

/// A file for Anki may name decks and note types by their ids.
fn anki_id(table: &Table, name: &str) -> Option<i64> {
    name.parse().ok().filter(|_| table.directives.are_ankis)
}

/// Files that were joined repeat their header.
fn repeats(header: Option<&Row>, row: &Row) -> bool {
    header.is_some_and(|header| header.cells == row.cells)
}

fn field_names(note_type: &NoteType) -> Vec<&str> {
    note_type.fields.iter().map(String::as_str).collect()
}

impl<'a> Reader<'a> {
    /// Settles how a row is read, or refuses the whole file rather than drop one of its columns.
    fn prepare(&mut self, row: &'a Row) -> Result<&'a str> {
        let in_row = self.note_type_column.and_then(|index| row.cells.get(index));
        let given = self.input.model_name.as_ref().or(in_row).map(String::as_str);
        let name = given.or(self.table.directives.get("notetype")).unwrap_or_default();
        if !self.readings.contains_key(name) {
            let by_id =
                anki_id(self.table, name).and_then(|id| self.types.get(NoteTypeId(id)).ok());
            let note_type = match by_id {
                Some(found) => found,
                None if name.is_empty() => self.likeliest_type()?,
                None => self.types.find(&self.session.lease, name)?,
            };
            self.session.policy.check_note_type(&note_type.name)?;
            let roles = self.columns.roles(&field_names(note_type), &self.mapping)?;
            let rows = &self.table.rows[self.columns.first_note..];
            let is_used = |index: usize| {
                rows.iter().any(|row| row.cells.get(index).is_some_and(|cell| !cell.is_empty()))
            };
            let used_fields = (0..roles.len())
                .filter(|&index| matches!(roles[index], Some(Role::Field(_))) && is_used(index));
            let expects_answers =
                used_fields.count() > 1 && !note_type.behaviour(&self.session.lease)?.is_cloze;
            self.readings.insert(name, Reading { note_type, roles, expects_answers });
        }
        let Reading { note_type, roles, .. } = &self.readings[name];
        match roles
            .iter()
            .zip(&row.cells)
            .position(|(role, cell)| role.is_none() && !cell.is_empty())
        {
            Some(index) if self.mapping.is_empty() => {
                Err(self.columns.unmatched(index, roles, &note_type.name, &field_names(note_type)))
            }
            _ => match note_type.fields.first().filter(|first| !fills(roles, first)) {
                Some(first) => Err(Error::invalid(format!(
                    "No column fills '{first}', the first field of '{}', which Anki needs. Give \
                     it one in columns.",
                    note_type.name
                ))),
                None => Ok(name),
            },
        }
    }

    /// The smallest type that has every named field, or else the stock type that suits the text.
    fn likeliest_type(&self) -> Result<&'a NoteType> {
        let mut cells =
            self.table.rows[self.columns.first_note..].iter().take(20).flat_map(|row| &row.cells);
        let is_cloze = cells.any(|cell| cell.contains("{{c1::"));
        let stock = self.types.find(&self.session.lease, if is_cloze { "Cloze" } else { "Basic" });
        let mut candidates: Vec<&NoteType> =
            stock.clone().into_iter().chain(&self.types.0).collect();
        candidates
            .retain(|candidate| self.columns.names_fields(&field_names(candidate), &self.mapping));
        candidates.into_iter().min_by_key(|candidate| candidate.fields.len()).map_or(stock, Ok)
    }

    fn read(&self, name: &str, row: &'a Row) -> Result<Line<'a>> {
        let Reading { note_type, roles, expects_answers } = &self.readings[name];
        if row.cells.len() > roles.len() {
            return Err(Error::invalid(format!(
                "it has {} cells, but the header has {}. Put quotes round text that holds the separator.",
                row.cells.len(),
                roles.len()
            )));
        }
        let directives = &self.table.directives;
        let is_plain = directives.get("html").is_some_and(|it| it.eq_ignore_ascii_case("false"));
        let mut tags = self.columns.split_tags(directives.get("tags").unwrap_or_default());
        let (mut fields, mut deck) = (BTreeMap::<&str, String>::new(), None);
        for (role, cell) in roles.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty()) {
            match role {
                Some(Role::Field(name)) => {
                    let text = fields.entry(name).or_default();
                    let cell = if is_plain { escape(cell) } else { cell.into() };
                    text.extend([if text.is_empty() { "" } else { "<br>" }, &cell]);
                }
                Some(Role::Tags) => tags.extend(self.columns.split_tags(cell)),
                Some(Role::Deck) => deck = Some(cell.as_str()),
                _ => {}
            }
        }
        let mut draft = Draft::blank(self.session, note_type);
        let format = self.input.format.unwrap_or_default();
        draft.set_fields(fields.iter().map(|(name, text)| (*name, text.as_str())), format)?;
        draft.set_tags(&tags)?;
        draft.check(&draft.content)?;
        // Titles, comments and footers look like this.
        let is_lone = row.cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
        if is_lone && *expects_answers {
            let cell = shorten(&draft.content.fields[0], 40);
            return Err(Error::invalid(format!(
                "only '{cell}' is filled in, which would leave the back blank."
            )));
        }
        Ok(Line { number: row.line, draft, deck })
    }

    /// How the file was understood.
    fn describe(&self) -> Value {
        let mut readings: Vec<&Reading> = self.readings.values().collect();
        readings.sort_by_key(|reading| reading.note_type.id);
        let column = |(index, name): (usize, &String)| {
            let role = readings.iter().find_map(|reading| reading.roles[index].as_ref());
            (shorten(name, 40).into_owned(), json!(role.unwrap_or(&Role::Skipped).name()))
        };
        let columns: Map<String, Value> =
            self.columns.names.iter().enumerate().take(50).map(column).collect();
        let types: Vec<&str> =
            readings.iter().map(|reading| reading.note_type.name.as_str()).collect();
        json!({"imported": 0, "model_name": types.join(", "), "columns": columns})
    }
}

fn add<'a>(
    session: &Session,
    plan: &mut Plan,
    lines: Vec<Line<'a>>,
    deck_for: impl Fn(Option<&'a str>) -> &'a str,
) -> Result<()> {
    let key = |content: &Content| -> (NoteTypeId, Vec<String>) {
        (
            content.note_type,
            content.fields.iter().map(|field| comparable(field).into_owned()).collect(),
        )
    };
    let mut trashed: FxHashMap<_, _> =
        session.trashed_notes()?.iter().map(|note| (key(&note.content), note.id)).collect();
    let mut duplicates =
        Duplicates::for_batch(session, lines.iter().map(|line| &line.draft.content))?;
    let mut decks: FxHashMap<&str, DeckId> = FxHashMap::default();
    let (mut notes, mut restored, mut skipped) = (Vec::new(), BTreeSet::new(), 0);
    for Line { number, draft: Draft { content, notices, .. }, deck } in lines {
        if matches!(duplicates.judge(&content, number), Likeness::Same(_)) {
            skipped += 1;
        } else if let Some(id) =
            (!trashed.is_empty()).then(|| trashed.remove(&key(&content))).flatten()
        {
            restored.insert(id);
        } else {
            let name = deck_for(deck);
            if !decks.contains_key(name) {
                decks.insert(name, plan.destination(session, name)?);
            }
            let notices = notices.iter().filter(|notice| !notice.ends_with("line breaks as <br>."));
            plan.notices.extend(notices.map(|notice| format!("Line {number}: {notice}")));
            notes.push(NewNote { deck: decks[name], content });
        }
    }
    let names: BTreeSet<&str> = decks.keys().copied().collect();
    let names: Vec<String> = names.into_iter().map(|name| quoted([name])).collect();
    plan.summary = summary(notes.len(), restored.len(), skipped, &names);
    plan.answer(json!({"already_present": skipped, "restored_from_trash": restored.len(), "decks": some_of(&names)}));
    plan.step(Step::AddNotes(notes));
    plan.bring_back(session, &restored, |_| false)
}

pub(super) fn summary(new: usize, restored: usize, skipped: usize, decks: &[String]) -> String {
    let mut summary = format!("Import {}", counted(new, "note"));
    for (applies, part) in [
        (new > 0, format!(" into {}", some_of(decks))),
        (restored > 0, format!("; bring back {restored} from the trash")),
        (skipped > 0, format!("; skip {skipped} already present")),
    ] {
        summary.extend(applies.then_some(part));
    }
    summary
}
