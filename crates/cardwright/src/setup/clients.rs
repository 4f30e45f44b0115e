//! The MCP clients that we know: where each keeps its settings, and what an entry looks like.

use std::path::PathBuf;
use std::{env, fs};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::format::Format;
use super::launch::Launch;
use crate::cli::Product;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    #[value(alias = "gemini")]
    GeminiCli,
    LmStudio,
    Zed,
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// What the command line calls it.
    pub fn id(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::GeminiCli => "Gemini CLI",
            Self::LmStudio => "LM Studio",
            Self::Zed => "Zed",
        }
    }

    pub fn is_installed(self) -> bool {
        self.folder().is_some_and(|folder| folder.is_dir())
            || self.settings_path().is_some_and(|file| file.exists())
    }

    fn folder(self) -> Option<PathBuf> {
        let (home, settings) = (dirs::home_dir()?, dirs::config_dir()?);
        Some(match self {
            Self::ClaudeDesktop => packaged_claude().unwrap_or(settings.join("Claude")),
            Self::ClaudeCode => moved_by("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
            Self::Codex => moved_by("CODEX_HOME").unwrap_or(home.join(".codex")),
            Self::Cursor => home.join(".cursor"),
            Self::Vscode => settings.join("Code").join("User"),
            Self::GeminiCli => home.join(".gemini"),
            Self::LmStudio => {
                let (usual, older) = (home.join(".lmstudio"), home.join(".cache/lm-studio"));
                if older.is_dir() && !usual.is_dir() { older } else { usual }
            }
            Self::Zed if cfg!(windows) => settings.join("Zed"),
            Self::Zed if cfg!(target_os = "macos") => home.join(".config/zed"),
            Self::Zed => settings.join("zed"),
        })
    }

    /// `None` for a user without a home folder.
    pub fn settings_path(self) -> Option<PathBuf> {
        let name = match self {
            Self::ClaudeCode => {
                return Some(
                    moved_by("CLAUDE_CONFIG_DIR").or_else(dirs::home_dir)?.join(".claude.json"),
                );
            }
            Self::ClaudeDesktop => "claude_desktop_config.json",
            Self::Codex => "config.toml",
            Self::Cursor | Self::Vscode | Self::LmStudio => "mcp.json",
            Self::GeminiCli | Self::Zed => "settings.json",
        };
        Some(self.folder()?.join(name))
    }

    pub fn format(self) -> Format {
        if self == Self::Codex { Format::Toml } else { Format::Json }
    }

    /// The keys under which the settings hold our entry.
    pub fn place(self, product: Product) -> [&'static str; 2] {
        let section = match self {
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
            _ => "mcpServers",
        };
        [section, product.entry_name()]
    }

    pub fn stdio_entry(self, launch: &Launch) -> Value {
        let mut entry = json!({});
        if matches!(self, Self::ClaudeCode | Self::Vscode) {
            entry["type"] = json!("stdio");
        }
        entry["command"] = json!(launch.command);
        entry["args"] = json!([&launch.runner_arguments[..], &launch.arguments].concat());
        if !launch.environment.is_empty() {
            entry["env"] = launch.environment.iter().cloned().collect();
        }
        entry
    }

    /// `None` for a client whose settings cannot name a URL.
    pub fn http_entry(self, url: &str) -> Option<Value> {
        match self {
            Self::ClaudeDesktop => None,
            Self::ClaudeCode | Self::Vscode => Some(json!({"type": "http", "url": url})),
            Self::GeminiCli => Some(json!({"httpUrl": url})),
            Self::Codex | Self::Cursor | Self::LmStudio | Self::Zed => Some(json!({"url": url})),
        }
    }
}

/// Claude Code's settings are too large to edit by hand, so it has a command for this.
pub fn claude_code_command(product: Product, url: &str) -> String {
    format!("claude mcp add --scope user --transport http {} {url}", product.entry_name())
}

fn moved_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Installed as a Windows package, Claude Desktop has its own copy of the roaming folder.
fn packaged_claude() -> Option<PathBuf> {
    let packages = fs::read_dir(dirs::data_local_dir()?.join("Packages")).ok()?.flatten();
    packages
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
        .find(|folder| folder.is_dir())
}
