//! Pictures, sounds and videos.

mod add;
mod download;
mod get;
mod hidden;
mod kind;

pub use add::ADD_MEDIA;
pub use get::GET_MEDIA;
pub use hidden::HiddenMedia;
