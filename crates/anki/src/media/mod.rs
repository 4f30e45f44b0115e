//! Pictures, sounds and videos.

mod add;
mod download;
mod folder;
mod get;
mod hidden;
mod kind;

pub use folder::{MediaFolder, missing_notice};
pub use hidden::HiddenMedia;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[add::ADD_MEDIA, get::GET_MEDIA];
