//! Cardwright's Mochi client, mirror and tools.
