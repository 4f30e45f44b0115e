//! The note types, found by name or, for Anki's stock ones, by kind.

use std::sync::OnceLock;

use cardwright_core::names::{self, fold, quoted};
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use serde::Deserialize;
use serde_json::json;

use super::NoteTypeId;
use super::mirror::{Mirrored, Source};
use crate::content::layout::{decoded_fields, placeholders};

/// A type that comes with Anki, under the English names that a translated profile lacks.
struct Stock {
    name: &'static str,
    kind: u8,
    is_cloze: bool,
    fields: &'static [&'static str],
    templates: usize,
}

const FRONT_BACK: &[&str] = &["Front", "Back"];
#[rustfmt::skip]
const STOCK: [Stock; 5] = [
    Stock { name: "Basic", kind: 1, is_cloze: false, fields: FRONT_BACK, templates: 1 },
    Stock { name: "Basic (and reversed card)", kind: 2, is_cloze: false, fields: FRONT_BACK, templates: 2 },
    Stock { name: "Basic (optional reversed card)", kind: 3, is_cloze: false, fields: &["Front", "Back", "Add Reverse"], templates: 2 },
    Stock { name: "Basic (type in the answer)", kind: 4, is_cloze: false, fields: FRONT_BACK, templates: 1 },
    Stock { name: "Cloze", kind: 5, is_cloze: true, fields: &["Text", "Back Extra"], templates: 1 },
];
const TYPING_KIND: u8 = 4;

pub struct NoteType {
    pub id: NoteTypeId,
    pub name: String,
    pub fields: Vec<String>,
    pub templates: Vec<String>,
    behaviour: OnceLock<Behaviour>,
}

/// What takes a note type's whole definition to know, and so is read only on need.
pub struct Behaviour {
    pub is_cloze: bool,
    pub cloze_fields: Vec<usize>,
    /// The names of the fields that a template passes through `text:`.
    pub decoded_fields: Vec<String>,
    stock_kind: u8,
    asks_typing: bool,
    requirements: Vec<Requirement>,
}

/// Anki's summary of the fields that one template needs on its front.
#[derive(Deserialize)]
struct Requirement {
    kind: u8,
    field_ords: Vec<usize>,
}

impl Behaviour {
    /// False only if it is certain that every template would have an empty front.
    pub fn makes_a_card(&self, is_filled: impl Fn(usize) -> bool) -> bool {
        const ANY: u8 = 1;
        const ALL: u8 = 2;
        let met = |requirement: &Requirement| match requirement.kind {
            ANY => requirement.field_ords.iter().any(|&field| is_filled(field)),
            ALL => requirement.field_ords.iter().all(|&field| is_filled(field)),
            _ => true,
        };
        self.is_cloze || self.requirements.is_empty() || self.requirements.iter().any(met)
    }
}

impl NoteType {
    pub fn behaviour(&self, lease: &Lease) -> Result<&Behaviour> {
        #[derive(Deserialize)]
        struct Definition {
            config: Config,
            templates: Vec<serde_json::Value>,
        }
        #[derive(Deserialize)]
        struct Config {
            kind: u8,
            original_stock_kind: u8,
            reqs: Vec<Requirement>,
        }
        if let Some(behaviour) = self.behaviour.get() {
            return Ok(behaviour);
        }
        let Definition { config, templates } =
            lease.call("GetNotetype", json!({"ntid": self.id}))?;
        let mut fronts = templates.iter().filter_map(|card| card["config"]["q_format"].as_str());
        // Anki 25.2 has no call for this. As in Anki, only the first card's front counts.
        let shown = placeholders(fronts.clone().next().unwrap_or_default());
        let cloze = shown.filter(|(filters, _)| filters.split(':').any(|filter| filter == "cloze"));
        let cloze =
            cloze.filter_map(|(_, name)| self.fields.iter().position(|field| field == name));
        let sides = templates
            .iter()
            .flat_map(|card| ["q_format", "a_format"].map(|side| card["config"][side].as_str()));
        let behaviour = Behaviour {
            decoded_fields: sides.flatten().flat_map(decoded_fields).map(str::to_owned).collect(),
            is_cloze: config.kind == 1,
            cloze_fields: if config.kind == 1 { cloze.collect() } else { Vec::new() },
            stock_kind: config.original_stock_kind,
            asks_typing: fronts.any(|front| front.contains("{{type:")),
            requirements: config.reqs,
        };
        Ok(self.behaviour.get_or_init(|| behaviour))
    }

