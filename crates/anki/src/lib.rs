//! Cardwright's Anki tools.
