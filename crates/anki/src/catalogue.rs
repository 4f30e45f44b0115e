//! The Anki catalogue: the list of tools, and what a client is told about them.

use cardwright_core::Result;
use cardwright_engine::Source;
use cardwright_server::{Catalogue, Prompt, Resource, ResourceText, Tool};

use crate::collection::Collection;
use crate::declare::Declaration;
use crate::{
    cards, changes, decks, files, media, note_types, notes, permissions, quality, resources,
    similarity, statistics, study, sync, tags, window,
};

/// `--toolsets compact` prefers the toolsets that come first.
const SUBJECTS: &[&[Declaration]] = &[
    permissions::TOOLS,
    decks::TOOLS,
    notes::TOOLS,
    tags::TOOLS,
    media::TOOLS,
    note_types::TOOLS,
    quality::TOOLS,
    similarity::TOOLS,
    files::TOOLS,
    cards::TOOLS,
    study::TOOLS,
    statistics::TOOLS,
    changes::TOOLS,
    sync::TOOLS,
    window::TOOLS,
];

fn declarations() -> impl Iterator<Item = &'static Declaration> {
    SUBJECTS.iter().copied().flatten()
}

pub fn declaration(name: &str) -> Option<&'static Declaration> {
    declarations().find(|tool| tool.name == name)
}

pub struct Anki {
    pub(crate) collection: Collection,
    pub(crate) queues: study::KeptQueues,
}

impl Anki {
    /// Does no slow work: the collection is first reached by the first call that needs it.
    pub fn new(source: Source, read_only: bool) -> Self {
        Self { collection: Collection::new(source, read_only), queues: Default::default() }
    }

    /// Has it sync before and after work, whenever Anki is closed.
    pub fn syncing_automatically(mut self) -> Self {
        self.collection.auto_sync =
            Some(sync::AutoSync::new(self.collection.engine.source().clone()));
        self
    }

    /// Sets up the change feed. Inside Anki that has to happen before the person's first edit.
    pub fn warm_up(&self) -> Result<()> {
        self.collection.session().map(drop)
    }
}

impl Catalogue for Anki {
    const NAME: &'static str = "cardwright";
    const INSTRUCTIONS: &'static str = include_str!("instructions.md");

    fn tools() -> Vec<Tool<Self>> {
        declarations().map(|tool| (tool.build)(tool)).collect()
    }

    /// While the rules cannot be read, every tool stays listed, and says so when it is called.
    fn lists(&self, tool: &Tool<Self>) -> bool {
        let (Some(tool), Ok(policy)) = (declaration(tool.name), self.collection.policy()) else {
            return true;
        };
        (tool.permit)(&policy).is_ok()
    }

    fn prompts() -> Vec<Prompt> {
        [study::review_session()].into_iter().chain(quality::prompts()).collect()
    }

    fn resource_templates() -> Vec<Resource> {
        resources::templates()
    }

    fn resources(&self) -> Vec<Resource> {
        resources::list(self)
    }

    fn read_resource(&self, uri: &str) -> Result<ResourceText> {
        resources::read(self, uri)
    }

    fn choices(&self, argument: &str) -> Vec<String> {
        let names_a_deck = matches!(argument, "deck" | "name");
        if names_a_deck { resources::deck_names(self).unwrap_or_default() } else { Vec::new() }
    }
}