    /// The position of the field that a caller means.
    pub fn field(&self, lease: &Lease, name: &str) -> Result<usize> {
        let position = |names: &mut dyn Iterator<Item = &str>| {
            let wanted = fold(name);
            names.map(fold).position(|own| own == wanted)
        };
        let exact = self.fields.iter().position(|own| own == name);
        if let Some(found) = exact.or_else(|| position(&mut self.fields.iter().map(|f| &**f))) {
            return Ok(found);
        }
        for stock in &STOCK {
            if let Some(found) = position(&mut stock.fields.iter().copied())
                && self.is(lease, stock)?
                && !stock.fields.iter().any(|english| self.has_elsewhere(english, stock))
            {
                return Ok(found);
            }
        }
        Err(Error::invalid(format!(
            "The note type '{}' has no field '{name}'. Its fields are {}.",
            self.name,
            quoted(&self.fields)
        )))
    }

    /// Fields that were reordered cannot be mapped by position.
    fn has_elsewhere(&self, english: &str, stock: &Stock) -> bool {
        let own = self.fields.iter().position(|own| fold(own) == fold(english));
        own.is_some() && own != stock.fields.iter().position(|name| *name == english)
    }

    /// Types from before Anki recorded their kind, and copies of one, are known by their shape.
    fn is(&self, lease: &Lease, stock: &Stock) -> Result<bool> {
        if (self.fields.len(), self.templates.len()) != (stock.fields.len(), stock.templates) {
            return Ok(false);
        }
        let behaviour = self.behaviour(lease)?;
        Ok(behaviour.is_cloze == stock.is_cloze
            && behaviour.asks_typing == (stock.kind == TYPING_KIND))
    }
}

/// Oldest first.
pub struct NoteTypes(pub Vec<NoteType>);

impl Mirrored for NoteTypes {
    const SOURCE: Source = Source::NoteTypes;

    fn load(lease: &Lease) -> Result<Self> {
        let sql = "select id, name,
              (select json_group_array(name order by ord) from fields where ntid = notetypes.id),
              (select json_group_array(name order by ord) from templates where ntid = notetypes.id)
            from notetypes order by id";
        let rows: Vec<(NoteTypeId, String, String, String)> = lease.query(sql, &[])?;
        let types = rows.into_iter().map(|(id, name, fields, templates)| {
            let (fields, templates) =
                (serde_json::from_str(&fields)?, serde_json::from_str(&templates)?);
            Ok(NoteType { id, name, fields, templates, behaviour: OnceLock::new() })
        });
        Ok(Self(types.collect::<Result<_>>()?))
    }
}

impl NoteTypes {
    pub fn get(&self, id: NoteTypeId) -> Result<&NoteType> {
        let index = self.0.binary_search_by_key(&id, |note_type| note_type.id);
        index.map(|index| &self.0[index]).map_err(|_| {
            Error::conflict(format!(
                "The note type {id} no longer exists. If notes still use it, ask the person to \
                 run Tools > Check Database in Anki."
            ))
        })
    }

    pub fn named(&self, name: &str) -> Option<&NoteType> {
        let exact = self.0.iter().find(|note_type| note_type.name == name);
        exact.or_else(|| self.0.iter().find(|note_type| fold(&note_type.name) == fold(name)))
    }

    /// The type that a caller means.
    pub fn find(&self, lease: &Lease, name: &str) -> Result<&NoteType> {
        if let Some(found) = self.named(name) {
            return Ok(found);
        }
        if let Some(stock) = STOCK.iter().find(|stock| fold(stock.name) == fold(name)) {
            let mut by_shape = None;
            for note_type in &self.0 {
                if note_type.is(lease, stock)? {
                    if note_type.behaviour(lease)?.stock_kind == stock.kind {
                        return Ok(note_type);
                    }
                    by_shape = by_shape.or(Some(note_type));
                }
            }
            if let Some(found) = by_shape {
                return Ok(found);
            }
        }
        Err(names::not_found("Model", name, self.0.iter().map(|known| known.name.as_str())))
    }
}
