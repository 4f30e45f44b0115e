//! What is in place for reaching a collection, found without changing anything.

use std::path::PathBuf;

use cardwright_core::Result;

use crate::connection;
use crate::install::{self, Environment, Installer};
use crate::{Engine, Version};

pub struct Health {
    /// The release of Anki whose window has the collection open with the add-on.
    pub window: Option<Version>,
    /// The Python that serves the collection while Anki is closed. `None` means that it will be
    /// installed on first need, and an error that it cannot be.
    pub python: Result<Option<PathBuf>>,
}

impl Engine {
    /// Fails if the collection cannot be found. Installs nothing and opens no collection.
    pub fn health(&self) -> Result<Health> {
        let target = self.target()?;
        let window = connection::to_window(&target.location)?.map(|(_, version)| version);
        let python = match install::chosen_python() {
            Some(python) => install::check(&python).map(|()| Some(python)),
            None => match Environment::at_least(target.oldest_engine)?.working() {
                Some(python) => Ok(Some(python)),
                None => Installer::find().map(|_| None),
            },
        };
        Ok(Health { window, python })
    }
}
