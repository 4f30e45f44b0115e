//! What clients are told about the tools, and the manual's page on them. `cargo xtask docs`
//! rewrites both after a deliberate change.

use cardwright_anki::Anki;
use cardwright_mochi::Mochi;
use cardwright_server::{Catalogue, Effect, Tool};
use expect_test::expect_file;
use serde_json::{Value, json};

const INTRODUCTION: &str = "\
# Tools

Generated from the tools' definitions by `cargo xtask docs`.

Arguments in bold are required. Every tool takes its arguments in snake_case or camelCase. Tools
outside the `core` toolset can be left out with `--toolsets`; see [clients](clients.md).
";

/// Every conversation pays for this list in tokens.
const LIST_BYTES: usize = 29_000;

fn definitions<C: Catalogue>() -> Value {
    C::tools().iter().map(|tool| json!(tool.definition())).collect()
}

#[test]
fn definitions_change_only_on_purpose() {
    expect_file!["snapshots/anki.json"].assert_eq(&format!("{:#}\n", definitions::<Anki>()));
    expect_file!["snapshots/mochi.json"].assert_eq(&format!("{:#}\n", definitions::<Mochi>()));
}

#[test]
fn the_list_of_tools_stays_small() {
    let bytes = definitions::<Anki>().to_string().len();
    assert!(bytes <= LIST_BYTES, "tools/list takes {bytes} bytes");
}

#[test]
fn the_manual_describes_every_tool() {
    let page = [INTRODUCTION, &chapter::<Anki>("Anki"), &chapter::<Mochi>("Mochi")].concat();
    expect_file!["../../../docs/tools.md"].assert_eq(&page);
}

fn chapter<C: Catalogue>(title: &str) -> String {
    format!("\n## {title}\n{}", C::tools().iter().map(section).collect::<String>())
}

fn section<C>(tool: &Tool<C>) -> String {
    let definition = json!(tool.definition());
    let effect = match tool.effect {
        Effect::Read => "Reads",
        Effect::Add => "Adds",
        Effect::Change => "Changes",
        Effect::Delete => "Deletes",
    };
    let description = prose(&definition["description"]);
    let mut section =
        format!("\n### {}\n\n*{effect}; toolset `{}`.* {description}\n", tool.name, tool.toolset);
    let rows = rows("", &definition["inputSchema"]);
    if !rows.is_empty() {
        section += "\n| Argument | Type | Meaning |\n|---|---|---|\n";
    }
    section + &rows
}

fn rows(prefix: &str, object: &Value) -> String {
    let row = |(name, schema): (&String, &Value)| {
        let is_required = object["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
        let bold = if is_required { "**" } else { "" };
        let (kind, meaning) = (kind(schema), prose(&schema["description"]).replace('|', "\\|"));
        format!("| {bold}`{prefix}{name}`{bold} | {kind} | {meaning} |\n")
            + &rows(&format!("{prefix}{name}."), schema)
            + &rows(&format!("{prefix}{name}[]."), &schema["items"])
    };
    object["properties"].as_object().into_iter().flatten().map(row).collect()
}

fn kind(schema: &Value) -> String {
    let mut text = match (schema["enum"].as_array(), schema.get("items")) {
        (Some(choices), _) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(", "),
        (_, Some(item)) => format!("list of {}", kind(item)),
        _ => prose(&schema["type"]),
    };
    for (keyword, words) in
        [("minimum", "from"), ("maximum", "up to"), ("maxItems", "at most"), ("default", "default")]
    {
        text.extend(schema.get(keyword).map(|value| format!(", {words} {value}")));
    }
    text
}

/// Descriptions mention HTML tags, which Markdown would otherwise obey.
fn prose(text: &Value) -> String {
    let pieces = text.as_str().unwrap_or_default().split('`').enumerate();
    let escaped = pieces.map(|(place, piece)| match place % 2 {
        0 => piece.replace('<', "&lt;").replace('*', "\\*"),
        _ => piece.to_owned(),
    });
    escaped.collect::<Vec<_>>().join("`").replace('\n', " ")
}
