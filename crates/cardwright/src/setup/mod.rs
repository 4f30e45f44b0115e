//! `cardwright setup`: adding Cardwright to the clients on this machine, and taking it out again.

pub mod addon;
pub mod archive;
mod bundle;
pub mod clients;
mod format;
mod launch;
pub mod settings;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use cardwright_anki::Anki;
use cardwright_core::{Context, Error, Result, names};
use cardwright_engine::Engine;
use cardwright_server::Server;
use clap::Args;
use serde_json::{Value, json};

use self::clients::Client;
use self::launch::{Launch, MOCHI_KEY};
use self::settings::SettingsFile;
use crate::cli::{CollectionChoice, Product, Scope};
use crate::exit::{note, print};

#[derive(Args)]
pub struct SetupOptions {
    /// [default: every client that is installed]
    client: Option<Client>,
    /// Set up the Mochi server, with the key in MOCHI_API_KEY, instead of the Anki one
    #[arg(long, conflicts_with_all = ["CollectionChoice", "toolsets"])]
    mochi: bool,
    /// Install the add-on into Anki, which is needed while Anki is open, instead of a client
    #[arg(long, conflicts_with_all = ["client", "mochi", "bundle", "json", "CollectionChoice", "Scope"])]
    addon: bool,
    /// Take Cardwright out again
    #[arg(long)]
    undo: bool,
    /// Do not ask before writing
    #[arg(long, short)]
    yes: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Only write a bundle that Claude Desktop installs when it is opened
    #[arg(long, value_name = "FILE.mcpb")]
    #[arg(conflicts_with_all = ["client", "undo", "dry_run", "CollectionChoice", "toolsets"])]
    bundle: Option<PathBuf>,
    /// Only list the clients, each with its state and a snippet for its settings
    #[arg(long, conflicts_with_all = ["undo", "bundle"])]
    json: bool,
    /// Make the snippets connect to this listener, where the client can
    #[arg(long, requires = "json")]
    url: Option<String>,
    #[command(flatten, next_help_heading = "Passed on to the server")]
    collection: CollectionChoice,
    #[command(flatten)]
    scope: Scope,
}

impl SetupOptions {
    fn product(&self) -> Product {
        if self.mochi { Product::Mochi } else { Product::Anki }
    }

    /// A client would hide the complaint about a wrong flag in its log.
    fn check_flags(&self) -> Result<()> {
        let source = self.collection.clone().source()?;
        if self.collection.collection.is_some() || self.collection.profile.is_some() {
            Engine::new(source.clone()).location()?;
        }
        Server::new(Anki::new(source, true), &self.scope.toolsets).map(drop)
    }
}

pub fn run(options: &SetupOptions) -> Result<()> {
    if let Some(file) = &options.bundle {
        bundle::write(options.product(), options.scope.read_only, file)?;
        return print(format_args!("Wrote {}. Open it with Claude Desktop.", file.display()));
    }
    if options.addon {
        return if options.undo { addon::remove(options) } else { addon::install(options) };
    }
    let launch = Launch::new(options)?;
    if options.json {
        let launch = launch.masked();
        let asked_for = Client::all().filter(|it| options.client.is_none_or(|one| one == *it));
        let listed = asked_for.map(|client| describe(client, &launch, options));
        return print(listed.collect::<Result<Value>>()?);
    }
    if !options.undo {
        options.check_flags()?;
    }
    let clients: Vec<Client> = match options.client {
        Some(client) => vec![client],
        None => Client::all().filter(|client| client.is_installed()).collect(),
    };
    if clients.is_empty() {
        let known = names::quoted(Client::all().map(Client::id));
        return Err(Error::not_found(format!("No client was found. Name one of {known}.")));
    }
    let mut failed = vec![];
    for client in clients {
        if let Err(error) = change(client, &launch, options) {
            note(error.about(client.name()));
            failed.push(client.name());
        }
    }
    if !options.mochi && !options.undo && addon::installed().is_none() {
        note("To use Cardwright while Anki is open, also run `cardwright setup --addon`.");
    }
    match failed.as_slice() {
        [] => Ok(()),
        failed => Err(Error::unavailable(format!("Not changed: {}.", failed.join(", ")))),
    }
}

fn change(client: Client, launch: &Launch, options: &SetupOptions) -> Result<()> {
    let (name, product) = (client.name(), options.product());
    let file = SettingsFile::read(client, product)?;
    let path = file.path.display();
    let text = if options.undo {
        let Some(text) = file.without_entry()? else {
            return print(format_args!("{name}: nothing to undo."));
        };
        print(format_args!("{name}: remove {} from {path}", product.entry_name()))?;
        text
    } else if file.is_by_url() {
        return print(format_args!("{name}: already connects by URL."));
    } else {
        let launch = file.keeping_flags(launch);
        let entry = client.stdio_entry(&launch);
        if options.mochi && file.entry.is_none() && entry["env"][MOCHI_KEY].is_null() {
            return Err(Error::invalid(format!("Set {MOCHI_KEY} to your Mochi API key first.")));
        }
        let Some(text) = file.with(&entry)? else {
            return print(format_args!("{name}: already set up."));
        };
        let shown = snippet(client, product, &client.stdio_entry(&launch.masked()))?;
        print(format_args!("{name}: add to {path}\n\n{shown}\n"))?;
        text
    };
    if !is_agreed(options)? {
        return Ok(());
    }
    if options.undo {
        file.remove_entry_from_backup()?;
    } else if let Some(backup) = file.back_up()? {
        print(format_args!("The old file is kept as {}", backup.display()))?;
    }
    file.replace(&text)?;
    print(format_args!("Done. Restart {name}."))
}

/// A script is not asked, since nobody is there to answer.
fn is_agreed(options: &SetupOptions) -> Result<bool> {
    let mut agreed = !options.dry_run;
    if agreed && !options.yes && io::stdin().is_terminal() {
        note("Go ahead? [y/N]");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).could_not("read the answer")?;
        agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    }
    if !agreed {
        print("Nothing was written.")?;
    }
    Ok(agreed)
}

fn describe(client: Client, launch: &Launch, options: &SetupOptions) -> Result<Value> {
    let product = options.product();
    let snippet = match options.url.as_deref() {
        Some(url) if client == Client::ClaudeCode => clients::claude_code_command(product, url),
        url => {
            let by_url = url.and_then(|url| client.http_entry(url));
            snippet(client, product, &by_url.unwrap_or_else(|| client.stdio_entry(launch)))?
        }
    };
    Ok(json!({
        "id": client.id(),
        "name": client.name(),
        "installed": client.is_installed(),
        "configured": SettingsFile::read(client, product).is_ok_and(|file| file.entry.is_some()),
        "file": client.settings_path().map(|path| path.display().to_string()),
        "snippet": snippet,
    }))
}

/// A settings file that holds only this entry.
fn snippet(client: Client, product: Product, entry: &Value) -> Result<String> {
    Ok(client.format().merge("", client.place(product), entry)?.trim().to_owned())
}
