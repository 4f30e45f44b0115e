//! The MCP Apps views. Each is one page, put together from the files in `ui/src`.

mod maths;

use cardwright_server::{Resource, ResourceText};
use serde::Serialize;

use crate::content::spans::{enclosed, replaced};

pub const CARD: &str = "ui://cardwright/card";
pub const CHANGE: &str = "ui://cardwright/change";
pub const CHARTS: &str = "ui://cardwright/charts";

const MIME: &str = "text/html;profile=mcp-app";

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../../../../ui/src/", $name))
    };
}

const SHARED_MODULES: [&str; 2] = [source!("dom.js"), source!("host.js")];

struct View {
    uri: &'static str,
    name: &'static str,
    description: &'static str,
    /// Each after those that it imports.
    modules: &'static [&'static str],
}

const VIEWS: [View; 3] = [
    View {
        uri: CARD,
        name: "Card view",
        description: "A card as Anki shows it, with rating buttons",
        modules: &[source!("occlusion.js"), source!("face.js"), source!("card.js")],
    },
    View {
        uri: CHANGE,
        name: "Change view",
        description: "What a waiting change would do, with a button to apply it",
        modules: &[source!("change.js")],
    },
    View {
        uri: CHARTS,
        name: "Charts view",
        description: "Retention, workload and weak spots",
        modules: &[source!("charts.js")],
    },
];

pub fn resources() -> impl Iterator<Item = Resource> {
    VIEWS.iter().map(|view| Resource {
        uri: view.uri.to_owned(),
        name: view.name.to_owned(),
        description: view.description.to_owned(),
        mime: MIME,
    })
}

pub fn read(uri: &str) -> Option<ResourceText> {
    let view = VIEWS.iter().find(|view| view.uri == uri)?;
    // Joined into one module, the files share a scope and need no imports, nor a bundler.
    let lines = SHARED_MODULES.iter().chain(view.modules).flat_map(|module| module.lines());
    let script: Vec<&str> = lines.filter(|line| !line.starts_with("import ")).collect();
    let page = source!("page.html").replace("/* style */", source!("style.css"));
    Some(ResourceText { mime: MIME, text: page.replace("/* script */", &script.join("\n")) })
}

/// Both sides of a card, for the card view.
#[derive(Serialize)]
pub struct Face {
    name: String,
    ordinal: u32,
    question: String,
    answer: String,
    css: String,
}

impl Face {
    pub fn new(name: &str, ordinal: u32, question: &str, answer: &str, css: &str) -> Self {
        // Anki plays these without showing them, and their words are often the answer.
        let [question, answer] = [question, answer].map(|side| {
            let heard = enclosed(side, [("[sound:", "]"), ("[anki:tts", "[/anki:tts]")]);
            maths::typeset(&replaced(side, heard.into_iter().map(|span| (span, "🔈"))))
        });
        Self { name: name.to_owned(), ordinal, question, answer, css: css.to_owned() }
    }
}
