//! `import_file`

use std::collections::BTreeMap;

use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::table::{self, Separator};
use super::{hidden, import_package, import_table, own_folders, paths};
use crate::Anki;
use crate::changes::submit;
use crate::content::Format;
use crate::declare::Declaration;

pub const IMPORT_FILE: Declaration = Declaration::new(
    "import_file",
    Effect::Add,
    "Import an .apkg, .csv or .tsv file. Notes already present are left as they are. Preview an unknown table \
     without `columns` first: the preview or the refusal shows how it is read.",
    |tool| tool.runs(import_file).view(crate::views::CHANGE).toolset("files"),
)
.permitted_by(|policy| policy.check_write().and(policy.check_read()))
.finished_by(|_, record, result| {
    result.insert("imported".to_owned(), json!(record.added_notes().count()));
    Ok(())
});

#[derive(Deserialize, JsonSchema)]
pub(super) struct Input {
    path: String,
    /// Replaces a package's top deck, or holds several
    #[schemars(extend("x-aliases" = ["deck"]))]
    pub deck_name: Option<String>,
    #[schemars(extend("x-aliases" = ["note_type"]))]
    pub model_name: Option<String>,
    /// Column header or number to field, "tags", "deck" or "skip"; others go by header
    #[schemars(extend("x-aliases" = ["mapping"]))]
    pub columns: Option<BTreeMap<String, String>>,
    pub format: Option<Format>,
    /// Whether a table has one; default detected
    pub header: Option<bool>,
    /// Default detected
    #[schemars(extend("x-aliases" = ["delimiter"]), with = "Option<String>")]
    separator: Option<Separator>,
    /// false drops a package's review history
    pub scheduling: Option<bool>,
    preview: Option<bool>,
}

fn import_file(anki: &Anki, call: &Call, mut input: Input) -> Result<Reply> {
    for name in [&mut input.deck_name, &mut input.model_name] {
        name.take_if(|name| name.trim().is_empty());
    }
    let data_folder = anki.collection.engine.location()?.data_folder();
    let path = paths::readable(call.is_remote(), &input.path, &own_folders(&data_folder))?;
    let is_ankis_text = || paths::read_start(&path, 1_000).is_ok_and(|it| table::is_ankis(&it));
    let (session, mut plan) = match paths::extension(&path).as_str() {
        "apkg" => import_package::plan(anki, &path, &data_folder, &input)?,
        ending if matches!(ending, "csv" | "tsv") || (ending == "txt" && is_ankis_text()) => {
            let bytes = paths::read_start(&path, table::LARGEST_BYTES as u64 + 1)?;
            let table = table::read(&bytes, input.separator)?;
            let session = anki.collection.session()?;
            hidden::check_table(&*session.decks()?, &table, &bytes, input.header)?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let plan = import_table::plan(&session, &table, &name, &input)?;
            (session, plan)
        }
        _ => {
            return Err(Error::invalid(
                "Only .apkg, .csv and .tsv files, and Anki's own .txt exports, can be imported. \
                 Save a spreadsheet as 'CSV UTF-8'. A .colpkg replaces the whole collection, which \
                 only the person can do, in Anki.",
            ));
        }
    };
    plan.waits |= input.preview == Some(true);
    Reply::json(&submit(&session, call, IMPORT_FILE.name, plan)?)
}
