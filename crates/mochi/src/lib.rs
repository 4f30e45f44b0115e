//! Cardwright's Mochi client, mirror and tools.

mod api;
mod changes;
mod decks;
mod lock;
mod markdown;
mod mirror;
mod present;
mod session;
mod settings;
mod tools;

use std::sync::Arc;

use cardwright_core::Result;
use cardwright_core::changes::Journal;
use cardwright_core::policy::{Policy, PolicyReader};
use cardwright_server::{Catalogue, Effect, Prompt, Tool};

use crate::api::Api;
use crate::mirror::Mirror;
use crate::settings::Settings;

/// One Mochi account, served as tools.
pub struct Mochi {
    settings: Settings,
    api: Arc<Api>,
    mirror: Arc<Mirror>,
    journal: Journal,
    rules: PolicyReader,
}

impl Mochi {
    /// Checks the settings, and sends no request.
    pub fn from_env(read_only: bool) -> Result<Self> {
        let settings = Settings::from_env()?;
        let folder = settings.account_folder();
        cardwright_core::system::create_private_folder(&folder)?;
        let api = Arc::new(Api::new(&settings));
        Ok(Self {
            mirror: Arc::new(Mirror::new(&folder, api.clone())),
            journal: Journal::new(&folder),
            rules: PolicyReader::new(read_only, "/"),
            api,
            settings,
        })
    }

    /// Readies the first search in the background, and sends no request.
    pub fn warm_up(&self) {
        let mirror = self.mirror.clone();
        let _ = std::thread::Builder::new().spawn(move || mirror.load());
    }

    fn policy(&self) -> Result<Arc<Policy>> {
        self.rules.read(&self.settings.folder)
    }
}

impl Catalogue for Mochi {
    const NAME: &'static str = "mochi-cards";
    const INSTRUCTIONS: &'static str = include_str!("instructions.md");

    fn tools() -> Vec<Tool<Self>> {
        tools::all()
    }

    fn lists(&self, tool: &Tool<Self>) -> bool {
        // With unreadable settings every tool stays listed, so that a call can say what is wrong.
        let Ok(policy) = self.policy() else { return true };
        let allowed = match tool.effect {
            Effect::Read if !tool.name.ends_with("_preview") => Ok(()),
            Effect::Delete => policy.check_delete(),
            _ => policy.check_write(),
        };
        tool.name == "get_permissions" || allowed.and(policy.check_read()).is_ok()
    }

    fn prompts() -> Vec<Prompt> {
        let guide = |_: &_| format!("{}\n{}", Self::INSTRUCTIONS, include_str!("guide.md"));
        vec![Prompt::new("mochi_guide", "How to find, write and safely change Mochi cards", guide)]
    }
}
