//! Works out which column of a table holds what.

use cardwright_core::names::{self, fold, quoted};
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};

use super::table::{Row, Table};

/// A header is looked for below this many rows of titles.
const TITLE_ROWS: usize = 10;
const FRONT_WORDS: [&str; 7] = ["front", "question", "q", "term", "word", "prompt", "expression"];
const BACK_WORDS: [&str; 7] =
    ["back", "answer", "a", "definition", "meaning", "translation", "response"];
const OTHER_HEADER_WORDS: &str = "text extra notes example reading hint source english spanish \
    french german italian portuguese japanese chinese korean russian arabic";
/// What people put between tags. Anki puts spaces, and lets a tag hold these.
pub const TAG_SEPARATORS: [char; 2] = [',', ';'];
const ANKIS_TAGS: &str = "ankitags";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    Field(String),
    Tags,
    Deck,
    NoteType,
    Skipped,
}

impl Role {
    /// As a mapping would give it.
    pub fn name(&self) -> &str {
        match self {
            Self::Field(name) => name,
            Self::Tags => "tags",
            Self::Deck => "deck",
            Self::NoteType => "note type",
            Self::Skipped => "skip",
        }
    }
}

/// The person's own matching of columns, by header or number, to fields.
pub type Mapping = [(String, String)];

pub struct Columns {
    /// Each column's header, or its number if there is none.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The index of the first row that is a note.
    pub first_note: usize,
    /// The roles that do not depend on the note type.
    fixed: Vec<Option<Role>>,
    /// Whether the file says that its tags are written as Anki writes them.
    has_ankis_tags: bool,
}

impl Columns {
    /// `fields` are those of every note type that may be meant.
    pub fn find(
        table: &Table,
        has_header: Option<bool>,
        fields: &[&str],
        mapping: &Mapping,
    ) -> Self {
        let header = match has_header {
            Some(false) => None,
            None if table.directives.get("html").is_some() => None,
            _ => header_row(&table.rows, fields, mapping).or_else(|| {
                let is_wide = |row: &Row| row.cells.len() > 1;
                has_header
                    .filter(|_| !table.rows.is_empty())
                    .map(|_| table.rows.iter().take(TITLE_ROWS).position(is_wide).unwrap_or(0))
            }),
        };
        let declared = table.declared_columns.clone();
        let headers: Option<Vec<String>> =
            declared.or_else(|| Some(table.rows.get(header?)?.cells.clone()));
        let width = table.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let has_header = headers.is_some();
        let mut names = headers.unwrap_or_else(|| vec![String::new(); width]);
        for (number, name) in (1..).zip(&mut names).filter(|(_, name)| name.is_empty()) {
            *name = format!("{number}");
        }
        let first_note = header.map_or(0, |index| index + 1);
        let fixed = (0..names.len())
            .map(|index| {
                let is_declared = |kind: &&str| {
                    let number = table.directives.get(&format!("{kind} column"));
                    number.is_some_and(|number| number.parse() == Ok(index + 1))
                };
                let is_empty = || {
                    table
                        .rows
                        .iter()
                        .skip(first_note)
                        .all(|row| row.cells.get(index).is_none_or(String::is_empty))
                };
                let is_unnamed = has_header && names[index] == (index + 1).to_string();
                let declared = ["tags", "deck", "notetype", "guid"].into_iter().find(is_declared);
                declared
                    .and_then(special_role)
                    .or_else(|| (is_unnamed && is_empty()).then_some(Role::Skipped))
            })
            .collect();
        let has_ankis_tags = table.directives.get("tags column").is_some()
            || names.iter().any(|name| key(name) == ANKIS_TAGS);
        Self { names, has_header, first_note, fixed, has_ankis_tags }
    }

    pub fn split_tags(&self, cell: &str) -> Vec<String> {
        let has_commas = !self.has_ankis_tags && cell.contains(TAG_SEPARATORS);
        let separates =
            |c: char| if has_commas { TAG_SEPARATORS.contains(&c) } else { c.is_whitespace() };
        cell.split(separates).filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
    }

    /// The column that names each row's note type.
    pub fn note_type_column(&self) -> Option<usize> {
        self.marked_as(Role::NoteType).next()
    }

    /// The columns that the file itself says hold decks, whatever they are mapped to.
    pub fn deck_columns(&self) -> impl Iterator<Item = usize> {
        self.marked_as(Role::Deck)
    }

    fn marked_as(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(move |&index| {
            self.fixed[index].clone().or(special_role(&self.names[index])).as_ref() == Some(&role)
        })
    }

