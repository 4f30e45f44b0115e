//! Notes that say the same, or nearly.

pub mod groups;
