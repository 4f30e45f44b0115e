//! The `.mcpb` file that installs this program into Claude Desktop.

use std::env::consts;
use std::path::Path;

use cardwright_core::Result;
use serde_json::{Value, json};

use super::archive::{self, LICENSE, Member};
use super::launch::MOCHI_KEY;
use crate::cli::Product;

pub fn write(product: Product, read_only: bool, file: &Path) -> Result<()> {
    let entry_point = format!("server/cardwright{}", consts::EXE_SUFFIX);
    let manifest = serde_json::to_vec_pretty(&manifest(product, read_only, &entry_point))?;
    archive::write(
        file,
        [
            Member::file("manifest.json", manifest),
            Member::file("LICENSE", LICENSE),
            Member::this_program(entry_point)?,
        ],
    )
}

fn manifest(product: Product, read_only: bool, entry_point: &str) -> Value {
    let program = format!("${{__dirname}}/{entry_point}");
    let mut launch = if cfg!(windows) {
        json!({"command": program, "args": [product.subcommand()]})
    } else {
        // Claude Desktop can unpack the program without its permission to run.
        let script = r#"test -x "$0" || chmod u+x "$0"; exec "$0" "$@""#;
        json!({"command": "/bin/sh", "args": ["-c", script, program, product.subcommand()]})
    };
    launch["env"] = json!({"CARDWRIGHT_READ_ONLY": "${user_config.read_only}"});
    let mut settings = json!({});
    let (title, description) = match product {
        Product::Anki => ("Cardwright for Anki", "Search, write, study and sync your Anki cards."),
        Product::Mochi => {
            launch["env"][MOCHI_KEY] = json!("${user_config.api_key}");
            settings["api_key"] = json!({
                "type": "string",
                "title": "Mochi API key",
                "description": "From Mochi's account settings.",
                "required": true,
                "sensitive": true,
            });
            ("Cardwright for Mochi", "Search, write and organise your Mochi cards.")
        }
    };
    settings["read_only"] = json!({
        "type": "boolean",
        "title": "Read only",
        "description": "Refuse every change.",
        "default": read_only,
    });
    let platform = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    json!({
        "manifest_version": "0.3",
        "name": product.entry_name(),
        "display_name": title,
        "version": env!("CARGO_PKG_VERSION"),
        "description": description,
        "author": {"name": "Cardwright"},
        "license": env!("CARGO_PKG_LICENSE"),
        "server": {"type": "binary", "entry_point": entry_point, "mcp_config": launch},
        "tools_generated": true,
        "prompts_generated": true,
        "compatibility": {"platforms": [platform]},
        "user_config": settings,
    })
}
