//! The command line. Doc comments here are the help.

use std::path::PathBuf;

use cardwright_core::Result;
use cardwright_engine::Source;
use clap::builder::FalseyValueParser;
use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;

use crate::account::AccountAction;
use crate::addon::AddonAction;
use crate::listen;
use crate::setup::SetupOptions;

#[derive(Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve an Anki collection, whether Anki is open or closed
    Anki {
        #[command(flatten)]
        collection: CollectionChoice,
        #[command(flatten)]
        options: ServeOptions,
        /// Sync before and after work, whenever Anki is closed
        #[arg(long, conflicts_with = "demo")]
        auto_sync: bool,
        #[command(subcommand)]
        action: Option<AnkiAction>,
    },
    /// Serve Mochi cards, with the key in MOCHI_API_KEY
    Mochi {
        #[command(flatten)]
        options: ServeOptions,
        #[command(subcommand)]
        action: Option<Action>,
    },
    /// Add Cardwright to Claude, Codex, Cursor, VS Code and other clients
    Setup(SetupOptions),
    /// Check the installation, and say how to fix each fault. Prints nothing private
    Doctor(CollectionChoice),
    /// What the add-on asks of this program
    #[command(hide = true)]
    Addon {
        #[command(subcommand)]
        action: AddonAction,
    },
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

#[derive(Args, Clone)]
#[group(multiple = false)]
pub struct CollectionChoice {
    /// A collection.anki2 file [default: that of the profile Anki used last]
    #[arg(long, value_name = "FILE")]
    pub collection: Option<PathBuf>,
    /// An Anki profile, by name
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// A small built-in collection, to try things on
    #[arg(long)]
    pub demo: bool,
}

impl CollectionChoice {
    pub fn source(self) -> Result<Source> {
        match (self.collection, self.profile) {
            (Some(file), _) => Ok(Source::Collection(file)),
            (_, Some(name)) => Ok(Source::Profile(name)),
            _ if self.demo => cardwright_anki::demo::source(),
            _ => Ok(Source::LastUsed),
        }
    }
}

#[derive(Args)]
pub struct ServeOptions {
    /// Listen for HTTP instead of stdio [default: 127.0.0.1:4473, or 4474 for Mochi]
    #[arg(long, value_name = "HOST:PORT")]
    pub http: Option<Option<String>>,
    /// A name under which a proxy or tunnel reaches the listener. Callers then need the token
    #[arg(long, value_name = "HOST", value_delimiter = ',', requires = "http")]
    #[arg(value_parser = listen::host_name)]
    pub allow_host: Vec<String>,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Scope {
    /// Refuse every change
    #[arg(long, env = "CARDWRIGHT_READ_ONLY", value_parser = FalseyValueParser::new())]
    pub read_only: bool,
    /// Groups of tools to serve besides the core. "compact" fits a client capped at 40 tools
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub toolsets: Vec<String>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Run one tool and print its result as JSON
    Call {
        tool: String,
        /// A JSON object, or - to read it from standard input
        #[arg(value_name = "JSON", default_value = "{}")]
        arguments: String,
    },
}

#[derive(Subcommand)]
pub enum AnkiAction {
    #[command(flatten)]
    Shared(Action),
    #[command(flatten)]
    Account(AccountAction),
}

/// Which of the two servers is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Anki,
    Mochi,
}

impl Product {
    pub fn subcommand(self) -> &'static str {
        match self {
            Self::Anki => "anki",
            Self::Mochi => "mochi",
        }
    }

    /// Its name in a client's settings.
    pub fn entry_name(self) -> &'static str {
        match self {
            Self::Anki => "cardwright-anki",
            Self::Mochi => "cardwright-mochi",
        }
    }

    pub fn default_port(self) -> u16 {
        match self {
            Self::Anki => 4473,
            Self::Mochi => 4474,
        }
    }
}
