//! Which collection is meant, and where its files lie.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cardwright_core::{Context, Error, Result};

use crate::profiles::{self, Profiles};
use crate::{SyncAccount, Version};

const MOST_LINKS: usize = 40;

#[derive(Debug, Clone)]
pub enum Source {
    Collection(PathBuf),
    Profile(String),
    /// Follows the person from profile to profile.
    LastUsed,
    /// A collection that the function makes if it is missing when a lease is wanted.
    MadeOnNeed(PathBuf, fn(&Path) -> Result<()>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub collection: PathBuf,
}

impl Location {
    /// Where Cardwright keeps all that belongs to this collection.
    pub fn data_folder(&self) -> PathBuf {
        self.collection.with_extension("cardwright")
    }

    pub fn media_folder(&self) -> PathBuf {
        self.collection.with_extension("media")
    }

    /// The sign-in that Anki holds for this collection's profile, if it is one and has any.
    pub fn sync_account(&self) -> Result<Option<SyncAccount>> {
        match (self.base(), self.profile_folder().and_then(Path::file_name)) {
            (Some(base), Some(name)) => Profiles::open(base)?.sync_account(&name.to_string_lossy()),
            _ => Ok(None),
        }
    }

    /// Anki thins a backup folder as if it held one collection, so others must not share it.
    pub(crate) fn backup_folder(&self) -> PathBuf {
        self.profile_folder().map_or_else(|| self.data_folder(), Path::to_owned).join("backups")
    }

    fn profile_folder(&self) -> Option<&Path> {
        self.collection.parent().filter(|_| self.collection.ends_with(profiles::COLLECTION))
    }

    fn base(&self) -> Option<&Path> {
        self.profile_folder()?.parent().filter(|base| profiles::last_saved(base).is_some())
    }

    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        let mut collection =
            std::path::absolute(path).could_not(format_args!("find {}", path.display()))?;
        if collection.is_dir() {
            collection.push(profiles::COLLECTION);
        }
        if !collection.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("anki2")) {
            return Err(Error::unavailable(format!(
                "{} is not a collection: those end in .anki2. Name a profile's collection.anki2; \
                 a deck package is added to one with import_file.",
                collection.display()
            )));
        }
        Ok(Self { collection }.through_links())
    }

    /// A link must share the rules and the bridge of the collection that it names. Anki itself
    /// does not follow a profile's file, so neither do we.
    fn through_links(mut self) -> Self {
        for _ in 0..MOST_LINKS {
            match self.collection.read_link() {
                Ok(target) if self.base().is_none() => {
                    self.collection = self.collection.with_file_name("").join(target)
                }
                _ => break,
            }
        }
        self
    }

    /// Anki would make a new collection in place of a missing or empty file.
    pub(crate) fn must_exist(&self) -> Result<()> {
        if self.collection.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Ok(());
        }
        Err(Error::unavailable(format!(
            "There is no Anki collection at {}. Check the path, or leave out --collection and \
             --profile to use the profile that Anki opened last.",
            self.collection.display()
        )))
    }
}

/// A source, resolved. It holds until Anki next saves its preferences.
#[derive(Debug, Clone)]
pub struct Target {
    pub location: Location,
    /// An engine older than the person's Anki could drop settings that it does not know.
    pub oldest_engine: Version,
    preferences: Option<(PathBuf, SystemTime)>,
}

impl Target {
    pub fn find(source: &Source) -> Result<Self> {
        let (given, base) = match source {
            Source::Collection(path) => {
                let location = Location::of_file(path)?;
                let base = location.base().map(Path::to_owned);
                (Some(location), base)
            }
            Source::MadeOnNeed(path, _) => return Ok(Self::new(Location::of_file(path)?)),
            _ => (None, Some(profiles::find_base()?)),
        };
        let preferences = base.and_then(|base| profiles::last_saved(&base).map(|at| (base, at)));
        let profiles = preferences.as_ref().map(|(base, _)| Profiles::open(base)).transpose()?;
        let location = match (given, &profiles, source) {
            (Some(location), ..) => location,
            (_, Some(profiles), Source::Profile(name)) => profiles.named(name)?,
            (_, Some(profiles), _) => profiles.last_used()?,
            (_, None, _) => return Err(Error::unavailable("Anki's folder has just been moved.")),
        };
        location.must_exist()?;
        let last_run = profiles.map(|profiles| profiles.last_run_version()).unwrap_or_default();
        Ok(Self { location, oldest_engine: last_run.max(Version::OLDEST), preferences })
    }

    /// For a collection that does not exist yet.
    pub fn new(location: Location) -> Self {
        Self { location, oldest_engine: Version::OLDEST, preferences: None }
    }

    pub fn is_current(&self) -> bool {
        self.preferences.as_ref().is_none_or(|(base, at)| profiles::last_saved(base) == Some(*at))
    }
}
