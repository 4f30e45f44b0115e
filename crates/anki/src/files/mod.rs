//! Importing and exporting.

pub mod columns;
pub mod paths;
pub mod table;
