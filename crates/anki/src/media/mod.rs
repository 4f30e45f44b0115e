//! Pictures, sounds and videos.

pub mod download;
pub mod kind;