    /// Whether the headers, or else the mapping, name the first of these fields and no others.
    pub fn names_fields(&self, fields: &[&str], mapping: &Mapping) -> bool {
        let targets: Vec<&String> = mapping.iter().map(|(_, target)| target).collect();
        let is_open =
            |(name, fixed): (&'_ String, &Option<Role>)| fixed.is_none().then(|| key(name));
        let named: Vec<String> = match targets.is_empty() {
            true => self.names.iter().zip(&self.fixed).filter_map(is_open).collect(),
            false => targets.into_iter().map(|target| key(target)).collect(),
        };
        let fields: Vec<String> = fields.iter().map(|field| key(field)).collect();
        fields.first().is_some_and(|first| named.contains(first))
            && named.iter().all(|name| fields.contains(name) || special_role(name).is_some())
    }

    /// Each column's role for a note type with these fields; `None` where nothing says.
    pub fn roles(&self, fields: &[&str], mapping: &Mapping) -> Result<Vec<Option<Role>>> {
        let role_named = |name: &str| {
            let exact = fields.iter().find(|field| **field == name);
            let field = exact.or_else(|| fields.iter().find(|field| key(field) == key(name)));
            field.map(|field| Role::Field((*field).to_owned())).or_else(|| special_role(name))
        };
        let mut roles = self.fixed.clone();
        for (column, target) in mapping {
            // The mapping may have been written from field to column.
            let pair =
                |column: &str, target: &str| Some((self.index(column)?, role_named(target)?));
            let (index, role) =
                pair(column, target).or_else(|| pair(target, column)).ok_or_else(|| match self
                    .index(column)
                {
                    None => {
                        names::not_found("Column", column, self.names.iter().map(String::as_str))
                    }
                    Some(_) => names::not_found(
                        "Field",
                        target,
                        fields.iter().copied().chain(["tags", "deck", "skip"]),
                    ),
                })?;
            roles[index] = Some(role);
        }
        if self.has_header {
            for (role, name) in roles.iter_mut().zip(&self.names).filter(|(role, _)| role.is_none())
            {
                *role = role_named(name);
            }
        }
        if mapping.is_empty() {
            self.fill_by_position(&mut roles, fields);
        }
        Ok(roles)
    }

    /// Without a header the order decides. With one, it does so only for a plain front and back.
    fn fill_by_position(&self, roles: &mut [Option<Role>], fields: &[&str]) {
        let is_free = |field: &&&str| !fills(roles, field);
        let free: Vec<&&str> = fields.iter().filter(is_free).collect();
        let mut open: Vec<usize> =
            (0..roles.len()).filter(|&index| roles[index].is_none()).collect();
        if self.has_header {
            let matched = fields.len() - free.len();
            if matched + open.len() > 2 || (matched > 0 && fields.len() > 2) {
                return;
            }
            let is_one_of =
                |words: &[&str], index: usize| words.contains(&key(&self.names[index]).as_str());
            open.sort_by_key(|&index| {
                (is_one_of(&BACK_WORDS, index), !is_one_of(&FRONT_WORDS, index))
            });
        }
        for (index, field) in open.into_iter().zip(free) {
            roles[index] = Some(Role::Field((*field).to_owned()));
        }
    }

    fn index(&self, column: &str) -> Option<usize> {
        let by_number = || {
            column
                .trim()
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&index| index < self.names.len())
        };
        self.names.iter().position(|name| key(name) == key(column)).or_else(by_number)
    }

    /// The refusal to drop a column that has no field.
    pub fn unmatched(
        &self,
        index: usize,
        roles: &[Option<Role>],
        note_type: &str,
        fields: &[&str],
    ) -> Error {
        let free = fields.iter().find(|field| !fills(roles, field)).or(fields.last());
        let shown: Vec<_> = self.names.iter().take(40).map(|name| shorten(name, 40)).collect();
        Error::invalid(format!(
            "Column '{}' matches no field of '{note_type}' ({}). The columns are {}. Pass another \
             model_name, or columns such as {{\"{}\": \"{}\"}}; several columns may share a field, \
             and \"skip\" leaves one out.",
            shorten(&self.names[index], 40),
            quoted(fields),
            quoted(shown),
            shorten(&self.names[index], 40),
            free.unwrap_or(&""),
        ))
    }
}

pub fn fills(roles: &[Option<Role>], field: &str) -> bool {
    roles.iter().any(|role| matches!(role, Some(Role::Field(name)) if name == field))
}

fn header_row(rows: &[Row], fields: &[&str], mapping: &Mapping) -> Option<usize> {
    let mapped: Vec<String> = mapping
        .iter()
        .map(|(column, _)| key(column))
        .filter(|name| name.parse::<usize>().is_err())
        .collect();
    let mut known: Vec<String> = fields.iter().map(|field| key(field)).collect();
    known.extend(
        FRONT_WORDS
            .into_iter()
            .chain(BACK_WORDS)
            .chain(OTHER_HEADER_WORDS.split(' '))
            .map(str::to_owned),
    );
    let is_narrow = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count() < 2;
    let is_one_column = rows.iter().all(is_narrow);
    let is_header = |row: &Row| {
        let cells: Vec<String> =
            row.cells.iter().filter(|cell| !cell.is_empty()).map(|cell| key(cell)).collect();
        let recognised = cells
            .iter()
            .filter(|cell| known.contains(cell) || special_role(cell).is_some())
            .count();
        let is_telling = |cell: &String| {
            mapped.contains(cell)
                || (cells.len() > 2 && ["tags", ANKIS_TAGS, "guid"].contains(&cell.as_str()))
        };
        (is_one_column || !is_narrow(row))
            && (2 * recognised > cells.len() || cells.iter().any(is_telling))
    };
    // What stands above a header is narrower than it; anything else there would be notes.
    let mut widest_above = 0;
    rows.iter().take(TITLE_ROWS).position(|row| {
        let is_widest = row.cells.len() > widest_above;
        widest_above =
            widest_above.max(if row.cells[0].starts_with('#') { 0 } else { row.cells.len() });
        is_widest && is_header(row)
    })
}

fn special_role(name: &str) -> Option<Role> {
    match key(name).as_str() {
        "tags" | "tag" | ANKIS_TAGS => Some(Role::Tags),
        "deck" | "deckname" | "ankideck" => Some(Role::Deck),
        "notetype" | "modelname" | "ankinotetype" => Some(Role::NoteType),
        "guid" | "id" | "noteid" | "skip" | "" => Some(Role::Skipped),
        _ => None,
    }
}

/// `Back Extra`, `back_extra` and `BackExtra` are one name.
fn key(name: &str) -> String {
    fold(name).replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-'), "")
}
