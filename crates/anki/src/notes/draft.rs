//! Turning what a model wrote into a note's content.

use std::collections::BTreeMap;

use cardwright_core::{Error, Result};

use crate::collection::{Content, NoteType, Session};
use crate::content::scripts::adds_decoded_script;
use crate::content::{Format, check_cloze, comparable, prepare_field};
use crate::media::missing_notice;
use crate::paging::refuse_cut;
use crate::tags::clean_tags;

/// Text by field name.
pub type Fields = BTreeMap<String, String>;

pub struct Draft<'a> {
    session: &'a Session<'a>,
    pub note_type: &'a NoteType,
    pub content: Content,
    /// What was stored otherwise than it was given.
    pub notices: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn blank(session: &'a Session<'a>, note_type: &'a NoteType) -> Self {
        let fields = vec![String::new(); note_type.fields.len()];
        Self::of(session, note_type, Content { note_type: note_type.id, fields, tags: Vec::new() })
    }

    pub fn of(session: &'a Session<'a>, note_type: &'a NoteType, mut content: Content) -> Self {
        // A damaged note can have too few.
        let count = content.fields.len().max(note_type.fields.len());
        content.fields.resize(count, String::new());
        Self { session, note_type, content, notices: Vec::new() }
    }

    pub fn position(&self, field: &str) -> Result<usize> {
        self.note_type.field(&self.session.lease, field)
    }

    pub fn set_fields<'b>(
        &mut self,
        fields: impl IntoIterator<Item = (&'b str, &'b str)>,
        format: Format,
    ) -> Result<()> {
        let mut given = Vec::new();
        for (name, text) in fields {
            let position = self.position(name)?;
            if given.contains(&position) {
                let field = &self.note_type.fields[position];
                return Err(Error::invalid(format!(
                    "The field '{field}' is given twice. Give it once."
                )));
            }
            given.push(position);
            self.set_field(position, text, format)?;
        }
        Ok(())
    }

    pub fn set_field(&mut self, position: usize, text: &str, format: Format) -> Result<()> {
        let (name, field) = (&self.note_type.fields[position], &mut self.content.fields[position]);
        let prepared = refuse_cut(text).and_then(|()| prepare_field(text, format, field));
        let prepared = prepared.map_err(|error| error.about(format_args!("Field '{name}'")))?;
        if self.note_type.behaviour(&self.session.lease)?.decoded_fields.contains(name)
            && adds_decoded_script(field, &prepared.html)
        {
            return Err(Error::invalid(format!(
                "Field '{name}': this note type shows it with text:, which would run the HTML \
                 quoted in it inside Anki's window. Use another field or note type."
            )));
        }
        let missing = missing_notice(self.session, field, &prepared.html)?;
        *field = prepared.html;
        self.notices.extend(
            prepared.repairs.iter().chain(&missing).map(|repair| format!("{name}: {repair}")),
        );
        Ok(())
    }

    pub fn set_tags(&mut self, tags: &[String]) -> Result<()> {
        self.content.tags = clean_tags(tags, &mut self.notices)?;
        Ok(())
    }

    /// Refuses content that would make a blank or broken card.
    pub fn check(&self, content: &Content) -> Result<()> {
        let (fields, names) = (&content.fields, &self.note_type.fields);
        let is_filled =
            |index: usize| fields.get(index).is_some_and(|text| !comparable(text).is_empty());
        if !is_filled(0) {
            let first = names.first().map_or("", String::as_str);
            return Err(Error::invalid(format!(
                "The first field, '{first}', is empty. Anki needs it filled."
            )));
        }
        let behaviour = self.note_type.behaviour(&self.session.lease)?;
        if !behaviour.makes_a_card(is_filled) {
            return Err(Error::invalid(format!(
                "With these fields, every card of '{}' would have a blank front. Fill the fields \
                 that its templates show.",
                self.note_type.name
            )));
        }
        let (mut cloze, mut other) = (Vec::new(), Vec::new());
        for (index, text) in fields.iter().enumerate() {
            if behaviour.cloze_fields.contains(&index) { &mut cloze } else { &mut other }
                .push(text.as_str());
        }
        crate::content::cloze::check_supported(self.session.lease.anki_version(), &cloze)?;
        check_cloze(behaviour.is_cloze, &cloze, &other)
    }
}

pub fn pairs(fields: &Fields) -> impl Iterator<Item = (&str, &str)> {
    fields.iter().map(|(name, text)| (name.as_str(), text.as_str()))
}
