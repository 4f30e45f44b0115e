//! `cardwright doctor`: what is wrong with this installation, and how to put it right.
//!
//! People paste the report into public forums. It therefore names no user, profile, deck or key,
//! and does not repeat the errors that would.

use std::env::consts::{ARCH, OS};
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use cardwright_anki::Anki;
use cardwright_core::policy::{SETTINGS_FILE, Settings};
use cardwright_core::{Error, Result, names};
use cardwright_engine::{Engine, Health, Location, Source};
use cardwright_server::Catalogue;
use serde_json::Value;

use self::Finding::{Fault, Fine, Note};
use crate::addon::settings::{self, Address};
use crate::cli::Product;
use crate::exit::print;
use crate::setup::addon;
use crate::setup::clients::Client;
use crate::setup::settings::SettingsFile;

const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);

enum Finding {
    Fine(String),
    /// Nothing is broken, but the person may want to act.
    Note(String),
    Fault(String),
}

pub fn run(source: Source) -> Result<()> {
    print(format_args!("Cardwright {} on {OS} {ARCH}\n", env!("CARGO_PKG_VERSION")))?;
    let engine = Engine::new(source);
    let mut findings = match engine.location() {
        Ok(location) => check_anki(&engine, &location),
        Err(_) => vec![("Collection", Fault(format!("Not found. {}", way_to(engine.source()))))],
    };
    findings.push(("Add-on", check_addon()));
    findings.extend(check_clients());

    let mut faults = 0;
    for (subject, finding) in findings {
        faults += usize::from(matches!(finding, Fault(_)));
        let (mark, text) = match finding {
            Fine(text) => ("ok", text),
            Note(text) => ("note", text),
            Fault(text) => ("FAULT", text),
        };
        print(format_args!("{mark:<6}{subject:<16}{text}"))?;
    }
    match faults {
        0 => print("\nNo faults."),
        _ => Err(Error::unavailable(format!("\n{}.", names::counted(faults, "fault")))),
    }
}

fn way_to(source: &Source) -> &'static str {
    match source {
        Source::Collection(_) => "Check that --collection names a profile's collection.anki2.",
        _ if cardwright_engine::find_base().is_err() => {
            "Anki's data folder has no profiles. Start Anki once, set ANKI_BASE to that folder, \
             or pass --collection FILE."
        }
        Source::Profile(_) => "Check the name in Anki's File > Switch Profile, and open it once.",
        _ => "Open a profile in Anki once, or name one with --profile NAME.",
    }
}

fn check_anki(engine: &Engine, location: &Location) -> Vec<(&'static str, Finding)> {
    let fault = |error: Error| Fault(without_names(&error.message, location));
    let mut findings = vec![];
    let can_open = match engine.health() {
        Ok(Health { window, python }) => {
            let can_open = window.is_some() || matches!(python, Ok(Some(_)));
            let finding = match python {
                Ok(Some(_)) => Fine("Ready for when Anki is closed.".into()),
                Ok(None) => Fine("Will be installed when it is first needed.".into()),
                Err(error) => fault(error),
            };
            findings.push(("Engine", finding));
            can_open
        }
        Err(error) => {
            findings.push(("Engine", fault(error)));
            false
        }
    };
    let opened = can_open.then(|| engine.lease()).transpose();
    let collection = opened.map_or_else(fault, |lease| match lease {
        Some(it) if it.has_window() => Fine(format!("Open in Anki {}.", it.anki_version())),
        Some(it) => Fine(format!("Opens with Anki's engine {}.", it.anki_version())),
        None => Fine("Found.".into()),
    });
    findings.push(("Collection", collection));
    match settings::read(&location.collection) {
        Ok(settings) => {
            findings.push(("Settings", check_switches(&settings)));
            findings.push(("Port", check_port(&Address::of(&settings))));
        }
        Err(_) => findings.push(("Settings", unreadable_settings(location))),
    }
    findings
}

