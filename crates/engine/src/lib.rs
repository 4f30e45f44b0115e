//! Finds, installs and calls Anki's engine.
