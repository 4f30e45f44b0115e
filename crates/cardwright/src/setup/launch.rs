//! The command with which a client starts this program.

use std::env;
use std::path::{self, Path};

use cardwright_core::{Context, Error, Result};

use super::SetupOptions;
use crate::cli::Product;

pub const MOCHI_KEY: &str = "MOCHI_API_KEY";

#[derive(Clone)]
pub struct Launch {
    pub command: String,
    /// What `command` needs in order to become `cardwright`, if it is not that already.
    pub runner_arguments: Vec<String>,
    /// The subcommand and its flags.
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
}

impl Launch {
    pub fn new(options: &SetupOptions) -> Result<Self> {
        let program = env::current_exe().could_not("find this program's own path")?;
        // `uvx` runs us from a cache that it may empty.
        let is_cached = program.iter().any(|part| part.to_string_lossy().starts_with("archive-v"));
        let (command, runner_arguments) = match env::var("UV") {
            Ok(uv) if is_cached => (uv, ["tool", "run", "cardwright"].map(String::from).into()),
            _ => (text(&program)?, vec![]),
        };
        let environment = inherited(options.product());
        Ok(Self { command, runner_arguments, arguments: arguments(options)?, environment })
    }

    /// The same, fit to be shown.
    pub fn masked(mut self) -> Self {
        for (name, value) in &mut self.environment {
            if *name == MOCHI_KEY {
                *value = "(your key)".to_owned();
            }
        }
        self
    }
}

fn arguments(options: &SetupOptions) -> Result<Vec<String>> {
    let mut arguments = vec![options.product().subcommand().to_owned()];
    if let Some(file) = &options.collection.collection {
        let file = path::absolute(file).could_not("find the collection's full path")?;
        arguments.extend(["--collection".to_owned(), text(&file)?]);
    }
    arguments.extend(options.collection.profile.iter().map(|name| format!("--profile={name}")));
    arguments.extend(options.collection.demo.then(|| "--demo".to_owned()));
    arguments.extend(options.scope.read_only.then(|| "--read-only".to_owned()));
    if !options.scope.toolsets.is_empty() {
        arguments.extend(["--toolsets".to_owned(), options.scope.toolsets.join(",")]);
    }
    Ok(arguments)
}

/// A desktop client does not see the variables of the shell in which set-up ran.
fn inherited(product: Product) -> Vec<(&'static str, String)> {
    let names: &[&str] = match product {
        Product::Anki => &["CARDWRIGHT_HOME", "CARDWRIGHT_PYTHON", "ANKI_BASE"],
        Product::Mochi => &[
            "CARDWRIGHT_HOME",
            MOCHI_KEY,
            "MOCHI_API_BASE_URL",
            "MOCHI_ALLOW_DECK_DELETE",
            "MOCHI_TIMEOUT_SECS",
            "MOCHI_TOKEN_EXPIRY_MINS",
        ],
    };
    let set = names.iter().filter_map(|&name| Some((name, env::var(name).ok()?)));
    set.filter(|(_, value)| !value.is_empty()).collect()
}

fn text(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| {
        Error::invalid(format!("{} is not Unicode, so no client can name it.", path.display()))
    })
}
