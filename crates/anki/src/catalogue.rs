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

const TOOLS: &[Declaration] = &[
    permissions::GET_PERMISSIONS,
    decks::LIST_DECKS,
    decks::GET_DECK_INFO,
    decks::GET_REVIEW_STATS,
    decks::CREATE_DECK,
    decks::UPDATE_DECK,
    decks::DELETE_DECK,
    decks::DELETE_DECKS,
    notes::SEARCH_NOTES,
    notes::GET_NOTE,
    notes::CREATE_NOTE,
    notes::CREATE_NOTES,
    notes::UPDATE_NOTE,
    notes::UPDATE_NOTES,
    notes::MOVE_NOTES,
    notes::DELETE_NOTE,
    notes::DELETE_NOTES,
    tags::LIST_TAGS,
    tags::ADD_TAGS,
    tags::REMOVE_TAGS,
    tags::RENAME_TAG,
    // `--toolsets compact` prefers the toolsets that come first.
    media::ADD_MEDIA,
    media::GET_MEDIA,
    note_types::LIST_NOTE_TYPES,
    note_types::CREATE_NOTE_TYPE,
    note_types::UPDATE_NOTE_TYPE,
    quality::PREVIEW_NOTE,
    quality::CHECK_NOTES,
    similarity::FIND_SIMILAR,
    similarity::FIND_DUPLICATES,
    files::IMPORT_FILE,
    files::EXPORT_DECK,
    cards::GET_CARDS_FOR_NOTE,
    cards::SUSPEND_CARDS,
    cards::RESCHEDULE_CARDS,
    cards::FORGET_CARDS,
    study::UPDATE_CARDS,
    study::GET_CARD,
    study::GET_DUE_CARDS,
    study::SUBMIT_ANSWER,
    study::BUILD_FILTERED_DECK,
    study::DECK_OPTIONS,
    study::PLAN_WORKLOAD,
    statistics::GET_INSIGHTS,
    statistics::GET_WEAK_SPOTS,
    changes::APPLY_CHANGE,
    changes::LIST_CHANGES,
    changes::UNDO_CHANGE,
    changes::EMPTY_TRASH,
    sync::SYNC,
    window::SHOW_IN_ANKI,
    window::GET_ANKI_VIEW,
];

pub fn declaration(name: &str) -> Option<&'static Declaration> {
    TOOLS.iter().find(|tool| tool.name == name)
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
        TOOLS.iter().map(|tool| (tool.build)(tool)).collect()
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
