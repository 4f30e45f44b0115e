//! Pictures, sounds and videos.

mod add;
mod download;
mod get;
mod hidden;
mod kind;

pub use hidden::HiddenMedia;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[add::ADD_MEDIA, get::GET_MEDIA];