fn without_names(message: &str, location: &Location) -> String {
    let profile = location.collection.parent().map(Path::to_owned);
    let private = [(profile, "(the profile's folder)"), (dirs::home_dir(), "~")];
    private.into_iter().fold(message.to_owned(), |message, (folder, stand_in)| {
        match folder.filter(|folder| folder.parent().is_some()) {
            Some(folder) => message.replace(&*folder.to_string_lossy(), stand_in),
            None => message,
        }
    })
}

fn check_switches(settings: &Settings) -> Finding {
    let switches = settings.global_permissions;
    match (switches.read, switches.write) {
        (false, _) => Note("Reading is turned off. Allow it in Anki: Tools > Cardwright.".into()),
        (_, false) => Note("Writing is turned off. Allow it in Anki: Tools > Cardwright.".into()),
        _ => Fine("Understood.".into()),
    }
}

fn unreadable_settings(location: &Location) -> Finding {
    let text = fs::read_to_string(location.data_folder().join(SETTINGS_FILE));
    let error = text.ok().and_then(|it| Settings::parse(it.trim_start_matches('\u{feff}')).err());
    let problem =
        error.map_or("cannot be read".into(), |it| format!("is wrong on line {}", it.line()));
    Fault(format!(
        "{SETTINGS_FILE}, in the .cardwright folder beside the collection, {problem}. Until it is \
         corrected, every call is refused and says why."
    ))
}

fn check_port(address: &Address) -> Finding {
    let port = address.port;
    let problem = match TcpListener::bind(address.joined()) {
        Ok(_) => return Fine(format!("{port} is free.")),
        Err(error) if error.kind() != ErrorKind::AddrInUse => format!("cannot be used ({error})"),
        Err(_) if is_cardwright(address) => return Fine(format!("Cardwright listens on {port}.")),
        Err(_) => "is used by another program, perhaps an older MCP add-on".to_owned(),
    };
    Fault(format!("{port} {problem}. Choose another port in Anki: Tools > Cardwright."))
}

fn is_cardwright(address: &Address) -> bool {
    let request = ureq::get(format!("{}/health", address.local_url())).config();
    let request = request.proxy(None).max_redirects(0).timeout_global(Some(HEALTH_TIMEOUT)).build();
    let answer = request.call().and_then(|mut response| response.body_mut().read_to_string());
    let health = serde_json::from_str::<Value>(&answer.unwrap_or_default());
    health.is_ok_and(|health| health["service"] == Anki::NAME)
}

fn check_addon() -> Finding {
    match addon::installed() {
        None => Note("Needed while Anki is open. Run `cardwright setup --addon`.".into()),
        Some(folder) if addon::is_disabled(&folder) => {
            Fault("Turned off. Turn it on in Anki: Tools > Add-ons.".into())
        }
        Some(_) => Fine("Installed.".into()),
    }
}

fn check_clients() -> Vec<(&'static str, Finding)> {
    let installed = Client::all().filter(|client| client.is_installed());
    let mut findings: Vec<_> = installed.map(|it| (it.name(), check_client(it))).collect();
    if findings.is_empty() {
        let advice = "None was found. `cardwright setup --help` lists the known ones.";
        findings.push(("Clients", Note(advice.into())));
    }
    findings
}

fn check_client(client: Client) -> Finding {
    let setup = format!("cardwright setup {}", client.id());
    let mut served = vec![];
    for (product, flag) in [(Product::Anki, ""), (Product::Mochi, " --mochi")] {
        let Ok(file) = SettingsFile::read(client, product) else {
            return Fault(format!("Its settings cannot be understood. `{setup}` says where."));
        };
        let Some(entry) = file.entry else { continue };
        if entry["command"].as_str().is_some_and(|command| !exists(command)) {
            return Fault(format!("It starts a program that is not there. Run `{setup}{flag}`."));
        }
        served.push(product.entry_name());
    }
    if served.is_empty() {
        return Note(format!("Its settings do not name Cardwright. To add it, run `{setup}`."));
    }
    Fine(format!("Set up: {}.", served.join(", ")))
}

fn exists(command: &str) -> bool {
    // Joining an absolute command to a folder leaves it as it is.
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut places = env::split_paths(&search_path).map(|folder| folder.join(command));
    places.any(|it| it.is_file() || it.with_extension(env::consts::EXE_EXTENSION).is_file())
}
